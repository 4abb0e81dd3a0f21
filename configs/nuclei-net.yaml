# Nuclei in H&E by a small neural network, with 50 features
#
# The built-in weights are for non-commercial use (CC BY-NC-SA 4.0). For your own: --set maps.model=FILE
resolution: 0.5um
max_object_size: 48um
stages:
  - name: segment
    steps:
      # In each map, 128 is an even chance.
      - {op: network, in: slide, model: monuseg, out: maps}
      - {op: channel, in: maps, channel: red}
      - {op: threshold, above: 128, out: found}

      # In the corners of a dark slide of one colour, the network sees nuclei. A real one is not flat.
      - {op: grayscale, in: slide, out: gray}
      - {op: erode, radius: 1px, out: darkest}
      - {op: subtract, in: [gray, darkest]}
      - {op: threshold, above: 0, out: uneven}
      - {op: reconstruct, in: [uneven, found], out: mask}

      # Each peak of the core map is one nucleus.
      - {op: channel, in: maps, channel: green, out: core}
      - {op: threshold, above: 110, out: likely}
      - {op: h_maxima, in: core, h: 24, out: summits}
      - {op: and, in: [summits, likely]}
      - {op: label, out: markers}
      - {op: watershed, in: [core, markers, mask]}
      - {op: area_threshold, min: 4um2, out: nuclei}
  - name: measure
    steps:
      - {op: shape_features, in: nuclei}
      - {op: color_deconvolution, in: slide, stains: he, stain: hematoxylin, out: hematoxylin}
      - {op: color_deconvolution, in: slide, stains: he, stain: eosin, out: eosin}
      - {op: pixel_stats, in: [nuclei, hematoxylin]}
      - {op: pixel_stats, in: [nuclei, eosin]}
      - {op: gradient_stats, in: [nuclei, gray]}
      - {op: edge_stats, in: [nuclei, gray], above: 100, out: edges}
outputs:
  objects: nuclei
