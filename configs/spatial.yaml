# An earlier run's objects, with their neighbours and their distances to the regions
stages:
  - name: study
    steps:
      - {op: neighbors, in: objects, radius: 30um, by: auto, out: near}
      - {op: distance_to_regions, bands: [-50um, 0um, 50um], out: margin}
outputs:
  objects: objects
