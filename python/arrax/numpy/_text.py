"""Tables as text: NumPy's arguments, and Python's files and encodings. Rust reads the numbers."""

import codecs
import contextlib
import dataclasses
import importlib
import io
import operator
import os
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from typing import IO, Any, TypeAlias

import numpy

from arrax import _core, _files
from arrax._core import ndarray
from arrax._typing import ArrayLike, DTypeLike

__all__ = ["genfromtxt", "loadtxt", "savetxt"]

Lines: TypeAlias = _files.Path | Iterable[str] | Iterable[bytes]
Converter: TypeAlias = Callable[[Any], Any]

_COMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".lzma": "lzma"}
_PIECE_SIZE = 1 << 16


@dataclasses.dataclass
class Rule:
    """How the fields of one column, or of all, become numbers."""

    converter: Callable[[str], Any] | None = None
    markers: Sequence[str] = ()
    fill: Any = None


@dataclasses.dataclass
class Options:
    """Rust's `ReadOptions`."""

    dtype: DTypeLike
    delimiter: str | int | Sequence[int] | None
    comments: Sequence[str]
    skip_rows: int
    max_rows: int | None
    columns: Sequence[int] | None
    ndmin: int
    quote: str | None = None
    skip_footer: int = 0
    shared: Rule = dataclasses.field(default_factory=Rule)
    rules: list[tuple[int, Rule]] = dataclasses.field(default_factory=list)
    allows_missing: bool = False
    is_loose: bool = False
    strip: bool = False
    skips_ragged_rows: bool = False

    def __post_init__(self) -> None:
        if self.ndmin not in (0, 1, 2):
            raise ValueError(f"`ndmin` must be 0, 1 or 2, not {self.ndmin!r}")
        if self.dtype is not None:
            self.dtype = _core.promote_types(self.dtype, self.dtype)
        if self.quote is None and '"' not in [self.delimiter, *self.comments]:
            self.quote = '"'

    def add(self, column: Any, rule: Rule) -> None:
        """Has a rule hold for a column, or for all if that is None."""
        if column is not None:
            self.rules.append((_column(column), rule))
            return
        self.shared.converter = rule.converter or self.shared.converter
        self.shared.markers = [*self.shared.markers, *rule.markers]
        self.shared.fill = self.shared.fill if rule.fill is None else rule.fill


def loadtxt(
    fname: Lines,
    dtype: DTypeLike = float,
    comments: str | bytes | Sequence[str | bytes] | None = "#",
    delimiter: str | bytes | None = None,
    converters: Mapping[int, Converter] | Converter | None = None,
    skiprows: int = 0,
    usecols: int | Iterable[int] | None = None,
    unpack: bool = False,
    ndmin: int = 0,
    encoding: str | None = None,
    max_rows: int | None = None,
    *,
    quotechar: str | None = None,
) -> ndarray:
    """The table in a file, or in any iterable of lines, with no field missing.

    `delimiter` is one character, or else any white space parts fields. `converters` is a function
    from a field to a number, or a dict of them by column. `skiprows` counts lines and `max_rows`
    rows. Axes of extent 1 are dropped down to `ndmin`, and `unpack` transposes the result.

    A byte order mark, any line ends, blank rows and fields in double quotes need no argument.
    A path is read as UTF-8 by default, and decompressed if it ends in `.gz`, `.bz2` or `.xz`.
    """
    options = Options(
        dtype=float if dtype is None else dtype,
        delimiter=_character(delimiter, "delimiter"),
        quote=_character(quotechar, "quotechar"),
        comments=_comments(comments),
        skip_rows=_count(skiprows, "skiprows"),
        max_rows=None if max_rows is None else _count(max_rows, "max_rows"),
        columns=_columns(usecols),
        ndmin=ndmin,
    )
    for column, function in _converters(converters):
        options.add(column, Rule(_failing_with_value_error(_wrap(function, options, encoding))))
    return _read(fname, options, encoding, unpack)


def genfromtxt(
    fname: Lines,
    dtype: DTypeLike = float,
    comments: str | bytes | None = "#",
    delimiter: str | bytes | int | Iterable[int] | None = None,
    skip_header: int = 0,
    skip_footer: int = 0,
    converters: Mapping[int, Converter] | None = None,
    missing_values: Any = None,
    filling_values: Any = None,
    usecols: int | Iterable[int] | None = None,
    names: Any = None,
    excludelist: Sequence[str] | None = None,
    deletechars: str = " !#$%&'()*+,-./:;<=>?@[\\]^{|}~",
    replace_space: str = "_",
    autostrip: bool = False,
    case_sensitive: bool | str = True,
    defaultfmt: str = "f%i",
    unpack: bool | None = None,
    usemask: bool = False,
    loose: bool = True,
    invalid_raise: bool = True,
    max_rows: int | None = None,
    encoding: str | None = None,
    *,
    ndmin: int = 0,
) -> ndarray:
    """As `loadtxt`, but fields may be missing, and `delimiter` may be the widths of fields.

    A field is missing if it is no number and is empty, one of `missing_values`, or with `loose`
    any word. It becomes `filling_values`, or else NaN, -1 or false. Both take one value, a list
    with one for each column, or a dict. A number in another notation, such as `1,5`, is an error.

    `dtype=None` infers one dtype for all columns. `names`, with the five arguments that tidy them,
    needs a structured dtype, and `usemask` a masked array; arrax has neither.
    """
    if names is not None and names is not False:
        raise TypeError(
            "`names` needs a structured dtype, and those are not supported; pass over the header "
            "with `skip_header=1`, and get the columns with `unpack=True`"
        )
    if usemask:
        raise TypeError("masked arrays are not supported; use `filling_values`, or `isnan`")
    if max_rows is not None and max_rows < 1:
        raise ValueError(f"`max_rows` must be at least 1, not {max_rows}")
    options = Options(
        dtype=dtype,
        delimiter=_delimiter_or_widths(delimiter),
        comments=_comments(comments),
        skip_rows=_count(skip_header, "skip_header"),
        skip_footer=_count(skip_footer, "skip_footer"),
        max_rows=max_rows,
        columns=_columns(usecols) or None,
        ndmin=ndmin,
        allows_missing=True,
        is_loose=bool(loose),
        strip=bool(autostrip),
        skips_ragged_rows=not invalid_raise,
    )
    for column, function in _converters(converters):
        options.add(column, Rule(_wrap(function, options, encoding)))
    if isinstance(missing_values, str | bytes):
        missing_values = {None: _decoded(missing_values).split(",")}
    for column, markers in _by_column(missing_values, options.columns):
        listed = markers if isinstance(markers, list | tuple) else [markers]
        options.add(column, Rule(markers=[str(_decoded(marker)).strip() for marker in listed]))
    for column, fill in _by_column(filling_values, options.columns):
        options.add(column, Rule(fill=fill if fill is None else _number(fill, options.dtype)))
    return _read(fname, options, encoding, bool(unpack))


def savetxt(
    fname: _files.Path | IO[str] | IO[bytes],
    X: ArrayLike,
    fmt: str | Sequence[str] = "%.18e",
    delimiter: str = " ",
    newline: str = "\n",
    header: str = "",
    footer: str = "",
    comments: str = "# ",
    encoding: str | None = None,
) -> None:
    """Saves a matrix as text, or a vector as one column.

    `fmt` is a `%` format for every number, a list with one for each column, or one for a whole
    row. `comments` starts each line of `header` and `footer`. A path is written as UTF-8 by
    default, and compressed if it ends in `.gz`, `.bz2` or `.xz`.
    """
    fmt = _decoded(fmt)
    if not isinstance(fmt, str | list | tuple):
        raise ValueError(f"`fmt` must be a string or a list of them, not {fmt!r}")
    array, formats = _files.to_array(X), [fmt] if isinstance(fmt, str) else list(fmt)
    marks = [_decoded(mark) for mark in (delimiter, newline, header, footer, comments)]
    with _writing(_files.resolve(fname, "write"), encoding) as write:
        _core.format_text(array, write, formats, marks)


@contextlib.contextmanager
def _writing(file: Any, encoding: str | None) -> Iterator[Callable[[str], object]]:
    if isinstance(file, str):
        with _files.replacing(file) as draft, _through_compressor(draft, file, "wb") as stream:
            yield codecs.getwriter(encoding or "utf-8")(stream).write
        return
    try:
        file.write("")
    except TypeError:
        file = codecs.getwriter(encoding or "latin1")(file)
    yield file.write


def _through_compressor(file: IO[bytes], path: str, mode: str) -> Any:
    module = _COMPRESSORS.get(os.path.splitext(path)[1])
    if module == "gzip":
        # The archive records a name, which must not be that of the draft.
        return importlib.import_module(module).GzipFile(path, mode, fileobj=file)
    return importlib.import_module(module).open(file, mode) if module else file


def _read(source: Any, options: Options, encoding: str | None, unpack: bool) -> ndarray:
    encoding = "latin1" if encoding == "bytes" else encoding
    if _files.is_path(source):
        source = os.fsdecode(source)
        pieces = _pieces_of_file(source, encoding or "utf-8")
    elif isinstance(source, Iterable):
        pieces = _pieces_of_lines(source, encoding)
    else:
        raise TypeError(f"expected a path, a file or lines, not {type(source).__name__}")
    with contextlib.closing(pieces):
        table, ragged = _core.parse_text(pieces, source, options)
    if ragged:
        lines = ", ".join(map(str, ragged[:20])) + (", ..." if len(ragged) > 20 else "")
        warnings.warn(f"rows of another length were left out, in lines {lines}", stacklevel=3)
    if table.size == 0:
        warnings.warn("the input contained no data", stacklevel=3)
    table = _files.loaded(table)
    return table.T if unpack else table


def _pieces_of_file(path: str, encoding: str) -> Generator[str, None, None]:
    codecs.lookup(encoding)
    with (
        open(path, "rb") as raw,
        io.TextIOWrapper(_through_compressor(raw, path, "rb"), encoding) as text,
    ):
        try:
            while piece := text.read(_PIECE_SIZE):
                yield piece if piece.endswith("\n") else piece + text.readline()
        except UnicodeDecodeError as error:
            error.reason += f" in {path}; give the file's `encoding`"
            raise
        except Exception as error:
            # Each decompressor has its own classes for a damaged file, none of which names it.
            if isinstance(error, MemoryError) or getattr(error, "errno", None):
                raise
            raise ValueError(f"{path}: cut short or corrupt: {error}") from error


def _pieces_of_lines(lines: Iterable[Any], encoding: str | None) -> Generator[str, None, None]:
    # NumPy takes any bytes in comments, if it is not told the encoding.
    codec, errors = (encoding, "strict") if encoding else ("utf-8", "replace")
    for line in lines:
        if not isinstance(line, str | bytes):
            raise TypeError(f"lines must be strings or bytes, not {type(line).__name__}")
        yield line if isinstance(line, str) else line.decode(codec, errors)


def _decoded(text: Any) -> Any:
    return text.decode("latin1") if isinstance(text, bytes) else text


def _is_list(given: Any) -> bool:
    return isinstance(given, Iterable) and getattr(given, "ndim", None) != 0


def _character(given: str | bytes | None, name: str) -> str | None:
    character: str | None = _decoded(given)
    if character is not None and not (isinstance(character, str) and len(character) == 1):
        raise TypeError(f"`{name}` must be one character or None, not {given!r}")
    return character


def _delimiter_or_widths(given: Any) -> str | int | list[int] | None:
    given = _decoded(given)
    if given is None or isinstance(given, str):
        return given or None
    if _is_list(given):
        return [_count(width, "delimiter") for width in given]
    return _count(given, "delimiter") or None


def _comments(given: str | bytes | Sequence[str | bytes] | None) -> list[str]:
    listed = [given] if isinstance(given, str | bytes) else given or []
    return [_decoded(mark) for mark in listed]


def _count(given: int, name: str) -> int:
    if operator.index(given) < 0:
        raise ValueError(f"`{name}` must be nonnegative, not {given}")
    return operator.index(given)


def _column(given: Any) -> int:
    if isinstance(given, str):
        raise TypeError(f"columns have no names such as {given!r}; give their positions")
    return operator.index(given)


def _columns(given: Any) -> list[int] | None:
    if given is None:
        return None
    return [_column(column) for column in (given if _is_list(given) else [given])]


def _converters(given: Any) -> Iterable[tuple[Any, Converter]]:
    converters = {None: given} if callable(given) else {} if given is None else given
    if not isinstance(converters, Mapping) or not all(map(callable, converters.values())):
        raise TypeError(f"`converters` must be a function or a dict of them, not {given!r}")
    return converters.items()


def _by_column(given: Any, columns: Sequence[int] | None) -> Iterable[tuple[Any, Any]]:
    """A dict goes by the file's columns, a list by those that are read, and all else for all."""
    if isinstance(given, Mapping):
        return given.items()
    if isinstance(given, list | tuple):
        return zip(columns or range(len(given)), given, strict=False)
    return [] if given is None else [(None, given)]


def _wrap(function: Converter, options: Options, encoding: str | None) -> Callable[[str], Any]:
    def convert(field: str) -> Any:
        result = function(field.encode("latin1") if encoding == "bytes" else field)
        return _number(result, options.dtype)

    return convert


def _failing_with_value_error(convert: Callable[[str], Any]) -> Callable[[str], Any]:
    """Only a `ValueError` is given its line, and `loadtxt` gives one to any failure."""

    def guarded(field: str) -> Any:
        try:
            return convert(field)
        except ValueError:
            raise
        except Exception as error:
            raise ValueError(repr(error)) from error

    return guarded


def _number(given: Any, dtype: DTypeLike) -> Any:
    """What an array of `dtype` would take a value for: it may be text, None or a `Decimal`."""
    if isinstance(given, int | float | complex | numpy.generic | ndarray):
        return given
    kind = "f" if dtype is None else dtype.kind
    if given is None and kind in "fc":
        return float("nan")
    return {"b": bool, "f": float, "c": complex}.get(kind, int)(_decoded(given))
