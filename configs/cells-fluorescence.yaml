# Nuclei in fluorescence by a neural network, with every channel's mean in the nucleus and in a ring around it
#
# If no channel is named for DAPI or the like: --set dna.name=NAME
resolution: 0.5um
max_object_size: 48um
stages:
  - name: segment
    steps:
      # The network has learnt from dark nuclei, at the contrast that `dna_channel` gives.
      - {op: dna_channel, in: slide, name: auto, out: dna}
      - {op: invert}

      # In each map, 128 is an even chance.
      - {op: network, model: cells-fluorescence, out: maps}
      - {op: channel, in: maps, channel: red}
      - {op: threshold, above: 128, out: mask}
      - {op: split_nuclei, in: [maps, mask], out: split}
      - {op: area_threshold, min: 4um2, out: nuclei}
  - name: measure
    steps:
      - {op: shape_features, in: nuclei}
      - {op: ring, in: nuclei, width: 3um, out: cytoplasm}
      - {op: channel_means, in: [nuclei, cytoplasm], out: means}
outputs:
  objects: nuclei
