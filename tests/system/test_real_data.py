"""Against the reference recipe and the public slides and images, where the shared folder is at hand."""

import importlib
import io
import json
import re
import subprocess
import sys

import drawing
import numpy as np
import openslide
import pytest
import tifffile
from PIL import Image
from program import openslide_of_the_program, read_csv, run, slidemill


def tool(shared, name, *arguments):
    command = [sys.executable, "-B", shared / "tools" / name, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@pytest.fixture(scope="module")
def benchmark_slide(shared, tmp_path_factory):
    path = tmp_path_factory.mktemp("benchmark") / "dense.svs"
    tool(shared, "make_slide.py", path, 4096, 4096)
    return path


@pytest.mark.parametrize("name", ["CMU-1-Small-Region.svs", pytest.param("benchmark", marks=pytest.mark.repeat)])
@pytest.mark.heavy
def test_classic_finds_the_nuclei_of_the_reference(name, shared, benchmark_slide, tmp_path):
    slide = benchmark_slide if name == "benchmark" else shared / "data/slides" / name
    tool(shared, "reference.py", slide, "--labels", tmp_path / "reference.tif")
    results = run("classic", slide, tmp_path / "out", "--set", "tissue=all", "--write", "labels")
    scores = tool(shared, "score.py", tmp_path / "reference.tif", results.file("labels.tif"))
    assert float(re.search(r"f1 (\S+)", scores)[1]) >= 0.99


@pytest.mark.heavy
def test_dense_tissue_is_the_same_under_every_tiling(benchmark_slide, tmp_path):
    answers = [
        run("classic", benchmark_slide, tmp_path / str(size), "--tile-size", size, "--write", "table,labels").data()
        for size in (4096, 300, 512, 777)
    ]
    assert all(answer == answers[0] for answer in answers)


@pytest.mark.heavy
def test_the_tissue_mask_keeps_99_percent_of_the_objects(shared, benchmark_slide, tmp_path):
    inputs = (benchmark_slide, shared / "data/slides/CMU-1-Small-Region.svs", shared / "data/nuclei/manifest.csv")
    for tissue in ("auto", "all"):
        slidemill("run", "classic", *inputs, "-o", tmp_path / tissue, "--set", f"tissue={tissue}", "--write", "table")
    for masked, whole in zip(
        read_csv(tmp_path / "auto/slides.csv"), read_csv(tmp_path / "all/slides.csv"), strict=True
    ):
        assert int(masked["objects"]) >= 0.99 * int(whole["objects"]) > 0, masked["id"]


def test_every_quirky_slide_has_its_expected_outcome(shared, tmp_path):
    tool(shared, "make_cases.py", tmp_path)
    cases = read_csv(tmp_path / "expected.csv")
    assert len(cases) > 20
    for number, case in enumerate(cases):
        out, code = tmp_path / f"out{number}", int(case["status"] == "failed")
        row = run(tmp_path / "discs.yaml", tmp_path / case["file"], out, *case["flags"].split(), expect=code).row
        assert (row["status"], row["objects"]) == (case["status"], case["objects"]), (case, row["message"])
        assert re.search(case["message"], row["message"], re.IGNORECASE), case


@pytest.mark.parametrize(("photometric", "mpp", "radius"), [(2, 0.5, 40), (6, 0.5, 40), (6, 0.25, 64)])
def test_spots_of_ink_on_real_tissue_are_found_through_a_jpeg_pyramid(
    photometric, mpp, radius, shared, benchmark_slide, tmp_path, monkeypatch
):
    monkeypatch.syspath_prepend(shared / "tools")
    svs = importlib.import_module("svs")
    pixels = np.array(openslide.OpenSlide(str(benchmark_slide)).read_region((0, 0), 0, (1536, 1024)))[..., :3]
    inks = [(0, 0, 0), (45, 45, 50), (20, 120, 60), (0, 100, 90), (30, 60, 180), (20, 40, 140)]
    spots = np.array([(130 + 251 * i + 5 * j, 170 + 333 * j + i) for i in range(6) for j in range(3)])
    for number, (x, y) in enumerate(spots):
        drawing.add_disc(pixels, x, y, radius, inks[number // 3])
    levels = [np.asarray(Image.fromarray(pixels).reduce(factor)) for factor in (1, 4, 16)]
    svs.write(
        tmp_path / "a.svs", [svs.encode(level, photometric=photometric) for level in levels], svs.aperio(f"MPP = {mpp}")
    )

    def distances(tissue):
        """From the box of each object to the centre of the nearest spot."""
        flags = ("--set", f"tissue={tissue}", "--set", "nuclei.max=9999px2")
        rows = read_csv(run("basic", tmp_path / "a.svs", tmp_path / tissue, *flags).file("objects.csv"))
        boxes = np.array([[int(row[f"box_{n}"]) for n in ("x", "y", "width", "height")] for row in rows])[:, None]
        nearest = spots.clip(boxes[..., :2], boxes[..., :2] + boxes[..., 2:])
        return np.linalg.norm(nearest - spots, axis=2).min(axis=1)

    masked, whole = distances("auto"), distances("all")
    assert (whole == 0).sum() >= 15
    assert (masked == 0).sum() == 0
    assert (masked >= radius + 30 / mpp).sum() == (whole >= radius + 30 / mpp).sum()  # 30 um from the spot's edge


def on_white(rgba):
    """From premultiplied alpha."""
    return np.minimum(rgba[..., :3].astype(int) + 255 - rgba[..., 3:], 255)


def by_libtiff(path, folder):
    """libtiff's own conversion of the first image, as stored, which Pillow then turns as the tag says."""
    stored = folder / "stored.tif"
    stored.write_bytes(path.read_bytes())
    with tifffile.TiffFile(stored, mode="r+b") as tiff:
        tag = tiff.pages[0].tags.get("Orientation")
        orientation = tag.value if tag else 1
        if tag:
            tag.overwrite(1)
    subprocess.run(["tiff2rgba", "-c", "none", stored, folder / "rgba.tif"], capture_output=True, check=False)
    image = Image.fromarray(on_white(tifffile.imread(folder / "rgba.tif", key=0)).astype(np.uint8))
    turns = {2: "FLIP_LEFT_RIGHT", 3: "ROTATE_180", 4: "FLIP_TOP_BOTTOM", 5: "TRANSPOSE", 6: "ROTATE_270"}
    turn = (turns | {7: "TRANSVERSE", 8: "ROTATE_90"}).get(orientation)
    return np.asarray(image.transpose(Image.Transpose[turn]) if turn else image)


def by_jpeg_decoder(path):
    with tifffile.TiffFile(path) as tiff:
        page, data = tiff.pages[0], path.read_bytes()
        image = Image.new("RGB", (page.imagewidth, page.imagelength))
        across = -(-page.imagewidth // page.tilewidth)
        for i, (offset, count) in enumerate(zip(page.dataoffsets, page.databytecounts)):
            tile = Image.open(io.BytesIO(data[offset : offset + count]))
            image.paste(tile, (i % across * page.tilewidth, i // across * page.tilelength))
    return np.asarray(image)


def converted(path, folder):
    return tifffile.imread(run("convert", path, folder / path.name).file("image.tif"), key=0).astype(int)


def test_slides_read_as_openslide_or_a_jpeg_decoder_reads_them(shared, tmp_path):
    paths = [path for path in (shared / "data/slides").iterdir() if path.is_file() and path.suffix != ".qptiff"]
    assert len(paths) >= 7
    for path in paths:
        if path.name.endswith(".ome.tif"):
            expected = by_jpeg_decoder(path)
        else:
            slide = openslide.OpenSlide(str(path))
            expected = np.asarray(slide.read_region((0, 0), 0, slide.dimensions))[..., :3]
        assert (converted(path, tmp_path) == expected).all(), path.name


def test_ordinary_tiffs_read_as_libtiff_reads_them(shared, tmp_path):
    paths = list((shared / "data/tiff").glob("*.tif*"))
    assert len(paths) >= 30
    for path in paths:
        if "float" in path.name or "logluv" in path.name:
            message = run("convert", path, tmp_path / path.name, expect=1).row["message"]
            assert ("floating-point" if "float" in path.name else "LogLuv") in message
        else:
            assert np.abs(converted(path, tmp_path) - by_libtiff(path, tmp_path)).max() <= 1, path.name


def test_inspect_gives_each_scale_with_its_source(shared):
    rows = {row["id"]: row for row in json.loads(slidemill("inspect", shared / "data/slides", "--json").stdout)}
    assert (rows["CMU-1-Small-Region"]["mpp"], rows["CMU-1-Small-Region"]["mpp_source"]) == (
        0.499,
        "Aperio description",
    )
    assert rows["OS-1-HE-detail.ome"]["mpp_source"] == "OME-XML"
    assert rows["hamamatsu-test3-DAPI"]["mpp_source"] == "OpenSlide"
    assert rows["aperio-33005-tcga-cr-7395"]["codec"] == "jpeg2000"
    assert rows["CMU-1-Small-Region.jpeg"]["mpp"] is None
    assert "--mpp" in rows["CMU-1-Small-Region.jpeg"]["message"]


def test_a_jpeg_2000_svs_has_the_tissue_and_the_nuclei_that_the_release_found(shared, tmp_path):
    row = run("nuclei", shared / "data/slides/aperio-33005-tcga-cr-7395.svs", tmp_path, "--mpp", 0.5).row
    assert (int(row["objects"]), float(row["tissue_area_mm2"])) == pytest.approx((17756, 2.596), rel=0.04)


def test_fluorescence_gets_a_warning(shared, discs_yaml, tmp_path):
    assert "tissue: all" in run(discs_yaml, shared / "data/slides/hamamatsu-test3-DAPI.ndpi", tmp_path).row["message"]


def test_dicom_has_the_colours_of_its_source_or_says_what_it_needs(shared, tmp_path):
    is_too_old = openslide_of_the_program() < (4, 0, 1)
    results = run("convert", shared / "data/slides/dicom-cmu1-rgb", tmp_path / "out", expect=int(is_too_old))
    if is_too_old:
        assert "4.0.1 or later" in results.row["message"]
    else:
        svs = converted(shared / "data/slides/CMU-1-Small-Region.svs", tmp_path / "svs")
        assert (tifffile.imread(results.file("image.tif"), key=0) == svs).all()


def test_each_dicom_series_of_a_folder_is_a_slide(shared, discs_yaml, tmp_path):
    (tmp_path / "in").mkdir()
    level = (shared / "data/slides/dicom-cmu1-rgb/level0.dcm").read_bytes()
    series = re.findall(rb"\x20\x00\x0e\x00UI..([\d.]+)", level, re.DOTALL)[-1]
    (tmp_path / "in/a.dcm").write_bytes(level)
    (tmp_path / "in/b.dcm").write_bytes(level.replace(series, b"9" + series[1:]))
    assert [row["id"] for row in run(discs_yaml, tmp_path / "in", tmp_path / "out", expect=None).rows] == [
        "in-a",
        "in-b",
    ]
