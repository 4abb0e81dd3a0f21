"""image.tif: its codecs, its colour profile, its figures, and the same bytes however it is made."""

import json
import subprocess

import drawing
import numpy as np
import openslide
import pytest
import tifffile
from PIL import Image, ImageCms
from program import mpirun, run
from skimage.measure import shannon_entropy
from skimage.metrics import peak_signal_noise_ratio

PIXELS = drawing.tissue(1101, 603, seed=4)
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


@pytest.fixture(scope="module")
def slide(tmp_path_factory):
    path = tmp_path_factory.mktemp("plain") / "plain.tif"
    Image.fromarray(PIXELS).save(path, icc_profile=PROFILE)
    return path


@pytest.mark.parametrize(
    ("pipeline", "flags"),
    [
        ("convert", ()),
        ("sharpen", ("--image-compression", "jpeg")),
        ("denoise", ()),
        ("compress", ()),
        ("compress", ("--set", "compact.keep=coefficients", "--set", "compact.block=48")),
    ],
)
def test_the_same_bytes_for_any_tiling_rank_count_and_device(pipeline, flags, slide, tmp_path):
    whole = run(pipeline, slide, tmp_path / "whole", *flags, "--devices", "cpu", "--threads", 1)
    for size, ranks, devices in [(700, 0, "opencl"), (256, 3, "cpu")]:
        layout = ("--tile-size", size, "--devices", devices)
        cut = run(pipeline, slide, tmp_path / devices, *flags, *layout, launcher=mpirun(ranks))
        assert cut.data() == whole.data()
        assert cut.file("summary.json").read_text().count("entropy") == 2
        summaries = [json.loads(results.file("summary.json").read_text()) for results in (cut, whole)]
        assert [summaries[0].get(key) for key in ("image", "steps")] == [
            summaries[1].get(key) for key in ("image", "steps")
        ]


@pytest.mark.parametrize(("codec", "least_psnr"), [("deflate", np.inf), ("jpeg", 31), ("jpeg:95", 38)])
def test_every_level_opens_everywhere(codec, least_psnr, slide, tmp_path):
    path = run("convert", slide, tmp_path / "out", "--image-compression", codec, "--mpp", 0.5).file("image.tif")
    viewer = openslide.OpenSlide(str(path))
    assert viewer.level_dimensions == ((1101, 603), (276, 151), (69, 38))
    for level, size in enumerate(viewer.level_dimensions):
        seen = np.asarray(viewer.read_region((0, 0), level, size))[..., :3]
        subprocess.check_call(["vips", "copy", f"{path}[page={level}]", tmp_path / "level.png"])
        assert np.abs(np.asarray(Image.open(tmp_path / "level.png"), int) - seen).mean() < 0.5
        assert np.abs(seen.mean((0, 1)) - PIXELS.mean((0, 1))).max() < 1.5
        if codec == "deflate":  # tifffile needs another package for JPEG
            assert np.abs(tifffile.imread(path, key=level).astype(int) - seen).mean() < 0.5
        if level == 0:
            assert np.square(seen.astype(int) - PIXELS).mean() <= 255**2 / 10 ** (least_psnr / 10)


@pytest.mark.parametrize("suffix", ["tif", "png", "jpg"])
def test_the_colour_profile_is_carried_over(suffix, tmp_path):
    Image.fromarray(PIXELS[:50, :50]).save(tmp_path / f"a.{suffix}", icc_profile=PROFILE)
    with tifffile.TiffFile(run("sharpen", tmp_path / f"a.{suffix}", tmp_path / "out").file("image.tif")) as tiff:
        assert tiff.pages[0].tags[34675].value == PROFILE


def test_the_summary_has_entropy_and_psnr(slide, tmp_path):
    results = run("sharpen", slide, tmp_path, "--tile-size", 512)
    after = tifffile.imread(results.file("image.tif"), key=0)
    figures = json.loads(results.file("summary.json").read_text())["image"]
    assert figures["psnr_db"] == pytest.approx(peak_signal_noise_ratio(PIXELS, after), rel=1e-5)
    for key, pixels in (("entropy_before_bits", PIXELS), ("entropy_after_bits", after)):
        assert figures[key] == pytest.approx(shannon_entropy((pixels @ (0.299, 0.587, 0.114)).round()), abs=2e-3)


def test_another_codec_is_another_run(slide, tmp_path):
    before = run("convert", slide, tmp_path).data()
    refused = run("convert", slide, tmp_path, "--image-compression", "jpeg", expect=1)
    assert "another --image-compression" in refused.log
    assert refused.data() == before
    assert run("convert", slide, tmp_path, "--image-compression", "jpeg", "--overwrite").data() != before
    assert "from 1 to 100" in run("convert", slide, tmp_path, "--image-compression", "jpeg:0", expect=2).log


def test_an_image_and_objects_at_once(discs_yaml, tmp_path):
    Image.fromarray(drawing.discs()).save(tmp_path / "discs.png")
    results = run(discs_yaml, tmp_path / "discs.png", tmp_path / "out", "--mpp", 0.5, "--set", "outputs.image=dark")
    assert results.row["objects"] == "96"
    assert np.array_equal(tifffile.imread(results.file("image.tif"), key=0)[..., 0] > 0, drawing.discs()[..., 0] < 128)


@pytest.mark.heavy
def test_sharpen_on_a_real_slide_through_openslide(shared, tmp_path):
    def read(path):
        slide = openslide.OpenSlide(str(path))
        return np.asarray(slide.read_region((0, 0), 0, slide.dimensions))[..., :3].astype(float)

    source = shared / "data/slides/CMU-1-Small-Region.svs"
    pixels = read(source)
    side, centre = np.exp([-0.5, 0]) / (1 + 2 * np.exp(-0.5))
    blurred = np.pad(pixels, ((1, 1), (1, 1), (0, 0)), "edge")
    blurred = side * (blurred[:-2] + blurred[2:]) + centre * blurred[1:-1]
    blurred = side * (blurred[:, :-2] + blurred[:, 2:]) + centre * blurred[:, 1:-1]
    assert (
        np.abs(read(run("sharpen", source, tmp_path).file("image.tif")) - (2 * pixels - blurred).clip(0, 255)).max() < 1
    )
