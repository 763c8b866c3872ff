from arrax import _ops

globals().update(_ops.namespace("fft"))
__all__ = sorted(_ops.namespace("fft"))
