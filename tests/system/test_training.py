"""`slidemill train`, from a user's files to a model that the program runs."""

import json

import cv2
import drawing
import numpy as np
import pytest
import tifffile
from old_models import FORMAT_1
from program import evaluate, read_csv, run, slidemill

pytestmark = pytest.mark.heavy

KINDS = {"Small": (4, (60, 30, 110)), 'Großes "B"': (10, (140, 100, 180))}  # radius and colour


def train(*arguments, expect=0):
    return slidemill("train", *arguments, expect=expect).stderr


def polygon(corners, name):
    geometry = {"type": "Polygon", "coordinates": [[*corners, corners[0]]]}
    return {"type": "Feature", "geometry": geometry, "properties": {"classification": {"name": name}}}


@pytest.fixture
def folder(tmp_path):
    """One image with nuclei of two kinds, as a label image with a table and as QuPath's outlines."""
    pixels, labels = drawing.field(240, 240), np.zeros((240, 240), np.uint16)
    table, features = ["id,class"], [polygon([[0, 0], [240, 0], [240, 240], [0, 240]], "Region*")]
    for i in range(64):
        name = list(KINDS)[(i + i // 8) % 2]
        (radius, color), centre = KINDS[name], (15 + 30 * (i % 8), 15 + 30 * (i // 8))
        drawing.add_disc(pixels, *centre, radius, color)
        drawing.add_disc(labels, *centre, radius, i + 1)
        table.append('{},"{}"'.format(i + 1, name.replace('"', '""')))
        corners = centre + radius * np.exp(2j * np.pi * np.arange(40) / 40).view(float).reshape(-1, 2)
        features.append(polygon(corners.tolist(), name))
    drawing.save(tmp_path / "a.png", cv2.GaussianBlur(pixels, (0, 0), 0.6))
    tifffile.imwrite(tmp_path / "a.tif", labels)
    (tmp_path / "a.csv").write_text("\n".join(table))
    (tmp_path / "a.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    (tmp_path / "labels.csv").write_text("path,mpp,labels,classes\na.png,0.5,a.tif,a.csv\n")
    (tmp_path / "qupath.csv").write_text("path,mpp,labels\na.png,0.5,a.geojson\n")
    (tmp_path / "old.model").write_bytes(FORMAT_1)
    return tmp_path


@pytest.mark.parametrize("manifest", [pytest.param("labels.csv", marks=pytest.mark.repeat), "qupath.csv"])
def test_fine_tuning_learns_the_users_classes(manifest, folder):
    train(folder / manifest, "-o", folder / "a.model", "--start", "cells", "--steps", 30, "--rate", 0.02)
    report = evaluate("cells", folder / "labels.csv", "--set", f"maps.model={folder / 'a.model'}")
    assert report["mean"]["aji"] > 0.8
    assert set(report["classes"]["by_class"]) == set(KINDS)
    assert report["classes"]["balanced_accuracy"] > 0.9


def test_a_seed_gives_one_model_however_the_manifest_was_saved(folder):
    text = "Path; MPP;labels;classes\r\n\r\na.png;0,5;a.tif;a.csv\r\n;;;\r\n"
    (folder / "excel.csv").write_bytes(text.encode("utf-8-sig"))
    for name in ("labels", "excel"):
        train(folder / f"{name}.csv", "-o", folder / f"{name}.model", "--steps", 2)
    assert (folder / "labels.model").read_bytes() == (folder / "excel.model").read_bytes()


def test_a_model_of_format_1_comes_through_without_steps(folder):
    train(
        folder / "labels.csv", "-o", folder / "a.model", "--start", folder / "old.model", "--steps", 0, "--no-classes"
    )
    slide = drawing.write_svs(folder / "a.svs", drawing.tissue(300, 300, seed=1))
    before, after = (
        [float(row["area_um2"]) for row in read_csv(results.file("objects.csv"))]
        for results in (
            run("cells", slide, folder / "before", "--set", f"maps.model={folder / 'old.model'}"),
            run("cells", slide, folder / "after", "--set", f"maps.model={folder / 'a.model'}"),
        )
    )
    assert after == before and len(before) > 50


def test_a_model_of_format_1_learns_classes_as_format_2_and_that_is_fine_tuned_again(folder):
    for start, model, steps in (("old.model", folder / "a.model", 35), ("a.model", folder / "b.model", 2)):
        train(folder / "labels.csv", "-o", model, "--start", folder / start, "--steps", steps, "--rate", 0.02)
        assert model.read_bytes()[8] == 2
    report = evaluate("cells", folder / "labels.csv", "--set", f"maps.model={model}")
    assert report["mean"]["aji"] > 0.8
    assert report["classes"]["balanced_accuracy"] > 0.9


def test_a_mistake_is_named_with_its_row(folder):
    tifffile.imwrite(folder / "a.tif", np.ones((10, 10), np.uint16))
    assert "labels.csv, row 1: " in train(folder / "labels.csv", "-o", folder / "a.model", expect=2)
    assert not (folder / "a.model").exists()
