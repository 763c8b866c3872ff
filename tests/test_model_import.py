"""`SymbolBlock`: models that MXNet exported, and graphs that are old or damaged."""

import json
import os
import pickle
from pathlib import Path

import numpy
import pytest
from arrax import autograd, gluon, np, npx
from arrax.gluon import Symbol, SymbolBlock, nn
from harness.compare import check, leaves
from harness.real_mxnet import in_mxnet, needs_mxnet

FIXTURES = Path(os.environ.get("MXNET_FIXTURES", Path(__file__).parent / "data" / "mxnet"))
ZOO = [
    "alexnet",
    "inceptionv3",
    *(f"densenet{depth}" for depth in (121, 161, 169, 201)),
    *(f"mobilenet{kind}{width}" for kind in ("", "v2_") for width in (0.25, 0.5, 0.75, 1.0)),
    *(f"resnet{depth}_v{version}" for depth in (18, 34, 50, 101, 152) for version in (1, 2)),
    *(f"squeezenet{version}" for version in (1.0, 1.1)),
    *(f"vgg{depth}{kind}" for depth in (11, 13, 16, 19) for kind in ("", "_bn")),
]


def models_in(folder):
    return [path.name.removesuffix("-symbol.json") for path in sorted(folder.glob("*-symbol.json"))]


def load(name, folder=FIXTURES):
    """A model, its inputs, and the outputs that MXNet gave."""
    saved = numpy.load(folder / f"{name}.expected.npz")
    names = sorted(key for key in saved if key.startswith("data"))
    net = SymbolBlock.imports(folder / f"{name}-symbol.json", names, folder / f"{name}-0000.params")
    outputs = [saved[f"output{number}"] for number in range(len(saved) - len(names))]
    return net, [np.array(saved[key]) for key in names], outputs


def check_outputs(outputs, expected):
    for ours, theirs in zip(leaves(outputs), expected, strict=True):
        check(ours, theirs, "float32", rtol=1e-4, atol=1e-5)


def graph(*nodes, heads=None, **notes):
    """A graph of nodes `(op, name, input, ..., attributes)`, whose last one is the output."""

    def written(op, name, *rest):
        inputs = [[item, 0] for item in rest if isinstance(item, int)]
        attributes = next((item for item in rest if isinstance(item, dict)), {})
        return {"op": op, "name": name, "inputs": inputs, "attrs": attributes}

    attrs = {key: ["int", value] for key, value in notes.items()}
    heads = [[len(nodes) - 1, 0]] if heads is None else heads
    return json.dumps({"nodes": [written(*n) for n in nodes], "heads": heads, "attrs": attrs})


def classic():
    """A checkpoint as MXNet 0.8 wrote them."""
    old = json.loads(
        graph(
            *[("null", name) for name in ("data", "fc_weight", "fc_bias", "bn_gamma", "bn_beta")],
            ("FullyConnected", "fc", 0, 1, 2, {"num_hidden": "3"}),
            ("BatchNorm", "bn", 5, 3, 4),
            ("null", "softmax_label"),
            ("SoftmaxOutput", "softmax", 6, 7),
        )
    )
    for node in old["nodes"]:
        node.update(param=node.pop("attrs"), attr={"weight_lr_mult": "2"}, backward_source_id=-1)
    return Symbol(json.dumps(old))


@pytest.mark.parametrize("name", models_in(FIXTURES))
def test_a_model_gives_what_it_gave_in_mxnet(name, tmp_path):
    net, inputs, expected = load(name)
    check_outputs(net(*inputs), expected)
    net.hybridize()
    check_outputs(net(*inputs), expected)
    check_outputs(pickle.loads(pickle.dumps(net))(*inputs), expected)

    symbol_file, param_file = net.export(tmp_path / "again", 12)
    assert Path(param_file).name == "again-0012.params"
    assert set(npx.load(param_file)) == set(npx.load(FIXTURES / f"{name}-0000.params"))
    check_outputs(SymbolBlock.imports(symbol_file, net._input_names, param_file)(*inputs), expected)


@pytest.mark.parametrize("name", models_in(FIXTURES))
def test_the_shapes_of_weights_follow_from_the_first_input(name):
    saved, inputs, expected = load(name)
    net = SymbolBlock.imports(FIXTURES / f"{name}-symbol.json", saved._input_names)
    net.initialize()
    net.hybridize()
    assert [y.shape for y in leaves(net(*inputs))] == [y.shape for y in expected]
    for key, parameter in saved.collect_params().items():
        assert net.collect_params()[key].shape == parameter.shape


@needs_mxnet
@pytest.mark.parametrize("mode", ["classic", "numpy"])
def test_every_standard_layer_of_mxnet(mode, tmp_path, subtests):
    in_mxnet("layers", mode, tmp_path)
    for name in models_in(tmp_path):
        with subtests.test(name):
            net, inputs, expected = load(name, tmp_path)
            check_outputs(net(*inputs), expected)
            net.hybridize()
            check_outputs(net(*inputs), expected)
            shapes = dict(zip(net._input_names, (x.shape for x in inputs), strict=True))
            arguments, outputs, _ = net.symbol.infer_shape(**shapes)
            shapes |= {key: own.shape for key, own in net.collect_params().items()}
            assert arguments == [shapes[key] for key in net.symbol.list_arguments()]
            assert outputs == [y.shape for y in expected]


@needs_mxnet
@pytest.mark.parametrize("name", ZOO)
def test_the_vision_zoo(name, tmp_path, is_full):
    if not is_full and name != "mobilenetv2_0.25":
        pytest.skip("needs --full")
    in_mxnet("zoo", "classic", tmp_path, name)
    net, inputs, [expected] = load(name, tmp_path)
    (tmp_path / f"{name}-0000.params").unlink()
    check(net(*inputs), expected, "float32", atol=1e-4 * abs(expected).max())


@pytest.mark.parametrize("is_hybrid", [False, True])
def test_fine_tuning_under_a_new_last_layer(is_hybrid, tmp_path):
    whole, [x], _ = load("resnet_v2_narrow")
    net = nn.HybridSequential()
    net.add(whole.cut("resnetv20_flatten0_flatten0"), nn.Dense(2, prefix="resnetv20_conv0_"))
    net[1].initialize()
    net.hybridize(is_hybrid)
    before = {name: own.data().copy() for name, own in whole.collect_params().items()}
    trainer = gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": 0.02})
    losses = []
    for _ in range(4):
        with autograd.record():
            loss = gluon.loss.SoftmaxCrossEntropyLoss()(net(x), np.array([0, 1]))
        loss.backward()
        trainer.step(2)
        losses.append(float(loss.sum()))
    assert losses[-1] < losses[0]
    parameters = whole.collect_params()
    unchanged = {name for name in before if np.array_equal(before[name], parameters[name].data())}
    frozen = {"batchnorm0_gamma", "dense0_weight", "dense0_bias"}
    assert unchanged == {f"resnetv20_{name}" for name in frozen}

    net.save_parameters(tmp_path / "tuned.params")
    expected = net(x).asnumpy()
    net[1].weight.set_data(np.zeros(net[1].weight.shape))
    net.load_parameters(tmp_path / "tuned.params")
    symbol_file, param_file = net.export(tmp_path / "tuned", inputs=x[:1])
    check_outputs(SymbolBlock.imports(symbol_file, "data", param_file)(x), [expected])


def test_a_graph_from_before_states_were_listed():
    symbol = classic()
    weights = ["fc_weight", "fc_bias", "bn_gamma", "bn_beta"]
    assert symbol.list_arguments() == ["data", *weights, "softmax_label"]
    assert symbol.list_auxiliary_states() == ["bn_moving_mean", "bn_moving_var"]
    assert symbol.list_outputs() == ["softmax_output"]
    assert symbol.infer_shape(data=(4, 2, 5)) == (
        [(4, 2, 5), (3, 10), (3,), (3,), (3,), (4,)],
        [(4, 3)],
        [(3,), (3,)],
    )
    assert symbol.infer_shape()[1] == [None]
    assert Symbol(symbol.tojson()).list_inputs() == symbol.list_inputs()
    with pytest.raises(ValueError, match=r"node `fc`.*\(3, 9\)"):
        symbol.infer_shape(data=(4, 10), fc_weight=(3, 9))


def test_an_output_layer_trains_by_its_label_or_else_as_a_prediction():
    x, labels = np.arange(8.0).reshape(4, 2), np.array([0, 2, 1, 2], dtype="float32")
    labelled = SymbolBlock(classic(), ["data", "softmax_label"])
    plain = SymbolBlock(classic(), "data", labelled.collect_params())
    plain.initialize()
    beta = plain.collect_params()["bn_beta"]
    with autograd.record():
        chances = labelled(x, labels)
    chances.backward()
    expected = (chances - npx.one_hot(labels, 3)).sum(0)
    check(beta.grad(), expected, "float32", atol=1e-6)
    with autograd.record():
        loss = -np.log(npx.pick(plain(x), labels))
    loss.backward()
    check(beta.grad(), expected, "float32", atol=1e-5)


@pytest.mark.parametrize(("version", "expected"), [(904, [3]), (905, [0, 1])])
def test_the_last_axis_once_meant_all(version, expected):
    nodes = ("null", "x"), ("argmax", "best", 0, {"axis": "-1"})
    net = SymbolBlock(Symbol(graph(*nodes, mxnet_version=version)), "x")
    check(net(np.array([[1.0, 0.0], [2.0, 3.0]])), expected, "float32")


def test_a_first_state_takes_the_batch_size_of_what_it_meets():
    nodes = ("null", "x"), ("_ones", "state", {"shape": "(0, 2)"}), ("elemwise_add", "sum", 1, 0)
    net = SymbolBlock(Symbol(graph(*nodes)), "x")
    check(net(np.zeros((3, 2))), numpy.ones((3, 2)), "float32")
    with pytest.raises(ValueError, match="batch size of `state_output`"):
        net.cut("state")()


def test_internals_by_position_and_by_name():
    net, [x], [expected] = load("mlp")
    internals = net.symbol.get_internals()
    names = internals.list_outputs()
    assert names[:4] == ["data", "dense0_weight", "dense0_bias", "dense0_fwd_output"]
    assert internals[-2].list_outputs() == internals[names[-2]].list_outputs() == [names[-2]]
    same, logits = net.cut("data", names[-2])(x)
    check_outputs([same, npx.softmax(logits)], [x, expected])
    assert not np.shares_memory(same, x)
    with pytest.raises(ValueError, match=names[-1]):
        net.cut("dense")
    with pytest.raises(IndexError):
        internals[len(names)]


def test_the_states_of_a_recurrent_layer_have_mxnets_names():
    names = ["dense0_fwd_output", "lstm0_rnn0_state", "lstm0_rnn0_state_cell"]
    assert load("lstm")[0].symbol.list_outputs() == names


def test_an_embedding_with_a_sparse_gradient_can_be_trained():
    sizes = {"input_dim": "3", "output_dim": "1", "sparse_grad": "True"}
    net = SymbolBlock(Symbol(graph(X, ("null", "table"), ("Embedding", "rows", 0, 1, sizes))), "x")
    net.initialize()
    with autograd.record():
        rows = net(np.array([2, 0, 2]))
    rows.backward()
    check(net.collect_params()["table"].grad(), [[1], [0], [2]], "float32")


def test_missing_and_extra_weights(tmp_path):
    arrays = dict(npx.load(FIXTURES / "mlp-0000.params"))
    arrays["arg:spare"] = arrays.pop("arg:dense0_weight")
    npx.save(tmp_path / "odd.params", arrays)
    files = FIXTURES / "mlp-symbol.json", "data", tmp_path / "odd.params"
    with pytest.raises(ValueError, match="lacks dense0_weight"):
        SymbolBlock.imports(*files, ignore_extra=True)
    with pytest.raises(ValueError, match="has spare"):
        SymbolBlock.imports(*files, allow_missing=True)
    net = SymbolBlock.imports(*files, device="cpu:1", allow_missing=True, ignore_extra=True)
    net.collect_params()["dense0_weight"].initialize(device="cpu:1")
    assert net(np.ones((2, 7), device="cpu:1")).device == "cpu:1"
    with pytest.raises(ValueError, match=r"'image'.*'data'"):
        SymbolBlock.imports(files[0], "image")
    with pytest.raises(TypeError, match="'data'"):
        net(np.ones(2), np.ones(2))


X = ("null", "x")
FAULTS = {
    "not valid JSON": "{",
    "recursion limit": "[" * 100_000,
    "`nodes` is missing": "[]",
    "not supported: Bar, Foo$": graph(X, ("Foo", "a", 0), ("relu", "b", 1), ("Bar", "c", 2)),
    "node 1: `inputs` refers to node 2": graph(X, ("relu", "a", 2), X),
    "node 1: `inputs` refers to node 1": graph(X, ("relu", "a", 1)),
    r"\[-1,0\], which is not": graph(X, ("relu", "a", -1)),
    "`heads` refers to node 5": graph(X, heads=[[5, 0]]),
    "node `x` has no output 1": graph(X, heads=[[0, 1]]),
    "no outputs": graph(X, heads=[]),
    "a variable cannot have inputs": graph(X, ("null", "y", 0)),
    "node `a`.*weight.*given 1": graph(X, ("FullyConnected", "a", 0, {"num_hidden": "1"})),
    "given 2 inputs, but states 3": graph(X, ("Concat", "a", 0, 0, {"num_args": "3"})),
    "no parameter `slant`": graph(X, ("relu", "a", 0, {"slant": "1"})),
    "`axis` must be a string": graph(X, ("softmax", "a", 0, {"axis": 1})),
    r"more than \d+ results": graph(X, ("SliceChannel", "a", 0, {"num_outputs": str(2**60)})),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_damaged_graph_is_refused_with_its_name(fault, tmp_path):
    (tmp_path / "bad.json").write_text(FAULTS[fault])
    with pytest.raises(ValueError, match=f"bad.json: .*{fault}"):
        Symbol.load(tmp_path / "bad.json")


def test_a_deep_graph_needs_no_recursion():
    depth = 20_000
    symbol = Symbol(graph(X, *(("_plus_scalar", f"n{at}", at) for at in range(depth))))
    assert len(symbol.get_internals()) == depth + 1
    check(SymbolBlock(symbol, "x")(np.zeros(1)), [depth], "float32")


def test_a_graph_that_would_take_too_much_memory_is_refused():
    with pytest.raises(ValueError, match="more than 4194304 values"):
        Symbol('{"nodes": [' + "0," * 2**22 + "0]}")
    assert len(Symbol(graph(("null", 'a"' + "," * 2**22)))) == 1
    with pytest.raises(ValueError, match=r"names have more than \d+ bytes"):
        Symbol(graph(X, ("SliceChannel", "a" * 10_000, 0, {"num_outputs": "100000"})))


def test_inference_takes_no_time_for_each_step_or_neighbour():
    sizes = {"mode": "gru", "state_size": "3", "num_layers": "1", "state_outputs": "True"}
    nodes = X, ("null", "w"), ("null", "h"), ("RNN", "a", 0, 1, 2, sizes)
    recurrent = Symbol(graph(*nodes, heads=[[3, 0], [3, 1]]))
    assert recurrent.infer_shape(x=(2**40, 2, 1))[1] == [(2**40, 2, 3), (1, 2, 3)]
    local = Symbol(graph(X, ("LRN", "a", 0, {"nsize": str(2**28 + 1)})))
    assert local.infer_shape(x=(1, 2**28, 1))[1] == [(1, 2**28, 1)]


def test_no_output_shares_memory_with_an_input():
    nodes = X, ("transpose", "a", 0), ("BlockGrad", "b", 1), ("Flatten", "c", 2)
    x = np.ones((2, 3))
    outputs = SymbolBlock(Symbol(graph(*nodes)).get_internals(), "x")(x)
    assert len(outputs) == 4 and not any(np.shares_memory(x, output) for output in outputs)
