"""The compartments that the network of `cells` finds, and the index among epithelial cells."""

import csv
import io
import json

import cv2
import drawing
import numpy as np
import pandas as pd
import pytest
import skimage.data
import tifffile
from program import EVERYTHING, evaluate, read_csv, run, slidemill

pytestmark = pytest.mark.heavy

HALVES = {"left": (0, 0, 200, 512), "right": (200, 0, 512, 512)}
SETTINGS = ("maps.model=cells-ihc", "epithelium.above=128", "closed.radius=0", "opened.radius=0")
AS_IN_CELLS_IHC = [word for setting in SETTINGS for word in ("--set", setting)]


@pytest.fixture(scope="module")
def colon(tmp_path_factory):
    """Glands and stroma in H-DAB, with a file of two regions."""
    folder = tmp_path_factory.mktemp("colon")
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "Polygon", "coordinates": [[[x0, y0], [x1, y0], [x1, y1], [x0, y1], [x0, y0]]]},
            "properties": {"name": name, "classification": {"name": name}},
        }
        for name, (x0, y0, x1, y1) in HALVES.items()
    ]
    (folder / "halves.geojson").write_text(json.dumps(features))
    return drawing.write_svs(folder / "a.svs", skimage.data.immunohistochemistry())


@pytest.fixture(scope="module")
def cells(colon):
    return run("cells-ihc", colon, colon.parent / "cells", "--roi", colon.parent / "halves.geojson")


@pytest.fixture(scope="module")
def areas(colon):
    return run("compartments", colon, colon.parent / "areas", *AS_IN_CELLS_IHC, *EVERYTHING)


def mask_of(areas, wanted="epithelium"):
    ids = [int(row["id"]) for row in read_csv(areas.file("objects.csv")) if row["class"] == wanted]
    return np.isin(tifffile.imread(areas.file("labels.tif"), key=0), ids)


def summarized(results, keys):
    return list(csv.DictReader(io.StringIO(slidemill("summarize", results.folder, "--by", keys).stdout)))


def test_each_compartment_has_its_own_area_on_the_slide_and_in_each_region(cells, areas):
    table, mask = pd.read_csv(cells.file("objects.csv")), mask_of(areas)
    assert 0.2 < mask.mean() < 0.8
    assert np.mean((table.compartment == "epithelium") == mask[table.y.astype(int), table.x.astype(int)]) > 0.97
    rows = summarized(cells, "id,compartment") + summarized(cells, "region_class,compartment")
    assert len(rows) == 6
    for row in rows:
        x0, _, x1, _ = HALVES.get(row.get("region_class"), (0, 0, 512, 512))
        area = np.sum(mask_of(areas, row["compartment"])[:, x0:x1]) * 0.25e-6
        count = np.sum((table.compartment == row["compartment"]) & table.x.between(x0, x1, inclusive="left"))
        assert int(row["objects"]) == count
        assert float(row["objects_per_mm2"]) == pytest.approx(count / area, rel=0.03)


def test_the_index_among_epithelial_cells_is_that_of_the_table(cells):
    table = pd.read_csv(cells.file("objects.csv"))
    assert 0.2 < np.mean(table.cell_type == "epithelial") < 0.9
    epithelial = table[table.cell_type == "epithelial"]
    regions = read_csv(cells.folder / "regions.csv") + summarized(cells, "region")
    for row in [cells.row, *summarized(cells, "id"), *regions]:
        grades = (epithelial[epithelial.region == row["region"]] if "region" in row else epithelial).dab_class
        assert float(row["epithelial_positive_share"]) == pytest.approx(np.mean(grades != "negative"), rel=1e-5)
        assert row["epithelial_positive_share"] != row["positive_share"]


def test_the_areas_serve_as_regions(colon, areas, tmp_path):
    results = run("cells-ihc", colon, tmp_path, "--roi", areas.file("objects.geojson"))
    table = pd.read_csv(results.file("objects.csv"))
    assert set(table.region_class) == {"epithelium", "stroma"}
    assert np.mean(table.region_class == table.compartment) > 0.97


def test_any_tiling_gives_the_same_areas(colon, cells, areas, tmp_path):
    again = run("compartments", colon, tmp_path / "a", *AS_IN_CELLS_IHC, *EVERYTHING, "--tile-size", 300)
    assert again.data() == areas.data()
    again = run("cells-ihc", colon, tmp_path / "b", "--roi", colon.parent / "halves.geojson", "--tile-size", 300)
    assert summarized(again, "region,compartment") == summarized(cells, "region,compartment")


def test_evaluate_gives_the_dice_of_each_class_where_regions_are_drawn(colon, areas, tmp_path):
    """Above, the truth has tumour on the left and other tissue on the right. Below, nothing is drawn."""
    drawn = np.zeros((512, 512), np.uint8)
    drawn[:400, :200], drawn[:400, 200:] = 7, 3
    cv2.imwrite(str(tmp_path / "a.png"), drawn)
    (tmp_path / "m.csv").write_text(f"path,regions\n{colon},a.png\n")
    arguments = ("compartments", tmp_path / "m.csv", *AS_IN_CELLS_IHC)
    assert "regions.csv" in slidemill("evaluate", *arguments, expect=2).stderr
    (tmp_path / "regions.csv").write_text("value,class\n7,tumour\n3,other\n")
    assert "--rename" in slidemill("evaluate", *arguments, expect=2).stderr
    report = evaluate(*arguments, "--rename", "tumour=epithelium,other=stroma")
    for name, value in {"epithelium": 7, "stroma": 3}.items():
        truth, mask = drawn[:400] == value, mask_of(areas, name)[:400]
        assert report["regions"][name]["dice"] == pytest.approx(2 * np.sum(truth & mask) / (truth.sum() + mask.sum()))


def test_the_epithelium_of_real_lung_cancer_that_was_left_out_of_the_training(shared, tmp_path):
    lung = shared / "data/labelled/wsss4luad"
    rows = sorted(read_csv(lung / "manifest.csv"), key=lambda row: row["path"])[2::5]
    lines = [f"{lung / row['path']},{row['mpp']},{lung / row['regions']}" for row in rows]
    (tmp_path / "m.csv").write_text("\n".join(["path,mpp,regions", *lines]))
    (tmp_path / "regions.csv").write_text("value,class\n1,epithelium\n2,stroma\n3,stroma\n")
    assert evaluate("compartments", tmp_path / "m.csv")["regions"]["epithelium"]["dice"] > 0.8
