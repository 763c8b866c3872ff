"""The trainer, its optimizers, and runs that are saved and resumed."""

import subprocess
import sys

import arrax
import numpy
import pytest
from arrax import autograd, gluon, init, lr_scheduler, np, npx, optimizer
from arrax.gluon import nn
from numpy.testing import assert_allclose, assert_array_equal


def ones(*shape, **options):
    parameter = gluon.Parameter(shape=shape, init="ones", **options)
    parameter.initialize()
    return parameter


def descend(*parameters):
    """Leaves each a gradient of ones."""
    with autograd.record():
        total = sum(parameter.data().sum() for parameter in parameters)
    total.backward()


def test_a_stale_gradient_stops_the_whole_step():
    used, unused = ones(1), ones(1, name="spare")
    trainer = gluon.Trainer([used, unused], "sgd", {"learning_rate": 1})
    descend(used, unused)
    trainer.step(4)
    descend(used)
    unused.grad()[:] *= 2
    with pytest.raises(UserWarning, match="has not reached spare"):
        trainer.step(4)
    assert used.data() == unused.data() == 0.75
    trainer.step(4, ignore_stale_grad=True)
    assert (used.data(), unused.data()) == (0.5, 0.75)


def test_a_jitted_backward_pass_freshens_gradients_in_every_call():
    weight = ones(1)
    trainer, step = gluon.Trainer([weight], "sgd", {"learning_rate": 1}), arrax.jit(descend)
    for _ in range(3):
        step(weight)
        trainer.step(1)
    assert weight.data() == -2
    with pytest.raises(RuntimeError, match="outside jit"):
        arrax.jit(trainer.step)(1)


def test_gradients_add_up_and_parameters_freeze():
    weight = ones(2, grad_req="add")
    trainer = gluon.Trainer([weight, weight], "sgd", {"learning_rate": 1})
    descend(weight), descend(weight)
    trainer.step(1)
    weight.zero_grad()
    assert (weight.data().tolist(), weight.grad().tolist()) == ([-1, -1], [0, 0])
    weight.grad_req = "null"
    trainer.step(1)
    weight.grad_req = "write"
    trainer.set_learning_rate(3)
    descend(weight)
    trainer.step(1)
    assert weight.data().tolist() == [-4, -4]


@pytest.mark.parametrize("is_hybrid", [False, True])
def test_two_devices_train_as_one(is_hybrid):
    x, weights = np.random.normal(size=(7, 3)), []
    for devices in [npx.cpu(0)], [npx.cpu(0), npx.cpu(1)]:
        net = nn.Dense(2)
        net.initialize(init.Constant(0.5), ctx=devices)
        net.hybridize(is_hybrid)
        trainer = gluon.Trainer(net.collect_params(), "adam", {"learning_rate": 0.1})
        for _ in range(3):
            parts = gluon.utils.split_and_load(x, devices, even_split=False)
            with autograd.record():
                errors = [np.square(net(part) - 1) for part in parts]
            autograd.backward(errors)
            trainer.step(7)
        assert net.weight.list_ctx() == devices
        weights += [array.asnumpy() for array in net.weight.list_data()]
    assert_array_equal(weights[1], weights[2])
    assert_allclose(weights[0], weights[1], rtol=1e-5)


def test_gradients_can_be_changed_between_their_sum_and_the_update():
    weight, devices = ones(1), [npx.cpu(0), npx.cpu(1)]
    trainer = gluon.Trainer([weight], "sgd", {"learning_rate": 1, "momentum": 0.5})
    weight.reset_ctx(devices)
    with autograd.record():
        parts = [weight.data(devices[0]) * 2, weight.data(devices[1]) * 3]
    autograd.backward(parts)
    trainer.allreduce_grads()
    assert [gradient.item() for gradient in weight.list_grad()] == [5, 5]
    weight.grad(devices[0])[:] = 4
    trainer.update(1)
    assert [array.item() for array in weight.list_data()] == [-3, -3]


@pytest.mark.parametrize("dtype", ["float16", np.bfloat16])
def test_small_steps_count_with_multi_precision(dtype):
    weight = ones(1, dtype=dtype)
    trainer = gluon.Trainer([weight], "sgd", {"learning_rate": 2**-13, "multi_precision": True})
    for start in 1, 0.75:
        weight.set_data([start])
        for _ in range(64):
            descend(weight)
            trainer.step(1)
        assert weight.data().item() == start - 2**-7


def test_adamw_decays_apart_from_the_gradient():
    weight = ones(1, dtype="float64")
    trainer = gluon.Trainer([weight], "adamw", {"learning_rate": 0.1, "wd": 0.5})
    for _ in range(2):
        descend(weight)
        trainer.step(1)
    assert_allclose(weight.data(), [(1 * 0.95 - 0.1) * 0.95 - 0.1], rtol=1e-6)


@pytest.mark.parametrize("name", ["sgd", "adam", "adagrad"])
def test_a_sparse_gradient_updates_its_own_rows(name):
    layer = nn.Embedding(5, 2, sparse_grad=True)
    layer.initialize("ones")
    trainer = gluon.Trainer(layer.collect_params(), name, {"wd": 0.1})
    with autograd.record():
        y = layer(np.array([3.0, 1.0, 3.0]))
    y.backward()
    assert layer.weight.grad().stype == "row_sparse"
    assert gluon.utils.clip_global_norm([layer.weight.grad()], 1) == pytest.approx(10**0.5)
    trainer.step(1)
    assert (layer.weight.data()[:, 0] < 1).tolist() == [False, True, False, True, False]
    layer.zero_grad()
    assert layer.weight.grad().indices.size == 0


def test_an_optimizer_of_ones_own():
    @optimizer.register
    class Signs(optimizer.Optimizer):
        def update(self, index, weight, grad, state):
            self._update_count(index)
            weight -= self._get_lr(index) * np.sign(grad)

    weight = ones(1, lr_mult=2)
    descend(weight)
    gluon.Trainer([weight], "signs", {"learning_rate": 0.25}).step(100)
    assert weight.data() == 0.5


def test_bad_settings_are_refused():
    weights = [ones(1)]
    with pytest.raises(ValueError, match="no optimizer named 'lion'"):
        gluon.Trainer(weights, "lion")
    with pytest.raises(TypeError, match="momentun"):
        gluon.Trainer(weights, "sgd", {"momentun": 0.9})
    with pytest.raises(ValueError, match="dist_sync"):
        gluon.Trainer(weights, "sgd", kvstore="dist_sync")
    trainer = gluon.Trainer(weights, "sgd", {"lr_scheduler": lr_scheduler.CosineScheduler(5)})
    with pytest.raises(UserWarning, match="scheduler"):
        trainer.set_learning_rate(1)
    with pytest.raises(ValueError, match="batch_size"):
        trainer.step(0)


def test_clipping():
    arrays = [np.array([3.0]), np.array([[4.0]], "float32")]
    assert gluon.utils.clip_global_norm(arrays, 10) == 5
    assert gluon.utils.clip_global_norm(arrays, 1, check_isfinite=False) == 5
    assert_allclose(np.concatenate(arrays, axis=None), [0.6, 0.8], rtol=1e-6)
    with pytest.warns(UserWarning, match="nan"):
        gluon.utils.clip_global_norm([np.array([numpy.nan])], 1)
    with pytest.raises(ValueError, match="even_split"):
        gluon.utils.split_data(np.ones(5), 2)


def test_states_that_do_not_fit_are_refused(tmp_path):
    file = tmp_path / "states"
    gluon.Trainer([ones(2)], "adam", {"learning_rate": 5}).save_states(file)
    with pytest.raises(ValueError, match=r"is for Adam on 1 .* has SGD"):
        gluon.Trainer([ones(2)], "sgd").load_states(file)
    trainer = gluon.Trainer([ones(3)], "adam")
    with pytest.raises(ValueError, match=r"has one of float32 \(2,\)"):
        trainer.load_states(file)
    assert trainer.learning_rate == 0.001


RUN = """
import sys
from arrax import autograd, gluon, lr_scheduler, np
from arrax.gluon import nn

start, epochs, end = sys.argv[1:]
x = np.sin(np.arange(160.0)).reshape(40, 4)
loader = gluon.data.DataLoader(gluon.data.ArrayDataset(x, x.argmax(1)), 8, shuffle=True)
net = nn.HybridSequential()
net.add(nn.Dense(8, "relu"), nn.BatchNorm(), nn.Dropout(0.3), nn.Dense(4))
net.hybridize()
schedule = lr_scheduler.CosineScheduler(20, 0.05, warmup_steps=3)
trainer = gluon.Trainer(net.collect_params(), "adam", {"lr_scheduler": schedule})
if start:
    net.load_parameters(start + ".params")
    trainer.load_states(start + ".states")
else:
    np.random.seed(1)
    net.initialize()
for _ in range(int(epochs)):
    for data, label in loader:
        with autograd.record():
            loss = gluon.loss.SoftmaxCELoss()(net(data), label)
        loss.backward()
        trainer.step(8)
net.save_parameters(end + ".params")
trainer.save_states(end + ".states")
"""


def test_a_resumed_run_continues_bit_for_bit(tmp_path):
    for arguments in ["", "4", "whole"], ["", "2", "half"], ["half", "2", "resumed"]:
        subprocess.run([sys.executable, "-c", RUN, *arguments], cwd=tmp_path, check=True)
    for kind in "params", "states":
        whole, half, resumed = (
            (tmp_path / f"{name}.{kind}").read_bytes() for name in ("whole", "half", "resumed")
        )
        assert whole == resumed != half
