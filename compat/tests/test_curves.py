"""Training follows the real MXNet 1.9.1, whose losses are in curves.json."""

import json
from pathlib import Path

import pytest
from curves import MODELS, curve

EXPECTED = json.loads(Path(__file__).with_name("curves.json").read_text())


@pytest.mark.parametrize("hybridize", [False, True])
@pytest.mark.parametrize("name", MODELS)
def test_losses_are_mxnets(name, hybridize):
    assert curve(name, hybridize) == pytest.approx(EXPECTED[name], rel=1e-4)
