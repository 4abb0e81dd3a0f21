# Dark, round objects by a threshold and a watershed: short, to copy and change
#
#   slidemill pipelines basic > mine.yaml
#
# A step reads the one before it, unless `in` names others. `slidemill ops` lists the operations.
resolution: 0.5um
max_object_size: 100um  # it also sets how much of a clump a tile can see
stages:
  - name: segment
    steps:
      - {op: unsharp_mask, in: slide, size: 3, sigma: 1px, amount: 1, out: sharp}
      - {op: grayscale, out: gray}
      - {op: threshold, below: 100, out: dark}  # `otsu` chooses a level for each slide
      - {op: open, radius: 1.1um, out: opened}
      - {op: fill_holes, out: mask}
      - {op: distance_transform, out: distance}
      - {op: h_maxima, h: 0.5um, out: summits}
      - {op: label, out: markers}
      - {op: watershed, in: [distance, markers, mask]}
      - {op: area_threshold, min: 5um2, max: 250um2, out: nuclei}
  - name: measure
    steps:
      - {op: shape_features, in: nuclei}
      - {op: pixel_stats, in: [nuclei, gray]}
outputs:
  objects: nuclei
