"""Seeded random programs that mix arithmetic with views and writes."""

import random

# Each gives a view of a square matrix. Views at the same position have the same shape.
VIEWS = [
    [lambda x: x, lambda x: x.T, lambda x: x[::-1], lambda x: x.T[::-1, ::-1]],
    [lambda x: x[1:], lambda x: x[:-1], lambda x: x.T[1:, ::-1]],
    [lambda x: x[::2, ::2], lambda x: x[::-2, ::-2].T],
    [lambda x: x[-1:], lambda x: x[:, :1].T, lambda x: x[None, :1, ::-1][0]],
]


def assign(np, target, source):
    target[...] = source


def scale(np, target, source):
    target *= np.cos(source)


def accumulate(np, target, source):
    target += source


def into(np, target, source):
    np.multiply(np.tanh(target), source, out=target)


def masked(np, target, source):
    target[source > 0.25] = 0.5


def scatter(np, target, source):
    order = np.arange(target.shape[0])
    target[order // 2] = source[order[::-1]]


def centre(np, target, source):
    target -= source.sum(axis=0) * 0.25


def mix(np, target, source):
    target[...] = np.sin(target @ source.T @ source * 0.25)


def rotate(np, target, source):
    target += np.roll(source, 1, -1).cumsum(0) * 0.25


WRITES = [assign, scale, accumulate, into, masked, scatter, centre, mix, rotate]


class Program:
    """A function, for either library, of a square matrix of any size. It writes to the matrix."""

    def __init__(self, seed):
        self.seed = seed

    def __call__(self, np, x):
        rng = random.Random(self.seed)
        arrays = [x, np.sin(x), np.ones_like(x)]
        for _ in range(10):
            if rng.random() < 0.25:
                arrays.append(np.tanh(rng.choice(arrays)) * rng.choice(arrays).T)
            views = rng.choice(VIEWS)
            target, source = (rng.choice(views)(rng.choice(arrays)) for _ in range(2))
            rng.choice(WRITES)(np, target, source)
        return sum((np.sin(array) * (i + 1)).sum() for i, array in enumerate(arrays))
