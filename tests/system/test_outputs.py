"""The output files, against scikit-image, Shapely and arithmetic."""

import json
import math

import drawing
import numpy as np
import openslide
import pandas as pd
import pytest
import tifffile
from PIL import Image
from program import EVERYTHING, read_csv, run, slidemill
from scipy import ndimage
from shapely.geometry import shape
from skimage import measure


def assert_shapes_equal_regionprops(results):
    mpp = float(results.row["analysis_mpp"])
    rows = read_csv(results.file("objects.csv"))
    regions = measure.regionprops(tifffile.imread(results.file("labels.tif")).astype(np.int32))
    assert [int(row["id"]) for row in rows] == [region.label for region in regions]
    for row, region in zip(rows, regions):
        expected = {
            "area_um2": region.area * mpp * mpp,
            "perimeter_um": region.perimeter * mpp,
            "major_axis_um": region.axis_major_length * mpp,
            "minor_axis_um": region.axis_minor_length * mpp,
            "eccentricity": region.eccentricity,
            "extent": region.extent,
            "solidity": region.solidity,
            "circularity": 4 * math.pi * region.area / region.perimeter**2,
        }
        for name, value in expected.items():
            last_digit = 10.0 ** (math.floor(math.log10(max(value, 0.1))) - 5)
            assert abs(float(row[name]) - value) <= 0.501 * last_digit, (row["id"], name)
        assert (float(row["y"]) - 0.5, float(row["x"]) - 0.5) == pytest.approx(region.centroid, abs=0.00501)
        top, left, bottom, right = region.bbox
        assert [int(row[f"box_{n}"]) for n in ("x", "y", "width", "height")] == [left, top, right - left, bottom - top]
        # With equal moments on both axes, scikit-image 0.19 gives the wrong diagonal.
        if not math.isclose(*region.inertia_tensor.diagonal()):
            assert math.sin(float(row["orientation_rad"]) - region.orientation) == pytest.approx(0, abs=5.1e-6)


def assert_outlines_are_valid_and_match(results):
    labels = tifffile.imread(results.file("labels.tif"))
    features = json.loads(results.file("objects.geojson").read_text())["features"]
    rows = read_csv(results.file("objects.csv"))
    assert [feature["properties"]["name"] for feature in features] == [row["id"] for row in rows]
    ids, anchors, areas = np.unique(labels, return_index=True, return_counts=True)
    assert ids[1:].tolist() == [int(row["id"]) for row in rows]
    assert (np.diff(anchors[1:]) > 0).all()
    for feature, row, area in zip(features, rows, areas[1:]):
        outline = shape(feature["geometry"])
        assert outline.is_valid
        assert outline.area == area
        assert outline.centroid.coords[0] == pytest.approx((float(row["x"]), float(row["y"])), abs=0.00501)
        assert feature["properties"]["objectType"] == "detection"
        assert feature["properties"]["measurements"] == {"area_um2": float(row["area_um2"])}
    return features


def test_drawn_tissue(tissue_slide, tmp_path):
    results = run("classic", tissue_slide, tmp_path, *EVERYTHING, "--tile-size", 512)
    assert_shapes_equal_regionprops(results)
    assert_outlines_are_valid_and_match(results)


@pytest.mark.heavy
def test_a_real_slide(shared, tmp_path):
    results = run("classic", shared / "data/slides/CMU-1-Small-Region.svs", tmp_path, *EVERYTHING)
    assert_shapes_equal_regionprops(results)
    assert_outlines_are_valid_and_match(results)


def test_outlines_of_noise_with_holes_and_parts_that_meet_at_corners(discs_yaml, tmp_path):
    dark = np.random.default_rng(1).random((300, 300)) < np.linspace(0.1, 0.8, 300)
    dark[::25] = dark[:, ::25] = False
    Image.fromarray(np.where(dark[..., None], drawing.NUCLEUS, drawing.STROMA).astype(np.uint8)).save(
        tmp_path / "n.png"
    )
    results = run(discs_yaml, tmp_path / "n.png", tmp_path / "out", *EVERYTHING, "--mpp", 0.5, "--tile-size", 64)
    geometries = [feature["geometry"] for feature in assert_outlines_are_valid_and_match(results)]
    assert any(geometry["type"] == "MultiPolygon" for geometry in geometries)
    assert any(geometry["type"] == "Polygon" and len(geometry["coordinates"]) > 1 for geometry in geometries)
    assert (tifffile.imread(results.file("labels.tif")) == ndimage.label(dark, np.ones((3, 3)))[0]).all()
    assert "" in {row["circularity"] for row in read_csv(results.file("objects.csv"))}


def test_positions_are_in_level_0_pixels_and_sizes_in_true_microns(discs_yaml, tmp_path):
    centres = [(100, 80), (513, 256), (901.5, 600.5)]
    pixels = drawing.field(1001, 701)
    for x, y in centres:
        drawing.add_disc(pixels, x, y, 30)
    slide = drawing.write_svs(tmp_path / "discs.svs", pixels, "MPP = 0.263")
    results = run(discs_yaml, slide, tmp_path / "out", *EVERYTHING, "--tile-size", 128)
    assert results.row["analysis_mpp"] == "0.5"
    assert tifffile.imread(results.file("labels.tif")).shape == (369, 527)
    features = json.loads(results.file("objects.geojson").read_text())["features"]
    for (x, y), row, feature in zip(centres, read_csv(results.file("objects.csv")), features, strict=True):
        assert (float(row["x"]), float(row["y"])) == pytest.approx((x, y), abs=0.25)
        assert float(row["area_um2"]) == pytest.approx(math.pi * (30 * 0.263) ** 2, rel=0.02)
        assert float(row["major_axis_um"]) == pytest.approx(60 * 0.263, rel=0.02)
        assert shape(feature["geometry"]).bounds == pytest.approx((x - 30, y - 30, x + 30, y + 30), abs=1.5)


def test_stain_and_edge_columns_lie_within_a_step_of_float64(tissue_slide, tmp_path):
    results = run("classic", tissue_slide, tmp_path, *EVERYTHING, "--tile-size", 777)
    rgb = np.asarray(openslide.OpenSlide(str(tissue_slide)).read_region((0, 0), 0, (1700, 1300)))[..., :3]
    stains = np.array([[0.650, 0.704, 0.286], [0.072, 0.990, 0.105], [0, 0, 0]])
    stains[2] = np.cross(stains[0], stains[1])
    density = -np.log10(np.maximum(rgb, 1) / 255) @ np.linalg.inv(stains / np.linalg.norm(stains, axis=1)[:, None])
    gray = rgb @ [0.299, 0.587, 0.114]
    differences = [ndimage.correlate1d(gray, [-0.5, 0, 0.5], axis, mode="nearest") for axis in (0, 1)]
    sobel = np.hypot(*(ndimage.sobel(np.rint(gray), axis, mode="nearest") for axis in (0, 1)))
    images = {"hematoxylin": density[..., 0], "eosin": density[..., 1], "gray_gradient": np.hypot(*differences)}
    labels = tifffile.imread(results.file("labels.tif"))
    table = pd.read_csv(results.file("objects.csv"))
    for name, image in (images | {"gray_edge": sobel}).items():
        step = 1 if name.startswith("gray") else 0.001
        for statistic, function in (("mean", ndimage.mean), ("std", ndimage.standard_deviation)):
            assert np.abs(function(image, labels, table.id) - table[f"{name}_{statistic}"]).max() <= step


def test_the_summary_and_the_run_record_agree_with_the_table(tissue_slide, tmp_path):
    results = run("basic", tissue_slide, tmp_path, "--tile-size", 512)
    table = pd.read_csv(results.file("objects.csv"))
    summary = json.loads(results.file("summary.json").read_text())
    assert summary["objects"] == len(table) == int(results.row["objects"])
    assert summary["tissue_area_mm2"] == pytest.approx(1700 * 1300 * 0.25e-6)
    assert summary["mean_area_um2"] == pytest.approx(table.area_um2.mean(), rel=1e-5)
    gray = table.gray_mean
    expected = {"count": len(gray), "mean": gray.mean(), "std": gray.std(ddof=0), "min": gray.min(), "max": gray.max()}
    assert summary["features"]["gray_mean"] == pytest.approx(expected, rel=1e-5)
    assert results.record["state"] == "done"
    assert results.record["tasks"] == {"total": 12, "computed": 12, "resumed": 0, "dropped": 0}
    assert results.record["operations"]["watershed"]["cpu"]["calls"] == 12
    assert {path.name for path in results.file("").iterdir()} == {
        "objects.csv",
        "objects.geojson",
        "summary.json",
        "overview.png",
        "report.json",
        "layout.json",
    }


def test_without_a_scale_sizes_are_in_pixels(tmp_path):
    (tmp_path / "p.yaml").write_text(drawing.DISCS_PIPELINE.replace("resolution: 0.5um", ""))
    Image.fromarray(drawing.discs(60, 60)).save(tmp_path / "one.png")
    (row,) = read_csv(run(tmp_path / "p.yaml", tmp_path / "one.png", tmp_path / "out").file("objects.csv"))
    assert int(row["area_px"]) == (drawing.discs(60, 60)[..., 0] == drawing.NUCLEUS[0]).sum()
    assert "perimeter_px" in row


def test_an_oversize_object_is_left_out_with_its_area_under_every_tiling(discs_yaml, tmp_path):
    pixels = drawing.field(400, 400)
    pixels[20:116, 20:30] = pixels[20:117, 50:60] = pixels[200:210, 10:390] = drawing.NUCLEUS
    Image.fromarray(pixels).save(tmp_path / "bars.png")
    for tile_size in (32, 4096):
        row = run(
            discs_yaml, tmp_path / "bars.png", tmp_path / str(tile_size), "--mpp", 0.5, "--tile-size", tile_size
        ).row
        assert (row["objects"], float(row["oversize_area_um2"])) == ("1", (970 + 3800) / 4)
        assert "max_object_size" in row["message"]


def test_an_image_is_a_pyramid_of_block_means_with_its_scale(tmp_path):
    pixels = np.random.default_rng(1).integers(0, 256, (1283, 4102, 3), np.uint8)
    tifffile.imwrite(tmp_path / "noise.tif", pixels)
    path = run("convert", tmp_path / "noise.tif", tmp_path / "out", "--mpp", 0.3, "--tile-size", 700).file("image.tif")
    slide = openslide.OpenSlide(str(path))
    assert slide.level_dimensions == ((4102, 1283), (1026, 321), (257, 81), (65, 21))
    assert (np.asarray(slide.read_region((0, 0), 0, slide.dimensions))[..., :3] == pixels).all()
    for level in (1, 2, 3):
        means = np.asarray(Image.fromarray(pixels).reduce(4**level), int)
        assert np.abs(tifffile.imread(path, key=level) - means)[:-1, :-1].max() <= 1
    assert json.loads(slidemill("inspect", path, "--json").stdout)[0]["mpp"] == 0.3


def test_sharpen_follows_the_formula_to_the_edges(tmp_path):
    pixels = drawing.tissue(700, 500, seed=3)
    tifffile.imwrite(tmp_path / "soft.tif", pixels)
    path = run("sharpen", tmp_path / "soft.tif", tmp_path / "out", "--tile-size", 256).file("image.tif")
    blurred = ndimage.gaussian_filter(pixels.astype(float), (1, 1, 0), mode="nearest", truncate=1)
    assert np.abs(tifffile.imread(path, key=0) - (2.0 * pixels - blurred).clip(0, 255)).max() <= 0.52


def test_a_pipeline_writes_a_mask_and_objects_at_once(discs_yaml, tmp_path):
    slide = drawing.write_svs(tmp_path / "discs.svs", drawing.discs())
    flags = ("--set", "outputs.image=dark", "--write", "labels,image", "--tile-size", 256)
    results = run(discs_yaml, slide, tmp_path / "out", *flags)
    labels = tifffile.imread(results.file("labels.tif"))
    assert labels.max() == 96
    assert (tifffile.imread(results.file("image.tif"), key=0) == 255 * (labels[..., None] > 0)).all()
