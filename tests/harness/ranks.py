"""Running a program on several MPI ranks of this machine."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from harness.isolation import HANG_LIMIT

# MPICH's, from the test group. It forks the ranks, and they talk through shared memory alone.
MPIRUN = Path(sysconfig.get_path("scripts"), "mpirun")
THIS_MACHINE = "-launcher", "fork", "-hosts", "127.0.0.1", "-localhost", "127.0.0.1"
SETTINGS = {
    "MPIEXEC_TIMEOUT": str(HANG_LIMIT),
    "MPIR_CVAR_CH4_NETMOD": "ucx",
    "OMP_NUM_THREADS": "1",
    "UCX_TLS": "self,sm",
}

needs_mpi = pytest.mark.skipif(sys.platform == "win32", reason="MPICH has no wheel for Windows")


def launch(ranks, *arguments):
    """Runs Python with some arguments on each rank. It can import what this one can."""
    path = os.pathsep.join(filter(None, sys.path))
    return subprocess.run(
        [MPIRUN, *THIS_MACHINE, "-n", str(ranks), sys.executable, *map(str, arguments)],
        env={**os.environ, **SETTINGS, "PYTHONPATH": path},
        capture_output=True,
        text=True,
    )
