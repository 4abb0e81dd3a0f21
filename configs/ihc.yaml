# Nuclei in H-DAB without a model, each graded by its DAB, with the slide's positive share and H-score
resolution: 0.5um
max_object_size: 48um
stages:
  - name: segment
    steps:
      # Strong DAB is ten times as dense as the counterstain, so only what is neither brown nor black sets the scale.
      - {op: channel_ratio, in: slide, numerator: blue, denominator: red, above: 0.8, out: not_brown}
      - {op: channel, in: slide, channel: blue}
      - {op: threshold, above: 70, out: not_black}
      - {op: and, in: [not_brown, not_black], out: counterstain}

      # Both stains absorb red. A brown nucleus may have little hematoxylin left to show.
      - {op: optical_density, in: slide, red: 1, out: density}
      - {op: rescale_by, in: [density, counterstain], least_contrast: 0.05, out: even}

      # What is darker than its surroundings. After each rescale, the slide's stroma is 50 and its nuclei are about 150.
      - {op: gaussian, sigma: 3um, out: around}
      - {op: mix, in: [even, around], a: 4.3, b: -3.3, out: peaks}
      - {op: rescale, least_contrast: 30, out: contrast}

      # Outlines at a low threshold, filled so that vesicular nuclei are whole, and kept if a part is well stained.
      - {op: threshold, above: 74, out: weak}
      - {op: fill_holes}
      - {op: open, radius: 1.25um, out: candidates}
      - {op: threshold, in: even, above: 80, out: strong}
      - {op: area_threshold, min: 1um2, out: seeds}
      - {op: reconstruct, in: [seeds, candidates], out: mask}

      # Touching nuclei part where the mask narrows.
      - {op: distance_transform, out: distance}
      - {op: gaussian, sigma: 0.25um, out: relief}
      - {op: h_maxima, h: 0.12um, out: summits}
      - {op: label, out: markers}
      - {op: watershed, in: [relief, markers, mask]}
      - {op: area_threshold, min: 10um2, max: 400um2, out: nuclei}
  - name: measure
    steps:
      - {op: shape_features, in: nuclei}
      - {op: color_deconvolution, in: slide, stains: hdab, stain: hematoxylin, out: hematoxylin}
      - {op: color_deconvolution, in: slide, stains: hdab, stain: dab, out: dab}
      - {op: pixel_stats, in: [nuclei, hematoxylin]}
      - {op: pixel_stats, in: [nuclei, dab]}
      - {op: classify, in: [nuclei, dab], weak: 0.2, moderate: 0.4, strong: 0.6, out: grade}
outputs:
  objects: nuclei
