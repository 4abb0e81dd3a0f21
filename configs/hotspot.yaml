# An earlier run's objects, and the 500 neighbouring cells with the highest share of positive ones
stages:
  - name: study
    steps:
      - {op: hotspot, in: objects, cells: 500, of: positive, out: spot}
outputs:
  objects: objects
