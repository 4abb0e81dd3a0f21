#!/usr/bin/python3
"""What it costs to read two kinds of file.

jpeg2000  Level 0 of a real SVS on one core, beside OpenSlide.
export    A QuPath export of 500 MB, nearly all cells, as --roi.
"""

import argparse
import ctypes
import json
import math
import os
import tempfile
import time
from pathlib import Path

from harness import ROOT, SHARED, output_of, print_medians, run_classic

JPEG_2000 = SHARED / "data/slides/aperio-33005-tcga-cr-7395.svs"
OPENSLIDES: dict[str, str | Path] = {
    "Debian's OpenSlide": "libopenslide.so.0",
    "OpenSlide 4.0.1": ROOT / "build/openslide/lib/libopenslide.so.1",
}


def seconds_of_openslide(library: str | Path) -> float:
    """It reads whole tiles, so that none is decoded twice, and leaves them in its own format."""
    side, whole = 256, ctypes.c_int64
    openslide = ctypes.CDLL(str(library))
    openslide.openslide_open.restype = ctypes.c_void_p
    slide = ctypes.c_void_p(openslide.openslide_open(bytes(JPEG_2000)))
    width, height, pixels = whole(), whole(), ctypes.create_string_buffer(4 * side * side)
    openslide.openslide_get_level0_dimensions(slide, ctypes.byref(width), ctypes.byref(height))
    began = time.perf_counter()
    for y in range(0, height.value, side):
        for x in range(0, width.value, side):
            openslide.openslide_read_region(slide, pixels, whole(x), whole(y), 0, whole(side), whole(side))
    seconds = time.perf_counter() - began
    openslide.openslide_close(slide)
    return seconds


def time_jpeg_2000() -> dict[str, float]:
    ours = float(output_of([ROOT / "build/bench/decode_bench", JPEG_2000]))
    return {"Seconds": ours} | {
        f"Times as fast as {name}": seconds_of_openslide(one) / ours for name, one in OPENSLIDES.items()
    }


def circle(x: float, y: float, radius: float) -> dict[str, object]:
    angles = [math.tau * (i % 40) / 40 for i in range(41)]
    ring = [[round(x + radius * math.cos(angle), 2), round(y + radius * math.sin(angle), 2)] for angle in angles]
    return {"type": "Polygon", "coordinates": [ring]}


def read_export(folder: Path) -> None:
    measurements = {f"Nucleus: Measure {i}": math.nan if i == 0 else i / 7 for i in range(30)}
    shapes = {"type": "Feature", "geometry": circle(900, 900, 12), "nucleusGeometry": circle(900, 900, 6)}
    cell = json.dumps(shapes | {"properties": {"objectType": "cell", "measurements": measurements}}) + ",\n"
    tumour = json.dumps({"type": "Feature", "geometry": circle(1100, 1500, 600), "properties": {"name": "tumour"}})
    slide = folder / "a.svs"
    slide.symlink_to(SHARED / "data/slides/CMU-1-Small-Region.svs")
    for cells in (0, 500_000_000 // len(cell)):
        with open(folder / "all.geojson", "w") as file:
            file.write('{"type": "FeatureCollection", "features": [')
            file.writelines(cell for _ in range(cells))
            file.write(tumour + "]}")
        run = run_classic(slide, "--roi", folder / "all.geojson", "--memory", "256M", "--tile-size", 1024)
        print(f"{cells} cells: {run.seconds:.1f} s, {run.peak_megabytes:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["jpeg2000", "export"])
    os.sched_setaffinity(0, {0})
    if parser.parse_args().what == "jpeg2000":
        print_medians([time_jpeg_2000() for _ in range(7)])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            read_export(Path(scratch))
