"""Other stains, labs and scanners, made from the ones at hand. Optical densities here are natural logarithms."""

import cv2
import numpy as np
from fields import Field, Ids, Pixels, Reals
from numpy.random import Generator

# Hematoxylin, eosin and what neither explains, and DAB, from Ruifrok and Johnston (2001).
STAINS = np.array([[0.650, 0.704, 0.286], [0.072, 0.990, 0.105], [-0.332, -0.076, 0.940]], np.float32)
DAB = np.array([0.268, 0.570, 0.776], np.float32)


def log_uniform(random: Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def smooth_noise(side: int, cells: int, random: Generator) -> Reals:
    noise: Reals = cv2.resize(
        random.standard_normal((cells, cells), np.float32), (side, side), interpolation=cv2.INTER_CUBIC
    )
    return noise


def borrow_colours(density: Reals, field: Field, donor: Field) -> Reals:
    """A power curve for each colour, which keeps glass and gives nuclei and tissue the donor's mean densities."""
    own, wanted = (np.log(np.maximum(one.nucleus_density / one.tissue_density, 1.15)) for one in (field, donor))
    power = np.clip(wanted / own, 0.7, 2)
    borrowed: Reals = donor.nucleus_density * (density / field.nucleus_density) ** power
    return borrowed


def restain(density: Reals, random: Generator) -> Reals:
    """Other amounts and hues of hematoxylin and eosin."""
    amounts = [log_uniform(random, 0.75, 1.3), log_uniform(random, 0.5, 1.6), random.uniform(0.4, 1.3)]
    hues = STAINS + random.normal(0, 0.05, (3, 3))
    mixing = np.linalg.inv(STAINS) @ np.diag(amounts) @ hues * log_uniform(random, 0.5, 1.35)
    mixed: Reals = np.maximum(cv2.transform(density, mixing.T.astype(np.float32)), 0)
    return mixed ** log_uniform(random, 0.85, 1.25)


def as_hdab(density: Reals, field: Field, ids: Ids, random: Generator) -> Reals:
    """The same tissue without eosin, with a counterstain of any strength, and with DAB in some of its nuclei."""
    side, count = len(ids), len(field.classes)
    chromatin = density[..., 0] / field.nucleus_density[0]  # about 1 in a nucleus
    contrast = np.log(max(field.nucleus_density[0] / field.tissue_density[0], 1.2))
    sharpened = np.minimum(chromatin ** float(np.clip(random.uniform(0.7, 1.8) / contrast, 0.7, 2.5)), 2)
    softness = random.uniform(0.6, 1.3)

    def painted(of_nuclei: Reals, between: float) -> Reals:
        of_nuclei[0] = between
        paint: Reals = cv2.GaussianBlur(of_nuclei.astype(np.float32)[ids], (0, 0), softness)
        return paint

    is_positive = random.random(count) < random.choice(
        [0, random.random(), random.random() ** 2, 1], p=[0.1, 0.45, 0.4, 0.05]
    )
    strength = is_positive * log_uniform(random, 1.2, 9) * random.uniform(0.2, 1.1, count) ** 2.5
    dab = painted(strength, 0) * np.minimum(chromatin, 1.6) ** random.uniform(0.2, 1.3)
    speckle = painted(random.uniform(0, 0.7) * random.random(count).astype(np.float32), 0.2)
    dab *= np.exp(speckle * smooth_noise(side, int(side / random.uniform(2, 4)), random))
    dab += random.uniform(0, 0.25) * cv2.GaussianBlur(dab, (0, 0), 2.5)  # DAB spreads around a strong nucleus
    if random.random() < 0.4:  # background, or a marker of cytoplasm
        patches = np.clip(smooth_noise(side, 4, random) + random.uniform(0, 1), 0, 1)
        cytoplasm = density[..., 1] / field.tissue_density[1] * painted(np.full(count, 0.15, np.float32), 1)
        dab += log_uniform(random, 0.04, 0.9) * patches * np.minimum(cytoplasm, 2)

    counterstain = painted(random.uniform(0.65, 1.25, count).astype(np.float32), random.uniform(0.4, 1))
    counterstain *= sharpened * log_uniform(random, 0.16, 1.2)
    blue = np.array([0.68, 0.62, 0.34]) + random.normal(0, 0.07, 3)
    brown = DAB + random.normal(0, 0.04, 3) + random.uniform(0, 0.15) * np.array([1, 0, -1])
    stained: Reals = cv2.transform(np.dstack([counterstain, dab]), np.column_stack([blue, brown]).astype(np.float32))
    return stained


def scan(density: Reals, random: Generator) -> Pixels:
    """Another lamp, and at times blur or sharpening, noise and JPEG."""
    lamp = random.uniform(0.86, 1.05) + random.normal(0, 0.02, 3)
    light: Reals = np.multiply(np.exp(-density), (255 * lamp).astype(np.float32))
    if random.random() < 0.6:
        blurred = cv2.GaussianBlur(light, (0, 0), random.uniform(0.4, 1.1))
        light = blurred if random.random() < 0.45 else light + random.uniform(0.3, 1.8) * (light - blurred)
    if random.random() < 0.3:
        light += random.uniform(0, 5) * random.standard_normal(light.shape, np.float32)
    image: Pixels = np.clip(light + 0.5, 0, 255).astype(np.uint8)
    if random.random() < 0.3:
        _, packed = cv2.imencode(".jpg", image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(40, 95))])
        image = cv2.imdecode(packed, cv2.IMREAD_COLOR)[..., ::-1]
    return image
