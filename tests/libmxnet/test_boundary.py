import subprocess
from pathlib import Path

import pytest

from .binding import OURS

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def program(library, tmp_path_factory):
    path = tmp_path_factory.mktemp("c") / "boundary"
    flags = ["-std=c11", "-Wall", "-Werror", "-pthread", f"-Wl,-rpath,{OURS.parent}"]
    flags += [f"-I{HERE.parents[1]}/crates/arrax-capi/include", f"-L{OURS.parent}"]
    subprocess.run(["cc", HERE / "boundary.c", *flags, "-lmxnet", "-o", path], check=True)
    return path


@pytest.mark.parametrize(
    "part", ["errors", "threads", "memory", "gradients", "sparse", "store", "graphs"]
)
def test_from_c(program, part):
    subprocess.run([program, part], check=True, timeout=100)
