"""Fields from outlines that were drawn in QuPath and exported as GeoJSON, on an image or a whole slide."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from fields import FIELD_MPP, Annotated, Flags, Pixels, Reals

LARGEST_NUCLEUS = 100  # microns across. A larger outline is a region in which every nucleus is outlined.
LARGEST_FIELD = 8192  # pixels a side, both in the file and at the training scale


@dataclass
class Outline:
    rings: list[Reals]  # in pixels of level 0
    name: str  # of its class
    color: list[int]

    def bounds(self) -> tuple[Reals, Reals]:
        corners = np.concatenate(self.rings)
        return corners.min(0), corners.max(0)

    def pixels(self, origin: Reals, shape: tuple[int, ...]) -> Flags:
        """Those of an image at `origin` whose centres it holds. It is filled finer, since OpenCV adds the edges."""
        fine = 5 if max(shape) < 512 else 1
        mask = np.zeros((fine * shape[0], fine * shape[1]), np.uint8)
        cv2.fillPoly(
            mask, [np.rint(16 * (fine * (ring - origin) - 0.5)).astype(np.int32) for ring in self.rings], 1, shift=4
        )
        return mask[fine // 2 :: fine, fine // 2 :: fine] > 0


def outline_of(feature: dict[str, Any]) -> Outline | None:
    """A cell gives its nucleus. Points and lines give nothing."""
    geometry = feature.get("nucleusGeometry") or feature["geometry"]
    if geometry["type"] not in ("Polygon", "MultiPolygon"):
        return None
    polygons = [geometry["coordinates"]] if geometry["type"] == "Polygon" else geometry["coordinates"]
    rings = [np.array(ring, np.float32)[:, :2] for polygon in polygons for ring in polygon]
    kind = (feature.get("properties") or {}).get("classification") or {}
    return Outline(rings, kind.get("name") or ": ".join(kind.get("names", [])), kind.get("color", []))


def read_outlines(path: Path) -> list[Outline]:
    try:
        contents = json.loads(path.read_bytes())
        features = contents if isinstance(contents, list) else contents.get("features", [contents])
        return [outline for outline in map(outline_of, features) if outline is not None]
    except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is not GeoJSON as QuPath exports it ({error!r})") from error


def label(image: Pixels, origin: Reals, mpp: float, nuclei: list[Outline]) -> Annotated:
    found = Annotated(image, mpp, np.zeros(image.shape[:2], np.int32), np.zeros(image.shape[:2], bool))
    for number, nucleus in enumerate(nuclei, start=1):
        first, last = (np.clip(corner - origin, 0, image.shape[1::-1]) for corner in nucleus.bounds())
        (left, top), (right, bottom) = np.floor(first).astype(int), np.ceil(last).astype(int)
        if left == right or top == bottom:
            continue
        part = found.labels[top:bottom, left:right]
        part[nucleus.pixels(origin + (left, top), part.shape)] = number
        if nucleus.name:
            found.classes[number] = nucleus.name
        if len(nucleus.color) == 3:
            found.colors[nucleus.name] = (nucleus.color[0], nucleus.color[1], nucleus.color[2])
    return found


@contextmanager
def opened(slide_file: Path) -> Iterator[Any]:
    import openslide  # here, since a machine that trains on label images may lack it

    try:
        with openslide.open_slide(str(slide_file)) as slide:
            yield slide
    except openslide.OpenSlideError as error:
        raise ValueError(f"{slide_file}: {error}") from error


def read_regions(slide_file: Path, outline_file: Path, mpp: float) -> list[Annotated]:
    """One field for each region or, without regions, the whole image. The class Ignore* marks what is not known."""
    regions, ignored, nuclei = [], [], []
    for outline in read_outlines(outline_file):
        first, last = outline.bounds()
        if outline.name == "Ignore*":
            ignored.append(outline)
        elif outline.name == "Region*" or (last - first).max() * mpp > LARGEST_NUCLEUS:
            regions.append(outline)
        else:
            nuclei.append(outline)

    fields = []
    with opened(slide_file) as slide:
        offset = np.array([int(slide.properties.get(f"openslide.bounds-{axis}", 0)) for axis in "xy"])
        size = slide.dimensions - offset
        whole = Outline([np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32) * size], "", [])
        for region in regions or [whole]:
            first, last = (np.clip(np.rint(corner), 0, size).astype(int) for corner in region.bounds())
            if not 0 < (last - first).min() <= (last - first).max() <= LARGEST_FIELD * min(1, FIELD_MPP / mpp):
                raise ValueError(
                    f"{outline_file} has a region that is off the image or too large, from {first} to {last}; "
                    "draw a small rectangle of the class Region* around each place where every nucleus is outlined"
                )
            pixels = slide.read_region(tuple((first + offset).tolist()), 0, tuple((last - first).tolist()))
            field = label(np.array(pixels.convert("RGB")), first, mpp, nuclei)
            field.ignored = ~region.pixels(first, field.labels.shape)
            for outline in ignored:
                field.ignored |= outline.pixels(first, field.labels.shape)
            fields.append(field)
    return fields
