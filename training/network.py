"""The network in floating point. kernels/cpu/network.h says what a layer computes."""

from typing import NamedTuple

import torch
from fields import CellClass
from torch import Tensor, nn
from torch.nn import functional

SHAPE_MAPS = 3  # nucleus, core and depth. One for each class follows them.


class Layer(NamedTuple):
    """A 3 x 3 convolution at 1 / 2^level of the resolution. Source 0 is the image, and source n is layer n."""

    level: int
    sources: tuple[int, ...]
    channels: int


IMAGE = Layer(1, (), 12)  # the darkness of 2 x 2 pixels in three colours
U_NET = (
    IMAGE,
    Layer(1, (0,), 32),
    Layer(1, (1,), 32),
    Layer(2, (2,), 64),
    Layer(2, (3,), 64),
    Layer(3, (4,), 96),
    Layer(3, (5,), 96),
    Layer(4, (6,), 96),
    Layer(4, (7,), 96),
    Layer(3, (8, 6), 64),
    Layer(2, (9, 4), 48),
    Layer(2, (10,), 32),
    Layer(1, (11, 2), 32),
)


def resample(maps: Tensor, level: int, wanted: int) -> Tensor:
    if wanted == level:
        return maps
    return functional.max_pool2d(maps, 2) if wanted > level else functional.interpolate(maps, scale_factor=2.0)


class Network(nn.Module):  # type: ignore[misc]
    """The hidden layers, and a last one that gives the logits of each map for 2 x 2 pixels."""

    def __init__(self, hidden: tuple[Layer, ...], classes: list[CellClass]) -> None:
        super().__init__()
        self.classes = classes
        self.layers = (*hidden, Layer(1, (len(hidden) - 1,), 4 * (SHAPE_MAPS + len(classes))))
        self.convolutions = nn.ModuleList()
        self.norms = nn.ModuleList()
        for layer in self.layers[1:]:
            inputs = sum(self.layers[source].channels for source in layer.sources)
            is_last = layer is self.layers[-1]
            self.convolutions.append(nn.Conv2d(inputs, layer.channels, 3, padding=1, bias=is_last))
            self.norms.append(nn.Identity() if is_last else nn.BatchNorm2d(layer.channels))
        self.to(memory_format=torch.channels_last)

    def inputs_of(self, layer: Layer, earlier: list[Tensor]) -> Tensor:
        inputs = [resample(earlier[source], self.layers[source].level, layer.level) for source in layer.sources]
        return inputs[0] if len(inputs) == 1 else torch.cat(inputs, 1)

    def activations(self, images: Tensor, count: int | None = None) -> list[Tensor]:
        """Of the image and of so many layers, or all, from bytes of the shape (image, colour, y, x)."""
        darkness = functional.pixel_unshuffle(1 - images.float() / 255, 2)
        maps = [darkness.contiguous(memory_format=torch.channels_last)]
        for layer, convolution, norm in zip(self.layers[1:][:count], self.convolutions, self.norms):
            sums = norm(convolution(self.inputs_of(layer, maps)))
            maps.append(sums if layer is self.layers[-1] else functional.relu(sums, inplace=True))
        return maps

    def with_classes(self, classes: list[CellClass]) -> "Network":
        """A copy that keeps what this one knows of shape, and of the classes with the same names."""
        other = Network(self.layers[:-1], classes)
        other.convolutions[:-1].load_state_dict(self.convolutions[:-1].state_dict())
        other.norms.load_state_dict(self.norms.state_dict())
        places = {one.name: place for place, one in enumerate(self.classes, SHAPE_MAPS)}
        kept = [(place, place) for place in range(SHAPE_MAPS)]
        kept += [(place, places[one.name]) for place, one in enumerate(classes, SHAPE_MAPS) if one.name in places]
        with torch.no_grad():
            for theirs, ours in zip(other.convolutions[-1].parameters(), self.convolutions[-1].parameters()):
                for to, source in kept:
                    theirs[4 * to : 4 * to + 4] = ours[4 * source : 4 * source + 4]
        return other

    def forward(self, images: Tensor) -> Tensor:
        return functional.pixel_shuffle(self.activations(images)[-1].contiguous(), 2).float()
