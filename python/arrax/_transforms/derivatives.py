"""Derivatives of functions, with JAX's calling conventions."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

from arrax._core import Callback, ndarray
from arrax._ops import internal
from arrax._ops.numpy import zeros
from arrax._transforms import trees

Function = Callable[..., Any]
Argnums = int | Sequence[int]


class _Flat:
    """A function of a tree, as one from arrays to its output's arrays and then those of its aux."""

    def __init__(self, function: Function, primal: Any, has_aux: bool) -> None:
        self.function, self.has_aux = function, has_aux
        self.primals, self.input = trees.arrays(primal)

    def __call__(self, leaves: list[ndarray]) -> list[ndarray]:
        result = self.function(trees.rebuild(self.input, leaves))
        if self.has_aux and not (isinstance(result, tuple | list) and len(result) == 2):
            raise TypeError("with `has_aux` the function must return a pair (output, aux)")
        output, aux = result if self.has_aux else (result, None)
        outputs, self.output = trees.arrays(output)
        self.aux, self.count = trees.Mixed(aux), len(outputs)
        return outputs + self.aux.take()

    def split(self, results: list[ndarray]) -> tuple[Any, tuple[Any, ...]]:
        """The output, and the aux in a tuple if there is one."""
        aux = (self.aux.rebuild(results[self.count :]),) if self.has_aux else ()
        return trees.rebuild(self.output, results), aux


def _of_chosen(
    fun: Function, argnums: Argnums, args: tuple[Any, ...], kwargs: dict[str, Any], has_aux: bool
) -> _Flat:
    """The function of the arguments that `argnums` names: of one, or of a tuple of them."""
    is_one = not isinstance(argnums, Sequence)
    numbers = [operator.index(n) for n in (argnums if isinstance(argnums, Sequence) else [argnums])]
    positions = [n % len(args) for n in numbers if -len(args) <= n < len(args)]
    if len(set(positions)) != len(numbers):
        raise TypeError(f"argnums {argnums} do not name distinct ones of {len(args)} arguments")

    def partial(chosen: Any) -> Any:
        given = dict(zip(positions, (chosen,) if is_one else chosen, strict=True))
        return fun(*(given.get(i, arg) for i, arg in enumerate(args)), **kwargs)

    chosen = tuple(args[position] for position in positions)
    return _Flat(partial, chosen[0] if is_one else chosen, has_aux)


def value_and_grad(fun: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """A function that gives `fun`'s result, one real number, and its gradient.

    The gradient is with respect to the argument at `argnums`, or a tuple for several, and is nested
    as that is. With `has_aux`, `fun` returns `(result, aux)` and this gives
    `((result, aux), grad)`.
    """

    @functools.wraps(fun, updated=())
    def differentiated(*args: Any, **kwargs: Any) -> Any:
        flat = _of_chosen(fun, argnums, args, kwargs, has_aux)

        def of_one_number(leaves: list[ndarray]) -> list[ndarray]:
            results = flat(leaves)
            if flat.output is not None:
                raise TypeError(f"a gradient is of one number, not {trees.describe(flat.output)}")
            return results

        results, gradients = internal.value_and_grad(Callback(of_one_number), flat.primals)
        value, aux = flat.split(results)
        return (value, *aux) if has_aux else value, trees.rebuild(flat.input, gradients)

    return differentiated


def grad(fun: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """As `value_and_grad`, but gives only the gradient, or `(grad, aux)` with `has_aux`."""
    both = value_and_grad(fun, argnums, has_aux)

    @functools.wraps(fun, updated=())
    def differentiated(*args: Any, **kwargs: Any) -> Any:
        value, gradient = both(*args, **kwargs)
        return (gradient, value[1]) if has_aux else gradient

    return differentiated


def vjp(fun: Function, *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """`fun(*primals)`, and the function from a gradient of that to a tuple of the primals' ones.

    With `has_aux`, `fun` returns `(output, aux)`, and the aux is a third result.
    """
    flat = _Flat(lambda arguments: fun(*arguments), primals, has_aux)
    results, pull = internal.vjp(Callback(flat), flat.primals)
    output, aux = flat.split(results)
    inputs, outputs = flat.input, flat.output

    def pullback(cotangent: Any) -> Any:
        seeds = trees.match(outputs, cotangent, "the gradient")
        return trees.rebuild(inputs, internal.call(pull, seeds))

    return (output, pullback, *aux)


def jvp(
    fun: Function, primals: Sequence[Any], tangents: Sequence[Any], has_aux: bool = False
) -> tuple[Any, ...]:
    """`fun(*primals)`, and how fast that changes as the primals move along `tangents`.

    With `has_aux`, `fun` returns `(output, aux)`, and the aux is a third result.
    """
    if not (isinstance(primals, tuple | list) and isinstance(tangents, tuple | list)):
        raise TypeError("primals and tangents must be tuples or lists, with an item per argument")
    flat = _Flat(lambda arguments: fun(*arguments), primals, has_aux)
    directions = trees.match(flat.input, tangents, "the tangents")
    results, changes = internal.jvp(Callback(flat), flat.primals, directions)
    output, aux = flat.split(results)
    return (output, trees.rebuild(flat.output, changes), *aux)


def jacobian(fun: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """A function that gives the derivative of each element of `fun`'s output by each of its input.

    The result is nested as the output, with each array replaced by the input's nesting. A block
    has the output's axes and then the input's. With `has_aux` the result is `(jacobian, aux)`.
    """

    @functools.wraps(fun, updated=())
    def differentiated(*args: Any, **kwargs: Any) -> Any:
        flat = _of_chosen(fun, argnums, args, kwargs, has_aux)
        with_count = Callback(lambda leaves: [*flat(leaves), zeros(flat.count, bool)])
        results, blocks = internal.jacobian(with_count, flat.primals)
        remaining = iter(blocks)
        rows = [trees.rebuild(flat.input, remaining) for _ in range(flat.count)]
        nested = trees.rebuild(flat.output, rows)
        return (nested, *flat.split(results)[1]) if has_aux else nested

    return differentiated


def hessian(fun: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """A function that gives the second derivatives of `fun`: the `jacobian` of its `jacobian`."""
    return jacobian(jacobian(fun, argnums, has_aux), argnums, has_aux)


def checkpoint(fun: Function) -> Function:
    """The same function, whose intermediate values a backward pass computes again.

    It trades time for memory. The function itself runs once: its kernels are what is repeated.
    """

    @functools.wraps(fun, updated=())
    def checkpointed(*args: Any, **kwargs: Any) -> Any:
        outputs = []

        def run(_: list[ndarray]) -> list[ndarray]:
            outputs.append(trees.Mixed(fun(*args, **kwargs)))
            return outputs[0].take()

        results = internal.checkpoint(Callback(run))
        return outputs[0].rebuild(results)

    return checkpointed
