"""Where `mxnet.np` differs from NumPy on purpose, and where it leaves MXNet's faults behind."""

import copy
import pickle

import arrax
import numpy
import pytest

import mxnet as mx
from mxnet import autograd, gluon, init, np, npx
from mxnet.gluon import nn


@pytest.fixture(autouse=True)
def numpy_mode():
    with mx.np_shape(), mx.np_array():
        yield


def run(source):
    """The value of the last of some statements, on fresh arrays."""
    arrays = {
        "F": np.array([1, 2, 3]),
        "I": np.array([1, 2, 3], "int32"),
        "U": np.array([1, 2, 3], "uint8"),
        "B": np.array([True, False, True], "bool"),
        "M": np.arange(6).reshape(2, 3),
    }
    *statements, last = source.split("; ")
    exec("\n".join(statements), scope := globals() | arrays)
    return eval(last, scope)


RESULTS = [
    ("np.zeros(2)", "float32", [0, 0]),
    ("np.ones(2)", "float32", [1, 1]),
    ("np.empty(0)", "float32", []),
    ("np.eye(1)", "float32", [[1]]),
    ("np.linspace(0, 1, 3)", "float32", [0, 0.5, 1]),
    ("np.random.normal(2, 0, 2)", "float32", [2, 2]),
    ("np.random.uniform(2, 2)", "float32", 2),
    ("np.random.rand(0)", "float32", []),
    ("np.random.randn(0)", "float32", []),
    ("np.arange(3)", "float32", [0, 1, 2]),
    ("np.full((2,), 7)", "float32", [7, 7]),
    ("np.array([True])", "float32", [1]),
    ("np.array([16777217])", "float32", [16777216]),
    ("np.array([numpy.float64(1), I[0]])", "float32", [1, 1]),
    ("np.indices((2,))", "int32", [[0, 1]]),
    ("np.array(numpy.arange(2))", "int64", [0, 1]),
    ("np.array(numpy.ones(1))", "float64", [1]),
    ("np.zeros_like(U)", "uint8", [0, 0, 0]),
    ("F.astype(float)", "float64", [1, 2, 3]),
    ("F.astype(int)", "int64", [1, 2, 3]),
    ("F.argmax()", "int64", 2),
    ("np.argsort(F)", "int64", [0, 1, 2]),
    ("np.nonzero(B)[0]", "int64", [0, 2]),
    ("np.random.randint(4, 5)", "int64", 4),
    ("np.random.multinomial(3, [0, 1])", "int64", [0, 3]),
    ("I + F", "float32", [2, 4, 6]),
    ("I.astype(int) * F", "float32", [1, 4, 9]),
    ("F * numpy.float64(2)", "float32", [2, 4, 6]),
    ("numpy.float64(2) * F", "float32", [2, 4, 6]),
    ("F.astype(float) * np.sqrt(2)", "float64", [2**0.5, 8**0.5, 18**0.5]),
    ("I / I", "float32", [1, 1, 1]),
    ("I / 2", "float32", [0.5, 1, 1.5]),
    ("B / 2", "float32", [0.5, 0, 0.5]),
    ("I.mean()", "float32", 2),
    ("B.mean()", "float32", 2 / 3),
    ("I * 0.5", "float32", [0.5, 1, 1.5]),
    ("I + 0.5", "float32", [1.5, 2.5, 3.5]),
    ("U * 1.5", "float32", [1.5, 3, 4.5]),
    ("B * 2.5", "float32", [2.5, 0, 2.5]),
    ("I == 1.5", "bool", [False, False, False]),
    ("I < 1.5", "bool", [True, False, False]),
    ("np.exp(I)", "float32", numpy.exp([1, 2, 3])),
    ("np.sin(U)", "float32", numpy.sin([1, 2, 3])),
    ("I ** 0.5", "float32", numpy.sqrt([1, 2, 3])),
    ("np.array([200, 200], 'uint8').sum()", "uint64", 400),
    ("B * B", "bool", [True, False, True]),
    ("B + B", "bool", [True, False, True]),
    ("B * F", "float32", [1, 0, 3]),
    ("1 - B", "int64", [0, 1, 0]),
    ("B.sum()", "int64", 2),
    ("np.maximum(I, F)", "float32", [1, 2, 3]),
    ("np.dot(I, I)", "int32", 14),
    ("np.concatenate([I[:1], F[:1]])", "float32", [1, 1]),
    ("np.einsum('i,i', I, F)", "float32", 14),
    ("F + [1, 2, 3]", "float32", [2, 4, 6]),
    ("F // 2", "float32", [0, 1, 1]),
    ("np.median(I)", "float32", 2),
    ("np.repeat(F, I - 1)", "float32", [2, 3, 3]),
    ("F.sum()", "float32", 6),
    ("next(iter(F))", "float32", 1),
    ("F[np.array([2.7, 0])]", "float32", [3, 1]),
    ("M[F[0], [0.0, 2.0]]", "float32", [3, 5]),
    ("np.take(I, F - 1)", "int32", [1, 2, 3]),
    ("F[np.array([0])] = 9; F", "float32", [9, 2, 3]),
    ("F[0], F[1] = F[1], F[0]; F", "float32", [2, 1, 3]),
    ("G = F; F += 1; G", "float32", [2, 3, 4]),
    ("s = t = F.sum(); s += 1; t", "float32", 7),
    ("M[:, 0] += 5; M[:, 0]", "float32", [5, 8]),
    ("M[M > 1] = 0; M[0]", "float32", [0, 1, 0]),
    ("M.flat[1] = 7; M[0]", "float32", [0, 7, 2]),
    ("F.asnumpy()[0] = 9; F", "float32", [1, 2, 3]),
    ("F.detach()[0] = 9; F", "float32", [9, 2, 3]),
    ("npx.topk(F, k=2)", "int64", [2, 1]),
    ("npx.one_hot(F[:1], 2)", "float32", [[0, 1]]),
    ("npx.reshape(M[None], (-3, -5))", "float32", range(6)),
    ("np.linalg.norm(F, 'inf')", "float32", 3),
    ("np.linalg.svd(M)[2].sum(0) * 0", "float32", [0, 0, 0]),
    ("np.broadcast_to(F, (2, -2))", "float32", [[1, 2, 3]] * 2),
    ("I.astype(None)", "float64", [1, 2, 3]),
    (
        "np.random.multivariate_normal(M + 1, np.eye(3) * 1e-30, 1)",
        "float32",
        [[[1, 2, 3], [4, 5, 6]]],
    ),
    ("np.quantile(F, 0.4, interpolation='lower')", "float32", 1),
]


@pytest.mark.parametrize(("source", "dtype", "values"), RESULTS)
def test_results(source, dtype, values):
    result = run(source)
    assert (type(result), result.dtype, result.shape) == (np.ndarray, dtype, numpy.shape(values))
    numpy.testing.assert_allclose(result.asnumpy(), values, rtol=numpy.finfo("float32").eps * 4)


@pytest.mark.parametrize(
    "source", ["I / 2", "np.sin(U)", "F[F - 1]", "I * F", "M.T", "np.zeros(2)", "F.as_nd_ndarray()"]
)
def test_jit_keeps_the_dialect(source):
    arrays = {name: run(name) for name in "FIUM"}
    jitted = arrax.jit(lambda arrays: eval(source, globals(), arrays))
    for result in jitted(arrays), jitted(arrays):
        assert repr(result) == repr(run(source))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("float(F[:1]), int(F[2:])", (1.0, 3)),
        ("f'{F.sum():.2f}'", "6.00"),
        ("[4, 5, 6][I[0]], list(range(I[1]))", (5, [0, 1])),
        ("isinstance(F.sum(), numpy.generic)", False),
        ("numpy.asarray(F).dtype", "float32"),
        ("repr(F), str(F)", ("array([1., 2., 3.])", "[1. 2. 3.]")),
        ("repr(F.sum())", "array(6.)"),
        ("repr(B)", "array([ True, False,  True])"),
        ("repr(I.astype(int))", "array([1, 2, 3], dtype=int64)"),
        ("repr(F.astype(float))", "array([1., 2., 3.], dtype=float64)"),
        ("repr(M)", "array([[0., 1., 2.],\n       [3., 4., 5.]])"),
        ("repr(M[:0])", "array([], shape=(0, 3))"),
    ],
)
def test_python_values(source, expected):
    assert run(source) == expected


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("F + M.T", ValueError),
        ("F.reshape(2)", ValueError),
        ("np.zeros(-1)", ValueError),
        ("F.sum(axis=1)", numpy.exceptions.AxisError),
        ("F[3]", IndexError),
        ("F[[3]]", IndexError),
        ("F[F]", IndexError),
        ("F[1.0]", IndexError),
        ("I += 0.5; I", TypeError),
        ("np.linalg.inv(np.zeros((2, 2)))", numpy.linalg.LinAlgError),
        ("F.backward()", RuntimeError),
        ("npx.one_hot(F, 3)", IndexError),
        ("gluon.loss.SoftmaxCrossEntropyLoss()(M, F[1:])", IndexError),
    ],
)
def test_errors_are_numpys_and_mxnets(source, kind):
    with pytest.raises(kind) as raised:
        run(source)
    assert isinstance(raised.value, mx.base.MXNetError)


@pytest.mark.parametrize("part", ["M[0]", "M[0:1]", "M[0, 0:2]", "M[None]", "next(iter(M))"])
def test_contiguous_parts_are_views(part):
    assert run(f"{part}[...] = 9; M[0, 0]") == 9


COPIES = """M[:,0] M[:,:2] M[0,::2] M[::-1] M[0,0] M.reshape(-1) M.T M.swapaxes(0,1) M.squeeze()
    np.expand_dims(M,0) M.ravel() np.split(M,2)[0] np.broadcast_to(M,(2,2,3)) np.diagonal(M)"""


@pytest.mark.parametrize("part", COPIES.split())
def test_all_else_is_a_copy(part):
    assert run(f"part = {part}; part[...] = 9; M").tolist() == [[0, 1, 2], [3, 4, 5]]
    assert run(f"part = {part}; M[...] = 9; part").tolist() == run(part).tolist()


def test_arrax_keeps_numpys_meaning():
    x = run("M")
    assert type(arrax.np.zeros(1) + 1) is arrax.np.ndarray
    assert arrax.np.zeros(1).dtype == arrax.np.divide(run("I"), 2).dtype == "float64"
    assert arrax.np.shares_memory(arrax.np.transpose(x), x)


def test_a_result_takes_the_class_of_any_operand():
    x, plain = run("F"), arrax.np.ones(3, "float32")
    seen = []

    def square(y):
        seen.append(y)
        return (y * y).sum()

    results = [
        plain + x,
        plain[run("I") - 1],
        arrax.np.stack([plain, x]),
        arrax.np.multiply(plain, x2=x),
        arrax.np.linalg.slogdet(np.eye(2)).sign,
        arrax.grad(square)(x),
        arrax.vmap(square)(x),
        arrax.jit(lambda y: y * x)(plain),
        arrax.grad(lambda y: (y * x).sum())(plain),
        x.as_nd_ndarray() + x,
        copy.deepcopy(x),
        pickle.loads(pickle.dumps(x)),
        pickle.loads(pickle.dumps(np.zeros))(1),
    ]
    assert {type(result) for result in results + seen} == {np.ndarray}


def test_jit_tells_the_classes_apart():
    halve = arrax.jit(lambda x: x / 2)
    assert [halve(x).dtype for x in (run("I"), arrax.np.arange(3, dtype="int32"))] == ["f4", "f8"]


def gradient(function, x, request="write"):
    x.attach_grad(request)
    with autograd.record():
        y = function(x)
    y.backward()
    assert (type(x.grad), x.grad.dtype) == (np.ndarray, x.dtype)
    return x.grad.tolist()


def test_the_gradient_buffer_lasts_and_is_overwritten():
    x = run("F")
    assert x.grad is None
    x.attach_grad()
    buffer = x.grad
    assert buffer.tolist() == [0, 0, 0]
    for _ in range(2):
        with autograd.record():
            assert autograd.is_training()
            y = x * x
        y.backward()
    assert x.grad is buffer
    x.grad[:] *= 0.5
    x -= x.grad
    assert (x.tolist(), x.grad.tolist()) == ([0, 0, 0], [1, 2, 3])


def test_a_graph_is_spent_unless_it_is_retained():
    x = run("F")
    x.attach_grad("add")
    with autograd.record():
        y = x * x
    y.backward(retain_graph=True)
    y.backward(out_grad=np.ones(3))
    assert x.grad.tolist() == [4, 8, 12]
    with pytest.raises(mx.MXNetError, match="retain_graph"):
        y.backward()


def test_a_later_write_leaves_the_gradient_right():
    x = np.ones(1)
    x.attach_grad()
    with autograd.record():
        y = x * x
    x[:] = 10
    y.backward()
    assert x.grad == 2


def test_ties_share_and_second_derivatives_exist():
    assert gradient(np.max, np.ones(2)) == [0.5, 0.5]
    slope = lambda x: autograd.grad(x**3, x, create_graph=True)[0]  # noqa: E731
    assert gradient(slope, run("F")) == [6, 12, 18]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("x * x - x", [1, 3, 5]),
        ("x ** 3", [3, 12, 27]),
        ("np.maximum(x, 2)", [0, 1, 1]),
        ("np.where(x > 1, x, 0)", [0, 1, 1]),
        ("np.dot(x, x)", [2, 4, 6]),
        ("x.cumsum().sum()", [3, 2, 1]),
        ("np.concatenate([x, x[:1]])", [2, 1, 1]),
        ("x[x // 2]", [1, 2, 0]),
        ("x * 2.0", [2, 2, 2]),
    ],
)
def test_integers_may_be_variables(source, expected):
    assert gradient(lambda x: eval(source, globals(), {"x": x}), run("I")) == expected


def test_the_gradient_of_cholesky_is_symmetric():
    assert gradient(np.linalg.cholesky, np.eye(2)) == [[0.5, 0.5], [0.5, 0.5]]


def test_an_operator_without_a_rule_for_integers_says_so():
    with pytest.raises(TypeError, match="none for integers"):
        gradient(np.prod, run("I"))


def test_recording_can_be_switched_without_a_block():
    with autograd.pause():
        assert (autograd.set_recording(True), autograd.set_training(True)) == (False, False)
        assert autograd.is_recording() and autograd.is_training()
    assert not (autograd.is_recording() or autograd.is_training())


def test_dense_waits_for_its_input_and_flattens_it():
    net = nn.Dense(4)
    net.initialize()
    assert net.weight.shape == (4, -1)
    net(np.ones((2, 3, 5)))
    weight = net.weight.data()
    assert (type(weight), weight.shape, type(net.weight.grad())) == (
        np.ndarray,
        (4, 15),
        np.ndarray,
    )
    assert 0 < abs(weight).max() <= 0.07
    with pytest.warns(UserWarning, match="force_reinit"):
        net.initialize(init.Constant(2))
    assert weight.max() < 1
    net.initialize(init.Constant(2), force_reinit=True)
    assert (net.weight.data().min(), net.bias.data().max()) == (2, 0)


def test_no_gpus_means_the_default_device():
    net = nn.Dense(1, in_units=1)
    net.initialize(ctx=[])
    assert net.weight.list_ctx() == [npx.cpu()]


def test_a_step_divides_the_gradient_and_needs_a_fresh_one():
    net = nn.Dense(1, in_units=1, use_bias=False)
    net.initialize(init.One())
    trainer = gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": 1})
    with autograd.record():
        loss = gluon.loss.L2Loss()(net(np.ones((2, 1))), np.array([3, 5]))
    loss.backward()
    trainer.step(2)
    assert (loss.tolist(), net.weight.data().item()) == ([2, 8], 4)
    with pytest.raises(UserWarning):
        trainer.step(2)


def test_tokens_are_floats_within_range():
    embedding = nn.Embedding(3, 2)
    embedding.initialize()
    assert embedding(np.array([2])).tolist() == [embedding.weight.data()[2].tolist()]
    with pytest.raises(IndexError):
        embedding(np.array([3]))


def test_one_saved_array_loads_as_a_list(tmp_path):
    npx.save(tmp_path / "x", run("F.sum()"))
    assert repr(npx.load(tmp_path / "x")) == "[array(6.)]"


def test_a_constraint_is_checked():
    assert repr(npx.constraint_check(run("F") > 0)) == "array(True)"
    with pytest.raises(ValueError, match="too small"):
        npx.constraint_check(run("F") > 1, "too small")


def test_samplers_that_numpy_lacks():
    assert npx.random.bernoulli(np.array([0, 1])).tolist() == [0, 1]
    assert npx.random.bernoulli(logit=99.0, size=2).tolist() == [1, 1]
    assert npx.random.normal_n(run("F"), 0, 2).tolist() == [[1, 2, 3]] * 2
    draws = [(mx.random.seed(1), npx.random.uniform_n(batch_shape=3).tolist()) for _ in range(2)]
    assert draws[0] == draws[1]
