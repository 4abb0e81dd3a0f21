# The slide with its noise removed by wavelet shrinkage, as a tiled pyramidal TIFF
stages:
  - name: enhance
    steps:
      - {op: wavelet_denoise, in: slide, wavelet: db4, levels: 3, threshold: bayes, mode: soft, out: clean}
outputs:
  image: clean
