from arrax import _ops

globals().update(_ops.namespace("internal"))
__all__ = sorted(_ops.namespace("internal"))
