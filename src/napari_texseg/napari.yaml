name: napari-texseg
display_name: Texture segmentation
icon: napari_texseg:icon.svg
visibility: public
categories: [Segmentation, Image Processing, Annotation, Measurement]
contributions:
  commands:
    - id: napari-texseg.segment
      title: Segment by texture
      python_name: napari_texseg.widgets.segment.dock:Segment
    - id: napari-texseg.refine
      title: Refine regions step by step
      python_name: napari_texseg.widgets.refine:Refine
    - id: napari-texseg.batch
      title: Segment a folder by texture
      python_name: napari_texseg.widgets.batch.dock:Batch
    - id: napari-texseg.features
      title: Compute texture features
      python_name: napari_texseg.widgets.stages:FeaturesDock
    - id: napari-texseg.smooth
      title: Smooth texture features
      python_name: napari_texseg.widgets.stages:SmoothDock
    - id: napari-texseg.reduce
      title: Select or project texture features
      python_name: napari_texseg.widgets.stages:ReduceDock
    - id: napari-texseg.classify
      title: Classify texture features
      python_name: napari_texseg.widgets.stages:ClassifyDock
    - id: napari-texseg.cluster
      title: Cluster texture features
      python_name: napari_texseg.widgets.stages:ClusterDock
    - id: napari-texseg.statistics
      title: Describe texture classes
      python_name: napari_texseg.widgets.statistics:StatisticsDock
    - id: napari-texseg.read
      title: Open a texseg model or strokes
      python_name: napari_texseg.viewer.reader:get_reader
    - id: napari-texseg.mosaic
      title: Open the texture mosaic
      python_name: napari_texseg.viewer.sample_layers:mosaic
    - id: napari-texseg.shapes
      title: Open the textured shapes
      python_name: napari_texseg.viewer.sample_layers:shapes
    - id: napari-texseg.tissue
      title: Open the stained tissue
      python_name: napari_texseg.viewer.sample_layers:tissue
  widgets:
    - { command: napari-texseg.segment, display_name: Segment }
    - { command: napari-texseg.refine, display_name: Refine }
    - { command: napari-texseg.batch, display_name: Batch }
    - { command: napari-texseg.features, display_name: Features }
    - { command: napari-texseg.smooth, display_name: Smooth }
    - { command: napari-texseg.reduce, display_name: Select or project }
    - { command: napari-texseg.classify, display_name: Classify }
    - { command: napari-texseg.cluster, display_name: Cluster }
    - { command: napari-texseg.statistics, display_name: Class statistics }
  menus:
    napari/layers/segment:
      - command: napari-texseg.segment
      - command: napari-texseg.refine
      - command: napari-texseg.batch
    napari/layers/filter:
      - command: napari-texseg.features
      - command: napari-texseg.smooth
      - command: napari-texseg.reduce
    napari/layers/classify:
      - command: napari-texseg.classify
      - command: napari-texseg.cluster
    napari/layers/measure:
      - command: napari-texseg.statistics
  readers:
    - command: napari-texseg.read
      filename_patterns: ["*.texseg", "*.texstrokes"]
      accepts_directories: false
  sample_data:
    - { command: napari-texseg.mosaic, key: mosaic, display_name: Texture mosaic }
    - { command: napari-texseg.shapes, key: shapes, display_name: Textured shapes }
    - { command: napari-texseg.tissue, key: tissue, display_name: Stained tissue (RGB) }
