#!/usr/bin/python3
"""Makes all built-in weights again. See docs/reference/model-card.md.

It needs about four hours of one core, 10 GB of memory, and the libraries of training/environment.yml.
"""

import argparse
import copy
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import model_file
import numpy as np
import torch
from crops import Batch, Crops
from crowds import as_dna_channel, crowded_field, sprites_of
from distractors import draw_distractor
from fields import EPITHELIUM_TRUST, CellClass, Field, prepare
from fluorescence import alter_fluorescence, normalise
from learning import Schedule, learn
from manifest import read_manifest
from network import U_NET, Network, Outputs
from numpy.random import Generator
from pasting import with_more_nuclei
from shrinking import with_small_cells
from staining import alter_brightfield
from teacher import label_by

TYPES = (
    CellClass("epithelial", (255, 70, 0)),
    CellClass("lymphoid", (0, 200, 255)),
    CellClass("stromal", (0, 190, 60)),
)
BATCH = 8
SIDE = 128
SCHEDULES = {
    "trunk": Schedule(24000, 0.012, bfloat16=True, last_share=0.3),
    "he": Schedule(3300, 0.0045, bfloat16=True),
    "wider": Schedule(19000, 0.009, bfloat16=True, last_share=0.35, class_weight=0.5),
    "cells": Schedule(14000, 0.0032, bfloat16=True, class_weight=0.5, settled_share=0.25),
    "cells-ihc": Schedule(3300, 0.0045, bfloat16=True),
    "cells-ihc-last": Schedule(700, 0.001, bfloat16=True),
    "cells-fluorescence": Schedule(3000, 0.008, bfloat16=True),
}
STAININGS = {
    "trunk": partial(alter_brightfield, hdab_share=0.22, plain_share=0.2, membrane_share=0.35),
    "he": partial(alter_brightfield, hdab_share=0.12, plain_share=0.25, membrane_share=0.3),
    "wider": partial(alter_brightfield, hdab_share=0.14, plain_share=0.22, membrane_share=0.3),
    "cells": partial(alter_brightfield, hdab_share=0.1, plain_share=0.3, membrane_share=0.3),
    "cells-ihc": partial(alter_brightfield, hdab_share=0.85, plain_share=0, membrane_share=0.35),
    "cells-ihc-last": partial(alter_brightfield, hdab_share=0.75, plain_share=0.3, membrane_share=0.35),
}
NARROW_U_NET = (*U_NET[:-1], U_NET[-1]._replace(channels=16))

# Each set's share of the crops, in hundredths.
SHARES = {
    "nuinsseg": 30,
    "nucls": 15,
    "dsb-colour": 2,
    "brca-m2c": 11,
    "brecahad": 2,
    "wsss4luad": 7,
    "ebhi": 8,
    "ocdc": 3,
    "unlabelled": 12,
}
MADE_SHARES = {"pasted": 9, "drawn": 1}
SHARES_FOR_CELLS = {"nucls": 19, "ebhi": 6, "drawn": 2, "shrunk": 8}
DNA_SHARES = {"bsst265": 32, "dsb-fluorescence": 7, "crowds": 46, "hematoxylin": 15}

# Epithelial nuclei are the commonest in the fields, so `cells` weighs them less.
BALANCE_FOR_CELLS = (0.65, 1.15, 1.3)
# Added to the logits of the types after training. They were chosen on the patients that NuCLS leaves out.
TYPE_OFFSETS = {"he": (-0.6, 0.3, 0)}

Sets = dict[str, list[Field]]
Draw = Callable[[], Batch]


def with_share(fields: list[Field], share: float) -> list[Field]:
    total = sum(one.weight for one in fields)
    return [replace(one, weight=one.weight * share / total) for one in fields]


def brightfield_fields(sets: Path, teacher: Network, random: Generator) -> Sets:
    names = [one.name for one in TYPES]
    fields = {
        name: [label_by(teacher, prepare(one, names)) for one in read_manifest(sets / f"{name}.csv")] for name in SHARES
    }
    fields["pasted"] = [
        with_more_nuclei(one, random)
        for one in fields["nuinsseg"] + fields["nucls"] + fields["unlabelled"]
        if 15 < len(np.unique(one.ids[one.ids > 0])) < 300 and random.random() < 0.6
    ]
    fields["drawn"] = [prepare(draw_distractor(random), names) for _ in range(150)]
    fields["shrunk"] = [
        with_small_cells(one, random)
        for one in 4 * (fields["unlabelled"] + fields["ocdc"]) + fields["nuinsseg"]
        if one.planes[..., EPITHELIUM_TRUST].mean() > 75
    ]
    return fields


def crops_of(sets: Sets, shares: dict[str, int]) -> Crops:
    return Crops([one for name, share in shares.items() for one in with_share(sets[name], share)], SIDE)


def fluorescence_fields(sets: Path, sharp: list[Field], random: Generator) -> Sets:
    """`sharp` are fields of H&E with outlined nuclei."""
    dna = {
        name: [
            prepare(replace(one, image=normalise(one.image[..., 2])), []) for one in read_manifest(sets / f"{name}.csv")
        ]
        for name in ("bsst265", "dsb-fluorescence")
    }
    specimens = 8 * list(map(sprites_of, dna["bsst265"])) + list(map(sprites_of, dna["dsb-fluorescence"][::2]))
    specimens = [sprites for sprites in specimens if len(sprites) >= 10]
    dna["crowds"] = [crowded_field(specimens, random) for _ in range(300)]
    dna["hematoxylin"] = list(map(as_dna_channel, sharp))
    return dna


def drawing(crops: Crops, alter: Callable[[Batch], torch.Tensor]) -> Draw:
    def draw() -> Batch:
        batch = crops.draw(BATCH)
        return batch._replace(image=alter(batch))

    return draw


def samples_of(draw: Draw, batches: int) -> torch.Tensor:
    return torch.cat([draw().image for _ in range(batches)])


def adjust_maps(network: Network) -> None:
    """Nuclei grow a little, the cores flatten so that fewer long nuclei get two, and the compartment sways the type."""
    names, last = network.outputs.names(), network.convolutions[-1]
    weights, biases = (dict(zip(names, part.data.split(4))) for part in (last.weight, last.bias))
    biases["nucleus"] += 0.3
    for part in (weights, biases):
        part["core"] /= 2
        part["class epithelial"] += part["epithelium"]


def make(name: str, network: Network, draw: Draw, out: Path) -> None:
    balance = (
        torch.tensor(BALANCE_FOR_CELLS) if name in ("wider", "cells") else torch.ones(len(network.outputs.classes))
    )
    learn(network, draw, SCHEDULES[name], balance, out / f"{name}.model.pt")
    if name in TYPE_OFFSETS:
        network.convolutions[-1].bias.data[-4 * len(TYPES) :] += torch.tensor(TYPE_OFFSETS[name]).repeat_interleave(4)
    if name == "cells":
        adjust_maps(network)
    (out / f"{name}.model").write_bytes(model_file.export(network, samples_of(draw, 24)))


def make_brightfield(options: argparse.Namespace, sets: Sets) -> None:
    """The two models share a long training on both stains. `cells` then grows wider, and goes on for longer."""

    def train(network: Network, names: list[str], shares: dict[str, int]) -> Network:
        crops = crops_of(sets, SHARES | MADE_SHARES | shares)
        for name in names:
            make(name, network, drawing(crops, STAININGS[name]), options.out)
        return network

    samples = samples_of(drawing(crops_of(sets, SHARES), STAININGS["trunk"]), 4)
    start = model_file.load((options.earlier / "start.model").read_bytes(), samples)
    trunk = train(start.widened(NARROW_U_NET), ["trunk"], {})
    train(train(copy.deepcopy(trunk), ["he"], {}).widened(U_NET), ["wider", "cells"], SHARES_FOR_CELLS)

    # Having seen mostly H-DAB, it would take red blood cells for nuclei, so it ends with more of the drawn fields.
    train(train(trunk, ["cells-ihc"], {}), ["cells-ihc-last"], {"drawn": 8})
    (options.out / "cells-ihc-last.model").replace(options.out / "cells-ihc.model")


def make_fluorescence(options: argparse.Namespace, sharp: list[Field], random: Generator) -> None:
    draw = drawing(
        crops_of(fluorescence_fields(options.sets, sharp, random), DNA_SHARES),
        partial(alter_fluorescence, plain_share=0.1),
    )
    start = model_file.load((options.earlier / "cells-fluorescence.model").read_bytes(), samples_of(draw, 4))
    make("cells-fluorescence", start.with_outputs(Outputs(is_fluorescence=True)), draw, options.out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", type=Path, help="the folder that open_sets.py has written")
    parser.add_argument("earlier", type=Path, help="a folder with the models that the model card starts from")
    parser.add_argument("out", type=Path, help="a folder for the new models")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(options.seed)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(0)
    random = np.random.default_rng(options.seed)

    teacher = model_file.load((options.earlier / "teacher.model").read_bytes(), torch.rand(2, 3, 64, 64))
    sets = brightfield_fields(options.sets, teacher, random)
    make_brightfield(options, sets)
    sharp = [one for fields in sets.values() for one in fields if one.is_sharp and one.ids.max() > 10]
    make_fluorescence(options, sharp[::3], random)


if __name__ == "__main__":
    main()
