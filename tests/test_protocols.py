"""Arrays under NumPy's own functions, and under Python's."""

import copy
import fractions
import math
import numbers
import pickle
import weakref

import numpy
import pytest
from arrax import autograd, np
from harness import ALL, assert_same, check


def test_numpy_functions_run_ours_and_keep_gradients():
    x = np.array([1.0, 2.0])
    x.attach_grad()
    with autograd.record():
        joined = numpy.concatenate([numpy.ones(2) * x, numpy.square(x), numpy.float64(2) * x])
        total = numpy.sum(joined, axis=0)
    total.backward()
    check(x.grad, [5, 7])
    assert isinstance(numpy.zeros(2, like=x), np.ndarray)
    check(numpy.add.reduce(x), 3)
    check(numpy.multiply.outer(x, x), [[1, 2], [2, 4]])


def test_out_is_the_callers_own_object():
    theirs = original = numpy.ones(2)
    x = np.array([1.0, 2.0])
    theirs += x
    assert theirs is original
    check(theirs, [2, 3])
    assert numpy.negative(theirs, out=x) is x
    assert numpy.divmod(x, 2, out=(None, theirs))[1] is theirs
    check(theirs, [0, 1])


def test_what_we_lack_runs_as_numpys_own():
    x = np.array([4.0, -1.0])
    check(numpy.emath.sqrt(x), [2, 1j], "complex128")
    assert numpy.zeros_like(x, dtype=object).dtype == object
    assert numpy.where(x > 0, "up", "down").tolist() == ["up", "down"]
    assert numpy.add(x, numpy.ma.array([1, 2], mask=[0, 1])).tolist() == [5, None]
    numpy.frompyfunc(abs, 1, 1)(x, out=x, casting="unsafe")
    check(x, [4, 1])


def test_numpy_never_cuts_a_gradient_in_silence():
    x, theirs = np.ones(2), numpy.ones(2)
    x.attach_grad()
    with autograd.record():
        with pytest.raises(TypeError, match="sqrt"):
            numpy.emath.sqrt(x)
        with pytest.raises(TypeError, match="into a NumPy array"):
            theirs += x
        check(numpy.emath.sqrt(x.detach()), [1, 1])
    check(numpy.emath.sqrt(x), theirs)


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
@pytest.mark.parametrize("dtype", ALL)
def test_pickle(protocol, dtype):
    x = np.arange(12).reshape(3, 4).astype(dtype)
    views = [x, x.T, x[::-1, ::2], x[:0], x[1, 1, ...], x[1, 1], np.broadcast_to(x, (2, 3, 4))]
    for view in [*views, x.to_device("meta")]:
        loaded = pickle.loads(pickle.dumps(view, protocol))
        assert repr(loaded) == repr(view)
        assert loaded.flags.writeable
        assert loaded.flags.fnc == view.flags.fnc


def test_pickle_out_of_band_shares_memory():
    x, buffers = np.arange(1e4).reshape(100, 100).T, []
    pickled = pickle.dumps(x, 5, buffer_callback=buffers.append)
    loaded = pickle.loads(pickled, buffers=buffers)
    assert len(pickled) < 200
    assert np.shares_memory(loaded, x)
    check(loaded, x)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_copies(duplicate):
    x = np.arange(6).reshape(2, 3).T
    y = duplicate(x)
    assert (y.tolist(), y.strides) == (x.tolist(), x.strides)
    assert not np.shares_memory(x, y)
    assert np.isscalar(duplicate(x[0, 0]))


def test_weak_references_and_annotations():
    x = np.zeros(1)
    watch = weakref.ref(x)
    assert watch() is x
    del x
    assert watch() is None
    assert np.ndarray[tuple[int], np.dtype[np.float32]].__origin__ is np.ndarray


@pytest.mark.parametrize("number", [2.5, -3.14159, 7])
@pytest.mark.parametrize(
    "use",
    [
        round,
        lambda x: round(x, 2),
        math.floor,
        math.ceil,
        lambda x: x.is_integer(),
        lambda x: f"{x:8.2f} {x}",
    ],
)
def test_scalars_are_numbers(use, number):
    ours, theirs = use(np.array([number])[0]), use(numpy.array([number])[0])
    assert repr(ours) == repr(theirs)


def test_scalars_are_instances_of_number_classes():
    x = np.arange(4.0)
    assert isinstance(x.mean(), float)
    assert isinstance(x.mean(), np.float64)
    assert isinstance(x.argmax(), numbers.Integral)
    assert fractions.Fraction(x.argmax(), 6) == 0.5
    assert not any(isinstance(array, numbers.Number) for array in (x, np.array(1.0)))
    x.attach_grad()
    with autograd.record():
        assert not isinstance(x.mean(), float)


def test_an_integer_scalar_repeats_a_list():
    count = np.arange(3).max()
    assert [0] * count == count * [0] == [0, 0]
    assert math.trunc(count / 3) == 0
    with pytest.raises(TypeError, match=r"\(3,\)"):
        round(np.arange(3))


def test_pandas():
    pandas = pytest.importorskip("pandas")
    x = np.arange(6.0).reshape(3, 2)
    frame = pandas.DataFrame(x, index=np.arange(3), columns=["a", "b"])
    frame["c"] = x[:, 0] * 2
    assert frame.dtypes.tolist() == [numpy.float64] * 3
    assert frame["c"].tolist() == [0, 4, 8]
    for mixed in (frame["a"] + x[:, 1], x[:, 1] + frame["a"]):
        assert isinstance(mixed, pandas.Series)
        assert mixed.tolist() == [1, 5, 9]
    assert_same(np.sum(frame, axis=0), numpy.array([6.0, 9.0, 12.0]))


def test_matplotlib():
    figures = pytest.importorskip("matplotlib.figure")
    axes, x = figures.Figure().subplots(), np.linspace(0, 1, 5)
    (line,) = axes.plot(x, x**2)
    check(line.get_xydata()[:, 1], x**2)
    assert axes.hist(x, bins=2)[0].tolist() == [2, 3]
    check(axes.imshow(x * x[:, None], vmax=x.max()).get_array(), x * x[:, None])
