#!/usr/bin/python3
"""How time and memory follow the area, the number of slides, the tissue and the regions, on one core.

Run it on an idle machine, after scripts/test.sh. Each ratio is taken within one round, and the median is printed.
"""

import argparse
import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import openslide
from harness import (
    ONE_CORE,
    SHARED,
    SLIDEMILL,
    Run,
    make_cohort,
    make_slide,
    measure,
    print_medians,
    run_classic,
    shared_tool,
)

TILE = 4096
BLOCK = (2 * TILE, 3 * TILE, 7 * TILE, 5 * TILE)  # ten tiles: left, top, right, bottom


def make_block_slide(full: Path) -> Path:
    """The same slide, with bare glass outside the block."""
    sys.dont_write_bytecode = True
    sys.path.append(str(SHARED / "tools"))
    import svs

    source, levels = openslide.OpenSlide(str(full)), []
    for index, (side, _) in enumerate(source.level_dimensions):
        factor, across = source.dimensions[0] // side, side // 256
        period = np.asarray(source.read_region((0, 0), index, (TILE // factor, TILE // factor)))[..., :3]
        level, glass = svs.repeat(svs.encode(period), side, side), svs.encode(np.full_like(period, 242)).tiles[0]
        left, top, right, bottom = (edge // factor // 256 for edge in BLOCK)
        inside = [left <= i % across < right and top <= i // across < bottom for i in range(across**2)]
        levels.append(replace(level, tiles=[tile if kept else glass for tile, kept in zip(level.tiles, inside)]))
    svs.write(full.with_name("block.svs"), levels, svs.aperio("AppMag = 20|MPP = 0.5"))
    return full.with_name("block.svs")


def tenfold(name: str, small: Run, large: Run) -> dict[str, float]:
    return {
        f"ten times the {name}: time a tile": large.seconds / 10 / small.seconds,
        f"ten times the {name}: memory": large.peak_megabytes / small.peak_megabytes,
    }


def measure_sizes(folder: Path, rounds: int) -> None:
    tenth, full, field = folder / "tenth.svs", make_slide(folder, 10 * TILE, 0.5), make_slide(folder, 2048, 0.5)
    shared_tool("make_slide.py", tenth, 5 * TILE, 2 * TILE)
    inputs = (tenth, full, make_block_slide(full), make_cohort(field, 8), make_cohort(field, 80))
    figures = []
    for _ in range(rounds):
        small, large, block, few, many = (run_classic(one, launcher=ONE_CORE) for one in inputs)
        share = {"ten tiles of tissue, of a hundred's time": block.seconds / large.seconds}
        figures.append(tenfold("area", small, large) | tenfold("slides", few, many) | share)
    print_medians(figures)


def run_on_square(slide: Path, side: int) -> Run:
    corners = [[30_000 + side * x, 30_000 + side * y] for x, y in [(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]]
    slide.with_suffix(".json").write_text(json.dumps({"type": "Polygon", "coordinates": [corners]}))
    return run_classic(slide, "--roi", slide.with_suffix(".json"), launcher=ONE_CORE)


def measure_regions_round(slide: Path) -> dict[str, float]:
    runs = {tiles: run_on_square(slide, round(TILE * tiles**0.5)) for tiles in (1 / 16, 1, 4, 9)}
    survey = runs[1].record["steps"][0]["seconds"]
    with tempfile.TemporaryDirectory() as cache:
        preview = ("preview", "classic", slide, "--region=30000,30000,1024,1024", f"-o{slide}.look")
        first, second = (
            measure(["env", f"XDG_CACHE_HOME={cache}", *ONE_CORE, SLIDEMILL, *preview]).seconds for _ in range(2)
        )
    return {f"a region of {tiles:g} tiles' area, seconds": run.seconds for tiles, run in runs.items()} | {
        "the survey, seconds": survey,
        "a first preview, seconds": first,
        "a second one, as a share of that": second / first,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--regions", action="store_true", help="instead, regions and a preview on a very large slide")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.regions:
            huge = make_slide(Path(scratch), 100_000, 0.5)
            print_medians([measure_regions_round(huge) for _ in range(arguments.rounds)])
        else:
            measure_sizes(Path(scratch), arguments.rounds)
