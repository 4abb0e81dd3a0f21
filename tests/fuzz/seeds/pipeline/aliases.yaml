#=dark.above=otsu
tile_size: 512
tissue: all
stages:
  - steps:
      - op: color_deconvolution
        stains: &stains [[0.6, 0.7, 0.3], [0.1, 0.9, 0.1]]
        stain: 1
        out: first
      - {op: color_deconvolution, in: slide, stains: *stains, stain: 2}
      - {op: gaussian, sigma: 1.5 µm, out: second}
      - {op: subtract, in: [first, second]}
      - {op: threshold, above: 0.3, out: dark}
outputs: {image: dark}
