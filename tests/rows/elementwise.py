import numpy
from harness import INTEGER, REAL, Input, Row

POSITIVE, UNIT, MASK = Input(low=0.1), Input(low=-0.9, high=0.9), Input(dtype="bool")
VECTOR = Input((4,))


def ufunc(name, *inputs, **options):
    return Row(name, lambda np, *xs: getattr(np, name)(*xs), *inputs, **options)


def into(np, a, b, out):
    assert np.multiply(a, b, out=out) is out
    return out


def in_place(np, a, b):
    a += b
    a *= a
    return a


ROWS = [
    *[ufunc(name, Input(), VECTOR) for name in ["add", "subtract", "maximum", "minimum"]],
    *[ufunc(name, Input(), VECTOR, ulps=2) for name in ["multiply", "divide"]],
    *[ufunc(name, Input(), VECTOR) for name in ["floor_divide", "remainder"]],
    *[ufunc(name, Input(), VECTOR, ulps=4) for name in ["hypot", "arctan2"]],
    ufunc("power", POSITIVE, Input((4,), low=0), ulps=16),
    *[ufunc(name, Input()) for name in ["negative", "positive", "floor", "ceil", "trunc", "rint"]],
    *[ufunc(name, Input(), ulps=2) for name in ["absolute", "sign", "square"]],
    ufunc("reciprocal", POSITIVE, ulps=2),
    *[
        ufunc(name, Input(), ulps=4)
        for name in [
            "cbrt",
            "exp",
            "expm1",
            "sin",
            "cos",
            "tan",
            "arctan",
            "sinh",
            "cosh",
            "tanh",
            "arcsinh",
        ]
    ],
    *[ufunc(name, Input(), ulps=2) for name in ["degrees", "radians"]],
    *[ufunc(name, POSITIVE, ulps=4) for name in ["sqrt", "log", "log2", "log10", "log1p"]],
    *[ufunc(name, UNIT, ulps=4) for name in ["arcsin", "arccos", "arctanh"]],
    ufunc("arccosh", Input(low=1.1), ulps=4),
    *[
        ufunc(name, Input(), VECTOR)
        for name in ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]
    ],
    *[ufunc(f"logical_{name}", Input(), VECTOR) for name in ["and", "or", "xor"]],
    *[ufunc(f"bitwise_{name}", Input(), VECTOR) for name in ["and", "or", "xor"]],
    *[ufunc(name, Input()) for name in ["logical_not", "invert"]],
    *[ufunc(name, Input(), Input((4,), -2, 70)) for name in ["left_shift", "right_shift"]],
    *[
        Row(f"power, {n}", lambda np, x, n=n: np.power(x, n), POSITIVE, ulps=8)
        for n in (0, 1, 2, 3, 0.5, -1.0, 2.5)
    ],
    Row("power, of a number", lambda np, x: 2**x, Input(low=0), ulps=8),
    Row("subtract, from a number", lambda np, x: 2 - x, Input()),
    Row("multiply, by a float", lambda np, x: x * 2.5, Input()),
    Row("multiply, by a complex number", lambda np, x: x * 1j, Input()),
    Row("multiply, outer", lambda np, a, b: a * b, (3, 1), (4,), ulps=2),
    Row("multiply, out", into, Input(), VECTOR, Input(), ulps=2),
    Row("add, in place", in_place, Input(), VECTOR, ulps=4),
    Row("add, overlapping", lambda np, x: np.add(x[1:], x[:-1], out=x[1:]), Input()),
    Row(
        "add, where",
        lambda np, a, b, mask: np.add(a, a, out=b, where=mask),
        *(Input(), Input(), MASK),
    ),
    Row("add, dtype", lambda np, x: np.add(x, x, dtype="float32"), Input(), smooth=False),
    Row("floor_divide, by a number", lambda np, x: divmod(x, 3), Input(high=100), dtypes=INTEGER),
    Row("where", lambda np, mask, a, b: np.where(mask, a, b), MASK, Input(), VECTOR),
    Row("where, a number", lambda np, x: np.where(x > 0, 0.5, x), Input(), dtypes=REAL),
    Row("clip", lambda np, x: np.clip(x, -1, 2), Input(), dtypes=REAL),
    Row("clip, arrays", lambda np, x, a, b: np.clip(x, a, b), Input(), VECTOR, VECTOR, dtypes=REAL),
    Row("clip, one side", lambda np, x: x.clip(max=1), Input(), dtypes=REAL),
    Row("real", lambda np, x: np.real(x), Input()),
    Row("imag", lambda np, x: np.imag(x), Input()),
    Row("astype", lambda np, x: x.astype(numpy.complex128), Input()),
    Row("astype, to integers", lambda np, x: x.astype("int16"), Input()),
    Row("astype, to bool", lambda np, x: x.astype(bool), Input()),
]
