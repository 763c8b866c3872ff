from arrax import _ops

globals().update(_ops.namespace("linalg"))
__all__ = _ops.exports("linalg")
