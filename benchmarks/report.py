#!/usr/bin/env python3
"""Prints the results of `race.py --json` as a Markdown table, and draws them as an SVG chart."""

from __future__ import annotations

import argparse
import json
import math
from collections import defaultdict
from pathlib import Path

from results import Result, show, summary

Groups = dict[str, list[Result]]

# The chart has no background, so each colour suits light and dark pages alike.
STYLE = (
    "text{font:10px sans-serif;fill:#767f8a}.name{text-anchor:end}.tick{text-anchor:middle}"
    ".group{font-weight:bold;font-size:11px}path{stroke:#767f8a}.grid{opacity:.25}"
    "rect{fill:#3987d6}.behind{fill:#dd7326}"
)
COLUMNS, COLUMN_WIDTH, LABEL_WIDTH, ROW_HEIGHT, TOP = 3, 300, 118, 13, 34
# A bar that would pass either end stops there. Its figure is exact all the same.
TICKS, TICK_WIDTH = (0.5, 1, 2, 4, 8), 38


def markdown(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def group_table(groups: Groups) -> str:
    rows = []
    for name, results in groups.items():
        mean, worst = summary(results)
        rows.append(
            [f"`{name}`", str(len(results)), f"{mean:.2f}", f"{worst.speed:.2f}, `{worst.name}`"]
        )
    return markdown(["Group", "Workloads", "Mean speed", "Worst"], rows)


def workload_table(results: list[Result]) -> str:
    libraries = list(dict.fromkeys(name for result in results for name in result.seconds))
    libraries.sort(key=lambda name: name.startswith("arrax"))
    rows = [
        [
            f"`{result.name}`",
            *(show(result.seconds.get(library)) for library in libraries),
            result.fault or f"{result.speed:.2f}",
        ]
        for result in results
    ]
    return markdown(["Workload", *libraries, "Speed"], rows)


def across(speed: float) -> float:
    bounded = min(max(speed, TICKS[0]), TICKS[-1])
    return round(LABEL_WIDTH + TICK_WIDTH * math.log2(bounded / TICKS[0]), 1)


def bar(result: Result, y: int) -> str:
    left, right = sorted([across(1), across(result.speed)])
    kind = ' class="behind"' if result.speed < 1 else ""
    figure = "failed" if result.fault else f"{result.speed:.{2 if result.speed < 10 else 0}f}"
    return (
        f'<text class="name" x="{LABEL_WIDTH - 4}" y="{y}">{result.name}</text>'
        f'<rect{kind} x="{left}" y="{y - 8}" width="{right - left:.1f}" height="9"/>'
        f'<text x="{right + 3:.1f}" y="{y}">{figure}</text>'
    )


def chart(groups: Groups) -> str:
    """One bar a workload, from 1.0 on a logarithmic scale, in columns that read downwards."""
    rows: list[str | Result] = []
    for name, results in groups.items():
        rows += [f"{name}: {summary(results)[0]:.2f}", *results]
    depth = math.ceil(len(rows) / COLUMNS)
    columns: list[list[str | Result]] = [[]]
    for row in rows:
        # A heading stays with its first bar.
        if len(columns) < COLUMNS and len(columns[-1]) >= depth - isinstance(row, str):
            columns.append([])
        columns[-1].append(row)

    width, height = COLUMNS * COLUMN_WIDTH, TOP + ROW_HEIGHT * max(map(len, columns)) + 6
    title = "Speed: the time of the fastest peer over that of arrax. Above 1, arrax is ahead."
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}">',
        f"<title>{title}</title><style>{STYLE}</style>",
        f'<text class="group" y="12">{title}</text>',
    ]
    for index, column in enumerate(columns):
        lines.append(f'<g transform="translate({index * COLUMN_WIDTH})">')
        for tick in TICKS:
            kind = "" if tick == 1 else ' class="grid"'
            lines.append(
                f'<text class="tick" x="{across(tick)}" y="{TOP - 4}">{tick}</text>'
                f'<path{kind} d="M{across(tick)} {TOP}v{ROW_HEIGHT * len(column) + 4}"/>'
            )
        for place, row in enumerate(column, 1):
            y = TOP + ROW_HEIGHT * place
            heading = f'<text class="group" y="{y}">{row}</text>'
            lines.append(heading if isinstance(row, str) else bar(row, y))
        lines.append("</g>")
    return "\n".join([*lines, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="a later row replaces its namesake")
    parser.add_argument("--chart", type=Path, metavar="SVG", help="where to write the chart")
    args = parser.parse_args()
    rows = (row for file in args.files for row in json.loads(file.read_text())["results"])
    results = list({row["name"]: Result(**row) for row in rows}.values())
    groups: Groups = defaultdict(list)
    for result in results:
        groups[result.group].append(result)
    print(group_table(groups), workload_table(results), sep="\n\n")
    if args.chart:
        args.chart.write_text(chart(groups))


if __name__ == "__main__":
    main()
