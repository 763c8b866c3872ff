"""Bad input: the class of the error, what it says, and that nothing is written."""

import inspect
import random
import re

import numpy
import pytest
from arrax import _ops, np, npx
from harness import check
from harness.arrays import NAN
from harness.isolation import isolated

AxisError = numpy.exceptions.AxisError

# Each runs with x of shape (2, 3) in float64, and n of shape (3,) in int8.
FAULTS = [
    ("x + x.T", ValueError, "add: shapes (2, 3) and (3, 2)"),
    ("x @ x", ValueError, "matmul: shapes (2, 3) and (2, 3)"),
    ("x.reshape(4, -1)", ValueError, "reshape: an array of shape (2, 3) cannot take shape (4, -1)"),
    ("x.sum(axis=2)", AxisError, "sum: axis 2 is out of bounds for an array of dimension 2"),
    ("x.sum(axis=(1, -1))", ValueError, "sum: axis 1 is repeated"),
    ("x.sum(axis=1.5)", TypeError, "sum: argument `axis`: expected an integer, not 1.5"),
    ("x.sum(axes=1)", TypeError, "sum: there is no argument `axes`"),
    ("np.add(x)", TypeError, "add: the argument `x2` is missing"),
    (
        "np.roll(x, (1, 2, 3), (0, 1))",
        ValueError,
        "roll: shifts (1, 2, 3) do not match axes (0, 1)",
    ),
    ("np.concatenate([x, n])", ValueError, "concatenate: array 1 has shape (3,)"),
    ("np.zeros((2, -1))", ValueError, "zeros: extents cannot be negative, as in (2, -1)"),
    ("np.zeros(3, dtype=str)", TypeError, "zeros: argument `dtype`: dtype <U0 is not supported"),
    ("np.zeros(3, device='tpu')", ValueError, 'device "tpu"'),
    ("np.tile(x, 2**62)", ValueError, "tile: an array of shape"),
    ("np.repeat(x, 2**62)", ValueError, "repeat: an array of shape"),
    ("np.arange(0, 1, 0)", ZeroDivisionError, "arange: the step cannot be zero"),
    ("np.array([[1, 2], [3]])", ValueError, "array: the nested lists are ragged"),
    ("np.array(['a'])", TypeError, "array: arrays hold numbers only"),
    ("np.array([300], 'int8')", OverflowError, "array: 300 is out of bounds for int8"),
    ("x & x", TypeError, "bitwise_and: float64 is not supported"),
    ("x + np.zeros(3, device='meta')", ValueError, "cpu and meta"),
    ("x[2]", IndexError, "index 2 is out of bounds for axis 0 with size 2"),
    ("x[0, 0, 0]", IndexError, "too many indices: 3 for an array of dimension 2"),
    ("x[x[0]]", IndexError, "not float64"),
    ("x[n > 0]", IndexError, "a mask of shape (3,) does not match shape (2, 3)"),
    ("npx.pick(x, n[1:] * 2)", IndexError, "pick: label 4 is out of range for 3 classes"),
    ("npx.one_hot(-n, 3)", IndexError, "one_hot: label -1 is out of range for 3 classes"),
    ("npx.topk(x, k=4)", ValueError, "topk: 4 elements cannot be taken from an axis of 3"),
    ("npx.broadcast_like(x, x.T)", ValueError, "broadcast_like: shape (2, 3) cannot be broadcast"),
    ("npx.reshape_like(x, n)", ValueError, "reshape_like: an array of shape (2, 3)"),
    # These would write.
    ("n += 0.5", TypeError, "add: cannot cast the result from float64 to int8"),
    ("n += 200", OverflowError, "add: 200 is out of bounds for int8"),
    ("n **= 1 - n", ValueError, "power: integers cannot be raised to a negative power such as -1"),
    ("x[0] += x", ValueError, "add: shape (2, 3) cannot be broadcast to (3,)"),
    ("x[:, [0, 1, 3]] = 9", IndexError, "index 3 is out of bounds for axis 1 with size 3"),
    ("x[0] = [1, 2]", ValueError, "values of shape (2,) cannot be written to shape (3,)"),
    ("x[0] = 1j", TypeError, "cannot convert the complex number"),
    ("n[:] = [1, 2, 300]", OverflowError, "300 is out of bounds for int8"),
    ("n[0] = float('nan')", ValueError, "cannot convert NaN to int8"),
    ("x.sum(0, out=x)", ValueError, "sum: `out` has shape (2, 3), but the result has shape (3,)"),
    ("np.add(n, 1, out=[0, 0, 0])", TypeError, "add: argument `out`: expected an array"),
]


@pytest.mark.parametrize(("code", "kind", "message"), FAULTS, ids=[code for code, *_ in FAULTS])
def test_fault(code, kind, message):
    x, n = np.arange(6.0).reshape(2, 3), np.arange(3, dtype="int8")
    with pytest.raises(kind, match=re.escape(message)):
        exec(code, {"np": np, "npx": npx, "x": x, "n": n})
    check(x, [[0, 1, 2], [3, 4, 5]])
    check(n, [0, 1, 2], "int8")


ODD_ARGUMENTS = [
    *[None, True, 0, 1, -1, 2, 3, -7, 2**63 - 1, -(2**63), 10**40, 0.5, NAN, 1j, "C", "int8"],
    *[(), (0,), (1, 0), (-1, 2), (2**62, 2**62), [], [[]], [1.5, 2], [[0, 1], [1, 0]]],
]
ODD_SHAPES = [(), (0,), (1,), (3,), (2, 2), (0, 2), (2, 0), (2, 3), (1, 2, 2), (1,) * 64]


@pytest.mark.parametrize("namespace", ["", "npx", "linalg", "fft", "stride_tricks"])
@isolated
def test_no_argument_causes_a_panic(namespace):
    rng = random.Random(0)
    dtypes = ["bool", "uint8", "int64", "float16", "float64", "complex64"]

    def argument(wants_array):
        if rng.random() < (0.9 if wants_array else 0.1):
            return np.ones(rng.choice(ODD_SHAPES), rng.choice(dtypes))
        return rng.choice(ODD_ARGUMENTS)

    for name, function in sorted(_ops.namespace(namespace).items()):
        parameters = inspect.signature(function).parameters.values()
        for _ in range(150):
            chosen = [p for p in parameters if p.default is p.empty or rng.random() < 0.3]
            given = {p.name: argument("ArrayLike" in p.annotation) for p in chosen}
            try:
                function(**given)
            except (ValueError, TypeError, IndexError, ArithmeticError, MemoryError):
                pass
            except BaseException as error:
                # NumPy's class for weights of the wrong shape.
                if name == "cov" and isinstance(error, RuntimeError) and "weights" in str(error):
                    continue
                if isinstance(error, RuntimeError) and "GPU" in str(error):
                    continue
                raise AssertionError(f"{name}({given})") from error
