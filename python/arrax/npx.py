"""What NumPy lacks, under the names and keywords that MXNet gave it."""

from arrax import image
from arrax._files import load, save
from arrax._ops import npx as _operators
from arrax._ops.npx import *
from arrax._transforms.control import cond, foreach, while_loop
from arrax._transforms.custom import custom, stop_gradient

__all__ = ["cond", "custom", "foreach", "image", "load", "save", "stop_gradient", "while_loop"]
__all__ += _operators.__all__
