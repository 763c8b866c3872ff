from harness import Input, Row


def product(name, call, *shapes):
    return Row(name, call, *[Input(shape, -1) for shape in shapes], ulps=32)


def matmul(np, a, b):
    return a @ b


def dot(np, a, b):
    return np.dot(a, b)


ROWS = [
    product("matmul", matmul, (3, 4), (4, 5)),
    product("matmul, vectors", matmul, (4,), (4,)),
    product("matmul, row", matmul, (4,), (2, 4, 3)),
    product("matmul, column", matmul, (2, 3, 4), (4,)),
    product("matmul, stacks", matmul, (2, 1, 3, 4), (5, 4, 2)),
    product("matmul, shared right", matmul, (2, 3, 4), (4, 5)),
    product("matmul, shared left", matmul, (3, 4), (2, 4, 5)),
    product("matmul, out", lambda np, a, b: np.matmul(a, b, out=a), (3, 4), (4, 4)),
    product("dot", dot, (3, 4), (4, 5)),
    product("dot, stacks", dot, (2, 3, 4), (5, 4, 2)),
    product("dot, vector and stack", dot, (4,), (2, 4, 3)),
    product("dot, 0-d", dot, (), (3, 4)),
    product("tensordot", lambda np, a, b: np.tensordot(a, b), (5, 2, 4), (2, 4, 3)),
    product("tensordot, outer", lambda np, a, b: np.tensordot(a, b, 0), (2, 3), (4,)),
    product(
        "tensordot, pairs",
        lambda np, a, b: np.tensordot(a, b, ([-1, 0], [0, 2])),
        *((2, 3, 4), (4, 5, 2)),
    ),
    product("trace", lambda np, x: [x.trace(), np.trace(x, 1, 2, 1)], (2, 3, 4)),
]
