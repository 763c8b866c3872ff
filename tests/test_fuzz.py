"""The campaigns of tests/fuzz, in shares that separate processes can take."""

import importlib
import sys

import pytest
from fuzz import SEEDS

SHARES = 2


@pytest.mark.skipif(sys.platform != "linux", reason="forks, under a cap on memory")
@pytest.mark.parametrize("share", range(SHARES))
@pytest.mark.parametrize("name", SEEDS)
def test_no_trial_fails(name, share, is_full):
    from fuzz.campaign import campaign

    count = SEEDS[name][is_full] // SHARES
    seeds = range(share * count, (share + 1) * count)
    tally, reports = campaign(importlib.import_module(f"fuzz.{name}").Case, seeds)
    assert not reports, f"{len(reports)} failed:\n\n" + "\n\n".join(reports[:5])
    assert tally.total() == count and len(tally) > 1, tally
