"""The Array API standard's entry points, and libraries that are written against them."""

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
    assert type(np.finfo(np.float32).eps) is float
