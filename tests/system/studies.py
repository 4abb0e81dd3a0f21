"""Regions and tables for the tests of a study's steps."""

import io
import json

import pandas as pd
import shapely.geometry
from program import slidemill


def feature(geometry, name=None, class_name=None, **properties):
    if name:
        properties["name"] = name
    if class_name:
        properties["classification"] = {"name": class_name}
    return {"type": "Feature", "geometry": shapely.geometry.mapping(geometry), "properties": properties}


def save_features(path, features):
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def steps_on_objects(path, *steps, output="objects"):
    lines = "".join(f"      - {step}\n" for step in steps)
    path.write_text(f"stages:\n  - steps:\n{lines}outputs: {{objects: {output}}}\n")
    return path


def table_in(folder):
    return pd.read_csv(folder / "objects.csv", float_precision="round_trip")


def summarize(out, *flags):
    return pd.read_csv(io.StringIO(slidemill("summarize", out, *flags).stdout))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
