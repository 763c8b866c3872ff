"""`npx`, against its definitions written out in NumPy."""

import numpy
from arrax import npx
from harness import FLOAT, REAL, Input, Row

LABELS = Input((3,), 0, 4, dtype="int64")


def extension(name, call, reference, *inputs, dtypes=FLOAT, **options):
    return Row(
        f"npx.{name}",
        lambda np, *xs: call(*xs),
        *inputs,
        reference=lambda np, *xs: reference(*xs),
        dtypes=dtypes,
        **options,
    )


def widened(function):
    """Computes in float64 and rounds once."""
    return lambda x, *rest: numpy.asarray(function(x.astype("float64"), *rest)).astype(x.dtype)


def log_softmax(x, axis=-1):
    return x - numpy.log(numpy.exp(x).sum((axis,), keepdims=True))


def prefix_softmax(x, length):
    kept = numpy.arange(x.shape[1]) < length[:, None]
    return numpy.where(kept, numpy.exp(log_softmax(numpy.where(kept, x / 2, -numpy.inf))), 0)


def ranked(x, k, axis, descending=True):
    if k > x.shape[axis]:
        raise ValueError("too few")
    keys = -x.astype("float64") if descending else x
    positions = numpy.argsort(keys, axis, kind="stable").take(range(k), axis)
    return numpy.take_along_axis(x, positions, axis), positions


def top_mask(x):
    mask = numpy.zeros_like(x)
    numpy.put_along_axis(mask, ranked(x, 2, -1)[1], 1, -1)
    return mask


def dense(x, weight, bias):
    return x.reshape(len(x), weight.shape[1]) @ weight.T + bias


ROWS = [
    extension("relu", npx.relu, lambda x: numpy.maximum(x, 0), Input(), dtypes=REAL),
    extension("sigmoid", npx.sigmoid, widened(lambda x: 1 / (1 + numpy.exp(-x))), Input(), ulps=4),
    extension(
        "softmax", npx.softmax, widened(lambda x: numpy.exp(log_softmax(x))), (3, 4), ulps=32
    ),
    extension(
        "softmax, length",
        lambda x, length: npx.softmax(x, length=length, temperature=2),
        widened(prefix_softmax),
        *(Input(), LABELS),
        ulps=32,
    ),
    extension(
        "log_softmax",
        lambda x: npx.log_softmax(x, axis=1),
        widened(lambda x: log_softmax(x, 1)),
        (2, 3, 4),
        ulps=8,
    ),
    extension(
        "one_hot",
        lambda x: npx.one_hot(x, 5, on_value=2, off_value=-1),
        lambda x: (3 * numpy.eye(5, dtype="float32") - 1)[x.astype(int)],
        Input(low=0, high=4),
        dtypes=REAL,
    ),
    extension(
        "pick",
        npx.pick,
        lambda x, labels: x[numpy.arange(len(x)), labels],
        *((3, 5), LABELS),
        dtypes=REAL,
    ),
    extension(
        "pick, wrap",
        lambda x, labels: npx.pick(x, labels, axis=0, mode="wrap", keepdims=True),
        lambda x, labels: x[labels % 2, numpy.arange(x.shape[1])][None],
        *((2, 3), LABELS),
    ),
    extension("topk", npx.topk, lambda x: ranked(x, 1, -1)[1], Input(), dtypes=REAL),
    extension(
        "topk, both",
        lambda x: npx.topk(x, 0, 2, "both", is_ascend=True),
        lambda x: ranked(x, 2, 0, descending=False),
        Input(),
        dtypes=REAL,
    ),
    extension(
        "topk, value",
        lambda x: npx.topk(x, k=3, ret_typ="value"),
        lambda x: ranked(x, 3, -1)[0],
        Input(),
    ),
    extension("topk, mask", lambda x: npx.topk(x, k=2, ret_typ="mask"), top_mask, Input()),
    extension(
        "batch_dot",
        lambda a, b: npx.batch_dot(a, b, transpose_b=True),
        lambda a, b: a @ b.swapaxes(1, 2),
        *((2, 3, 4), (2, 5, 4)),
        ulps=32,
    ),
    extension(
        "batch_flatten",
        npx.batch_flatten,
        lambda x: x.reshape(len(x), numpy.prod(x.shape[1:])),
        (3, 2, 4),
    ),
    extension(
        "broadcast_like",
        lambda a, b: npx.broadcast_like(a, b, (0, 2), (1, -1)),
        lambda a, b: numpy.broadcast_to(a, (b.shape[1], 2, b.shape[3], a.shape[3])),
        *((1, 2, 1, 3), (5, 6, 2, 4)),
    ),
    extension(
        "broadcast_like, all axes",
        lambda a, b: npx.broadcast_like(a, b, (), ()),
        lambda a, b: numpy.broadcast_to(a, b.shape),
        *((3, 1), (3, 4)),
    ),
    extension("reshape_like", npx.reshape_like, lambda a, b: a.reshape(b.shape), (3, 4), (4, 3)),
    extension(
        "reshape_like, ranges",
        lambda a, b: npx.reshape_like(a, b, lhs_begin=-1, rhs_begin=1, rhs_end=-1),
        lambda a, b: a.reshape(len(a), 2, 5),
        *((3, 10), (7, 2, 5, 6)),
    ),
    extension("fully_connected", npx.fully_connected, dense, (3, 2, 5), (4, 10), (4,), ulps=32),
    extension(
        "fully_connected, last axis",
        lambda x, weight: npx.fully_connected(x, weight, flatten=False),
        lambda x, weight: x @ weight.T,
        *((2, 3, 4), (5, 4)),
        ulps=32,
    ),
    extension("waitall", npx.waitall, lambda: None),
]
