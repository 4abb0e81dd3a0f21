"""Made fields of crowded nuclei in a DNA channel, since the open sets of fluorescence have little crowded tissue."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from distractors import log_uniform, smooth_noise
from fields import DEPTH, FIELD_MPP, NUCLEUS, TRUST, Annotated, Field, Reals, density_of, prepare
from fluorescence import normalise, signal_of
from numpy.random import Generator
from scipy import ndimage
from staining import UNMIXING

SIDE = 320
SPRITE_SIDE = 72


class Sprite(NamedTuple):
    """A real nucleus, cut out."""

    planes: Reals  # its signal, which is 1 in the mean, its mask and its depth
    radius: float


def as_dna_channel(field: Field) -> Field:
    """The hematoxylin of H&E stands in for DAPI, and is dimmed outside the nuclei."""
    planes = field.planes.copy()
    hematoxylin = np.maximum(density_of(planes[..., :3].copy()) @ np.array(UNMIXING, np.float32)[:, 0], 0)
    hematoxylin *= 0.6 + 0.4 / 255 * cv2.GaussianBlur(planes[..., NUCLEUS].astype(np.float32), (0, 0), 2)
    signal = (hematoxylin / max(np.percentile(hematoxylin[::3, ::3], 99.8), 0.3)) ** 1.3
    planes[..., :3] = normalise(np.clip(240 * signal, 0, 255).astype(np.uint8))
    return replace(field, planes=planes, classes=field.classes[..., :0])


def sprites_of(field: Field) -> list[Sprite]:
    signal, sprites = np.maximum(signal_of(field.planes), 0), []
    for number, box in enumerate(ndimage.find_objects(np.maximum(field.ids, 0)), start=1):
        if box is None:
            continue
        around = tuple(slice(max(side.start - 2, 0), side.stop + 2) for side in box)
        mask = field.ids[around] == number
        if mask.sum() > 80 and signal[around][mask].mean() > 0.4 and field.planes[around][..., TRUST].min() > 0:
            planes = [
                signal[around] / signal[around][mask].mean(),
                mask,
                mask * (field.planes[around][..., DEPTH] / 255),
            ]
            sprites.append(Sprite(np.dstack(planes).astype(np.float32), float(np.sqrt(mask.sum() / np.pi))))
    return sprites


def posed(sprite: Sprite, radius: float, stretch: float, angle: float, random: Generator) -> Reals:
    def turn(by: float) -> Reals:
        return np.array([[np.cos(by), -np.sin(by)], [np.sin(by), np.cos(by)]], np.float32)

    linear = radius / sprite.radius * turn(angle) @ np.diag([stretch, 1 / stretch]) @ turn(random.uniform(0, 7))
    shift = SPRITE_SIDE / 2 - linear @ (np.array(sprite.planes.shape[1::-1]) / 2)
    planes: Reals = cv2.warpAffine(sprite.planes, np.column_stack([linear, shift]), (SPRITE_SIDE, SPRITE_SIDE))
    return planes


def crowded_field(specimens: list[list[Sprite]], random: Generator) -> Field:
    """Nuclei of one specimen are dropped wherever they overlap the others little. A pixel goes to the deeper one."""
    sprites, wide = specimens[random.integers(len(specimens))], SIDE + SPRITE_SIDE
    signal, haze, deepest = np.zeros((3, wide, wide), np.float32)
    labels = np.zeros((wide, wide), np.int32)
    radius = log_uniform(random, 2.6, 5) / FIELD_MPP
    overlap, showing_through, variety = random.uniform(0.05, 0.4), random.uniform(0, 0.5), random.uniform(0.1, 0.45)
    longest, softness = log_uniform(random, 1.03, 1.5), random.uniform(0.6, 1.6)
    is_tissue = smooth_noise(wide, 5, random) > random.uniform(-2, 0.2)
    direction = smooth_noise(wide, 4, random)
    for number in range(1, int(log_uniform(random, 0.4, 2.2) * (SIDE / radius) ** 2)):
        y, x = random.integers(0, SIDE, 2)
        box, middle = np.s_[y : y + SPRITE_SIDE, x : x + SPRITE_SIDE], (y + SPRITE_SIDE // 2, x + SPRITE_SIDE // 2)
        is_out_of_focus = random.random() < 0.04
        if (labels[middle] or not is_tissue[middle]) and not is_out_of_focus:
            continue
        size, angle = radius * np.exp(random.normal(0, 0.18)), direction[middle] + random.normal(0, 0.5)
        sprite = sprites[random.integers(len(sprites))]
        own, mask, depth = cv2.split(posed(sprite, size, log_uniform(random, 1, longest), angle, random))
        own *= np.exp(random.normal(0, variety)) * cv2.GaussianBlur(mask, (0, 0), softness)
        if is_out_of_focus:
            haze[box] += own
        elif np.count_nonzero(labels[box][mask > 0.5]) <= overlap * mask.sum():
            is_ahead = (mask > 0.5) & (depth >= deepest[box])
            labels[box][is_ahead], deepest[box][is_ahead] = number, depth[is_ahead]
            is_behind = (labels[box] != 0) & ~is_ahead
            share = np.where(is_behind, showing_through, 1)
            signal[box] = np.where(is_ahead, showing_through, 1) * signal[box] + share * own
    chromatin = random.uniform(0, 0.25) * smooth_noise(wide, int(wide / random.uniform(2, 6)), random)
    signal *= np.exp(chromatin - random.uniform(-0.2, 0.6) * deepest)
    signal = cv2.GaussianBlur(signal, (0, 0), random.uniform(0.5, 1.2))
    signal += random.uniform(0, 0.4) * cv2.GaussianBlur(haze, (0, 0), random.uniform(4, 8))
    signal += random.uniform(0, 0.25) * cv2.GaussianBlur(is_tissue.astype(np.float32), (0, 0), 6)
    inner = np.s_[SPRITE_SIDE // 2 : -SPRITE_SIDE // 2, SPRITE_SIDE // 2 : -SPRITE_SIDE // 2]
    image = normalise(np.clip(90 * signal[inner], 0, 255).astype(np.uint8))
    return prepare(Annotated(image, FIELD_MPP, labels[inner].copy(), np.zeros((SIDE, SIDE), bool)), [])
