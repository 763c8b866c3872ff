"""Data sets whose samples are a `uint8` image of shape `(height, width, channels)` and a label."""

import math
import os
import struct
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from arrax import image
from arrax import numpy as np
from arrax._typing import PathLike
from arrax.gluon.data._arrays import Gather, as_array, gatherer
from arrax.gluon.data.dataset import ArrayDataset, Dataset
from arrax.gluon.data.vision import _published

__all__ = [
    "CIFAR10",
    "CIFAR100",
    "MNIST",
    "FashionMNIST",
    "IdxDataset",
    "ImageFolderDataset",
    "ImageListDataset",
]

SampleTransform: TypeAlias = Callable[[Any, Any], Any] | None


class _InMemory(Dataset):
    def __init__(self, images: np.ndarray, labels: np.ndarray, transform: SampleTransform) -> None:
        if images.ndim == 3:
            images = images[..., None]
        if images.ndim != 4 or labels.shape != images.shape[:1]:
            raise ValueError(f"images of shape {images.shape} have labels of shape {labels.shape}")
        self._data = as_array(np.array(images, order="C"))
        self._label = labels.astype("int32")
        self._transform = transform

    def __getitem__(self, idx: Any) -> Any:
        sample = self._data[idx], self._label[idx]
        return sample if self._transform is None else self._transform(*sample)

    def __len__(self) -> int:
        return len(self._label)

    def _gatherer(self) -> Gather | None:
        return gatherer(ArrayDataset(self._data, self._label)) if self._transform is None else None


def _parse_idx(content: bytes, origin: object) -> np.ndarray:
    rank = content[3] if content[:3] == b"\0\0\x08" and len(content) > 3 else 0
    start = 4 + 4 * rank
    if rank == 0 or len(content) < start:
        raise ValueError(f"{origin} has no IDX header for unsigned bytes")
    shape = struct.unpack_from(f">{rank}I", content, 4)
    if len(content) - start != math.prod(shape):
        raise ValueError(f"{origin} has {len(content) - start} bytes for the shape {shape}")
    return np.frombuffer(content, "uint8", offset=start).reshape(shape)


class IdxDataset(_InMemory):
    """Any two files of bytes in MNIST's format, which may be compressed with gzip.

    `transform` is called with the image and the label of each sample, and gives the sample.
    """

    def __init__(self, images: PathLike, labels: PathLike, transform: SampleTransform = None):
        paths = [Path(path).expanduser() for path in (images, labels)]
        pixels, classes = (_parse_idx(_published.unpacked(path), path) for path in paths)
        super().__init__(pixels, classes, transform)


class MNIST(_InMemory):
    """Handwritten digits, 28 by 28 and grey: 60,000 to `train` on and 10,000 to test with.

    Missing files are downloaded to the folder `root`, by default the data set's own under
    `$MXNET_HOME/datasets` or `~/.mxnet/datasets`. `transform` is as for `IdxDataset`.
    """

    _publication = _published.MNIST

    def __init__(
        self, root: PathLike | None = None, train: bool = True, transform: SampleTransform = None
    ) -> None:
        folder, part = self._publication.folder(root), "train" if train else "t10k"
        names = f"{part}-images-idx3-ubyte", f"{part}-labels-idx1-ubyte"
        images, labels = (_parse_idx(self._publication.read(folder, name), name) for name in names)
        super().__init__(images, labels, transform)


class FashionMNIST(MNIST):
    """Zalando's pictures of clothes in ten classes, in the form of `MNIST`."""

    _publication = _published.FASHION_MNIST


class CIFAR10(_InMemory):
    """Photos in ten classes, 32 by 32 and in colour: 50,000 to `train` on and 10,000 to test with.

    The arguments are those of `MNIST`.
    """

    _publication = _published.CIFAR10
    _label_bytes, _label_column = 1, 0

    def __init__(
        self, root: PathLike | None = None, train: bool = True, transform: SampleTransform = None
    ) -> None:
        folder = self._publication.folder(root)
        names = [
            name for name in self._publication.digests if name.startswith("test") ^ bool(train)
        ]
        content = b"".join(self._publication.read(folder, name) for name in names)
        records = np.frombuffer(content, "uint8").reshape(-1, self._label_bytes + 3 * 32 * 32)
        images = records[:, self._label_bytes :].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)
        super().__init__(images, records[:, self._label_column], transform)


class CIFAR100(CIFAR10):
    """Photos in the form of `CIFAR10`, in 20 classes or with `fine_label` in 100."""

    _publication = _published.CIFAR100
    _label_bytes = 2

    def __init__(
        self,
        root: PathLike | None = None,
        fine_label: bool = False,
        train: bool = True,
        transform: SampleTransform = None,
    ) -> None:
        self._label_column = 1 if fine_label else 0
        super().__init__(root, train, transform)


class _ImageFiles(Dataset):
    def __init__(self, items: list[tuple[str, Any]], flag: int, transform: SampleTransform) -> None:
        self.items = items
        self._flag, self._transform = flag, transform

    def __getitem__(self, idx: Any) -> Any:
        path, label = self.items[idx]
        sample = as_array(image.imread(path, self._flag)), label
        return sample if self._transform is None else self._transform(*sample)

    def __len__(self) -> int:
        return len(self.items)


class ImageFolderDataset(_ImageFiles):
    """The JPEG, PNG and BMP files in `root`, which has a folder for each class.

    `synsets` lists the folders in order, and a label is a place in it. `items` lists each file's
    path and label. `flag` is 0 for grey and 1 for RGB, and `transform` is as for `IdxDataset`.
    """

    _exts = (".jpg", ".jpeg", ".png", ".bmp")

    def __init__(self, root: PathLike, flag: int = 1, transform: SampleTransform = None) -> None:
        self.synsets: list[str] = []
        items, ignored = [], []
        for folder in _visible_entries(os.path.expanduser(root)):
            if not folder.is_dir():
                ignored.append(folder.path)
                continue
            for file in _visible_entries(folder.path):
                if file.name.lower().endswith(self._exts) and not file.is_dir():
                    items.append((file.path, len(self.synsets)))
                else:
                    ignored.append(file.path)
            self.synsets.append(folder.name)
        if ignored:
            message = f"ignoring {len(ignored)} entries that are not images in a class's folder"
            warnings.warn(f"{message}, such as {ignored[0]}", stacklevel=2)
        super().__init__(items, flag, transform)


def _visible_entries(folder: str) -> list[os.DirEntry[str]]:
    """Tools leave hidden folders about, each of which would shift all labels."""
    entries = (entry for entry in os.scandir(folder) if not entry.name.startswith("."))
    return sorted(entries, key=lambda entry: entry.name)


class ImageListDataset(_ImageFiles):
    """The image files that a list names, each with a vector of `float32` labels.

    An entry of `imglist` is one or more labels and then a path. Or `imglist` is the name of a file,
    each line of which has an index, the labels and a path, with tabs between. All paths are
    relative to `root`. `items` and `flag` are as for `ImageFolderDataset`.
    """

    def __init__(
        self, root: PathLike = ".", imglist: PathLike | Sequence[Any] | None = None, flag: int = 1
    ) -> None:
        folder = Path(root).expanduser()
        if imglist is None:
            raise ValueError("`imglist` must be a list of entries or the name of a file")
        entries: Sequence[Any] = (
            _read_list(folder / imglist) if isinstance(imglist, str | os.PathLike) else imglist
        )
        items = [
            (str(folder / path), as_array(np.array(labels, "float32").ravel()))
            for *labels, path in entries
        ]
        super().__init__(items, flag, None)


def _read_list(path: Path) -> list[list[Any]]:
    entries = []
    for number, line in enumerate(path.read_text("utf-8-sig").split("\n"), 1):
        if not line.strip():
            continue
        try:
            _index, first, *others, name = line.strip().split("\t")
            entries.append([*map(float, [first, *others]), name])
        except ValueError:
            expected = "an index, labels and a path, with tabs between"
            raise ValueError(f"line {number} of {path} is not {expected}: {line!r}") from None
    return entries
