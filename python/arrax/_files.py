"""Files of arrays in any format, and what all the functions on files have in common."""

import contextlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import IO, Any, Literal, TypeAlias

from arrax import _core
from arrax._core import ndarray
from arrax._ops import numpy as ops
from arrax._typing import ArrayLike

Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
File: TypeAlias = Path | IO[bytes]
MapMode: TypeAlias = Literal["r", "r+", "c"]
Format: TypeAlias = Literal["npy", "npz", "npz-compressed", "safetensors", "mxnet", "mxnet-numpy"]


class EndOfFile(EOFError, ValueError):
    """Nothing is left to read: the end of a series of arrays, or a file that was cut to nothing."""


def load(file: File, *, mmap_mode: MapMode | None = None) -> Any:
    """All the arrays of a `.npy`, `.npz`, safetensors or MXNet file, whatever its extension.

    A `.npy` file gives an array, an MXNet file without names a list, and any other a dict.
    With `mmap_mode` the arrays share the file's memory, as in `np.load`.
    """
    with contextlib.closing(_core.FileReader(resolve(file, "read"), mmap_mode)) as reader:
        contents = reader.read_all()
    if isinstance(contents, dict):
        return {name: loaded(array) for name, array in contents.items()}
    return list(map(loaded, contents)) if isinstance(contents, list) else loaded(contents)


def save(
    file: File,
    arr: ArrayLike | Sequence[ArrayLike] | Mapping[str, ArrayLike],
    *,
    format: Format | None = None,
) -> None:
    """Saves an array, a list of them or a dict. A failure leaves the old file whole.

    Without a `format`, names that end in `.npz` or `.safetensors` get that one, and all others
    MXNet's. `"mxnet-numpy"` is for an MXNet program that has called `npx.set_np()`.
    """
    arrays: ndarray | list[ndarray] | dict[str, ndarray]
    if isinstance(arr, Mapping):
        for name in arr:
            if not isinstance(name, str):
                raise TypeError(f"the names of arrays must be strings, not {name!r}")
        arrays = {name: to_array(array) for name, array in arr.items()}
    else:
        arrays = list(map(to_array, arr)) if isinstance(arr, list | tuple) else to_array(arr)
    _core.write_arrays(resolve(file, "write"), arrays, format)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A new binary file, which takes the place of the one at `path` if the block raises nothing."""
    with contextlib.closing(_core.Replacement(os.fsdecode(path))) as replacement:
        with open(replacement.draft_path, "wb") as file:
            yield file
        replacement.commit()


def untagged(arrays: Mapping[str, ArrayLike]) -> dict[str, ArrayLike]:
    """Without the marks that the file of an exported model puts before each name."""
    return {re.sub("^(arg|aux):", "", name): array for name, array in arrays.items()}


def is_path(file: object) -> bool:
    return isinstance(file, str | bytes | os.PathLike)


def resolve(file: Any, method: str) -> Any:
    """A path as a string, or an object that has the method."""
    if is_path(file):
        return os.fsdecode(file)
    if not hasattr(file, method):
        raise TypeError(f"expected a path or a file to {method}, not {type(file).__name__}")
    return file


def to_array(values: ArrayLike) -> ndarray:
    return values if isinstance(values, ndarray) else ops.asarray(values)


def loaded(array: ndarray) -> ndarray:
    """An array that was just read. A trace reads it once, so each call gets a copy to write to."""
    is_traced = _core.is_tracing() and not isinstance(array, _core.memmap)
    return ops.copy(array) if is_traced else array
