"""Discrete Fourier transforms of any length, which gradients flow through."""

from arrax._ops.fft import *
from arrax._ops.fft import __all__ as __all__
