# Nuclei in H&E without a model, adapting to each slide's staining, with 50 features
resolution: 0.5um
max_object_size: 48um
stages:
  - name: segment
    steps:
      - {op: optical_density, in: slide, red: 1, green: 0, blue: 0, out: density}
      - {op: rescale, least_contrast: 0.1, out: even}
      - {op: gaussian, sigma: 0.5um, out: smooth}
      - {op: gaussian, in: even, sigma: 4um, out: around}
      - {op: open, in: smooth, radius: 5.5um, out: opened}
      - {op: mix, in: [smooth, around], a: 1.5, b: -0.5, out: sharp}
      - {op: mix, in: [sharp, opened], b: -0.3, out: peaks}
      - {op: rescale, least_contrast: 50, out: contrast}
      - {op: threshold, above: 93, out: dark}
      - {op: close, radius: 0um, out: closed}
      - {op: fill_holes}
      - {op: open, radius: 1um, out: mask}
      - {op: distance_transform, out: distance}
      - {op: mix, in: [distance, contrast], b: 0, out: mixed}
      - {op: gaussian, sigma: 0.5um, out: relief}
      - {op: h_maxima, h: 0.2um, out: summits}
      - {op: label, out: markers}
      - {op: watershed, in: [relief, markers, mask]}
      - {op: area_threshold, min: 8um2, max: 400um2, out: nuclei}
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
outputs:
  objects: nuclei
