"""The part of the extension that is not in the operator table."""

from collections.abc import Callable, Iterator, Sequence
from inspect import Signature
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Literal, Self, SupportsIndex, TypeAlias, TypeVar, final

import numpy

from arrax import _typing
from arrax._devices import Device
from arrax._ops.methods import Methods
from arrax._typing import ArrayLike, DTypeLike
from arrax.numpy._members import Members

_Note = TypeVar("_Note")
_Ints: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | ndarray

__version__: str
instruction_set: str
thread_count: int
bfloat16: Any

class ndarray(Methods, Members):
    """An n-dimensional array with NumPy's meaning, that gradients can flow through."""

    __array_priority__: ClassVar[float]

    def __new__(
        cls, shape: _Ints, dtype: DTypeLike = None, *, order: str | None = None
    ) -> Self: ...
    @property
    def shape(self) -> tuple[int, ...]:
        """The extent of each axis."""
    @property
    def ndim(self) -> int:
        """The number of axes."""
    @property
    def size(self) -> int:
        """The number of elements."""
    @property
    def dtype(self) -> _typing.dtype:
        """The type of the elements."""
    @property
    def device(self) -> Device:
        """The device that holds the elements."""
    @property
    def itemsize(self) -> int:
        """The bytes in one element."""
    @property
    def nbytes(self) -> int:
        """The bytes in all elements."""
    @property
    def strides(self) -> tuple[int, ...]:
        """The bytes from an element to its neighbour along each axis."""
    @property
    def base(self) -> ndarray | None:
        """The array that this one is a view of, or None."""
    @property
    def T(self) -> ndarray:
        """A view with the axes reversed."""
    @property
    def mT(self) -> ndarray:
        """A view with the last two axes exchanged."""
    @property
    def real(self) -> ndarray:
        """The real parts, which can be written to."""
    @real.setter
    def real(self, values: ArrayLike) -> None: ...
    @property
    def imag(self) -> ndarray:
        """The imaginary parts, which can be written to if the array is complex."""
    @imag.setter
    def imag(self, values: ArrayLike) -> None: ...
    def reshape(self, *shape: _Ints, order: str = "C", copy: bool | None = None) -> ndarray:
        """`numpy.reshape`, with the shape as a tuple or as separate extents."""
    def transpose(self, *axes: _Ints | None) -> ndarray:
        """`numpy.transpose`, with the axes as a tuple or one by one."""
    def sort(
        self,
        axis: int = -1,
        kind: str | None = None,
        stable: bool | None = None,
        descending: bool = False,
    ) -> None:
        """`numpy.sort`, in place."""
    def partition(self, kth: _Ints, axis: int = -1, kind: str = "introselect") -> None:
        """`numpy.partition`, in place."""
    def item(self, *index: _Ints) -> Any:
        """One element as a Python number: the only one, or the one at a flat or a full index."""
    def tolist(self) -> Any:
        """The elements as nested lists of Python numbers."""
    def wait_to_read(self) -> None:
        """Waits until no other thread, and no work on a GPU, is writing to the array."""
    def wait_to_write(self) -> None:
        """Waits until no other thread, and no work on a GPU, is reading from or writing to the
        array.
        """

    # Sparse storage.
    @property
    def stype(self) -> Literal["default", "csr", "row_sparse"]:
        """How the elements are stored: "default", "csr" or "row_sparse"."""
    @property
    def indices(self) -> ndarray:
        """A read-only copy of the column of each stored element, or of the index of each stored
        row.
        """
    @property
    def indptr(self) -> ndarray:
        """A read-only copy of where each row of a CSR matrix starts, and of where the last one
        ends.
        """
    @property
    def nnz(self) -> int:
        """The number of elements that a sparse array stores."""

    # Gradients.
    def attach_grad(
        self,
        grad_req: Literal["write", "add", "null"] = "write",
        stype: Literal["default", "csr", "row_sparse"] | None = None,
    ) -> None:
        """Makes the array a variable with a gradient buffer of zeros, and forgets how it was
        computed.

        A backward pass overwrites the buffer ("write") or adds to it ("add"); "null" removes it.
        `stype` is the buffer's storage type, by default the array's own. "row_sparse" costs only
        the rows that are picked, or that a CSR matrix multiplies.
        """
    @property
    def grad(self) -> ndarray | Any:
        """The gradient buffer. It is None before `attach_grad`, which callers need not rule out."""
    @grad.setter
    def grad(self, values: ArrayLike) -> None: ...
    def backward(self, head: ArrayLike | None = None, retain_graph: bool = False) -> None:
        """Finds the gradients of this recorded array, and stores them in the variables' buffers.

        `head` is the gradient to start from, by default ones. The graph is freed on the way unless
        `retain_graph` is set.
        """
    def detach(self) -> ndarray:
        """The same memory as a constant: no gradient flows through it."""

    # Containers and numbers.
    def __getitem__(self, key: Any, /) -> ndarray: ...
    def __setitem__(self, key: Any, values: ArrayLike, /) -> None: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[ndarray]: ...
    def __contains__(self, item: object, /) -> bool: ...
    def __bool__(self) -> bool: ...
    def __int__(self) -> int: ...
    def __float__(self) -> float: ...
    def __complex__(self) -> complex: ...
    def __index__(self) -> int: ...

    # Other libraries.
    def __array__(
        self, dtype: DTypeLike = None, copy: bool | None = None
    ) -> numpy.ndarray[Any, Any]: ...
    def asnumpy(self) -> numpy.ndarray[Any, Any]:
        """A copy of the elements as a NumPy array; `bfloat16` becomes `float32`."""
    def __buffer__(self, flags: int, /) -> memoryview: ...
    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...

    # Operators. `object` has `==` and `!=` give a bool, which only `Any` can override.
    def __eq__(self, other: object, /) -> Any: ...
    def __ne__(self, other: object, /) -> Any: ...
    def __lt__(self, other: ArrayLike, /) -> ndarray: ...
    def __le__(self, other: ArrayLike, /) -> ndarray: ...
    def __gt__(self, other: ArrayLike, /) -> ndarray: ...
    def __ge__(self, other: ArrayLike, /) -> ndarray: ...
    def __neg__(self) -> ndarray: ...
    def __pos__(self) -> ndarray: ...
    def __abs__(self) -> ndarray: ...
    def __invert__(self) -> ndarray: ...
    def __add__(self, other: ArrayLike, /) -> ndarray: ...
    def __radd__(self, other: ArrayLike, /) -> ndarray: ...
    def __iadd__(self, other: ArrayLike, /) -> Self: ...
    def __sub__(self, other: ArrayLike, /) -> ndarray: ...
    def __rsub__(self, other: ArrayLike, /) -> ndarray: ...
    def __isub__(self, other: ArrayLike, /) -> Self: ...
    def __mul__(self, other: ArrayLike, /) -> ndarray: ...
    def __rmul__(self, other: ArrayLike, /) -> ndarray: ...
    def __imul__(self, other: ArrayLike, /) -> Self: ...
    def __truediv__(self, other: ArrayLike, /) -> ndarray: ...
    def __rtruediv__(self, other: ArrayLike, /) -> ndarray: ...
    def __itruediv__(self, other: ArrayLike, /) -> Self: ...
    def __floordiv__(self, other: ArrayLike, /) -> ndarray: ...
    def __rfloordiv__(self, other: ArrayLike, /) -> ndarray: ...
    def __ifloordiv__(self, other: ArrayLike, /) -> Self: ...
    def __mod__(self, other: ArrayLike, /) -> ndarray: ...
    def __rmod__(self, other: ArrayLike, /) -> ndarray: ...
    def __imod__(self, other: ArrayLike, /) -> Self: ...
    def __pow__(self, other: ArrayLike, /) -> ndarray: ...
    def __rpow__(self, other: ArrayLike, /) -> ndarray: ...
    def __ipow__(self, other: ArrayLike, /) -> Self: ...
    def __matmul__(self, other: ArrayLike, /) -> ndarray: ...
    def __rmatmul__(self, other: ArrayLike, /) -> ndarray: ...
    def __imatmul__(self, other: ArrayLike, /) -> Self: ...
    def __and__(self, other: ArrayLike, /) -> ndarray: ...
    def __rand__(self, other: ArrayLike, /) -> ndarray: ...
    def __iand__(self, other: ArrayLike, /) -> Self: ...
    def __or__(self, other: ArrayLike, /) -> ndarray: ...
    def __ror__(self, other: ArrayLike, /) -> ndarray: ...
    def __ior__(self, other: ArrayLike, /) -> Self: ...
    def __xor__(self, other: ArrayLike, /) -> ndarray: ...
    def __rxor__(self, other: ArrayLike, /) -> ndarray: ...
    def __ixor__(self, other: ArrayLike, /) -> Self: ...
    def __lshift__(self, other: ArrayLike, /) -> ndarray: ...
    def __rlshift__(self, other: ArrayLike, /) -> ndarray: ...
    def __ilshift__(self, other: ArrayLike, /) -> Self: ...
    def __rshift__(self, other: ArrayLike, /) -> ndarray: ...
    def __rrshift__(self, other: ArrayLike, /) -> ndarray: ...
    def __irshift__(self, other: ArrayLike, /) -> Self: ...
    def __divmod__(self, other: ArrayLike, /) -> tuple[ndarray, ndarray]: ...
    def __rdivmod__(self, other: ArrayLike, /) -> tuple[ndarray, ndarray]: ...

class Function:
    """An operator of the table."""

    @property
    def __name__(self) -> str: ...
    @property
    def __signature__(self) -> Signature: ...
    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...

class ufunc(Function):
    """An elementwise operator."""

    @property
    def nin(self) -> int:
        """The number of operands."""
    @property
    def nout(self) -> int:
        """The number of results."""
    @property
    def nargs(self) -> int:
        """The number of operands and results together."""
    @property
    def identity(self) -> Any:
        """What reducing no elements gives, or None."""
    def reduce(
        self,
        array: ArrayLike,
        axis: _Ints | None = 0,
        dtype: DTypeLike = None,
        out: ndarray | None = None,
        keepdims: bool = False,
        initial: ArrayLike | None = None,
        where: ArrayLike | None = None,
    ) -> ndarray:
        """Folds some axes."""
    def accumulate(
        self, array: ArrayLike, axis: int = 0, dtype: DTypeLike = None, out: ndarray | None = None
    ) -> ndarray:
        """The running fold along an axis."""
    def reduceat(
        self,
        array: ArrayLike,
        indices: ArrayLike,
        axis: int = 0,
        dtype: DTypeLike = None,
        out: ndarray | None = None,
    ) -> ndarray:
        """Folds from each index to the next."""
    def outer(self, A: ArrayLike, B: ArrayLike, /, **options: Any) -> ndarray:
        """Applies the function to every pair of elements."""
    def at(self, a: ndarray, indices: Any, b: ArrayLike | None = None, /) -> None:
        """Updates elements in place, once for each time that they are indexed."""

@final
class Method:
    def __get__(self, instance: ndarray | None, owner: type | None = None, /) -> Function: ...

def use_one_thread() -> None: ...
def operators(namespace: str) -> dict[str, Function]: ...

# Dtypes and other libraries.
def result_type(*arrays_and_dtypes: ArrayLike | DTypeLike) -> _typing.dtype:
    """The dtype in which arrays, dtypes and Python numbers meet. A number lifts only the kind."""

def promote_types(type1: DTypeLike, type2: DTypeLike, /) -> _typing.dtype:
    """The narrowest dtype that both dtypes cast to safely."""

def can_cast(from_: ArrayLike | DTypeLike, to: DTypeLike, casting: str | None = None) -> bool:
    """Whether `casting`, by default "safe", lets a dtype or an array convert to a dtype."""

def from_dlpack(x: Any, /, *, device: Any = None, copy: bool | None = None) -> ndarray:
    """An array over the memory of any object that has `__dlpack__`, such as a PyTorch tensor.

    `copy` true always copies, and false never does. The memory stays valid while either side lives.
    """

# The state of an array.
def is_scalar(array: ndarray) -> bool: ...
def is_weak(array: ndarray) -> bool: ...
def is_sparse(array: ndarray) -> bool: ...
def stored_values(array: ndarray) -> ndarray: ...
def is_transformed(array: ndarray) -> bool: ...
def contiguity(array: ndarray) -> tuple[bool, bool]: ...
def is_grad_fresh(variable: ndarray) -> bool: ...
def mark_grad_stale(variable: ndarray) -> None: ...
def is_writable(array: ndarray) -> bool: ...
def set_writable(array: ndarray, is_writable: bool) -> None: ...

# Printing.
def array_repr(array: ndarray, options: Any) -> str: ...
def array_str(array: ndarray, options: Any) -> str: ...
def array2string(array: ndarray, options: Any, separator: str, prefix: str, suffix: str) -> str: ...

# Files. One is a path as `str`, or an object.
@final
class FileReader:
    def __new__(
        cls, file: Any, mmap_mode: str | None = None, max_header_size: int | None = None
    ) -> Self: ...
    @property
    def name(self) -> str: ...
    @property
    def format(self) -> str: ...
    def names(self) -> list[str]: ...
    def describe(self, position: int) -> tuple[tuple[int, ...], _typing.dtype, str]: ...
    def read(self, position: int) -> ndarray | bytes: ...
    def read_all(self) -> Any: ...
    def close(self) -> None: ...

@final
class memmap(ndarray):
    """An array that was loaded with `mmap_mode`. Its views and results are plain arrays."""

    @property
    def filename(self) -> str:
        """The path that it was loaded from."""
    @property
    def mode(self) -> str:
        """`"r"`, `"r+"` or `"c"`."""
    def flush(self) -> None:
        """Waits until what was written is on the disk."""

@final
class Replacement:
    def __new__(cls, path: str) -> Self: ...
    @property
    def draft_path(self) -> Path: ...
    def commit(self) -> None: ...
    def close(self) -> None: ...

def write_arrays(
    file: Any, arrays: ndarray | list[ndarray] | dict[str, ndarray], format: str | None
) -> None: ...
def write_raw(stream: Any, array: ndarray) -> None: ...
def read_raw(
    file: Any, dtype: DTypeLike, is_big_endian: bool, count: int | None, offset: int, separator: str
) -> ndarray: ...
def parse_text(pieces: Iterator[str], origin: Any, options: Any) -> tuple[ndarray, list[int]]: ...
def format_text(
    array: ndarray, emit: Callable[[str], object], formats: list[str], marks: list[str]
) -> None: ...

# What the `mxnet` package is built on.
class MXNetArray(ndarray):
    def __new__(cls, array: ndarray) -> Self: ...

@final
class MXNetOperator:
    @staticmethod
    def all() -> list[MXNetOperator]: ...
    @property
    def names(self) -> list[str]: ...
    @property
    def inputs(self) -> list[tuple[str, bool]]: ...
    @property
    def parameters(self) -> list[tuple[str, str | None]]: ...
    def output_count(self, attributes: dict[str, str]) -> int: ...
    def __call__(
        self, inputs: list[Any], attributes: dict[str, str], outputs: list[Any], is_classic: bool
    ) -> list[ndarray]: ...

def install_dialect(
    classic: type, numpy: type, blend: Callable[[BaseException], BaseException]
) -> None: ...
def in_dialect(function: Callable[..., Any], is_classic: bool = False) -> Function: ...
def with_dialect(result: Any, is_classic: bool = False) -> Any: ...
def without_dialect(array: ndarray) -> ndarray: ...
def attach_integer_grad(array: ndarray, grad_req: str) -> None: ...
def set_modes(*, recording: bool | None = None, training: bool | None = None) -> None: ...
def is_numpy_shape() -> bool: ...
def set_numpy_shape(is_on: bool) -> None: ...
def set_numpy_shape_here(setting: bool | None) -> bool | None: ...

# The state of this thread.
def is_recording() -> bool:
    """Whether this thread is recording."""

def is_training() -> bool:
    """Whether this thread is in training mode."""

def is_detecting_nan() -> bool: ...
def outline(tree: Any) -> tuple[bytes, list[ArrayLike]] | None: ...
def is_tracing() -> bool: ...
def outside_transforms(function: Callable[[], _Note]) -> _Note: ...

@final
class Callback:
    def __new__(cls, function: Callable[[list[Any]], Any]) -> Self: ...

@final
class Profiler:
    def finish(self) -> Profile | None: ...

@final
class Profile:
    def rows(self) -> list[tuple[str, int, float, int]]: ...
    def seconds(self) -> float: ...
    def peak_bytes(self) -> int: ...
    def save_chrome_trace(self, path: str | PathLike[str]) -> None: ...

@final
class Compiler:
    def call(
        self, function: Callback, take_note: Callable[[], _Note], arguments: Sequence[ArrayLike]
    ) -> tuple[list[Any], _Note] | None: ...
    def explain(
        self, function: Callback, take_note: Callable[[], object], arguments: Sequence[ArrayLike]
    ) -> str: ...

class Handle:
    def __new__(cls, handle: Handle, *_rest: Any) -> Self: ...

@final
class Stream:
    def __new__(cls, is_global: bool = False) -> Self: ...
    def reseed(self, words: Sequence[int] | None) -> None: ...
    def tell(self) -> tuple[int, int]: ...
    def seek(self, key: int, counter: int) -> None: ...
    def spawn(self) -> Stream: ...
    @staticmethod
    def replace_global(stand_in: Stream | None) -> Stream | None: ...

# MXNet's graphs.
_Shapes: TypeAlias = list[tuple[int, ...] | None]

@final
class Symbol:
    """A graph of MXNet's operators, as a `-symbol.json` file holds one."""

    def __new__(cls, json: str) -> Self: ...
    @staticmethod
    def load(fname: str | PathLike[str]) -> Symbol:
        """Reads a file. The error for operators that are not supported lists them all."""
    @staticmethod
    def group(symbols: Sequence[Symbol]) -> Symbol:
        """The outputs of several graphs as one."""
    def save(self, fname: str | PathLike[str]) -> None:
        """Writes a file."""
    def tojson(self) -> str:
        """The text of that file."""
    def list_inputs(self) -> list[str]:
        """The names of all variables."""
    def list_arguments(self) -> list[str]:
        """The variables that no operator changes: data, labels and weights."""
    def list_auxiliary_states(self) -> list[str]:
        """The variables that operators change in training."""
    def list_outputs(self) -> list[str]:
        """The names of the outputs."""
    def get_internals(self) -> Symbol:
        """The same graph with every variable and every result as an output."""
    def infer_shape(self, **shapes: Sequence[int]) -> tuple[_Shapes, _Shapes, _Shapes]:
        """The shapes of the arguments, the outputs and the states, from those of some variables.
        Each that does not follow is None.
        """
    def __getitem__(self, output: int | str, /) -> Symbol: ...
    def __len__(self) -> int: ...
    def _differentiable(self) -> list[str]: ...
    def _input_dtypes(self) -> list[Any]: ...
    def _without_missing_labels(self, given: Sequence[str]) -> Symbol: ...
    def _function(self) -> Callback: ...
    def _save_with(
        self,
        prefix: str | PathLike[str],
        epoch: int,
        parameters: dict[str, ndarray],
        numpy_mode: bool | None,
    ) -> list[Path]: ...

def export_function(
    function: Callback, examples: Sequence[ndarray], parameters: dict[str, ndarray]
) -> tuple[Symbol, dict[str, ndarray], list[str]]: ...
