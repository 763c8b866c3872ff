"""Random streams, and the arguments of samplers."""

import copy
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import arrax
import numpy
import pytest
from arrax import autograd, np


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def printed(code, **variables):
    command = [sys.executable, "-c", f"from arrax import np\n{code}"]
    return subprocess.check_output(command, env=os.environ | variables, text=True, timeout=120)


def test_a_seed_restarts_the_global_stream(rng):
    np.random.seed(0)
    first = np.random.random(3).tolist()
    assert first != np.random.random(3).tolist()
    np.random.seed(0)
    assert first == np.random.rand(3).tolist() == rng.random(3).tolist()


def test_different_seeds_give_different_streams():
    seeds = [0, 1, 1 << 64, 1 << 200, [0, 0], [1, 0], numpy.array([1, 2]), None, None]
    seeds += [*np.random.SeedSequence(5).spawn(2), *numpy.random.SeedSequence(6).spawn(2)]
    assert len({np.random.default_rng(seed).bytes(9) for seed in seeds}) == len(seeds)


def test_streams_do_not_depend_on_the_number_of_threads():
    code = """
import zlib
rng, n = np.random.default_rng(3), 100_001
for x in (
    rng.random(n, "float32"), rng.standard_normal(n), rng.gamma(0.5, size=n),
    rng.poisson(np.arange(n)), rng.multinomial(50, [0.2] * 5, 9999),
    rng.permuted(np.arange(n - 1).reshape(100, -1), 1),
):
    print(zlib.crc32(x.tobytes()))
"""
    assert printed(code, ARRAX_NUM_THREADS="1") == printed(code, ARRAX_NUM_THREADS="3")


@pytest.mark.parametrize("name", ["random", "standard_normal", "poisson", "standard_exponential"])
def test_a_shorter_draw_is_the_start_of_a_longer_one(name):
    short, long = (getattr(np.random.default_rng(1), name)(size=n).tolist() for n in (7, 1000))
    assert short == long[:7]


def test_unseeded_processes_differ():
    code = "print(np.random.uniform(size=6))"
    assert printed(code) != printed(code)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_changes_only_unseeded_streams():
    code = """
import os
sources = np.random, np.random.default_rng(), np.random.default_rng(0)
[source.random() for source in sources]
if os.fork():
    os.wait()
print(*[source.random() for source in sources])
"""
    child, parent = (line.split() for line in printed(code).splitlines())
    assert [a == b for a, b in zip(child, parent, strict=True)] == [False, False, True]


def test_threads_that_share_a_generator_never_repeat_a_draw(rng):
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: float(rng.random(20_000)[0]), range(64)))) == 64


@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState])
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_clone_goes_on_from_the_same_place(make, clone):
    original = make()
    original.normal()
    twin = clone(original)
    assert type(twin) is type(original)
    assert twin.normal(size=3).tolist() == original.normal(size=3).tolist()


@pytest.mark.parametrize("legacy", [True, False])
def test_state_can_be_saved_and_restored(legacy):
    state, expected = np.random.get_state(legacy), np.random.randn(3).tolist()
    np.random.set_state(state)
    assert np.random.randn(3).tolist() == expected
    with pytest.raises(ValueError, match="not the state"):
        np.random.set_state(numpy.random.get_state(legacy))


def test_spawned_streams_are_distinct_and_reproducible():
    def family():
        parent = np.random.Generator(np.random.Philox(4))
        children = parent.spawn(2) + parent.spawn(1)
        return [member.bytes(8) for member in (parent, *children, *children[0].spawn(2))]

    assert family() == family()
    assert len(set(family())) == 6


def test_shapes(rng):
    scalars = [rng.normal(), rng.integers(3), rng.choice([1, 2]), rng.poisson(), np.random.rand()]
    assert all(x.shape == () and isinstance(hash(x), int) for x in scalars)
    assert rng.normal([[0], [1]], [1, 2, 3]).shape == (2, 3)
    assert rng.gamma([1, 2], size=(0, 2)).shape == rng.integers(0, size=(0, 2)).shape == (0, 2)
    assert np.random.randn(2, 3).shape == rng.dirichlet([1, 2, 3], 2).shape == (2, 3)
    assert rng.multinomial([[3], [9]], [[0.5, 0.5]] * 3).sum(-1).tolist() == [[3] * 3, [9] * 3]
    assert rng.choice(np.zeros((2, 5, 3)), (4, 6), axis=1).shape == (2, 4, 6, 3)


def test_the_meta_device_gives_shapes_and_draws_nothing(rng):
    before, x = rng.bit_generator.state, np.ones(3, device="meta")
    drawn = [rng.normal(x), rng.gamma(x), rng.poisson(x), rng.permutation(x), rng.dirichlet(x)]
    drawn += [rng.multinomial(2, x), rng.choice(3, 3, p=x), rng.integers(5, size=3, device="meta")]
    assert {(y.shape, y.device) for y in drawn} == {((3,), "meta")}
    assert rng.bit_generator.state == before


def test_out_decides_the_size_and_the_dtype(rng):
    out = np.zeros((2, 3), "float32")
    assert rng.standard_normal(out=out) is out
    assert out.tolist() == np.random.default_rng(0).standard_normal((2, 3), "float32").tolist()


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_narrow_floats_never_round_up_to_one(rng, dtype):
    values = rng.random(50_000, dtype)
    assert values.dtype == dtype
    assert 0.99 < values.max() < 1


def test_integers_reach_the_ends_of_their_dtype(rng):
    assert set(rng.integers(-128, 128, 9999, "int8").tolist()) == set(range(-128, 128))
    assert set(rng.integers(2, size=99, dtype=bool).tolist()) == {False, True}
    top = 2**64 - 1
    assert set(rng.integers(top - 1, top, 99, "uint64", endpoint=True).tolist()) == {top - 1, top}
    assert rng.integers([-5, 7], [-4, 8]).tolist() == [-5, 7]


def test_parameters_at_the_edge(rng):
    assert rng.normal(3, 0) == 3
    assert rng.gamma(0) == rng.weibull(0) == rng.poisson(0) == rng.exponential(0) == 0
    assert rng.binomial([0, 9, 9], [0.5, 0, 1]).tolist() == [0, 0, 9]
    assert rng.hypergeometric([0, 4, 4], [0, 0, 2], [0, 3, 6]).tolist() == [0, 3, 4]
    assert rng.geometric(1) == rng.logseries(0) == rng.zipf(np.inf) == 1
    assert rng.vonmises(1, np.inf) == 1
    assert rng.multinomial(7, [0, 1, 0, 0]).tolist() == [0, 7, 0, 0]
    nan = np.nan
    assert np.isnan([rng.gamma(nan), rng.vonmises(0, nan), rng.noncentral_chisquare(1, nan)]).all()


@pytest.mark.parametrize(
    ("error", "name", "arguments"),
    [
        (ValueError, "normal", (0, [1, -1])),
        (ValueError, "normal", ([0, 1], 1, 3)),
        (ValueError, "normal", ([[0], [1]], 1, 2)),
        (ValueError, "uniform", ([0, 1], [1, 2, 3])),
        (OverflowError, "uniform", (0, np.inf)),
        (ValueError, "random", (-1,)),
        (TypeError, "random", (2, "int32")),
        (TypeError, "normal", (1j,)),
        (ValueError, "beta", (0, 1)),
        (ValueError, "triangular", (1, 0, 2)),
        (ValueError, "triangular", (1, 1, 1)),
        (ValueError, "poisson", (np.nan,)),
        (ValueError, "poisson", (1e19,)),
        (OverflowError, "poisson", (1000, 2, "int8")),
        (ValueError, "binomial", (-1, 0.5)),
        (ValueError, "binomial", (3, 1.5)),
        (ValueError, "negative_binomial", (5, 1e-30)),
        (ValueError, "hypergeometric", (2, 2, 5)),
        (ValueError, "zipf", (1,)),
        (ValueError, "integers", (0,)),
        (ValueError, "integers", ([1, 2], 2)),
        (ValueError, "integers", (0, 257, 1, "uint8")),
        (ValueError, "integers", ([-1], 5, 1, "uint64")),
        (ValueError, "multinomial", (3, [0.7, 0.7, 0])),
        (ValueError, "multinomial", (3, [])),
        (ValueError, "dirichlet", ([0, 0],)),
        (ValueError, "choice", ([],)),
        (ValueError, "choice", (2.5,)),
        (ValueError, "choice", (3, 4, False)),
        (ValueError, "choice", (2, 1, True, [0.5, 0.6])),
        (ValueError, "choice", (3, 1, True, [0.5, 0.5])),
        (ValueError, "choice", (3, 2, False, [1, 0, 0])),
        (ValueError, "bytes", (-1,)),
        (TypeError, "shuffle", ((1, 2),)),
    ],
)
def test_bad_arguments(rng, error, name, arguments):
    with pytest.raises(error):
        getattr(rng, name)(*arguments)


def test_drawing_a_whole_population_shuffles_it(rng):
    drawn = rng.choice(60, size=60, replace=False).tolist()
    assert drawn != sorted(drawn) == list(range(60))


def test_a_few_from_a_vast_population_cost_little(rng):
    assert len(set(rng.choice(2**62, 1000, replace=False).tolist())) == 1000


@pytest.mark.parametrize("make", [np.array, numpy.array, list])
def test_shuffle_moves_whole_rows_in_place(rng, make):
    rows = [[row, -row] for row in range(20)]
    x = make(rows)
    assert rng.shuffle(x) is None
    shuffled = numpy.asarray(x).tolist()
    assert shuffled != sorted(shuffled) == rows


def test_permuted_orders_each_lane_by_itself(rng):
    x = np.arange(60).reshape(20, 3)
    y = rng.permuted(x, axis=0)
    assert np.sort(y, 0).tolist() == x.tolist()
    assert np.argsort(y[:, 0]).tolist() != np.argsort(y[:, 1]).tolist()
    assert rng.permuted(x, out=x) is x
    assert sorted(x.ravel().tolist()) == list(range(60))


def test_items_that_are_not_numbers(rng):
    assert rng.choice(["heads", "tails"], p=[0, 1]) == "tails"
    assert sorted(rng.permutation(["a", "b", "c"])) == ["a", "b", "c"]


@pytest.mark.parametrize("name", ["normal", "uniform", "laplace", "logistic", "gumbel", "wald"])
def test_gradients_reach_location_and_scale(name):
    def total(parameters):
        return getattr(np.random.default_rng(2), name)(*parameters, size=5).sum()

    point = np.array([0.5, 2.0])
    point.attach_grad()
    with autograd.record():
        total([point[0], point[1]]).backward()
    slopes = [float(total(point + step) - total(point - step)) / 2e-6 for step in np.eye(2) * 1e-6]
    assert point.grad.tolist() == pytest.approx(slopes, rel=1e-6)


def test_gamma_is_differentiable_in_its_scale_alone(rng):
    parameter = np.array(2.0)
    parameter.attach_grad()
    with autograd.record():
        by_scale, by_shape = rng.gamma(3, parameter), rng.gamma(parameter)
    by_scale.backward()
    assert parameter.grad == by_scale / 2
    with pytest.raises(RuntimeError, match="no derivative"):
        by_shape.backward()


def test_covariances_that_are_singular_or_invalid(rng):
    x, y = rng.multivariate_normal([0, 5], [[1, 1], [1, 1]], check_valid="raise").tolist()
    assert y - x == pytest.approx(5, abs=1e-6)
    with pytest.warns(RuntimeWarning, match="semidefinite"):
        assert np.random.multivariate_normal([0, 0], [[1, 2], [2, 1]], 3).shape == (3, 2)
    with pytest.raises(ValueError, match="semidefinite"):
        rng.multivariate_normal([0, 0], [[2, 1], [0, 2]], check_valid="raise")
    with pytest.raises(ValueError, match="square"):
        rng.multivariate_normal([0, 0], [[1]])


SAMPLERS_OF_A_NUMBER = [
    lambda rng, x: rng.random(4) + x,
    lambda rng, x: rng.normal(x, size=4),
    lambda rng, x: rng.gamma(x, size=4),
    lambda rng, x: rng.permutation(20) * x,
    lambda rng, x: rng.multinomial(10**6, [0.2] * 5) * x,
]


@pytest.mark.parametrize("sampler", SAMPLERS_OF_A_NUMBER)
def test_each_member_of_a_batch_gets_its_own_draws(rng, sampler):
    drawn = arrax.vmap(arrax.vmap(lambda x: sampler(rng, x)))(np.ones((2, 3)))
    assert len({tuple(row) for row in drawn.reshape(6, -1).tolist()}) == 6


@pytest.mark.parametrize("sampler", SAMPLERS_OF_A_NUMBER)
def test_a_compiled_function_draws_as_the_eager_one_does(rng, sampler):
    compiled, twin, x = arrax.jit(lambda x: sampler(rng, x)), copy.deepcopy(rng), np.ones(())
    for _ in range(3):
        assert compiled(x).tolist() == pytest.approx(sampler(twin, x).tolist())
