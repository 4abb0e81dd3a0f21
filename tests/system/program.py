"""Runs the built program as a user would."""

import csv
import ctypes
import importlib.util
import json
import os
import re
import resource
import shutil
import struct
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
import tifffile

ROOT = Path(__file__).resolve().parents[2]
SLIDEMILL = Path(os.environ.get("SLIDEMILL", ROOT / "build" / "slidemill")).resolve()
SANITIZED = "SLIDEMILL_SANITIZED" in os.environ
ENVIRONMENT = os.environ | {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "SLIDEMILL_PYTHON": sys.executable,
    "PYTHONPATH": str(ROOT / "build/onnxruntime/lib"),
}
DATA_FILES = ("objects.csv", "objects.geojson", "objects.parquet", "labels.tif", "image.tif")
EVERYTHING = ("--write", "table,geojson,labels")
PATIENCE = 300  # seconds; only a hang takes this long


def needs(is_there, what):
    """conda-forge lacks some of the tests' tools. Under .ci/run nothing may be skipped."""
    return pytest.mark.skipif(not is_there and "SLIDEMILL_REQUIRE_SHARED" not in os.environ, reason=f"no {what}")


needs_chromium = needs(shutil.which("chromium") and importlib.util.find_spec("playwright"), "Chromium with Playwright")


def mpirun(ranks, *flags):
    return ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", str(ranks), *flags] if ranks else []


def start(*arguments, launcher=(), **options):
    if launcher and SANITIZED:  # Open MPI leaks, from libraries that it has unloaded by then
        launcher = [*launcher, "-x", "LSAN_OPTIONS=detect_leaks=0"]
    command = [*launcher, str(SLIDEMILL), *map(str, arguments)]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, env=ENVIRONMENT, text=True, errors="replace", **(pipes | options))


def finish(process, expect=0):
    try:
        stdout, stderr = process.communicate(timeout=PATIENCE)
    finally:
        process.kill()
    assert expect is None or process.returncode == expect, stderr
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def slidemill(*arguments, expect=0, **options):
    return finish(start(*arguments, **options), expect)


def openslide_of_the_program():
    """Its version, as a tuple. A build may use another library than Python's."""
    (library,) = re.findall(r"libopenslide\S* => (\S+)", subprocess.check_output(["ldd", SLIDEMILL], text=True))
    version = ctypes.CDLL(library).openslide_get_version
    version.restype = ctypes.c_char_p
    return tuple(map(int, re.findall(rb"\d+", version())[:3]))


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def read_csv(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def begins_with_a_whole_record(journal):
    """docs/programmers/journal.md has the layout."""
    header = struct.Struct("<24x" + "Q8x" * 8 + "8x")
    content = journal.read_bytes()
    return len(content) >= header.size and len(content) >= header.size + sum(header.unpack_from(content))


@dataclass
class Results:
    folder: Path
    log: str = ""

    @property
    def rows(self):
        return read_csv(self.folder / "slides.csv")

    @property
    def row(self):
        (only,) = self.rows
        return only

    @property
    def record(self):
        return json.loads((self.folder / "run.json").read_text())

    def file(self, name):
        return self.folder / self.row["id"] / name

    def data(self):
        """The bytes of every data file, by its path in the folder."""
        paths = [path for name in DATA_FILES for path in self.folder.glob("*/" + name.replace(".", "*."))]
        return {str(path.relative_to(self.folder)): path.read_bytes() for path in paths}

    def has_records(self):
        """Whether a tile would outlive a kill. A journal's file is there before its first record is."""
        try:
            return any(map(begins_with_a_whole_record, self.folder.glob("*/.journal/*.tiles")))
        except FileNotFoundError:  # the job has just removed a journal
            return False


def run(pipeline, source, out, *flags, **options):
    return Results(Path(out), slidemill("run", pipeline, source, "-o", out, *flags, **options).stderr)


def stop_and_resume(pipeline, source, out, *flags):
    """A full disk stops the job amid its tiles, however fast it is, and two ranks finish it. The tiles must be many."""

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    assert "cannot write" in run(pipeline, source, out, *flags, "--threads", 1, expect=75, preexec_fn=limit_files).log
    resumed = run(pipeline, source, out, *flags, launcher=mpirun(2))
    assert 0 < resumed.record["tasks"]["resumed"] < resumed.record["tasks"]["total"]
    return resumed


def inspect(path, *flags, expect=0, **options):
    return json.loads(slidemill("inspect", path, "--json", *flags, expect=expect, **options).stdout)[0]


def pixels_of(path, *flags):
    """As `convert` writes them."""
    out = tempfile.mkdtemp(prefix=".", dir=Path(path).parent)
    return tifffile.imread(run("convert", path, out, *flags).file("image.tif"), key=0).astype(int)


def evaluate(*arguments, expect=0):
    return json.loads(slidemill("evaluate", *arguments, "--json", expect=expect).stdout)
