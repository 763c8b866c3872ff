"""What the placeholders of a statement stand for. Most draws fit the array `A`, and some don't."""

import math

import numpy
from harness.values import NUMPY_DTYPES

from fuzz.programs.inputs import KINDS

DTYPES = (*NUMPY_DTYPES, "float32", "float32", "float64", "float64", "int64", "int32")
NAMES = {numpy.dtype(name): name for name in NUMPY_DTYPES}
EXTENTS = (0, *[1] * 5, *[2] * 7, *[3] * 8, *[4] * 4, 5, 5, 7, 8, 9)
LONG_EXTENTS = (15, 16, 17, 31, 32, 33, 63, 64, 65, 100, 129, 257)
# Past the work that one thread takes.
HUGE_SHAPES = ((400_003,), (613, 701), (3, 140_001), (140_001, 3), (70, 75, 81), (9, 50_000, 1))
NUMBERS = (0, 1, 2, 3, -1, -2, 7, True, False, 0.0, -0.0, 0.5, 2.0, -1.5, 0.1, 3.25, 1j, 2 - 0.5j)
EDGE_NUMBERS = (127, 128, 255, 256, -129, 70_000, 2**31, 2**53 + 1, 2**63, -(2**63), 2**64, 1e-50)
EDGE_NUMBERS += (1e10, 1e300, math.inf, -math.inf, math.nan)
MISTAKE = 0.01
"""How often an argument is wrong on purpose."""


class Variable:
    """A value as each library has it, and the source that gives it."""

    __slots__ = ("ours", "text", "theirs")

    def __init__(self, ours, theirs, text):
        self.ours, self.theirs, self.text = ours, theirs, text

    def __repr__(self):
        return self.text

    def viewed(self, suffix):
        view = VIEWS[suffix]
        return Variable(view(self.ours), view(self.theirs), self.text + suffix)


class Key(Variable):
    """An index that holds arrays."""

    def __init__(self, items):
        self.ours, self.theirs, self.text = tuple(ours(items)), tuple(theirs(items)), items

    def __repr__(self):
        return repr(self.text)


def ours(arguments):
    return [x.ours if isinstance(x, Variable) else x for x in arguments]


def theirs(arguments):
    return [x.theirs if isinstance(x, Variable) else x for x in arguments]


SUFFIXES = (".T", "[::-1]", "[..., ::-1]", "[..., ::2]", "[1:]", "[:1]", "[..., :1]", "[-1]")
VIEWS = {suffix: eval(f"lambda x: x{suffix}") for suffix in SUFFIXES}


class Unfit(Exception):
    """The statement has no defined meaning for what was drawn."""


def is_mistaken(p):
    is_drawn = p.random() < MISTAKE
    p.has_mistake |= is_drawn
    return is_drawn


def any_shape(p):
    chance = p.random() * (0.2 if p.is_numerical else 1)
    if chance < 0.0004:
        return p.pick(HUGE_SHAPES)
    shape = [p.pick(EXTENTS) for _ in range(p.pick((0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4)))]
    for _ in range((chance < 0.25) + (chance < 0.02) if 0 < len(shape) < 4 else 0):
        shape[p.below(len(shape))] = p.pick(LONG_EXTENTS)
    return tuple(shape)


def any_dtype(p):
    return p.pick(("float32", "float32", "float64") if p.is_numerical else DTYPES)


def array(p, shape, dtype=None):
    """A new input, in one of several layouts."""
    dtype, kind, layout = dtype or any_dtype(p), p.pick(KINDS), p.below(10) if shape else 9
    if layout > 4:
        return p.input(dtype, shape, kind)
    stored = (shape[::-1], shape, shape, (*shape[:-1], 2 * shape[-1]), (shape[0] + 1, *shape[1:]))
    return p.input(dtype, stored[layout], kind, SUFFIXES[layout])


def number(p):
    chance = p.random()
    if p.is_numerical:
        return p.pick((0, 1, 2, -1, 0.5, 0.1, -1.5, 3.25))
    if chance < 0.15:
        return numpy.dtype(p.pick(DTYPES)).type(p.below(4))
    return p.pick(EDGE_NUMBERS if chance < 0.3 else NUMBERS)


def related_dtype(p):
    return NAMES[p.a.dtype] if p.random() < 0.6 else None


def alike(p):
    """An array of the shape of `A`: often one that overlaps it."""
    if p.random() < 0.4:
        other = p.pick(p.variables)
        if other.theirs.ndim and p.random() < 0.6:
            other = other.viewed(SUFFIXES[p.below(3)])
        if other.theirs.shape == p.a.shape:
            return other
    shape = any_shape(p) if p.a.size < 99 and is_mistaken(p) else p.a.shape
    return array(p, shape, related_dtype(p))


def narrower(p, shape):
    if p.random() < 0.6:
        return shape
    return tuple([1 if p.random() < 0.3 else n for n in shape[p.below(len(shape) + 1) :]])


def fitting(p, shape):
    """A number, or an array that broadcasts to the shape."""
    chance = p.random()
    if chance < 0.25:
        return number(p)
    if chance < 0.6:
        other = p.pick(p.variables)
        if other.theirs.size and other.theirs.ndim and p.random() < 0.6:
            other = other.viewed(p.pick(SUFFIXES))
        own = other.theirs.shape
        pairs = zip(own[::-1], shape[::-1], strict=False)
        if len(own) <= len(shape) and all(n in (1, m) for n, m in pairs):
            return other
    shape = (*shape[:-1], 6) if p.a.size < 99 and is_mistaken(p) else narrower(p, shape)
    return array(p, shape, related_dtype(p))


def partner(p):
    if p.a.size < 99 and p.random() < 0.08:
        return array(p, wider(p), related_dtype(p))
    return fitting(p, p.a.shape)


def check_cast(value, dtype):
    """C leaves it undefined what a float becomes in an integer type that cannot hold it."""
    value = numpy.asarray(value)
    if dtype.kind in "iu" and value.dtype.kind in "fc" and value.size:
        info, real = numpy.iinfo(dtype), value.real
        if not (float(real.min()) >= info.min and float(real.max()) < info.max):
            raise Unfit


def source(p, shape):
    value = fitting(p, shape)
    check_cast(*theirs([value]), p.a.dtype)
    return value


def items(p):
    try:
        shape = p.a[theirs([p.key])[0]].shape
    except (IndexError, ValueError):
        shape = ()
    return source(p, shape)


def filler(p):
    check_cast(value := number(p), p.a.dtype)
    return value


def safe_dtype(p):
    check_cast(p.a, numpy.dtype(dtype := p.pick(DTYPES)))
    return dtype


def wider(p):
    shape = [p.pick(EXTENTS) if n == 1 else n for n in p.a.shape]
    return tuple([p.pick(EXTENTS[:20]), *shape] if p.random() < 0.5 else shape)


def reshaped(p):
    rest, shape = p.a.size + is_mistaken(p), []
    for _ in range(p.below(4)):
        if rest % (extent := p.pick((1, 2, 2, 3, 4, *p.a.shape)) or 1) == 0:
            shape.append(extent)
            rest //= extent
    shape.insert(p.below(len(shape) + 1), -1 if p.random() < 0.4 else rest)
    return tuple(shape)


def factor(p):
    """An array that `A` can be multiplied by."""
    inner = p.a.shape[-1:] if p.a.ndim and not is_mistaken(p) else (6,)
    columns = p.pick(LONG_EXTENTS if 30 < p.a.size < 9999 and p.random() < 0.5 else EXTENTS)
    stack = p.a.shape[:-2] if p.a.size < 999 and p.random() < 0.3 else ()
    return array(p, inner if p.random() < 0.2 else (*stack, *inner, columns), related_dtype(p))


def position(p, extent):
    if extent == 0 or is_mistaken(p):
        p.has_mistake = True
        return p.pick((extent, -extent - 1))
    return p.below(2 * extent) - extent


def positions(p, extent, shape):
    listed = [position(p, extent) for _ in range(math.prod(shape))]
    dtype = p.pick(("int64", "int64", "int32", "int16", "uint32" if extent else "int8"))
    if dtype == "uint32":
        listed = [at if at >= 0 else -at - 1 for at in listed]
    return p.literal(numpy.array(listed, dtype if extent < 30_000 else "int64").reshape(shape))


def lanes(p):
    if not p.a.ndim:
        raise Unfit
    return positions(p, p.a.shape[-1], (1,) * (p.a.ndim - 1) + (p.below(4),))


def axis(p):
    return position(p, p.a.ndim)


def axes(p):
    chance = p.random()
    if chance < 0.2:
        return None
    if chance < 0.7 and p.a.ndim:
        return axis(p)
    return tuple([n - p.a.ndim * p.below(2) for n in range(p.a.ndim) if p.random() < 0.5][::-1])


def bound(p, extent):
    return None if p.random() < 0.5 else p.below(2 * extent + 3) - extent - 1


def key(p):
    """Integers, slices, new axes and an ellipsis, and in a third of keys arrays too."""
    shape, parts, is_fancy = p.a.shape, [], p.random() < 0.35
    at, picks = 0, p.pick(((2,), (3,), (1,), (0,), (2, 2), (19,), ()))
    while at < len(shape) and (not parts or p.random() < 0.75):
        chance, extent = p.random(), shape[at]
        at += 1
        if is_fancy and chance < 0.4:
            parts.append(positions(p, extent, narrower(p, picks)))
        elif is_fancy and chance < 0.55 and not p.is_jitted:
            count = 1 + p.below(len(shape) - at + 1)
            parts.append(array(p, shape[at - 1 : at - 1 + count], "bool"))
            at, is_fancy = at + count - 1, p.random() < 0.1
        elif chance < 0.78:
            step = p.pick((None, None, None, -1, -1, 2, -2, 3))
            parts.append(slice(bound(p, extent), bound(p, extent), step))
        elif chance < 0.92 or ... in parts:
            parts.append(position(p, extent))
        else:
            parts.append(...)
            at = max(at - 1, len(shape) - p.below(3))
            parts += [slice(None, None, -1)] * (len(shape) - at)
            at = len(shape)
    if p.random() < 0.15:
        parts.insert(p.below(len(parts) + 1), p.pick((None, None, None, None, True, False)))
    p.key = Key(tuple(parts))
    return p.key


def among(*choices):
    return lambda p: p.pick(choices)


DRAWS = {
    "ALIKE": alike,
    "AXES": axes,
    "AXIS": axis,
    "AXIS_OR_NONE": lambda p: axis(p) if p.a.ndim and p.random() < 0.75 else None,
    "AXIS_TOO": axis,
    "B": partner,
    "BIT": among(0, 1),
    "C": lambda p: fitting(p, p.a.shape),
    "CASTING": among("equiv", "safe", "same_kind", "same_kind", "unsafe"),
    "CHOSEN": lambda p: array(p, (min(p.a.shape, default=0),), "bool"),
    "COUNT": among(0, 1, 1, 2, 2, 3),
    "DTYPE": safe_dtype,
    "EXPONENT": among(-1, 0, 0.5, 1, 2, 2, 2.0, 3, -2.0),
    "FACTOR": factor,
    "FLAG": among(False, False, True),
    "FRACTION": among(0.0, 0.25, 0.3, 0.5, 1.0, [0.1, 0.75]),
    "INDEX": lambda p: position(p, len(p.a) if p.a.ndim else 0),
    "INDICES": lambda p: positions(p, min(p.a.shape, default=1), (p.pick(EXTENTS),)),
    "ITEMS": items,
    "KEY": key,
    "LANES": lanes,
    "MASK": lambda p: array(p, narrower(p, p.a.shape), "bool"),
    # NumPy never finishes wrapping an index around an empty axis.
    "MODE": lambda p: p.pick(("raise", "raise", "wrap", "clip")) if p.a.size else "raise",
    "NUMBER": filler,
    "ORDER": among("C", "F", "A"),
    "OVERLAP": among("full", "same", "valid"),
    "PADDING": among("constant", "edge", "reflect", "symmetric", "wrap"),
    "PERMUTATION": lambda p: tuple(p.rng.sample(range(p.a.ndim), p.a.ndim)),
    "SHAPE": reshaped,
    "SIDE": among("left", "right"),
    "SMALL": among(-3, -2, -1, 0, 0, 1, 1, 2, 3),
    "SOURCE": lambda p: source(p, p.a.shape),
    "VECTOR": lambda p: array(p, (p.pick(EXTENTS),), related_dtype(p)),
    "WIDER": wider,
}
