from harness import ALL, Input, Row


def product(name, call, *shapes, **options):
    return Row(name, call, *[Input(shape, -1, 1.5) for shape in shapes], ulps=64, **options)


def einsum(subscripts, *shapes, **options):
    def call(np, *operands):
        return np.einsum(subscripts, *operands, **options)

    # NumPy sums float16 in float16, and overflows where we do not.
    dtypes = tuple(dtype for dtype in ALL if dtype != "float16")
    return product(f"einsum, {subscripts} {options}", call, *shapes, dtypes=dtypes)


ROWS = [
    einsum("ij->ji", (3, 4)),
    einsum("ba", (3, 4)),
    einsum("ii", (3, 3)),
    einsum("iji->ji", (3, 2, 3)),
    einsum("ij->j", (3, 4)),
    einsum("...j->...", (2, 3, 4)),
    einsum("i,i", (4,), (4,)),
    einsum("i,j", (3,), (4,)),
    einsum(",ij", (), (3, 4)),
    einsum("ij,ij->ij", (3, 4), (3, 4)),
    einsum("ij,ji->i", (3, 4), (4, 3)),
    einsum("ij,j", (3, 4), (4,)),
    einsum("ij,jk", (3, 4), (4, 5)),
    einsum("ij,jk->ki", (3, 4), (4, 5)),
    einsum("ij,kl->li", (3, 2), (5, 4)),
    einsum("ij,jk->ik ", (3, 1), (4, 5)),
    einsum("bij,bjk->bik", (1, 3, 4), (2, 4, 5)),
    einsum("...ij,...jk", (2, 1, 3, 2), (5, 2, 4)),
    einsum("i...i,...->...", (3, 2, 3), (5, 1)),
    einsum("bqhd,bkhd->bhqk", (2, 3, 2, 4), (2, 5, 2, 4)),
    einsum("ijk,jil->kl", (3, 2, 5), (2, 3, 4)),
    einsum("iij,jkk->ik", (3, 3, 2), (2, 5, 5)),
    einsum("bi,ij,bj->b", (3, 2), (2, 5), (3, 5)),
    einsum("ab,bc,cd,de", (3, 2), (2, 5), (5, 2), (2, 4), optimize="optimal"),
    einsum("ab,bc,ca", (3, 2), (2, 4), (4, 3), optimize=["einsum_path", (0, 2), (0, 1)]),
    einsum("ij,jk", (3, 4), (4, 5), dtype="complex128"),
    product(
        "einsum, sublists",
        lambda np, a, b: [np.einsum(a, [..., 30], b, [30, 1]), np.einsum(a, [0, 1], [1])],
        *((3, 4), (4, 5)),
        dtypes=("float64", "int16"),
    ),
    product(
        "einsum, out",
        lambda np, a, b: np.einsum("ij,jk", a, b, out=np.zeros_like(a)),
        *((3, 4), (4, 4)),
        dtypes=("float64", "int16"),
    ),
    product(
        "einsum_path",
        lambda np, *chain: np.einsum_path("ab,bc,cd", *chain, optimize="optimal")[0],
        *((9, 2), (2, 9), (9, 1)),
    ),
    product("inner", lambda np, a, b: np.inner(a, b), (2, 3, 4), (5, 4)),
    product("inner, vectors", lambda np, a, b: np.inner(a, b), (4,), (4,)),
    product("outer", lambda np, a, b: np.outer(a, b), (2, 3), (4,)),
    product("vdot", lambda np, a, b: np.vdot(a, b), (2, 4), (4, 2)),
    product("vecdot", lambda np, a, b: np.vecdot(a, b), (2, 1, 4), (3, 4)),
    product("vecdot, axis", lambda np, a, b: np.vecdot(a, b, axis=0), (3, 4), (3,)),
    product("vecdot, keepdims", lambda np, a: np.vecdot(a, a, axis=-2, keepdims=True), (3, 4)),
    product("matvec", lambda np, a, b: np.matvec(a, b), (3, 4), (2, 4)),
    product("vecmat", lambda np, a, b: np.vecmat(a, b), (3,), (2, 3, 4)),
    product("kron", lambda np, a, b: np.kron(a, b), (2, 3), (4, 2)),
    product("kron, ranks", lambda np, a, b: np.kron(a, b), (3,), (2, 1, 4)),
    # Sliced, so that the vectors keep three elements at every size.
    product("cross", lambda np, a, b: np.cross(a[..., :3], b[:3]), (4, 5), (5,)),
    product("cross, axis", lambda np, a, b: np.cross(a[:3], b[:3], axis=0), (5, 4), (5, 4)),
    product("cross, mixed", lambda np, a, b: np.cross(a, b[:, :3], axisc=0), (4, 2), (4, 5)),
    product("cross, mixed back", lambda np, a, b: np.cross(a[:3], b, axisb=0), (5,), (2, 4)),
    product("cross, plane", lambda np, a, b: np.cross(a, b), (4, 2), (2,)),
]
