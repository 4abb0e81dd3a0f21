"""A result comes from one state of its inputs, however reads fail and files change."""

import itertools
import json
import os
import signal
import struct
import subprocess
import zlib

import drawing
import numpy as np
import pytest
import tifffile
from old_models import FORMAT_1
from program import ENVIRONMENT, EVERYTHING, PATIENCE, SLIDEMILL, Results, finish, mpirun, run, start, wait_until

SQUARE = {"type": "Polygon", "coordinates": [[[0, 0], [900, 0], [900, 700], [0, 700], [0, 0]]]}


def sparse_discs():
    """Much glass, so that a wrong overview changes the area of tissue."""
    pixels = drawing.field(1440, 960, drawing.GLASS)
    pixels[240:480, 240:720] = drawing.discs(480, 240)
    return pixels


def outcome(results):
    return results.data(), {name: cell for name, cell in results.row.items() if name != "path"}


@pytest.mark.parametrize("target", ["a.svs", "a.tif", "leica.scn", "labels.tif", "regions.json"])
def test_a_failed_read_gives_the_same_results_or_fails_the_slide(target, discs_yaml, tmp_path, monkeypatch):
    """SLIDEMILL_READ_FAULTS=all tries every read, and not only a few."""
    pixels = sparse_discs()
    drawing.write_pyramid(tmp_path / "a.svs", pixels, description="Aperio drawn|MPP = 0.5")
    drawing.write_pyramid(tmp_path / "a.tif", pixels)
    drawing.write_leica(tmp_path / "leica.scn", pixels[240:480])
    labels = (pixels[..., 0] < 100) * (1 + np.arange(960)[:, None] // 60 * 24 + np.arange(1440) // 60)
    tifffile.imwrite(tmp_path / "labels.tif", labels.astype(np.uint16), rowsperstrip=32, compression="zlib")
    (tmp_path / "regions.json").write_text(json.dumps(SQUARE, indent=2000))
    slide = tmp_path / (target if target[0] == "a" or target == "leica.scn" else "a.svs")
    pipeline, flags = {
        "labels.tif": ("measure", ("--labels", tmp_path / target)),
        "regions.json": (discs_yaml, ("--roi", tmp_path / target)),
    }.get(target, (discs_yaml, ()))
    flags = (*flags, "--threads", 1, "--tile-size", 800)
    undisturbed = outcome(run(pipeline, slide, tmp_path / "undisturbed", *flags))
    assert int(undisturbed[1]["objects"]) > 20

    monkeypatch.setitem(ENVIRONMENT, "LD_PRELOAD", str(SLIDEMILL.parent / "tests/libread_faults.so"))
    every = os.environ.get("SLIDEMILL_READ_FAULTS") == "all"
    tried = 0
    for place in itertools.count(1) if every else itertools.chain((1, 2, 3), (1 + n**3 for n in itertools.count(2))):
        monkeypatch.setitem(ENVIRONMENT, "SLIDEMILL_READ_FAULT", f"{place} 1 {tmp_path / target}")
        results = run(pipeline, slide, tmp_path / str(place), *flags, expect=None)
        if "made to fail" not in results.log:
            break
        tried += 1
        assert results.row["status"] == "failed" or outcome(results) == undisturbed, place
    print(target, "was tried at", tried, "places")
    assert tried >= 2


def test_a_read_that_keeps_failing_is_never_taken_for_damage(discs_yaml, tmp_path, monkeypatch):
    slide = drawing.write_pyramid(tmp_path / "a.tif", sparse_discs()[:480, :480])
    monkeypatch.setitem(ENVIRONMENT, "LD_PRELOAD", str(SLIDEMILL.parent / "tests/libread_faults.so"))
    monkeypatch.setitem(ENVIRONMENT, "SLIDEMILL_READ_FAULT", f"1 0 {slide}")
    flags = ("--threads", 1, "--skip-damaged")
    undisturbed = outcome(run(discs_yaml, slide, tmp_path / "undisturbed", *flags))
    failures = 0
    for place in itertools.count(1, 1 if os.environ.get("SLIDEMILL_READ_FAULTS") == "all" else 23):
        monkeypatch.setitem(ENVIRONMENT, "SLIDEMILL_READ_FAULT", f"{place} 3 {slide}")
        results = run(discs_yaml, slide, tmp_path / str(place), *flags, expect=None)
        if "made to fail" not in results.log:
            break
        failures += "Input/output error" in results.row["message"]
        assert results.row["status"] == "failed" or outcome(results) == undisturbed, place
    assert failures > 0


def rewrite_in_place(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


@pytest.mark.parametrize("target", ["a.tif", "labels.tif", "regions.json"])
def test_a_file_that_is_rewritten_in_mid_run_fails_its_slide(target, tmp_path):
    pixels = drawing.discs(900, 720)
    labels = (pixels[..., 0] < 100) * (1 + np.arange(720)[:, None] // 60 * 15 + np.arange(900) // 60)
    tifffile.imwrite(tmp_path / "a.tif", pixels, tile=(64, 64))
    tifffile.imwrite(tmp_path / "labels.tif", labels.astype(np.uint16), tile=(64, 64))
    (tmp_path / "regions.json").write_text(json.dumps(SQUARE))
    flags = ("--labels", tmp_path / "labels.tif", "--roi", tmp_path / "regions.json", "--threads", 1)
    job = start("run", "measure", tmp_path / "a.tif", "-o", tmp_path / "out", *flags, "--tile-size", 32)
    wait_until(Results(tmp_path / "out").has_records)
    job.send_signal(signal.SIGSTOP)
    if target == "regions.json":
        rewrite_in_place(tmp_path / target, 0, json.dumps(SQUARE).replace("900", "500").encode())
    else:
        rewrite_in_place(tmp_path / target, (tmp_path / target).stat().st_size // 2, bytes(200_000))
    job.send_signal(signal.SIGCONT)
    finish(job, 1)
    failed = Results(tmp_path / "out")
    assert f"{target} has changed during the run" in failed.row["message"]
    assert not failed.data()
    again = run("measure", tmp_path / "a.tif", tmp_path / "out", *flags)
    assert again.record["tasks"]["resumed"] == 0
    assert again.data() == run("measure", tmp_path / "a.tif", tmp_path / "fresh", *flags).data()


def ranks_in_own_folders(tmp_path, models, slide, expect):
    """Each rank reads /proc/self/cwd/m.model, which stands for a file on its node's own disk."""
    for rank, model in enumerate(models):
        (tmp_path / str(rank)).mkdir()
        if model:
            (tmp_path / str(rank) / "m.model").write_bytes(model)
    script = f'cd {tmp_path}/$PMIX_RANK && exec "$@"'
    launcher = [*mpirun(len(models)), "-x", "LSAN_OPTIONS=detect_leaks=0", "sh", "-c", script, "sh"]
    flags = ("--set", "maps.model=/proc/self/cwd/m.model", "--tile-size", 128, "--threads", 1)
    command = [*launcher, SLIDEMILL, "run", "cells", slide, "-o", tmp_path / "out", *flags]
    done = subprocess.run(list(map(str, command)), env=ENVIRONMENT, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == expect, done.stderr
    return Results(tmp_path / "out", done.stderr)


def test_ranks_that_see_different_models_fail_the_slide(tissue_slide, tmp_path):
    model = FORMAT_1
    body = model[:-5] + bytes([model[-5] ^ 1])
    results = ranks_in_own_folders(tmp_path, [model, body + struct.pack("<I", zlib.crc32(body))], tissue_slide, 1)
    assert "the ranks do not run the same pipeline" in results.row["message"]
    assert not results.data()


def test_a_worker_that_cannot_start_says_why_and_the_others_go_on(tmp_path):
    slide = drawing.write_svs(tmp_path / "a.svs", drawing.discs(120, 120))
    results = ranks_in_own_folders(tmp_path, [FORMAT_1, None], slide, 0)
    (incident,) = results.record["incidents"]
    assert incident["rank"] == 1 and "cannot start" in incident["what"] and "m.model" in incident["what"]
    assert results.row["status"] == "ok"


def test_partial_ends_with_the_damage(discs_yaml, tmp_path):
    """The file is so large that its fingerprint misses the repair."""
    tiles = drawing.jpeg_tiles(drawing.discs())
    tiles[0] += bytes(100_000)
    tiles[5] += bytes(20_000_000)
    slide = drawing.write_svs(tmp_path / "a.svs", drawing.discs(), tiles=tiles)
    place = slide.read_bytes().index(tiles[0]) + len(tiles[0])
    rewrite_in_place(slide, place, bytes(9))
    assert run(discs_yaml, slide, tmp_path / "out", "--skip-damaged").row["status"] == "partial"
    unrepaired = run(discs_yaml, slide, tmp_path / "out", "--skip-damaged")
    assert (unrepaired.row["status"], unrepaired.record["tasks"]["computed"]) == ("partial", 0)
    rewrite_in_place(slide, place, tiles[1][:9])
    row = run(discs_yaml, slide, tmp_path / "out", "--skip-damaged").row
    assert (row["status"], row["objects"]) == ("ok", "96")


def test_a_cut_file_that_is_copied_again_needs_no_overwrite(discs_yaml, tmp_path):
    slide = drawing.write_svs(tmp_path / "a.svs", drawing.discs())
    whole = slide.read_bytes()
    slide.write_bytes(whole[:-3000])
    assert run(discs_yaml, slide, tmp_path / "out", "--skip-damaged").row["status"] == "partial"
    slide.write_bytes(whole)
    assert run(discs_yaml, slide, tmp_path / "out", "--skip-damaged").row["objects"] == "96"


@pytest.mark.parametrize("flags", [(), ("--overwrite",)])
@pytest.mark.parametrize("harm", ["removed", "cut"])
def test_a_slide_that_fails_on_a_rerun_shows_no_old_results_and_loses_none(harm, flags, discs_yaml, tmp_path):
    slide = drawing.write_svs(tmp_path / "a.svs", drawing.discs())
    whole = slide.read_bytes()
    first = run(discs_yaml, slide, tmp_path / "out", *EVERYTHING).data()
    slide.unlink() if harm == "removed" else slide.write_bytes(whole[:-3000])
    for _ in range(2):
        failed = run(discs_yaml, slide, tmp_path / "out", *EVERYTHING, *flags, expect=1)
        assert not failed.data()
        assert json.loads(failed.file("summary.json").read_text())["status"] == "failed"
        assert f"kept in {failed.file('.earlier')}" in failed.row["message"]
    slide.write_bytes(whole)
    back = run(discs_yaml, slide, tmp_path / "out", *EVERYTHING)
    assert (back.data(), back.record["tasks"]["computed"]) == (first, 0)
    assert not back.file(".earlier").exists()
