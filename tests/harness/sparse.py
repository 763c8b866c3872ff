"""Inputs for the tests of sparse arrays."""

import numpy
from arrax import sparse

STYPES = ("csr", "row_sparse")
HUGE = (100_000, 10_000_000)


def thin(shape, seed=0, density=0.5):
    """Multiples of a quarter, whose sums and products are exact, among zeros and zero rows."""
    rng = numpy.random.default_rng(seed)
    values = rng.integers(-8, 9, shape) / 4 * (rng.random(shape) < density) + 0.0
    values[2::3] = 0
    return values


def huge_matrix():
    """Three elements of a matrix that no machine could hold densely."""
    return sparse.csr_matrix(([1.0, 2.0, 3.0], ([0, 0, 7], [0, HUGE[1] - 1, 5])), HUGE)
