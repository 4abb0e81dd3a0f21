#!/usr/bin/python3
"""The accuracy of the built-in pipelines on labelled fields. docs/reference/nuclei.md has the figures.

outlines      The mean AJI on MoNuSeg, CPM-17 and CoNSeP, and on MoNuSeg with other staining and compression.
scales        The count and the median area in the same tissue at seven scales.
classes       Cell types on CoNSeP, CRCHisto and MoNuSAC, and in the epithelium of a slide of skin.
ki67          The positive share on BCData.
membranes     The scores of real HER2 fields, and the lymphocytes that are found within stained membranes.
compartments  The Dice of the epithelium on GlaS.
fluorescence  The mean AJI on the fields of S-BSST265 that were left out.

--left-out adds the patients and organs that training/open_sets.py has kept from the network.
"""

import argparse
import csv
import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from harness import SHARED, SLIDEMILL, output_of, start
from numpy.typing import NDArray

Image = NDArray[np.uint8]
Field = tuple[Image, Image, float]  # pixels, labels, microns per pixel
Change = Callable[[Image, Image, float], Field]


def stained(factor: float) -> Change:
    return lambda image, labels, mpp: ((255 * (image / 255) ** factor).round().astype(np.uint8), labels, mpp)


def resampled(wanted: float) -> Change:
    def change(image: Image, labels: Image, mpp: float) -> Field:
        size = [round(side * mpp / wanted) for side in labels.shape[::-1]]
        smooth = cv2.INTER_AREA if wanted > mpp else cv2.INTER_CUBIC
        exact = cv2.INTER_NEAREST_EXACT
        return cv2.resize(image, size, interpolation=smooth), cv2.resize(labels, size, interpolation=exact), wanted

    return change


def as_jpeg(image: Image, labels: Image, mpp: float) -> Field:
    return cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 50])[1], cv2.IMREAD_COLOR), labels, mpp


MONUSEG = SHARED / "data/nuclei/manifest.csv"
CONSEP, CPM17, CRCHISTO, MONUSAC, BCDATA, GLAS = (
    SHARED / f"data/labelled/{name}/manifest.csv"
    for name in ("consep", "cpm17", "crchisto", "monusac", "bcdata", "glas")
)
SKIN = SHARED / "data/slides/CMU-1-Small-Region.svs"
SKIN_EPITHELIUM = SHARED / "data/regions/CMU-1-epithelium.geojson"
CHANGES = {"density x 0.7": stained(0.7), "density x 1.3": stained(1.3), "JPEG at 50": as_jpeg}
SCALES = (0.23, 0.25, 0.33, 0.34, 0.4, 0.46, 0.5)


def rows_of(table: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(table.read_text().splitlines()))


def altered(manifest: Path, change: Change, folder: Path) -> Path:
    lines = ["path,mpp,labels"]
    for i, row in enumerate(rows_of(manifest)):
        image, labels = (
            cv2.imread(str(manifest.parent / row[key]), cv2.IMREAD_UNCHANGED) for key in ("path", "labels")
        )
        image, labels, mpp = change(image, labels, float(row["mpp"]))
        cv2.imwrite(str(folder / f"{i}.tif"), image, [cv2.IMWRITE_TIFF_COMPRESSION, 1])
        cv2.imwrite(str(folder / f"{i}.png"), labels)
        lines.append(f"{i}.tif,{mpp},{i}.png")
    (folder / "manifest.csv").write_text("\n".join(lines))
    return folder / "manifest.csv"


def evaluate(pipeline: str, manifest: Path, *flags: str) -> dict[str, Any]:
    return dict(json.loads(output_of([SLIDEMILL, "evaluate", pipeline, manifest, "--json", *flags])))


def print_outlines(folder: Path, left_out: Path | None, pipelines: list[str]) -> None:
    def print_row(name: str, manifest: Path) -> None:
        print(f"{name:<20}" + "".join(f"{evaluate(one, manifest)['mean']['aji']:12.4f}" for one in pipelines))

    print(f"{'':<20}" + "".join(f"{one:>12}" for one in pipelines))
    if left_out:
        print_row("NuInsSeg, left out", left_out / "left-out-nuinsseg.csv")
    print_row("CoNSeP", CONSEP)
    print_row("CPM-17", CPM17)
    print_row("MoNuSeg", MONUSEG)
    for name, change in CHANGES.items():
        print_row(f"  {name}", altered(MONUSEG, change, folder))


def print_scales(folder: Path, pipelines: list[str]) -> None:
    """Each figure is given as its deviation from the mean over the scales."""
    figures: dict[str, list[float]] = {}
    for mpp in SCALES:
        manifest = altered(MONUSEG, resampled(mpp), folder)
        for pipeline in pipelines:
            out = folder / f"{pipeline}-{mpp}"
            start([SLIDEMILL, "run", pipeline, manifest, "-o", out, "--write", "table"], quiet=True).wait()
            areas = [float(row["area_um2"]) for table in out.glob("*/objects.csv") for row in rows_of(table)]
            figures.setdefault(f"{pipeline}, count", []).append(len(areas))
            figures.setdefault(f"{pipeline}, median area", []).append(float(np.median(areas)))
    print(f"{'':<24}{'mean':>9}" + "".join(f"{mpp:>8}" for mpp in SCALES))
    for name, values in figures.items():
        mean = np.mean(values)
        print(f"{name:<24}{mean:9.1f}" + "".join(f"{value / mean - 1:+8.1%}" for value in values))


def print_marks(title: str, report: dict[str, Any]) -> None:
    classes = report["classes"]
    print(f"{title}: found {classes['found']:.3f}, balanced accuracy {classes['balanced_accuracy']:.3f}")
    for name, one in classes["by_class"].items():
        if one["correct"] is not None:
            parts = (f"{key} {one[key]:.3f}" for key in ("found", "correct", "share_error"))
            print(f"  {name:<12}{one['marked']:6} marked,", ", ".join(parts))


def slides_of(pipeline: str, source: Path, out: Path, *flags: str | Path) -> list[dict[str, str]]:
    start([SLIDEMILL, "run", pipeline, source, "-o", out, *flags], quiet=True).wait()
    return rows_of(out / "slides.csv")


def print_classes(folder: Path, left_out: Path | None) -> None:
    if left_out:
        print_marks("NuCLS, left out", evaluate("cells", left_out / "left-out-nucls.csv"))
    print_marks("CoNSeP", evaluate("cells", CONSEP, "--rename", "inflammatory=lymphoid,spindle=stromal"))
    print_marks("CRCHisto", evaluate("cells", CRCHISTO))
    print_marks("MoNuSAC", evaluate("cells", MONUSAC))
    (skin,) = slides_of("cells", SKIN, folder, "--roi", SKIN_EPITHELIUM)
    print(f"Skin: {float(skin['share_epithelial']):.3f} of {skin['objects']} nuclei in the epithelium are epithelial")


def print_ki67(folder: Path) -> None:
    """BCData has points on tumour cells alone."""
    for pipeline in ("cells-ihc", "ihc"):
        print_marks(pipeline, evaluate(pipeline, BCDATA))
    marks = [[point["class"] for point in rows_of(BCDATA.parent / row["points"])] for row in rows_of(BCDATA)]
    slides = slides_of("cells-ihc", BCDATA, folder)
    for figure in ("positive_share", "epithelial_positive_share"):
        errors = [float(row.get(figure) or 0) - one.count("positive") / len(one) for row, one in zip(slides, marks)]
        print(f"cells-ihc, {figure}: mean error {np.mean(np.abs(errors)):.3f}, bias {np.mean(errors):+.3f}")


def print_membranes(folder: Path) -> None:
    for row in slides_of("cells-membrane", SHARED / "data/labelled/her2/manifest.csv", folder / "her2"):
        shares = " ".join(f"{float(row[f'membrane_share_{grade}'] or 'nan'):.2f}" for grade in range(4))
        print(f"{row['id']:<14}{row['score']:<3} scored {row['membrane_score']:<3} from the shares {shares}")
    manifest, found = SHARED / "data/labelled/nuclick-ihc/manifest.csv", []
    for row, slide in zip(rows_of(manifest), slides_of("cells-membrane", manifest, folder / "nuclick")):
        labels = cv2.imread(str(manifest.parent / row["labels"]), cv2.IMREAD_UNCHANGED)
        cells = rows_of(folder / "nuclick" / slide["id"] / "objects.csv")
        hit = {labels[int(float(cell["y"])), int(float(cell["x"]))] for cell in cells}
        found += [label in hit for label in np.unique(labels[labels > 0])]
    print(f"NuClick: {np.mean(found):.3f} of {len(found)} outlined lymphocytes hold a nucleus's centroid")


def print_compartments(folder: Path, left_out: Path | None) -> None:
    lines = ["path,mpp,regions"]
    for i, row in enumerate(rows_of(GLAS)):
        is_gland = cv2.imread(str(GLAS.parent / row["labels"]), cv2.IMREAD_UNCHANGED) > 0
        cv2.imwrite(str(folder / f"{i}.png"), is_gland.astype(np.uint8))
        lines.append(f"{GLAS.parent / row['path']},{row['mpp']},{i}.png")
    (folder / "glas.csv").write_text("\n".join(lines))
    (folder / "regions.csv").write_text("value,class\n0,stroma\n1,epithelium\n")
    others = [left_out / f"left-out-{name}.csv" for name in ("wsss4luad", "ebhi")] if left_out else []
    for manifest in [*others, folder / "glas.csv"]:
        print(f"{manifest.stem:<20}{evaluate('compartments', manifest)['regions']['epithelium']['dice']:.3f}")


def print_fluorescence(left_out: Path) -> None:
    manifest = left_out / "left-out-bsst265.csv"
    scores = [one["aji"] for one in evaluate("cells-fluorescence", manifest)["images"]]
    of_tissue = [score for score, row in zip(scores, rows_of(manifest)) if "tissue" in row["organ"]]
    for title, some in (("tissue", of_tissue), ("all", scores)):
        print(f"{title:<8}{len(some):3} fields, mean {np.mean(some):.3f}, from {min(some):.3f} to {max(some):.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "what", choices=["outlines", "scales", "classes", "ki67", "membranes", "compartments", "fluorescence"]
    )
    parser.add_argument("--left-out", type=Path, help="the folder that training/open_sets.py has written")
    parser.add_argument(
        "--pipelines", nargs="+", default=["cells", "nuclei", "classic"], help="for outlines and scales"
    )
    options = parser.parse_args()
    if options.what == "fluorescence" and options.left_out is None:
        parser.error("fluorescence needs --left-out")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        reports: dict[str, Callable[[], None]] = {
            "outlines": lambda: print_outlines(scratch, options.left_out, options.pipelines),
            "scales": lambda: print_scales(scratch, options.pipelines),
            "classes": lambda: print_classes(scratch, options.left_out),
            "ki67": lambda: print_ki67(scratch),
            "membranes": lambda: print_membranes(scratch),
            "compartments": lambda: print_compartments(scratch, options.left_out),
            "fluorescence": lambda: print_fluorescence(options.left_out),
        }
        reports[options.what]()
