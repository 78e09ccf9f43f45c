"""Part of the papers."""
