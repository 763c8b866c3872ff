"""What NumPy lacks, under the names and keywords that MXNet gave it."""

from arrax._ops.npx import *
from arrax._transforms.control import cond as cond
from arrax._transforms.control import foreach as foreach
from arrax._transforms.control import while_loop as while_loop
from arrax._transforms.custom import custom as custom
from arrax._transforms.custom import stop_gradient as stop_gradient
