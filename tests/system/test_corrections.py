"""What is drawn in the viewer is kept, corrects a run, and teaches it."""

import json
import random
import resource
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException

import drawing
import numpy as np
import pandas as pd
import pytest
from program import mpirun, read_csv, run, slidemill, start
from shapely import ops
from shapely.geometry import Point, Polygon, box
from studies import feature, save_features, summarize, table_in
from viewing import Server, viewing

FOLD = Polygon([(100.5, 80), (420, 130.25), (380, 400), (150, 330)])
PAINTED = Polygon([(300, 300), (640, 250), (600, 560), (330, 520)])


def draw(out, slide, purpose, features):
    (out / slide / "drawn").mkdir(exist_ok=True)
    return save_features(out / slide / f"drawn/{purpose}.geojson", features)


def point_on(cell, class_name):
    return feature(Point(cell.x, cell.y), class_name=class_name)


def mask_as_polygon(mask, width, height):
    across, down, runs = mask["cell_width"], mask["cell_height"], np.reshape(mask["runs"], (-1, 3))
    cells = [box(x0 * across, y * down, x1 * across, (y + 1) * down) for y, x0, x1 in runs]
    return ops.unary_union(cells) & box(0, 0, width, height)


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    folder = tmp_path_factory.mktemp("found")
    for seed, name in enumerate("abc"):
        drawing.write_svs(folder / f"{name}.svs", drawing.tissue(700, 600, seed))
    (folder / "m.csv").write_text("path,patient\na.svs,P1\nb.svs,P1\nc.svs,P2\n")
    return run("cells", folder / "m.csv", folder / "out").folder


@pytest.fixture
def out(found, tmp_path):
    return shutil.copytree(found, tmp_path / "out")


@pytest.mark.heavy
def test_corrected_counts_and_areas_are_those_of_shapely_and_pandas(out, tmp_path):
    before = table_in(out / "a")
    within = lambda area: np.array([area.contains(Point(x, y)) for x, y in zip(before.x, before.y)])  # noqa: E731
    false, other, new = (row for _, row in before[~within(FOLD)].sample(3, random_state=1).iterrows())
    wanted = "lymphoid" if other.cell_type != "lymphoid" else "stromal"
    areas = [feature(FOLD, class_name="Ignore*"), feature(PAINTED, class_name="Epithelium")]
    draw(
        out,
        "a",
        "corrections",
        [*areas, point_on(false, "Ignore*"), point_on(other, wanted), point_on(new, "=mitosis")],
    )
    draw(out, "a", "regions", [feature(box(0, 0, 350, 600), "left", "Tumor")])
    draw(out, "b", "corrections", [feature(Point(0, 0), "a fold, <all> over", "Excluded slide")])
    corrected = run("correct", out, tmp_path / "new")

    expected = before.copy()
    expected.loc[within(PAINTED), "compartment"] = "epithelium"
    expected.loc[[other.name, new.name], "cell_type"] = wanted, "'=mitosis"
    expected = expected[~within(FOLD) & (before.id != false.id)].reset_index(drop=True)
    after = table_in(corrected.folder / "a")
    pd.testing.assert_frame_equal(after[before.columns], expected)
    assert after.region_class.notna().equals(after.x < 350)
    assert [(row["status"], row["message"]) for row in corrected.rows[1:]] == [
        ("excluded", "a fold, <all> over"),
        ("ok", ""),
    ]
    assert int(corrected.rows[0]["removed_objects"]) == len(before) - len(after)
    assert int(corrected.rows[0]["corrected_objects"]) == after.corrected.sum() > 2

    layout = json.loads((out / "a/layout.json").read_text())
    tissue = mask_as_polygon(layout["tissue"], 700, 600) - FOLD
    epithelium = (mask_as_polygon(layout["epithelium"], 700, 600) | PAINTED) & tissue
    table = summarize(corrected.folder, "--by", "patient", "--across", "compartment").set_index("patient").loc["P1"]
    for name, area in [("epithelium", epithelium.area), ("stroma", tissue.area - epithelium.area)]:
        assert table[f"{name}.tissue_area_mm2"] == pytest.approx(area * 0.25e-6, 1e-4)
        assert table[f"{name}.objects_per_mm2"] == pytest.approx(
            (after.compartment == name).sum() / (area * 0.25e-6), 1e-4
        )
    assert (table.slides, table.excluded_slides) == (1, "b")
    (left,) = read_csv(corrected.folder / "regions.csv")
    assert float(left["tissue_area_mm2"]) == pytest.approx((tissue & box(0, 0, 350, 600)).area * 0.25e-6, 1e-5)
    assert run("correct", out, tmp_path / "ranks", launcher=mpirun(3)).data() == corrected.data()

    # A later run keeps all of it, deletes no second cell, and measures from the corrected epithelium.
    later = run("spatial", corrected.folder, tmp_path / "later")
    assert [(row["status"], row["tissue_area_mm2"]) for row in later.rows] == [
        (row["status"], row["tissue_area_mm2"]) for row in corrected.rows
    ]
    distances = table_in(later.folder / "a").distance_to_epithelium_um
    whole = mask_as_polygon(layout["epithelium"], 700, 600) | PAINTED
    signed = [
        0.5 * whole.boundary.distance(at) * (-1 if whole.contains(at) else 1)
        for at in map(Point, zip(after.x, after.y))
    ]
    assert np.percentile(np.abs(distances - signed), 95) < 3
    assert len(table_in(run("correct", corrected.folder, tmp_path / "again").folder / "a")) == len(after)


@pytest.mark.parametrize("pipeline", ["spatial", "classic"])
def test_a_later_run_takes_the_drawn_regions_and_tells_of_the_corrections(pipeline, out, tmp_path):
    regions = draw(out, "a", "regions", [feature(box(0, 0, 350, 600), "left", "Tumor")])
    draw(out, "a", "corrections", [feature(FOLD, class_name="Ignore*")])
    later = run(pipeline, out, tmp_path / "later")
    assert "corrections that are not applied" in later.log
    named = run(pipeline, out, tmp_path / "named", "--roi", regions)
    pd.testing.assert_frame_equal(table_in(later.folder / "a"), table_in(named.folder / "a"))
    assert [row["id"] for row in read_csv(later.folder / "regions.csv")] == ["a"]
    assert ("1 slide(s) have regions from the viewer" in later.log) == (pipeline != "spatial")
    assert "not applied" in slidemill("summarize", out, "--by", "id").stderr

    classed = run("classify", out, tmp_path / "classed", "--set", "phenotype.rules={left: x < 100}")
    assert table_in(classed.folder / "a").x.tolist() == table_in(out / "a").x.tolist()
    assert table_in(classed.folder / "a").x.max() > 350


def test_corrections_outlive_overwrite_and_another_segmentation(out, found, discs_yaml, tmp_path):
    cell = table_in(out / "a").query("x > 450").sort_values("area_um2").iloc[-1]
    file = draw(out, "a", "corrections", [feature(FOLD, class_name="Ignore*"), point_on(cell, "Ignore*")])
    drawn = file.read_bytes()
    other = run(discs_yaml, found.parent / "m.csv", tmp_path / "other")
    before = table_in(other.folder / "a")
    after = table_in(run("correct", other.folder, tmp_path / "new", "--corrections", out).folder / "a")
    assert len(after) == sum(not FOLD.contains(Point(x, y)) for x, y in zip(before.x, before.y)) - 1
    run(discs_yaml, found.parent / "m.csv", out, "--overwrite")
    assert file.read_bytes() == drawn
    draw(out, "a", "corrections", [feature(FOLD, class_name="Ignore*")])
    assert "other corrections" in run("correct", other.folder, tmp_path / "new", "--corrections", out, expect=1).log


@pytest.mark.parametrize(
    ("drawn", "message"),
    [
        (feature(FOLD, class_name="Tumor"), 'has the class Ignore*, epithelium or stroma, but not "Tumor"'),
        (feature(Point(5, 5)), "needs the cell's new class"),
        (feature(FOLD, class_name="stroma"), "a compartment is painted, but the run has none"),
    ],
)
def test_a_correction_that_cannot_be_applied_fails_its_slide(drawn, message, discs_yaml, tmp_path):
    results = run(discs_yaml, drawing.write_svs(tmp_path / "a.svs", drawing.discs()), tmp_path / "out")
    draw(results.folder, "a", "corrections", [drawn])
    assert message in run("correct", results.folder, tmp_path / "new", expect=1).row["message"]


@pytest.mark.heavy
def test_the_page_and_the_command_learn_one_model_from_marks(out, tmp_path):
    for slide in "ac":
        cells = table_in(out / slide).sort_values("area_um2")
        marks = [point_on(cell, "small") for _, cell in cells[10:25].iterrows()]
        draw(out, slide, "marks", marks + [point_on(cell, "large") for _, cell in cells[-15:].iterrows()])
    report = json.loads(slidemill("fit", out, "--annotations", "marks", "-o", tmp_path / "m.model", "--json").stdout)
    with viewing(out) as server:
        lesson = server.json("lesson")
        assert server.send(f"/fit?token={server.token}", "")[0] == 200
        unsure = json.loads(server.send(f"/gallery?token={server.token}")[1])["cells"]
    assert (out / "marks.model").read_bytes() == (tmp_path / "m.model").read_bytes()
    assert {one["name"]: one["correct"] / one["marks"] for one in lesson["classes"]} == {
        name: one["correct"] for name, one in report["classes"].items()
    }
    assert lesson["group"] == "patient" and report["balanced_accuracy"] > 0.9

    assert "--set phenotype.model=FILE" in run("classify", out, tmp_path / "new", expect=2).log
    classed = run("classify", out, tmp_path / "new", "--set", f"phenotype.model={tmp_path / 'm.model'}").folder
    cells = table_in(classed / "b").sort_values("area_um2")
    assert (cells.phenotype[:40] == "small").mean() > 0.85 and (cells.phenotype[-20:] == "large").mean() > 0.85
    for cell in unsure:
        table = table_in(classed / cell["slide"])
        (row,) = table[(table.x == cell["place"][0]) & (table.y == cell["place"][1])].itertuples()
        assert row.phenotype == cell["class"] and row.phenotype_probability <= table.phenotype_probability.quantile(0.2)
    assert len(unsure) == 24


def test_drawings_that_are_saved_at_once_by_two_viewers_are_all_kept(out):
    bodies = [json.dumps([feature(box(0, 0, 10 + i, 10), f"r{i}")]) for i in range(100)]
    with viewing(out) as one, viewing(out) as two, ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda i: [one, two][i % 2].ask("regions", body=bodies[i])[0], range(100))) == {200}
        saved = two.json("drawn")["features"]["regions"]
        assert one.ask("regions", body=json.dumps([{"id": saved[0]["id"], "geometry": None}]))[0] == 200
        assert two.json("drawn")["features"]["regions"] == saved[1:]
    assert sorted(one["properties"]["name"] for one in saved) == sorted(f"r{i}" for i in range(100))


def test_a_file_that_the_viewer_cannot_read_or_write_is_kept(out):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    with viewing(out, preexec_fn=limit_files) as server:
        statuses = [server.ask("marks", body=json.dumps([feature(Point(i, i), class_name="a")]))[0] for i in range(20)]
        assert statuses[-1] == 500 and len(server.json("drawn")["features"]["marks"]) == statuses.count(200) > 3
        (out / "a/drawn/regions.geojson").write_text("{mine")
        status, text = server.ask("regions", body=json.dumps([feature(FOLD)]))
        assert status != 200 and b"stays as it is" in text and (out / "a/drawn/regions.geojson").read_text() == "{mine"
        assert server.ask("../slides.csv", body="[]")[0] == server.ask("summary", body="[]")[0] == 404


@pytest.mark.heavy
def test_every_confirmed_mark_outlives_a_kill(out):
    chance, confirmed = random.Random(1), set()

    def save(server, turn):
        for i in range(1000):
            try:
                status, _ = server.ask("marks", body=json.dumps([feature(Point(turn, i), class_name="a")]))
            except (OSError, HTTPException):
                return
            assert status == 200
            confirmed.add((turn, i))

    for turn in range(100):
        process = start("view", out, "--no-browser")
        saving = threading.Thread(target=save, args=(Server(process.stdout.readline().strip()), turn))
        saving.start()
        time.sleep(chance.uniform(0, 0.04))
        process.kill()
        process.communicate()
        saving.join()
    stored = json.loads((out / "a/drawn/marks.geojson").read_text())["features"]
    assert confirmed and confirmed <= {tuple(one["geometry"]["coordinates"]) for one in stored}
