"""objects.parquet, and `slidemill export`."""

import json
import shutil
from pathlib import Path

import drawing
import duckdb
import geopandas
import numpy as np
import pandas as pd
import pyarrow.parquet
import pytest
import shapely.geometry
from program import Results, mpirun, run, slidemill

ALL = ("--write", "table,geojson,labels,parquet")
REGIONS = {
    "type": "FeatureCollection",
    "features": [
        {
            "type": "Feature",
            "geometry": {"type": "Polygon", "coordinates": [[[x, 0], [x + 400, 0], [x + 400, 700], [x, 700], [x, 0]]]},
            "properties": properties,
        }
        for x, properties in [(0, {"name": '=a, "b"\nç', "classification": {"name": "Tumor"}}), (400, {"name": "007"})]
    ],
}


@pytest.fixture(scope="module")
def slide(tmp_path_factory):
    return drawing.write_svs(tmp_path_factory.mktemp("export") / "a.svs", drawing.tissue(900, 700, seed=5))


@pytest.fixture(scope="module")
def direct(slide):
    return run("classic", slide, slide.parent / "direct", *ALL)


def copy_of(results, folder, without=()):
    copy = Results(shutil.copytree(results.folder, folder / "out"))
    for name in without:
        copy.file(name).unlink()
    return copy


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


def assert_same_objects(folder):
    """The Parquet file has the table's values and the GeoJSON's polygons."""
    frame = geopandas.read_parquet(folder / "objects.parquet")
    texts = {name: str for name, kind in frame.dtypes.items() if kind == "O"}
    table = pd.read_csv(folder / "objects.csv", dtype=texts, float_precision="round_trip")
    for name in texts:
        table[name] = table[name].str.removeprefix("'")
    pd.testing.assert_frame_equal(
        pd.DataFrame(frame.drop(columns="geometry")), table, check_dtype=False, rtol=0, atol=0
    )
    features = json.loads((folder / "objects.geojson").read_text())["features"]
    assert len(features) == len(frame) > 0
    for feature, geometry in zip(features, frame.geometry):
        assert geometry.equals_exact(shapely.geometry.shape(feature["geometry"]), 0)
    assert frame.crs is None
    return frame


def test_parquet_opens_in_pandas_geopandas_and_duckdb(direct):
    frame = assert_same_objects(direct.file(""))
    assert frame["id"].dtype == np.int64
    assert pd.read_parquet(direct.file("objects.parquet"), columns=["area_um2"])["area_um2"].equals(frame["area_um2"])
    query = "select count(*), max(id), sum(area_um2) from read_parquet(?)"
    found = duckdb.execute(query, [str(direct.file("objects.parquet"))]).fetchone()
    assert found == (len(frame), len(frame), frame["area_um2"].sum())


@pytest.mark.parametrize(("ranks", "flags"), [(0, ("--tile-size", 128, "--threads", 8)), (3, ("--tile-size", 300))])
def test_the_same_bytes_for_any_tiling_and_rank_count(slide, direct, ranks, flags, tmp_path):
    results = run("classic", slide, tmp_path, *ALL, *flags, launcher=mpirun(ranks))
    assert results.data() == direct.data()


def test_spare_cores_format_the_text_in_bands(slide, direct, tmp_path):
    results = run("classic", slide, tmp_path, "--tile-size", 128, "--threads", 2, launcher=mpirun(2))
    assert {step["name"]: step["calls"] for step in results.record["steps"]}["format"] == 2 * 6
    assert results.data().items() <= direct.data().items()
    assert not results.file(".journal").exists()


@pytest.mark.parametrize("stored", ["parquet", "table,geojson"])
@pytest.mark.parametrize(
    ("pipeline", "flags"),
    [("classic", ("--mpp", 0.25)), ("ihc", ("--roi", "regions.geojson")), ("cells", ("--mpp", 0.37))],
)
def test_export_gives_the_bytes_of_a_direct_run(slide, stored, pipeline, flags, tmp_path):
    (tmp_path / "regions.geojson").write_text(json.dumps(REGIONS))
    for out, write in (("direct", ALL), ("out", ("--write", stored))):
        run(pipeline, slide, out, *write, *flags, cwd=tmp_path)
    slidemill("export", tmp_path / "out", *ALL)
    assert Results(tmp_path / "out").data() == Results(tmp_path / "direct").data()
    assert (tmp_path / "out/a/summary.json").read_bytes() == (tmp_path / "direct/a/summary.json").read_bytes()
    assert_same_objects(tmp_path / "out/a")
    assert run(pipeline, slide, tmp_path / "out", *ALL, *flags, cwd=tmp_path).record["tasks"]["computed"] == 0


def test_export_reads_what_the_first_release_wrote(tmp_path):
    out = shutil.copytree(Path(__file__).parent / "stopped/out", tmp_path / "out")
    released = Results(out).data()
    (out / "a/labels.tif").unlink()
    done = slidemill("export", out, "--write", "parquet,labels")
    assert "b has no results to export: it is pending" in done.stderr
    assert len(assert_same_objects(out / "a")) == 4
    for name in ("objects.csv", "objects.geojson"):
        (out / "a" / name).unlink()
    slidemill("export", out, "--write", "table,geojson")
    assert released.items() < Results(out).data().items()


def test_a_slide_without_objects_has_an_empty_file(tmp_path):
    image = drawing.save(tmp_path / "glass.png", drawing.field(300, 200, drawing.GLASS))
    results = run("classic", image, tmp_path / "out", "--write", "parquet", "--mpp", 0.5)
    assert "area_um2" in geopandas.read_parquet(results.file("objects.parquet"))
    slidemill("export", results.folder, *ALL)
    assert results.data() == run("classic", image, tmp_path / "direct", *ALL, "--mpp", 0.5).data()


def test_measurements_go_into_the_geojson(direct, tmp_path):
    results = copy_of(direct, tmp_path, without=["objects.parquet"])
    table = pd.read_csv(results.file("objects.csv"), float_precision="round_trip")

    def measurements(*flags):
        slidemill("export", results.folder, "--write", "geojson", *flags)
        features = json.loads(results.file("objects.geojson").read_text())["features"]
        return pd.DataFrame([feature["properties"]["measurements"] for feature in features])

    chosen = measurements("--measurements", "solidity,perimeter_um")
    assert chosen.equals(table[["area_um2", "solidity", "perimeter_um"]])
    every = measurements("--measurements", "all")
    pd.testing.assert_frame_equal(every, table[list(every)], check_dtype=False)
    assert set(table) - set(every) == {"id", "x", "y"}
    measurements()
    assert results.data().items() < direct.data().items()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--write", "image"), "use `slidemill run`"),
        (("--write", "parket"), 'did you mean "parquet"'),
        (("--write", "table", "--measurements", "all"), "add geojson to --write"),
        (("--write", "labels,geojson", "--measurements", "solidty"), 'did you mean "solidity"'),
    ],
)
def test_a_mistake_changes_nothing(direct, flags, message, tmp_path):
    results = copy_of(direct, tmp_path, without=["labels.tif"])
    before = contents(results.folder)
    assert message in slidemill("export", results.folder, *flags, expect=2).stderr
    assert contents(results.folder) == before


def test_a_folder_without_results_is_refused(tmp_path):
    assert "holds no results" in slidemill("export", tmp_path, "--write", "table", expect=2).stderr
    assert not any(tmp_path.iterdir())


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def make_newer(path):
    table = pyarrow.parquet.read_table(path)
    own = json.loads(table.schema.metadata[b"slidemill"]) | {"version": 99}
    pyarrow.parquet.write_table(table.replace_schema_metadata({"slidemill": json.dumps(own)}), path)


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("objects.parquet", cut, "damaged"),
        ("objects.parquet", flip_a_bit, "damaged"),
        ("objects.parquet", make_newer, "later version"),
        ("objects.csv", cut, "damaged"),
        ("objects.geojson", flip_a_bit, "damaged"),
    ],
)
def test_a_spoilt_file_is_named_and_nothing_is_lost(direct, name, spoil, message, tmp_path):
    results = copy_of(direct, tmp_path, without=[] if name == "objects.parquet" else ["objects.parquet"])
    spoil(results.file(name))
    before = contents(results.folder)
    log = slidemill("export", results.folder, "--write", "labels", expect=1).stderr
    assert name in log and message in log
    assert contents(results.folder) == before


def test_an_export_that_was_killed_before_its_summary_can_be_repeated(direct, tmp_path):
    results = copy_of(direct, tmp_path, without=["objects.parquet"])
    slidemill("export", results.folder, "--write", "geojson", "--measurements", "solidity")
    checksum = json.loads(results.file("summary.json").read_text())["files"]["objects.geojson"]
    results.file(".journal").mkdir()
    results.file(f".journal/objects.geojson={checksum}").touch()
    shutil.copy(direct.file("summary.json"), results.file("summary.json"))
    slidemill("export", results.folder, *ALL)
    assert results.data() == direct.data() and not results.file(".journal").exists()


def test_a_file_of_the_users_is_never_replaced(direct, tmp_path):
    results = copy_of(direct, tmp_path)
    results.file("objects.geojson").write_text("mine")
    assert "is in the way" in slidemill("export", results.folder, *ALL, expect=1).stderr
    assert results.file("objects.geojson").read_text() == "mine"


def test_one_spoilt_slide_does_not_hold_up_the_others(slide, tmp_path):
    (tmp_path / "m.csv").write_text("id,path\n" + "".join(f"{name},{slide}\n" for name in "abcde"))
    out = run("basic", tmp_path / "m.csv", tmp_path / "out", "--write", "parquet").folder
    for name in "ad":
        cut(out / name / "objects.parquet")
    assert "exported 3 of 5" in slidemill("export", out, "--write", "table", "--threads", 3, expect=1).stdout
    tables = {path.parent.name: path.read_bytes() for path in out.glob("*/objects.csv")}
    assert set(tables) == set("bce") and len(set(tables.values())) == 1
