"""The code and the links in the manual. Its Rust runs with the doctests."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from harness import ranks

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@each([page for page in PAGES if blocks(page, "python")])
def test_python_runs(page):
    """The blocks of a page run in order, and hold their own assertions."""
    command = [sys.executable, "-c", "\n".join(blocks(page, "python"))]
    done = subprocess.run(command, env=os.environ | ranks.SETTINGS, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@each([page for page in PAGES if blocks(page, "rust")])
def test_rust_is_among_the_doctests(page):
    library = (ROOT / "crates/arrax/src/lib.rs").read_text("utf-8")
    assert f'include_str!("../../../{page.relative_to(ROOT).as_posix()}")' in library


@pytest.mark.parametrize(
    ("language", "source"),
    [("rust,ignore", "crates/arrax/src/ops/npx/special.rs"), ("py", "tests/rows/special.py")],
)
def test_the_operator_that_is_traced_is_quoted_truly(language, source):
    (excerpt,) = blocks(ROOT / "docs/operators.md", language)
    assert " ".join(excerpt.split()) in " ".join((ROOT / source).read_text("utf-8").split())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each(PAGES)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
