#!/usr/bin/python3
"""The mean AJI of `nuclei` and `nuclei-net` on labelled fields, as they are and altered in five ways."""

import argparse
import csv
import json
import tempfile
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from harness import SHARED, SLIDEMILL, output_of
from numpy.typing import NDArray

Image = NDArray[np.uint8]
Field = tuple[Image, Image, float]  # pixels, labels, microns per pixel
Change = Callable[[Image, Image, float], Field]


def stained(factor: float) -> Change:
    return lambda image, labels, mpp: ((255 * (image / 255) ** factor).round().astype(np.uint8), labels, mpp)


def resampled(wanted: float) -> Change:
    def change(image: Image, labels: Image, mpp: float) -> Field:
        size = [round(side * mpp / wanted) for side in labels.shape[::-1]]
        smooth = cv2.INTER_AREA if wanted > mpp else cv2.INTER_CUBIC
        exact = cv2.INTER_NEAREST_EXACT
        return cv2.resize(image, size, interpolation=smooth), cv2.resize(labels, size, interpolation=exact), wanted

    return change


def as_jpeg(image: Image, labels: Image, mpp: float) -> Field:
    return cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 50])[1], cv2.IMREAD_COLOR), labels, mpp


CHANGES = {
    "density x 0.7": stained(0.7),
    "density x 1.3": stained(1.3),
    "0.35 um": resampled(0.35),
    "0.6 um": resampled(0.6),
    "JPEG at 50": as_jpeg,
}


def altered(manifest: Path, change: Change, folder: Path) -> Path:
    lines = ["path,mpp,labels"]
    for i, row in enumerate(csv.DictReader(manifest.read_text().splitlines())):
        image, labels = (
            cv2.imread(str(manifest.parent / row[key]), cv2.IMREAD_UNCHANGED) for key in ("path", "labels")
        )
        image, labels, mpp = change(image, labels, float(row["mpp"]))
        cv2.imwrite(str(folder / f"{i}.tif"), image, [cv2.IMWRITE_TIFF_COMPRESSION, 1])
        cv2.imwrite(str(folder / f"{i}.png"), labels)
        lines.append(f"{i}.tif,{mpp},{i}.png")
    (folder / "manifest.csv").write_text("\n".join(lines))
    return folder / "manifest.csv"


def print_row(name: str, manifest: Path) -> None:
    reports = [
        json.loads(output_of([SLIDEMILL, "evaluate", one, manifest, "--json"])) for one in ("nuclei", "nuclei-net")
    ]
    print(f"{name:<16}" + "".join(f"{report['mean']['aji']:>12.4f}" for report in reports), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path, nargs="?", default=SHARED / "data/nuclei/manifest.csv")
    manifest = parser.parse_args().manifest
    print(f"{'':<16}{'nuclei':>12}{'nuclei-net':>12}")
    print_row("as they are", manifest)
    with tempfile.TemporaryDirectory() as folder:
        for name, change in CHANGES.items():
            print_row(name, altered(manifest, change, Path(folder)))


if __name__ == "__main__":
    main()
