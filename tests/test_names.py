"""What the public modules export, and what the type stubs declare."""

import ast
import importlib
import inspect
import pkgutil
from pathlib import Path

import arrax
import numpy
import pytest
from arrax import _core, _ops, np
from arrax._ops import stubs
from arrax.numpy._members import Members

NUMPY_MODULES = ["", ".fft", ".lib", ".lib.stride_tricks", ".linalg", ".random"]


def public(names):
    return {name for name in names if not name.startswith("_")}


def declared(statements):
    targets = (node.target.id for node in statements if isinstance(node, ast.AnnAssign))
    return {*targets, *(node.name for node in statements if hasattr(node, "name"))}


def core_stub():
    return ast.parse(Path(arrax.__file__).with_name("_core.pyi").read_text(encoding="utf-8")).body


def classes(statements):
    return {node.name: node for node in statements if isinstance(node, ast.ClassDef)}


@pytest.mark.parametrize(
    "name", ["image", "npx", "sparse", *(f"numpy{suffix}" for suffix in NUMPY_MODULES)]
)
def test_a_module_shows_only_what_it_exports(name):
    module = importlib.import_module(f"arrax.{name}")
    assert sorted(module.__all__) == sorted(public(dir(module)))


@pytest.mark.parametrize("suffix", NUMPY_MODULES)
def test_exported_names_are_numpys(suffix):
    ours, theirs = (importlib.import_module(root + suffix) for root in ("arrax.numpy", "numpy"))
    assert {name for name in ours.__all__ if not hasattr(theirs, name)} <= {"bfloat16"}


def test_operators_that_are_not_exported_are_reached_another_way():
    assert _ops.namespace("").keys() - set(np.__all__) == {"reinterpret"}
    for name in _ops.namespace("random").keys() - set(np.random.__all__):
        assert hasattr(np.random.Generator, name)
        assert not hasattr(numpy.random, name)


def test_generated_stubs_match_the_table():
    stale = [
        path.name
        for path, text in stubs.stubs().items()
        if not path.exists() or path.read_text(encoding="utf-8") != text
    ]
    assert not stale, "run `python -m arrax._ops.stubs`"


def test_the_stub_of_the_extension_declares_its_members():
    stub = core_stub()
    assert public(declared(stub)) == public(dir(_core))
    methods = classes(ast.parse(stubs.methods_stub()).body)["Methods"]
    inherited = {"ndarray": declared(methods.body) | set(vars(Members))}
    for name, node in classes(stub).items():
        members = declared(node.body) | inherited.get(name, set())
        assert public(members) == public(vars(getattr(_core, name))), name


def test_names_that_are_imported_late_are_all_offered():
    assert all(hasattr(arrax, name) for name in arrax.__all__)
    assert set(arrax.__all__) <= set(dir(arrax))
    for module in "_digits", "_text", "_vectorize":
        assert set(importlib.import_module(f"arrax.numpy.{module}").__all__) <= set(np.__all__)


def exported():
    """Each function and class of ours that a public module exports, by its full name."""
    found = pkgutil.walk_packages(arrax.__path__, "arrax.")
    modules = [importlib.import_module(module.name) for module in found if "._" not in module.name]
    for module in [arrax, *modules]:
        for name in module.__all__:
            member = getattr(module, name)
            homes = getattr(member, "__module__", ""), type(member).__module__
            if callable(member) and any(str(home).startswith("arrax") for home in homes):
                yield f"{module.__name__}.{name}", member


def test_everything_public_has_a_docstring():
    missing = []
    for name, member in exported():
        owners = [own for own in getattr(member, "__mro__", []) if "arrax" in own.__module__]
        parts = {key: getattr(own, key) for own in owners for key in public(vars(own))}
        missing += [] if member.__doc__ else [name]
        missing += [
            f"{name}.{key}"
            for key, part in parts.items()
            if (callable(part) or inspect.isdatadescriptor(part)) and not inspect.getdoc(part)
        ]
    assert not missing


def test_the_stub_of_the_extension_describes_what_is_public():
    """Editors read the stub, and do not load the extension."""
    members = {id(member) for _, member in exported()}
    for node in core_stub():
        if id(vars(_core).get(getattr(node, "name", ""))) in members:
            parts = [node, *(part for part in node.body if isinstance(part, ast.FunctionDef))]
            described = {part.name for part in parts if ast.get_docstring(part)}
            assert public(declared(parts)) <= described, node.name
