"""`mxnet.nd`, and Gluon on its arrays."""

import arrax
import numpy
import pytest
import scipy.sparse
from arrax import _core

import mxnet as mx
from mxnet import autograd, gluon, nd
from mxnet.gluon import nn

RESULTS = [
    ("nd.array(numpy.arange(2))", "float32", [0, 1]),
    ("nd.array(3)", "float32", [3]),
    ("nd.array(I)", "int32", [-7, 7]),
    ("nd.zeros(2, mx.cpu(), int)", "int64", [0, 0]),
    ("nd.full((1, 2), 3)", "float32", [[3, 3]]),
    ("nd.arange(2, repeat=2)", "float32", [0, 0, 1, 1]),
    ("nd.linspace(0, 1, 2)", "float32", [0, 1]),
    ("nd.eye(1)", "float32", [[1]]),
    ("M.sum()", "float32", [15]),
    ("M[1, 1]", "float32", [4]),
    ("M.mean(axis=0, exclude=True)", "float32", [1, 4]),
    ("M.argmax(axis=1)", "float32", [2, 2]),
    ("M[0] > 0", "float32", [0, 1, 1]),
    ("nd.lesser(0, I)", "int32", [0, 1]),
    ("nd.maximum(M[0], 1)", "float32", [1, 1, 2]),
    ("I / 2", "int32", [-3, 3]),
    ("I / 2.0", "float32", [-3.5, 3.5]),
    ("M.reshape((0, 1, -1))[1]", "float32", [[3, 4, 5]]),
    ("M.reshape(-3)", "float32", range(6)),
    ("M.transpose((1, 0))[0]", "float32", [0, 3]),
    ("M[None].flatten()", "float32", [range(6)]),
    ("M.clip(1, 2)[0]", "float32", [1, 1, 2]),
    ("M.split(num_outputs=3, axis=1, squeeze_axis=True)[2]", "float32", [2, 5]),
    ("nd.split_v2(M, (1,))[1]", "float32", [[3, 4, 5]]),
    ("nd.concat(I, I, dim=0)", "int32", [-7, 7, -7, 7]),
    ("nd.slice(M, (1, None), (None, 1))", "float32", [[3]]),
    ("nd.cast(I, dtype=numpy.float16)", "float16", [-7, 7]),
    ("nd.FullyConnected(data=M, weight=M[:1], no_bias=True, num_hidden=1)", "float32", [[5], [14]]),
    ("nd.linalg.gemm2(M, M, transpose_b=True)[0]", "float32", [5, 14]),
    ("nd.contrib.isnan(M[0] / 0)", "float32", [1, 0, 0]),
    ("nd.nansum(M[0] / M[0])", "float32", [2]),
    ("nd.random.uniform(2, 2, (1, 2))", "float32", [[2, 2]]),
    ("nd.random.normal(M[0], M[0] * 0, shape=1)", "float32", [[0], [1], [2]]),
    ("mx.random.randint(3, 4)", "int32", [3]),
    ("nd.random.multinomial(nd.array([[0, 1]]))", "int32", [1]),
    ("nd.sparse.dot(M.tostype('csr'), M.T)[0]", "float32", [5, 14]),
    ("nd.sparse.csr_matrix(([5], nd.array([1]), [0, 1])).data", "float32", [5]),
]


def arrays():
    return {"M": nd.arange(6).reshape(2, 3), "I": nd.array([-7, 7], dtype="int32")}


@pytest.mark.parametrize("is_jitted", [False, True])
@pytest.mark.parametrize(("source", "dtype", "values"), RESULTS)
def test_results(source, dtype, values, is_jitted):
    def evaluate(arrays):
        return eval(source, globals(), arrays)

    result = (arrax.jit(evaluate) if is_jitted else evaluate)(arrays())
    assert (type(result), result.dtype) == (nd.NDArray, dtype)
    assert result.tolist() == numpy.array(values).tolist()


def test_every_row_of_the_table_has_a_function():
    for name in (name for row in _core.MXNetOperator.all() for name in row.names):
        assert getattr(nd._internal if name.startswith("_") else nd, name).__doc__


def test_the_method_reshape_is_a_view_and_operators_copy():
    x = nd.zeros((2, 2))
    x.reshape((0, -1))[0] = 1
    nd.reshape(x, (-1,))[:] = x.T[:] = 2
    assert x.tolist() == [[1, 1], [0, 0]]


def test_results_go_to_out():
    weight = nd.ones(2)
    assert nd.sgd_update(weight, nd.ones(2), lr=0.25, out=weight) is weight
    assert weight.tolist() == [0.75, 0.75]
    assert nd.random.uniform(3, 3, out=weight).tolist() == [3, 3]
    mx.optimizer.get_updater(mx.optimizer.SGD(learning_rate=1))(0, nd.ones(2), weight)
    assert weight.tolist() == [2, 2]


def test_wrong_arguments_are_refused():
    with pytest.raises(mx.MXNetError, match="no parameter `axes`"):
        nd.sum(nd.ones(2), axes=0)
    with pytest.raises(TypeError, match="too many"):
        nd.sum(nd.ones(2), 0, axis=0)


def test_printing_and_classes():
    x = nd.array([[1, 0]])
    assert str(x) == "\n[[1. 0.]]\n<NDArray 1x2 @cpu(0)>"
    matrix = nd.array(scipy.sparse.csr_matrix(x.asnumpy()))
    assert repr(matrix) == "\n<CSRNDArray 1x2 @cpu(0)>"
    assert isinstance(matrix, nd.sparse.CSRNDArray) and not isinstance(x, nd.sparse.CSRNDArray)
    assert isinstance(x.as_np_ndarray(), nd.NDArray) and isinstance(x.ctx, mx.Context)
    assert x.sum().asscalar() == numpy.float32(1) and x in {x}
    assert mx.Context("gpu", 1) == mx.gpu(1)


def test_the_two_classes_share_a_gradient():
    x = nd.array([1, 2])
    x.attach_grad()
    with autograd.record():
        y = nd.square(x).as_np_ndarray().sum()
    y.backward()
    assert (type(x.grad), x.grad.tolist()) == (nd.NDArray, [2, 4])


def test_files(tmp_path):
    nd.save(tmp_path / "x", {"x": nd.ones(1)})
    assert type(nd.load(tmp_path / "x")["x"]) is nd.NDArray


class Scaled(gluon.HybridBlock):
    def __init__(self):
        super().__init__()
        self.dense = nn.Dense(3)
        self.scale = self.params.get("scale", shape=(1, 3))

    def hybrid_forward(self, F, x, scale):
        return F.broadcast_mul(F.relu(self.dense(x.reshape((0, -1)))), scale).sum(axis=1)


def test_a_classic_block_is_hybridized_and_exported(tmp_path):
    net, x = Scaled(), nd.random.normal(shape=(4, 2, 5))
    net.initialize()
    outcomes = []
    for is_active in False, True:
        net.hybridize(is_active)
        with autograd.record():
            y = net(x)
        y.backward()
        outcomes.append(nd.concat(y, net.scale.grad()[0], dim=0).asnumpy())
    numpy.testing.assert_allclose(*outcomes, rtol=1e-5)
    graph, weights = net.export(tmp_path / "net")
    loaded = gluon.SymbolBlock.imports(graph, "data", weights)(x[:3])
    assert type(loaded) is type(y) is type(net.scale.data()) is nd.NDArray
    numpy.testing.assert_allclose(loaded.asnumpy(), outcomes[0][:3], rtol=1e-5)


@pytest.mark.parametrize("name", sorted(set(gluon.loss.__all__) - {"Loss"}))
def test_losses_are_the_same_on_classic_arrays(name):
    draws = numpy.random.default_rng(0)
    inputs = [draws.random((3, 4), "float32") for _ in range(3 if "Triplet" in name else 2)]
    if "Softmax" in name:
        inputs[1] = numpy.float32([0, 3, 1])
    elif "Cosine" in name:
        inputs.append(numpy.float32([1, -1, 1]))
    elif "CTC" in name:
        inputs = [draws.random((2, 5, 4), "float32"), numpy.float32([[0, 1, 1], [2, -1, -1]])]
    loss = getattr(gluon.loss, name)()
    expected = loss(*map(arrax.np.array, inputs)).asnumpy()
    numpy.testing.assert_allclose(loss(*map(nd.array, inputs)).asnumpy(), expected, rtol=1e-6)


def test_metrics_take_classic_arrays():
    labels, scores = nd.array([0, 1]), nd.array([[0.75, 0.25], [0.5, 0.25]])
    metric = mx.metric.create(["acc", "f1", "nll_loss"])
    metric.update([labels], [scores])
    assert metric.get()[1] == pytest.approx([0.5, 0, -numpy.log(0.75 * 0.25) / 2])


@pytest.mark.parametrize("is_np", [False, True])
@pytest.mark.parametrize("workers", [0, 1])
def test_batches_have_the_class_of_the_mode(is_np, workers):
    images = numpy.zeros((4, 2, 2, 1), "uint8")
    samples = gluon.data.ArrayDataset(images, mx.np.arange(4) if is_np else nd.arange(4))
    with mx.np_array(is_np):
        for dataset in samples, samples.transform_first(lambda x: x):
            batch = next(iter(gluon.data.DataLoader(dataset, 2, num_workers=workers)))
            assert {type(field) for field in batch} == {mx.np.ndarray if is_np else nd.NDArray}
            assert batch[1].tolist() == [0, 1]
