"""--roi, the manifest's roi column, and `preview`."""

import json

import drawing
import numpy as np
import pytest
from PIL import Image
from program import EVERYTHING, Results, mpirun, read_csv, run, slidemill
from shapely.geometry import MultiPolygon, Point, Polygon, box, mapping

# The first has an edge just past the seams of 512-pixel tiles.
FIRST = Polygon(box(513.3, 514.3, 900.3, 1025.3).exterior, [[(600.1, 600), (700, 640.1), (620, 760.1)]])
SECOND = MultiPolygon([Polygon([(800.1, 900), (1300, 700.1), (1200.1, 1100)]), box(20.3, 30.3, 90.3, 99.3)])


def feature(shape, **properties):
    return {"type": "Feature", "geometry": mapping(shape), "properties": properties}


FEATURES = [
    feature(FIRST, name='=a, "b"', classification={"name": "Tumor"}),
    feature(SECOND, classification={"names": ["Stroma", "Positive"]}),
]


def save(path, content):
    path.write_text(json.dumps(content))
    return path


def rows_in(folder):
    return [{name: cell for name, cell in row.items() if name != "id"} for row in read_csv(folder / "objects.csv")]


def centroid(row):
    return Point(float(row["x"]), float(row["y"]))


@pytest.fixture(scope="module")
def full(tissue_slide, tmp_path_factory):
    return rows_in(run("nuclei", tissue_slide, tmp_path_factory.mktemp("full")).file(""))


def test_a_region_has_the_rows_of_the_full_run(full, tissue_slide, tmp_path):
    names = [(FIRST, '\'=a, "b"', "Tumor"), (SECOND, "region_2", "Stroma: Positive")]
    expected = []
    for row in full:
        holders = [
            {"region": name, "region_class": kind} for shape, name, kind in names if shape.contains(centroid(row))
        ]
        expected += [row | holder for holder in holders[:1]]
    roi = save(tmp_path / "r.geojson", {"type": "FeatureCollection", "features": FEATURES})
    whole = run("nuclei", tissue_slide, tmp_path / "whole", "--roi", roi, *EVERYTHING)
    assert len(expected) > 200
    assert rows_in(whole.file("")) == expected
    assert whole.row["message"] == ""

    cut = run(
        "nuclei", tissue_slide, tmp_path / "cut", "--roi", roi, *EVERYTHING, "--tile-size", 512, launcher=mpirun(2)
    )
    assert cut.data() == whole.data()
    tiles = [box(x, y, x + 512, y + 512) for x in range(0, 1700, 512) for y in range(0, 1300, 512)]
    near = [tile for tile in tiles if box(*tile.buffer(96).bounds).intersects(FIRST | SECOND)]
    assert cut.record["tasks"]["total"] == len(near) < len(tiles)

    regions = json.loads(cut.file("summary.json").read_text())["regions"]
    for region, area, (_, _, kind) in zip(regions, [FIRST.area, (SECOND - FIRST).area], names, strict=True):
        count = sum(row["region_class"] == kind for row in expected)
        assert (region["class"], region["objects"]) == (kind, count)
        assert region["area_mm2"] == region["tissue_area_mm2"] == pytest.approx(area / 4e6, rel=5e-4)
        assert region["objects_per_mm2"] == pytest.approx(count / area * 4e6, rel=5e-4)
    assert float(cut.row["tissue_area_mm2"]) == pytest.approx((FIRST | SECOND).area / 4e6, rel=5e-4)


def test_each_slide_has_its_own_regions_in_any_form(discs_yaml, tmp_path):
    drawing.write_svs(tmp_path / "a.svs", drawing.discs())
    six = feature(box(0, 0, 180, 120), name="six")
    save(tmp_path / "list.json", [six, feature(Point(5, 5))])
    save(tmp_path / "bare.json", six["geometry"])
    save(tmp_path / "open.json", {"type": "Polygon", "coordinates": [[[0, 0], [180, 0], [180, 120], [0, 120]]]})
    save(tmp_path / "bow.json", mapping(Polygon([(0, 0), (240, 60), (240, 0), (0, 60)])))
    save(tmp_path / "over.json", [six, feature(box(700, -50, 900, 10), name="far")])
    save(tmp_path / "off.json", feature(box(800, 10, 900, 20), name="far"))
    (tmp_path / "windows.json").write_bytes(b"\xef\xbb\xbf" + json.dumps(six, indent=1).replace("\n", "\r\n").encode())
    outcomes = {
        "list": ("6", "1 feature(s) are points"),
        "bare": ("6", ""),
        "windows": ("6", ""),
        "open": ("6", "found 1 open"),
        "bow": ("4", "crosses itself at x = 120, y = 30"),
        "over": ("6", "1 of 2 region(s) reach outside"),
        "off": ("", "expected x from 0 to 720 and y from 0 to 480, in pixels of level 0, but found x from 800 to 900"),
        "absent": ("", "absent.json"),
    }
    (tmp_path / "m.csv").write_text(
        "id,path,roi\nall,a.svs,NA\n" + "".join(f"{name},a.svs,{name}.json\n" for name in outcomes)
    )
    whole, *rows = run(discs_yaml, tmp_path / "m.csv", tmp_path / "out", expect=1).rows
    assert whole["objects"] == "96"
    for row, (objects, message) in zip(rows, outcomes.values(), strict=True):
        assert row["objects"] == objects, row
        assert message in row["message"] and bool(message) == bool(row["message"])

    save(tmp_path / "bare.json", feature(box(0, 0, 60, 60)))
    assert "made for other regions" in run(discs_yaml, tmp_path / "m.csv", tmp_path / "out", expect=1).log
    assert run(discs_yaml, tmp_path / "m.csv", tmp_path / "out", "--overwrite", expect=1).rows[2]["objects"] == "1"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "this is not JSON"),
        ("[]", "expected polygons, but found no features"),
        ("[" * 5000 + "]" * 5000, "levels of nesting"),
        ('{"type":"Point","coordinates":[1,2]}', "found only points"),
        ('{"type":"Circle"}', 'but found "Circle"'),
        ('[{"type":"Polygon","coordinates":[[[0,0],[9,9],[0,0]]]}]', "only rings without three corners"),
        ('{"type":"Polygon","coordinates":[[0,0],[9,9],[9,0]]}', "expected a corner as [x, y], in pixels, but found 0"),
        ('{"type":"Polygon","coordinates":[[[0,0],[9,"9"],[9,0]]]}', 'but found [9,"9"]'),
        ('{"type":"Polygon","coordinates":[[[0,0],[9,1e300],[9,0]]]}', "but found [9,1e+300]"),
    ],
    ids=range(9),
)
def test_a_broken_file_is_refused_before_any_work(text, reason, tmp_path):
    (tmp_path / "r.json").write_text(text)
    assert reason in run("classic", "none.svs", tmp_path / "out", "--roi", tmp_path / "r.json", expect=2).log
    assert not (tmp_path / "out").exists()


def test_grades_count_only_in_the_region(tissue_slide, tmp_path):
    results = run(
        "ihc", tissue_slide, tmp_path / "out", "--roi", save(tmp_path / "r.json", FEATURES[0]), "--devices", "opencl"
    )
    counts = json.loads(results.file("summary.json").read_text())["steps"]["grade"]["objects_by_class"]
    assert sum(counts) == int(results.row["objects"]) > 50


def test_a_preview_shows_what_the_full_run_finds(full, tissue_slide, tmp_path):
    printed = slidemill("preview", "nuclei", tissue_slide, "--region", "500,301,420,333", "-o", tmp_path).stdout
    expected = [row for row in full if 500 <= float(row["x"]) < 920 and 301 <= float(row["y"]) < 634]
    assert rows_in(tmp_path) == expected
    assert printed.startswith(f"{len(expected)} objects")
    pictures = {path.stem.split("-")[-1]: np.asarray(Image.open(path)) for path in tmp_path.glob("*.png")}
    assert {picture.shape for picture in pictures.values()} == {(333, 420, 3)}
    assert np.array_equal(pictures["weak"] > 0, pictures["contrast"] > 86)
    drawn = (pictures["outlines"] != pictures["slide"]).any(2)
    assert drawn.sum() > 20 * len(expected)
    assert pictures["nuclei"].any(2)[drawn].all()
    assert "threshold of contrast; above: 86" in (tmp_path / "index.html").read_text()


def test_a_preview_replaces_only_its_own_files(discs_yaml, tissue_slide, tmp_path):
    def preview(pipeline, region, folder, expect=0):
        return slidemill("preview", pipeline, tissue_slide, "--region", region, "-o", folder, expect=expect).stderr

    (tmp_path / "notes.txt").write_text("mine")
    preview("classic", "0,0,50,50", tmp_path)
    assert "cut to 100 x 50" in preview("sharpen", "1600,0,500,50", tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "00-slide.png",
        "01-sharp.png",
        "index.html",
        "notes.txt",
    ]
    assert "expected x below 1700" in preview("classic", "1700,0,5,5", tmp_path, expect=2)
    assert "four whole numbers" in preview("classic", "1,2,3", tmp_path, expect=2)
    results = run(discs_yaml, tissue_slide, tmp_path / "out")
    before = results.data()
    assert "is not from a preview" in preview("classic", "0,0,50,50", results.file(""), expect=2)
    assert Results(tmp_path / "out").data() == before
