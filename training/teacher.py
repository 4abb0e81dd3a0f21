"""Lets a larger network fill in what the fields' labels leave open."""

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
from network import Network
from torch import Tensor
from torch.nn import functional

PADDING = 96  # Images are padded to a multiple of this, since each new size costs a convolution time to prepare.


def answers(teacher: Network, image: Tensor, flips: list[tuple[int, ...]]) -> Tensor:
    """The mean of the maps over mirror images. Both are of the shape (1, channel, y, x)."""
    height, width = image.shape[2:]
    padded = functional.pad(image, (0, -width % PADDING, 0, -height % PADDING), "replicate")
    with torch.no_grad(), torch.autocast("cpu"):
        maps = [teacher(padded.flip(axes)).flip(axes)[..., :height, :width] for axes in flips]
    return torch.stack(maps).mean(0)


def nuclei_around_cores(is_nucleus: Flags, is_core: Flags) -> Ids:
    """Each pixel goes to the nearest core, if that is within 10 pixels."""
    distance, nearest = cv2.distanceTransformWithLabels((~is_core).astype(np.uint8), cv2.DIST_L2, 5)
    ids: Ids = np.where(is_nucleus & (distance < 10), nearest, 0)
    return ids


def label_by(teacher: Network, field: Field) -> Field:
    """People's labels and the teacher's count half each, and the teacher's alone where there are no others."""
    own = torch.from_numpy(field.planes).permute(2, 0, 1) / 255
    size = field.ids.shape
    image = functional.interpolate(own[None, :3], [round(side * field.mpp / MPP) for side in size], mode="bilinear")
    maps = answers(teacher, image, [(), (2, 3)] if field.is_sharp else [()])
    if maps.shape[2:] != size:
        maps = functional.interpolate(maps, size, mode="bilinear")
    nucleus, core, _, _, classes = (part[0] for part in teacher.outputs.split(maps))

    is_outlined = (field.planes[..., TRUST] > 127) & (field.ids > 0).any()
    found = with_cut_nuclei_negative(nuclei_around_cores(nucleus[0].numpy() > 0, core[0].numpy() > -0.3))
    ids = np.where(is_outlined, field.ids, found + np.sign(found) * np.abs(field.ids).max())
    planes = field.planes.copy()
    planes[..., NUCLEUS] = 255 * nucleus[0].sigmoid().lerp(own[NUCLEUS], 0.5 * torch.from_numpy(is_outlined)).numpy()
    planes[..., DEPTH] = 255 * depth_of(ids)
    planes[..., TRUST] = np.where(is_outlined, 255, 160 if field.is_sharp else 20)

    # The teacher knows no compartments, which tell much of whether a nucleus is of the first class, the epithelial one.
    inside = torch.from_numpy(ids != 0)
    logits, own_classes = classes[:, inside], torch.from_numpy(field.classes)[inside].T / 255
    logits[0] += 3.5 * (2 * own[EPITHELIUM][inside] - 1) * own[EPITHELIUM_TRUST][inside]
    chances = logits.softmax(0).lerp(own_classes, 0.5 * own_classes.sum(0)) * (1 if field.is_sharp else 0.5)
    kinds = np.zeros_like(field.classes)
    kinds[ids != 0] = 255 * chances.T.numpy()
    return replace(field, planes=planes, ids=ids, classes=kinds)
