"""The numbers stay right where regions, bands, sweeps, panels and later runs meet."""

import json

import drawing
import fluorescence
import numpy as np
import pandas as pd
import pytest
from object_store import serving
from program import run, slidemill
from shapely.geometry import box
from studies import feature, save_features, steps_on_objects, table_in

CHANNELS, _ = fluorescence.cells(300, 200)


@pytest.fixture(scope="module")
def found(discs_yaml, tmp_path_factory):
    folder = tmp_path_factory.mktemp("found")
    return run(discs_yaml, drawing.write_svs(folder / "a.svs", drawing.discs()), folder / "out").folder


def tumour(path, x0=0, x1=360):
    return drawing.write_boxes(path, {"Tumor": (x0, 0, x1, 480)})


def outlined(path, *classes):
    cells = [feature(box(20 * i, 0, 20 * i + 9, 9), class_name=name) for i, name in enumerate(classes)]
    return save_features(path, cells)


def test_regions_last_over_any_number_of_runs_without_their_file(found, discs_yaml, tmp_path):
    regions = tumour(tmp_path / "r.geojson")
    run(discs_yaml, found.parent / "a.svs", tmp_path / "first", "--roi", regions)
    regions.unlink()
    assert "band_Tumor" in table_in(run("spatial", tmp_path / "first", tmp_path / "second").file(""))
    assert run(discs_yaml, tmp_path / "second", tmp_path / "third").row["objects"] == "48"


def test_bands_follow_new_regions(found, tmp_path):
    run("spatial", found, tmp_path / "left", "--roi", tumour(tmp_path / "left.geojson"))
    right = tumour(tmp_path / "right.geojson", 360, 720)
    distances = steps_on_objects(tmp_path / "p.yaml", "{op: distance_to_regions, in: objects}")
    later = run(distances, tmp_path / "left", tmp_path / "later", "--roi", right)
    direct = run("spatial", found, tmp_path / "direct", "--roi", right)
    assert table_in(later.file("")).band_Tumor.equals(table_in(direct.file("")).band_Tumor)


def test_cells_of_an_ignored_part_lie_in_no_band(found, tmp_path):
    regions = drawing.write_boxes(tmp_path / "r.geojson", {"Tumor": (0, 0, 360, 480), "Ignore*": (0, 0, 120, 480)})
    table = table_in(run("spatial", found, tmp_path / "out", "--roi", regions).file(""))
    assert (table.band_Tumor.isna() == (table.x < 120)).all()


@pytest.mark.parametrize(("condition", "said"), [("region_class == 'tumour'", "tumour"), ("band_Tumor == 'x'", "band")])
def test_a_condition_on_a_name_that_does_not_exist_is_not_passed_over(condition, said, found, tmp_path):
    run("spatial", found, tmp_path / "bands", "--roi", tumour(tmp_path / "r.geojson"))
    keep = steps_on_objects(
        tmp_path / "p.yaml", f'{{op: filter, in: objects, where: "{condition}", out: k}}', output="k"
    )
    assert said in run(keep, tmp_path / "bands", tmp_path / "out", expect=None).log


def test_an_isolated_cell_is_no_hot_spot(found, tmp_path):
    """The cell's nearest neighbours are the positive front of a cluster that lies far from it."""
    cluster = [
        feature(box(400 + 12 * x, 12 * y, 408 + 12 * x, 8 + 12 * y), class_name="negative" if x else "positive")
        for x, y in np.ndindex(20, 30)
    ]
    cells = save_features(tmp_path / "c.geojson", [feature(box(0, 180, 8, 188), class_name="positive"), *cluster])
    run("measure", found.parent / "a.svs", tmp_path / "cells", "--objects", cells)
    spot = run("hotspot", tmp_path / "cells", tmp_path / "spot", "--set", "spot.cells=30").row
    assert 0 < float(spot["hotspot_share"]) < 0.5


def test_slides_that_lack_a_class_count_in_its_share(found, tmp_path):
    outlined(tmp_path / "a.geojson", "positive", "negative")
    outlined(tmp_path / "b.geojson", *6 * ["negative"])
    slide = found.parent / "a.svs"
    (tmp_path / "m.csv").write_text(f"path,id,objects\n{slide},a,a.geojson\n{slide},b,b.geojson\n")
    rows = run("measure", tmp_path / "m.csv", tmp_path / "out").rows
    assert [row["positive_share"] for row in rows] == ["0.5", "0"]
    run("measure", tmp_path / "m.csv", tmp_path / "swept", "--sweep", "cytoplasm.width=2,3")
    assert pd.read_csv(tmp_path / "swept/sweep.csv").positive_share.tolist() == [1 / 8, 1 / 8]


def test_a_marker_of_only_some_slides_is_named(tmp_path):
    for name in ("CD3", "CD8"):
        fluorescence.write_ome_tiff(tmp_path / f"{name}.tif", CHANNELS[:2], [name, "DAPI"])
    (tmp_path / "m.csv").write_text("path,patient\nCD3.tif,P\nCD8.tif,P\n")
    run("cells-fluorescence", tmp_path / "m.csv", tmp_path / "out")
    assert "CD3_mean" in slidemill("summarize", tmp_path / "out", "--by", "patient", "--features", "CD3_mean").stderr


def test_each_plane_of_a_sweep_is_its_own(tmp_path):
    stack = fluorescence.write_ome_tiff(tmp_path / "a.tif", np.stack([CHANNELS, CHANNELS[:, ::-1]]), axes="ZCYX")
    run("cells-fluorescence", stack, tmp_path / "swept", "--sweep", "z_plane=0,1")
    alone = run("cells-fluorescence", stack, tmp_path / "alone", "--set", "z_plane=1")
    first, second = (table_in(tmp_path / f"swept/z_plane={plane}/a") for plane in (0, 1))
    assert second.equals(table_in(alone.file(""))) and not second.equals(first)


def test_a_change_to_any_channel_of_a_zarr_is_a_change_to_the_slide(tmp_path):
    names, panel = ["DAPI", *(f"M{i}" for i in range(39))], np.tile(CHANNELS[1], (40, 1, 1))
    fluorescence.write_zarr(tmp_path / "a.zarr", panel, names, chunks=(1, 200, 300))
    run("cells-fluorescence", tmp_path / "a.zarr", tmp_path / "out")
    panel[33] += 1
    fluorescence.write_zarr(tmp_path / "a.zarr", panel, names, chunks=(1, 200, 300))
    assert "changed" in run("cells-fluorescence", tmp_path / "a.zarr", tmp_path / "out", expect=1).row["message"]


def test_regions_may_be_a_url(found, discs_yaml, tmp_path):
    tumour(tmp_path / "r.geojson")
    with serving(tmp_path, query="key=hush") as store:
        (tmp_path / "m.csv").write_text(f"path,roi\n{found.parent}/a.svs,{store.url}/r.geojson?key=hush\n")
        results = run(discs_yaml, tmp_path / "m.csv", tmp_path / "out")
    assert results.row["objects"] == "48" and "hush" not in json.dumps(results.record)
