"""Lets an earlier network fill in what the fields' labels leave open."""

from dataclasses import replace

import cv2
import numpy as np
import torch
from fields import (
    DEPTH,
    EPITHELIUM,
    EPITHELIUM_TRUST,
    MPP,
    NUCLEUS,
    TRUST,
    Field,
    Flags,
    Ids,
    depth_of,
    with_cut_nuclei_negative,
)
from network import PIXELS_PER_LOGIT, Network
from torch import Tensor
from torch.nn import functional

PADDING = 96  # Images are padded to a multiple of this, since each new size costs a convolution time to prepare.
OWN_SHARE = 0.7  # of people's outlines and types, where the teacher has an answer too
POINT_REACH = 4.5  # in microns. A core that is nearer to a point than this belongs to that point's nucleus.


def answers(teacher: Network, image: Tensor, flips: list[tuple[int, ...]]) -> Tensor:
    """The mean of the maps over mirror images. The image and the maps have the shape (1, channel, y, x)."""
    height, width = image.shape[2:]
    padded = functional.pad(image, (0, -width % PADDING, 0, -height % PADDING), "replicate")

    def answer(axes: tuple[int, ...]) -> Tensor:
        maps = teacher(padded.flip(axes)).flip(axes)[..., :height, :width]
        offsets = teacher.outputs.split(maps)[2]
        offsets[:, [3 - axis for axis in axes]] *= -1
        return maps

    with torch.no_grad():
        return torch.stack([answer(axes) for axes in flips]).mean(0)


def distance_to(is_marked: Flags) -> Tensor:
    return torch.from_numpy(cv2.distanceTransform((~is_marked).astype(np.uint8), cv2.DIST_L2, 5))


def nuclei_around_seeds(is_nucleus: Flags, is_seed: Flags, offsets: Tensor) -> Ids:
    """Each pixel goes to the seed that is nearest to a place halfway to its centre, if that is within 10 pixels."""
    distance, nearest = cv2.distanceTransformWithLabels((~is_seed).astype(np.uint8), cv2.DIST_L2, 5)
    halfway = np.indices(is_seed.shape) + offsets.flip(0).numpy() / 2
    place = tuple(axis.round().clip(0, size - 1).astype(int) for axis, size in zip(halfway, is_seed.shape))
    ids: Ids = np.where(is_nucleus & (distance[place] < 10), nearest[place], 0)
    return ids


def with_points(field: Field, nucleus: Tensor, is_core: Flags) -> tuple[Tensor, Flags]:
    """A point makes a nucleus likelier around it, and is the one seed there."""
    is_point = field.ids < 0
    microns = field.mpp * distance_to(is_point)
    _, cores = cv2.connectedComponents(is_core.astype(np.uint8))
    is_taken = np.isin(cores, cores[microns.numpy() < POINT_REACH - 1])
    return nucleus + 2.5 * torch.exp(-((microns / 2) ** 2)), is_point | (is_core & ~is_taken)


def label_by(teacher: Network, field: Field) -> Field:
    own = torch.from_numpy(field.planes).permute(2, 0, 1) / 255
    size = field.ids.shape
    image = functional.interpolate(own[None, :3], [round(side * field.mpp / MPP) for side in size], mode="bilinear")
    maps = answers(teacher, image, [(), (2,), (3,), (2, 3)] if field.is_sharp else [()])
    if maps.shape[2:] != size:
        maps = functional.interpolate(maps, size, mode="bilinear")
    (nucleus,), (core,), offsets, _, classes = (part[0] for part in teacher.outputs.split(maps))

    is_seed, is_outlined = core.numpy() > -0.3, field.planes[..., TRUST] > 127
    if field.ids.max() == 0 and field.ids.min() < 0:
        nucleus, is_seed = with_points(field, nucleus, is_seed)
        is_outlined[:] = False
    found = nuclei_around_seeds(nucleus.numpy() > 0, is_seed, offsets * PIXELS_PER_LOGIT * MPP / field.mpp)
    found = with_cut_nuclei_negative(found)
    ids = np.where(is_outlined, field.ids, found + np.sign(found) * np.abs(field.ids).max())
    planes = field.planes.copy()
    planes[..., NUCLEUS] = 255 * nucleus.sigmoid().lerp(own[NUCLEUS], OWN_SHARE * torch.from_numpy(is_outlined)).numpy()
    planes[..., DEPTH] = 255 * depth_of(ids)
    planes[..., TRUST] = np.where(is_outlined, 255, 160 if field.is_sharp else 20)

    # The compartment tells much of a nucleus's type: whether it is epithelial, and that it is not stromal if so.
    inside = torch.from_numpy(ids != 0)
    logits, own_classes = classes[:, inside], torch.from_numpy(field.classes)[inside].T / 255
    side = (2 * own[EPITHELIUM][inside] - 1) * own[EPITHELIUM_TRUST][inside]
    logits[0] += 3.5 * side
    logits[2] -= 2 * side.clamp(min=0)
    chances = logits.softmax(0).lerp(own_classes, OWN_SHARE * own_classes.sum(0)) * (1 if field.is_sharp else 0.5)
    kinds = np.zeros_like(field.classes)
    kinds[ids != 0] = 255 * chances.T.numpy()
    return replace(field, planes=planes, ids=ids, classes=kinds)
