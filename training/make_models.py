#!/usr/bin/python3
"""Makes the weights of `compartments`, `cells-ihc` and `cells-fluorescence` again. See docs/reference/model-card.md.

It needs about two hours of one core, 10 GB of memory, and the libraries of training/environment.yml.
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
from fields import CellClass, Field, prepare
from fluorescence import alter_fluorescence, normalise
from learning import Schedule, learn
from manifest import read_manifest
from network import U_NET, Network, Outputs
from numpy.random import Generator
from pasting import with_more_nuclei
from staining import alter_brightfield
from teacher import label_by
from train import MODELS

TYPES = (
    CellClass("epithelial", (255, 70, 0)),
    CellClass("lymphoid", (0, 200, 255)),
    CellClass("stromal", (0, 190, 60)),
)
BATCH = 8
SIDE = 128
SCHEDULES = {
    "trunk": Schedule(24000, 0.012, bfloat16=True, last_share=0.3),
    "compartments": Schedule(3300, 0.0045, bfloat16=True),
    "cells-ihc": Schedule(3300, 0.0045, bfloat16=True),
    "cells-ihc-last": Schedule(700, 0.001, bfloat16=True),
    "cells-fluorescence": Schedule(3000, 0.008, bfloat16=True),
}
STAININGS = {
    "trunk": partial(alter_brightfield, hdab_share=0.22, plain_share=0.2, membrane_share=0.35),
    "compartments": partial(alter_brightfield, hdab_share=0.12, plain_share=0.25, membrane_share=0.3),
    "cells-ihc": partial(alter_brightfield, hdab_share=0.85, plain_share=0, membrane_share=0.35),
}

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
DNA_SHARES = {"bsst265": 32, "dsb-fluorescence": 7, "crowds": 46, "hematoxylin": 15}

# Added to the logits of the types after training. They were chosen on the patients that NuCLS leaves out.
TYPE_OFFSETS = {"compartments": (-0.6, 0.3, 0)}

Draw = Callable[[], Batch]


def with_share(fields: list[Field], share: float) -> list[Field]:
    total = sum(one.weight for one in fields)
    return [replace(one, weight=one.weight * share / total) for one in fields]


def brightfield_fields(sets: Path, teacher: Network, random: Generator) -> list[Field]:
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
    return [one for name, share in (SHARES | MADE_SHARES).items() for one in with_share(fields[name], share)]


def fluorescence_fields(sets: Path, sharp: list[Field], random: Generator) -> list[Field]:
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
    return [one for name, some in dna.items() for one in with_share(some, DNA_SHARES[name])]


def drawing(crops: Crops, alter: Callable[[Batch], torch.Tensor]) -> Draw:
    def draw() -> Batch:
        batch = crops.draw(BATCH)
        return batch._replace(image=alter(batch))

    return draw


def samples_of(draw: Draw, batches: int) -> torch.Tensor:
    return torch.cat([draw().image for _ in range(batches)])


def make(name: str, network: Network, draw: Draw, out: Path) -> None:
    balance = torch.ones(len(network.outputs.classes))  # The teacher's classes are balanced.
    learn(network, draw, SCHEDULES[name], balance, out / f"{name}.model.pt")
    if name in TYPE_OFFSETS:
        network.convolutions[-1].bias.data[-4 * len(TYPES) :] += torch.tensor(TYPE_OFFSETS[name]).repeat_interleave(4)
    (out / f"{name}.model").write_bytes(model_file.export(network, samples_of(draw, 24)))


def make_brightfield(options: argparse.Namespace, fields: list[Field], random: Generator) -> None:
    """The two models share a long training on both stains, and part only while the rate falls."""
    crops = Crops(fields, SIDE)
    draws = {name: drawing(crops, staining) for name, staining in STAININGS.items()}
    start = model_file.load((options.earlier / "compartments.model").read_bytes(), samples_of(draws["trunk"], 4))
    trunk = start.widened(U_NET)
    make("trunk", trunk, draws["trunk"], options.out)
    make("compartments", copy.deepcopy(trunk), draws["compartments"], options.out)
    make("cells-ihc", trunk, draws["cells-ihc"], options.out)

    # Having seen mostly H-DAB, it would take red blood cells for nuclei. This is the model that is shipped.
    drawn = with_share([prepare(draw_distractor(random), [one.name for one in TYPES]) for _ in range(150)], 7)
    staining = partial(alter_brightfield, hdab_share=0.75, plain_share=0.3, membrane_share=0.35)
    make("cells-ihc-last", trunk, drawing(Crops(fields + drawn, SIDE), staining), options.out)
    (options.out / "cells-ihc-last.model").replace(options.out / "cells-ihc.model")


def make_fluorescence(options: argparse.Namespace, sharp: list[Field], random: Generator) -> None:
    draw = drawing(
        Crops(fluorescence_fields(options.sets, sharp, random), SIDE), partial(alter_fluorescence, plain_share=0.1)
    )
    start = model_file.load((options.earlier / "cells-fluorescence.model").read_bytes(), samples_of(draw, 4))
    make("cells-fluorescence", start.with_outputs(Outputs(is_fluorescence=True)), draw, options.out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", type=Path, help="the folder that open_sets.py has written")
    parser.add_argument("earlier", type=Path, help="a folder with the models that models/README.md starts from")
    parser.add_argument("out", type=Path, help="a folder for the new models")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(options.seed)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(0)
    random = np.random.default_rng(options.seed)

    teacher = model_file.load((MODELS / "cells.model").read_bytes(), torch.rand(2, 3, 64, 64))
    fields = brightfield_fields(options.sets, teacher, random)
    make_brightfield(options, fields, random)
    make_fluorescence(options, [one for one in fields if one.is_sharp and one.ids.max() > 10][::3], random)


if __name__ == "__main__":
    main()
