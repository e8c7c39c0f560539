site_name: vocEval
hooks:
  - tools/site_hooks.py
theme:
  name: readthedocs
  highlightjs: false
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
markdown_extensions:
  - pymdownx.highlight:
      noclasses: true
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      # The same anchors as on GitHub, Chinese ones included.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            separate_signature: true
            show_bases: false
            members_order: source
            inherited_members: true
            merge_init_into_class: true
            filters: ["!^_", "!^details$"]
            docstring_options:
              returns_multiple_items: false
              returns_named_value: false
              warn_missing_types: false
