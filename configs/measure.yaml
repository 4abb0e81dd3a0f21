# 102 features for each object of your own label image, from --labels or the manifest's labels column
#
# It works at the label image's resolution. Without a scale, the ring is in its pixels.
tissue: all
max_object_size: 256px
stages:
  - name: measure
    steps:
      - {op: shape_features, in: labels}
      - {op: color_deconvolution, in: slide, stains: he, stain: hematoxylin, out: hematoxylin}
      - {op: color_deconvolution, in: slide, stains: he, stain: eosin, out: eosin}
      - {op: grayscale, in: slide, out: gray}
      - {op: pixel_stats, in: [labels, hematoxylin]}
      - {op: pixel_stats, in: [labels, eosin]}
      - {op: pixel_stats, in: [labels, gray]}
      - {op: gradient_stats, in: [labels, gray]}
      - {op: edge_stats, in: [labels, gray], above: 100, out: edges}
      - {op: texture_features, in: [labels, gray], levels: 32, distance: 1, out: texture}
      - {op: wavelet_energy, in: [labels, gray], levels: 3, out: details}

      - {op: ring, in: labels, width: 3um or 6px, out: cytoplasm}
      - {op: pixel_stats, in: [cytoplasm, hematoxylin]}
      - {op: pixel_stats, in: [cytoplasm, eosin]}
      - {op: pixel_stats, in: [cytoplasm, gray]}
outputs:
  objects: labels
