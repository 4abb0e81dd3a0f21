"""The network in floating point. kernels/cpu/network.h says what a layer computes."""

from typing import NamedTuple

import torch
from fields import CellClass
from torch import Tensor, nn
from torch.nn import functional

PIXELS_PER_LOGIT = 4  # in the maps of offsets


class Outputs(NamedTuple):
    """What a network's maps are: nucleus, core, the two offsets, the epithelium, and one for each class."""

    classes: tuple[CellClass, ...] = ()
    has_epithelium: bool = False
    is_fluorescence: bool = False
    has_offsets: bool = True  # Formats 1 and 2 have one map of depth in their place.

    def names(self) -> list[str]:
        shape = ["offset x", "offset y"] if self.has_offsets else ["depth"]
        epithelium = ["epithelium"] if self.has_epithelium else []
        return ["nucleus", "core", *shape, *epithelium, *(f"class {one.name}" for one in self.classes)]

    def split(self, maps: Tensor) -> tuple[Tensor, ...]:
        """Into nucleus, core, offsets or depth, epithelium and classes. The last two may have no channel."""
        return tuple(maps.split([1, 1, 1 + self.has_offsets, int(self.has_epithelium), len(self.classes)], 1))


class Layer(NamedTuple):
    """A 3 x 3 convolution at 1 / 2^level of the resolution. Source 0 is the image, and source n is layer n."""

    level: int
    sources: tuple[int, ...]
    channels: int


IMAGE = Layer(1, (), 12)  # the darkness of 2 x 2 pixels in three colours
U_NET = (
    IMAGE,
    Layer(1, (0,), 32),
    Layer(2, (1,), 48),
    Layer(2, (2,), 48),
    Layer(3, (3,), 80),
    Layer(3, (4,), 80),
    Layer(4, (5,), 112),
    Layer(5, (6,), 160),
    Layer(5, (7,), 160),
    Layer(4, (8, 6), 96),
    Layer(3, (9, 5), 64),
    Layer(2, (10, 3), 48),
    Layer(1, (11, 1), 24),
)


def resample(maps: Tensor, level: int, wanted: int) -> Tensor:
    if wanted == level:
        return maps
    return functional.max_pool2d(maps, 2) if wanted > level else functional.interpolate(maps, scale_factor=2.0)


class Network(nn.Module):  # type: ignore[misc]
    """The hidden layers, and a last one that gives the logits of each map for 2 x 2 pixels."""

    def __init__(self, hidden: tuple[Layer, ...], outputs: Outputs) -> None:
        super().__init__()
        self.outputs = outputs
        self.ceiling: float | None = None  # of the hidden maps. A network from a file stops where its bytes do.
        self.layers = (*hidden, Layer(1, (len(hidden) - 1,), 4 * len(outputs.names())))
        self.convolutions = nn.ModuleList()
        self.norms = nn.ModuleList()
        for layer in self.layers[1:]:
            is_last = layer is self.layers[-1]
            self.convolutions.append(nn.Conv2d(sum(self.widths_of(layer)), layer.channels, 3, padding=1, bias=is_last))
            self.norms.append(nn.Identity() if is_last else nn.BatchNorm2d(layer.channels))
        self.to(memory_format=torch.channels_last)

    def widths_of(self, layer: Layer) -> list[int]:
        return [self.layers[source].channels for source in layer.sources]

    def inputs_of(self, layer: Layer, earlier: list[Tensor]) -> Tensor:
        inputs = [resample(earlier[source], self.layers[source].level, layer.level) for source in layer.sources]
        return inputs[0] if len(inputs) == 1 else torch.cat(inputs, 1)

    def activations(self, images: Tensor, count: int | None = None) -> list[Tensor]:
        """Of the image and of so many layers, or all."""
        darkness = functional.pixel_unshuffle(1 - images.expand(-1, 3, -1, -1), 2)
        maps = [darkness.contiguous(memory_format=torch.channels_last)]
        for layer, convolution, norm in zip(self.layers[1:][:count], self.convolutions, self.norms):
            sums = norm(convolution(self.inputs_of(layer, maps)))
            maps.append(sums if layer is self.layers[-1] else sums.clamp_(0, self.ceiling))
        return maps

    def with_outputs(self, outputs: Outputs) -> "Network":
        """A copy that keeps the hidden layers, and the maps with the same names."""
        other = Network(self.layers[:-1], outputs)
        other.ceiling = self.ceiling
        other.convolutions[:-1].load_state_dict(self.convolutions[:-1].state_dict())
        other.norms.load_state_dict(self.norms.state_dict())
        places = {name: place for place, name in enumerate(self.outputs.names())}
        kept = [(place, places[name]) for place, name in enumerate(outputs.names()) if name in places]
        with torch.no_grad():
            for theirs, ours in zip(other.convolutions[-1].parameters(), self.convolutions[-1].parameters()):
                for to, source in kept:
                    theirs[4 * to : 4 * to + 4] = ours[4 * source : 4 * source + 4]
        return other

    def widened(self, hidden: tuple[Layer, ...]) -> "Network":
        """A copy with the same layers and answers, but more channels. No layer reads the new ones yet."""
        wide = Network(hidden, self.outputs)
        with torch.no_grad():
            for layer, theirs, ours in zip(self.layers[1:], wide.convolutions, self.convolutions):
                blocks = [
                    functional.pad(block, (0, 0, 0, 0, 0, hidden[source].channels - block.shape[1]))
                    for source, block in zip(layer.sources, ours.weight.split(self.widths_of(layer), 1))
                ]
                theirs.weight[: layer.channels] = torch.cat(blocks, 1)
            wide.convolutions[-1].bias.copy_(self.convolutions[-1].bias)
            for theirs, ours in zip(wide.norms.state_dict().values(), self.norms.state_dict().values()):
                theirs.view(-1)[: ours.numel()] = ours
        return wide

    def forward(self, images: Tensor) -> Tensor:
        """The images have the shape (image, colour, y, x), and go from 0 to 1. One colour stands for all three."""
        return functional.pixel_shuffle(self.activations(images)[-1].contiguous(), 2).float()
