"""Names that a module imports when they are first used, to keep `import arrax` quick."""

import importlib
from collections.abc import Callable
from typing import Any


def offer(
    members: dict[str, Any], sources: dict[str, str], otherwise: Callable[[str], Any] | None = None
) -> None:
    """Adds names to a module's `globals()`. A source is "module", or "module:name".

    `otherwise` is asked for any other name that the module lacks.
    """

    def look_up(name: str) -> Any:
        if name in sources:
            path, _, member = sources[name].partition(":")
            module = importlib.import_module(path)
            return members.setdefault(name, getattr(module, member) if member else module)
        if otherwise is None:
            raise AttributeError(f"module {members['__name__']!r} has no attribute {name!r}")
        return otherwise(name)

    members["__getattr__"] = look_up
    members["__dir__"] = lambda: sorted({*members, *sources})
