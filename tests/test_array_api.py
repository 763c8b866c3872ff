"""The Array API standard's entry points, and libraries that are written against them."""

import os
import subprocess
import sys
import textwrap

import pytest
from arrax import np


def test_the_namespace():
    x = np.zeros(1)
    assert x.__array_namespace__() is x.__array_namespace__(api_version="2025.12") is np
    assert np.__array_api_version__ == "2025.12"
    with pytest.raises(ValueError, match=r"2020\.01"):
        x.__array_namespace__(api_version="2020.01")


def test_inspection():
    info = np.__array_namespace_info__()
    assert info.default_device() == np.zeros(1).device in info.devices()
    assert info.default_dtypes()["real floating"] == np.zeros(1).dtype
    assert info.dtypes(kind=("bool", "complex floating")) == {
        "bool": np.bool,
        "complex64": np.complex64,
        "complex128": np.complex128,
    }
    rank = info.capabilities()["max dimensions"]
    with pytest.raises(ValueError, match=str(rank + 1)):
        np.expand_dims(np.zeros((1,) * rank), 0)


def test_where_the_standard_differs_from_numpy():
    assert not np.signbit(np.expm1(complex(-0.0, 0.0)).real)
    assert not np.eye(2, k=-(10**30)).any()
    assert type(np.finfo(np.float32).eps) is float


def run_with_dispatch(program):
    """SciPy reads its switch once, on import, so the program gets a process of its own."""
    prelude = "import numpy\nfrom arrax import np\n"
    prelude += "data = numpy.random.default_rng(0).normal(size=(40, 4))\n"
    environment = os.environ | {"SCIPY_ARRAY_API": "1"}
    command = [sys.executable, "-c", prelude + textwrap.dedent(program)]
    subprocess.run(command, env=environment, check=True)


def test_scipy():
    pytest.importorskip("scipy", "1.16")
    run_with_dispatch("""
        from scipy import cluster, fft, special, stats

        for function in (cluster.vq.whiten, fft.rfft, special.logsumexp, stats.zscore, stats.skew):
            result = function(np.asarray(data))
            assert isinstance(result, np.ndarray), function
            numpy.testing.assert_allclose(result, function(data))
    """)


def test_scikit_learn():
    pytest.importorskip("sklearn", "1.8")
    run_with_dispatch("""
        import sklearn
        from sklearn import decomposition, discriminant_analysis, linear_model, preprocessing

        sklearn.set_config(array_api_dispatch=True)
        labels = (data[:, 0] > 0).astype(int)
        for model, method in [
            (discriminant_analysis.LinearDiscriminantAnalysis(), "predict_proba"),
            (decomposition.PCA(2, svd_solver="full"), "transform"),
            (linear_model.Ridge(solver="svd"), "predict"),
            (preprocessing.MinMaxScaler(), "transform"),
            (preprocessing.StandardScaler(), "transform"),
        ]:
            expected = getattr(model.fit(data, labels), method)(data)
            x = np.asarray(data)
            result = getattr(model.fit(x, np.asarray(labels)), method)(x)
            assert isinstance(result, np.ndarray), model
            numpy.testing.assert_allclose(result, expected, atol=1e-12)
    """)
