"""A field is a labelled image. This module brings it to the training scale, and draws what the network is to give."""

from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

Pixels = NDArray[np.uint8]
Reals = NDArray[np.float32]
Ids = NDArray[np.int32]
Flags = NDArray[np.bool_]

MPP = 0.5  # what the network sees, in microns per pixel
FIELD_MPP = MPP / 2  # fields are kept finer, so that a turned crop stays sharp
CORE_DEPTH = 0.45


class CellClass(NamedTuple):
    name: str
    color: tuple[int, int, int]


@dataclass
class Annotated:
    """An image and what is known of it, at the scale of its file."""

    image: Pixels  # red, green, blue
    mpp: float
    labels: Ids
    ignored: Flags
    classes: dict[int, str] = field(default_factory=dict)  # by id
    colors: dict[str, tuple[int, int, int]] = field(default_factory=dict)  # of the classes, if they have any
    weight: float = 1  # how often it is drawn, beside others of its area


@dataclass
class Field:
    image: Pixels
    ids: Ids  # from 1 without gaps. They index the next two.
    classes: list[str | None]
    areas: Reals
    targets: Pixels  # nucleus, core, depth, and how far those are trusted
    nucleus_density: Reals  # the mean optical density of each colour in the nuclei
    tissue_density: Reals  # and between them
    weight: float


def density_of(image: Pixels) -> Reals:
    density: Reals = cv2.LUT(image, -np.log(np.arange(1, 257, dtype=np.float32) / 256))
    return density


def depth_of(ids: Ids) -> Reals:
    """A pixel's depth is its distance from its nucleus's outline, as a share of the largest in that nucleus."""
    depth = np.zeros(ids.shape, np.float32)
    for number, box in enumerate(ndimage.find_objects(ids), start=1):
        around = tuple(slice(max(side.start - 1, 0), side.stop + 1) for side in box)
        distance = cv2.distanceTransform((ids[around] == number).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        depth[around] += distance / distance.max()
    return depth


def prepare(source: Annotated) -> Field:
    labels, trust = source.labels, (~source.ignored).astype(np.float32)
    size = [max(1, round(side * source.mpp / FIELD_MPP)) for side in labels.shape[::-1]]
    image = cv2.resize(source.image, size, interpolation=cv2.INTER_AREA if source.mpp < FIELD_MPP else cv2.INTER_CUBIC)
    trust = cv2.resize(trust, size, interpolation=cv2.INTER_LINEAR)
    rows, columns = (((np.arange(new) + 0.5) * old / new).astype(int) for new, old in zip(size[::-1], labels.shape))
    numbers, places = np.unique(
        np.append(labels[np.ix_(rows, columns)].view(np.uint32), np.uint32(0)), return_inverse=True
    )
    ids = places[:-1].reshape(trust.shape).astype(np.int32)

    areas = np.maximum(np.bincount(ids.ravel()), 1)
    depth = depth_of(ids)
    density = density_of(image)
    is_tissue = (ids == 0) & (trust > 0.5) & (density.sum(2) > 0.4)
    nucleus, tissue = (
        density[part].mean(0) if part.any() else np.full(3, usual, np.float32)
        for part, usual in ((ids > 0, 1.0), (is_tissue, 0.2))
    )
    return Field(
        image=image,
        ids=ids,
        classes=[source.classes.get(int(number)) for number in numbers],
        areas=areas.astype(np.float32),
        targets=(255 * np.dstack([ids > 0, depth > CORE_DEPTH, depth, trust])).astype(np.uint8),
        nucleus_density=np.maximum(nucleus, 0.05),
        tissue_density=np.maximum(tissue, 0.02),
        weight=source.weight * float(trust.sum()),
    )
