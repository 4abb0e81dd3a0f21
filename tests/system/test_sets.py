"""Several sets of objects from one pipeline, and `parent`, which relates them."""

import io
import json
import signal

import drawing
import numpy as np
import pandas as pd
import pytest
import tifffile
from program import EVERYTHING, Results, finish, mpirun, run, slidemill, start, wait_until

GLAND = (150, 210, 150)
CELLS = """\
  - name: cells
    steps:
      - {op: channel, in: slide, channel: red}
      - {op: threshold, below: 110, out: dark}
      - {op: label, out: cells}
      - {op: shape_features, in: cells}
"""
GLANDS = """\
  - name: coarse
    resolution: 2um
    max_object_size: any
    steps:
      - {op: channel, in: slide, channel: red}
      - {op: threshold, below: 190}
      - {op: open, radius: 10um}
      - {op: label, out: glands}
      - {op: shape_features, in: glands}
"""
STUDY = """\
  - steps:
      - {op: classify_objects, in: cells, rules: {left: x < 450}, otherwise: right, out: side}
      - {op: filter, where: y > 100, out: kept}
      - {op: filter, in: glands, where: area_um2 > 2000, out: large}
      - {op: parent, in: [kept, large]}
      - {op: neighbors, radius: 40um}
      - {op: filter, in: large, where: kept_count > 12, out: full}
"""


def write_pipeline(folder, stages=CELLS + GLANDS + STUDY, objects="[kept, full]"):
    (folder / "p.yaml").write_text(
        f"resolution: 0.5um\ntissue: all\nstages:\n{stages}outputs: {{objects: {objects}}}\n"
    )
    return folder / "p.yaml"


@pytest.fixture(scope="module")
def slide(tmp_path_factory):
    pixels = drawing.field(1200, 720)
    for x, y, radius in [(330, 360, 290), (900, 200, 100), (900, 540, 160), (690, 150, 38)]:
        drawing.add_disc(pixels, x, y, radius, GLAND)
    pixels[drawing.discs(1200, 720)[..., 0] < 110] = drawing.NUCLEUS
    return drawing.write_pyramid(tmp_path_factory.mktemp("glands") / "a.tif", pixels)


@pytest.fixture(scope="module")
def whole(slide, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sets")
    return run(write_pipeline(folder), slide, folder / "out", *EVERYTHING)


def test_each_set_is_as_it_is_alone(slide, tmp_path):
    both = run(write_pipeline(tmp_path, CELLS + GLANDS, "[cells, glands]"), slide, tmp_path / "both", *EVERYTHING)
    for stages, name, infix in [(CELLS, "cells", ""), (GLANDS, "glands", ".glands")]:
        alone = run(write_pipeline(tmp_path, stages, name), slide, tmp_path / name, *EVERYTHING)
        assert all(both.data()[path.replace(".", infix + ".")] == data for path, data in alone.data().items())
    assert tifffile.imread(both.file("labels.glands.tif"), key=0).shape == (180, 300) and len(both.data()) == 6


def test_cells_know_their_glands_and_glands_count_their_cells(whole, slide, tmp_path):
    labels = tifffile.imread(
        run(write_pipeline(tmp_path, GLANDS, "glands"), slide, tmp_path / "out", *EVERYTHING).file("labels.tif"), key=0
    )
    cells, glands = (pd.read_csv(whole.file(name)) for name in ("objects.csv", "objects.full.csv"))
    under = labels[(cells.y // 4).astype(int), (cells.x // 4).astype(int)]
    is_large = np.bincount(labels.ravel()) * 4 > 2000
    assert not is_large[under].all() and "neighbors" in cells and cells.y.min() > 100
    assert np.array_equal(cells.large_id.fillna(0), under * is_large[under])
    counts = pd.crosstab(cells.large_id, cells.side)
    counts = counts[counts.sum(axis=1) > 12]
    assert glands.id.tolist() == counts.index.tolist() and len(glands) == 2
    assert np.array_equal(
        glands[["kept_count_left", "kept_count_right", "kept_count"]], counts.assign(all=counts.sum(axis=1))
    )


def test_a_stopped_job_resumes_under_mpirun(whole, slide, tmp_path):
    arguments = (write_pipeline(tmp_path), slide, "-o", tmp_path / "out", *EVERYTHING, "--tile-size", 16)
    process = start("run", *arguments, "--threads", 1)
    wait_until(Results(tmp_path / "out").has_records)
    process.send_signal(signal.SIGKILL)
    finish(process, None)
    slidemill("run", *arguments, launcher=mpirun(2))
    resumed = Results(tmp_path / "out")
    assert resumed.data() == whole.data() and resumed.record["tasks"]["resumed"] > 0
    assert not list(resumed.folder.glob("*/.journal"))


def test_the_recorded_pipeline_is_the_same_pipeline(whole, slide, tmp_path):
    (tmp_path / "again.yaml").write_text(json.dumps(whole.record["pipeline"]))
    again = run(tmp_path / "again.yaml", slide, tmp_path / "out", *EVERYTHING)
    assert again.data() == whole.data() and again.record["pipeline_fingerprint"] == whole.record["pipeline_fingerprint"]


def test_stored_sets_are_exported_and_summed_up(whole, slide, tmp_path):
    results = run(write_pipeline(tmp_path), slide, tmp_path / "out", "--write", "parquet")
    slidemill("export", results.folder, *EVERYTHING)
    assert whole.data().items() < results.data().items()
    text = slidemill("summarize", whole.folder, "--by", "id", "--of", "full", "--features", "kept_count").stdout
    (row,) = pd.read_csv(io.StringIO(text)).itertuples()
    assert (row.objects, row.kept_count_mean) == (2, pd.read_csv(whole.file("objects.full.csv")).kept_count.mean())
    assert 'did you mean "full"' in slidemill("summarize", whole.folder, "--by", "id", "--of", "ful", expect=2).stderr


def test_a_users_file_with_a_sets_name_is_kept(slide, tmp_path):
    mine = tmp_path / "out" / slide.stem / "objects.full.csv"
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    [row] = run(write_pipeline(tmp_path), slide, tmp_path / "out", "--overwrite", expect=1).rows
    assert "objects.full.csv" in row["message"] and "in the way" in row["message"] and mine.read_text() == "mine"


def test_a_stage_s_setting_can_be_overridden(slide, tmp_path):
    results = run(write_pipeline(tmp_path), slide, tmp_path / "out", *EVERYTHING, "--set", "coarse.resolution=4um")
    assert tifffile.imread(results.file("labels.full.tif"), key=0).shape == (90, 150)


@pytest.mark.parametrize(
    ("stages", "objects", "message"),
    [
        (CELLS + GLANDS + STUDY, "kept", 'measures "glands", but only the labels that outputs names'),
        (CELLS + GLANDS + STUDY, "[kept, cells, glands]", "named twice"),
        (CELLS + GLANDS + "      - {op: parent, in: cells}\n", "[cells, glands]", "takes two sets"),
        (CELLS + GLANDS + "      - {op: parent, in: [cells, cells]}\n", "[cells, glands]", "two different sets"),
        (CELLS + GLANDS + STUDY.replace("kept_count", "kept_cont"), "[kept, full]", 'did you mean "kept_count"'),
        (
            GLANDS + "  - {resolution: 1um, steps: [{op: area_threshold, in: glands, min: 1, out: b}]}\n",
            "[b, glands]",
            "one resolution",
        ),
    ],
)
def test_mistakes_show_before_any_work(stages, objects, message, slide, tmp_path):
    assert message in run(write_pipeline(tmp_path, stages, objects), slide, tmp_path / "out", expect=2).log


def test_slides_csv_and_the_report_have_every_set(whole):
    glands = pd.read_csv(whole.file("objects.full.csv"))
    assert pd.read_csv(whole.folder / "slides.csv")["count_full"].tolist() == [len(glands)] != [0]
    maps = json.loads(whole.file("report.json").read_text())["maps"]
    assert [one["objects"] for one in maps if one["class"] == "full"] == [len(glands)]


def test_a_preview_has_every_set(whole, slide, tmp_path):
    slidemill("preview", write_pipeline(tmp_path), slide, "--region", "0,0,1200,720", "-o", tmp_path / "p")
    for name in ("objects.csv", "objects.full.csv"):
        assert (tmp_path / "p" / name).read_bytes() == whole.file(name).read_bytes()
    assert 'src="outlines.full.png"' in (tmp_path / "p/index.html").read_text()


def test_a_further_set_is_a_later_runs_input(whole, tmp_path):
    later = tmp_path / "later.yaml"
    later.write_text("stages: [{steps: [{op: neighbors, in: objects, radius: 1mm}]}]\noutputs: {objects: objects}\n")
    glands = pd.read_csv(whole.file("objects.full.csv"))
    table = pd.read_csv(run(later, whole.folder, tmp_path / "out", "--of", "full").file("objects.csv"))
    pd.testing.assert_frame_equal(table[glands.columns], glands)
    assert table.filter(like="neighbors").iloc[:, 0].tolist() == [len(glands) - 1] * len(glands)
    assert "from other objects" in slidemill("run", later, whole.folder, "-o", tmp_path / "out", expect=1).stderr
    assert '"full"' in slidemill("run", later, whole.folder, "-o", tmp_path / "x", "--of", "ful", expect=2).stderr


def test_sets_share_the_steps_that_they_have_in_common(slide, tmp_path):
    stages = CELLS + "      - {op: area_threshold, in: dark, min: 20um2}\n      - {op: label, out: large}\n"
    both = run(write_pipeline(tmp_path, stages, "[cells, large]"), slide, tmp_path / "both", "--tile-size", 400)
    alone = run(write_pipeline(tmp_path, stages, "[large, cells]"), slide, tmp_path / "swapped")
    assert both.file("objects.large.csv").read_bytes() == alone.file("objects.csv").read_bytes()
    assert both.file("objects.csv").read_bytes() == alone.file("objects.cells.csv").read_bytes()
    steps = json.loads((both.folder / "run.json").read_text())["steps"]
    assert sum(one["devices"]["cpu"]["calls"] for one in steps if one.get("operation") == "threshold") == 6
