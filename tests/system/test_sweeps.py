"""--sweep gives what separate runs give, and does the steps before the swept one once."""

import signal

import drawing
import pandas as pd
import pytest
from program import Results, evaluate, finish, mpirun, run, start, wait_until
from skimage.measure import label


@pytest.fixture(scope="module")
def slide(tmp_path_factory):
    return drawing.write_svs(tmp_path_factory.mktemp("sweep") / "a.svs", drawing.tissue(700, 500, seed=4))


def assert_as_separate_runs(pipeline, source, out, parameter, values, *flags):
    seen = []
    for value in values:
        swept = Results(out / f"{parameter}={value}")
        alone = run(pipeline, source, out.with_name(f"alone-{value}"), *flags, "--set", f"{parameter}={value}")
        assert swept.data() == alone.data() and swept.rows == alone.rows
        assert swept.file("summary.json").read_bytes() == alone.file("summary.json").read_bytes()
        assert (alone.data(), alone.rows) not in seen
        seen.append((alone.data(), alone.rows))


@pytest.mark.parametrize(
    ("pipeline", "parameter", "values", "ranks"),
    [
        ("classic", "nuclei.min", ["21px2", "100px2", "150px2"], 0),
        ("basic", "opened.radius", ["0.5um", "2um"], 2),  # The halos differ.
        ("basic", "dark.below", ["100", "otsu"], 0),  # So do the surveys.
        ("sharpen", "sharp.amount", ["1", "2"], 0),
        ("stained-area", "stained.above", ["0.05", "0.1"], 0),
    ],
)
def test_the_tiles_are_read_once(pipeline, parameter, values, ranks, slide, tmp_path):
    run(
        pipeline,
        slide,
        tmp_path / "out",
        "--sweep",
        f"{parameter}={', '.join(values)}",
        "--tile-size",
        256,
        launcher=mpirun(ranks),
    )
    assert_as_separate_runs(pipeline, slide, tmp_path / "out", parameter, values, "--tile-size", 256)
    first, *others = (Results(tmp_path / f"out/{parameter}={value}").record["tasks"] for value in values)
    assert first["computed"] > 1 and all(tasks["resumed"] == first["computed"] for tasks in others)


def test_a_top_level_key_can_be_swept(slide, tmp_path):
    run("basic", slide, tmp_path / "out", "--sweep", "resolution=0.5um,1um")
    assert_as_separate_runs("basic", slide, tmp_path / "out", "resolution", ["0.5um", "1um"])


def test_a_killed_sweep_resumes(slide, tmp_path):
    flags = ("--sweep", "dark.below=90,110", "--tile-size", 64)
    process = start("run", "basic", slide, "-o", tmp_path / "out", *flags, "--threads", 1)
    wait_until(Results(tmp_path / "out/dark.below=90").has_records)
    process.send_signal(signal.SIGKILL)
    finish(process, None)
    run("basic", slide, tmp_path / "out", *flags)
    assert_as_separate_runs("basic", slide, tmp_path / "out", "dark.below", ["90", "110"], *flags[2:])


def test_the_table_pools_the_slides(tmp_path):
    for seed, name in enumerate("ab"):
        pixels = drawing.tissue(300, 200 + 100 * seed, seed)
        drawing.save(tmp_path / f"{name}.png", pixels)
        drawing.save(tmp_path / f"{name}-labels.png", label(pixels[..., 0] < 150).astype("uint16"))
    manifest = tmp_path / "m.csv"
    manifest.write_text("path,mpp,labels\na.png,0.5,a-labels.png\nb.png,0.5,b-labels.png\n")
    run("basic", manifest, tmp_path / "out", "--sweep", "dark.below=80,130")
    table = pd.read_csv(tmp_path / "out/sweep.csv", index_col="value")
    for value in (80, 130):
        objects = pd.concat(map(pd.read_csv, (tmp_path / f"out/dark.below={value}").glob("*/objects.csv")))
        assert table.objects[value] == len(objects)
        assert table.area_um2_mean[value] == pytest.approx(objects.area_um2.mean(), 1e-5)
        assert table.aji[value] == pytest.approx(
            evaluate("basic", manifest, "--set", f"dark.below={value}")["mean"]["aji"], 1e-5
        )


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ("dark.below", "write STEP.parameter=A,B,C"),
        ("dark.below=90,,100", "write STEP.parameter=A,B,C"),
        ("dark.below=90,90", "has the value 90 twice"),
        ("dark.below=90,ninety", 'below cannot be "ninety"'),
        ("drak.below=90,100", 'did you mean "dark"'),
    ],
)
def test_a_mistake_in_any_value_shows_before_any_work(sweep, message, slide, tmp_path):
    assert message in run("basic", slide, tmp_path / "out", "--sweep", sweep, expect=2).log
    assert not (tmp_path / "out").exists()


def test_the_user_s_file_stays(slide, tmp_path):
    (tmp_path / "sweep.csv").write_text("mine")
    assert "is not slidemill's" in run("basic", slide, tmp_path, "--sweep", "dark.below=90", expect=2).log
