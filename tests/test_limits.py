"""Sizes, and the memory that operators take."""

import pytest
from arrax import np
from harness import check
from harness.isolation import isolated, needs_unix, peak_megabytes


@isolated
def test_large_index_wraps_at_32_bits():
    """An element past position 2**31 can be written, read and found (needs 2 GB)."""
    size = 2**31 + 16
    x = np.zeros(size, dtype="uint8")
    x[size - 2] = 9
    assert x.size == size
    check(x[-3:], [0, 9, 0], "uint8")
    check(np.argmax(x), size - 2, "int64")


@isolated
def test_large_shape_product_overflows():
    """Shapes whose element count wraps 64 bits are refused with a ValueError."""
    with pytest.raises(ValueError):
        np.zeros((2**32, 2**32), dtype="uint8")
    with pytest.raises(ValueError):
        np.zeros(8, dtype="uint8").reshape(8, 2**61 + 1)


@isolated
def test_impossible_allocation_is_a_memory_error():
    huge = np.broadcast_to(np.zeros(1), (2**28, 2**28))
    for make in [lambda: np.ones(2**56), lambda: huge + 1, huge.tolist, lambda: np.arange(2**56)]:
        with pytest.raises(MemoryError):
            make()
    check(np.ones(3).sum(), 3)


def test_rank_and_nesting_are_limited():
    assert (np.zeros((1,) * 64) + 1).ndim == 64
    endless = []
    endless += [endless, endless]
    for make in [lambda: np.zeros((1,) * 65), lambda: np.array(endless)]:
        with pytest.raises(ValueError, match="64"):
            make()


GIGABYTE_OPERATIONS = [
    "x + 1",
    "np.add(x, x.T, dtype='float64')",
    "np.clip(x, 0, 1)",
    "np.where(True, x, 0)",
    "np.sin(x, out=x)",
    "x.sum(dtype='float64')",
    "x.mean(axis=0)",
    "x.reshape(len(x), -1, 2).mean(axis=2)",
    "x.reshape(len(x), -1, 2).std(axis=2)",
    "x.argmax()",
    "x.cumsum(axis=1)",
]


@needs_unix
@pytest.mark.parametrize("operation", GIGABYTE_OPERATIONS)
@isolated
def test_operator_on_a_gigabyte_view_allocates_little_but_its_result(operation):
    x = np.ones((16_384, 16_386), "float32")[::-1, 2:].T
    before = peak_megabytes()
    result = eval(operation, {"np": np, "x": x})
    allowed = 16 + (0 if result is x else result.nbytes / 2**20)
    assert peak_megabytes() - before <= allowed
