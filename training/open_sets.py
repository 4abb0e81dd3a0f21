#!/usr/bin/python3
"""Mends the openly licensed sets, and writes train.csv and the manifests of what is left out. See models/README.md."""

import argparse
import csv
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from fields import Pixels
from manifest import Row, read_image, read_table
from numpy.typing import NDArray
from scipy import ndimage
from snapping import snap_nuclei

COLUMNS = ["path", "mpp", "labels", "ignore", "classes", "weight"]
NUCLS_CLASSES = {
    "tumor_any": "epithelial",
    "sTIL": "lymphoid",
    "nonTIL_stromal": "stromal",
    "ductal_epithelium": "epithelial",
}
LEFT_OUT_ORGANS = ("human bladder", "human jejunum", "human lung", "human melanoma", "mouse femur")

# NuInsSeg has no cell types, but in these organs most nuclei of a fitting shape are of one.
ORGAN_CLASSES = {
    "epithelial": ("cardia", "kidney", "liver", "oesophagus", "pancreas", "pylorus", "rectum", "salivory", "tongue"),
    "lymphoid": ("spleen", "thymus"),
    "stromal": ("fat", "heart", "muscle", "umbilical"),
}


def rows_of(folder: Path) -> list[Row]:
    """With whole paths."""
    files = ("path", "labels", "ignore", "classes")
    return [
        {column: str(folder / cell) if column in files and cell else cell for column, cell in row.items()}
        for row in read_table(folder / "manifest.csv")
    ]


def write_table(path: Path, columns: list[str], rows: list[Row]) -> str:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, columns, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)
    return str(path)


def write_image(path: Path, image: NDArray[np.uint8 | np.uint16]) -> str:
    if not cv2.imwrite(str(path), image):
        raise OSError(f"{path} cannot be written")
    return str(path)


def moved(image: Pixels, right: float, down: float) -> Pixels:
    shift = np.array([[1, 0, right], [0, 1, down]])
    result: Pixels = cv2.warpAffine(
        image, shift, image.shape[1::-1], flags=cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REFLECT
    )
    return result


def guess_classes(row: Row) -> list[Row]:
    """From the organ and each nucleus's shape. Nuclei that fit no rule get no class."""
    usual = next((name for name, words in ORGAN_CLASSES.items() if any(word in row["group"] for word in words)), None)
    labels = read_image(Path(row["labels"]), cv2.IMREAD_UNCHANGED)
    guesses = []
    for number, box in enumerate(ndimage.find_objects(labels), start=1):
        if usual is None or box is None:
            continue
        pixels = np.argwhere(labels[box] == number) * float(row["mpp"])
        if len(pixels) < 100:
            continue
        width, length = 4 * np.sqrt(np.linalg.eigvalsh(np.cov(pixels.T)))  # of the ellipse, in microns
        is_cut = any(side.start == 0 or side.stop == size for side, size in zip(box, labels.shape))
        if usual == "stromal" or (width < 3.8 and length > 2.8 * width and not is_cut):
            guesses.append({"id": str(number), "class": "stromal"})
        elif width > 5.5 if usual == "epithelial" else length < min(7.5, 1.5 * width):
            guesses.append({"id": str(number), "class": usual})
    return guesses


def nuinsseg(source: Path, out: Path) -> tuple[list[Row], list[Row]]:
    """Its glass is dark grey, so each organ is white-balanced, and its images are moved onto their labels.

    Its nuclei have their usual size at 0.21 um.
    """
    organs = defaultdict(list)
    for row in rows_of(source):
        organs[row["group"]].append(row | {"mpp": "0.21"})
    for rows in organs.values():
        images = [read_image(Path(row["path"]), cv2.IMREAD_COLOR) for row in rows]
        glass = np.maximum(np.percentile(np.stack(images)[:, ::4, ::4], 99.7, axis=(0, 1, 2)), 135)
        for row, image in zip(rows, images):
            stem = out / Path(row["path"]).stem
            row["path"] = write_image(
                Path(f"{stem}.png"), moved(np.clip(image * (243 / glass), 0, 255).astype(np.uint8), -0.7, -0.3)
            )
            row["classes"] = write_table(Path(f"{stem}.csv"), ["id", "class"], guess_classes(row))
            # Organs with many fields, and fields with few nuclei, are drawn less often.
            count = len(np.unique(read_image(Path(row["labels"]), cv2.IMREAD_UNCHANGED))) - 1
            row["weight"] = f"{(20 / max(len(rows), 10)) ** 0.5 * np.clip(count / 40, 0.15, 1.5) ** 0.7:.3f}"
    everything = [row for rows in organs.values() for row in rows]
    return (
        [row for row in everything if row["group"] not in LEFT_OUT_ORGANS],
        [row | {"classes": ""} for row in everything if row["group"] in LEFT_OUT_ORGANS],
    )


def outline_all(row: Row, entries: list[Row], stem: Path) -> Row:
    """NuCLS's labels lie up and left of their nuclei, its outlines are loose, and most nuclei have only a box."""
    image = moved(read_image(Path(row["path"]), cv2.IMREAD_COLOR), -1.4, -1.6)
    ignored = read_image(Path(row["ignore"]), cv2.IMREAD_GRAYSCALE)
    boxes = {}
    for entry in entries:
        if entry["shape"] == "box":
            left, top, right, bottom = (int(entry[side]) for side in ("xmin", "ymin", "xmax", "ymax"))
            boxes[int(entry["id"])] = (left - 0.7, top - 0.7, right - 0.7, bottom - 0.7)
            ignored[max(top, 0) : bottom + 1, max(left, 0) : right + 1] = 0
    labels = snap_nuclei(
        image[..., ::-1], read_image(Path(row["labels"]), cv2.IMREAD_UNCHANGED).astype(np.int32), boxes
    )
    return row | {
        "path": write_image(Path(f"{stem}.png"), image),
        "labels": write_image(Path(f"{stem}.labels.png"), labels.astype(np.uint16)),
        "ignore": write_image(Path(f"{stem}.ignore.png"), ignored),
        "weight": "4.5",
    }


def nucls(source: Path, out: Path) -> tuple[list[Row], list[Row]]:
    """Its classes get our names. Every fifth patient is left out, and keeps the labels as they are."""
    rows = rows_of(source)
    left_out = sorted({row["group"] for row in rows})[2::5]
    kept = []
    for row in rows:
        entries, stem = read_table(Path(row["classes"])), out / Path(row["path"]).stem
        for entry in entries:
            entry["class"] = NUCLS_CLASSES.get(entry["super_class"]) or NUCLS_CLASSES.get(entry["class"], "")
        columns = ["id", "class", "shape", "xmin", "ymin", "xmax", "ymax"]
        row["classes"] = write_table(Path(f"{stem}.csv"), columns, entries)
        if row["group"] not in left_out:
            kept.append(outline_all(row, entries, stem))
    return kept, [row for row in rows if row["group"] in left_out]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, help="the folder that holds nuinsseg, nucls and dsb-colour")
    parser.add_argument("out", type=Path)
    options = parser.parse_args()
    sets, out = options.sets.resolve(), options.out.resolve()
    (out / "files").mkdir(parents=True, exist_ok=True)
    training = [row | {"weight": "0.8"} for row in rows_of(sets / "dsb-colour")]
    for mend in (nuinsseg, nucls):
        kept, left_out = mend(sets / mend.__name__, out / "files")
        training += kept
        write_table(out / f"left-out-{mend.__name__}.csv", COLUMNS, left_out)
    write_table(out / "train.csv", COLUMNS, training)


if __name__ == "__main__":
    main()
