"""The members of arrays that concern memory."""

import numpy
import pytest
from arrax import autograd, np
from harness import NUMPY_DTYPES, assert_same, check

VIEWS = {
    "contiguous": lambda x: x,
    "transposed": lambda x: x.T,
    "strided": lambda x: x[::-1, ::2],
    "inner": lambda x: x[1:, 2:6],
    "column": lambda x: x[:, :1],
    "empty": lambda x: x[:0],
}
each_view = pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)


def pair(view, dtype="int64"):
    return [view(xp.arange(24).reshape(3, 8).astype(dtype)) for xp in (np, numpy)]


@each_view
def test_flags_and_bytes(view):
    ours, theirs = pair(view)
    assert repr(ours.flags) == repr(theirs.flags)
    assert ours.flags["F"] == theirs.flags["F"]
    assert ours.data.tobytes() == theirs.data.tobytes()
    for order in "CFAK":
        assert ours.tobytes(order) == theirs.tobytes(order)


def test_writes_can_be_forbidden():
    x = np.zeros(3)
    x.flags.writeable = False
    for target in (x, x[1:], x.detach(), numpy.asarray(x)):
        with pytest.raises(ValueError, match="read-only"):
            target.fill(1)
    x.setflags(write=True)
    x.fill(2)
    check(x, [2, 2, 2])
    with pytest.raises(ValueError, match="read-only"):
        np.frombuffer(bytes(8)).setflags(write=True)


@pytest.mark.parametrize("name", [name for name in VIEWS if name not in ("column", "empty")])
@pytest.mark.parametrize("key", [3, -1, np.s_[1::3], np.s_[::-2], ..., [[0, 5], [-2, 1]], "mask"])
def test_flat(name, key):
    ours, theirs = pair(VIEWS[name])
    if key == "mask":
        key = theirs.ravel() % 3 == 0
    before = ours.flat[key]
    expected = theirs.flat[key]
    for values in [-1] + [[7, 8, 9]] * (expected.ndim > 0):
        ours.flat[key] = theirs.flat[key] = values
        assert_same(ours, theirs)
    assert_same(before, expected)
    assert_same(list(ours.flat), list(theirs.flat))
    assert_same(ours.flat == 7, theirs.flat == 7)
    with pytest.raises(IndexError):
        ours.flat[24]


@each_view
@pytest.mark.parametrize("source", ["uint8", "float32", "complex128"])
def test_view(view, source):
    ours, theirs = pair(view, source)
    for dtype in NUMPY_DTYPES:
        try:
            expected = theirs.view(dtype)
        except ValueError:
            with pytest.raises(ValueError, match="reinterpret"):
                ours.view(dtype)
            continue
        if (theirs.ctypes.data - theirs.base.ctypes.data if theirs.base is not None else 0) % (
            expected.itemsize
        ):
            with pytest.raises(ValueError, match="aligned"):
                ours.view(dtype)
            continue
        result = ours.view(dtype)
        assert (result.shape, result.tobytes()) == (expected.shape, expected.tobytes())
        assert np.shares_memory(result, ours) == bool(ours.size)


def test_gradients_through_views():
    z = np.array([1 + 2j])
    early = z.view("int8")
    z.attach_grad()
    with autograd.record():
        total = (z.view("float64") ** 2).sum() + 0 * early.sum() + 0 * z.view("int64").sum()
        with pytest.raises(TypeError, match="float32"):
            z.view("float32")
    total.backward()
    check(z.grad, [2 + 4j], "complex128")


@pytest.mark.parametrize("options", [{}, {"sep": ", "}, {"sep": " ", "format": "%.2f"}])
def test_tofile(tmp_path, options):
    ours, theirs = pair(VIEWS["strided"], "float32")
    theirs.tofile(tmp_path / "expected", **options)
    ours.tofile(tmp_path / "file", **options)
    with open(tmp_path / "file", "a") as file:
        ours.tofile(file, **options)
    assert (tmp_path / "file").read_bytes() == 2 * (tmp_path / "expected").read_bytes()


def test_copyto_and_to_device():
    x, target = np.array([1.5, 2.5]), np.zeros(2, "int8")
    assert x.copyto(target) is target
    check(target, [1, 2], "int8")
    assert not np.shares_memory(x.copyto("cpu"), x)
    assert x.to_device("cpu") is x
    assert x.copyto("meta").device == "meta"
    with pytest.raises(ValueError, match=r"\(3,\)"):
        x.copyto(np.zeros(3))
    with pytest.raises(ValueError, match=r"\(2,\)"):
        x.fill([1, 2])


def test_frombuffer():
    memory = bytearray(numpy.arange(4, dtype="int16").tobytes())
    x = np.frombuffer(memory, "int16", count=2, offset=2)
    x += 10
    check(numpy.frombuffer(memory, "int16"), [0, 11, 12, 3], "int16")
    check(np.frombuffer(b"\0\0\1", ">u2", offset=1), [1], "uint16")
    assert np.frombuffer(np.bfloat16([1.5]).tobytes(), np.bfloat16).tolist() == [1.5]


def test_memory_is_shared_only_within_one_meta_array():
    x, y = np.zeros(4, device="meta"), np.zeros(4, device="meta")
    assert np.shares_memory(x, x[1:])
    assert not np.may_share_memory(x, y)


def test_the_constructor_makes_an_empty_array():
    x = np.ndarray((2, 3), "int8", order="F")
    assert (x.shape, x.dtype, x.strides) == ((2, 3), np.int8, (1, 2))
