"""Where in the user's program the library was called from."""

import inspect
import os

_PACKAGE = os.path.dirname(__file__) + os.sep


def users_line() -> str | None:
    """The file and line of the innermost frame outside this package."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
    return f"{frame.f_code.co_filename}:{frame.f_lineno}" if frame else None
