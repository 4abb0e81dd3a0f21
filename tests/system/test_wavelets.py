"""Mallat's transform against its matrix and against PyWavelets, and what the wavelet pipelines make of slides."""

import json
import subprocess

import drawing
import numpy as np
import openslide
import pytest
import pywt
import tifffile
from program import ENVIRONMENT, SLIDEMILL, run
from skimage.metrics import peak_signal_noise_ratio
from skimage.restoration import denoise_wavelet

NAMES = ["haar", *(f"db{n}" for n in range(1, 11)), *(f"sym{n}" for n in range(2, 11))]
NAMES += [f"coif{n}" for n in range(1, 6)]
TOLERANCE = 1e-5 * 255


def by_matrix(signal, name):
    """The low and the high half of each row."""
    h = np.array(pywt.Wavelet(name).rec_lo)
    length = signal.shape[1]
    matrix = np.zeros((length, length))
    for i in range(0, length, 2):
        for k in range(len(h)):
            matrix[i, (i + k) % length] += h[k]
            matrix[i + 1, (i + k) % length] += (-1) ** k * h[-1 - k]
    both = signal @ matrix.T
    return both[:, ::2], both[:, 1::2]


def by_pywavelets(signal, name):
    return pywt.dwt(np.roll(signal, 1 - pywt.Wavelet(name).rec_len // 2, 1), name, "periodization")


def decompose(split, signal, name, levels, dimensions):
    bands = []
    for _ in range(levels):
        halves = [signal] if dimensions == 1 else [half.T for half in split(signal.T, name)]
        signal, *details = [band for half in halves for band in split(half, name)]
        bands += details
    return np.concatenate([band.ravel() for band in [*bands, signal]])


def transform(signal, name, levels, dimensions, device):
    command = [SLIDEMILL.parent / "tests/transform", name, levels, dimensions, *signal.shape[::-1], device]
    output = subprocess.check_output(list(map(str, command)), input=signal.astype("f4").tobytes(), env=ENVIRONMENT)
    return np.frombuffer(output, "f4").reshape(2, -1)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("shape", "levels", "dimensions"), [((3, 64), 6, 1), ((16, 176), 4, 2)])
def test_the_transform(name, shape, levels, dimensions):
    signal = np.random.default_rng(1).integers(0, 256, shape).astype(float)
    bands, back = ours = transform(signal, name, levels, dimensions, "cpu")
    for split in (by_matrix, by_pywavelets):
        assert np.abs(bands - decompose(split, signal, name, levels, dimensions)).max() < TOLERANCE
    assert np.abs(back - signal.ravel()).max() < TOLERANCE
    assert np.square(bands, dtype=float).sum() == pytest.approx(np.square(signal).sum(), rel=1e-5)
    if name in ("haar", "db4", "coif5"):
        assert np.array_equal(transform(signal, name, levels, dimensions, "opencl"), ours)


def write(path, pixels):
    tifffile.imwrite(path, pixels, tile=(256, 256))
    return path


def summary_of(results):
    return json.loads(results.file("summary.json").read_text())


@pytest.mark.heavy
def test_denoise_is_as_good_as_scikit_image(shared, tmp_path):
    slide = openslide.OpenSlide(str(shared / "data/slides/CMU-1-Small-Region.svs"))
    clean = np.asarray(slide.read_region((0, 0), 0, slide.dimensions))[..., :3]
    noisy = (clean + np.random.default_rng(1).normal(0, 15, clean.shape)).round().clip(0, 255).astype(np.uint8)
    results = run("denoise", write(tmp_path / "noisy.tif", noisy), tmp_path / "out")
    theirs = (255 * denoise_wavelet(noisy, wavelet="db4", wavelet_levels=3, channel_axis=-1)).round().astype(np.uint8)
    scores = [peak_signal_noise_ratio(clean, image) for image in (tifffile.imread(results.file("image.tif")), theirs)]
    print(f"PSNR {scores[0]:.2f} dB, and {scores[1]:.2f} by scikit-image")
    assert scores[0] >= scores[1] - 0.1


def test_the_survey_finds_the_noise_of_each_channel(tmp_path):
    noisy = np.random.default_rng(1).normal(128, (4, 9, 20), (600, 600, 3)).round().astype(np.uint8)
    results = run("denoise", write(tmp_path / "noise.tif", noisy), tmp_path / "out")
    assert list(summary_of(results)["surveyed"].values()) == pytest.approx([4, 9, 20], rel=0.02)
    assert (tifffile.imread(results.file("image.tif")).std((0, 1)) < np.array([4, 9, 20]) / 5).all()


def test_the_summary_has_the_energy_of_each_level(tmp_path):
    pixels = drawing.tissue(512, 384, seed=1)
    flags = ("--set", "compact.wavelet=haar", "--set", "compact.energy=0", "--tile-size", 256)
    figures = summary_of(run("compress", write(tmp_path / "a.tif", pixels), tmp_path / "out", *flags))["steps"][
        "compact"
    ]
    approximation, *details = pywt.wavedec2(pixels.astype(float), "haar", level=3, axes=(0, 1))
    total = np.square(pixels, dtype=float).sum()
    assert figures["energy"] == pytest.approx(total, rel=1e-4)
    assert figures["approximation_energy_share"] == pytest.approx(np.square(approximation).sum() / total, rel=1e-4)
    shares = [np.square(level).sum() / total for level in reversed(details)]
    assert figures["detail_energy_share_by_level"] == pytest.approx(shares, rel=5e-3)
    assert figures["coefficients_kept_share"] == 1 / 64


def test_a_filter_can_be_spelt_out_and_all_the_energy_loses_nothing(tmp_path):
    pixels = drawing.tissue(300, 201, seed=1)
    flags = ("--set", f"compact.wavelet={pywt.Wavelet('db12').rec_lo}", "--set", "compact.energy=1")
    results = run("compress", write(tmp_path / "a.tif", pixels), tmp_path / "out", *flags)
    assert np.array_equal(tifffile.imread(results.file("image.tif")), pixels)
    assert summary_of(results)["image"]["psnr_db"] is None


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        ("op: unsharp_mask, size: 4", "size must be odd"),
        ("op: unsharp_mask, sigma: -1", 'sigma cannot be "-1"'),
        ("op: wavelet_denoise, wavelet: [0.5, 0.5, 0.5, 0.5]", "not orthogonal: its product with itself, shifted by 2"),
        ("op: wavelet_denoise, wavelet: [0.7071068, -0.7071068]", "not a low-pass"),
        ("op: wavelet_detail, wavelet: [1, 0, 0]", "even number of taps"),
        ("op: wavelet_compress, levels: 8", "a block of 128 pixels cannot hold 8 levels"),
    ],
)
def test_a_bad_step_is_refused_with_its_line(step, reason, tmp_path):
    (tmp_path / "p.yaml").write_text(f"stages:\n- steps:\n  - {{{step}, out: a}}\noutputs: {{image: a}}\n")
    log = run(tmp_path / "p.yaml", "none.tif", tmp_path / "out", expect=2).log
    assert "p.yaml:3: " in log
    assert reason in log
