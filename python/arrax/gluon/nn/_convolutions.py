"""Convolutions and their transposes."""

from typing import Any

from arrax import npx
from arrax._core import ndarray
from arrax.gluon._layer import cast_like, extent, positive
from arrax.gluon._parameter import UNKNOWN
from arrax.gluon.nn._activations import following
from arrax.gluon.nn._windows import Sizes, Windowed
from arrax.init import InitLike

__all__ = ["Conv1D", "Conv1DTranspose", "Conv2D", "Conv2DTranspose", "Conv3D", "Conv3DTranspose"]


class _Conv(Windowed):
    def __init__(
        self,
        channels: int,
        kernel_size: Sizes,
        strides: Sizes = 1,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        layout: str | None = None,
        activation: str | None = None,
        use_bias: bool = True,
        weight_initializer: InitLike | None = None,
        bias_initializer: InitLike | None = "zeros",
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._channels, self._groups = positive("channels", channels), positive("groups", groups)
        self._kernel = self._each_axis("kernel_size", kernel_size)
        positive("kernel_size", min(self._kernel))
        self._options: dict[str, Any] = {
            "stride": self._each_axis("strides", strides),
            "dilate": self._each_axis("dilation", dilation),
            "pad": self._each_axis("padding", padding),
            "num_group": groups,
            "layout": self._checked_layout(layout),
        }
        self._channel_axis = self._options["layout"].index("C")
        shape = self._weight_shape(in_channels or UNKNOWN)
        self.weight = self._parameter("weight", shape, weight_initializer)
        self.bias: Any = None
        if use_bias:
            self.bias = self._parameter("bias", (channels,), bias_initializer)
        self.act = following(self, activation)

    def infer_shape(self, x: ndarray) -> None:
        self.weight.shape = self._weight_shape(extent(self, x, self._channel_axis, self._rank + 2))

    def hybrid_forward(
        self, F: Any, x: ndarray, weight: ndarray, bias: ndarray | None = None
    ) -> Any:
        y = self._operator(cast_like(x, weight), weight, bias, **self._options)
        return y if self.act is None else self.act(y)

    def _operator(self, *arrays: Any, **options: Any) -> ndarray:
        return npx.convolution(*arrays, **options)

    def _alias(self) -> str:
        return "conv"

    def _sides(self, inputs: int) -> tuple[int, int]:
        """The channels along the weight's first axis, and those that its groups divide."""
        return self._channels, inputs

    def _in_channels(self) -> int:
        return int(max(self.weight.shape[self._channel_axis] * self._groups, UNKNOWN))

    def _weight_shape(self, inputs: int) -> tuple[int, ...]:
        for count in (inputs, self._channels):
            if count != UNKNOWN and count % self._groups:
                raise ValueError(f"{count} channels do not divide into {self._groups} groups")
        whole, divided = self._sides(inputs)
        shape = [whole, *self._kernel]
        shape.insert(self._channel_axis, divided // self._groups)
        return tuple(shape)

    def __repr__(self) -> str:
        options = self._options
        parts = [
            f"{self._in_channels()} -> {self._channels}",
            f"kernel_size={self._kernel}, stride={options['stride']}",
            any(options["pad"]) and f"padding={options['pad']}",
            max(options["dilate"]) > 1 and f"dilation={options['dilate']}",
            any(options.get("adj", ())) and f"output_padding={options['adj']}",
            self._groups > 1 and f"groups={self._groups}",
            self.bias is None and "bias=False",
            self.act,
        ]
        return f"{type(self).__name__}({', '.join(str(part) for part in parts if part)})"


class _ConvTranspose(_Conv):
    def __init__(
        self,
        channels: int,
        kernel_size: Sizes,
        strides: Sizes = 1,
        padding: Sizes = 0,
        output_padding: Sizes = 0,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        super().__init__(channels, kernel_size, strides, padding, *args, **kwargs)
        self._options["adj"] = self._each_axis("output_padding", output_padding)

    def _operator(self, *arrays: Any, **options: Any) -> ndarray:
        return npx.deconvolution(*arrays, **options)

    def _sides(self, inputs: int) -> tuple[int, int]:
        return inputs, self._channels

    def _in_channels(self) -> int:
        return int(self.weight.shape[0])


class Conv1D(_Conv):
    """A convolution of `(batch, channels, width)`."""

    _rank = 1


class Conv2D(_Conv):
    """A convolution of `(batch, channels, height, width)`."""

    _rank = 2


class Conv3D(_Conv):
    """A convolution of `(batch, channels, depth, height, width)`."""

    _rank = 3


class Conv1DTranspose(_ConvTranspose):
    """The transpose of a `Conv1D`, whose further arguments follow `output_padding`."""

    _rank = 1


class Conv2DTranspose(_ConvTranspose):
    """The transpose of a `Conv2D`, whose further arguments follow `output_padding`."""

    _rank = 2


class Conv3DTranspose(_ConvTranspose):
    """The transpose of a `Conv3D`, whose further arguments follow `output_padding`."""

    _rank = 3
