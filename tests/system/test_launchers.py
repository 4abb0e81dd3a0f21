"""Launchers, job scripts and the settings that clusters put into the environment."""

import os
import subprocess

import drawing
import pytest
from program import ENVIRONMENT, PATIENCE, ROOT, SANITIZED, SLIDEMILL, run, slidemill


@pytest.fixture
def slide(tmp_path):
    return drawing.write_svs(tmp_path / "a.svs", drawing.discs(60, 60))


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="one core cannot be confined")
@pytest.mark.parametrize("setting", ["OMP_PROC_BIND=true", "OMP_PLACES=threads", "GOMP_CPU_AFFINITY=0"])
def test_openmp_binds_no_thread(setting, monkeypatch):
    def cores():
        return slidemill("devices").stdout.splitlines()[0]

    unbound = cores()
    monkeypatch.setitem(ENVIRONMENT, *setting.split("="))
    assert cores() == unbound


def test_openmp_does_not_spin(monkeypatch):
    monkeypatch.setitem(ENVIRONMENT, "OMP_DISPLAY_ENV", "verbose")
    monkeypatch.setitem(ENVIRONMENT, "OMP_WAIT_POLICY", "active")
    settings = slidemill("--version").stderr
    assert settings.count("GOMP_SPINCOUNT") == settings.count("GOMP_SPINCOUNT = '0'") == 1


@pytest.mark.parametrize("rank", [0, 1])
def test_another_mpis_launcher_gets_an_error(rank, slide, discs_yaml, tmp_path, monkeypatch):
    """These are the variables that MPICH's mpiexec sets."""
    monkeypatch.setitem(ENVIRONMENT, "PMI_RANK", str(rank))
    monkeypatch.setitem(ENVIRONMENT, "PMI_SIZE", "2")
    if SANITIZED:  # Open MPI leaks
        monkeypatch.setitem(ENVIRONMENT, "LSAN_OPTIONS", "detect_leaks=0")
    assert "belongs to another MPI" in run(discs_yaml, slide, tmp_path / "out", expect=2).log
    assert not (tmp_path / "out").exists()


STAND_INS = {
    "srun": """case $1 in --mpi=list) echo "$PLUGINS"; exit;; esac
               echo "srun $SLURM_MPI_TYPE" >> calls
               shift
               "$@"
               code=$?
               [ -z "$KILL" ] && exit $code
               sed -i 's/"state": "done"/"state": "running"/' "my out/run.json"
               exit 1""",
    "squeue": "echo RUNNING",
    "scontrol": """case $1 in show) echo "MpiDefault = $DEFAULT";; *) echo "scontrol $1" >> calls;; esac""",
}


def job_script_calls(tmp_path, *arguments, **variables):
    """Runs the script with stand-ins for SLURM's commands. tests/cluster/slurm.sh has the real ones."""
    for name, text in STAND_INS.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
        (tmp_path / name).chmod(0o755)
    environment = {"PATH": f"{tmp_path}:/usr/bin:/bin", "SLIDEMILL": str(SLIDEMILL), "SLURM_JOB_ID": "1"}
    command = ["bash", ROOT / "scripts/slidemill.sbatch", *arguments]
    subprocess.run(command, cwd=tmp_path, env=ENVIRONMENT | environment | variables, timeout=PATIENCE)
    return (tmp_path / "calls").read_text().splitlines()


@pytest.mark.parametrize("out", [("-o", "my out"), ("-omy out",), ("--out=my out",)])
def test_the_job_script_requeues_after_a_kill_for_memory(out, slide, discs_yaml, tmp_path):
    calls = job_script_calls(tmp_path, discs_yaml, slide, *out, PLUGINS="pmix", KILL="yes")
    assert calls == ["srun pmix", "scontrol requeue"]


@pytest.mark.parametrize(
    ("variables", "plugin"),
    [
        ({"PLUGINS": "none\npmi2\npmix", "DEFAULT": "pmi2"}, "pmi2"),
        ({"PLUGINS": "none\npmi2\npmix", "DEFAULT": "none"}, "pmix"),
        ({"PLUGINS": "none\npmi2\npmix", "SLURM_MPI_TYPE": "pmi2"}, "pmi2"),
        ({"PLUGINS": "none\npmi2\ncray_shasta", "DEFAULT": "cray_shasta"}, "cray_shasta"),
        ({"PLUGINS": "none\npmi2", "DEFAULT": "none"}, "pmi2"),
    ],
)
def test_the_job_script_takes_a_plugin_that_is_there_and_ends_after_a_failed_slide(variables, plugin, tmp_path):
    assert job_script_calls(tmp_path, "basic", "absent.svs", "-o", "my out", **variables) == [f"srun {plugin}"]
