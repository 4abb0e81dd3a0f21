"""A field is a labelled image. This module brings it to the training scale, and draws what the network is to give."""

from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Reals = NDArray[np.float32]
Ids = NDArray[np.int32]
Flags = NDArray[np.bool_]

MPP = 0.5  # what the network sees, in microns per pixel
FIELD_MPP = 0.35  # a fine image is kept at this scale, so that a turned crop stays sharp

# The planes of a field, after its three colours. A trust is the weight of a label in the loss.
NUCLEUS, DEPTH, TRUST, EPITHELIUM, EPITHELIUM_TRUST = range(3, 8)

# The values of an image of compartments.
UNKNOWN, OTHER, IN_EPITHELIUM = range(3)


class CellClass(NamedTuple):
    name: str
    color: tuple[int, int, int]


class Point(NamedTuple):
    x: float
    y: float
    name: str  # of its class


@dataclass
class Annotated:
    """An image and what is known of it, at the scale of its file."""

    image: Pixels  # red, green, blue
    mpp: float
    labels: Ids
    ignored: Flags  # where nuclei may have no label
    classes: dict[int, str] = field(default_factory=dict)  # by id
    colors: dict[str, tuple[int, int, int]] = field(default_factory=dict)  # of the classes, if they have any
    weight: float = 1  # how often it is drawn, beside others of its area
    points: list[Point] = field(default_factory=list)  # on nuclei that have no outline
    compartments: Pixels | None = None


@dataclass
class Field:
    mpp: float
    planes: Pixels
    ids: Ids  # of the nuclei. A negative one has an unknown shape, as when the field's edge cuts it.
    classes: Pixels  # the chance of each class. All are 0 where the class is unknown.
    densities: Reals  # the mean optical density of each colour in the nuclei, and between them
    weight: float
    is_sharp: bool  # enough to show outlines


def density_of(image: Pixels) -> Reals:
    density: Reals = cv2.LUT(image, -np.log(np.arange(1, 257, dtype=np.float32) / 256))
    return density


def depth_of(ids: Ids) -> Reals:
    """A pixel's depth is its distance from its nucleus's outline, as a share of the largest in that nucleus."""
    numbers, cross = np.abs(ids), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    is_inner = (cv2.morphologyEx(numbers.astype(np.float32), cv2.MORPH_GRADIENT, cross) == 0) & (numbers > 0)
    distance = np.minimum(cv2.distanceTransform(is_inner.astype(np.uint8), cv2.DIST_L2, 5), 1000) + 0.7
    inside = np.nonzero(numbers)
    deepest = np.zeros(numbers.max() + 1, np.float32)
    np.maximum.at(deepest, numbers[inside], distance[inside])
    depth = np.zeros(ids.shape, np.float32)
    depth[inside] = distance[inside] / deepest[numbers[inside]]
    return depth


def with_cut_nuclei_negative(ids: Ids) -> Ids:
    signed = np.arange(ids.max() + 1, dtype=np.int32)
    cut = np.concatenate([ids[0], ids[-1], ids[:, 0], ids[:, -1]])
    signed[cut] = -cut
    return signed[ids]


def mean_densities(image: Pixels, is_nucleus: Flags) -> Reals:
    """Without outlines, the darkest pixels stand for the nuclei."""
    density, is_nucleus = density_of(np.ascontiguousarray(image[::3, ::3])), is_nucleus[::3, ::3]
    if not is_nucleus.any():
        is_nucleus = density[..., 0] >= np.percentile(density[..., 0], 82)
    is_tissue = ~is_nucleus & (density.sum(2) > 0.4)
    tissue = density[is_tissue].mean(0) if is_tissue.any() else np.full(3, 0.2)
    return np.array([np.maximum(density[is_nucleus].mean(0), 0.05), np.maximum(tissue, 0.02)], np.float32)


def prepare(source: Annotated, class_names: list[str]) -> Field:
    mpp = min(max(source.mpp, FIELD_MPP), MPP)
    size = [max(1, round(side * source.mpp / mpp)) for side in source.labels.shape[::-1]]

    def resized(image: Pixels) -> Pixels:
        result: Pixels = cv2.resize(image, size, interpolation=cv2.INTER_AREA if source.mpp < mpp else cv2.INTER_CUBIC)
        return result

    planes = np.zeros((size[1], size[0], EPITHELIUM_TRUST + 1), np.uint8)
    planes[..., :3] = resized(source.image)
    ids, classes = np.zeros(planes.shape[:2], np.int32), np.zeros((*planes.shape[:2], len(class_names)), np.uint8)
    chances = {name: 255 * row for name, row in zip(class_names, np.eye(len(class_names), dtype=np.uint8))}
    if not source.ignored.all():
        planes[..., TRUST] = resized(np.where(source.ignored, 0, 255).astype(np.uint8))
    if source.labels.any():
        rows, columns = (
            ((np.arange(new) + 0.5) * old / new).astype(int) for new, old in zip(ids.shape, source.labels.shape)
        )
        labels = source.labels[np.ix_(rows, columns)].view(np.uint32)
        numbers = np.unique(np.append(labels[labels > 0], np.uint32(0)))
        ids = np.searchsorted(numbers, labels).astype(np.int32)
        no_class = np.zeros(len(class_names), np.uint8)
        classes = np.array([chances.get(source.classes.get(int(one), ""), no_class) for one in numbers])[ids]
        classes[ids == 0] = 0
        planes[..., NUCLEUS] = resized(255 * (source.labels != 0).astype(np.uint8))
        planes[..., DEPTH] = 255 * depth_of(ids)
    densities = mean_densities(planes[..., :3], ids > 0)
    ids = with_cut_nuclei_negative(ids)

    # A point tells the class 2 um around it, and that there is a nucleus 1 um around it.
    for number, point in enumerate(source.points, start=1):
        x, y = (int(place * source.mpp / mpp) for place in (point.x, point.y))
        near, nearer = (
            np.s_[max(y - r, 0) : y + r + 1, max(x - r, 0) : x + r + 1] for r in (round(2 / mpp), round(1 / mpp))
        )
        classes[near] = chances.get(point.name, 0)
        planes[(*nearer, [NUCLEUS, TRUST])] = 255
        ids[nearer] = -number

    is_outlined = source.compartments is None and not source.points and not source.ignored.all()
    if source.compartments is not None:
        planes[..., EPITHELIUM_TRUST] = resized(255 * (source.compartments != UNKNOWN).astype(np.uint8))
        planes[..., EPITHELIUM] = resized(255 * (source.compartments == IN_EPITHELIUM).astype(np.uint8))
    area = ids.size * mpp**2 * (1 - source.ignored.mean() if is_outlined else 1)
    return Field(mpp, planes, ids, classes, densities, source.weight * float(area), source.mpp < 1.5 * MPP)
