"""DAB on the membranes of made cells, as HER2 or CD8 give it."""

import cv2
import numpy as np
import torch
from chance import Chance
from crops import SLOTS, Batch
from torch import Tensor
from torch.nn import functional


def nearest_nuclei(batch: Batch) -> tuple[Tensor, Tensor]:
    """For each pixel, the distance to the nearest nucleus, and a pixel of that nucleus as an index into the crop."""
    distances, places = [], []
    for is_nucleus in (batch.area[:, 0] > 0).numpy():
        distance, number = cv2.distanceTransformWithLabels(
            (~is_nucleus).astype(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
        )
        distances.append(np.minimum(distance, 100))
        places.append(np.append(0, np.flatnonzero(is_nucleus))[number])
    return torch.from_numpy(np.stack(distances))[:, None], torch.from_numpy(np.stack(places))[:, None]


def jittered(image: Tensor, chance: Chance) -> Tensor:
    side = image.shape[-1]
    grid = functional.affine_grid(torch.eye(2, 3).expand(len(image), 2, 3), list(image.shape), align_corners=False)
    shifts = torch.cat([chance.smooth_noise(side, side // 8) for _ in "xy"], 1) * chance.uniform(0.3, 1.3) * 2 / side
    return functional.grid_sample(image, grid + shifts.permute(0, 2, 3, 1), padding_mode="border", align_corners=False)


def membranes(batch: Batch, chance: Chance) -> tuple[Tensor, Tensor]:
    """The sharp lines of the stained cells' membranes, and those cells' bodies. Both are about 1 where they are."""
    side = batch.image.shape[-1]
    distance, place = nearest_nuclei(batch)

    def of_nearest(plane: Tensor) -> Tensor:
        return plane.flatten(1).gather(1, place.flatten(1)).view_as(place)

    cell = of_nearest(batch.slot)

    def by_cell(low: float, high: float) -> Tensor:
        return chance.uniform(low, high, (SLOTS,)).gather(1, cell.flatten(1)).view_as(cell)

    # A marker of the tumour stains most of its cells, which are large. Others stain some cells, near the nucleus.
    is_of_tumour = chance.happens(0.75)
    in_tumour = torch.where(of_nearest(batch.classes.sum(1)) > 0, of_nearest(batch.classes[:, 0]), 0.4)
    in_tumour = in_tumour.lerp(of_nearest(batch.epithelium), 0.7 * of_nearest(batch.epithelium_trust))
    share = torch.where(is_of_tumour, (in_tumour > 0.35) * chance.uniform(0.7, 1.5), chance.uniform(0.1, 0.8))
    share = torch.where(is_of_tumour, share, share * (1.2 - in_tumour))
    width = torch.where(is_of_tumour, chance.uniform(4, 16), chance.uniform(1.5, 4)) * by_cell(0.7, 1.3)
    body = (by_cell(0, 1) < share) * (distance < width) * by_cell(0.5, 1.2)

    padded = functional.pad(body, (0, 1, 0, 1), "replicate")
    right, below = padded[..., :-1, 1:], padded[..., 1:, :-1]
    lines = torch.maximum((body != right) * torch.maximum(body, right), (body != below) * torch.maximum(body, below))
    gaps = (chance.uniform(0, 0.6) * chance.smooth_noise(side, side // 3)).exp()
    gaps = gaps * (chance.uniform(0, 2.5) + chance.smooth_noise(side, side // 10)).clamp(0, 1)
    lines, body = jittered(torch.cat([lines, body], 1), chance).split(1, 1)
    return lines * gaps, body
