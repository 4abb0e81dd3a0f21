"""Steps on the objects of an earlier run, each against a peer."""

import itertools
import json
import shutil
from pathlib import Path

import drawing
import numpy as np
import pandas as pd
import pytest
import shapely.geometry
import shapely.ops
from program import EVERYTHING, Results, mpirun, read_csv, run, slidemill
from scipy.spatial import distance
from shapely.geometry import Point, box
from studies import contents, feature, save_features, steps_on_objects, summarize, table_in

TUMOUR = [Point(250, 300).buffer(170).difference(Point(230, 300).buffer(40)), box(380, 250, 560, 330)]
STROMA = box(500, 400, 700, 600)


@pytest.fixture(scope="module")
def regions(tmp_path_factory):
    features = [*(feature(part, class_name="Tumor") for part in TUMOUR), feature(STROMA, "=s", 'St, "roma"')]
    return save_features(tmp_path_factory.mktemp("regions") / "regions.geojson", features)


@pytest.fixture(scope="module")
def spatial(cohort, regions):
    before = contents(cohort)
    results = run("spatial", cohort, regions.parent / "spatial", "--roi", regions, *EVERYTHING, expect=1)
    assert contents(cohort) == before
    return results


def test_ids_columns_and_the_manifest_carry_over(cohort, spatial):
    earlier, later = table_in(cohort / "a"), table_in(spatial.folder / "a")
    pd.testing.assert_frame_equal(later[list(earlier)], earlier)
    assert list(later)[: len(earlier.columns)] == list(earlier)
    for name in ("objects.geojson", "labels.tif"):
        assert (spatial.folder / "a" / name).read_bytes() == (cohort / "a" / name).read_bytes()
    for old, new in zip(Results(cohort).rows[:4], spatial.rows):
        assert old.items() <= new.items()
    assert spatial.rows[4]["status"] == "failed" and "the earlier run has no results" in spatial.rows[4]["message"]
    assert spatial.record["tasks"]["total"] == 0


def test_reusing_the_earlier_text_changes_no_byte(cohort, regions, spatial, tmp_path):
    earlier = shutil.copytree(cohort, tmp_path / "earlier")
    slidemill("export", earlier, "--write", "parquet,geojson", "--measurements", "solidity")
    for path in [*earlier.glob("*/objects.csv"), *earlier.glob("*/labels.tif")]:
        path.unlink()
    assert run("spatial", earlier, tmp_path / "out", "--roi", regions, *EVERYTHING, expect=1).data() == spatial.data()


def test_distances_and_bands_are_those_of_shapely(spatial):
    table = table_in(spatial.folder / "a")
    points = [Point(x, y) for x, y in zip(table.x, table.y)]
    for name, shape in {"Tumor": shapely.ops.unary_union(TUMOUR), 'St, "roma"': STROMA}.items():
        expected = [0.5 * shape.boundary.distance(point) * (-1 if shape.contains(point) else 1) for point in points]
        np.testing.assert_allclose(table[f"distance_to_{name}_um"], expected, rtol=1e-5, atol=1e-9)
    names = ["below -50 um", "from -50 to 0 um", "from 0 to 50 um", "from 50 um"]
    bands = pd.cut(table["distance_to_Tumor_um"], [-np.inf, -50, 0, 50, np.inf], right=False, labels=names)
    assert table["band_Tumor"].tolist() == bands.tolist()
    assert (table["region_class"] == "Tumor").equals(table["distance_to_Tumor_um"] < 0)


def test_the_density_in_a_band_is_over_that_bands_tissue(spatial):
    tumour, slide = shapely.ops.unary_union(TUMOUR), box(0, 0, 700, 600)
    rows = summarize(spatial.folder, "--by", "id,band_Tumor").set_index(["id", "band_Tumor"])
    outer = rows.loc["a", "from 0 to 50 um"]
    assert outer.tissue_area_mm2 == pytest.approx((tumour.buffer(100) - tumour & slide).area * 0.25e-6, rel=0.01)
    table = table_in(spatial.folder / "a").query("band_Tumor == 'from 0 to 50 um'")
    assert outer.large_per_mm2 == pytest.approx((table.kind == "large").sum() / outer.tissue_area_mm2, rel=1e-4)
    assert rows.loc["a"].tissue_area_mm2.sum() == pytest.approx(float(spatial.rows[0]["tissue_area_mm2"]), rel=1e-3)


def test_the_table_of_regions(spatial):
    rows = pd.read_csv(spatial.folder / "regions.csv").query("id == 'a'")
    assert rows.region.tolist() == ["region_1", "region_2", "'=s"]
    table = table_in(spatial.folder / "a").query("region == 'region_1'")
    first = rows.iloc[0]
    assert first.objects == len(table)
    assert first.tissue_area_mm2 == pytest.approx(TUMOUR[0].area * 0.25e-6, rel=1e-3)
    assert first.share_large == pytest.approx((table.kind == "large").mean(), rel=1e-5)
    assert first.positive_share == pytest.approx((table.gray_class != "negative").mean(), rel=1e-5)
    pooled = summarize(spatial.folder, "--by", "id,region,region_class").query("id == 'a' and region == 'region_1'")
    assert pooled[list(rows)].iloc[0].equals(first)


def test_regions_carry_over_and_a_users_table_is_kept(cohort, regions, tmp_path):
    moved = Path(shutil.copy(regions, tmp_path / "r.geojson"))
    first = run(cohort.parent / "typed.yaml", cohort.parent / "a.svs", tmp_path / "first", "--roi", moved)
    moved.unlink()
    (tmp_path / "second").mkdir()
    (tmp_path / "second/regions.csv").write_text("mine")
    second = run("spatial", first.folder, tmp_path / "second")
    table = table_in(second.file(""))
    assert (table["distance_to_Tumor_um"] < 0).equals(table["region_class"] == "Tumor")
    assert "stays as it is" in second.log and (tmp_path / "second/regions.csv").read_text() == "mine"


def test_one_run_gives_what_two_do_for_any_tiling_and_rank_count(cohort, regions, spatial, tmp_path):
    steps = (
        slidemill("pipelines", "spatial").stdout.split("steps:\n")[1].split("outputs")[0].replace("objects", "nuclei")
    )
    (tmp_path / "p.yaml").write_text(drawing.TYPED_PIPELINE.replace("outputs", steps + "outputs"))
    flags = ("--roi", regions, "--tile-size", 150, "--threads", 2)
    once = run(tmp_path / "p.yaml", cohort.parent / "a.svs", tmp_path / "once", *flags, launcher=mpirun(3))
    pd.testing.assert_frame_equal(table_in(once.file("")), table_in(spatial.folder / "a"), check_like=True)
    ranks = run("spatial", cohort, tmp_path / "ranks", "--roi", regions, *EVERYTHING, expect=1, launcher=mpirun(3))
    assert ranks.data() == spatial.data()


@pytest.mark.parametrize(
    "condition",
    [
        "area_um2 > 30 and kind != 'long'",
        "not (20 < area_um2 <= 40) or gray_class in ['2+', '3+']",
        "major_axis_um / minor_axis_um - 1 >= 0.5 * solidity",
        "area_um2 < 0",
    ],
)
def test_a_filter_keeps_the_rows_that_pandas_does(cohort, condition, tmp_path):
    pipeline = steps_on_objects(
        tmp_path / "p.yaml", f'{{op: filter, in: objects, where: "{condition}", out: kept}}', output="kept"
    )
    results = run(pipeline, cohort, tmp_path / "out", expect=1)
    expected = table_in(cohort / "b").query(condition).reset_index(drop=True)
    pd.testing.assert_frame_equal(table_in(results.folder / "b"), expected, check_dtype=False, check_index_type=False)
    row = results.rows[1]
    assert (
        int(row["objects"])
        == len(expected)
        == int(row["count_large"]) + int(row["count_round"]) + int(row["count_long"])
    )
    for name, value in {
        "mean_area_um2": expected.area_um2.mean(),
        "positive_share": (expected.gray_class != "negative").mean(),
    }.items():
        assert float(row[name] or "nan") == pytest.approx(value, rel=1e-5, nan_ok=True)


def test_a_step_on_a_subset_leaves_the_other_rows_empty_and_a_class_can_be_made_anew(cohort, tmp_path):
    pipeline = steps_on_objects(
        tmp_path / "p.yaml",
        "{op: filter, in: objects, where: kind == 'large'}",
        "{op: neighbors, radius: 40um}",
        "{op: classify_objects, in: objects, rules: {positive: neighbors >= 2}, otherwise: negative, out: gray_class}",
    )
    results = run(pipeline, cohort, tmp_path / "out", expect=1)
    table = table_in(results.folder / "a")
    large = table[table.kind == "large"]
    assert table.neighbors.notna().equals(table.kind == "large") and table.gray_class.notna().equals(
        table.kind == "large"
    )
    assert (
        large.neighbors.tolist()
        == ((distance.squareform(distance.pdist(large[["x", "y"]])) <= 80).sum(axis=1) - 1).tolist()
    )
    assert float(results.rows[0]["positive_share"]) == pytest.approx((large.neighbors >= 2).mean(), rel=1e-5)
    assert "h_score" not in results.rows[0]


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("area > 3", 'character 1: there is no column "area"; The columns are id, x, y, area_um2'),
        ("kind == 'larg'", 'character 9: kind has no class "larg"; did you mean "large"?'),
        ("kind > 3", "kind holds classes"),
        ("area_um2 > 12um2", "character 12: expected a plain number"),
        ("area_um2", "expected a comparison"),
    ],
)
def test_a_mistake_in_a_condition_is_named_with_its_place(cohort, condition, message, tmp_path):
    pipeline = steps_on_objects(
        tmp_path / "p.yaml", f'{{op: filter, in: objects, where: "{condition}", out: kept}}', output="kept"
    )
    log = run(pipeline, cohort, tmp_path / "out", expect=2).log
    assert "p.yaml:3: filter" in log and message in log
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("size", ["cells=1", "cells=37", "cells=200", "area=0.01mm2"])
def test_the_hot_spot_is_that_of_an_exhaustive_search(cohort, size, tmp_path):
    results = run("hotspot", cohort, tmp_path, "--set", f"spot.{size}", "--set", "spot.of=gray_mean > 85", expect=1)
    for row in results.rows[:3]:
        table = table_in(cohort / row["id"])
        squared = distance.cdist(table[["x", "y"]], table[["x", "y"]], "sqeuclidean")
        if size.startswith("cells"):
            inside = squared.argsort(axis=1, kind="stable").argsort(axis=1) < int(size[6:])
        else:
            inside = squared <= 40000 / np.pi
        positives = inside @ (table.gray_mean > 85).to_numpy(int)
        best = positives.argmax()
        expected = [positives[best] / inside[best].sum(), inside[best].sum(), table.x[best], table.y[best]]
        assert [float(row[f"hotspot_{name}"]) for name in ("share", "objects", "x", "y")] == pytest.approx(
            expected, rel=1e-5
        )
        (spot,) = json.loads((tmp_path / row["id"] / "hotspot.geojson").read_text())["features"]
        disc = shapely.geometry.shape(spot["geometry"])
        assert size == "cells=1" or all(
            disc.contains(Point(x, y)) for x, y in table[inside[best]][["x", "y"]].to_numpy()
        )
        assert (tmp_path / row["id"] / "hotspot.png").exists()
    assert (results.rows[3]["status"], results.rows[3]["hotspot_share"]) == ("no_tissue", "")


def test_an_earlier_run_is_never_its_own_output_and_needs_no_slide(tmp_path):
    out = shutil.copytree(Path(__file__).parent / "stopped/out", tmp_path / "released")
    assert "is never changed" in run("spatial", out, out, "--overwrite", expect=2).log
    results = run("spatial", out, tmp_path / "near", expect=1)
    assert [row["status"] for row in results.rows] == ["ok", "failed"]
    assert [row["nearest_um"] for row in read_csv(tmp_path / "near/a/objects.csv")] == ["30"] * 4
    assert "is not found" in run("measure", out, tmp_path / "measured", expect=1).rows[0]["message"]


def test_the_first_releases_results_with_regions_hold_and_their_regions_are_found(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "stopped", tmp_path / "stopped")
    near = run("spatial", folder / "with-regions", tmp_path / "near")
    assert table_in(near.file("")).distance_to_Tumor_um.tolist() == [-15, -15]
    before = Results(folder / "with-regions").data()
    again = run("pipeline.yaml", "slides/a.svs", "with-regions", "--roi", "regions.geojson", cwd=folder, expect=2)
    assert "another release" in again.log and Results(folder / "with-regions").data() == before

    moved = (folder / "regions.geojson").rename(tmp_path / "moved.geojson")
    assert "give it with --roi" in run("spatial", folder / "with-regions", tmp_path / "b", expect=1).row["message"]
    assert run("spatial", folder / "with-regions", tmp_path / "b", "--roi", moved).data() == near.data()
    areas = [summarize(out, "--by", "band_Tumor").tissue_area_mm2.sum() for out in (near.folder, tmp_path / "b")]
    assert areas == pytest.approx([70 * 120 * 0.25e-6] * 2)


def test_an_earlier_runs_objects_can_be_measured(cohort, tmp_path):
    later = table_in(run("measure", cohort, tmp_path / "out", "--tile-size", 256, expect=1).folder / "c")
    direct = run("measure", cohort.parent / "c.svs", tmp_path / "direct", "--labels", cohort / "c/labels.tif")
    expected = table_in(direct.file("")).drop(columns="source_id")
    pd.testing.assert_frame_equal(later[list(expected)], expected)
    assert later.kind.equals(table_in(cohort / "c").kind)


def test_neighbours_of_two_classes_against_those_of_shuffled_classes(spatial):
    table = table_in(spatial.folder / "a")
    apart = 0.5 * distance.squareform(distance.pdist(table[["x", "y"]])) + np.diag(np.full(len(table), np.inf))
    figures = summarize(spatial.folder, "--by", "id", "--across", "kind", "--features", "all").set_index("id").loc["a"]
    random, is_whole = np.random.default_rng(1), (table.at_edge == 0).to_numpy()
    assert table.kind.nunique() > 1
    for one, other in itertools.product(table.kind.unique(), repeat=2):

        def neighbours(kinds):
            return (apart[is_whole & (kinds == one)][:, kinds == other] <= 30).sum(axis=1).mean()  # noqa: B023

        kinds = table.kind.to_numpy()
        by_chance = np.mean([neighbours(random.permutation(kinds)) for _ in range(300)])
        assert figures[f"{one}.enrichment_{other}_mean"] == pytest.approx(neighbours(kinds) / by_chance, rel=0.04)
        nearest = apart[is_whole & (kinds == one)][:, kinds == other].min(axis=1)
        assert figures[f"{one}.nearest_{other}_um_median"] == pytest.approx(np.median(nearest), rel=1e-4)


def test_neighbourhoods_are_clusters_of_the_neighbours_classes(spatial, tmp_path):
    model = tmp_path / "n.model"
    report = json.loads(slidemill("fit", spatial.folder, "--neighborhoods", 3, "-o", model, "--json").stdout)
    classed = run("classify", spatial.folder, tmp_path / "out", "--set", f"phenotype.model={model}", expect=1)
    table = pd.concat(table_in(classed.folder / name) for name in "abc").query("neighbors > 0")
    shares = table.filter(regex="^neighbors_").div(table.neighbors, axis=0)
    centres = {name: one["centre"] for name, one in report["classes"].items()}
    assert len(centres) == 3 and set(table.phenotype) == set(centres)
    for name, centre in centres.items():
        np.testing.assert_allclose(shares[table.phenotype == name].mean(), centre, atol=0.03)
