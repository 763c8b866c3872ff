"""`cond`, `while_loop` and `foreach`: eager, jitted, differentiated and batched."""

import arrax
import pytest
from arrax import np, npx
from harness import check
from harness.arrays import arr

WAYS = pytest.mark.parametrize("way", [lambda f: f, arrax.jit], ids=["eager", "jit"])


def root_or_square(x):
    return npx.cond(x > 0, lambda: np.sqrt(x), lambda: x * x)


@WAYS
def test_cond(way):
    function = way(root_or_square)
    assert [float(function(arr(x))) for x in (4, -3)] == [2, 9]
    with_inputs = way(lambda *xs: npx.cond(np.less, np.add, np.subtract, xs))
    assert [float(with_inputs(arr(a), arr(2))) for a in (1, 5)] == [3, 3]


@WAYS
def test_branch_that_is_not_taken_does_not_spoil_the_gradient(way):
    assert [float(way(arrax.grad(root_or_square))(arr(x))) for x in (4, -3)] == [0.25, -6]
    check(way(arrax.vmap(arrax.grad(root_or_square)))(arr([4, -3])), [0.25, -6])
    check(way(arrax.grad(lambda x: arrax.vmap(root_or_square)(x).sum()))(arr([4, -3])), [0.25, -6])


@WAYS
def test_only_the_branch_that_is_taken_writes_or_fails(way):
    table, hits = arr([1, 2]), np.zeros(1)

    def look_up(i):
        hits[0] += 1
        return table[i]

    function = way(lambda i: npx.cond(i < 2, look_up, lambda i: arr(-1), i))
    assert [float(function(arr(i, "int64"))) for i in (1, 5, 0)] == [2, -1, 1]
    check(hits, [2])


def test_branches_that_cannot_be_selected_between():
    with pytest.raises(TypeError, match=r"float64\(2,\).*float64\(\)"):
        arrax.jit(lambda x: npx.cond(x[0], lambda: x, x.sum))(np.ones(2))
    total = np.zeros(())
    with pytest.raises(RuntimeError, match="cannot write"):
        arrax.vmap(lambda x: npx.cond(x, lambda: total.__iadd__(1), lambda: x))(np.ones(2))


def doubling(x, limit=None):
    return npx.while_loop(lambda x, n: x < 10, lambda x, n: (x, [x * 2, n + 1]), [x, 0], limit)


@WAYS
def test_while_loop(way):
    function = way(doubling)
    for start, seen, last in [(3, [3, 6, 0, 0], 12), (11, [0] * 4, 11), (0, [0] * 4, 0)]:
        outputs, (final, _) = function(arr(start), 4)
        check(outputs, seen)
        check(final, last)


@WAYS
def test_while_loop_without_a_limit(way):
    def collatz(n):
        def step(n, steps):
            return None, (npx.cond(n % 2, lambda: 3 * n + 1, lambda: n // 2), steps + 1)

        return npx.while_loop(lambda n, steps: n > 1, step, (n, 0))[1][1]

    function = way(collatz)
    assert [int(function(arr(n, "int64"))) for n in (27, 1, 6)] == [111, 0, 8]
    check(arrax.vmap(collatz)(arr([27, 1, 6], "int64")), [111, 0, 8], "int64")


@WAYS
def test_while_loop_is_differentiated_and_batched(way):
    slope = arrax.grad(lambda x: doubling(x, 6)[1][0])
    check(way(arrax.vmap(slope))(arr([1, 3, 11])), [16, 4, 1])
    check(way(slope)(arr(3)), 4)


def test_loops_that_jit_cannot_bound():
    for function in (doubling, arrax.grad(lambda x: doubling(x)[1][0])):
        with pytest.raises(ValueError, match="max_iterations"):
            arrax.jit(function)(arr(1))


@WAYS
def test_foreach(way):
    def products(data):
        return npx.foreach(lambda row, state: ([state * row], state * row), data, np.ones(()))

    function = way(products)
    (outputs,), last = function(arr([2, 3, 4]))
    check(outputs, [2, 6, 24])
    check(last, 24)
    check(function(arr([]))[0][0], [])
    check(way(arrax.grad(lambda x: products(x)[1]))(arr([2, 3, 4])), [12, 8, 6])


@WAYS
def test_foreach_state_that_changes_its_dtype(way):
    def step(row, total):
        return None, total + row.astype(total.dtype) + 0.5

    check(way(lambda data: npx.foreach(step, data, 0)[1])(arr([1.5, 1.5])), 3.5)


@WAYS
def test_indices_count_only_where_their_branch_or_step_is_taken(way):
    def squares(x, count):
        def step(i, out):
            out[i] = x[i] ** 2
            return None, (i + 1, out)

        return npx.while_loop(lambda i, _: i < count, step, (0, np.zeros(2)), 4)[1][1].sum()

    def picked(x, label):
        return npx.cond(label < 2, lambda: npx.pick(x[None], label[None])[0], x.sum)

    x = arr([3, 4])
    check(way(arrax.grad(squares))(x, arr(2, "int64")), [6, 8])
    check(way(arrax.vmap(squares, (None, 0)))(x, arr([2, 1], "int64")), [25, 9])
    check(way(arrax.vmap(picked, (None, 0)))(x, arr([1, 7], "int64")), [4, 7])
    with pytest.raises(IndexError, match="index 2"):
        way(arrax.vmap(squares, (None, 0)))(x, arr([3, 1], "int64"))


@WAYS
def test_condition_is_tested_once_for_each_step(way):
    tests = np.zeros(())

    def is_small(x):
        np.add(tests, 1, out=tests)
        return x < 2

    way(lambda x: npx.while_loop(is_small, lambda x: (None, x + 1), x))(arr(0))
    check(tests, 3)


def test_loop_that_takes_no_step_does_not_fail_in_its_body():
    check(npx.while_loop(lambda x: x < 0, lambda x: (None, x * float(x)), arr(2))[1], 2)


@WAYS
def test_scalar_from_a_branch_is_a_scalar(way):
    def function(x):
        kept = changed = npx.cond(x[0], x.sum, x.max)
        changed += 1
        return kept

    check(way(function)(arr([1, 2])), 3)


@WAYS
@pytest.mark.parametrize("sign", [1, -1])
def test_branch_writes_over_a_saved_value(way, sign):
    def function(x, w):
        _, pullback = arrax.vjp(lambda x: x * w, x)
        npx.cond(x[0] > 0, lambda: w.fill(0), lambda: None)
        return pullback(np.ones(2))[0]

    check(way(function)(arr([sign, 2]), arr([3, 4])), [3, 4])
