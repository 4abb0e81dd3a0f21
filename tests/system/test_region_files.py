"""Regions as QuPath, ASAP and ImageScope save them. The slide has one disc in each square of 60 pixels."""

import gzip
import json
import zipfile
from collections import Counter

import drawing
import numpy as np
import pytest
from program import read_csv, run
from shapely.geometry import box, mapping


def squares(left, top, right, bottom, **properties):
    return {
        "type": "Feature",
        "geometry": mapping(box(*np.multiply(60, [left, top, right, bottom]))),
        "properties": properties,
    }


TISSUE, TUMOUR = squares(0, 0, 6, 6, name="tissue"), squares(1, 1, 4, 3, name="tumour")
IGNORE = {"classification": {"name": "Ignore*"}}


@pytest.fixture
def analyse(discs_yaml, tmp_path):
    """Gives the number of objects by region and class, and the slide's message."""

    def with_regions(content, slide=None, expect=0):
        data = content if isinstance(content, bytes) else json.dumps(content, indent=1).encode()
        (tmp_path / "regions").write_bytes(data)
        slide = slide or drawing.write_svs(tmp_path / "a.svs", drawing.discs())
        results = run(discs_yaml, slide, tmp_path / "out", "--roi", tmp_path / "regions", "--overwrite", expect=expect)
        if expect:
            return results.log
        counts = Counter(
            f"{row['region']} {row['region_class']}".strip() for row in read_csv(results.file("objects.csv"))
        )
        for region in json.loads(results.file("summary.json").read_text())["regions"]:
            assert region["objects"] == counts[f"{region['name']} {region['class'] or ''}".strip()]
        return dict(counts), results.row["message"]

    return with_regions


@pytest.mark.parametrize(
    ("features", "counts"),
    [
        ([TISSUE, TUMOUR], {"tissue": 30, "tumour": 6}),
        ([TUMOUR, TISSUE], {"tissue": 30, "tumour": 6}),
        ([TISSUE, TUMOUR, squares(1, 1, 2, 3, name="core")], {"tissue": 30, "tumour": 4, "core": 2}),
        ([TISSUE, squares(5, 0, 8, 2, name="across")], {"tissue": 36, "across": 4}),
        ([TISSUE, squares(0, 0, 6, 6, name="copy")], {"tissue": 36}),
        (
            [squares(0, 0, 6, 6, childObjects=[squares(1, 1, 4, 3)]), squares(7, 0, 8, 1)],
            {"region_1": 30, "region_1_1": 6, "region_2": 1},
        ),
        (squares(0, 0, 6, 6, name="tissue", childObjects=[TUMOUR]), {"tissue": 30, "tumour": 6}),
        ([TISSUE, squares(4, 4, 9, 7, **IGNORE)], {"tissue": 32}),
        ([squares(4, 4, 9, 7, **IGNORE)], {"slide": 81}),
        ([squares(1, 1, 2, 2, objectType="cell"), squares(2, 1, 3, 2, object_type="detection"), TUMOUR], {"tumour": 6}),
        ([squares(1, 1, 2, 2) | {"id": "PathCellObject"}, TUMOUR], {"tumour": 6}),
        (squares(1, 1, 4, 3, name='"NaN\\', measurements=[np.nan, np.inf, -np.inf, -1e-9]), {'"NaN\\': 6}),
    ],
    ids=range(12),
)
def test_what_qupath_exports(features, counts, analyse):
    assert analyse(features) == (counts, "")


def test_a_sliver_is_a_warning_and_cells_alone_are_an_error(analyse):
    counts, message = analyse([TUMOUR, {"type": "Polygon", "coordinates": [[[5, 5], [6, 5], [5, 5]]]}])
    assert counts == {"tumour": 6} and "slivers that span no area, and are left out, the first in feature 2" in message
    assert "only detections and cells" in analyse([squares(0, 0, 1, 1, objectType="cell")], expect=2)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_name_is_the_same_in_any_encoding_and_across_pieces(encoding, analyse):
    text = json.dumps(squares(1, 1, 4, 3, name="Nekrose ä"), ensure_ascii=False)
    text = "{" + " " * (2**18 - 1 - text.index("ä")) + text[1:]  # the file is read in pieces of that size
    assert analyse(text.encode(encoding)) == ({"Nekrose ä": 6}, "")


def test_another_code_page_is_refused_with_its_line(discs_yaml, tmp_path):
    (tmp_path / "r.geojson").write_text("\n" + json.dumps(squares(1, 1, 4, 3, name="ä"), ensure_ascii=False), "cp1252")
    assert "r.geojson:2" in run(discs_yaml, "a.svs", tmp_path / "out", "--roi", tmp_path / "r.geojson", expect=2).log


def test_gzip_and_zip_are_unpacked_and_checked(analyse, tmp_path):
    def zipped(*names):
        with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
            for name in names:
                archive.writestr(name, text)
        return (tmp_path / "a.zip").read_bytes()

    text = json.dumps(TUMOUR).encode()
    for packed in (gzip.compress(text, 0), zipped("__MACOSX/._a.geojson", "folder/a.geojson")):
        assert analyse(packed) == ({"tumour": 6}, "")
        assert "damaged" in analyse(packed.replace(b"240", b"340"), expect=2)
        assert "truncated" in analyse(packed[:-30], expect=2)
    assert "but found 2" in analyse(zipped("a.geojson", "b.geojson"), expect=2)


def asap(shift=0):
    def annotation(name, kind, corners):
        points = "".join(f'<Coordinate Order="{i}" X="{x + 2 * shift},0" Y="{y + shift}"/>' for i, x, y in corners)
        head = f'<Annotation Name="{name}" Type="{kind}" PartOfGroup="Tumor">'
        return f"{head}<Coordinates>{points}</Coordinates></Annotation>"

    shuffled = [(0, 60, 60), (2, 240, 180), (1, 240, 60), (3, 60, 180)]
    annotations = annotation("a &amp; b", "Polygon", shuffled) + annotation("dots", "PointSet", shuffled)
    return (
        f'<?xml version="1.0"?>\n<ASAP_Annotations><Annotations>{annotations}</Annotations></ASAP_Annotations>'.encode()
    )


def test_asap_counts_from_level_0_and_not_from_the_bounds(analyse, tmp_path):
    counts, message = analyse(asap())
    assert counts == {"a & b Tumor": 6} and "1 feature(s) are points" in message
    leica = drawing.write_leica(tmp_path / "a.scn", drawing.discs())
    assert analyse(asap(), leica)[0] == {"a & b Tumor": 4}
    assert "broken at byte" in analyse(asap()[:-9], expect=2)
    assert "but found <svg>" in analyse(b"<svg/>", expect=2)


def test_imagescopes_negative_pen_cuts_only_its_own_layer(analyse):
    def region(text, kind, negative, *corners):
        points = "".join(f'<Vertex X="{60 * x}" Y="{60 * y}" Z="0"/>' for x, y in corners)
        return f'<Region Type="{kind}" Text="{text}" NegativeROA="{negative}"><Vertices>{points}</Vertices></Region>'

    layers = {
        "Tumor": region("pen", 0, 0, (0, 0), (4, 0), (4, 4), (0, 4))
        + region("", 1, 1, (3, 1), (6, 3))
        + region("", 1, 1, (2, 2), (5, 3))
        + region("round", 2, 0, (7, 0), (11, 4)),
        "Stroma": region("box", 1, 0, (3, 1), (5, 2)),
    }
    xml = "".join(f'<Annotation Name="{name}"><Regions>{body}</Regions></Annotation>' for name, body in layers.items())
    assert analyse(f"<Annotations>{xml}</Annotations>".encode()) == (
        {"pen Tumor": 13, "round Tumor": 12, "box Stroma": 2},
        "",
    )
