#!/usr/bin/python3
"""Counts what a tile asks of the file system, with strace, and gives the counts to the simulation of a cluster."""

import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from harness import ONE_CORE, ROOT, make_slide, output_of, run_pipeline

ON_METADATA = {"openat", "newfstatat", "access", "unlink", "rename", "mkdir", "rmdir", "getdents64", "fdatasync"}


def count_calls(pipeline: str, slide: Path, ranks: int) -> Counter[str]:
    """The job's own files and the manager's looks at the lock are left out, since one rank does those for all."""
    log = slide.with_suffix(".calls")
    launcher = ("mpirun", "--oversubscribe", "-n", ranks, "strace", "-ffy", "-s", 0, "-o", log)
    run_pipeline(pipeline, slide, "--write", "parquet", "--threads", 1, launcher=launcher)
    counts: Counter[str] = Counter()
    threads = sorted(slide.parent.glob(f"{log.name}.*"), key=lambda path: int(path.suffix[1:]))
    for path in threads:
        for line in path.read_text().splitlines():
            call = re.match(r"(\w+)\((.*)\) += (-?\d+)", line)
            if not call or not re.search(rf"{slide.stem}(\.svs|\.out/\.lock|\.out/{slide.stem})", call[2]):
                continue
            if path == threads[0] and ".lock" in call[2]:
                continue
            counts["operations"] += call[1] in ON_METADATA
            if call[1] == "write":
                counts["record" if ".tiles" in call[2] else "file"] += int(call[3])
                counts["writes"] += 1
            if call[1] == "pread64":
                counts["record read" if ".tiles" in call[2] else "slide"] += int(call[3])
        path.unlink()
    return counts


def main(folder: Path, pipeline: str) -> None:
    """Each of four ranks takes a row of 1, 4 or 8 tiles, so tiles share their overlap along the rows alone."""
    narrow, large, wide = (make_slide(folder, 4096 * columns, 0.5, height=16384) for columns in (1, 4, 8))
    alone = count_calls(pipeline, narrow, 1)
    spread, few, many = (count_calls(pipeline, slide, 4) for slide in (narrow, large, wide))
    per_tile = {name: (many[name] - few[name]) / 16 for name in many}
    per_tile["file"] = alone["file"] / 4  # A wider slide repeats its tissue, which flatters the compression.
    per_opening = {name: (spread[name] - alone[name]) / 3 for name in ("slide", "operations")}
    print("for each tile:", {name: round(count, 1) for name, count in per_tile.items()})
    record = run_pipeline(pipeline, large, "--write", "parquet", launcher=ONE_CORE).record
    seconds = {step["name"]: step["seconds"] / 16 for step in record["steps"] if not step["operation"]}
    total = sum(step["seconds"] for step in record["steps"]) / 16
    costs = {name: per_tile[name] / 1e6 for name in ("slide", "record", "file")} | {
        "tile": total - seconds["survey"] - seconds["assemble"] - seconds["sum up"] - seconds["finish"],
        "reads": per_tile["record read"] / per_tile["record"],
        "survey": seconds["survey"],
        "assembly": seconds["assemble"],
        "tile-operations": per_tile["operations"],
        "slide-operations": alone["operations"] - 4 * per_tile["operations"],
        "open": per_opening["slide"] / 1e6,
        "open-operations": per_opening["operations"],
    }
    flags = [f"--{name}={value:.3g}" for name, value in costs.items()]
    print(*flags)
    for bandwidth in (50, 400):
        print(output_of([ROOT / "build/bench/cluster_simulation", *flags, "--total-bandwidth", bandwidth]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), sys.argv[1] if len(sys.argv) > 1 else "classic")
