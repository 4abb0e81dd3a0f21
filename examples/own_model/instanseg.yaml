# Nuclei by InstanSeg, with their shape and their hematoxylin.
resolution: 0.5um
max_object_size: 48um
stages:
  - steps:
      - {op: python, in: slide, call: "instanseg_nuclei:segment", makes: labels, reach: 16um, out: nuclei}
      - {op: shape_features, in: nuclei}
      - {op: color_deconvolution, in: slide, stains: he, stain: hematoxylin, out: hematoxylin}
      - {op: pixel_stats, in: [nuclei, hematoxylin]}
outputs:
  objects: nuclei
