"""Calls on plain operands take shorter ways, which must agree with the general ones."""

import itertools
import operator

import arrax
import numpy
import pytest
from arrax import autograd, np

DTYPES = ["bool", "uint8", "int64", "float16", "float32", "complex128"]
ITEMS = [0, -1, 2, 3, -4, 2**70, None, slice(None), slice(1, None), slice(None, None, -2)]
ITEMS += [slice(5, 1), slice(None, None, 0)]


def outcome(function, *arguments):
    try:
        result = function(*arguments)
    except (IndexError, OverflowError, TypeError, ValueError) as error:
        return type(error)
    return str(result.dtype), result.shape, str(result.tolist())


@pytest.mark.parametrize("shape", [(), (3,), (3, 0), (3, 4), (3, 2, 1, 3), (3, 1, 2, 1, 3)])
def test_basic_indices(shape):
    values = numpy.arange(numpy.prod(shape, dtype=int)).reshape(shape).T
    array = np.asarray(values)
    for key in (key for n in range(4) for key in itertools.product(ITEMS, repeat=n)):
        ours = outcome(operator.getitem, array, key)
        assert ours == outcome(operator.getitem, array, (*key, ...)), key
        if not isinstance(ours, type):
            assert ours == outcome(operator.getitem, values, key), key


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("value", [3, -1, 300, 0.1, 1e10, float("nan")])
def test_an_element_is_written_as_a_slice_is(dtype, value):
    def write(key, source):
        array = np.zeros((2, 3), dtype)
        array.T[key] = source
        return array

    assert outcome(write, (1, -1), value) == outcome(write, (1, slice(-1, None)), value)
    element = np.ones(4, dtype)[2]
    assert outcome(write, (1, -1), element) == outcome(write, (1, slice(-1, None)), element)


def test_writing_an_element_spares_saved_values_and_read_only_arrays():
    w, x = np.ones(2), np.array([2.0, 3.0])
    w.attach_grad()
    with autograd.record():
        loss = (w * x).sum()
    x[0] = 7.0
    loss.backward()
    assert w.grad.tolist() == [2, 3]
    with pytest.raises(ValueError, match="read-only"):
        np.broadcast_to(x, (2, 2))[0, 0] = 1.0


@pytest.mark.parametrize("name", ["add", "pow", "lt", "floordiv", "and_", "iadd", "itruediv"])
def test_operators_agree_with_and_without_an_observer(name):
    def operands():
        arrays = [np.arange(1, 4).astype(dtype) for dtype in DTYPES]
        return [*arrays, *(array[1] for array in arrays), 2, -300, 0.5, 2**63]

    def outcomes():
        pairs = itertools.product(range(len(DTYPES) * 2), range(len(operands())))
        return [outcome(getattr(operator, name), operands()[a], operands()[b]) for a, b in pairs]

    with arrax.profile():
        general = outcomes()
    assert outcomes() == general


def test_jit_tells_apart_arguments_that_differ_only_in_nesting_or_kind():
    x, y = np.ones(2), np.zeros(2)
    deep = [[[[[[[[[[x]]]]]]]]]]
    arguments = [[x, y], (x, y), [[x], y], [[x, y]], [x, x], [x, 1.0], [x, 1], [x, True], [x, None]]
    arguments += [{"a": x, "b": y}, {"b": x, "a": y}, {"ab": x}, {1: x}, [x, "1"], [x, 2**70], deep]

    def describe(tree):
        if isinstance(tree, dict):
            return {name: describe(part) for name, part in tree.items()}
        if isinstance(tree, list | tuple):
            return type(tree)(map(describe, tree))
        return "input" if isinstance(tree, float | np.ndarray) else tree

    jitted = arrax.jit(lambda tree: repr(describe(tree)))
    for tree in arguments * 2:
        assert jitted(tree) == repr(describe(tree))
