"""Finds the unknown extents of a block's parameters, by trying those that its inputs suggest."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from arrax import _core, autograd
from arrax._transforms import trees
from arrax.gluon._functions import F
from arrax.gluon._parameter import UNKNOWN, Parameter

MAX_TRIALS = 256


def deduce(
    forward: Callable[..., Any], inputs: Sequence[Any], parameters: Mapping[str, Parameter]
) -> None:
    """Sets the shapes if `forward(*inputs, **arrays)` accepts exactly one choice of them.

    An extent may be one of an input's, or the size of one of its samples.
    """
    if any(parameter.shape is None for parameter in parameters.values()):
        return
    leaves, nesting = trees.flatten(tuple(inputs))
    forms = {
        position: (tuple(map(int, leaf.shape)), leaf.dtype, leaf.device)
        for position, leaf in enumerate(leaves)
        if isinstance(leaf, _core.ndarray)
    }
    shapes = [shape for shape, _, _ in forms.values()]
    extents = {n for shape in shapes for n in (*shape[1:], *shape[-1:], math.prod(shape[1:]))}
    count = sum(parameter.shape.count(UNKNOWN) for parameter in parameters.values())
    if not forms or not count or len(extents) ** count > MAX_TRIALS:
        return
    device = next(iter(forms.values()))[2]

    def shaped(choice: tuple[int, ...]) -> dict[str, tuple[int, ...]]:
        chosen = iter(choice)
        return {
            name: tuple(next(chosen) if n == UNKNOWN else n for n in parameter.shape)
            for name, parameter in parameters.items()
        }

    def zeros(shape: tuple[int, ...], dtype: Any, device: Any) -> Any:
        return F.adopt(F.np.zeros(shape, dtype=dtype, device=device))

    def fits(trial: dict[str, tuple[int, ...]]) -> bool:
        given = [zeros(*forms[at]) if at in forms else leaf for at, leaf in enumerate(leaves)]
        arrays = {name: zeros(trial[name], own.dtype, device) for name, own in parameters.items()}
        try:
            forward(*trees.rebuild(nesting, given), **arrays)
        except ValueError:
            return False
        return True

    def search() -> None:
        # An extent of 1 would broadcast wherever another fits, so it is the last resort.
        for candidates in (extents - {1}, extents):
            with autograd.pause():
                found = list(filter(fits, map(shaped, itertools.product(candidates, repeat=count))))
            if len(found) == 1:
                for name, shape in found[0].items():
                    parameters[name].shape = shape
            if found:
                return

    _core.outside_transforms(search)
