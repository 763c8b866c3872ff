"""What `hybridize` gives a block."""

import warnings
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from arrax import _core
from arrax._transforms.jit import jit
from arrax.gluon import _export
from arrax.gluon._parameter import Revision

if TYPE_CHECKING:
    from arrax.gluon.block import Block, HybridBlock


class Compiled:
    """A block under `jit`, for as long as it keeps the children and the arrays that were traced."""

    def __init__(self) -> None:
        self._revision: object = None
        self._parts: list[Any] = []
        self._jitted: Callable[..., Any] | None = None
        self._needs_values = False
        self.example: _export.Example | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Compiled, ()

    def call(self, block: "HybridBlock", args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if _core.is_tracing():
            return block._resolve_and_forward(*args, **kwargs)
        if self._revision is not Revision.current:
            self._refresh(block)
        output = self._run(block, args, kwargs)
        if self._revision is not Revision.current:
            # Parameters got their values during the trace, which therefore holds the right arrays.
            self._revision, self._parts = Revision.current, _parts(block)
        self.example = self.example or _export.Example(args, kwargs)
        return output

    def _run(self, block: "HybridBlock", args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """A block that needs values, for a branch or for a shape, cannot be traced."""
        if self._jitted is None or self._needs_values:
            return block._resolve_and_forward(*args, **kwargs)
        try:
            return self._jitted(*args, **kwargs)
        except RuntimeError as fault:
            reason = str(fault)
        output = block._resolve_and_forward(*args, **kwargs)
        self._needs_values = True
        warnings.warn(f"{block.name} runs as if it were not hybridized: {reason}", stacklevel=6)
        return output

    def _refresh(self, block: "HybridBlock") -> None:
        self._revision, parts = Revision.current, _parts(block)
        # Hooks inside the block must see real arrays in every call.
        if any(not own._is_traceable or (path and own._has_hooks()) for path, own in block._walk()):
            self._jitted = None
        elif self._jitted is None or list(map(id, parts)) != list(map(id, self._parts)):
            owner = weakref.proxy(block)
            self._jitted = jit(lambda *args, **kwargs: owner._resolve_and_forward(*args, **kwargs))
        self._parts = parts


def _parts(block: "Block") -> list[Any]:
    """All that a trace of a block refers to, but for the block itself."""
    blocks = [own for _, own in block._walk()]
    parameters = [parameter for own in blocks for parameter in own.params.values()]
    return [*blocks[1:], *(array for own in parameters for array in own._arrays.values())]
