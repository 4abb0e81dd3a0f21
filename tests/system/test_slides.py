"""Each way of storing pixels and scale gives the right result, or a message that names the cause."""

import resource
import struct
import subprocess
import zlib

import drawing
import numpy as np
import openslide
import pytest
import tifffile
from PIL import Image
from program import SANITIZED, inspect, pixels_of, read_csv, run

RANDOM = np.random.default_rng(0)
RGB = RANDOM.integers(0, 256, (70, 90, 3), np.uint8)
ALPHA = RANDOM.integers(0, 256, (70, 90, 1), np.uint8)
ON_WHITE = RGB * (ALPHA / 255) + 255 - ALPHA


@pytest.mark.parametrize(
    "layout",
    [
        {"rowsperstrip": 1},
        {"rowsperstrip": 33, "compression": "zlib", "predictor": True},
        {"tile": (16, 48), "bigtiff": True},
        {"tile": (1040, 1040), "byteorder": ">"},
    ],
)
@pytest.mark.parametrize("planes", [False, True])
@pytest.mark.parametrize("bits", [8, 16])
def test_tiff_layouts(layout, planes, bits, tmp_path):
    samples = RGB if bits == 8 else (RGB.astype(np.uint16) * 257) ^ 0x11
    samples = samples.transpose(2, 0, 1) if planes else samples
    tifffile.imwrite(tmp_path / "a.tif", samples, photometric="rgb", planarconfig=1 + planes, **layout)
    assert (pixels_of(tmp_path / "a.tif") == RGB).all()


@pytest.mark.parametrize("compression", ["lzw", "packbits", "zstd", "lzma", "zip"])
def test_tiff_compressions(compression, tmp_path):
    tifffile.imwrite(tmp_path / "plain.tif", RGB)
    subprocess.run(["tiffcp", "-c", compression, "-r", "16", tmp_path / "plain.tif", tmp_path / "a.tif"], check=True)
    assert (pixels_of(tmp_path / "a.tif") == RGB).all()


@pytest.mark.parametrize("bits", [1, 2, 4, 5, 10, 12, 15])
def test_packed_grey_samples_fill_the_range(bits, tmp_path):
    values = RANDOM.integers(0, 2**bits, (9, 13))
    rows = np.packbits((values[..., None] >> np.arange(bits)[::-1] & 1).reshape(9, -1).astype(np.uint8), axis=1)
    for photometric, expected in ((1, values), (0, 2**bits - 1 - values)):
        path = tmp_path / f"{photometric}.tif"
        drawing.write_tiff(path, {256: 13, 257: 9, 258: bits, 259: 1, 262: photometric}, [rows.tobytes()], tiled=False)
        assert np.abs(pixels_of(path) - expected[..., None] * 255 / (2**bits - 1)).max() <= 0.5


def test_palettes_and_alpha(tmp_path):
    indexed = Image.fromarray(RGB).quantize(200)
    for name in ("palette.tif", "palette.png"):
        indexed.save(tmp_path / name)
        assert np.abs(pixels_of(tmp_path / name) - np.asarray(indexed.convert("RGB"))).max() <= 1
    Image.fromarray(np.dstack([RGB, ALPHA])).save(tmp_path / "straight.png")
    tifffile.imwrite(tmp_path / "straight.tif", np.dstack([RGB, ALPHA]), extrasamples=["unassalpha"])
    premultiplied = np.dstack([np.rint(RGB * (ALPHA / 255)), ALPHA]).astype(np.uint8)
    tifffile.imwrite(tmp_path / "premultiplied.tif", premultiplied, extrasamples=["assocalpha"])
    for name in ("straight.png", "straight.tif", "premultiplied.tif"):
        assert np.abs(pixels_of(tmp_path / name) - ON_WHITE).max() <= 0.51, name


def test_plain_jpeg_and_16_bit_png(tmp_path):
    for name, options in (("base.jpg", {}), ("progressive.jpg", {"progressive": True})):
        Image.fromarray(RGB).save(tmp_path / name, **options)
        assert (pixels_of(tmp_path / name) == np.asarray(Image.open(tmp_path / name))).all()
    Image.fromarray(RGB[..., 0].astype(np.uint16) * 257).save(tmp_path / "deep.png")
    assert (pixels_of(tmp_path / "deep.png") == RGB[..., :1]).all()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientations(orientation, tmp_path):
    upright = RANDOM.integers(0, 256, (300, 530, 3), np.uint8)
    stored = upright.transpose(1, 0, 2) if orientation > 4 else upright
    stored = stored[:: -1 if orientation in (3, 4, 6, 7) else 1, :: -1 if orientation in (2, 3, 7, 8) else 1]
    tifffile.imwrite(tmp_path / "a.tif", stored, tile=(64, 32), extratags=[(274, "H", 1, orientation)])
    results = run("convert", tmp_path / "a.tif", tmp_path / "out", "--tile-size", 256)
    assert (tifffile.imread(results.file("image.tif"), key=0) == upright).all()


@pytest.mark.parametrize(("space", "photometric"), [("rgb", 2), ("420", 6), ("444", 6), ("420", 2), ("444", 2)])
def test_jpeg_colour_is_right_even_where_the_tag_lies(space, photometric, tmp_path):
    pixels = drawing.discs()
    path = drawing.write_svs(
        tmp_path / "a.svs", pixels, tiles=drawing.jpeg_tiles(pixels, space), photometric=photometric
    )
    assert np.abs(pixels_of(path) - pixels).mean() < 2


def test_the_direct_jpeg_path_gives_openslides_pixels(tissue_slide, tmp_path):
    expected = np.asarray(openslide.OpenSlide(str(tissue_slide)).read_region((0, 0), 0, (1700, 1300)))[..., :3]
    assert (tifffile.imread(run("convert", tissue_slide, tmp_path).file("image.tif"), key=0) == expected).all()


def test_ome_tiff_with_a_page_for_each_colour(tmp_path):
    tifffile.imwrite(tmp_path / "a.ome.tif", RGB.transpose(2, 0, 1), photometric="minisblack", metadata={"axes": "CYX"})
    assert (pixels_of(tmp_path / "a.ome.tif") == RGB).all()


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        (np.zeros((5, 8, 8), np.uint8), {"ome": True, "metadata": {"axes": "ZYX"}}, "z-stack"),
        (np.zeros((5, 8, 8), np.uint8), {"imagej": True, "metadata": {"axes": "ZYX"}}, "z-stack"),
        (np.zeros((6, 8, 8), np.uint16), {"ome": True, "metadata": {"axes": "CYX"}}, "6 channels"),
        (np.zeros((8, 8, 7), np.uint8), {"photometric": "minisblack", "planarconfig": 1}, "7 channels"),
        (np.zeros((8, 8), np.float32), {}, "floating-point"),
        (np.zeros((8, 8), np.uint32), {}, "32-bit"),
    ],
)
def test_what_is_not_supported_is_named(samples, options, message, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", samples, **options)
    assert message in run("convert", tmp_path / "a.tif", tmp_path / "out", expect=1).row["message"]


def ome(size, unit):
    return {"ome": True, "metadata": {f"PhysicalSize{a}{k}": v for a in "XY" for k, v in (("", size), ("Unit", unit))}}


@pytest.mark.parametrize(
    ("options", "mpp"),
    [
        (ome(250, "nm"), 0.25),
        (ome(0.00025, "mm"), 0.25),
        (ome(0.25, "µm"), 0.25),
        (ome(2500, "Å"), 0.25),
        (ome(1, "pixel"), None),
        ({"resolution": (40000, 40000), "resolutionunit": "CENTIMETER"}, 0.25),
        ({"resolution": (101600, 101600), "resolutionunit": "INCH"}, 0.25),
        ({"resolution": (4, 4), "imagej": True, "metadata": {"unit": "micron"}}, 0.25),
        ({"description": "Aperio x|AppMag = 40|MPP = 0,2500", "metadata": None}, 0.25),
        ({"resolution": (300, 300), "resolutionunit": "INCH"}, None),
        ({"resolution": (40000, 20000), "resolutionunit": "CENTIMETER"}, None),
    ],
)
def test_scales(options, mpp, discs_yaml, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", RGB, **options)
    assert inspect(tmp_path / "a.tif")["mpp"] == pytest.approx(mpp)
    row = run(discs_yaml, tmp_path / "a.tif", tmp_path / "out", expect=0 if mpp else 1).row
    assert row["analysis_mpp"] == "0.5" if mpp else "--mpp" in row["message"]


@pytest.mark.parametrize("harm", [lambda t: t[:700], lambda t: bytes(9) + t[9:], lambda t: t[:2000] + t[2400:]])
def test_a_damaged_tile_fails_the_slide_or_is_skipped(harm, discs_yaml, tmp_path):
    tiles = drawing.jpeg_tiles(drawing.discs())
    tiles[4] = harm(tiles[4])
    slide = drawing.write_svs(tmp_path / "a.svs", drawing.discs(), tiles=tiles)
    failed = run(discs_yaml, slide, tmp_path / "out", expect=1)
    assert "x = 240, y = 240" in failed.row["message"]
    assert not failed.data()
    row = run(discs_yaml, slide, tmp_path / "out", "--skip-damaged", "--tile-size", 100).row
    assert (row["status"], row["objects"], float(row["damaged_area_mm2"])) == ("partial", "80", 0.12**2)


def test_damage_never_passes_for_glass_but_an_empty_tile_does(discs_yaml, tmp_path):
    glass = drawing.field(720, 480, drawing.GLASS)
    for status, tile in (("failed", b"junk"), ("no_tissue", b"")):
        slide = drawing.write_svs(tmp_path / "a.svs", glass, tiles=[tile, *drawing.jpeg_tiles(glass)[1:]])
        assert run(discs_yaml, slide, tmp_path / status, expect=None).row["status"] == status


@pytest.mark.parametrize("name", ["a.svs", "a.tif", "a.png", "a.jpg"])
def test_a_cut_file_says_so(name, discs_yaml, tmp_path):
    path = tmp_path / name
    drawing.write_svs(path, drawing.discs()) if name == "a.svs" else Image.fromarray(drawing.discs()).save(path)
    whole = path.read_bytes()
    for size, message in ((len(whole) * 3 // 4, "truncated"), (20, "truncated"), (3, "truncated"), (0, "empty")):
        path.write_bytes(whole[:size])
        assert message in run(discs_yaml, path, tmp_path / "out", "--mpp", 0.5, expect=1).row["message"], size


def test_glass_is_never_read(discs_yaml, tmp_path):
    pixels = drawing.field(2040, 2040, drawing.GLASS)
    pixels[640:880, 640:880] = drawing.discs(240, 240)
    results = run(discs_yaml, drawing.write_svs(tmp_path / "a.svs", pixels), tmp_path / "out", "--tile-size", 512)
    assert (results.row["objects"], results.record["tasks"]["total"]) == ("16", 1)
    assert float(results.row["tissue_area_mm2"]) == pytest.approx(0.12**2, rel=0.15)


@pytest.mark.parametrize("mpp", [0.25, 0.5])
def test_spots_of_ink_give_no_object_and_cost_no_neighbour(mpp, discs_yaml, tmp_path):
    pixels = drawing.field(round(900 / mpp), round(150 / mpp))
    inks = [(0, 0, 0), (35, 32, 38), (25, 110, 70), (20, 125, 110), (25, 55, 170), (20, 40, 125)]
    for i, ink in enumerate(inks):
        x, y = 75 + 147.3 * i, 71 + 1.7 * i
        drawing.add_disc(pixels, x / mpp, y / mpp, 20 / mpp, ink)
        for angle in np.arange(8) * np.pi / 4:  # centres 30 um from the spot's edge
            drawing.add_disc(pixels, (x + 50 * np.cos(angle)) / mpp, (y + 50 * np.sin(angle)) / mpp, 4 / mpp)
    slide = drawing.write_svs(tmp_path / "a.svs", pixels, f"MPP = {mpp}")
    results = run(discs_yaml, slide, tmp_path / "out")
    assert [float(row["area_um2"]) < 60 for row in read_csv(results.file("objects.csv"))] == [True] * 48
    assert float(results.row["marks_area_mm2"]) > 6 * np.pi * 0.02**2
    for setting in ("exclude_marks=false", "tissue=all"):
        assert run(discs_yaml, slide, tmp_path / setting, "--set", setting).row["objects"] == "54"


def cap_memory():
    if not SANITIZED:  # whose shadow memory counts
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))


@pytest.mark.parametrize(
    ("tags", "message"),
    [
        ({256: 2_000_000, 257: 16, 322: 1024, 323: 16}, "limit of 1048576 a side"),
        ({256: 60_000, 257: 60_000, 278: 60_000}, "stored as one piece, over the limit"),
        ({256: 16, 257: 16, 322: 32768, 323: 32768}, "stored as one piece, over the limit"),
        ({256: 11_000, 257: 11_000, 278: 11_000, 258: [16] * 3}, "limit of 512 MiB"),
        ({256: 100_000, 257: 100_000, 322: 16, 323: 16}, "more tiles than the limit"),
    ],
)
def test_a_tiff_past_a_limit_is_refused_before_any_large_allocation(tags, message, tmp_path):
    drawing.write_tiff(tmp_path / "a.tif", {258: [8] * 3, 259: 8, 262: 2, 277: 3} | tags, [b"x" * 9], 322 in tags)
    assert (
        message in run("convert", tmp_path / "a.tif", tmp_path / "out", expect=1, preexec_fn=cap_memory).row["message"]
    )


def test_a_png_past_the_limit_is_refused(tmp_path):
    Image.fromarray(RGB).save(tmp_path / "a.png")
    data = bytearray((tmp_path / "a.png").read_bytes())
    data[16:24] = struct.pack(">II", 50_000, 50_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "a.png").write_bytes(data)
    assert "over the limit" in inspect(tmp_path / "a.png", expect=1, preexec_fn=cap_memory)["message"]


def test_a_file_that_crashes_openslide_costs_only_its_slide(discs_yaml, tmp_path):
    """OpenSlide, up to 4.0.1 at least, crashes on a Leica file that names no objective."""
    drawing.write_leica(tmp_path / "a.scn", drawing.discs(), objective="")
    drawing.write_leica(tmp_path / "b.scn", drawing.discs())
    sparse, complete = run(discs_yaml, tmp_path, tmp_path / "out", expect=1).rows
    assert complete["objects"] == "96"
    assert "crashes on this file" in sparse["message"]
    assert not inspect(tmp_path / "a.scn", expect=1)["opens"]
