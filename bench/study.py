#!/usr/bin/python3
"""What a study's steps cost, and how well `fit` learns. Run it on an idle machine."""

import argparse
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import shapely.geometry
import shapely.prepared
from harness import ONE_CORE, SHARED, SLIDEMILL, Cost, make_slide, measure, output_of
from scipy import spatial
from sklearn import ensemble, linear_model, model_selection, pipeline, preprocessing


def slidemill(*arguments: str | int | Path) -> Cost:
    return measure([*ONE_CORE, SLIDEMILL, *arguments], quiet=True)


def show(name: str, cost: Cost, remark: str = "") -> None:
    print(f"{name:<44}{cost.seconds:7.1f} s{cost.peak_megabytes:6.0f} MB  {remark}", flush=True)


def draw_tumour(path: Path, side: int) -> Path:
    """A ragged outline of 2,000 corners around a quarter of the slide."""
    angles = np.linspace(0, 2 * np.pi, 2000, endpoint=False)
    radii = 0.28 * side * (1 + 0.15 * np.sin(7 * angles) + 0.05 * np.sin(31 * angles))
    outline = shapely.geometry.Polygon(side / 2 + (radii * [np.cos(angles), np.sin(angles)]).T)
    properties = {"classification": {"name": "Tumor"}}
    path.write_text(
        json.dumps({"type": "Feature", "geometry": shapely.geometry.mapping(outline), "properties": properties})
    )
    return path


def spatial_in_python(table: Path, regions: Path, out: Path) -> None:
    objects = pd.read_csv(table)
    places = objects[["x", "y"]].to_numpy()
    tree = spatial.cKDTree(places)
    objects["neighbors"] = tree.query_ball_point(places, 60, return_length=True) - 1
    objects["nearest_um"] = tree.query(places, 2)[0][:, 1] / 2
    tumour = shapely.geometry.shape(json.loads(regions.read_text())["geometry"])
    outline, inside = tumour.boundary, shapely.prepared.prep(tumour)
    points = map(shapely.geometry.Point, places)
    objects["distance_to_Tumor_um"] = [
        outline.distance(point) * (-0.5 if inside.contains(point) else 0.5) for point in points
    ]
    objects.to_csv(out, index=False)


def time_steps(folder: Path, side: int, with_peer: bool) -> dict[str, Cost]:
    found, later = folder / f"found-{side}", folder / "later"
    slide, tumour = make_slide(folder, side, 0.5), draw_tumour(folder / "tumour.geojson", side)
    costs = {"nuclei": slidemill("run", "nuclei", slide, "-o", found)}
    print(f"{pd.read_csv(found / 'slides.csv').objects[0]} objects")
    for name, flags in {"spatial": ("--roi", str(tumour)), "hotspot": ("--set", "spot.of=area_um2 > 30")}.items():
        costs[name] = slidemill("run", name, found, "-o", later, *flags)
        shutil.rmtree(later)
    costs["summarize"] = slidemill("summarize", found, "--by", "id", "--features", "area_um2")
    costs["compare"] = slidemill("compare", found, found)
    if with_peer:
        table = found / slide.stem / "objects.csv"
        costs["spatial in Python"] = measure(
            [*ONE_CORE, sys.executable, "-B", __file__, "peer", table, tumour, folder / "peer.csv"]
        )
    for name, cost in costs.items():
        show(name, cost, f"{cost.seconds / costs['nuclei'].seconds:.2f} of nuclei")
    return costs


def bench_steps(folder: Path) -> None:
    small, large = time_steps(folder, 12288, with_peer=True), time_steps(folder, 38864, with_peer=False)
    print(
        "ten times the objects:", {name: round(cost.seconds / small[name].seconds, 1) for name, cost in large.items()}
    )


def bench_outlines(folder: Path) -> None:
    slide = make_slide(folder, 19200, 0.5)
    output_of([SLIDEMILL, "run", "nuclei", slide, "-o", folder / "a", "-q"])
    outlines = folder / "a" / slide.stem / "objects.geojson"
    cost = slidemill("run", "measure", slide, "-o", folder / "b", "--objects", outlines, "--write", "table")
    found, measured = (pd.read_csv(folder / out / slide.stem / "objects.csv", usecols=["area_um2"]) for out in "ab")
    show(f"measure, {len(found)} outlines", cost, "the same areas" if found.equals(measured) else "OTHER AREAS")


def bench_cohort(folder: Path) -> None:
    """One slide's results stand for all, through hard links, so they are read from the page cache."""
    slide, out = make_slide(folder, 8600, 0.5), folder / "out"
    output_of([SLIDEMILL, "run", "cells", slide, "-o", out, "--write", "parquet", "-q"])
    for i in range(1000):
        shutil.copytree(out / slide.stem, out / f"s{i}", copy_function=os.link)
    shutil.rmtree(out / slide.stem)
    rows = pd.concat([pd.read_csv(out / "slides.csv")] * 1000)
    rows.assign(id=[f"s{i}" for i in range(1000)], patient=np.arange(1000) // 2, site="all").to_csv(
        out / "slides.csv", index=False
    )
    for key in ("patient", "site"):
        cost = measure(
            [SLIDEMILL, "summarize", out, "--by", key, "--features", "area_um2,hematoxylin_mean"], quiet=True
        )
        show(f"summarize {rows.objects.sum()} objects by {key}", cost)
    pd.DataFrame({"patient": range(500), "months": 1}).to_csv(folder / "clinic.csv", index=False)
    flags: list[str | Path] = ["--by", "patient", "--across", "compartment,cell_type", "--with", folder / "clinic.csv"]
    show("across two keys", measure([SLIDEMILL, "summarize", out, *flags, "--features", "area_um2"], quiet=True))


def bench_fit(folder: Path) -> None:
    """The annotators' outlines are measured, and each gets its class through a point on its centroid."""
    data = (SHARED / "data/labelled/nucls").resolve()
    fields = pd.read_csv(data / "manifest.csv")
    ids = [Path(path).stem for path in fields.path]
    manifest = {"path": [data / path for path in fields.path], "labels": [data / path for path in fields.labels]}
    pd.DataFrame(
        manifest | {"mpp": fields.mpp, "patient": fields.group, "drawn": [f"{one}.geojson" for one in ids]}
    ).to_csv(folder / "m.csv", index=False)
    output_of([SLIDEMILL, "run", "measure", folder / "m.csv", "-o", folder / "out", "--write", "table", "-q"])
    tables = []
    for one, field in zip(ids, fields.itertuples()):
        classes = pd.read_csv(data / field.classes).query(
            "shape == 'outline' and super_class in ['tumor_any', 'sTIL', 'nonTIL_stromal']"
        )
        table = pd.read_csv(folder / "out" / one / "objects.csv").merge(
            classes[["id", "super_class"]], left_on="source_id", right_on="id"
        )
        points = [
            {
                "type": "Feature",
                "geometry": {"type": "Point", "coordinates": [row.x, row.y]},
                "properties": {"classification": row.super_class},
            }
            for row in table.itertuples()
        ]
        (folder / f"{one}.geojson").write_text(json.dumps(points))
        tables.append(table.assign(patient=field.group))
    report = json.loads(
        output_of([SLIDEMILL, "fit", folder / "out", "--annotations", "drawn", "-o", folder / "m.model", "--json"])
    )
    objects = pd.concat(tables).dropna(subset=report["features"])
    print(f"{len(objects)} objects of {report['groups']} patients, {len(report['features'])} features")
    print(f"fit: {report['accuracy']:.3f}, balanced {report['balanced_accuracy']:.3f}")
    folds = model_selection.PredefinedSplit(pd.factorize(objects.patient, sort=True)[0] % 5)
    peers = {
        "random forest": ensemble.RandomForestClassifier(random_state=0, n_jobs=-1),
        "logistic regression": pipeline.make_pipeline(
            preprocessing.StandardScaler(), linear_model.LogisticRegression(max_iter=2000)
        ),
    }
    for name, peer in peers.items():
        right = (
            model_selection.cross_val_predict(peer, objects[report["features"]], objects.super_class, cv=folds)
            == objects.super_class
        )
        balanced = right.groupby(objects.super_class).mean().mean()
        print(f"scikit-learn's {name}: {right.mean():.3f}, balanced {balanced:.3f}")


if __name__ == "__main__":
    benches = {"steps": bench_steps, "outlines": bench_outlines, "cohort": bench_cohort, "fit": bench_fit}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=[*benches, "peer"])
    parser.add_argument("files", type=Path, nargs="*", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.what == "peer":
        spatial_in_python(*options.files)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            benches[options.what](Path(scratch))
