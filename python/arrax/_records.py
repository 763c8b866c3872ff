"""The named tuples that operators with several results return."""

import collections
import functools
from collections.abc import Callable
from typing import Any


@functools.cache
def record_class(name: str, fields: tuple[str, ...]) -> Any:
    define: Callable[..., Any] = collections.namedtuple
    record = define(name, fields)
    record.__reduce__ = lambda self: (_rebuild, (name, fields, tuple(self)))
    return record


def _rebuild(name: str, fields: tuple[str, ...], items: tuple[Any, ...]) -> Any:
    return record_class(name, fields)(*items)
