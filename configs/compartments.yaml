# The areas of epithelium, with carcinoma, and of stroma in H&E or H-DAB, by a neural network
#
# objects.geojson serves as --roi for any other pipeline.
resolution: 0.5um
max_object_size: any
stages:
  - name: segment
    steps:
      - {op: network, in: slide, model: cells, out: maps}
      - {op: epithelium, above: 120, out: epithelium}

      # Gaps and specks that are narrower than about one cell go.
      - {op: close, radius: 5um, out: closed}
      - {op: open, radius: 4um, out: opened}
      - {op: compartments, out: compartments}
  - name: measure
    steps:
      - {op: shape_features, in: compartments}
outputs:
  objects: compartments
