"""The network in 8-bit integers, as slidemill reads it. docs/reference/training.md gives the file's layout."""

import io
import struct
import zlib

import numpy as np
import torch
from fields import CellClass
from network import IMAGE, Layer, Network, Outputs
from numpy.typing import NDArray
from torch import Tensor, nn

MAGIC = b"SMILLNET"
STEPS_PER_LOGIT = 16  # an output is stored as 128 + 16 * logit
STEPS_PER_UNIT = 64  # of a hidden channel that is read from a file; any number would do


def fold(convolution: nn.Conv2d, norm: nn.Module) -> tuple[Tensor, Tensor]:
    """The weights and biases of one convolution that does the work of both."""
    if isinstance(norm, nn.Identity):
        return convolution.weight, convolution.bias + 128 / STEPS_PER_LOGIT
    gain = norm.weight / torch.sqrt(norm.running_var + norm.eps)
    return convolution.weight * gain[:, None, None, None], norm.bias - gain * norm.running_mean


def export(network: Network, samples: Tensor) -> bytes:
    """Each channel's 255 steps go up to the ceiling, or else cover `samples`. Its weights then need only a shift."""
    outputs = network.outputs
    version = 3 if outputs.has_offsets else 2 if outputs.classes else 1
    network.eval()
    with torch.no_grad():
        steps = [maps.amax((0, 2, 3)).clamp(min=1e-3) / 255 for maps in network.activations(samples)]
        if network.ceiling is not None:
            steps = [torch.full_like(step, network.ceiling / 255) for step in steps]
        steps[0][:] = 1 / 255
        steps[-1][:] = 1 / STEPS_PER_LOGIT
        body = MAGIC + struct.pack("<II", version, len(network.convolutions))
        for layer, step, convolution, norm in zip(network.layers[1:], steps[1:], network.convolutions, network.norms):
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
    if version >= 2:
        body += struct.pack("<I", len(outputs.classes))
    for name, color in outputs.classes:
        body += bytes([*color, len(name.encode())]) + name.encode()
    if version >= 3:
        body += struct.pack("<II", outputs.is_fluorescence, outputs.has_epithelium)
    return body + struct.pack("<I", zlib.crc32(body))


def unfold(network: Network, index: int, weights: Tensor, biases: Tensor, samples: Tensor) -> None:
    """Sets a convolution to rows of length one, and its norm to whatever then gives these weights and biases."""
    convolution, norm = network.convolutions[index], network.norms[index]
    if isinstance(norm, nn.Identity):
        convolution.weight.copy_(weights)
        convolution.bias.copy_(biases)
        return
    lengths = weights.flatten(1).norm(dim=1).clamp(min=1e-9)
    convolution.weight.copy_(weights / lengths[:, None, None, None])
    sums = convolution(network.inputs_of(network.layers[index + 1], network.activations(samples, index)))
    norm.running_mean.copy_(sums.mean((0, 2, 3)))
    norm.running_var.copy_(sums.var((0, 2, 3)))
    norm.weight.copy_(lengths * torch.sqrt(norm.running_var + norm.eps))
    norm.bias.copy_(biases + lengths * norm.running_mean)


def load(contents: bytes, samples: Tensor) -> Network:
    """A network that can be trained further. Its norms take their statistics from `samples`."""
    if not contents.startswith(MAGIC) or contents[-4:] != struct.pack("<I", zlib.crc32(contents[:-4])):
        raise ValueError("it is not a model file of slidemill, or it is damaged")
    file = io.BytesIO(contents[len(MAGIC) :])

    def take(kind: str, count: int) -> NDArray[np.int64]:
        return np.frombuffer(file.read(count * np.dtype(kind).itemsize), kind, count).astype(np.int64)

    version, count = take("<u4", 2).tolist()
    if version not in (1, 2, 3):
        raise ValueError(f"it has format version {version}, and this script reads versions 1 to 3")
    layers, parameters = [IMAGE], []
    for number in range(1, count + 1):
        level, first, second, channels = take("<i4", 4).tolist()
        layers.append(Layer(level, (first,) if second == -1 else (first, second), channels))
        scales = np.concatenate([[STEPS_PER_UNIT if one else 255] * layers[one].channels for one in layers[-1].sources])
        biases, divisors = take("<i4", channels), 2.0 ** take("<i4", channels)
        weights = take("i1", channels * len(scales) * 9).reshape(channels, -1, 3, 3) * scales[:, None, None]
        steps, zero = (STEPS_PER_LOGIT, 128.5) if number == count else (STEPS_PER_UNIT, 0.5)
        parameters.append((weights / divisors[:, None, None, None] / steps, (biases / divisors - zero) / steps))
    classes = []
    for _ in range(take("<u4", 1)[0] if version >= 2 else 0):
        red, green, blue, length = file.read(4)
        classes.append(CellClass(file.read(length).decode(), (red, green, blue)))
    is_fluorescence, has_epithelium = map(bool, take("<u4", 2) if version >= 3 else (0, 0))

    network = Network(tuple(layers[:-1]), Outputs(tuple(classes), has_epithelium, is_fluorescence, version >= 3))
    network.ceiling = 255 / STEPS_PER_UNIT
    network.eval()
    with torch.no_grad():
        for index, (real_weights, real_biases) in enumerate(parameters):
            unfold(network, index, torch.tensor(real_weights).float(), torch.tensor(real_biases).float(), samples)
    return network
