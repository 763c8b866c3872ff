"""Binary files of arrays: what is read and written, and that other libraries agree."""

import gzip
import io
import os
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import arrax
import numpy
import pytest
from arrax import autograd, np, npx, sparse
from harness import check
from harness.files import EVERY_DTYPE, assert_identical, random_array, random_named
from harness.isolation import isolated, needs_unix, peak_megabytes, run_python

FIXTURES = Path(os.environ.get("MXNET_FIXTURES", Path(__file__).parent / "data" / "mxnet"))
NUMPY_DTYPES = EVERY_DTYPE[:-1]
REAL_DTYPES = [dtype for dtype in EVERY_DTYPE if "complex" not in dtype]
HELD = {
    "npz": EVERY_DTYPE,
    "npz-compressed": EVERY_DTYPE,
    "safetensors": [*REAL_DTYPES, "complex64"],
    "mxnet": REAL_DTYPES,
    "mxnet-numpy": REAL_DTYPES,
}


@pytest.mark.parametrize("format", HELD)
def test_named_arrays_round_trip(format, tmp_path):
    rng = numpy.random.default_rng(0)
    for _ in range(40):
        arrays, stream = random_named(rng, HELD[format]), io.BytesIO()
        npx.save(stream, arrays, format=format)
        assert_identical(npx.load(io.BytesIO(stream.getvalue())), arrays)
        npx.save(tmp_path / "file", arrays, format=format)
        assert_identical(npx.load(tmp_path / "file"), arrays)
        assert_identical(npx.load(tmp_path / "file", mmap_mode="r"), arrays)
        os.remove(tmp_path / "file")


def test_npy_files_are_exchanged_with_numpy():
    rng, ours, theirs = numpy.random.default_rng(1), io.BytesIO(), io.BytesIO()
    arrays = [random_array(rng, NUMPY_DTYPES) for _ in range(150)]
    for array in arrays:
        np.save(ours, array)
        stored = array.asnumpy()
        stored = stored.astype(stored.dtype.newbyteorder(rng.choice(["<", ">"])))
        numpy.lib.format.write_array(theirs, stored, version=(int(rng.integers(1, 4)), 0))
    ours.seek(0), theirs.seek(0)
    assert_identical([numpy.load(ours) for _ in arrays], arrays)
    assert_identical([np.load(theirs) for _ in arrays], arrays)
    with pytest.raises(EOFError):
        np.load(theirs)


@pytest.mark.parametrize("save", ["savez", "savez_compressed"])
def test_npz_files_are_exchanged_with_numpy(save, tmp_path):
    rng = numpy.random.default_rng(2)
    for number in range(10):
        arrays, stream = random_named(rng, NUMPY_DTYPES), io.BytesIO()
        arrays.pop("x.npy", None)
        getattr(np, save)(tmp_path / f"ours{number}", **arrays)
        getattr(np, save)(stream, **arrays)
        getattr(numpy, save)(tmp_path / "theirs", **{k: v.asnumpy() for k, v in arrays.items()})
        assert_identical(dict(numpy.load(tmp_path / f"ours{number}.npz")), arrays)
        assert_identical(dict(numpy.load(io.BytesIO(stream.getvalue()))), arrays)
        assert_identical(dict(np.load(tmp_path / "theirs.npz")), arrays)


def test_safetensors_files_are_exchanged_with_the_library(tmp_path):
    library = pytest.importorskip("safetensors.numpy")
    rng, path = numpy.random.default_rng(3), tmp_path / "model.safetensors"
    for _ in range(20):
        arrays = dict(sorted(random_named(rng, REAL_DTYPES[:-1]).items()))
        npx.save(path, arrays)
        assert_identical(dict(sorted(library.load_file(path).items())), arrays)
        theirs = {name: array.copy().asnumpy() for name, array in arrays.items()}
        library.save_file(theirs, path, metadata={"format": "np"})
        assert_identical(dict(sorted(npx.load(path).items())), arrays)


def array_fixtures():
    files = (path for path in sorted(FIXTURES.iterdir()) if path.suffix != ".npz")
    return [path for path in files if path.with_suffix(".expected.npz").exists()]


@pytest.mark.parametrize("path", array_fixtures(), ids=lambda path: path.stem)
def test_mxnets_files_load_bit_for_bit(path):
    loaded = npx.load(path)
    named = loaded if isinstance(loaded, dict) else {f"arr_{i}": x for i, x in enumerate(loaded)}
    dense = {name: array.asnumpy() for name, array in named.items()}
    assert_identical(dense, dict(numpy.load(path.with_suffix(".expected.npz"))))


@pytest.mark.parametrize(
    "name", "nd_dtypes_dict nd_bfloat16 nd_empty_list np_zero_dim sparse_csr".split()
)
def test_we_write_the_bytes_that_mxnet_wrote(name):
    path, stream = FIXTURES / f"{name}.ndarray", io.BytesIO()
    npx.save(stream, npx.load(path))
    assert stream.getvalue() == path.read_bytes()


def random_sparse(rng):
    stype = str(rng.choice(["csr", "row_sparse"]))
    shape = rng.integers(0, 6, 2 if stype == "csr" else rng.integers(1, 4))
    dense = rng.integers(1, 9, shape) * (rng.random(shape) < 0.3)
    array = np.array(dense, str(rng.choice(REAL_DTYPES))).tostype(stype)
    return [array, array[1:], array.T if stype == "csr" else array][rng.integers(3)]


@pytest.mark.parametrize("format", ["npz", "npz-compressed", "mxnet", "mxnet-numpy"])
def test_sparse_arrays_round_trip(format):
    rng = numpy.random.default_rng(4)
    for _ in range(30):
        arrays = {"a": random_sparse(rng), "dense": np.ones(2), "b/c": random_sparse(rng)}
        npx.save(stream := io.BytesIO(), arrays, format=format)
        loaded = npx.load(io.BytesIO(stream.getvalue()))
        assert_identical(loaded, arrays)
        assert [x.stype for x in loaded.values()] == [x.stype for x in arrays.values()]


def test_sparse_members_of_an_archive(tmp_path):
    def load(indices):
        parts = {"data": [1.0, 2, 4], "indices": indices, "indptr": [0, 3, 3], "shape": [2, 3]}
        numpy.savez(tmp_path / "a.npz", **{f"m/{name}": part for name, part in parts.items()})
        with zipfile.ZipFile(tmp_path / "a.npz", "a") as archive:
            archive.writestr("m/format.npy", b"\x93NUMPY\1\0\x0e\0{'descr': '|s\ncsr")
        return np.load(tmp_path / "a.npz")["m"]

    check(load([2, 0, 2]).asnumpy(), [[2, 0, 5], [0, 0, 0]])
    for indices in ([0, 1, 3], [-1, 0, 1], [0, 1]):
        with pytest.raises(ValueError, match=r'a\.npz: array "m": corrupt'):
            load(indices)
    np.savez(tmp_path / "b.npz", m=load([0, 1, 2]))
    theirs = numpy.load(tmp_path / "b.npz")
    assert (theirs["m/format"], theirs["m/indptr"].tolist()) == (b"csr", [0, 3, 3])


@pytest.mark.parametrize("format", ["npy", "safetensors"])
def test_a_dense_format_refuses_a_sparse_array(format):
    with pytest.raises(TypeError, match="cannot hold a csr array"):
        npx.save(io.BytesIO(), sparse.csr_matrix((3, 4)), format=format)


def test_mxnets_oldest_records_and_placeholders():
    oldest = struct.pack("<3I3i2f", 2, 2, 1, 1, 0, 0, 1.5, 2.5)
    placeholders = struct.pack("<I", 0) + struct.pack("<I2i", 0xF993FACA, -1, -1)
    file = struct.pack("<3Q", 0x112, 0, 3) + placeholders + oldest + bytes(8)
    first, second, last = npx.load(io.BytesIO(file))
    assert first.shape == second.shape == (0,)
    check(last, [[1.5], [2.5]], "float32")


@pytest.mark.parametrize(
    ("shape", "format", "version"),
    [((2,), None, 2), ((), None, 3), ((0, 2), None, 3), ((2,), "mxnet-numpy", 3)],
)
def test_mxnets_version_follows_the_contents(shape, format, version):
    stream = io.BytesIO()
    npx.save(stream, [np.ones(3), np.ones(shape)], format=format)
    assert struct.unpack_from("<I", stream.getvalue(), 24) == (0xF993FAC7 + version,)


@pytest.mark.skipif("MXNET_PYTHON" not in os.environ, reason="needs a Python with MXNet 1.9.1")
@pytest.mark.parametrize(("format", "module"), [("mxnet", "nd"), ("mxnet-numpy", "npx")])
def test_mxnet_loads_and_saves_again_what_we_write(format, module, tmp_path):
    dtypes = ["float16", "float32", "float64", "uint8", "int8", "int32", "int64", "bool"]
    arrays = {f"é{dtype}": np.arange(6).reshape(2, 3).T.astype(dtype) for dtype in dtypes}
    if module == "npx":
        arrays |= {"scalar": np.array(2.5), "empty": np.zeros((0, 3))}
    else:
        stored = np.array([[0, 1, 2], [0, 0, 0], [3, 0, 0]], "float32")
        for stype in ("csr", "row_sparse"):
            arrays |= {stype: stored.tostype(stype), f"0{stype}": (stored * 0).tostype(stype)}
    npx.save(tmp_path / "ours", arrays, format=format)
    mode = "mx.npx.set_np();" if module == "npx" else ""
    code = f"import mxnet as mx; {mode} mx.{module}.save('theirs', mx.{module}.load('ours'))"
    environment = {**os.environ, "PYTHONPATH": ""}
    subprocess.run(
        [os.environ["MXNET_PYTHON"], "-c", code], cwd=tmp_path, env=environment, check=True
    )
    assert_identical(npx.load(tmp_path / "theirs"), arrays)


@pytest.mark.parametrize(
    ("name", "start"),
    [("a.npz", b"PK"), ("a.safetensors", b'{"arr_0"'), ("a.params", b"\x12\1"), ("a", b"\x12\1")],
)
def test_save_goes_by_extension_and_load_by_content(name, start, tmp_path):
    npx.save(tmp_path / name, np.arange(3))
    assert start in (tmp_path / name).read_bytes()[:16]
    loaded = npx.load(os.fsencode((tmp_path / name).rename(tmp_path / "b.npy")))
    assert_identical(loaded, [np.arange(3)] if start == b"\x12\1" else {"arr_0": np.arange(3)})


def test_a_safetensors_header_as_long_as_mxnets_magic_number():
    header = b'{"a":{"dtype":"U8","shape":[],"data_offsets":[0,1]}}'.ljust(0x112)
    check(npx.load(io.BytesIO(struct.pack("<Q", 0x112) + header + b"\7"))["a"], 7, "uint8")


def test_bfloat16_in_npy():
    array, stream = np.array([1.5, -3e38], "bfloat16"), io.BytesIO()
    np.save(stream, array)
    assert numpy.load(io.BytesIO(stream.getvalue())).tobytes() == array.tobytes()
    for descr in (b"<V2", b"<b2"):
        assert_identical(np.load(io.BytesIO(stream.getvalue().replace(b"<V2", descr))), array)


def test_headers_of_other_writers():
    header = b'{"shape":(2L,1L),"fortran_order":False,"descr":"b1"}\n'
    file = b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + b"\2\0"
    assert_identical(np.load(io.BytesIO(file)), numpy.array([[True], [False]]))
    with pytest.raises(ValueError, match="max_header_size"):
        np.load(io.BytesIO(file), max_header_size=20)


def test_large_arrays_go_in_pieces_and_on_threads(tmp_path):
    array = np.arange(2 * 3 * 750_001, dtype="int32").reshape(2, 3, -1)
    for view in (array, array.T, array.transpose(2, 0, 1)[::-1]):
        np.save(tmp_path / "a.npy", view)
        assert_identical(numpy.load(tmp_path / "a.npy"), view)
    code = f"""
import numpy; from arrax import np
path = {str(tmp_path / "a.npy")!r}
assert numpy.array_equal(np.load(path).asnumpy(), numpy.load(path))"""
    run_python(code, ARRAX_NUM_THREADS="3")


def test_an_archive_is_a_lazy_mapping(tmp_path):
    path = tmp_path / "a.npz"
    numpy.savez(path, [1, 2], w=numpy.eye(2, order="F"), words=["a"], objects=[None])
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("notes.txt", "hello")
    with np.load(path, allow_pickle=True) as archive:
        assert archive.files == list(archive) == ["w", "words", "objects", "arr_0", "notes.txt"]
        assert "w" in archive and "w.npy" in archive and archive.get("x") is None
        assert archive["notes.txt"] == b"hello" and archive["w.npy"].flags.f_contiguous
        assert repr(archive) == repr(numpy.load(path))
        archive["arr_0"][0] = 9
        check(archive.f.arr_0, [1, 2], "int64")
        with pytest.raises(ValueError, match=r"a\.npz.*objects.*pickle"):
            archive["objects"]
        with pytest.raises(ValueError, match="U1"):
            archive["words"]
    with pytest.raises(ValueError, match="closed"):
        archive["w"]


def test_file_objects(tmp_path):
    first, second = [np.arange(3.0)], {"b": np.ones((2, 2), "int8"), "a": np.array(1.5)}
    for opener in (open, gzip.open):
        with opener(tmp_path / "file", "wb") as file:
            npx.save(file, first)
            npx.save(file, second, format="safetensors")
            np.save(file, [7])
            np.savez(file, **second)
        with opener(tmp_path / "file", "rb") as file:
            assert_identical([npx.load(file), npx.load(file)], [first, second])
            check(np.load(file), [7], "int64")
            assert_identical(dict(np.load(file)), second)
            assert not file.closed


def test_what_a_file_object_raises_comes_back(capfd):
    class Failing(io.BytesIO):
        def write(self, data):
            raise KeyError("mine")

    for format in HELD:
        with pytest.raises(KeyError, match="mine"):
            npx.save(Failing(), [np.ones(2)], format=format)
    with pytest.raises(TypeError, match="binary"):
        np.load(io.StringIO("text"))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("format", ["npy", "safetensors"])
def test_mapping(format, tmp_path):
    path = tmp_path / "file"
    npx.save(path, np.arange(6.0).reshape(2, 3).T, format=format)

    def load(mode=None):
        loaded = npx.load(path, mmap_mode=mode)
        return loaded if format == "npy" else loaded["arr_0"]

    watcher, private, writer = load("r"), load("c"), load("r+")
    with pytest.raises(ValueError, match="read-only"):
        watcher[0] = 1
    private += 10
    writer[2] = -1
    writer.flush()
    for array in (watcher, load()):
        check(array, [[0, 3], [1, 4], [-1, -1]])
    npx.save(path, watcher[:1] * 2, format=format)
    check(load(), [[0, 6]])
    check(watcher[1], [1, 4])
    check(private[2], [12, 15])
    assert (writer.mode, writer.filename) == ("r+", str(path))


def test_what_cannot_be_mapped_is_read_or_refused(tmp_path):
    numpy.save(tmp_path / "a.npy", numpy.arange(3, dtype=">i4"))
    np.savez_compressed(tmp_path / "a.npz", x=np.arange(3, dtype="int32"))
    for array in (np.load(tmp_path / "a.npy", "r"), np.load(tmp_path / "a.npz", "r")["x"]):
        check(array, [0, 1, 2], "int32")
        assert not array.flags.writeable
    for file, mode in [("a.npy", "r+"), ("a.npz", "r+"), ("a.npy", "w+")]:
        with pytest.raises(ValueError):
            np.load(tmp_path / file, mode)
    with pytest.raises(ValueError, match="needs a path"):
        np.load(io.BytesIO(), "r")


@needs_unix
@pytest.mark.parametrize("format", ["npy", "npz", "safetensors", "mxnet"])
def test_loading_takes_the_memory_of_the_file(format, tmp_path):
    npx.save(tmp_path / "file", np.broadcast_to(np.ones(1 << 17), (64, 1 << 17)), format=format)
    load_in_64_megabytes(path=str(tmp_path / "file"))


@isolated
def load_in_64_megabytes(path):
    before = peak_megabytes()
    arrax._core.FileReader(path).describe(0)
    npx.load(path, mmap_mode="r")
    assert peak_megabytes() - before < 8
    npx.load(path)
    assert peak_megabytes() - before < 64 * 1.1


def test_files_under_transforms(tmp_path):
    path = tmp_path / "a.npy"
    np.save(path, [1.0, 2.0])

    def scaled(x):
        weights = np.load(path)
        weights += 1
        return (weights * x * np.loadtxt(["1 1"])).sum()

    jitted, x = arrax.jit(scaled), np.ones(2)
    assert [jitted(x), jitted(x), arrax.checkpoint(scaled)(x)] == [5, 5, 5]
    check(arrax.grad(scaled)(x), [2, 3])
    for transform in (arrax.jit, arrax.vmap):
        with pytest.raises(RuntimeError):
            transform(lambda x: np.save(path, x) or x)(x)
    with pytest.raises(RuntimeError, match="meta"):
        np.save(path, np.ones(2, device="meta"))
    check(np.load(path), [1, 2])
    x.attach_grad()
    with autograd.record():
        np.save(path, x * 3)
    check(np.load(path), [3, 3])


@pytest.mark.parametrize("dtype", ["<f4", ">i2", ">c8", "bool"])
def test_fromfile(dtype, tmp_path):
    numpy.arange(9).astype(dtype).tofile(tmp_path / "raw")
    with open(tmp_path / "raw", "rb") as ours, open(tmp_path / "raw", "rb") as theirs:
        for options in [{"count": 2}, {"count": 3, "offset": 3}, {"count": 0}, {"count": 99}, {}]:
            expected = numpy.fromfile(theirs, dtype, **options)
            native = expected.astype(expected.dtype.newbyteorder("="))
            assert_identical(np.fromfile(ours, dtype, **options), native)


@pytest.mark.parametrize("sep", [" ", ",", " ; ", "::"])
def test_fromfile_of_text(sep, tmp_path):
    np.array([[1.5, -2], [np.inf, 4e-9]]).tofile(tmp_path / "text", sep)
    with open(tmp_path / "text") as file:
        check(np.fromfile(file, count=1, sep=sep), [1.5])
        check(np.fromfile(file, sep=sep), [-2, np.inf, 4e-9])
    with pytest.raises(ValueError, match=r"text: item 1.*1\.5.*int64"):
        np.fromfile(tmp_path / "text", int, sep=sep)


@needs_unix
def test_fromfile_of_a_pipe():
    source, sink = os.pipe()
    with open(sink, "wb") as file:
        np.arange(3).tofile(file)
    with open(source, "rb") as file:
        check(np.fromfile(file, int, count=1), [0], "int64")
        check(np.fromfile(file, int), [1, 2], "int64")


def command(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "arrax", *arguments], capture_output=True, text=True
    )


def test_the_command_line(tmp_path):
    arrays = {"fc.weight": np.ones((3, 2), "bfloat16"), "\x1b[2J": np.array(7)}
    npx.save(tmp_path / "a.params", arrays)
    assert command("convert", tmp_path / "a.params", tmp_path / "b.safetensors").returncode == 0
    assert_identical(npx.load(tmp_path / "b.safetensors"), arrays)
    shown = command("show", tmp_path / "b.safetensors").stdout
    assert shown == "fc.weight  (3, 2)  bfloat16\n'\\x1b[2J'  ()      int64\n"
    refused = command("convert", tmp_path / "a.params", tmp_path / "c.npy")
    assert refused.returncode == 1
    assert refused.stderr == f"arrax: {tmp_path / 'c.npy'}: expected one array, but there are 2\n"
