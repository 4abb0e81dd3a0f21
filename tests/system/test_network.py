"""The network's arithmetic at its limits, and the glass that it skips."""

import struct
import zlib

import drawing
import numpy as np
import pandas as pd
import pytest
import tifffile
from program import EVERYTHING, run


def convolve(inputs, weights, bias, shift):
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(inputs, ((0, 0), (1, 1), (1, 1))), (3, 3), (1, 2))
    return ((np.einsum("cyxij,ocij->oyx", windows, weights) + bias) >> shift).clip(0, 255)


@pytest.mark.parametrize("extreme", [127, -128])
def test_the_widest_layer_with_the_largest_sums_is_exact(extreme, tmp_path):
    """Two layers of 256 channels, which are mostly 255, feed one whose weights are nearly all the same extreme."""
    random = np.random.default_rng(1)
    pixels = random.integers(0, 256, (14, 70, 3), np.uint8)
    folded = (255 - pixels.astype(np.int64)).reshape(7, 2, 35, 2, 3).transpose(4, 1, 3, 0, 2).reshape(12, 7, 35)
    wide, last = random.integers(-128, 128, (256, 12, 3, 3)), np.full((12, 512, 3, 3), extreme)
    last[1:] = np.where(random.random(last[1:].shape) < 0.05, -1 - extreme, extreme)
    hidden = convolve(folded, wide, 400_000, 10)
    bias = 0 if extreme > 0 else 255 << 20
    expected = convolve(np.vstack([hidden, hidden]), last, bias, 20)

    def layer(sources, weights, bias, shift):
        count = len(weights)
        return (
            struct.pack(f"<{4 + 2 * count}i", 1, *sources, count, *[bias] * count, *[shift] * count)
            + weights.astype("i1").tobytes()
        )

    body = b"SMILLNET" + struct.pack("<II", 1, 2) + layer((0, -1), wide, 400_000, 10) + layer((1, 1), last, bias, 20)
    (tmp_path / "m").write_bytes(body + struct.pack("<I", zlib.crc32(body)))
    (tmp_path / "p.yaml").write_text(
        "resolution: native\nstages: [steps: [{op: network, model: m, out: maps}]]\noutputs: {image: maps}"
    )
    maps = tifffile.imread(
        run(tmp_path / "p.yaml", drawing.save(tmp_path / "a.png", pixels), tmp_path / "out").file("image.tif")
    )
    assert len(np.unique(expected)) > 8
    assert np.array_equal(maps, expected.reshape(3, 2, 2, 7, 35).transpose(3, 1, 4, 2, 0).reshape(14, 70, 3))


@pytest.mark.heavy
def test_skipping_glass_changes_no_object(tmp_path):
    pixels = drawing.field(2300, 1300, drawing.GLASS)
    pixels[50:350, 70:400], pixels[1000:, 1900:] = drawing.tissue(330, 300, 1), drawing.tissue(400, 300, 2)
    slide = drawing.write_svs(tmp_path / "a.svs", pixels)
    everywhere = run("cells", slide, tmp_path / "all", *EVERYTHING, "--set", "tissue=all")
    assert len(pd.read_csv(everywhere.file("objects.csv"))) > 150
    for name, flags in {"cpu": (), "cut": ("--tile-size", 1000), "device": ("--devices", "opencl")}.items():
        assert run("cells", slide, tmp_path / name, *EVERYTHING, *flags).data() == everywhere.data(), name
