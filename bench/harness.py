"""What the benchmark scripts share: where things are, and how a command is timed."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SLIDEMILL = ROOT / "build" / "slidemill"
SHARED = Path(os.environ.get("SLIDEMILL_SHARED", ROOT.parent / "shared"))
ENVIRONMENT = os.environ | {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}

ONE_CORE = ("taskset", "-c", 0)

Command = Sequence[str | int | float | Path]


def start(command: Command, quiet: bool = False) -> subprocess.Popen[bytes]:
    log = subprocess.DEVNULL if quiet else None
    return subprocess.Popen([str(word) for word in command], env=ENVIRONMENT, stdout=subprocess.DEVNULL, stderr=log)


def output_of(command: Command) -> str:
    return subprocess.check_output([str(word) for word in command], env=ENVIRONMENT, text=True)


def shared_tool(name: str, *arguments: str | int | float | Path) -> str:
    return output_of([sys.executable, "-B", SHARED / "tools" / name, *arguments])


def make_slide(folder: Path, side: int, mpp: float, height: int | None = None) -> Path:
    """Dense real tissue, from wall to wall."""
    path = folder / f"dense-{side}-{height or side}-{mpp}.svs"
    shared_tool("make_slide.py", path, side, height or side, "--mpp", mpp)
    return path


def make_cohort(slide: Path, count: int) -> Path:
    manifest = slide.with_name(f"{count}-of-{slide.stem}.csv")
    manifest.write_text("id,path\n" + "".join(f"{i},{slide.name}\n" for i in range(count)))
    return manifest


@dataclass
class Cost:
    seconds: float
    processor_seconds: float
    peak_megabytes: float


def measure(command: Command, quiet: bool = False) -> Cost:
    began = time.perf_counter()
    _, status, usage = os.wait4(start(command, quiet).pid, 0)
    if status != 0:
        sys.exit(f"this failed: {command}")
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


@dataclass
class Run(Cost):
    record: dict[str, Any]  # run.json


def run_pipeline(
    pipeline: str, slide: Path, *flags: str | float | Path, launcher: Command = (), program: Path = SLIDEMILL
) -> Run:
    """Times the whole command, with its default outputs unless the flags say otherwise."""
    out = slide.with_suffix(".out")
    cost = measure([*launcher, program, "run", pipeline, slide, "-o", out, "--quiet", *flags])
    record = json.loads((out / "run.json").read_text())
    shutil.rmtree(out)
    return Run(cost.seconds, cost.processor_seconds, cost.peak_megabytes, record)


def run_classic(slide: Path, *flags: str | int | Path, launcher: Command = ()) -> Run:
    return run_pipeline("classic", slide, *flags, launcher=launcher)


def print_medians(rounds: list[dict[str, float]]) -> None:
    for name in rounds[0]:
        values = [figures[name] for figures in rounds]
        print(f"{name:<42}{median(values):8.3g}   (from {min(values):.3g} to {max(values):.3g})")
