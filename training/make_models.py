#!/usr/bin/python3
"""Makes all built-in weights from nothing but the open sets. See docs/reference/model-card.md.

It needs a GPU with 40 GB, as much memory, and the libraries of training/environment.yml.
"""

import argparse
import copy
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import model_file
import numpy as np
import torch
from crops import Batch, Crops
from crowds import as_dna_channel, crowded_field, sprites_of
from distractors import draw_distractor
from fields import CellClass, Field, prepare
from fluorescence import alter_fluorescence, normalise
from labelling import WINDOW, answers_for, labelled
from learning import Schedule, class_balance, learn
from manifest import read_manifest
from network import U_NET, Network, Outputs
from numpy.random import Generator
from pasting import with_more_nuclei
from staining import alter_brightfield
from teacher import Teacher
from train import BUILT_IN

TYPES = (
    CellClass("epithelial", (255, 70, 0)),
    CellClass("lymphoid", (0, 200, 255)),
    CellClass("stromal", (0, 190, 60)),
)
BRIGHTFIELD = Outputs(TYPES, has_epithelium=True)
BATCH = 32
BATCHES_AT_ONCE = 12  # are cut and altered together, so that a GPU has enough to do

Sets = dict[str, list[Field]]


class Stage(NamedTuple):
    schedule: Schedule
    alter: Callable[[Batch], torch.Tensor]


def staining(hdab_share: float, plain_share: float) -> Callable[[Batch], torch.Tensor]:
    return partial(alter_brightfield, hdab_share=hdab_share, plain_share=plain_share, membrane_share=0.35)


STAGES = {
    "teacher": Stage(Schedule(1600, 0.02, bfloat16=True, last_share=0.1), staining(0, 0.2)),
    "teacher-again": Stage(Schedule(1600, 0.012, bfloat16=True), staining(0, 0.15)),
    "trunk": Stage(Schedule(20000, 0.012, bfloat16=True, last_share=0.2), staining(0.22, 0.15)),
    "cells": Stage(Schedule(3000, 0.003, bfloat16=True), staining(0.12, 0.2)),
    "cells-ihc": Stage(Schedule(3000, 0.003, bfloat16=True), staining(0.75, 0.3)),
    "cells-fluorescence": Stage(Schedule(3000, 0.008, bfloat16=True), partial(alter_fluorescence, plain_share=0.1)),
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
MADE_SHARES = {"pasted": 6, "drawn": 3}
DNA_SHARES = {"bsst265": 32, "dsb-fluorescence": 7, "crowds": 46, "hematoxylin": 15}


def crops_of(sets: Sets, shares: dict[str, int]) -> Crops:
    totals = {name: sum(one.weight for one in fields) for name, fields in sets.items()}
    return Crops(
        [replace(one, weight=one.weight * shares[name] / totals[name]) for name in sets for one in sets[name]], WINDOW
    )


def read_brightfield(folder: Path) -> Sets:
    prepared = partial(prepare, class_names=[one.name for one in TYPES])
    with ThreadPoolExecutor() as pool:
        return {name: list(pool.map(prepared, read_manifest(folder / f"{name}.csv"))) for name in SHARES}


def made_fields(sets: Sets, random: Generator) -> Sets:
    outlined = sets["nuinsseg"] + sets["nucls"]
    return {
        "pasted": [
            with_more_nuclei(one, random)
            for one in outlined
            if 15 < len(np.unique(one.ids[one.ids > 0])) < 300 and random.random() < 0.5
        ],
        "drawn": [prepare(draw_distractor(random), [one.name for one in TYPES]) for _ in range(400)],
    }


def labelled_by(teacher: Teacher, sets: Sets) -> Sets:
    with ThreadPoolExecutor() as pool:
        begun = {
            name: [pool.submit(labelled, one, answers_for(teacher, one), BRIGHTFIELD) for one in fields]
            for name, fields in sets.items()
        }
    return {name: [one.result() for one in fields] for name, fields in begun.items()}


def fluorescence_fields(folder: Path, brightfield: Sets, random: Generator) -> Sets:
    dna = {
        name: [
            prepare(replace(one, image=normalise(one.image[..., 2])), [])
            for one in read_manifest(folder / f"{name}.csv")
        ]
        for name in ("bsst265", "dsb-fluorescence")
    }
    specimens = 8 * list(map(sprites_of, dna["bsst265"])) + list(map(sprites_of, dna["dsb-fluorescence"][::2]))
    specimens = [sprites for sprites in specimens if len(sprites) >= 10]
    dna["crowds"] = [crowded_field(specimens, random) for _ in range(600)]
    sharp = [one for fields in brightfield.values() for one in fields if one.is_sharp and one.ids.max() > 10]
    return dna | {"hematoxylin": list(map(as_dna_channel, sharp[::2]))}


def batches_of(crops: Crops, stage: Stage) -> Iterator[Batch]:
    while True:
        many = crops.draw(BATCHES_AT_ONCE * BATCH)
        many = many._replace(image=stage.alter(many))
        yield from map(Batch._make, zip(*(part.split(BATCH) for part in many)))


def train(name: str, network: Network, crops: Crops, out: Path) -> None:
    """Only the people's types need weights. The teacher's answers are balanced already."""
    draw = partial(next, batches_of(crops, STAGES[name]))
    balance = class_balance(draw) if name == "teacher" else torch.ones(len(network.outputs.classes))
    learn(network, draw, STAGES[name].schedule, balance, out / f"{name}.model.pt")
    if name in BUILT_IN:
        samples = torch.cat([draw().image for _ in range(6)])
        (out / f"{name}.model").write_bytes(model_file.export(network, samples))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", type=Path, help="the folder that open_sets.py has written")
    parser.add_argument("out", type=Path, help="a folder for the new models")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(options.seed)
    torch.set_num_threads(1)
    torch.set_default_device("cuda")
    cv2.setNumThreads(0)
    random = np.random.default_rng(options.seed)

    # The teacher learns from people's labels, and then from its own answers where those are silent.
    teacher, by_people = Teacher(BRIGHTFIELD), read_brightfield(options.sets)
    sets, made = by_people, made_fields(by_people, random)
    for name in ("teacher", "teacher-again"):
        train(name, teacher, crops_of(sets | made, SHARES | MADE_SHARES), options.out)
        sets = labelled_by(teacher, by_people)

    # The built-in models share a long training on both stains, and part only while the rate falls.
    trunk, crops = Network(U_NET, BRIGHTFIELD), crops_of(sets | made, SHARES | MADE_SHARES)
    train("trunk", trunk, crops, options.out)
    for name in ("cells", "cells-ihc"):
        train(name, copy.deepcopy(trunk), crops, options.out)
    crops = crops_of(fluorescence_fields(options.sets, sets, random), DNA_SHARES)
    train("cells-fluorescence", trunk.with_outputs(Outputs(is_fluorescence=True)), crops, options.out)


if __name__ == "__main__":
    main()
