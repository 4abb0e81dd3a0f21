# Nuclei in H&E by a neural network, with 50 features and each cell's type and compartment: start here
#
# Anyone may use the built-in weights. For your own: --set maps.model=FILE
resolution: 0.5um
max_object_size: 48um
stages:
  - name: segment
    steps:
      # In each map, 128 is an even chance.
      - {op: network, in: slide, model: cells, out: maps}
      - {op: channel, in: maps, channel: red}
      - {op: threshold, above: 128, out: mask}
      - {op: split_nuclei, in: [maps, mask], by: peaks, out: split}
      - {op: area_threshold, min: 4um2, out: nuclei}
      - {op: epithelium, in: maps, out: epithelium}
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
      - {op: compartment, in: [nuclei, epithelium]}
outputs:
  objects: nuclei
