"""What NumPy lacks, under the names and keywords that MXNet gave it."""

from arrax._ops.npx import *
