from arrax import _ops

globals().update(_ops.namespace("image"))
__all__ = _ops.exports("image")
