"""Parameters and blocks: names, deferred shapes, sharing, files, hooks and `hybridize`."""

import copy
import pickle
import weakref

import arrax
import numpy
import pytest
from arrax import autograd, gluon, init, np, npx
from arrax.gluon import nn, rnn
from arrax.gluon.model_zoo import vision
from numpy.testing import assert_allclose, assert_array_equal


def ready(*layers, **options):
    net = nn.HybridSequential(**options)
    net.add(*layers)
    net.initialize(init.Xavier())
    return net


def noise(*shape):
    return np.random.normal(size=shape, dtype="float32")


def test_names_nest_in_scopes():
    outer = nn.HybridSequential(prefix="model_")
    with outer.name_scope():
        inner = nn.HybridSequential()
        with inner.name_scope():
            inner.add(nn.Dense(1), nn.Conv2D(1, 1, use_bias=False), nn.Dense(1, use_bias=False))
        outer.add(inner, nn.Dense(1, prefix="head_"))
    assert list(outer.collect_params()) == [
        "model_hybridsequential0_dense0_weight",
        "model_hybridsequential0_dense0_bias",
        "model_hybridsequential0_conv0_weight",
        "model_hybridsequential0_dense1_weight",
        "model_head_weight",
        "model_head_bias",
    ]
    assert list(outer.collect_params(".*head.*bias")) == ["model_head_bias"]
    assert outer.collect_params()["0.1.weight"] is inner[1].weight
    outer.add(nn.Dense(1, prefix="model_head_"))
    assert outer.collect_params()["2.weight"] is outer[2].weight
    assert len(outer.collect_params()) == 8
    with pytest.raises(ValueError, match="two parameters have the name model_head_weight"):
        outer[1].params.update(outer[2].params)


def test_shapes_wait_for_the_first_input():
    layer = nn.Dense(4)
    with pytest.raises(RuntimeError, match="call initialize"):
        layer(noise(2, 3))
    layer.initialize()
    assert layer.weight.shape == (4, -1)
    with pytest.raises(gluon.DeferredInitializationError, match="infer_shape"):
        layer.weight.data()
    assert layer(np.ones((2, 3, 5))).dtype == np.float32
    assert layer.weight.shape == (4, 15)
    assert 0.06 < abs(layer.weight.data()).max() <= 0.07
    with pytest.raises(ValueError, match=r"\(4, 15\), which does not fit \(4, 2\)"):
        layer.weight.set_data(np.ones((4, 2)))


@pytest.mark.parametrize("transform", [arrax.jit, arrax.grad, arrax.vmap])
def test_the_first_input_may_come_under_a_transform(transform):
    net, x = ready(nn.Dense(3, flatten=False)), noise(2, 4)
    function = transform(lambda x: net(x).sum())
    first = function(x)
    assert net[0].weight.data().any()
    assert_array_equal(function(x), first)
    net[0].weight.set_data(np.zeros((3, 4)))
    assert not function(x).any()


def test_initializing_again_takes_force():
    layer = nn.Dense(2, in_units=2)
    layer.initialize(init.Constant(3))
    with pytest.warns(UserWarning, match="force_reinit"):
        layer.initialize(init.One())
    assert (layer.weight.data().max(), layer.bias.data().max()) == (3, 0)
    layer.bias.initialize("ones", force_reinit=True)
    assert layer.bias.data().tolist() == [1, 1]


def drawn(initializer, *shape):
    parameter = gluon.Parameter("layer_weight", shape=shape)
    parameter.initialize(initializer)
    return parameter.data()


def test_initializers():
    class Rising(init.Initializer):
        def _init_weight(self, name, data):
            data[:] = np.arange(data.size) + len(name)

    assert drawn(Rising(), 2).tolist() == [12, 13]
    assert drawn(init.Mixed([".*bias", ".*"], ["zeros", "ones"]), 1) == 1
    assert drawn(init.Load({"arg:layer_weight": [5.0]}), 1) == 5
    assert_allclose(drawn(init.Normal(2), 200, 200).std(), 2, rtol=0.03)
    assert_allclose(drawn(init.Xavier(), 100, 50, 2, 2).max(), 0.1, rtol=0.01)
    assert_allclose(drawn(init.MSRAPrelu("in", 0), 800, 50).std(), 0.2, rtol=0.03)
    rows = drawn(init.Orthogonal(2), 3, 2, 4).reshape(3, 8)
    assert_allclose(rows @ rows.T, 4 * numpy.eye(3), atol=1e-5)
    with pytest.raises(ValueError, match=r"layer_weight has shape \(3,\)"):
        drawn(init.Xavier(), 3)
    with pytest.raises(ValueError, match="no initializer named 'glorot'"):
        drawn("glorot", 3)


class Scale(gluon.HybridBlock):
    """In the manner of Gluon 1."""

    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.gain = self.params.get("gain", shape=(2,), init="ones")
        self.shift = self.params.get_constant("shift", [1, 2])

    def hybrid_forward(self, F, x, gain, shift):
        return F.npx.relu(F.np.multiply(x, gain)) + F.square(shift)


class Project(gluon.HybridBlock):
    """In the manner of Gluon 2."""

    def __init__(self):
        super().__init__()
        self.weight = gluon.Parameter("weight", shape=(-1, 2), allow_deferred_init=True)

    def infer_shape(self, x):
        self.weight.shape = x.shape[1], 2

    def forward(self, x):
        return x @ self.weight.data(x.device)


@pytest.mark.parametrize("is_hybrid", [False, True])
def test_blocks_of_ones_own(is_hybrid):
    net = nn.HybridSequential()
    net.add(Project(), Project(), Scale(), nn.HybridLambda(lambda F, x: -x), nn.Lambda("abs"))
    net.initialize(init.One(), device="cpu")
    net.hybridize(is_hybrid)
    with autograd.record():
        y = net(np.ones((1, 3), "float32"))
    y.backward()
    assert y.tolist() == [[7, 10]]
    assert net[2].gain.grad().tolist() == [6, 6]
    assert len(net.collect_params()) == 4
    with pytest.raises(RuntimeError, match="has no gradient"):
        net[2].shift.grad()


@pytest.mark.parametrize(
    "twin",
    [
        lambda first: nn.Dense(2, params=first.params),
        lambda first: nn.Dense(2).share_parameters(first.collect_params()),
        lambda first: nn.Dense(2).share_parameters(first.params),
    ],
)
def test_shared_parameters_are_one(twin, tmp_path):
    first = nn.Dense(2)
    net = ready(first, twin(first))
    net(noise(1, 2))
    assert net[1].weight is first.weight
    assert len(net.collect_params()) == 2
    net.save_parameters(tmp_path / "once", deduplicate=True)
    assert len(npx.load(tmp_path / "once")) == 2
    net.load_parameters(tmp_path / "once")


def test_a_block_in_a_plain_list_is_pointed_out():
    net = nn.Sequential()
    net.layers = [nn.Dense(1)]
    with pytest.warns(UserWarning, match=r"Sequential\.layers"):
        net.initialize()


def test_sequences_and_their_text():
    net = ready(nn.Dense(3, "relu"), nn.Conv2D(4, 3, padding=1, in_channels=2), rnn.GRU(2))
    assert [len(net), len(net[1:]), net[-1]] == [3, 2, net[1:][1]]
    assert repr(net).splitlines() == [
        "HybridSequential(",
        "  (0): Dense(-1 -> 3, Activation(relu))",
        "  (1): Conv2D(2 -> 4, kernel_size=(3, 3), stride=(1, 1), padding=(1, 1))",
        "  (2): GRU(-1 -> 2, TNC)",
        ")",
    ]


def test_summary(capsys):
    net = ready(nn.Dense(3), nn.BatchNorm())
    net.hybridize()
    net.summary(noise(2, 5))
    text = " ".join(capsys.readouterr().out.split())
    assert "Input (2, 5) 0 Dense-1 (2, 3) 18 BatchNorm-2 (2, 3) 12" in text
    assert "Total params: 30 Trainable params: 24" in text


def test_hooks_see_every_call_of_a_hybridized_block():
    net, seen = ready(nn.Dense(1), nn.Dense(1)), []
    net.hybridize()
    net(noise(1, 1))
    with net[1].register_forward_pre_hook(lambda block, inputs: seen.append(inputs[0].item())):
        handle = net[0].register_forward_hook(lambda block, inputs, y: seen.append(y.item()))
        net(noise(1, 1)), net(noise(1, 1))
        handle.detach()
    net(noise(1, 1))
    assert len(seen) == 4
    assert seen[0] == seen[1] != seen[2] == seen[3]


def test_a_file_that_does_not_fit_changes_nothing(tmp_path):
    file = tmp_path / "net.params"
    ready(nn.Dense(2, in_units=2), nn.Dense(3, in_units=2)).save_parameters(file)
    for rest, message in [
        ([], r"has 1\.weight, 1\.bias, which the network lacks"),
        ([nn.Dense(3), nn.Dense(1)], r"lacks 2\.weight"),
        ([nn.Dense(4)], r"does not fit \(3, 2\)"),
        ([nn.Dense(3, dtype="float64")], "cast_dtype"),
    ]:
        net = ready(nn.Dense(2, in_units=2), *rest)
        before = net[0].weight.data().copy()
        with pytest.raises(ValueError, match=message):
            net.load_parameters(file)
        assert_array_equal(net[0].weight.data(), before)
    net.load_parameters(file, cast_dtype=True)
    assert net[1].weight.data().dtype == np.float64
    net.load_parameters(file, cast_dtype=True, dtype_source="saved")
    assert net[1].weight.data().dtype == np.float32


def test_files_by_full_names(tmp_path):
    def named(prefix):
        net = nn.HybridSequential(prefix)
        with net.name_scope():
            net.add(nn.Dense(2, in_units=2))
        return net

    old = named("old_")
    old.initialize()
    old.collect_params().save(tmp_path / "short", strip_prefix="old_")
    first, second = named("first_"), named("second_")
    first.load_parameters(tmp_path / "short")
    second.collect_params().load(tmp_path / "short", restore_prefix="second_")
    assert first[0].weight.data().tolist() == old[0].weight.data().tolist()
    assert second[0].weight.data().tolist() == old[0].weight.data().tolist()


def test_trained_weights_come_from_a_folder(tmp_path):
    with pytest.raises(FileNotFoundError, match="hosts no trained weights"):
        vision.mobilenet0_25(pretrained=True, root=tmp_path)
    saved = vision.mobilenet0_25(classes=2)
    saved.initialize()
    y = saved(x := noise(1, 3, 32, 32))
    saved.save_parameters(tmp_path / "mobilenet0.25-0a1b2c3d.params")
    assert_array_equal(vision.mobilenet0_25(True, root=tmp_path, classes=2)(x), y)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda net: pickle.loads(pickle.dumps(net))])
def test_a_copy_of_a_network_has_its_own_parameters(duplicate):
    net, x = ready(nn.Dense(2)), noise(3, 2)
    net.hybridize()
    y = net(x)
    other = duplicate(net)
    net[0].weight.set_data(np.zeros((2, 2)))
    with autograd.record():
        z = other(x)
    z.backward()
    assert_allclose(z, y, atol=1e-6)
    assert other[0].bias.grad().tolist() == [3, 3]


def test_a_network_is_freed_without_a_collection():
    net = ready(nn.Dense(2, "relu"))
    net.hybridize()
    net(noise(1, 2))
    references = weakref.ref(net), weakref.ref(net[0].weight)
    del net
    assert [reference() for reference in references] == [None, None]


def test_half_precision_keeps_batch_statistics_in_float32():
    net = ready(nn.Dense(2), nn.BatchNorm())
    net.cast("float16")
    assert net(noise(3, 2)).dtype == net[0].weight.data().dtype == np.float16
    assert net[1].running_var.data().dtype == np.float32


class Transformer(gluon.HybridBlock):
    def __init__(self):
        super().__init__()
        self.runs = 0
        self.qkv, self.norm = nn.Dense(24, flatten=False), nn.LayerNorm()
        self.mlp = nn.HybridSequential()
        self.mlp.add(nn.Dense(16, "relu", flatten=False), nn.Dense(8, flatten=False))

    def forward(self, x):
        self.runs += 1
        batch, length, _ = x.shape
        q, k, v = self.qkv(x).reshape(batch, length, 3, 2, 4).transpose(2, 0, 3, 1, 4)
        mixed = npx.attention(q, k, v, causal=True).swapaxes(1, 2).reshape(x.shape)
        x = self.norm(x + mixed)
        return x + self.mlp(x)


def outcome(net, x):
    with autograd.record():
        y = net(x)
    y.backward(np.sin(y))
    gradients = [own.grad() for own in net.collect_params().values() if own.grad_req != "null"]
    return np.concatenate([net(x), y, *gradients], axis=None)


def assert_same_as_eager(net, x):
    eager = copy.deepcopy(net)
    eager.hybridize(False)
    assert_allclose(outcome(net, x), outcome(eager, x), atol=1e-4, rtol=1e-4)


def test_one_trace_in_each_mode_serves_all_lengths_and_batches():
    net = Transformer()
    net.initialize(init.Xavier())
    net.hybridize(static_alloc=True)
    net(noise(2, 4, 8))
    for batch in 2, 3:
        for length in 3, 5, 8, 13, 21:
            assert_same_as_eager(net, noise(batch, length, 8))
    assert net.runs == 2


def reload(net, folder):
    net.save_parameters(folder / "net")
    net.initialize(force_reinit=True)
    net(noise(2, 3, 8))
    net.load_parameters(folder / "net")


def grow(net, folder):
    net.mlp.add(nn.Activation("tanh"))


def replace(net, folder):
    net.norm = nn.Identity()


@pytest.mark.parametrize(
    "change",
    [
        lambda net, _: net.qkv.weight.set_data(noise(24, 8)),
        lambda net, _: net.cast("float64"),
        lambda net, _: net.initialize(init.Normal(0.3), force_reinit=True),
        lambda net, _: net.mlp.setattr("grad_req", "null"),
        reload,
        grow,
        replace,
    ],
)
def test_a_hybridized_block_follows_changes(change, tmp_path):
    net, x = Transformer(), noise(2, 3, 8)
    net.initialize(init.Xavier())
    net.hybridize()
    outcome(net, x)
    change(net, tmp_path)
    assert_same_as_eager(net, x)


def test_a_hybridized_block_follows_the_mode():
    net, x = ready(nn.BatchNorm(momentum=0.5), nn.Dropout(0.5)), noise(64, 8) + 4
    net.hybridize()
    assert_allclose(net(x), x, rtol=1e-4)
    with autograd.train_mode():
        first, second = net(x), net(x)
    assert 0.3 < (first == 0).mean() < 0.7
    assert ((first == 0) != (second == 0)).any()
    assert_allclose(net[0].running_mean.data(), 0.75 * x.mean(0), rtol=1e-5)
    assert net(x).all()


def test_zoneout_keeps_earlier_outputs_when_hybridized():
    cell = rnn.HybridSequentialRNNCell()
    cell.add(rnn.DropoutCell(0.1), rnn.ZoneoutCell(rnn.RNNCell(50), zoneout_outputs=0.5))
    cell.initialize()
    cell.hybridize()
    with autograd.train_mode():
        first, states = cell(noise(8, 3), cell.begin_state(8))
        second, _ = cell(noise(8, 3), states)
    assert 0.3 < (first == second).mean() < 0.7


def test_recurrent_layers_stop_at_each_length():
    layer, x = rnn.LSTM(4, projection_size=2, use_sequence_length=True), noise(5, 2, 3)
    layer.initialize()
    outputs, (state, cell) = layer(x, layer.begin_state(2), np.array([5, 3]))
    assert (outputs.shape, cell.shape) == ((5, 2, 2), (1, 2, 4))
    assert_array_equal(state[0, 1], outputs[2, 1])
    assert not outputs[3:, 1].any()


def test_losses_at_their_extremes():
    logits = np.array([[-100.0], [0.0], [100.0]], "float32")
    logits.attach_grad()
    with autograd.record():
        error = gluon.loss.SigmoidBCELoss()(logits, np.ones(3))
    error.backward()
    assert_allclose(error, [100, numpy.log(2), 0], atol=1e-6)
    assert_allclose(logits.grad[:, 0], [-1, -0.5, 0], atol=1e-6)
    assert gluon.loss.CTCLoss()(noise(1, 2, 3), np.array([[0, 0]])).item() == numpy.inf
    full = gluon.loss.PoissonNLLLoss(compute_full=True)(np.zeros(2), np.array([0, 10]))
    assert_allclose(full, 1 + numpy.log(3628800) / 2, rtol=1e-3)
    with pytest.raises(IndexError):
        gluon.loss.SoftmaxCELoss()(noise(1, 3), np.array([3]))
    with pytest.raises(IndexError):
        gluon.loss.CTCLoss()(noise(1, 4, 3), np.array([[2]]))


def test_a_hybridized_block_that_needs_values_runs_eagerly():
    net = nn.HybridLambda(lambda F, x: x[x > 0])
    net.hybridize()
    with pytest.warns(UserWarning, match="not hybridized"):
        assert net(np.array([1, -1])).tolist() == [1]
    assert net(np.array([1, 2])).tolist() == [1, 2]


class Scaled(gluon.HybridBlock):
    def __init__(self, combine):
        super().__init__()
        self.combine = combine
        self.weight = gluon.Parameter(shape=(5, -1), allow_deferred_init=True)
        self.gain = gluon.Parameter(shape=(-1,), allow_deferred_init=True)

    def hybrid_forward(self, F, x, weight, gain):
        return self.combine(x, weight, gain)


@pytest.mark.parametrize("is_hybridized", [False, True])
def test_hybrid_forward_takes_the_only_extents_that_fit(is_hybridized):
    block = Scaled(lambda x, weight, gain: npx.fully_connected(x * gain, weight))
    block.initialize()
    block.hybridize(is_hybridized)
    with autograd.record():
        output = block(np.ones((2, 3, 4), "float32"))
    output.backward()
    assert (block.weight.shape, block.gain.shape) == ((5, 12), (4,))
    assert (block.weight.grad() != 0).all()
    assert block(np.ones((7, 3, 4), "float32")).shape == (7, 5)


def test_extents_that_are_not_decided_are_not_guessed():
    block = Scaled(lambda x, weight, gain: x * weight.sum() * gain)
    block.initialize()
    with pytest.raises(gluon.DeferredInitializationError, match="infer_shape"):
        block(np.ones((2, 3, 4)))
