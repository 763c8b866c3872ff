from harness import Input, Row

WIDE = ("float64", "float32", "complex128", "complex64", "int32")


def polynomial(name, call, *shapes, ulps=64, **options):
    inputs = [Input(shape, 1, 2) for shape in shapes]
    return Row(name, call, *inputs, dtypes=WIDE, ulps=ulps, **options)


def fit(name, call, *shapes, **options):
    inputs = [Input((9,), -1, 1), *[Input(shape, 1, 2) for shape in shapes]]
    return Row(name, call, *inputs, dtypes=("float64", "float32"), ulps=2000, **options)


def power_sums(np, roots):
    """They tell one set of roots from another, in any order."""
    return np.stack([(roots**k).sum().real for k in (1, 2, 3)])


ROWS = [
    polynomial("vander", lambda np, x: np.vander(x), (5,)),
    polynomial("vander, rising", lambda np, x: np.vander(x, 5, increasing=True), (4,)),
    polynomial("polyval", lambda np, p, x: np.polyval(p, x), (5,), (3, 4)),
    polynomial("polyval, long", lambda np, p, x: np.polyval(p, x), (19,), (4,), ulps=4000),
    polynomial("polyadd", lambda np, p, q: np.polyadd(p, q), (3,), (4,)),
    polynomial("polysub", lambda np, p, q: np.polysub(p, q), (4,), (3,)),
    polynomial("polymul", lambda np, p, q: np.polymul(p, q), (3,), (5,), static=False),
    polynomial("polydiv", lambda np, p, q: np.polydiv(p, q), (6,), (2,), ulps=500, static=False),
    polynomial("polydiv, short", lambda np, p, q: np.polydiv(p, q), (2,), (5,), static=False),
    polynomial("polyder", lambda np, p: [np.polyder(p[:], m) for m in (0, 1, 2, 7)], (4,)),
    polynomial("polyint", lambda np, p: [np.polyint(p[:]), np.polyint(p, 2, [3, 5])], (4,)),
    polynomial("poly", lambda np, z: np.poly(z), (5,)),
    polynomial("poly, matrix", lambda np, a: np.poly(a), (5, 5), ulps=500, static=False),
    polynomial("roots", lambda np, p: power_sums(np, np.roots(p)), (6,), ulps=500, static=False),
    fit("polyfit", lambda np, x, y: np.polyfit(x, y, 2), (9,)),
    fit(
        "polyfit, full", lambda np, x, y: np.polyfit(x, y, 2, 1e-9, True)[:4], (9, 2), static=False
    ),
    fit("polyfit, cov", lambda np, x, y, w: np.polyfit(x, y, 2, w=w, cov=True), (9, 2), (9,)),
    fit("polyfit, unscaled", lambda np, x, y: np.polyfit(x, y, 1, cov="unscaled"), (9,)),
]
