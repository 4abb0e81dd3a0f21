# The area and the share of the tissue that has DAB, for each slide and region
#
# To choose the cut-off: --sweep stained.above=0.15,0.2,0.3
resolution: 1um
stages:
  - name: stain
    steps:
      - {op: color_deconvolution, in: slide, stains: hdab, stain: dab, out: density}
      - {op: gaussian, sigma: 1um, out: smooth}
      - {op: threshold, above: 0.2, out: stained}
outputs:
  stained: stained
