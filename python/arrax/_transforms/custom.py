"""Operators with a gradient of their own."""

import copy
import functools
from collections.abc import Callable
from typing import Any, Protocol, cast

from arrax._core import Callback, Handle, ndarray
from arrax._ops import internal
from arrax._ops.numpy import zeros_like
from arrax._transforms import trees


def stop_gradient(data: Any) -> Any:
    """An array, or nested ones, as constants: no derivative of any kind flows through them."""
    leaves, nesting = trees.arrays(data)
    return trees.rebuild(nesting, [leaf.detach() for leaf in leaves])


def _attach(
    args: tuple[Any, ...], result: Any, saved: Any, backward: Callable[[Any, Any], Any]
) -> Any:
    """`result` again, with `backward(saved, grad)` as the gradients of `args`."""
    inputs, outputs = trees.Mixed(args), trees.Mixed(result)
    input_arrays = inputs.take()
    is_array = [isinstance(leaf, ndarray) for leaf in trees.flatten(args)[0]]
    # Only the shapes and dtypes are wanted, for gradients that are left out.
    models = [(x.shape, x.dtype, x.device) for x in input_arrays]
    # Under jit extents go through the operator as arrays do, since the rule may outlive the trace.
    kept = trees.Mixed((saved, models), lambda leaf: isinstance(leaf, ndarray | Handle))
    followed, arg_count = kept.take(), len(args)
    is_number = [isinstance(leaf, Handle) for leaf in followed]

    def rule(values: list[Any]) -> list[Any]:
        numbers, arrays = iter(values), iter(values[sum(is_number) :])
        state, shapes = kept.rebuild([next(numbers if mark else arrays) for mark in is_number])
        gradients = backward(state, outputs.rebuild(arrays))
        if arg_count == 1 and not (isinstance(gradients, tuple) and len(gradients) == 1):
            is_wrapped = isinstance(gradients, list) and trees.count(inputs.nesting) == 1
            gradients = gradients if is_wrapped else (gradients,)
        leaves = trees.match(inputs.nesting, gradients, "the gradients", is_prefix=True)
        given = [leaf for leaf, wanted in zip(leaves, is_array, strict=True) if wanted]
        return [
            zeros_like(0, dtype, shape=shape, device=device) if gradient is None else gradient
            for gradient, (shape, dtype, device) in zip(given, shapes, strict=True)
        ]

    extents: list[Any] = [leaf for leaf in followed if isinstance(leaf, Handle)]
    saved_arrays = [leaf for leaf in followed if isinstance(leaf, ndarray)]
    attached = internal.custom(Callback(rule), input_arrays, extents, saved_arrays, outputs.take())
    return outputs.rebuild(attached)


class Function:
    """An operator with its own gradient: subclass it, and call an instance.

    `forward` takes arrays and returns one or several. `backward` takes a gradient for each of
    those, and returns one for each input, or None for zero. Arrays that `backward` needs go through
    `save_for_backward` or in attributes, and it gets them as they were. Written with arrax's
    operators, the two work under every transform.
    """

    saved_tensors: tuple[Any, ...] = ()

    def forward(self, *inputs: Any) -> Any:
        """The outputs for some inputs."""
        raise NotImplementedError(f"{type(self).__name__} has no `forward`")

    def backward(self, *output_grads: Any) -> Any:
        """The gradient of each input, from that of each output."""
        raise NotImplementedError(f"{type(self).__name__} has no `backward`")

    def save_for_backward(self, *arrays: Any) -> None:
        """Keeps arrays for `backward`, which finds them in `saved_tensors`."""
        self.saved_tensors = arrays

    def __call__(self, *inputs: Any) -> Any:
        # Each call has its own copy, so an instance can be called many times.
        call = copy.copy(self)
        result = call.forward(*inputs)
        saved, call.__dict__ = vars(call), {}

        def backward(attributes: dict[str, Any], grads: Any) -> Any:
            restored = copy.copy(call)
            vars(restored).update(attributes)
            return restored.backward(*(grads if isinstance(grads, tuple | list) else [grads]))

        return _attach(inputs, result, saved, backward)


class Custom(Protocol):
    """What `custom` makes."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...

    def backward(self, function: Callable[..., Any], /) -> Callable[..., Any]: ...


def custom(forward: Callable[..., Any], backward: Callable[..., Any] | None = None) -> Custom:
    """`forward` as an operator whose gradient is `backward(inputs, output, grad)`.

    `inputs` is the tuple of positional arguments, and `grad` is nested as `output` is. `backward`
    returns a gradient for each input, or None for zero. It may be given later, by decorating it
    with the operator's `backward` attribute. Keyword arguments reach both functions as they are.
    """
    rules = [backward]

    @functools.wraps(forward, updated=())
    def operator(*args: Any, **kwargs: Any) -> Any:
        def rule(saved: Any, grad: Any) -> Any:
            if rules[-1] is None:
                raise NotImplementedError(f"{operator.__name__} has no backward function")
            return rules[-1](*saved[:2], grad, **saved[2])

        result = forward(*args, **kwargs)
        return _attach(args, result, (args, result, kwargs), rule)

    def set_backward(function: Callable[..., Any]) -> Callable[..., Any]:
        rules.append(function)
        return function

    vars(operator).update(backward=set_backward)
    return cast(Custom, operator)
