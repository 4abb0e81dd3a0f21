# The slide's pixels, unchanged, as a tiled pyramidal TIFF
outputs:
  image: slide
