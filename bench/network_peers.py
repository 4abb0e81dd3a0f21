#!/usr/bin/python3
"""Our network beside ONNX Runtime and oneDNN, on the same layers in 8 bits and on one core.

ONNX Runtime runs the whole graph. oneDNN, through PyTorch, runs only the convolutions. Neither computes a halo, and
each takes the size of patch at which it is fastest. Run it under `taskset -c 0`.
"""

import json
import struct
import sys
import tempfile
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from harness import ROOT, output_of, print_medians, shared_tool
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

sys.path.append(str(ROOT / "build/onnxruntime/lib"))
import onnxruntime  # noqa: E402

WIDTH, HEIGHT = 4352, 2048
SIDES = (256, 512, 1024)


@dataclass
class Layer:
    level: int
    sources: list[int]
    weights: NDArray[np.int8]


def read_layers(name: str) -> list[Layer]:
    """The first stands for the image."""
    data = (ROOT / f"models/{name}.model").read_bytes()
    layers, at = [Layer(1, [], np.zeros((12, 0, 3, 3), np.int8))], 16
    for _ in range(struct.unpack_from("<I", data, 12)[0]):
        level, *sources, channels = struct.unpack_from("<4i", data, at)
        sources = [source for source in sources if source >= 0]
        count = 9 * channels * sum(len(layers[source].weights) for source in sources)
        layers.append(
            Layer(
                level, sources, np.frombuffer(data, np.int8, count, at + 16 + 8 * channels).reshape(channels, -1, 3, 3)
            )
        )
        at += 16 + 8 * channels + count
    return layers


def onnx_runtime_on(layers: list[Layer], side: int) -> Callable[[], object]:
    constants = {"scale": np.array(0.01, np.float32), "zero": np.array(0, np.uint8), "signed": np.array(0, np.int8)}
    constants["twice"] = np.array([1, 1, 2, 2], np.float32)
    nodes = []
    for index, layer in list(enumerate(layers))[1:]:
        names = [f"{index}-{source}" for source in layer.sources]
        for source, name in zip(layer.sources, names, strict=True):
            if layers[source].level < layer.level:
                nodes.append(helper.make_node("MaxPool", [str(source)], [name], kernel_shape=[2, 2], strides=[2, 2]))
            elif layers[source].level > layer.level:
                nodes.append(helper.make_node("Resize", [str(source), "", "twice"], [name], mode="nearest"))
            else:
                nodes.append(helper.make_node("Identity", [str(source)], [name]))
        nodes.append(
            helper.make_node(
                "Concat" if len(names) > 1 else "Identity",
                names,
                [f"in{index}"],
                **({"axis": 1} if len(names) > 1 else {}),
            )
        )
        constants[f"w{index}"] = layer.weights
        inputs = [f"in{index}", "scale", "zero", f"w{index}", "scale", "signed", "scale", "zero"]
        nodes.append(helper.make_node("QLinearConv", inputs, [str(index)], pads=[1] * 4, kernel_shape=[3, 3]))
    image = np.random.default_rng(0).integers(256, size=(1, 12, side // 2, side // 2), dtype=np.uint8)
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.UINT8, shape)]
        for name, shape in [("0", image.shape), (str(len(layers) - 1), None)]
    ]
    graph = helper.make_graph(
        nodes, "network", *ends, [numpy_helper.from_array(value, name) for name, value in constants.items()]
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 14)]).SerializeToString(), options
    )
    return lambda: session.run(None, {"0": image})


def one_dnn_on(layers: list[Layer], side: int) -> Callable[[], object]:
    torch.backends.quantized.engine = "onednn"
    work = []
    for layer in layers[1:]:
        outputs, inputs = layer.weights.shape[:2]
        convolution = torch.ao.nn.quantized.Conv2d(inputs, outputs, 3, padding=1)
        convolution.set_weight_bias(
            torch.quantize_per_tensor(torch.tensor(layer.weights).float(), 1, 0, torch.qint8), None
        )
        image = 255 * torch.rand(1, inputs, side >> layer.level, side >> layer.level)
        work.append(
            (
                convolution,
                torch.quantize_per_tensor(image, 1, 0, torch.quint8).contiguous(memory_format=torch.channels_last),
            )
        )
    return lambda: [convolution(image) for convolution, image in work]


def measure_round(layers: list[Layer], pipeline: Path, slide: Path) -> dict[str, float]:
    ours = json.loads(output_of([ROOT / "build/bench/steps_bench", pipeline, slide]))["maps"] / (WIDTH * HEIGHT)
    figures = {
        "ours, 10^9 products a second": sum(layer.weights.size / 4**layer.level for layer in layers) / ours / 1e9
    }
    for name, prepare in {"ONNX Runtime": onnx_runtime_on, "oneDNN": one_dnn_on}.items():
        best = min(min(timeit.repeat(prepare(layers, side), number=1, repeat=5)) / side**2 for side in SIDES)
        figures[f"times as fast as {name}"] = best / ours
    return figures


if __name__ == "__main__":
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch:
        slide, pipeline = Path(scratch) / "a.svs", Path(scratch) / "p.yaml"
        shared_tool("make_slide.py", slide, WIDTH, HEIGHT)
        for model in ("cells", "cells-ihc"):
            steps = f"[{{op: network, model: {model}, out: maps}}, {{op: channel, channel: red, out: red}}]"
            pipeline.write_text(f"stages: [steps: {steps}]\noutputs: {{image: red}}")
            print(model)
            print_medians([measure_round(read_layers(model), pipeline, slide) for _ in range(3)])
