"""Loads the C++ library."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

__all__ = ["PROGRAM", "core"]

PROGRAM = os.path.join(os.path.dirname(__file__), "bin", "slidemill")


@contextmanager
def _settings_for_openmp() -> Iterator[None]:
    """OpenMP reads these as it is loaded. Left alone, its idle threads spin, and it may pin Python to one core."""
    names = ["OMP_WAIT_POLICY", "OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "GOMP_SPINCOUNT"]
    users = {name: os.environ.pop(name) for name in names if name in os.environ}
    os.environ["OMP_WAIT_POLICY"] = "passive"
    try:
        yield
    finally:
        del os.environ["OMP_WAIT_POLICY"]
        os.environ.update(users)


with _settings_for_openmp():
    from slidemill import _core as core

core.set_programs(PROGRAM, sys.executable)
