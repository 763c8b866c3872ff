"""Floating-point faults, which always give IEEE values in silence."""

from contextlib import ContextDecorator

__all__ = ["errstate", "geterr", "seterr"]


def geterr() -> dict[str, str]:
    """How each kind of fault is handled, which is always "ignore"."""
    return dict.fromkeys(("divide", "over", "under", "invalid"), "ignore")


def seterr(
    all: str | None = None,
    divide: str | None = None,
    over: str | None = None,
    under: str | None = None,
    invalid: str | None = None,
) -> dict[str, str]:
    """Accepts "ignore" for any kind of fault, refuses other handling, and returns `geterr()`."""
    for handling in (all, divide, over, under, invalid):
        if handling not in (None, "ignore"):
            raise ValueError(
                f'floating-point faults are not trapped, so they take "ignore", not {handling!r}; '
                "check results with `isfinite`"
            )
    return geterr()


class errstate(ContextDecorator):
    """A scope with the keywords of `seterr`."""

    def __init__(self, **handling: str | None) -> None:
        seterr(**handling)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        pass
