"""The statements that programs are made of.

Each is a line of Python, in which words in capitals stand for what `arguments.py` draws.
"""

import re

from fuzz.programs import accuracy
from fuzz.programs.accuracy import arithmetic, equal, exact, mixed, power, rounded, summed

PLACEHOLDER = re.compile(r"(?<![.'\w])[A-Z][A-Z_]*\b")
STATEMENTS = []


class Statement:
    """`traits` may hold:

    - "view": the result shares the memory of `A`, if NumPy's does.
    - "write": it changes `A`, and gives nothing.
    - "unchecked": NumPy would make the write even to a read-only array, so it is given none.
    - "array": `A` cannot be a scalar.
    - "dynamic": the shape of the result depends on values, so `jit` refuses it.
    - "grows": the result or the work is far larger than `A`, which must then be small.
    - "squares": the result has the square of the last extent of `A`, which must then be moderate.
    - "finite": operands with an infinity or a NaN have no one right answer.
    """

    def __init__(self, text, judge, traits, kinds):
        self.text, self.judge, self.traits, self.kinds = text, judge, set(traits.split()), kinds
        self.traits |= {"array"} if "write" in self.traits else set()
        self.mentioned = list(dict.fromkeys(PLACEHOLDER.findall(text)))
        self.names = sorted(self.mentioned, key=lambda name: ORDER.get(name, 1))
        self.is_write, self.is_view = "write" in self.traits, "view" in self.traits
        body = f"{text}; return A" if self.is_write else f"return {text}"
        # The text stands as the file's name, so that the traceback of a crash shows it.
        source = f"def function(np, {', '.join(self.names)}): {body}"
        exec(compile(source, text, "exec"), scope := {})
        self.function = scope["function"]

    def spelled(self, arguments):
        given = dict(zip(self.names, arguments, strict=True))
        # `-1 ** x` would be `-(1 ** x)`.
        texts = {name: re.sub("^-.*", r"(\g<0>)", repr(value)) for name, value in given.items()}
        return PLACEHOLDER.sub(lambda name: texts[name[0]], self.text)


# All depends on A, and what is written depends on where it goes.
ORDER = {"A": 0, "ITEMS": 2}


def add(judge, traits, *texts, names="", weight=1, kinds="biufc"):
    """Each text, with each of the names in its braces. `A` has one of the `kinds` of dtype."""
    spelled = [text.replace("{}", name) for text in texts for name in names.split() or [""]]
    STATEMENTS.extend([Statement(text, judge, traits, kinds) for text in spelled] * weight)


REAL = "biuf"

# Elementwise
UNARY = """negative positive conjugate floor ceil trunc rint isnan isinf isfinite signbit
logical_not invert bitwise_count fabs isposinf isneginf isreal iscomplex nan_to_num frexp modf
spacing copy zeros_like ones_like"""
add(exact, "", "np.{}(A)", names=UNARY)
add(arithmetic, "", "np.{}(A)", names="square sqrt sign")
add(arithmetic, "", "np.reciprocal(A)", kinds="fc")
ELEMENTARY = """abs exp log log2 log10 sin cos tan sinh cosh tanh arcsin arccos arctan arcsinh
arccosh arctanh cbrt deg2rad rad2deg angle"""
add(rounded, "", "np.{}(A)", "np.{}(A)", names=ELEMENTARY)
add(rounded, "", "np.{}(A)", names="expm1 log1p", kinds=REAL)
add(exact, "", "-A", "~A", "A.astype(DTYPE)", "np.full_like(A, NUMBER)", weight=2)
add(exact, "", "A.astype(DTYPE)", "A.astype(DTYPE, casting=CASTING)", weight=3)
add(exact, "finite", "np.round(A, SMALL)", "np.round(A)")
add(exact, "", "A {} B", "B {} A", names="+ - + - // % & | ^ << >> < <= == != >= >", weight=2)
add(arithmetic, "", "A {} B", "B {} A", names="* /", weight=5)
add(power, "", "A ** B", "B ** A", "np.power(A, B)", "np.float_power(A, B)", "A ** EXPONENT")
add(power, "", "np.exp2(A)")
BINARY = """add subtract floor_divide remainder fmod divmod copysign nextafter heaviside ldexp gcd
lcm logical_and logical_or logical_xor less equal left_shift right_shift"""
add(exact, "", "np.{}(A, B)", "np.{}(B, A)", names=BINARY)
add(exact, "", "np.{}(A, B, dtype=DTYPE)", names="add subtract")
add(equal, "", "np.{}(A, B)", names="maximum minimum fmax fmin", weight=2)
add(rounded, "", "np.{}(A, B)", names="arctan2 hypot")
add(accuracy.cancelling, "", "np.{}(A, B)", names="logaddexp logaddexp2")
add(equal, "", "np.clip(A, B, C)", "np.clip(A, None, B)", weight=2, kinds=REAL)
add(exact, "", "np.where(MASK, A, B)", "np.where(A, B, C)", weight=3)
add(exact, "dynamic", "np.array_equal(A, B)")

# Reductions and scans
OVER_AXES = "np.{}(A, axis=AXES, keepdims=FLAG)"
add(summed, "", OVER_AXES, "A.{}()", names="sum mean", weight=4)
add(summed, "", OVER_AXES, names="nansum nanmean")
add(summed, "", "np.sum(A, axis=AXES, where=MASK)")
add(summed, "dynamic", "np.add.reduceat(A, INDICES, axis=AXIS)")
add(summed, "", "np.{}(A, axis=AXIS_OR_NONE)", names="cumsum cumsum cumsum nancumsum")
add(accuracy.multiplied, "", OVER_AXES, names="prod nanprod")
add(accuracy.multiplied, "", "np.cumprod(A, axis=AXIS_OR_NONE)")
add(accuracy.spread(1), "", "np.{}(A, axis=AXES, ddof=BIT)", names="var nanvar")
add(accuracy.spread(2), "", "np.std(A, axis=AXES, ddof=BIT)")
add(equal, "", OVER_AXES, names="max min max min nanmax nanmin ptp any all count_nonzero", weight=2)
add(equal, "", "np.max(A, axis=AXES, where=MASK, initial=BIT)")
add(exact, "", "np.{}(A, axis=AXIS_OR_NONE, keepdims=FLAG)", names="argmax argmin", weight=3)
add(exact, "", "np.{}(A, axis=AXIS_OR_NONE)", names="nanargmax nanargmin")
FOLDS = "maximum fmin bitwise_xor bitwise_and logical_or logical_xor"
add(equal, "", "np.{}.reduce(A, axis=AXES)", "np.{}.accumulate(A, axis=AXIS)", names=FOLDS)
add(exact, "", "np.subtract.accumulate(A, axis=AXIS)")
add(exact, "view", "np.diff(A, COUNT, axis=AXIS)")
add(mixed, "finite", "np.median(A, axis=AXES)", "np.linalg.norm(A, axis=AXIS_OR_NONE)")
add(mixed, "finite", "np.quantile(A, FRACTION, axis=AXES)", "np.gradient(A, axis=AXIS)", kinds="f")
add(mixed, "finite", "np.fft.{}(A, axis=AXIS)", names="fft ifft rfft")

# Products
add(summed, "", "A @ FACTOR", weight=6)
add(summed, "", "np.dot(A, FACTOR)")
add(summed, "squares", "np.matrix_transpose(A) @ A")
add(summed, "", "np.{}(A, ALIKE)", names="vecdot vdot")
add(summed, "", "np.trace(A, SMALL, AXIS, AXIS_TOO)", "np.einsum('...i,...i', A, ALIKE)")
add(summed, "grows", "np.{}(A, ALIKE)", names="inner outer kron")
add(summed, "grows", "np.tensordot(A, FACTOR, COUNT)", "np.convolve(A.ravel(), VECTOR, OVERLAP)")

# Sorting and searching
add(equal, "", "np.sort(A, axis=AXIS_OR_NONE)", weight=3)
add(exact, "", "np.argsort(A, axis=AXIS_OR_NONE, kind='stable')", weight=3)
add(equal, "", "np.partition(A, INDEX, axis=0)[INDEX]")
add(exact, "", "np.searchsorted(np.sort(A, axis=None), B, side=SIDE)", "np.lexsort((A, ALIKE))")
add(exact, "", "np.isin(A, VECTOR)")
add(equal, "dynamic", "np.unique(A)", "np.unique(A, True, True, True)")
add(equal, "dynamic", "np.{}(A, VECTOR)", names="union1d intersect1d setdiff1d")
add(exact, "dynamic", "np.{}(A)", names="nonzero argwhere flatnonzero")

# Views and indexing
add(exact, "view", "A[KEY]", weight=30)
add(exact, "view", "A.T", "A.reshape(SHAPE)", "np.transpose(A, PERMUTATION)", weight=4)
add(exact, "view", "A.reshape(SHAPE, order=ORDER)", "A.ravel(ORDER)", "A.real", "A.imag")
add(exact, "view array", "A.mT")
add(exact, "view", "np.{}(A, AXIS, AXIS_TOO)", names="swapaxes moveaxis")
add(exact, "view", "np.{}(A, AXES)", names="flip squeeze")
add(exact, "view", "np.{}(A)", names="atleast_2d atleast_3d ascontiguousarray asfortranarray")
add(exact, "view", "np.expand_dims(A, AXIS)", "np.diagonal(A, SMALL, AXIS, AXIS_TOO)")
add(exact, "view", "np.rot90(A, SMALL)", "np.broadcast_to(A, WIDER)", "np.asarray(A, DTYPE)")
add(exact, "view", "np.array_split(A, 1 + COUNT, AXIS)[-1]", "np.split(A, [SMALL], AXIS)[BIT]")
add(exact, "view", "np.lib.stride_tricks.sliding_window_view(A, COUNT, AXIS)")
add(exact, "", "np.take(A, INDICES, AXIS_OR_NONE, mode=MODE)", weight=3)
add(exact, "", "np.take_along_axis(A, LANES, -1)", "np.choose(MASK, [A, B])")
add(exact, "dynamic", "np.compress(CHOSEN, A, AXIS)", "np.extract(MASK, A)")
add(exact, "dynamic", "np.delete(A, INDICES, AXIS_OR_NONE)")

# Joining and rearranging
add(exact, "", "np.concatenate([A, ALIKE, A], AXIS_OR_NONE)", weight=3)
add(exact, "", "np.stack([A, ALIKE], AXIS)", weight=3)
add(exact, "", "np.{}([ALIKE, A])", names="vstack hstack dstack column_stack array")
add(exact, "", "np.roll(A, SMALL, AXIS_OR_NONE)", "np.repeat(A, COUNT, AXIS_OR_NONE)", weight=2)
add(exact, "", "np.tile(A, (COUNT, 2))", "np.resize(A, WIDER)", "A.flatten(ORDER)")
add(exact, "", "np.{}(np.atleast_2d(A), SMALL)", names="tril triu")
add(exact, "grows", "np.{}(A, SMALL)", names="tril triu")
add(exact, "grows", "np.diag(A, SMALL)", "np.pad(A, (COUNT, BIT), PADDING)")
add(exact, "", "np.append(A, ALIKE, AXIS_OR_NONE)", "np.insert(A, INDEX, SOURCE, 0)")

# Writes
add(exact, "write", "A[KEY] = ITEMS", weight=30)
add(exact, "write", "A[...] = SOURCE", "A[KEY] += ITEMS", weight=8)
add(exact, "write", "A {}= B", names="+ - + - + // % & | ^ << >>", weight=2)
add(arithmetic, "write", "A {}= B", names="* /", weight=5)
add(equal, "write", "np.{}(B, C, out=A)", "np.{}(B, A, out=A, where=MASK)", names="add maximum")
add(exact, "write", "np.less(B, C, out=A)", "np.negative(ALIKE, out=A)")
add(rounded, "write", "np.tanh(A, out=A)", kinds="f")
add(exact, "write", "np.copyto(A, SOURCE, CASTING, MASK)", "A.fill(NUMBER)")
add(exact, "write", "np.put(A, INDICES, NUMBER, MODE)", "np.putmask(A, MASK, NUMBER)")
add(exact, "write", "np.put_along_axis(A, LANES, NUMBER, -1)", "np.fill_diagonal(A, NUMBER)")
add(equal, "write unchecked", "np.{}.at(A, KEY, ITEMS)", names="add maximum", weight=2)
add(equal, "write", "A.sort(AXIS)")
add(exact, "write", "np.cumsum(A, AXIS, A.dtype, out=A)", kinds="iu")

COMMON = re.compile(
    r"A [-+*/<>@]=? |B [-/] A|A\[KEY\]$|A\.T|\b(exp|log|tanh|sqrt|abs|square|maximum|where|clip)\("
    r"|\b(sum|mean|max|min|var|cumsum|argmax)\(A, axis=AX\w*(,|\)$)"
)
NUMERICAL = [statement for statement in STATEMENTS if COMMON.search(statement.text)]
NUMERICAL += [statement for statement in NUMERICAL if statement.judge is rounded] * 2
