#!/usr/bin/python3
"""`tma` on the overviews of real arrays, without a map. docs/reference/microarrays.md has the figures."""

import re
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from harness import SHARED, SLIDEMILL, start
from scipy import optimize, spatial

ARRAYS = SHARED / "data/labelled/tma"


def place_of(name: str) -> complex | None:
    match = re.fullmatch(r"([A-Z])(\d+)", name)
    return complex(int(match[2]), ord(match[1])) if match else None


def score(marked: pd.DataFrame, found: pd.DataFrame, mpp: float) -> Counter[str]:
    """Two cores lie side by side if they are at most 1.25 times as far apart as is usual, and no third is
    nearer to both, which rules out diagonals."""
    points = marked[["x", "y"]].to_numpy()
    microns = mpp * spatial.distance.cdist(points, found[["x", "y"]])
    pairs = zip(*optimize.linear_sum_assignment(np.minimum(microns, 501)))
    places = {i: place_of(found["core"].iloc[j]) for i, j in pairs if microns[i, j] <= 500}
    apart = spatial.distance.cdist(points, points)
    near = np.argwhere(np.triu(apart <= 1.25 * np.median(np.sort(apart)[:, 1]), 1))
    beside = [(places.get(i), places.get(j)) for i, j in near if np.maximum(apart[i], apart[j]).min() >= apart[i, j]]
    steps = [abs(a - b) for a, b in beside if a is not None and b is not None]
    named = sum(place is not None for place in places.values())
    extra = len(found) - len(places)
    return Counter(
        marked=len(points), found=len(places), extra=extra, named=named, pairs=len(steps), neighbours=steps.count(1)
    )


def main() -> None:
    total: Counter[str] = Counter()
    for row in pd.read_csv(ARRAYS / "manifest.csv").itertuples():
        with tempfile.TemporaryDirectory() as out:
            began = time.monotonic()
            start([SLIDEMILL, "tma", ARRAYS / row.path, "--mpp", str(row.mpp), "-o", out], quiet=True).wait()
            seconds = time.monotonic() - began
            cores = pd.read_csv(Path(out, "cores.csv"))
        counts = score(pd.read_csv(ARRAYS / row.points), cores[cores["status"] == "present"], row.mpp)
        print(f"{Path(row.path).stem:<18}{seconds:5.2f} s", dict(counts))
        total += counts
    shares = (("found", "marked"), ("extra", "marked"), ("named", "found"), ("neighbours", "pairs"))
    print(", ".join(f"{part} {total[part] / total[whole]:.2%} of {total[whole]}" for part, whole in shares))


if __name__ == "__main__":
    main()
