"""The docks' state, on napari layers and without Qt."""
