"""Files and napari layers, read and written."""
