"""OME-Zarr in brightfield: as a slide, and as what a run writes."""

import drawing
import fluorescence
import numpy as np
import pytest
import tifffile
import zarr
from program import mpirun, run

PIXELS = drawing.tissue(1300, 500, seed=1)
COLORS = ["red", "green", "blue"]


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def slide(tmp_path):
    return fluorescence.write_zarr(tmp_path / "a.zarr", PIXELS.transpose(2, 0, 1), COLORS)


def test_a_zarr_in_a_folder_is_one_slide_like_its_tiff(slide, tmp_path_factory):
    other = tmp_path_factory.mktemp("other")
    tifffile.imwrite(other / "a.tif", PIXELS)
    expected = run("nuclei", other / "a.tif", other / "tiff", "--mpp", 0.5)
    assert int(expected.row["objects"]) > 100
    assert run("nuclei", slide.parent, other / "zarr").data() == expected.data()


def test_labels_open_in_zarr_with_their_scale_and_measure_again(slide, tmp_path):
    results = run("nuclei", slide, tmp_path / "out", "--write", "table,labels,labels-zarr")
    written = results.file("labels.ome.zarr")
    group = zarr.open_group(str(written), mode="r")
    assert np.array_equal(group["0"], tifffile.imread(results.file("labels.tif"), key=0))
    (image,) = group.attrs["multiscales"]
    assert [axis["unit"] for axis in image["axes"]] == ["micrometer"] * 2
    assert image["datasets"][0]["coordinateTransformations"] == [{"type": "scale", "scale": [0.5, 0.5]}]
    assert run("measure", slide, tmp_path / "again", "--labels", written).row["objects"] == results.row["objects"]
    flags = ["--write", "labels-zarr", "--set", "tile_size=400"]
    tiled = run("nuclei", slide, tmp_path / "tiled", *flags, launcher=mpirun(2))
    assert files_in(tiled.file("labels.ome.zarr")) == files_in(written)


def test_an_image_opens_in_zarr_and_as_a_slide(slide, tmp_path):
    written = run("convert", slide, tmp_path / "out", "--write", "image-zarr").file("image.ome.zarr")
    assert np.array_equal(zarr.open_group(str(written), mode="r")["0"], PIXELS.transpose(2, 0, 1))
    again = run("convert", written, tmp_path / "again")
    assert np.array_equal(tifffile.imread(again.file("image.tif"), key=0), PIXELS) and again.row["mpp"] == "0.5"


@pytest.mark.parametrize(("name", "content"), [("0/0.1.1", "broken"), ("0/.zarray", "{"), (".zattrs", "{}")])
def test_damage_fails_the_slide(slide, tmp_path, name, content):
    (slide / name).write_text(content)
    row = run("nuclei", slide, tmp_path / "out", expect=1).row
    assert row["status"] == "failed" and row["message"]


def test_deeply_nested_metadata_is_passed_over(slide, tmp_path_factory):
    attributes = slide / ".zattrs"
    attributes.write_text(attributes.read_text().rstrip()[:-1] + ', "notes": ' + "[" * 200_000 + "]" * 200_000 + "}")
    assert run("nuclei", slide, tmp_path_factory.mktemp("out")).row["status"] == "ok"


def test_chunks_that_are_missing_under_tissue_are_named(tmp_path):
    wide = drawing.write_svs(tmp_path / "wide.svs", np.tile(PIXELS, (5, 2, 1)))
    written = run("convert", wide, tmp_path / "converted", "--write", "image-zarr").file("image.ome.zarr")
    assert run("nuclei", written, tmp_path / "whole").row["message"] == ""
    for chunk in written.glob("0/*/1/1"):
        chunk.unlink()
    assert "have no bytes" in run("nuclei", written, tmp_path / "holed").row["message"]
