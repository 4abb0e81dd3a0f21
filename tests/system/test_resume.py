"""Nothing is lost or mixed up when a job is stopped, killed or run again."""

import contextlib
import json
import os
import random
import re
import shutil
import signal
import time
from collections import Counter
from pathlib import Path

import drawing
import pytest
from program import EVERYTHING, Results, finish, mpirun, run, slidemill, start, stop_and_resume, wait_until

SMALL_TILES = (*EVERYTHING, "--tile-size", 128)


@pytest.fixture(scope="module")
def study(tissue_slide, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    shutil.copy(tissue_slide, folder / "a.svs")
    drawing.write_svs(folder / "b.svs", drawing.tissue(900, 700, seed=5))
    return folder


@pytest.fixture(scope="module")
def undisturbed(study, tmp_path_factory):
    return run("classic", study, tmp_path_factory.mktemp("undisturbed"), *EVERYTHING).data()


def ranks_of(launcher):
    """The ids of the processes that our mpirun has started, by rank."""
    ranks = {}
    for pid in Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children").read_text().split():
        with contextlib.suppress(OSError):
            for variable in Path(f"/proc/{pid}/environ").read_bytes().split(b"\0"):
                if variable.startswith(b"PMIX_RANK="):
                    ranks[int(variable[10:])] = int(pid)
    return ranks


def start_until_recording(study, out, *flags, launcher=()):
    process = start("run", "classic", study, "-o", out, *SMALL_TILES, "--threads", 1, *flags, launcher=launcher)
    wait_until(Results(out).has_records)
    return process


def start_until_all_three_work(study, out, *flags, launcher):
    """From then on, each rank holds a tile until none is left."""
    process = start_until_recording(study, out, *flags, launcher=launcher)
    wait_until(lambda: len({path.name for path in out.glob("*/.journal/*.tiles")}) == 3)
    return process


@pytest.mark.heavy
def test_a_kill_at_any_moment_costs_nothing(study, undisturbed, tmp_path):
    dice = random.Random(1)
    began = time.monotonic()
    run("classic", study, tmp_path / "timed", *EVERYTHING, "--tile-size", 400, "--threads", 1)
    duration = time.monotonic() - began
    for trial in range(int(os.environ.get("SLIDEMILL_KILLS", "12"))):
        out = tmp_path / str(trial)
        process = start("run", "classic", study, "-o", out, *EVERYTHING, "--tile-size", 400, "--threads", 1)
        if trial % 3 == 2:  # in assembly
            wait_until(lambda out=out, process=process: any(out.glob("a/objects.*")) or process.poll() is not None)
        else:
            time.sleep(dice.uniform(0, duration))
        process.kill()
        finish(process, None)
        assert Results(out).data().items() <= undisturbed.items(), "a half-written file has a final name"
        layout = ("--tile-size", dice.choice([300, 512, 4096]), "--threads", dice.choice([1, 2]))
        results = run("classic", study, out, *EVERYTHING, *layout, launcher=mpirun(dice.choice([0, 0, 2, 3])))
        assert results.data() == undisturbed
        assert [path.name for path in out.rglob(".*")] == [".lock"]


@pytest.mark.parametrize(
    ("number", "ranks"), [(signal.SIGUSR1, 0), (signal.SIGTERM, 0), (signal.SIGINT, 0), (signal.SIGUSR1, 2)]
)
def test_a_signal_stops_the_job_and_the_same_command_goes_on(number, ranks, study, undisturbed, tmp_path):
    process = start_until_recording(study, tmp_path, launcher=mpirun(ranks))
    os.kill(ranks_of(process)[1] if ranks else process.pid, number)
    assert "run the same command again" in finish(process, 75).stderr
    stopped = Results(tmp_path)
    done_before = stopped.record["tasks"]["computed"]
    assert (stopped.record["state"], stopped.rows[0]["status"]) == ("stopped", "pending")
    assert f"stopped (it received {number.name})" in slidemill("status", tmp_path).stdout
    results = run("classic", study, tmp_path, *SMALL_TILES)
    assert results.data() == undisturbed
    assert results.record["tasks"]["resumed"] == done_before > 0
    assert "done" in slidemill("status", tmp_path).stdout


def test_a_live_job_holds_its_folder_and_a_dead_one_does_not(study, tmp_path):
    process = start_until_recording(study, tmp_path)
    process.send_signal(signal.SIGSTOP)
    try:
        assert "another job is running" in run("classic", study, tmp_path, expect=2).log
        assert "running" in slidemill("status", tmp_path).stdout
    finally:
        process.kill()
        finish(process, None)
    assert "it was killed" in slidemill("status", tmp_path).stdout
    assert run("classic", study, tmp_path, *EVERYTHING).record["tasks"]["resumed"] > 0


def test_a_full_disk_stops_the_job_until_there_is_room(study, undisturbed, tmp_path):
    assert stop_and_resume("classic", study, tmp_path, *SMALL_TILES).data() == undisturbed


def test_a_manager_that_fails_ends_the_job(study, tmp_path):
    (tmp_path / ".deaths").mkdir()
    assert ".deaths is not a regular file" in run("classic", study, tmp_path, expect=75).log


def test_a_smaller_tile_size_is_not_ignored_since_messages_advise_it(study, undisturbed, tmp_path):
    process = start("run", "classic", study, "-o", tmp_path, *EVERYTHING, "--tile-size", 256, "--threads", 1)
    wait_until(Results(tmp_path).has_records)
    process.kill()
    finish(process, None)
    results = run("classic", study, tmp_path, *SMALL_TILES)
    assert results.record["tasks"]["computed"] == 14 * 11 + 8 * 6
    assert results.data() == undisturbed


def test_a_corrupt_record_costs_its_tile_alone(study, undisturbed, tmp_path):
    process = start_until_recording(study, tmp_path)
    process.terminate()
    finish(process, 75)
    done_before = Results(tmp_path).record["tasks"]["computed"]
    journal = next(tmp_path.glob("a/.journal/*.tiles"))
    with open(journal, "r+b") as file:
        file.seek(170)
        file.write(b"\xff\xff")
    results = run("classic", study, tmp_path, *SMALL_TILES)
    assert results.data() == undisturbed
    assert results.record["tasks"]["resumed"] == done_before - 1


@pytest.mark.parametrize("number", [signal.SIGSTOP, signal.SIGKILL])
def test_the_job_outlives_a_worker(number, study, undisturbed, tmp_path):
    recovery = ["--enable-recovery"] if number == signal.SIGKILL else []
    launcher = mpirun(3, "-x", "PMIX_MCA_pmix_client_fence_verbose=2", *recovery)
    process = start_until_all_three_work(study, tmp_path, "--worker-timeout", 2, launcher=launcher)
    os.kill(ranks_of(process)[2], number)
    fences = Counter(re.findall(r":(\d+)\] pmix: fence_nb called", finish(process).stderr))
    assert len(set(fences.values())) == 1, "a rank was in MPI_Finalize at the abort, which can make mpirun hang"
    results = Results(tmp_path)
    assert results.data() == undisturbed
    assert [rank["lost"] for rank in results.record["ranks"]] == [False, False, True]
    assert [(incident["rank"], incident["what"]) for incident in results.record["incidents"]] == [
        (2, "is lost: it has been silent for 2 s; its 1 task(s) go to other workers")
    ]


def test_a_lost_worker_that_wakes_does_no_harm(study, undisturbed, tmp_path):
    process = start_until_all_three_work(study, tmp_path, "--worker-timeout", 2, launcher=mpirun(3))
    ranks = ranks_of(process)
    os.kill(ranks[2], signal.SIGSTOP)
    next(line for line in process.stderr if "rank 2 is lost" in line)
    os.kill(ranks[0], signal.SIGSTOP)  # so that the job cannot end before the sleeper has spoken
    os.kill(ranks[2], signal.SIGCONT)
    time.sleep(0.5)
    os.kill(ranks[0], signal.SIGCONT)
    finish(process)
    results = Results(tmp_path)
    assert results.data() == undisturbed
    told = [(incident["rank"], incident["what"].split(":")[0]) for incident in results.record["incidents"]]
    assert told == [(2, "is lost"), (2, "is back")]
    assert results.record["tasks"]["computed"] == results.record["tasks"]["total"]


def test_a_study_can_be_moved_mended_and_added_to(discs_yaml, tmp_path):
    (tmp_path / "old/slides").mkdir(parents=True)
    drawing.write_svs(tmp_path / "old/slides/a.svs", drawing.discs())
    (tmp_path / "old/slides/b.svs").write_bytes(b"")
    run(discs_yaml, tmp_path / "old/slides", tmp_path / "old/out", expect=1)
    new = shutil.copytree(tmp_path / "old", tmp_path / "new", copy_function=shutil.copy)
    for name in ("b.svs", "c.svs"):
        drawing.write_svs(new / "slides" / name, drawing.discs())
    results = run(discs_yaml, new / "slides", new / "out")
    assert [row["objects"] for row in results.rows] == ["96"] * 3
    assert results.record["tasks"] == {"total": 3, "computed": 2, "resumed": 1, "dropped": 0}
    assert results.rows[0] | {"id": "b", "path": results.rows[1]["path"]} == results.rows[1]
    assert "a/labels.tif" in run(discs_yaml, new / "slides", new / "out", *EVERYTHING).data()


def test_a_different_run_is_never_mixed_in_and_overwrite_spares_the_users_files(discs_yaml, tmp_path):
    slide, out = drawing.write_svs(tmp_path / "a.svs", drawing.discs()), tmp_path / "out"
    first = run(discs_yaml, slide, out, *EVERYTHING).data()
    (out / "a/notes.txt").write_text("mine")
    assert "--overwrite" in run(discs_yaml, slide, out, "--set", "dark.below=120", expect=2).log
    assert "--overwrite" in run(discs_yaml, slide, out, "--mpp", 0.51, expect=1).row["message"]
    drawing.write_svs(slide, drawing.discs(60, 60))
    refused = run(discs_yaml, slide, out, expect=1)
    assert "changed" in refused.row["message"]
    assert refused.data() == first

    assert run(discs_yaml, slide, out, "--overwrite").row["objects"] == "1"
    assert sorted(run("convert", slide, out, "--overwrite").data()) == ["a/image.tif"]
    assert (out / "a/notes.txt").read_text() == "mine"


def test_a_journal_of_a_later_version_is_left_as_it_is(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "stopped", tmp_path / "stopped")
    survey = folder / "out/b/.journal/survey.json"
    survey.write_text(json.dumps(json.loads(survey.read_text()) | {"version": 99}))
    before = {path: path.read_bytes() for path in survey.parent.iterdir()}
    log = run("pipeline.yaml", "slides", "out", *EVERYTHING, cwd=folder, expect=2).log
    assert "survey.json was written by a later version" in log
    assert {path: path.read_bytes() for path in survey.parent.iterdir()} == before


@pytest.mark.parametrize("stopped", ["stopped", "stopped-format-2"])
def test_a_job_that_a_released_version_stopped_resumes(stopped, tmp_path):
    """tests/system/stopped/README.md says what the folder is, and why it must not be remade."""
    folder = shutil.copytree(Path(__file__).parent / "stopped", tmp_path / "stopped", ignore=lambda *_: ["out"])
    shutil.copytree(Path(__file__).parent / stopped / "out", folder / "out")
    for out in ("out", "fresh"):
        run("pipeline.yaml", "slides", out, *EVERYTHING, cwd=folder)
    resumed = Results(folder / "out")
    assert resumed.data() == Results(folder / "fresh").data()
    assert [(row["status"], row["objects"]) for row in resumed.rows] == [("ok", "4"), ("ok", "96")]
    assert resumed.record["tasks"] == {"total": 25, "computed": 25, "resumed": 0, "dropped": 0}


def test_a_stopped_job_starts_again_where_this_release_would_give_other_results(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "stopped", tmp_path / "stopped", ignore=lambda *_: ["out"])
    shutil.copytree(Path(__file__).parent / "stopped-format-2/out", folder / "out")
    with open(folder / "pipeline.yaml", "a") as pipeline:  # as a release may change a built-in one
        pipeline.write("exclude_marks: false\n")
    command = Results(folder / "out").record["command"][1:]
    assert "different pipeline" in slidemill(*command, "--set", "tissue=all", cwd=folder, expect=2).stderr
    assert "2 slide(s) start again" in slidemill(*command, cwd=folder).stderr
    run("pipeline.yaml", "slides", "fresh", *EVERYTHING, cwd=folder)
    assert Results(folder / "out").data() == Results(folder / "fresh").data()

    with open(folder / "pipeline.yaml", "a") as pipeline:
        pipeline.write("resampling: blocks\n")
    assert "different pipeline" in slidemill(*command, cwd=folder, expect=2).stderr
