from arrax import _ops

globals().update(_ops.namespace("fft"))
__all__ = _ops.exports("fft")
