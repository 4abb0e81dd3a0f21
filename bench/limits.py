#!/usr/bin/python3
"""Peak memory against --memory on awkward inputs, and how time follows the strips, regions and labels.

Times are user and system time on one thread, so a busy machine disturbs them little.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tifffile
from harness import SHARED, SLIDEMILL, Command, make_slide, print_medians

sys.dont_write_bytecode = True
sys.path.append(str(SHARED / "tools"))
import svs  # noqa: E402

PINK = (230, 172, 205)


def measure(program: Path, command: Command, out: Path) -> tuple[float, float, str]:
    """Seconds of processor time, the peak in MiB, and the last line of the log.

    GNU time stands between, since a child of this large process would start with its peak.
    """
    shutil.rmtree(out, ignore_errors=True)
    words = ["/usr/bin/time", "-qf", "%U %S %M", program, "run", *command, "-o", out, "--quiet"]
    *log, usage = subprocess.run(list(map(str, words)), capture_output=True, text=True).stderr.splitlines()
    shutil.rmtree(out, ignore_errors=True)
    user, system, kilobytes = map(float, usage.split())
    return user + system, kilobytes / 1024, log[-1][9:] if log else ""


def plain_slide(path: Path, width: int, height: int) -> Path:
    """One colour, and no pyramid."""
    level = svs.repeat(svs.encode(np.full((256, 256, 3), PINK, np.uint8)), width, height)
    svs.write(path, [level], svs.aperio("AppMag = 20|MPP = 0.5"))
    return path


def labels_on_grid(folder: Path, count: int, spacing: int, in_strips: bool = False) -> Command:
    across = round(count**0.5)
    labels = np.zeros((across, spacing, across, spacing), np.uint32)
    labels[:, :3, :, :3] = np.arange(1, across**2 + 1).reshape(across, 1, across, 1)
    side, path = across * spacing, folder / f"labels-{count}-{spacing}-{in_strips}.tif"
    tifffile.imwrite(path, labels.reshape(side, side), compression="zlib", tile=None if in_strips else (256, 256))
    return ["measure", plain_slide(path.with_suffix(".svs"), side, side), "--labels", path]


def bad_regions(folder: Path, name: str, start: str, item: str) -> Command:
    path = folder / f"{name}.json"
    path.write_text(start + item * (60_000_000 // len(item)))
    return ["basic", plain_slide(folder / "small.svs", 512, 512), "--roi", path]


def measure_memory(program: Path, folder: Path) -> None:
    wide = plain_slide(folder / "wide.svs", 1_000_000, 512)
    inputs: dict[str, Command] = {
        "a million labels": labels_on_grid(folder, 1_000_000, 4),
        "60 MB of empty features": bad_regions(folder, "features", "[", "{},"),
        "60 MB of one list": bad_regions(folder, "list", '{"coordinates":[', "[],"),
        "60 MB of brackets": bad_regions(folder, "brackets", "", "["),
        "1,000,000 x 512 pixels, basic": ["basic", wide, "--write", "table,geojson,labels"],
        "1,000,000 x 512 pixels, convert": ["convert", wide, "--image-compression", "jpeg"],
    }
    for name, command in inputs.items():
        for limit in (256, 512):
            seconds, peak, said = measure(program, [*command, "--memory", f"{limit}M", "--threads", 2], folder / "out")
            print(f"{name:<32} --memory {limit}M: {peak:5.0f} MiB, {seconds:5.1f} s  {said[-110:]}", flush=True)


def strips(folder: Path, width: int, height: int) -> Command:
    path = folder / f"strips-{width}-{height}.tif"
    grain = np.random.default_rng(1).integers(0, 8, (height, 1000, 3), np.uint8)
    tifffile.imwrite(path, np.tile(grain + np.uint8(200), (1, width // 1000, 1)), compression="zlib", rowsperstrip=16)
    return ["basic", path, "--mpp", 0.5, "--set", "tissue=all", "--tile-size", 2048]


def regions(slide: Path, side: int, count: int) -> Command:
    """Triangles of one size at random places."""
    corners = np.random.default_rng(1).uniform(0, side - 40, (count, 1, 2)) + [[0, 0], [40, 9.3], [11, 39.6], [0, 0]]
    path = slide.with_name(f"regions-{count}.json")
    path.write_text(json.dumps([{"type": "Polygon", "coordinates": [ring]} for ring in corners.round(2).tolist()]))
    return ["basic", slide, "--roi", path]


def measure_growth(program: Path, folder: Path, rounds: int) -> None:
    slide = make_slide(folder, 4096, 0.5)
    makers: dict[str, Callable[[int], Command]] = {
        "strips, by height": lambda times: strips(folder, 9000, 2048 * times),
        "pixels in strips, by width": lambda times: strips(folder, 6000 * times, 2048),
        "regions, from 1,000": lambda times: regions(slide, 4096, 1000 * times),
        "regions, from 20,000": lambda times: regions(slide, 4096, 20_000 * times),
        "labels, in tiles": lambda times: labels_on_grid(folder, 100_000 * times, 8),
        "labels, in strips": lambda times: labels_on_grid(folder, 25_000 * times, 32, in_strips=True),
    }
    for name, make in makers.items():
        commands = [[*make(times), "--threads", 1] for times in (1, 10)]
        figures = []
        for _ in range(rounds):
            few, many = (measure(program, command, folder / "out")[0] for command in commands)
            figures.append({f"ten times the {name}": many / few, "  seconds for the larger": many})
        print_medians(figures)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["memory", "growth"])
    parser.add_argument("--program", type=Path, default=SLIDEMILL)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.what == "memory":
            measure_memory(arguments.program, Path(scratch))
        else:
            measure_growth(arguments.program, Path(scratch), arguments.rounds)
