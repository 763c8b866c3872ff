"""What a row of the operator table says."""

from collections.abc import Callable
from dataclasses import dataclass

from arrax import np

from harness.values import ALL


@dataclass(frozen=True)
class Input:
    """An array argument. The harness varies the extents 3 and 4, and leaves the others alone."""

    shape: tuple[int, ...] = (3, 4)
    low: float = -3.0
    high: float = 3.0
    dtype: str | None = None
    """A dtype of its own, for indices and masks. Otherwise it takes the one under test."""
    prepare: Callable | None = None
    """Takes the NumPy array that was drawn to one that suits the operator: sorted, say."""


class Row:
    """One way of calling one operator.

    `name` starts with the operator's public name: "sum", "npx.pick, keepdims". `call` gets a
    namespace and the inputs, and runs on NumPy as well as on arrax, unless `reference` stands in
    for it on NumPy. Where NumPy raises, arrax must raise the same class; where a `reference`
    raises, the case is left out.

    `ulps` bounds the error, in units of the largest result; 0 asks for equal values. `smooth` is
    false where finite differences mean nothing, and `static` where shapes or checks depend on data.
    """

    def __init__(
        self, name, call, *inputs, reference=None, dtypes=ALL, ulps=0, smooth=True, static=True
    ):
        self.name = name
        self.call = call
        self.inputs = [spec if isinstance(spec, Input) else Input(spec) for spec in inputs]
        self.reference = reference
        self.dtypes = dtypes if any(spec.dtype is None for spec in self.inputs) else dtypes[:1]
        self.ulps = ulps
        self.smooth = smooth
        self.static = static

    @property
    def operator(self):
        return self.name.partition(",")[0]

    def ours(self, *arrays):
        return self.call(np, *arrays)

    def where_numpy_answers(self):
        """Leaves out the cases in which NumPy raises, for an operator where it does by accident."""
        self.reference = self.call
        return self

    def __repr__(self):
        return self.name
