#!/usr/bin/python3
"""Times each operation against OpenCV on one thread, or else scikit-image. With --worst, on hostile images instead.

Run it on an idle machine, after scripts/test.sh.
"""

import argparse
import json
import math
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean, median

import cv2
import numpy as np
from harness import ROOT, make_slide, output_of
from numpy.typing import NDArray
from peers import peers_on

Pattern = NDArray[np.uint8]


def our_seconds(image: Path) -> dict[str, float]:
    seconds: dict[str, float] = json.loads(
        output_of([ROOT / "build/bench/steps_bench", ROOT / "bench/operations.yaml", image])
    )
    return seconds


def least_seconds(work: Callable[[], object]) -> float:
    """Like steps_bench, it repeats short work for about 20 ms."""
    first = timeit.timeit(work, number=1)
    return first if first > 0.3 else min(timeit.repeat(work, number=1, repeat=max(2, round(0.02 / first))))


def compare(folder: Path, side: int, rounds: int) -> None:
    slide = make_slide(folder, side, 0.5)
    peers = peers_on(slide)
    pairs = [
        (our_seconds(slide), {name: least_seconds(work) for name, (_, work) in peers.items()}) for _ in range(rounds)
    ]
    ratios = {name: median(theirs[name] / ours[name] for ours, theirs in pairs) for name in peers}
    print(f"{side} x {side} pixels\n{'step':<21}{'ours, ms':>10}{'times as fast':>15}  peer")
    for name, (peer, _) in peers.items():
        print(f"{name:<21}{1000 * median(ours[name] for ours, _ in pairs):10.2f}{ratios[name]:15.2f}  {peer}")
    for peer in sorted({peer for peer, _ in peers.values()}):
        mean = geometric_mean(ratios[name] for name in peers if peers[name][0] == peer)
        print(f"geometric mean against {peer}: {mean:.1f}")
    print(f"against all: {geometric_mean(ratios.values()):.1f}; the least: {min(ratios.values()):.2f}")


def spiral(side: int) -> Pattern:
    """Square rings, one pixel wide and apart, each cut and joined to the next."""
    y, x = np.ogrid[:side, :side]
    image: Pattern = np.where(np.minimum(np.minimum(x, y), side - 1 - np.maximum(x, y)) % 2 == 0, 255, 0).astype(
        np.uint8
    )
    rings = np.arange(0, side // 2 - 2, 2)
    image[rings + 1, rings], image[rings + 2, rings + 1] = 0, 255
    return image


PATTERNS: dict[str, Callable[[int], Pattern]] = {
    "noise": lambda side: np.random.default_rng(1).integers(0, 256, (side, side), np.uint8),
    "spiral": spiral,
    "checkerboard": lambda side: (np.indices((side, side)).sum(0) % 2 * 255).astype(np.uint8),
    "foreground": lambda side: np.full((side, side), 255, np.uint8),
}


def time_pattern(pattern: Pattern, folder: Path) -> dict[str, float]:
    """There is one seed, in the corner."""
    pixels = np.dstack([255 - pattern, np.full_like(pattern, 255), 255 - pattern])
    pixels[0, 0] = 0
    cv2.imwrite(str(folder / "pattern.tif"), pixels, [cv2.IMWRITE_TIFF_COMPRESSION, 1])
    return our_seconds(folder / "pattern.tif")


def describe_growth(pairs: list[list[dict[str, float]]], name: str) -> str:
    exponent = median(math.log(large[name] / small[name], 16) for small, large in pairs)
    return f"{1000 * median(large[name] for _, large in pairs):10.1f}{exponent:6.2f}"


def try_worst_cases(folder: Path, side: int, rounds: int) -> None:
    """An exponent of 1 is linear. A step that leaves the cache on the way shows more, without being worse."""
    print(f"ms at {side} x {side}, and the exponent of the growth from a sixteenth of the pixels")
    by_pattern = [
        [[time_pattern(draw(size), folder) for size in (side // 4, side)] for _ in range(rounds)]
        for draw in PATTERNS.values()
    ]
    print(f"{'step':<21}" + "".join(f"{name:>16}" for name in PATTERNS))
    for name in by_pattern[0][0][0]:
        print(f"{name:<21}" + "".join(describe_growth(pairs, name) for pairs in by_pattern))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--side", type=int, default=2048)
    parser.add_argument("--worst", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.worst:
            try_worst_cases(Path(scratch), arguments.side, arguments.rounds)
        else:
            compare(Path(scratch), arguments.side, arguments.rounds)
