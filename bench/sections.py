#!/usr/bin/python3
"""`register` on real sections with landmarks, and on unrelated tissue.

docs/reference/serial-sections.md has the figures.
"""

import argparse
import io
import itertools
import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pandas as pd
import tifffile
from harness import SHARED, SLIDEMILL, measure, output_of, start
from numpy.typing import NDArray
from scipy import interpolate
from shapely import geometry

Array = NDArray[Any]
SERIAL = SHARED / "data/labelled/serial"
MPP = 3.48
CHANGES: dict[str, dict[str, float]] = {
    "plain": {},
    "37 degrees": {"degrees": 37},
    "90 degrees": {"degrees": 90},
    "180 degrees": {"degrees": 180},
    "flipped": {"mirror": -1},
    "half the scale": {"zoom": 0.5},
    "a fifth cut off": {"kept": 0.8},
}


def read_section(stain: str) -> tuple[Array, Array]:
    points = pd.read_csv(SERIAL / f"points/lung-lesion-3_{stain}.csv").sort_values("class")
    return cv2.imread(str(SERIAL / f"images/lung-lesion-3_{stain}.jpg")), points[["x", "y"]].to_numpy()


def with_ones(points: Array) -> Array:
    return np.column_stack([points, np.ones(len(points))])


def changed(
    image: Array, points: Array, degrees: float = 0, mirror: float = 1, zoom: float = 1, kept: float = 1
) -> tuple[Array, Array]:
    """The landmarks that are cut off become NaN."""
    image = image[:, : round(kept * image.shape[1])]
    points = np.where(points[:, :1] < image.shape[1], points, np.nan)
    matrix = cv2.getRotationMatrix2D((0, 0), degrees, 1) * (mirror, 1, 0)
    corners = with_ones(np.array(list(itertools.product((0, image.shape[1] - 1), (0, image.shape[0] - 1))))) @ matrix.T
    matrix[:, 2] = -corners.min(0)
    image = cv2.warpAffine(image, matrix, np.round(np.ptp(corners, axis=0) + 1).astype(int), borderValue=(255,) * 3)
    return cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA), (
        with_ones(points - 0.5) @ matrix.T + 0.5
    ) * zoom


def to_section(file: Path, points: Array) -> Array:
    map = json.loads(file.read_text())
    axes = [map["origin"][i] + map["spacing"][i] * np.arange(map[count]) for i, count in ((1, "rows"), (0, "columns"))]
    places = np.reshape(map["places"], (map["rows"], map["columns"], 2))
    return np.array(interpolate.interpn(axes, places, points[:, ::-1], bounds_error=False, fill_value=None))


def register(rows: list[tuple[Path, float, str]], folder: Path) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=["path", "mpp", "block"]).rename_axis("id")
    table.to_csv(folder / "sections.csv")
    start([SLIDEMILL, "register", folder / "sections.csv", "-o", folder / "out"], quiet=True).wait()
    return pd.read_csv(folder / "out/registration.csv")


def print_landmarks(folder: Path, changes: list[str]) -> None:
    """The ratio is to the median error of the affine map that fits the landmarks best."""
    fixed = read_section("He")[1]
    rows, truths = [(SERIAL / "images/lung-lesion-3_He.jpg", MPP, "lung")], []
    for stain, change in itertools.product(("CD31", "Ki67"), changes):
        image, points = read_section(stain)
        image, points = changed(image, points, **CHANGES[change])
        cv2.imwrite(str(folder / f"{len(rows)}.png"), image)
        rows.append((folder / f"{len(rows)}.png", MPP / CHANGES[change].get("zoom", 1), "lung"))
        truths.append((stain, change, points))
    table = register(rows, folder)
    for i, (stain, change, points) in enumerate(truths, start=1):
        if table["status"][i] != "ok":
            print(stain, change, table["message"][i])
            continue
        own = read_section(stain)[1]
        affine = with_ones(fixed) @ np.linalg.lstsq(with_ones(fixed), own, rcond=None)[0]
        best = MPP * np.median(np.linalg.norm(affine - own, axis=1))
        error = rows[i][1] * np.nanmedian(
            np.linalg.norm(to_section(folder / f"out/{i}.transform.json", fixed) - points, axis=1)
        )
        plain = to_section(folder / f"out/{i - changes.index(change)}.transform.json", fixed)
        plain_error = MPP * np.median(np.linalg.norm(plain - own, axis=1)[~np.isnan(points[:, 0])])
        print(
            f"{stain} {change:<16}{error:5.1f} um, {error / best:.2f} of the affine map's, "
            f"{error / plain_error:.2f} of the plain pair's at those landmarks; error_um {table['error_um'][i]:.0f}"
        )


def print_unrelated(folder: Path) -> None:
    """Fields of several organs, and cut to discs in every second pair, since a shared outline must prove nothing."""
    fields = [
        *sorted(SHARED.glob("data/labelled/wsss4luad/images/*"))[::4],
        *sorted(SHARED.glob("data/nuclei/*.jpg"))[::3],
    ]
    fields += [
        *sorted(SHARED.glob("data/labelled/glas/images/*")),
        *sorted(SHARED.glob("data/labelled/her2/images/*"))[:2],
    ]
    rows = []
    for i, path in enumerate(fields[:40]):
        image = cv2.resize(cv2.imread(str(path)), (600, 600), interpolation=cv2.INTER_AREA)
        if i // 2 % 2 == 1:
            image[np.hypot(*np.indices((600, 600)) - 300) > 270] = 243
        cv2.imwrite(str(folder / f"{i}.png"), image)
        rows.append((folder / f"{i}.png", 4.0, str(i // 2)))
    pairs = register(rows, folder)[1::2]
    evidence = pairs["message"].str.extract(r"evidence (-?[\d.]+)")[0].astype(float)
    print(
        f"{(pairs['status'] == 'ok').sum()} of {len(pairs)} pairs are ok; the others' evidence:",
        sorted(evidence.dropna()),
    )


def print_large(folder: Path) -> None:
    """Two of the real sections, enlarged to 100,000 pixels. Only the pyramid's small levels show them."""
    sys.path.append(str(SHARED / "tools"))
    import svs

    for stain in ("He", "Ki67"):
        image = read_section(stain)[0][..., ::-1]
        width, height = 102400, round(102400 * image.shape[0] / image.shape[1] / 64) * 64
        filler = svs.encode(cv2.resize(image, (svs.TILE, svs.TILE)))
        levels = [svs.repeat(filler, width // factor, height // factor) for factor in (1, 4)]
        levels += [svs.encode(cv2.resize(image, (width // factor, height // factor))) for factor in (16, 64)]
        svs.write(folder / f"{stain}.svs", levels, svs.aperio("AppMag = 40|MPP = 0.25"))
    (folder / "m.csv").write_text("path,block\nHe.svs,1\nKi67.svs,1\n")
    print(measure([SLIDEMILL, "register", folder / "m.csv", "-o", folder / "out"]))


def count_in_regions(folder: Path, pipeline: str, size: tuple[int, ...], rows: list[tuple[Path, float]]) -> None:
    """The reference gets four regions, and the manual's commands give the table."""
    x, y = (np.linspace(0.2 * side, 0.8 * side, 3) for side in size)
    boxes = {f"R{i}{j}": geometry.box(x[i], y[j], x[i + 1], y[j + 1]) for i, j in np.ndindex(2, 2)}
    features = [
        {"type": "Feature", "geometry": geometry.mapping(box), "properties": {"classification": name}}
        for name, box in boxes.items()
    ]
    (folder / "r.geojson").write_text(json.dumps(features))
    lines = [f"{path},{mpp},B,{path.stem[-4:]},{'' if i else 'r.geojson'}" for i, (path, mpp) in enumerate(rows)]
    (folder / "m.csv").write_text("\n".join(["path,mpp,block,marker,roi", *lines]))
    measure([SLIDEMILL, "register", folder / "m.csv", "-o", folder / f"for-{pipeline}"])
    measure([SLIDEMILL, "run", pipeline, folder / f"for-{pipeline}/manifest.csv", "-o", folder / pipeline, "--quiet"])
    text = output_of([SLIDEMILL, "summarize", folder / pipeline, "--by", "block,region_class", "--across", "marker"])
    print(pd.read_csv(io.StringIO(text), index_col=1).filter(regex=r"^\w+\.(objects|stained_share)$"))


def print_regions(folder: Path) -> None:
    """The stained area on the real sections, and the cells on a made copy of a Ki-67 slide that is turned and bent."""
    images = [(SERIAL / f"images/lung-lesion-3_{stain}.jpg", MPP) for stain in ("He", "CD31", "Ki67")]
    count_in_regions(folder, "stained-area", read_section("He")[0].shape[1::-1], images)
    measure(
        [
            SLIDEMILL,
            "run",
            "convert",
            SHARED / "data/slides/OS-2-Ki67-vsi.ome.tif",
            "-o",
            folder,
            "--set",
            "resolution=0.5um",
        ]
    )
    image = tifffile.imread(next(folder.glob("*/image.tif")), key=0)[..., ::-1]
    y, x = np.indices(image.shape[:2], np.float32)
    bent = cv2.remap(image, x + 12 * np.sin(y / 200), y + 12 * np.cos(x / 170), cv2.INTER_CUBIC, borderValue=(255,) * 3)
    cv2.imwrite(str(folder / "real.png"), image)
    cv2.imwrite(str(folder / "made.png"), changed(bent, np.zeros((1, 2)), degrees=37)[0])
    count_in_regions(folder, "cells-ihc", image.shape[1::-1], [(folder / "real.png", 0.5), (folder / "made.png", 0.5)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    reports: dict[str, Callable[[Path], None]] = {
        "plain": lambda folder: print_landmarks(folder, ["plain"]),
        "changed": lambda folder: print_landmarks(folder, list(CHANGES)),
        "unrelated": print_unrelated,
        "large": print_large,
        "regions": print_regions,
    }
    parser.add_argument("what", choices=reports)
    with tempfile.TemporaryDirectory() as name:
        reports[parser.parse_args().what](Path(name))
