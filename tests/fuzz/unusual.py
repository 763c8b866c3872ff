"""Numbers, texts and arrays that nobody planned for.

Sizes are tiny or astronomical: one in between would be honoured, and take its time.
"""

import math

import numpy

from fuzz.programs.inputs import KINDS, values

SMALL = (-3, -2, -1, -1, 0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5, 65)
HUGE = (2**40, 2**61, 2**62, 2**63 - 1, 2**63, 2**64 - 1, 2**64, -(2**40), -(2**63), 2**130)
FLOATS = (0.0, -0.0, 0.25, 0.5, 1.0, 1.5, -0.5, 1e-300, 1e18, 1e300, math.inf, -math.inf, math.nan)
SHAPES = ((), (0,), (1,), (2,), (3,), (4,), (0, 3), (2, 0), (1, 1), (2, 2), (2, 3), (3, 3), (3, 1))
SHAPES += ((2, 3, 2), (1, 2, 4), (2, 0, 2), (2, 2, 3, 4), (1, 3, 3, 3), (0, 2, 3, 3), (1, 2, 0, 3))
SHAPES += ((1,) * 64, (0, 2**40), (2**40, 0), (2**32, 0, 2**20, 3))
JUNK = ("", " ", "None", "()", "(", ")", "(,)", "((1,2),(3,4))", "[None]", "é(", "'", "1e", "0x1")


def integer(trial):
    return trial.pick(HUGE if trial.random() < 0.15 else SMALL)


def integers(trial):
    return tuple(integer(trial) for _ in range(trial.pick((0, 1, 1, 2, 2, 2, 3, 4))))


def array(trial, dtypes, shape=None):
    shape = trial.pick(SHAPES) if shape is None else shape
    return values(trial.pick(dtypes), shape, trial.pick(KINDS), trial.below(1000))


def neighbour(trial, model, dtypes):
    """An array like the model, but for its values, its dtype, an extent or an axis."""
    shape, at = list(model.shape), trial.below(model.ndim + 1)
    match trial.below(6):
        case 0:
            return array(trial, dtypes, model.shape)
        case 1:
            return array(trial, [model.dtype.name], model.shape)
        case 2:
            return array(trial, dtypes)
        case 3:
            shape[at : at + trial.below(2)] = [1] * trial.below(2)
        case _:
            shape[at : at + 1] = [trial.pick((0, 0, 1, 2, 5))]
    return numpy.resize(model, shape[:64]) if math.prod(shape) < 9999 else model


def text(trial, words=JUNK):
    """The value of one of MXNet's parameters."""
    match trial.below(8):
        case 0 | 1 | 2:
            return str(integer(trial))
        case 3 | 4:
            return str(integers(trial))
        case 5:
            return str(trial.pick((*FLOATS, True, False)))
        case 6:
            return trial.pick(words)
    return trial.pick(JUNK)


def describe(x):
    if isinstance(x, numpy.ndarray):
        return f"{x.dtype}{list(x.shape)}{x.ravel()[:6].tolist()}"
    if isinstance(x, list):
        return f"[{', '.join(map(describe, x))}]"
    return repr(x)
