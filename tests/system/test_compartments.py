"""The classifier of pixels, its areas as regions, and the stained area."""

import io
import json

import drawing
import numpy as np
import pandas as pd
import pytest
import tifffile
from program import EVERYTHING, mpirun, run, slidemill, stop_and_resume

PIPELINE = """\
resolution: 0.5um
stages:
  - steps:
      - {op: classify_pixels, in: slide, model: tissue.model, out: compartments}
      - {op: area_threshold, min: 500um2, out: areas}
  - steps:
      - {op: grayscale, in: slide}
      - {op: threshold, below: 128, out: dark}
      - {op: label, out: nuclei}
      - {op: distance_to_regions, bands: [0um]}
outputs: {objects: nuclei, regions: areas, stained: dark}
"""


def two_kinds(is_tumour, seed):
    """Stroma has a few small nuclei. Tumour is crowded."""
    height, width = is_tumour.shape
    stroma = drawing.field(width, height)
    stroma[drawing.discs(width + 60, height + 60)[:height, :width, 0] < 110] = drawing.NUCLEUS
    return np.where(is_tumour[..., None], drawing.tissue(width, height, seed), stroma)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compartments")
    for seed, name in enumerate("ab"):
        drawing.write_svs(folder / f"{name}.svs", two_kinds(np.tile(np.arange(600) < 300, (400, 1)), seed))
    drawing.write_boxes(folder / "drawn.geojson", {"Tumour": (20, 20, 290, 380), "<Stroma>": (310, 20, 580, 380)})
    report = slidemill(
        "fit-pixels", "a.svs", "b.svs", "--roi", "drawn.geojson", "-o", "tissue.model", "--json", cwd=folder
    )
    assert json.loads(report.stdout)["accuracy"] > 0.95
    rows, columns = np.ogrid[:900, :1300]
    drawing.write_svs(folder / "c.svs", two_kinds(np.hypot(columns - 700, rows - 450) < 330, 7))
    (folder / "p.yaml").write_text(PIPELINE)
    return folder


@pytest.fixture(scope="module")
def whole(trained):
    return run(trained / "p.yaml", trained / "c.svs", trained / "out", *EVERYTHING)


def test_the_areas_are_regions_for_the_objects(whole):
    nuclei, areas = (pd.read_csv(whole.file(name)) for name in ("objects.csv", "objects.areas.csv"))
    assert sorted(areas["class"]) == ["<Stroma>", "Tumour"]
    expected = (np.hypot(nuclei.x - 700, nuclei.y - 450) - 330) / 2
    assert (nuclei.distance_to_Tumour_um - expected).abs().mean() < 6
    assert np.array_equal(nuclei.region_class == "Tumour", nuclei.distance_to_Tumour_um < 0)

    pooled = pd.read_csv(io.StringIO(slidemill("summarize", whole.folder, "--by", "region_class").stdout), index_col=0)
    regions = pd.read_csv(whole.folder / "regions.csv", index_col="region_class")
    for table in (pooled, regions):
        assert table.tissue_area_mm2["Tumour"] == pytest.approx(np.pi * 0.165**2, rel=0.08)
        assert table.objects["Tumour"] == (nuclei.region == "Tumour").sum()
        assert table.stained_share["<Stroma>"] == pytest.approx(np.pi * 81 / 3600, abs=0.01)
        assert table.stained_share["Tumour"] > 0.1


def test_any_tiling_and_ranks_give_the_same(whole, trained, tmp_path):
    cut = run(trained / "p.yaml", trained / "c.svs", tmp_path, *EVERYTHING, "--tile-size", 301, launcher=mpirun(2))
    assert cut.data() == whole.data() and cut.rows == whole.rows
    assert (cut.folder / "regions.csv").read_text() == (whole.folder / "regions.csv").read_text()


def test_a_stopped_job_resumes_with_the_same_regions(whole, trained, tmp_path):
    resumed = stop_and_resume(trained / "p.yaml", trained / "c.svs", tmp_path, *EVERYTHING, "--tile-size", 64)
    assert resumed.data() == whole.data() and resumed.rows == whole.rows
    assert (resumed.folder / "regions.csv").read_text() == (whole.folder / "regions.csv").read_text()


def test_a_later_run_keeps_the_regions(whole, tmp_path):
    later = pd.read_csv(run("spatial", whole.folder, tmp_path).file("objects.csv"))
    assert later.distance_to_Tumour_um.equals(pd.read_csv(whole.file("objects.csv")).distance_to_Tumour_um)


def test_one_class_is_a_mask(whole, trained, tmp_path):
    step = "{op: classify_pixels, in: slide, model: tissue.model, class: tumour, out: tumour}"
    (trained / "mask.yaml").write_text(f"stages: [steps: [{step}]]\noutputs: {{image: tumour}}")
    mask = (
        tifffile.imread(run(trained / "mask.yaml", trained / "c.svs", tmp_path / "a").file("image.tif"), key=0)[..., 0]
        > 0
    )
    rows, columns = np.ogrid[:450, :650]
    assert (mask == (np.hypot(columns - 350, rows - 225) < 165)).mean() > 0.97
    for setting, message in [("tumour.class=tumor", 'did you mean "Tumour"'), ("resolution=2um", "one resolution")]:
        assert message in run(trained / "mask.yaml", trained / "c.svs", tmp_path / "b", "--set", setting, expect=2).log


def test_the_same_regions_give_the_same_model(trained, tmp_path):
    slidemill(
        "fit-pixels", "a.svs", "b.svs", "--roi", "drawn.geojson", "-o", tmp_path / "m", "--threads", 1, cwd=trained
    )
    assert (tmp_path / "m").read_bytes() == (trained / "tissue.model").read_bytes()
    assert (
        "at least two classes" in slidemill("fit-pixels", "a.svs", "-o", tmp_path / "m", cwd=trained, expect=2).stderr
    )


def test_the_stained_area_of_slides_and_regions(tmp_path):
    density = np.full((600, 1000, 1), 0.3) * drawing.HEMATOXYLIN
    density[:, :60] = density[:, -60:] = 0
    density[100:300, 200:400] += 0.5 * drawing.DAB
    density[400:500, 600:700] += 0.5 * drawing.DAB
    drawing.save(tmp_path / "a.png", drawing.light(density))
    roi = drawing.write_boxes(
        tmp_path / "r.geojson", {"a": (100, 100, 300, 500), "b": (500, 100, 900, 550), "c": (400, 400, 450, 450)}
    )
    flags = ("--mpp", 1, "--set", "smooth.sigma=0.1um")
    everywhere = run("stained-area", tmp_path / "a.png", tmp_path / "all", *flags)
    assert float(everywhere.row["stained_area_mm2"]) == 0.05 and not everywhere.data()
    assert float(everywhere.row["stained_share"]) == pytest.approx(
        0.05 / float(everywhere.row["tissue_area_mm2"]), 1e-3
    )

    within = run("stained-area", tmp_path / "a.png", tmp_path / "within", *flags, "--roi", roi, "--tile-size", 128)
    regions = pd.read_csv(within.folder / "regions.csv")
    assert list(regions.columns[3:]) == ["tissue_area_mm2", "stained_area_mm2", "stained_share"]
    assert regions.stained_area_mm2.tolist() == [0.02, 0.01, 0] and np.allclose(
        regions.stained_share, [1 / 4, 1 / 18, 0]
    )
    for key, shares in [("id", [0.03 / 0.2625]), ("region", [1 / 4, 1 / 18, 0])]:
        pooled = pd.read_csv(io.StringIO(slidemill("summarize", within.folder, "--by", key).stdout))
        assert np.allclose(pooled.stained_share, shares, rtol=1e-4)
