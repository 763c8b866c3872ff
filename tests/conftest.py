import pytest

# It loads stand-ins for NVIDIA's libraries, so it has a session of its own: `pytest tests/gpu`.
collect_ignore = ["gpu"]


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run slow suites whole, not a slice")


@pytest.fixture
def is_full(request):
    return request.config.getoption("--full")
