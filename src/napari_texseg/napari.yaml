name: napari-texseg
display_name: Texture segmentation
icon: napari_texseg:icon.svg
visibility: public
categories: [Segmentation, Image Processing, Annotation, Measurement]
contributions:
  commands:
    - id: napari-texseg.mosaic
      title: Open the texture mosaic
      python_name: napari_texseg.viewer.sample_layers:mosaic
    - id: napari-texseg.shapes
      title: Open the textured shapes
      python_name: napari_texseg.viewer.sample_layers:shapes
    - id: napari-texseg.tissue
      title: Open the stained tissue
      python_name: napari_texseg.viewer.sample_layers:tissue
  sample_data:
    - command: napari-texseg.mosaic
      key: mosaic
      display_name: Texture mosaic
    - command: napari-texseg.shapes
      key: shapes
      display_name: Textured shapes
    - command: napari-texseg.tissue
      key: tissue
      display_name: Stained tissue (RGB)
