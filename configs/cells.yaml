# Nuclei in H&E by a neural network, with 50 features and each cell's type: start here
#
# Anyone may use the built-in weights. For your own: --set maps.model=FILE
resolution: 0.5um
resampling: exact
max_object_size: 48um
stages:
  - name: segment
    steps:
      # In each map, 128 is an even chance.
      - {op: network, in: slide, model: cells, out: maps}
      - {op: channel, in: maps, channel: red}
      - {op: threshold, above: 128, out: mask}

      # Each peak of the core map is one nucleus.
      - {op: channel, in: maps, channel: green, out: core}
      - {op: threshold, above: 96, out: likely}
      - {op: h_maxima, in: core, h: 8, out: summits}
      - {op: and, in: [summits, likely]}
      - {op: label, out: markers}
      - {op: watershed, in: [core, markers, mask]}
      - {op: area_threshold, min: 4um2, out: nuclei}
  - name: measure
    steps:
      - {op: shape_features, in: nuclei}
      - {op: color_deconvolution, in: slide, stains: he, stain: hematoxylin, out: hematoxylin}
      - {op: color_deconvolution, in: slide, stains: he, stain: eosin, out: eosin}
      - {op: grayscale, in: slide, out: gray}
      - {op: pixel_stats, in: [nuclei, hematoxylin]}
      - {op: pixel_stats, in: [nuclei, eosin]}
      - {op: gradient_stats, in: [nuclei, gray]}
      - {op: edge_stats, in: [nuclei, gray], above: 100, out: edges}
      - {op: cell_type, in: [nuclei, maps], out: types}
outputs:
  objects: nuclei
