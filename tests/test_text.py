"""Tables as text."""

import bz2
import decimal
import gzip
import io
import itertools
import lzma

import numpy
import pytest
from arrax import np
from harness import check
from harness.files import EVERY_DTYPE, assert_identical, mutate, random_array

pytestmark = pytest.mark.filterwarnings("ignore:.*(no data|Empty input|not counted)")

COMMA = {"delimiter": ","}
GRID = "# made\n1,2,3\n\n4,5,6 # note\n7,8,9\n"
EITHER = [
    ("1 2\t3\n  4   5 6  \n", {}),
    ("1e3 -.5 +2. nan -Infinity 1e999 4.9e-324 0.1000000000000000055511151231257827", {}),
    ("0.1 65520 1e-8", {"dtype": "float16"}),
    ("-9223372036854775808 +7", {"dtype": int}),
    ("18446744073709551615", {"dtype": "uint64"}),
    ("1 2j -1e-3+2.5e+2j (3-4j) nan+infj", {"dtype": "complex64"}),
    ("1 2 // x\n3 4", {"comments": "//"}),
    ("1#2", {"comments": None, "delimiter": "#"}),
    ("1§2\n3§4", {"delimiter": "§"}),
    ("1,x,3\n4,y,6,7", {**COMMA, "usecols": (2, 0, 0)}),
    (GRID, {**COMMA, "usecols": -1}),
    (GRID, {**COMMA, "usecols": numpy.array([0, 2]), "unpack": True}),
    (GRID, {**COMMA, "max_rows": 2}),
    (GRID, {**COMMA, "usecols": (2, 1), "converters": {1: lambda s: -float(s)}}),
    *((text, {"ndmin": n}) for text in ("", "1", "1 2", "1\n2") for n in range(3)),
]
LOADTXT = [
    (GRID, {**COMMA, "skiprows": 2}),
    (GRID, {**COMMA, "skiprows": 99, "usecols": (0, 1)}),
    (GRID, {**COMMA, "max_rows": 0}),
    ("1 2 3\n4 5", {"usecols": -1}),
    ("0 1 2", {"dtype": bool}),
    ("1 2 % a\n3 4 ; b", {"comments": ["%", b";"]}),
    ("1,5;2,5", {"delimiter": ";", "converters": lambda s: s.replace(",", ".")}),
    ("a,\n,", {**COMMA, "converters": lambda s: len(s) or None}),
    ("ff 1", {"converters": {-2: lambda s: int(s, 16)}, "dtype": "uint8"}),
    ("1.5", {"converters": decimal.Decimal}),
    ("ab", {"converters": lambda s: s[1], "encoding": "bytes"}),
    ("'a,''#\nb',1\n'',2", {**COMMA, "quotechar": "'", "converters": {0: len}}),
    ('"a b" 1\n"c" 2', {"quotechar": '"', "usecols": 1}),
]
GENFROMTXT = [
    ("x,y\n1,\n,N/A\n,\n2024-01-02,12:30", COMMA),
    *(("1,,x\n,5,6", {**COMMA, "dtype": dtype}) for dtype in (int, "int8", complex)),
    ("TRUE,false,", {**COMMA, "dtype": bool}),
    *(("1,,x\n,5,6", {**COMMA, "filling_values": v}) for v in (0, (7, 8), {2: 9, -3: 4})),
    ("1,,\n,5,6", {**COMMA, "usecols": (2, 1), "filling_values": [7, 8]}),
    ("?,n/a,-9", {**COMMA, "loose": False, "missing_values": "?,n/a,-9", "filling_values": 0}),
    ("?,!", {**COMMA, "loose": False, "missing_values": {0: ["?", "x"], None: "!"}}),
    ("title\n1 2\n3 4\ntotal is 10\n\n", {"skip_header": 1, "skip_footer": 1}),
    ("  1  2  3\n  4  5 67\n890123  4", {"delimiter": 3}),
    ("123456789\n   4  7 9\n   4", {"delimiter": (4, 3, 2)}),
    ("1::2\n3::", {"delimiter": "::"}),
    ("1\t\t3\n\t5\t", {"delimiter": "\t"}),
    ("1, 2%\n3, ", {**COMMA, "converters": {1: lambda s: float(s.strip("%")) / 100}}),
    ("1, a ,3", {**COMMA, "autostrip": True, "converters": {1: lambda s: float(len(s))}}),
    *(
        (text, {**COMMA, "dtype": None})
        for text in ("1,2\n3,", "1,2.5\n.5,", "true,False", "1j,2j")
    ),
]
CASES = [("loadtxt", *case) for case in EITHER + LOADTXT]
CASES += [("genfromtxt", *case) for case in EITHER + GENFROMTXT]


@pytest.mark.parametrize(("name", "text", "options"), CASES)
def test_reading_as_numpy_does(name, text, options):
    with numpy.errstate(over="ignore"):
        expected = getattr(numpy, name)(io.StringIO(text), **options)
    check(getattr(np, name)(io.StringIO(text), **options), expected, expected.dtype)


each_reader = pytest.mark.parametrize("read", [np.loadtxt, np.genfromtxt])


@each_reader
@pytest.mark.parametrize(
    "text",
    [
        "\ufeff1.5,2\n3,4",
        "1.5,2\r\n3,4\r\n",
        "1.5,2\r3,4\r",
        "\n1.5,2\n \n\n3,4\n\n",
        '\ufeff"1.5","2"\r\n"3", "4" \r\n',
        " 1.5 ,\t2\xa0\n\ufeff3,4",
    ],
)
def test_text_as_spreadsheets_save_it(read, text, tmp_path):
    (tmp_path / "a.csv").write_bytes(text.encode())
    streams = [io.StringIO(text), io.BytesIO(text.encode())]
    for source in (tmp_path / "a.csv", *streams, text.splitlines(), iter([text])):
        check(read(source, delimiter=","), [[1.5, 2], [3, 4]])


def test_empty_rows_and_cells_with_errors():
    check(np.loadtxt(["1,2", ",", "3,4", '"",""'], delimiter=","), [[1, 2], [3, 4]])
    lines = ["#N/A,1", "2,#DIV/0!", "#N/Ameans none"]
    check(np.genfromtxt(lines, delimiter=","), [[np.nan, 1], [2, np.nan]])
    with pytest.raises(ValueError, match=r"line 1, column 1.*#N/A"):
        np.loadtxt(lines, delimiter=",")


@each_reader
@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("1;2\n\n3;4,5", {"delimiter": ";"}, 'line 3, column 2: .*"4,5".*decimals'),
        ('1,"1,234"', COMMA, 'line 1, column 2: .*"1,234"'),
        ("1;2", COMMA, "line 1, column 1: .*`delimiter`"),
        ("a;2\nb;3", COMMA, "line 1, column 1: .*`delimiter`"),
        ("1,2", {}, "line 1, column 1: .*`delimiter`"),
        *((f"1,{x}", COMMA, "line 1, column 2") for x in ("$5", "5%", "(5)", "\u22125", "1D3")),
        ("1\xa0234", {}, "line 1"),
        ('1,"2"3', COMMA, "line 1, column 2"),
        ('1,2\n3,"4\n5,6', COMMA, "line 2: a quote"),
        ("# c\n1 2\n3", {}, "line 3: .*from 2 in line 2 to 1"),
        ("1 2\n3", {"usecols": 1}, "line 2: column index 1"),
        ("1 2.5", {"dtype": int}, r"line 1, column 2: .*2\.5.*int64"),
        ("1 300", {"dtype": "uint8"}, "line 1, column 2: 300 is out of bounds"),
        ("1 2", {"converters": {5: float}}, "column 5"),
        ("1\0 \x002\0", {}, "line 1.*encoding"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_line(read, text, options, message, tmp_path):
    (tmp_path / "a.csv").write_bytes(text.encode())
    with pytest.raises(ValueError, match=rf"a\.csv: .*{message}"):
        read(tmp_path / "a.csv", **options)


@pytest.mark.parametrize(
    ("read", "options", "error"),
    [
        (np.loadtxt, {"dtype": [("a", float)]}, TypeError),
        (np.loadtxt, {"dtype": str}, TypeError),
        (np.loadtxt, {"delimiter": "#"}, TypeError),
        (np.loadtxt, {"delimiter": "\n"}, TypeError),
        (np.loadtxt, {"delimiter": ", "}, TypeError),
        (np.loadtxt, {"comments": ""}, ValueError),
        (np.loadtxt, {"ndmin": 3}, ValueError),
        (np.loadtxt, {"skiprows": -1}, ValueError),
        (np.loadtxt, {"usecols": [0.5]}, TypeError),
        (np.loadtxt, {"converters": {0: 1}}, TypeError),
        (np.genfromtxt, {"names": True}, TypeError),
        (np.genfromtxt, {"usemask": True}, TypeError),
        (np.genfromtxt, {"dtype": None, "usecols": (0, 1)}, TypeError),
        (np.genfromtxt, {"dtype": None, "usecols": 2}, TypeError),
        (np.genfromtxt, {"loose": False}, ValueError),
        (np.genfromtxt, {"max_rows": 1, "skip_footer": 1}, ValueError),
    ],
)
def test_refused_arguments(read, options, error):
    with pytest.raises(error):
        read(["1 2.5 x"], **options)


def test_a_converters_failure_is_the_cause():
    with pytest.raises(ValueError, match=r'line 2, column 1: could not convert "b"') as raised:
        np.loadtxt(["a", "b"], converters={"a": 1}.__getitem__)
    assert isinstance(raised.value.__cause__.__cause__, KeyError)


def test_rows_that_are_left_out_are_reported():
    with pytest.warns(UserWarning, match="lines 2, 4"):
        check(np.genfromtxt(["1 2", "3", "4 5", "6 7 8"], invalid_raise=False), [[1, 2], [4, 5]])
    with pytest.warns(UserWarning, match="no data"):
        np.loadtxt([])


@each_reader
def test_no_more_lines_are_taken_than_needed(read):
    file = io.StringIO("1 2\n3 4\n5 6 7\n")
    check(read(file, max_rows=2), [[1, 2], [3, 4]])
    check(read(file), [5, 6, 7])
    check(read(map(str, itertools.count()), max_rows=3), [0, 1, 2])


@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".bz2", bz2), (".xz", lzma)])
def test_compressed_files(suffix, module, tmp_path):
    path, table = tmp_path / f"a.txt{suffix}", np.arange(4000.0).reshape(-1, 4)
    np.savetxt(path, table)
    check(numpy.loadtxt(io.BytesIO(module.decompress(path.read_bytes()))), table)
    check(np.loadtxt(path), table)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(ValueError, match=r"a\.txt.*cut short"):
        np.loadtxt(path)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_encodings(encoding, tmp_path):
    np.savetxt(tmp_path / "ours", [1, 2], header="°C", encoding=encoding)
    numpy.savetxt(tmp_path / "theirs", [1, 2], header="°C", encoding=encoding)
    assert (tmp_path / "ours").read_bytes() == (tmp_path / "theirs").read_bytes()
    check(np.loadtxt(tmp_path / "ours", encoding=encoding), [1, 2])
    with pytest.raises(UnicodeDecodeError, match=r"ours.*`encoding`"):
        np.loadtxt(tmp_path / "ours")


def written(module, array, stream=io.StringIO, **options):
    file = stream()
    module.savetxt(file, array, **options)
    return file.getvalue()


@pytest.mark.parametrize("letter", "diuxXoeEfFgGs")
def test_conversions_are_pythons(letter):
    integers = numpy.array([0, 7, -255, 2**62 + 1])
    floats = numpy.array([0, -0.0, 0.5, -2.5, 9.9999995, 1e-5, 0.0001, 123456.5, 1e6, 1e22, 1e300])
    arrays = [integers] if letter in "xXo" else [integers, floats, floats[:-1].astype("float32")]
    if letter in "eEfFgGs":
        arrays += [numpy.array([numpy.nan, numpy.inf, -numpy.inf, 5e-324]), integers > 0]
    flags, sizes = ["", "+", "-", " ", "#", "0", "+#0"], ["", "12", ".0", ".1", "9.3", ".20"]
    for array, flag, size in itertools.product(arrays, flags, sizes):
        fmt = f"%{flag}{size}{letter}"
        assert written(np, array, fmt=fmt) == written(numpy, array, fmt=fmt), fmt


@pytest.mark.parametrize(
    ("array", "options"),
    [
        ([[1, 2], [3, 4]], {"fmt": ["%d", "%.1f"], "delimiter": ", ", "newline": "\r\n"}),
        ([[1, 2], [3, 4]], {"fmt": "a=%d b=%ld"}),
        ([1.5], {"header": "é\nb", "footer": "end", "comments": "% ", "stream": io.BytesIO}),
        ([[1 - 2j, 3j]], {}),
        ([[1 - 2j, 3j]], {"fmt": ["%.1f%+.1fj", "(%g+%gj)"]}),
        ([1 - 2j], {"fmt": "%s %s"}),
        (numpy.ones((0, 3)), {"header": "none"}),
        (numpy.ones((2, 0)), {}),
    ],
)
def test_writing_as_numpy_does(array, options):
    assert written(np, array, **options) == written(numpy, array, **options)


@pytest.mark.parametrize(
    ("array", "fmt"),
    [(1, "%d"), ([[[1]]], "%d"), ([[1, 2, 3]], "%d %d"), ([1], "%y"), ([np.nan], "%d"), ([1], 5)],
)
def test_a_refused_write_leaves_the_old_file(array, fmt, tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(ValueError):
        np.savetxt(tmp_path / "a", array, fmt)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@each_reader
def test_tables_round_trip(read):
    rng = numpy.random.default_rng(0)
    for dtype in EVERY_DTYPE * 6:
        table = random_array(rng, [dtype]).reshape(-1, 1)
        table = np.where(table == table, table, np.zeros_like(table))
        text = written(np, table, fmt="%s" if table.dtype.kind in "biu" else "%.18e")
        assert_identical(read(io.StringIO(text), dtype, ndmin=2), table)


def test_a_row_may_span_the_pieces_that_are_written():
    table = np.arange(2 * 140_000).reshape(2, -1) % 7
    assert written(np, table, fmt="%d") == written(numpy, table.asnumpy(), fmt="%d")


@each_reader
def test_mutated_text_is_read_or_refused(read, is_full):
    rng = numpy.random.default_rng(0)
    original = '\ufeff# é\r\n1,"2.5",-3e2\n"4""\n",(1+2j), 6 # x\n7,,#N/A\n'.encode()
    choices = [COMMA, {**COMMA, "usecols": -1, "max_rows": 1}, {**COMMA, "dtype": complex}, {}]
    choices += [{"delimiter": 3}, {"delimiter": [2, 5]}] if read is np.genfromtxt else []
    count, refusals = 50_000 if is_full else 2000, 0
    for options in itertools.islice(itertools.cycle(choices), count):
        try:
            read(io.BytesIO(mutate(rng, original)), **options)
        except ValueError:
            refusals += 1
    assert 0 < refusals < count
