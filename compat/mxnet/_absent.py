"""What MXNet has and arrax lacks, with what to use in its place."""

from collections.abc import Sequence

_BLOCKS = (
    "write the network as a gluon.HybridBlock, or load a saved graph with gluon.SymbolBlock.imports"
)
_LOADER = "use gluon.data.DataLoader, with a gluon.data.Dataset"
_OPERATORS = "mxnet.np and mxnet.npx have all of arrax's operators, and arrax.autograd can add more"

# For each module, advice and the names that it is for.
_ADVICE = {
    "mxnet": {
        _BLOCKS: "AttrScope attribute executor executor_manager name np_symbol sym symbol",
        "train a gluon.Block with gluon.Trainer; gluon.SymbolBlock.imports loads a checkpoint": (
            "callback mod model module"
        ),
        _LOADER: "io recordio",
        'gluon.Trainer sums over devices, and with kvstore="mpi" over machines': "kv kvstore",
        "use gluon.rnn": "rnn",
        "subclass autograd.Function": "library operator rtc tvmop",
        "use a block's register_forward_hook": "mon monitor",
        "use a block's summary": "notebook visualization viz",
        "use arrax.profile": "profiler",
        "operators run as they are called, and hybridize fuses them": "engine",
        "use numpy.testing on the result of asnumpy()": "test_utils",
        "npx.num_gpus() tells what can be used": "libinfo runtime",
        "a block's export writes MXNet's own format": "onnx",
        "some of its operators are in nd.contrib, and a block's cast lowers precision": "contrib",
    },
    "mxnet.autograd": {"a block's export writes its graph": "get_symbol"},
    "mxnet.gluon.contrib": {"write the training loop with gluon.Trainer": "estimator"},
    "mxnet.gluon.data": {_LOADER: "RecordFileDataset"},
    "mxnet.gluon.data.vision": {"use ImageFolderDataset": "ImageRecordDataset"},
    "mxnet.image": {_LOADER: "ImageDetIter ImageIter"},
    "mxnet.numpy": {"use the numpy-financial package": "mirr npv ppmt pv rate"},
}

# Advice for every other name in a module, or in those under it.
_GENERAL = {
    "mxnet.gluon": "a gluon.Block of your own can do the same",
    "mxnet.image": "use gluon.data.vision.transforms",
    "mxnet.initializer": "subclass init.Initializer",
    "mxnet.metric": "subclass metric.EvalMetric",
    "mxnet.ndarray": _OPERATORS,
    "mxnet.numpy_extension": _OPERATORS,
    "mxnet.optimizer": "subclass optimizer.Optimizer, or use SGD, NAG, Adam, AdamW or RMSProp",
}


def explain(module: str, name: str) -> str | None:
    """Why a module lacks a name, unless there is nothing to say."""
    for advice, names in _ADVICE.get(module, {}).items():
        if name in names.split():
            return f"MXNet has {module}.{name}, but arrax does not: {advice}"
    general = _GENERAL.get(".".join(module.split(".")[:2]))
    if general is None or name.startswith("__"):
        return None
    return f"arrax has no {module}.{name}; if MXNet has, {general}"


class Finder:
    """The last of Python's finders. It gives `import` and `from` the same explanations."""

    @staticmethod
    def find_spec(fullname: str, path: Sequence[str] | None, target: object = None) -> None:
        module, _, name = fullname.rpartition(".")
        if module.partition(".")[0] == "mxnet" and (reason := explain(module, name)):
            raise ImportError(reason, name=fullname)
