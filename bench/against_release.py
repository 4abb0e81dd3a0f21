#!/usr/bin/python3
"""Compares this build with an earlier release: its bytes, its time, its folders, and how both bear a busy machine.

`time` and `busy` go by the clock, so run them on an idle machine. Each takes less than three minutes.
"""

import argparse
import json
import os
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import SHARED, SLIDEMILL, Command, make_slide, print_medians, start

PIPELINES = ("classic", "nuclei", "nuclei-net")
CMU = SHARED / "data/slides/CMU-1-Small-Region.svs"
LAUNCHERS: dict[str, Command] = {"alone": (), "mpirun": ("mpirun", "--oversubscribe", "--bind-to", "none", "-n", 2)}
EVERYTHING = ("--write", "table,geojson,labels")


def run(command: Command, out: Path, keeps_folder: bool = False) -> tuple[float, float]:
    """Seconds by the clock, and of processor time."""
    if not keeps_folder:
        shutil.rmtree(out, ignore_errors=True)
    began = time.perf_counter()
    _, status, usage = os.wait4(start([*command, "-o", out, "--quiet"], quiet=True).pid, 0)
    if status != 0:
        sys.exit(f"this failed: {command}")
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime


def data_in(out: Path) -> dict[Path, bytes]:
    files = [*out.glob("*/objects.*"), *out.glob("*/labels.tif")]
    return {path.relative_to(out): path.read_bytes() for path in files}


def cases(folder: Path) -> Iterator[tuple[str, Command, Command]]:
    """A name, a launcher, and the arguments."""
    for name, slide in {"CMU": CMU, "benchmark": make_slide(folder, 8192, 0.5)}.items():
        for pipeline in PIPELINES:
            for how, launcher in LAUNCHERS.items():
                yield f"{pipeline}, {name}, {how}", launcher, ("run", pipeline, slide)


def compare_bytes(release: Path, folder: Path) -> None:
    for name, launcher, arguments in cases(folder):
        for program, out in ((release, "old"), (SLIDEMILL, "new")):
            run([*launcher, program, *arguments, *EVERYTHING], folder / out)
        old, new = data_in(folder / "old"), data_in(folder / "new")
        print(f"{name:<42}{len(old)} files, {'the same' if old == new else 'DIFFERENT'}", flush=True)


def compare_time(release: Path, folder: Path, rounds: int) -> None:
    for name, launcher, arguments in cases(folder):
        figures = []
        for turn in range(rounds * 3 if "CMU" in name else rounds):
            order = [release, SLIDEMILL][:: 1 if turn % 2 else -1]
            times = {program: run([*launcher, program, *arguments], folder / "out") for program in order}
            clock, processor = (new / old for new, old in zip(times[SLIDEMILL], times[release]))
            figures.append({name: clock, "  in processor time": processor})
        print_medians(figures)


def compare_folders(release: Path, folder: Path) -> None:
    slide, out = make_slide(folder, 4096, 0.5), folder / "out"
    for pipeline in PIPELINES:
        arguments: Command = ("run", pipeline, CMU, slide, *EVERYTHING, "--tile-size", 512, "--threads", 1)
        run([release, *arguments], out)
        expected = data_in(out)
        for state in ("finished", "stopped"):
            if state == "stopped":
                shutil.rmtree(out)
                job = start([release, *arguments, "-o", out], quiet=True)
                while not any((out / slide.stem / ".journal").glob("*.tiles")):
                    time.sleep(0.1)
                job.send_signal(signal.SIGTERM)
                job.wait()
            run([SLIDEMILL, *arguments], out, keeps_folder=True)
            tasks = json.loads((out / "run.json").read_text())["tasks"]
            print(f"{pipeline}, {state}: {'the same' if data_in(out) == expected else 'DIFFERENT'}, {tasks}")


@contextmanager
def two_busy_processes(on_two_cores: Command) -> Iterator[None]:
    busy = [start([*on_two_cores, "sh", "-c", "while :; do :; done"]) for _ in range(2)]
    try:
        yield
    finally:
        for process in busy:
            process.kill()
            process.wait()


def compare_when_busy(release: Path, folder: Path, rounds: int) -> None:
    on_two_cores = ("taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:2])))
    for name, slide in {"CMU": CMU, "one tile": make_slide(folder, 4096, 0.5)}.items():
        for pipeline in PIPELINES:
            figures: list[dict[str, float]] = [{} for _ in range(rounds)]
            for ratios in figures:
                for label, program in {f"{pipeline}, {name}": SLIDEMILL, "  the release": release}.items():
                    command: Command = [*on_two_cores, program, "run", pipeline, slide, "--threads", 2]
                    idle = run(command, folder / "out")[0]
                    with two_busy_processes(on_two_cores):
                        ratios[label] = run(command, folder / "out")[0] / idle
            print_medians(figures)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["bytes", "time", "folders", "busy"])
    parser.add_argument("release", type=Path, help="its program")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.what == "bytes":
            compare_bytes(options.release, Path(scratch))
        elif options.what == "folders":
            compare_folders(options.release, Path(scratch))
        elif options.what == "time":
            compare_time(options.release, Path(scratch), options.rounds)
        else:
            compare_when_busy(options.release, Path(scratch), options.rounds)
