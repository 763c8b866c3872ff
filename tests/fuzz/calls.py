"""Every operator of the table, with arguments that have the types in its stub and any values."""

import ast
import functools
from pathlib import Path

import numpy
from arrax import _ops, autograd, np
from harness import NUMPY_DTYPES, leaves

from fuzz import unusual
from fuzz.campaign import REFUSALS, Trial

DTYPES = (*NUMPY_DTYPES, *["float32", "float64", "int64"] * 5)
NAMESPACES = ("", "fft", "image", "linalg", "npx", "random", "sparse", "stride_tricks")
TEXTS = ("", "ij,jk", "...i", "cpu", "meta", "fro", "nuc", "auto", "safe", "unsafe", "é", "0,1")


@functools.cache
def signatures():
    """Each function with its parameters: a name, an annotation, and whether it has a default."""
    found = []
    for namespace in NAMESPACES:
        stub = Path(_ops.__file__).with_name(f"{namespace or 'numpy'}.pyi")
        for node in ast.parse(stub.read_text()).body:
            if isinstance(node, ast.FunctionDef):
                found.append((namespace, node.name, node.args))
    return found


class Case(Trial):
    def __init__(self, seed):
        super().__init__(seed)
        self.namespace, self.name, parameters = self.pick(signatures())
        self.model = unusual.array(self, DTYPES)
        required = (parameters.posonlyargs + parameters.args)[: -len(parameters.defaults) or None]
        required += [parameters.vararg] * self.below(4) if parameters.vararg else []
        self.arguments = [self.value(parameter.annotation) for parameter in required]
        optional = [p for p in parameters.args if p not in required] + parameters.kwonlyargs
        defaults = zip(parameters.kwonlyargs, parameters.kw_defaults, strict=True)
        needed = [p for p, default in defaults if not default]
        chosen = [p for p in optional if p in needed or self.random() < 1.3 / (len(optional) + 1)]
        self.keywords = {p.arg: self.value(p.annotation) for p in chosen}
        self.way = self.pick(("plain", "plain", "plain", "recorded", "meta", "sparse"))

    def value(self, hint):
        match hint:
            case ast.BinOp(left, _, right):
                is_none = isinstance(right, ast.Constant)
                return self.value(left if self.random() < (0.95 if is_none else 0.6) else right)
            case ast.Subscript(ast.Name("Literal"), words):
                return self.pick(getattr(words, "elts", [words])).value
            case ast.Subscript(ast.Name("Sequence"), item):
                return [self.value(item) for _ in range(self.pick((0, 1, 2, 2, 2, 3, 4)))]
            case ast.Subscript(ast.Name("tuple"), ast.Tuple(items)):
                return [self.value(item) for item in items]
            case ast.Name("int"):
                return unusual.integer(self)
            case ast.Name("float" | "complex"):
                return self.pick(unusual.FLOATS)
            case ast.Name("bool"):
                return self.random() < 0.5
            case ast.Name("str"):
                return self.pick(TEXTS)
            case ast.Name("DTypeLike"):
                return self.pick((*DTYPES, "bfloat16"))
            case ast.Name(name):
                return self.array_like(0.02 if name == "ndarray" else 0.25)

    def array_like(self, share_of_numbers):
        if self.random() < share_of_numbers:
            number = self.pick(unusual.FLOATS)
            return self.pick((unusual.integer(self), number, unusual.integers(self)))
        return self.model if self.random() < 0.5 else unusual.neighbour(self, self.model, DTYPES)

    def ours(self, value):
        if isinstance(value, list):
            return [self.ours(item) for item in value]
        if not isinstance(value, numpy.ndarray):
            return value
        array = np.array(value, device="meta" if self.way == "meta" else "cpu")
        if self.way == "sparse" and array.ndim == 2:
            return array.tostype(self.pick(("csr", "row_sparse")))
        if self.way == "recorded" and value.dtype.kind in "fc":
            array.attach_grad()
        return array

    def run(self):
        function = _ops.find(self.namespace, self.name)
        try:
            arguments = self.ours(self.arguments)
            keywords = {name: self.ours(value) for name, value in self.keywords.items()}
            with autograd.record() if self.way == "recorded" else autograd.pause():
                results = leaves(function(*arguments, **keywords))
            for result in results:
                if isinstance(result, np.ndarray) and result.size < 10_000:
                    result.tobytes()
                    if self.way == "recorded":
                        result.backward(retain_graph=True)
        except (*REFUSALS, RuntimeError):
            return "refused"
        return "computed"

    def __str__(self):
        named = [f"{name}={unusual.describe(value)}" for name, value in self.keywords.items()]
        listed = ", ".join([*map(unusual.describe, self.arguments), *named])
        return f"{self.namespace or 'np'}.{self.name}({listed}), {self.way}"
