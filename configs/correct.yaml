# An earlier run, with the corrections and the regions that were drawn in the viewer
stages:
  - name: correct
    steps:
      - {op: correct, in: objects, out: corrected}
outputs:
  objects: corrected
