from arrax import _ops

globals().update(_ops.namespace("npx"))
__all__ = sorted(_ops.namespace("npx"))
