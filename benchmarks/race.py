#!/usr/bin/env python3
"""Races arrax against its peers on the same work, in one run, and checks that the answers agree.

    race.py                                  every group, on numpy, torch, jax and arrax
    race.py fused train --with torch-compile two groups, one more contestant
    race.py matmul_256 --seed 7              one workload, at other sizes
    race.py programs --seed 0,1,2 --json r   the median of three seeds, saved for report.py
    race.py --device cuda --peers torch,jax  on a GPU
    race.py --with mxnet=VENV/bin/python     a contestant in its own environment

Each library lives in its own process, paused while another is timed, so that no spinning thread
pool steals a core. `speed` is the best peer's time over arrax's: above 1, arrax is ahead.
"""

from __future__ import annotations

import argparse
import json
import os
import runpy
import signal
import statistics
import subprocess
import sys
import time
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any

import networks  # noqa: F401
import numpy
import programs  # noqa: F401
from libraries import LIBRARIES, Function, Library
from results import Result, median_of, show, summary
from workloads import WORKLOADS, Inputs

ROUNDS, ROUND_SECONDS, TOLERANCE = 3, 0.06, 5e-3
# Set on some machines for old OpenBLAS builds; they would handicap a current NumPy.
HANDICAPS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


def leaves(result: Any) -> list[Any]:
    return (
        [leaf for part in result for leaf in leaves(part)]
        if isinstance(result, (list, tuple))
        else [result]
    )


def fingerprint(lib: Library, name: str, result: Any) -> list[float]:
    """Evenly spread values of every output, or the first moments of a random one."""
    values: list[float] = []
    for leaf in leaves(result):
        flat = lib.get(leaf).ravel()
        if name.startswith("random_"):
            values += [flat.mean(), flat.std()]
        else:
            sample = flat[numpy.linspace(0, flat.size - 1, 64).astype(int)]
            values += [*sample.real, *sample.imag]
    return [float(value) for value in values]


def seconds_per_call(lib: Library, run: Function, repeats: int) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        result = run()
    lib.finish(result)
    return (time.perf_counter() - start) / repeats


def serve(library: str, seed: int, device: str) -> None:
    """The contestant's side: a workload's name prepares it, an empty line times one round."""
    warnings.simplefilter("ignore")
    lib = LIBRARIES[library]()
    lib.use(device)
    for line in sys.stdin:
        try:
            if name := line.strip():
                run = WORKLOADS[name].prepare(Inputs(lib, seed))
                first = seconds_per_call(lib, run, 1)
                repeats = max(1, min(2000, int(0.002 / seconds_per_call(lib, run, 1))))
                reply: dict[str, Any] = {"first": first, "values": fingerprint(lib, name, run())}
            else:
                times, deadline = [], time.perf_counter() + ROUND_SECONDS
                while len(times) < 2 or time.perf_counter() < deadline:
                    times.append(seconds_per_call(lib, run, repeats))
                reply = {"seconds": statistics.median(times)}
        except Exception as error:
            reply = {"error": f"{type(error).__name__}: {error}"[:160]}
        print(json.dumps(reply), flush=True)


class Contestant:
    def __init__(self, spec: str, options: list[str]) -> None:
        self.name, _, python = spec.partition("=")
        self.process = subprocess.Popen(
            [python or sys.executable, __file__, "--serve", self.name, *options],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env={key: value for key, value in os.environ.items() if key not in HANDICAPS},
        )

    def ask(self, line: str) -> dict[str, Any]:
        assert self.process.stdin and self.process.stdout
        self.process.send_signal(signal.SIGCONT)
        print(line, file=self.process.stdin, flush=True)
        reply = self.process.stdout.readline()
        if not reply:
            raise SystemExit(f"{self.name} stopped: is it installed?")
        self.process.send_signal(signal.SIGSTOP)
        return dict(json.loads(reply))


def agree(ours: list[float], theirs: list[float]) -> bool:
    scale = numpy.abs(theirs).mean() + 1e-12
    return len(ours) == len(theirs) and numpy.allclose(
        ours, theirs, rtol=TOLERANCE, atol=TOLERANCE * scale
    )


def race(name: str, contestants: list[Contestant], first_call: bool) -> Result:
    """Times one workload. The last contestant is the subject."""
    prepared = {c.name: c.ask(name) for c in contestants}
    running = [c for c in contestants if "error" not in prepared[c.name]]
    if first_call:
        best = {c.name: prepared[c.name]["first"] for c in running}
    else:
        rounds = [{c.name: c.ask("")["seconds"] for c in running} for _ in range(ROUNDS)]
        best = {c.name: min(times[c.name] for times in rounds) for c in running}
    subject, group = contestants[-1].name, WORKLOADS[name].group
    peers = [n for n in best if n != subject and not n.startswith("arrax")]
    if subject not in best:
        return Result(name, group, best, fault=prepared[subject]["error"])
    if not peers:
        return Result(name, group, best, fault="no peer ran this")
    if not any(agree(prepared[subject]["values"], prepared[peer]["values"]) for peer in peers):
        return Result(name, group, best, fault="WRONG RESULT")
    return Result(name, group, best, min(best[peer] for peer in peers) / best[subject])


def print_row(title: str, cells: list[str], verdict: str) -> None:
    print(f"{title:20}{''.join(f'{cell:>14}' for cell in cells)}   {verdict}", flush=True)


def print_result(result: Result, libraries: list[str]) -> None:
    cells = [show(result.seconds.get(library)) for library in libraries]
    print_row(result.name, cells, result.fault or f"{result.speed:.2f}")


def race_all(
    names: list[str], specs: list[str], seed: int, args: argparse.Namespace
) -> list[Result]:
    """Races at one seed in new processes, so that no first call gains from an earlier seed."""
    options = ["--seed", str(seed), "--device", args.device]
    options += ["--load", args.load] if args.load else []
    contestants = [Contestant(spec, options) for spec in specs]
    libraries, results = [contestant.name for contestant in contestants], []
    try:
        print_row(f"seed {seed}", libraries, "speed")
        for name in names:
            results.append(race(name, contestants, args.first_call))
            print_result(results[-1], libraries)
    finally:
        for contestant in contestants:
            contestant.process.kill()
    return results


def seeds(text: str) -> list[int]:
    return [int(seed) for seed in text.split(",")]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("chosen", nargs="*", help="groups or workloads (default: all)")
    parser.add_argument("--subject", default="arrax", help="the library whose speed is reported")
    parser.add_argument("--peers", default="numpy,torch,jax")
    parser.add_argument("--with", dest="more", action="append", default=[], metavar="NAME[=PYTHON]")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument(
        "--seed", type=seeds, default=[0], help="other values and sizes; of several, the median"
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="where to write the results")
    parser.add_argument(
        "--load", metavar="FILE", help="a file that adds workloads with workloads.group"
    )
    parser.add_argument(
        "--first-call", action="store_true", help="time the first call, compilation included"
    )
    parser.add_argument(
        "--mean", type=float, default=0, help="fail under this geometric mean of speed"
    )
    parser.add_argument("--worst", type=float, default=0, help="fail if any speed is under this")
    parser.add_argument("--serve", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.load:
        runpy.run_path(args.load)
    if args.serve:
        serve(args.serve, args.seed[0], args.device)
        return 0

    names = [n for n, w in WORKLOADS.items() if not args.chosen or {n, w.group} & set(args.chosen)]
    if not names:
        parser.error(f"no group or workload is called {' or '.join(args.chosen)}")
    specs = [*args.peers.split(","), *args.more, args.subject]
    races = [race_all(names, specs, seed, args) for seed in args.seed]
    results = [median_of(list(runs)) for runs in zip(*races, strict=True)]
    if len(races) > 1:
        libraries = [spec.partition("=")[0] for spec in specs]
        print_row("median", libraries, "speed")
        for result in results:
            print_result(result, libraries)
    if args.json:
        record = {"seeds": args.seed, "results": [asdict(result) for result in results]}
        args.json.write_text(json.dumps(record, indent=1) + "\n")
    (mean, worst), faults = summary(results), sum(bool(result.fault) for result in results)
    print(
        f"{len(names) - faults} of {len(names)} ran and agree; "
        f"mean speed {mean:.2f}, worst {worst.speed:.2f} ({worst.name})"
    )
    return int(faults > 0 or mean < args.mean or worst.speed < args.worst)


if __name__ == "__main__":
    sys.exit(main())
