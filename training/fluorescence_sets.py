#!/usr/bin/python3
"""Writes fluorescence.csv for training, and the manifest of what is left out. It follows open_sets.py."""

import argparse
from pathlib import Path

import cv2
import numpy as np
from fields import density_of
from manifest import Row, read_image, read_table
from open_sets import COLUMNS, rows_of, write_image, write_table
from staining import STAINS


def as_dna_channel(row: Row, out: Path) -> Row:
    """Crowded tissue is scarce in the open sets of fluorescence, so the hematoxylin of H&E stands in for it."""
    density = density_of(np.ascontiguousarray(read_image(Path(row["path"]), cv2.IMREAD_COLOR)[..., ::-1]))
    hematoxylin = np.maximum(density @ np.linalg.inv(STAINS)[:, 0], 0)
    signal = (hematoxylin / max(np.percentile(hematoxylin, 99.8), 0.3)) ** 1.3
    path = write_image(out / f"{Path(row['path']).stem}.dna.png", np.clip(240 * signal, 0, 255).astype(np.uint8))
    return row | {"path": path, "classes": "", "weight": f"{0.5 * float(row['weight']):.3f}"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, help="the folder that holds bsst265, dsb-fluorescence and nuinsseg")
    parser.add_argument("out", type=Path, help="the folder that open_sets.py has written")
    options = parser.parse_args()
    sets, out = options.sets.resolve(), options.out.resolve()
    real = rows_of(sets / "bsst265")
    left_out = real[::3]
    training = [row | {"weight": "5" if "tissue" in row["organ"] else "1.5"} for row in real if row not in left_out]
    training += [row | {"weight": "0.25"} for row in rows_of(sets / "dsb-fluorescence")]
    training += [
        as_dna_channel(row, out / "files") for row in read_table(out / "train.csv") if "nuinsseg" in row["labels"]
    ]
    write_table(out / "fluorescence.csv", COLUMNS, training)
    write_table(out / "left-out-bsst265.csv", [*COLUMNS, "organ"], left_out)


if __name__ == "__main__":
    main()
