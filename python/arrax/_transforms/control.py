"""Control flow on arrays' values, with MXNet's calling conventions."""

from collections.abc import Callable
from typing import Any

from arrax._core import Callback, ndarray
from arrax._ops import internal
from arrax._transforms import trees

Function = Callable[..., Any]


def _spread(arguments: Any) -> Any:
    return arguments if isinstance(arguments, tuple | list) else [arguments]


def cond(pred: Any, then_func: Function, else_func: Function, inputs: Any = ()) -> Any:
    """`then_func(*inputs)` if `pred` is true, and otherwise `else_func(*inputs)`.

    `pred` is an array of one element, or a function of the inputs that gives one. Under `jit` and
    `vmap` both functions must give arrays of the same nesting, shapes and dtypes.
    """
    inputs, nestings = _spread(inputs), []

    def branch(function: Function) -> Callback:
        def run(_: list[ndarray]) -> list[ndarray]:
            result = function(*inputs)
            nestings.append(trees.flatten(result)[1])
            leaves = trees.match(nestings[0], result, "the results of both branches")
            return [trees.as_array(leaf) for leaf in leaves]

        return Callback(run)

    condition = pred(*inputs) if callable(pred) else pred
    results = internal.cond(condition, branch(then_func), branch(else_func))
    return trees.rebuild(nestings[0], results)


class _Loop:
    """Turns a step's `(outputs, state)` into one list of arrays, the state first, and back."""

    def __init__(self, state: Any) -> None:
        self.initial, self.state = trees.arrays(state)
        self.outputs: list[trees.Nesting] = []

    def join(self, result: Any) -> list[ndarray]:
        if not (isinstance(result, tuple | list) and len(result) == 2):
            raise TypeError("a step must return a pair (outputs, new state)")
        outputs, state = result
        if self.state is not None and self.state.keys is None:
            state = _spread(state) if self.state.children else self.state.kind()
        nestings = self.outputs or [trees.flatten(outputs)[1]]
        leaves = trees.match(self.state, state, "the new state")
        leaves += trees.match(nestings[0], outputs, "the outputs of every step")
        arrays, self.outputs = [trees.as_array(leaf) for leaf in leaves], nestings
        return arrays

    def split(self, results: list[ndarray]) -> tuple[Any, Any]:
        stacked = (
            trees.rebuild(self.outputs[0], results[len(self.initial) :]) if self.outputs else None
        )
        return stacked, trees.rebuild(self.state, results)


def while_loop(
    cond: Function, func: Function, loop_vars: Any, max_iterations: int | None = None
) -> tuple[Any, Any]:
    """Repeats `outputs, loop_vars = func(*loop_vars)` while `cond(*loop_vars)` is true.

    Returns the stacked outputs, padded with zeros to `max_iterations`, and the last variables.
    These keep their shapes and dtypes from step to step, and `outputs` may be None. Under `jit` a
    loop needs `max_iterations` if it has outputs, or is differentiated or batched.
    """
    loop = _Loop(loop_vars)

    def call(function: Function, leaves: list[ndarray]) -> Any:
        return function(*_spread(trees.rebuild(loop.state, leaves)))

    test = Callback(lambda leaves: [call(cond, leaves)])
    step = Callback(lambda leaves: loop.join(call(func, leaves)))
    return loop.split(internal.while_loop(test, step, loop.initial, max_iterations))


def foreach(body: Function, data: Any, init_states: Any) -> tuple[Any, Any]:
    """Runs `outputs, states = body(row, states)` for each row along the first axis of `data`.

    Returns the stacked outputs and the last states. All three may be nested. Under `jit` the body
    is traced once, whatever the number of rows.
    """
    loop, (sequences, row_nesting) = _Loop(init_states), trees.arrays(data)

    def step(leaves: list[ndarray]) -> list[ndarray]:
        row = trees.rebuild(row_nesting, leaves[len(loop.initial) :])
        return loop.join(body(row, trees.rebuild(loop.state, leaves)))

    return loop.split(internal.foreach(Callback(step), loop.initial, sequences))
