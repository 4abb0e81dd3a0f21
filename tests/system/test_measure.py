"""Imported label images, and the features of `measure` against NumPy, scikit-image and PyWavelets."""

import json
import subprocess

import drawing
import numpy as np
import pytest
import pywt
import tifffile
from PIL import Image
from program import EVERYTHING, mpirun, read_csv, run, slidemill
from scipy import ndimage, stats
from shapely.geometry import shape
from skimage.feature import graycomatrix, graycoprops
from skimage.measure import regionprops, shannon_entropy

PIXELS = drawing.tissue(700, 420, seed=3)


def awkward_labels():
    labels = ndimage.label(PIXELS[..., 0] < 150)[0].astype(np.uint32) * 3
    labels[100:130, 100:130] = 70000
    labels[110:115, 110:115] = 4_000_000_000  # has no room for a ring
    labels[5, 5] = 1
    labels[240:250, 190:200] = labels[270:275, 300:310] = 2  # two parts, across a seam
    labels[300:305, 100:105] = labels[400:405, 600:610] = 5  # over max_object_size, though each part is small
    labels[10:400, 650:654] = 8
    return labels


LABELS = awkward_labels()


def measure(folder, labels, *flags, pixels=PIXELS, expect=0, **options):
    folder.mkdir(exist_ok=True)
    tifffile.imwrite(folder / "a.tif", pixels)
    if isinstance(labels, np.ndarray):
        tifffile.imwrite(folder / "labels.tif", labels, tile=(64, 48), compression="zlib")
        labels = folder / "labels.tif"
    return run("measure", folder / "a.tif", folder / "out", "--labels", labels, *flags, expect=expect, **options)


def by_source(results):
    rows = read_csv(results.file("objects.csv"))
    found = {int(row["source_id"]): row for row in rows}
    assert len(found) == len(rows)
    return found


def regions_of(labels):
    numbers, dense = np.unique(labels, return_inverse=True)
    return dict(zip(numbers[1:].tolist(), regionprops(dense.reshape(labels.shape))))


def printed(value):
    return pytest.approx(value, rel=5.1e-6, abs=1e-9)


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    return measure(tmp_path_factory.mktemp("awkward"), LABELS, *EVERYTHING, "--devices", "cpu")


def test_every_label_has_one_row(awkward):
    rows, regions = by_source(awkward), regions_of(LABELS)
    assert rows.keys() == regions.keys()
    assert len(rows[1]) - len(["id", "x", "y", "source_id"]) == 102
    features = json.loads(awkward.file("objects.geojson").read_text())["features"]
    for (number, row), outline in zip(rows.items(), features, strict=True):
        region = regions[number]
        assert float(row["area_px"]) == region.area
        assert (float(row["y"]) - 0.5, float(row["x"]) - 0.5) == pytest.approx(region.centroid, abs=0.0051)
        assert shape(outline["geometry"]).is_valid
        assert shape(outline["geometry"]).area == region.area
    assert float(rows[2]["solidity"]) == printed(regions[2].solidity)


def test_what_is_undefined_is_empty(awkward):
    rows = by_source(awkward)
    empty = {number: {name for name, cell in row.items() if cell == ""} for number, row in rows.items()}
    assert empty[4_000_000_000] == {name for name in rows[1] if name.startswith("cytoplasm_")}
    assert empty[1] == {
        name
        for name in rows[1]
        if "texture" in name
        or name == "circularity"
        or (name.endswith(("skewness", "kurtosis")) and "cytoplasm" not in name)
    }
    assert empty[5] == empty[8] == set()
    for name in ("summary.json", "objects.geojson"):
        json.loads(awkward.file(name).read_text(), parse_constant=pytest.fail)


def test_the_same_bytes_for_any_tiling_rank_count_and_device(awkward, tmp_path):
    for size, ranks, devices in [(256, 0, "opencl"), (131, 2, "cpu")]:
        layout = ("--tile-size", size, "--devices", devices)
        assert (
            measure(tmp_path / devices, LABELS, *EVERYTHING, *layout, launcher=mpirun(ranks)).data() == awkward.data()
        )


def test_any_pipeline_can_add_the_features(tissue_slide, tmp_path):
    more = [
        "ring, in: nuclei, width: 4um, out: rim",
        "shape_features, in: rim",
        "pixel_stats, in: [rim, eosin]",
        "classify, in: [rim, eosin]",
        "texture_features, in: [nuclei, hematoxylin]",
        "wavelet_energy, in: [rim, hematoxylin], levels: 4",
    ]
    steps = "".join(f"      - {{op: {step}}}\n" for step in more)
    (tmp_path / "p.yaml").write_text(slidemill("pipelines", "classic").stdout.replace("outputs:", steps + "outputs:"))
    whole = run(tmp_path / "p.yaml", tissue_slide, tmp_path / "whole")
    assert run(tmp_path / "p.yaml", tissue_slide, tmp_path / "cut", "--tile-size", 600).data() == whole.data()
    assert {"rim_area_um2", "rim_eosin_class", "hematoxylin_texture_imc2"} < read_csv(whole.file("objects.csv"))[
        0
    ].keys()


def test_the_features_are_those_of_their_peers(awkward, tmp_path):
    (tmp_path / "gray.yaml").write_text("{stages: [{steps: [{op: grayscale, out: gray}]}], outputs: {image: gray}}")
    written = run(tmp_path / "gray.yaml", awkward.folder.parent / "a.tif", tmp_path / "out").file("image.tif")
    gray = tifffile.imread(written, key=0)[..., 0]
    padded = np.pad(gray.astype(float), ((16, 20), (16, 20)), "edge")
    energies = [sum(band**2 for band in bands) for _, bands in reversed(pywt.swt2(padded, "haar", 3))]
    energies = [energy[16 - half : -20 - half, 16 - half : -20 - half] for energy, half in zip(energies, (1, 2, 4))]
    to_any = ndimage.distance_transform_edt(LABELS == 0)
    rings = 0
    for number, row in list(by_source(awkward).items())[::3]:
        inside = number == LABELS
        if inside.sum() < 9 or number in (5, 8):
            continue
        values = gray[inside].astype(float)
        expected = {
            "gray_mean": values.mean(),
            "gray_median": np.median(values),
            "gray_std": values.std(),
            "gray_skewness": stats.skew(values),
            "gray_kurtosis": stats.kurtosis(values),
            "gray_entropy": shannon_entropy(values),
        }
        pairs = graycomatrix(np.where(inside, gray // 8, 32), [1], np.arange(4) * np.pi / 4, 33, symmetric=True)
        matrix = pairs[:32, :32].sum(3, keepdims=True)
        for name in ("ASM", "contrast", "correlation", "homogeneity"):
            expected[f"gray_texture_{name.lower()}"] = graycoprops(matrix, name).item()
        expected["gray_texture_entropy"] = stats.entropy(matrix.ravel(), base=2)
        expected |= {f"gray_wavelet_energy_{i + 1}": energy[inside].mean() for i, energy in enumerate(energies)}
        to_own, to_others = (ndimage.distance_transform_edt(~mask) for mask in (inside, (LABELS > 0) & ~inside))
        ring = (to_own == to_any) & (to_own > 0) & (to_own <= 6)
        if ring.any() and not (to_own == to_others)[ring].any():  # SciPy has no rule for ties
            expected |= {"cytoplasm_gray_mean": gray[ring].mean(), "cytoplasm_gray_std": gray[ring].std()}
            rings += 1
        assert {name: float(row[name]) for name in expected} == printed(expected)
    assert rings > 10


@pytest.mark.parametrize(
    "save",
    [
        lambda path, labels: Image.fromarray(labels.astype(np.uint8)).save(path, "PNG"),
        lambda path, labels: Image.fromarray(labels.astype(np.uint16)).save(path, "PNG"),
        lambda path, labels: tifffile.imwrite(path, labels.astype(np.uint8), rowsperstrip=7),
        lambda path, labels: tifffile.imwrite(path, labels.astype(np.uint16), byteorder=">"),
        lambda path, labels: tifffile.imwrite(path, labels.astype(np.int32), compression="zlib", predictor=True),
        lambda path, labels: tifffile.imwrite(path, labels.astype(np.int64)),
        lambda path, labels: tifffile.imwrite(path, labels.astype(np.float32)),
    ],
)
@pytest.mark.parametrize("size", [(34, 24), (33, 23)])
def test_labels_of_any_type_at_a_whole_reduction(save, size, tmp_path):
    labels = np.zeros(size[::-1], int)
    labels[2:4, 3:8], labels[20:23, 30:33] = 200, 7
    save(tmp_path / "labels", labels)
    rows = by_source(measure(tmp_path, tmp_path / "labels", "--mpp", 0.5, pixels=PIXELS[:70, :100]))
    assert {number: (row["x"], row["y"], row["area_um2"]) for number, row in rows.items()} == {
        200: ("16.50", "9.00", "22.5"),
        7: ("94.50", "64.50", "20.25"),
    }


@pytest.mark.parametrize(
    ("labels", "reason"),
    [
        (LABELS[1:], "the slide's 700 x 420 pixels, or a reduction such as 350 x 210, but found 700 x 419"),
        (PIXELS, "need one channel of 8, 16 or 32 bits, but this has 3 of 8 bits"),
        (np.full((420, 700), -1, np.int16), "but found -1 at x = 0, y = 0"),
        (np.full((420, 700), 0.5, np.float32), "but found 0.5"),
    ],
)
def test_unfit_labels_fail_their_slide(labels, reason, tmp_path):
    assert reason in measure(tmp_path, labels, expect=1).row["message"]


def test_labels_are_asked_for_only_where_they_are_read(discs_yaml, tissue_slide, tmp_path):
    assert "give a label image with --labels" in run("measure", tissue_slide, tmp_path, expect=2).log
    assert "no step of classic.yaml reads" in run("classic", tissue_slide, tmp_path, "--labels", "x", expect=2).log
    (tmp_path / "p.yaml").write_text(discs_yaml.read_text().replace("discs", "labels"))
    assert (
        run(tmp_path / "p.yaml", tissue_slide, tmp_path / "own").data()
        == run(discs_yaml, tissue_slide, tmp_path / "usual").data()
    )


def test_steps_may_work_on_the_labels(awkward, tmp_path):
    (tmp_path / "p.yaml").write_text(
        "{tissue: all, max_object_size: 256, stages: [{steps: [{op: area_threshold, in: labels, min: 40, out: kept}]}],"
        " outputs: {objects: kept}}"
    )
    folder = awkward.folder.parent
    results = run(
        tmp_path / "p.yaml", folder / "a.tif", tmp_path / "out", "--labels", folder / "labels.tif", "--tile-size", 100
    )
    assert by_source(results).keys() == {number for number, one in regions_of(LABELS).items() if one.area >= 40} - {
        5,
        8,
    }


def test_a_large_label_belongs_to_the_region_of_its_centroid(tmp_path):
    corners = [[420, 360], [440, 360], [440, 375], [420, 375], [420, 360]]
    (tmp_path / "r.json").write_text(json.dumps({"type": "Polygon", "coordinates": [corners]}))
    rows = by_source(measure(tmp_path, LABELS, "--roi", tmp_path / "r.json", "--tile-size", 128))
    assert 5 in rows and 8 not in rows


@pytest.mark.heavy
def test_more_labels_than_16_bits_hold(tmp_path):
    labels = np.random.default_rng(1).permutation(210 * 350).reshape(210, 350).astype(np.uint32) + 1
    results = measure(tmp_path, labels, "--write", "table", "--tile-size", 200)
    ids = subprocess.check_output(["cut", "-d,", "-f4", results.file("objects.csv")], text=True).split()[1:]
    assert list(map(int, ids)) == labels.ravel().tolist()


@pytest.mark.heavy
def test_the_labelled_fields(shared, tmp_path):
    folder = shared / "data/nuclei"
    rows = run("measure", folder / "manifest.csv", tmp_path).rows
    assert len(rows) == 30
    for row in rows:
        numbers = [int(one["source_id"]) for one in read_csv(tmp_path / row["id"] / "objects.csv")]
        assert sorted(numbers) == np.unique(Image.open(folder / row["labels"]))[1:].tolist()
