tile_size: 120
resolution: 0.5um
stages:
  - name: segment
    steps:
      - {op: grayscale, in: slide}
      - {op: threshold, below: 128, out: dark}
      - {op: label, out: discs}
  - name: measure
    steps:
      - {op: shape_features, in: discs}
outputs:
  objects: discs
