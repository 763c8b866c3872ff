"""Layers that give their input a mean of 0 and a variance of 1, and then a learned one of each."""

from typing import Any

from arrax import npx
from arrax import numpy as np
from arrax._core import ndarray
from arrax._typing import DTypeLike
from arrax.gluon._layer import Layer, cast_like, extent, positive
from arrax.gluon._parameter import Parameter
from arrax.init import InitLike

__all__ = ["BatchNorm", "BatchNormReLU", "GroupNorm", "InstanceNorm", "LayerNorm"]


class _Norm(Layer):
    """`gamma` is learned if `scale` is set, and `beta` if `center` is."""

    def __init__(
        self,
        axis: int,
        epsilon: float,
        center: bool,
        scale: bool,
        beta_initializer: InitLike,
        gamma_initializer: InitLike,
        size: int,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._axis, self._epsilon, self._center, self._scale = axis, epsilon, center, scale
        self.gamma = self._vector("gamma", size, gamma_initializer, scale)
        self.beta = self._vector("beta", size, beta_initializer, center)

    def _vector(self, name: str, size: int, init: InitLike, is_learned: bool) -> Parameter:
        return self._parameter(name, (size,), init, differentiable=is_learned)

    def infer_shape(self, x: ndarray) -> None:
        for parameter in self.params.values():
            parameter.shape = (extent(self, x, self._axis),)

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}(eps={self._epsilon}, axis={self._axis}, center={self._center}, "
            f"scale={self._scale}, in_channels={self.gamma.shape[0]})"
        )


class BatchNorm(_Norm):
    """Normalises each channel along `axis` over the batch, or outside training by running averages.

    Those keep a share of `momentum` at each step. `use_global_stats` uses them in training too.
    """

    def __init__(
        self,
        axis: int = 1,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        center: bool = True,
        scale: bool = True,
        use_global_stats: bool = False,
        beta_initializer: InitLike = "zeros",
        gamma_initializer: InitLike = "ones",
        running_mean_initializer: InitLike = "zeros",
        running_variance_initializer: InitLike = "ones",
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            axis, epsilon, center, scale, beta_initializer, gamma_initializer, in_channels, **kwargs
        )
        self._momentum, self._use_global_stats = momentum, use_global_stats
        self.running_mean = self._vector(
            "running_mean", in_channels, running_mean_initializer, False
        )
        self.running_var = self._vector(
            "running_var", in_channels, running_variance_initializer, False
        )

    def cast(self, dtype: DTypeLike) -> None:
        """Stays in float32 for a 16-bit dtype, in which the running averages would stall."""
        super().cast("float32" if np.result_type(dtype).itemsize < 4 else dtype)

    def hybrid_forward(
        self,
        F: Any,
        x: ndarray,
        gamma: ndarray,
        beta: ndarray,
        running_mean: ndarray,
        running_var: ndarray,
    ) -> ndarray:
        data = cast_like(x, gamma)
        options = self._epsilon, self._momentum, not self._scale, self._use_global_stats
        y: ndarray = npx.batch_norm(
            data, gamma, beta, running_mean, running_var, *options, axis=self._axis
        )
        is_half = data is not x and getattr(x, "dtype", None) in (np.float16, np.bfloat16)
        return y.astype(x.dtype) if is_half else y

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}(axis={self._axis}, eps={self._epsilon}, "
            f"momentum={self._momentum}, fix_gamma={not self._scale}, "
            f"use_global_stats={self._use_global_stats}, in_channels={self.gamma.shape[0]})"
        )


class BatchNormReLU(BatchNorm):
    """A `BatchNorm`, and then a `relu`."""

    def hybrid_forward(self, *args: Any, **kwargs: Any) -> ndarray:
        return npx.relu(super().hybrid_forward(*args, **kwargs))


class LayerNorm(_Norm):
    """Normalises each lane along `axis`."""

    def __init__(
        self,
        axis: int = -1,
        epsilon: float = 1e-5,
        center: bool = True,
        scale: bool = True,
        beta_initializer: InitLike = "zeros",
        gamma_initializer: InitLike = "ones",
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            axis, epsilon, center, scale, beta_initializer, gamma_initializer, in_channels, **kwargs
        )

    def hybrid_forward(self, F: Any, x: ndarray, gamma: ndarray, beta: ndarray) -> Any:
        return npx.layer_norm(cast_like(x, gamma), gamma, beta, self._axis, self._epsilon)


class InstanceNorm(_Norm):
    """Normalises each channel, along `axis`, of each sample."""

    def __init__(
        self,
        axis: int = 1,
        epsilon: float = 1e-5,
        center: bool = True,
        scale: bool = False,
        beta_initializer: InitLike = "zeros",
        gamma_initializer: InitLike = "ones",
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            axis, epsilon, center, scale, beta_initializer, gamma_initializer, in_channels, **kwargs
        )

    def hybrid_forward(self, F: Any, x: ndarray, gamma: ndarray, beta: ndarray) -> ndarray:
        x = cast_like(x, gamma)
        if self._axis == 1:
            return npx.instance_norm(x, gamma, beta, self._epsilon)
        y = npx.instance_norm(np.swapaxes(x, 1, self._axis), gamma, beta, self._epsilon)
        return np.swapaxes(y, 1, self._axis)


class GroupNorm(_Norm):
    """Normalises each of `num_groups` runs of channels of each sample.

    It learns a scale and a shift for each group, or for each channel if `in_channels` is given.
    """

    def __init__(
        self,
        num_groups: int = 1,
        epsilon: float = 1e-5,
        center: bool = True,
        scale: bool = True,
        beta_initializer: InitLike = "zeros",
        gamma_initializer: InitLike = "ones",
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        size = in_channels or num_groups
        super().__init__(
            1, epsilon, center, scale, beta_initializer, gamma_initializer, size, **kwargs
        )
        self._num_groups = positive("num_groups", num_groups)

    def hybrid_forward(self, F: Any, x: ndarray, gamma: ndarray, beta: ndarray) -> Any:
        return npx.group_norm(cast_like(x, gamma), gamma, beta, self._num_groups, self._epsilon)

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}(eps={self._epsilon}, num_groups={self._num_groups}, "
            f"center={self._center}, scale={self._scale})"
        )
