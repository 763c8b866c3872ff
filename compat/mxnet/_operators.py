"""The table of MXNet's operator names, as functions."""

import json
from collections.abc import Callable
from typing import Any

from arrax import _core, _numbers
from arrax._ops import internal

Function = Callable[..., Any]

_TABLE = {name: row for row in _core.MXNetOperator.all() for name in row.names}


def under(prefix: str) -> dict[str, Function]:
    """The operators whose names are a prefix and then a public name, by that name."""
    names = (name.removeprefix(prefix) for name in _TABLE if name.startswith(prefix))
    return {name: named(prefix + name) for name in names if not name.startswith("_")}


def named(full_name: str) -> Function:
    """An operator as a function, which takes its arrays and then its parameters."""
    row, is_classic = _TABLE[full_name], not full_name.startswith("_np")
    inputs, parameters = [key for key, _ in row.inputs], [key for key, _ in row.parameters]
    is_variadic = any(is_variadic for _, is_variadic in row.inputs)

    def call(*args: Any, out: Any = None, name: str | None = None, **kwargs: Any) -> Any:
        # `name` is for the node that MXNet would add to a graph.
        count = len(args) if is_variadic else len(inputs)
        given = [*args[:count], *(kwargs.pop(key, None) for key in inputs[len(args) :])]
        arrays, rest = [array for array in given if array is not None], args[count:]
        if len(rest) > len(parameters) or not kwargs.keys().isdisjoint(parameters[: len(rest)]):
            raise TypeError(f"{full_name}: too many arguments for {inputs + parameters}")
        kwargs.update(zip(parameters, rest, strict=False))
        attributes = {key: _spell(key, value) for key, value in kwargs.items()}
        outputs = [] if out is None else list(out) if isinstance(out, list | tuple) else [out]
        run = _run_traced if _core.is_tracing() else _core.MXNetOperator.__call__
        results = run(row, arrays, attributes, outputs, is_classic)
        return out if outputs else results[0] if len(results) == 1 else results

    defaults = [key if text is None else f"{key}={text}" for key, text in row.parameters]
    arguments = ", ".join(["*" * is_variadic + key for key in inputs] + defaults)
    call.__name__ = call.__qualname__ = full_name
    call.__doc__ = f"MXNet's operator `{row.names[0]}({arguments})`."
    return call


def _spell(key: str, value: Any) -> str:
    """A parameter as the table reads it."""
    if isinstance(value, list | tuple | range):
        return f"({''.join(_spell(key, item) + ',' for item in value)})"
    if isinstance(value, _core.ndarray):
        return str(value.item())
    if key.endswith("dtype") and value is not None:
        return str(_core.result_type(value).name)
    return str(_numbers.fixed(value))


def _run_traced(
    row: _core.MXNetOperator,
    arrays: list[Any],
    attributes: dict[str, str],
    outputs: list[Any],
    is_classic: bool,
) -> Any:
    """Runs an operator as a graph of one node, which a trace can hold and `export` can write."""
    nodes: list[Any] = [{"op": "null", "name": f"x{n}", "inputs": []} for n in range(len(arrays))]
    inputs = [[n, 0, 0] for n in range(len(arrays))]
    nodes.append({"op": row.names[0], "name": row.names[0], "attrs": attributes, "inputs": inputs})
    heads = [[len(arrays), n, 0] for n in range(row.output_count(attributes))]
    notes = {"mxnet_version": ["int", 10901], "is_np_shape": ["int", int(_core.is_numpy_shape())]}
    graph = _core.Symbol(json.dumps({"nodes": nodes, "heads": heads, "attrs": notes}))
    results = _core.with_dialect(internal.call(graph._function(), arrays), is_classic)
    if outputs:
        for result, output in zip(results, outputs, strict=True):
            result.copyto(output)
    return results
