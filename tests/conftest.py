import pytest


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run slow suites whole, not a slice")


@pytest.fixture
def is_full(request):
    return request.config.getoption("--full")
