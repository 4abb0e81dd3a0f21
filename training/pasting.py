"""Crowded H&E, made by pasting copies of a field's own nuclei against the others."""

from dataclasses import replace

import cv2
import numpy as np
from fields import DEPTH, EPITHELIUM_TRUST, NUCLEUS, TRUST, Field, depth_of
from numpy.random import Generator
from scipy import ndimage

MARGIN = 2  # pixels around a nucleus, over which its copy fades out


def with_more_nuclei(field: Field, random: Generator) -> Field:
    """A copy keeps its direction, as neighbours in a tissue do, and may hide a little of them or lie behind them."""
    planes, ids = field.planes.copy(), field.ids.copy()
    boxes = [(number, box) for number, box in enumerate(ndimage.find_objects(ids.clip(min=0)), start=1) if box]
    next_id = np.abs(ids).max() + 1
    for choice in random.integers(len(boxes), size=int(len(boxes) * random.uniform(3, 14))):
        number, box = boxes[choice]
        source = tuple(slice(max(side.start - MARGIN, 0), side.stop + MARGIN) for side in box)
        flip = random.choice([1, -1])
        shape, pixels = ((field.ids[source] == number)[::flip, ::flip], field.planes[source][::flip, ::flip, :3])
        corner = [round(side.start + random.normal(0, 1.2 * size)) for side, size in zip(source, shape.shape)]
        target = tuple(slice(start, start + size) for start, size in zip(corner, shape.shape))
        if min(corner) < 0 or ids[target].shape != shape.shape or (ids[target][shape] != 0).mean() > 0.15:
            continue
        is_over = shape & (ids[target] != 0)
        shown = shape if random.random() < 0.5 else shape & ~is_over
        opacity = np.maximum(cv2.GaussianBlur(shape.astype(np.float32), (0, 0), 0.8) * (ids[target] == 0), 0.85 * shown)
        colours = planes[target][..., :3]
        mixed = colours + opacity[..., None] * (pixels.astype(np.float32) - colours)
        colours[:] = np.where(is_over[..., None], np.minimum(colours, pixels) * 0.93, mixed)
        ids[target][shown] = next_id
        planes[target][shape, NUCLEUS] = planes[target][shape, TRUST] = 255
        next_id += 1
    planes[..., DEPTH] = 255 * depth_of(ids)
    planes[..., EPITHELIUM_TRUST] = 0  # The compartment and the types no longer fit the tissue.
    return replace(field, planes=planes, ids=ids, classes=np.zeros_like(field.classes))
