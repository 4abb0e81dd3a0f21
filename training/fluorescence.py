"""A DNA channel as the pipeline `cells-fluorescence` shows it to the network, and other microscopes made from it."""

import cv2
import numpy as np
import torch
from chance import Chance
from crops import Batch
from fields import Pixels, Reals
from staining import blurred
from torch import Tensor

# The step `rescale` gives the background the first grey level, and the nuclei the second.
LOW, HIGH = 50, 150


def normalise(dna: Pixels) -> Pixels:
    """The result is inverted, so that a network for brightfield, whose nuclei are dark, is a good start."""
    is_bright = dna > cv2.threshold(np.ascontiguousarray(dna), 0, 1, cv2.THRESH_OTSU)[0]
    low = dna[~is_bright].mean() if not is_bright.all() else 0
    high = dna[is_bright].mean() if is_bright.any() else low
    gray = np.clip(255.5 - LOW - (HIGH - LOW) * (dna - low) / max(high - low, 1), 0, 255).astype(np.uint8)
    return np.dstack([gray] * 3)


def signal_of(image: Pixels) -> Reals:
    """Of a normalised image: 0 in the background, and about 1 in the nuclei."""
    return (255 - LOW - image[..., 0].astype(np.float32)) / (HIGH - LOW)


def alter_fluorescence(batch: Batch, plain_share: float) -> Tensor:
    """Another exposure, with uneven light, haze from out of focus, blur and noise."""
    chance, side = Chance(len(batch.image)), batch.image.shape[-1]
    signal = (255 - LOW - 255 * batch.image[:, :1]) / (HIGH - LOW)
    signal = signal.sign() * signal.abs() ** chance.log_uniform(0.7, 1.4)
    signal = signal * chance.log_uniform(0.45, 1.6) * (chance.uniform(0, 0.3) * chance.smooth_noise(side, 7)).exp()
    signal = signal.lerp(blurred(blurred(signal, 9), 9), chance.happens(0.5) * chance.uniform(0, 0.6))
    signal = signal.lerp(blurred(signal), chance.happens(0.6) * chance.uniform(-1, 1))
    signal = torch.where(chance.happens(0.2), blurred(blurred(signal)), signal)
    signal = signal + chance.uniform(-0.3, 0.2) + chance.uniform(0, 0.08) * chance.smooth_noise(side, 9)
    noise = torch.randn_like(signal) * (signal.clamp(min=0) + chance.uniform(0.05, 1)).sqrt()
    signal = signal + chance.happens(0.6) * chance.uniform(0, 0.16) * noise
    image = ((255 - LOW - (HIGH - LOW) * signal) / 255).clamp(0, 1)
    return torch.where(chance.happens(plain_share), batch.image, image)
