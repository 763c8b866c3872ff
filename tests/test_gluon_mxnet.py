"""Gluon against MXNet 1.9.1, which gave the values in `data/gluon` for these same cases.

An array is summed up by its shape and by its product with fixed noise. SELU, and NAG with decay,
are left to the operator table, since MXNet gets them wrong.
"""

import hashlib
import json
from pathlib import Path

import numpy
import pytest
from arrax import autograd, gluon, init, lr_scheduler, np
from arrax.gluon import loss, metric, nn, rnn
from arrax.gluon.model_zoo import vision

DATA = Path(__file__).with_name("data") / "gluon"


def array(values):
    return np.array(numpy.asarray(values, "float32"), dtype="float32")


def raw_noise(shape, seed):
    return numpy.resize(numpy.random.RandomState(seed).randn(10007).astype("float32"), shape)


def noise(*shape, seed=1):
    return array(raw_noise(shape, seed))


def chances(*shape):
    return array(numpy.random.RandomState(2).dirichlet(numpy.ones(shape[-1]), shape[:-1]))


def signs(*shape):
    return array(numpy.sign(raw_noise(shape, 3)))


def stack(*cells):
    stacked = rnn.SequentialRNNCell()
    for cell in cells:
        stacked.add(cell)
    return stacked


def evaluate(source, **names):
    modules = {"init": init, "lr_scheduler": lr_scheduler, "metric": metric, "loss": loss}
    return eval(source, {**globals(), **modules, "nn": nn, **names})


def leaves(tree):
    return [x for part in tree for x in leaves(part)] if isinstance(tree, list | tuple) else [tree]


def digest(tree):
    values = [x.asnumpy().astype("float64") for x in leaves(tree)]
    return [n for x in values for n in (*x.shape, float((x * raw_noise(x.shape, 4)).sum()))]


def set_parameters(net):
    for seed, (name, parameter) in enumerate(sorted(net._collect_params_with_prefix().items())):
        values = raw_noise(parameter.shape, seed) * (2 / numpy.prod(parameter.shape[1:])) ** 0.5
        is_scale = name.endswith(("var", "gamma"))
        parameter.set_data(array(abs(values) / 4 + 0.6 if is_scale else values * 0.7))


def block(source, shape, call="net(x)", is_hybrid=False):
    """Outputs in both modes, all gradients, and the parameters with their names in a file."""
    net, x = evaluate(source), noise(*shape, seed=0)
    net.initialize()
    net.hybridize(is_hybrid)
    evaluate(call, net=net, x=x)
    set_parameters(net)
    x.attach_grad()
    with autograd.record():
        outputs = leaves(evaluate(call, net=net, x=x))
        total = sum((y * noise(*y.shape)).sum() for y in outputs)
    total.backward()
    parameters = sorted(net._collect_params_with_prefix().items())
    gradients = [own.grad() for _, own in parameters if own.grad_req != "null"]
    arrays = [outputs, x.grad, gradients, evaluate(call, net=net, x=x)]
    return [" ".join(name for name, _ in parameters), *digest(arrays)]


def training(name, options):
    net = nn.Dense(2, in_units=3)
    net.initialize()
    set_parameters(net)
    # MXNet's AdaDelta has no rate to scale.
    net.bias.lr_mult, net.weight.wd_mult = 1 if name == "adadelta" else 2, 0.5
    trainer = gluon.Trainer(net.collect_params(), name, evaluate(f"dict({options})"))
    for step in range(5):
        with autograd.record():
            error = loss.L2Loss()(net(noise(4, 3, seed=step)), noise(4, 2))
        error.backward()
        trainer.step(4)
    return digest([net.weight.data(), net.bias.data()])


def schedule(source):
    return list(map(evaluate(f"lr_scheduler.{source}"), range(12)))


def measure(source, classes):
    own = evaluate(f"metric.{source}")
    for size in 9, 14:
        labels = numpy.random.RandomState(size).randint(classes or 9, size=size)
        own.update([array(labels)], [chances(size, classes) if classes else noise(size)])
    return [item for name, value in own.get_name_value() for item in (name, float(value))]


def first_values(source, shape):
    parameter = gluon.Parameter("w", shape=shape)
    parameter.initialize(evaluate(f"init.{source}"))
    return digest(parameter.data())


def network(name, size=0):
    """A hash of the names of all parameters, and perhaps the output for an image."""
    net = vision.get_model(name, classes=8, prefix="net_")
    parameters = net._collect_params_with_prefix()
    names = [f"{key} {own.name} {own.grad_req}" for key, own in parameters.items()]
    found = [hashlib.sha1(" ".join(names).encode()).hexdigest()[:12]]
    if size:
        net.initialize(init.Zero())
        net(noise(1, 3, size, size))
        set_parameters(net)
        found += net(noise(1, 3, size, size)).asnumpy()[0].tolist()
    return found


SEQUENCE, IMAGE, VOLUME, STEPS = (2, 4, 7), (2, 4, 7, 6), (2, 4, 5, 4, 3), (4, 4, 5)
LAYERS = [
    ("nn.Dense(3, 'tanh')", IMAGE),
    ("nn.Dense(3, flatten=False, use_bias=False)", IMAGE),
    ("nn.Conv1D(4, 3, 2, 1, groups=2)", SEQUENCE),
    ("nn.Conv2D(6, (3, 2), (2, 1), (1, 0), (1, 2), 2, activation='relu')", IMAGE),
    ("nn.Conv3D(2, 2)", VOLUME),
    ("nn.Conv1DTranspose(3, 3, 2, 1, 1)", SEQUENCE),
    ("nn.Conv2DTranspose(6, 3, 2, 1, 1, groups=2, in_channels=4)", IMAGE),
    ("nn.Conv3DTranspose(2, 2, use_bias=False)", VOLUME),
    ("nn.MaxPool1D(3, 2, 1)", SEQUENCE),
    ("nn.MaxPool2D(ceil_mode=True)", IMAGE),
    ("nn.MaxPool2D(layout='NHWC')", IMAGE),
    ("nn.MaxPool3D()", VOLUME),
    ("nn.AvgPool1D(3, 2, 1, count_include_pad=False)", SEQUENCE),
    ("nn.AvgPool2D(3, 2, 1, True)", IMAGE),
    ("nn.GlobalAvgPool2D()", IMAGE),
    ("nn.GlobalMaxPool1D()", SEQUENCE),
    ("nn.BatchNorm()", IMAGE),
    ("nn.BatchNorm(axis=-1, scale=False, center=False, momentum=0.5)", IMAGE),
    ("nn.BatchNorm(use_global_stats=True)", IMAGE),
    ("nn.LayerNorm()", IMAGE),
    ("nn.LayerNorm(1, scale=False)", IMAGE),
    ("nn.GroupNorm(2)", IMAGE),
    ("nn.InstanceNorm()", IMAGE),
    ("nn.InstanceNorm(axis=3, scale=True)", IMAGE),
    ("nn.PReLU(in_channels=4)", IMAGE),
    ("nn.ELU(0.3)", IMAGE),
    ("nn.GELU()", IMAGE),
    ("nn.Swish(2.0)", IMAGE),
    ("nn.LeakyReLU(0.2)", IMAGE),
    ("nn.Flatten()", IMAGE),
    ("nn.ReflectionPad2D(2)", IMAGE),
]
RECURRENT = [
    (f"rnn.{source}", STEPS, call)
    for source in ["RNN(3)", "RNN(3, 2, 'tanh', 'NTC')", "GRU(3, 2)", "LSTM(3, 2, 'NTC', 0, True)"]
    for call in ["net(x)", "net(x, [noise(*info['shape']) for info in net.state_info(4)])"]
]
CELLS = [
    (source, STEPS, f"net.unroll(4, x, {options})")
    for source in [
        "rnn.RNNCell(3)",
        "rnn.GRUCell(3)",
        "rnn.LSTMCell(3, activation='relu')",
        "rnn.ResidualCell(rnn.GRUCell(5))",
        "rnn.ZoneoutCell(rnn.LSTMCell(3))",
        "stack(rnn.BidirectionalCell(rnn.GRUCell(2), rnn.RNNCell(3)), rnn.LSTMCell(3))",
    ]
    for options in ["", "None, 'TNC', True, array([2, 4, 1, 3])"]
]
LOSSES = [
    (f"loss.{source}", (3, 4), f"net({arguments})" + ".reshape(1)" * ("Poisson" in source))
    for source, arguments in [
        ("L2Loss()", "x, noise(12)"),
        ("L2Loss(3.0, 1)", "x, noise(12), noise(3, 1)"),
        ("L1Loss()", "x, noise(3, 4)"),
        ("HuberLoss(0.5)", "x, noise(3, 4)"),
        ("HingeLoss(2)", "x, signs(3, 4)"),
        ("SquaredHingeLoss()", "x, signs(3, 4)"),
        ("LogisticLoss()", "x, signs(3, 4)"),
        ("LogisticLoss(label_format='binary')", "x, (signs(3, 4) + 1) / 2"),
        ("SigmoidBCELoss()", "x, chances(3, 4)"),
        ("SigmoidBCELoss()", "x, chances(3, 4), noise(3, 1), chances(1, 4)"),
        ("SigmoidBCELoss(True)", "x * x / 9 + 0.1, chances(3, 4), None, chances(1, 4)"),
        ("SoftmaxCELoss()", "x, array([0, 3, 1])"),
        ("SoftmaxCELoss()", "x, array([[0], [3], [1]])"),
        ("SoftmaxCELoss(weight=2.0)", "x, array([0, 3, 1]), noise(3, 1)"),
        ("SoftmaxCELoss(0, batch_axis=1)", "x, array([0, 2, 1, 1])"),
        ("SoftmaxCELoss(1)", "x.reshape(3, 2, 2), array([[0, 1], [1, 1], [1, 0]])"),
        ("SoftmaxCELoss(sparse_label=False)", "x, chances(3, 4)"),
        ("KLDivLoss()", "x, chances(3, 4)"),
        ("KLDivLoss(False)", "x, chances(3, 4)"),
        ("TripletLoss()", "x, noise(3, 4), signs(3, 4)"),
        ("CosineEmbeddingLoss(margin=-0.5)", "x, noise(3, 4), array([1, -1, -1])"),
        ("SDMLLoss()", "x, noise(3, 4)"),
        ("PoissonNLLLoss()", "x, chances(3, 4) * 9"),
    ]
]
ALIGNMENTS = [
    ("loss.CTCLoss()", (3, 6, 4), "net(x, array([[0, 0, 1], [2, -1, -1], [1, 2, -1]]))"),
    (
        "loss.CTCLoss('TNC', 'TN')",
        (6, 2, 4),
        "net(x, array([[0, 2], [2, 0], [2, 1]]), array([6, 4]), array([3, 1]))",
    ),
]
BLOCKS = LAYERS + RECURRENT + CELLS + LOSSES + ALIGNMENTS
CASES = {
    block: BLOCKS,
    training: [
        ("sgd", "rescale_grad=3.0"),
        ("sgd", "learning_rate=0.1, momentum=0.9, wd=0.1, clip_gradient=0.3"),
        ("sgd", "learning_rate=0.3, lr_scheduler=lr_scheduler.FactorScheduler(2, 0.5)"),
        ("nag", "learning_rate=0.1, momentum=0.9"),
        ("adam", ""),
        ("adam", "learning_rate=0.1, wd=0.1, clip_gradient=0.3"),
        ("adagrad", "learning_rate=0.1, wd=0.1"),
        ("rmsprop", "wd=0.1, gamma1=0.8"),
        ("rmsprop", "learning_rate=0.1, centered=True, clip_weights=1"),
        ("adadelta", "wd=0.1, rho=0.8"),
    ],
    schedule: [
        ("FactorScheduler(3, 0.5, 0.02, 0.1)",),
        ("FactorScheduler(3, 0.5, warmup_steps=4, warmup_begin_lr=0.001)",),
        ("MultiFactorScheduler([2, 7], 0.5, warmup_steps=3, warmup_mode='constant')",),
        ("PolyScheduler(9, 0.1, 3, 0.01, 2)",),
        ("CosineScheduler(9, 0.1, 0.01, 2)",),
    ],
    measure: [
        *((source, 0) for source in ["MAE()", "MSE()", "RMSE()", "Loss()", "PearsonCorrelation()"]),
        ("PearsonCorrelation(average='micro')", 0),
        *((f"{kind}(average='{how}')", 2) for kind in ("F1", "MCC") for how in ("macro", "micro")),
        *((source, 4) for source in ["TopKAccuracy(2)", "PCC()", "Perplexity(1)"]),
        ("create(['acc', 'ce', 'nll_loss'])", 3),
    ],
    first_values: [
        *(("Bilinear()", (2, 1, size, size)) for size in (3, 4, 5, 6)),
        ("LSTMBias(2)", (8,)),
    ],
    network: [
        *((name,) for name in ["densenet161", "mobilenet1.0", "resnet152_v2", "vgg19"]),
        *((name, 33) for name in ["resnet18_v1", "resnet18_v2", "resnet50_v1", "resnet50_v2"]),
        *((name, 33) for name in ["mobilenet0.25", "mobilenetv2_0.75", "vgg11_bn"]),
        ("alexnet", 67),
        ("densenet121", 224),
        ("inceptionv3", 299),
        ("squeezenet1.0", 224),
        ("squeezenet1.1", 224),
    ],
}
CALLS = {f"{f.__name__}{case}": (f, case) for f, cases in CASES.items() for case in cases}


def close_to(values):
    return [x if isinstance(x, str) else pytest.approx(x, rel=2e-4, abs=2e-5) for x in values]


@pytest.fixture(scope="module")
def expected():
    return json.loads((DATA / "expected.json").read_text())


@pytest.mark.parametrize("call", CALLS)
def test_results_are_mxnets(call, expected):
    function, case = CALLS[call]
    assert function(*case) == close_to(expected[call])


@pytest.mark.parametrize("case", BLOCKS, ids=str)
def test_hybridized_results_are_mxnets(case, expected):
    found = block(*case, is_hybrid=True)
    assert found == close_to(expected[f"block{case}"])


def small_network():
    net = nn.HybridSequential()
    net.add(nn.Conv1D(3, 2), nn.BatchNorm(), rnn.LSTM(2, bidirectional=True), nn.Dense(2))
    return net


def test_a_file_from_mxnet_is_read_and_written_back(expected, tmp_path):
    net = small_network()
    net.load_parameters(DATA / "small_network.params")
    assert digest(net(noise(*SEQUENCE))) == close_to(expected["small_network"])
    net.save_parameters(tmp_path / "copy.params")
    assert (tmp_path / "copy.params").read_bytes() == (DATA / "small_network.params").read_bytes()
