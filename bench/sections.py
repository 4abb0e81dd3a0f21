#!/usr/bin/python3
"""`register` on real sections with landmarks, and on unrelated tissue. docs/serial-sections.md has the figures."""

import argparse
import itertools
import json
import tempfile
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pandas as pd
from harness import SHARED, SLIDEMILL, start
from numpy.typing import NDArray
from scipy import interpolate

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


def changed(image: Array, points: Array, degrees: float = 0, mirror: float = 1, zoom: float = 1, kept: float = 1) -> tuple[Array, Array]:
    """The landmarks that are cut off become NaN."""
    image = image[:, : round(kept * image.shape[1])]
    points = np.where(points[:, :1] < image.shape[1], points, np.nan)
    matrix = cv2.getRotationMatrix2D((0, 0), degrees, 1) * (mirror, 1, 0)
    corners = with_ones(np.array(list(itertools.product((0, image.shape[1] - 1), (0, image.shape[0] - 1))))) @ matrix.T
    matrix[:, 2] = -corners.min(0)
    image = cv2.warpAffine(image, matrix, np.round(np.ptp(corners, axis=0) + 1).astype(int), borderValue=(255,) * 3)
    return cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA), (with_ones(points - 0.5) @ matrix.T + 0.5) * zoom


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
        image, points = changed(*read_section(stain), **CHANGES[change])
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
        error = rows[i][1] * np.nanmedian(np.linalg.norm(to_section(folder / f"out/{i}.transform.json", fixed) - points, axis=1))
        plain = to_section(folder / f"out/{i - changes.index(change)}.transform.json", fixed)
        plain_error = MPP * np.median(np.linalg.norm(plain - own, axis=1)[~np.isnan(points[:, 0])])
        print(
            f"{stain} {change:<16}{error:5.1f} um, {error / best:.2f} of the affine map's, "
            f"{error / plain_error:.2f} of the plain pair's at those landmarks; error_um {table['error_um'][i]:.0f}"
        )


def print_unrelated(folder: Path) -> None:
    """Fields of several organs, and cut to discs in every second pair, since a shared outline must prove nothing."""
    fields = [*sorted(SHARED.glob("data/labelled/wsss4luad/images/*"))[::4], *sorted(SHARED.glob("data/nuclei/*.jpg"))[::3]]
    fields += [*sorted(SHARED.glob("data/labelled/glas/images/*")), *sorted(SHARED.glob("data/labelled/her2/images/*"))[:2]]
    rows = []
    for i, path in enumerate(fields[:40]):
        image = cv2.resize(cv2.imread(str(path)), (600, 600), interpolation=cv2.INTER_AREA)
        if i // 2 % 2 == 1:
            image[np.hypot(*np.indices((600, 600)) - 300) > 270] = 243
        cv2.imwrite(str(folder / f"{i}.png"), image)
        rows.append((folder / f"{i}.png", 4.0, str(i // 2)))
    pairs = register(rows, folder)[1::2]
    evidence = pairs["message"].str.extract(r"evidence (-?[\d.]+)")[0].astype(float)
    print(f"{(pairs['status'] == 'ok').sum()} of {len(pairs)} pairs are ok; the others' evidence:", sorted(evidence.dropna()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["plain", "changed", "unrelated"])
    what = parser.parse_args().what
    with tempfile.TemporaryDirectory() as name:
        if what == "unrelated":
            print_unrelated(Path(name))
        else:
            print_landmarks(Path(name), list(CHANGES) if what == "changed" else ["plain"])
