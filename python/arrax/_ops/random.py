from arrax import _ops

globals().update(_ops.namespace("random"))
__all__ = _ops.exports("random")
