"""The classifier of pixels beside scikit-learn's random forest on scikit-image's multiscale features.

Both learn glands against the rest on GlaS, in four folds, and run on one core. It needs python3-sklearn.
"""

import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from harness import ONE_CORE, SHARED, SLIDEMILL, measure, output_of
from numpy.typing import NDArray
from PIL import Image
from skimage.feature import multiscale_basic_features
from sklearn.ensemble import RandomForestClassifier

GLAS = SHARED / "data/labelled/glas"
MPP, FOLDS = 0.62, 4
RESOLUTION = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
PIPELINE = """\
stages: [steps: [{op: classify_pixels, in: slide, model: glands.model, class: gland, out: glands}]]
outputs: {%s: glands}
"""

Array = NDArray[Any]


def resized(image: Array, size: tuple[int, int], method: int = Image.BOX) -> Array:
    return np.asarray(Image.fromarray(image).resize(size, method))


def at_resolution(image: Array, microns: float, method: int = Image.BOX) -> Array:
    height, width = image.shape[:2]
    return resized(image, (round(width * MPP / microns), round(height * MPP / microns)), method)


def dice(found: Array, truth: Array) -> float:
    found = resized(found.astype(np.uint8), (truth.shape[1], truth.shape[0]), Image.NEAREST) > 0
    return float(2 * (found & truth).sum() / (found.sum() + truth.sum()))


def write_regions(path: Path, truth: Array) -> None:
    """Each class is drawn as strips along every fourth row."""
    features = []
    for name, mask in (("gland", truth), ("rest", ~truth)):
        strips = []
        for y in range(0, len(mask) - 4, 4):
            for x0, x1 in np.flatnonzero(np.diff(mask[y + 2], prepend=False, append=False)).reshape(-1, 2).tolist():
                strips.append([[[x0, y], [x1, y], [x1, y + 4], [x0, y + 4], [x0, y]]])
        geometry = {"type": "MultiPolygon", "coordinates": strips}
        features.append({"type": "Feature", "geometry": geometry, "properties": {"classification": {"name": name}}})
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))


def features_of(image: Array) -> Array:
    features: Array = multiscale_basic_features(image, channel_axis=-1, num_workers=1)
    return features.reshape(-1, features.shape[-1])


def fit_peer(images: list[Array], truths: list[Array], microns: float) -> RandomForestClassifier:
    """The forest is that of scikit-image's example of trainable segmentation."""
    values = np.concatenate([features_of(at_resolution(image, microns)) for image in images])
    classes = np.concatenate(
        [at_resolution(truth.astype(np.uint8), microns, Image.NEAREST).ravel() for truth in truths]
    )
    return RandomForestClassifier(50, max_depth=10, max_samples=20_000, random_state=0, n_jobs=2).fit(values, classes)


def apply_peer(forest: RandomForestClassifier, image: Array, microns: float) -> Array:
    small = at_resolution(image, microns)
    found: Array = forest.set_params(n_jobs=1).predict(features_of(small)).reshape(small.shape[:2])
    return found


def main(folder: Path) -> None:
    paths = sorted(GLAS.glob("images/*.jpg"))
    images = [np.asarray(Image.open(path)) for path in paths]
    truths = [np.asarray(Image.open(GLAS / f"labels/{path.stem}.png")) > 0 for path in paths]
    for path, truth in zip(paths, truths, strict=True):
        write_regions(folder / f"{path.stem}.geojson", truth)
    for output in ("image", "stained"):
        (folder / f"{output}.yaml").write_text(PIPELINE % output)

    scores: dict[str, list[float]] = {"slidemill": [], "scikit-learn": []}
    for fold in range(FOLDS):
        seen = [i for i in range(len(paths)) if i % FOLDS != fold]
        rows = "".join(f"{paths[i]},{MPP},{paths[i].stem}.geojson,all\n" for i in seen)
        (folder / "seen.csv").write_text("path,mpp,roi,patient\n" + rows)
        model = ("--resolution", f"{RESOLUTION}um", "-o", folder / "glands.model")
        measure([SLIDEMILL, "fit-pixels", folder / "seen.csv", *model], quiet=True)
        forest = fit_peer([images[i] for i in seen], [truths[i] for i in seen], RESOLUTION)
        for i in range(fold, len(paths), FOLDS):
            output_of([SLIDEMILL, "run", folder / "image.yaml", paths[i], "--mpp", MPP, "-o", folder / str(i), "-q"])
            scores["slidemill"].append(
                dice(tifffile.imread(folder / f"{i}/{paths[i].stem}/image.tif", key=0)[..., 0], truths[i])
            )
            scores["scikit-learn"].append(dice(apply_peer(forest, images[i], RESOLUTION), truths[i]))
    for name, of_fields in scores.items():
        print(f"{name}: a mean Dice of {np.mean(of_fields):.3f} on {len(of_fields)} fields at {RESOLUTION} um")

    mosaic = np.tile(np.vstack([np.hstack([image[:448, :560] for image in images[i::4]]) for i in range(4)]), (2, 2, 1))
    tifffile.imwrite(folder / "mosaic.tif", mosaic, tile=(256, 256))
    for round_ in range(3):
        flags = ("--mpp", MPP, "--set", "tissue=all", "-o", folder / f"timed-{round_}", "-q")
        ours = measure(
            [*ONE_CORE, SLIDEMILL, "run", folder / "stained.yaml", folder / "mosaic.tif", *flags], quiet=True
        ).seconds
        began = time.perf_counter()
        apply_peer(forest, mosaic, RESOLUTION)
        print(f"{ours:.2f} s for the whole command, which is {(time.perf_counter() - began) / ours:.1f} times as fast")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
