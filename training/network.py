"""The network in floating point, and its export in 8-bit integers. docs/nuclei.md gives the file's layout."""

import struct
import zlib
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

MAGIC = b"SMILLNET"
VERSION = 1
STEPS_PER_LOGIT = 16  # an output is stored as 128 + 16 * logit


class Layer(NamedTuple):
    """A 3 x 3 convolution at 1 / 2^level of the resolution. Source 0 is the image, and source n is layer n."""

    level: int
    sources: tuple[int, ...]
    channels: int


IMAGE = Layer(1, (), 12)  # the darkness of 2 x 2 pixels in three colours
LAYERS = (
    IMAGE,
    Layer(1, (0,), 16),
    Layer(1, (1,), 16),
    Layer(2, (2,), 32),
    Layer(2, (3,), 32),
    Layer(3, (4,), 48),
    Layer(3, (5,), 48),
    Layer(2, (6, 4), 32),
    Layer(1, (7, 2), 16),
    Layer(1, (8,), 12),  # three maps for 2 x 2 pixels
)


def resample(maps: Tensor, level: int, wanted: int) -> Tensor:
    if wanted == level:
        return maps
    return functional.max_pool2d(maps, 2) if wanted > level else functional.interpolate(maps, scale_factor=2.0)


class Network(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList()
        self.norms = nn.ModuleList()
        for layer in LAYERS[1:]:
            inputs = sum(LAYERS[source].channels for source in layer.sources)
            is_last = layer is LAYERS[-1]
            self.convolutions.append(nn.Conv2d(inputs, layer.channels, 3, padding=1, bias=is_last))
            self.norms.append(nn.Identity() if is_last else nn.BatchNorm2d(layer.channels))

    def activations(self, images: Tensor) -> list[Tensor]:
        """Of every layer, from bytes of the shape (image, colour, y, x)."""
        darkness = functional.pixel_unshuffle(1 - images.float() / 255, 2)
        maps = [darkness.contiguous(memory_format=torch.channels_last)]
        for layer, convolution, norm in zip(LAYERS[1:], self.convolutions, self.norms, strict=True):
            inputs = [resample(maps[source], LAYERS[source].level, layer.level) for source in layer.sources]
            sums = norm(convolution(inputs[0] if len(inputs) == 1 else torch.cat(inputs, 1)))
            maps.append(sums if layer is LAYERS[-1] else functional.relu(sums, inplace=True))
        return maps

    def forward(self, images: Tensor) -> Tensor:
        return functional.pixel_shuffle(self.activations(images)[-1], 2)


def fold(convolution: nn.Conv2d, norm: nn.Module) -> tuple[Tensor, Tensor]:
    """The weights and biases of one convolution that does the work of both."""
    if isinstance(norm, nn.Identity):
        return convolution.weight, convolution.bias + 128 / STEPS_PER_LOGIT
    gain = norm.weight / torch.sqrt(norm.running_var + norm.eps)
    return convolution.weight * gain[:, None, None, None], norm.bias - gain * norm.running_mean


def export(network: Network, samples: Tensor) -> bytes:
    """Each channel's 255 steps cover what it reaches on `samples`. Its weights then need only a shift."""
    network.eval()
    with torch.no_grad():
        steps = [maps.amax((0, 2, 3)).clamp(min=1e-3) / 255 for maps in network.activations(samples)]
        steps[0][:] = 1 / 255
        steps[-1][:] = 1 / STEPS_PER_LOGIT
        body = MAGIC + struct.pack("<II", VERSION, len(LAYERS) - 1)
        for layer, step, convolution, norm in zip(LAYERS[1:], steps[1:], network.convolutions, network.norms):
            weights, biases = fold(convolution, norm)
            input_steps = torch.cat([steps[source] for source in layer.sources])
            weights = weights * input_steps[None, :, None, None] / step[:, None, None, None]
            shifts = torch.log2(127 / weights.abs().amax((1, 2, 3))).floor().clamp(0, 20)
            whole_weights = (weights * 2 ** shifts[:, None, None, None]).round().clamp(-127, 127)
            whole_biases = ((biases / step + 0.5) * 2**shifts).round().clamp(-(2**30), 2**30)
            first, second, *_ = *layer.sources, -1
            body += struct.pack("<4i", layer.level, first, second, layer.channels)
            body += whole_biases.numpy().astype("<i4").tobytes() + shifts.numpy().astype("<i4").tobytes()
            body += np.ascontiguousarray(whole_weights.numpy().astype(np.int8)).tobytes()
    return body + struct.pack("<I", zlib.crc32(body))
