"""`nuclei`, `nuclei-net` and `ihc`, the stains of a slide, and `evaluate`."""

import json
import struct
import subprocess
import sys
import zlib

import drawing
import numpy as np
import pytest
import tifffile
from PIL import Image
from program import EVERYTHING, ROOT, mpirun, read_csv, run, slidemill
from scipy import ndimage

HEMATOXYLIN, DAB = np.array([0.650, 0.704, 0.286]), np.array([0.268, 0.570, 0.776])
MODEL = (ROOT / "models/monuseg.model").read_bytes()


def save(path, pixels):
    Image.fromarray(pixels).save(path)
    return path


def light(density):
    return (255 * 10.0**-density).round().astype(np.uint8)


def summary_of(results):
    return json.loads(results.file("summary.json").read_text())


def evaluate(*arguments, expect=0):
    return json.loads(slidemill("evaluate", *arguments, "--json", expect=expect).stdout)


@pytest.mark.parametrize("pipeline", ["nuclei", "nuclei-net", "ihc"])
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


@pytest.mark.parametrize("pipeline", ["nuclei", "nuclei-net", "ihc"])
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


def sealed(body):
    return body + struct.pack("<I", zlib.crc32(body))


@pytest.mark.parametrize(
    ("contents", "reason"),
    [
        (b"", "not a model file"),
        (MODEL[:5000], "damaged or cut short"),
        (MODEL[:999] + bytes([MODEL[999] ^ 1]) + MODEL[1000:], "damaged or cut short"),
        (sealed(MODEL[:8] + struct.pack("<I", 2) + MODEL[12:-4]), "format version 2"),
        (sealed(MODEL[:20] + struct.pack("<i", 7) + MODEL[24:-4]), "layer 1 reads a layer that does not come before"),
        (sealed(MODEL[:-9]), "ends before its last layer"),
    ],
    ids=range(6),
)
def test_a_bad_model_is_refused(contents, reason, tmp_path):
    (tmp_path / "bad.model").write_bytes(contents)
    log = run("nuclei-net", "none.svs", tmp_path / "out", "--set", "maps.model=bad.model", cwd=tmp_path, expect=2).log
    assert "bad.model cannot be used" in log
    assert reason in log


def test_a_model_is_found_beside_its_pipeline_and_known_by_its_contents(tmp_path):
    slide = drawing.write_svs(tmp_path / "a.svs", drawing.tissue(200, 200, seed=5))
    (tmp_path / "Mine.model").write_bytes(MODEL)
    (tmp_path / "p.yaml").write_text(
        slidemill("pipelines", "nuclei-net").stdout.replace("model: monuseg", "model: Mine.model")
    )
    assert (
        run(tmp_path / "p.yaml", slide, tmp_path / "out").data()
        == run("nuclei-net", slide, tmp_path / "built-in").data()
    )
    (tmp_path / "Mine.model").write_bytes(sealed(MODEL[:-5] + bytes([MODEL[-5] ^ 1])))
    assert "different pipeline" in run(tmp_path / "p.yaml", slide, tmp_path / "out", expect=2).log


def test_evaluate_by_arithmetic(discs_yaml, tmp_path):
    pixels, truth = drawing.field(100, 60), np.zeros((60, 100), np.uint32)
    pixels[10:20, 10:20] = pixels[10:20, 40:50] = pixels[40:44, 80:90] = drawing.NUCLEUS
    truth[10:20, 12:20], truth[10:20, 47:57], truth[40:45, 10:20] = 70000, 5, 9
    save(tmp_path / "a.png", pixels)
    tifffile.imwrite(tmp_path / "a.tif", truth, tile=(16, 16))
    tifffile.imwrite(tmp_path / "small.tif", truth[1:])
    (tmp_path / "m.csv").write_text("id,path,mpp,labels\na,a.png,0.5,a.tif\nb,a.png,0.5,small.tif\nc,a.png,0.5,a.png\n")
    report = evaluate(discs_yaml, tmp_path / "m.csv", expect=1)
    good, small, colored = report["images"]
    assert good == pytest.approx(
        {"id": "a", "aji": 110 / (100 + 170 + 50 + 40), "dice": 220 / 470, "f1": 1 / 3, "pq": 0.8 / 3}
    )
    assert "has 100 x 59 pixels, but the image has 100 x 60" in small["error"]
    assert "labels need one channel" in colored["error"]
    assert report["mean"]["aji"] == pytest.approx(good["aji"] / 3)
    assert "names no label image" in slidemill("evaluate", discs_yaml, tmp_path / "a.png", expect=2).stderr


@pytest.mark.heavy
@pytest.mark.parametrize(("pipeline", "least"), [("nuclei", 0.47), ("nuclei-net", 0.62)])
def test_accuracy_on_the_labelled_fields(pipeline, least, shared, tmp_path):
    folder = shared / "data/nuclei"
    report = evaluate(pipeline, folder / "manifest.csv", "-o", tmp_path)
    assert report["mean"]["aji"] >= least
    for image, row in list(zip(report["images"], read_csv(folder / "manifest.csv")))[::12]:
        found = tifffile.imread(tmp_path / row["id"] / "labels.tif")
        factor = round(0.5 / float(row["mpp"]))
        tifffile.imwrite(tmp_path / "fine.tif", found.repeat(factor, 0).repeat(factor, 1))
        command = [sys.executable, "-B", shared / "tools/score.py", folder / row["labels"], tmp_path / "fine.tif"]
        ours = "  ".join(f"{name} {image[name]:.4f}" for name in ("aji", "dice", "f1", "pq"))
        assert subprocess.check_output(command, text=True).strip() == ours
