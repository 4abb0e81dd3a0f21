"""Commands, flags, inputs and exit codes."""

import os
import pty
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import drawing
import pytest
from program import ROOT, Results, finish, mpirun, run, slidemill, start


@pytest.fixture
def slide(tmp_path):
    return drawing.write_svs(tmp_path / "Präparat 1, a.svs", drawing.discs())


def test_the_demo_finds_the_nuclei_that_it_drew(tmp_path):
    drawn, found = map(int, re.search(r"Drew (\d+) .* found (\d+)", slidemill("demo", cwd=tmp_path).stdout).groups())
    assert found == pytest.approx(drawn, rel=0.01)
    assert Results(tmp_path / "slidemill-demo").row["objects"] == str(found)


def test_version_and_help():
    assert re.fullmatch(r"slidemill \d+\.\d+\.\d+\n", slidemill("--version").stdout)
    assert "mpirun" in slidemill("--help").stdout
    assert "--tile-size" in slidemill("run", "--help").stdout


def test_the_reference_page_is_current():
    assert slidemill("ops", "--markdown").stdout == (ROOT / "docs/reference/operations.md").read_text()


def test_a_printed_pipeline_runs_as_the_built_in_one(tissue_slide, tmp_path):
    assert "classic" in slidemill("pipelines").stdout
    assert "radius" in slidemill("ops", "open").stdout
    (tmp_path / "mine.yaml").write_text(slidemill("pipelines", "basic").stdout)
    mine = run(tmp_path / "mine.yaml", tissue_slide, tmp_path / "a")
    assert mine.data() == run("basic", tissue_slide, tmp_path / "b").data()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--tile-sise", "9"], 'did you mean "--tile-size"?'),
        (["--tile-size", "0"], "from 16 to 16384"),
        (["--threads", "two"], '--threads cannot be "two"'),
        (["--mpp", "-1"], "--mpp cannot be"),
        (["--memory", "lots"], "such as 512M"),
        (["--memory", "1M"], "raise --memory"),
        (["--memory", "200M", "--tile-size", "4096"], "lower --tile-size"),
        (["--write", "tabel"], 'did you mean "table"?'),
        (["--write", "image"], "has no image"),
        (["--set", "opened.raduis=2"], 'did you mean "radius"?'),
        (["missing.csv"], "cannot open missing.csv"),
    ],
)
def test_a_bad_flag_stops_before_any_work(flags, message, slide, tmp_path):
    assert message in run("classic", slide, tmp_path / "out", *flags, expect=2).log
    assert not (tmp_path / "out").exists()


def test_a_bad_command_or_pipeline_is_exit_2(slide, tmp_path):
    assert 'did you mean "run"?' in slidemill("rnu", expect=2).stderr
    assert "--out is required" in slidemill("run", "classic", slide, expect=2).stderr
    assert 'did you mean "classic"?' in run("clasic", slide, tmp_path / "out", expect=2).log


def test_under_mpirun_a_mistake_is_told_once(slide, tmp_path):
    (tmp_path / "p.yaml").write_text(drawing.DISCS_PIPELINE.replace("below", "belov"))
    log = run(tmp_path / "p.yaml", slide, tmp_path / "out", expect=2, launcher=mpirun(3)).log
    assert log.count('p.yaml:6: threshold has no parameter "belov"; did you mean "below"?') == 1


@pytest.mark.parametrize("ranks", [0, 3])
def test_unreadable_slides_get_their_rows_and_the_others_go_on(ranks, slide, discs_yaml, tmp_path):
    (tmp_path / "text.svs").write_text("These are not the pixels you are looking for.")
    drawing.write_svs(tmp_path / "glass.svs", drawing.field(300, 300, drawing.GLASS))
    inputs = (tmp_path / "gone.svs", slide, tmp_path / "text.svs", tmp_path / "glass.svs")
    slidemill("run", discs_yaml, *inputs, "-o", tmp_path / "out", expect=1, launcher=mpirun(ranks))
    rows = Results(tmp_path / "out").rows
    outcomes = [("failed", ""), ("ok", "96"), ("failed", ""), ("no_tissue", "0")]
    assert [(row["status"], row["objects"]) for row in rows] == outcomes
    assert "No such file" in rows[0]["message"]
    assert "known format" in rows[2]["message"]
    assert all((tmp_path / "out" / row["id"] / "summary.json").exists() for row in rows)
    assert (tmp_path / "out/glass/objects.csv").read_text().count("\n") == 1


def test_a_folder_gives_its_slides_in_order(slide, discs_yaml, tmp_path):
    drawing.write_svs(tmp_path / "A.SVS", drawing.discs(60, 60))
    (tmp_path / "notes.md").write_text("no slide")
    (tmp_path / "._A.SVS").write_text("left by macOS")
    rows = run(discs_yaml, tmp_path, tmp_path / "out").rows
    assert [(row["id"], row["objects"]) for row in rows] == [("A", "1"), (slide.stem, "96")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        'path,mpp,Größe\n"Präparat 1, a.svs",0.51,-1.5\n',
        "Study 12;;\r\n\r\n PATH ;Mpp ;Größe\r\n;;\r\nPräparat 1, a.svs;0,51;-1.5\r\n",
        '"path"\t"mpp"\t"Größe"\n"Präparat 1, a.svs"\t"0,51"\t"-1.5"',
    ],
)
def test_text_files_as_people_save_them(text, encoding, slide, discs_yaml, tmp_path):
    (tmp_path / "m.csv").write_bytes(text.encode(encoding))
    (tmp_path / "p.yaml").write_bytes(
        drawing.DISCS_PIPELINE.replace("um", " µm").replace("\n", "\r\n").encode(encoding)
    )
    results = run(tmp_path / "p.yaml", tmp_path / "m.csv", tmp_path / "out", "--mpp", 0.4)
    assert results.row["Größe"] == "-1.5"
    assert results.data() == run(discs_yaml, slide, tmp_path / "clean", "--mpp", 0.51).data()


def test_ids_stay_inside_the_folder_and_text_stays_text(slide, discs_yaml, tmp_path):
    slide.rename(tmp_path / "=a.svs")
    (tmp_path / "m.csv").write_text("path,id,note\n=a.svs,../../x,@me\n=a.svs,run.json,-2\n=a.svs,,\n")
    rows = run(discs_yaml, tmp_path / "m.csv", tmp_path / "out").rows
    assert [(row["id"], row["note"]) for row in rows] == [("_.._.._x", "'@me"), ("_run.json", "-2"), ("_=a", "")]
    assert all(row["path"] == "'=a.svs" and (tmp_path / "out" / row["id"] / "objects.csv").exists() for row in rows)


def test_text_files_past_their_limits_are_refused(slide, tmp_path):
    (tmp_path / "long.yaml").write_text("#" * (2 << 20))
    assert "limit of 1 MiB" in run(tmp_path / "long.yaml", slide, tmp_path / "out", expect=2).log
    (tmp_path / "long.csv").write_text("path\n" + "a\n" * 1_000_001)
    assert "limit of 1000000 rows" in run("basic", tmp_path / "long.csv", tmp_path / "out", expect=2).log


def test_a_manifest_named_like_our_table_is_not_replaced(slide, discs_yaml, tmp_path):
    (tmp_path / "slides.csv").write_text(f"path\n{slide.name}\n")
    assert "would be replaced" in run(discs_yaml, tmp_path / "slides.csv", tmp_path, expect=2).log
    assert (tmp_path / "slides.csv").read_text() == f"path\n{slide.name}\n"


def test_little_memory_narrows_the_window_and_then_the_tiles(slide, tmp_path):
    def layout(memory):
        record = run("classic", slide, tmp_path / memory, "--threads", 4, "--memory", memory).record
        return record["ranks"][0]["window"], record["pipeline"]["tile_size"]

    assert [layout(memory) for memory in ("8G", "1200M", "256M")] == [(4, 4096), (2, 4096), (1, 2048)]


def read_until_closed(terminal):
    shown = b""
    with open(terminal, "rb", buffering=0) as file, suppress(OSError):
        while piece := file.read(1 << 16):
            shown += piece
    return shown.decode()


def test_a_terminal_gets_a_bar_and_a_log_gets_plain_lines(tissue_slide, tmp_path):
    flags = ("--tile-size", 64, "--threads", 1)
    ours, theirs = pty.openpty()
    process = start("run", "classic", tissue_slide, "-o", tmp_path / "a", *flags, stderr=theirs)
    os.close(theirs)
    with ThreadPoolExecutor() as pool:  # a terminal that nobody reads would stop a slow run
        shown = pool.submit(read_until_closed, ours)
        finish(process)
    assert re.search(r"\[#*\.*\] \d+%, 0 of 1 slides, \d+ tiles, .* left", shown.result())
    assert not set("\r\033") & set(run("classic", tissue_slide, tmp_path / "b").log)
