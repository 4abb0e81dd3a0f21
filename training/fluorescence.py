"""A DNA channel as the pipeline `cells-fluorescence` shows it to the network, and other microscopes made from it."""

import cv2
import numpy as np
from fields import Pixels, Reals
from numpy.random import Generator
from staining import log_uniform, smooth_noise

# The step `rescale` gives the background the first grey level, and the nuclei the second.
LOW, HIGH = 50, 150


def as_network_sees(signal: Reals) -> Pixels:
    """It is inverted, so that a network for brightfield, whose nuclei are dark, is a good start."""
    gray = np.clip(255.5 - LOW - (HIGH - LOW) * signal, 0, 255).astype(np.uint8)
    return np.dstack([gray] * 3)


def normalise(image: Pixels) -> Pixels:
    dna = np.ascontiguousarray(image[..., 2])
    is_bright = dna > cv2.threshold(dna, 0, 1, cv2.THRESH_OTSU)[0]
    low = dna[~is_bright].mean()
    high = dna[is_bright].mean() if is_bright.any() else low
    return as_network_sees(((dna - low) / max(high - low, 1)).astype(np.float32))


def image_again(image: Pixels, random: Generator) -> Pixels:
    """Another exposure, with uneven light, haze from out of focus, blur and noise."""
    side = len(image)
    signal: Reals = (255 - LOW - image[..., 0].astype(np.float32)) / (HIGH - LOW)
    signal = np.sign(signal) * np.abs(signal) ** log_uniform(random, 0.75, 1.35)
    signal *= log_uniform(random, 0.45, 1.6) * np.exp(random.uniform(0, 0.3) * smooth_noise(side, 4, random))
    if random.random() < 0.5:
        signal += random.uniform(0, 0.6) * (cv2.GaussianBlur(signal, (0, 0), random.uniform(3, 9)) - signal)
    if random.random() < 0.5:
        signal = cv2.GaussianBlur(signal, (0, 0), random.uniform(0.4, 1.3))
    signal += random.uniform(-0.2, 0.2) + random.uniform(0, 0.08) * smooth_noise(side, 5, random)
    if random.random() < 0.5:
        signal += random.uniform(0, 0.12) * random.standard_normal(signal.shape, np.float32)
    return as_network_sees(signal)
