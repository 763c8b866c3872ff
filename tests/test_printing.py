"""Arrays print character for character as NumPy's do."""

import numpy
import pytest
from arrax import np

DTYPES = ["bool", "int8", "int64", "uint64", "float16", "float32", "float64"]
DTYPES += ["complex64", "complex128"]
SHAPES = [(), (0,), (2, 0), (1,), (5,), (40,), (3, 4), (9, 11), (2, 3, 4), (3, 1, 8, 2)]
OPTIONS = {
    "precision": [0, 1, 3, 12, 20],
    "threshold": [0, 10, numpy.inf],
    "edgeitems": [1, 2, 5],
    "linewidth": [1, 20, 41, 200],
    "suppress": [True],
    "nanstr": ["?", "not a number"],
    "infstr": ["∞", "infinity"],
    "sign": ["+", " "],
    "floatmode": ["fixed", "unique", "maxprec_equal"],
    "legacy": ["1.21", "1.25", "2.1", "2.2"],
}


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def random_floats(rng, shape):
    spread = pick(rng, [0, 0, 1, 3, 30, 200])
    exponents = rng.integers(-5, 9) * rng.integers(2) + rng.uniform(-spread, spread, shape)
    values = rng.normal(size=shape) * 10.0**exponents
    values = pick(rng, [values, abs(values), values.round(2), values.round()])
    special = rng.choice([numpy.nan, numpy.inf, -numpy.inf, 0.0, -0.0, 1e-4, 1e3], shape)
    return numpy.where(rng.random(shape) < pick(rng, [0, 0, 0.2, 1]), special, values)


def random_array(rng, dtype):
    shape = pick(rng, SHAPES)
    array = numpy.empty(shape, dtype)
    with numpy.errstate(all="ignore"):
        if array.dtype.kind in "biu":
            array[...] = rng.integers(pick(rng, [0, -200]), pick(rng, [2, 10**12]), shape)
        else:
            array.real = random_floats(rng, shape)
        if array.dtype.kind == "c":
            array.imag = random_floats(rng, shape)
    return array.T if rng.integers(2) else array


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.skipif(numpy.lib.NumpyVersion(numpy.__version__) < "2.3.0", reason="older printing")
@pytest.mark.parametrize("dtype", DTYPES)
def test_random_arrays_with_random_options(dtype):
    rng = numpy.random.default_rng(DTYPES.index(dtype))
    for _ in range(300):
        expected = random_array(rng, dtype)
        x = np.asarray(expected)
        options = {name: pick(rng, each) for name, each in OPTIONS.items() if rng.random() < 0.2}
        with np.printoptions(**options):
            assert (repr(x), str(x)) == (repr(expected), str(expected)), options
            if x.size:
                first = (0,) * x.ndim
                assert repr(x[first]) == repr(expected[first]), options
                assert f"{x[first]}" == f"{expected[first]}"


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_digits_are_the_shortest(dtype):
    info = numpy.finfo(dtype)
    powers = numpy.ldexp(1.0, numpy.arange(info.minexp - info.nmant, info.maxexp)).astype(dtype)
    random = numpy.frombuffer(numpy.random.default_rng(0).bytes(3000 * info.bits // 8), dtype)
    for expected in numpy.array_split(numpy.concatenate([powers, random]), 10):
        with np.printoptions(floatmode="unique"):
            assert str(np.asarray(expected)) == str(expected)
        assert [float(str(x)) for x in np.asarray(expected[numpy.isfinite(expected)])] == [
            float(str(x)) for x in expected[numpy.isfinite(expected)]
        ]


def test_bfloat16():
    x = np.array([0.1, 3.14159, 772], dtype=np.bfloat16)
    assert repr(x[:2]) == "array([0.1 , 3.14], dtype=bfloat16)"
    assert repr(x[2:]) == "array([772.], dtype=bfloat16)"
    assert repr(x[0]) == "np.bfloat16(0.1)"


def test_a_summary_reads_only_what_it_shows():
    shape = (10**6, 10**6, 10**3)
    huge = np.broadcast_to(np.arange(1000), shape)
    assert repr(huge) == repr(numpy.broadcast_to(numpy.arange(1000), shape))
    assert np.array2string(np.arange(12), threshold=0, edgeitems=0) == "[... 11]"


def test_an_array_without_data_shows_its_outline():
    x = np.zeros((2, 3), dtype="float32", device="meta")
    assert repr(x) == str(x) == "array(..., shape=(2, 3), dtype=float32, device='meta')"
    assert f"{x.sum()}" == "array(..., shape=(), dtype=float32, device='meta')"


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("array2string", {"separator": ", ", "prefix": "x = ", "suffix": ";;", "precision": 2}),
        ("array2string", {"separator": "", "max_line_width": 30, "sign": "+", "threshold": 5}),
        ("array2string", {"formatter": {"float_kind": "{:.1f}".format, "all": hex}}),
        ("array2string", {"formatter": {"all": repr, "float": None}}),
        ("array_repr", {"max_line_width": 40, "precision": 3, "suppress_small": True}),
        ("array_str", {"max_line_width": 40, "precision": 3}),
    ],
)
def test_functions(name, options):
    expected = numpy.linspace(1e-6, 9, 48, dtype="float32").reshape(2, 3, 8)
    printed = getattr(np, name)(np.asarray(expected), **options)
    assert printed == getattr(numpy, name)(expected, **options)


def test_options_are_scoped_and_checked():
    x = np.array([1 / 3])
    with np.printoptions(precision=2, override_repr=lambda a: f"<{a}>"):
        assert np.get_printoptions()["precision"] == 2
        assert (repr(x), repr(x[0])) == ("<[0.33]>", "np.float64(0.3333333333333333)")
    assert repr(x) == "array([0.33333333])"
    with pytest.raises(ValueError, match=r"1\.13"):
        np.set_printoptions(legacy="1.13")
    with pytest.raises(ValueError, match="wide"):
        np.array2string(x, floatmode="wide")
    with pytest.raises(ZeroDivisionError):
        np.array2string(x, formatter={"all": lambda _: 1 / 0})


@pytest.mark.parametrize("name", ["format_float_positional", "format_float_scientific"])
@pytest.mark.parametrize("trim", "k.0-")
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"precision": 3},
        {"precision": 0},
        {"precision": 4, "unique": False},
        {"min_digits": 12},
        {"sign": True, "pad_left": 6},
    ],
    ids=str,
)
def test_one_float_as_text(name, trim, options):
    values = [0.0, -0.0, 1.0, 0.1, -2.5, 9.99996, 1234.5678, 1e-7, 3e22, numpy.inf, numpy.nan]
    for value in [*values, *map(numpy.float32, values)]:
        found, wanted = (getattr(xp, name)(value, trim=trim, **options) for xp in (np, numpy))
        # NumPy leaves the point before an exponent when it has had zeros to drop.
        assert found == (wanted.replace(".e", "e") if trim == "-" else wanted)
