"""The file of `Trainer.save_states`: the states' arrays, and all else as bytes of JSON."""

import json
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

from arrax import npx
from arrax import numpy as np
from arrax._core import ndarray
from arrax._transforms import trees
from arrax._typing import PathLike
from arrax.gluon._parameter import Parameter
from arrax.optimizer import Optimizer

_HEADER = "trainer.json"


def save(
    fname: PathLike, optimizer: Optimizer, states: Mapping[int, Any], size: int, rank: int
) -> None:
    arrays = {
        f"{number}.{position}": leaf
        for number, state in states.items()
        for position, leaf in enumerate(trees.flatten(state)[0])
    }
    header = {
        "optimizer": type(optimizer).__name__,
        "parameters": size,
        "states": list(states),
        "settings": _settings(optimizer),
        "scheduler": optimizer.lr_scheduler and _settings(optimizer.lr_scheduler),
        "counts": list(optimizer._index_update_count.items()),
        "random": np.random.get_state(),
        "rank": rank,
    }
    text = np.asarray(memoryview(json.dumps(header).encode()))
    npx.save(fname, {_HEADER: text, **arrays})


def load(
    fname: PathLike, optimizer: Optimizer, parameters: Sequence[Parameter], rank: int
) -> dict[int, Any]:
    """Gives the states, and restores the rest. If the file does not fit, nothing is changed."""
    arrays = npx.load(fname)
    if not isinstance(arrays, dict) or _HEADER not in arrays:
        raise ValueError(f"{fname} was not written by Trainer.save_states")
    header = json.loads(arrays.pop(_HEADER).tobytes())
    saved = _describe(header["optimizer"], header["parameters"], header["scheduler"])
    own = _describe(type(optimizer).__name__, len(parameters), optimizer.lr_scheduler)
    if saved != own:
        raise ValueError(f"{fname} is for {saved}, but this trainer has {own}")

    # The settings decide the form of the states, as a momentum does.
    probe = object.__new__(type(optimizer))
    vars(probe).update(vars(optimizer), **header["settings"])
    states = {n: _state(fname, probe, n, parameters[n], arrays) for n in header["states"]}
    # Another rank has drawn as often as the one that saved, but from a stream of its own.
    kind, key, draws = header["random"]
    np.random.set_state((kind, key if rank == header["rank"] else np.random.get_state()[1], draws))
    vars(optimizer).update(header["settings"], _index_update_count=dict(header["counts"]))
    for name, value in (header["scheduler"] or {}).items():
        setattr(optimizer.lr_scheduler, name, value)
    return states


def _describe(optimizer: str, size: int, scheduler: object) -> str:
    return (
        f"{optimizer} on {size} parameters {'without' if scheduler is None else 'with'} a scheduler"
    )


def _settings(holder: object) -> dict[str, Any]:
    """The attributes that are plain numbers or strings."""
    settings = {}
    for name, value in getattr(holder, "__dict__", {}).items():
        if isinstance(value, numbers.Real | ndarray) and np.ndim(value) == 0:
            settings[name] = value.item() if hasattr(value, "item") else value
        elif isinstance(value, str) or (value is None and name != "lr_scheduler"):
            settings[name] = value
    return settings


def _state(
    fname: PathLike,
    optimizer: Optimizer,
    number: int,
    parameter: Parameter,
    arrays: Mapping[str, ndarray],
) -> Any:
    state = optimizer.create_state_multi_precision(number, parameter.list_data()[0])
    for position, leaf in enumerate(trees.flatten(state)[0]):
        saved = arrays.get(f"{number}.{position}")
        if saved is None or (saved.shape, saved.dtype) != (leaf.shape, leaf.dtype):
            found = "none" if saved is None else f"one of {saved.dtype} {saved.shape}"
            raise ValueError(f"{parameter} needs a state like itself, but {fname} has {found}")
        leaf[...] = saved.to_device(leaf.device)
    return state
