"""The `slidemill` command. This process becomes the program, so signals and launchers reach it directly."""

import os
import signal
import sys

from slidemill._library import PROGRAM


def main() -> None:
    os.environ.setdefault("SLIDEMILL_PYTHON", sys.executable)
    own_mpi = os.path.join(sys.prefix, "lib", "libmpi.so.40")
    if os.path.exists(own_mpi):
        os.environ.setdefault("SLIDEMILL_MPI_LIBRARY", own_mpi)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that.
    os.execv(PROGRAM, ["slidemill", *sys.argv[1:]])


if __name__ == "__main__":
    main()
