"""A hybrid block as a graph, by tracing it."""

import warnings
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy

from arrax import _core, autograd
from arrax import numpy as np
from arrax._core import Symbol, ndarray
from arrax._transforms import trees

if TYPE_CHECKING:
    from arrax.gluon.block import HybridBlock


class _Kind(NamedTuple):
    shape: tuple[int, ...]
    dtype: Any
    device: str
    of_class: type

    def zeros(self) -> ndarray:
        zeros = np.zeros(self.shape, self.dtype, device=self.device)
        return self.of_class(zeros) if issubclass(self.of_class, _core.MXNetArray) else zeros


class Example:
    """The arguments of a call, without the elements of its arrays."""

    def __init__(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        leaves, self._nesting = trees.flatten((args, kwargs))
        self._leaves = [
            _Kind(x.shape, x.dtype, x.device, type(x))
            if isinstance(x, ndarray | numpy.ndarray)
            else x
            for x in leaves
        ]

    def zeros(self) -> list[ndarray]:
        return [leaf.zeros() for leaf in self._leaves if isinstance(leaf, _Kind)]

    def call(self, block: "HybridBlock", arrays: list[ndarray]) -> list[Any]:
        """The outputs of a block for these arguments, with other arrays among them."""
        rest = iter(arrays)
        leaves = [next(rest) if isinstance(leaf, _Kind) else leaf for leaf in self._leaves]
        args, kwargs = trees.rebuild(self._nesting, leaves)
        return trees.flatten(block._resolve_and_forward(*args, **kwargs))[0]


def trace(block: "HybridBlock", example: Example) -> tuple[Symbol, dict[str, ndarray]]:
    """The graph of a block, and the arrays for its variables."""
    inputs, parameters = example.zeros(), block._collect_params_with_prefix()
    if any(parameter._deferred for parameter in parameters.values()):
        with autograd.pause():
            example.call(block, inputs)
    device = inputs[0].device if inputs else np.empty(0).device
    arrays = {
        path: parameter._arrays.get(device, parameter.list_data()[0])
        for path, parameter in parameters.items()
        if parameter._arrays
    }
    function = _core.Callback(lambda traced: example.call(block, traced))
    symbol, arrays, fixed_axes = _core.export_function(function, inputs, arrays)
    if fixed_axes:
        warnings.warn(
            f"the graph runs only where {' and '.join(fixed_axes)}, since {block.name} needs that "
            "as a plain number. An item of x.shape stays free where len(x) or int() does not",
            stacklevel=4,
        )
    return symbol, arrays
