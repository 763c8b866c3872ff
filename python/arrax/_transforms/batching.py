"""`vmap`, with JAX's calling conventions."""

import functools
from collections.abc import Callable
from typing import Any

from arrax._core import Callback, ndarray
from arrax._ops import internal
from arrax._ops.numpy import moveaxis
from arrax._transforms import trees


def vmap(fun: Callable[..., Any], in_axes: Any = 0, out_axes: Any = 0) -> Callable[..., Any]:
    """A function that applies `fun` along an axis of its arguments, all at once.

    `in_axes` is that axis, or None for what is shared: one for all positional arguments, or nested
    as they are to any depth. Keyword arguments are mapped along axis 0. `out_axes` says in the same
    way where the mapped axis goes in the outputs.
    """

    @functools.wraps(fun, updated=())
    def mapped(*args: Any, **kwargs: Any) -> Any:
        leaves, nesting = trees.flatten((args, kwargs))
        axes = trees.match(nesting, (in_axes, 0), "(in_axes, 0)", is_prefix=True)
        pairs = list(zip(leaves, axes, strict=True))
        batches = [_moved(trees.as_array(x), axis, 0) for x, axis in pairs if axis is not None]
        output_nestings = []

        def of_members(members: list[ndarray]) -> list[ndarray]:
            remaining = iter(members)
            arguments = [leaf if axis is None else next(remaining) for leaf, axis in pairs]
            positional, keywords = trees.rebuild(nesting, arguments)
            outputs, output_nesting = trees.arrays(fun(*positional, **keywords))
            output_nestings.append(output_nesting)
            return outputs

        stacks, shared = internal.vmap(Callback(of_members), batches)
        places = trees.match(output_nestings[0], out_axes, "out_axes", is_prefix=True)
        return trees.rebuild(output_nestings[0], map(_placed, stacks, shared, places))

    return mapped


def _moved(array: ndarray, source: int, destination: int) -> ndarray:
    return array if source == destination else moveaxis(array, source, destination)


def _placed(stack: ndarray, shared: ndarray | None, axis: int | None) -> ndarray:
    if axis is not None:
        return _moved(stack, 0, axis)
    if shared is None:
        raise ValueError("an output that depends on a mapped argument cannot have None in out_axes")
    return shared
