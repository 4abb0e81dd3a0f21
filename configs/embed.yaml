# An embedding for each patch of tissue, from a model of timm: --set patches.encoder=NAME
#
# NAME is a model on Hugging Face, such as timm/resnet18.a1_in1k, or a folder. Patches are taken at 0.5 um per pixel,
# unless the model's configuration has an `mpp`, or you give one: --set resolution=1um
stages:
  - name: embed
    steps:
      - {op: encoder, in: slide, out: patches}
outputs:
  objects: patches
