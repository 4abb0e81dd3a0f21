"""Turns boxes and coarse outlines into outlines that follow the nuclei's edges in the image."""

import cv2
import numpy as np
from fields import Flags, Ids, Pixels, Reals, density_of

Box = tuple[float, float, float, float]  # left, top, right, bottom

ANGLES = np.linspace(0, 2 * np.pi, 40, endpoint=False)
RAYS = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)]).astype(np.float32)
STRETCHES = np.linspace(0.6, 1.2, 25, dtype=np.float32)  # of the first guess, along each ray
LIKELIEST = 0.92  # both boxes and outlines tend to be loose


class Snapper:
    """Its shapes are a centre and a spoke for each of `RAYS`, in pixels of about 0.2 um."""

    def __init__(self, image: Pixels) -> None:
        darkness = cv2.GaussianBlur(np.sqrt(density_of(image)[..., 0]), (0, 0), 1.2)
        self.slopes = np.dstack(np.gradient(darkness)[::-1])
        self.slopes /= np.percentile(np.linalg.norm(self.slopes, axis=2), 90) + 1e-6

    def edge_strength(self, centre: Reals, spokes: Reals) -> Reals:
        """How much the image brightens outwards, by ray and by stretch. A very sharp edge counts little more."""
        along = np.roll(spokes, -1, 0) - np.roll(spokes, 1, 0)
        inwards = along[:, ::-1] * [-1, 1] / (np.linalg.norm(along, axis=1, keepdims=True) + 1e-6)
        places = (centre + spokes[:, None] * STRETCHES[:, None]).astype(np.float32)
        strength: Reals = np.tanh((cv2.remap(self.slopes, places, None, cv2.INTER_LINEAR) * inwards[:, None]).sum(2))
        return strength

    def guess_from_box(self, box: Box) -> tuple[Reals, Reals]:
        """Of the ellipses that touch all four sides, the one that lies best on an edge."""
        first, last = np.array(box, np.float32).reshape(2, 2)
        centre, radii = (first + last) / 2, np.maximum((last - first) / 2, 1)
        tilts = np.linspace(-0.8, 0.8, 9)
        ellipses = [radii * np.column_stack([RAYS[:, 0], RAYS @ [tilt, np.sqrt(1 - tilt**2)]]) for tilt in tilts]
        fits = [self.edge_strength(centre, spokes)[:, 6:18].mean(0).max() for spokes in ellipses]
        return centre, ellipses[np.argmax(np.array(fits) - 0.1 * np.abs(tilts))]

    def snap(self, centre: Reals, spokes: Reals) -> Reals:
        """The corners of the smooth outline with the strongest edge, by dynamic programming over two laps."""
        radius = np.linalg.norm(spokes, axis=1).mean()
        offsets = (STRETCHES - LIKELIEST) * radius
        gains = self.edge_strength(centre, spokes) - 0.5 * (offsets / (2 + 0.12 * radius)) ** 2
        bends = 90 * (STRETCHES[:, None] - STRETCHES) ** 2
        totals, choices = np.zeros(len(STRETCHES)), []
        for gain in np.tile(gains, (2, 1)):
            options = totals - bends
            choices.append(options.argmax(1))
            totals = options.max(1) + gain
        path = [int(totals.argmax())]
        for choice in choices[:0:-1]:
            path.append(choice[path[-1]])
        half = len(RAYS) // 2
        stretches = np.roll(STRETCHES[path[::-1][half : half + len(RAYS)]], half)
        corners: Reals = centre + spokes * (stretches - 0.6 / radius)[:, None]  # filling adds half a pixel
        return corners


def guess_from_mask(mask: Flags) -> tuple[Reals, Reals]:
    centre = np.argwhere(mask).mean(0)[::-1].astype(np.float32)
    places = centre + RAYS[:, None] * np.arange(0.5, 120, dtype=np.float32)[:, None]
    lengths = cv2.remap(mask.astype(np.float32), places, None, cv2.INTER_LINEAR).sum(1)
    return centre, RAYS * np.maximum(lengths, 1)[:, None]


def snap_nuclei(image: Pixels, labels: Ids, boxes: dict[int, Box]) -> Ids:
    """Where outlines overlap, a pixel goes to the nucleus in which it lies deepest."""
    snapper = Snapper(image)
    guesses = {int(number): guess_from_mask(labels == number) for number in np.unique(labels[labels > 0])}
    guesses |= {number: snapper.guess_from_box(box) for number, box in boxes.items()}
    snapped, deepest = np.zeros(labels.shape, np.int32), np.zeros(labels.shape, np.float32)
    for number, guess in guesses.items():
        mask = np.zeros(labels.shape, np.uint8)
        cv2.fillPoly(mask, [np.rint(16 * snapper.snap(*guess)).astype(np.int32)], 1, shift=4)
        left, top, width, height = cv2.boundingRect(mask)
        box = np.s_[max(top - 1, 0) : top + height + 1, max(left - 1, 0) : left + width + 1]
        depth = cv2.distanceTransform(mask[box], cv2.DIST_L2, 3)
        snapped[box][depth > deepest[box]] = number
        deepest[box] = np.maximum(deepest[box], depth)
    return snapped
