"""Users' own models, through {op: python} and {op: onnx}."""

import json
import signal

import drawing
import numpy as np
import onnx
import pandas as pd
import pytest
import tifffile
from onnx import TensorProto, helper, numpy_helper
from program import ENVIRONMENT, EVERYTHING, finish, mpirun, read_csv, run, slidemill, start, wait_until
from scipy import ndimage

MODULE = """\
import os, signal, time
import numpy as np
from scipy import ndimage

open("loads", "a").write(f"{os.getpid()}\\n")

def dark(pixels, mpp):
    open("calls", "a").write(f"{pixels.shape} {mpp}\\n")
    print("what a model prints is no part of its answer")
    return np.atleast_3d(pixels)[..., 0] < 128

def regions(pixels, mpp):
    return ndimage.label(dark(pixels, mpp), np.ones((3, 3)))[0] * 2**40

def one_label(pixels, mpp):
    return dark(pixels, mpp).astype(np.uint8)

def probabilities(pixels, mpp):
    return np.dstack([dark(pixels, mpp) * 0.0, 1 - pixels[..., 0] / 255])

def fickle(pixels, mpp):
    "Every pixel that it sees changes its answer, as with a model that normalises its input."
    noise = np.random.default_rng(pixels.sum()).normal(0, 400, pixels.shape[:2])
    return ndimage.label(ndimage.gaussian_filter(pixels[..., 0] + noise, 3) < 150)[0]

def colors(pixels, mpp):
    return pixels.mean(axis=(0, 1))

def on_red(action):
    return lambda pixels, mpp: action(pixels) if pixels[0, 0, 0] == 255 else regions(pixels, mpp)

def fail(pixels):
    raise ValueError("no <b>good</b>")

raises = on_red(fail)
exits = on_red(lambda pixels: os._exit(3))
is_killed = on_red(lambda pixels: os.kill(os.getpid(), signal.SIGKILL))
too_small = on_red(lambda pixels: np.zeros((5, 7), int))
nothing = on_red(lambda pixels: None)
a_pair = on_red(lambda pixels: (pixels[..., 0], {}))
fractions = on_red(lambda pixels: pixels[..., 0] / 256)
a_mask = on_red(lambda pixels: pixels[..., 0] > 0)

def stalls(pixels, mpp):
    while os.path.exists("stall") and os.path.exists("calls") and len(open("calls").readlines()) >= 3:
        open("stalled", "w").close()
        time.sleep(0.05)
    return regions(pixels, mpp)
"""

GRID = "reach: 16px, patch: 200px"
MEASURE = "{op: shape_features, in: found}"


def pipeline(folder, *steps, top="max_object_size: 150px"):
    (folder / "p.yaml").write_text(f"{top}\nstages: [{{steps: [{', '.join(steps)}]}}]\noutputs: {{objects: found}}")
    return folder / "p.yaml"


def calling(folder, function, more=GRID):
    return pipeline(folder, f'{{op: python, call: "mine:{function}", {more}, out: found}}', MEASURE)


def lines_of(path):
    return path.read_text().splitlines()


@pytest.fixture
def here(tmp_path, monkeypatch):
    """It has the module, and a slide with clumps and rings that are much larger than the reach."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(MODULE)
    pixels = drawing.tissue(700, 560, seed=3)
    for x, y in [(200, 200), (410, 330)]:
        drawing.add_disc(pixels, x, y, 55)
        drawing.add_disc(pixels, x, y, 45, drawing.STROMA)
    drawing.write_pyramid(tmp_path / "a.tif", pixels)
    return tmp_path


@pytest.mark.parametrize(
    "steps",
    [
        [f'{{op: python, call: "mine:regions", {GRID}, out: found}}'],
        ["{op: channel, channel: red}", f'{{op: python, call: "mine.py:regions", {GRID}, out: found}}'],
        [f'{{op: python, call: "mine:dark", makes: mask, {GRID}}}', "{op: label, out: found}"],
        [
            f'{{op: python, call: "mine:probabilities", makes: maps, {GRID}}}',
            "{op: channel, index: 1}",
            "{op: threshold, above: 127}",
            "{op: label, out: found}",
        ],
    ],
)
def test_objects_are_joined_across_the_grid(steps, here):
    own = ["{op: channel, channel: red}", "{op: threshold, below: 128}", "{op: label, out: found}"]
    expected = run(pipeline(here, *own, MEASURE), "a.tif", "own", *EVERYTHING).data()
    assert run(pipeline(here, *steps, MEASURE), "a.tif", "out", *EVERYTHING, "--tile-size", 150).data() == expected
    assert len(lines_of(here / "calls")) == 4 * 3
    assert len(lines_of(here / "loads")) == 1
    assert not (here / "out/a/.journal").exists()


def test_one_label_for_all_falls_into_its_pieces(here):
    found = run(calling(here, "one_label"), "a.tif", "one", *EVERYTHING).data()
    assert "(216, 216, 3) 0.5" in lines_of(here / "calls")
    assert found == run(calling(here, "regions"), "a.tif", "many", *EVERYTHING).data()


def test_a_fickle_model_gives_one_answer(here):
    path = calling(here, "fickle")
    first = run(path, "a.tif", "first", *EVERYTHING)
    assert int(first.row["objects"]) > 200
    assert run(path, "a.tif", "small", *EVERYTHING, "--tile-size", 90).data() == first.data()
    assert run(path, "a.tif", "ranks", *EVERYTHING, "--tile-size", 333, launcher=mpirun(2)).data() == first.data()
    slidemill("preview", path, "a.tif", "--region", "0,0,700,560", "-o", "look")
    assert (here / "look/objects.csv").read_bytes() == first.file("objects.csv").read_bytes()


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        ("raises", 'ValueError: no <b>good</b>\nTraceback (most recent call last):\n  File "'),
        ("exits", "its Python process has ended with the code 3"),
        ("is_killed", "its Python process was killed by signal 9"),
        ("too_small", "it returned the shape (5, 7), and must return (60, 120)"),
        ("nothing", "it returned NoneType"),
        ("a_pair", "it returned tuple, and must return one array"),
        ("fractions", "write `makes: maps`"),
        ("a_mask", "write `makes: mask`"),
    ],
)
def test_a_function_that_goes_wrong_fails_one_slide(function, cause, here):
    pixels = drawing.discs(120, 60)
    drawing.write_pyramid(here / "good.tif", pixels)
    pixels[0, 0] = 255
    drawing.write_pyramid(here / "bad.tif", pixels)
    slidemill("run", calling(here, function), "bad.tif", "good.tif", "-o", "out", "--threads", 1, expect=1)
    bad, good = read_csv(here / "out/slides.csv")
    assert bad["status"] == "failed" and cause in bad["message"]
    assert (good["status"], good["objects"]) == ("ok", "2")


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ('op: python, call: "absent:f"', "there is no absent.py"),
        ("op: python, call: mine", "such as my_module:segment"),
        ('op: python, call: "broken:f"', "SyntaxError"),
        ('op: python, call: "mine:regions", reach: 0', "labels need a reach"),
        ('op: python, call: "mine:colors", makes: embedding', 'say with "length:"'),
        ("op: onnx, model: absent.onnx", "there is no file"),
        ("op: onnx, model: mine.py", "onnxruntime cannot load it"),
    ],
)
def test_a_mistake_shows_before_any_work(step, cause, here):
    (here / "broken.py").write_text("def f(:")
    assert cause in run(pipeline(here, f"{{{step}, out: found}}"), "a.tif", "out", expect=2).log
    assert not (here / "out").exists() and not (here / "loads").exists()


@pytest.mark.parametrize(
    ("number", "code"), [(signal.SIGKILL, -9), pytest.param(signal.SIGTERM, 75, marks=pytest.mark.heavy)]
)
def test_a_stopped_job_keeps_the_answers_that_it_has(number, code, here):
    path = calling(here, "stalls")
    (here / "stall").touch()
    job = start("run", path, "a.tif", "-o", "out", *EVERYTHING)
    wait_until((here / "stalled").exists)
    job.send_signal(number)
    finish(job, code)  # The pipes close only once the model's process has gone too.
    (here / "stall").unlink()
    damaged, *_ = sorted((here / "out/a/.journal/patches").iterdir())
    damaged.write_bytes(damaged.read_bytes()[:-1] + b"?")
    resumed = run(path, "a.tif", "out", *EVERYTHING)
    assert len(lines_of(here / "calls")) == 4 * 3 + 1
    assert resumed.data() == run(path, "a.tif", "whole", *EVERYTHING).data()


def test_the_source_is_in_the_fingerprint_and_results_run_none_of_it(here):
    (here / "mine.py").write_text(MODULE + "import helper\n")
    (here / "helper.py").write_text("LEVEL = 1\n")
    path = calling(here, "regions")
    run(path, "a.tif", "out")
    (here / "loads").unlink()
    for command in (["summarize", "out", "--by", "id"], ["export", "out", "--write", "labels"], ["columns", path]):
        slidemill(*command)
    run(path, "a.tif", "out")
    assert not (here / "loads").exists()
    (here / "helper.py").write_text("LEVEL = 2\n")
    assert "--overwrite" in run(path, "a.tif", "out", expect=2).log


def save_network(path, nodes, weights, shape, out_shape):
    graph = helper.make_graph(
        nodes,
        "network",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, out_shape)],
        [numpy_helper.from_array(np.float32(array), name) for name, array in weights.items()],
    )
    onnx.save(helper.make_model(graph, ir_version=7, opset_imports=[helper.make_opsetid("", 13)]), path)


@pytest.mark.parametrize("side", ["any", 96])
def test_maps_from_onnx(side, here):
    """The network is the mean of 5 x 5 pixels of green, less a half."""
    kernel = np.zeros((1, 3, 5, 5))
    kernel[0, 1] = 1 / 25
    node = helper.make_node("Conv", ["x", "w", "b"], ["y"], pads=[2] * 4)
    save_network(here / "n.onnx", [node], {"w": kernel, "b": [-0.5]}, [1, 3, side, side], [1, 1, side, side])
    text = f"stages: [{{steps: [{{op: onnx, model: n.onnx, {GRID}, out: maps}}, {{op: channel, index: 0, out: map}}]}}]"
    (here / "p.yaml").write_text(text + "\noutputs: {image: map}")
    assert "give the step an `activation` or a `range`" in run("p.yaml", "a.tif", "plain", expect=1).log
    found = run("p.yaml", "a.tif", "out", "--set", "maps.range=[-0.5, 0.5]", "--tile-size", 256)
    expected = ndimage.uniform_filter(tifffile.imread("a.tif", key=0)[..., 1].astype(float), 5)
    assert np.abs(tifffile.imread(found.file("image.tif"), key=0)[..., 0] - expected)[2:-2, 2:-2].max() < 0.51


@pytest.mark.parametrize(
    "step",
    [
        f"op: onnx, model: n.onnx, mean: [0, 0, 0], std: {[1 / 255] * 3}",
        'op: python, call: "mine:colors", length: 3',
    ],
)
def test_an_embedding_for_each_patch_of_tissue(step, here):
    nodes = [helper.make_node("GlobalAveragePool", ["x"], ["mean"]), helper.make_node("Flatten", ["mean"], ["y"])]
    save_network(here / "n.onnx", nodes, {}, ["batch", 3, 128, 128], ["batch", 3])
    pixels = drawing.field(1990, 1024, drawing.GLASS)
    pixels[:, 1100:] = drawing.tissue(890, 1024, seed=4)
    drawing.write_pyramid(here / "b.tif", pixels)
    path = pipeline(here, f"{{{step}, makes: embedding, patch: 64um, out: found}}", top="")
    found = run(path, "b.tif", "out")
    table = pd.read_parquet(found.file("objects.parquet"))
    assert set(table.patch_size) == {128} and set(table.patch_y) == set(range(0, 1024, 128))
    assert set(range(1152, 1990, 128)) <= set(table.patch_x) and table.patch_x.min() >= 896
    padded = np.pad(pixels, ((0, 0), (0, 128), (0, 0)), constant_values=255)
    means = [padded[y : y + 128, x : x + 128].mean(axis=(0, 1)) for x, y in zip(table.patch_x, table.patch_y)]
    np.testing.assert_allclose(table.filter(like="embedding_"), means, rtol=1e-4)
    assert run(path, "b.tif", "small", "--tile-size", 300).data() == found.data()


def test_overwrite_calls_a_function_again_and_its_listed_files_are_part_of_the_pipeline(here):
    (here / "weights").write_text("1")
    listing = calling(here, "regions", f"{GRID}, files: [weights]")
    for flags, calls in (((), 12), ((), 12), (("--overwrite",), 24)):
        run(listing, "a.tif", "out", *flags)
        assert len(lines_of(here / "calls")) == calls
    (here / "weights").write_text("2")
    assert "--overwrite" in run(listing, "a.tif", "out", expect=2).log


def test_the_external_data_of_an_onnx_model_is_part_of_it(here):
    def save_with_weight(weight):
        node = helper.make_node("Conv", ["x", "w"], ["y"])
        save_network(here / "n.onnx", [node], {"w": np.full((1, 3, 1, 1), weight)}, [1, 3, 96, 96], [1, 1, 96, 96])
        (here / "w.bin").unlink(missing_ok=True)
        onnx.save(onnx.load("n.onnx"), "n.onnx", save_as_external_data=True, location="w.bin", size_threshold=0)
        return (here / "n.onnx").read_bytes()

    step = f"{{op: onnx, model: n.onnx, range: [0, 1], {GRID}}}, {{op: channel, index: 0, out: map}}"
    (here / "p.yaml").write_text(f"stages: [{{steps: [{step}]}}]\noutputs: {{image: map}}")
    graph = save_with_weight(0.3)
    run("p.yaml", "a.tif", "out")
    assert save_with_weight(0.2) == graph
    assert "--overwrite" in run("p.yaml", "a.tif", "out", expect=2).log


# It stands in for timm, which needs a later PyTorch than Debian's. bench/embedding.py compares with timm itself.
TIMM = """\
import json, types, torch

def create_model(name, pretrained, num_classes):
    model = torch.nn.Sequential(torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten())
    model.settings = json.load(open(name.removeprefix("local-dir:") + "/config.json"))["pretrained_cfg"]
    return model

data = types.SimpleNamespace(resolve_model_data_config=lambda model: model.settings)
"""


@pytest.mark.heavy
def test_an_encoders_configuration_gives_the_patches_size_scale_and_normalisation(here, monkeypatch):
    (here / "model").mkdir()
    settings = {"input_size": [3, 64, 64], "mean": [0.5, 0.4, 0.3], "std": [0.1, 0.2, 0.4]}
    (here / "model/config.json").write_text(
        json.dumps({"architecture": "mean", "num_features": 3, "mpp": 1, "pretrained_cfg": settings})
    )
    flags = ("--set", "patches.encoder=model", "--set", "tissue=all")
    assert "--set patches.encoder=" in run("embed", "a.tif", "out", expect=2).log
    assert "pip install 'slidemill[embed]'" in run("embed", "a.tif", "out", *flags, expect=2).log
    (here / "timm.py").write_text(TIMM)
    monkeypatch.setitem(ENVIRONMENT, "PYTHONPATH", str(here))
    found = run("embed", "a.tif", "out", *flags)
    table = pd.read_parquet(found.file("objects.parquet")).query("patch_x < 512 and patch_y < 512")
    pixels = tifffile.imread("a.tif", key=0)
    means = np.array([pixels[y : y + 128, x : x + 128].mean(axis=(0, 1)) for x, y in zip(table.patch_x, table.patch_y)])
    assert len(table) == 16 and set(table.patch_size) == {128}
    np.testing.assert_allclose(
        table.filter(like="embedding_"), (means / 255 - settings["mean"]) / settings["std"], atol=0.02
    )
    assert run("embed", "a.tif", "small", *flags, "--tile-size", 150).data() == found.data()
