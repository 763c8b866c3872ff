"""Layers at sizes that take their blocked and fused paths, their memory, and their refusals."""

import arrax
import numpy
import pytest
from arrax import autograd, np, npx
from harness import check
from harness.isolation import isolated, needs_unix, peak_megabytes


def normal(*shapes, dtype="float64"):
    rng = numpy.random.default_rng(0)
    return [rng.standard_normal(shape).astype(dtype) for shape in shapes]


def value_and_gradients(function, arrays):
    inputs = [np.array(x) for x in arrays]
    for x in inputs:
        x.attach_grad()
    with autograd.record():
        result = function(*inputs)
    result.backward(np.array(normal(result.shape)[0]))
    return [result, *[x.grad for x in inputs]]


def agree(ours, theirs):
    for got, want in zip(ours, theirs, strict=True):
        check(got, want, rtol=1e-8, atol=1e-9)


def written_attention(query, key, value, bias):
    scores = query @ key.mT / query.shape[-1] ** 0.5 + bias
    return npx.softmax(np.where(np.tri(*scores.shape[-2:]), scores, -np.inf)) @ value


def written_norm(x, gamma, beta, axes):
    centred = x - x.mean(axes, keepdims=True)
    return centred / np.sqrt((centred**2).mean(axes, keepdims=True) + 1e-5) * gamma + beta


def batch_norm(x, gamma, beta):
    running = np.zeros(len(gamma)), np.ones(len(gamma))
    return npx.batch_norm(x, gamma, beta, *running, eps=1e-5, fix_gamma=False)


@pytest.mark.parametrize(("queries", "keys"), [(300, 300), (200, 3000), (400, 150)])
def test_attention_in_many_blocks(queries, keys):
    inputs = normal((2, 3, queries, 8), (2, 1, keys, 8), (3, keys, 5), (3, 1, keys))
    blocked = value_and_gradients(
        lambda *xs: npx.attention(*xs[:3], mask=xs[3], causal=True), inputs
    )
    agree(blocked, value_and_gradients(written_attention, inputs))


def by_composition(function, *arrays):
    """Forward mode has to follow each step, so it passes over the kernel for a whole layer."""
    arrays = tuple(map(np.array, arrays))
    return arrax.jvp(function, arrays, arrays)[0]


def agrees_with_its_composition(function, *arrays):
    want = by_composition(function, *[x.astype("float64") for x in arrays]).asnumpy()
    dtype = arrays[0].dtype

    def as_a_member(*xs):
        return arrax.vmap(function)(*[np.stack([x / 2, x]) for x in xs])[1]

    for run in (function, arrax.jit(function), as_a_member):
        check(run(*map(np.array, arrays)), want, dtype, atol=200 * numpy.finfo(dtype).eps)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize(("queries", "keys"), [(4, 1), (33, 97), (130, 70), (65, 600)])
def test_the_kernel_for_attention(queries, keys, causal, dtype):
    *streams, bias = normal(
        (2, 19, queries), (keys, 19), (2, keys, 7), (queries, keys), dtype=dtype
    )
    hides_early_keys = np.arange(keys) > 0.8 * keys
    for mask in (None, np.array(bias), np.array(bias > 0.5), hides_early_keys):

        def attend(query, key, value, mask=mask):
            return npx.attention(query.mT, key, value[:, ::-1], mask=mask, causal=causal)

        agrees_with_its_composition(attend, *streams)


@pytest.mark.parametrize("bad", [numpy.nan, numpy.inf])
def test_a_score_that_is_not_finite_spoils_its_query_alone(bad):
    x, bias = normal((120, 8), (120, 120))
    bias[5, 3] = bias[70, 110] = bad
    spoiled = np.isnan(npx.attention(x, x, x, mask=bias))
    check(spoiled, numpy.isin(numpy.indices(x.shape)[0], [5, 70]), "bool")


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("batch", "units"), [(1, 3), (5, 37), (29, 100)])
@pytest.mark.parametrize(
    ("mode", "gates"), {"lstm": 4, "gru": 3, "rnn_tanh": 1, "rnn_relu": 1}.items()
)
def test_the_kernel_for_recurrence(mode, gates, batch, units, dtype):
    count, state = 2 * gates * units * (9 + units + 2), (2, batch, units)
    x, parameters, *states = normal((4, batch, 9), count, *[state] * (1 + gates // 4), dtype=dtype)
    agrees_with_its_composition(
        lambda *xs: npx.rnn(*xs, mode=mode, bidirectional=True), x, parameters / 10, *states
    )


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_kernel_for_standardizing(dtype):
    x, gain, bias, along = normal((3, 6, 1067), 6, 6, 1067, dtype=dtype)
    agrees_with_its_composition(npx.layer_norm, x, along, along)
    agrees_with_its_composition(npx.layer_norm, x)
    agrees_with_its_composition(npx.instance_norm, x, gain, bias)
    agrees_with_its_composition(lambda *xs: npx.group_norm(*xs, num_groups=2), x, gain[:2], bias)


def test_a_query_that_sees_no_key_gets_zeros_and_no_gradient():
    mask = np.array([[True, False], [False, False]])
    found = value_and_gradients(lambda *xs: npx.attention(*xs, mask=mask), normal(*[(2, 3)] * 3))
    check(found[0][1], [0, 0, 0])
    check(found[1][1], [0, 0, 0])
    assert all(np.isfinite(array).all() for array in found)


@needs_unix
@isolated
def test_attention_never_holds_its_scores():
    x, before = np.ones((1, 8000, 4), "float32"), peak_megabytes()
    gradient = arrax.grad(lambda x: npx.attention(x, x, x, causal=True).sum())
    for function in (gradient, arrax.jit(gradient)):
        assert function(x).shape == x.shape
    assert peak_megabytes() - before < 40  # The scores would take 244.


def test_large_normalisations():
    rows = normal((40, 30, 256), 256, 256)
    written = value_and_gradients(lambda *xs: written_norm(*xs, -1), rows)
    agree(value_and_gradients(npx.layer_norm, rows), written)
    images = normal((20, 16, 32, 32), 16, 16)
    written = value_and_gradients(
        lambda x, g, b: written_norm(x, g[:, None, None], b[:, None, None], (0, 2, 3)), images
    )
    agree(value_and_gradients(batch_norm, images), written)


def test_normalisation_does_not_cancel_far_from_zero():
    for repeats in (1, 5000):
        x = np.array([10000.0, 10001, 10002] * repeats, "float32")
        check(npx.layer_norm(x, eps=0), [-(1.5**0.5), 0, 1.5**0.5] * repeats, "float32", atol=1e-6)


def test_batch_norm_follows_the_mode_under_jit():
    mean, variance, x = np.zeros(1), np.ones(1), np.array([[1.0], [5.0]])
    layer = arrax.jit(lambda x: npx.batch_norm(x, np.full(1, 9.0), None, mean, variance, eps=0))
    check(layer(x), x)
    with autograd.train_mode():
        check(layer(x), [[-1], [1]])
        layer(x)
    check(np.concatenate([mean, variance]), [0.57, 1.57], rtol=1e-12)


def test_dropout():
    x = np.ones((200, 300))
    check(npx.dropout(x), x)
    result, gradient = value_and_gradients(lambda x: npx.dropout(x, 0.25), [x])
    check(np.unique(result), [0, 4 / 3])
    assert float(result.mean()) == pytest.approx(1, abs=0.02)
    check(gradient == 0, result == 0, "bool")
    check(npx.dropout(x, 1.0, mode="always"), x * 0)
    shared = npx.dropout(x, mode="always", axes=1)
    assert (shared == shared[:, :1]).all() and shared.min() < shared.max()
    jitted = arrax.jit(lambda x: npx.dropout(x, mode="always"))
    assert (jitted(x) != jitted(x)).any()


def test_a_large_update_equals_its_parts():
    whole = [abs(np.array(x)) for x in normal(*[(600, 500)] * 4, dtype="float32")]
    parts = [x.copy() for x in whole]
    npx.adam_update(*whole, lr=0.1, wd=0.01, out=whole[0])
    for rows in (slice(300), slice(300, None)):
        npx.adam_update(*[x[rows] for x in parts], lr=0.1, wd=0.01, out=parts[0][rows])
    for got, want in zip(whole, parts, strict=True):
        check(got, want, "float32")


@pytest.mark.parametrize("is_lazy", [True, False])
def test_an_update_from_a_row_sparse_gradient(is_lazy):
    table, momentum = np.ones((4, 2)), np.ones((4, 2))
    table.attach_grad(stype="row_sparse")
    with autograd.record():
        total = npx.embedding([3, 1, 3], table, sparse_grad=True).sum()
    total.backward()
    check(table.grad.indices, [1, 3], "int64")
    options = {"lr": 1.0, "momentum": 0.5, "lazy_update": is_lazy}
    npx.sgd_mom_update(table, table.grad, momentum, **options, out=table)
    check(momentum[:, 0], [1, -0.5, 1, -1.5] if is_lazy else [0.5, -0.5, 0.5, -1.5])
    check(table[:, 0], [1, 0.5, 1, -0.5] if is_lazy else [1.5, 0.5, 1.5, -0.5])


X, STATE = np.ones((2, 3, 4)), np.ones((1, 3, 2))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: npx.embedding([0, 3], X[0]), IndexError, "3 is out of range for 3"),
        (lambda: npx.embedding([-1.0], X[0]), IndexError, "-1"),
        (lambda: npx.embedding([0], X[0], input_dim=5), ValueError, r"\(3, 4\), not \(5, 4\)"),
        (lambda: npx.layer_norm(X, np.ones(3)), ValueError, r"`gamma` has shape \(3,\)"),
        (lambda: npx.group_norm(X, num_groups=2), ValueError, "3 channels"),
        (lambda: npx.dropout(X, 1.5), ValueError, "1.5"),
        (lambda: npx.activation(X, "swoosh"), ValueError, "swoosh"),
        (lambda: npx.leaky_relu(X, act_type="prelu"), TypeError, "gamma"),
        (lambda: npx.attention(X, X, X[:, :2]), ValueError, r"\(2, 2, 4\)"),
        (lambda: npx.attention(X, X, X, mask=np.ones(4)), ValueError, r"\(2, 3, 3\)"),
        (lambda: npx.rnn(X, np.ones(9), STATE, mode="gru"), ValueError, r"need \(48,\)"),
        (lambda: npx.rnn(X, np.ones(64), STATE, mode="lstm"), ValueError, "state_cell"),
        (lambda: npx.rnn(X, np.ones(48), STATE, mode="gru", num_layers=2), ValueError, "2, 3, 2"),
        (
            lambda: npx.rnn(X, np.ones(48), STATE, mode="gru", sequence_length=[1, 2, 3]),
            ValueError,
            "length 3",
        ),
        (lambda: npx.sgd_update(X, STATE, 0.1), ValueError, r"\(1, 3, 2\)"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()


def in_pytorch(function, arrays):
    torch = pytest.importorskip("torch")
    inputs = [torch.tensor(x, requires_grad=True) for x in arrays]
    result = function(torch.nn.functional, *inputs)
    gradients = torch.autograd.grad(result, inputs, torch.tensor(normal(result.shape)[0]))
    return [x.detach().numpy() for x in (result, *gradients)]


NORMED = [(5, 6, 7), 6, 6]
PYTORCH = {
    "gelu": (npx.gelu, lambda f, x: f.gelu(x), [(9,)]),
    "selu": (lambda x: npx.leaky_relu(x, act_type="selu"), lambda f, x: f.selu(x), [(9,)]),
    "smooth_l1": (npx.smooth_l1, lambda f, x: f.huber_loss(x, x.detach() * 0, "none"), [(9,)]),
    "layer_norm": (npx.layer_norm, lambda f, x, *p: f.layer_norm(x, [7], *p), [(5, 7), 7, 7]),
    "batch_norm": (batch_norm, lambda f, x, *p: f.batch_norm(x, None, None, *p, True), NORMED),
    "group_norm": (
        lambda *xs: npx.group_norm(*xs, num_groups=3),
        lambda f, x, *p: f.group_norm(x, 3, *p),
        NORMED,
    ),
    "instance_norm": (
        npx.instance_norm,
        lambda f, x, *p: f.instance_norm(x, None, None, *p, eps=1e-3),
        NORMED,
    ),
    "attention": (
        lambda *xs: npx.attention(*xs, causal=True),
        lambda f, *xs: f.scaled_dot_product_attention(*xs, is_causal=True),
        [(2, 3, 5, 4), (2, 3, 7, 4), (2, 3, 7, 6)],
    ),
}


@pytest.mark.parametrize("name", PYTORCH)
def test_against_pytorch(name):
    ours, theirs, shapes = PYTORCH[name]
    agree(value_and_gradients(ours, normal(*shapes)), in_pytorch(theirs, normal(*shapes)))


@pytest.mark.parametrize(
    ("mode", "kind", "options"),
    [
        ("lstm", "LSTM", {}),
        ("lstm", "LSTM", {"proj_size": 3}),
        ("gru", "GRU", {}),
        ("rnn_tanh", "RNN", {}),
    ],
)
def test_recurrent_layers_against_pytorch(mode, kind, options):
    torch = pytest.importorskip("torch")
    layer = getattr(torch.nn, kind)(4, 5, num_layers=2, bidirectional=True, **options).double()
    named = sorted(layer.named_parameters(), key=lambda pair: "bias" in pair[0])
    states = [(4, 2, options.get("proj_size", 5))] + [(4, 2, 5)] * (mode == "lstm")
    inputs = normal((6, 2, 4), sum(p.numel() for _, p in named), *states)

    def theirs(_, x, flat, *states):
        parts = flat.split([p.numel() for _, p in named])
        weights = {name: part.view(p.shape) for (name, p), part in zip(named, parts, strict=True)}
        return torch.func.functional_call(layer, weights, (x, states if states[1:] else states[0]))[
            0
        ]

    ours = value_and_gradients(lambda *xs: npx.rnn(*xs, mode=mode, bidirectional=True), inputs)
    agree(ours, in_pytorch(theirs, inputs))
