"""Each sampler against SciPy's distribution, with fixed seeds."""

import math

import numpy
import pytest
from arrax import np

stats = pytest.importorskip("scipy.stats")

COUNT = 100_000
LEVEL = 1e-4

CONTINUOUS = [
    ("random", (), stats.uniform()),
    ("uniform", (-2, 5), stats.uniform(-2, 7)),
    ("standard_normal", (), stats.norm()),
    ("normal", (3, 0.5), stats.norm(3, 0.5)),
    ("lognormal", (1, 0.5), stats.lognorm(0.5, scale=math.e)),
    ("standard_exponential", (), stats.expon()),
    ("exponential", (3,), stats.expon(scale=3)),
    ("laplace", (1, 2), stats.laplace(1, 2)),
    ("logistic", (1, 2), stats.logistic(1, 2)),
    ("gumbel", (1, 2), stats.gumbel_r(1, 2)),
    ("rayleigh", (2,), stats.rayleigh(scale=2)),
    ("weibull", (1.7,), stats.weibull_min(1.7)),
    ("pareto", (2.5,), stats.lomax(2.5)),
    ("power", (2.5,), stats.powerlaw(2.5)),
    ("standard_cauchy", (), stats.cauchy()),
    ("triangular", (1, 2, 5), stats.triang(0.25, 1, 4)),
    ("triangular", (1, 1, 5), stats.triang(0, 1, 4)),
    ("wald", (2, 3), stats.invgauss(2 / 3, scale=3)),
    ("vonmises", (0, 0), stats.uniform(-math.pi, 2 * math.pi)),
    ("vonmises", (0, 0.3), stats.vonmises(0.3)),
    ("vonmises", (0, 9), stats.vonmises(9)),
    ("vonmises", (0, 1e20), stats.norm(0, 1e-10)),
    ("standard_gamma", (1,), stats.expon()),
    ("gamma", (0.2, 3), stats.gamma(0.2, scale=3)),
    ("gamma", (7.5, 3), stats.gamma(7.5, scale=3)),
    ("beta", (0.5, 0.7), stats.beta(0.5, 0.7)),
    ("beta", (30, 2), stats.beta(30, 2)),
    ("chisquare", (3,), stats.chi2(3)),
    ("noncentral_chisquare", (0.5, 30), stats.ncx2(0.5, 30)),
    ("f", (3, 8), stats.f(3, 8)),
    ("noncentral_f", (3, 8, 2), stats.ncf(3, 8, 2)),
    ("standard_t", (2.5,), stats.t(2.5)),
    ("standard_t", (math.inf,), stats.norm()),
]

DISCRETE = [
    ("integers", (-3, 14), stats.randint(-3, 14)),
    *[("poisson", (mean,), stats.poisson(mean)) for mean in (0.1, 9.9, 10, 37.2, 1024, 1e6)],
    *[
        ("binomial", pair, stats.binom(*pair))
        for pair in [(1, 0.3), (19, 0.5), (20, 0.5), (100, 0.87), (600, 0.4), (10**12, 3e-12)]
    ],
    ("negative_binomial", (2.5, 0.2), stats.nbinom(2.5, 0.2)),
    ("geometric", (0.3,), stats.geom(0.3)),
    ("geometric", (1e-9,), stats.geom(1e-9)),
    ("logseries", (0.9,), stats.logser(0.9)),
    *[
        ("hypergeometric", (good, bad, taken), stats.hypergeom(good + bad, good, taken))
        for good, bad, taken in [(1, 1, 1), (7, 5, 9), (2, 9000, 40), (900, 2, 880), (6000, 90, 70)]
    ],
    ("zipf", (1.5,), stats.zipf(1.5)),
    ("zipf", (4,), stats.zipf(4)),
]


def draw(name, *parameters, size=COUNT, **options):
    return numpy.asarray(getattr(np.random.default_rng(1), name)(*parameters, size=size, **options))


def cases(table):
    return [pytest.param(*row, id=f"{row[0]}{row[1]}") for row in table]


def assert_equally_likely(outcomes, count):
    _, seen = numpy.unique(outcomes, axis=0, return_counts=True)
    assert len(seen) == count
    assert stats.chisquare(seen).pvalue > LEVEL


def assert_follows(values, law):
    """A chi-square test, on bins that the sample's own quantiles bound."""
    edges = numpy.unique(numpy.quantile(values, numpy.linspace(0.001, 0.99, 40), method="lower"))
    edges = edges[edges < values.max()]
    seen = numpy.bincount(numpy.searchsorted(edges, values))
    expected = numpy.diff([0, *law.cdf(edges), 1]) * len(values)
    assert stats.chisquare(seen, expected).pvalue > LEVEL


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize(("name", "parameters", "law"), cases(CONTINUOUS))
def test_continuous(name, parameters, law, dtype):
    values = draw(name, *parameters, dtype=dtype)
    assert values.dtype == dtype
    assert numpy.isfinite(values).all()
    assert_follows(values.astype("float64"), law)


@pytest.mark.parametrize(("name", "parameters", "law"), cases(DISCRETE))
def test_discrete(name, parameters, law):
    values = draw(name, *parameters)
    assert values.dtype == "int64"
    assert law.support()[0] <= values.min() and values.max() <= law.support()[1]
    assert_follows(values, law)


@pytest.mark.parametrize(
    ("name", "parameters", "mean", "variance"),
    [
        ("poisson", (1e18,), 1e18, 1e18),
        ("binomial", (2**62, 0.25), 2**60, 3 * 2**58),
        ("hypergeometric", (10**14, 10**14, 10**14), 5e13, 1.25e13),
        ("standard_gamma", (1e20,), 1e20, 1e20),
    ],
)
def test_huge_parameters_give_the_normal_limit(name, parameters, mean, variance):
    assert_follows((draw(name, *parameters) - mean) / math.sqrt(variance), stats.norm())


def test_tiny_shapes_do_not_underflow_to_nan():
    assert draw("beta", 1e-8, 3e-8).mean() == pytest.approx(0.25, abs=0.01)
    means = draw("dirichlet", [1e-8, 0, 3e-8]).mean(0)
    assert means.tolist() == pytest.approx([0.25, 0, 0.75], abs=0.01)


def test_zipf_near_one_is_uniform_in_the_logarithm():
    values = draw("zipf", 1 + 1e-12)
    assert_follows(numpy.log2(values[values >= 2**20]), stats.uniform(20, 43))


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_normal_tails_and_neighbours(dtype):
    values = draw("standard_normal", size=2_000_000, dtype=dtype).astype("float64")
    beyond = int((abs(values) > 3.5).sum())
    assert stats.binomtest(beyond, len(values), 2 * stats.norm.sf(3.5)).pvalue > LEVEL
    for lag in (1, 2, 4, 512):
        assert stats.pearsonr(values[lag:] ** 2, values[:-lag] ** 2).pvalue > LEVEL


def test_each_element_follows_its_own_parameters():
    shapes = numpy.array([0.3, 2, 40])
    for column, shape in zip(draw("gamma", shapes, size=(COUNT, 3)).T, shapes, strict=True):
        assert_follows(column, stats.gamma(shape))
    counts = draw("binomial", [[5], [500]], [0.1, 0.7], size=(COUNT, 2, 2))
    assert_follows(counts[:, 0, 1], stats.binom(5, 0.7))
    assert_follows(counts[:, 1, 0], stats.binom(500, 0.1))


def test_integers_have_no_bias_near_the_full_range():
    values = draw("integers", 3 << 62, dtype="uint64")
    assert_equally_likely(values >> 62, 3)
    assert_equally_likely(values % 3, 3)
    assert_equally_likely(draw("integers", -(2**63), 2**63) >> 60, 16)


def test_small_integers_have_no_bias():
    # Without rejection, one of every three would be favoured by one part in 85.
    values = np.random.default_rng(0).integers(3 << 24, size=2_000_000)
    assert_equally_likely(numpy.asarray(values % 3), 3)
    assert_equally_likely(draw("integers", -3, 4, dtype="int8") + 3, 7)


def test_multinomial_and_dirichlet_marginals():
    pvals = [0.5, 0.05, 0.0, 0.25, 0.2]
    counts = draw("multinomial", 90, pvals)
    assert (counts.sum(1) == 90).all()
    assert not counts[:, 2].any()
    for outcome in (0, 1, 3, 4):
        assert_follows(counts[:, outcome], stats.binom(90, pvals[outcome]))
    shares = draw("dirichlet", [0.5, 2, 4])
    numpy.testing.assert_allclose(shares.sum(1), 1)
    assert_follows(shares[:, 0], stats.beta(0.5, 6))


@pytest.mark.parametrize("method", ["svd", "eigh", "cholesky"])
def test_multivariate_normal_projections(method):
    mean, cov = numpy.array([1, -2, 0]), numpy.array([[4, 1, -1], [1, 2, 0.5], [-1, 0.5, 1]])
    values = draw("multivariate_normal", mean, cov, method=method)
    for axis in numpy.array([[1, 0, 0], [0, 1, -1], [1, -1, 2]]):
        assert_follows(values @ axis, stats.norm(mean @ axis, math.sqrt(axis @ cov @ axis)))


def test_every_order_is_as_likely():
    rng = np.random.default_rng(1)
    assert_equally_likely(numpy.asarray(rng.permuted(np.tile(np.arange(4), (6000, 1)), 1)), 24)
    assert_equally_likely([rng.permutation(3).tolist() for _ in range(600)], 6)
    assert_equally_likely([rng.choice(4, 2, replace=False).tolist() for _ in range(1200)], 12)


def test_few_from_a_large_population():
    values = draw("choice", 20 * COUNT, replace=False)
    assert len(set(values.tolist())) == COUNT
    assert_follows(values, stats.randint(0, 20 * COUNT))


def test_weighted_choice():
    p = [0.1, 0, 0.6, 0.3, 0]
    assert_follows(draw("choice", 5, p=p), stats.rv_discrete(values=(range(5), p)))
    rng = np.random.default_rng(1)
    pairs = [rng.choice(5, 2, replace=False, p=p).tolist() for _ in range(2000)]
    orders, seen = numpy.unique(pairs, axis=0, return_counts=True)
    expected = [2000 * p[first] * p[second] / (1 - p[first]) for first, second in orders]
    assert stats.chisquare(seen, expected).pvalue > LEVEL
