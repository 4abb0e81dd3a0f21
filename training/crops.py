"""Batches of crops, cut from the fields at any angle and scale."""

import math
from typing import NamedTuple

import numpy as np
import torch
from chance import Chance
from fields import DEPTH, EPITHELIUM, EPITHELIUM_TRUST, MPP, NUCLEUS, TRUST, Field
from torch import Tensor

IDS_IN_A_CROP = 2048  # Two nuclei of one crop are taken for one if their ids differ by a multiple of this.
SLOTS = 9 * IDS_IN_A_CROP + 1  # for the nuclei of the field and of its mirror images, and for the background


class Batch(NamedTuple):
    """Each part has the shape (crop, channel, y, x). Colours, chances and trusts go from 0 to 1."""

    image: Tensor
    nucleus: Tensor
    depth: Tensor
    trust: Tensor
    has_shape: Tensor  # whether depth and offset are known
    offset: Tensor  # to the nucleus's centre, in pixels
    area: Tensor  # of the pixel's nucleus
    slot: Tensor  # a number below SLOTS that the pixels of one nucleus share
    classes: Tensor
    epithelium: Tensor
    epithelium_trust: Tensor
    densities: Tensor  # of the field's nuclei and tissue, in the shape (crop, 2, colour, 1, 1)


def mirrored(place: Tensor, length: Tensor) -> tuple[Tensor, Tensor]:
    """The place within a field that repeats as its mirror image, from the first pixel's centre, and the repeat."""
    repeat = (place / length).floor()
    within = place - repeat * length
    within = torch.where(repeat % 2 == 0, within, length - within)
    return torch.minimum((within - 0.5).clamp(min=0), length - 1), repeat.long() % 3


class Crops:
    def __init__(self, fields: list[Field], side: int) -> None:
        def joined(parts: list[Tensor]) -> Tensor:
            return torch.cat([part.flatten(0, 1) for part in parts])

        self.side = side
        self.planes = joined([torch.from_numpy(one.planes) for one in fields]).view(torch.int64)[:, 0]
        self.ids = joined([torch.from_numpy(one.ids) for one in fields])
        self.classes = joined([torch.from_numpy(one.classes) for one in fields])
        self.starts = torch.from_numpy(np.cumsum([0] + [one.ids.size for one in fields]))
        self.shapes = torch.tensor([(*one.ids.shape, MPP / one.mpp) for one in fields])
        self.densities = torch.from_numpy(np.stack([one.densities for one in fields]))
        bounds = np.cumsum([one.weight for one in fields])
        self.bounds = torch.from_numpy(bounds[:-1] / bounds[-1]).float()

    def placement(self, index: Tensor, u: Tensor, v: Tensor, is_distorted: Tensor) -> tuple[Tensor, Tensor]:
        """Where a crop's pixels lie in the field: at any angle, mirrored or not, somewhat scaled and stretched."""
        chance = Chance(len(index))
        height, width, step = self.shapes[index].T[..., None, None, None]
        usual_zoom = chance.log_uniform(0.84, 1.2) * chance.log_uniform(0.88, 1.14)
        step = step * torch.where(is_distorted, chance.log_uniform(0.6, 1.6), usual_zoom)
        stretch = torch.where(is_distorted, chance.log_uniform(1, 1.5), chance.log_uniform(1, 1.15))

        def turned(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
            angle = chance.uniform(0, 2 * math.pi)
            return angle.cos() * x - angle.sin() * y, angle.sin() * x + angle.cos() * y

        def centre(length: Tensor) -> Tensor:
            margin = torch.minimum(0.3 * self.side * step, 0.4 * length)
            return margin + chance.uniform(0, 1) * (length - 2 * margin)

        x, y = turned(u - self.side / 2, v - self.side / 2)
        x, y = turned(x * (step * stretch), y * (step / stretch * chance.uniform(-1, 1).sign()))
        return x + centre(width), y + centre(height)

    def draw(self, count: int) -> Batch:
        chance, side = Chance(count), self.side
        index = torch.searchsorted(self.bounds, chance.uniform(0, 1, ()))
        height, width, _ = self.shapes[index].T[..., None, None, None]
        is_distorted = chance.happens(0.3)  # then size and shape no longer tell a class

        # The program repeats an image's last row and column up to the network's stride, and so do some crops.
        line = torch.arange(side, dtype=torch.float32)
        u, v = line.view(1, 1, 1, -1), line.view(1, 1, -1, 1)
        last_u, last_v = (side - 1 - chance.uniform(-200, 32).floor() for _ in range(2))
        is_shown = (u <= last_u) & (v <= last_v)
        x, y = self.placement(index, torch.minimum(u, last_u), torch.minimum(v, last_v), is_distorted)
        (x, repeat_x), (y, repeat_y) = mirrored(x, width), mirrored(y, height)

        def address(column: Tensor, row: Tensor) -> Tensor:
            return (self.starts[index].view(-1, 1, 1, 1) + row.long() * width.long() + column.long())[:, 0]

        def planes_at(column: Tensor, row: Tensor) -> Tensor:
            return self.planes[address(column, row)][..., None].view(torch.uint8).float()

        across, down = x.frac()[:, 0, ..., None], y.frac()[:, 0, ..., None]
        upper, lower = (torch.lerp(planes_at(x, row), planes_at(x.ceil(), row), across) for row in (y, y.ceil()))
        planes = torch.lerp(upper, lower, down).permute(0, 3, 1, 2).contiguous() / 255
        nearest = address(x.round(), y.round())
        ids = self.ids[nearest][:, None].long()
        classes = self.classes[nearest].permute(0, 3, 1, 2).contiguous() * ((is_shown & ~is_distorted) / 255)

        slot = torch.where(ids != 0, ids % IDS_IN_A_CROP + IDS_IN_A_CROP * (repeat_x + 3 * repeat_y), SLOTS - 1)
        terms = torch.cat([is_shown.float(), is_shown * u, is_shown * v], 1).flatten(2)
        slots = slot.flatten(2).expand(-1, 3, -1)
        sums = (
            terms.new_zeros(count, 3, SLOTS).scatter_add_(2, slots, terms).gather(2, slots).view(count, 3, side, side)
        )
        area = sums[:, :1].clamp(min=1)

        def plane(number: int) -> Tensor:
            return planes[:, number : number + 1]

        return Batch(
            image=planes[:, :3],
            nucleus=plane(NUCLEUS),
            depth=plane(DEPTH),
            trust=plane(TRUST) * is_shown,
            has_shape=ids >= 0,
            offset=torch.cat([sums[:, 1:2] / area - u, sums[:, 2:] / area - v], 1),
            area=torch.where(ids != 0, area, 0),
            slot=slot,
            classes=classes,
            epithelium=plane(EPITHELIUM),
            epithelium_trust=plane(EPITHELIUM_TRUST) * is_shown,
            densities=self.densities[index][..., None, None],
        )
