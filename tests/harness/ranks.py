"""Running a program on several MPI ranks of this machine."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from harness.isolation import HANG_LIMIT

# MPICH's launcher for one machine. With these settings the ranks talk through shared memory alone.
LAUNCHER = Path(sysconfig.get_path("scripts"), "mpiexec.gforker")
SETTINGS = {
    "MPIEXEC_TIMEOUT": str(HANG_LIMIT),
    "MPIR_CVAR_CH4_NETMOD": "ucx",
    "OMP_NUM_THREADS": "1",
    "UCX_TLS": "self,sm",
}

needs_mpi = pytest.mark.skipif(not LAUNCHER.exists(), reason="needs `pip install mpich mpi4py`")


def launch(ranks, *arguments):
    """Runs Python with some arguments on each rank. It can import what this one can."""
    path = os.pathsep.join(filter(None, sys.path))
    return subprocess.run(
        [LAUNCHER, "-n", str(ranks), sys.executable, *map(str, arguments)],
        env={**os.environ, **SETTINGS, "PYTHONPATH": path},
        capture_output=True,
        text=True,
    )
