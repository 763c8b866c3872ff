"""Random programs, run a statement at a time on arrax and on NumPy.

After each statement the shapes, dtypes, values and classes of errors must agree, and after a write
so must every variable. NumPy then carries on from our bits. Some programs run again under `jit`.
"""

import arrax
import numpy
from arrax import np
from harness.expressions import ERRORS

from fuzz.campaign import Trial
from fuzz.programs import accuracy, arguments
from fuzz.programs.arguments import DRAWS, Unfit, Variable, ours, theirs
from fuzz.programs.differences import is_documented
from fuzz.programs.inputs import POOL_SIZE, values
from fuzz.programs.statements import NUMERICAL, STATEMENTS

NUMERICAL_SHARE = 0.15
"""Such programs keep to floats, long axes and common statements, which take the fast paths."""

LARGEST = 2_000_000
"""Elements. A larger result is compared, but not used again."""

# Fusion may change the order of these, so a jitted program ends with the first.
REORDERED = {statement.judge for statement in STATEMENTS} - {
    accuracy.arithmetic,
    accuracy.exact,
    accuracy.rounded,
}
PRELUDE = """\
from math import inf, nan
import numpy
from arrax import np
from fuzz.programs.inputs import values
"""


class Call:
    """A statement with its arguments."""

    def __init__(self, statement, given):
        self.statement, self.given, self.name = statement, given, "_"
        self.theirs = theirs(given)

    @property
    def operands(self):
        """The arguments that are data, in the order in which the statement has them."""
        given = dict(zip(self.statement.names, self.theirs, strict=True))
        return [numpy.asarray(given[name]) for name in self.statement.mentioned if name in OPERANDS]

    def on(self, change):
        """NumPy's result for operands that have been changed."""
        pairs = zip(self.statement.names, self.theirs, strict=True)
        changed = [change(x) if name in OPERANDS else x for name, x in pairs]
        return self.statement.function(numpy, *changed)

    def share(self, result):
        """How many elements of `A` there are to each of a result."""
        return self.theirs[0].size // max(result.size, 1)

    def __str__(self):
        text = self.statement.spelled(self.given)
        return text if self.statement.is_write else f"{self.name} = {text}"


OPERANDS = {"A", "ALIKE", "B", "C", "EXPONENT", "FACTOR", "ITEMS", "VECTOR"}


class Case(Trial):
    def __init__(self, seed):
        super().__init__(seed)
        self.is_numerical = self.random() < NUMERICAL_SHARE
        self.is_jitted = self.random() < (0.4 if self.is_numerical else 0.04)
        self.variables, self.inputs, self.calls = [], [], []
        # The statement being drawn: NumPy's `A`, its index, and whether an argument is wrong.
        self.a, self.key, self.has_mistake = None, None, False

    def run(self):
        arguments.array(self, arguments.any_shape(self))
        self.variables = [variable for variable, _ in self.inputs]
        for _ in range(self.pick((2, 3, 4, 5, 6)) * (1 + (self.is_numerical and self.is_jitted))):
            call = self.draw()
            if call and not self.step(call):
                break
        if self.is_jitted and self.calls:
            self.check_jit()
            return "jitted"
        return "eager"

    def input(self, dtype, shape, kind, suffix=""):
        recipe = (dtype, shape, kind, self.below(POOL_SIZE))
        base = values(*recipe)
        variable = Variable(np.array(base), base, "")
        if suffix:
            variable = variable.viewed(suffix)
        variable.text = f"x{len(self.inputs)}"
        self.inputs.append((variable, (recipe, suffix)))
        return variable

    def literal(self, array):
        variable = Variable(np.array(array), array, f"x{len(self.inputs)}")
        self.inputs.append((variable, (array, "")))
        return variable

    def draw(self):
        statement = self.pick(NUMERICAL if self.is_numerical else STATEMENTS)
        target = self.variables[-1] if self.random() < 0.6 else self.pick(self.variables)
        self.a, traits = target.theirs, statement.traits
        self.has_mistake = statement.is_write and not self.a.flags.writeable
        if self.a.dtype.kind not in statement.kinds or (
            traits
            and (
                ("array" in traits and not isinstance(self.a, numpy.ndarray))
                or ("dynamic" in traits and self.is_jitted)
                or ("unchecked" in traits and self.has_mistake)
                or ("grows" in traits and self.a.size > 300)
                or ("squares" in traits and self.a.shape[-1:] > (1000,))
                or ("finite" in traits and not numpy.isfinite(self.a).all())
            )
        ):
            return None
        try:
            return Call(statement, [target, *[DRAWS[name](self) for name in statement.names[1:]]])
        except Unfit:
            return None

    def step(self, call):
        """Runs a call on both sides, and says whether the program goes on."""
        statement, given = call.statement, call.theirs
        self.calls.append(call)
        if statement.is_write:
            # A write reads its sources first. Given an overlap, NumPy's `at` and masks do not.
            call.theirs = [x.copy() if isinstance(x, numpy.ndarray) else x for x in given]
            given = [given[0], *call.theirs[1:]]
        want = attempt(statement.function, numpy, given)
        got = attempt(statement.function, np, ours(call.given))
        try:
            if isinstance(want, Exception) or isinstance(got, Exception):
                self.check_errors(got, want)
                self.calls.pop()
                # NumPy may have written a part before it failed.
                return not statement.is_write or self.stop_jit()
            if statement.is_write:
                self.check_write(call)
            elif isinstance(want, tuple):
                for pair in zip(got, want, strict=True):
                    compare(*pair, call)
            else:
                self.keep(got, want, call)
        except AssertionError:
            if not is_documented(call, got, want):
                raise
            return self.stop_jit()
        return not (self.is_jitted and statement.judge in REORDERED)

    def stop_jit(self):
        self.is_jitted = False
        return False

    def check_errors(self, got, want):
        kind = next((kind for kind in ERRORS if isinstance(want, kind)), None)
        # With two faults in a call, either may be found first. A number that does not fit is one.
        has_two = self.has_mistake or OverflowError in (type(got), type(want))
        if not (kind and isinstance(got, ERRORS if has_two else kind)):
            raise AssertionError(f"arrax gives {got!r:.300}, and NumPy {want!r:.300}")

    def check_write(self, call):
        target = call.given[0]
        if not compare(target.ours, target.theirs, call):
            target.theirs[...] = numpy.asarray(target.ours)
        for variable in self.variables + [x for x in call.given if type(x) is Variable]:
            if variable.ours.tobytes() != variable.theirs.tobytes():
                raise AssertionError(f"{variable} is {variable.ours!r}, not {variable.theirs!r}")

    def keep(self, got, want, call):
        # NumPy's float64 is a Python float, which Python's complex numbers take for themselves.
        want = numpy.complex128(want) if type(want) is complex else want
        if not isinstance(want, numpy.ndarray | numpy.generic):
            assert bool(got == want), f"arrax gives {got!r}, and NumPy {want!r}"
            return
        is_identical = compare(got, want, call)
        is_scalar = isinstance(want, numpy.generic)
        assert want.ndim or isinstance(got, np.generic) == is_scalar, f"{got!r} is not {want!r}"
        if isinstance(want, numpy.ndarray) and not want.flags.writeable:
            # A copy of ours would make NumPy's writable, and ours may be a copy of repeated zeros.
            if got.flags.writeable:
                return
        elif call.statement.is_view and numpy.may_share_memory(want, call.theirs[0]):
            assert np.may_share_memory(got, call.given[0].ours), "only NumPy gives a view"
        elif not is_identical or (want.ndim > 1 and want.size and got.strides != want.strides):
            # The order in memory is ours too, since it decides whether a reshape copies.
            ours_now = numpy.array(got.asnumpy() if got.ndim < 2 else numpy.asarray(got), order="K")
            want = ours_now if isinstance(want, numpy.ndarray) else ours_now[()]
        self.name(got, want, call)

    def name(self, got, want, call):
        if want.size <= LARGEST:
            call.name = f"v{len(self.calls)}"
            self.variables.append(Variable(got, want, call.name))

    def check_jit(self):
        """The last variable, a few others and the inputs must come out as they did eagerly."""
        last = self.calls[-1]
        kept = [x for x in self.variables[1:-1] if self.random() < 0.3] + self.variables[-1:]
        inputs = [variable for variable, _ in self.inputs]
        self.function = "\n    ".join(
            [f"def program({repr(inputs)[1:-1]}):", *map(str, self.calls), f"return {kept}"]
        )
        exec(self.function, scope := {"np": np, "inf": numpy.inf, "nan": numpy.nan})
        fresh = [made(*recipe) for _, recipe in self.inputs]
        try:
            results = arrax.jit(scope["program"])(*fresh)
        except RuntimeError as error:
            # `at` reads its indices when it has to cast each update.
            assert str(error).startswith("at: an array's values are needed"), error
            return
        for got, variable in zip([*results, *fresh], kept + inputs, strict=True):
            is_last = variable.text == last.name or last.statement.is_write
            judge = last.statement.judge if is_last else accuracy.exact
            compare(got, numpy.asarray(variable.ours), last, judge, f"under jit, {variable}: ")

    def __str__(self):
        if not self.calls:
            return "The traceback on standard error names the statement."
        lines = [f"{variable} = {spelled(*recipe)}" for variable, recipe in self.inputs]
        return PRELUDE + "\n".join([*lines, *map(str, self.calls)])


def made(recipe, suffix):
    base = np.array(values(*recipe) if isinstance(recipe, tuple) else recipe)
    return arguments.VIEWS[suffix](base) if suffix else base


def spelled(recipe, suffix):
    base = values(*recipe) if isinstance(recipe, tuple) else recipe
    if isinstance(recipe, tuple) and not 0 < base.size <= 12:
        return f"np.array(values{recipe}){suffix}"
    reshape = "" if base.size else f".reshape({base.shape})"
    return f"np.array({base.tolist()}, {base.dtype.name!r}){reshape}{suffix}"


def attempt(function, library, given):
    try:
        return function(library, *given)
    except Exception as error:
        return error


def compare(got, want, call, judge=None, label=""):
    """Asserts that two arrays agree, and says whether they have the same bits."""
    if got.shape != want.shape or got.dtype != want.dtype:
        raise AssertionError(
            f"{label}arrax gives {got.dtype}{got.shape}, and NumPy {want.dtype}{want.shape}"
        )
    if got.tobytes() == want.tobytes():
        return True
    got, want = got.asnumpy(), numpy.asarray(want)
    is_inexact = want.dtype.kind in "fc"
    passed = (judge or call.statement.judge)(got, want, call) if is_inexact else got == want
    if not numpy.all(passed):
        at = numpy.unravel_index(numpy.argmin(numpy.broadcast_to(passed, want.shape)), want.shape)
        place = tuple(map(int, at))
        raise AssertionError(f"{label}at {place} arrax gives {got[at]!r}, and NumPy {want[at]!r}")
    return False
