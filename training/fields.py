"""Labelled images from a manifest, and the endless stream of altered crops that the network learns from."""

import csv
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

Pixels = NDArray[np.uint8]
Reals = NDArray[np.float32]

MPP = 0.5
SCALES = (0.33, 0.7)  # microns per pixel: all that a reduction by a whole factor can leave
CORE_DEPTH = 0.45
STAINS = np.array([[0.650, 0.704, 0.286], [0.072, 0.990, 0.105], [-0.332, -0.076, 0.940]], np.float32)


@dataclass
class Field:
    image: Pixels  # red, green, blue
    targets: Pixels  # nucleus, core, depth
    mpp: float


def draw_targets(labels: NDArray[np.int32]) -> Pixels:
    """A pixel's depth is its distance from its nucleus's outline, as a share of the largest in that nucleus."""
    depth = np.zeros(labels.shape, np.float32)
    for number, box in enumerate(ndimage.find_objects(labels), start=1):
        if box is None:
            continue
        around = tuple(slice(max(side.start - 1, 0), side.stop + 1) for side in box)
        distance = ndimage.distance_transform_edt(labels[around] == number)
        depth[around] += distance / distance.max()
    return (255 * np.dstack([labels > 0, depth > CORE_DEPTH, depth])).astype(np.uint8)


def read_image(path: Path, flags: int) -> Pixels:
    image: Pixels | None = cv2.imread(str(path), flags)
    if image is None:
        raise ValueError(f"{path} cannot be read as an image")
    return image


def read_fields(manifest: Path) -> list[Field]:
    fields = []
    with manifest.open(newline="", encoding="utf-8-sig") as file:
        for line, row in enumerate(csv.DictReader(file), start=2):
            if not all(row.get(column) for column in ("path", "mpp", "labels")):
                raise ValueError(f"{manifest}:{line}: every row needs path, mpp and labels")
            image = read_image(manifest.parent / row["path"], cv2.IMREAD_COLOR)[..., ::-1].copy()
            labels = read_image(manifest.parent / row["labels"], cv2.IMREAD_UNCHANGED)
            if labels.shape != image.shape[:2]:
                raise ValueError(f"{manifest}:{line}: the labels are {labels.shape}, the image {image.shape[:2]}")
            fields.append(Field(image, draw_targets(labels.astype(np.int32)), float(row["mpp"])))
    return fields


def log_uniform(random: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def cut_out(field: Field, side: int, mpp: float, random: np.random.Generator) -> tuple[Pixels, Pixels]:
    """Anywhere, at any angle. It is cut at twice the size and then reduced, as a slide is."""
    step = mpp / field.mpp / 2
    angle = random.uniform(0, 2 * np.pi)
    stretch = log_uniform(random, 0.85, 1.18)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = step * turn @ np.diag([stretch * random.choice([-1, 1]), 1 / stretch])
    centre = random.uniform(0.05, 0.95, 2) * field.image.shape[1::-1]
    warp = np.column_stack([linear, centre - linear @ [side, side]])

    def sample(image: Pixels) -> Pixels:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        fine = cv2.warpAffine(image, warp, (2 * side, 2 * side), flags=flags, borderMode=cv2.BORDER_REFLECT)
        reduced: Pixels = cv2.resize(fine, (side, side), interpolation=cv2.INTER_AREA)
        return reduced

    return sample(field.image), sample(field.targets)


def restain(image: Pixels, random: np.random.Generator) -> Reals:
    """Other amounts and hues of the stains, and another scanner's response."""
    density = -np.log((image.astype(np.float32) + 1) / 256)
    amounts = [log_uniform(random, 0.7, 1.35), log_uniform(random, 0.5, 1.7), random.uniform(0.5, 1.3)]
    hues = STAINS + random.normal(0, 0.07, (3, 3))
    mixing = np.linalg.inv(STAINS) @ np.diag(amounts) @ hues * log_uniform(random, 0.45, 1.5)
    density = np.maximum(cv2.transform(density, mixing.T.astype(np.float32)), 0) ** log_uniform(random, 0.8, 1.25)
    lamp = random.uniform(0.88, 1.03) + random.normal(0, 0.015, 3)
    light: Reals = np.exp(-density) * (255 * lamp).astype(np.float32)
    return light


def degrade(light: Reals, random: np.random.Generator) -> Pixels:
    """Blur or sharpening, noise and JPEG."""
    if random.random() < 0.6:
        blurred = cv2.GaussianBlur(light, (0, 0), random.uniform(0.4, 1.2))
        light = blurred if random.random() < 0.6 else light + random.uniform(0.3, 1.2) * (light - blurred)
    if random.random() < 0.3:
        light = light + random.uniform(0, 5) * random.standard_normal(light.shape, np.float32)
    image: Pixels = np.clip(light + 0.5, 0, 255).astype(np.uint8)
    if random.random() < 0.35:
        _, packed = cv2.imencode(".jpg", image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(35, 95))])
        image = cv2.imdecode(packed, cv2.IMREAD_COLOR)[..., ::-1]
    return image


def cover_with_glass(image: Pixels, targets: Pixels, random: np.random.Generator) -> None:
    """Fat and gaps, which fields chosen for their nuclei seldom show."""
    holes = np.zeros(image.shape[:2], np.uint8)
    for _ in range(random.integers(1, 4)):
        centre, axes = random.integers(0, len(image), 2).tolist(), random.integers(15, 70, 2).tolist()
        cv2.ellipse(holes, centre, axes, random.uniform(0, 180), 0, 360, 1, cv2.FILLED)
    bare = (holes > 0) & (targets[..., 0] == 0)
    image[bare] = random.integers(235, 256)


def draw_example(fields: list[Field], side: int, plain: float, random: np.random.Generator) -> tuple[Pixels, Pixels]:
    """A share `plain` of them keep their colours, and nearly their scale."""
    if plain > 0 and random.random() < plain:
        return cut_out(fields[random.integers(len(fields))], side, MPP * log_uniform(random, 0.9, 1.1), random)
    if random.random() < 0.02:  # one colour holds no nucleus, however dark it is
        flat = np.full((side, side, 3), random.integers(0, 256, 3), np.float32)
        return degrade(flat, random), np.zeros((side, side, 3), np.uint8)
    field = fields[random.integers(len(fields))]
    image, targets = cut_out(field, side, (log_uniform(random, *SCALES) + random.uniform(*SCALES)) / 2, random)
    if random.random() < 0.06:
        cover_with_glass(image, targets, random)
    return degrade(restain(image, random), random), targets
