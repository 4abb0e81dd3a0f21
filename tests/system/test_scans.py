"""Files with several images, stale scales, unusual samples and codecs, and gaps around or above the scan."""

import io
import json
import subprocess

import drawing
import numpy as np
import openslide
import pytest
import tifffile
from PIL import Image
from program import inspect, mpirun, pixels_of, run, slidemill

RANDOM = np.random.default_rng(0)
RGB = RANDOM.integers(0, 256, (70, 90, 3), np.uint8)
DISCS = drawing.discs()
SCALE = {"resolution": (20000, 20000), "resolutionunit": "CENTIMETER"}


def write_ome(path, *images, **more):
    """Each image is a name, pixels and a scale."""
    with tifffile.TiffWriter(path, ome=True) as file:
        for name, pixels, mpp in images:
            scale = {"PhysicalSizeX": mpp, "PhysicalSizeY": mpp} if mpp else {}
            file.write(pixels, photometric="rgb", metadata={"Name": name} | scale | more)
    return path


@pytest.mark.parametrize(
    "first",
    [
        ("macro image", drawing.field(900, 700), None),
        ("a.vsi - Label", DISCS[:300], 0.5),
        ("", DISCS[:300], 16),
        ("", DISCS[::2, ::2], 1),
    ],
    ids=["named macro", "named label", "coarse", "reduced"],
)
def test_the_scan_is_taken_without_a_word(first, discs_yaml, tmp_path):
    path = write_ome(tmp_path / "a.ome.tif", first, ("label_study.vsi - 20x", DISCS, 0.5))
    row = run(discs_yaml, path, tmp_path / "out").row
    assert (row["objects"], row["mpp"], row["message"]) == ("96", "0.5", "")


def test_pages_of_a_plain_tiff_are_series_too(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(drawing.field(800, 800), description="label 800x800", metadata=None)
        file.write(DISCS, tile=(240, 240), metadata=None, **SCALE)
        file.write(DISCS[::4, ::4], tile=(240, 240), metadata=None, subfiletype=1)
    row = inspect(tmp_path / "a.tif")
    assert (row["width"], row["levels"], row["mpp"], row["message"]) == (720, 2, 0.5, "")


def test_another_scan_is_named_and_can_be_chosen(discs_yaml, tmp_path):
    path = write_ome(tmp_path / "a.ome.tif", ("one", DISCS[:240], 0.5), ("macro", RGB, None), ("two", DISCS, 0.25))
    listed = [(one["name"], one["height"], one["kind"][:5], one["read"]) for one in inspect(path)["series"]]
    assert listed == [("one", 240, "scan", True), ("macro", 70, "label", False), ("two", 480, "scan", False)]
    assert 'series 2: 720 x 480, scan, named "two"\n' in slidemill("inspect", path).stdout

    row = run(discs_yaml, path, tmp_path / "out").row
    assert row["objects"] == "48" and "series 0 was read, and 1 left out" in row["message"]
    assert "with another --series" in run(discs_yaml, path, tmp_path / "out", "--series", 2, expect=1).log
    row = run(discs_yaml, path, tmp_path / "out", "--series", 2, "--overwrite", launcher=mpirun(2)).row
    assert (row["objects"], row["mpp"], row["message"]) == ("96", "0.25", "")
    assert "holds 0 to 2" in inspect(path, "--series", 3, expect=1)["message"]

    (tmp_path / "m.csv").write_text("path,id,Series\na.ome.tif,x,0\na.ome.tif,y,\n")
    rows = run(discs_yaml, tmp_path / "m.csv", tmp_path / "both", "--series", 2).rows
    assert [(row["objects"], row["Series"]) for row in rows] == [("48", "0"), ("96", "")]


def test_a_studys_own_series_column_still_runs(discs_yaml, tmp_path):
    drawing.write_svs(tmp_path / "a.svs", DISCS)
    for cell, message in (("pilot", "only carried along"), ("7", "holds only one image")):
        (tmp_path / "m.csv").write_text(f"path,series\na.svs,{cell}\n")
        results = run(discs_yaml, tmp_path / "m.csv", tmp_path / cell)
        assert (results.row["objects"], results.row["series"]) == ("96", cell)
        assert message in results.log


@pytest.mark.parametrize(
    ("head", "tagged", "mpp", "message"),
    [
        ("Aperio v1\r\n900x700 [5,5 90x70] (16x16) JPEG;Aperio v0\r\n900x700", None, 0.25, ""),
        ("Aperio v1\r\n180x140 (16x16) -> 90x70 JPEG", None, 0.25, ""),
        ("Aperio v1\r\n400x200 (16x16) JPEG", 0.25, 0.25, ""),
        ("Aperio v1\r\n180x140 (16x16) JPEG", None, 0.25, "if it was resized, its scale is 0.5"),
        ("Aperio v1\r\n180x140 (16x16) JPEG", 0.25, 0.25, "if it was resized, its scale is 0.5"),
        ("Aperio v1\r\n180x140 (16x16) JPEG", 0.5, 0.5, "the second was taken"),
        ("Aperio v1\r\n90x70 (16x16) JPEG", 1, 0.25, "the first was taken"),
        ("Motic V1 90x70 [16x16] JPEG/RGB Q = 70", None, 0.25, ""),
    ],
)
def test_a_description_is_checked_against_its_image(head, tagged, mpp, message, tmp_path):
    tags = {"resolution": (1e4 / tagged,) * 2, "resolutionunit": "CENTIMETER"} if tagged else {}
    tifffile.imwrite(tmp_path / "a.tif", RGB, description=f"{head}|AppMag = 40|MPP = 0.25", metadata=None, **tags)
    row = inspect(tmp_path / "a.tif")
    assert row["mpp"] == mpp and message in row["message"] and bool(message) == bool(row["message"])
    assert not message or inspect(tmp_path / "a.tif", "--mpp", 0.7)["message"] == ""


@pytest.mark.parametrize(("used", "declared"), [(10, 10), (12, 12), (16, 12), (16, 16)])
def test_significant_bits_hold_unless_the_samples_deny_them(used, declared, tmp_path):
    samples = np.rint(RGB * ((2**used - 1) / 255)).astype(np.uint16)
    path = write_ome(tmp_path / "a.ome.tif", ("scan", samples, 0.5), SignificantBits=declared)
    assert (pixels_of(path) == RGB).all()
    assert inspect(path)["message"] == ""


@pytest.mark.parametrize("name", ["a.tif", "a.png"])
@pytest.mark.parametrize("bits", [10, 12, 14, 16])
def test_fewer_bits_that_are_stored_in_16_keep_their_brightness(bits, name, tmp_path):
    Image.fromarray(np.rint(RGB[..., 0] * ((2**bits - 1) / 255)).astype(np.uint16)).save(tmp_path / name)
    assert (pixels_of(tmp_path / name) == RGB[..., :1]).all()


def test_a_fourth_sample_of_no_kind_is_padding(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.pad(RGB, ((0, 0), (0, 0), (0, 1))), extrasamples=["unspecified"])
    assert (pixels_of(tmp_path / "a.tif") == RGB).all()


def write_channels(path, planes, **channels):
    tifffile.imwrite(path, planes, photometric="minisblack", metadata={"axes": "CYX", "Channel": channels})
    return path


@pytest.mark.parametrize(
    "channels",
    [{"Name": ["Blue", "RED", "green channel"]}, {"Name": ["B", "R", "G"]}, {"Color": [65535, -16776961, 16711935]}],
)
def test_named_colours_come_in_any_order(channels, tmp_path):
    path = write_channels(tmp_path / "a.ome.tif", RGB.transpose(2, 0, 1)[[2, 0, 1]], **channels)
    assert (pixels_of(path) == RGB).all()


@pytest.mark.parametrize(
    "channels", [{"Name": ["CD3", "CD8", "CD20"]}, {"Name": ["Red", "Green", "Blue"], "Fluor": ["Cy5", "FITC", "DAPI"]}]
)
def test_three_dyes_are_no_colours(channels, tmp_path):
    path = write_channels(tmp_path / "a.ome.tif", RGB.transpose(2, 0, 1), **channels)
    message = run("convert", path, tmp_path / "out", expect=1).row["message"]
    assert "fluorescence" in message and channels["Name"][1] in message


def encoded(pixels, kind, **options):
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, kind, **options)
    return stream.getvalue()


@pytest.mark.parametrize("compression", [33003, 33004, 33005, 34712])
@pytest.mark.parametrize("layout", ["codestream", "box", "planes", "grey"])
def test_jpeg_2000_in_any_tiff(compression, layout, tmp_path):
    pixels = RGB[..., 0].astype(np.uint16) * 257 if layout == "grey" else RGB
    tags = {256: 90, 257: 70, 258: [8] * 3, 259: compression, 262: 2, 277: 3, 278: 40, 284: 1 + (layout == "planes")}
    if layout == "grey":
        tags |= {258: 16, 262: 1, 277: 1}
    planes = pixels.transpose(2, 0, 1) if layout == "planes" else [pixels]
    strips = [encoded(plane[y : y + 40], "JPEG2000", no_jp2=layout != "box") for plane in planes for y in (0, 40)]
    drawing.write_tiff(tmp_path / "a.tif", tags, strips, tiled=False)
    assert (pixels_of(tmp_path / "a.tif") == (RGB[..., :1] if layout == "grey" else RGB)).all()


@pytest.mark.parametrize("options", ["lossless", "Q=60,pyramid"])
@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA"])
def test_jpeg_2000_of_libvips_gives_the_pixels_that_libvips_reads(mode, options, tmp_path):
    Image.fromarray(DISCS).convert(mode).save(tmp_path / "a.png")
    subprocess.check_call(["vips", "copy", tmp_path / "a.png", tmp_path / f"a.tif[tile,compression=jp2k,{options}]"])
    subprocess.check_call(["vips", "copy", tmp_path / "a.tif", tmp_path / "b.png"])
    assert np.abs(pixels_of(tmp_path / "a.tif").astype(int) - pixels_of(tmp_path / "b.png")).max() <= 2


def test_aperios_jpeg_2000_in_ycbcr_gives_openslides_pixels_or_tells_of_damage(tmp_path):
    """The tile holds every pair of the two chromas."""
    luma = np.tile(np.linspace(255, 0, 256)[:, None], 256)
    tile = encoded(np.dstack([luma, *np.mgrid[:256, :256]]).astype(np.uint8), "JPEG2000", no_jp2=True)
    tags = {256: 256, 257: 256, 258: [8] * 3, 259: 33003, 262: 2, 270: "Aperio drawn", 277: 3, 322: 256, 323: 256}
    drawing.write_tiff(tmp_path / "a.svs", tags, [tile])
    expected = np.asarray(openslide.OpenSlide(str(tmp_path / "a.svs")).read_region((0, 0), 0, (256, 256)))[..., :3]
    assert (pixels_of(tmp_path / "a.svs") == expected).all()
    drawing.write_tiff(tmp_path / "cut.svs", tags, [tile[: len(tile) // 2]])
    assert "is damaged: bad JPEG 2000" in run("convert", tmp_path / "cut.svs", tmp_path / "out", expect=1).log


@pytest.mark.parametrize("photometric", [2, 6])
def test_planar_jpeg_holds_red_green_and_blue_whatever_its_tag(photometric, tmp_path):
    planes = [encoded(plane, "JPEG") for plane in DISCS[:96, :96].transpose(2, 0, 1)]
    tags = {256: 96, 257: 96, 258: [8] * 3, 259: 7, 262: photometric, 277: 3, 284: 2, 322: 96, 323: 96}
    drawing.write_tiff(tmp_path / "a.tif", tags, planes)
    assert (pixels_of(tmp_path / "a.tif") == np.dstack([Image.open(io.BytesIO(plane)) for plane in planes])).all()


@pytest.mark.parametrize("exclude_marks", ["true", "false"])
def test_a_black_canvas_is_no_tissue_and_costs_no_object(exclude_marks, discs_yaml, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.pad(DISCS, ((263, 500), (301, 700), (0, 0))), **SCALE)
    row = run(discs_yaml, tmp_path / "a.tif", tmp_path / "out", "--set", f"exclude_marks={exclude_marks}").row
    assert (row["objects"], row["marks_area_mm2"], row["message"]) == ("96", "0", "")
    assert float(row["tissue_area_mm2"]) == pytest.approx(0.36 * 0.24, rel=0.15)
    run(discs_yaml, tmp_path / "a.tif", tmp_path / "cut", "--tile-size", 100, launcher=mpirun(2))
    assert (tmp_path / "cut/a/objects.csv").read_bytes() == (tmp_path / "out/a/objects.csv").read_bytes()


def test_the_black_of_fluorescence_is_no_canvas(discs_yaml, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.uint8([0, 0, 200]) * (DISCS[..., :1] < 128), **SCALE)
    assert "background is dark" in run(discs_yaml, tmp_path / "a.tif", tmp_path / "out").row["message"]


def test_an_empty_tile_higher_up_hides_nothing(discs_yaml, tmp_path):
    """The top level was made from the one with the gap."""
    pixels = drawing.discs(2880, 960)
    middle = np.array(Image.fromarray(pixels).reduce(2))
    middle[:240, 480:960] = 255
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        for level, image in enumerate([pixels, middle, np.asarray(Image.fromarray(middle).reduce(4))]):
            file.write(image, tile=(240, 240), compression="zlib", subfiletype=min(level, 1), metadata=None, **SCALE)
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+b") as file:
        counts = file.pages[1].tags["TileByteCounts"]
        counts.overwrite([0 if i in (2, 3) else count for i, count in enumerate(counts.value)])
    row = run(discs_yaml, tmp_path / "a.tif", tmp_path / "out").row
    assert (row["objects"], row["message"]) == ("768", "")


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
def test_an_orientation_is_a_warning_only_beside_labels_or_regions(name, discs_yaml, tmp_path):
    exif = Image.Exif()
    exif[274] = 3
    Image.fromarray(DISCS).save(tmp_path / name, exif=exif)
    (tmp_path / "r.json").write_text(
        json.dumps({"type": "Polygon", "coordinates": [[[0, 0], [99, 0], [0, 99], [0, 0]]]})
    )
    assert run(discs_yaml, tmp_path / name, tmp_path / "plain", "--mpp", 0.5).row["message"] == ""
    results = run(discs_yaml, tmp_path / name, tmp_path / "out", "--mpp", 0.5, "--roi", tmp_path / "r.json")
    assert "orientation" in results.row["message"]


def test_subfolders_are_searched_on_request(discs_yaml, tmp_path):
    top = tmp_path / "gdc"
    for folder in ("one/logs", "two/deeper", ".hidden"):
        (top / folder).mkdir(parents=True)
    for name in ("one/b.svs", "two/deeper/a.svs", ".hidden/c.svs"):
        drawing.write_svs(top / name, DISCS)
    (top / "one/logs/b.svs.parcel").touch()
    (top / "two/loop").symlink_to(top)
    assert "without --recursive" in run(discs_yaml, top, tmp_path / "out", expect=2).log
    for _ in range(2):  # the second run must not take the first one's pictures for slides
        results = run(discs_yaml, top, top / "out", "--recursive")
        assert [row["id"] for row in results.rows] == ["b", "a"]
        assert "passed over: one/logs/b.svs.parcel;" in results.log


@pytest.mark.parametrize("name", ["m.xlsx", "m.csv"])
def test_an_old_workbook_is_told_how_to_be_saved(name, tmp_path):
    (tmp_path / name).write_bytes(b"\xd0\xcf\x11\xe0" + bytes(40))
    assert "save it as .xlsx" in run("classic", tmp_path / name, tmp_path / "out", expect=2).log


@pytest.mark.parametrize(("width", "levels"), [(240, 1), (720, 2), (1200, 3)])
def test_our_pyramid_is_an_ome_tiff_with_its_levels_as_pages_too(width, levels, tmp_path):
    slide = drawing.write_svs(tmp_path / "a.svs", drawing.discs(width, 240))
    image = run("convert", slide, tmp_path / "out").file("image.tif")
    with tifffile.TiffFile(image) as file:
        assert file.is_ome and len(file.series[0].levels) == levels
        assert list(file.pages[0].subifds or []) == [page.offset for page in file.pages[1:]]
    assert openslide.OpenSlide(str(image)).level_count == levels
    assert (inspect(image)["levels"], inspect(image)["mpp"]) == (levels, 0.5)


def test_convert_says_that_the_bounds_are_lost(tmp_path):
    slide = drawing.write_leica(tmp_path / "a.scn", DISCS)
    assert "an offset of x = 120, y = 60" in run("convert", slide, tmp_path / "out").row["message"]
