#!/usr/bin/python3
"""Trains or fine-tunes the network of `cells` on labelled images, and writes a model file. See docs/training.md.

It needs PyTorch, OpenCV, OpenSlide and SciPy: scripts/packages.sh train
The same seed, steps and threads give the same model with the same libraries on one kind of processor.
"""

import argparse
from pathlib import Path

import cv2
import model_file
import numpy as np
import torch
from crops import Crops, FluorescenceCrops
from fields import CellClass, Field, prepare
from fluorescence import normalise
from learning import draw_batch, learn
from manifest import read_manifest
from network import U_NET, Network

MODELS = Path(__file__).resolve().parents[1] / "models"
BUILT_IN = ("cells", "cells-ihc", "cells-fluorescence", "monuseg")
MOST_CLASSES = 16
LONGEST_NAME = 100  # in bytes
COLORS = (
    (255, 70, 0),
    (0, 200, 255),
    (0, 190, 60),
    (255, 220, 0),
    (0, 60, 255),
    (0, 0, 0),
    (160, 100, 30),
    (255, 255, 255),
)


def parse_options(parser: argparse.ArgumentParser) -> argparse.Namespace:
    parser.add_argument("manifest", type=Path, help="with path, mpp and labels, and perhaps ignore, classes and weight")
    parser.add_argument("-o", "--out", type=Path, required=True, help="the model file; OUT.pt gets the real weights")
    parser.add_argument("--start", help="fine-tunes this model: a built-in one, a file, or a file's .pt")
    parser.add_argument("--steps", type=int, help="default: 12000, or 2000 with --start")
    parser.add_argument("--rate", type=float, help="the highest learning rate; default: 0.02, or 0.004 with --start")
    parser.add_argument("--plain", type=float, default=0.1, help="the share of crops that keep their colours")
    parser.add_argument("--as-hdab", type=float, default=0, help="the share of crops that go from H&E to H-DAB")
    parser.add_argument("--fluorescence", action="store_true", help="the images are a DNA channel of 8 bits")
    parser.add_argument("--no-classes", action="store_true", help="makes a model that gives no cell types")
    parser.add_argument("--bfloat16", action="store_true", help="is faster where the processor has such numbers")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    if options.steps is None:
        options.steps = 2000 if options.start else 12000
    if options.rate is None:
        options.rate = 0.004 if options.start else 0.02
    if options.steps < 0 or options.seed < 0 or options.threads < 1 or not 0 < options.rate < 1:
        parser.error("--steps and --seed begin at 0, --threads at 1, and --rate lies between 0 and 1")
    return options


def read_fields(manifest: Path, is_fluorescence: bool = False) -> tuple[list[Field], list[CellClass]]:
    """One class alone tells nothing apart, and counts as none."""
    fields = []
    colors: dict[str, tuple[int, int, int]] = {}
    for annotated in read_manifest(manifest):
        if is_fluorescence:
            annotated.image = normalise(annotated.image)
        fields.append(prepare(annotated))
        colors |= annotated.colors
    if not any(field.targets[field.ids > 0, 3].any() for field in fields):
        raise ValueError(f"{manifest} lists no image with a labelled nucleus")
    names = sorted({name for field in fields for name in field.classes[1:] if name is not None})
    if len(names) > MOST_CLASSES or any(len(name.encode()) > LONGEST_NAME for name in names):
        raise ValueError(f"a model has at most {MOST_CLASSES} classes, with names of up to {LONGEST_NAME} bytes")
    if len({name.casefold() for name in names}) < len(names):
        raise ValueError(f"some of these classes differ only in case: {', '.join(names)}")
    classes = [CellClass(name, colors.get(name, COLORS[i % len(COLORS)])) for i, name in enumerate(names)]
    return fields, classes if len(classes) > 1 else []


def read_start(name: str, samples: torch.Tensor) -> Network:
    path = MODELS / f"{name}.model" if name in BUILT_IN else Path(name.removesuffix(".pt"))
    try:
        network = model_file.load(path.read_bytes(), samples)
    except ValueError as error:
        raise ValueError(f"{path} cannot be used: {error}") from error
    if name.endswith(".pt"):
        network.load_state_dict(torch.load(name, weights_only=True))
    return network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options = parse_options(parser)
    torch.manual_seed(options.seed)
    torch.set_num_threads(options.threads)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(0)
    try:
        fields, classes = read_fields(options.manifest, options.fluorescence)
        if options.no_classes:
            classes = []
        random = np.random.default_rng(options.seed)
        kind = FluorescenceCrops if options.fluorescence else Crops
        crops = kind(fields, [one.name for one in classes], options.as_hdab, options.plain, random)
        start = read_start(options.start, draw_batch(crops, 32)[0]) if options.start else None
        options.out.touch()  # before the long wait
    except (OSError, ValueError) as error:
        parser.error(str(error))

    teacher = start if start is not None and start.classes and not classes and not options.no_classes else None
    network = Network(U_NET, classes) if start is None else start.with_classes(teacher.classes if teacher else classes)
    learn(network, crops, options.steps, options.rate, options.bfloat16, teacher)
    torch.save(network.state_dict(), f"{options.out}.pt")
    options.out.write_bytes(model_file.export(network, draw_batch(crops, 256)[0]))


if __name__ == "__main__":
    main()
