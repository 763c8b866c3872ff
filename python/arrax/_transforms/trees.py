"""Nested tuples, lists, dicts and dataclasses, taken apart into their leaves and put together."""

from __future__ import annotations

import dataclasses
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from arrax import _core
from arrax._ops.numpy import asarray


class Node(NamedTuple):
    """How a container is nested. A leaf is None in its place, and None is an empty container."""

    kind: type
    keys: tuple[Any, ...] | None
    children: tuple[Node | None, ...]
    extra: Any = None


Nesting = Node | None


def _open(tree: Any) -> tuple[tuple[Any, ...] | None, Iterable[Any]] | None:
    """The keys and the items of a container, or None for a leaf."""
    if isinstance(tree, tuple | list):
        return None, tree
    if isinstance(tree, dict):
        return tuple(tree), tree.values()
    if tree is None:
        return None, ()
    if dataclasses.is_dataclass(tree) and not isinstance(tree, type):
        names = tuple(field.name for field in dataclasses.fields(tree))
        return names, [getattr(tree, name) for name in names]
    return None


def flatten(tree: Any) -> tuple[list[Any], Nesting]:
    leaves: list[Any] = []
    return leaves, _flatten(tree, leaves)


def _flatten(item: Any, leaves: list[Any]) -> Nesting:
    # As a closure this would refer to itself, and hold the leaves until the next collection.
    opened = None if type(item) is _core.ndarray else _open(item)
    if opened is None:
        leaves.append(item)
        return None
    extra = item.default_factory if isinstance(item, defaultdict) else None
    return Node(type(item), opened[0], tuple([_flatten(x, leaves) for x in opened[1]]), extra)


def rebuild(nesting: Nesting, leaves: Iterable[Any]) -> Any:
    return _rebuild(nesting, iter(leaves))


def _rebuild(node: Nesting, leaves: Iterator[Any]) -> Any:
    if node is None:
        return next(leaves)
    kind, items = node.kind, [_rebuild(child, leaves) for child in node.children]
    if node.keys is None:
        if kind is type(None):
            return None
        return kind(*items) if hasattr(kind, "_fields") else kind(items)
    pairs = zip(node.keys, items, strict=True)
    if issubclass(kind, dict):
        return kind(node.extra, pairs) if issubclass(kind, defaultdict) else kind(pairs)
    # `__init__` may check or convert its fields, and these may be gradients of them.
    instance: object = object.__new__(kind)
    for name, item in pairs:
        object.__setattr__(instance, name, item)
    return instance


def count(nesting: Nesting) -> int:
    return 1 if nesting is None else sum(map(count, nesting.children))


def match(nesting: Nesting, tree: Any, what: str, *, is_prefix: bool = False) -> list[Any]:
    """The items of `tree` for each leaf of `nesting`. In a prefix, one may stand for many."""
    opened = None if is_prefix and tree is None else _open(tree)
    if opened is None and (nesting is None or is_prefix):
        return [tree] * count(nesting)
    if nesting is not None and opened is not None:
        keys, items = opened[0], list(opened[1])
        if keys is not None and nesting.keys is not None and set(keys) == set(nesting.keys):
            by_key = dict(zip(keys, items, strict=True))
            keys, items = nesting.keys, [by_key[key] for key in nesting.keys]
        if keys == nesting.keys and len(items) == len(nesting.children):
            pairs = zip(nesting.children, items, strict=True)
            return [leaf for pair in pairs for leaf in match(*pair, what, is_prefix=is_prefix)]
    raise TypeError(
        f"{what} must be nested as {describe(nesting)}, not {describe(flatten(tree)[1])}"
    )


def describe(nesting: Nesting) -> str:
    return repr(rebuild(nesting, [_Star()] * count(nesting)))


class _Star:
    def __repr__(self) -> str:
        return "*"


def as_array(leaf: Any) -> _core.ndarray:
    """A leaf as an array with a dtype of its own."""
    return leaf if isinstance(leaf, _core.ndarray) and not _core.is_weak(leaf) else asarray(leaf)


def arrays(tree: Any) -> tuple[list[_core.ndarray], Nesting]:
    leaves, nesting = flatten(tree)
    return [as_array(leaf) for leaf in leaves], nesting


class Mixed:
    """A tree whose arrays pass through a transform, while its other leaves go round it."""

    def __init__(self, tree: Any, passes: Callable[[Any], bool] | None = None) -> None:
        leaves, self.nesting = flatten(tree)
        marks = [passes(leaf) if passes else isinstance(leaf, _core.ndarray) for leaf in leaves]
        self.passing = [leaf for leaf, mark in zip(leaves, marks, strict=True) if mark]
        self._others = [
            (None if mark else leaf, mark) for leaf, mark in zip(leaves, marks, strict=True)
        ]

    def take(self) -> list[Any]:
        """The leaves that pass, which are then no longer held here."""
        passing, self.passing = self.passing, []
        return passing

    def rebuild(self, passed: Iterable[Any]) -> Any:
        values = iter(passed)
        if self.nesting is None and self._others[0][1]:
            return next(values)
        return rebuild(
            self.nesting, [next(values) if mark else leaf for leaf, mark in self._others]
        )
