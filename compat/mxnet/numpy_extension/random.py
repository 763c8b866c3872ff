"""The samplers that NumPy lacks."""

from typing import Any

from arrax import npx
from arrax._typing import ArrayLike, DTypeLike

from mxnet import _modules, random
from mxnet import numpy as np

__all__ = ["bernoulli", "normal_n", "seed", "uniform_n"]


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
    draws = np.random.binomial(1, chance, size, ctx=ctx).astype(dtype or "float32")
    return draws if out is None else draws.copyto(out)


def uniform_n(
    low: ArrayLike = 0.0,
    high: ArrayLike = 1.0,
    batch_shape: Any = None,
    dtype: DTypeLike = None,
    ctx: str | None = None,
) -> Any:
    """`np.random.uniform`, with `batch_shape` in front of the shape of the parameters."""
    return np.random.uniform(low, high, _size(batch_shape, low, high), dtype, ctx=ctx)


def normal_n(
    loc: ArrayLike = 0.0,
    scale: ArrayLike = 1.0,
    batch_shape: Any = None,
    dtype: DTypeLike = None,
    ctx: str | None = None,
) -> Any:
    """`np.random.normal`, with `batch_shape` in front of the shape of the parameters."""
    return np.random.normal(loc, scale, _size(batch_shape, loc, scale), dtype, ctx=ctx)


def _size(batch: Any, *parameters: ArrayLike) -> tuple[int, ...]:
    front = () if batch is None else batch if isinstance(batch, list | tuple) else (batch,)
    return (*front, *np.broadcast_shapes(*map(np.shape, parameters)))


_modules.finish(__name__)
