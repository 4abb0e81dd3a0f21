"""A slide of any scale is analysed at the resolution of the pipeline."""

import json

import cv2
import drawing
import numpy as np
import pytest
import tifffile
from program import EVERYTHING, mpirun, read_csv, run, slidemill
from shapely.geometry import shape

EXACT = ("--set", "resampling=exact")


def scanned(path, mpp):
    """300 x 180 um, with a disc of a radius of 6 um in each square of 30 um."""
    square = drawing.field(300, 300)
    drawing.add_disc(square, 150, 150, 60)
    pixels = cv2.resize(np.tile(square, (6, 10, 1)), None, fx=0.1 / mpp, fy=0.1 / mpp, interpolation=cv2.INTER_AREA)
    return drawing.write_svs(path, pixels, f"MPP = {mpp}")


@pytest.mark.parametrize("mpp", [0.23, 0.25, 0.34, 0.46, 0.7])
def test_objects_have_their_true_places_and_sizes_from_any_scale(mpp, discs_yaml, tmp_path):
    slide = scanned(tmp_path / "a.svs", mpp)
    results = run(discs_yaml, slide, tmp_path / "out", *EXACT, *EVERYTHING, "--set", "dark.below=131")
    assert (results.row["objects"], results.row["analysis_mpp"], results.row["message"]) == ("60", "0.5", "")
    rows = read_csv(results.file("objects.csv"))
    places, areas = (np.array([[float(row[n]) for n in names] for row in rows]) for names in ("xy", ["area_um2"]))
    assert np.abs(places * mpp % 30 - 15).max() < 0.15
    assert np.abs(areas / (np.pi * 36) - 1).max() < 0.04

    outlines = [shape(one["geometry"]) for one in json.loads(results.file("objects.geojson").read_text())["features"]]
    assert all(outline.is_valid for outline in outlines)
    assert [outline.area * mpp**2 for outline in outlines] == pytest.approx(areas.ravel(), rel=2e-3)
    assert np.abs([outline.centroid.coords[0] for outline in outlines] - places).max() < 0.02
    columns, lines = (places * mpp / 0.5).astype(int).T
    assert tifffile.imread(results.file("labels.tif"))[lines, columns].tolist() == list(range(1, 61))


@pytest.mark.parametrize("mpp", [0.19, 0.34, 0.8])
def test_the_same_bytes_for_any_tiling_and_rank_count(mpp, tmp_path):
    slide = drawing.write_svs(tmp_path / "a.svs", drawing.tissue(703, 541, seed=3), f"MPP = {mpp}")
    for pipeline, size in [("basic", 97), ("convert", 256)]:
        flags = (*EXACT, "--set", "resolution=0.5um", *(EVERYTHING if pipeline == "basic" else ()))
        whole = run(pipeline, slide, tmp_path / pipeline, *flags).data()
        cut = run(pipeline, slide, tmp_path / str(size), *flags, "--tile-size", size, launcher=mpirun(2))
        assert whole and cut.data() == whole


def test_regions_previews_and_label_images_keep_their_places(discs_yaml, tmp_path):
    slide = scanned(tmp_path / "a.svs", 0.34)
    whole = run(discs_yaml, slide, tmp_path / "whole", *EXACT, *EVERYTHING)

    def objects_in(table):
        return [(row["x"], row["y"], row["area_um2"]) for row in read_csv(table)]

    everything = objects_in(whole.file("objects.csv"))
    wanted = [one for one in everything if 300 <= float(one[0]) < 700 and 100 <= float(one[1]) < 400]
    assert len(wanted) == 20
    box = {"type": "Polygon", "coordinates": [[[300, 100], [700, 100], [700, 400], [300, 400], [300, 100]]]}
    (tmp_path / "box.json").write_text(json.dumps(box))
    part = run(discs_yaml, slide, tmp_path / "part", *EXACT, "--roi", tmp_path / "box.json", "--tile-size", 128)
    assert objects_in(part.file("objects.csv")) == wanted
    slidemill("preview", discs_yaml, slide, *EXACT, "--region", "300,100,400,300", "-o", tmp_path / "look")
    assert objects_in(tmp_path / "look/objects.csv") == wanted

    measured = run("measure", slide, tmp_path / "measured", "--labels", whole.file("labels.tif"))
    assert objects_in(measured.file("objects.csv")) == everything
