"""What released versions stored opens whole. stopped/README.md says how each folder was made."""

import json
import shutil
from pathlib import Path

import pytest
from program import Results, run, slidemill
from studies import contents, steps_on_objects, summarize, table_in

HERE = Path(__file__).parent
STOPPED_JOB = ("--write", "table,parquet", "--tile-size", 128, "--set", "tissue=all")


@pytest.fixture
def study(tmp_path):
    folder = shutil.copytree(HERE / "stopped-8acc37e", tmp_path / "study")
    shutil.copytree(HERE / "stopped/slides", folder / "slides")
    return folder


@pytest.mark.heavy
def test_a_stopped_job_finishes_with_todays_results_alone(study):
    assert "stopped" in slidemill("status", study / "out").stdout
    log = run("cells", "slides", "out", *STOPPED_JOB, cwd=study).log
    run("cells", "slides", "fresh", *STOPPED_JOB, cwd=study)
    assert "2 slide(s) start again" in log
    assert Results(study / "out").data() == Results(study / "fresh").data()


def test_a_finished_job_stays_as_it_is_without_overwrite(study):
    shutil.copy(HERE / "stopped/regions.geojson", study)
    before = contents(study / "finished/a")
    command = ("cells", "slides/a.svs", "finished", "--roi", "regions.geojson")
    assert "--overwrite" in run(*command, cwd=study, expect=2).log
    assert contents(study / "finished/a") == before
    run(*command, "--overwrite", cwd=study)
    assert "at_edge" in table_in(study / "finished/a")


@pytest.mark.parametrize("lacking", [["objects.parquet"], ["objects.csv", "objects.geojson"]])
def test_finished_results_are_summed_up_and_continued_with_their_stored_regions(lacking, study):
    stored = table_in(study / "finished/a")
    for name in lacking:
        (study / "finished/a" / name).unlink()
    pooled = summarize(study / "finished", "--by", "region_class", "--features", "area_um2")
    assert pooled.objects.sum() == len(stored) == 2
    assert pooled.area_um2_mean.dropna().item() == pytest.approx(stored.area_um2.mean())
    later = table_in(run("spatial", study / "finished", study / "later").file(""))
    assert later[stored.columns].equals(stored) and (later.distance_to_Tumor_um < 0).all()


def test_a_classifier_of_objects_says_when_the_stain_features_are_of_the_new_kind(study):
    steps_on_objects(study / "p.yaml", "{op: classify_objects, model: clusters.model, out: kind}")
    on_old = run(study / "p.yaml", study / "finished", study / "old")
    assert table_in(on_old.file("")).kind.str.startswith("cluster_").all() and on_old.row["message"] == ""
    run("cells", study / "slides/a.svs", study / "today")
    assert "glass" in run(study / "p.yaml", study / "today", study / "new").row["message"]


def test_a_classifier_of_pixels_finds_what_it_was_taught(study):
    steps = [{"op": "classify_pixels", "in": "slide", "model": "pixels.model", "out": "areas"}]
    pipeline = {"max_object_size": "any", "stages": [{"steps": steps}], "outputs": {"objects": "areas"}}
    (study / "p.yaml").write_text(json.dumps(pipeline))
    found = table_in(run(study / "p.yaml", study / "slides/b.svs", study / "areas").file(""))
    assert found["class"].value_counts().to_dict() == {"disc": 96, "between": 1}
