"""Label images as other tools save them."""

import drawing
import numpy as np
import pytest
import tifffile
from PIL import Image
from program import evaluate, mpirun, read_csv, run
from scipy import ndimage

DISCS = drawing.discs(360, 240)
MASK = DISCS[..., 0] < 128
LABELS = ndimage.label(MASK)[0]
CENTRES = [(30 + 60 * column, 30 + 60 * row) for row in range(4) for column in range(6)]


@pytest.fixture
def measure(tmp_path):
    """Gives each row's centroid in the order of the labels' numbers, and the slide's message."""

    def with_labels(name, *flags, slide=None, expect=0, **options):
        slide = slide or drawing.write_svs(tmp_path / "a.svs", DISCS)
        flags = ("--labels", tmp_path / name, "--overwrite", *flags)
        results = run("measure", slide, tmp_path / "out", *flags, expect=expect, **options)
        rows = [] if expect else sorted(read_csv(results.file("objects.csv")), key=lambda row: int(row["source_id"]))
        return [(float(row["x"]), float(row["y"])) for row in rows], results.row["message"]

    return with_labels


@pytest.mark.parametrize(
    "array",
    [LABELS.astype(kind) for kind in ("u1", ">u2", "i8", "f4")] + [np.asfortranarray(LABELS), LABELS[None, ..., None]],
)
def test_numpy_arrays(array, measure, tmp_path):
    np.save(tmp_path / "a.npy", array)
    assert measure("a.npy", "--tile-size", 100) == (CENTRES, "")


def test_unfit_arrays_are_named(measure, tmp_path):
    for array, reason in (({"masks": LABELS}, "Cellpose"), (np.stack([LABELS] * 2), "shape is (2, 240, 360)")):
        np.save(tmp_path / "a.npy", array)
        assert reason in measure("a.npy", expect=1)[1]
    np.save(tmp_path / "a.npy", LABELS)
    (tmp_path / "a.npy").write_bytes((tmp_path / "a.npy").read_bytes()[:-1])
    assert "truncated" in measure("a.npy", expect=1)[1]


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.npy"])
@pytest.mark.parametrize("mask", [MASK, MASK * np.uint8(255)], ids=["bits", "bytes"])
def test_a_binary_mask_is_split_into_its_pieces(name, mask, measure, tmp_path):
    np.save(tmp_path / name, mask) if name == "a.npy" else Image.fromarray(mask).save(tmp_path / name)
    centres, message = measure(name, "--tile-size", 90, launcher=mpirun(2 if name == "a.png" else 0))
    assert centres == CENTRES and "each of its 24 pieces" in message


def test_one_label_of_another_number_keeps_its_parts(measure, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.isin(LABELS, [1, 2]) * np.uint8(7))
    assert measure("a.tif") == ([(60, 30)], "")


def test_a_second_page_gets_a_warning(measure, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.stack([LABELS, 0 * LABELS]))
    centres, message = measure("a.tif")
    assert centres == CENTRES and "several pages" in message


@pytest.mark.parametrize("size", [(182, 121), (263, 176), (540, 360)])
def test_any_reduction(size, measure, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.asarray(Image.fromarray(LABELS).resize(size, Image.NEAREST)))
    centres, message = measure("a.tif")
    assert np.abs(np.subtract(centres, CENTRES)).max() < 1.5 and message == ""


@pytest.mark.parametrize("factor", [1, 2])
def test_labels_of_the_size_of_the_bounds(factor, measure, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", LABELS[::factor, ::factor])
    centres, message = measure("a.tif", "--tile-size", 100, slide=drawing.write_leica(tmp_path / "a.scn", DISCS))
    assert np.abs(np.subtract(centres, CENTRES) - (120, 60)).max() <= factor - 1 and message == ""


@pytest.mark.parametrize("mpp", [0.25, 0.34, 0.495])
def test_our_own_labels_serve_measure_and_evaluate(mpp, measure, discs_yaml, tmp_path):
    slide = drawing.write_svs(tmp_path / "b.svs", DISCS, f"MPP = {mpp}")
    first = run(discs_yaml, slide, tmp_path / "first", "--write", "table,labels", "--set", "resampling=exact")
    centres, message = measure(first.file("labels.tif"), slide=slide)
    found = [(float(row["x"]), float(row["y"])) for row in read_csv(first.file("objects.csv"))]
    assert np.abs(np.subtract(centres, found)).max() <= 0.011 and message == ""
    (tmp_path / "m.csv").write_text("path,labels\nb.svs,first/b/labels.tif\n")
    assert evaluate(discs_yaml, tmp_path / "m.csv", "--set", "resampling=exact")["mean"]["aji"] == 1


def test_a_crop_is_not_stretched_over_the_slide(measure, tmp_path):
    pixels = drawing.tissue(600, 400, seed=1)
    labels = ndimage.label(pixels[..., 0] < 150)[0]
    slide = drawing.write_svs(tmp_path / "tissue.svs", pixels)
    tifffile.imwrite(tmp_path / "reduced.tif", labels[::2, ::2])
    tifffile.imwrite(tmp_path / "cropped.tif", labels[:200, :300])
    assert measure("reduced.tif", slide=slide)[1] == ""
    assert "seems to be a crop" in measure("cropped.tif", slide=slide, expect=1)[1]
