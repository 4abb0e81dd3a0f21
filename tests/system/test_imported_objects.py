"""--objects"""

import drawing
import geopandas
import pandas as pd
import pytest
from program import mpirun, run
from shapely.geometry import Point, box
from studies import feature, save_features, table_in


@pytest.mark.parametrize("name", ["objects.geojson", "objects.parquet"])
@pytest.mark.parametrize("flags", [("--mpp", 0.25), ("--mpp", 0.37, "--set", "resampling=exact")])
def test_our_own_outlines_have_the_same_areas_and_classes(cohort, name, flags, tmp_path):
    slide = cohort.parent / "a.svs"
    first = run(cohort.parent / "typed.yaml", slide, tmp_path / "first", "--write", "table,geojson,parquet", *flags)
    second = run("measure", slide, tmp_path / "second", "--objects", first.file(name), *flags[:2], "--write", "table")
    found, measured = table_in(first.file("")), table_in(second.file(""))
    assert measured.source_id.tolist() == found.id.tolist()
    assert measured.area_um2.tolist() == found.area_um2.tolist()
    assert measured["class"].tolist() == found.kind.tolist()
    assert measured.hematoxylin_mean.notna().all()


def test_another_tools_outlines(tmp_path):
    drawing.write_svs(tmp_path / "a.svs", drawing.tissue(400, 300, seed=2))
    shapes = [box(50, 200, 60, 210), Point(100.3, 100.7).buffer(9), box(55, 200, 70, 210), box(900, 0, 910, 10)]
    classes = ["=b", "a", None, "a"]
    cells = [feature(shape, class_name=name, objectType="detection") for shape, name in zip(shapes, classes)]
    save_features(tmp_path / "q.geojson", [*cells, feature(box(0, 0, 400, 300), objectType="annotation")])
    geopandas.GeoDataFrame({"class": classes}, geometry=shapes).to_parquet(tmp_path / "g.parquet")
    (tmp_path / "m.csv").write_text("id,path,objects\nq,a.svs,q.geojson\ng,a.svs,g.parquet\n")
    for pipeline in ("spatial", "measure"):
        results = run(pipeline, tmp_path / "m.csv", tmp_path / pipeline)
        table = table_in(results.folder / "q")
        pd.testing.assert_frame_equal(table, table_in(results.folder / "g"))
        centres = sum(shapes[1].contains(Point(x + 0.5, y + 0.5)) for x in range(90, 112) for y in range(90, 112))
        assert table.area_um2.tolist() == [centres / 4, 25, 25]
        assert table.source_id.tolist() == [2, 1, 3] and table["class"].fillna("").tolist() == ["a", "'=b", ""]
        assert "1 outline(s) overlap" in results.rows[0]["message"] and "2 of the 5" in results.rows[0]["message"]
    tiled = run("measure", tmp_path / "m.csv", tmp_path / "tiled", "--tile-size", 64, launcher=mpirun(2))
    assert tiled.data() == results.data()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("PAR1 and no more", "cannot be used as objects"),
        ('{"type": "FeatureCollection", "features": [', "not JSON"),
        ('{"type": "Polygon", "coordinates": [[[0, 0], [0.2, 0], [0, 0.2]]]}', "must be in pixels of level 0"),
    ],
)
def test_a_file_that_cannot_be_used_fails_its_slide(cohort, text, message, tmp_path):
    (tmp_path / "o").write_text(text)
    assert (
        message
        in run("measure", cohort.parent / "a.svs", tmp_path / "out", "--objects", tmp_path / "o", expect=1).row[
            "message"
        ]
    )


def test_collections_that_nest_without_end_fail_their_slide(tmp_path):
    collection_of_one = bytes([1, 7, 0, 0, 0, 1, 0, 0, 0])
    pd.DataFrame({"geometry": [100_000 * collection_of_one]}).to_parquet(tmp_path / "deep.parquet")
    slide = drawing.write_svs(tmp_path / "a.svs", drawing.discs())
    assert "nest" in run("measure", slide, tmp_path / "out", "--objects", tmp_path / "deep.parquet", expect=1).log
