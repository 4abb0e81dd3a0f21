"""One tissue gives one answer at any scale, under any lamp, and in any number of pieces."""

import json

import cv2
import drawing
import numpy as np
import pytest
import skimage.data
import tifffile
from program import run
from studies import steps_on_objects, summarize, table_in

pytestmark = pytest.mark.heavy

COLON = skimage.data.immunohistochemistry()
DIM_LAMP = (0.85, 0.85, 0.8)


def on_glass(pixels, margin=200):
    return np.pad(pixels, ((margin, margin), (margin, margin), (0, 0)), constant_values=242)


def analysed(pipeline, pixels, folder, *flags, mpp=0.5):
    folder.mkdir(exist_ok=True)
    return run(pipeline, drawing.write_svs(folder / "a.svs", pixels, f"MPP = {mpp}"), folder / "out", *flags)


@pytest.mark.parametrize("pipeline", ["classic", "basic", "nuclei"])
def test_the_count_does_not_depend_on_the_scanners_scale(pipeline, tmp_path):
    fine = cv2.resize(drawing.tissue(600, 600, seed=2), None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    counts = []
    for mpp in (0.25, 0.34, 0.44):
        scan = cv2.resize(fine, None, fx=0.25 / mpp, fy=0.25 / mpp, interpolation=cv2.INTER_AREA)
        row = analysed(pipeline, scan, tmp_path / str(mpp), mpp=mpp).row
        assert row["analysis_mpp"] == "0.5"
        counts.append(int(row["objects"]))
    assert np.ptp(counts) <= 0.06 * np.mean(counts) > 0


def test_a_network_without_a_resolution_gets_its_own(tmp_path):
    steps = [
        {"op": "network", "in": "slide"},
        {"op": "channel", "channel": "red"},
        {"op": "threshold", "above": 128},
        {"op": "label", "out": "nuclei"},
    ]
    (tmp_path / "p.yaml").write_text(json.dumps({"stages": [{"steps": steps}], "outputs": {"objects": "nuclei"}}))
    assert analysed(tmp_path / "p.yaml", drawing.discs(), tmp_path, mpp=0.3).row["analysis_mpp"] == "0.5"


@pytest.mark.parametrize(("flags", "pixels"), [((), 6), (("--mpp", 0.5), 6), (("--mpp", 0.25), 12)])
def test_the_ring_of_measure_is_in_microns_where_there_is_a_scale(flags, pixels, tmp_path):
    labels = np.zeros((80, 80), np.uint32)
    labels[40, 40] = 1
    tifffile.imwrite(tmp_path / "labels.tif", labels)
    distance = np.hypot(*(np.indices(labels.shape) - 40))
    image = drawing.save(tmp_path / "a.png", np.dstack(3 * [np.ceil(distance).astype(np.uint8)]))
    results = run("measure", image, tmp_path / "out", "--labels", tmp_path / "labels.tif", *flags)
    assert table_in(results.file("")).cytoplasm_gray_max.item() == pixels


def test_stain_features_do_not_move_with_the_lamp(tmp_path):
    usual, dim = (
        analysed("ihc", (on_glass(COLON) * lamp).round().astype(np.uint8), tmp_path / name).row
        for name, lamp in {"usual": 1.0, "dim": DIM_LAMP}.items()
    )
    for figure in ("mean_hematoxylin", "mean_dab"):  # The lamp's own density is 0.07 to 0.1.
        assert float(dim[figure]) == pytest.approx(float(usual[figure]), abs=0.01), figure
    assert float(dim["tissue_area_mm2"]) == pytest.approx(float(usual["tissue_area_mm2"]), rel=0.03)


def test_a_field_without_glass_takes_no_tissue_for_it(tmp_path):
    pixels = drawing.tissue(400, 400, seed=1)
    white = ("--set", "hematoxylin.glass=white", "--set", "eosin.glass=white")
    assert analysed("cells", pixels, tmp_path / "a").data() == analysed("cells", pixels, tmp_path / "b", *white).data()


@pytest.fixture(scope="module")
def strips():
    """Five, which are 100 um wide and 100 um apart, and together 0.4 mm2."""
    pixels = drawing.field(2200, 2000, drawing.GLASS)
    for x in range(200, 2000, 400):
        pixels[200:1800, x : x + 200] = np.tile(COLON[:200, :200], (8, 1, 1))
    return pixels


def test_glass_between_fragments_is_no_tissue_in_the_slide_or_a_region(strips, discs_yaml, tmp_path):
    regions = drawing.write_boxes(tmp_path / "r.geojson", {"all": (0, 0, 2200, 2000)})
    results = analysed(discs_yaml, strips, tmp_path, "--roi", regions)
    assert float(results.row["tissue_area_mm2"]) == pytest.approx(0.4, rel=0.05)
    assert summarize(results.folder, "--by", "region_class").tissue_area_mm2.item() == pytest.approx(0.4, rel=0.05)


def test_glass_between_fragments_is_no_stroma(strips, tmp_path):
    assert table_in(analysed("compartments", strips, tmp_path).file("")).area_um2.sum() == pytest.approx(4e5, rel=0.05)


def test_objects_that_the_edge_cuts_count_but_have_no_say_in_sizes(discs_yaml, tmp_path):
    results = analysed(discs_yaml, drawing.discs()[:, 30:], tmp_path)
    table, pooled = table_in(results.file("")), summarize(results.folder, "--by", "id", "--features", "area_um2")
    assert (table.at_edge == (table.box_x == 0)).all() and table.at_edge.sum() == 8
    assert pooled.objects.item() == 96
    assert pooled.area_um2_mean.item() == pytest.approx(table.query("at_edge == 0").area_um2.mean(), rel=1e-5)
    steps_on_objects(tmp_path / "p.yaml", "{op: filter, in: objects, where: at_edge == 0, out: whole}", output="whole")
    assert run(tmp_path / "p.yaml", results.folder, tmp_path / "whole").row["objects"] == "88"


def test_the_density_of_a_partial_slide_is_over_what_could_be_read(discs_yaml, tmp_path):
    slide = drawing.write_pyramid(tmp_path / "a.tif", drawing.discs(), junk=[(0, 1)])
    row = run(discs_yaml, slide, tmp_path / "out", "--skip-damaged").row
    assert (row["status"], row["objects"]) == ("partial", "80")
    assert float(row["objects_per_mm2"]) == pytest.approx(1 / 0.03**2, rel=0.03)
