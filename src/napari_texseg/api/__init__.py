"""The public functions and the model. They are used as `napari_texseg.<name>`."""
