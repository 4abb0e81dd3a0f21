"""measure-channels beside scikit-image's regionprops_table, on one core: 40 channels of 16 bits, and of reals."""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import tifffile
from harness import ONE_CORE, SLIDEMILL, make_slide, measure, print_medians
from scipy import ndimage
from skimage.measure import regionprops_table

SIDE, CHANNELS = 4096, 40


def make_files(folder: Path, kind: str) -> None:
    """The labels are those of dense real tissue, and the channels are noise."""
    measure([SLIDEMILL, "run", "nuclei", make_slide(folder, SIDE, 0.5), "-o", folder, "--write", "labels"], quiet=True)
    tifffile.imwrite(folder / "labels.tif", tifffile.imread(next(folder.glob("*/labels.tif")), key=0), tile=(512, 512))
    whole = np.random.default_rng(1).integers(0, 1 << 16, (CHANNELS, SIDE, SIDE), np.uint16)
    values = whole / np.float32(977) - np.float32(1) if kind == "reals" else whole
    metadata = {"axes": "CYX", "PhysicalSizeX": 0.5, "Channel": {"Name": [f"M{i}" for i in range(CHANNELS)]}}
    tifffile.imwrite(folder / "a.ome.tif", values, tile=(512, 512), metadata=metadata)


def measure_with_scikit_image(folder: Path) -> None:
    """It takes only the three statistics that are built in, where we also give the median, deviation and shape."""
    values = np.moveaxis(tifffile.imread(folder / "a.ome.tif"), 0, -1)
    properties = ["centroid", "area", "intensity_mean", "intensity_min", "intensity_max"]
    table = regionprops_table(tifffile.imread(folder / "labels.tif"), values, properties)
    pd.DataFrame(table).to_csv(folder / "theirs.csv", float_format="%.6g")


def compare_with_scipy(folder: Path) -> None:
    ours = pd.read_csv(folder / "out/a.ome/objects.csv")
    labels = tifffile.imread(folder / "labels.tif")
    for channel in (0, CHANNELS - 1):
        values = tifffile.imread(folder / "a.ome.tif", key=channel)[labels > 0].astype(float)
        for ending, name in {"mean": "mean", "median": "median", "max": "maximum", "std": "standard_deviation"}.items():
            theirs = getattr(ndimage, name)(values, labels[labels > 0], np.unique(labels)[1:])
            np.testing.assert_allclose(np.sort(ours[f"M{channel}_{ending}"]), np.sort(theirs), rtol=5e-6)
    print(f"{len(ours)} objects have SciPy's values")


def time_both(folder: Path) -> dict[str, float]:
    shutil.rmtree(folder / "out", ignore_errors=True)
    flags: list[str | Path] = ["--labels", folder / "labels.tif", "-o", folder / "out", "--write", "table"]
    flags += ["--memory", "400M"]
    ours = measure([*ONE_CORE, SLIDEMILL, "run", "measure-channels", folder / "a.ome.tif", *flags], quiet=True)
    theirs = measure([*ONE_CORE, sys.executable, __file__, "measure", folder])
    return {"seconds": ours.seconds, "times as fast": theirs.seconds / ours.seconds, "peak MB": ours.peak_megabytes}


if __name__ == "__main__" and sys.argv[1:]:
    # A child's peak of memory counts its parent's, so the large arrays are kept out of the parent.
    if sys.argv[1] == "measure":
        measure_with_scikit_image(Path(sys.argv[2]))
    elif sys.argv[1] == "compare":
        compare_with_scipy(Path(sys.argv[2]))
    else:
        make_files(Path(sys.argv[2]), sys.argv[1])
elif __name__ == "__main__":
    for kind in ("whole", "reals"):
        with tempfile.TemporaryDirectory() as scratch:
            print(kind, flush=True)
            measure([sys.executable, __file__, kind, scratch])
            print_medians([time_both(Path(scratch)) for _ in range(3)])
            measure([sys.executable, __file__, "compare", scratch])
