"""The layers of networks and the optimizers' updates, against their definitions in NumPy."""

import math

import numpy
from arrax import autograd, npx
from harness import Input

from rows.extensions import extension

WIDE = ("float64", "float32")
POSITIVE = Input((4,), 0.5, 2)


def layer(name, call, reference, *inputs, ulps=32, **options):
    """The reference computes in float64 and rounds once."""

    def rounded(first, *rest):
        wide = [x.astype("float64") if x.dtype.kind == "f" else x for x in (first, *rest)]
        results, dtype = (
            reference(*wide),
            next(x.dtype for x in (first, *rest) if x.dtype.kind == "f"),
        )
        if isinstance(results, tuple):
            return tuple(numpy.asarray(result).astype(dtype) for result in results)
        return numpy.asarray(results).astype(dtype)

    return extension(name, call, rounded, *inputs, ulps=ulps, **options)


def sigmoid(x):
    return 1 / (1 + numpy.exp(-x))


def gelu(x):
    return x * numpy.vectorize(math.erfc, otypes="d")(-x / math.sqrt(2)) / 2


ACTIVATIONS = {
    "relu": lambda x: numpy.maximum(x, 0),
    "sigmoid": sigmoid,
    "log_sigmoid": lambda x: numpy.log(sigmoid(x)),
    "tanh": numpy.tanh,
    "softrelu": lambda x: numpy.logaddexp(x, 0),
    "softsign": lambda x: x / (1 + abs(x)),
    "silu": lambda x: x * sigmoid(x),
    "mish": lambda x: x * numpy.tanh(numpy.logaddexp(x, 0)),
}
GELUS = {
    "none": gelu,
    "tanh": lambda x: x / 2 * (1 + numpy.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))),
    "sigmoid": lambda x: x * sigmoid(1.702 * x),
}
LEAKS = {
    "leaky": lambda x: numpy.where(x > 0, x, 0.25 * x),
    "rrelu": lambda x: numpy.where(x > 0, x, 0.2295 * x),
    "elu": lambda x: numpy.where(x > 0, x, 0.25 * numpy.expm1(x)),
    "selu": lambda x: (
        1.0507009873554805 * numpy.where(x > 0, x, 1.6732632423543772 * numpy.expm1(x))
    ),
}


def by_keyword(name, keyword, references):
    def row(word, reference):
        def call(x):
            with autograd.predict_mode():
                return getattr(npx, name)(x, **{keyword: word})

        return layer(f"{name}, {word}", call, reference, (3, 4), ulps=8)

    return [row(*pair) for pair in references.items()]


def standardized(x, axes, eps):
    return (x - x.mean(axes, keepdims=True)) / numpy.sqrt(x.var(axes, keepdims=True) + eps)


def column(x):
    return x[:, None]


def batch_norm(x, gamma, beta, mean, variance, **options):
    mean, variance = mean.detach().copy(), variance.detach().copy()
    with autograd.train_mode():
        result = npx.batch_norm(x, gamma, beta, mean, variance, fix_gamma=False, **options)
    return result, mean, variance


def trained_norm(x, gamma, beta, mean, variance):
    result = standardized(x, (0, 2), 1e-3) * column(gamma) + column(beta)
    if x.size == 0:
        return result, mean, variance
    return result, 0.9 * mean + 0.1 * x.mean((0, 2)), 0.9 * variance + 0.1 * x.var((0, 2))


def fixed_statistics(x, gamma, beta, **options):
    ones = gamma.detach() * 0 + 1
    return batch_norm(x, gamma, beta, ones / 2, ones * 2, **options)[0]


def group_norm(x):
    return standardized(x.reshape(len(x), 2, 3 * x.shape[2]), 2, 1e-5).reshape(x.shape)


def attend(query, key, value, mask=0.0, causal=False):
    scores = query @ key.mT / math.sqrt(query.shape[-1]) + mask
    if causal:
        scores = numpy.where(numpy.tri(*scores.shape[-2:]), scores, -numpy.inf)
    weights = numpy.exp(scores - scores.max(-1, keepdims=True, initial=-1e300))
    return weights / numpy.maximum(weights.sum(-1, keepdims=True), 1e-300) @ value


def cell_step(mode, x, h, c, weights):
    input_weight, state_weight, input_bias, state_bias = weights
    own, recurrent = x @ input_weight.T + input_bias, h @ state_weight.T + state_bias
    if mode == "lstm":
        i, f, g, o = numpy.split(own + recurrent, 4, -1)
        c = sigmoid(f) * c + sigmoid(i) * numpy.tanh(g)
        return sigmoid(o) * numpy.tanh(c), c
    if mode == "gru":
        (r, z, _), n = numpy.split(sigmoid(own + recurrent), 3, -1), 2 * h.shape[-1]
        return (1 - z) * numpy.tanh(own[..., n:] + r * recurrent[..., n:]) + z * h, c
    return ACTIVATIONS[mode.removeprefix("rnn_")](own + recurrent), c


def recurrent(mode, layers=1, directions=1, masked=False):
    """Five steps of two features, for a state of size 2."""
    rows, sweeps = 2 * {"lstm": 4, "gru": 3}.get(mode, 1), layers * directions
    widths = [w for s in range(sweeps) for w in (2 if s < directions else 2 * directions, 2)]
    sizes = [rows * width for width in widths] + [rows] * 2 * sweeps
    count = 1 + (mode == "lstm")

    def call(x, parameters, states, *lengths):
        options = {"mode": mode, "bidirectional": directions == 2, "state_outputs": True}
        starts = [states[at, :sweeps] for at in range(count)]
        return npx.rnn(x, parameters, *starts, sequence_length=(*lengths, None)[0], **options)

    def reference(x, parameters, states, *lengths):
        if x.ndim != 3:
            raise ValueError("not a batch of sequences")
        parts = numpy.split(parameters, numpy.cumsum(sizes)[:-1])
        lengths, finals = column(lengths[0] if masked else numpy.full(x.shape[1], 5)), []
        for first in range(0, sweeps, directions):
            y = numpy.zeros((5, x.shape[1], directions, 2))
            for back in range(directions):
                at = 2 * (first + back)
                weights = [w.reshape(rows, -1) for w in parts[at : at + 2]] + parts[
                    2 * sweeps + at :
                ][:2]
                state = states[:, first + back]
                for t in range(5)[:: -1 if back else 1]:
                    state = numpy.where(t < lengths, cell_step(mode, x[t], *state, weights), state)
                    y[t, :, back] = numpy.where(t < lengths, state[0], 0)
                finals.append(state)
            x = y.reshape(5, x.shape[1], 2 * directions)
        return x, *numpy.stack(finals, 1)[:count]

    inputs = [Input((5, 3, 2), -1, 1), Input((sum(sizes),), -1, 1), Input((2, 5, 3, 2), -1, 1)]
    inputs += [Input((3,), 0, 5, dtype="int64")] * masked
    name = f"rnn, {mode}, {layers} by {directions}" + ", lengths" * masked
    return layer(name, call, reference, *inputs, ulps=64)


def update(name, rule, states, **options):
    """`rule` takes the weight, the rescaled gradient and the states to new weights and states."""

    def call(weight, grad, *states):
        states = [state[None].copy() for state in states]
        common = {"lr": 0.1, "wd": 0.01, "rescale_grad": 0.5, "clip_gradient": 1.0}
        new = getattr(npx, name)(weight[None], grad[None], *states, **common, **options)
        return tuple(x[0, ...] for x in (new, *states))

    def reference(weight, grad, *states):
        return rule(weight, grad * 0.5, *states)

    return layer(name, call, reference, (3, 4), (3, 4), *states, dtypes=WIDE)


def clip(g):
    return numpy.clip(g, -1, 1)


def momentum(w, g, m, ahead=False):
    m = 0.9 * m - 0.1 * (clip(g) + 0.01 * w)
    return w + (0.9 * m - 0.1 * (clip(g) + 0.01 * w) if ahead else m), m


def adam(w, g, m, v):
    m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
    return w - 0.1 * m / (numpy.sqrt(v) + 1e-8), m, v


def adagrad(w, g, h):
    h = h + clip(g) ** 2
    return w - 0.1 * (clip(g) / numpy.sqrt(h + 1e-7) + 0.01 * w), h


def rmsprop(w, g, n, *centring):
    g = clip(g + 0.01 * w)
    n = 0.95 * n + 0.05 * g * g
    if not centring:
        return w - 0.1 * g / numpy.sqrt(n + 1e-8), n
    mean = 0.95 * centring[0] + 0.05 * g
    delta = 0.9 * centring[1] - 0.1 * g / numpy.sqrt(n - mean**2 + 1e-8)
    return w + delta, n, mean, delta


def adadelta(w, g, squares, steps):
    squares = 0.9 * squares + 0.1 * clip(g) ** 2
    delta = numpy.sqrt((steps + 1e-5) / (squares + 1e-5)) * clip(g)
    return w - 0.1 * delta - 0.01 * w, squares, 0.9 * steps + 0.1 * delta**2


SIGNED, SQUARED = Input(low=-0.5, high=0.5), Input(low=0.5, high=2)
HEADS = [(2, 3, 5), (2, 4, 5), (1, 4, 2)]

ROWS = [
    *by_keyword("activation", "act_type", ACTIVATIONS),
    *by_keyword("gelu", "approximate", GELUS),
    *by_keyword("leaky_relu", "act_type", LEAKS),
    layer(
        "leaky_relu, prelu",
        lambda x, gamma: npx.leaky_relu(x, gamma, act_type="prelu"),
        lambda x, gamma: numpy.where(x > 0, x, x * column(gamma)),
        (3, 4, 2),
        (4,),
    ),
    layer(
        "smooth_l1",
        lambda x: npx.smooth_l1(x, scalar=0.8),
        lambda x: numpy.where(abs(x) < 1 / 0.64, 0.32 * x * x, abs(x) - 0.5 / 0.64),
        (3, 4),
    ),
    layer("dropout", lambda x: npx.dropout(x, 0.0, mode="always"), lambda x: x, (3, 4)),
    layer(
        "embedding",
        npx.embedding,
        lambda tokens, weight: weight[tokens[..., None], numpy.arange(weight.shape[1])],
        Input((3, 2), 0, 5, dtype="int64"),
        (6, 4),
    ),
    layer(
        "layer_norm",
        npx.layer_norm,
        lambda x, gamma, beta: standardized(x, (-1,), 1e-5) * gamma + beta,
        (3, 2, 4),
        (4,),
        (4,),
    ),
    layer(
        "layer_norm, bare",
        lambda x: npx.layer_norm(x, axis=0, eps=0.1),
        lambda x: standardized(x, (0,), 0.1),
        (3, 4),
    ),
    layer(
        "batch_norm, training",
        fixed_statistics,
        lambda x, gamma, beta: trained_norm(x, gamma, beta, gamma, gamma)[0],
        (3, 4, 5),
        (4,),
        (4,),
    ),
    layer(
        "batch_norm, global",
        lambda *xs: fixed_statistics(*xs, use_global_stats=True, axis=-1),
        lambda x, gamma, beta: (x - 0.5) / math.sqrt(2.001) * gamma[..., :] + beta,
        (3, 4),
        (4,),
        (4,),
    ),
    layer(
        "batch_norm, running",
        batch_norm,
        trained_norm,
        *[(3, 4, 5), (4,), (4,), (4,), POSITIVE],
        smooth=False,
    ),
    layer(
        "group_norm",
        lambda *xs: npx.group_norm(*xs, num_groups=2),
        lambda x, gamma, beta: group_norm(x) * column(gamma) + column(beta),
        (3, 6, 4),
        (6,),
        (6,),
    ),
    layer(
        "group_norm, a gain for each group",
        lambda *xs: npx.group_norm(*xs, num_groups=2),
        lambda x, gamma, beta: group_norm(x) * column(gamma.repeat(3)) + column(beta.repeat(3)),
        (3, 6, 4),
        (2,),
        (2,),
    ),
    layer(
        "instance_norm",
        npx.instance_norm,
        lambda x, gamma, beta: standardized(x, 2, 1e-3) * column(gamma) + column(beta),
        (3, 4, 5),
        (4,),
        (4,),
    ),
    layer("attention", npx.attention, attend, *HEADS, ulps=64),
    layer(
        "attention, causal and biased",
        lambda *xs: npx.attention(*xs[:3], mask=xs[3], causal=True),
        lambda *xs: attend(*xs, causal=True),
        *HEADS,
        (3, 4),
        ulps=64,
    ),
    layer(
        "attention, masked",
        lambda *xs: npx.attention(*xs[:3], mask=xs[3]),
        lambda *xs: attend(*xs[:3], numpy.where(xs[3], 0, -numpy.inf)),
        *HEADS,
        Input((2, 1, 4), dtype="bool"),
        ulps=64,
    ),
    recurrent("lstm"),
    recurrent("gru", layers=2),
    recurrent("rnn_relu", directions=2),
    recurrent("rnn_tanh", masked=True),
    recurrent("lstm", directions=2, masked=True),
    update("sgd_update", lambda w, g: (w - 0.1 * (clip(g) + 0.01 * w),), []),
    update("sgd_mom_update", momentum, [SIGNED], momentum=0.9),
    update("nag_mom_update", lambda *xs: momentum(*xs, ahead=True), [SIGNED], momentum=0.9),
    update("adam_update", lambda w, g, *xs: adam(w, clip(g + 0.01 * w), *xs), [SIGNED, SQUARED]),
    update("adamw_update", lambda w, g, *xs: adam(w * 0.99, clip(g), *xs), [SIGNED, SQUARED]),
    update("adagrad_update", adagrad, [SQUARED]),
    update("rmsprop_update", rmsprop, [SQUARED]),
    update("rmspropalex_update", rmsprop, [SQUARED, SIGNED, SIGNED]),
    update("adadelta_update", adadelta, [SQUARED, SQUARED]),
]
