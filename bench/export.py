#!/usr/bin/python3
"""What results cost: `sizes` on disk for a dense tile, and `export` of two million objects in time and memory."""

import argparse
import contextlib
import tempfile
import time
from pathlib import Path

from harness import SLIDEMILL, make_slide, measure, output_of, start


def bytes_in(folder: Path, pattern: str) -> int:
    with contextlib.suppress(FileNotFoundError):
        return sum(path.stat().st_size for path in folder.glob(pattern))
    return 0


def print_sizes(folder: Path) -> None:
    tiles = 4
    slide = make_slide(folder, 4096, 0.5, height=4096 * tiles)  # A wider one repeats, which flatters the compression.
    for write in ("parquet", "table,geojson"):
        out = folder / write
        job = start([SLIDEMILL, "run", "classic", slide, "-o", out, "--write", write], quiet=True)
        journal = 0
        while job.poll() is None:
            journal = max(journal, bytes_in(out, "*/.journal/*"))
            time.sleep(0.005)
        output = bytes_in(out, "*/objects.*")
        print(f"{write:<16}MB a tile: journal {journal / tiles / 1e6:.2f}, output {output / tiles / 1e6:.2f}")


def print_export_costs(folder: Path) -> None:
    out = folder / "out"
    print(
        output_of([SLIDEMILL, "run", "classic", make_slide(folder, 45056, 0.5), "-o", out, "--write", "parquet", "-q"])
    )
    for source, write in [("Parquet", "table,geojson"), ("Parquet", "labels"), ("text", "parquet")]:
        for threads in (1, 2):
            if source == "text":
                next(out.glob("*/objects.parquet")).unlink()
            cost = measure([SLIDEMILL, "export", out, "--write", write, "--threads", threads, "-q"])
            print(f"{source} to {write}, {threads} thread(s): {cost.seconds:.1f} s, {cost.peak_megabytes:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["sizes", "export"])
    with tempfile.TemporaryDirectory() as scratch:
        {"sizes": print_sizes, "export": print_export_costs}[parser.parse_args().what](Path(scratch))
