# Nuclei in H-DAB by a neural network, typed and graded by their DAB, with the positive share of all and of epithelial cells
#
# For positive and negative alone, as Ki-67 is reported: --set grade.positive=0.2
resolution: 0.5um
max_object_size: 48um
stages:
  - name: segment
    steps:
      # In each map, 128 is an even chance.
      - {op: network, in: slide, model: cells-ihc, out: maps}
      - {op: channel, in: maps, channel: red}
      - {op: threshold, above: 100, out: mask}
      - {op: split_nuclei, in: [maps, mask], h: 24, out: split}
      - {op: area_threshold, min: 8um2, out: nuclei}
      - {op: epithelium, in: maps, out: epithelium}
  - name: measure
    steps:
      - {op: shape_features, in: nuclei}
      - {op: color_deconvolution, in: slide, stains: hdab, stain: hematoxylin, out: hematoxylin}
      - {op: color_deconvolution, in: slide, stains: hdab, stain: dab, out: dab}
      - {op: pixel_stats, in: [nuclei, hematoxylin]}
      - {op: pixel_stats, in: [nuclei, dab]}
      - {op: classify, in: [nuclei, dab], weak: 0.2, moderate: 0.4, strong: 0.6, out: grade}
      - {op: cell_type, in: [nuclei, maps], out: types}
      - {op: compartment, in: [nuclei, epithelium]}
outputs:
  objects: nuclei
