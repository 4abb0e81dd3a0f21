"""One row for each patient: `--across` and `--with`."""

import io

import drawing
import numpy as np
import openpyxl
import pandas as pd
import pytest
from program import run, slidemill
from shapely.geometry import box
from studies import feature, save_features, summarize, table_in


def objects_of(cohort):
    slides = pd.read_csv(cohort / "slides.csv").query("status == 'ok'")
    return pd.concat(table_in(cohort / row.id).assign(patient=row.patient, arm=row.arm) for row in slides.itertuples())


def test_two_keys_are_spread_as_pandas_spreads_them(cohort):
    found = summarize(cohort, "--by", "patient", "--across", "kind,gray_class", "--features", "area_um2")
    found = found.set_index("patient")
    assert found.slides.to_dict() == {"P1": 2, "P2": 1, "P3": 1} and found.failed_slides["P2"] == "gone"
    objects = objects_of(cohort)
    for (kind, grade), group in objects.groupby(["kind", "gray_class"]):
        counts = group.groupby("patient").size().reindex(found.index, fill_value=0)
        assert found[f"{kind}.{grade}.objects"].equals(counts)
        medians = group.query("at_edge == 0").groupby("patient").area_um2.median().reindex(found.index)
        np.testing.assert_allclose(found[f"{kind}.{grade}.area_um2_median"], medians, rtol=1e-5)


def test_what_was_not_measured_is_empty(cohort, tmp_path):
    by_slide = summarize(cohort, "--by", "id", "--across", "kind").set_index("id")["round.objects"]
    assert by_slide["glass"] == 0 and np.isnan(by_slide["gone"])
    by_arm = summarize(cohort, "--by", "patient", "--across", "arm").set_index("patient")["y, z.objects"]
    assert by_arm["P1"] == len(table_in(cohort / "b")) and np.isnan(by_arm["P2"])

    drawing.write_boxes(tmp_path / "a.geojson", {"Tumor": (0, 0, 300, 600), "Speck": (400, 0, 401, 1)})
    drawing.write_boxes(tmp_path / "c.geojson", {"Stroma": (0, 0, 300, 600)})
    (tmp_path / "regions.csv").write_text("ID,roi\na,a.geojson\nc,c.geojson\n")
    near = run("spatial", cohort, tmp_path / "near", "--with", tmp_path / "regions.csv", expect=1)
    assert "no row for the ID b, glass, gone" in near.log
    wide = summarize(near.folder, "--by", "id", "--across", "region_class,kind").set_index("id")
    assert wide["Tumor.round.objects"]["a"] == len(table_in(cohort / "a").query("x < 300 and kind == 'round'"))
    assert wide["Speck.round.objects"]["a"] == 0 and np.isnan(wide["Tumor.round.objects"]["c"])


def joined(cohort, table, *keys, expect=0):
    done = slidemill("summarize", cohort, "--with", table, "--by", *keys, expect=expect)
    return (None if expect else pd.read_csv(io.StringIO(done.stdout), dtype=str, keep_default_na=False)), done.stderr


def test_a_workbook_is_joined_and_both_sides_strangers_are_named(cohort, tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["Follow-up"],
        ["Months", "PATIENT", "group", "objects"],
        [14.5, "p1 ", "007", "=x"],
        [3, "P9", "7"],
        [8, "P3", "7"],
    ):
        book.active.append(row)
    book.active["D3"].data_type = "s"
    book.save(tmp_path / "clinic.xlsx")
    table, log = joined(cohort, tmp_path / "clinic.xlsx", "patient")
    assert table.iloc[:, :4].to_dict("list") == {
        "patient": ["P1", "P2", "P3"],
        "Months": ["14.5", "", "8"],
        "group": ["007", "", "7"],
        "manifest_objects": ["'=x", "", ""],
    }
    assert "no slide for the PATIENT P9" in log and "no row for the PATIENT P2" in log
    assert joined(cohort, tmp_path / "clinic.xlsx", "group")[0].group.tolist() == ["", "007", "7"]


def test_a_column_in_which_a_rows_slides_differ_is_left_out(cohort, tmp_path):
    (tmp_path / "t.csv").write_text("patient;months;site\nP1;1;A\nP2;2;A\nP3;3;B\n")
    table, log = joined(cohort, tmp_path / "t.csv", "site")
    assert "months" not in table and "differ in months" in log


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("patient,months\nP1,1\np1,2\n", 't.csv:3: the patient "p1" is there twice'),
        ("case,months\nP1,1\n", "no column that the study has too"),
        ("id,patient\n1,P1\n", "joined on its column id, but none"),
    ],
)
def test_a_table_that_cannot_be_joined_is_refused(text, cause, cohort, tmp_path):
    (tmp_path / "t.csv").write_text(text)
    assert cause in joined(cohort, tmp_path / "t.csv", "patient", expect=2)[1]


def test_each_slide_of_a_finished_run_can_get_its_own_outlines(cohort, tmp_path):
    save_features(tmp_path / "a.geojson", [feature(box(0, 0, 10, 10))])
    (tmp_path / "t.csv").write_text("id,objects,reader\na,a.geojson,X\n")
    rows = run("measure", cohort, tmp_path / "out", "--with", tmp_path / "t.csv", expect=1).rows
    assert [(row["objects"], row["patient"], row["reader"]) for row in rows[:2]] == [
        ("1", "P1", "X"),
        (str(len(table_in(cohort / "b"))), "P1", ""),
    ]


def test_keys_that_differ_only_in_case_are_named(discs_yaml, tmp_path):
    drawing.write_svs(tmp_path / "a.svs", drawing.discs(60, 60))
    (tmp_path / "m.csv").write_text("path,id,patient\na.svs,a,P1\na.svs,b,p1\n")
    run(discs_yaml, tmp_path / "m.csv", tmp_path / "out")
    assert "differ only in case" in slidemill("summarize", tmp_path / "out", "--by", "patient").stderr
