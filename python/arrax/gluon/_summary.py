"""The table that `Block.summary` prints."""

import contextlib
import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from arrax._transforms import trees
from arrax.gluon._parameter import Parameter

if TYPE_CHECKING:
    from arrax.gluon.block import Block


def summarize(network: "Block", inputs: tuple[Any, ...]) -> str:
    calls: list[tuple[str, str, list[Parameter]]] = []

    def note(block: "Block", _inputs: Any, output: Any) -> None:
        name = f"{type(block).__name__}-{len(calls) + 1}"
        calls.append((name, _shapes(output), list(block.params.values())))

    with contextlib.ExitStack() as hooks:
        for block in dict.fromkeys(block for _, block in network._walk()):
            if block._is_listed_in_summary:
                hooks.enter_context(block.register_forward_hook(note))
        network(*inputs)

    used = [parameter for _, _, own in calls for parameter in own]
    total, unique = _count(used), _count(set(used))
    trainable = _count(parameter for parameter in used if parameter.grad_req != "null")
    row = "{:>20}  {:>42} {:>15}".format
    lines = [
        "-" * 80,
        row("Layer (type)", "Output Shape", "Param #"),
        "=" * 80,
        row("Input", _shapes(inputs), 0),
        *(row(name, shapes, _count(own)) for name, shapes, own in calls),
        "=" * 80,
        "Parameters, counted at each use",
        f"   Total params: {total}",
        f"   Trainable params: {trainable}",
        f"   Non-trainable params: {total - trainable}",
        f"Shared params: {total - unique}",
        f"Unique parameters in model: {unique}",
        "-" * 80,
    ]
    return "\n".join(lines)


def _shapes(tree: Any) -> str:
    return ", ".join(str(leaf.shape) for leaf in trees.flatten(tree)[0] if hasattr(leaf, "shape"))


def _count(parameters: Iterable[Parameter]) -> int:
    return sum(math.prod(parameter.shape) for parameter in parameters if parameter._is_shaped())
