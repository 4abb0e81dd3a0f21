"""The wheel, which scripts/test.sh has built, and its Python package."""

import _thread
import io
import json
import os
import shutil
import subprocess
import sys
import threading

import anndata
import drawing
import fluorescence
import h5py
import nbclient
import nbformat
import numpy as np
import pandas as pd
import pytest
import slidemill
import tifffile
from program import ENVIRONMENT, ROOT, mpirun, run, wait_until
from program import slidemill as command

pytestmark = pytest.mark.heavy

WAITING_MODULE = """\
import os, time
def wait(pixels, mpp):
    open("called", "w").close()
    while not os.path.exists("go"):
        time.sleep(0.02)
    return (pixels[..., 0] < 128).astype(int)
"""
WAITING_PIPELINE = 'stages: [{steps: [{op: python, call: "waiting:wait", out: found}]}]\noutputs: {objects: found}'


def assert_same_table(found, path):
    expected = pd.read_csv(path, float_precision="round_trip")
    plain = found.apply(lambda column: column.astype(object) if column.dtype == "category" else column)
    pd.testing.assert_frame_equal(plain, expected, check_dtype=False, check_exact=True)


@pytest.mark.parametrize(("pipeline", "mpp"), [("cells", 0.5), ("ihc", 0.25)])
def test_analyze_run_and_the_command_agree(pipeline, mpp, tmp_path):
    pixels = drawing.tissue(601, 403, seed=5)
    image = drawing.save(tmp_path / "a.png", pixels)
    direct = run(pipeline, image, tmp_path / "direct", "--mpp", mpp, "--write", "table,labels")
    study = slidemill.run(pipeline, image, tmp_path / "out", mpp=mpp, write=["parquet"], memory="4G")
    view = np.dstack([pixels, pixels])[::-1].copy()[::-1, :, :3]
    found = slidemill.analyze(pipeline, view, mpp=mpp)
    assert not view.flags.contiguous and len(found.objects) > 20
    assert_same_table(found.objects, direct.file("objects.csv"))
    assert_same_table(study["a"].objects, direct.file("objects.csv"))
    labels = tifffile.imread(direct.file("labels.tif")).repeat(0.5 / mpp, 0).repeat(0.5 / mpp, 1)
    assert np.array_equal(found.labels, labels[:403, :601])


def test_markers_are_the_variables_of_anndata(tmp_path):
    slide = fluorescence.write_ome_tiff(tmp_path / "a.tif", fluorescence.cells()[0])
    cells = slidemill.run("cells-fluorescence", slide, tmp_path / "out")["a"]
    data = cells.to_anndata()
    assert list(data.var_names) == fluorescence.NAMES and data.obsm["spatial"].shape == (len(cells.objects), 2)
    np.testing.assert_allclose(data.X[:, 1], cells.objects.DAPI_mean, rtol=1e-6)
    np.testing.assert_allclose(data.layers["cytoplasm"][:, 0], cells.objects.cytoplasm_CD3_mean, rtol=1e-6)


def test_a_cohort_in_anndata_can_be_stored_whatever_its_channels_are_called(tmp_path):
    for name, marker in {"a": "CD3/CD8", "b": "CD20"}.items():
        fluorescence.write_ome_tiff(tmp_path / f"{name}.tif", fluorescence.cells()[0][:2], [marker, "DAPI"])
    (tmp_path / "t.csv").write_text("id,patient,x\na,007,1\nb,P2,2\n")
    study = slidemill.run("cells-fluorescence", tmp_path, tmp_path / "out", with_=tmp_path / "t.csv")
    study.to_anndata().write_zarr(tmp_path / "cohort.zarr")
    data, first = anndata.read_zarr(tmp_path / "cohort.zarr"), study["a"].objects
    assert list(data.obs_names[: len(first)]) == [f"a:{id}" for id in first.id]
    assert set(zip(data.obs.slide, data.obs.patient, data.obs.slide_x)) == {("a", "007", 1), ("b", "P2", 2)}
    values = data[:, "CD3/CD8"].X.ravel()
    assert np.allclose(values[: len(first)], first["CD3/CD8_mean"]) and np.isnan(values[len(first) :]).all()
    assert not any("/" in name for name in study["a"].to_anndata("area_um2").obs)
    assert list(study.summarize("x", across="patient"))[2] == "007.objects"


def test_a_study_as_pandas_geopandas_and_anndata(cohort):
    study = slidemill.open(cohort)
    assert list(study.slides.status) == ["ok", "ok", "ok", "no_tissue", "failed"]
    assert list(study.slides.arm) == ["=x", "y, z", "=x", "", "=x"]
    assert list(study.slides) == list(pd.read_csv(cohort / "slides.csv"))
    assert list(study) == ["a", "b", "c", "glass"] and len(study["glass"].to_geopandas()) == 0
    printed = command("summarize", cohort, "--by", "patient", "--features", "area_um2").stdout
    expected = pd.read_csv(io.StringIO(printed)).select_dtypes("number").dropna(axis=1, how="all")
    pd.testing.assert_frame_equal(study.summarize(by=["patient"], features="area_um2")[list(expected)], expected)

    objects, outlines, data = study["a"].objects, study["a"].to_geopandas(), study["a"].to_anndata()
    np.testing.assert_allclose(outlines.area / 4, objects.area_um2, rtol=1e-5)
    np.testing.assert_allclose(outlines.centroid.x, data.obsm["spatial"][:, 0], atol=0.006)
    assert list(data.obs.kind) == list(objects.kind) and "x" not in data.var_names
    assert np.array_equal(data[:, "area_um2"].X.ravel(), objects.area_um2.astype(np.float32))
    with pytest.raises(slidemill.SlideError):
        _ = study["gone"].objects
    with pytest.raises(KeyError):
        study["other"]


def test_names_that_look_like_numbers_keep_their_text(discs_yaml, tmp_path):
    drawing.write_svs(tmp_path / "a.svs", drawing.discs(60, 60))
    (tmp_path / "m.csv").write_text("id,path,patient,visit,months\n01,a.svs,007,1.1,14\n2,a.svs,7,1.10,\n")
    study = slidemill.run(discs_yaml, tmp_path / "m.csv", tmp_path / "out", set={"dark.below": np.int64(100)})
    assert study.slides[["id", "patient", "visit"]].values.tolist() == [["01", "007", "1.1"], ["2", "7", "1.10"]]
    assert study.slides.months.sum() == 14


def test_the_first_releases_output_opens():
    folder = ROOT / "tests/system/stopped/out"
    assert_same_table(slidemill.open(folder)["a"].objects, folder / "a/objects.csv")


@pytest.mark.parametrize(
    ("pixels", "error", "text"),
    [
        (np.zeros((9, 9, 3)), TypeError, "uint8"),
        (np.zeros((9, 9), np.uint8), ValueError, r"\(height, width, 3\)"),
        (np.zeros((9, 9, 4), np.uint8), ValueError, "alpha"),
        (np.zeros((0, 9, 3), np.uint8), ValueError, r"\(0, 9, 3\)"),
        ("a.svs", TypeError, "slidemill.run"),
    ],
)
def test_wrong_pixels_are_refused(pixels, error, text):
    with pytest.raises(error, match=text):
        slidemill.analyze("nuclei", pixels, mpp=0.5)


def test_exceptions_have_the_commands_messages(tmp_path):
    with pytest.raises(slidemill.UsageError) as raised:
        slidemill.run("nuclie", "a.svs", tmp_path / "out")
    assert str(raised.value) in run("nuclie", "a.svs", tmp_path / "out", expect=2).log
    with pytest.raises(TypeError, match="threads cannot be 'two'"):
        slidemill.run("nuclei", "a.svs", tmp_path / "out", threads="two")


@pytest.mark.parametrize("is_job", [False, True])
def test_other_threads_go_on_and_ctrl_c_stops(is_job, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "waiting.py").write_text(WAITING_MODULE)
    (tmp_path / "p.yaml").write_text(WAITING_PIPELINE)
    drawing.save(tmp_path / "a.png", drawing.discs())

    def work():
        return slidemill.run("p.yaml", "a.png", "out")["a"] if is_job else slidemill.analyze("p.yaml", drawing.discs())

    threading.Thread(target=lambda: (wait_until((tmp_path / "called").exists), _thread.interrupt_main())).start()
    with pytest.raises(KeyboardInterrupt):
        work()
    (tmp_path / "go").touch()
    assert len(work().objects) == 96


def test_the_wheel_in_a_new_environment(tissue_slide, tmp_path):
    (wheel,) = (ROOT / "build/wheel").glob("*.whl")
    assert wheel.stat().st_size < 120e6
    environment = {name: value for name, value in ENVIRONMENT.items() if "PYTHON" not in name}

    def call(*words):
        return subprocess.check_output(words, env=environment, cwd=tmp_path, text=True)

    call(sys.executable, "-m", "venv", "--without-pip", "env")
    call(sys.executable, "-m", "pip", "--python", "env/bin/python", "install", "--no-deps", "--no-index", wheel)
    assert "pandas" not in call("env/bin/python", "-c", "import sys, slidemill; print(list(sys.modules))")
    outputs = ("--write", "table,parquet", "--tile-size", "700")
    call(*mpirun(2), "env/bin/slidemill", "run", "nuclei", tissue_slide, "-o", "out", *outputs)
    direct = run("nuclei", tissue_slide, tmp_path / "direct", *outputs)
    found = type(direct)(tmp_path / "out")
    assert found.data() == direct.data() and len(found.record["ranks"]) == 2
    call("env/bin/slidemill", "fit", "out", "--clusters", "2", "-o", "kinds.model")


def test_the_notebook_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    notebook = nbformat.read(shutil.copy(ROOT / "examples/first_analysis.ipynb", tmp_path), 4)
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 2


def test_embeddings_as_clam_reads_them(cohort, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text("def colors(pixels, mpp): return pixels.mean(axis=(0, 1))")
    step = '{op: python, call: "mine:colors", makes: embedding, length: 3, patch: 128px, out: found}'
    (tmp_path / "p.yaml").write_text(f"stages: [steps: [{step}]]\noutputs: {{objects: found}}")
    patches = slidemill.run("p.yaml", cohort.parent / "a.svs", "out")["a"]
    for _ in range(2):
        patches.to_h5("a.h5")
    with h5py.File("a.h5") as file:
        assert np.array_equal(file["coords"], patches.objects[["patch_x", "patch_y"]]) and len(file["coords"]) > 10
        assert np.allclose(file["features"], patches.objects.filter(like="embedding_"))
        assert file["coords"].attrs["patch_size_level0"] == 128
    with pytest.raises(slidemill.UsageError, match="holds something else"):
        patches.to_h5("mine.py")
    with pytest.raises(slidemill.UsageError, match="no embeddings"):
        slidemill.open(cohort)["a"].to_h5("b.h5")


def test_a_map_between_sections_goes_both_ways(tmp_path):
    grid = {
        "columns": 2,
        "rows": 2,
        "origin": [0, 0],
        "spacing": [100, 100],
        "places": [10, 0, 10, 200, -90, 0, -80, 220],
    }
    about = {"slidemill_transform": 1, "reference": "he", "error_um": 1, "message": "", "inputs": ""}
    (tmp_path / "t.json").write_text(json.dumps(about | grid))
    transform, points = slidemill.Transform(tmp_path / "t.json"), [[50, 50], [100, 0], [120, -30]]
    assert transform.to_section(points)[:2].tolist() == [[-37.5, 105], [10, 200]]
    np.testing.assert_allclose(transform.to_reference(transform.to_section(points)), points, atol=0.01)


def test_analyze_gives_every_set_with_the_regions_and_parents_of_a_run(tmp_path):
    from test_sets import CELLS, GLAND, GLANDS

    pixels = drawing.discs(900, 600)
    pixels[:, :400][pixels[:, :400, 0] >= 110] = GLAND
    stages = CELLS + GLANDS + "  - steps: [{op: parent, in: [cells, glands]}]\n"
    pipeline = tmp_path / "p.yaml"
    pipeline.write_text(f"tissue: all\nstages:\n{stages}outputs: {{objects: [cells, glands], regions: glands}}\n")
    direct = run(pipeline, drawing.save(tmp_path / "a.png", pixels), tmp_path / "out", "--mpp", 0.5)
    found = slidemill.analyze(pipeline, pixels, mpp=0.5)
    assert_same_table(found.objects, direct.file("objects.csv"))
    assert_same_table(found.objects_of("glands").objects, direct.file("objects.glands.csv"))
    assert 0 < found.objects.glands_id.count() == found.objects.region.count() < len(found.objects)


def test_a_sweep_gives_the_figures_of_each_values_own_run(tmp_path):
    image = drawing.save(tmp_path / "a.png", drawing.tissue(400, 300, seed=2))
    table = slidemill.sweep("classic", image, tmp_path / "out", "nuclei.min", ["10um2", "40um2"], mpp=0.5)
    for value, count in zip(table["value"], table["objects"]):
        own = slidemill.run("classic", image, tmp_path / value, mpp=0.5, set={"nuclei.min": value})
        assert own.slides["objects"].tolist() == [count]
    assert table["objects"][0] > table["objects"][1] > 0
    with pytest.raises(TypeError, match="no argument 'thread'"):
        slidemill.sweep("classic", image, tmp_path / "out", "nuclei.min", ["10um2"], thread=1)
