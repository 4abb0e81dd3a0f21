#!/usr/bin/python3
"""Trains or fine-tunes the network of `cells` on labelled images, and writes a model file.

See docs/reference/training.md.

The same seed, steps and threads give the same model with the same libraries on one kind of processor.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import cv2
import model_file
import torch
from crops import Batch, Crops
from fields import EPITHELIUM_TRUST, TRUST, CellClass, Field, prepare
from fluorescence import alter_fluorescence, normalise
from learning import Schedule, class_balance, learn
from manifest import read_manifest
from network import U_NET, Network, Outputs
from staining import alter_brightfield

BATCH = 8
SIDE = 128
MODELS = Path(__file__).resolve().parents[1] / "models"
BUILT_IN = ("cells", "cells-ihc", "cells-fluorescence")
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
    parser.add_argument("manifest", type=Path, help="with path, mpp and labels, and the like")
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


def read_fields(manifest: Path, is_fluorescence: bool, has_classes: bool) -> tuple[list[Field], tuple[CellClass, ...]]:
    """One class alone tells nothing apart, and counts as none."""
    sources = list(read_manifest(manifest))
    named = [name for one in sources for name in (*one.classes.values(), *(point.name for point in one.points))]
    names = sorted(set(named) - {""}) if has_classes else []
    if len(names) > MOST_CLASSES or any(len(name.encode()) > LONGEST_NAME for name in names):
        raise ValueError(f"a model has at most {MOST_CLASSES} classes, with names of up to {LONGEST_NAME} bytes")
    if len({name.casefold() for name in names}) < len(names):
        raise ValueError(f"some of these classes differ only in case: {', '.join(names)}")
    names = names if len(names) > 1 else []
    colors = {name: color for one in sources for name, color in one.colors.items()}
    fields = [
        prepare(replace(one, image=normalise(one.image[..., 2])) if is_fluorescence else one, names) for one in sources
    ]
    if not any(one.planes[one.ids != 0, TRUST].any() or one.planes[..., EPITHELIUM_TRUST].any() for one in fields):
        raise ValueError(f"{manifest} lists no image with a labelled nucleus")
    return fields, tuple(CellClass(name, colors.get(name, COLORS[i % len(COLORS)])) for i, name in enumerate(names))


def read_start(name: str, samples: torch.Tensor) -> Network:
    path = MODELS / f"{name}.model" if name in BUILT_IN else Path(name.removesuffix(".pt"))
    try:
        network = model_file.load(path.read_bytes(), samples)
    except ValueError as error:
        raise ValueError(f"{path} cannot be used: {error}") from error
    if name.endswith(".pt"):
        network.load_state_dict(torch.load(name, weights_only=True))
        network.ceiling = None
    return network


def outputs_of(
    options: argparse.Namespace, fields: list[Field], classes: tuple[CellClass, ...], start: Network | None
) -> Outputs:
    """A model keeps its format, and those classes and compartments that the labels do not replace."""
    has_compartments = any(one.planes[..., EPITHELIUM_TRUST].any() for one in fields)
    if start is None:
        return Outputs(classes, has_compartments, options.fluorescence)
    if has_compartments and not start.outputs.has_offsets:
        raise ValueError(f"{options.start} has format 1 or 2, and so cannot learn compartments; start from cells")
    return Outputs(
        () if options.no_classes else classes or start.outputs.classes,
        has_compartments or (start.outputs.has_epithelium and not options.fluorescence),
        options.fluorescence,
        start.outputs.has_offsets,
    )


def with_answers_of(start: Network | None, outputs: Outputs, batch: Batch) -> Batch:
    """Fills in what the labels do not tell at all, so that the network does not forget it."""
    if start is None:
        return batch
    with torch.no_grad():
        nucleus, _, _, epithelium, classes = start.outputs.split(start(batch.image))
    if outputs.classes and batch.classes.shape[1] == 0:
        batch = batch._replace(classes=classes.softmax(1) * torch.where(batch.trust > 0, batch.nucleus, nucleus > 0))
    if outputs.has_epithelium and start.outputs.has_epithelium:
        truth = epithelium.sigmoid().lerp(batch.epithelium, batch.epithelium_trust)
        batch = batch._replace(epithelium=truth, epithelium_trust=batch.epithelium_trust.clamp(min=0.2))
    return batch


def main() -> None:
    parser = argparse.ArgumentParser(
        "slidemill train",
        description=__doc__,
        epilog="Examples:\n  slidemill train labelled.csv -o mine.model --start cells",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    options = parse_options(parser)
    torch.manual_seed(options.seed)
    torch.set_num_threads(options.threads)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(0)

    def draw(count: int = BATCH) -> Batch:
        batch = crops.draw(count)
        if options.fluorescence:
            return batch._replace(image=alter_fluorescence(batch, options.plain))
        return batch._replace(image=alter_brightfield(batch, options.as_hdab, options.plain))

    try:
        fields, classes = read_fields(options.manifest, options.fluorescence, not options.no_classes)
        crops = Crops(fields, SIDE)
        start = read_start(options.start, draw(32).image) if options.start else None
        outputs = outputs_of(options, fields, classes, start)
        options.out.touch()  # before the long wait
    except (OSError, ValueError) as error:
        parser.error(str(error))

    network = Network(U_NET, outputs) if start is None else start.with_outputs(outputs)
    balance = class_balance(draw) if classes else torch.ones(len(outputs.classes))
    schedule, checkpoint = Schedule(options.steps, options.rate, options.bfloat16), Path(f"{options.out}.pt")
    learn(network, lambda: with_answers_of(start, outputs, draw()), schedule, balance, checkpoint)
    options.out.write_bytes(model_file.export(network, draw(128).image))


if __name__ == "__main__":
    main()
