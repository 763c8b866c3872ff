"""The rarer elementwise functions."""

from harness import FLOAT, NUMPY_DTYPES, REAL, Input, Row

from rows.elementwise import MASK, POSITIVE, VECTOR, ufunc

EXPONENTS = Input((4,), -5, 5, dtype="int32")
WIDE = Input(low=-90, high=90)


def spoiled(np, x):
    return np.where(
        x.real > 2,
        np.inf,
        np.where(x.real < -2, -np.inf, np.where(x == x.flatten()[:1], np.nan, x)),
    )


def classifier(name):
    return Row(name, lambda np, x: [getattr(np, name)(y) for y in (x, spoiled(np, x))], (3, 5))


ROWS = [
    *[
        ufunc(name, Input(), VECTOR)
        for name in ["copysign", "fmax", "fmin", "fmod", "divmod", "heaviside"]
    ],
    *[ufunc(name, Input(), VECTOR, ulps=4) for name in ["logaddexp", "logaddexp2"]],
    *[ufunc(name, WIDE, Input((4,), -12, 12)) for name in ["gcd", "lcm"]],
    *[ufunc(name, WIDE) for name in ["bitwise_count", "conjugate", "fabs", "frexp", "modf"]],
    *[ufunc(name, Input()) for name in ["iscomplex", "isreal", "signbit"]],
    *[ufunc(name, Input(), ulps=4) for name in ["angle", "exp2", "sinc"]],
    *[classifier(name) for name in ["isnan", "isinf", "isfinite", "isposinf", "isneginf"]],
    ufunc("float_power", POSITIVE, VECTOR, ulps=16),
    ufunc("ldexp", Input(), EXPONENTS),
    ufunc("nextafter", POSITIVE, VECTOR, dtypes=NUMPY_DTYPES),
    ufunc("spacing", Input(), dtypes=NUMPY_DTYPES),
    Row("angle, degrees", lambda np, z: np.angle(z, deg=True), Input(), ulps=4),
    Row("conjugate, method", lambda np, z: [z.conj(), z.conjugate()], Input()),
    Row(
        "divmod, into its operands",
        lambda np, a, b, mask: np.divmod(a, b, out=(a, b), where=mask),
        *(Input(), POSITIVE, MASK),
        dtypes=REAL,
    ),
    Row(
        "round",
        lambda np, x: [np.round(x), x.round(1), np.around(x, -1)],
        WIDE,
        dtypes=NUMPY_DTYPES,
    ),
    Row("nan_to_num", lambda np, x: np.nan_to_num(x), Input()),
    Row(
        "nan_to_num, stand-ins",
        lambda np, x: np.nan_to_num(spoiled(np, x), nan=1, posinf=2, neginf=-3),
        (3, 5),
        dtypes=FLOAT,
    ),
    Row(
        "isclose",
        lambda np, a, b: np.isclose(a, b, 0.25, 1),
        Input(),
        VECTOR,
        dtypes=("float64", "complex128", "int32", "uint8", "bool"),
    ),
    Row(
        "allclose", lambda np, x: [np.allclose(x, x), np.allclose(x, x + 1)], Input(), static=False
    ),
    *[
        Row(
            name,
            lambda np, x, name=name: [
                getattr(np, name)(x, y) for y in (x, x[None], x + 1, [1] * 5)
            ],
            Input(),
            static=False,
        )
        for name in ["array_equal", "array_equiv"]
    ],
    Row(
        "real_if_close",
        lambda np, z: [np.real_if_close(z), np.real_if_close(z / 64, 0.5)],
        Input(),
        static=False,
    ),
]
