name: napari-texseg
display_name: Texture segmentation
visibility: public
categories: [Segmentation, Image Processing, Annotation, Measurement]
contributions:
  commands: []
