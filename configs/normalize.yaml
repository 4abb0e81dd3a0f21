# The H&E slide with the hues and strengths of its stains made standard, as a tiled pyramidal TIFF
stages:
  - name: enhance
    steps:
      - {op: stain_normalize, in: slide, stains: auto, target: he, out: even}
outputs:
  image: even
