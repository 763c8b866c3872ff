"""Sharing memory through DLPack."""

import gc
import weakref

import numpy
import pytest
from arrax import autograd, np
from harness import NUMPY_DTYPES, check


class Producer:
    """Another library's array, from before DLPack 1.0."""

    def __init__(self, array, device=(1, 0)):
        self.array, self.device = array, device

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()

    def __dlpack_device__(self):
        return self.device


@pytest.mark.parametrize("dtype", NUMPY_DTYPES)
@pytest.mark.parametrize("key", [..., np.s_[::-1, 1::2], np.s_[:0], np.s_[1, 2, ...]], ids=str)
def test_numpy_shares_in_both_directions(dtype, key):
    source = numpy.arange(12).reshape(3, 4).astype(dtype)[key]
    x = np.from_dlpack(source)
    back = numpy.from_dlpack(x)
    check(x, source, dtype)
    x[...] = 1
    check(source, numpy.ones_like(source), dtype)
    check(back, source, dtype)


def test_memory_lives_as_long_as_either_side_and_no_longer():
    source = numpy.arange(1e5)
    watch, x = weakref.ref(source), np.from_dlpack(source)
    back, unused = numpy.from_dlpack(x[1:]), x.__dlpack__()
    del source, x
    gc.collect()
    assert back[-1] == 99999
    del back, unused
    assert watch() is None


def test_copies():
    source = numpy.zeros(3)
    x = np.from_dlpack(source, device="cpu", copy=False)
    copies = [np.from_dlpack(each, copy=True) for each in (source, x, Producer(source))]
    copies.append(numpy.from_dlpack(x, copy=True))
    source[0] = 1
    assert x[0] == np.from_dlpack(x)[0] == 1
    assert all(copy[0] == 0 and copy.flags.writeable for copy in copies)


def test_read_only_memory_stays_so():
    x = np.broadcast_to(np.arange(3), (2, 3))
    assert not numpy.from_dlpack(x).flags.writeable
    assert not np.from_dlpack(numpy.frombuffer(bytes(8))).flags.writeable
    assert not np.from_dlpack(Producer(numpy.zeros(1))).flags.writeable
    with pytest.raises(BufferError, match="read-only"):
        x.__dlpack__()


def test_a_write_by_the_other_side_leaves_gradients_right():
    x = np.array([2.0])
    x.attach_grad()
    with autograd.record():
        y = x * x
    numpy.from_dlpack(x)[0] = 9
    y.backward()
    check(x.grad, [4])


def test_refusals():
    x = np.zeros(2)
    with pytest.raises(BufferError, match=r"\(2, 0\)"):
        x.__dlpack__(dl_device=(2, 0))
    with pytest.raises(ValueError, match="stream"):
        x.__dlpack__(stream=1)
    with pytest.raises(BufferError, match="meta"):
        x.to_device("meta").__dlpack__()
    with pytest.raises(BufferError, match=r"\(2, 0\)"):
        np.from_dlpack(Producer(x, device=(2, 0)))
    with pytest.raises(AttributeError, match="__dlpack__"):
        np.from_dlpack([1, 2])
    unaligned = numpy.zeros(17, "uint8")[1:].view("float64")
    with pytest.raises(BufferError, match="aligned"):
        np.from_dlpack(unaligned)
    check(np.from_dlpack(unaligned, copy=True), [0, 0])


def test_pytorch():
    torch = pytest.importorskip("torch")
    tensor = torch.arange(6, dtype=torch.bfloat16).reshape(2, 3).T
    x = np.from_dlpack(tensor)
    back = torch.from_dlpack(x[1:])
    x += 0.5
    assert (x.dtype, back.dtype) == (np.bfloat16, torch.bfloat16)
    assert tensor.tolist() == x.tolist()
    del tensor, x
    assert back.tolist() == [[1.5, 4.5], [2.5, 5.5]]
    with pytest.raises(BufferError, match="8 bits"):
        np.from_dlpack(torch.zeros(2, dtype=torch.float8_e5m2))
    with pytest.raises(BufferError, match="conjugate"):
        np.from_dlpack(torch.tensor([1j]).conj())
