"""Without any flag, no stale result is pooled, no work of the user's is lost, and nothing private is passed on."""

import csv
import io
import json
import shutil
import subprocess

import drawing
import pytest
from program import ENVIRONMENT, SLIDEMILL, Results, read_csv, run, slidemill

SECRET = "hunter2"
TWO_REGIONS = json.dumps(
    [
        {
            "type": "Feature",
            "properties": {"classification": {"name": name}},
            "geometry": {"type": "Polygon", "coordinates": [[[x, 0], [x + 150, 0], [x + 150, 300], [x, 300], [x, 0]]]},
        }
        for x, name in ((0, "Tumor"), (150, "Stroma"))
    ]
)


@pytest.fixture
def folder(discs_yaml, tmp_path):
    for seed, name in enumerate("ab"):
        drawing.write_svs(tmp_path / f"{name}.svs", drawing.tissue(300, 300, seed))
    shutil.copy(discs_yaml, tmp_path / "discs.yaml")
    return tmp_path


def run_manifest(folder, *lines, flags=(), expect=0):
    (folder / "m.csv").write_text("\n".join(lines))
    return run("discs.yaml", "m.csv", "out", *flags, cwd=folder, expect=expect)


def summary(folder, *flags):
    return list(csv.DictReader(io.StringIO(slidemill("summarize", "out", *flags, cwd=folder).stdout)))


def test_a_refused_slide_does_not_lend_its_old_results_to_another_patient(folder):
    run_manifest(folder, "path,id,patient", "a.svs,x,P1", "a.svs,y,P3")
    run_manifest(folder, "path,id,patient", "b.svs,x,P2", "a.svs,y,P3", expect=1)
    rows = summary(folder, "--by", "patient")
    assert [(row["patient"], row["slides"], row["failed_slides"]) for row in rows] == [
        ("P2", "0", "x"),
        ("P3", "1", ""),
    ]
    run("spatial", "out", "later", cwd=folder, expect=1)
    assert [row["status"] for row in read_csv(folder / "later/slides.csv")] == ["failed", "ok"]


def test_a_sweep_pools_no_refused_slide_and_keeps_an_edited_table(folder):
    sweep = ("--sweep", "max_object_size=90px,100px")
    table = folder / "out/sweep.csv"
    run_manifest(folder, "path,id", "a.svs,x", flags=sweep)
    run_manifest(folder, "path,id", "b.svs,x", flags=sweep, expect=1)
    assert [row["slides"] for row in read_csv(table)] == ["0", "0"]
    table.write_text(edited := table.read_text() + "my verdict\n")
    assert "not as slidemill wrote it" in run_manifest(folder, "path,id", "a.svs,x", flags=sweep, expect=2).log
    assert table.read_text() == edited


def test_slides_of_an_earlier_run_are_named_and_changed_ids_are_refused(folder):
    run_manifest(folder, "path,id", "a.svs,001", "b.svs,002")
    run_manifest(folder, "path,id", "a.svs,001")
    assert "such as 002, were not in the last one" in slidemill("summarize", "out", "--by", "id", cwd=folder).stderr
    table = folder / "out/slides.csv"
    table.write_text(table.read_text().replace("\n001,", "\n1,"))
    assert "a spreadsheet" in slidemill("summarize", "out", "--by", "id", cwd=folder, expect=2).stderr


def test_columns_that_differ_from_ours_only_in_case_can_be_keys(folder):
    run_manifest(folder, "path,Status,Stain", "a.svs,alive,HE")
    (row,) = summary(folder, "--by", "Status,Stain")
    assert list(row.values())[:2] == ["alive", "HE"]


def test_a_summary_replaces_its_own_table_until_the_user_edits_it(folder):
    run_manifest(folder, "path,patient", "a.svs,P1")
    table = folder / "table.csv"
    for key in ("id", "patient"):
        slidemill("summarize", "out", "--by", key, "-o", table, cwd=folder)
    header, row = table.read_text().splitlines()
    assert row.startswith("P1,")
    table.write_text(edited := f"months,{header}\n14,{row}\n")
    slidemill("summarize", "out", "--by", "patient", "-o", table, cwd=folder, expect=2)
    assert table.read_text() == edited


def test_a_table_that_cannot_be_printed_is_a_failure(folder):
    run_manifest(folder, "path", "a.svs")
    with open("/dev/full", "w") as full:
        command = [SLIDEMILL, "summarize", folder / "out", "--by", "id"]
        assert subprocess.run(command, stdout=full, env=ENVIRONMENT, check=False).returncode == 1


def test_the_report_has_no_folder_and_only_the_columns_that_are_asked_for(folder):
    private = folder / "Jane Doe"
    private.mkdir()
    shutil.copy(folder / "a.svs", private)
    (private / "broken.svs").write_text("no slide")
    (private / "m.csv").write_text(f"path,name,arm\na.svs,Smith,placebo\n{private}/broken.svs,Jones,drug\ngone.svs,,\n")
    for flags in ((), ("--report-columns", "ARM")):
        results = run(folder / "discs.yaml", private / "m.csv", private / "out", *flags, expect=1)
        page = (private / "out/report.html").read_text()
        assert "broken.svs" in page
        assert ("placebo" in page) == bool(flags)
        for hidden in ("Smith", "Jones", "Jane", folder.name, json.dumps(results.record["ranks"][0]["host"])):
            assert hidden not in page
    refusal = run(folder / "discs.yaml", private / "m.csv", private / "out", "--report-columns", "arn", expect=2)
    assert 'no column "arn"' in refusal.log


@pytest.mark.parametrize(
    "words",
    [
        ("run", f"https://127.0.0.1:1/p.yaml?signature={SECRET}", "a.svs"),
        ("run", "cells", "a.svs", "--set", f"maps.model=https://127.0.0.1:1/m?signature={SECRET}"),
        ("tma", "a.svs", "--map", f"HTTPS://me:{SECRET}@127.0.0.1:1/map.csv"),
        ("run", "cells", "a.svs", "--set", f"maps.model=s3://KEY:a/{SECRET}@bucket/m"),
    ],
)
def test_a_refusal_does_not_repeat_a_urls_secret(words, folder):
    log = slidemill(*words, "-o", "out", cwd=folder, expect=2).stderr
    assert "://" in log
    assert SECRET not in log


def test_the_two_kinds_of_model_do_not_replace_each_other(folder):
    (folder / "r.geojson").write_text(TWO_REGIONS)
    run_manifest(folder, "path", "a.svs")
    commands = [("fit", "out", "--clusters", 2), ("fit-pixels", "a.svs", "--roi", "r.geojson")]
    for own, other in (commands, commands[::-1]):
        for _ in range(2):
            slidemill(*own, "-o", own[0], cwd=folder)
        assert "would be replaced" in slidemill(*other, "-o", own[0], cwd=folder, expect=2).stderr


def test_a_new_analysis_reads_each_slides_own_file_where_two_have_one_name(folder):
    for name in "ab":
        (folder / name).mkdir()
        shutil.copy(folder / f"{name}.svs", folder / name / "1.svs")
        (folder / name / "m.csv").write_text(f"path,id\n1.svs,{name}\n")
    slidemill("run", "discs.yaml", "a/m.csv", "b/m.csv", "-o", "first", cwd=folder)
    run("discs.yaml", "first", "second", cwd=folder)
    assert Results(folder / "second").data() == Results(folder / "first").data() != {}


def test_a_manifests_folder_comes_before_the_working_one(folder):
    (folder / "study").mkdir()
    (folder / "study/m.csv").write_text("path,drawn\n../a.svs,drawn.geojson\n")
    (folder / "study/drawn.geojson").write_text(TWO_REGIONS)
    (folder / "drawn.geojson").write_text(TWO_REGIONS.replace("Tumor", "Old"))
    run("discs.yaml", "study/m.csv", "out", cwd=folder)
    fitted = slidemill("fit", "out", "--annotations", "drawn", "-o", "mine.model", "--json", cwd=folder)
    assert set(json.loads(fitted.stdout)["classes"]) == {"Tumor", "Stroma"}
