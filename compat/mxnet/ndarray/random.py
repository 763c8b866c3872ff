"""The classic samplers. If parameters are arrays, `shape` is drawn for each of their elements."""

from typing import Any

from arrax import _core
from arrax._typing import ArrayLike, DTypeLike

from mxnet import _modules
from mxnet._operators import named

__all__ = [
    "exponential",
    "gamma",
    "multinomial",
    "negative_binomial",
    "normal",
    "normal_like",
    "poisson",
    "randint",
    "randn",
    "shuffle",
    "uniform",
    "uniform_like",
]

normal_like, uniform_like = named("_random_normal_like"), named("_random_uniform_like")
shuffle = named("_shuffle")


def _sampler(name: str, **defaults: float) -> Any:
    """A function of a distribution's parameters, and then of `shape`, `dtype`, `ctx`, `out`."""
    of_numbers, of_arrays = named(f"_random_{name}"), named(f"_sample_{name}")
    keywords = [*defaults, "shape", "dtype", "ctx", "out"]

    def draw(*args: Any, **kwargs: Any) -> Any:
        if len(args) > len(keywords):
            raise TypeError(f"{name}: too many arguments for {keywords}")
        options = dict(**dict(zip(keywords, args, strict=False)), **kwargs)
        parameters = [options.pop(key, default) for key, default in defaults.items()]
        if not any(isinstance(parameter, _core.ndarray) for parameter in parameters):
            return of_numbers(*parameters, **_like_out(options))
        context = options.pop("ctx", None)
        if context is not None:
            parameters = [parameter.to_device(context) for parameter in parameters]
        return of_arrays(*parameters, **options)

    draw.__name__ = draw.__qualname__ = name
    draw.__doc__ = f"Draws from the {name} distribution: `{name}({', '.join(keywords)})`."
    return draw


def _like_out(options: dict[str, Any]) -> dict[str, Any]:
    """The options, with what `out` implies for those that were left out."""
    given = {key: value for key, value in options.items() if value is not None}
    out = given.get("out")
    return (
        given if out is None else {"shape": out.shape, "dtype": out.dtype, "ctx": out.ctx} | given
    )


gamma = _sampler("gamma", alpha=1, beta=1)
negative_binomial = _sampler("negative_binomial", k=1, p=1)
normal = _sampler("normal", loc=0, scale=1)
poisson = _sampler("poisson", lam=1)
uniform = _sampler("uniform", low=0, high=1)

_by_rate = _sampler("exponential", lam=1)
_multinomial, _randint = named("_sample_multinomial"), named("_random_randint")


def exponential(scale: ArrayLike = 1, *args: Any, **kwargs: Any) -> Any:
    """Draws from the exponential distribution whose mean is `scale`."""
    return _by_rate(1.0 / scale, *args, **kwargs)


def randn(*shape: int, **kwargs: Any) -> Any:
    """`normal`, with the extents one by one."""
    return normal(shape=shape, **kwargs)


def randint(
    low: int,
    high: int,
    shape: Any = None,
    dtype: DTypeLike = None,
    ctx: str | None = None,
    out: Any = None,
) -> Any:
    """Integers from `low` to below `high`."""
    return _randint(
        low, high, **_like_out({"shape": shape, "dtype": dtype, "ctx": ctx, "out": out})
    )


def multinomial(
    data: Any, shape: Any = (), get_prob: bool = False, out: Any = None, dtype: DTypeLike = "int32"
) -> Any:
    """Classes from the probabilities along the last axis, and with `get_prob` their logarithms."""
    return _multinomial(data, shape, get_prob, dtype, out=out)


_modules.finish(__name__)
