"""Finding, fetching and checking the files of published data sets.

Hashes are of unpacked content, since distributions compress the same content differently.
"""

import gzip
import hashlib
import os
import tarfile
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from arrax._files import replacing
from arrax._typing import PathLike
from arrax.gluon._download import fetch

MXNET_REPOSITORY = "https://apache-mxnet.s3-accelerate.dualstack.amazonaws.com"
GZIP_SIGNATURE = b"\x1f\x8b\x08"
UNPACKING_FAULTS = (EOFError, gzip.BadGzipFile, tarfile.TarError, zlib.error)


def unpacked(path: Path) -> bytes:
    """The content of a file, which may be compressed with gzip."""
    content = path.read_bytes()
    try:
        return gzip.decompress(content) if content.startswith(GZIP_SIGNATURE) else content
    except UNPACKING_FAULTS as fault:
        raise ValueError(f"{path} is damaged: {fault}") from None


@dataclass(frozen=True)
class Publication:
    """Where a data set comes from, and what its files hold."""

    name: str
    """Its folder, both in the cache and in MXNet's repository."""
    mirror: str
    """The URL of a second folder that has the files."""
    algorithm: str
    digests: Mapping[str, str]
    """The hash of each file, by its name when unpacked."""
    archive: str | None = None
    """The tar file that holds them all. Without one, each is published with gzip."""

    def folder(self, root: PathLike | None) -> Path:
        if root is None:
            root = Path(os.environ.get("MXNET_HOME", "~/.mxnet"), "datasets", self.name)
        return Path(root).expanduser()

    def read(self, folder: Path, name: str) -> bytes:
        """The content of a file, fetched if it is missing. One that is there is never replaced."""
        path = folder / name
        if not path.exists() and self.archive:
            self._extract_or_fetch(folder / self.archive)
        elif not path.exists():
            path = folder / f"{name}.gz"
            if not path.exists():
                self._fetch(path, lambda draft: self._check(name, unpacked(draft), "the download"))
        try:
            return self._check(name, unpacked(path), path)
        except ValueError as fault:
            raise ValueError(f"{fault}; remove it to have it downloaded") from None

    def _check(self, name: str, content: bytes, origin: object) -> bytes:
        digest = hashlib.new(self.algorithm, content, usedforsecurity=False).hexdigest()
        if digest != self.digests[name]:
            raise ValueError(
                f"{origin} does not hold {name} of {self.name}: the {self.algorithm} of the "
                f"content is {digest}, not {self.digests[name]}"
            )
        return content

    def _fetch(self, target: Path, verify: Callable[[Path], object]) -> None:
        chosen = os.environ.get("MXNET_GLUON_REPO")
        repository = f"{(chosen or MXNET_REPOSITORY).rstrip('/')}/gluon/dataset/{self.name}"
        faults = []
        for source in [repository] if chosen else [repository, self.mirror]:
            try:
                return fetch(f"{source}/{target.name}", target, verify, retries=2)
            except OSError as fault:
                faults.append(str(fault))
            except ValueError as fault:
                faults.append(f"from {source}: {fault}")
        raise OSError(f"{target} is missing, and could not be fetched:\n" + "\n".join(faults))

    def _extract_or_fetch(self, archive: Path) -> None:
        if archive.exists():
            self._extract(archive)
        else:
            self._fetch(archive, self._extract)

    def _extract(self, archive: Path) -> None:
        """Puts the missing files beside the archive. No name in it decides where anything goes."""
        missing = {name for name in self.digests if not archive.with_name(name).exists()}
        try:
            with tarfile.open(archive, "r|*") as members:
                for member in members:
                    name = PurePosixPath(member.name).name
                    if (
                        name in missing
                        and member.isfile()
                        and (file := members.extractfile(member))
                    ):
                        content = self._check(name, file.read(), archive)
                        with replacing(archive.with_name(name)) as draft:
                            draft.write(content)
                        missing.remove(name)
        except UNPACKING_FAULTS as fault:
            raise ValueError(f"{archive} is damaged: {fault}") from None
        if missing:
            raise ValueError(f"{archive} lacks {', '.join(sorted(missing))}")


MNIST = Publication(
    "mnist",
    "https://ossci-datasets.s3.amazonaws.com/mnist",
    "md5",
    {
        "train-images-idx3-ubyte": "6bbc9ace898e44ae57da46a324031adb",
        "train-labels-idx1-ubyte": "a25bea736e30d166cdddb491f175f624",
        "t10k-images-idx3-ubyte": "2646ac647ad5339dbf082846283269ea",
        "t10k-labels-idx1-ubyte": "27ae3e4e09519cfbb04c329615203637",
    },
)

FASHION_MNIST = Publication(
    "fashion-mnist",
    "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion",
    "sha1",
    {
        "train-images-idx3-ubyte": "b9bd999c0106c9b8b4b0cefce58c9a6060f27095",
        "train-labels-idx1-ubyte": "4bccf37222e01638381eaa326bf730337a597267",
        "t10k-images-idx3-ubyte": "880056926db704f9f713097915f99da346f5b1d1",
        "t10k-labels-idx1-ubyte": "958122e8b4b97fd4e71eca2d08ef754ed77c3ad9",
    },
)

CIFAR10 = Publication(
    "cifar10",
    "https://www.cs.toronto.edu/~kriz",
    "sha1",
    {
        "data_batch_1.bin": "aadd24acce27caa71bf4b10992e9e7b2d74c2540",
        "data_batch_2.bin": "c0ba65cce70568cd57b4e03e9ac8d2a5367c1795",
        "data_batch_3.bin": "1dd00a74ab1d17a6e7d73e185b69dbf31242f295",
        "data_batch_4.bin": "aab85764eb3584312d3c7f65fd2fd016e36a258e",
        "data_batch_5.bin": "26e2849e66a845b7f1e4614ae70f4889ae604628",
        "test_batch.bin": "67eb016db431130d61cd03c7ad570b013799c88c",
    },
    "cifar-10-binary.tar.gz",
)

CIFAR100 = Publication(
    "cifar100",
    "https://www.cs.toronto.edu/~kriz",
    "sha1",
    {
        "train.bin": "e207cd2e05b73b1393c74c7f5e7bea451d63e08e",
        "test.bin": "8fb6623e830365ff53cf14adec797474f5478006",
    },
    "cifar-100-binary.tar.gz",
)
