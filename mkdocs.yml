site_name: napari-texseg
theme:
  name: readthedocs
  highlightjs: false
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: { warnings: false }
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
markdown_extensions: [tables, fenced_code]
validation:
  omitted_files: warn
  anchors: warn
nav:
  - index.md
  - tutorial.md
  - How to:
      - segment.md
      - without-labels.md
      - volumes.md
      - large-images.md
      - batch.md
      - batch-dock.md
      - console.md
      - stages.md
  - Methods:
      - default-method.md
      - methods.md
      - papers.md
      - benchmarks.md
  - Reference:
      - api.md
      - model-format.md
      - limits.md
  - Development:
      - architecture.md
      - contributing.md
