"""The state of the Segment dock. `session.Session` ties the parts together."""
