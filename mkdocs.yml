# scripts/site.sh builds the manual as a site with search.
site_name: slidemill
site_dir: build/site
use_directory_urls: false # so that the site also works from a folder
theme: readthedocs
strict: true
validation:
  omitted_files: warn
  anchors: warn
nav:
  - index.md
  - Guide:
      - guide/install.md
      - guide/first-slide.md
      - guide/cohort.md
      - guide/checking.md
      - guide/patients.md
      - guide/ihc.md
      - guide/fluorescence.md
      - guide/cluster.md
  - Reference:
      - reference/nuclei.md
      - reference/fluorescence.md
      - reference/tissue.md
      - reference/quality.md
      - reference/viewer.md
      - reference/correcting.md
      - reference/regions.md
      - reference/studies.md
      - reference/microarrays.md
      - reference/serial-sections.md
      - reference/sweeps.md
      - reference/results.md
      - reference/python.md
      - reference/models.md
      - reference/training.md
      - reference/pipelines.md
      - reference/enhancement.md
      - reference/slides.md
      - reference/install.md
      - reference/clusters.md
      - reference/devices.md
      - reference/commands.md
      - reference/columns.md
      - reference/operations.md
      - reference/messages.md
      - reference/methods.md
      - reference/model-card.md
      - reference/glossary.md
  - For programmers:
      - programmers/engine.md
      - programmers/adding-an-operation.md
      - programmers/library.md
      - programmers/journal.md
      - programmers/performance.md
