#!/usr/bin/python3
"""Mends the openly licensed sets, and writes a manifest of each, and of what is left out.

See docs/reference/model-card.md.
"""

import argparse
import csv
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from fields import FIELD_MPP, IN_EPITHELIUM, OTHER, UNKNOWN, Annotated, Pixels, Point
from manifest import FILE_COLUMNS, Row, read_image, read_row, read_table
from numpy.typing import NDArray
from scipy import ndimage
from snapping import snap_nuclei

COLUMNS = [*FILE_COLUMNS, "mpp", "weight"]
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
ORGANS_WITHOUT_EPITHELIUM = (
    "brain",
    "cerebellum",
    "epiglottis",
    "fat",
    "heart",
    "muscle",
    "spleen",
    "thymus",
    "umbilical",
)

# These are model-labelled, by sight: the numbers of fields that are all epithelium or have none, and in each field of
# the mouth a box of squamous epithelium, or of keratin without nuclei, as left, top, right and bottom in hundredths.
FIELDS_OF_EPITHELIUM = {
    "human oesophagus": (1, 3, 6, 7, *range(10, 17), 18, *range(22, 26), 27, 29, 30, 34, 35, 36, *range(38, 42), 48)
}
FIELDS_WITHOUT_EPITHELIUM = {
    "human oesophagus": (4, 5, 9, 17, 21, 26, 31, 32, 33, *range(43, 48)),
    "human tongue": (1, 2, 3, 6, 8, 9, *range(11, 15), 16, *range(18, 25), 26, 29, 30, *range(32, 37), 38, 39, 40),
}
BOXES_OF_EPITHELIUM = {
    1: (0, 0, 30, 100),
    8: (30, 10, 90, 90),
    9: (42, 0, 85, 100),
    10: (0, 30, 100, 85),
    11: (0, 40, 65, 80),
    12: (40, 65, 80, 100),
    13: (15, 60, 90, 100),
    15: (35, 35, 55, 80),
    23: (10, 0, 100, 65),
    24: (0, 0, 100, 85),
    25: (0, 30, 70, 85),
    26: (10, 40, 100, 100),
    27: (0, 30, 100, 100),
    28: (0, 25, 100, 100),
    29: (0, 50, 65, 100),
    30: (0, 10, 100, 80),
    401: (0, 15, 65, 70),
    402: (20, 35, 100, 100),
    403: (0, 40, 100, 100),
    404: (0, 35, 100, 100),
}

BOXES_OF_KERATIN = {1: (50, 42, 68, 66), 11: (0, 0, 100, 20), 14: (0, 0, 22, 75), 15: (72, 0, 100, 55)}
TCGA_OF_EPITHELIUM = (3, 6, 18, 20, 21, 25, 27, 29, 30, 42)
TCGA_WITHOUT_EPITHELIUM = (0, 2, 9, 10, 11, 14, 15, 17, 19, 22, 24, 28, 31, 32, 34, 36, 38, 39, 40, 49)

# The names of the unlabelled tiles of colon tell their tissue: fat, debris, lymphocytes, mucus, muscle and stroma.
TILES_WITHOUT_EPITHELIUM = ("nct_ADI", "nct_DEB", "nct_LYM", "nct_MUC", "nct_MUS", "nct_STR")


def rows_of(folder: Path) -> list[Row]:
    """With whole paths."""
    files = (*FILE_COLUMNS, "regions")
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


def guess_classes(field: Annotated, organ: str) -> dict[int, str]:
    """From the organ and each nucleus's shape. Nuclei that fit no rule get no class."""
    usual = next((name for name, words in ORGAN_CLASSES.items() if any(word in organ for word in words)), None)
    labels, guesses = field.labels, {}
    for number, box in enumerate(ndimage.find_objects(labels), start=1):
        if usual is None or box is None:
            continue
        pixels = np.argwhere(labels[box] == number) * field.mpp
        if len(pixels) < 100:
            continue
        width, length = 4 * np.sqrt(np.linalg.eigvalsh(np.cov(pixels.T)))  # of the ellipse, in microns
        is_cut = any(side.start == 0 or side.stop == size for side, size in zip(box, labels.shape))
        if usual == "stromal" or (width < 3.8 and length > 2.8 * width and not is_cut):
            guesses[number] = "stromal"
        elif width > 5.5 if usual == "epithelial" else length < min(7.5, 1.5 * width):
            guesses[number] = usual
    return guesses


def read(row: Row) -> Annotated:
    return read_row(row, Path())[0]


def number_of(row: Row) -> int:
    """The number that ends the name of its file."""
    return int(Path(row["path"]).stem.rpartition("_")[2])


def everywhere(value: int, field: Annotated) -> Pixels:
    return np.full(field.labels.shape, value, np.uint8)


def compartments_by_nuclei(field: Annotated, is_complete: bool) -> Pixels:
    """Epithelium is where nearly all nuclei nearby are epithelial. In a complete field, it is nowhere else."""
    points = list(field.points)
    for number, box in enumerate(ndimage.find_objects(field.labels), start=1):
        if box is not None and number in field.classes:
            y, x = ((side.start + side.stop) / 2 for side in box)
            points.append(Point(x, y, field.classes[number]))
    marks = np.zeros((2, *field.labels.shape), np.float32)  # of the other nuclei, and of the epithelial ones
    for x, y, name in points:
        marks[int(name == "epithelial"), min(int(y), marks.shape[1] - 1), min(int(x), marks.shape[2] - 1)] = 1
    other, epithelial = (cv2.GaussianBlur(one, (0, 0), 6 / field.mpp) for one in marks)
    to_other, to_epithelial = (
        field.mpp * np.minimum(cv2.distanceTransform((one == 0).astype(np.uint8), cv2.DIST_L2, 5), 1e4) for one in marks
    )
    compartments = everywhere(UNKNOWN, field)
    compartments[(other > 6 * epithelial) & (to_other < 7)] = OTHER
    if is_complete:
        compartments[(to_epithelial > 20) & (~field.ignored | bool(field.points))] = OTHER
    compartments[(epithelial > 2 * other) & (to_epithelial < 7)] = IN_EPITHELIUM
    return compartments


def guess_tissue(field: Annotated, organ: str, row: Row) -> None:
    """Sets the classes and the compartments of a field of NuInsSeg."""
    field.classes = guess_classes(field, organ)

    def is_among(numbers: dict[str, tuple[int, ...]]) -> bool:
        return organ in numbers and number_of(row) in numbers[organ]

    if is_among(FIELDS_OF_EPITHELIUM):
        field.classes = dict.fromkeys(np.unique(field.labels)[1:].tolist(), "epithelial")
        field.compartments = everywhere(IN_EPITHELIUM, field)
    elif is_among(FIELDS_WITHOUT_EPITHELIUM) or any(word in organ for word in ORGANS_WITHOUT_EPITHELIUM):
        field.classes = {number: name for number, name in field.classes.items() if name != "epithelial"}
        field.compartments = everywhere(OTHER, field)
    else:
        field.compartments = compartments_by_nuclei(field, False)


def nuinsseg(rows: list[Row]) -> Iterator[Annotated]:
    """Its glass is dark grey, so each organ is white-balanced, and its images are moved onto their labels.

    Its nuclei have their usual size at 0.21 um.
    """
    for organ in sorted({row["group"] for row in rows}):
        own_rows = [row for row in rows if row["group"] == organ]
        fields = [read(row | {"mpp": "0.21"}) for row in own_rows]
        pixels = np.stack([field.image[::4, ::4] for field in fields])
        glass = np.maximum(np.percentile(pixels, 99.7, axis=(0, 1, 2)), 135)
        for row, field in zip(own_rows, fields):
            field.image = moved(np.clip(field.image * (243 / glass), 0, 255).astype(np.uint8), -0.7, -0.3)
            guess_tissue(field, organ, row)
            # Organs with many fields, and fields with few nuclei, are drawn less often.
            count = len(np.unique(field.labels)) - 1
            field.weight = (20 / max(len(fields), 10)) ** 0.5 * np.clip(count / 40, 0.15, 1.5) ** 0.7
            yield field


def nucls_classes(row: Row) -> list[Row]:
    """Its table of nuclei, with our names for the classes."""
    return [
        entry | {"class": NUCLS_CLASSES.get(entry["super_class"]) or NUCLS_CLASSES.get(entry["class"], "")}
        for entry in read_table(Path(row["classes"]))
    ]


def nucls(row: Row) -> Annotated:
    """Its labels lie up and left of their nuclei, its outlines are loose, and most nuclei have only a box."""
    field, entries, boxes = read(row), nucls_classes(row), {}
    field.image = moved(field.image, -1.4, -1.6)
    for entry in entries:
        if entry["shape"] == "box":
            left, top, right, bottom = (int(entry[side]) for side in ("xmin", "ymin", "xmax", "ymax"))
            boxes[int(entry["id"])] = (left - 0.7, top - 0.7, right - 0.7, bottom - 0.7)
            field.ignored[max(top, 0) : bottom + 1, max(left, 0) : right + 1] = False
    field.labels = snap_nuclei(field.image, field.labels, boxes)
    field.classes = {int(entry["id"]): entry["class"] for entry in entries if entry["class"]}
    field.compartments = compartments_by_nuclei(field, True)
    return field


def with_points(row: Row, is_complete: bool) -> Annotated:
    field = read(row)
    field.compartments = compartments_by_nuclei(field, is_complete)
    return field


def with_regions(row: Row) -> Annotated:
    """EBHI and OCDC number their regions as we do."""
    return read(row | {"compartments": row["regions"]})


def wsss4luad(row: Row) -> Annotated:
    """Its background is all that is white. Gaps of under 12 um go to the tissue around them."""
    tumour, background = 1, 4
    field, regions = read(row), read_image(Path(row["regions"]), cv2.IMREAD_UNCHANGED)
    is_white = regions == background
    nearest = ndimage.distance_transform_edt(is_white, return_distances=False, return_indices=True)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (13, 13))
    is_wide = cv2.morphologyEx(is_white.astype(np.uint8), cv2.MORPH_OPEN, disc) > 0
    field.compartments = np.where((regions[tuple(nearest)] == tumour) & ~is_wide, IN_EPITHELIUM, OTHER).astype(np.uint8)
    field.compartments[regions == 0] = UNKNOWN
    return field


def within(box: tuple[int, int, int, int], field: Annotated) -> tuple[slice, slice]:
    left, top, right, bottom = np.multiply(box, 2 * field.labels.shape[::-1]) // 100
    return slice(top, bottom), slice(left, right)


def unlabelled(row: Row) -> Annotated:
    field, name = read(row), Path(row["path"]).name
    if name.startswith(TILES_WITHOUT_EPITHELIUM):
        field.compartments = everywhere(OTHER, field)
    if row["source"] == "tcga":
        field.weight = 2
        if number_of(row) in TCGA_OF_EPITHELIUM + TCGA_WITHOUT_EPITHELIUM:
            field.compartments = everywhere(IN_EPITHELIUM if number_of(row) in TCGA_OF_EPITHELIUM else OTHER, field)
    if row["source"] == "rahman-oral":
        field.compartments = everywhere(UNKNOWN, field)
        if number_of(row) in BOXES_OF_EPITHELIUM:
            field.compartments[within(BOXES_OF_EPITHELIUM[number_of(row)], field)] = IN_EPITHELIUM
        if number_of(row) in BOXES_OF_KERATIN:
            field.ignored[within(BOXES_OF_KERATIN[number_of(row)], field)] = False
    return field


def bsst265(row: Row) -> Annotated:
    field = read(row)
    field.weight = 4 if "tissue" in row["organ"] else 1
    return field


def write_field(field: Annotated, out: Path, stem: str) -> Row:
    """No finer than training needs, so that the sets are small to carry to a GPU."""
    mpp = max(field.mpp, FIELD_MPP)
    size = [round(side * field.mpp / mpp) for side in field.labels.shape[::-1]]
    is_gray = (field.image == field.image[..., :1]).all()  # and perhaps too dim for JPEG
    image = field.image[..., 0] if is_gray else field.image[..., ::-1]
    row = {"mpp": str(mpp), "weight": f"{field.weight:.3f}", "path": f"{stem}.png" if is_gray else f"{stem}.jpg"}
    write_image(out / row["path"], cv2.resize(image, size, interpolation=cv2.INTER_AREA))
    planes: dict[str, NDArray[Any] | None] = {"compartments": field.compartments}
    if not field.ignored.all():
        planes |= {"labels": field.labels.astype(np.uint16), "ignore": 255 * field.ignored.astype(np.uint8)}
    for column, plane in planes.items():
        if plane is not None and (plane.any() or column == "labels"):
            row[column] = f"{stem}.{column}.png"
            write_image(out / row[column], cv2.resize(plane, size, interpolation=cv2.INTER_NEAREST_EXACT))
    tables = {
        "classes": [{"id": str(number), "class": name} for number, name in field.classes.items()],
        "points": [
            {"x": f"{x * field.mpp / mpp:.1f}", "y": f"{y * field.mpp / mpp:.1f}", "class": name}
            for x, y, name in field.points
        ],
    }
    for column, entries in tables.items():
        if entries:
            row[column] = f"{stem}.{column}.csv"
            write_table(out / row[column], list(entries[0]), entries)
    return row


def write_set(out: Path, name: str, fields: Iterable[Annotated]) -> None:
    (out / name).mkdir(parents=True, exist_ok=True)
    write_table(out / f"{name}.csv", COLUMNS, [write_field(one, out, f"{name}/{i}") for i, one in enumerate(fields)])


def split(rows: list[Row], column: str, left_out: Container[str]) -> tuple[list[Row], list[Row]]:
    return [row for row in rows if row[column] not in left_out], [row for row in rows if row[column] in left_out]


def every_fifth(rows: list[Row], column: str) -> list[str]:
    return sorted({row[column] for row in rows})[2::5]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, help="the folder that holds the sets of the model card")
    parser.add_argument("out", type=Path)
    options = parser.parse_args()
    sets, out = options.sets.resolve(), options.out.resolve()

    kept, left_out = split(rows_of(sets / "nuinsseg"), "group", LEFT_OUT_ORGANS)
    write_set(out, "nuinsseg", nuinsseg(kept))
    write_set(out, "left-out-nuinsseg", (replace(field, classes={}, compartments=None) for field in nuinsseg(left_out)))

    patients = every_fifth(rows_of(sets / "nucls"), "group")
    kept, left_out = split(rows_of(sets / "nucls"), "group", patients)
    write_set(out, "nucls", map(nucls, kept))
    for i, row in enumerate(left_out):
        columns = ["id", "class", "shape", "xmin", "ymin", "xmax", "ymax"]
        row["classes"] = write_table(out / f"nucls/left-out-{i}.csv", columns, nucls_classes(row))
    write_table(out / "left-out-nucls.csv", COLUMNS, left_out)
    kept, _ = split(rows_of(sets / "brca-m2c"), "group", patients)
    write_set(out, "brca-m2c", (with_points(row, True) for row in kept))
    write_set(out, "brecahad", (with_points(row, False) for row in rows_of(sets / "brecahad")))

    # WSSS4LUAD names no patients. Its regions are scored as they are, without the background.
    for name, column, mend, values in (
        ("ebhi", "group", with_regions, (UNKNOWN, OTHER, IN_EPITHELIUM)),
        ("wsss4luad", "path", wsss4luad, (UNKNOWN, IN_EPITHELIUM, OTHER, OTHER, UNKNOWN)),
    ):
        kept, left_out = split(rows_of(sets / name), column, every_fifth(rows_of(sets / name), column))
        write_set(out, name, map(mend, kept))
        for i, row in enumerate(left_out):
            regions = np.array(values, np.uint8)[read_image(Path(row["regions"]), cv2.IMREAD_UNCHANGED)]
            row["regions"] = write_image(out / f"{name}/left-out-{i}.png", regions)
        write_table(out / f"left-out-{name}.csv", ["path", "mpp", "regions"], left_out)
    classes = [{"value": str(OTHER), "class": "stroma"}, {"value": str(IN_EPITHELIUM), "class": "epithelium"}]
    write_table(out / "regions.csv", ["value", "class"], classes)

    rows = rows_of(sets / "bsst265")
    kept, left_out = split(rows, "path", [row["path"] for row in rows[::3]])
    write_set(out, "bsst265", map(bsst265, kept))
    write_table(out / "left-out-bsst265.csv", [*COLUMNS, "organ"], left_out)
    for name, mend in (
        ("ocdc", with_regions),
        ("unlabelled", unlabelled),
        ("dsb-colour", read),
        ("dsb-fluorescence", read),
    ):
        write_set(out, name, map(mend, rows_of(sets / name)))


if __name__ == "__main__":
    main()
