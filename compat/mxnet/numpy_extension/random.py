"""The samplers that NumPy lacks."""

from typing import Any

from arrax import _core, npx
from arrax import numpy as np
from arrax._typing import ArrayLike, DTypeLike

from mxnet import _modules, random

__all__ = ["bernoulli", "normal_n", "seed", "uniform_n"]

_binomial, _normal, _uniform = map(
    _core.in_dialect, (np.random.binomial, np.random.normal, np.random.uniform)
)


def seed(seed: int, ctx: str = "all") -> None:
    """`mxnet.random.seed`."""
    random.seed(seed, ctx)


def bernoulli(
    prob: ArrayLike = None,
    logit: ArrayLike = None,
    size: Any = None,
    dtype: DTypeLike = None,
    ctx: str | None = None,
    out: Any = None,
) -> Any:
    """Ones with the probability `prob`, or with the sigmoid of `logit`, and otherwise zeros."""
    if (prob is None) == (logit is None):
        raise ValueError("bernoulli takes either `prob` or `logit`")
    chance = npx.sigmoid(logit) if prob is None else prob
    draws = _binomial(1, chance, size, ctx=ctx).astype(dtype or "float32")
    return draws if out is None else draws.copyto(out)


def uniform_n(
    low: ArrayLike = 0.0,
    high: ArrayLike = 1.0,
    batch_shape: Any = None,
    dtype: DTypeLike = None,
    ctx: str | None = None,
) -> Any:
    """`np.random.uniform`, with `batch_shape` in front of the shape of the parameters."""
    return _uniform(low, high, _size(batch_shape, low, high), dtype, ctx=ctx)


def normal_n(
    loc: ArrayLike = 0.0,
    scale: ArrayLike = 1.0,
    batch_shape: Any = None,
    dtype: DTypeLike = None,
    ctx: str | None = None,
) -> Any:
    """`np.random.normal`, with `batch_shape` in front of the shape of the parameters."""
    return _normal(loc, scale, _size(batch_shape, loc, scale), dtype, ctx=ctx)


def _size(batch: Any, *parameters: ArrayLike) -> tuple[int, ...]:
    front = () if batch is None else batch if isinstance(batch, list | tuple) else (batch,)
    return (*front, *np.broadcast_shapes(*map(np.shape, parameters)))


_modules.finish(__name__)
