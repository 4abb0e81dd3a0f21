"""`summarize`, `fit` and `compare`, each against a peer."""

import json
import runpy
import shutil

import numpy as np
import pandas as pd
import pytest
import tifffile
from program import Results, run, slidemill
from shapely.geometry import Point, box
from studies import feature, save_features, steps_on_objects, summarize, table_in

FIGURES = {"mean": "mean", "std": "std", "median": "50%", **{f"p{n}": f"{n}%" for n in (10, 25, 75, 90)}}


@pytest.mark.parametrize("keys", [["id"], ["patient"], ["kind"], ["gray_class", "patient", "kind"]])
def test_summarize_pools_objects_as_pandas_does(cohort, keys):
    slides = pd.read_csv(cohort / "slides.csv").query("status == 'ok'")
    objects = pd.concat(table_in(cohort / row.id).assign(id=row.id, patient=row.patient) for row in slides.itertuples())
    found = summarize(cohort, "--by", ",".join(keys), "--features", "area_um2,gray_mean").query("objects > 0")
    assert list(found)[: len(keys) + 2] == [*keys, "slides", "objects"]
    found, groups = found.set_index(keys).sort_index(), objects.groupby(keys)
    assert found.objects.to_dict() == groups.size().to_dict()
    for name in ("area_um2", "gray_mean"):
        expected = objects.query("at_edge == 0").groupby(keys)[name].describe(percentiles=[0.1, 0.25, 0.75, 0.9])
        for ours, theirs in FIGURES.items():
            np.testing.assert_allclose(found[f"{name}_{ours}"], expected[theirs], rtol=1e-5)
    if keys == ["patient"]:
        area = slides.groupby("patient").tissue_area_mm2.sum()
        np.testing.assert_allclose(
            found.round_per_mm2, groups.kind.agg(lambda kind: (kind == "round").sum()) / area, rtol=1e-5
        )
        grades = {"negative": 0, "1+": 100, "2+": 200, "3+": 300}
        np.testing.assert_allclose(
            found.h_score, groups.gray_class.agg(lambda names: names.map(grades).mean()), rtol=1e-5
        )


def test_summarize_accounts_for_every_slide_and_keeps_names_as_text(cohort, tmp_path):
    done = slidemill("summarize", cohort, "--by", "patient,arm", "--features", "area_um2", "-o", tmp_path / "t.csv")
    assert "gone has failed" in done.stderr and done.stdout == ""
    rows = pd.read_csv(tmp_path / "t.csv", dtype=str, keep_default_na=False)
    assert rows[["patient", "arm", "slides", "failed_slides"]].to_numpy().tolist() == [
        ["P1", "'=x", "1", ""],
        ["P1", "y, z", "1", ""],
        ["P2", "'=x", "1", "gone"],
        ["P3", "", "1", ""],
    ]
    assert rows.iloc[3][["objects", "share_large", "h_score", "area_um2_mean"]].tolist() == ["0", "", "", ""]
    assert 'did you mean "patient"' in slidemill("summarize", cohort, "--by", "patent", expect=2).stderr
    (tmp_path / "mine.csv").write_text("mine")
    assert (
        "would be replaced"
        in slidemill("summarize", cohort, "--by", "id", "-o", tmp_path / "mine.csv", expect=2).stderr
    )


def classes_by(model, out, folder, expect=1):
    pipeline = steps_on_objects(
        folder / "p.yaml", f"{{op: classify_objects, in: objects, model: {model}, out: learnt}}"
    )
    return run(pipeline, out, folder / "classed", "--overwrite", expect=expect)


def test_fit_learns_from_points_and_regions_and_is_right_on_a_slide_that_it_has_not_seen(cohort, tmp_path):
    out = shutil.copytree(cohort, tmp_path / "out")
    for name, draw in {"a": Point, "b": lambda x, y: box(x - 1, y - 1, x + 1, y + 1)}.items():
        marks = [
            feature(draw(row.x, row.y), class_name="big" if row.area_um2 > 35 else "<small>")
            for row in table_in(out / name).itertuples()
        ]
        save_features(tmp_path / f"{name}.geojson", marks)
    pd.read_csv(out / "slides.csv").assign(drawn=["a.geojson", "b.geojson", "", "NA", ""]).to_csv(
        out / "slides.csv", index=False
    )

    def fit(model, *flags):
        return json.loads(
            slidemill(
                "fit", out, "--annotations", "drawn", "--group", "id", "-o", tmp_path / model, "--json", *flags
            ).stdout
        )

    report = fit("m.model")
    assert sum(one["objects"] for one in report["classes"].values()) == len(table_in(out / "a").dropna()) + len(
        table_in(out / "b").dropna()
    )
    assert report["groups"] == 2 and report["accuracy"] > 0.97
    assert fit("again.model", "--threads", 1) == report
    assert (tmp_path / "again.model").read_bytes() == (tmp_path / "m.model").read_bytes()
    table = table_in(classes_by("m.model", out, tmp_path).folder / "c")
    assert ((table.learnt == "big") == (table.area_um2 > 35)).mean() > 0.97
    assert table.learnt_probability.dropna().between(0.5, 1).all()

    text = (tmp_path / "m.model").read_text()
    spoilt = {
        "damaged or cut short": text[:-50],
        "has been edited": text.replace('"big"', '"bog"'),
        "later version": text.replace(":2,", ":3,", 1),
    }
    for message, changed in spoilt.items():
        (tmp_path / "m.model").write_text(changed)
        assert message in classes_by("m.model", out, tmp_path, expect=2).log


def test_clusters_are_a_fixed_point_of_k_means(cohort, tmp_path):
    features = ["area_um2", "gray_mean"]
    done = slidemill(
        "fit", cohort, "--clusters", 3, "--features", ",".join(features), "-o", tmp_path / "k.model", "--json"
    )
    classes = json.loads(done.stdout)["classes"]
    results = classes_by("k.model", cohort, tmp_path)
    groups = pd.concat(table_in(results.folder / name) for name in "abc").groupby("learnt")
    assert groups.size().tolist() == sorted((one["objects"] for one in classes.values()), reverse=True)
    np.testing.assert_allclose(groups[features].mean(), [one["centre"] for one in classes.values()], rtol=0.01)


def labels_at_level_0(results, factor):
    return tifffile.imread(results.file("labels.tif")).repeat(factor, 0).repeat(factor, 1)


@pytest.mark.parametrize("factor", [1, 2])
def test_compare_agrees_with_the_reference_scores(cohort, factor, shared, tmp_path):
    slide = cohort.parent / "a.svs"
    a = run(cohort.parent / "typed.yaml", slide, tmp_path / "a", "--write", "parquet,labels")
    b = run("basic", slide, tmp_path / "b", "--write", "table,geojson,labels", "--set", f"resolution={factor / 2}um")
    (found,) = json.loads(slidemill("compare", a.folder, b.folder, "--json", "-o", tmp_path / "page").stdout)
    of_a, of_b = labels_at_level_0(a, 1), labels_at_level_0(b, factor)
    expected = runpy.run_path(str(shared / "tools/score.py"))["score"](of_a, of_b)
    assert (found["aji"], found["f1"]) == pytest.approx((expected["aji"], expected["f1"]), rel=1e-12)
    assert (found["matched"] + found["only_a"], found["matched"] + found["only_b"]) == (of_a.max(), of_b.max())
    overlap = pd.crosstab(of_a.ravel(), of_b.ravel()).to_numpy()
    assert found["split"] == ((2 * overlap > overlap.sum(axis=0))[1:, 1:].sum(axis=1) > 1).sum() > 0
    assert found["merged"] == ((2 * overlap > overlap.sum(axis=1)[:, None])[1:, 1:].sum(axis=0) > 1).sum()
    assert (tmp_path / "page/index.html").read_text().count("<img") == 4


def test_compare_accounts_for_every_slide(cohort):
    found = json.loads(slidemill("compare", cohort, cohort, "--json", expect=1).stdout)
    assert [(one["id"], one["f1"]) for one in found] == [("a", 1), ("b", 1), ("c", 1), ("glass", 1), ("gone", None)]
    assert found[0]["matched"] == int(Results(cohort).rows[0]["objects"]) and "failed" in found[4]["error"]
