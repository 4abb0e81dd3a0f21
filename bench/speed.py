#!/usr/bin/python3
"""Times `classic` against the reference script and against decoding, or two cores against one.

Run it on an idle machine, after scripts/test.sh. Each ratio is taken within one round, and the median is printed.
"""

import argparse
import shutil
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

import matplotlib.pyplot as plot
from harness import (
    ONE_CORE,
    ROOT,
    Run,
    make_slide,
    output_of,
    print_medians,
    run_classic,
    run_pipeline,
    shared_tool,
)

SIDE = 16384
TILES = (SIDE // 4096) ** 2
EXACT = ("--set", "resampling=exact")  # A baseline may have another default.


def decoding_seconds(slide: Path) -> float:
    return float(output_of([*ONE_CORE, ROOT / "build/bench/decode_bench", slide]))


def reference_seconds(slide: Path) -> float:
    return float(shared_tool("reference.py", slide, "--table", slide.with_suffix(".csv")).split()[-1])


def measure_round(small: Path, large: Path, fine: Path) -> tuple[dict[str, float], Run]:
    reference = reference_seconds(small)
    decoding = decoding_seconds(large)
    classic = run_classic(large, launcher=ONE_CORE)
    parquet = run_classic(large, "--write", "parquet", launcher=ONE_CORE)
    figures = {
        "reference.py, seconds a tile": reference,
        "decoding alone, seconds a tile": decoding / TILES,
        "classic on one core, seconds a tile": classic.seconds / TILES,
        "  times as fast as reference.py": reference * TILES / classic.seconds,
        "  times the decoding": classic.seconds / decoding,
        "  peak memory, MB": classic.peak_megabytes,
        "  with Parquet alone, times the decoding": parquet.seconds / decoding,
        "  with Parquet alone, peak memory, MB": parquet.peak_megabytes,
        "  at 0.25 um, times the decoding": run_classic(fine, launcher=ONE_CORE).seconds / decoding_seconds(fine),
    }
    if classic.record["ranks"][0]["instruction_set"].startswith("avx3"):
        held = run_classic(large, "--instruction-set", "avx2", launcher=ONE_CORE)
        figures["  held to AVX2, times as long"] = held.seconds / classic.seconds
    seconds = run_pipeline("nuclei", large, launcher=ONE_CORE).seconds
    figures["nuclei, times as fast as reference.py"] = reference * TILES / seconds
    return figures, classic


def ratio_on_shared_core(name: str, slide: Path, baseline: Path) -> float:
    """Of processor times. Two programs that take turns on one core meet the same changes in the machine's speed."""
    twin = Path(shutil.copy(slide, slide.with_name("twin.svs")))
    with ThreadPoolExecutor() as pool:
        other = pool.submit(run_pipeline, name, twin, *EXACT, launcher=ONE_CORE, program=baseline)
        return run_pipeline(name, slide, *EXACT, launcher=ONE_CORE).processor_seconds / other.result().processor_seconds


def measure_scale_round(slide: Path, tiles: int, baseline: Path | None) -> dict[str, float]:
    decoding = decoding_seconds(slide)
    figures = {"decoding alone, seconds a tile": decoding / tiles}
    for name in ("cells", "classic"):
        run = run_pipeline(name, slide, *EXACT, launcher=ONE_CORE)
        figures[f"{name}, seconds a tile"] = run.seconds / tiles
        figures[f"  {name}, times the decoding"] = run.seconds / decoding
        figures[f"  {name}, peak memory, MB"] = run.peak_megabytes
        if baseline:
            other = run_pipeline(name, slide, *EXACT, launcher=ONE_CORE, program=baseline)
            figures[f"  {name}, times the baseline's time"] = run.seconds / other.seconds
            figures[f"  {name}, the same on a shared core"] = ratio_on_shared_core(name, slide, baseline)
    return figures


def measure_scales(folder: Path, rounds: int, baseline: Path | None) -> None:
    """Each slide has four tiles at the resolution of the analysis."""
    for mpp in (0.263, 0.5):
        print(f"At {mpp} um")
        slide = make_slide(folder, int(4096 / mpp), mpp)
        print_medians([measure_scale_round(slide, 4, baseline) for _ in range(rounds)])


def milliseconds_by_work(runs: list[Run]) -> dict[str, float]:
    """For a tile, with the dearest first."""
    work: Counter[str] = Counter()
    for i, step in enumerate(runs[0].record["steps"]):
        microseconds = 1e6 * median(run.record["steps"][i]["seconds"] for run in runs) / TILES
        work[step["operation"] or step["name"]] += round(microseconds)
    return {name: microseconds / 1000 for name, microseconds in work.most_common()}


def draw_chart(work: dict[str, float], decoding: float, path: Path) -> None:
    plot.figure(figsize=(7, 0.22 * len(work) + 0.8))
    plot.bar_label(plot.barh(list(work)[::-1], list(work.values())[::-1], color="#2d46a0"), fmt=" %.0f")
    plot.axvline(decoding, color="#b3261e", linestyle=":", label="decoding alone")
    plot.xlabel("ms for a dense 4096-pixel tile of classic, on one core")
    plot.margins(x=0.08, y=0.01)
    plot.legend(loc="lower center")
    plot.savefig(path, bbox_inches="tight")


def measure_speed(folder: Path, rounds: int, chart: Path | None) -> None:
    slides = (make_slide(folder, 4096, 0.5), make_slide(folder, SIDE, 0.5), make_slide(folder, SIDE, 0.25))
    figures, runs = zip(*(measure_round(*slides) for _ in range(rounds)))
    print_medians(list(figures))
    work = milliseconds_by_work(list(runs))
    decoding = 1000 * median(each["decoding alone, seconds a tile"] for each in figures)
    print(f"\n{'':<21}{'ms a tile':>10}{'of decoding':>13}")
    for name, cost in (work | {"all": sum(work.values())}).items():
        print(f"{name:<21}{cost:10.1f}{cost / decoding:13.2f}")
    if chart:
        draw_chart(work, decoding, chart)


def measure_scaling_round(slide: Path, twin: Path) -> dict[str, float]:
    """Two runs that share nothing show what the machine's second core is worth."""
    run_cells = partial(run_pipeline, "cells")
    one_core = run_cells(slide, launcher=ONE_CORE).seconds
    two_threads = run_cells(slide, "--threads", 2).seconds
    two_ranks = run_cells(slide, "--threads", 1, launcher=("mpirun", "-n", 2))
    busy = sum(step["seconds"] for step in two_ranks.record["steps"])
    with ThreadPoolExecutor() as pool:
        runs = pool.map(lambda path, core: run_cells(path, launcher=("taskset", "-c", core)), (slide, twin), (0, 1))
        apart = max(run.seconds for run in runs)
    return {
        "one core, seconds": one_core,
        "two threads, times as fast as one core": one_core / two_threads,
        "two ranks, times as fast as one core": one_core / two_ranks.seconds,
        "two independent runs, the same": 2 * one_core / apart,
        "two threads, as a share of that": apart / two_threads / 2,
        "two ranks, as a share of that": apart / two_ranks.seconds / 2,
        "two ranks, the share of their time at work": busy / two_ranks.seconds / 2,
    }


def measure_scaling(folder: Path, rounds: int) -> None:
    slide = make_slide(folder, 35000, 0.263)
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
    parser.add_argument("--scales", action="store_true", help="instead, `cells` and `classic` at scanners' scales")
    parser.add_argument("--baseline", type=Path, help="with --scales, another build of slidemill to compare with")
    parser.add_argument("--chart", type=Path, help="draws where the time goes, into this file")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.memory:
            measure_memory(Path(scratch))
        elif arguments.scales:
            measure_scales(Path(scratch), arguments.rounds, arguments.baseline)
        elif arguments.scaling:
            measure_scaling(Path(scratch), arguments.rounds)
        else:
            measure_speed(Path(scratch), arguments.rounds, arguments.chart)
