"""Every row of the operator table, against NumPy and against finite differences."""

import warnings

import arrax
import numpy
import pytest
from arrax import _ops, autograd, np
from harness import assert_same, leaves
from harness.expressions import ERRORS
from harness.gradients import Objective, inner, noise
from harness.values import LAYOUTS, SIZES, Case
from rows import ROWS


def each(rows):
    return pytest.mark.parametrize("row", rows, ids=repr)


def expectation(row, case):
    """NumPy's result, or the class of its error."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return (row.reference or row.call)(numpy, *case.theirs())
        except ERRORS as error:
            return next(kind for kind in ERRORS if isinstance(error, kind))


def agrees(row, case):
    """Compares with NumPy, and says whether there was a result to compare."""
    want = expectation(row, case)
    if not isinstance(want, type):
        assert_same(row.ours(*case.ours()), want, row.ulps, case.label)
        return True
    if not row.reference:
        try:
            row.ours(*case.ours())
        except want:
            return False
        pytest.fail(f"{case.label}: NumPy raises {want.__name__}")
    return False


@each(ROWS)
def test_values_in_every_dtype_and_layout(row):
    cases = [Case(row, dtype, layout=layout) for dtype in row.dtypes for layout in LAYOUTS]
    assert sum(agrees(row, case) for case in cases) > 0


@each(ROWS)
def test_values_at_every_size(row):
    dtypes = [row.dtypes[0], *{"float32", "int32"} & set(row.dtypes[1:])]
    cases = [
        Case(row, dtype, size, layout)
        for dtype in dtypes
        for size in SIZES
        for layout in ("contiguous", "transposed")
    ]
    assert sum(agrees(row, case) for case in cases) > 0


@each([row for row in ROWS if row.static and row.inputs])
def test_shapes_without_data(row):
    case = first_case(row)
    real, inferred = leaves(row.ours(*case.ours())), leaves(row.ours(*case.ours("meta")))
    for known, result in zip(real, inferred, strict=True):
        if isinstance(known, np.ndarray):
            assert (result.shape, result.dtype) == (known.shape, known.dtype)


def objectives(row, layouts):
    for dtype in {"float64", "complex128"} & set(row.dtypes):
        for layout in layouts:
            objective = Objective(row, dtype, layout)
            if objective.varied and not isinstance(expectation(row, objective.case), type):
                yield objective


def is_differentiable(row):
    try:
        return row.smooth and any(
            objective.results(*map(np.array, objective.point))
            for objective in objectives(row, ["contiguous"])
        )
    # The tests of values report it. A skip that got out from here would skip the whole table.
    except (Exception, pytest.skip.Exception):
        return False


DIFFERENTIABLE = list(filter(is_differentiable, ROWS))


def variables(arrays):
    copies = [np.array(array) for array in arrays]
    for copy in copies:
        copy.attach_grad()
    return copies


def recorded(function, arguments):
    """The value, tied to every argument so that one without influence gets zeros."""
    with autograd.record():
        return function(*arguments) + sum((0 * x).real.sum() for x in arguments)


@each(DIFFERENTIABLE)
def test_gradient(row):
    for objective in objectives(row, LAYOUTS):
        arguments = variables(objective.point)
        recorded(objective, arguments).backward()
        for change in objective.directions():
            predicted = float(inner([x.grad for x in arguments], change))
            measured = objective.difference(objective, change)
            assert predicted == pytest.approx(measured, rel=1e-5, abs=1e-6), objective.case.label


@each(DIFFERENTIABLE)
def test_second_derivative(row):
    for objective in objectives(row, ["contiguous", "reversed"]):
        probe = [sum(parts) for parts in zip(*objective.directions(), strict=True)]

        def squared(*arguments, objective=objective):
            # Squaring makes even a linear operator's gradient depend on its input.
            return objective(*arguments) ** 2

        def slope(*arguments, probe=probe, squared=squared):
            value = recorded(squared, arguments)
            with autograd.record():
                return inner(autograd.grad(value, arguments, create_graph=True), probe)

        arguments = variables(objective.point)
        recorded(slope, arguments).backward()
        for change in objective.directions():
            predicted = float(inner([x.grad for x in arguments], change))
            measured = objective.difference(lambda *xs, f=slope: f(*variables(xs)), change)
            assert predicted == pytest.approx(measured, rel=1e-4, abs=1e-4), objective.case.label


@each(DIFFERENTIABLE)
def test_forward_mode_agrees_with_reverse(row):
    """At second order too, where each mode also runs inside the other."""
    for objective in objectives(row, ["contiguous", "transposed"]):
        point = [np.array(x) for x in objective.point]
        change, probe = ([np.array(noise(objective.case.rng, x)) for x in point] for _ in range(2))

        def squared(arguments, objective=objective):
            return objective(*arguments) ** 2

        def forward(function, direction):
            return lambda arguments: arrax.jvp(function, [arguments], [direction])[1]

        def reverse(function, direction):
            return lambda arguments: inner(arrax.grad(function)(arguments), direction)

        modes = [forward, reverse]
        first = [float(mode(squared, change)(point)) for mode in modes]
        second = [float(a(b(squared, change), probe)(point)) for a in modes for b in modes]
        for values in (first, second):
            assert values == pytest.approx([values[-1]] * len(values), rel=1e-8, abs=1e-8)


def arrays(result):
    return [leaf for leaf in leaves(result) if isinstance(leaf, np.ndarray)]


def as_numpy(result):
    return [array.asnumpy() for array in arrays(result)]


def first_case(row, size="small", layout="contiguous"):
    cases = (Case(row, dtype, size, layout) for dtype in row.dtypes)
    return next((case for case in cases if not isinstance(expectation(row, case), type)), None)


STATIC = [row for row in ROWS if row.static and row.inputs]


@each(STATIC)
def test_vmap_agrees_with_a_loop(row):
    dtype = first_case(row).dtype
    members = [Case(row, dtype, seed=seed).our_bases() for seed in range(3)]

    def function(*inputs):
        return arrays(row.ours(*[x.copy() for x in inputs]))

    everything = range(len(row.inputs))
    for mapped in {tuple(everything), *[(position,) for position in everything]}:
        given = [[own[i] if i in mapped else members[0][i] for i in everything] for own in members]
        results = [as_numpy(function(*inputs)) for inputs in given]
        looped = [numpy.stack(parts) for parts in zip(*results, strict=True)]
        columns = enumerate(zip(*given, strict=True))
        stacked = [np.stack(xs, -1) if i in mapped else xs[0] for i, xs in columns]
        batched = arrax.vmap(function, [-1 if i in mapped else None for i in everything])
        assert_same(batched(*stacked), looped, max(row.ulps, 4), f"{row.name}: mapping {mapped}")


@each(STATIC)
def test_jit_agrees_with_eager(row):
    """One jitted function meets every size and layout, and must leave its inputs as eager does."""
    jitted = arrax.jit(lambda *inputs: arrays(row.ours(*inputs)))
    variants = [(size, "contiguous") for size in SIZES] + [("small", layout) for layout in LAYOUTS]
    for case in filter(None, (first_case(row, *variant) for variant in variants)):
        inputs, fused_inputs = case.ours(), case.ours()
        eager, fused = row.ours(*inputs), jitted(*fused_inputs)
        assert_same(fused + fused_inputs, as_numpy([eager, inputs]), max(row.ulps, 4), case.label)


@each([row for row in DIFFERENTIABLE if row.static])
def test_gradient_under_jit_and_vmap(row):
    for objective in objectives(row, ["contiguous"]):
        point = [np.array(x) for x in objective.point]
        gradient = arrax.grad(lambda arguments, objective=objective: objective(*arguments))
        expected, stacked = as_numpy(gradient(point)), [np.stack([x, x]) for x in point]
        total = arrax.grad(lambda xs, f=objective: arrax.vmap(f)(*xs).sum())
        for result in [
            arrax.jit(gradient)(point),
            [batch[1] for batch in arrax.vmap(gradient)(stacked)],
            [batch[1] for batch in total(stacked)],
        ]:
            for got, want in zip(result, expected, strict=True):
                numpy.testing.assert_allclose(got.asnumpy(), want, rtol=1e-8, atol=1e-8)


def test_every_operator_has_a_row():
    """Samplers have no oracle to equal, and are tested statistically. Nor have devices."""
    about_devices = (
        "allow_tf32 cpu cpu_pinned current_device empty_cache gpu gpu_memory_info num_gpus"
    )
    covered = {row.operator for row in ROWS} | {f"npx.{name}" for name in about_devices.split()}
    names = {
        f"{namespace}.{function.__name__}".lstrip(".")
        for namespace in ("", "npx", "linalg", "fft", "stride_tricks", "ufunc")
        for function in _ops.namespace(namespace).values()
    }
    assert sorted(names - covered) == []
