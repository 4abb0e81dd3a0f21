# The slide without its weakest wavelet sub-bands, as a tiled pyramidal TIFF
#
# The file holds pixels, not coefficients, so it is no smaller for those that were dropped.
stages:
  - name: enhance
    steps:
      - {op: wavelet_compress, in: slide, wavelet: db4, levels: 3, energy: 0.999, keep: subbands, out: compact}
outputs:
  image: compact
