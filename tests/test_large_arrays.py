"""Each family of operators, on arrays whose positions do not fit 32 bits.

Zeros that are never written take no memory, and nor do broadcast views. The cases that fill
gigabytes, up to 10 at once, run with `--full`.
"""

import arrax
import numpy
import pytest
from arrax import autograd, np, npx, sparse
from harness import assert_same, leaves
from harness.isolation import isolated, needs_unix
from harness.values import Case
from harness.workloads import outcome
from rows import ROWS

WIDTH = 2**16
HEIGHT = 2**15 + 1
SIZE = HEIGHT * WIDTH
MARK = SIZE - 2


def marked(dtype):
    x = np.zeros(SIZE, dtype)
    x[MARK] = 9
    return x


def names():
    x, halves = marked("uint8"), marked("float16")
    ones = np.broadcast_to(np.ones(1, "float32"), SIZE)
    arrays = {"x": x, "grid": x.reshape(HEIGHT, WIDTH), "halves": halves, "ones": ones}
    return globals() | arrays | {"arrax": arrax}


def changed(x, change):
    change(x)
    return x[-3:]


def slope(function, x):
    x.attach_grad()
    with autograd.record():
        result = function(x)
    result.backward()
    return x.grad[-3:]


def normalized(rows):
    return npx.layer_norm(rows, *np.ones((2, WIDTH), rows.dtype))


def block_sums(images):
    window = np.ones((1, 1, 4, 4), images.dtype)
    return npx.convolution(images, window, stride=(4, 4), no_bias=True)


def are_ends_unlike(draws):
    """A position that wrapped round would repeat the first draws, or leave zeros."""
    return (draws[-WIDTH:] == draws[:WIDTH]).mean() < 0.01 and draws[-WIDTH:].mean() > 0.45


def far_entry():
    return sparse.csr_matrix(([9.0], [2**32 + 1], [0, 0, 1]), shape=(2, 2**32 + 2))


def mapped_from_file(x, path):
    np.save(path, x)
    return np.load(path, mmap_mode="r")[-3:], np.load(path)[-3:]


END = [0, 9, 0]

LIGHT = {
    "x[-3:], x[::-1][:3], grid.T[-3:, -1], x[MARK % 2**30 :: 2**30]": [*END * 3, 0, 0, 9],
    "x.argmax(), x.size": [MARK, SIZE],
    "grid.max(0)[-3:], grid.any(1).argmax()": [*END, HEIGHT - 1],
    "x[np.array([0, MARK, -1])], np.take(grid[-1], [-2]), grid[[-1], [-2]]": [*END, 9, 9],
    "changed(x, lambda x: np.add.at(x, [MARK, -2, -1], 1))": [0, 11, 1],
    "changed(x, lambda x: np.put(grid, [MARK + 1], 4))": [0, 9, 4],
    "changed(x, lambda x: x.__setitem__(MARK + 1, 4)), x[MARK]": [0, 9, 4, 9],
    "x[-3:] + x[-3:]": [0, 18, 0],
    "np.searchsorted(x[:-1], np.array([1, 10], 'uint8'))": [MARK, MARK + 1],
    "np.unravel_index(2**32 + 5, (2**17, 2**16))": [2**16, 5],
    "far_entry().indices, far_entry()[1:].indices": [2**32 + 1] * 2,
    "far_entry()[1, -1], (far_entry() * 2).sum()": [9, 18],
    "np.random.default_rng(0).integers(0, 2**40, 99).max() > 2**32": [True],
}

HEAVY = {
    "(x + 1)[-3:], (grid.T > x[:HEIGHT])[-3:, -1]": [1, 10, 1, 0, 1, 0],
    "changed(x, lambda x: np.add(x, 1, out=x)), x.sum()": [1, 10, 1, SIZE + 9],
    "x.astype('float16')[-3:], np.where(x, x, 1)[-3:]": [*END, 1, 9, 1],
    "np.eye(2, SIZE // 2, SIZE // 2 - 2, 'uint8')[1, -2:]": [0, 1],
    "np.tri(HEIGHT, WIDTH, 0, bool).sum()": [HEIGHT * (HEIGHT + 1) // 2],
    "x.sum(), ones.sum(dtype='float64'), ones.mean(), ones.var()": [9, SIZE, 1, 0],
    "np.count_nonzero(ones), halves.argmax()": [SIZE, MARK],
    "x.cumsum(dtype='uint8')[-3:], np.maximum.accumulate(grid)[-1, -3:]": [0, 9, 9, *END],
    "np.flatnonzero(x.view(bool)), x[x.view(bool)]": [MARK, 9],
    "grid[np.ones(HEIGHT, bool)][-1, -3:], x[np.broadcast_to(True, SIZE)][-3:]": END * 2,
    "grid[np.arange(HEIGHT)][-1, -3:], grid.nonzero()": [*END, HEIGHT - 1, WIDTH - 2],
    "np.concatenate([x[:5], x])[-3:], np.roll(x, -1)[-4:-1], np.pad(x, 1)[-4:-1]": END * 3,
    "np.tile(x[-3:], SIZE // 3)[-3:], np.repeat(x[-3:-1], SIZE // 2)[-2:]": [*END, 9, 9],
    "grid.T.copy()[-3:, -1], np.diff(x)[-2:]": [*END, 9, 247],
    "np.unpackbits(np.packbits(x))[-3:]": [0, 1, 0],
    "np.sort(grid)[-1, -2:], np.partition(grid, -1)[-1, -2:]": [0, 9, 0, 9],
    "npx.topk(grid)[-1]": [WIDTH - 2],
    "np.isin(x, x[-2:-1])[-3:]": [0, 1, 0],
    "x @ x, (grid @ grid[-1])[-1], (grid[:, -2] @ grid)[-3:]": [81, 81, 0, 81, 0],
    "(grid[:, -2:] @ grid[-1:].repeat(2, 0))[-1, -3:]": [0, 81, 0],
    "np.einsum('ij,j->i', grid, grid[-1])[-2:]": [0, 81],
    "np.convolve(marked('float32'), np.ones(2, 'float32'))[-4:]": [0, 9, 9, 0],
    "np.fft.rfft(marked('float32').reshape(-1, 256))[-2:, 0].real": [0, 9],
    "abs(np.linalg.qr(marked('float64').reshape(-1, WIDTH // 2, 2), 'r')[-2:, 0, 0])": [0, 9],
    "are_ends_unlike(np.random.default_rng(0).random(SIZE, 'float32'))": [True],
    "npx.softmax(halves.reshape(grid.shape))[-1].argmax()": [WIDTH - 2],
    "normalized(halves.reshape(grid.shape))[-1].argmax()": [WIDTH - 2],
    "npx.pooling(halves.reshape(-1, 1, 256, 256), (4, 4), stride=(4, 4))[-1, 0, -1, -2:]": [0, 9],
    "block_sums(marked('float32').reshape(-1, 1, 256, 256))[-1, 0, -1, -2:]": [0, 9],
    "arrax.image.resize(x.reshape(-1, 256, 256, 1), (128, 128), interp=3)[-1, -1, -2:]": [0, 2],
    "slope(lambda x: x[np.array([MARK])] * 2, halves)": [0, 2, 0],
    "arrax.jit(lambda x: ((x + 1) * 2).argmax())(x)": [MARK],
    "arrax.vmap(lambda row: row[row.argmax()])(grid)[-2:]": [0, 9],
    "grid.tostype('csr').indices, grid.tostype('csr').asnumpy()[-1, -3:]": [WIDTH - 2, *END],
    "mapped_from_file(x, path)": END * 2,
    "np.bincount(x)[::9]": [SIZE - 1, 1],
}


def values_of(expression, scope):
    return [n for leaf in leaves(eval(expression, scope)) for n in np.ravel(leaf).tolist()]


@pytest.mark.parametrize("expression", LIGHT)
def test_positions(expression):
    assert values_of(expression, names()) == LIGHT[expression]


def spread(values, memory, start):
    """The same values, with the last layer of the first long axis past position 2^31."""
    long_axes = [axis for axis, extent in enumerate(values.shape) if extent > 1]
    strides = list(values.strides)
    for axis in long_axes[:1]:
        strides[axis] = (2**31 // (values.shape[axis] - 1) + 1) * values.itemsize
    view = numpy.ndarray(values.shape, values.dtype, memory, start, strides)
    view[...] = values
    return np.from_dlpack(view)


@needs_unix
@pytest.mark.filterwarnings("ignore")
def test_every_operator_reaches_far_positions(tmp_path):
    """The memory is a file with holes."""
    memory = numpy.memmap(tmp_path / "holes", mode="w+", shape=2**35 + 2**24)
    (tmp_path / "holes").unlink()
    for row in ROWS:
        case = Case(row, "float32" if "float32" in row.dtypes else row.dtypes[0])
        expected = outcome(row.reference or row.call, numpy, *case.theirs())
        if not isinstance(expected, type):
            inputs = [spread(base, memory, at << 20) for at, base in enumerate(case.bases)]
            assert_same(row.ours(*inputs), expected, row.ulps, case.label)


@isolated
def check_whole_arrays(expression, path):
    assert values_of(expression, names() | {"path": path}) == HEAVY[expression]


@pytest.mark.parametrize("expression", HEAVY)
def test_whole_arrays(expression, is_full, tmp_path):
    if not is_full:
        pytest.skip("fills gigabytes")
    try:
        check_whole_arrays(expression=expression, path=str(tmp_path / "x.npy"))
    finally:
        (tmp_path / "x.npy").unlink(missing_ok=True)
