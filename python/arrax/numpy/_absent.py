"""The names that `arrax.numpy` borrows from NumPy, or leaves out on purpose."""

import importlib
from typing import Any

# These compute nothing for a program, and take our arrays as they are.
_NUMPY_MODULES = ("testing", "typing")

_OUT_OF_SCOPE = {
    "strings": "bytes_ char character flexible str_ strings",
    "dates": "busday_count busday_offset busdaycalendar datetime64 datetime_as_string "
    "datetime_data is_busday isnat timedelta64",
    "Python objects": "frompyfunc object_",
    "records": "rec recarray record void",
    "masked arrays": "ma",
    "long doubles": "clongdouble complex256 float128 longdouble",
    "the `matrix` class": "asmatrix bmat matlib matrix",
}


def look_up(name: str) -> Any:
    if name in _NUMPY_MODULES:
        return importlib.import_module(f"numpy.{name}")
    for subject, names in _OUT_OF_SCOPE.items():
        if name in names.split():
            raise AttributeError(f"arrax does not support {subject}, so there is no `np.{name}`")
    raise AttributeError(f"module 'arrax.numpy' has no attribute {name!r}")
