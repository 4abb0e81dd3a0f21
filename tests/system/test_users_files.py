"""A run replaces and removes only what slidemill has written."""

import json
import shutil
import signal
from pathlib import Path

import drawing
import pytest
import tifffile
from program import DATA_FILES, EVERYTHING, Results, finish, run, slidemill, start, wait_until

SLIDE_FILES = (*DATA_FILES, "summary.json", "overview.png", "report.json", ".journal")
ALL_FILES = ("--set", "outputs.image=dark", "--write", "table,geojson,labels,image,parquet")
WITH_AND_WITHOUT = pytest.mark.parametrize("overwrite", [(), ("--overwrite",)], ids=["plain", "overwrite"])


@pytest.fixture
def slide(tmp_path):
    return drawing.write_svs(tmp_path / "a.svs", drawing.discs(120, 120))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@WITH_AND_WITHOUT
@pytest.mark.parametrize("earlier", ["nothing", "results", "failure"])
def test_a_users_file_in_a_slides_folder_is_named_and_kept(earlier, overwrite, slide, discs_yaml, tmp_path):
    ids = [f"s{i}" for i in range(len(SLIDE_FILES))]
    (tmp_path / "m.csv").write_text("id,path\n" + "".join(f"{one},a.svs\n" for one in ids))
    if earlier == "failure":
        drawing.write_svs(slide, drawing.discs(120, 120), tiles=[b"junk"])
    if earlier != "nothing":
        run(discs_yaml, tmp_path / "m.csv", tmp_path / "out", *ALL_FILES, expect=int(earlier == "failure"))
    drawing.write_svs(slide, drawing.discs(60, 60))
    mine = [tmp_path / "out" / one / name for one, name in zip(ids, SLIDE_FILES)]
    for path in mine:
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.rmtree(path, ignore_errors=True)
        path.write_text("id,x,y,mine")
    rows = run(discs_yaml, tmp_path / "m.csv", tmp_path / "out", *ALL_FILES, *overwrite, expect=1).rows
    assert [path.read_text() for path in mine] == ["id,x,y,mine"] * len(mine)
    assert [row["status"] for row in rows] == ["failed"] * len(mine)
    assert all(f"{path.parent}/" in row["message"] and "in the way" in row["message"] for path, row in zip(mine, rows))

    for path in mine:
        shutil.rmtree(path.parent) if path.name == "summary.json" else path.unlink()
    rows = run(discs_yaml, tmp_path / "m.csv", tmp_path / "out", *ALL_FILES, "--overwrite").rows
    assert {row["objects"] for row in rows} == {"1"}


@WITH_AND_WITHOUT
@pytest.mark.parametrize("name", ["slides.csv", "run.json", ".lock", ".deaths"])
def test_a_users_file_in_the_jobs_folder_is_named_and_kept(name, overwrite, slide, discs_yaml, tmp_path):
    out = tmp_path / "out"
    run(discs_yaml, slide, out)
    with open(out / name, "a" if name == "slides.csv" else "w") as file:
        file.write("mine\n")
    before = contents(out)
    assert str(out / name) in run("convert", slide, out, *overwrite, expect=2).log
    assert contents(out) == before


def test_overwrite_spares_files_of_our_names_that_the_run_did_not_write(slide, discs_yaml, tmp_path):
    elsewhere = run(discs_yaml, slide, tmp_path / "elsewhere", *EVERYTHING).file("labels.tif")
    folder = run(discs_yaml, slide, tmp_path / "out").file("")
    shutil.copy(elsewhere, folder)
    with open(folder / "objects.csv", "a") as file:
        file.write("checked by me\n")
    (folder / ".draft-of-my-paper").write_text("mine")
    mine = {
        path: path.read_bytes() for path in map(folder.joinpath, ["labels.tif", "objects.csv", ".draft-of-my-paper"])
    }
    run("convert", slide, tmp_path / "out", "--overwrite")
    assert mine.items() <= contents(folder).items()
    assert not (folder / "objects.geojson").exists()


@WITH_AND_WITHOUT
def test_an_input_under_an_outputs_name_stays(overwrite, discs_yaml, tmp_path):
    (tmp_path / "a").mkdir()
    image = tmp_path / "a/image.tif"
    tifffile.imwrite(image, drawing.discs(60, 60))
    before = image.read_bytes()
    (tmp_path / "m.csv").write_text("id,path\na,a/image.tif\n")
    assert str(image) in run("convert", tmp_path / "m.csv", tmp_path, *overwrite, expect=1).row["message"]
    assert run(discs_yaml, tmp_path / "m.csv", tmp_path, "--mpp", 0.5, *overwrite).row["objects"] == "1"
    assert image.read_bytes() == before


def test_an_earlier_runs_output_is_not_discarded_while_it_is_an_input(slide, discs_yaml, tmp_path):
    out = tmp_path / "out"
    run(discs_yaml, slide, out, *ALL_FILES)
    (tmp_path / "link.tif").symlink_to(out / "a/image.tif")
    before = contents(out)
    for pipeline, source, flags in [
        ("sharpen", out / "a/image.tif", ()),
        ("sharpen", tmp_path / "link.tif", ()),
        ("measure", slide, ("--labels", out / "a/labels.tif")),
        ("basic", out / "slides.csv", ()),
    ]:
        assert "is an input of this run" in run(pipeline, source, out, *flags, "--overwrite", expect=2).log
        assert contents(out) == before


def test_a_released_versions_folder_is_known_by_its_summary(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "stopped", tmp_path / "stopped")
    mine = {folder / "out/a/image.tif": b"mine", folder / "out/b/overview.png": b"\x89PNG of mine"}
    for path, text in mine.items():
        path.write_bytes(text)
    (folder / "m.csv").write_text("path,id\nslides/a.svs,c\n")
    run("convert", "m.csv", "out", "--overwrite", cwd=folder)
    assert contents(folder / "out/a") | contents(folder / "out/b") == mine


def test_a_trace_replaces_only_a_trace(slide, discs_yaml, tmp_path):
    other = shutil.copy(slide, tmp_path / "b.svs")
    log = slidemill("run", discs_yaml, "--trace", slide, other, "-o", tmp_path / "out", expect=2).stderr
    assert f"{slide} is not a trace" in log
    assert slide.read_bytes() == other.read_bytes()
    for _ in range(2):
        run(discs_yaml, slide, tmp_path / "out", "--trace", tmp_path / "trace.json")
    assert json.loads((tmp_path / "trace.json").read_text())["traceEvents"]


def test_the_demo_spares_a_slide_of_its_name(tmp_path):
    (tmp_path / "demo.tif").write_text("mine")
    assert "demo.tif is not the demo's" in slidemill("demo", "-o", tmp_path, expect=2).stderr
    assert (tmp_path / "demo.tif").read_text() == "mine"


def test_a_preview_spares_files_that_came_after_the_last(slide, discs_yaml, tmp_path):
    def preview(source=slide, expect=0):
        flags = ("--region", "0,0,50,50", "--mpp", 0.5, "-o", tmp_path / "look")
        return slidemill("preview", discs_yaml, source, *flags, expect=expect).stderr

    preview()
    (tmp_path / "look/01-mine.png").write_text("mine")
    preview()
    assert "00-slide.png is not from a preview, or is an input" in preview(tmp_path / "look/00-slide.png", expect=2)
    (tmp_path / "look/objects.csv").write_text("mine")
    assert "objects.csv is not from a preview" in preview(expect=2)
    assert [(tmp_path / "look" / name).read_text() for name in ("01-mine.png", "objects.csv")] == ["mine"] * 2


@pytest.mark.parametrize("ids", [("case", "Case"), ("Größe ä", "größe Ä")])
def test_ids_that_differ_only_in_case_are_refused(ids, slide, discs_yaml, tmp_path):
    def manifest(*names):
        (tmp_path / "m.csv").write_text("id,path\n" + "".join(f"{name},a.svs\n" for name in names))
        return tmp_path / "m.csv"

    assert "differs only in case" in run(discs_yaml, manifest(*ids), tmp_path / "out", expect=2).log
    run(discs_yaml, manifest(ids[0]), tmp_path / "out")
    assert "differs only in case" in run(discs_yaml, manifest(ids[1]), tmp_path / "out", expect=2).log


def test_a_job_whose_folder_was_deleted_leaves_the_next_one_alone(tissue_slide, slide, discs_yaml, tmp_path):
    out = tmp_path / "out"
    first = start("run", "classic", tissue_slide, slide, "-o", out, "--tile-size", 64, "--threads", 1)
    wait_until(Results(out).has_records)
    first.send_signal(signal.SIGSTOP)
    try:
        shutil.rmtree(out)
        drawing.write_svs(tmp_path / tissue_slide.name, drawing.discs(120, 120))
        run(discs_yaml, tmp_path / tissue_slide.name, out)
        before = contents(out)
    finally:
        first.send_signal(signal.SIGCONT)
    finish(first, 75)
    assert contents(out) == before
