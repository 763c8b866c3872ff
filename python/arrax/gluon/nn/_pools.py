"""Maxima and means over windows."""

from typing import Any, ClassVar

from arrax import npx
from arrax._core import ndarray
from arrax.gluon.nn._windows import Sizes, Windowed

__all__ = [
    "AvgPool1D",
    "AvgPool2D",
    "AvgPool3D",
    "GlobalAvgPool1D",
    "GlobalAvgPool2D",
    "GlobalAvgPool3D",
    "GlobalMaxPool1D",
    "GlobalMaxPool2D",
    "GlobalMaxPool3D",
    "MaxPool1D",
    "MaxPool2D",
    "MaxPool3D",
]


class _Pool(Windowed):
    """`strides` is by default `pool_size`. `ceil_mode` keeps a last window that does not fit."""

    _kind: ClassVar[str]

    def __init__(
        self,
        pool_size: Sizes = 2,
        strides: Sizes | None = None,
        padding: Sizes = 0,
        layout: str | None = None,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._options: dict[str, Any] = {
            "kernel": self._each_axis("pool_size", pool_size),
            "stride": self._each_axis("strides", pool_size if strides is None else strides),
            "pad": self._each_axis("padding", padding),
            "pool_type": self._kind,
            "pooling_convention": "full" if ceil_mode else "valid",
            "layout": self._checked_layout(layout),
        }
        if self._kind == "avg":
            self._options["count_include_pad"] = count_include_pad

    def hybrid_forward(self, F: Any, x: ndarray) -> ndarray:
        return npx.pooling(x, **self._options)

    def _alias(self) -> str:
        return "pool"

    def __repr__(self) -> str:
        options = self._options
        return (
            f"{type(self).__name__}(size={options['kernel']}, stride={options['stride']}, "
            f"padding={options['pad']}, ceil_mode={options['pooling_convention'] == 'full'}, "
            f"global_pool={'global_pool' in options}, pool_type={self._kind}, "
            f"layout={options['layout']})"
        )


class _CeilFirstPool(_Pool):
    """MXNet has `ceil_mode` before `layout` in these."""

    def __init__(
        self,
        pool_size: Sizes = 2,
        strides: Sizes | None = None,
        padding: Sizes = 0,
        ceil_mode: bool = False,
        layout: str | None = None,
        count_include_pad: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            pool_size, strides, padding, layout, ceil_mode, count_include_pad, **kwargs
        )


class _GlobalPool(_Pool):
    def __init__(self, layout: str | None = None, **kwargs: Any) -> None:
        super().__init__(1, None, 0, layout, True, **kwargs)
        self._options["global_pool"] = True


class MaxPool1D(_Pool):
    """The maximum of each window of a sequence."""

    _kind, _rank = "max", 1


class MaxPool2D(_Pool):
    """The maximum of each window of an image."""

    _kind, _rank = "max", 2


class MaxPool3D(_CeilFirstPool):
    """The maximum of each window of a volume."""

    _kind, _rank = "max", 3


class AvgPool1D(_Pool):
    """The mean of each window of a sequence."""

    _kind, _rank = "avg", 1


class AvgPool2D(_CeilFirstPool):
    """The mean of each window of an image."""

    _kind, _rank = "avg", 2


class AvgPool3D(_CeilFirstPool):
    """The mean of each window of a volume."""

    _kind, _rank = "avg", 3


class GlobalMaxPool1D(_GlobalPool):
    """The maximum of each channel of a sequence."""

    _kind, _rank = "max", 1


class GlobalMaxPool2D(_GlobalPool):
    """The maximum of each channel of an image."""

    _kind, _rank = "max", 2


class GlobalMaxPool3D(_GlobalPool):
    """The maximum of each channel of a volume."""

    _kind, _rank = "max", 3


class GlobalAvgPool1D(_GlobalPool):
    """The mean of each channel of a sequence."""

    _kind, _rank = "avg", 1


class GlobalAvgPool2D(_GlobalPool):
    """The mean of each channel of an image."""

    _kind, _rank = "avg", 2


class GlobalAvgPool3D(_GlobalPool):
    """The mean of each channel of a volume."""

    _kind, _rank = "avg", 3
