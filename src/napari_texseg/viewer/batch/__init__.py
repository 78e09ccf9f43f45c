"""The Batch dock's state: a folder of images, their strokes, and the one that is open."""
