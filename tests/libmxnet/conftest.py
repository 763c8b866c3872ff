import pytest

from .binding import OURS, Library


@pytest.fixture(scope="session")
def library():
    if not OURS.exists():
        pytest.skip("needs `cargo build --release -p arrax-capi`")
    return Library(OURS)
