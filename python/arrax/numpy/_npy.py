"""NumPy's own files, and elements with no header."""

import contextlib
import io
import operator
import os
import stat
from collections.abc import Iterator, Mapping
from typing import IO, Any, Self

import numpy

from arrax import _core, _files
from arrax._core import bfloat16, ndarray
from arrax._files import File, Format, MapMode
from arrax._typing import ArrayLike, DTypeLike

__all__ = ["fromfile", "load", "save", "savez", "savez_compressed"]


def load(
    file: File,
    mmap_mode: MapMode | None = None,
    allow_pickle: bool = False,
    fix_imports: bool = True,
    encoding: str = "ASCII",
    *,
    max_header_size: int = 10_000,
) -> Any:
    """The array of a `.npy` file, or for a `.npz` file a mapping that reads each on demand.

    With `mmap_mode`, arrays share the file's memory: read-only for `"r"`, writing to the file for
    `"r+"`, and writing to a private copy for `"c"`. An open file is left after the array.

    A file that holds a pickle is refused even with `allow_pickle`, so `fix_imports` and
    `encoding`, which say how to unpickle, never come into play.
    """
    if encoding not in ("ASCII", "latin1", "bytes"):
        raise ValueError(f"`encoding` must be 'ASCII', 'latin1' or 'bytes', not {encoding!r}")
    reader = _core.FileReader(_files.resolve(file, "read"), mmap_mode, max_header_size)
    if reader.format == "npz":
        return NpzFile(reader)
    with contextlib.closing(reader):
        if reader.format != "npy":
            raise ValueError(f"{reader.name}: its format is {reader.format}, which npx.load reads")
        return _files.loaded(reader.read_all())


class NpzFile(Mapping[str, Any]):
    """The arrays of an open `.npz` file, each read whenever it is looked up.

    `files` lists their names. A member that is not an array is given as bytes.
    """

    def __init__(self, reader: _core.FileReader) -> None:
        self._reader = reader
        self.files = reader.names()
        positions = {name: position for position, name in enumerate(self.files)}
        self._positions = {f"{name}.npy": at for name, at in positions.items()} | positions

    @property
    def f(self) -> Any:
        """The arrays as attributes."""
        return _Attributes(self)

    def close(self) -> None:
        """Closes the file, if it was opened from a path. Arrays that were read stay valid."""
        self._reader.close()

    def __getitem__(self, name: str) -> Any:
        if name not in self._positions:
            raise KeyError(f"{name} is not a file in the archive")
        member = self._reader.read(self._positions[name])
        return member if isinstance(member, bytes) else _files.loaded(member)

    def __contains__(self, name: object) -> bool:
        return name in self._positions

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        more = "..." if len(self) > 5 else ""
        return f"NpzFile {self._reader.name!r} with keys: {', '.join(self.files[:5])}{more}"


class _Attributes:
    def __init__(self, archive: NpzFile) -> None:
        self.__archive = archive

    def __getattr__(self, name: str) -> Any:
        if name not in self.__archive:
            raise AttributeError(f"{name} is not a file in the archive")
        return self.__archive[name]

    def __dir__(self) -> list[str]:
        return list(self.__archive)


def save(file: File, arr: ArrayLike, allow_pickle: bool = True) -> None:
    """Saves an array as `.npy`, which is added to a path that lacks it. Nothing is ever pickled."""
    _files.save(_with_extension(file, ".npy"), _files.to_array(arr), format="npy")


def savez(file: File, *args: ArrayLike, allow_pickle: bool = True, **kwds: ArrayLike) -> None:
    """Saves arrays as `.npz`, which is added to a path that lacks it.

    Those without a keyword are named `arr_0`, `arr_1` and so on. Nothing is ever pickled.
    """
    _save_archive(file, args, kwds, "npz")


def savez_compressed(
    file: File, *args: ArrayLike, allow_pickle: bool = True, **kwds: ArrayLike
) -> None:
    """As `savez`, with each array deflated."""
    _save_archive(file, args, kwds, "npz-compressed")


def _save_archive(
    file: File, unnamed: tuple[ArrayLike, ...], named: dict[str, ArrayLike], format: Format
) -> None:
    numbered = {f"arr_{position}": array for position, array in enumerate(unnamed)}
    if shared := sorted(numbered.keys() & named.keys()):
        raise ValueError(f"the keyword {shared[0]} is the name of an array without one")
    _files.save(_with_extension(file, ".npz"), named | numbered, format=format)


def _with_extension(file: File, extension: str) -> Any:
    file = _files.resolve(file, "write")
    return file.removesuffix(extension) + extension if isinstance(file, str) else file


def fromfile(
    file: File | IO[str], dtype: DTypeLike = float, count: int = -1, sep: str = "", offset: int = 0
) -> ndarray:
    """A vector of what `tofile` wrote: `count` elements, or all, from byte `offset` on.

    With `sep` the file is text, whose numbers that parts. An open file is left after the last.
    """
    count, offset = operator.index(count), operator.index(offset)
    if sep and offset:
        raise TypeError("`offset` counts bytes, so it cannot be used with `sep`")
    if offset < 0:
        raise ValueError(f"`offset` cannot be negative, as {offset} is")
    described = bfloat16 if bfloat16 == dtype else numpy.dtype(dtype)
    is_swapped = described is not bfloat16 and not described.isnative
    native = described.newbyteorder() if is_swapped else described

    with contextlib.ExitStack() as stack:
        source = _files.resolve(file, "read")
        if isinstance(source, str) and not os.path.isfile(source):
            source = stack.enter_context(open(source, "rb"))
        is_stream = isinstance(source, io.IOBase) and not _has_length(source)
        if isinstance(source, io.TextIOWrapper):
            if not is_stream:
                # This gives back what the text layer has read ahead.
                source.seek(source.tell())
            source = source.buffer
        if is_stream:
            size = -1 if sep or count < 0 else offset + count * described.itemsize
            source = io.BytesIO(source.read(size))
        limit = None if count < 0 else count
        return _files.loaded(_core.read_raw(source, native, is_swapped, limit, offset, sep))


def _has_length(file: io.IOBase) -> bool:
    """Pipes cannot seek, and devices such as `/dev/urandom` only pretend to."""
    try:
        return stat.S_ISREG(os.fstat(file.fileno()).st_mode)
    except io.UnsupportedOperation:
        return file.seekable()
