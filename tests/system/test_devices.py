"""Accelerators change no byte. They are tried through OpenCL, which is PoCL where there is no GPU."""

import json
import shutil
import signal
import subprocess
from pathlib import Path

import drawing
import pytest
import tifffile
from program import (
    ENVIRONMENT,
    EVERYTHING,
    SLIDEMILL,
    Results,
    finish,
    mpirun,
    needs,
    run,
    slidemill,
    start,
    wait_until,
)

TESTS = SLIDEMILL.parent / "tests"
CUT = (*EVERYTHING, "--tile-size", 300)


@pytest.fixture(scope="module")
def slide(tmp_path_factory):
    return drawing.write_svs(tmp_path_factory.mktemp("small") / "small.svs", drawing.tissue(560, 420, seed=3))


@pytest.fixture(scope="module")
def on_cpu(slide, tmp_path_factory):
    results = run("classic", slide, tmp_path_factory.mktemp("cpu"), *EVERYTHING, "--devices", "cpu")
    assert int(results.row["objects"]) > 100
    return results


@pytest.fixture(scope="module")
def on_device(slide, tmp_path_factory):
    """This run also leaves the verdict that the device is sound."""
    return run("classic", slide, tmp_path_factory.mktemp("device"), *EVERYTHING, "--devices", "opencl")


def devices_used(results):
    return {device for devices in results.record["operations"].values() for device in devices}


@pytest.mark.parametrize("scheduler", ["pats", "fcfs"])
@pytest.mark.parametrize("devices", ["cpu", "opencl", "cpu,opencl"])
def test_classic_gives_the_same_bytes(devices, scheduler, slide, on_cpu, tmp_path):
    results = run("classic", slide, tmp_path, *CUT, "--devices", devices, "--scheduler", scheduler)
    assert results.data() == on_cpu.data()
    assert results.record["scheduler"] == scheduler
    assert results.record["ranks"][0]["devices"] == devices.split(",")
    assert results.record["operations"].keys() == on_cpu.record["operations"].keys()
    if (devices, scheduler) != ("cpu,opencl", "pats"):  # which may find no use for a slow device
        assert devices_used(results) == set(devices.split(","))


def test_every_value_of_a_sweep_runs_on_the_device(slide, on_cpu, tmp_path):
    run("classic", slide, tmp_path, *CUT, "--devices", "opencl", "--sweep", "nuclei.min=100px2,21px2")
    first, usual = (Results(tmp_path / f"nuclei.min={value}px2") for value in (100, 21))
    assert usual.data() == on_cpu.data() != first.data()
    steps = {step["name"]: step for step in first.record["steps"]}
    assert steps["edges"]["calls"] == 2 * steps["dark"]["calls"]
    assert devices_used(first) == {"opencl"}


def test_ranks_share_a_device_and_one_trace(slide, on_cpu, tmp_path):
    trace = tmp_path / "trace.json"
    results = run("classic", slide, tmp_path / "out", *CUT, "--devices", "opencl", "--trace", trace, launcher=mpirun(2))
    assert results.data() == on_cpu.data()
    assert devices_used(results) == {"opencl"}
    events = json.loads(trace.read_text())["traceEvents"]
    tracks = {event["args"]["name"] for event in events if event["name"] == "thread_name"}
    assert {"core 0", "opencl 0 stream 0"} <= tracks
    spans = [event for event in events if event["ph"] == "X"]
    assert len(spans) == sum(step["calls"] for step in results.record["steps"])
    assert all(0 <= span["ts"] <= 1e6 * (results.record["seconds"] + 1) for span in spans)


@pytest.mark.parametrize("fault", ["allocation 1", "allocation 70", "launch 1", "launch 70", "lost 90", "lost 400"])
@pytest.mark.usefixtures("on_device")
def test_a_failing_device_costs_one_warning_and_no_result(fault, slide, on_cpu, tmp_path, monkeypatch):
    monkeypatch.setitem(ENVIRONMENT, "LD_PRELOAD", str(TESTS / "libopencl_faults.so"))
    monkeypatch.setitem(ENVIRONMENT, "SLIDEMILL_FAULT", fault)
    results = run("classic", slide, tmp_path, *CUT, "--devices", "opencl")
    assert results.data() == on_cpu.data()
    assert results.log.count("the results are the same") == 1
    assert ("out of memory" in results.log) == fault.startswith("allocation")
    assert devices_used(results) == ({"cpu"} if fault.endswith(" 1") else {"cpu", "opencl"})


def test_the_record_counts_what_a_tile_asks_of_the_device(on_device):
    steps = {step["name"]: step for step in on_device.record["steps"]}
    assert list(steps["read"]["devices"]) == ["opencl"]
    assert 0 < steps["read"]["bytes_up"] < 560 * 420  # as JPEG
    assert [steps["dark"][key] for key in ("launches", "waits", "bytes_up", "bytes_down")] == [1, 1, 0, 0]
    assert steps["edges"]["bytes_down"] == 72 * int(on_device.row["objects"])


@pytest.mark.heavy
def test_a_device_that_gives_one_wrong_byte_is_not_used(slide, on_cpu, tmp_path, monkeypatch):
    monkeypatch.setitem(ENVIRONMENT, "POCL_CACHE_DIR", str(Path.home() / ".cache/pocl/kcache"))
    monkeypatch.setitem(ENVIRONMENT, "XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setitem(ENVIRONMENT, "LD_PRELOAD", str(TESTS / "libopencl_faults.so"))
    for attempt, fault in enumerate([f"wrong {3 * 320 * 320}", "none"]):  # The second run finds the verdict kept.
        monkeypatch.setitem(ENVIRONMENT, "SLIDEMILL_FAULT", fault)
        results = run("classic", slide, tmp_path / str(attempt), *EVERYTHING, "--devices", "opencl")
        assert results.data() == on_cpu.data()
        assert results.log.count("does not give the CPU's bytes in unsharp_mask") == 1
        assert devices_used(results) == {"cpu"}


def test_a_damaged_tile_is_left_to_a_core_and_told_as_there(slide, tmp_path):
    with tifffile.TiffFile(slide) as tiff:
        middle = tiff.pages[0].dataoffsets[-1] + tiff.pages[0].databytecounts[-1] // 2
    damaged = bytearray(slide.read_bytes())
    damaged[middle : middle + 2] = b"\xff\xd9"
    (tmp_path / "small.svs").write_bytes(damaged)
    on_core, on_opencl = (
        run("classic", tmp_path / "small.svs", tmp_path / name, *CUT, "--skip-damaged", "--devices", name)
        for name in ("cpu", "opencl")
    )
    assert on_opencl.data() == on_core.data()
    assert "damaged" in on_opencl.row["message"]
    assert "the results are the same" not in on_opencl.log
    (read,) = (step for step in on_opencl.record["steps"] if step["name"] == "read")
    assert read["devices"].keys() == {"cpu", "opencl"}


@pytest.mark.skipif(not (SLIDEMILL.parent / "kernels.o").exists(), reason="built without CUDA")
def test_a_driver_that_is_too_old_gets_a_warning_with_the_remedy(slide, on_cpu, tmp_path, monkeypatch):
    monkeypatch.setitem(ENVIRONMENT, "LD_LIBRARY_PATH", str(TESTS / "old_driver"))
    monkeypatch.setitem(ENVIRONMENT, "CUDA_VISIBLE_DEVICES", "0")
    results = run("classic", slide, tmp_path, *EVERYTHING)
    assert results.data() == on_cpu.data()
    assert "driver for CUDA 10.2" in results.log
    assert results.log.count("update the driver") == 1


def test_amds_cards_are_told_apart_by_their_place_on_the_bus(monkeypatch):
    monkeypatch.setitem(ENVIRONMENT, "LD_PRELOAD", str(TESTS / "libopencl_faults.so"))
    for bus in (3, 193):
        monkeypatch.setitem(ENVIRONMENT, "SLIDEMILL_FAULT", f"bus {bus}")
        assert f"its id is pci-{bus:02x}:00.0" in slidemill("devices").stdout


def test_calibration_names_a_device_that_fails(tmp_path, monkeypatch):
    monkeypatch.setitem(ENVIRONMENT, "LD_PRELOAD", str(TESTS / "libopencl_faults.so"))
    monkeypatch.setitem(ENVIRONMENT, "SLIDEMILL_FAULT", "launch 1")
    assert "cannot be measured" in slidemill("calibrate", "--devices", "opencl", "--tile-size", 64, expect=1).stderr


def test_a_pin_moves_a_step_and_is_no_other_pipeline(slide, on_cpu, tmp_path):
    pins = ("--set", "distance.device=opencl", "--set", "summits.device=cpu", "--set", "opened.speedup=3")
    results = run("classic", slide, tmp_path / "a", *CUT, "--devices", "cpu,opencl", *pins)
    assert results.data() == on_cpu.data()
    assert list(results.record["operations"]["distance_transform"]) == ["opencl"]
    assert list(results.record["operations"]["h_maxima"]) == ["cpu"]
    assert results.record["pipeline_fingerprint"] == on_cpu.record["pipeline_fingerprint"]
    assert "pinned to opencl" in run("classic", slide, tmp_path / "b", "--devices", "cpu", *pins, expect=2).log


def test_a_missing_device_is_refused_with_a_list(slide, tmp_path, monkeypatch):
    monkeypatch.setitem(ENVIRONMENT, "CUDA_VISIBLE_DEVICES", "")
    for ranks in (0, 2):
        log = run("classic", slide, tmp_path / "out", "--devices", "cpu,cuda", expect=2, launcher=mpirun(ranks)).log
        assert "These are present:\n  cpu\n  opencl: " in log
    assert 'did you mean "opencl"' in run("classic", slide, tmp_path / "out", "--devices", "opencll", expect=2).log
    assert "pats or fcfs" in run("classic", slide, tmp_path / "out", "--scheduler", "fifo", expect=2).log
    assert not (tmp_path / "out").exists()


def test_a_signal_still_stops_a_job_in_good_order(tissue_slide, tmp_path):
    job = start("run", "classic", tissue_slide, "-o", tmp_path, "--devices", "opencl", "--tile-size", 64)
    wait_until(Results(tmp_path).has_records)
    job.send_signal(signal.SIGUSR1)
    assert "SIGUSR1" in finish(job, expect=75).stderr


@pytest.mark.heavy
def test_calibration_stores_a_profile_that_steers_a_run(slide, tmp_path, monkeypatch):
    monkeypatch.setitem(ENVIRONMENT, "XDG_CACHE_HOME", str(tmp_path))
    assert "not calibrated" in slidemill("devices").stdout
    assert "watershed" in slidemill("calibrate", "--devices", "opencl", "--tile-size", 128).stdout
    (path,) = tmp_path.glob("slidemill/profile-opencl-*.json")
    assert str(path) in slidemill("devices").stdout

    profile = json.loads(path.read_text())
    for name, speed in profile["seconds_per_megapixel"].items():
        speed.update({"core": 100, "device": 1} if name == "watershed" else {"core": 1, "device": 1e6})
    path.write_text(json.dumps(profile))
    operations = run("classic", slide, tmp_path / "out", "--devices", "cpu,opencl").record["operations"]
    assert [name for name, devices in operations.items() if "opencl" in devices] == ["watershed"]

    path.write_text('{"slidemill_profile": 1, "upload_bytes_per_second": -1')
    assert "not calibrated" in slidemill("devices").stdout


@pytest.mark.repeat
@needs(shutil.which("oclgrind"), "Oclgrind")
def test_oclgrind_finds_no_race_and_no_overrun(tmp_path):
    log = tmp_path / "log"
    command = ["oclgrind", "--data-races", "--log", log, TESTS / "device_tests", "--gtest_filter=SmallImages.*"]
    assert "[  PASSED  ] 1 test" in subprocess.check_output(command, text=True)
    assert log.read_text() == ""
