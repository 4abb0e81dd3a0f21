"""`cells` and `cells-ihc`, and model files."""

import json
import struct
from collections import Counter

import cv2
import drawing
import numpy as np
import pytest
from drawing import DAB, HEMATOXYLIN, light, save
from old_models import FORMAT_1, FORMAT_2, FORMAT_3, PEAKS_PIPELINE, sealed
from program import EVERYTHING, evaluate, mpirun, read_csv, run, slidemill

TYPES = ("epithelial", "lymphoid", "stromal")


def classes_in_qupath(results):
    features = json.loads(results.file("objects.geojson").read_text())["features"]
    return [one["properties"]["classification"] for one in features]


@pytest.mark.heavy
@pytest.mark.parametrize(("pipeline", "mpp"), [("cells", 0.37), ("cells-ihc", 0.61)])
def test_the_same_bytes_for_any_tiling_rank_count_device_and_instruction_set(pipeline, mpp, tmp_path):
    slide = drawing.write_svs(tmp_path / "a.svs", drawing.tissue(501, 323, seed=5), f"MPP = {mpp}")
    whole = run(pipeline, slide, tmp_path / "whole", *EVERYTHING, "--devices", "cpu")
    assert int(whole.row["objects"]) > 100
    plainest = run(pipeline, slide, tmp_path / "x", "--instruction-set", "?", expect=2).log.split()[-1]
    layouts = [(0, "--devices", "opencl"), (2, "--tile-size", 171), (0, "--instruction-set", plainest)]
    for number, (ranks, *flags) in enumerate(layouts):
        other = run(pipeline, slide, tmp_path / str(number), *EVERYTHING, *flags, launcher=mpirun(ranks))
        assert other.data() == whole.data(), flags


def test_the_types_reach_the_table_qupath_and_the_slides_row(tmp_path):
    slide = drawing.write_svs(tmp_path / "a.svs", drawing.tissue(200, 160, seed=5), "MPP = 0.4")
    for _ in ("first", "finished already"):
        results = run("cells", slide, tmp_path / "out")
        rows = read_csv(results.file("objects.csv"))
        counts = Counter(row["cell_type"] for row in rows)
        assert len(counts) > 1
        for name in TYPES:
            assert int(results.row[f"count_{name}"]) == counts[name]
            assert float(results.row[f"share_{name}"]) == pytest.approx(counts[name] / len(rows), rel=1e-5)
    released = slidemill("columns", "nuclei").stdout.count("\n| `") - 3
    assert list(rows[0])[released:] == ["cell_type", "cell_type_probability", "compartment", "at_edge"]
    assert all(1 / 3 <= float(row["cell_type_probability"]) <= 1 for row in rows)
    classes = classes_in_qupath(results)
    assert [one["name"] for one in classes] == [row["cell_type"] for row in rows]
    assert len({tuple(one["color"]) for one in classes}) == len(counts)


def test_one_cut_off_gives_positive_and_negative_and_three_give_grades(tmp_path):
    density = np.full((120, 240, 3), 0.06 * HEMATOXYLIN)
    for i, dab in enumerate([0, 0, 0, 0.3, 0.3, 0.5, 0.9, 0.9]):
        drawing.add_disc(density, 30 + 60 * (i % 4), 30 + 60 * (i // 4), 9, 0.4 * HEMATOXYLIN + dab * DAB)
    image = save(tmp_path / "a.png", cv2.GaussianBlur(light(density), (0, 0), 0.6))
    grades = run("cells-ihc", image, tmp_path / "grades", "--mpp", 0.5)
    assert Counter(one["name"] for one in classes_in_qupath(grades)) == {"negative": 3, "1+": 2, "2+": 1, "3+": 2}
    assert (grades.row["positive_share"], grades.row["h_score"]) == ("0.625", "125")
    index = run("cells-ihc", image, tmp_path / "index", "--mpp", 0.5, "--set", "grade.positive=0.4")
    assert Counter(row["dab_class"] for row in read_csv(index.file("objects.csv"))) == {"negative": 5, "positive": 3}
    assert index.row["positive_share"] == "0.375"
    assert "h_score" not in index.row


@pytest.mark.heavy
@pytest.mark.parametrize("pipeline", ["cells", "cells-ihc"])
def test_blood_and_fat_hold_no_objects_and_no_epithelium(pipeline, tmp_path):
    random = np.random.default_rng(1)
    blood, fat = drawing.field(300, 300, (238, 215, 225)), drawing.field(300, 300, (225, 150, 190))
    for x, y in random.integers(300, size=(400, 2)):
        drawing.add_disc(blood, x, y, 6.5, (205, 55, 80) + random.integers(-20, 20))
    for x, y in np.mgrid[0:360:72, 0:360:72].reshape(2, -1).T:
        drawing.add_disc(fat, x + y // 72 % 2 * 36, y * 0.866, 35, drawing.GLASS)
    (tmp_path / "in").mkdir()
    for name, pixels in {"blood": blood, "fat": fat}.items():
        drawing.write_svs(tmp_path / f"in/{name}.svs", cv2.GaussianBlur(pixels, (0, 0), 0.8))
    assert [row["objects"] for row in run(pipeline, tmp_path / "in", tmp_path / "out").rows] == ["0", "0"]
    for name in ("blood", "fat"):
        areas = json.loads((tmp_path / f"out/{name}/summary.json").read_text())["areas_mm2"]["compartment"]
        assert areas["epithelium"] == 0 < areas["stroma"]


def with_classes(*names):
    """The layers of `cells`, with these classes."""
    layers = FORMAT_3[: -16 - sum(4 + len(name) for name in TYPES)]
    classes = struct.pack("<I", len(names)) + b"".join(bytes([1, 2, 3, len(name)]) + name for name in names)
    return sealed(layers + classes + FORMAT_3[-12:-4])


@pytest.mark.parametrize(
    ("contents", "reason"),
    [
        (b"", "not a model file"),
        (FORMAT_1[:5000], "damaged or cut short"),
        (FORMAT_3[:999] + bytes([FORMAT_3[999] ^ 1]) + FORMAT_3[1000:], "damaged or cut short"),
        (sealed(FORMAT_3[:8] + struct.pack("<I", 4) + FORMAT_3[12:-4]), "format version 4"),
        (sealed(FORMAT_3[:-12] + struct.pack("<II", 2, 1)), "must be 0 or 1"),
        (sealed(FORMAT_1[:20] + struct.pack("<i", 7) + FORMAT_1[24:-4]), "layer 1 reads a layer that does not come"),
        (sealed(FORMAT_1[:-9]), "ends before its last layer"),
        (with_classes(b"a", b"b"), "must give 7 maps"),
        (with_classes(b"a", b"b", b"a"), "class 3 needs a name of its own"),
        (with_classes(b"a", b"\xff", b"c"), "class 2 needs a name of its own"),
    ],
    ids=range(10),
)
def test_a_bad_model_is_refused(contents, reason, tmp_path):
    (tmp_path / "bad.model").write_bytes(contents)
    log = run("cells", "none.svs", tmp_path / "out", "--set", "maps.model=bad.model", cwd=tmp_path, expect=2).log
    assert "bad.model cannot be used" in log
    assert reason in log


@pytest.mark.parametrize(
    ("pipeline", "model", "reason"),
    [
        ("cells", "cells-fluorescence", "is for a DNA channel"),
        ("cells-fluorescence", "cells-ihc", "is for brightfield"),
        ("compartments", "old.model", "a model that knows the compartments"),
    ],
)
def test_a_model_for_another_purpose_is_refused(pipeline, model, reason, tmp_path):
    (tmp_path / "old.model").write_bytes(FORMAT_2)
    assert reason in run(pipeline, "none.svs", "out", "--set", f"maps.model={model}", expect=2, cwd=tmp_path).log


@pytest.mark.parametrize(
    ("model", "filled"),
    [(FORMAT_1, []), (FORMAT_2, ["cell_type"]), (FORMAT_3, ["cell_type", "compartment"])],
    ids=[1, 2, 3],
)
def test_any_format_of_model_gives_the_count_of_peaks_and_a_watershed(model, filled, tmp_path):
    slide = drawing.write_svs(tmp_path / "a.svs", drawing.tissue(400, 300, seed=5))
    (tmp_path / "a.model").write_bytes(model)
    (tmp_path / "peaks.yaml").write_text(PEAKS_PIPELINE)
    choice = ("--set", f"maps.model={tmp_path / 'a.model'}")
    flooded = run(tmp_path / "peaks.yaml", slide, tmp_path / "flooded", *choice)
    rows = read_csv(run("cells", slide, tmp_path / "out", *choice).file("objects.csv"))
    assert len(rows) == pytest.approx(int(flooded.row["objects"]), rel=0.03)
    assert {name for row in rows for name in ("cell_type", "compartment") if row[name]} == set(filled)


def test_the_names_of_a_models_classes_stay_text(tmp_path):
    names = ['=T, "CD8"', "B\\ <i>", "Größe"]
    (tmp_path / "a.model").write_bytes(with_classes(*(name.encode() for name in names)))
    slide = drawing.write_svs(tmp_path / "a.svs", drawing.tissue(200, 160, seed=5), "MPP = 0.4")
    usual = run("cells", slide, tmp_path / "usual")
    named = run("cells", slide, tmp_path / "named", "--set", f"maps.model={tmp_path / 'a.model'}")
    wanted = [names[TYPES.index(one["name"])] for one in classes_in_qupath(usual)]
    assert [one["name"] for one in classes_in_qupath(named)] == wanted
    assert [row["cell_type"].removeprefix("'") for row in read_csv(named.file("objects.csv"))] == wanted
    assert [named.row[f"count_{name}"] for name in names] == [usual.row[f"count_{name}"] for name in TYPES]


def test_a_model_is_found_beside_its_pipeline_and_known_by_its_contents(tmp_path):
    slide = drawing.write_svs(tmp_path / "a.svs", drawing.tissue(200, 200, seed=5))
    (tmp_path / "Mine.model").write_bytes(FORMAT_3)
    (tmp_path / "p.yaml").write_text(
        slidemill("pipelines", "cells").stdout.replace("model: cells", "model: Mine.model")
    )
    assert run(tmp_path / "p.yaml", slide, tmp_path / "out").data() == run("cells", slide, tmp_path / "usual").data()
    (tmp_path / "Mine.model").write_bytes(sealed(FORMAT_3[:999] + bytes([FORMAT_3[999] ^ 1]) + FORMAT_3[1000:-4]))
    assert "different pipeline" in run(tmp_path / "p.yaml", slide, tmp_path / "out", expect=2).log


@pytest.mark.heavy
def test_outlines_and_types_in_a_set_that_the_network_has_never_seen(shared):
    renames = "inflammatory=lymphoid,spindle=stromal"
    report = evaluate("cells", shared / "data/labelled/consep/manifest.csv", "--rename", renames)
    assert report["mean"]["aji"] >= 0.42
    assert report["classes"]["balanced_accuracy"] >= 0.75


@pytest.mark.heavy
@pytest.mark.parametrize(("pipeline", "error", "found"), [("cells-ihc", 0.10, 0.85), ("ihc", 0.15, 0.85)])
def test_the_positive_share_in_real_ki67_tissue(pipeline, error, found, shared):
    classes = evaluate(pipeline, shared / "data/labelled/bcdata/manifest.csv")["classes"]["by_class"]
    assert classes["positive"]["share_error"] <= error
    assert min(classes["positive"]["found"], classes["negative"]["found"]) >= found
