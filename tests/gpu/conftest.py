"""The CUDA backend, on stand-ins for NVIDIA's libraries or, with `--gpu`, on the real ones."""

import pytest
import stand_in

DRIVER = pytest.StashKey()


def pytest_addoption(parser):
    parser.addoption("--gpu", action="store_true", help="use a real GPU")
    parser.addoption("--every", type=int, default=12, help="without --full, one row in this many")
    parser.addoption("--seed", type=int, default=0, help="other rows, in other dtypes")


def pytest_configure(config):
    config.stash[DRIVER] = None if config.getoption("--gpu") else stand_in.install()


@pytest.fixture
def driver(request):
    """The stand-in for the driver, for a test that looks at what it is asked."""
    return request.config.stash[DRIVER] or pytest.skip("needs the stand-in for the driver")
