"""Sizes, and the memory that operators take."""

import functools
import io
import struct
import zlib

import arrax
import pytest
from arrax import np, npx
from harness import check
from harness.isolation import isolated, needs_unix, peak_megabytes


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


def png_of_size(width, height):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + zlib.crc32(kind + body).to_bytes(4)

    header = chunk(b"IHDR", struct.pack(">2I5B", width, height, 8, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", b"")


def test_headers_and_images_are_limited(tmp_path):
    with pytest.raises(ValueError, match="max_header_size"):
        np.load(io.BytesIO(b"\x93NUMPY\x02\x00" + struct.pack("<I", 10_001) + b" " * 10_001))
    with (path := tmp_path / "x.safetensors").open("wb") as file:
        file.write(struct.pack("<Q", 100_000_001) + b"{")
        file.truncate(100_000_009)
    with pytest.raises(ValueError, match="100000000"):
        npx.load(path)
    with pytest.raises(ValueError, match=str(2**28)):
        arrax.image.imdecode(png_of_size(2**14, 2**14 + 1))
    with pytest.raises(ValueError, match=str(2**20)):
        arrax.image.resize(np.ones((1, 1, 1)), (2**20 + 1, 1))


def test_nesting_of_transforms_is_limited():
    def nested(depth):
        def identity(x):
            return x

        def inside(function, _):
            return lambda x: arrax.vjp(function, x)[0]

        return functools.reduce(inside, range(depth), identity)(np.ones(()))

    check(nested(64), 1)
    with pytest.raises(ValueError, match="nested more than 64"):
        nested(65)
    check(arrax.grad(np.square)(3.0), 6)


@isolated
def test_trees_and_recursion_end_at_the_recursion_limit():
    endless = []
    endless += [endless, endless]
    deep = functools.reduce(lambda tree, _: {"inner": tree}, range(100_000), np.ones(1))
    for transform in [arrax.jit, arrax.grad, arrax.vmap]:
        for tree in [endless, deep]:
            with pytest.raises(RecursionError):
                transform(len)(tree)

    def recursive(x):
        return npx.cond(x > 0, recursive, recursive, [x])

    for function in [recursive, arrax.jit(recursive)]:
        with pytest.raises(RecursionError):
            function(np.ones(()))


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


@isolated
def test_work_that_only_an_argument_sizes_is_refused():
    nothing = np.zeros((2**56, 0))
    with pytest.raises(MemoryError):
        np.lexsort(nothing)
    with pytest.raises(ValueError, match="64 axes"):
        np.histogramdd(nothing.T)
    with pytest.raises(ValueError, match="1024 at most"):
        np.polyint([1], 2**40)
