"""Running a test in an interpreter of its own."""

import functools
import os
import subprocess
import sys

import pytest

HANG_LIMIT = 180
"""Seconds. It only ends a hang, and is never a target for speed."""

# A child starts with its parent's figure for peak memory, so there is a small parent in between.
LAUNCHER = "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))"

needs_unix = pytest.mark.skipif(os.name != "posix", reason="uses fork or getrusage")


def run_python(code, **environment):
    """What a fresh interpreter prints. It can import what this one can."""
    path = os.pathsep.join(filter(None, sys.path))
    watchdog = f"import faulthandler; faulthandler.dump_traceback_later({HANG_LIMIT}, exit=True)\n"
    done = subprocess.run(
        [
            sys.executable,
            "-c",
            LAUNCHER,
            sys.executable,
            "-X",
            "faulthandler",
            "-c",
            watchdog + code,
        ],
        env={**os.environ, "PYTHONPATH": path, **environment},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, f"exit {done.returncode}\n{(done.stdout + done.stderr)[-4000:]}"
    return done.stdout


def isolated(test):
    """Makes a crash or a hang fail only this test, and gives it a fresh figure for peak memory."""

    @functools.wraps(test)
    def run(**parameters):
        call = f"{test.__module__}.{test.__name__}.__wrapped__(**{parameters!r})"
        assert run_python(f"import {test.__module__}; {call}; print('done')").endswith("done\n")

    return run


def peak_megabytes():
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)
