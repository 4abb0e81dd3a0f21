# The slide sharpened by an unsharp mask, as a tiled pyramidal TIFF
stages:
  - name: enhance
    steps:
      - {op: unsharp_mask, in: slide, size: 3, sigma: 1px, amount: 1, out: sharp}
outputs:
  image: sharp
