#!/usr/bin/python3
"""Open files and memory on three ranks, for 200 small slides and for 2,000. Some are missing, cut or empty."""

import contextlib
import csv
import re
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from harness import SLIDEMILL, make_slide, start


def write_cohort(folder: Path, slide: bytes, count: int) -> Path:
    folder.mkdir()
    for i in range(count):
        if i % 50 != 7:
            (folder / f"{i}.svs").write_bytes({17: slide[: len(slide) // 2], 27: b""}.get(i % 50, slide))
    manifest = folder / "manifest.csv"
    manifest.write_text("path\n" + "".join(f"{i}.svs\n" for i in reversed(range(count))))
    return manifest


def measure(manifest: Path, count: int) -> None:
    out = manifest.parent / "out"
    began = time.perf_counter()
    command = [
        "mpirun",
        "--quiet",
        "--oversubscribe",
        "--output-filename",
        f"{manifest.parent / 'log'}:nocopy",
        "-n",
        "3",
    ]
    launcher = start([*command, SLIDEMILL, "run", "classic", manifest, "-o", out])
    files, kilobytes = 0, 0
    while launcher.poll() is None:
        with contextlib.suppress(OSError):  # a rank may end at any moment
            for rank in Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children").read_text().split():
                if Path(f"/proc/{rank}/comm").read_text() != "slidemill\n":
                    continue  # still a copy of the launcher
                files = max(files, len(list(Path(f"/proc/{rank}/fd").iterdir())))
                peaks = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{rank}/status").read_text())
                kilobytes = max([kilobytes, *map(int, peaks)])
        time.sleep(0.002)
    with open(out / "slides.csv", newline="") as table:
        rows = list(csv.DictReader(table))
    if [row["id"] for row in rows] != [str(i) for i in reversed(range(count))]:
        sys.exit("the rows are not those of the manifest, in its order")
    print(f"{count} slides in {time.perf_counter() - began:.1f} s: exit {launcher.returncode},", end=" ")
    print(
        f"{dict(Counter(row['status'] for row in rows))}; at most {files} open files and {kilobytes // 1000} MB a rank"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        content = make_slide(Path(scratch), 256, 0.5).read_bytes()
        for slides in (200, 2000):
            measure(write_cohort(Path(scratch) / str(slides), content, slides), slides)
