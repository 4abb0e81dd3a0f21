# Cells in H-DAB, each graded by the DAB of its membrane, as for HER2, with the slide's score
#
# The nuclei are those of cells-ihc. It is for research: fit the cut-offs of `grade` to your laboratory's controls.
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
      - {op: color_deconvolution, in: slide, stains: hdab, stain: dab, out: dab}
      - {op: membrane, in: [nuclei, dab], width: 6um, inset: 0.5um, flank: 2um, weak: 0.085, moderate: 0.09, strong: 0.18, out: grade}
      - {op: cell_type, in: [nuclei, maps], out: types}
      - {op: compartment, in: [nuclei, epithelium]}
outputs:
  objects: nuclei
