"""The real MXNet 1.9.1, in the interpreter that MXNET_PYTHON names."""

import os
import subprocess
from pathlib import Path

import pytest

needs_mxnet = pytest.mark.skipif(
    "MXNET_PYTHON" not in os.environ, reason="needs a Python with MXNet 1.9.1"
)


def in_mxnet(*arguments):
    """Runs a command of `mxnet_commands.py` there."""
    script = Path(__file__).with_name("mxnet_commands.py")
    command = [os.environ["MXNET_PYTHON"], "-W", "ignore", "-I", script, *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
