"""The algorithms. Each folder is a family of stages, and they share the files beside them."""
