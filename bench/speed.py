#!/usr/bin/python3
"""Times `classic` against the reference script and against decoding, or two cores against one.

Run it on an idle machine, after scripts/test.sh. Each ratio is taken within one round, and the median is printed.
"""

import argparse
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from harness import ROOT, Run, make_slide, output_of, print_medians, run_classic, run_pipeline, shared_tool

SIDE = 16384
TILES = (SIDE // 4096) ** 2
ONE_CORE = ("taskset", "-c", 0)


def decoding_seconds(slide: Path) -> float:
    return float(output_of([*ONE_CORE, ROOT / "build/bench/decode_bench", slide]))


def reference_seconds(slide: Path) -> float:
    return float(shared_tool("reference.py", slide, "--table", slide.with_suffix(".csv")).split()[-1])


def measure_round(small: Path, large: Path, fine: Path) -> tuple[dict[str, float], Run]:
    reference = reference_seconds(small)
    decoding = decoding_seconds(large)
    one_core = run_classic(large, launcher=ONE_CORE)
    figures = {
        "reference.py, seconds a tile": reference,
        "decoding alone, seconds a tile": decoding / TILES,
        "classic on one core, seconds a tile": one_core.seconds / TILES,
        "  times as fast as reference.py": reference / (one_core.seconds / TILES),
        "  times the decoding": one_core.seconds / decoding,
        "  peak memory, MB": one_core.peak_megabytes,
        "nuclei, times the time of classic": run_pipeline("nuclei", large, launcher=ONE_CORE).seconds / one_core.seconds,
        "nuclei-net, the same": run_pipeline("nuclei-net", large, launcher=ONE_CORE).seconds / one_core.seconds,
        "at 0.25 um, times the decoding": run_classic(fine, launcher=ONE_CORE).seconds / decoding_seconds(fine),
    }
    return figures, one_core


def print_steps(runs: list[Run], decoding: float) -> None:
    steps = runs[0].record["steps"]
    seconds = [median(run.record["steps"][i]["seconds"] for run in runs) / TILES for i in range(len(steps))]
    print(f"\n{'step':<20}{'operation':<21}{'ms a tile':>10}{'share':>8}{'of decoding':>13}")
    rows = [(step["name"], step["operation"] or "", cost) for step, cost in zip(steps, seconds)]
    for name, operation, cost in [*rows, ("all steps", "", sum(seconds)), ("decoding alone", "", decoding)]:
        print(f"{name:<20}{operation:<21}{1000 * cost:10.1f}{cost / sum(seconds):8.1%}{cost / decoding:13.2f}")


def measure_speed(folder: Path, rounds: int) -> None:
    slides = (make_slide(folder, 4096, 0.5), make_slide(folder, SIDE, 0.5), make_slide(folder, SIDE, 0.25))
    figures, runs = zip(*(measure_round(*slides) for _ in range(rounds)))
    print_medians(list(figures))
    print_steps(list(runs), median(each["decoding alone, seconds a tile"] for each in figures))


def measure_scaling_round(slide: Path, twin: Path) -> dict[str, float]:
    """Two runs that share nothing show what the machine's second core is worth."""
    one_core = run_classic(slide, launcher=ONE_CORE).seconds
    two_threads = run_classic(slide, "--threads", 2).seconds
    two_ranks = run_classic(slide, "--threads", 1, launcher=("mpirun", "-n", 2)).seconds
    with ThreadPoolExecutor() as pool:
        runs = pool.map(lambda path, core: run_classic(path, launcher=("taskset", "-c", core)), (slide, twin), (0, 1))
        apart = max(run.seconds for run in runs)
    return {
        "two threads, times as fast as one core": one_core / two_threads,
        "two ranks, times as fast as one core": one_core / two_ranks,
        "two independent runs, the same": 2 * one_core / apart,
    }


def measure_scaling(folder: Path, rounds: int) -> None:
    slide = make_slide(folder, SIDE, 0.5)
    twin = Path(shutil.copy(slide, folder / "twin.svs"))
    print_medians([measure_scaling_round(slide, twin) for _ in range(rounds)])


def measure_memory(folder: Path) -> None:
    run = run_classic(make_slide(folder, 100_000, 0.25), "--threads", 2)
    print(f"100,000 x 100,000 at 0.25 um on two threads: {run.record['objects']} objects,", end=" ")
    print(f"{run.seconds:.0f} s, {run.peak_megabytes:.0f} MB at the peak")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--memory", action="store_true", help="instead, the peak memory on a very large slide")
    parser.add_argument("--scaling", action="store_true", help="instead, two cores against one")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.memory:
            measure_memory(Path(scratch))
        else:
            (measure_scaling if arguments.scaling else measure_speed)(Path(scratch), arguments.rounds)
