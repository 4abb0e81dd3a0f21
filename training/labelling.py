"""Lets the teacher fill in what the fields' labels leave open."""

from dataclasses import replace

import cv2
import numpy as np
import torch
from crops import mirrored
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
    Pixels,
    depth_of,
    with_cut_nuclei_negative,
)
from network import PIXELS_PER_LOGIT, Network, Outputs
from torch import Tensor
from torch.nn import functional

WINDOW, WINDOW_STEP = 192, 128  # The teacher sees a field in windows of the size that it has learnt from.
OWN_SHARE = 0.7  # of people's labels, where the teacher has an answer too
TEACHER_TRUST = 0.6  # where it alone has one
POINT_REACH = 4.5  # in microns. A core that is nearer to a point than this belongs to that point's nucleus.


@torch.no_grad()
def answers(teacher: Network, image: Tensor, flips: list[tuple[int, ...]]) -> Tensor:
    """The mean of the maps over windows and their mirror images. Image and maps have the shape (1, channel, y, x)."""
    height, width = image.shape[2:]
    size = [WINDOW + WINDOW_STEP * max(0, -((WINDOW - side) // WINDOW_STEP)) for side in (height, width)]
    rows, columns = (
        mirrored(torch.arange(wide) + 0.5, torch.tensor(own))[0].long() for wide, own in zip(size, (height, width))
    )
    windows = functional.unfold(image[:, :, rows[:, None], columns], WINDOW, stride=WINDOW_STEP)
    windows = windows[0].T.reshape(-1, 3, WINDOW, WINDOW)
    with torch.autocast(image.device.type, torch.bfloat16):
        seen = teacher(torch.cat([windows.flip(axes) for axes in flips])).chunk(len(flips))
    for maps, axes in zip(seen, flips):
        for axis in axes:
            teacher.outputs.split(maps)[2][:, 3 - axis] *= -1
    maps = torch.stack([maps.flip(axes) for maps, axes in zip(seen, flips)]).mean(0)

    taper = torch.hann_window(WINDOW + 2, periodic=False)[1:-1].sqrt()
    weighed = torch.cat([maps, torch.ones_like(maps[:, :1])], 1) * taper * taper[:, None]
    sums = functional.fold(weighed.flatten(1).T[None], size, WINDOW, stride=WINDOW_STEP)[..., :height, :width]
    return sums[:, :-1] / sums[:, -1:]


def answers_for(teacher: Network, field: Field) -> Tensor:
    """At the field's own scale, in the shape (1, channel, y, x), and on the host."""
    size, image = field.ids.shape, torch.as_tensor(field.planes).permute(2, 0, 1)[None, :3] / 255
    image = functional.interpolate(image, [round(side * field.mpp / MPP) for side in size], mode="bilinear")
    maps = answers(teacher, image, [(), (2,), (3,), (2, 3)] if field.is_sharp else [()])
    return functional.interpolate(maps, size, mode="bilinear").cpu()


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


def types_of(field: Field, ids: Ids, logits: Tensor, side: Tensor) -> Pixels:
    """One answer for each nucleus. `side`, from -1 outside the epithelium to 1 in it, tells much of a type."""
    inside = torch.from_numpy(ids != 0)
    nucleus = torch.from_numpy(np.abs(ids[ids != 0])).long()

    def by_nucleus(maps: Tensor) -> Tensor:
        sums = torch.zeros(len(maps), np.abs(ids).max() + 1).index_add_(1, nucleus, maps[:, inside])
        return sums[:, nucleus]

    logits = torch.stack([logits[0] + 3.5 * side, logits[1], logits[2] - 2 * side.clamp(min=0)])
    guess = (by_nucleus(logits) / by_nucleus(inside[None].float())).softmax(0)
    own = by_nucleus(torch.from_numpy(field.classes).permute(2, 0, 1).float())
    chances = guess.lerp(own / own.sum(0).clamp(min=1), OWN_SHARE * (own.sum(0) > 0))
    types = np.zeros_like(field.classes)
    types[ids != 0] = (255 if field.is_sharp else 128) * chances.T.numpy()
    return types


def labelled(field: Field, maps: Tensor, outputs: Outputs) -> Field:
    """`maps` are the teacher's answers for the field."""
    own = torch.from_numpy(field.planes).permute(2, 0, 1) / 255
    (nucleus,), (core,), offsets, (epithelium,), classes = (part[0] for part in outputs.split(maps))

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
    planes[..., TRUST] = np.where(is_outlined, 255, 255 * TEACHER_TRUST if field.is_sharp else 20)

    known = own[EPITHELIUM_TRUST]
    planes[..., EPITHELIUM] = 255 * epithelium.sigmoid().lerp(own[EPITHELIUM], OWN_SHARE * known).numpy()
    planes[..., EPITHELIUM_TRUST] = 255 * known.clamp(min=TEACHER_TRUST).numpy()
    side = (0.5 * (epithelium / 2).tanh()).lerp(2 * own[EPITHELIUM] - 1, known)
    return replace(field, planes=planes, ids=ids, classes=types_of(field, ids, classes, side))
