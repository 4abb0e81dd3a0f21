"""How well the survey tells stain, blur and ink, on the labelled fields and the thumbnails in ../shared."""

import json
import tempfile
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from harness import SHARED, SLIDEMILL, measure
from scipy import ndimage

STAINS = {"nuclei": "he"} | {
    f"labelled/{name}": stain
    for stain, names in {
        "he": "nuinsseg nucls consep glas",
        "hdab": "bcdata",
        "fluorescence": "bsst265 dsb-fluorescence",
    }.items()
    for name in names.split()
}
PIPELINE = """\
stages: [{steps: [{op: grayscale}, {op: threshold, below: 1}, {op: label, out: none}]}]
outputs: {objects: none}
"""


def survey(slides: pd.DataFrame, out: Path) -> pd.DataFrame:
    out.with_suffix(".yaml").write_text(PIPELINE)
    slides[["path", "mpp"]].to_csv(out.with_suffix(".csv"), index=False)
    measure([SLIDEMILL, "run", out.with_suffix(".yaml"), out.with_suffix(".csv"), "-o", out], quiet=True)
    return pd.read_csv(out / "slides.csv")


def blur_parts(fields: pd.DataFrame, folder: Path) -> pd.DataFrame:
    """A quarter, a half or three quarters of each field, from the right, are blurred and saved as JPEG."""
    rows = []
    for i, (path, mpp) in enumerate(zip(fields.path, fields.mpp)):
        pixels = cv2.imread(path)
        share = (i % 3 + 1) / 4
        first = round((1 - share) * pixels.shape[1])
        pixels[:, first:] = cv2.GaussianBlur(pixels, (0, 0), 1.5 / mpp)[:, first:]
        cv2.imwrite(str(folder / f"{i}.jpg"), pixels, [cv2.IMWRITE_JPEG_QUALITY, 90])
        rows.append({"path": folder / f"{i}.jpg", "mpp": mpp, "share": share})
    return pd.DataFrame(rows)


def judge_fields(name: str, folder: Path) -> None:
    fields = pd.read_csv(SHARED / "data" / name / "manifest.csv")
    fields["path"] = f"{SHARED}/data/{name}/" + fields.path
    sharp = survey(fields, folder / "sharp")
    line = f"{name:<26}{len(fields):4} fields, the stain right for {(sharp.stain == STAINS[name]).mean():.3f}"
    if STAINS[name] != "fluorescence":
        parts = blur_parts(fields.iloc[:: 1 + len(fields) // 60], folder)
        errors = (survey(parts, folder / "blurred").blurred_share - parts.share).abs()
        line += f"; sharp: {(sharp.blurred_share < 0.1).mean():.3f} under 0.1, at most {sharp.blurred_share.max():.2f}"
        line += f"; blurred: {(errors <= 0.1).mean():.3f} within 0.1, at most {errors.max():.2f} off"
    print(line)


def judge_ink(path: Path, folder: Path) -> None:
    """Tissue is what is pink or purple, and more than two pixels from the ink's mask."""
    survey(pd.DataFrame({"path": [path], "mpp": [16]}), folder / "ink")
    blue, green, red = cv2.imread(str(path)).astype(int).transpose(2, 0, 1)
    marks = np.zeros(red.shape, bool)
    for y, x0, x1 in np.reshape(
        json.loads((folder / "ink" / path.stem / "layout.json").read_text())["marks"]["runs"], (-1, 3)
    ):
        marks[y, x0:x1] = True
    ink = cv2.imread(str(path.with_suffix(".ink.png")), cv2.IMREAD_GRAYSCALE) > 0
    tissue = (red > green + 12) & (blue > green) & ~ndimage.binary_dilation(ink, iterations=2)
    print(
        f"{path.stem}: {marks[ink].mean():.3f} of the ink left out, {1 - marks[tissue].mean():.3f} of the tissue kept"
    )


def main() -> None:
    for name in STAINS:
        with tempfile.TemporaryDirectory() as folder:
            judge_fields(name, Path(folder))
    for path in sorted((SHARED / "data" / "pen-marks").glob("histoqc*.jpg")):
        with tempfile.TemporaryDirectory() as folder:
            judge_ink(path, Path(folder))


if __name__ == "__main__":
    main()
