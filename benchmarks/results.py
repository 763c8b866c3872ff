"""What a race finds, as `race.py` writes it and `report.py` reads it."""

from __future__ import annotations

from dataclasses import dataclass
from statistics import geometric_mean, median


@dataclass(frozen=True)
class Result:
    name: str
    group: str
    seconds: dict[str, float]
    """The time of a call, for each contestant that ran the workload."""
    speed: float = 0.0
    """The best peer's time over the subject's, or 0 if there is a fault."""
    fault: str = ""


def median_of(runs: list[Result]) -> Result:
    """One workload over several seeds. A fault at any of them stands."""
    first = runs[0]
    if failed := [run for run in runs if run.fault]:
        return failed[0]
    finishers = [name for name in first.seconds if all(name in run.seconds for run in runs)]
    seconds = {name: median(run.seconds[name] for run in runs) for name in finishers}
    return Result(first.name, first.group, seconds, median(run.speed for run in runs))


def summary(results: list[Result]) -> tuple[float, Result]:
    """The mean speed of those without a fault, and the slowest of all."""
    speeds = [result.speed for result in results if not result.fault]
    return geometric_mean(speeds) if speeds else 0.0, min(results, key=lambda r: r.speed)


def show(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    scale, unit = (1e9, "ns") if seconds < 1e-6 else (1e6, "us") if seconds < 1e-3 else (1e3, "ms")
    return f"{seconds * scale:.1f} {unit}"
