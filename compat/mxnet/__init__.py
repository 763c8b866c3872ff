"""The interface of MXNet 1.9, on arrax: its names, its two classes of array and its dialect."""

import typing as _typing

from arrax import init as _init
from arrax import lr_scheduler as _lr_scheduler
from arrax.gluon import metric as _metric

from mxnet import (
    _modules,
    autograd,
    base,
    context,
    error,
    image,
    ndarray,
    numpy,
    numpy_extension,
    optimizer,
    random,
    util,
)
from mxnet.base import MXNetError
from mxnet.context import Context, cpu, cpu_pinned, current_context, gpu
from mxnet.util import (
    is_np_array,
    is_np_shape,
    np_array,
    np_shape,
    set_np_shape,
    use_np,
    use_np_array,
    use_np_shape,
)

if _typing.TYPE_CHECKING:
    from mxnet import gluon

__version__ = "1.9.1"
"""The release of MXNet whose behaviour this follows, for programs that check it."""

initializer = _modules.mirror("mxnet.initializer", _init)
lr_scheduler = _modules.mirror("mxnet.lr_scheduler", _lr_scheduler)
metric = _modules.mirror("mxnet.metric", _metric)

img = _modules.alias("mxnet.img", image)
init = _modules.alias("mxnet.init", initializer)
nd = _modules.alias("mxnet.nd", ndarray)
np = _modules.alias("mxnet.np", numpy)
npx = _modules.alias("mxnet.npx", numpy_extension)
rnd = _modules.alias("mxnet.rnd", random)

# Importing `mxnet.gluon` gives all of Gluon the dialect, so it waits to be asked for.
_modules.finish(__name__, late=["gluon"])
