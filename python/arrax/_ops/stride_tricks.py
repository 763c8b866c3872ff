from arrax import _ops

globals().update(_ops.namespace("stride_tricks"))
__all__ = _ops.exports("stride_tricks")
