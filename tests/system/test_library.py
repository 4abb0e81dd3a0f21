"""The installed library, and the layers of the build."""

import json
import shlex
import shutil
import subprocess

import pytest
from program import ROOT, SLIDEMILL, read_csv, run

pytestmark = pytest.mark.heavy
BUILD = SLIDEMILL.parent


def call(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def test_a_program_outside_the_checkout_builds_on_the_installed_package(tissue_slide, tmp_path):
    call("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
    prefix = (tmp_path / "first").rename(tmp_path / "moved")
    source = shutil.copytree(ROOT / "examples/count_nuclei", tmp_path / "source")
    call("cmake", "-S", source, "-B", tmp_path / "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    call("cmake", "--build", tmp_path / "build")
    printed = call(tmp_path / "build/count_nuclei", tissue_slide, tmp_path / "out")

    direct = run("nuclei", tissue_slide, tmp_path / "direct", "--write", "table,parquet")
    rows = read_csv(direct.file("objects.csv"))
    assert printed == f"drawn: 16 nuclei\ntissue: {len(rows)} nuclei with {len(rows[0])} columns\n"
    call(prefix / "bin/slidemill", "export", tmp_path / "out", "--write", "table")
    for name in ("objects.parquet", "objects.csv"):
        assert (tmp_path / "out/tissue" / name).read_bytes() == direct.file(name).read_bytes()
    needed = call("ldd", tmp_path / "build/count_nuclei", prefix / "bin/slidemill").split("bin/slidemill:")
    assert "libmpi" not in needed[0] and "libarrow" not in needed[1]
    assert str(BUILD) not in "".join(needed)


@pytest.mark.parametrize(
    ("library", "header", "is_allowed"),
    [
        ("manager", "transport/messages.h", True),
        ("manager", "ops/value.h", False),
        ("manager", "worker/worker.h", False),
        ("worker", "manager/manager.h", False),
        ("input", "results/folders.h", False),
        ("api", "cli/console.h", False),
    ],
)
def test_the_build_enforces_the_layers(library, header, is_allowed):
    commands = [entry["command"] for entry in json.loads((BUILD / "compile_commands.json").read_text())]
    command = next(one for one in commands if f" -o CMakeFiles/{library}.dir/" in one)
    compiler = [*shlex.split(command.split(" -o ")[0]), "-E", "-x", "c++", "-"]
    result = subprocess.run(compiler, input=f'#include "{header}"', cwd=BUILD, capture_output=True, text=True)
    assert (result.returncode == 0) == is_allowed, result.stderr
