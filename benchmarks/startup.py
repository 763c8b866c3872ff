"""Times `import arrax` against `import numpy`, and fails if it takes over 1.5 times as long."""

import argparse
import os
import subprocess
import sys
import tempfile

MOST_RATIO = 1.5
STATEMENTS = "import numpy", "import arrax", "from arrax import gluon"


def seconds(statement: str, byte_code: str) -> float:
    """How long a statement takes in a fresh interpreter, without that one's own start."""
    code = f"from time import perf_counter as now; start = now(); {statement}; print(now() - start)"
    environment = {**os.environ, "PYTHONPYCACHEPREFIX": byte_code, "PYTHONDONTWRITEBYTECODE": ""}
    return float(subprocess.check_output([sys.executable, "-c", code], env=environment))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15, help="of which the best one counts")
    rounds = range(1 + parser.parse_args().rounds)  # The first one fills the cache of byte code.
    with tempfile.TemporaryDirectory() as byte_code:
        times = [[seconds(statement, byte_code) for statement in STATEMENTS] for _ in rounds]
    best = [min(column) for column in zip(*times, strict=True)]
    for statement, time in zip(STATEMENTS, best, strict=True):
        print(f"{statement:24} {time * 1e3:6.1f} ms {time / best[0]:5.2f}")
    if best[1] > MOST_RATIO * best[0]:
        sys.exit(f"import arrax takes more than {MOST_RATIO} times as long as import numpy")


if __name__ == "__main__":
    main()
