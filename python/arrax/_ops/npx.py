from arrax import _ops

globals().update(_ops.namespace("npx"))
__all__ = _ops.exports("npx")
