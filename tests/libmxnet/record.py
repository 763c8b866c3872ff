"""Writes expected.jsonl from the libmxnet.so of MXNet 1.9.1, whose path is the argument."""

import json
import sys
from pathlib import Path

from .binding import Library
from .cases import CASES

EXPECTED = Path(__file__).with_name("expected.jsonl")


def written(array):
    return [array.dtype.name, array.shape, [float(f"{item:.6g}") for item in array.flat]]


if __name__ == "__main__":
    mxnet = Library(sys.argv[1])
    rows = [[str(case), [written(array) for array in mxnet.trial(case)]] for case in CASES]
    EXPECTED.write_text("".join(json.dumps(row, separators=",:") + "\n" for row in rows))
