from arrax import _ops

globals().update(_ops.namespace("sparse"))
__all__ = _ops.exports("sparse")
