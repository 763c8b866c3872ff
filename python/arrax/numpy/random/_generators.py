"""The classes whose methods are the samplers, each on a stream of its own."""

import builtins
import functools
import warnings
from collections.abc import Callable, Mapping, MutableSequence
from typing import Any, Generic, Self, TypeVar, cast

import numpy

from arrax._core import Stream, ndarray
from arrax._ops import random as ops
from arrax._typing import ArrayLike
from arrax.numpy.random._streams import Philox, Seed

F = TypeVar("F", bound=Callable[..., Any])


class Sampler(Generic[F]):
    """A method that is an operator on the instance's stream, with no Python frame in a call."""

    def __init__(self, operator: F) -> None:
        self.operator = operator

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, instance: "Samplers | None", owner: type) -> F:
        if instance is None:
            return self.operator
        method = functools.partial(self.operator, generator=instance._stream)
        method.__doc__ = self.operator.__doc__
        vars(instance)[self.name] = method
        return cast(F, method)


def foreign_items(items: Any) -> "numpy.ndarray[Any, Any] | None":
    """Strings or other objects that no array of ours can hold, in a NumPy array that can."""
    if isinstance(items, numpy.ndarray):
        return None if items.dtype.kind in "biufc" else items
    first = items
    while isinstance(first, (list, tuple)) and first:
        first = first[0]
    if first is items or isinstance(first, (int, float, complex, ndarray)):
        return None
    return foreign_items(numpy.asarray(items))


class Samplers:
    """What `Generator` and `RandomState` have in common."""

    def __init__(self, seed: Seed = None) -> None:
        self._bit_generator = seed if isinstance(seed, Philox) else Philox(seed)
        self._stream: Stream = self._bit_generator.stream

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._bit_generator,)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(Philox)"

    beta = Sampler(ops.beta)
    binomial = Sampler(ops.binomial)
    chisquare = Sampler(ops.chisquare)
    dirichlet = Sampler(ops.dirichlet)
    exponential = Sampler(ops.exponential)
    f = Sampler(ops.f)
    gamma = Sampler(ops.gamma)
    geometric = Sampler(ops.geometric)
    gumbel = Sampler(ops.gumbel)
    hypergeometric = Sampler(ops.hypergeometric)
    laplace = Sampler(ops.laplace)
    logistic = Sampler(ops.logistic)
    lognormal = Sampler(ops.lognormal)
    logseries = Sampler(ops.logseries)
    multinomial = Sampler(ops.multinomial)
    negative_binomial = Sampler(ops.negative_binomial)
    noncentral_chisquare = Sampler(ops.noncentral_chisquare)
    noncentral_f = Sampler(ops.noncentral_f)
    normal = Sampler(ops.normal)
    pareto = Sampler(ops.pareto)
    poisson = Sampler(ops.poisson)
    power = Sampler(ops.power)
    random = Sampler(ops.random)
    rayleigh = Sampler(ops.rayleigh)
    standard_cauchy = Sampler(ops.standard_cauchy)
    standard_exponential = Sampler(ops.standard_exponential)
    standard_gamma = Sampler(ops.standard_gamma)
    standard_normal = Sampler(ops.standard_normal)
    standard_t = Sampler(ops.standard_t)
    triangular = Sampler(ops.triangular)
    uniform = Sampler(ops.uniform)
    vonmises = Sampler(ops.vonmises)
    wald = Sampler(ops.wald)
    weibull = Sampler(ops.weibull)
    zipf = Sampler(ops.zipf)

    def bytes(self, length: int) -> builtins.bytes:
        """Random bytes."""
        words = -(-length // 8) if length >= 0 else length
        drawn = ops.integers(0, 1 << 64, words, "uint64", generator=self._stream)
        return numpy.asarray(drawn).tobytes()[:length]

    def choice(
        self,
        a: ArrayLike,
        size: Any = None,
        replace: bool = True,
        p: ArrayLike | None = None,
        axis: int = 0,
        shuffle: bool = True,
        *,
        device: str | None = None,
    ) -> Any:
        """Items of `a` along `axis`, or integers below `a` if it is one, chosen at random.

        `p` gives the probability of each, and without `replace` none is chosen twice. Items that
        are not numbers come back in a NumPy array.
        """
        items = foreign_items(a)
        if items is None:
            return ops.choice(a, size, replace, p, axis, shuffle, device, self._stream)
        chosen = ops.choice(items.shape[axis], size, replace, p, 0, shuffle, device, self._stream)
        return items.take(numpy.asarray(chosen), axis)

    def multivariate_normal(
        self,
        mean: ArrayLike,
        cov: ArrayLike,
        size: Any = None,
        check_valid: str = "warn",
        tol: float = 1e-8,
        **options: Any,
    ) -> ndarray:
        """Normal vectors with this `mean` and the covariance matrix `cov`, along a last axis.

        `check_valid` is "warn", "raise" or "ignore", for a `cov` that is further than `tol` from
        symmetric and positive semidefinite. The `options` are `method`, `dtype` and `device`.
        """
        options |= {"tol": tol, "generator": self._stream}
        draw: Any = functools.partial(ops.multivariate_normal, mean, cov, size, **options)
        try:
            return cast(ndarray, draw("raise" if check_valid == "warn" else check_valid))
        except ValueError as fault:
            if check_valid != "warn":
                raise
            complaint = str(fault)
        drawn: ndarray = draw("ignore")
        warnings.warn(complaint, RuntimeWarning, stacklevel=2)
        return drawn

    def permutation(self, x: ArrayLike, axis: int = 0, *, device: str | None = None) -> Any:
        """The items of `x` along `axis` in a random order, or the integers below `x`."""
        items = foreign_items(x)
        if items is None:
            return ops.permutation(x, axis, device, self._stream)
        order = ops.permutation(items.shape[axis], 0, device, self._stream)
        return items.take(numpy.asarray(order), axis)

    def shuffle(self, x: ArrayLike, axis: int = 0) -> None:
        """Puts the items of an array along `axis`, or those of a list, in a random order."""
        if isinstance(x, ndarray):
            ops.shuffle(x, axis, self._stream)
        elif isinstance(x, numpy.ndarray):
            x[...] = self.permutation(x, axis)
        elif not isinstance(x, MutableSequence):
            raise TypeError(f"shuffle: expected an array or a list, not {type(x).__name__}")
        elif axis != 0:
            raise NotImplementedError(f"shuffle: a {type(x).__name__} has no axis {axis}")
        else:
            originals = list(x)
            for place, origin in enumerate(self.permutation(len(x)).tolist()):
                x[place] = originals[origin]


class Generator(Samplers):
    """A stream of random numbers, with a method for each distribution. See `default_rng`."""

    integers = Sampler(ops.integers)
    permuted = Sampler(ops.permuted)

    @property
    def bit_generator(self) -> Philox:
        """The stream, whose `state` can be saved and assigned."""
        return self._bit_generator

    def spawn(self, n_children: int) -> list[Self]:
        """Generators that are independent of this one and of each other."""
        return [type(self)(child) for child in self._bit_generator.spawn(n_children)]


class RandomState(Samplers):
    """A stream with the methods of NumPy's older interface."""

    rand = Sampler(ops.rand)
    randint = Sampler(ops.integers)
    randn = Sampler(ops.randn)
    random_sample = Sampler(ops.random)

    def seed(self, seed: Seed = None) -> None:
        """Restarts the stream, which then gives the same numbers in every run, or unseeds it."""
        self._bit_generator.seed(seed)

    def get_state(self, legacy: bool = True) -> Any:
        """What `set_state` needs to come back here: a tuple, or without `legacy` a dict."""
        return ("Philox", *self._stream.tell()) if legacy else self._bit_generator.state

    def set_state(self, state: Any) -> None:
        """Goes back to where `get_state` was called."""
        if not isinstance(state, Mapping) and len(state) == 3:
            state = {"state": {"key": state[1], "counter": state[2]}}
        self._bit_generator.state = state


def default_rng(seed: Seed = None) -> Generator:
    """A generator that starts from a seed or from entropy. A generator is returned as it is."""
    if isinstance(seed, Generator):
        return seed
    return Generator(seed._bit_generator if isinstance(seed, RandomState) else seed)
