"""Outlines and regions as other programs write them."""

import json

import drawing
import fluorescence
import geopandas
import numpy as np
import openslide
import pytest
from program import run
from shapely.geometry import MultiPolygon, box, mapping
from studies import feature, save_features, table_in

CELLS = [box(20 * i, 10, 20 * i + 10, 20) for i in range(4)]


@pytest.fixture
def slide(tmp_path):
    return drawing.write_svs(tmp_path / "a.svs", drawing.discs(240, 120))


def imported(slide, content, *flags, pipeline="measure"):
    (slide.parent / "cells.json").write_text(json.dumps(content))
    results = run(
        pipeline, slide, slide.parent / "out", "--objects", slide.parent / "cells.json", "--overwrite", *flags
    )
    return table_in(results.file("")), results.row["message"]


@pytest.mark.parametrize(
    "content",
    [
        [feature(MultiPolygon(CELLS), objectType="annotation")],
        {"type": "GeometryCollection", "geometries": list(map(mapping, CELLS))},
        [feature(box(0, 0, 99, 99), objectType="tile"), *(feature(cell, objectType="detection") for cell in CELLS)],
        [*map(feature, CELLS), {"type": "Polygon", "coordinates": []}, {"type": "Polygon", "coordinates": [[["x"]]]}],
        {"nuc": {str(x): {"contour": [[x, 10], [x + 9, 10], [x + 9, 19], [x, 19]]} for x in range(0, 80, 20)}},
    ],
    ids=["CellViT", "Baysor", "tiles", "faulty", "HoVer-Net"],
)
def test_each_cell_gets_a_row(content, slide):
    table, _ = imported(slide, content)
    assert (table.x.tolist(), table.area_um2.tolist()) == ([5, 25, 45, 65], [25] * 4)


def test_a_detection_in_two_parts_is_one_object(slide):
    assert imported(slide, [feature(MultiPolygon(CELLS[:2]), objectType="detection")])[0].area_um2.tolist() == [50]


def test_hover_nets_magnification_is_taken_into_account(slide):
    content = {"mag": 40, "nuc": {"1": {"contour": [[40, 20], [59, 20], [59, 39], [40, 39]], "type": 2}}}
    assert imported(slide, content)[0][["x", "y", "area_um2", "class"]].values.tolist() == [[25, 15, 25, 2]]


def test_of_qupaths_cells_the_nucleus_or_the_whole_is_taken(slide):
    cells = [feature(box(0, 0, 30, 30), objectType="cell") | {"nucleusGeometry": mapping(CELLS[0])}]
    assert imported(slide, cells)[0].area_um2.item() == 25
    assert imported(slide, cells, "--set", "outlines=cells")[0].area_um2.item() == 225


@pytest.mark.parametrize("text", ['{"name": "Tumor", "color": [1, 2, 3]}', "{'name': 'Tumor'}", " Tumor "])
def test_a_class_that_has_become_text(text, slide):
    assert imported(slide, [feature(CELLS[0], classification=text)])[0]["class"].item() == "Tumor"


@pytest.mark.parametrize(("plane", "x"), [(0, 5), (1, 25)])
def test_only_the_outlines_of_the_analysed_plane_are_taken(plane, x, tmp_path):
    stack = fluorescence.write_ome_tiff(tmp_path / "a.tif", np.ones((3, 60, 90), np.uint16), None, axes="ZYX")
    cells = [feature(cell) for cell in CELLS[:3]]
    for z in (1, 2):
        cells[z]["geometry"]["plane"] = {"c": -1, "z": z, "t": 0}
    table, message = imported(stack, cells, "--set", f"z_plane={plane}", pipeline="measure-channels")
    assert table.x.tolist() == [x] and "another plane" in message


def test_outlines_in_microns_are_scaled_by_their_metadata_or_doubted(slide, tmp_path):
    cells = [box(x, y, x + 5, y + 5) for x in range(5, 120, 10) for y in range(4, 60, 10)]
    geopandas.GeoDataFrame(geometry=cells).to_parquet(tmp_path / "shapes.parquet")
    assert (
        "in microns" in run("measure", slide, tmp_path / "a", "--objects", tmp_path / "shapes.parquet").row["message"]
    )
    steps = [{"type": "translation", "translation": [-5, 0]}, {"type": "scale", "scale": [2, 2]}]
    (tmp_path / ".zattrs").write_text(
        json.dumps({"coordinateTransformations": [{"type": "sequence", "transformations": steps}]})
    )
    table = table_in(run("measure", slide, tmp_path / "b", "--objects", tmp_path / "shapes.parquet").file(""))
    assert (table.area_um2 == 25).all() and table.x.min() == 5


def test_a_core_that_is_marked_as_missing_is_no_region(slide, discs_yaml, tmp_path):
    cores = [feature(box(x, 0, x + 120, 120), f"A-{x}", objectType="tmaCore", isMissing=x > 0) for x in (0, 120)]
    row = run(discs_yaml, slide, tmp_path / "out", "--roi", save_features(tmp_path / "r.geojson", cores)).row
    assert row["objects"] == "4" and "marked as missing" in row["message"]


def test_halos_regions(slide, discs_yaml, tmp_path):
    def region(kind, is_negative, *corners):
        vertices = "".join(f'<V X="{x}" Y="{y}"/>' for x, y in corners)
        return f'<Region Type="{kind}" NegativeROA="{is_negative}"><Vertices>{vertices}</Vertices></Region>'

    regions = region("Rectangle", 0, (0, 0), (180, 120)) + region("Polygon", 1, (1, 1), (60, 1), (60, 60), (1, 60))
    regions += region("Ruler", 0, (0, 0), (240, 120))
    (tmp_path / "a.annotations").write_text(
        f'<Annotations><Annotation Name="Tumor"><Regions>{regions}</Regions></Annotation></Annotations>'
    )
    table = table_in(run(discs_yaml, slide, tmp_path / "out", "--roi", tmp_path / "a.annotations").file(""))
    assert table.region_class.tolist() == ["Tumor"] * 5


@pytest.mark.heavy
def test_ndp_views_regions_count_nanometres_from_the_centre_of_the_glass(shared, slide, tmp_path):
    ndpi = shared / "data/slides/hamamatsu-test3-DAPI.ndpi"
    scan = openslide.OpenSlide(str(ndpi))
    x, y = (int(scan.properties[f"hamamatsu.{axis}OffsetFromSlideCentre"]) for axis in "XY")
    circle = f'<annotation type="circle"><x>{x + 200_000}</x><y>{y}</y><radius>150000</radius></annotation>'
    (tmp_path / "a.ndpa").write_text(
        f"<annotations><ndpviewstate><title>T</title>{circle}</ndpviewstate></annotations>"
    )
    table = table_in(run("cells-fluorescence", ndpi, tmp_path / "out", "--roi", tmp_path / "a.ndpa").file(""))
    offsets = (table[["x", "y"]] - np.divide(scan.dimensions, 2)) * float(scan.properties["openslide.mpp-x"])
    assert 140 < np.hypot(offsets.x - 200, offsets.y).max() < 150.5
    assert "NDPI" in run("nuclei", slide, tmp_path / "other", "--roi", tmp_path / "a.ndpa", expect=1).row["message"]
