import argparse
import importlib
import sys

from fuzz import SEEDS
from fuzz.campaign import campaign

parser = argparse.ArgumentParser("python -m fuzz", description="Prints the trials that fail.")
parser.add_argument("names", choices=SEEDS, nargs="+")
parser.add_argument("--first", type=int, default=0, help="the first seed")
parser.add_argument("--count", type=int, default=1, help="how many seeds to try")
options = parser.parse_args()

failures = 0
for name in options.names:
    kind = importlib.import_module(f"fuzz.{name}").Case
    tally, reports = campaign(kind, range(options.first, options.first + options.count))
    print(*reports, f"{name}: {len(reports)} failed; {dict(tally)}", sep="\n\n", flush=True)
    failures += len(reports)
sys.exit(failures > 0)
