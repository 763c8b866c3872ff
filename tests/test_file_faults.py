"""Damaged and lying files, and saves that fail."""

import errno
import io
import json
import os
import pickle
import signal
import stat
import struct
import tempfile
import warnings
import zipfile
from pathlib import Path

import numpy
import pytest
from arrax import np, npx
from harness import check
from harness.files import assert_identical, mutate
from harness.isolation import isolated, needs_unix, peak_megabytes

FORMATS = ["npy", "npz", "npz-compressed", "safetensors", "mxnet"]


def sample(format):
    arrays = {"w": np.arange(6, dtype="int16").reshape(2, 3), "s": np.array(1.5), "é": np.ones(0)}
    stream = io.BytesIO()
    npx.save(stream, arrays["w"] if format == "npy" else arrays, format=format)
    return stream.getvalue()


def npy(shape, descr="<f8", data=b""):
    header = f"{{'descr': {descr!r}, 'fortran_order': False, 'shape': {shape}}}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + data


def archive(*members, method=zipfile.ZIP_DEFLATED, claimed=None):
    stream = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(stream, "w", method) as file:
        for name, contents in members:
            file.writestr(name, contents)
        if claimed:
            file.filelist[0].file_size = claimed
    return stream.getvalue()


def overlapping_archive():
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as file:
        for name in ("a.npy", "b.npy"):
            file.writestr(name, npy((0,)))
        file.filelist[1].header_offset = 0
    return stream.getvalue()


def safetensors(data=b"", **tensors):
    keys = ("dtype", "shape", "data_offsets")
    header = json.dumps({k: dict(zip(keys, v, strict=True)) for k, v in tensors.items()}).encode()
    return struct.pack("<Q", len(header)) + header + data


def mxnet(count, rest):
    return struct.pack("<3Q", 0x112, 0, count) + rest


def record(extent, dtype=3):
    return struct.pack("<I2iq3i", 0xF993FAC9, 0, 1, extent, 1, 0, dtype)


HUGE = npy((1 << 37,))
LIES = {
    "npy size": (HUGE, "1099511627776 bytes, but only 0"),
    "npy overflow": (npy((1 << 62, 8)), "too big"),
    "npy negative": (npy((-1,)), "does not describe"),
    "npy code": (npy("__import__('os').getpid()"), "does not describe"),
    "npy rank": (npy((1,) * 65, data=bytes(8)), "64 axes"),
    "npy header": (b"\x93NUMPY\2\0\xff\xff\xff\xff{", "4294967295 bytes"),
    "npy version": (b"\x93NUMPY\7\0\0\0", "version 7.0"),
    "npy records": (npy((0,), [("a", "<f8")]), "structured"),
    "npy objects": (npy((1,), "|O", pickle.dumps([1])), "pickle"),
    "pickle": (pickle.dumps([1]), "pickle"),
    "text": (b"1 2 3\n4 5 6\n", "not a .npy"),
    "torch": (archive(("model/data.pkl", pickle.dumps([1]))), "pickle"),
    "npz header": (archive(("a.npy", HUGE)), '"a".*but only 0'),
    "npz directory": (archive(("a.npy", HUGE), claimed=len(HUGE) + (1 << 40)), "cannot hold"),
    "npz stored": (archive(("a.npy", HUGE), method=0, claimed=1 << 41), "cannot hold|size"),
    "npz padding": (archive(("a.npy", npy((1,), data=bytes(1 << 20)))), "bytes follow"),
    "npz overlap": (overlapping_archive(), "overlap"),
    "npz twice": (archive(("a.npy", npy((0,))), ("a.npy", npy((0,)))), "one name"),
    "npz checksum": (sample("npz").replace(b"\4\0\5\0", b"\4\0\6\0"), '"w".*checksum'),
    "safetensors header": (struct.pack("<Q", 1 << 60) + b"{}", "at most"),
    "safetensors size": (safetensors(a=("U8", [1 << 40], [0, 1 << 40])), "but only 0"),
    "safetensors shape": (safetensors(bytes(4), a=("F32", [1 << 40], [0, 4])), "invalid shape"),
    "safetensors overlap": (
        safetensors(bytes(1), a=("U8", [], [0, 1]), b=("U8", [], [0, 1])),
        "offset",
    ),
    "safetensors surplus": (safetensors(bytes(2), a=("U8", [], [0, 1])), "the file has"),
    "safetensors dtype": (safetensors(bytes(1), a=("F8_E4M3", [], [0, 1])), "F8_E4M3"),
    "mxnet count": (mxnet(1 << 60, bytes(8)), "1152921504606846976 arrays"),
    "mxnet size": (mxnet(1, record(1 << 40)), "array 0.*but only 0"),
    "mxnet negative": (mxnet(1, record(-5)), "extent is -5"),
    "mxnet dtype": (mxnet(1, record(0, 99)), "dtype 99"),
    "mxnet name": (mxnet(1, record(0) + struct.pack("<2Q", 1, 1 << 50)), "a name takes"),
    "mxnet names": (mxnet(1, record(0) + struct.pack("<Q", 2)), "2 names"),
    "mxnet twice": (mxnet(2, record(0) * 2 + struct.pack("<3Q", 2, 0, 0)), "two arrays"),
}


def test_a_list_that_would_take_too_much_memory_is_refused():
    header = b'{"a":[' + b"0," * 2**22 + b"0]}"
    with pytest.raises(ValueError, match="more than 4194304 values"):
        npx.load(io.BytesIO(struct.pack("<Q", len(header)) + header))
    with pytest.raises(ValueError, match="1048576 arrays at most, not 1048577"):
        npx.load(io.BytesIO(mxnet(2**20 + 1, bytes(2**22 + 12))))


@pytest.mark.parametrize(("contents", "cause"), LIES.values(), ids=LIES)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(contents, cause, tmp_path):
    (tmp_path / "bad.file").write_bytes(contents)
    with pytest.raises(ValueError, match=rf"bad\.file: .*({cause})"):
        npx.load(tmp_path / "bad.file")


@pytest.mark.parametrize("format", FORMATS)
def test_a_file_that_is_cut_anywhere_is_refused(format):
    whole = sample(format)
    for size in range(len(whole)):
        with pytest.raises(ValueError, match="<BytesIO>"):
            npx.load(io.BytesIO(whole[:size]))


@needs_unix
def test_mutated_files_load_or_are_refused(is_full):
    load_mutants(count=30_000 if is_full else 400)


@isolated
def load_mutants(count):
    rng, before = numpy.random.default_rng(0), peak_megabytes()
    fixtures = sorted((Path(__file__).parent / "data" / "mxnet").glob("[hs]*"))
    originals = [*map(sample, FORMATS), *(f.read_bytes() for f in fixtures if f.suffix != ".npz")]
    for stype in ("csr", "row_sparse"):
        np.savez(stream := io.BytesIO(), np.eye(2).tostype(stype))
        originals.append(stream.getvalue())
    for original in originals:
        refusals = 0
        for _ in range(count):
            try:
                npx.load(io.BytesIO(mutate(rng, original)))
            except ValueError:
                refusals += 1
        assert 0 < refusals < count
    assert peak_megabytes() - before < 100


def test_the_systems_errors_keep_their_class_and_the_path(tmp_path):
    (tmp_path / "folder.npy").mkdir()
    (tmp_path / "plain").touch()
    writers = [
        lambda path, save=save: save(path, [1.0]) for save in (np.save, npx.save, np.savetxt)
    ]
    readers = [np.load, npx.load, np.loadtxt, np.genfromtxt, np.fromfile]
    for name, error in [
        ("absent/a.npy", FileNotFoundError),
        ("folder.npy", IsADirectoryError),
        ("plain/a.npy", NotADirectoryError),
    ]:
        for function in readers + writers:
            with pytest.raises(error) as raised:
                function(tmp_path / name)
            assert raised.value.filename == str(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "arrays", "error"),
    [
        ("a.params", [np.ones(2), np.ones(2, complex)], TypeError),
        ("a.safetensors", [np.ones(2, complex)], TypeError),
        ("a.safetensors", {"__metadata__": np.ones(2)}, ValueError),
        ("a.npz", {"a\0b": np.ones(2)}, ValueError),
        ("a.npz", {"a" * 70_000: np.ones(2)}, ValueError),
        ("a.npz", {1: np.ones(2)}, TypeError),
        ("a.npz", [np.ones(2), "words"], TypeError),
    ],
)
def test_a_refused_save_leaves_the_old_file(name, arrays, error, tmp_path):
    (tmp_path / name).write_text("old")
    with pytest.raises(error):
        npx.save(tmp_path / name, arrays)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@needs_unix
@isolated
def test_a_full_disk_or_a_kill_leaves_the_old_file():
    import resource

    array = np.random.default_rng(0).random(20_000)
    savers = [lambda path, f=f: npx.save(path, array, format=f) for f in FORMATS]
    savers += [lambda path: np.savetxt(path, array), array.tofile]
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for save in savers:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "file")
            path.write_text("old")
            with pytest.raises(OSError) as raised:
                save(path)
            assert raised.value.errno == errno.EFBIG
            assert os.listdir(folder) == ["file"]
            if (child := os.fork()) == 0:
                # The system now kills the process in the middle of its write.
                signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
                save(path)
                os._exit(0)
            assert os.WTERMSIG(os.waitpid(child, 0)[1]) == signal.SIGXFSZ
            assert path.read_text() == "old"


@needs_unix
@pytest.mark.parametrize(("save", "load"), [(np.save, np.load), (np.savetxt, np.loadtxt)])
def test_links_and_modes_are_kept(save, load, tmp_path):
    (tmp_path / "deep").mkdir()
    link, target = tmp_path / "link.npy", tmp_path / "deep" / ("n" * 255)
    link.symlink_to("deep/next")
    (tmp_path / "deep" / "next").symlink_to(target.name)
    (tmp_path / "ordinary").touch()
    save(link, [1.0, 2.0])
    assert target.stat().st_mode == (tmp_path / "ordinary").stat().st_mode
    target.chmod(0o640)
    save(link, [3.0, 4.0])
    assert link.is_symlink() and stat.S_IMODE(target.stat().st_mode) == 0o640
    check(load(target), [3, 4])
    target.chmod(0o440)
    if not os.access(target, os.W_OK):
        with pytest.raises(PermissionError):
            save(link, [5.0])


@needs_unix
def test_a_pipe_or_a_descriptor_is_written_in_place(tmp_path):
    os.mkfifo(tmp_path / "pipe.npz")
    with open(os.open(tmp_path / "pipe.npz", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        np.savez(tmp_path / "pipe.npz", a=[1])
        assert_identical(npx.load(io.BytesIO(pipe.read())), {"a": np.array([1])})
    with open(tmp_path / "output", "w+") as file:
        np.savetxt(f"/dev/fd/{file.fileno()}", [1], "%d")
        assert file.read() == "1\n"
