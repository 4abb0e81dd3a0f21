"""Quiet epithelium, as in skin, made from the large and pale cells of carcinoma and of the mouth."""

import cv2
import numpy as np
from fields import DEPTH, EPITHELIUM, EPITHELIUM_TRUST, MPP, NUCLEUS, Field, density_of, depth_of, mean_densities
from numpy.random import Generator
from staining import STAINS

HEMATOXYLIN = np.array(STAINS[0], np.float32)


def with_small_cells(field: Field, random: Generator) -> Field:
    """The tissue shrinks and flattens, its nuclei condense, and the epithelium's cytoplasm grows even and blue."""
    scale = field.mpp / MPP * random.uniform(0.55, 0.85)
    size = np.round(scale * np.multiply(field.ids.shape[::-1], random.permutation([1, random.uniform(0.6, 1)])))
    size = size.astype(int)
    planes = np.dstack([cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane in cv2.split(field.planes)])
    ids, classes = (cv2.resize(one, size, interpolation=cv2.INTER_NEAREST_EXACT) for one in (field.ids, field.classes))
    nucleus, epithelium, known = (
        planes[..., [one]] / np.float32(255) for one in (NUCLEUS, EPITHELIUM, EPITHELIUM_TRUST)
    )
    nucleus = np.clip(2.5 * nucleus - 0.75, 0, 1)
    epithelium = cv2.GaussianBlur(epithelium * known, (0, 0), 2)[..., None]

    density = density_of(np.ascontiguousarray(planes[..., :3]))
    weights = np.dstack([density, np.ones_like(nucleus)]) * (1.01 - nucleus)
    around = cv2.GaussianBlur(weights, (0, 0), 5)
    cytoplasm = around[..., :3] / around[..., 3:]
    is_stained = np.clip(3 * cytoplasm.sum(2, keepdims=True) - 0.9, 0, 1)
    condensed = cytoplasm + random.uniform(0.8, 2) * HEMATOXYLIN
    density += random.uniform(0.2, 0.75) * nucleus * (np.maximum(condensed, density) - density)
    density += random.uniform(0, 0.6) * epithelium * (1 - nucleus) * (cytoplasm - density)
    density += random.uniform(0, 0.6) * epithelium * is_stained * HEMATOXYLIN

    planes[..., :3] = np.clip(255 * np.exp(-density), 0, 255)
    planes[..., DEPTH] = 255 * depth_of(ids)
    weight = field.weight * (0.3 + float(epithelium.mean()))
    return Field(MPP, planes, ids, classes, mean_densities(planes[..., :3], ids != 0), weight, is_sharp=False)
