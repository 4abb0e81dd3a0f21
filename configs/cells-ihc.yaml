# Nuclei in H-DAB by a neural network, each graded by its DAB, with the slide's positive share and H-score
#
# For positive and negative alone, as Ki-67 is reported: --set grade.positive=0.2
resolution: 0.5um
resampling: exact
max_object_size: 48um
stages:
  - name: segment
    steps:
      # In each map, 128 is an even chance.
      - {op: network, in: slide, model: cells-ihc, out: maps}
      - {op: channel, in: maps, channel: red}
      - {op: threshold, above: 112, out: mask}

      # Each peak of the core map is one nucleus.
      - {op: channel, in: maps, channel: green, out: core}
      - {op: threshold, above: 96, out: likely}
      - {op: h_maxima, in: core, h: 24, out: summits}
      - {op: and, in: [summits, likely]}
      - {op: label, out: markers}
      - {op: watershed, in: [core, markers, mask]}
      - {op: area_threshold, min: 8um2, out: nuclei}
  - name: measure
    steps:
      - {op: shape_features, in: nuclei}
      - {op: color_deconvolution, in: slide, stains: hdab, stain: hematoxylin, glass: auto, out: hematoxylin}
      - {op: color_deconvolution, in: slide, stains: hdab, stain: dab, glass: auto, out: dab}
      - {op: pixel_stats, in: [nuclei, hematoxylin]}
      - {op: pixel_stats, in: [nuclei, dab]}
      - {op: classify, in: [nuclei, dab], weak: 0.2, moderate: 0.4, strong: 0.6, out: grade}
outputs:
  objects: nuclei
