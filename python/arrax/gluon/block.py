"""Blocks: the layers of a network, and the network itself."""

import functools
import re
import textwrap
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self

from arrax import _core
from arrax._files import untagged
from arrax._transforms import trees
from arrax._typing import ArrayLike, DTypeLike, PathLike
from arrax.gluon import _devices, _export, _extents, _files, _names, _summary
from arrax.gluon._compiled import Compiled
from arrax.gluon._devices import Devices
from arrax.gluon._functions import F
from arrax.gluon._parameter import Parameter, Revision
from arrax.gluon.parameter import ParameterDict
from arrax.init import InitLike

__all__ = ["Block", "HookHandle", "HybridBlock"]

_HINTS = {
    "backward_bulk_size",
    "clear",
    "forward_bulk_size",
    "inline_limit",
    "static_alloc",
    "static_shape",
}
"""Options of `hybridize` that tune how MXNet runs a graph, and change no result."""


class HookHandle:
    """Removes a hook: by `detach`, or at the end of a `with` block."""

    def __init__(self, hooks: "dict[HookHandle, Any]", hook: Callable[..., object]) -> None:
        self._hooks = hooks
        hooks[self] = hook
        Revision.advance()

    def detach(self) -> None:
        """Removes the hook."""
        self._hooks.pop(self, None)
        Revision.advance()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.detach()


class Block:
    """A function with parameters. A subclass defines `forward`.

    Blocks and parameters that are assigned to its attributes become part of it. `prefix` starts
    the names of its parameters, and `params` holds some that it shares with another block.
    """

    # Whether a call has nothing to do but `forward`: no hook, no deferred shape and no `jit`.
    _is_plain = False
    _is_listed_in_summary = True
    _is_traceable = True

    def __init__(self, prefix: str | None = None, params: ParameterDict | None = None) -> None:
        self._scope = _names.new_scope(self._alias(), prefix, params)
        self._reg_params: dict[str, Parameter] = {}
        self._children: dict[str, Block] = {}
        self._forward_pre_hooks: dict[HookHandle, Callable[..., object]] = {}
        self._forward_hooks: dict[HookHandle, Callable[..., object]] = {}

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self._is_plain:
            return self.forward(*args, **kwargs)
        return self._call_with_hooks(args, kwargs)

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """Computes the block's output. Call the block itself, so that hooks and `jit` apply."""
        raise NotImplementedError(f"{type(self).__name__} must define forward")

    def infer_shape(self, *args: Any) -> None:
        """Sets the unknown extents of its own parameters from its first inputs."""

    def __setattr__(self, name: str, value: Any) -> None:
        if isinstance(value, Block | Parameter) and "_children" not in vars(self):
            kind = type(self).__name__
            raise RuntimeError(f"{kind} must call super().__init__() before it sets {name}")
        if isinstance(value, Block):
            self.register_child(value, name)
        elif isinstance(value, Parameter):
            self._register_parameter(value, name)
        else:
            self._unregister(name)
        super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        self._unregister(name)
        super().__delattr__(name)

    def __repr__(self) -> str:
        lines = "".join(f"({name}): {child}\n" for name, child in self._children.items())
        kind = type(self).__name__
        return f"{kind}(\n{textwrap.indent(lines, '  ')})" if lines else kind

    @property
    def prefix(self) -> str:
        """The start of its parameters' names."""
        return self._scope.prefix

    @property
    def name(self) -> str:
        """The prefix without its last underscore."""
        return self.prefix.removesuffix("_")

    @property
    def params(self) -> ParameterDict:
        """Its own parameters, without those of its children."""
        return self._scope.params

    def name_scope(self) -> _names.NameScope:
        """A `with` block inside which new blocks get this one's prefix."""
        return self._scope

    def register_child(self, block: "Block", name: str | None = None) -> None:
        """Makes a block part of this one, as assigning it to an attribute does."""
        if not isinstance(block, Block):
            raise TypeError(f"a child is a Block, not {block!r}; nn.Lambda wraps a function")
        self._children[str(len(self._children)) if name is None else name] = block
        Revision.advance()

    def register_forward_pre_hook(self, hook: Callable[..., object]) -> HookHandle:
        """Has `hook(block, inputs)` called before each `forward`."""
        self._is_plain = False
        return HookHandle(self._forward_pre_hooks, hook)

    def register_forward_hook(self, hook: Callable[..., object]) -> HookHandle:
        """Has `hook(block, inputs, output)` called after each `forward`."""
        self._is_plain = False
        return HookHandle(self._forward_hooks, hook)

    def apply(self, fn: Callable[["Block"], object]) -> Self:
        """Calls `fn` on every block in this one, children first."""
        for child in self._children.values():
            child.apply(fn)
        fn(self)
        return self

    def collect_params(self, select: str | None = None) -> ParameterDict:
        """All parameters in it, or those whose names start with a match of the regex `select`."""
        collected = ParameterDict(self.params.prefix)
        for path, block in self._walk():
            for key, parameter in block._own_parameters().items():
                if not select or re.match(select, parameter.name):
                    # The names in an imported graph may be those of any other block's.
                    is_taken = collected._params.get(parameter.name, parameter) is not parameter
                    collected.update({path + key if is_taken else parameter.name: parameter})
                    collected._paths[path + key] = parameter
        return collected

    def share_parameters(self, shared: Mapping[str, Parameter] | None) -> Self:
        """Uses another block's `params` or `collect_params()` where it has the same structure."""
        if isinstance(shared, ParameterDict):
            short = {name.removeprefix(shared.prefix): own for name, own in shared.items()}
            shared = shared._paths or short
        places = {}
        for path, block in self._walk():
            keys = {parameter: key for key, parameter in block._own_parameters().items()}
            for name, parameter in block._reg_params.items():
                places[path + name] = places[path + keys[parameter]] = block, name, parameter
        if unknown := [key for key in shared or {} if key not in places]:
            raise ValueError(f"{self.name} has no parameter at {', '.join(unknown)}")
        for key, new in (shared or {}).items():
            block, name, old = places[key]
            if old.shape is not None:
                new.shape = old.shape
            setattr(block, name, new)
        return self

    def initialize(
        self,
        init: InitLike | None = None,
        ctx: Devices = None,
        verbose: bool = False,
        force_reinit: bool = False,
        *,
        device: Devices = None,
    ) -> None:
        """Initializes all parameters on some devices. `init` serves those that lack their own."""
        self._warn_of_strays()
        self.collect_params().initialize(init, ctx, verbose, force_reinit, device=device)

    def hybridize(self, active: bool = True, **hints: Any) -> None:
        """Has each hybrid block in this one run under `jit`, or with `active=False` eagerly."""
        if unknown := [name for name in hints.keys() - _HINTS if hints[name] is not None]:
            raise TypeError(f"hybridize has no option {', '.join(unknown)}")
        for child in self._children.values():
            child.hybridize(active, **hints)

    def cast(self, dtype: DTypeLike) -> None:
        """Converts all parameters, but for those of integers or booleans, to another dtype."""
        for child in self._children.values():
            child.cast(dtype)
        for parameter in self.params.values():
            if parameter.dtype.kind not in "biu":
                parameter.cast(dtype)

    def zero_grad(self) -> None:
        """Clears all gradient buffers."""
        self.collect_params().zero_grad()

    def reset_ctx(self, ctx: Devices = None, *, device: Devices = None) -> None:
        """Moves all parameters to other devices."""
        self.collect_params().reset_ctx(ctx, device=device)

    reset_device = reset_ctx

    def setattr(self, name: str, value: Any) -> None:
        """Sets an attribute, such as `grad_req` or `lr_mult`, of every parameter."""
        self.collect_params().setattr(name, value)

    def save_parameters(self, filename: PathLike, deduplicate: bool = False) -> None:
        """Writes the values to a file, by where they lie: "features.0.weight".

        With `deduplicate` a shared parameter is written once.
        """
        parameters = self._collect_params_with_prefix()
        if deduplicate:
            names = {parameter: name for name, parameter in parameters.items()}
            parameters = {name: parameter for parameter, name in names.items()}
        _files.write(filename, parameters)

    def load_parameters(
        self,
        filename: PathLike,
        ctx: Devices = None,
        allow_missing: bool = False,
        ignore_extra: bool = False,
        cast_dtype: bool = False,
        dtype_source: str = "current",
        *,
        device: Devices = None,
    ) -> None:
        """Reads what `save_parameters` wrote. No `initialize` is needed first.

        The file must have each parameter and no other, in its dtype, unless the options excuse
        that. With `cast_dtype` both get the "current" dtype or the "saved" one.
        """
        options = allow_missing, ignore_extra, cast_dtype, dtype_source
        self._restore(_files.read(filename), filename, _devices.either(ctx, device), *options)

    def load_dict(
        self,
        param_dict: Mapping[str, ArrayLike],
        ctx: Devices = None,
        allow_missing: bool = False,
        ignore_extra: bool = False,
        cast_dtype: bool = False,
        dtype_source: str = "current",
        *,
        device: Devices = None,
    ) -> None:
        """As `load_parameters`, from a dict of arrays."""
        options = allow_missing, ignore_extra, cast_dtype, dtype_source
        self._restore(param_dict, "the dict", _devices.either(ctx, device), *options)

    def summary(self, *inputs: Any) -> None:
        """Runs on some inputs, and prints each layer's output shape and number of parameters."""
        print(_summary.summarize(self, inputs))

    def _alias(self) -> str:
        """The word that its prefix is made from."""
        return type(self).__name__.lower()

    def _walk(self, path: str = "") -> Iterator[tuple[str, "Block"]]:
        """Itself and every block in it, each after the path to it, as in "features.0."."""
        yield path, self
        for name, child in self._children.items():
            yield from child._walk(f"{path}{name}.")

    def _own_parameters(self) -> dict[str, Parameter]:
        """By the keys that they have in a file, which are their attributes if they have any."""
        own = dict(self._reg_params)
        for name, parameter in self.params._params.items():
            if parameter not in own.values():
                own[name.removeprefix(self.params.prefix)] = parameter
        return own

    def _collect_params_with_prefix(self) -> dict[str, Parameter]:
        pairs = ((path, block._own_parameters()) for path, block in self._walk())
        return {path + key: parameter for path, own in pairs for key, parameter in own.items()}

    def _restore(self, arrays: Mapping[str, ArrayLike], *options: Any) -> None:
        arrays, parameters = untagged(arrays), self._collect_params_with_prefix()
        if not any("." in name or name in parameters for name in arrays):
            # Exported and older files go by the parameters' names, with or without the prefix.
            parameters = dict(self.collect_params())
            if not any(name in parameters for name in arrays):
                arrays = {self.prefix + name: array for name, array in arrays.items()}
        _files.restore(parameters, arrays, *options)

    def _register_parameter(self, parameter: Parameter, name: str) -> None:
        if self._reg_params.get(name) is not parameter:
            self._unregister(name)
        if not parameter._has_owner:
            parameter.name = self.params.prefix + name
        self.params._add(parameter)
        self._reg_params[name] = parameter
        self._is_plain = False

    def _unregister(self, name: str) -> None:
        old = vars(self).get(name)
        if isinstance(old, Block):
            self._children.pop(name, None)
            Revision.advance()
        elif isinstance(old, Parameter):
            del self._reg_params[name]
            if old not in self._reg_params.values() and self.params._params.get(old.name) is old:
                del self.params._params[old.name]
            Revision.advance()

    def _warn_of_strays(self) -> None:
        """A block that only a list or a dict holds would be neither trained nor saved."""
        blocks = {block for _, block in self._walk()}
        for block in blocks:
            for name, value in vars(block).items():
                leaves = trees.flatten(value)[0] if isinstance(value, list | tuple | dict) else []
                if any(isinstance(leaf, Block) and leaf not in blocks for leaf in leaves):
                    message = (
                        f"{type(block).__name__}.{name} holds a block that is not part of the "
                        "network; use nn.Sequential or register_child"
                    )
                    warnings.warn(message, stacklevel=3)

    def _resolve_shapes(self, args: tuple[Any, ...]) -> bool:
        """Initializes its parameters that waited for these inputs. Says whether all have values."""
        parameters = self.params._params.values()
        if any(parameter._deferred for parameter in parameters):
            self.infer_shape(*args)
            for parameter in parameters:
                parameter._finish_deferred_init()
        return all(parameter._arrays for parameter in parameters)

    def _has_hooks(self) -> bool:
        return bool(self._forward_pre_hooks or self._forward_hooks)

    def _call_with_hooks(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if "_children" not in vars(self):
            raise RuntimeError(f"{type(self).__name__}.__init__ must call super().__init__()")
        for hook in list(self._forward_pre_hooks.values()):
            hook(self, args)
        output = self._run(args, kwargs)
        for hook in list(self._forward_hooks.values()):
            hook(self, args, output)
        return output

    def _run(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        is_ready = self._resolve_shapes(args or tuple(kwargs.values()))
        self._is_plain = is_ready and not self._has_hooks()
        return self.forward(*args, **kwargs)


class HybridBlock(Block):
    """A block that `hybridize` can put under `jit`.

    A subclass defines `forward(x)`, or `hybrid_forward(F, x, **params)`, which gets `F.np` and
    `F.npx`, and by keyword the array of each parameter that is an attribute.
    """

    _compiled: Compiled | None = None

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        for name, parameter in self._reg_params.items():
            array = parameter._sole
            kwargs[name] = self._array_for(parameter, args) if array is None else array
        return self.hybrid_forward(F, *args, **kwargs)

    def hybrid_forward(self, F: Any, *args: Any, **kwargs: Any) -> Any:
        """Computes the block's output from its inputs and its parameters' arrays."""
        raise NotImplementedError(f"{type(self).__name__} must define forward or hybrid_forward")

    def infer_shape(self, *args: Any) -> None:
        """Sets unknown extents where `hybrid_forward` accepts only one of the inputs' extents."""
        if type(self).forward is HybridBlock.forward:
            _extents.deduce(functools.partial(self.hybrid_forward, F), args, self._reg_params)

    def hybridize(self, active: bool = True, **hints: Any) -> None:
        super().hybridize(active, **hints)
        self._compiled = Compiled() if active else None
        self._is_plain = False

    def export(
        self,
        path: PathLike,
        epoch: int = 0,
        *,
        inputs: Any = None,
        numpy_mode: bool | None = None,
    ) -> tuple[str, str]:
        """Writes `path-symbol.json` and `path-0000.params`, which MXNet runs, and gives the names.

        The block is traced on `inputs`, an array or a tuple of arguments, or else on those of its
        first call after `hybridize`. The graph takes `data`, or `data0`, `data1` and so on. With
        `numpy_mode` the weights are for an MXNet in which `npx.set_np()` has been called.
        """
        example = self._compiled.example if self._compiled else None
        if inputs is not None:
            example = _export.Example(inputs if isinstance(inputs, tuple) else (inputs,), {})
        symbol, arrays = self._as_graph(example)
        graph, weights = symbol._save_with(path, epoch, arrays, numpy_mode)
        return str(graph), str(weights)

    def _as_graph(self, example: _export.Example | None) -> tuple[_core.Symbol, dict[str, Any]]:
        if example is None:
            raise RuntimeError(f"give export some inputs, or hybridize {self.name} and call it")
        return _export.trace(self, example)

    def _array_for(self, parameter: Parameter, args: tuple[Any, ...]) -> _core.ndarray:
        if parameter._deferred:
            self._resolve_shapes(args)
        inputs = (leaf for leaf in trees.flatten(args)[0] if isinstance(leaf, _core.ndarray))
        return parameter.data(next((x.device for x in inputs), None))

    def _run(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if self._compiled is None:
            return super()._run(args, kwargs)
        return self._compiled.call(self, args, kwargs)

    def _resolve_and_forward(self, *args: Any, **kwargs: Any) -> Any:
        self._resolve_shapes(args or tuple(kwargs.values()))
        return self.forward(*args, **kwargs)
