"""Classes that can be asked for by name, as in `Trainer(params, "adam")`."""

from typing import Any, Generic, TypeVar

_Base = TypeVar("_Base")
_Class = TypeVar("_Class", bound=type)


class Registry(Generic[_Base]):
    """The classes of one kind. Names ignore case."""

    def __init__(self, kind: str) -> None:
        self._kind = kind
        self.classes: dict[str, Any] = {}

    def register(self, klass: _Class, *aliases: str) -> _Class:
        """Lets `create` find a class by its name, and by any aliases. It serves as a decorator."""
        self.classes.update({name.lower(): klass for name in (klass.__name__, *aliases)})
        return klass

    def create(self, name: str, /, *args: Any, **kwargs: Any) -> _Base:
        """An instance of the class that has this name."""
        if not isinstance(name, str) or name.lower() not in self.classes:
            known = ", ".join(sorted(self.classes))
            raise ValueError(f"there is no {self._kind} named {name!r}; there are {known}")
        instance: _Base = self.classes[name.lower()](*args, **kwargs)
        return instance
