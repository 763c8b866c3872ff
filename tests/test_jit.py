"""Tracing, fusion and the cache of `jit`."""

import dataclasses
import gc
import math
import threading
import weakref

import arrax
import numpy
import pytest
from arrax import autograd, np, npx
from harness import check
from harness.arrays import arr, leaf
from harness.isolation import isolated, needs_unix, peak_megabytes


def counted(function):
    """The jitted function, and a list that grows whenever its Python body runs."""
    runs = []
    return arrax.jit(lambda *args: runs.append(None) or function(*args)), runs


def normal(*shape, dtype="float64"):
    return np.array(numpy.random.default_rng(shape).standard_normal(shape), dtype)


def kernels(function, *args):
    return int(arrax.jit(function).explain(*args).split()[0])


def softmax(x):
    e = np.exp(x - x.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


def layer_norm(x):
    centred = x - x.mean(-1, keepdims=True)
    return centred / np.sqrt((centred * centred).mean(-1, keepdims=True) + 1e-5)


def moments(x):
    first = 0.9 * x + 0.1
    return x - first / np.sqrt(x * x + 1), first


FUSED = [
    softmax,
    layer_norm,
    moments,
    lambda x: np.tanh(x[1:, ::2] * x[:-1, ::-2] + 1).T,
    lambda x: np.sqrt(((x[0, :, None] - x[1, None]) ** 2).sum(2)),
    lambda x: (x.reshape(-1, 100) * np.arange(x.size).reshape(-1, 100) > 9).mean(),
    arrax.grad(lambda x: (np.sin(x) * x).sum()),
    arrax.grad(lambda x: (softmax(x) ** 2).sum()),
]


@pytest.mark.parametrize("function", FUSED)
def test_pattern_fuses_into_one_kernel(function):
    x = normal(7, 53, 200)
    assert kernels(function, x) == 1
    for got, want in zip(
        *[np.atleast_1d(f(x)) for f in (arrax.jit(function), function)], strict=True
    ):
        check(got, want, rtol=1e-10, atol=1e-12)


def test_dead_and_repeated_work_is_removed_but_results_stay_apart():
    def function(x):
        x @ x @ x
        return x @ x + x @ x, np.exp(x), np.exp(x)

    assert arrax.jit(function).explain(normal(4, 4)).count("matmul") == 1
    _, a, b = arrax.jit(function)(np.zeros((2, 2)))
    a += 1
    check(b, [[1, 1], [1, 1]])


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.reshape(x.shape[0], -1).mean(1),
        lambda x: npx.reshape_like(npx.broadcast_like(x[:, :1], x)[:, ::-1], x.T),
        lambda x: x[1:] - x[:-1],
        lambda x: x[:, : x.shape[1] // 2] / x.size**0.5 + np.ones(x.shape[-1]),
        lambda x: np.arange(2 * x.shape[1] - 1) if x.shape[1] > 1 else None,
        lambda x: (x.shape[1] + 1) * np.ones(1),
        lambda x: npx.foreach(lambda row, total: (total, total + row), x.swapaxes(0, 1), x[:, 0])[
            0
        ],
        arrax.grad(lambda x: softmax(x.reshape(-1, x.shape[1]))[0, 0]),
    ],
)
def test_one_trace_serves_every_size(function):
    jitted, runs = counted(function)
    for shape in [(2, 5, 3), (2, 9, 3), (4, 2, 3), (1, 30, 2)]:
        x = normal(*shape)
        check(jitted(x), function(x), numpy.asarray(function(x)).dtype, rtol=1e-12, atol=1e-15)
    assert len(runs) == 1


@pytest.mark.parametrize(
    "function",
    [
        lambda x: sum(x[i] for i in range(len(x))),
        lambda x: sum(row for row in x),
        lambda x: x / math.sqrt(x.shape[0]),
        lambda x: x * int(np.prod(np.array(x.shape[:1]))),
        lambda x: x * {2: 10, 3: 20}[x.shape[0]],
        lambda x: x if x.shape[0] == 2 else -x,
    ],
)
def test_reading_an_extent_retraces_for_that_extent_alone(function):
    jitted, runs = counted(function)
    for shape in [(2, 4), (2, 5), (3, 5), (2, 6), (3, 1)]:
        check(jitted(normal(*shape)), function(normal(*shape)), rtol=1e-12)
    assert len(runs) == 2


def test_rank_that_depends_on_an_extent():
    jitted = arrax.jit(lambda x: x * x.squeeze().ndim)
    assert [float(jitted(np.ones((n, 2))).max()) for n in (2, 1, 3)] == [2, 1, 2]


def test_floats_are_inputs_and_keep_their_weak_dtype():
    jitted, runs = counted(lambda x, rate, name: (x * (1 - rate**2), rate / 2, name, x.shape[0]))
    for rate in [0.5, 2.0, 3.0]:
        scaled, half, name, rows = jitted(arr([1], "float32"), rate, "same")
        check(scaled, [1 - rate**2], "float32")
        assert (half, type(half), name, rows) == (rate / 2, float, "same", 1)
    assert len(runs) == 1


def test_a_float_that_is_read_still_gives_the_eager_result():
    def function(x, t):
        return npx.softmax(x, temperature=t) if t > 0 else x * math.exp(t)

    jitted = arrax.jit(function)
    for t in [1.0, 2.0, -1.0, -2.0, 1.0]:
        check(jitted(arr([1, 2]), t), function(arr([1, 2]), t), rtol=1e-14)


@pytest.mark.parametrize(
    "function",
    [
        np.dot,
        lambda x, t: np.dot(t, x),
        np.quantile,
        lambda x, t: np.exp(-1j * t * x),
        lambda x, t: x * ((t > 0) + 1),
        lambda x, t: x * ((t > 0) + (t > -1) - (t < 0)),
        lambda x, t: x * (isinstance(t, float) and isinstance(x.shape[0], int)),
    ],
)
def test_floats_and_extents_are_taken_for_pythons_own(function):
    x = arr([1, 2], "float32")
    check(arrax.jit(function)(x, 0.25), function(x, 0.25), function(x, 0.25).dtype)


def test_other_arguments_key_the_cache():
    jitted = arrax.jit(lambda x, n, shape: (x * n).reshape(shape), static_argnames="shape")
    dtypes = [jitted(np.ones(2, bool), n, (1, 2)).dtype for n in (1, True)]
    assert dtypes == ["int64", "bool"]
    assert jitted(np.ones(2), 1, shape=(2, 1)).shape == (2, 1)
    with pytest.raises(TypeError, match="hashable"):
        jitted(np.ones(2), {1}, (2,))


def test_aliased_arguments():
    def function(a, b):
        a += 1
        return a * 2 + b, a is b

    jitted = arrax.jit(function)
    for select in [lambda x: (x[:3], x[3:]), lambda x: (x[1:4], x[:3]), lambda x: (x[:3],) * 2]:
        eager, fused = np.arange(6.0), np.arange(6.0)
        want, got = function(*select(eager)), jitted(*select(fused))
        check(got[0], want[0])
        check(fused, eager)
        assert got[1] == want[1]


def test_numpy_memory_made_inside_cannot_carry_values_between_calls():
    @arrax.jit
    def total(x):
        buffer = np.asarray(numpy.zeros(2))
        buffer += x
        return buffer

    with pytest.raises(ValueError, match="write to a copy"):
        total(arr([1, 2]))


def test_a_captured_array_that_is_redefined_is_traced_again():
    w = leaf([1, 2])

    @arrax.jit
    def step(x):
        with autograd.record():
            loss = (w * x).sum()
        loss.backward()
        w[...] -= w.grad

    step(arr([1, 1]))
    w.attach_grad("add")
    step(arr([2, 3]))
    step(arr([2, 3]))
    check(w.grad, [4, 6])
    check(w, [-6, -8])
    w.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        step(arr([2, 3]))


def test_captured_arrays_are_held_by_reference_and_constants_are_not_shared():
    state, foreign = {"total": np.zeros(2)}, numpy.ones(2)

    @arrax.jit
    def step(x):
        start = np.array([1.0, 2.0])
        start += x * foreign
        state["total"] += start
        return np.array([5.0]), x[::-1]

    x = arr([10, 20])
    step(x)[0][:] = 0
    foreign[:] = 2
    constant, view = step(x)
    check(state["total"], [32, 64])
    check(constant, [5])
    view[0] = 0
    check(x, [10, 0])
    step(state["total"])
    check(state["total"], [97, 194])


def test_training_mode_and_random_draws():
    def function(x):
        return x + np.random.normal(size=x.shape) if autograd.is_training() else x

    jitted, x = arrax.jit(function), np.zeros(3)
    check(jitted(x), [0, 0, 0])
    with autograd.train_mode():
        draws = []
        for candidate in (function, jitted):
            np.random.seed(1)
            draws.append([candidate(x).tolist() for _ in range(2)])
    assert draws[0] == draws[1]
    assert draws[0][0] != draws[0][1]


def test_whole_training_step_with_a_recording_inside():
    def step(w, x):
        with autograd.record():
            loss = (w * x * captured).sum()
        loss.backward()
        w -= 0.5 * w.grad
        return loss

    jitted, w, captured = arrax.jit(step), leaf([1, 2]), leaf(2)
    assert [float(jitted(w, arr([1, 3]))) for _ in range(2)] == [14, -6]
    check(w, [-1, -4])
    check(captured.grad, -3)


def test_jitted_function_inside_a_recording_runs_its_body_once():
    w = leaf([1, 2])
    jitted, runs = counted(lambda x: (x * w).sum())
    for rows in (1, 2, 3):
        with autograd.record():
            loss = jitted(np.ones((rows, 2)))
        loss.backward()
        check(w.grad, [rows, rows])
    assert len(runs) == 1


def test_call_does_not_disturb_values_saved_for_an_earlier_graph():
    x, w = leaf([1, 1]), arr([2, 3])
    with autograd.record():
        y = x * w
    arrax.jit(lambda: w.fill(0))()
    y.backward()
    check(x.grad, [2, 3])


def test_results_have_the_owners_that_they_would_have_had():
    w = leaf([1, 2])
    same, constant, view, new = arrax.jit(lambda x: (x, x.detach(), w[:1], x * 2))(w)
    assert same is w
    assert new.base is None
    with autograd.record():
        loss = (constant * w).sum() + 10 * view.sum()
    loss.backward()
    check(w.grad, [11, 2])


def test_tracing_leaves_no_mark_on_the_recording_around_it():
    w, total = leaf([1, 2]), np.zeros(2)
    with autograd.record():
        arrax.jit(lambda x: np.add(total, x * w, out=total))(arr([3, 4]))
    arrax.jit(lambda: total.backward())()
    check(w.grad, [3, 4])


@pytest.mark.parametrize("way", [lambda f: f, arrax.checkpoint], ids=["stored", "recomputed"])
def test_jitted_pullback_keeps_the_values_that_were_saved(way):
    x = arr([1, 2])
    pullback = arrax.jit(arrax.vjp(way(lambda x: (x * x) ** 2), x)[1])
    for _ in range(2):
        check(pullback(np.ones(2))[0], [4, 32])
        x[:] = 0


def test_argument_that_is_not_aligned_for_a_wider_view():
    function, x = arrax.jit(lambda x: x.view("complex128") * 1), np.arange(4.0)
    check(function(x[2:]), [2 + 3j], "complex128")
    with pytest.raises(ValueError, match="not aligned"):
        function(x[1:3])


def test_object_that_holds_its_own_jitted_step_is_freed():
    class Model:
        def __init__(self):
            self.step = arrax.jit(arrax.grad(self.loss))

        def loss(self, x):
            return x.sum()

    model = Model()
    model.step(np.ones(2))
    model = weakref.ref(model)
    gc.collect()
    assert model() is None


def test_methods_and_dataclasses():
    @dataclasses.dataclass
    class State:
        x: object
        steps: int

    class Model:
        @arrax.jit
        def advance(self, state):
            return State(state.x * 2, state.steps + 1)

    assert Model().advance(State(arr(1), 0)) == State(2, 1)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x if x.sum() > 0 else -x,
        lambda x: x[x > 0],
        lambda x: x.asnumpy(),
        lambda x, flag=np.ones(1): x * flag.item(),  # noqa: B008
    ],
)
def test_needing_a_value_names_the_line_and_the_remedy(function):
    line = f"test_jit.py:{function.__code__.co_firstlineno}"
    with pytest.raises(RuntimeError, match=rf"{line}\b.*npx\.cond"):
        arrax.jit(function)(np.ones(2))


def test_what_would_be_lost_is_refused():
    kept = []
    arrax.jit(kept.append)(np.ones(2))
    with pytest.raises(RuntimeError, match=r"used outside|inside a jitted"):
        kept[0] + 1
    with pytest.raises(TypeError, match="would be lost"):
        arrax.jit(lambda params: params.update(w=params["w"] * 2))({"w": np.ones(2)})


def test_values_are_checked_in_every_call():
    pick, take = arrax.jit(npx.pick), arrax.jit(lambda x, i: x[i] * 2)
    for function in (pick, take):
        function(np.ones((1, 3)), arr([0], "int64"))
        with pytest.raises(IndexError, match="7"):
            function(np.ones((1, 3)), arr([7], "int64"))


@pytest.mark.parametrize(
    ("function", "bad", "message"),
    [
        (lambda x: np.geomspace(x, 8, 3), [0.0, 1.0], "cannot include zero"),
        (lambda x: np.asarray_chkfinite(x), [np.inf, 1.0], "NaN or an infinity"),
        (lambda x: np.nanargmax(x), [np.nan, np.nan], "nothing but NaN"),
        (lambda x: np.quantile(np.ones(3), x), [0.5, 1.5], r"from 0 to 1, not .*1\.5"),
        (lambda x: np.histogram(np.ones(3), x)[0], [2.0, 1.0], r"edges .*2.*1.* fall"),
        (lambda x: np.cov(np.eye(2), aweights=x), [-1.0, 1.0], "cannot be negative"),
        (lambda x: np.random.normal(0, x), [1.0, -2.0], "at least 0, not -2"),
        (lambda x: np.random.randint(0, (x * 4).astype(int)), [0.0, 1.0], "no integer"),
        (lambda x: np.random.choice(2, 3, p=x), [0.5, 0.75], "add up to 1.25"),
    ],
)
def test_arguments_are_checked_in_every_call(function, bad, message):
    jitted = arrax.jit(function)
    jitted(np.array([0.25, 0.75]))
    for form in (function, jitted):
        with pytest.raises(ValueError, match=message):
            form(np.array(bad))


def test_threads_share_a_jitted_function():
    jitted, wrong = arrax.jit(arrax.grad(lambda x: (x * x).sum())), []

    def work(size):
        for n in range(size, size + 30):
            wrong.extend([n] * (float(jitted(np.ones(n)).sum()) != 2 * n))

    threads = [threading.Thread(target=work, args=(20_000 + 10 * i,)) for i in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert wrong == []


@needs_unix
@isolated
def test_cache_is_bounded():
    table = list(range(20_000))
    jitted = arrax.jit(lambda x, n: x.sum() * len(x) + np.array(table[: 20_000 - n]))
    for n in range(150):
        jitted(np.ones(1), n)
        jitted(np.ones(n), 0)
    before = peak_megabytes()
    for n in range(150, 400):
        jitted(np.ones(1), n)
        jitted(np.ones(n), 0)
    assert peak_megabytes() - before < 30


@needs_unix
@isolated
def test_fused_distances_need_little_but_their_result(is_full):
    points = normal(20_000 if is_full else 3000, 64, dtype="float32")
    before = peak_megabytes()
    distances = arrax.jit(lambda a, b: np.sqrt(((a[:, None] - b[None]) ** 2).sum(2)))(
        points, points
    )
    assert peak_megabytes() - before < distances.nbytes / 2**20 + 16
    check(distances[5, 7], np.sqrt(((points[5] - points[7]) ** 2).sum()), "float32", rtol=1e-6)


def test_a_plan_that_is_made_inside_a_checkpoint():
    def energy(x):
        return np.tanh(x * 2).sum()

    def scaled(x, scale):
        return energy(x) * npx.cond(scale > 0, lambda s: s * 2, np.negative, [scale])

    x, slope = np.arange(3.0), 2 / numpy.cosh(2 * numpy.arange(3.0)) ** 2
    check(arrax.grad(arrax.checkpoint(arrax.jit(energy)))(x), slope, rtol=1e-12)
    branching = arrax.jit(arrax.grad(arrax.checkpoint(scaled)))
    check(branching(x, np.array(1.5)), 3 * slope, rtol=1e-12)
