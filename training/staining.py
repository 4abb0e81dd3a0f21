"""Other stains, labs and scanners, made from the ones at hand. Optical densities here are natural logarithms."""

import math
from functools import cache

import numpy as np
import torch
from chance import Chance
from crops import SLOTS, Batch
from membranes import membranes
from torch import Tensor
from torch.nn import functional

# Hematoxylin, eosin and what neither explains, and DAB, from Ruifrok and Johnston (2001).
STAINS = ((0.650, 0.704, 0.286), (0.072, 0.990, 0.105), (-0.332, -0.076, 0.940))
UNMIXING = tuple(map(tuple, np.linalg.inv(STAINS).tolist()))
DAB = (0.268, 0.570, 0.776)

TO_YCBCR = ((0.299, -0.169, 0.5), (0.587, -0.331, -0.419), (0.114, 0.5, -0.081))
FROM_YCBCR = tuple(map(tuple, np.linalg.inv(TO_YCBCR).tolist()))


def mixed(image: Tensor, matrix: Tensor) -> Tensor:
    """Each pixel, as a row, times one matrix for all crops or one for each."""
    rows = matrix.expand(len(image), 3, 3)[..., None, None]
    return (image[:, :1] * rows[:, 0]).addcmul_(image[:, 1:2], rows[:, 1]).addcmul_(image[:, 2:], rows[:, 2])


def blurred(image: Tensor, side: int = 3) -> Tensor:
    """The mean over a square."""
    (height, width), padded = image.shape[2:], functional.pad(image, [side // 2] * 4, "replicate")
    rows = sum((padded[..., i : i + width] for i in range(1, side)), padded[..., :width])
    return sum((rows[:, :, i : i + height] for i in range(1, side)), rows[:, :, :height]) / side**2


def borrow_colours(density: Tensor, means: Tensor) -> Tensor:
    """A power curve for each colour, which keeps glass and gives nuclei and tissue the next crop's mean densities."""
    contrast = (means[:, 0] / means[:, 1]).clamp(min=1.15).log()
    return means[:, 0].roll(1, 0) * (density / means[:, 0]) ** (contrast.roll(1, 0) / contrast).clamp(0.7, 2)


def restain(density: Tensor, chance: Chance) -> Tensor:
    """Other amounts and hues of hematoxylin and eosin."""
    amounts = torch.cat([chance.log_uniform(0.7, 1.3), chance.log_uniform(0.45, 1.7), chance.uniform(0.4, 1.3)], 1)
    hues = torch.tensor(STAINS) + chance.normal(0.05, (3, 3))
    mixing = torch.tensor(UNMIXING) @ ((amounts * chance.log_uniform(0.5, 1.4))[..., 0] * hues)
    return mixed(density, mixing).clamp(min=0) ** chance.log_uniform(0.85, 1.25)


def as_hdab(density: Tensor, batch: Batch, membrane_share: float) -> Tensor:
    """The same tissue without eosin, with a counterstain of any strength, and with DAB in nuclei or on membranes."""
    chance = Chance(len(density))
    side, (of_nuclei, of_tissue) = density.shape[-1], batch.densities.unbind(1)
    chromatin = density[:, :1] / of_nuclei[:, :1]  # about 1 in a nucleus
    contrast = (of_nuclei / of_tissue)[:, :1].clamp(min=1.2).log()
    sharpened = (chromatin ** (chance.uniform(0.7, 1.8) / contrast).clamp(0.7, 2.5)).clamp(max=2)
    is_nucleus, softness = batch.area > 0, chance.uniform(0.5, 1)

    def by_nucleus(low: float, high: float) -> Tensor:
        return chance.uniform(low, high, (SLOTS,)).gather(1, batch.slot.flatten(1)).view_as(batch.slot)

    def painted(inside: Tensor, between: Tensor | float) -> Tensor:
        paint = torch.where(is_nucleus, inside, between)
        return paint.lerp(blurred(paint), softness)

    # Most nuclear markers are those of the tumour, but some are of the cells around it.
    share = chance.uniform(-0.1, 1.05).clamp(min=0) ** chance.uniform(1, 2)
    share = torch.lerp(share * chance.uniform(-0.3, 1.3).clamp(min=0), share, batch.epithelium)
    strength = (by_nucleus(0, 1) < share) * chance.log_uniform(1.2, 10) * by_nucleus(0.2, 1.1) ** 2.5
    dab = painted(strength, 0.0) * chromatin.clamp(max=1.6) ** chance.uniform(0.2, 1.3)
    dab = dab * (chance.uniform(0, 0.7) * by_nucleus(0, 1) * chance.smooth_noise(side, side // 3)).exp()
    dab = dab + chance.uniform(0, 0.25) * blurred(dab, 7)  # DAB spreads around a strong nucleus

    # Background, or a marker of the cytoplasm, in the epithelium or anywhere.
    patches = (chance.smooth_noise(side, 6) + chance.uniform(0, 1)).clamp(0, 1)
    patches = torch.where(chance.happens(0.4), batch.epithelium, patches)
    around_nuclei = 1 - chance.uniform(0.5, 0.95) * blurred(batch.nucleus)
    cytoplasm = (density[:, 1:2] / of_tissue[:, 1:2]).clamp(max=2) * around_nuclei
    background = chance.happens(0.4) * chance.log_uniform(0.04, 1.1) * patches * cytoplasm

    if membrane_share > 0:
        lines, bodies = membranes(batch, chance)
        lines = blurred(lines).lerp(blurred(blurred(lines)), chance.uniform(-0.3, 1))
        lines = lines.clamp(min=0) + chance.uniform(0, 1.2) * blurred(lines, 5)
        inside = chance.log_uniform(0.03, 0.45) * blurred(bodies) * cytoplasm
        is_membrane = chance.happens(membrane_share)
        dab = torch.where(is_membrane, chance.log_uniform(0.4, 7) * (lines + inside), dab)
        background = torch.where(is_membrane, 0.5 * background, background)
    dab = dab + background

    counterstain = painted(by_nucleus(0.65, 1.25), chance.uniform(0.4, 1)) * sharpened * chance.log_uniform(0.13, 1.2)
    blue = torch.tensor((0.68, 0.62, 0.34)).view(3, 1, 1) + chance.normal(0.07, (3, 1, 1))
    brown = torch.tensor(DAB).view(3, 1, 1) + chance.normal(0.04, (3, 1, 1))
    brown = brown + chance.uniform(0, 0.15) * torch.tensor((1, 0, -1)).view(3, 1, 1)
    haze = chance.happens(0.4) * chance.uniform(0, 0.12) * density[:, 1:2] / of_tissue[:, 1:2]  # of unstained tissue
    return counterstain * blue + dab * brown + haze.clamp(max=0.25)


def ink(batch: Batch, chance: Chance) -> Tensor:
    """The density of ragged specks and blots of black, green or blue ink, between the nuclei."""
    side = batch.image.shape[-1]
    noise = chance.smooth_noise(side, 8) + 0.6 * chance.smooth_noise(side, side // 6)
    noise = noise + 0.4 * chance.smooth_noise(side, side // 2)
    is_free = functional.max_pool2d(batch.nucleus, 3, 1, 1) < 0.3
    thickness = (3 * (noise - chance.uniform(1.2, 2.2))).clamp(0, 1) * is_free * chance.happens(0.06)
    colour = torch.cat([chance.uniform(0.9, 1.2), chance.uniform(0.3, 1), chance.uniform(0.3, 1.1)], 1)
    return thickness * colour * chance.uniform(1.5, 4)


@cache
def jpeg_tables() -> tuple[Tensor, Tensor]:
    """The cosine transform of 8 x 8 pixels, and rounding steps that grow with the frequency as JPEG's do."""
    line = torch.arange(8)
    cosines = functional.normalize(torch.cos((line + 0.5) * line[:, None] * math.pi / 8), dim=1)
    frequency = (line + line[:, None]).flatten()
    colour = (17 + 4 * frequency**2).clamp(max=99)
    return torch.kron(cosines, cosines), torch.stack([(11 + 1.2 * frequency**2).clamp(max=110), colour, colour]) / 255


def compressed(light: Tensor, chance: Chance) -> Tensor:
    transform, steps = jpeg_tables()
    steps = steps[..., None] * chance.log_uniform(0.1, 1.1)
    blocks = functional.pixel_unshuffle(mixed(light, torch.tensor(TO_YCBCR)), 8)
    rounded = (transform @ blocks.view(len(light), 3, 64, -1) / steps).round() * steps
    return mixed(functional.pixel_shuffle((transform.T @ rounded).view_as(blocks), 8), torch.tensor(FROM_YCBCR))


def scan(density: Tensor, chance: Chance) -> Tensor:
    """Another lamp, and at times blur or sharpening, noise and JPEG."""
    light = (-density).exp() * (chance.uniform(0.86, 1.05) + chance.normal(0.02, (3, 1, 1)))
    soft = blurred(light)
    light = light.lerp(soft, chance.happens(0.7) * chance.uniform(-1.6, 1))
    light = torch.where(chance.happens(0.08), blurred(soft), light)
    light = light.addcmul(torch.randn_like(light), chance.happens(0.3) * chance.uniform(0, 0.02)).clamp(0, 1)
    return torch.where(chance.happens(0.3), compressed(light, chance), light).clamp(0, 1)


def alter_brightfield(batch: Batch, hdab_share: float, plain_share: float, membrane_share: float = 0) -> Tensor:
    """`membrane_share` is a share of the crops that become H-DAB."""
    chance = Chance(len(batch.image))
    own = -(batch.image * (255 / 256) + 1 / 256).clamp(max=1).log()
    density = restain(torch.where(chance.happens(0.6), borrow_colours(own, batch.densities), own), chance)
    is_hdab = chance.happens(hdab_share)
    if is_hdab.any():
        chosen = is_hdab.flatten()
        density[chosen] = as_hdab(own[chosen], Batch(*(part[chosen] for part in batch)), membrane_share)
    return torch.where(chance.happens(plain_share) & ~is_hdab, batch.image, scan(density + ink(batch, chance), chance))
