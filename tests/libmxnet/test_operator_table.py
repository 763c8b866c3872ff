import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from .binding import LibraryError
from .cases import CASES, Case, M, T, V, floats, ints
from .record import EXPECTED

RECORDED = dict(map(json.loads, EXPECTED.read_text().splitlines()))


@pytest.mark.parametrize("case", CASES, ids=str)
def test_results_states_and_gradients_are_mxnets(library, case):
    for ours, (dtype, shape, values) in zip(library.trial(case), RECORDED[str(case)], strict=True):
        assert (ours.dtype.name, list(ours.shape)) == (dtype, shape)
        assert_allclose(ours.ravel(), values, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "inputs", "parameters", "expected"),
    [
        ("_npi_multiply_scalar", [ints([1, 3])], {"scalar": 2.5}, floats([2.5, 7.5])),
        ("_npi_less_scalar", [ints([1, 2])], {"scalar": 1.5}, np.array([True, False])),
        ("_npi_sqrt", [np.array([2], "uint8")], {}, np.sqrt(floats([2]))),
        ("_np_sum", [np.array([100, 100], "int8")], {}, np.array(200)),
        ("_npi_maximum", [ints([1, 4]), floats([2.5, 2.5])], {}, floats([2.5, 4])),
        ("_npi_add", [ints([1]), np.ones(1)], {}, np.array([2.0])),
        ("_npi_add_scalar", [np.array([1])], {"scalar": 2**53}, np.array([2**53 + 1])),
        ("_npi_triu", [M], {"k": 1}, np.triu(M, 1)),
        ("_npi_concatenate", [M, V], {"axis": None}, np.concatenate([M, V], None)),
        ("np.cumprod", [ints([[2, 3]])], {"axis": 1}, np.array([[2, 6]])),
        ("np.sort", [M], {"axis": None}, np.sort(M, None)),
        ("np.concatenate", [V, V], {}, np.tile(V, 2)),
        ("np.zeros", [], {"shape": 2}, floats([0, 0])),
        ("np.array_equal", [V, V], {}, np.array(True)),
        ("np.linalg.matrix_power", [ints([[2]])], {"n": 3}, ints([[8]])),
        ("npx.logsumexp", [floats([0])], {}, floats(0)),
    ],
)
def test_what_mxnet_gets_wrong_or_lacks(library, name, inputs, parameters, expected):
    assert_array_equal(library.run(name, *inputs, **parameters)[0], expected, strict=True)


@pytest.mark.parametrize(
    ("key", "spellings", "expected"),
    [
        ("axis", ["(1)", "(1,)", "[1]", "1", "-1", "( 1 )", "(1L,)"], M.max(1)),
        ("axis", ["None", "(0, 1)", "[0,1]"], M.max()),
        ("axis", ["()"], M),
        ("keepdims", ["True", "true", "1"], M.max(keepdims=True)),
        ("keepdims", ["False", "false", "0"], M.max()),
        ("initial", ["2.0E1", "20", "2e+01"], floats(20)),
        ("initial", ["Infinity", "inf"], floats(np.inf)),
        ("initial", ["NaN"], floats(np.nan)),
        ("initial", ["-Infinity"], M.max()),
        ("__lr_mult__", ["anything"], M.max()),
    ],
)
def test_spellings(library, key, spellings, expected):
    for text in spellings:
        assert_array_equal(library.run("_np_max", M, **{key: text})[0], expected, strict=True)


@pytest.mark.parametrize(
    ("name", "inputs", "parameters", "message"),
    [
        ("_np_sum", [M], {"axes": 0}, "no parameter `axes`"),
        ("_np_sum", [M], {"axis": "(0"}, "not closed"),
        ("_np_sum", [M], {"axis": "(" * 10**5 + ")" * 10**5}, "nest more than 8"),
        ("_np_sum", [M], {"axis": "0" * 2**21}, "2097152 bytes"),
        ("_np_sum", [M, M], {}, "2 arrays were given"),
        ("Activation", [M], {}, "`act_type` is missing"),
        ("FullyConnected", [M, M], {"num_hidden": 2}, '"bias"'),
        ("Reshape", [M], {"shape": (0, 0, 0)}, r"\(0, 0, 0\) do not fit shape \(2, 3\)"),
        ("Reshape", [M], {"shape": (-4, 0, -1, 0)}, "do not fit"),
        ("split", [np.ones((0, 2**40))], {"num_outputs": 2**40}, "more than 1048576"),
        ("pick", [M, floats([0, 3])], {}, "label 3"),
        ("SequenceLast", [T, floats([1, 0, 2])], {"use_sequence_length": True}, "length"),
        ("np.fft.fft", [np.ones(2)], {}, "has no code"),
        ("Nonesuch", [], {}, "no operator `Nonesuch`"),
    ],
)
def test_refusals(library, name, inputs, parameters, message):
    with pytest.raises(LibraryError, match=message):
        library.run(name, *inputs, **parameters)


def test_no_parameter_makes_an_operator_panic(library):
    hostile = ["-7", "0", str(2**63 - 1), str(-(2**63)), "()", f"({2**62}, 0)", "None", "nan", "é("]
    for case in {(case.name, len(case.inputs)): case for case in CASES}.values():
        inputs = [library.put(array) for array in case.inputs]
        for key in library.describe(case.name)[1][len(inputs) :]:
            for text in hostile:
                try:
                    library.invoke(case.name, inputs, case.parameters | {key: text})
                except LibraryError as error:
                    assert "a fault in arrax" not in str(error), (str(case), key, text)


def test_classic_operators_give_no_scalars_outside_numpy_mode(library):
    library.switch("MXSetIsNumpyShape", 0)
    try:
        shapes = [library.run(name, M @ M.T)[0].shape for name in ["_linalg_det", "_np_sum"]]
    finally:
        library.switch("MXSetIsNumpyShape", 2)
    assert shapes == [(1,), ()]


@pytest.mark.parametrize("name", ["Flatten", "transpose", "BlockGrad", "_np_squeeze", "np.real"])
def test_a_result_is_never_a_view(library, name):
    data = library.put(M)
    [result] = library.invoke(name, [data], {})
    library.invoke("_mul_scalar", [result], {"scalar": 0}, out=[result])
    assert_array_equal(library.take(data), M)


def test_outputs_take_only_what_fits(library):
    whole = library.put(ints([1, 2]))
    with pytest.raises(LibraryError, match="float32"):
        library.invoke("_npi_add_scalar", [whole], {"scalar": 0.5}, out=[whole])
    with pytest.raises(LibraryError, match="shape"):
        library.invoke("_npi_negative", [library.put(ints([1, 2, 3]))], {}, out=[whole])
    assert_array_equal(library.take(whole), [1, 2])
    library.invoke("_npi_copyto", [library.put(floats([3.5, -4.5]))], {}, out=[whole])
    assert_array_equal(library.take(whole), [3, -4])


def test_an_output_layer_can_take_a_gradient(library):
    plain, chained = (
        library.trial(Case("SoftmaxOutput", (M, floats([2, 0])), {"out_grad": is_chained}, 1))[1]
        for is_chained in [False, True]
    )
    assert_allclose(chained, plain * np.cos(np.arange(6)).reshape(2, 3), rtol=1e-5)


def test_sparse_operators(library):
    matrix = floats([[0, 2, 0], [0, 0, 0], [3, 0, 4]])
    [csr] = library.invoke("cast_storage", [library.put(matrix)], {"stype": "csr"})
    [rows] = library.invoke("dot", [csr, library.put(M.T)], {"transpose_a": True})
    [kept] = library.invoke("_sparse_retain", [rows, library.put(floats([1]))], {})
    assert_allclose(library.take(kept), matrix.T @ M.T * [[0], [1], [0]])


def test_adagrad_takes_dense_arrays(library):
    [weight] = library.run("_sparse_adagrad_update", V, V * 2, V * 0, lr=0.5)
    assert_allclose(weight, V - 0.5 * np.sign(V), rtol=1e-5)


MANY, TWO = {"shape": 4000}, floats([2])


@pytest.mark.parametrize(
    ("name", "inputs", "parameters", "dtype", "mean"),
    [
        ("_random_uniform", [], {"low": 2, "high": 4, **MANY}, "float32", 3),
        ("_random_normal", [], {"loc": 3, "dtype": None, **MANY}, "float32", 3),
        ("_random_gamma", [], {"alpha": 2, "beta": 3, **MANY}, "float32", 6),
        ("_random_exponential", [], {"lam": 4, **MANY}, "float32", 0.25),
        ("_random_poisson", [], {"lam": 4, **MANY}, "float32", 4),
        ("_random_negative_binomial", [], {"k": 2, "p": 0.25, **MANY}, "float32", 6),
        ("_random_randint", [], {"low": 1, "high": 4, **MANY}, "int32", 2),
        ("_random_uniform_like", [np.zeros(4000)], {}, "float64", 0.5),
        ("_random_normal_like", [np.zeros(4000)], {"loc": 3}, "float64", 3),
        ("_sample_uniform", [TWO, TWO * 2], MANY, "float32", 3),
        ("_sample_normal", [TWO, TWO], MANY, "float32", 2),
        ("_sample_gamma", [TWO, TWO + 1], MANY, "float32", 6),
        ("_sample_exponential", [TWO], MANY, "float32", 0.5),
        ("_sample_poisson", [TWO], MANY, "float32", 2),
        ("_sample_negative_binomial", [TWO, TWO / 8], MANY, "float32", 6),
        ("_sample_multinomial", [floats([[0, 0.25, 0.75]])], MANY, "int32", 1.75),
        ("_shuffle", [np.arange(4000.0)], {}, "float64", 2000),
        ("_npi_uniform", [TWO], {"low": None, "high": 4, "size": 4000}, "float32", 3),
        ("_npi_normal", [TWO], {"loc": 3, "size": 4000}, "float32", 3),
        ("_npi_gamma", [], {"shape": 2, "scale": 3, "size": 4000}, "float32", 6),
        ("_npi_gumbel", [], {"loc": 3, "scale": 1, "size": 4000}, "float32", 3.577),
        ("_npi_logistic", [], {"loc": 3, "scale": 1, "size": 4000}, "float32", 3),
        ("_npi_exponential", [], {"scale": 2, "size": 4000}, "float32", 2),
        ("_npi_rayleigh", [], {"scale": 2, "size": 4000}, "float32", 2.507),
        ("_npi_pareto", [], {"a": 5, "size": 4000}, "float32", 0.25),
        ("_npi_weibull", [], {"a": 1, "size": 4000}, "float32", 1),
        ("_npi_multinomial", [floats([0.5, 0.5])], {"n": 6, "size": 2000}, "int64", 3),
    ],
)
def test_samplers(library, name, inputs, parameters, dtype, mean):
    library.call("MXRandomSeed", 1)
    [draws] = library.run(name, *inputs, **parameters)
    assert (draws.dtype, draws.size) == (dtype, 4000)
    assert draws.std() > 0
    assert draws.mean() == pytest.approx(mean, rel=0.06)


def test_listed_names_stay_apart_without_their_prefixes(library):
    operators = {}
    for name in library.names():
        key = name
        for prefix in ["_contrib_", "_linalg_", "_sparse_", "_image_", "_random_"]:
            key = key.removeprefix(prefix)
        handle = library.operator(name).value
        assert operators.setdefault(key, handle) == handle, name
    assert {"adagrad_update", "inverse", "MultiBoxPrior", "np.roll"} <= operators.keys()
