# Generated from the operator table by `python -m arrax._ops.stubs`.
import builtins
from collections.abc import Sequence
from typing import Any, Literal

from arrax import _core, _typing
from arrax._core import ndarray
from arrax._devices import Device
from arrax._typing import ArrayLike, DTypeLike

__all__ = [
    "arithmetic",
    "attach_grad",
    "backward",
    "call",
    "checkpoint",
    "cond",
    "copy",
    "custom",
    "dense",
    "detach",
    "enter_block",
    "enter_device",
    "exit_block",
    "flatten",
    "foreach",
    "getitem",
    "grad",
    "grad_buffer",
    "guard",
    "item",
    "jacobian",
    "jvp",
    "setitem",
    "shape",
    "size",
    "slice",
    "strides",
    "value_and_grad",
    "vjp",
    "vmap",
    "weak",
    "while_loop",
]

def arithmetic(name: str, a: complex, b: complex) -> complex:
    r"""The function of Python's `operator` module that has this name, on two integers or floats.
    """

def attach_grad(a: ArrayLike, grad_req: Literal["write", "add", "null"], grad: ArrayLike | None = None, stype: Literal["default", "csr", "row_sparse"] | None = None) -> None:
    r"""Makes an array a variable, whose gradients go to `grad` or else to a new buffer of `stype`.
    """

def backward(heads: Sequence[ArrayLike] | ndarray, head_grads: Sequence[ArrayLike | None], retain_graph: bool) -> None:
    r"""Finds gradients, and stores them in the variables' buffers.
    """

def call(function: Any, arguments: Sequence[ArrayLike] | ndarray) -> list[ndarray]:
    r"""Calls a function that another operator gave.
    """

def checkpoint(function: Any) -> list[ndarray]:
    r"""Calls a function of no arguments, and keeps nothing of it for a backward pass.
    """

def cond(condition: ArrayLike, then: Any, otherwise: Any) -> list[ndarray]:
    r"""The results of one of two functions of no arguments.
    """

def copy(a: ArrayLike, order: Literal["C", "F", "A", "K"] = 'C') -> ndarray:
    r"""A new array with the same elements, in row-major order unless `order` says otherwise.
    """

def custom(backward: Any, inputs: Sequence[ArrayLike] | ndarray, numbers: Sequence[complex], saved: Sequence[ArrayLike] | ndarray, outputs: Sequence[ArrayLike] | ndarray) -> list[ndarray]:
    r"""The outputs again, with a gradient that `backward` finds from `numbers`, what was saved, and
    the outputs' gradients. A trace follows the numbers from one size to the next.
    """

def dense(a: ArrayLike) -> ndarray:
    r"""The array itself, or a dense copy to read if it is in sparse storage.
    """

def detach(a: ArrayLike) -> ndarray:
    r"""The same memory as a constant.
    """

def enter_block(is_recording: bool | None, is_training: bool | None, detects_nan: bool) -> None:
    r"""Enters a block in which recording and training are as given, or stay as they are.
    """

def enter_device(device: str) -> None:
    r"""Enters a block in which new arrays go to a device.
    """

def exit_block() -> None:
    r"""Leaves the innermost block.
    """

def flatten(a: ArrayLike, order: Literal["C", "F", "A", "K"] = 'C') -> ndarray:
    r"""A new array with the elements along one axis, in `order`.
    """

def foreach(step: Any, initial: Sequence[ArrayLike] | ndarray, data: Sequence[ArrayLike] | ndarray) -> list[ndarray]:
    r"""The last state and then the stacked outputs.
    """

def getitem(a: ArrayLike, key: Any) -> ndarray:
    r"""`a[key]`.
    """

def grad(heads: Sequence[ArrayLike] | ndarray, head_grads: Sequence[ArrayLike | None], variables: Sequence[ArrayLike] | ndarray, retain_graph: bool, create_graph: bool) -> list[ndarray]:
    r"""Finds gradients, and returns them.
    """

def grad_buffer(a: ArrayLike) -> ndarray | None:
    r"""The gradient buffer of a variable.
    """

def guard(value: complex, expected: complex) -> None:
    r"""Stops a traced program from being used where `value` is not what it was.
    """

def item(a: ArrayLike) -> complex:
    r"""The one element.
    """

def jacobian(function: Any, primals: Sequence[ArrayLike] | ndarray) -> tuple[list[ndarray], list[ndarray]]:
    r"""The outputs, and the derivatives of each by each input. The last output is not one: its length
    is the number of outputs that are to be differentiated.
    """

def jvp(function: Any, primals: Sequence[ArrayLike] | ndarray, tangents: Sequence[ArrayLike] | ndarray) -> tuple[list[ndarray], list[ndarray]]:
    r"""The outputs and their tangents.
    """

def setitem(a: ArrayLike, key: Any, values: ArrayLike) -> None:
    r"""`a[key] = values`.
    """

def shape(a: ArrayLike) -> tuple[int, ...]:
    r"""The extent of each axis.
    """

def size(a: ArrayLike) -> int:
    r"""The number of elements.
    """

def slice(start: int | None, stop: int | None, step: int | None) -> builtins.slice:
    r"""`start:stop:step`.
    """

def strides(a: ArrayLike) -> tuple[int, ...]:
    r"""The bytes from an element to its neighbour along each axis.
    """

def value_and_grad(function: Any, primals: Sequence[ArrayLike] | ndarray) -> tuple[list[ndarray], list[ndarray]]:
    r"""The outputs, and the gradient of the first.
    """

def vjp(function: Any, primals: Sequence[ArrayLike] | ndarray) -> tuple[list[ndarray], Any]:
    r"""The outputs, and the function from gradients of the first few to those of the inputs.
    """

def vmap(function: Any, inputs: Sequence[ArrayLike] | ndarray) -> tuple[list[ndarray], list[ndarray | None]]:
    r"""The stacked outputs, and unstacked those that all members share.
    """

def weak(value: ArrayLike) -> ndarray:
    r"""A number as an array that promotes as the number would, so that a plan can take it as an input.
    """

def while_loop(test: Any, step: Any, initial: Sequence[ArrayLike] | ndarray, max_iterations: int | None) -> list[ndarray]:
    r"""The last state and then the stacked outputs.
    """
