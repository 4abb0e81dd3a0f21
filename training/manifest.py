"""Reads the manifest of labelled images, and the files that it names. Mistakes in them raise ValueError."""

import csv
import io
import math
import re
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from fields import IN_EPITHELIUM, Annotated, Pixels, Point
from PIL import Image
from qupath import read_regions

Row = dict[str, str]

FILE_COLUMNS = ("path", "labels", "ignore", "classes", "points", "compartments")


def read_table(path: Path) -> list[Row]:
    """With the columns' names in lower case, and without empty rows."""
    try:
        text = path.read_text(encoding="utf-8-sig").lstrip()
    except UnicodeError as error:
        raise ValueError(f"{path} is not in UTF-8; save it as CSV UTF-8") from error
    header, *rows = list(
        csv.reader(io.StringIO(text), delimiter=max(",;\t", key=text.partition("\n")[0].count), skipinitialspace=True)
    ) or [[]]
    if any("".join(row[len(header) :]).strip() for row in rows):
        raise ValueError(f"{path} has rows with more cells than its first line, which must name the columns")
    names = [name.strip().lower() for name in header]
    return [dict.fromkeys(names, "") | dict(zip(names, map(str.strip, row))) for row in rows if "".join(row).strip()]


def read_image(path: Path, flags: int) -> Pixels:
    image: Pixels | None = cv2.imread(str(path), flags) if path.is_file() else None
    if image is None:
        raise ValueError(f"{path} cannot be read as an image")
    return image


def positive_number(row: Row, column: str, most: float) -> float:
    try:
        number = float(row[column].replace(",", "."))
    except ValueError:
        number = math.nan
    if not 0 < number <= most:
        raise ValueError(f'{column} cannot be "{row[column]}"; it takes a number above 0, up to {most}')
    return number


def read_plane(path: Path, image: Pixels) -> Pixels:
    """Pillow gives a palette image's numbers, where OpenCV would give its colours."""
    plane = np.asarray(Image.open(path))
    if plane.shape != image.shape[:2]:
        raise ValueError(f"{path} needs one channel of {image.shape[:2]} pixels like its image, but has {plane.shape}")
    return plane


def read_classes(path: Path) -> dict[int, str]:
    rows = read_table(path)
    if not all("id" in row and "class" in row for row in rows):
        raise ValueError(f"{path} must begin with a line that names the columns id and class")
    for row in rows:
        if not re.fullmatch(r"\d+([.,]0*)?", row["id"]):
            raise ValueError(f'{path}: id cannot be "{row["id"]}"; it takes a whole number')
    return {int(float(row["id"].replace(",", "."))): row["class"] for row in rows if row["class"]}


def read_points(path: Path) -> list[Point]:
    try:
        points = [Point(float(row["x"]), float(row["y"]), row.get("class", "")) for row in read_table(path)]
    except (KeyError, ValueError) as error:
        raise ValueError(f"{path} needs the columns x and y, with a number in each cell") from error
    if not all(0 <= place < math.inf for point in points for place in (point.x, point.y)):
        raise ValueError(f"{path} has a point outside its image")
    return points


def read_row(row: Row, folder: Path) -> list[Annotated]:
    if not all(row.get(column) for column in ("path", "mpp")):
        raise ValueError("every row needs path and mpp")
    files = {name: folder / row[name].replace("\\", "/") for name in FILE_COLUMNS if row.get(name)}
    mpp = positive_number(row, "mpp", 2)
    if "labels" in files and files["labels"].suffix.lower() in (".geojson", ".json"):
        if len(files) > 2:
            raise ValueError(
                "outlines carry their own classes, and Ignore* in place of a mask; leave the other cells empty"
            )
        return read_regions(files["path"], files["labels"], mpp)
    image = read_image(files["path"], cv2.IMREAD_COLOR)[..., ::-1].copy()
    found = Annotated(image, mpp, np.zeros(image.shape[:2], np.int32), np.full(image.shape[:2], "labels" not in files))
    if "labels" in files:
        found.labels = read_plane(files["labels"], image).astype(np.int32)
    if "ignore" in files:
        found.ignored |= read_plane(files["ignore"], image) > 0
    if "classes" in files:
        found.classes = read_classes(files["classes"])
    if "points" in files and "labels" not in files:
        found.points = read_points(files["points"])
    if "compartments" in files:
        found.compartments = read_plane(files["compartments"], image)
        if found.compartments.max() > IN_EPITHELIUM:
            raise ValueError(f"{files['compartments']} may hold only 0 (unknown), 1 (other) and 2 (epithelium)")
    return [found]


def read_manifest(manifest: Path) -> Iterator[Annotated]:
    for number, row in enumerate(read_table(manifest), start=1):
        try:
            for annotated in read_row(row, manifest.parent):
                annotated.weight = positive_number(row, "weight", 1000) if row.get("weight") else 1
                yield annotated
        except (OSError, ValueError) as error:
            raise ValueError(f"{manifest}, row {number}: {error}") from error
