"""Steps of the slide pass, and steps with several outputs."""

import json

import drawing
import numpy as np
import pandas as pd
import pytest
import tifffile
from program import mpirun, run, slidemill
from scipy.spatial import distance

ALL = ("--write", "table,geojson,parquet")
NEIGHBORS = """\
resolution: 0.5um
stages:
  - steps:
      - {op: split_channels, in: slide, out: [red, green, blue]}
      - {op: threshold, in: green, below: 110}
      - {op: label, out: nuclei}
      - {op: classify, in: [nuclei, red], positive: 105}
      - {op: neighbors, in: nuclei, radius: 20um, by: red_class, out: near}
outputs: {objects: nuclei}
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("passes")
    drawing.write_svs(folder / "a.svs", drawing.tissue(1200, 1000, seed=3), "MPP = 0.25")
    (folder / "near.yaml").write_text(NEIGHBORS)
    return folder / "near.yaml", folder / "a.svs"


@pytest.fixture(scope="module")
def whole(study):
    return run(*study, study[0].parent / "out", *ALL)


def test_neighbors_are_those_of_a_search_through_all_pairs(whole):
    table = pd.read_csv(whole.file("objects.csv"))
    microns = 0.25 * distance.squareform(distance.pdist(table[["x", "y"]]))
    np.fill_diagonal(microns, np.inf)
    assert table["red_class"].nunique() == 2
    groups = {"": microns} | {
        f"_{name}": microns[:, table["red_class"] == name] for name in table["red_class"].unique()
    }
    for suffix, to_group in groups.items():
        assert table[f"neighbors{suffix}"].tolist() == (to_group <= 20).sum(axis=1).tolist()
        np.testing.assert_allclose(table[f"nearest{suffix}_um"], to_group.min(axis=1), rtol=1e-5)
    summary = json.loads(whole.file("summary.json").read_text())
    assert summary["features"]["neighbors"]["mean"] == pytest.approx(table["neighbors"].mean(), rel=1e-5)


@pytest.mark.parametrize(("ranks", "flags"), [(0, ("--devices", "opencl")), (3, ("--threads", 2))])
def test_the_same_bytes_for_any_tiling_rank_count_and_device(study, whole, ranks, flags, tmp_path):
    assert run(*study, tmp_path, *ALL, "--tile-size", 130, *flags, launcher=mpirun(ranks)).data() == whole.data()


def test_each_of_several_outputs_is_an_image_of_its_own(tmp_path):
    pixels = drawing.tissue(300, 200, seed=1)
    for index, name in enumerate("rgb"):
        steps = "[{op: split_channels, in: slide, out: [r, g, b]}]"
        (tmp_path / "p.yaml").write_text(f"{{stages: [{{steps: {steps}}}], outputs: {{image: {name}}}}}")
        results = run(tmp_path / "p.yaml", drawing.save(tmp_path / "a.png", pixels), tmp_path / name, "--mpp", 0.5)
        assert np.array_equal(tifffile.imread(results.file("image.tif"), key=0)[..., 0], pixels[..., index])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("by: red_class", "by: red_clas", 'did you mean "red_class"'),
        ("by: red_class", "by: x", "holds numbers"),
        ("[red, green, blue]", "[red, green]", "3"),
    ],
)
def test_a_mistake_is_named_with_its_line(study, old, new, message, tmp_path):
    (tmp_path / "p.yaml").write_text(NEIGHBORS.replace(old, new))
    log = run(tmp_path / "p.yaml", study[1], tmp_path / "out", expect=2).log
    line = 1 + NEIGHBORS[: NEIGHBORS.index(old)].count("\n")
    assert f"p.yaml:{line}" in log and message in log


def test_columns_and_preview_know_the_slide_pass(study, whole, tmp_path):
    assert "`nearest_CLASS_um`" in slidemill("columns", study[0]).stdout
    log = slidemill("preview", *study, "--region", "0,0,1200,1000", "-o", tmp_path).stderr
    assert "see only those in the region" in log
    assert (tmp_path / "objects.csv").read_bytes() == whole.file("objects.csv").read_bytes()
