"""The modules of `mxnet`, and what they say of names that they lack."""

import importlib
import subprocess
import sys

import pytest

import mxnet as mx

MODULES = """autograd base context error gluon.block gluon.contrib.nn gluon.data.dataloader
    gluon.data.vision.datasets gluon.data.vision.transforms gluon.loss gluon.model_zoo.vision
    gluon.nn gluon.parameter gluon.rnn gluon.utils image init initializer lr_scheduler metric nd
    nd.contrib nd.linalg nd.random nd.sparse ndarray.sparse np np.linalg np.random npx.image
    npx.random numpy.linalg numpy_extension optimizer random util"""


@pytest.mark.parametrize("name", MODULES.split())
def test_modules_can_be_imported(name):
    module = importlib.import_module(f"mxnet.{name}")
    assert module is eval(f"mx.{name}")
    assert all(hasattr(module, member) for member in module.__all__)


@pytest.mark.parametrize(
    ("source", "kind", "advice"),
    [
        ("mx.sym.Variable", AttributeError, "MXNet has mxnet.sym, .*HybridBlock"),
        ("mx.mod", AttributeError, "Trainer"),
        ("import mxnet.io", ImportError, "DataLoader"),
        ("from mxnet import symbol", ImportError, "HybridBlock"),
        ("from mxnet.optimizer import Ftrl", ImportError, "subclass"),
        ("from mxnet.gluon.data import RecordFileDataset", ImportError, "Dataset"),
        ("mx.nd.contrib.hawkesll", AttributeError, "npx"),
        ("mx.misspelt", AttributeError, "no attribute"),
    ],
)
def test_absent_names_come_with_advice(source, kind, advice):
    with pytest.raises(kind, match=advice):
        exec(source)


def test_use_np_switches_a_class_for_its_calls_only():
    @mx.use_np
    class Probe:
        def modes(self):
            return mx.is_np_shape(), mx.is_np_array()

    assert Probe().modes() == (True, True)
    assert not (mx.is_np_shape() or mx.is_np_array())


def test_gluon_keeps_its_own_arrays_until_mxnets_is_used():
    program = """
import arrax, mxnet as mx
def made():
    return type(arrax.gluon.data.batchify.Stack()([1.0]))
assert mx.nd.ones(2).sum() == 2 and made() is arrax.np.ndarray
assert mx.gluon.nn and made() is mx.nd.NDArray
"""
    subprocess.run([sys.executable, "-c", program], check=True)
