"""Short ways to write small arrays."""

from arrax import np

NAN, INF = float("nan"), float("inf")


def arr(values, dtype="float64"):
    return np.array(values, dtype=dtype)


def leaf(values, dtype="float64"):
    x = arr(values, dtype)
    x.attach_grad()
    return x
