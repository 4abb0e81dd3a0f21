#!/usr/bin/python3
"""Clumps under other tilings, one object across a large slide, and sweeps."""

import argparse
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tifffile
from harness import ONE_CORE, SHARED, SLIDEMILL, make_slide, measure, print_medians, run_pipeline
from numpy.typing import NDArray

WALLS = """\
tissue: all
max_object_size: any
stages:
  - steps:
      - {op: grayscale, in: slide, out: gray}
      - {op: threshold, below: 128}
      - {op: label, out: walls}
      - {op: shape_features, in: walls}
      - {op: pixel_stats, in: [walls, gray]}
outputs: {objects: walls}
"""
WIDE = ("--set", "max_object_size=48um")
CLUMPS = [
    ("classic",),
    ("nuclei",),
    ("cells",),
    ("basic",),
    ("basic", *WIDE),
    ("basic", *WIDE, "--set", "dark.below=otsu"),
]


def count_changed_rows(folder: Path) -> None:
    slides = SHARED / "data/slides"
    lines = [
        f"{slides / name}," for name in ("CMU-1-Small-Region.svs", "OS-1-HE-detail.ome.tif", "OS-2-Ki67-vsi.ome.tif")
    ]
    lines.append(f"{make_slide(folder, 4096, 0.5)},")
    for line in (SHARED / "data/nuclei/manifest.csv").read_text().splitlines()[1:]:
        lines.append(f"{SHARED}/data/nuclei/" + ",".join(line.split(",")[1:3]))
    (folder / "m.csv").write_text("path,mpp\n" + "\n".join(lines))

    def rows(pipeline: tuple[str, ...], tile_size: int) -> set[tuple[str, str]]:
        out = folder / "out"
        flags = ("-o", out, "--write", "table", "--tile-size", tile_size)
        measure([SLIDEMILL, "run", pipeline[0], folder / "m.csv", *pipeline[1:], *flags], quiet=True)
        tables = {path.parent.name: path.read_text().splitlines()[1:] for path in out.glob("*/objects.csv")}
        shutil.rmtree(out)
        return {(slide, line.split(",", 1)[1]) for slide, table in tables.items() for line in table}

    for pipeline in CLUMPS:
        whole = rows(pipeline, 4096)
        print(
            " ".join(pipeline), len(whole), [len(whole ^ rows(pipeline, size)) for size in (300, 512, 777)], flush=True
        )


def measure_one_object(folder: Path) -> None:
    """The object is a lattice of walls, 100 pixels thick and 512 apart, over a slide of 50,000 pixels a side."""
    side, cell = 50_000, 512
    tile = np.full((cell, cell, 3), 230, np.uint8)
    tile[:100] = tile[:, :100] = 60

    def tiles() -> Iterator[NDArray[np.uint8]]:
        yield from [tile] * (side // cell + 1) ** 2

    slide = folder / "lattice.tif"
    tifffile.imwrite(
        slide, tiles(), shape=(side, side, 3), dtype=np.uint8, tile=(cell, cell), compression="zlib", photometric="rgb"
    )
    (folder / "walls.yaml").write_text(WALLS)
    cost = measure(
        [
            SLIDEMILL,
            "run",
            folder / "walls.yaml",
            slide,
            "-o",
            folder / "out",
            "--write",
            "table,geojson,parquet,labels",
        ]
    )
    header, *rows = (folder / "out/lattice/objects.csv").read_text().splitlines()
    expected = side**2 - (np.arange(side) % cell >= 100).sum() ** 2
    area = rows[0].split(",")[header.split(",").index("area_px")]
    print(f"{len(rows)} object(s), of {area} pixels where {expected} are drawn")
    print(f"{cost.seconds:.0f} s, and {cost.peak_megabytes:.0f} MB at the peak")


def share_of_sweep(pipeline: str, key: str, values: list[str], slide: Path) -> float:
    runs = [run_pipeline(pipeline, slide, "--set", f"{key}={value}", launcher=ONE_CORE) for value in values]
    out = slide.with_name("swept")
    swept = measure([*ONE_CORE, SLIDEMILL, "run", pipeline, slide, "--sweep", f"{key}={','.join(values)}", "-qo", out])
    shutil.rmtree(out)
    return swept.seconds / sum(run.seconds for run in runs)


def measure_sweeps(folder: Path) -> None:
    slide = make_slide(folder, 8192, 0.5)
    areas = [f"{area}um2" for area in range(6, 22, 2)]
    sweeps = [(pipeline, "nuclei.min", areas) for pipeline in ("cells", "classic")]
    sweeps.append(("classic", "edges.above", [str(level) for level in range(60, 140, 10)]))
    for pipeline, key, values in sweeps:
        print_medians([{f"{pipeline}, {key}, share": share_of_sweep(pipeline, key, values, slide)} for _ in range(3)])


if __name__ == "__main__":
    benchmarks = {"clumps": count_changed_rows, "one-object": measure_one_object, "sweeps": measure_sweeps}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=benchmarks)
    with tempfile.TemporaryDirectory() as scratch:
        benchmarks[parser.parse_args().benchmark](Path(scratch))
