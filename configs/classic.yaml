# Nuclei in H&E as dark peaks over a reconstructed background, split by watershed, with 50 features
#
# The thresholds are those of the nscale library. The sizes are in pixels, as they are there.
resolution: 0.5um
max_object_size: 96px
stages:
  - name: segment
    steps:
      # Red blood cells: fairly red regions that hold a very red pixel.
      - {op: channel_ratio, in: slide, numerator: red, denominator: green, above: 5, out: very_red}
      - {op: channel_ratio, in: slide, numerator: red, denominator: green, above: 4, out: fairly_red}
      - {op: channel_ratio, in: slide, numerator: red, denominator: blue, above: 1, out: not_blue}
      - {op: reconstruct, in: [very_red, fairly_red], out: red_regions}
      - {op: and, in: [red_regions, not_blue], out: blood}

      # Nuclei are dark in the red channel. The background is what is left when they are opened away.
      - {op: channel, in: slide, channel: red}
      - {op: invert, out: dark}
      - {op: open, radius: 9px, out: opened}
      - {op: reconstruct, in: [opened, dark], reach: 64px, out: background}
      - {op: subtract, in: [dark, background], out: peaks}

      # Candidates: weak peaks that hold a strong one of a nucleus's size.
      - {op: threshold, in: peaks, above: 80, out: strong}
      - {op: fill_holes}
      - {op: area_threshold, min: 11px2, max: 999px2, out: seeds}
      - {op: threshold, in: peaks, above: 45, out: weak}
      - {op: reconstruct, in: [seeds, weak], out: candidates}
      - {op: subtract, in: [candidates, blood]}
      - {op: fill_holes}
      - {op: open, radius: 1px, out: smoothed}
      - {op: area_threshold, min: 30px2, out: mask}

      # Touching nuclei part where the mask narrows.
      - {op: distance_transform, out: distance}
      - {op: h_maxima, h: 1px, out: summits}
      - {op: label, out: markers}
      - {op: watershed, in: [distance, markers, mask]}
      - {op: area_threshold, min: 21px2, max: 999px2, out: nuclei}
  - name: measure
    steps:
      - {op: shape_features, in: nuclei}
      - {op: color_deconvolution, in: slide, stains: he, stain: hematoxylin, glass: white, out: hematoxylin}
      - {op: color_deconvolution, in: slide, stains: he, stain: eosin, glass: white, out: eosin}
      - {op: grayscale, in: slide, out: gray}
      - {op: pixel_stats, in: [nuclei, hematoxylin]}
      - {op: pixel_stats, in: [nuclei, eosin]}
      - {op: gradient_stats, in: [nuclei, gray]}
      - {op: edge_stats, in: [nuclei, gray], above: 100, out: edges}
outputs:
  objects: nuclei
