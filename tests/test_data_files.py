"""Downloads from a server of the test's own, and data sets that are read from files."""

import dataclasses
import gzip
import hashlib
import http.server
import io
import os
import tarfile
import threading
from pathlib import Path

import numpy
import pytest
from arrax.gluon import _download
from arrax.gluon._download import check_sha1, download
from arrax.gluon.data import DataLoader, vision
from harness import check
from PIL import Image

SAMPLE = Path(__file__).parents[1] / "examples" / "data"
FULL_SET = Path(os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))


def sha1(content):
    return hashlib.sha1(content).hexdigest()


class Handler(http.server.BaseHTTPRequestHandler):
    """Gives each path's answers in turn: a status, content, or content with a promised length."""

    def do_GET(self):
        self.server.requests.append(self.path)
        answer = (self.server.answers.get(self.path) or [404]).pop(0)
        if isinstance(answer, int):
            return self.send_error(answer)
        content, length = answer if isinstance(answer, tuple) else (answer, len(answer))
        self.send_response(200)
        self.send_header("Content-Length", length)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    """It is also the only source of data sets."""
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answers, server.requests = {}, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("MXNET_GLUON_REPO", server.url)
        monkeypatch.setenv("MXNET_HOME", str(tmp_path))
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setattr(_download, "FIRST_PAUSE_SECONDS", 0)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_download_is_retried_shown_and_kept(server, tmp_path, capsys):
    server.answers["/a.txt?v=1"] = [503, (b"hel", 5), b"hello", b"again"]
    arguments = f"{server.url}/a.txt?v=1", tmp_path
    assert download(*arguments, sha1_hash=sha1(b"hello")) == str(tmp_path / "a.txt")
    assert check_sha1(download(*arguments), sha1(b"hello"))
    assert len(server.requests) == 3
    assert "100%" in capsys.readouterr().err
    assert Path(download(*arguments, overwrite=True)).read_bytes() == b"again"


@pytest.mark.parametrize(
    ("answers", "message"),
    [([404], "404"), ([(b"ne", 3)] * 2, "2 of 3 bytes"), ([b"bad"], sha1(b"new"))],
)
def test_a_failed_download_changes_nothing(server, tmp_path, answers, message):
    server.answers["/a"] = list(answers)
    (tmp_path / "a").write_bytes(b"old")
    with pytest.raises((OSError, ValueError), match=message):
        download(f"{server.url}/a", tmp_path / "a", sha1_hash=sha1(b"new"), retries=1)
    assert len(server.requests) == len(answers)
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("a", b"old")]


def expecting(dataset, files):
    """The data set, with these files in place of the published ones."""
    digests = {name: sha1(content) for name, content in files.items()}
    publication = dataclasses.replace(dataset._publication, algorithm="sha1", digests=digests)
    return type(dataset.__name__, (dataset,), {"_publication": publication})


def test_mnist_is_checked_by_its_unpacked_content(server, tmp_path):
    files = {path.stem: gzip.decompress(path.read_bytes()) for path in SAMPLE.glob("t10k*.gz")}
    for name, content in files.items():
        answers = [gzip.compress(b"other"), gzip.compress(content, 1)]
        server.answers[f"/gluon/dataset/mnist/{name}.gz"] = answers[name.count("labels") :]
    mnist, folder = expecting(vision.MNIST, files), tmp_path / "datasets" / "mnist"
    with pytest.raises(OSError, match="sha1"):
        mnist(train=False)
    assert list(folder.iterdir()) == []

    [(images, labels)] = DataLoader(mnist(train=False), 400)
    pixels = numpy.frombuffer(files["t10k-images-idx3-ubyte"], "uint8", offset=16)
    check(images, pixels.reshape(400, 28, 28, 1), "uint8")
    check(labels, list(files["t10k-labels-idx1-ubyte"][8:]), "int32")
    [sums] = DataLoader(mnist(folder, False, lambda x, y: x.sum() + 0 * y), 400)
    assert (sums.tolist(), len(server.requests)) == (images.sum((1, 2, 3)).tolist(), 3)


def test_other_content_is_refused_and_left_alone(server):
    with pytest.raises(ValueError, match=r"t10k-images-idx3-ubyte\.gz does not hold"):
        vision.FashionMNIST(SAMPLE, train=False)
    assert server.requests == []


@pytest.mark.skipif(not FULL_SET.is_dir(), reason="needs Fashion-MNIST")
@pytest.mark.parametrize(("train", "count"), [(True, 6000), (False, 1000)])
def test_the_published_fashion_mnist_passes(train, count):
    labels = [batch[1].asnumpy() for batch in DataLoader(vision.FashionMNIST(FULL_SET, train), 999)]
    assert numpy.bincount(numpy.concatenate(labels)).tolist() == [count] * 10


@pytest.mark.parametrize(
    ("dataset", "options", "column"),
    [(vision.CIFAR10, {}, 0), (vision.CIFAR100, {}, 0), (vision.CIFAR100, {"fine_label": True}, 1)],
)
def test_cifar_takes_only_its_own_files_from_the_archive(
    server, tmp_path, dataset, options, column
):
    source, start = dataset._publication, dataset._label_bytes
    records = numpy.random.default_rng(0).integers(0, 256, (len(source.digests), 2, start + 3072))
    files = dict(zip(source.digests, map(bytes, records.astype("uint8")), strict=True))
    with tarfile.open(mode="w:gz", fileobj=(packed := io.BytesIO())) as archive:
        for name, content in {"readme": b"", **files}.items():
            member = tarfile.TarInfo(f"batches/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    server.answers[f"/gluon/dataset/{source.name}/{source.archive}"] = [packed.getvalue()]

    for train, part in [(True, records[:-1]), (False, records[-1:])]:
        [(images, labels)] = DataLoader(
            expecting(dataset, files)(tmp_path, train=train, **options), 99
        )
        check(images.transpose(0, 3, 1, 2).ravel(), part[..., start:].ravel(), "uint8")
        check(labels, part[..., column].ravel(), "int32")
        assert {path.name for path in tmp_path.iterdir()} == {*files, source.archive}
        (tmp_path / list(files)[-1]).unlink()


@pytest.fixture
def pictures(tmp_path):
    for level, name in enumerate(["cat/1.png", "cat/2.BMP", "dog/a b.png", ".cache/1.png"]):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.new("L", (4, 2), level).save(tmp_path / name)
    return tmp_path


def test_image_folders(pictures):
    (pictures / "cat" / "notes.txt").touch()
    with pytest.warns(UserWarning, match=r"notes\.txt"):
        samples = vision.ImageFolderDataset(pictures)
    [(images, labels)] = DataLoader(samples, 9)
    assert (samples.synsets, labels.tolist()) == (["cat", "dog"], [0, 0, 1])
    assert (images.shape, images[:, 0, 0, 0].tolist()) == ((3, 2, 4, 3), [0, 1, 2])


def test_image_lists(pictures):
    (pictures / "all.lst").write_bytes(b"7\t1\t2.5\tdog/a b.png\r\n8\t3\t4\tcat/1.png\r\n\r\n")
    for entries in ["all.lst", [[1, 2.5, "dog/a b.png"], [[3, 4], "cat/1.png"]]]:
        [(images, labels)] = DataLoader(vision.ImageListDataset(pictures, entries, flag=0), 9)
        check(labels, [[1, 2.5], [3, 4]], "float32")
        assert images[:, 0, 0].tolist() == [[2], [0]]
    (pictures / "all.lst").write_text("0 1 cat/1.png")
    with pytest.raises(ValueError, match=r"line 1 of .*all\.lst"):
        vision.ImageListDataset(pictures, "all.lst")
