#!/usr/bin/python3
"""Times unsharp masking, the wavelet transform and `sharpen` against OpenCV, PyWavelets and libvips.

Run it on an idle machine, after scripts/test.sh. build/bench/enhance_bench prints the paper's table.
"""

import argparse
import json
import tempfile
import timeit
from pathlib import Path

import cv2
import numpy as np
import pywt
from harness import ROOT, make_slide, output_of, print_medians, run_pipeline

QUALITY = 85


def time_tile() -> dict[str, float]:
    ours = json.loads(output_of([ROOT / "build/bench/enhance_bench", "tile"]))
    tile = np.random.default_rng(1).integers(0, 256, (4096, 4096, 3), np.uint8)
    blurred, sharp, signal = tile.copy(), tile.copy(), tile[..., 0].astype(np.float32)
    cv2.setNumThreads(0)

    def sharpen() -> None:
        cv2.addWeighted(tile, 2, cv2.GaussianBlur(tile, (3, 3), 1, blurred, 1, cv2.BORDER_REPLICATE), -1, 0, sharp)

    opencv = min(timeit.repeat(sharpen, number=1, repeat=5))
    pywavelets = min(timeit.repeat(lambda: pywt.wavedec2(signal, "db4", "periodization", 3), number=1, repeat=2))
    return {
        "unsharp mask, ms a tile": 1000 * ours["unsharp"],
        "  times as fast as the plain loop": ours["plain"] / ours["unsharp"],
        "  times as fast as OpenCV": opencv / ours["unsharp"],
        "  times a copy's time": ours["unsharp"] / ours["copy"],
        "three levels of db4, ms a plane": 1000 * ours["db4"],
        "  times as fast as PyWavelets": pywavelets / ours["db4"],
    }


def time_slide(slide: Path) -> dict[str, float]:
    """libvips reads the slide as a plain TIFF and convolves in integers, which is its fastest way."""
    bell = np.exp([-0.5, 0, -0.5])
    kernel = np.round(-1024 * np.outer(bell, bell) / bell.sum() ** 2).astype(int)
    kernel[1, 1] += 1024 - kernel.sum()
    matrix, out = slide.with_suffix(".mat"), slide.with_suffix(".vips.tif")
    matrix.write_text("3 3 1024 0\n" + "\n".join(" ".join(map(str, row)) for row in kernel) + "\n")
    source = slide.with_suffix(".tif")
    if not source.exists():
        output_of(["vips", "tiffload", slide, f"{source}[tile,bigtiff,compression=jpeg,Q={QUALITY}]"])
    target = f"{out}[tile,pyramid,bigtiff,tile-width=256,tile-height=256,compression=jpeg,Q={QUALITY}]"
    vips = timeit.timeit(lambda: output_of(["vips", "conv", source, target, matrix, "--precision=integer"]), number=1)
    ours = run_pipeline("sharpen", source, "--image-compression", f"jpeg:{QUALITY}")
    return {
        "sharpen to JPEG, seconds": ours.seconds,
        "  times as fast as vips conv": vips / ours.seconds,
        "  peak memory, MB": ours.peak_megabytes,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--side", type=int, default=32768, help="of the slide; 0 leaves it out")
    options = parser.parse_args()
    print_medians([time_tile() for _ in range(options.rounds)])
    if options.side > 0:
        with tempfile.TemporaryDirectory() as folder:
            slide = make_slide(Path(folder), options.side, 0.5)
            print_medians([time_slide(slide) for _ in range(options.rounds)])


if __name__ == "__main__":
    main()
