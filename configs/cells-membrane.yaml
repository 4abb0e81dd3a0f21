# Cells in H-DAB, each graded by the DAB of its membrane, as for HER2
#
# The nuclei are those of cells-ihc. The grades are not validated against pathologists' scores.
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
      - {op: color_deconvolution, in: slide, stains: hdab, stain: dab, glass: auto, out: dab}
      - {op: membrane, in: [nuclei, dab], width: 6um, inset: 1.5um, weak: 0.2, moderate: 0.3, strong: 0.6, out: grade}
outputs:
  objects: nuclei
