# An embedding for each patch of tissue, from a network that was trained with ImageNet's mean and deviation.
resolution: 0.5um
stages:
  - steps:
      - op: onnx
        in: slide
        model: resnet18.onnx
        makes: embedding
        patch: 224px
        mean: [0.485, 0.456, 0.406]
        std: [0.229, 0.224, 0.225]
        out: patches
outputs:
  objects: patches
