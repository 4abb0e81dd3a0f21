"""Fluorescence as microscopes and other tools write it."""

import json
import warnings

import drawing
import fluorescence
import numpy as np
import pytest
import tifffile
from program import inspect, run
from scipy import ndimage
from studies import table_in

CHANNELS, LABELS = fluorescence.cells(384, 320)
DAPI = CHANNELS[1]
PANEL = dict(zip(fluorescence.NAMES, CHANNELS))


def nuclei_in(plane, folder, *flags):
    slide = fluorescence.write_ome_tiff(folder / "dna.tif", plane[None], ["DAPI"])
    return run("cells-fluorescence", slide, folder / "nuclei", "--overwrite", *flags)


def measured(slide, *flags, out="out", expect=0):
    tifffile.imwrite(slide.parent / "labels.tif", LABELS)
    labels = ("--labels", slide.parent / "labels.tif")
    return run("measure-channels", slide, slide.parent / out, *labels, *flags, expect=expect)


def assert_has_means(results, planes):
    table = table_in(results.file(""))
    assert [name[:-5] for name in table if name.endswith("_mean")] == list(planes)
    for name, plane in planes.items():
        np.testing.assert_allclose(table[f"{name}_mean"], ndimage.mean(plane, LABELS, table.source_id), rtol=1e-5)


def test_specks_and_hot_pixels_do_not_set_the_scale(tmp_path):
    dusty = DAPI // 20
    drawing.add_disc(dusty, 192, 4, 6, 60000)
    dusty[5::90, 5::90] = 65535
    assert int(nuclei_in(dusty, tmp_path).row["objects"]) == pytest.approx(LABELS.max(), abs=3)


@pytest.mark.heavy
def test_a_dim_section_keeps_its_nuclei_under_any_tiling(tmp_path):
    pair = np.hstack([DAPI, np.full((320, 300), 400, np.uint16), 360 + DAPI // 10])
    whole = nuclei_in(pair, tmp_path)
    assert np.sum(table_in(whole.file("")).x > 600) == pytest.approx(LABELS.max(), rel=0.05)
    assert whole.data() == nuclei_in(pair, tmp_path, "--tile-size", 200).data()


@pytest.mark.heavy
def test_a_blank_channel_with_blotches_has_no_nuclei(tmp_path):
    random = np.random.default_rng(1)
    blotches = ndimage.gaussian_filter(random.normal(size=(700, 700)), 40)
    plane = 3000 + 300 * blotches / blotches.std() + random.normal(0, 15, blotches.shape)
    assert nuclei_in(plane.astype(np.uint16), tmp_path).row["objects"] == "0"


@pytest.mark.heavy
def test_crowded_nuclei_are_not_taken_for_noise(shared, tmp_path):
    slide = shared / "data/fluorescence/five-markers.tif"
    table = table_in(run("cells-fluorescence", slide, tmp_path, "--mpp", 0.5, "--set", "dna.name=channel_0").file(""))
    assert np.histogram2d(table.x, table.y, 4)[0].min() > 100


@pytest.mark.heavy
def test_what_was_not_scanned_is_not_the_background(tmp_path):
    scan = np.random.default_rng(1).normal(3000, 30, (900, 1000)).astype(np.uint16)
    scan[300:620, 300:684] += DAPI // 4
    whole, padded = (nuclei_in(plane, tmp_path).row for plane in (scan, np.pad(scan, (0, 400))))
    assert float(padded["tissue_area_mm2"]) == pytest.approx(float(whole["tissue_area_mm2"]), rel=0.05)


@pytest.mark.parametrize(
    ("marker", "dye"),
    [("DNAM-1", "191Ir_DNA1"), ("DNA-PKcs", "Hoechst 33342"), ("CD3 after DAPI", "c2 DAPI"), ("Ki67", "TO-PRO-3")],
)
@pytest.mark.heavy
def test_the_dye_is_told_from_markers(marker, dye, tmp_path):
    slide = fluorescence.write_ome_tiff(tmp_path / "a.tif", CHANNELS[:2], [marker, dye])
    assert int(run("cells-fluorescence", slide, tmp_path / "out").row["objects"]) == LABELS.max()


@pytest.mark.parametrize("names", [[f"c{i} of CD3_DAPI" for i in range(3)], ["", "", ""]])
def test_the_channel_is_asked_for_where_names_do_not_tell(names, tmp_path):
    slide = fluorescence.write_zarr(tmp_path / "a.zarr", (CHANNELS >> 8).astype(np.uint8), names)
    assert "dna.name" in run("cells-fluorescence", slide, tmp_path / "out", expect=1).row["message"]


@pytest.mark.parametrize("write", [fluorescence.write_ome_tiff, fluorescence.write_zarr])
@pytest.mark.parametrize("kind", ["f4", "f8", "i2", "i4", "u4"])
def test_any_numbers_are_measured_as_they_are(write, kind, tmp_path):
    values = {"f": CHANNELS / 7e5 - 0.001, "i": CHANNELS // 2 - 3000.0, "u": CHANNELS * 9.0}[kind[0]].astype(kind)
    if kind[0] == "f":
        values[0, ::3, ::2] = np.nan
        values[0][LABELS == 1] = np.nan
    slide = write(tmp_path / "a.zarr" if "zarr" in write.__name__ else tmp_path / "a.tif", values)
    results = measured(slide)
    table = table_in(results.file(""))
    for name in ("mean", "median", "min", "max", "std"):
        with warnings.catch_warnings(action="ignore"):
            expected = [getattr(np, "nan" + name)(values[0][one == LABELS].astype(float)) for one in table.source_id]
        np.testing.assert_allclose(table[f"CD3_{name}"], expected, rtol=2e-5, atol=1e-9)
    assert measured(slide, "--tile-size", 100, out="cut").data() == results.data()
    found = table_in(run("cells-fluorescence", slide, tmp_path / "found").file(""))
    assert len(found) == LABELS.max() and found.cytoplasm_CD3_mean.notna().all()


def test_reals_are_resampled_alike_in_any_tile(tmp_path):
    values = (CHANNELS / 77).astype("f4")
    values[0, ::40, ::30] = np.nan
    slide = fluorescence.write_ome_tiff(tmp_path / "a.tif", values)
    tifffile.imwrite(tmp_path / "small.tif", ndimage.zoom(LABELS, 0.625, order=0))
    flags = ("--labels", tmp_path / "small.tif", "--set", "resolution=0.8um")
    whole, cut = (run("measure-channels", slide, tmp_path / str(n), *flags, "--tile-size", n) for n in (4096, 70))
    assert whole.data() == cut.data()
    table = table_in(whole.file(""))
    assert table.DAPI_mean.mean() == pytest.approx(values[1][LABELS > 0].mean(), rel=0.1)


@pytest.mark.parametrize(("count", "layout"), [(3, "separate"), (4, "separate"), (6, "contig")])
def test_bands_that_a_library_tags_as_colours_and_alpha_keep_their_values(count, layout, tmp_path):
    planes = np.stack([np.roll(DAPI >> 8, 5 * i, 0).astype(np.uint8) for i in range(count)])
    stored = planes if layout == "separate" else np.dstack(planes)
    extra = {"extrasamples": ["unassalpha"] * (count - 3)} if count > 3 else {}
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="rgb", planarconfig=layout, **extra)
    assert_has_means(measured(tmp_path / "a.tif"), {f"channel_{i}": plane for i, plane in enumerate(planes)})


def test_cycles_are_measured_one_by_one_or_at_once(tmp_path):
    cycles = {"DAPI": DAPI, "CD3": CHANNELS[0], "DAPI_2": DAPI // 2, "CK": CHANNELS[2]}
    metadata = {"axes": "TCYX", "Labels": ["DAPI", "CD3", "DAPI", "CK"]}
    stack = np.reshape(list(cycles.values()), (2, 2, *DAPI.shape))
    tifffile.imwrite(tmp_path / "a.tif", stack, imagej=True, metadata=metadata)
    assert "`all`" in measured(tmp_path / "a.tif", expect=1).row["message"]
    assert_has_means(measured(tmp_path / "a.tif", "--set", "time_point=all", out="all"), cycles)
    second = measured(tmp_path / "a.tif", "--set", "time_point=1", out="second")
    assert_has_means(second, {"DAPI": DAPI // 2, "CK": CHANNELS[2]})


def write_set(folder, has_uuids, has_companion):
    """A file for each channel."""

    def xml(uuid, content):
        own = f'UUID="urn:uuid:{uuid}"' if has_uuids or has_companion else ""
        return (
            f'<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" {own}>{content}</OME>'
        )

    parts = "".join(f'<Channel Name="{name}"/>' for name in PANEL) + "".join(
        f'<TiffData FirstC="{c}" IFD="0"><UUID FileName="{c}.ome.tif">urn:uuid:{c}</UUID></TiffData>' for c in range(3)
    )
    image = f'<Image><Pixels SizeC="3" PhysicalSizeX="0.5" PhysicalSizeY="0.5">{parts}</Pixels></Image>'
    folder.mkdir()
    if has_companion:
        (folder / "a.companion.ome").write_text(xml(9, image))
    for c, plane in enumerate(CHANNELS):
        description = xml(c, '<BinaryOnly MetadataFile="a.companion.ome"/>' if has_companion else image)
        tifffile.imwrite(folder / f"{c}.ome.tif", plane, description=description, metadata=None, ome=False)
    return folder


@pytest.mark.parametrize(("has_uuids", "has_companion"), [(True, False), (False, False), (True, True)])
def test_a_set_of_files_is_one_slide(has_uuids, has_companion, tmp_path):
    folder = write_set(tmp_path / "set", has_uuids, has_companion)
    found = run("cells-fluorescence", folder, tmp_path / "found")
    assert int(found.row["objects"]) == LABELS.max() and "passed over" not in found.log
    assert_has_means(measured(folder / "1.ome.tif"), PANEL)
    with open(folder / "2.ome.tif", "ab") as file:
        file.write(bytes(4))
    assert "changed" in measured(folder / "1.ome.tif", expect=1).row["message"]
    (folder / "2.ome.tif").unlink()
    assert "2.ome.tif is not beside it" in measured(folder / "1.ome.tif", out="lacking", expect=1).row["message"]


def edit(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def test_a_zarr_that_is_sloppy_about_separators_and_paths(tmp_path):
    slide = fluorescence.write_zarr(tmp_path / "a.zarr", CHANNELS, dimension_separator="/")
    edit(slide / "0/.zarray", lambda array: array.pop("dimension_separator"))
    edit(slide / ".zattrs", lambda image: image["multiscales"][0]["datasets"][0].update(path=0))
    assert_has_means(measured(slide), PANEL)


def test_a_hole_in_one_channel_is_named_but_a_sparse_marker_is_not(tmp_path):
    sparse = CHANNELS * np.array([0, 1, 1], np.uint16)[:, None, None]
    sparse[0, 10:20, 10:20] = 9
    slide = fluorescence.write_zarr(tmp_path / "a.zarr", sparse, chunks=(1, 128, 128))
    assert measured(slide).row["message"] == ""
    (slide / "0/2.0.0").unlink()
    assert "Pan-CK lacks a chunk" in measured(slide, out="holed").row["message"]


def test_a_hole_in_a_tiff_is_named_too(tmp_path):
    slide = fluorescence.write_ome_tiff(tmp_path / "a.tif", CHANNELS, compression="zlib")
    assert measured(slide).row["message"] == ""
    with tifffile.TiffFile(slide, mode="r+") as file:
        counts = file.pages[2].aspage().tags["TileByteCounts"]
        counts.overwrite((0, *counts.value[1:]))
    assert "Pan-CK lacks a chunk" in measured(slide, out="holed").row["message"]


@pytest.mark.parametrize("page", [0, 2])
def test_an_unreadable_list_of_tiles_fails_only_a_pipeline_that_reads_that_channel(page, tmp_path):
    slide = fluorescence.write_ome_tiff(tmp_path / "a.tif", CHANNELS, compression="zlib")
    with tifffile.TiffFile(slide) as file:
        entry, width = file.pages[page].tags["TileByteCounts"].offset, file.tiff.offsetsize
    with slide.open("r+b") as file:
        file.seek(entry + 4 + width)
        file.write((1 << 30).to_bytes(width, "little"))
    steps = "[{op: channel, in: slide, name: DAPI}, {op: threshold, above: 2000}, {op: label, out: nuclei}]"
    (tmp_path / "dna.yaml").write_text(f"tissue: all\nstages: [{{steps: {steps}}}]\noutputs: {{objects: nuclei}}")
    assert int(run(tmp_path / "dna.yaml", slide, tmp_path / "dna").row["objects"]) > 10
    assert "list of tiles is unreadable" in measured(slide, expect=1).row["message"]
    assert measured(slide, "--skip-damaged", out="skipped").row["status"] == "partial"


def test_the_scenes_of_a_collection_are_its_series(tmp_path):
    for scene in (0, 1):
        fluorescence.write_zarr(tmp_path / f"a.zarr/{scene}", CHANNELS // (scene + 1))
    (tmp_path / "a.zarr/.zgroup").write_text('{"zarr_format": 2}')
    (tmp_path / "a.zarr/.zattrs").write_text('{"bioformats2raw.layout": 3}')
    assert "1 left out" in measured(tmp_path / "a.zarr").row["message"]
    assert len(inspect(tmp_path / "a.zarr")["series"]) == 2
    second = measured(tmp_path / "a.zarr", "--series", 1, out="second")
    assert_has_means(second, {name: plane // 2 for name, plane in PANEL.items()})


@pytest.mark.parametrize(
    ("attributes", "part"),
    [
        ({"bioformats2raw.layout": 3, "plate": {"wells": [{"path": "B/7"}]}}, "B/7/0"),
        ({"spatialdata_attrs": {}}, "images/morphology"),
    ],
)
def test_the_root_of_a_container_lists_what_can_be_chosen(attributes, part, tmp_path):
    fluorescence.write_zarr(tmp_path / "a.zarr" / part, CHANNELS)
    (tmp_path / "a.zarr/.zgroup").write_text('{"zarr_format": 2}')
    (tmp_path / "a.zarr/.zattrs").write_text(json.dumps(attributes))
    assert part in measured(tmp_path / "a.zarr", expect=1).row["message"]
    assert_has_means(measured(tmp_path / "a.zarr" / part), PANEL)


def test_labels_lie_where_their_translation_says(tmp_path):
    slide = fluorescence.write_ome_tiff(tmp_path / "a.tif", CHANNELS)
    part = fluorescence.write_zarr(tmp_path / "part.zarr", LABELS[160:, 192:])
    moved = {"type": "translation", "translation": [80, 96]}
    edit(part / ".zattrs", lambda one: one["multiscales"][0]["datasets"][0]["coordinateTransformations"].append(moved))
    tifffile.imwrite(tmp_path / "whole.tif", np.pad(LABELS[160:, 192:], ((160, 0), (192, 0))))
    placed, whole = (
        run("measure-channels", slide, f"{one}.out", "--labels", one) for one in (part, tmp_path / "whole.tif")
    )
    assert placed.data() == whole.data()


def test_colours_in_another_order_are_sorted(tmp_path):
    pixels = drawing.tissue(300, 200, seed=1).transpose(2, 0, 1)
    usual = fluorescence.write_zarr(tmp_path / "a.zarr", pixels, ["TL Brightfield"] * 3)
    (tmp_path / "other").mkdir()
    turned = fluorescence.write_zarr(tmp_path / "other/a.zarr", pixels[::-1], ["Blue", "Green", "Red"])
    assert run("nuclei", usual, tmp_path / "usual").data() == run("nuclei", turned, tmp_path / "turned").data()
