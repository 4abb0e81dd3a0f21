# The areas of each class of your model from `fit-pixels`: --set compartments.model=FILE
#
# objects.geojson serves as --roi for any other pipeline.
stages:
  - name: segment
    steps:
      - {op: classify_pixels, in: slide, out: compartments}
      - {op: shape_features, in: compartments}
outputs:
  objects: compartments
