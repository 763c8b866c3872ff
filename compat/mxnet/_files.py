"""MXNet's files of arrays."""

from typing import Any

from arrax import _core, npx


def save(file: Any, arr: Any) -> None:
    """Saves an array, a list of them or a dict, for an MXNet with the same `is_np_shape`."""
    npx.save(file, arr, format="mxnet-numpy" if _core.is_numpy_shape() else "mxnet")


def load(file: Any, is_classic: bool) -> Any:
    """The arrays of a file: a dict if they have names, and otherwise a list, even of one."""
    contents = npx.load(file)
    if isinstance(contents, dict):
        return {name: _core.with_dialect(array, is_classic) for name, array in contents.items()}
    return _core.with_dialect(contents if isinstance(contents, list) else [contents], is_classic)
