"""`nuclei` and `ihc`, and the stains of a slide."""

import json

import drawing
import numpy as np
import pytest
import tifffile
from drawing import DAB, HEMATOXYLIN, light, save
from program import EVERYTHING, mpirun, read_csv, run
from scipy import ndimage


def summary_of(results):
    return json.loads(results.file("summary.json").read_text())


@pytest.mark.parametrize("pipeline", ["nuclei", "ihc"])
def test_the_same_bytes_for_any_tiling_rank_count_and_device(pipeline, tmp_path):
    slide = drawing.write_svs(tmp_path / "a.svs", drawing.tissue(501, 323, seed=5))
    whole = run(pipeline, slide, tmp_path / "whole", *EVERYTHING, "--devices", "cpu")
    assert int(whole.row["objects"]) > 100
    for size, ranks, devices in [(333, 0, "opencl"), (171, 2, "cpu")]:
        layout = ("--tile-size", size, "--devices", devices)
        assert (
            run(pipeline, slide, tmp_path / devices, *EVERYTHING, *layout, launcher=mpirun(ranks)).data()
            == whole.data()
        )


@pytest.mark.parametrize("pipeline", ["nuclei", "ihc", "cells", "cells-ihc"])
def test_glass_and_one_colour_hold_no_objects(pipeline, tmp_path):
    (tmp_path / "in").mkdir()
    for color in (drawing.GLASS, drawing.STROMA, drawing.NUCLEUS, (0, 0, 0), (255, 255, 255), (200, 30, 40)):
        save(tmp_path / "in" / f"{color[0]}.png", drawing.field(150, 131, color))
    grain = np.random.default_rng(1).normal(0, 2, (131, 150, 3))
    save(tmp_path / "in/grain.png", (drawing.GLASS + grain).astype(np.uint8))
    for tissue in ("auto", "all"):
        rows = run(pipeline, tmp_path / "in", tmp_path / tissue, "--mpp", 0.5, "--set", f"tissue={tissue}").rows
        assert [row["objects"] for row in rows] == ["0"] * 7


def test_nuclei_finds_next_to_nothing_in_fibres_and_blood(tmp_path):
    random = np.random.default_rng(1)
    fibres = ndimage.gaussian_filter(random.normal(size=(400, 400)), (1.5, 12))
    pixels = light(np.clip(0.35 + 0.15 * fibres / fibres.std(), 0.02, None)[..., None] * (0.2, 0.9, 0.38))
    for x, y in random.integers((0, 200), 400, (300, 2)):
        drawing.add_disc(pixels, x, y, 6, (200, 45, 70))
    slide = drawing.write_svs(tmp_path / "a.svs", pixels)
    assert int(run("nuclei", slide, tmp_path / "out").row["objects"]) <= 3


def test_ihc_counts_the_drawn_classes(tmp_path):
    counts = [20, 12, 9, 7]
    density = np.full((360, 480, 3), 0.06 * HEMATOXYLIN)
    for i, dab in enumerate(np.repeat([0.0, 0.3, 0.5, 0.9], counts)):
        drawing.add_disc(density, 30 + 60 * (i % 8), 30 + 60 * (i // 8), 9, 0.4 * HEMATOXYLIN + dab * DAB)
    slide = save(tmp_path / "a.png", light(density))
    for _ in ("first", "finished already"):
        results = run("ihc", slide, tmp_path / "out", "--mpp", 0.5, "--tile-size", 200)
        assert float(results.row["positive_share"]) == pytest.approx(28 / 48, rel=1e-5)
        assert float(results.row["h_score"]) == pytest.approx(100 * (12 + 2 * 9 + 3 * 7) / 48, rel=1e-5)
    names = [row["dab_class"] for row in read_csv(results.file("objects.csv"))]
    assert [names.count(name) for name in ("negative", "1+", "2+", "3+")] == counts
    classes = [
        one["properties"]["classification"]
        for one in json.loads(results.file("objects.geojson").read_text())["features"]
    ]
    assert [one["name"] for one in classes] == names
    assert len({tuple(one["color"]) for one in classes}) == 4


def test_the_survey_finds_a_slides_stains_and_normalises_them_away(tmp_path):
    random = np.random.default_rng(1)
    amounts = random.uniform(0.2, 1, (300, 300, 2)) * (random.random((300, 300, 2)) < 0.7)
    amounts /= np.percentile(amounts[amounts.any(2)], 99, axis=0)
    unit = lambda vectors: vectors / np.linalg.norm(vectors, axis=1, keepdims=True)  # noqa: E731
    odd, usual = unit(np.array([[5, 7.5, 4], [2, 8, 5]])), unit(np.array([HEMATOXYLIN, [0.072, 0.990, 0.105]]))
    results = run("normalize", save(tmp_path / "odd.png", light(amounts * (0.6, 0.8) @ odd)), tmp_path / "out")
    found = summary_of(results)["surveyed"]
    vectors = [[found[f"even.stain_{n}_{part}"] for part in ("red", "green", "blue")] for n in (1, 2)]
    assert np.abs(vectors - odd).max() < 0.02
    wanted = light(amounts * (0.856, 0.448) @ usual).astype(int)
    assert np.abs(tifffile.imread(results.file("image.tif"), key=0) - wanted).mean() < 3


@pytest.mark.parametrize(("color", "warning"), [(drawing.GLASS, "too little"), (drawing.STROMA, "two distinct stains")])
def test_without_stains_to_measure_the_image_stays_as_it_is(color, warning, tmp_path):
    results = run("normalize", save(tmp_path / "a.png", drawing.field(200, 200, color)), tmp_path / "out")
    assert warning in results.row["message"]
    assert (tifffile.imread(results.file("image.tif")) == color).all()


@pytest.mark.parametrize("counterstain", [0.2, 0.5, 1.0])
@pytest.mark.parametrize("positives", [0, 24, 42])
def test_ihc_finds_both_classes_under_any_counterstain_and_on_grey_glass(counterstain, positives, tmp_path):
    density = np.full((360, 480, 3), 0.15 * counterstain * HEMATOXYLIN)
    density[:, :10] = 0
    for i in range(48):
        dab = 2.5 if i < positives else 0.1
        drawing.add_disc(density, 30 + 60 * (i % 8), 30 + 60 * (i // 8), 9, counterstain * HEMATOXYLIN + dab * DAB)
    glass = np.array([215, 210, 195])
    results = run(
        "ihc", save(tmp_path / "a.png", light(density - np.log10(glass / 255))), tmp_path / "out", "--mpp", 0.5
    )
    assert (results.row["objects"], float(results.row["positive_share"])) == ("48", positives / 48)
    assert [summary_of(results)["surveyed"][f"dab.glass_{part}"] for part in ("red", "green", "blue")] == list(glass)
