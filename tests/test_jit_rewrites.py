"""Plans that `jit` has rewritten, against the same functions in NumPy."""

import random
import re

import arrax
import numpy
import pytest
from arrax import np
from harness import check


def agrees(function, *inputs):
    """Also on a second call, and in what it leaves in its arguments."""
    jitted = arrax.jit(lambda *arrays: function(np, *arrays))
    for _ in range(2):
        ours, theirs = [np.array(x) for x in inputs], [x.copy() for x in inputs]
        results = zip([*jitted(*ours), *ours], [*function(numpy, *theirs), *theirs], strict=True)
        for got, want in results:
            check(got, want, want.dtype)


def plan(function, *inputs):
    return arrax.jit(function).explain(*map(np.array, inputs))


def pieced_together(xp, rng, x, y):
    """An array of the same shape, by way of one that is filled in pieces."""
    axis = rng.randrange(x.ndim)
    at, lead = rng.randrange(1, x.shape[axis]), (slice(None),) * axis
    head, tail = (*lead, slice(at)), (*lead, slice(at, None))
    match rng.randrange(6):
        case 0:
            shifts = [rng.randrange(-3, 4) for _ in x.shape]
            return xp.roll(x, shifts, tuple(range(x.ndim)))
        case 1:
            return xp.concatenate([-y[tail], xp.flip(x[head], rng.randrange(x.ndim))], axis)
        case 2:
            mode = rng.choice(["constant", "edge", "reflect", "symmetric", "wrap"])
            padded, windows = xp.pad(x, 1, mode), []
            for _ in range(3):
                starts = [rng.randrange(3) for _ in x.shape]
                windows.append(tuple(slice(s, s + n) for s, n in zip(starts, x.shape, strict=True)))
            return padded[windows[0]] - xp.flip(padded[windows[1]], axis) + padded[windows[2]]
        case 3:
            changed = x.copy()
            changed[head] = y[head] + 1
            changed[(*lead, at)] = changed[(*lead, rng.randrange(x.shape[axis]))] * 2
            return changed
        case 4:
            return xp.stack([x, y], axis)[(*lead, rng.randrange(2))]
    ramp = xp.arange(x[head].size, dtype=x.dtype).reshape(x[head].shape)
    return xp.concatenate([ramp, y[tail]], axis)


def test_random_programs_of_pieces(is_full):
    for seed in range(3000 if is_full else 300):

        def function(xp, x, y, seed=seed):
            rng, values = random.Random(seed), [x, y]
            for _ in range(rng.choice([1, 2, 4])):
                made = pieced_together(xp, rng, rng.choice(values), rng.choice(values))
                if rng.random() < 0.3:
                    rng.choice([x, y])[...] -= 1
                if rng.random() < 0.3:
                    x[...] = made + x
                values.append(made if rng.random() < 0.3 else made * 3 + rng.choice(values))
            return [values[-1] + 1, values[-2] - 1][: rng.choice([1, 1, 2])]

        shape = [(20_000,), (120, 150), (300, 260), (17, 9, 200), (2100, 3)][seed % 5]
        x, y = numpy.random.default_rng(seed).integers(-99, 99, (2, *shape), dtype="int32")
        agrees(function, numpy.asfortranarray(x) if seed % 7 == 0 else x, y)


def blurred(x):
    padded = np.pad(x, 1, "edge")
    return padded[2:, 1:-1] + padded[:-2, 1:-1] + padded[1:-1, 2:] + padded[1:-1, :-2]


@pytest.mark.parametrize(
    "function",
    [
        blurred,
        lambda x: np.roll(x, 1, 0) + np.roll(x, (-1, 1), (0, 1)) - 2 * x,
        lambda x: np.concatenate([-x[:, 50:], x[:, :50]], 1) * x,
    ],
)
def test_pieces_are_never_stored(function):
    buffers = re.findall(r"(?:buffer|block)\d+", plan(function, numpy.ones((300, 300))))
    assert len(set(buffers)) == 1


def test_random_programs_of_widened_integers(is_full):
    for seed in range(3000 if is_full else 400):

        def function(xp, *inputs, seed=seed):
            rng = random.Random(seed)
            wide = rng.choice(["int32", "uint32", "int64", "uint64"])
            values = [x.astype(wide) for x in inputs]
            for _ in range(rng.choice([1, 3, 6])):
                a, b, n = values[-1], rng.choice(values), rng.choice([1, 2, 3, 8, 15, 127, 257])
                steps = [a + b, a - b, a * b, a * n, n - a, -a, abs(a), a // n, a % n, a & b, a & n]
                steps += [a | b, a ^ b, a << n % 20, a >> n % 20, xp.maximum(a, b)]
                values.append(rng.choice([*steps, xp.minimum(a, n), xp.where(a < b, a, n)]))
            return [values[-1].astype(rng.choice([wide, "uint8", "int16", "float32", "bool"]))]

        dtypes = random.Random(seed).choices(["uint8", "uint8", "int8", "int16", "uint16"], k=2)
        limits = [numpy.iinfo(dtype) for dtype in dtypes]
        values = [numpy.linspace(own.min, own.max, 41).astype(own.dtype) for own in limits]
        agrees(function, *numpy.meshgrid(*values))


def test_pixels_are_summed_in_narrow_integers():
    def mean(a, b):
        return ((a.astype("int64") + b.astype("int64")) // 2).astype("uint8")

    listing = plan(mean, *numpy.ones((2, 100), "uint8"))
    assert "int16" in listing and "shiftright" in listing and "int64" not in listing


def test_a_long_run_of_small_kernels():
    def function(xp, state, rows, order):
        for step in range(400):
            state[...] = (state[order] @ rows[step % 5] + rows[:, 0, :2].sum()) % 1000
            rows[step % 5, step % 6] += xp.sort(state)
        return [state * 2, rows[:0] + 1]

    rng = numpy.random.default_rng(0)
    agrees(function, rng.integers(9, size=6), rng.integers(9, size=(5, 6, 6)), rng.permutation(6))


def test_an_error_among_small_kernels_names_its_operator():
    solved = arrax.jit(lambda a: np.linalg.solve(a - 1, a) + 1)
    with pytest.raises(np.linalg.LinAlgError, match=r"solve.*Singular"):
        solved(np.ones((3, 3)))
    check(solved(np.eye(3) + 1), numpy.eye(3) + 2)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int16"])
def test_short_rows_of_every_length(dtype):
    """Their last vector overlaps the one before, which a write in place must not do."""

    def function(xp, x, y):
        x[:, 1:-1] += y[:, :1] * y[0, 2:]
        return [x[:, 2:] * y[:, :-2] - y[:, 1:2], (x[:, 1:] > y[:, 1:]) * y[:, :1]]

    for columns in [*range(3, 75), 131, 258]:
        agrees(
            function, *numpy.random.default_rng(0).integers(-9, 9, (2, 41, columns)).astype(dtype)
        )
