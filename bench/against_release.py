#!/usr/bin/python3
"""Compares this build with an earlier release: its bytes, its time, its folders, and how both bear a busy machine.

`time`, `one-core` and `busy` go by the clock, so run them on an idle machine. Each takes less than three minutes.
"""

import argparse
import json
import os
import shutil
import signal
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import tifffile
from harness import ONE_CORE, SHARED, SLIDEMILL, Command, Cost, make_slide, measure, output_of, print_medians, start

PIPELINES = ("classic", "nuclei", "nuclei-net")
CMU = SHARED / "data/slides/CMU-1-Small-Region.svs"
LAUNCHERS: dict[str, Command] = {"alone": (), "mpirun": ("mpirun", "--oversubscribe", "--bind-to", "none", "-n", 2)}
EVERYTHING = ("--write", "table,geojson,labels")


def run(command: Command, out: Path, keeps_folder: bool = False) -> Cost:
    if not keeps_folder:
        shutil.rmtree(out, ignore_errors=True)
    return measure([*command, "-o", out, "--quiet"], quiet=True)


def contents_of(path: Path) -> bytes:
    """Of image.tif, the pixels of all levels, since the first release gave it no OME header."""
    if path.name != "image.tif":
        return path.read_bytes()
    with tifffile.TiffFile(path) as file:
        return b"".join(page.asarray().tobytes() for page in file.pages)


def data_in(out: Path) -> dict[Path, bytes]:
    return {path.relative_to(out): contents_of(path) for path in [*out.glob("*/objects.*"), *out.glob("*/*.tif")]}


def cases(folder: Path) -> Iterator[tuple[str, Command, Command]]:
    """A name, a launcher, and the arguments."""
    for name, slide in {"CMU": CMU, "benchmark": make_slide(folder, 8192, 0.5)}.items():
        for pipeline in PIPELINES:
            for how, launcher in LAUNCHERS.items():
                yield f"{pipeline}, {name}, {how}", launcher, ("run", pipeline, slide)


def compare_bytes(release: Path, folder: Path) -> None:
    """For every pipeline that the release has. `measure` gets the labels that `classic` finds."""
    for slide in (CMU, make_slide(folder, 8192, 0.5)):
        run([release, "run", "classic", slide, "--write", "labels"], folder / "labels")
        for pipeline in (line.split()[0] for line in output_of([release, "pipelines"]).splitlines()):
            flags: list[str | Path] = [*EVERYTHING] if "objects:" in output_of([release, "pipelines", pipeline]) else []
            if pipeline == "measure":
                flags += ["--labels", folder / "labels" / slide.stem / "labels.tif"]
            run([release, "run", pipeline, slide, *flags], folder / "old")
            old = data_in(folder / "old")
            for how, launcher in LAUNCHERS.items():
                run([*launcher, SLIDEMILL, "run", pipeline, slide, *flags], folder / "new")
                outcome = "the same" if old == data_in(folder / "new") else "DIFFERENT"
                print(f"{pipeline:<12}{slide.stem:<20}{how:<8}{len(old)} files, {outcome}", flush=True)


def in_turns(
    release: Path, launcher: Command, arguments: Command, out: Path, rounds: int
) -> Iterator[tuple[Cost, Cost]]:
    """The release's cost and this build's. They take turns to go first."""
    for turn in range(rounds):
        order = [release, SLIDEMILL][:: 1 if turn % 2 else -1]
        costs = {program: run([*launcher, program, *arguments], out) for program in order}
        yield costs[release], costs[SLIDEMILL]


def compare_time(release: Path, folder: Path, rounds: int) -> None:
    for name, launcher, arguments in cases(folder):
        pairs = in_turns(release, launcher, arguments, folder / "out", rounds * 3 if "CMU" in name else rounds)
        print_medians(
            [
                {name: new.seconds / old.seconds, "  in processor time": new.processor_seconds / old.processor_seconds}
                for old, new in pairs
            ]
        )


def compare_on_one_core(release: Path, folder: Path, rounds: int) -> None:
    pairs = in_turns(release, ONE_CORE, ("run", "classic", make_slide(folder, 16384, 0.5)), folder / "out", rounds)
    print_medians(
        [{"classic, times as long": new.seconds / old.seconds, "MB": new.peak_megabytes} for old, new in pairs]
    )
    for name, slide in {"dense": make_slide(folder, 8192, 0.5), "CMU": CMU}.items():
        pairs = in_turns(release, ONE_CORE, ("run", "nuclei-net", slide), folder / "out", rounds)
        print_medians([{f"nuclei-net, {name}, times as fast": old.seconds / new.seconds} for old, new in pairs])
    arguments = ("run", "basic", make_slide(folder, 256, 0.5))
    pairs = in_turns(release, ONE_CORE, arguments, folder / "out", 10 * rounds)
    print_medians([{"a tiny slide, ms more": 1000 * (new.seconds - old.seconds)} for old, new in pairs])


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
                    idle = run(command, folder / "out").seconds
                    with two_busy_processes(on_two_cores):
                        ratios[label] = run(command, folder / "out").seconds / idle
            print_medians(figures)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["bytes", "time", "one-core", "folders", "busy"])
    parser.add_argument("release", type=Path, help="its program")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.what == "bytes":
            compare_bytes(options.release, Path(scratch))
        elif options.what == "folders":
            compare_folders(options.release, Path(scratch))
        elif options.what == "one-core":
            compare_on_one_core(options.release, Path(scratch), options.rounds)
        elif options.what == "time":
            compare_time(options.release, Path(scratch), options.rounds)
        else:
            compare_when_busy(options.release, Path(scratch), options.rounds)
