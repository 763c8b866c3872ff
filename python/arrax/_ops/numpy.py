from arrax import _ops

globals().update(_ops.namespace(""))
__all__ = _ops.exports("")
