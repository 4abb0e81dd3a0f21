"""`ok` without a message means that the numbers can be used, and what is said is said as text."""

import json
import os

import drawing
import numpy as np
import pytest
import tifffile
from program import ENVIRONMENT, read_csv, run, slidemill


def test_tiles_without_bytes_are_a_warning_where_the_overview_shows_tissue(discs_yaml, tmp_path):
    pixels = drawing.field(1440, 960, drawing.GLASS)
    pixels[240:720, 240:720] = drawing.discs(480, 480)
    glass_beside_tissue = [(0, index) for index in (0, 1, 2, 6, 9, 15, 19)]
    sparse = drawing.write_pyramid(tmp_path / "sparse.tif", pixels, without=glass_beside_tissue)
    row = run(discs_yaml, sparse, tmp_path / "sparse").row
    assert (row["objects"], row["message"]) == ("64", "")
    holed = drawing.write_pyramid(tmp_path / "holed.tif", pixels, without=[*glass_beside_tissue, (0, 8)])
    for tissue in ("auto", "all"):
        row = run(discs_yaml, holed, tmp_path / tissue, "--set", f"tissue={tissue}").row
        assert row["objects"] == "48"
        assert (
            "1 tile(s) have no bytes although the overview shows tissue there, the first at x = 480" in row["message"]
        )


def test_a_damaged_overview_is_a_warning(discs_yaml, tmp_path):
    slide = drawing.write_pyramid(tmp_path / "a.tif", drawing.discs(), junk=[(1, 0)])
    assert "level 1 of the pyramid is damaged" in run(discs_yaml, slide, tmp_path / "out").row["message"]


def test_what_concerns_the_whole_job_is_in_the_log_and_the_record(discs_yaml, tmp_path, monkeypatch):
    (tmp_path / "in/batch 2").mkdir(parents=True)
    drawing.write_svs(tmp_path / "in/a.svs", drawing.discs(60, 60))
    for name in ("b.kfb", ".DS_Store"):
        (tmp_path / "in" / name).write_text("x")
    monkeypatch.setitem(ENVIRONMENT, "OCL_ICD_VENDORS", str(tmp_path / "in/batch 2"))
    monkeypatch.setitem(ENVIRONMENT, "CUDA_VISIBLE_DEVICES", "99")
    for _ in range(2):
        results = run(discs_yaml, tmp_path / "in", tmp_path / "in/out", "--memory", "150M", "--quiet")
        told = [*results.record["warnings"], results.record["incidents"][0]["what"]]
        expected = ["tiles of 2048 pixels are used", "passed over: b.kfb, batch 2;", "the job was given GPUs"]
        assert all(part in text and text in results.log for part, text in zip(expected, told, strict=True))


def test_names_and_grades_stay_text(discs_yaml, tmp_path):
    slide = drawing.write_svs(tmp_path / os.fsdecode(b"Pr\xe4parat.svs"), drawing.discs(60, 60))
    (tmp_path / "m.csv").write_text("path,er,pr,her2,note\nb.svs,+,-,+/-,-A1\n")
    square = {"type": "Polygon", "coordinates": [[[0, 0], [60, 0], [60, 60], [0, 60], [0, 0]]]}
    (tmp_path / "r.json").write_text(json.dumps({"geometry": square, "properties": {"name": "++"}}))
    out = tmp_path / "out"
    slidemill("run", discs_yaml, slide, tmp_path / "m.csv", "-o", out, "--roi", tmp_path / "r.json", expect=1)
    named, graded = read_csv(out / "slides.csv")
    assert named["path"].endswith("Pr\ufffdparat.svs")
    assert [graded[name] for name in ("er", "pr", "her2", "note")] == ["+", "-", "+/-", "'-A1"]
    assert read_csv(out / named["id"] / "objects.csv")[0]["region"] == "++"


@pytest.mark.parametrize(
    ("kind", "memory", "message"),
    [
        ("crowded", "200M", "since with this slide those of 1024 do not fit --memory"),
        ("strip", "120M", "even in small tiles, the slide needs more than"),
        ("regions", "110M", "reading its regions needs more than"),
    ],
)
def test_an_input_that_needs_more_memory_gets_smaller_tiles_or_a_reason(kind, memory, message, tmp_path):
    side = 4000 if kind == "strip" else 1024
    tifffile.imwrite(tmp_path / "a.tif", drawing.field(side, side), compression="zlib", rowsperstrip=side)
    labels = np.zeros((1024, 1024) if kind != "strip" else (1000, 1000), np.uint32)
    if kind == "crowded":
        labels[::4, ::4] = np.arange(1, 256 * 256 + 1).reshape(256, 256)
    tifffile.imwrite(tmp_path / "labels.tif", labels, tile=(256, 256), compression="zlib")
    (tmp_path / "r.json").write_text('{"a":[' + "[]," * 1_000_000 + "0]}")
    (tmp_path / "m.csv").write_text(f"path,labels,roi\na.tif,labels.tif,{'r.json' if kind == 'regions' else ''}\n")
    (tmp_path / "p.yaml").write_text(slidemill("pipelines", "measure").stdout.replace("256px", "16px"))
    flags = ("--memory", memory, "--threads", 1, "--tile-size", 1024, "--write", "table")
    row = run(tmp_path / "p.yaml", tmp_path / "m.csv", tmp_path / "out", *flags, expect=int(kind != "crowded")).row
    assert message in row["message"]
    assert row["objects"] == ("65536" if kind == "crowded" else "")
