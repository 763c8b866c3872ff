"""The training programs."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness.isolation import LAUNCHER

ROOT = Path(__file__).parents[1]
SAMPLE = ROOT / "examples" / "data"
FULL_SET = os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist")
PROGRAMS = {
    "python": [sys.executable, ROOT / "examples" / "fashion_mnist.py"],
    "rust": ["cargo", "run", "--quiet", "--release", "--example", "fashion_mnist", "--"],
}
each_program = pytest.mark.parametrize("program", PROGRAMS.values(), ids=PROGRAMS)


def train(program, folder):
    return subprocess.run([*program, "--data", folder], cwd=ROOT, capture_output=True, text=True)


@each_program
def test_training_reaches_its_accuracy(program, is_full):
    done = train(program, FULL_SET if is_full else SAMPLE)
    assert done.returncode == 0, done.stderr
    accuracy = float(re.search(r"Test accuracy: ([\d.]+)%", done.stdout)[1])
    assert accuracy >= (87 if is_full else 75)


@each_program
def test_damaged_data_is_named(program, tmp_path):
    shutil.copytree(SAMPLE, tmp_path, dirs_exist_ok=True)
    damaged = tmp_path / "t10k-images-idx3-ubyte.gz"
    damaged.write_bytes(damaged.read_bytes()[:1000])
    done = train(program, tmp_path)
    assert done.returncode == 1
    assert damaged.name in done.stderr


def test_lenet_learns_and_plots(is_full, tmp_path):
    program = [sys.executable, ROOT / "examples" / "lenet.py", "--plot", tmp_path / "curves.png"]
    done = train(program, FULL_SET if is_full else SAMPLE)
    assert done.returncode == 0, done.stderr
    assert float(re.search(r"Test accuracy: ([\d.]+)%", done.stdout)[1]) >= (89 if is_full else 72)
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_lenet_learns_in_rust(is_full):
    program = ["cargo", "run", "--quiet", "--release", "--example", "lenet", "--"]
    done = train(program, FULL_SET if is_full else SAMPLE)
    assert done.returncode == 0, done.stderr
    assert float(re.search(r"Test accuracy: ([\d.]+)%", done.stdout)[1]) >= (89 if is_full else 72)


def test_sparse_logistic_regression_fits_its_memory(is_full):
    program = [sys.executable, ROOT / "examples" / "sparse_logistic_regression.py"]
    size = [] if is_full else ["--rows", "20000", "--epochs", "3"]
    report = subprocess.check_output([sys.executable, "-c", LAUNCHER, *program, *size], text=True)
    assert float(re.search(r"accuracy: ([\d.]+)%", report)[1]) >= (73 if is_full else 65)
    assert int(re.search(r"Peak memory: (\d+) MB", report)[1]) < 1000
