"""Seeded inputs, in every dtype, size and layout."""

import zlib

import numpy
from arrax import np

SIGNED = ("int8", "int16", "int32", "int64")
INTEGER = (*SIGNED, "uint8", "uint16", "uint32", "uint64")
FLOAT = ("float64", "float32", "float16", "bfloat16")
COMPLEX = ("complex128", "complex64")
INEXACT = FLOAT + COMPLEX
REAL = FLOAT + INTEGER
ALL = (*INEXACT, *INTEGER, "bool")
NUMPY_DTYPES = tuple(dtype for dtype in ALL if dtype != "bfloat16")


def resized(extents):
    return lambda shape: tuple(extents.get(extent, extent) for extent in shape)


SIZES = {
    "small": resized({}),
    "no rows": resized({3: 0}),
    "no columns": resized({4: 0}),
    "single": resized({3: 1, 4: 1}),
    "0-d": lambda shape: (),
    # Past a SIMD block, and enough for threads.
    "large": resized({3: 131, 4: 523}),
}


def backwards(rank):
    return (*[slice(None, None, -1)] * rank, ...)


def stepped(values):
    base = numpy.zeros([2 * extent + 1 for extent in values.shape], values.dtype)
    index = (*[slice(1, None, 2)] * values.ndim, ...)
    base[index] = values
    return base, lambda xp, x: x[index]


def broadcast(values):
    base = values[:1] if values.ndim else values
    return base, lambda xp, x: xp.broadcast_to(x, values.shape)


# Each takes values to a row-major base, and the way from that base to a view in the layout.
LAYOUTS = {
    "contiguous": lambda values: (values, lambda xp, x: x),
    "reversed": lambda values: (values[backwards(values.ndim)], lambda xp, x: x[backwards(x.ndim)]),
    "transposed": lambda values: (values.T, lambda xp, x: x.T),
    "stepped": stepped,
    "broadcast": broadcast,
}


def generator(*keys):
    return numpy.random.default_rng(zlib.crc32(repr(keys).encode()))


def draw(rng, spec, shape, dtype):
    """A NumPy array; for bfloat16, of the float32 values that it can hold."""
    if dtype == "bool":
        values = rng.random(shape) < 0.5
    elif dtype in INTEGER:
        low = max(int(numpy.ceil(spec.low)), numpy.iinfo(dtype).min)
        values = rng.integers(low, max(int(spec.high), low), shape, endpoint=True)
    else:
        values = rng.uniform(spec.low, spec.high, shape)
        if dtype in COMPLEX:
            values = values + 1j * rng.uniform(spec.low, spec.high, shape)
    held = "float32" if dtype == "bfloat16" else dtype
    values = numpy.asarray(values).astype(held)
    if spec.prepare:
        values = numpy.asarray(spec.prepare(values)).astype(held)
    if dtype == "bfloat16":
        values = numpy.asarray(values.view("uint32") & numpy.uint32(0xFFFF0000)).view("float32")
    return values


class Case:
    """The inputs of one row in one dtype, size and layout, for either library."""

    def __init__(self, row, dtype, size="small", layout="contiguous", seed=None):
        self.label = f"{row.name}: {dtype}, {size}, {layout}"
        self.dtype = dtype
        self.rng = generator(row.name, dtype, size, *([] if seed is None else [seed]))
        self.dtypes = [spec.dtype or dtype for spec in row.inputs]
        self.bases, self.views = [], []
        for spec, own in zip(row.inputs, self.dtypes, strict=True):
            values = draw(self.rng, spec, SIZES[size](spec.shape), own)
            keeps_structure = spec.prepare and layout == "broadcast"
            base, view = LAYOUTS["contiguous" if keeps_structure else layout](values)
            self.bases.append(base.copy())
            self.views.append(view)

    def our_bases(self, device="cpu"):
        pairs = zip(self.bases, self.dtypes, strict=True)
        return [np.array(base, dtype=dtype, device=device) for base, dtype in pairs]

    def viewed(self, xp, bases):
        return [view(xp, base) for view, base in zip(self.views, bases, strict=True)]

    def ours(self, device="cpu"):
        return self.viewed(np, self.our_bases(device))

    def theirs(self):
        return self.viewed(numpy, [base.copy() for base in self.bases])
