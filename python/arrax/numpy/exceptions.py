"""The exceptions and warnings, which are NumPy's own, so that one `except` serves both."""

from numpy.exceptions import *
from numpy.exceptions import RankWarning as RankWarning
from numpy.exceptions import __all__ as __all__
