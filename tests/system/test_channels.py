"""Fluorescence: files of named channels, measure-channels and cells-fluorescence."""

import json

import fluorescence
import numpy as np
import pandas as pd
import pytest
import tifffile
from fluorescence import NAMES, write_ome_tiff, write_zarr
from PIL import Image
from program import evaluate, inspect, mpirun, run, slidemill
from scipy import ndimage

CHANNELS, LABELS = fluorescence.cells()
STATISTICS = {"mean": np.mean, "median": np.median, "min": np.min, "max": np.max, "std": np.std}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("channels")
    write_ome_tiff(folder / "a.tif", CHANNELS)
    tifffile.imwrite(folder / "labels.tif", LABELS)
    return folder


@pytest.fixture(scope="module")
def measured(files):
    return run("measure-channels", files / "a.tif", files / "measured", "--labels", files / "labels.tif")


@pytest.fixture(scope="module")
def found(files):
    return run("cells-fluorescence", files / "a.tif", files / "found")


def table_of(results):
    return pd.read_csv(results.file("objects.csv"))


def assert_scipys_statistics(table, channels, names):
    ids = LABELS[table.y.astype(int), table.x.astype(int)]
    assert sorted(ids) == list(range(1, LABELS.max() + 1))
    for name, channel in zip(names, channels):
        for statistic, function in STATISTICS.items():
            expected = ndimage.labeled_comprehension(channel.astype(float), LABELS, ids, function, float, 0)
            np.testing.assert_allclose(table[f"{name}_{statistic}"], expected, rtol=5e-6)


def test_statistics_are_scipys_in_the_files_own_values(measured):
    assert_scipys_statistics(table_of(measured), CHANNELS, NAMES)


def test_sixty_unnamed_channels_of_8_bits_are_named_in_a_manifest(files, tmp_path):
    channels = np.random.default_rng(1).integers(0, 256, (60, *LABELS.shape), np.uint8)
    names = [f"M{i}" for i in range(60)]
    write_ome_tiff(tmp_path / "a.tif", channels, names=None)
    pasted = ",\u00a0".join(names)
    (tmp_path / "m.csv").write_text(f'path,labels,channel_names\na.tif,{files}/labels.tif,"{pasted}"\n')
    table = table_of(run("measure-channels", tmp_path / "m.csv", tmp_path / "out"))
    assert_scipys_statistics(table, channels[::29], names[::29])


@pytest.mark.parametrize(
    "write",
    [
        lambda path: write_ome_tiff(path, CHANNELS, tile=None, rowsperstrip=37, compression="zlib", predictor=True),
        lambda path: write_ome_tiff(path, CHANNELS, byteorder=">", bigtiff=True),
        lambda path: write_ome_tiff(path, CHANNELS, planarconfig="separate", axes="SYX", names=None),
        lambda path: fluorescence.write_imagej(path, CHANNELS),
        lambda path: fluorescence.write_qptiff(path, CHANNELS),
        lambda path: write_zarr(path, CHANNELS),
        lambda path: write_zarr(path, CHANNELS.astype(">u2"), compressor=None, dimension_separator="/"),
        lambda path: fluorescence.write_sharded_zarr(path, CHANNELS),
    ],
)
def test_every_kind_of_file_gives_the_same_table(write, files, measured, tmp_path):
    path = write(tmp_path / "a.tif")
    is_named = inspect(path)["channels"] == NAMES
    assert is_named or tifffile.TiffFile(path).pages[0].samplesperpixel == 3
    flags = ["--labels", files / "labels.tif"] + ([] if is_named else ["--set", f"channel_names=[{', '.join(NAMES)}]"])
    assert run("measure-channels", path, tmp_path / "out", *flags).data() == measured.data()


def test_labels_may_be_a_zarr_and_objects_a_geojson(files, measured, tmp_path):
    labels = write_zarr(tmp_path / "labels.zarr", LABELS, [])
    assert run("measure-channels", files / "a.tif", tmp_path / "z", "--labels", labels).data() == measured.data()
    again = run("measure-channels", files / "a.tif", tmp_path / "g", "--objects", measured.file("objects.geojson"))
    assert_scipys_statistics(table_of(again), CHANNELS, NAMES)


def test_a_stack_needs_its_plane_to_be_chosen(files, measured, tmp_path):
    stack = np.zeros((2, 3, *CHANNELS.shape), np.uint16)
    stack[1, 2] = CHANNELS
    command = ["measure-channels", write_ome_tiff(tmp_path / "a.tif", stack, axes="TZCYX")]
    flags = ["--labels", files / "labels.tif", "--set", "time_point=1"]
    assert "3 z-planes; choose one from 0 to 2" in run(*command, tmp_path / "none", *flags, expect=1).row["message"]
    assert "has 0 to 2" in run(*command, tmp_path / "past", *flags, "--set", "z_plane=3", expect=1).row["message"]
    assert run(*command, tmp_path / "out", *flags, "--set", "z_plane=2").data() == measured.data()


def test_a_wrong_name_lists_the_right_ones(files, tmp_path):
    results = run("cells-fluorescence", files / "a.tif", tmp_path / "out", "--set", "dna.name=Hoechst", expect=1)
    assert all(name in results.row["message"] for name in ["Hoechst", *NAMES])
    assert "cells-fluorescence" in run("nuclei", files / "a.tif", tmp_path / "colour", expect=1).row["message"]


def test_nuclei_are_found_on_a_dark_ground_with_their_markers(found):
    table = table_of(found)
    ids = LABELS[table.y.astype(int), table.x.astype(int)]
    assert sorted(ids) == list(range(1, LABELS.max() + 1))
    assert list(table.cytoplasm_CD3_mean > 4000) == list(ids % 2 == 0)
    assert (table.DAPI_mean > 15000).all() and (table.cytoplasm_DAPI_mean < 5000).all()
    assert found.row["stain"] == "fluorescence"


@pytest.mark.parametrize("mpp", [0.32, 0.66])
def test_the_means_are_over_the_files_own_pixels(mpp, tmp_path):
    """Resampling would smooth the noise of the marker."""
    channels = CHANNELS.copy()
    channels[0] = np.random.default_rng(1).integers(0, 60000, LABELS.shape)
    path = write_ome_tiff(tmp_path / "a.tif", channels)
    results = run("cells-fluorescence", path, tmp_path / "out", "--mpp", mpp, "--write", "table,labels")
    rows, columns = (((np.arange(side) + 0.5) * mpp / 0.5).astype(int) for side in LABELS.shape)
    labels, table = tifffile.imread(results.file("labels.tif"), key=0)[np.ix_(rows, columns)], table_of(results)
    assert len(table) > 50
    np.testing.assert_allclose(table.CD3_mean, ndimage.mean(channels[0], labels, table.id), rtol=1e-5)


@pytest.mark.heavy
def test_the_survey_leaves_out_what_is_dark(tmp_path):
    channels = np.random.default_rng(1).integers(340, 460, (3, 1500, 2000), np.uint16)
    channels[:, 500:950, 700:1300] = CHANNELS
    results = run("cells-fluorescence", write_ome_tiff(tmp_path / "a.tif", channels), tmp_path / "out")
    assert int(results.row["objects"]) == LABELS.max()
    assert float(results.row["tissue_area_mm2"]) < 0.25 * 0.75


@pytest.mark.parametrize(("ranks", "side"), [(0, 256), (2, 300)])
@pytest.mark.heavy
def test_any_tiling_and_rank_count_give_the_same_cells(found, tmp_path, ranks, side):
    path = fluorescence.write_sharded_zarr(tmp_path / "a.zarr", CHANNELS)
    again = run("cells-fluorescence", path, tmp_path / "out", "--set", f"tile_size={side}", launcher=mpirun(ranks))
    assert again.data() == found.data()


def test_a_composite_has_the_colours_and_ranges_that_are_set(files, tmp_path):
    settings = ["--set", "composite={CD3: red 0 9000, DAPI: '#0000ff 10000 30000'}"]
    slidemill("preview", "cells-fluorescence", files / "a.tif", "--region", "0,0,200,200", *settings, "-o", tmp_path)
    picture = np.asarray(Image.open(tmp_path / "00-slide.png").convert("RGB")).astype(int)
    cd3, dapi = CHANNELS[:2, :200, :200].astype(float)
    expected = np.dstack([cd3 / 9000, 0 * cd3, (dapi - 10000) / 20000]).clip(0, 1) * 255
    assert np.abs(picture - expected).max() <= 1


@pytest.mark.heavy
def test_real_fluorescence_is_analysed(shared, tmp_path):
    slides = shared / "data/slides"
    rows = ["vectra-3-channels.qptiff,", "hamamatsu-test3-DAPI.ndpi,", "idr0062-v0.5.ome.zarr,118"]
    (tmp_path / "m.csv").write_text("path,z_plane\n" + "".join(f"{slides}/{row}\n" for row in rows))
    results = run("cells-fluorescence", tmp_path / "m.csv", tmp_path / "out")
    assert [int(row["objects"]) for row in results.rows] == pytest.approx([2220, 4056, 22], rel=0.1)
    assert json.loads((tmp_path / "out/vectra-3-channels/summary.json").read_text())["channels"] == [
        "DAPI",
        "FITC",
        "Cy3",
    ]


@pytest.mark.heavy
def test_crowded_tissue_that_was_left_out_of_the_training(shared, tmp_path):
    fields = pd.read_csv(shared / "data/labelled/bsst265/manifest.csv").iloc[::3][["path", "mpp", "labels"]]
    fields[["path", "labels"]] = f"{shared}/data/labelled/bsst265/" + fields[["path", "labels"]]
    fields[fields.path.str.contains("Ganglio")].to_csv(tmp_path / "m.csv", index=False)
    assert evaluate("cells-fluorescence", tmp_path / "m.csv")["mean"]["aji"] > 0.6
