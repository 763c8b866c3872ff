"""Runs trials in a process of their own, so that a crash or a hang names its seed."""

import faulthandler
import mmap
import os
import pickle
import random
import resource
import signal
import tempfile
import traceback
import warnings
from collections import Counter
from pathlib import Path

HANG_LIMIT = 10
"""CPU-seconds for one trial, which usually takes a millisecond. It only ends a hang."""

HEADROOM = 1 << 30
"""The bytes that trials may map. Past that an allocation must fail with an error."""

REFUSALS = (ValueError, TypeError, IndexError, OverflowError, MemoryError, ZeroDivisionError)
"""How bad input may be refused. A panic is a `BaseException`."""


class Trial:
    """One case, which follows from its seed. `str` of it shows the case to a reader."""

    def __init__(self, seed):
        self.seed = seed
        self.rng = random.Random(seed)
        self.random = self.rng.random

    def pick(self, items):
        return items[int(self.random() * len(items))]

    def below(self, count):
        return int(self.random() * count)

    def run(self):
        """Names the outcome for the tally, or raises if arrax is at fault."""
        raise NotImplementedError


def campaign(kind, seeds):
    """The tally of outcomes over a range of seeds, and a report for each that failed."""
    tally, reports, current = Counter(), [], memoryview(mmap.mmap(-1, 8)).cast("q")
    while seeds:
        with tempfile.TemporaryFile() as log:
            if (child := os.fork()) == 0:
                try:
                    work(kind, seeds, current, log)
                    os._exit(0)
                finally:
                    os._exit(1)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            log.seek(0)
            while log.peek(1):
                outcomes, report = pickle.load(log)
                tally += outcomes
                reports += filter(None, [report])
        if status == 0:
            break
        cause = "a hang" if status == -signal.SIGPROF else f"exit {status}"
        reports.append(f"seed {current[0]}: {cause}\n{kind(current[0])}")
        seeds = range(current[0] + 1, seeds.stop)
    return tally, reports


def work(kind, seeds, current, log):
    cap_memory()
    faulthandler.enable(2)
    faulthandler.register(signal.SIGPROF, 2, chain=True)
    warnings.simplefilter("ignore")
    tally = Counter()
    for seed in seeds:
        current[0], report = seed, None
        signal.setitimer(signal.ITIMER_PROF, HANG_LIMIT)
        trial = kind(seed)
        try:
            tally[trial.run()] += 1
        except BaseException as error:
            report = f"seed {seed}: {traceback.format_exception_only(error)[0]}{trial}"
        if report or seed % 100 == 0 or seed == seeds[-1]:
            pickle.dump((tally, report), log)
            log.flush()
            tally.clear()


def cap_memory():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    limit = int(Path("/proc/self/statm").read_text().split()[0]) * mmap.PAGESIZE + HEADROOM
    resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
