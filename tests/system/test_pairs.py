"""Any two features give what arithmetic gives, or are refused before any work.

A feature is a function that changes a job and its expected results. To join, it needs only `@feature`.
"""

import itertools
import json
import resource
from contextlib import ExitStack
from dataclasses import dataclass, field

import drawing
import fluorescence
import numpy as np
import pandas as pd
import pytest
import studies
import tifffile
from object_store import serving
from program import Results, mpirun, run
from shapely.geometry import box

PIXELS = drawing.discs(480, 360)
CENTRES = set(itertools.product(range(30, 480, 60), range(30, 360, 60)))
IS_DARK = PIXELS[..., 1] < 128
MM2_OF_PIXEL = 0.25e-6
FEATURES = []


@dataclass
class Job:
    folder: object
    stack: ExitStack
    source: object = None
    find: str = "{op: grayscale, in: slide}, {op: threshold, below: 128, out: dark}"
    objects: str = "discs"
    top: dict = field(default_factory=lambda: {"resolution": "0.5um", "tissue": "all"})
    outputs: dict = field(default_factory=dict)
    flags: list = field(default_factory=lambda: ["--tile-size", 128])
    options: dict = field(default_factory=dict)
    results: str = "out"
    is_stopped: bool = False
    has_channels: bool = False

    centres: set = field(default_factory=CENTRES.copy)
    width: int = 480  # of the tissue that counts

    def pipeline(self):
        reported = self.outputs.get("objects", ["kept"])
        steps = [self.find] if self.objects == "discs" or len(reported) > 1 or "stained" in self.outputs else []
        if self.objects == "discs":
            steps += ["{op: label, in: dark, out: discs}"]
        if self.objects != "objects":
            steps += [f"{{op: shape_features, in: {self.objects}}}"]
        if self.has_channels and self.objects != "objects":
            steps += [f"{{op: channel_stats, in: {self.objects}}}"]
        if len(reported) > 1:
            steps += ["{op: dilate, in: dark, radius: 2px}, {op: label, out: wide}, {op: shape_features, in: wide}"]
        steps += [f"{{op: filter, in: {self.objects}, where: y > 0, out: kept}}"]
        lines = [f"{key}: {json.dumps(value)}" for key, value in self.top.items()]
        lines += [
            f"stages: [steps: [{', '.join(steps)}]]",
            f"outputs: {json.dumps(self.outputs | {'objects': reported})}",
        ]
        (self.folder / "p.yaml").write_text("\n".join(lines))
        return self.folder / "p.yaml"


def feature(function):
    """They are applied in the order in which they stand here."""
    FEATURES.append(function)
    return function


@feature
def channels(job):
    planes = np.stack([np.full(IS_DARK.shape, 50), 100 + 20000 * IS_DARK]).astype(np.uint16)
    job.source = fluorescence.write_ome_tiff(job.folder / "a.tif", planes, ["CD3", "DAPI"])
    job.find = "{op: dna_channel, in: slide}, {op: threshold, above: 128, out: dark}"
    job.has_channels = True


@feature
def url(job):
    job.source = f"{job.stack.enter_context(serving(job.folder)).url}/{job.source.name}"


@feature
def earlier_run(job):
    job.source = run(job.pipeline(), job.source, job.folder / "earlier").folder
    job.objects = "objects"


@feature
def labels(job):
    squares = np.add.outer(np.arange(360) // 60 * 8, np.arange(480) // 60 + 1)
    tifffile.imwrite(job.folder / "labels.tif", (squares * IS_DARK * (squares <= 40)).astype(np.uint16))
    job.flags += ["--labels", job.folder / "labels.tif"]
    job.objects, job.centres = "labels", {(x, y) for x, y in job.centres if y < 300}


@feature
def outlines(job):
    job.objects, job.centres = "labels", {(x, y) for x, y in job.centres if x > 60}
    cells = [studies.feature(box(x - 5, y - 5, x + 5, y + 5)) for x, y in job.centres]
    job.flags += ["--objects", studies.save_features(job.folder / "cells.geojson", cells)]


@feature
def regions(job):
    job.flags += ["--roi", drawing.write_boxes(job.folder / "r.geojson", {"Tumor": (0, 0, 300, 360)})]
    job.width = 300


@feature
def several_sets(job):
    job.outputs["objects"] = ["kept", "wide"]


@feature
def any_size(job):
    job.top["max_object_size"] = "any"


@feature
def stained_area(job):
    job.outputs["stained"] = "dark"


@feature
def sweep(job):
    job.flags += ["--sweep", "kept.where=y>0,y>100"]
    job.results, job.centres = "out/kept.where=y>100", {(x, y) for x, y in job.centres if y > 100}


@feature
def stop_and_resume(job):
    job.is_stopped = True


@feature
def ranks(job):
    job.options["launcher"] = mpirun(2)


# With a part of the message.
REFUSED = {"labels+outlines": "either --labels or --objects", "channels+any_size": "cannot be added up from pieces"} | {
    f"{one}+any_size": "cannot be any for a pipeline that imports" for one in ("earlier_run", "labels", "outlines")
}


@pytest.mark.heavy
@pytest.mark.parametrize(
    "pair", itertools.combinations(FEATURES, 2), ids=lambda pair: "+".join(one.__name__ for one in pair)
)
def test_two_features_together(pair, tmp_path, request):
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2500, 2500))

    with ExitStack() as stack:
        job = Job(tmp_path, stack, tmp_path / "a.tif")
        drawing.write_pyramid(job.source, PIXELS)
        for one in pair:
            one(job)
        arguments = (job.pipeline(), job.source, tmp_path / "out", *job.flags)
        if reason := REFUSED.get(request.node.callspec.id):
            assert reason in run(*arguments, expect=2).log and not (tmp_path / "out/slides.csv").exists()
            return
        if job.is_stopped:
            assert "cannot write" in run(*arguments, expect=75, preexec_fn=fill_the_disk).log
        run(*arguments, **job.options)

    results = Results(tmp_path / job.results)
    table = pd.read_csv(results.file("objects.csv"))
    assert sorted(zip(table.x, table.y)) == sorted((x, y) for x, y in job.centres if x < job.width)
    assert int(results.row["objects"]) == len(table) > 0
    assert float(results.row["tissue_area_mm2"]) == pytest.approx(job.width * 360 * MM2_OF_PIXEL)
    if job.has_channels:
        assert set(zip(table.CD3_mean, table.DAPI_mean)) == {(50, 20100)}
    if "objects" in job.outputs:
        wide = pd.read_csv(results.file("objects.wide.csv"))
        assert sorted(zip(wide.x, wide.y)) == sorted((x, y) for x, y in CENTRES if x < job.width)
    if "stained" in job.outputs:
        assert float(results.row["stained_area_mm2"]) == pytest.approx(IS_DARK[:, : job.width].sum() * MM2_OF_PIXEL)
