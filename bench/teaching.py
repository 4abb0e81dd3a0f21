#!/usr/bin/python3
"""How well `fit` learns cell types from a few marks. docs/reference/correcting.md has the figures.

Each round marks random cells of each type on half of CRCHisto's fields, and scores `classify` on the other half.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import SHARED, SLIDEMILL, start
from scipy import spatial

FIELDS = SHARED / "data/labelled/crchisto"
TYPES = ["epithelial", "lymphoid", "stromal"]


def run(*words: str | Path) -> None:
    if start([SLIDEMILL, *words], quiet=True).wait() != 0:
        raise RuntimeError(f"slidemill has failed: {words}")


def balanced_accuracy(out: Path, column: str, points: pd.DataFrame) -> float:
    """Of the points that have a centroid within 4 um."""
    found = []
    for id, own in points.groupby("id"):
        objects = pd.read_csv(out / str(id) / "objects.csv")
        distances, rows = spatial.cKDTree(objects[["x", "y"]]).query(own[["x", "y"]])
        found.append(own.assign(is_right=objects[column].to_numpy()[rows] == own["class"])[distances * own["mpp"] < 4])
    return float(pd.concat(found).groupby("class")["is_right"].mean().mean())


def write_marks(out: Path, ids: list[str], marks: pd.DataFrame) -> None:
    for id in ids:
        features = [
            {
                "type": "Feature",
                "geometry": {"type": "Point", "coordinates": [x, y]},
                "properties": {"classification": name},
            }
            for x, y, name in marks[marks["id"] == id][["x", "y", "class"]].to_numpy()
        ]
        (out / id / "drawn").mkdir(exist_ok=True)
        (out / id / "drawn/marks.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--marks", type=int, default=30, help="for each type")
    parser.add_argument("--rounds", type=int, default=20)
    options = parser.parse_args()
    rows = pd.read_csv(FIELDS / "manifest.csv").itertuples()
    points = pd.concat([pd.read_csv(FIELDS / row.points).assign(id=Path(row.path).stem, mpp=row.mpp) for row in rows])
    points, ids, scores = points[points["class"].isin(TYPES)], sorted(set(points["id"])), []
    with tempfile.TemporaryDirectory() as name:
        out, model, classed = (Path(name, part) for part in ("out", "marks.model", "classed"))
        run("run", "cells", FIELDS / "manifest.csv", "-o", out, "--write", "table")
        for seed in range(options.rounds):
            is_marked = points["id"].isin(np.random.default_rng(seed).permutation(ids)[: len(ids) // 2])
            write_marks(out, ids, points[is_marked].groupby("class").sample(options.marks, random_state=seed))
            run("fit", out, "--annotations", "marks", "-o", model)
            run(
                "run",
                "classify",
                out,
                "-o",
                classed,
                "--set",
                f"phenotype.model={model}",
                "--write",
                "table",
                "--overwrite",
            )
            scores.append(
                [balanced_accuracy(classed, column, points[~is_marked]) for column in ("phenotype", "cell_type")]
            )
    for title, values in zip(("taught", "built in"), np.transpose(scores)):
        print(f"{title:<10}{values.mean():.3f}, from {values.min():.3f} to {values.max():.3f}")


if __name__ == "__main__":
    main()
