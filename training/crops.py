"""The endless stream of altered crops that the network learns from."""

from typing import NamedTuple

import cv2
import numpy as np
from distractors import draw_distractor
from fields import FIELD_MPP, MPP, Field, Ids, Pixels, Reals, density_of
from fluorescence import image_again
from numpy.random import Generator
from staining import as_hdab, borrow_colours, log_uniform, restain, scan, smooth_noise

SIDE = 112
NO_CLASS = -1


class Crop(NamedTuple):
    image: Pixels
    targets: Pixels  # as in a field
    classes: Ids
    class_weights: Reals


def class_tables(fields: list[Field], names: list[str]) -> list[tuple[Ids, Reals]]:
    """For each field, its nuclei's classes and their pixels' weights. All classes count alike, as do their nuclei."""
    indices = [
        np.array([names.index(one) if one in names else NO_CLASS for one in f.classes], np.int32) for f in fields
    ]
    drawn = np.full(len(names) + 1, 1e-9)
    for field, index in zip(fields, indices):
        np.add.at(drawn, index, field.weight / field.ids.size)
    balance = np.append(np.minimum(drawn[:-1].sum() / max(len(names), 1) / drawn[:-1], 10), 0)
    return [
        (index, (balance[index] / np.maximum(f.areas, 100)).astype(np.float32)) for f, index in zip(fields, indices)
    ]


def turn(angle: float) -> Reals:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]], np.float32)


class Crops:
    def __init__(
        self, fields: list[Field], class_names: list[str], hdab_share: float, plain_share: float, random: Generator
    ) -> None:
        self.fields = fields
        self.tables = class_tables(fields, class_names)
        self.bounds = np.cumsum([field.weight for field in fields])
        self.hdab_share = hdab_share
        self.plain_share = plain_share
        self.random = random

    def pick(self) -> int:
        return int(np.searchsorted(self.bounds, self.random.uniform(0, self.bounds[-1])))

    def placement(self, field: Field, is_distorted: bool) -> Reals:
        """The affine map from a crop to the field: at any angle, mirrored or not, somewhat scaled and stretched."""
        random = self.random
        zoom, stretch = log_uniform(random, 0.88, 1.2) * log_uniform(random, 0.88, 1.15), log_uniform(random, 1, 1.15)
        if is_distorted:
            zoom, stretch = log_uniform(random, 0.75, 1.7), log_uniform(random, 1, 1.5)
        step, angle = MPP / FIELD_MPP * zoom, random.uniform(0, 2 * np.pi)
        linear = step * turn(angle) @ np.diag([stretch, random.choice([-1, 1]) / stretch]) @ turn(random.uniform(0, 7))
        size = np.array(field.ids.shape[::-1])
        margin = np.minimum(0.42 * SIDE * step, 0.45 * size)
        centre = random.uniform(margin, size - margin)
        return np.column_stack([linear, centre - linear @ [SIDE / 2, SIDE / 2]]).astype(np.float32)

    def cut_out(self, index: int) -> tuple[Crop, Ids]:
        """Pixels are cut at twice the size and then reduced, as those of a slide are."""
        field, (classes, class_weights) = self.fields[index], self.tables[index]
        is_distorted = self.random.random() < 0.35  # then size and shape no longer tell a class
        warp = self.placement(field, is_distorted)
        fine_warp = warp @ np.array([[0.5, 0, -0.25], [0, 0.5, -0.25], [0, 0, 1]])

        def sample(image: Pixels, border: int) -> Pixels:
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            fine = cv2.warpAffine(image, fine_warp, (2 * SIDE, 2 * SIDE), flags=flags, borderMode=border)
            reduced: Pixels = cv2.resize(fine, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
            return reduced

        ids = cv2.warpAffine(field.ids, warp, (SIDE, SIDE), flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP)
        image, targets = sample(field.image, cv2.BORDER_REFLECT), sample(field.targets, cv2.BORDER_CONSTANT)
        return Crop(image, targets, classes[ids], class_weights[ids] * (not is_distorted)), ids

    def distract(self, crop: Crop, density: Reals) -> None:
        """Replaces all of the crop, or some of the tissue between its nuclei, with what holds no nucleus."""
        drawn = draw_distractor(SIDE, self.random)
        if self.random.random() < 0.4:
            density[:] = drawn
            crop.targets[:] = (0, 0, 0, 255)
            crop.class_weights[:] = 0
            return
        is_free = cv2.dilate(crop.targets[..., 0], np.ones((3, 3), np.uint8)) == 0
        share = np.clip(6 * smooth_noise(SIDE, 3, self.random), 0, 1) * cv2.blur(is_free.astype(np.float32), (3, 3))
        density += share[..., None] * (drawn * (drawn.std((0, 1)).max() > 1e-3) - density)

    def draw(self) -> Crop:
        random, index = self.random, self.pick()
        field = self.fields[index]
        crop, ids = self.cut_out(index)
        density = density_of(crop.image)
        if random.random() < self.hdab_share:
            density = as_hdab(density, field, ids, random)
        else:
            if random.random() < self.plain_share:
                return crop
            if random.random() < 0.6:
                density = borrow_colours(density, field, self.fields[self.pick()])
            density = restain(density, random)
        if random.random() < 0.06:
            self.distract(crop, density)
        return crop._replace(image=scan(density, random))


class FluorescenceCrops(Crops):
    def draw(self) -> Crop:
        crop, _ = self.cut_out(self.pick())
        return (
            crop
            if self.random.random() < self.plain_share
            else crop._replace(image=image_again(crop.image, self.random))
        )
