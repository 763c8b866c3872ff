"""The operator table on the GPU, against the CPU: values, errors, gradients and jit.

Without `--full` it takes a seeded slice of the rows, each in one dtype.
"""

import arrax
import numpy
import pytest
from agreement import GPU, assert_agrees
from arrax import np
from harness import leaves
from harness.expressions import ERRORS
from harness.gradients import noise
from harness.values import LAYOUTS, SIZES, Case, generator
from rows import ROWS


def pytest_generate_tests(metafunc):
    option = metafunc.config.getoption
    every = 1 if option("--full") else option("--every")
    rows = [row for row in ROWS if generator(row.name).integers(every) == option("--seed") % every]
    metafunc.parametrize("row", rows, ids=repr)


@pytest.fixture
def rng(row, request):
    return generator(row.name, "cases", request.config.getoption("--seed"))


def tolerance(row):
    """Each device may be off by the row's bound, and CUDA's functions by a little more."""
    return row.ulps and 2 * row.ulps + 4


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except ERRORS as error:
        return type(error)


def arrays(result):
    return [leaf for leaf in leaves(result) if isinstance(leaf, np.ndarray)]


def first_answered(row, dtypes, layout):
    cases = (Case(row, dtype, layout=layout) for dtype in dtypes)
    return next((it for it in cases if not isinstance(outcome(row.ours, *it.ours()), type)), None)


def test_values(row, rng, is_full):
    usual = first_answered(row, rng.permutation(row.dtypes).tolist(), "contiguous").dtype
    cases = [Case(row, usual, layout=layout) for layout in LAYOUTS]
    cases += [Case(row, usual, size) for size in SIZES if size != "large" or is_full]
    if is_full:
        cases += [Case(row, dtype, layout=rng.choice(list(LAYOUTS))) for dtype in row.dtypes]
    for case in cases:
        theirs, ours = case.ours(), case.ours(GPU)
        want = outcome(row.ours, *theirs)
        with GPU:
            if isinstance(want, type):
                assert outcome(row.ours, *ours) is want, case.label
            else:
                assert_agrees([row.ours(*ours), ours], [want, theirs], tolerance(row), case.label)


def test_gradient_and_jit(row, rng):
    """A jitted gradient is called three times, since the second call captures a graph."""
    wide = [dtype for dtype in ("float64", "complex128") if dtype in row.dtypes]
    case = first_answered(row, [*wide, *row.dtypes], rng.choice(list(LAYOUTS)))
    if not (case and row.inputs):
        pytest.skip("has no inputs to vary")
    varied = [at for at, dtype in enumerate(case.dtypes) if row.smooth and dtype in wide]

    def evaluate(bases):
        return arrays(row.ours(*case.viewed(np, [base.copy() for base in bases])))

    inexact = [result for result in evaluate(case.our_bases()) if result.dtype.kind in "fc"]
    weights = [numpy.asarray(noise(rng, result)) for result in inexact]

    def results_and_gradients(bases, weights):
        def smooth(*variables):
            replaced = dict(zip(varied, variables, strict=True))
            results = evaluate([replaced.get(at, base) for at, base in enumerate(bases)])
            return [result for result in results if result.dtype.kind in "fc"]

        pull = varied and weights and arrax.vjp(smooth, *[bases[at] for at in varied])[1]
        return evaluate(bases), pull(weights) if pull else []

    def run(function, device):
        pairs = zip(weights, inexact, strict=True)
        with device:
            return function(
                case.our_bases(device), [np.array(w, x.dtype, device=device) for w, x in pairs]
            )

    results, gradients = run(results_and_gradients, arrax.npx.cpu())
    for function in [results_and_gradients, *[arrax.jit(results_and_gradients)] * 3 * row.static]:
        got, found = run(function, GPU)
        assert_agrees(got, results, max(tolerance(row), 4), case.label)
        # A gradient that cancels to zero is left with the rounding errors of its terms, near 1.
        for ours, theirs in zip(arrays(found), arrays(gradients), strict=True):
            assert ours.device == GPU
            numpy.testing.assert_allclose(ours.asnumpy(), theirs.asnumpy(), rtol=1e-10, atol=1e-11)
