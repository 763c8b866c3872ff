"""The prefixes of blocks, such as "dense0_", which nest inside `name_scope`."""

import threading
from collections import defaultdict

from arrax.gluon.parameter import ParameterDict


class NameScope:
    """Gives a block's prefix to the blocks that are made inside it, and numbers them afresh."""

    def __init__(self, prefix: str, params: ParameterDict, is_transparent: bool = False) -> None:
        self.prefix, self.params, self._is_transparent = prefix, params, is_transparent
        self._counts: defaultdict[str, int] = defaultdict(int)

    def __enter__(self) -> "NameScope":
        _open.scopes.append(_open.scopes[-1] if self._is_transparent else self)
        return self

    def __exit__(self, *exception: object) -> None:
        _open.scopes.pop()


_OUTERMOST = NameScope("", ParameterDict())


class _OpenScopes(threading.local):
    def __init__(self) -> None:
        self.scopes = [_OUTERMOST]


_open = _OpenScopes()


def new_scope(kind: str, prefix: str | None, shared: ParameterDict | None) -> NameScope:
    """The scope of a new block. One that shares parameters names its own as those are named."""
    outer = _open.scopes[-1]
    if prefix is None:
        # No other thread runs within this statement, and a fork could find a lock held.
        count = outer._counts[kind] = outer._counts[kind] + 1
        prefix = f"{kind}{count - 1}_"
    if shared is None:
        params = ParameterDict(outer.params.prefix + prefix, outer.params._shared)
    else:
        params = ParameterDict(shared.prefix, shared)
    return NameScope(outer.prefix + prefix, params, is_transparent=not prefix)
