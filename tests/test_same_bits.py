"""Results have the same bits on any number of threads."""

import functools

import arrax
from arrax import np
from harness import leaves
from harness.isolation import run_python
from harness.values import Case
from harness.workloads import WORKLOADS, digest, namespace, outcome
from rows import ROWS


def print_families():
    names = namespace()
    for family, calls in WORKLOADS.items():
        print(family, *map(digest, eval(calls, names)))


def gradients(row, *inputs):
    def floats(*variables):
        results = leaves(row.ours(*[x.copy() for x in variables]))
        return [x for x in results if isinstance(x, np.ndarray) and x.dtype.kind == "f"]

    results, pull = arrax.vjp(floats, *inputs)
    return pull(results)


def print_rows(step, dtypes):
    for row in ROWS[::step]:
        for dtype in [dtype for dtype in dtypes if dtype in row.dtypes] or row.dtypes[:1]:
            case, calls = Case(row, dtype, "large"), [row.ours]
            if row.smooth and set(case.dtypes) == {"float32"}:
                calls.append(functools.partial(gradients, row))
            print(case.label, *[digest(outcome(call, *case.ours())) for call in calls])


def check_same_output(call):
    code = f"import test_same_bits; test_same_bits.{call}"
    alone, *shared = [run_python(code, ARRAX_NUM_THREADS=str(n)).splitlines() for n in (1, 2, 3, 7)]
    assert alone
    assert [[line for line in lines if line not in alone] for lines in shared] == [[]] * 3


def test_every_family_of_kernels():
    check_same_output("print_families()")


def test_every_operator_and_its_gradient(is_full):
    step, dtypes = (1, ["float32", "float64"]) if is_full else (13, ["float32"])
    check_same_output(f"print_rows({step}, {dtypes})")
