"""What the Array API standard asks a namespace to say about itself."""

from typing import Any

from arrax._ops import npx
from arrax._ops.numpy import empty
from arrax.numpy._kinds import isdtype

__all__ = ["__array_api_version__", "__array_namespace_info__"]

_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")
_STANDARD_DTYPES = (
    "bool",
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
    *("float32", "float64", "complex64", "complex128"),
)

__array_api_version__ = _VERSIONS[-1]


def check_version(version: str | None) -> None:
    if version is not None and version not in _VERSIONS:
        raise ValueError(f"the Array API's version must be one of {_VERSIONS}, not {version!r}")


class __array_namespace_info__:
    """The capabilities, devices and dtypes of `arrax.numpy`."""

    def capabilities(self) -> dict[str, Any]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 64}

    def default_device(self) -> str:
        return str(npx.current_device())

    def devices(self) -> tuple[str, ...]:
        """The devices on which arrays have values."""
        return ("cpu", *(str(npx.gpu(number)) for number in range(npx.num_gpus())))

    def default_dtypes(self, *, device: Any = None) -> dict[str, Any]:
        dtypes = self.dtypes(device=device)
        return {
            "real floating": dtypes["float64"],
            "complex floating": dtypes["complex128"],
            "integral": dtypes["int64"],
            "indexing": dtypes["int64"],
        }

    def dtypes(self, *, device: Any = None, kind: Any = None) -> dict[str, Any]:
        """The standard's dtypes by name: all of them, or those of a kind that `isdtype` takes."""
        dtypes = {name: empty(0, name, device=device).dtype for name in _STANDARD_DTYPES}
        return {name: each for name, each in dtypes.items() if kind is None or isdtype(each, kind)}
