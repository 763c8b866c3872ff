# Generated from the operator table by `python -m arrax._ops.stubs`.
import builtins
from collections.abc import Sequence
from typing import Any, Literal

from arrax import _core, _typing
from arrax._core import ndarray
from arrax._devices import Device
from arrax._typing import ArrayLike, DTypeLike

__all__ = [
    "beta",
    "binomial",
    "chisquare",
    "dirichlet",
    "exponential",
    "f",
    "gamma",
    "geometric",
    "gumbel",
    "hypergeometric",
    "laplace",
    "logistic",
    "lognormal",
    "logseries",
    "multinomial",
    "negative_binomial",
    "noncentral_chisquare",
    "noncentral_f",
    "normal",
    "pareto",
    "poisson",
    "power",
    "rand",
    "randint",
    "randn",
    "random",
    "rayleigh",
    "standard_cauchy",
    "standard_exponential",
    "standard_gamma",
    "standard_normal",
    "standard_t",
    "triangular",
    "uniform",
    "vonmises",
    "wald",
    "weibull",
    "zipf",
]

def beta(a: ArrayLike, b: ArrayLike, size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Numbers between 0 and 1 with density proportional to `x ** (a - 1) * (1 - x) ** (b - 1)`.
    """

def binomial(n: ArrayLike, p: ArrayLike, size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Counts of successes in `n` trials, each of which has probability `p`.
    """

def chisquare(df: ArrayLike, size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Sums of the squares of `df` standard normal numbers.
    """

def choice(a: ArrayLike, size: int | Sequence[int] | None = None, replace: bool = True, p: ArrayLike | None = None, axis: int = 0, shuffle: bool = True, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Subarrays of `a` along `axis`, or integers below `a` if it is one, chosen at random.

    `p` gives the probability of each, and without `replace` none is chosen twice. The order is
    random too, whatever `shuffle` is: it costs nothing here.
    """

def dirichlet(alpha: ArrayLike, size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Vectors that add up to 1, with density proportional to the product of `x ** (alpha - 1)`.
    """

def exponential(scale: ArrayLike = 1.0, size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Exponential numbers with mean `scale`.
    """

def f(dfnum: ArrayLike, dfden: ArrayLike, size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Ratios of two chi-square numbers, each divided by its degrees of freedom.
    """

def gamma(shape: ArrayLike, scale: ArrayLike = 1.0, size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Numbers from the gamma distribution, whose mean is `shape * scale`.
    """

def geometric(p: ArrayLike, size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Counts of trials up to and with the first success, which has probability `p` in each.
    """

def gumbel(loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Numbers from the Gumbel distribution of maxima, with mode `loc`.
    """

def hypergeometric(ngood: ArrayLike, nbad: ArrayLike, nsample: ArrayLike, size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Counts of good items among `nsample` that are taken from `ngood` good and `nbad` bad ones.
    """

def integers(low: ArrayLike, high: ArrayLike | None = None, size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, endpoint: bool = False, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Integers from `low` up to `high`, each as likely as any other. One bound alone is the `high`.

    `high` itself is drawn only with `endpoint`. The dtype is `int64` by default.
    """

def laplace(loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Numbers with density proportional to `exp(-|x - loc| / scale)`.
    """

def logistic(loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Numbers whose distribution function is the sigmoid of `(x - loc) / scale`.
    """

def lognormal(mean: ArrayLike = 0.0, sigma: ArrayLike = 1.0, size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Numbers whose logarithm is normal, with this `mean` and standard deviation `sigma`.
    """

def logseries(p: ArrayLike, size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Counts from 1 on, with probability proportional to `p ** k / k`.
    """

def multinomial(n: ArrayLike, pvals: ArrayLike, size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""How often each outcome comes up in `n` trials, given their probabilities along the last axis of
    `pvals`. The last outcome takes whatever probability the others leave.
    """

def multivariate_normal(mean: ArrayLike, cov: ArrayLike, size: int | Sequence[int] | None = None, check_valid: Literal["raise", "ignore"] = 'raise', tol: float = 1e-08, method: Literal["svd", "eigh", "cholesky"] = 'svd', dtype: DTypeLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Normal vectors with this `mean` and the covariance matrix `cov`.

    `tol` is how far `cov` may be from symmetric and positive semidefinite, beyond rounding.
    """

def negative_binomial(n: ArrayLike, p: ArrayLike, size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Counts of failures before `n` successes, each of which has probability `p`.
    """

def noncentral_chisquare(df: ArrayLike, nonc: ArrayLike, size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Sums of the squares of `df` normal numbers, the squares of whose means add up to `nonc`.
    """

def noncentral_f(dfnum: ArrayLike, dfden: ArrayLike, nonc: ArrayLike, size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""As `f`, with a noncentral chi-square number above the line.
    """

def normal(loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Normal numbers with mean `loc` and standard deviation `scale`.
    """

def pareto(a: ArrayLike, size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Numbers from the Pareto distribution with shape `a`, moved to start at 0.
    """

def permutation(x: ArrayLike, axis: int = 0, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""The subarrays of `x` along `axis` in a random order, or the integers below `x` if it is one.
    """

def permuted(x: ArrayLike, axis: int | None = None, out: ArrayLike | None = None, generator: Any | None = None) -> ndarray:
    r"""`x` with each lane along `axis` in a random order of its own, or all of it without an axis.
    """

def poisson(lam: ArrayLike = 1.0, size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Counts of independent events, of which `lam` are expected.
    """

def power(a: ArrayLike, size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Numbers between 0 and 1 with density `a * x ** (a - 1)`.
    """

def rand(*extents: Any, dtype: DTypeLike | None = None, device: str | None = None, generator: Any | None = None, ctx: str | None = None) -> ndarray:
    r"""`random`, with the extents as the arguments.
    """

def randn(*extents: Any, dtype: DTypeLike | None = None, device: str | None = None, generator: Any | None = None, ctx: str | None = None) -> ndarray:
    r"""`standard_normal`, with the extents as the arguments.
    """

def random(size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Uniform numbers from 0 up to, but without, 1.
    """

def rayleigh(scale: ArrayLike = 1.0, size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""The lengths of vectors of two normal numbers with standard deviation `scale`.
    """

def seed(seed: int) -> None:
    r"""Restarts the global generator, which then gives the same numbers in every run.
    """

def shuffle(x: ArrayLike, axis: int = 0, generator: Any | None = None) -> None:
    r"""Puts the subarrays of `x` along `axis` in a random order, in place.
    """

def standard_cauchy(size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Numbers from the Cauchy distribution with median 0 and quartiles at -1 and 1.
    """

def standard_exponential(size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, method: Literal["zig", "inv"] = 'zig', out: ArrayLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Exponential numbers with mean 1. Either `method` gives the same ones.
    """

def standard_gamma(shape: ArrayLike, size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Numbers from the gamma distribution with scale 1.
    """

def standard_normal(size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Normal numbers with mean 0 and standard deviation 1.
    """

def standard_t(df: ArrayLike, size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Numbers from Student's t distribution with `df` degrees of freedom.
    """

def triangular(left: ArrayLike, mode: ArrayLike, right: ArrayLike, size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Numbers whose density rises in a line from `left` to `mode`, and falls to `right`.
    """

def uniform(low: ArrayLike = 0.0, high: ArrayLike = 1.0, size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Uniform numbers from `low` up to `high`, which only rounding can give.
    """

def vonmises(mu: ArrayLike, kappa: ArrayLike, size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Angles from -pi to pi that gather around `mu`, the more so the larger `kappa` is.
    """

def wald(mean: ArrayLike, scale: ArrayLike, size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Numbers from the inverse Gaussian distribution, whose variance is `mean ** 3 / scale`.
    """

def weibull(a: ArrayLike, size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Numbers from the Weibull distribution with shape `a` and scale 1.
    """

def zipf(a: ArrayLike, size: int | Sequence[int] | None = None, dtype: DTypeLike | None = None, out: ArrayLike | None = None, device: str | None = None, generator: Any | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Counts from 1 on, with probability proportional to `k ** -a`, as far as `int64` goes.
    """

randint = integers
