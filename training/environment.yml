# What made the built-in weights: micromamba create -p FOLDER -f training/environment.yml
channels: [conda-forge]
dependencies: [python=3.12, pytorch-cpu=2.13, opencv, pillow, scipy]
