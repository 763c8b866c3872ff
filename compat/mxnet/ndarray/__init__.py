"""MXNet's classic arrays, and its operators by name."""

from typing import TYPE_CHECKING as _TYPE_CHECKING
from typing import Any as _Any

from arrax import npx as _npx

from mxnet import _modules, _operators
from mxnet._arrays import NDArray
from mxnet.ndarray import _functions, random, sparse

op = _modules.new(f"{__name__}.op", _operators.under(""))
image = _modules.new(f"{__name__}.image", _operators.under("_image_"))
linalg = _modules.new(f"{__name__}.linalg", _operators.under("_linalg_"))
contrib = _modules.new(f"{__name__}.contrib", _operators.under("_contrib_") | _functions.CONTRIB)
_internal = _modules.new(
    f"{__name__}._internal", {f"_{name}": call for name, call in _operators.under("_").items()}
)

globals().update({name: getattr(op, name) for name in op.__all__}, **_functions.BINARY)
globals().update({name: getattr(_functions, name) for name in _functions.__all__})
waitall = _npx.waitall

if _TYPE_CHECKING:

    def __getattr__(name: str) -> _Any: ...


_modules.finish(__name__)
