"""With `max_object_size: any`, objects are joined across tiles."""

import json

import drawing
import numpy as np
import pandas as pd
import pytest
import tifffile
from program import EVERYTHING, mpirun, run, slidemill
from scipy import ndimage
from shapely.geometry import shape
from skimage import measure

PIPELINE = """\
tissue: all
max_object_size: any
stages:
  - steps:
      - {op: grayscale, in: slide, out: gray}
      - {op: threshold, below: 128, out: dark}
      %s
  - steps:
      - {op: shape_features, in: things}
      - {op: pixel_stats, in: [things, gray]}
      - {op: edge_stats, in: [things, gray]}
      - {op: classify, in: [things, gray], positive: 50}
      %s
outputs: {objects: things}
"""
LABEL = "- {op: label, out: things}"


def write_pipeline(folder, segment=LABEL, measure=""):
    (folder / "p.yaml").write_text(PIPELINE % (segment.replace("\n", "\n      "), measure))
    return folder / "p.yaml"


def maze(width, height, cell=8):
    """Squares near the threshold of percolation, many of which meet only at corners, where tiles meet too."""
    random = np.random.default_rng(3)
    mask = (
        (random.random((height // cell + 1, width // cell + 1)) < 0.42).repeat(cell, 0).repeat(cell, 1)[:height, :width]
    )
    return mask, np.where(mask, random.integers(0, 100, mask.shape), 230).astype(np.uint8)


def save_gray(path, gray):
    tifffile.imwrite(path, np.dstack([gray] * 3), tile=(256, 256), compression="zlib")
    return path


@pytest.mark.parametrize("connectivity", [8, 4])
def test_a_maze_is_as_scikit_image_has_it(connectivity, tmp_path):
    mask, gray = maze(1100, 900)
    slide = save_gray(tmp_path / "maze.tif", gray)
    pipeline = write_pipeline(tmp_path, f"- {{op: label, connectivity: {connectivity}, out: things}}")
    whole = run(pipeline, slide, tmp_path / "whole", *EVERYTHING)
    labels = measure.label(mask, connectivity=connectivity // 4)
    assert np.array_equal(tifffile.imread(whole.file("labels.tif"), key=0), labels) and whole.row["message"] == ""

    table, regions = pd.read_csv(whole.file("objects.csv")), measure.regionprops(labels, gray)
    assert table.box_width.max() > (512 if connectivity == 8 else 64)
    assert table.area_px.tolist() == [region.area for region in regions]
    assert np.allclose(table[["y", "x"]] - 0.5, [region.centroid for region in regions], atol=0.00501, rtol=0)
    for column, name in [
        ("perimeter_px", "perimeter"),
        ("major_axis_px", "axis_major_length"),
        ("gray_mean", "intensity_mean"),
    ]:
        assert np.allclose(table[column], [region[name] for region in regions], rtol=1e-5)
    assert np.allclose(table.gray_median, ndimage.median(gray, labels, table.id))

    for tile_size, ranks in [(256, 0), (77, 0), (300, 3)]:
        cut = run(
            pipeline, slide, tmp_path / str(tile_size), *EVERYTHING, "--tile-size", tile_size, launcher=mpirun(ranks)
        )
        assert cut.data() == whole.data() and cut.rows == whole.rows
    bounded = run(pipeline, slide, tmp_path / "bounded", *EVERYTHING, "--set", "max_object_size=1100px")
    assert bounded.data() == whole.data() and bounded.rows == whole.rows


def test_the_outline_of_an_object_that_is_too_large_for_a_stencil(tmp_path):
    mask = maze(34000, 144, cell=16)[0]
    mask[70] = True
    slide = save_gray(tmp_path / "long.tif", np.where(mask, 0, 230).astype(np.uint8))
    results = run(write_pipeline(tmp_path), slide, tmp_path / "out")
    outlines = [
        shape(feature["geometry"]) for feature in json.loads(results.file("objects.geojson").read_text())["features"]
    ]
    assert [outline.area for outline in outlines] == np.bincount(measure.label(mask).ravel())[1:].tolist()
    longest = max(outlines, key=lambda outline: outline.area)
    assert longest.is_valid and longest.bounds[2] == 34000 and any(part.interiors for part in longest.geoms)
    before = results.data()
    slidemill("export", results.folder, "--write", "geojson")
    assert results.data() == before


@pytest.mark.parametrize(
    "segment",
    [
        "- {op: fill_holes, up_to: 20px}\n- {op: label}\n"
        "- {op: area_threshold, min: 600px2, max: 30000px2, out: things}",
        "- {op: fill_holes, up_to: 20px}\n- {op: area_threshold, min: 600px2, max: 30000px2}\n" + LABEL,
    ],
)
def test_thresholds_of_area_wait_for_whole_objects(segment, tmp_path):
    mask, gray = maze(900, 700)
    results = run(
        write_pipeline(tmp_path, segment), save_gray(tmp_path / "a.tif", gray), tmp_path / "out", "--tile-size", 100
    )
    holes, _ = ndimage.label(ndimage.binary_fill_holes(mask) & ~mask)
    small = [
        i + 1 for i, box in enumerate(ndimage.find_objects(holes)) if max(side.stop - side.start for side in box) <= 20
    ]
    areas = np.bincount(measure.label(mask | np.isin(holes, small)).ravel())[1:]
    assert areas.max() > 30000
    assert pd.read_csv(results.file("objects.csv")).area_px.tolist() == [a for a in areas if 600 <= a <= 30000]


def test_tissue_and_regions_do_not_depend_on_the_tiling(tmp_path):
    pixels = drawing.field(1500, 900, drawing.GLASS)
    drawing.add_disc(pixels, 400, 450, 330, drawing.STROMA)
    drawing.add_disc(pixels, 400, 450, 250)
    drawing.add_disc(pixels, 1200, 300, 200)
    pixels[450, 400:1490] = drawing.NUCLEUS
    slide = drawing.save(tmp_path / "a.png", pixels)
    roi = drawing.write_boxes(tmp_path / "roi.geojson", {"centre": (380, 400, 480, 500)})
    flags = ("--mpp", 0.5, "--set", "tissue=auto", "--roi", roi, "--tile-size")
    whole, cut = (run(write_pipeline(tmp_path), slide, tmp_path / str(size), *flags, size) for size in (4096, 128))
    table = pd.read_csv(cut.file("objects.csv"))
    assert cut.data() == whole.data() and table.region.tolist() == ["centre"]
    assert table.area_um2[0] == pytest.approx(np.pi * 125**2, rel=0.01)


def test_a_preview_has_the_rows_of_a_run(tmp_path):
    slide, pipeline = drawing.save(tmp_path / "a.png", drawing.discs()), write_pipeline(tmp_path)
    slidemill("preview", pipeline, slide, "--region", "0,0,720,120", "-o", tmp_path / "look")
    rows = run(pipeline, slide, tmp_path / "out").file("objects.csv").read_text().splitlines()
    assert (tmp_path / "look/objects.csv").read_text().splitlines() == rows[:25]


@pytest.mark.parametrize(
    ("segment", "measure", "message"),
    [
        (LABEL, "- {op: texture_features, in: [things, gray]}", "p.yaml:13: texture_features cannot be added up"),
        (LABEL, "- {op: ring, in: things, out: ring}", "ring cannot be added up"),
        ("- {op: fill_holes}\n" + LABEL, "", "add, say, up_to: 200um"),
        ("- {op: area_threshold, min: 9}\n- {op: dilate, radius: 1}\n" + LABEL, "", "put it just after label"),
        ("- {op: reconstruct, in: [dark, dark]}\n" + LABEL, "", "reconstruct must see whole clumps"),
    ],
)
def test_what_cannot_be_exact_is_refused(segment, measure, message, tissue_slide, tmp_path):
    assert message in run(write_pipeline(tmp_path, segment, measure), tissue_slide, tmp_path / "out", expect=2).log
    assert not (tmp_path / "out").exists()
