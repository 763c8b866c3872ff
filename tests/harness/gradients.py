"""Finite differences, as the oracle of every derivative."""

import numpy
from arrax import np

from harness.compare import leaves
from harness.values import COMPLEX, Case, generator

STEP = 1e-6


def noise(rng, like):
    """A random NumPy array with the shape and dtype of an inexact array."""
    values = rng.standard_normal(like.shape)
    return values + 1j * rng.standard_normal(like.shape) if like.dtype.kind == "c" else values


class Objective:
    """A row's results, weighted and summed to one real number, as a function of the bases of those
    inputs that are inexact. The views are taken inside it."""

    def __init__(self, row, dtype, layout="contiguous"):
        self.row, self.case = row, Case(row, dtype, layout=layout)
        self.varied = [i for i, own in enumerate(self.case.dtypes) if own in ("float64", *COMPLEX)]
        self.point = [self.case.bases[i] for i in self.varied]

    def results(self, *arguments):
        """The inexact results. The arguments are copied, since a row may write to its inputs."""
        bases = self.case.our_bases()
        for position, argument in zip(self.varied, arguments, strict=True):
            bases[position] = argument.copy()
        results = leaves(self.row.ours(*self.case.viewed(np, bases)))
        return [r for r in results if isinstance(r, np.ndarray) and r.dtype.kind in "fc"]

    def __call__(self, *arguments):
        rng = generator(self.row.name, "weights")
        return sum((result * noise(rng, result)).real.sum() for result in self.results(*arguments))

    def directions(self):
        """For each argument, a random change to it alone."""
        for position, base in enumerate(self.point):
            change = [numpy.zeros_like(other) for other in self.point]
            change[position] = numpy.asarray(noise(self.case.rng, base))
            yield change

    def difference(self, function, change):
        """The derivative of `function` at the point, along `change`."""

        def at(step):
            moved = [np.array(x + step * dx) for x, dx in zip(self.point, change, strict=True)]
            return float(function(*moved))

        return (at(STEP) - at(-STEP)) / (2 * STEP)


def inner(gradients, change):
    """What gradients predict for a change: the real part of their inner product."""
    pairs = zip(gradients, change, strict=True)
    return sum((gradient * dx.conj()).real.sum() for gradient, dx in pairs)
