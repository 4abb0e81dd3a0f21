"""Drawn things that are no nuclei, and that fields chosen for their nuclei seldom show. All are optical densities."""

import cv2
import numpy as np
from fields import MPP, OTHER, Annotated, Reals
from numpy.random import Generator

SIDE = 160


def log_uniform(random: Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def smooth_noise(side: int, cells: int, random: Generator) -> Reals:
    noise: Reals = cv2.resize(
        random.standard_normal((cells, cells), np.float32), (side, side), interpolation=cv2.INTER_CUBIC
    )
    return noise


def one_colour(side: int, random: Generator) -> Reals:
    """Of any darkness, as under ink or outside the scanned area."""
    return np.full(
        (side, side, 3),
        -np.log(random.uniform(0.004, 1, 3) if random.random() < 0.7 else random.uniform(0.004, 1)),
        np.float32,
    )


def blood(side: int, random: Generator) -> Reals:
    """Red cells, scattered or packed, some with a pale middle."""
    thickness = np.zeros((side, side), np.float32)
    dimple = random.uniform(0.4, 1.3)
    for _ in range(int(side**2 * log_uniform(random, 0.001, 0.012))):
        centre, radius = random.integers(0, side, 2).tolist(), int(random.integers(5, 9))
        axes, angle = (radius, round(radius * random.uniform(0.6, 1))), random.uniform(0, 180)
        level = random.uniform(0.8, 1.15)
        cv2.ellipse(thickness, centre, axes, angle, 0, 360, level, cv2.FILLED)
        cv2.ellipse(thickness, centre, (axes[0] // 2, axes[1] // 2), angle, 0, 360, level * min(dimple, 1), cv2.FILLED)
    red = log_uniform(random, 0.7, 2.2) * np.array([random.uniform(0.05, 0.3), 1, random.uniform(0.55, 1)], np.float32)
    cells: Reals = cv2.GaussianBlur(thickness, (0, 0), random.uniform(0.3, 1))[..., None] * red
    return cells


def fat(side: int, random: Generator) -> Reals:
    """Thin walls between empty cells."""
    centres = random.uniform(-0.2, 1.2, (random.integers(2, 9), 2, 1, 1)) * side
    nearest, second = np.sort(np.linalg.norm(np.indices((side, side)) - centres, axis=1), axis=0)[:2]
    walls = np.exp(-(((second - nearest) / random.uniform(1.5, 6)) ** 2) + 0.3 * smooth_noise(side, 12, random))
    pink = log_uniform(random, 0.2, 1.1) * np.array([random.uniform(0.1, 0.5), 1, random.uniform(0.3, 0.6)])
    cells: Reals = (walls[..., None] * pink).astype(np.float32)
    return cells


def draw_distractor(random: Generator) -> Annotated:
    density = (one_colour, one_colour, blood, blood, fat)[random.integers(5)](SIDE, random)
    nothing = np.zeros((SIDE, SIDE), np.int32)
    image = (255 * np.exp(-density)).astype(np.uint8)
    return Annotated(image, MPP, nothing, nothing > 0, compartments=np.full((SIDE, SIDE), OTHER, np.uint8))
