"""Models that MXNet, or `export`, has saved."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from arrax import numpy as np
from arrax._core import Symbol, ndarray
from arrax._ops import internal
from arrax._transforms import trees
from arrax._typing import ArrayLike, PathLike
from arrax.gluon import _export
from arrax.gluon._devices import Devices
from arrax.gluon._parameter import Parameter
from arrax.gluon.block import HybridBlock

# What a variable starts from when no file has it, by the end of its name.
_INITIALIZERS = {"bias": "zeros", "beta": "zeros", "mean": "zeros", "gamma": "ones", "var": "ones"}


class SymbolBlock(HybridBlock):
    """A graph as a block. It takes an array for each variable in `inputs`, in that order.

    Every other variable is a parameter: that of its name in `params`, or else a new one. An output
    layer such as `SoftmaxOutput` gives a plain prediction, unless its label is an input.
    """

    def __init__(
        self,
        outputs: Symbol | Sequence[Symbol],
        inputs: str | Sequence[str],
        params: Mapping[str, Parameter] | None = None,
    ) -> None:
        super().__init__(prefix="")
        self._input_names = [inputs] if isinstance(inputs, str) else list(inputs)
        whole = outputs if isinstance(outputs, Symbol) else Symbol.group(outputs)
        self._symbol = whole._without_missing_labels(self._input_names)
        self._dtypes = dict(
            zip(self.symbol.list_inputs(), self.symbol._input_dtypes(), strict=True)
        )
        if len(self._dtypes.keys() & self._input_names) < len(self._input_names):
            raise ValueError(
                f"{self._input_names} are not distinct variables of the graph, whose first are "
                f"{list(self._dtypes)[:8]}"
            )
        learned = set(self.symbol._differentiable())
        self._variables: dict[str, Parameter] = {}
        for name, dtype in self._dtypes.items():
            if params is not None and name in params:
                self._variables[name] = self.params._add(params[name])
            elif name not in self._input_names:
                self._variables[name] = self.params.get(
                    name,
                    dtype=dtype,
                    init=_INITIALIZERS.get(name.replace(".", "_").rpartition("_")[2]),
                    allow_deferred_init=True,
                    differentiable=name in learned and (dtype is None or dtype.kind == "f"),
                )

    @classmethod
    def imports(
        cls,
        symbol_file: PathLike,
        input_names: str | Sequence[str],
        param_file: PathLike | None = None,
        ctx: Devices = None,
        allow_missing: bool = False,
        ignore_extra: bool = False,
        *,
        device: Devices = None,
    ) -> Self:
        """Loads a `-symbol.json` file, and its weights in the dtypes that they were saved in.

        Parameters that no file gives need `initialize`, and get their shapes from the first call.
        """
        block = cls(Symbol.load(symbol_file), input_names)
        if param_file is not None:
            block.load_parameters(
                param_file, ctx, allow_missing, ignore_extra, True, "saved", device=device
            )
        elif ctx is not None or device is not None:
            raise ValueError("without a param_file, give the device to initialize()")
        return block

    @property
    def symbol(self) -> Symbol:
        """The graph."""
        return self._symbol

    def cut(self, *outputs: str) -> "SymbolBlock":
        """The part that gives some inner results. It shares this block's parameters.

        `symbol.get_internals().list_outputs()` has the names.
        """
        part = Symbol.group([self.symbol[name] for name in outputs])
        inputs = [name for name in self._input_names if name in part.list_inputs()]
        return SymbolBlock(part, inputs, self._variables)

    def infer_shape(self, *args: Any) -> None:
        shapes = {name: tuple(map(int, x.shape)) for name, x in self._bind(args).items()}
        known = {name: own.shape for name, own in self._variables.items() if own._is_shaped()}
        arguments, _, states = self.symbol.infer_shape(**shapes, **known)
        names = self.symbol.list_arguments() + self.symbol.list_auxiliary_states()
        for name, shape in zip(names, arguments + states, strict=True):
            if name in self._variables and shape is not None:
                self._variables[name].shape = shape

    def forward(self, *args: Any) -> Any:
        arrays = self._bind(args)
        first = tuple(arrays.values())
        for name, own in self._variables.items():
            arrays[name] = self._array_for(own, first) if own._sole is None else own._sole
        outputs = internal.call(self.symbol._function(), [arrays[name] for name in self._dtypes])
        return outputs[0] if len(outputs) == 1 else outputs

    def __repr__(self) -> str:
        inputs, outputs = ", ".join(self._input_names), ", ".join(self.symbol.list_outputs())
        return f"{type(self).__name__}({inputs} -> {outputs})"

    def _bind(self, args: tuple[Any, ...]) -> dict[str, ndarray]:
        leaves = trees.flatten(args)[0]
        if len(leaves) != len(self._input_names):
            raise TypeError(f"the block takes the arrays {self._input_names}, not {len(leaves)}")
        return {
            name: self._cast(name, x) for name, x in zip(self._input_names, leaves, strict=True)
        }

    def _cast(self, name: str, given: ArrayLike) -> ndarray:
        """Floats in the precision that the graph was made for. MXNet's default is float32."""
        x, stated = np.asarray(given), self._dtypes[name]
        if x.dtype == np.float64 and (stated is None or stated.kind == "f"):
            is_wide = stated == np.float64 or any(
                own.dtype == np.float64 for own in self._variables.values()
            )
            return x if is_wide else x.astype(np.float32)
        return x

    def _own_parameters(self) -> dict[str, Parameter]:
        return dict(self._variables)

    def _as_graph(self, example: _export.Example | None) -> tuple[Symbol, dict[str, ndarray]]:
        if type(self).forward is not SymbolBlock.forward:
            return super()._as_graph(example)
        return self.symbol, {name: own.list_data()[0] for name, own in self._variables.items()}
