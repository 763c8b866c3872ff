"""How far a result may be from NumPy's, by the arithmetic that makes it.

A judge is asked only when the bits differ. It gets both results and the `Call`, and says which
elements pass. Every statement starts from the same bits on both sides, so errors never add up.
"""

import numpy

ELEMENTARY_ULPS = 8
"""Ours are within 4 units in the last place, and so are NumPy's vectorised ones."""


def parts(judge):
    def on_parts(got, want, call):
        return judge(got.real, want.real) & judge(got.imag, want.imag)

    return on_parts


def same_number(got, want):
    return (got == want) | ((got != got) & (want != want))


def same_float(got, want):
    return same_number(got, want) & ((numpy.signbit(got) == numpy.signbit(want)) | (got != got))


exact = parts(same_float)
"""Only the bits of a NaN are free."""


def equal(got, want, call):
    """So is the choice among equals: the sign of a zero, or which of several NaNs."""
    return same_number(got, want)


def wide(x):
    return numpy.asarray(x).astype("complex128" if numpy.iscomplexobj(x) else "float64")


def magnitudes(x):
    """Absolute values, with 0 for what is not finite."""
    x = wide(x)
    return numpy.where(numpy.isfinite(x), abs(x), 0)


def within(got, want, bound):
    bound = bound + 2 * float(numpy.finfo(want.dtype).smallest_subnormal)
    return same_number(got, want) | (abs(wide(got) - wide(want)) <= bound)


def neither_finite(got, want):
    """Which parts of a complex result are infinite or NaN depends on the formula for a product."""
    return (want.dtype.kind == "c") & ~numpy.isfinite(got) & ~numpy.isfinite(want)


def limits(x):
    info = numpy.finfo(x.dtype)
    return float(info.eps), float(info.tiny), float(info.max)


def rounded(got, want, call):
    """An elementary function. A complex one is measured against its modulus."""
    if want.dtype.kind == "c":
        return complex_rounded(got, want, call)
    close = within(got, want, ELEMENTARY_ULPS * limits(want)[0] * magnitudes(want))
    return close & ((got != want) | same_float(got, want))


def complex_rounded(got, want, call, condition=1):
    eps, tiny, largest = limits(want)
    bound = ELEMENTARY_ULPS * (eps * condition * magnitudes(want) + eps * tiny)
    # The formulas multiply parts, so they may overflow or underflow where the result does not.
    sizes = [abs(wide(x)) for x in [*call.operands, want]]
    is_extreme = sum(~(size < largest**0.5) | ((size > 0) & (size < tiny**0.5)) for size in sizes)
    return within(got, want, bound) | neither_finite(got, want) | (is_extreme > 0)


def arithmetic(got, want, call):
    """IEEE 754 fixes real results. Complex ones take several roundings, or fused ones."""
    return (complex_rounded if want.dtype.kind == "c" else exact)(got, want, call)


def power(got, want, call):
    """A complex power is exp(b log a), which magnifies the rounding of its exponent."""
    if want.dtype.kind != "c":
        return rounded(got, want, call)
    base, exponent = (wide(x) + 0j for x in [numpy.asarray(2), *call.operands][-2:])
    return complex_rounded(got, want, call, 1 + abs(exponent) * (1 + abs(numpy.log(base))))


def cancelling(got, want, call):
    """A few additions of terms that are as large as the operands, or as 1."""
    scale = 1 + sum(map(magnitudes, call.operands))
    bound = ELEMENTARY_ULPS * limits(want)[0] * scale
    return within(got, want, bound) | neither_finite(got, want)


def summed(got, want, call):
    """In any order, n terms are off by n roundings of the sum of their magnitudes at most."""
    eps, _, largest = limits(want)
    total = call.on(magnitudes)
    count = numpy.maximum(call.on(lambda x: numpy.ones(numpy.shape(x))), call.share(want))
    is_whole = all((wide(x) == wide(x).round()).all() for x in call.operands)
    # Small whole numbers add up exactly, which leaves the division of a mean.
    bound = numpy.where(is_whole & (total * count * eps < 1), 1, 2 * count + 2) * eps * total
    may_overflow = ~(total * count < largest)
    tail = count * float(numpy.finfo(want.dtype).smallest_subnormal)
    return within(got, want, bound + tail) | neither_finite(got, want) | may_overflow


def multiplied(got, want, call):
    """Each factor rounds once, or thrice if complex. Leaving the range depends on the order."""
    eps, tiny, largest = limits(want)
    highest = call.on(lambda x: numpy.maximum(magnitudes(x), 1))
    lowest = call.on(lambda x: numpy.minimum(numpy.where(magnitudes(x), magnitudes(x), 1), 1))
    bound = 3 * call.operands[0].size * eps * magnitudes(want)
    may_leave = ~(highest < largest / 2) | (lowest < tiny)
    return within(got, want, bound) | neither_finite(got, want) | may_leave


def spread(degree):
    """The judge of a variance (1) or its root (2). An error in the mean adds its square."""

    def judge(got, want, call):
        eps, tiny, largest = limits(want)
        count, top = call.share(want), magnitudes(call.operands[0]).max(initial=0)
        got, want = (abs(wide(x)) ** degree for x in (got, want))
        bound = 4 * (count + 2) * eps * magnitudes(want) + 2 * (2 * count * eps * top) ** 2 + tiny
        return within(got, want, bound) | (4 * count * top * top > largest)

    return judge


def mixed(got, want, call):
    """Each element is a weighted sum of the operands' elements, or of products of them."""
    # NumPy takes the weights in the dtype of the data, which may be narrower than the result.
    eps, tiny, largest = max(limits(x) for x in [*call.operands, want] if x.dtype.kind in "fc")
    scale = numpy.prod([max(magnitudes(x).max(initial=0), 1) for x in call.operands])
    count = max(x.size for x in call.operands) + 2
    return within(got, want, 4 * count * eps * scale + tiny) | ~(count * scale**2 < largest)
