from arrax import _ops

globals().update(_ops.namespace("internal"))
__all__ = _ops.exports("internal")
