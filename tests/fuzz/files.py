"""Array files whose fields lie, within a frame that is sound: checksums and lengths are right.

Flipped bytes, which tests/test_file_faults.py tries, seldom get past that frame.
"""

import io
import json
import math
import struct
import zipfile

import numpy
from arrax import np, npx
from harness import NUMPY_DTYPES, leaves

from fuzz import unusual
from fuzz.campaign import Trial
from fuzz.documents import damage

CODES = ("<f8", ">f4", "|b1", "<i2", ">u8", "<c8", ">c16", "<f2", "|u1", "=i4", "i8")
ODD_CODES = ("", "<", "<f3", "<f16", "|S3", "<U1", "|V0", "<M8[s]", "|O", "<f8,<f8", "<f-8", "é")
MXNET_VERSIONS = (0xF993FAC8, 0xF993FAC9, 0xF993FAC9, 0xF993FACA)


class Case(Trial):
    def __init__(self, seed):
        super().__init__(seed)
        self.format = self.pick(("npy", "npz", "npz", "safetensors", "mxnet", "mxnet"))
        self.contents = getattr(self, self.format)()

    def lie(self, truth, chance=0.04):
        return unusual.integer(self) if self.random() < chance else truth

    def shape(self):
        return tuple(self.lie(self.pick((0, 1, 2, 2, 3))) for _ in range(self.below(4)))

    def elements(self, shape, itemsize):
        size = math.prod(shape) * itemsize + (self.random() < 0.03) * self.pick((-1, 1))
        return self.rng.randbytes(size if 0 <= size < 9999 else 8)

    def npy(self):
        code, shape = self.pick(CODES), self.shape()
        fields = {"descr": code, "fortran_order": self.random() < 0.3, "shape": shape}
        if self.random() < 0.15:
            fields[self.pick([*fields, "more"])] = self.pick((*ODD_CODES, 1, [2], None, ((1,),)))
        text = repr(dict(self.rng.sample(list(fields.items()), len(fields))))
        for _ in range(self.pick((0, 0, 1, 2))):
            at, piece = self.below(len(text)), self.pick(("", *" ,()'\"L-{}#\n\\0"))
            text = text[:at] + piece + text[at + self.below(2) :]
        version, header = self.pick((1, 1, 2, 3)), text.encode()
        size = struct.pack("<H" if version == 1 else "<I", len(header))
        body = self.elements(shape, numpy.dtype(code).itemsize)
        return b"\x93NUMPY" + bytes([version, 0]) + size + header + body

    def sparse_parts(self, is_csr):
        """The shape, and the values with their index arrays, of which one may be wrong."""
        dense = unusual.array(self, ["float32"], (self.below(4), self.below(4)))
        array = np.array(dense * (dense > 0)).tostype("csr" if is_csr else "row_sparse")
        parts = {"data": array.data, **({"indptr": array.indptr} if is_csr else {})}
        parts = {name: x.asnumpy() for name, x in {**parts, "indices": array.indices}.items()}
        name, chance = self.pick(list(parts)), self.random()
        if chance < 0.3:
            parts[name] = unusual.neighbour(self, parts[name], NUMPY_DTYPES)
        elif chance < 0.7 and parts[name].size:
            parts[name].flat[self.below(parts[name].size)] = wrapped(unusual.integer(self), 64)
        shape = [self.lie(extent, 0.1) for extent in dense.shape]
        return shape if self.random() < 0.9 else self.shape(), parts

    def npz(self):
        members = {f"{self.pick('ab')}.npy": self.npy() for _ in range(self.below(2))}
        is_csr = self.random() < 0.5
        shape, parts = self.sparse_parts(is_csr)
        parts["shape"] = numpy.array([wrapped(extent, 64) for extent in shape], "int64")
        parts["format"] = numpy.array(b"csr" if is_csr else b"row_sparse")
        for name, part in parts.items():
            numpy.save(stream := io.BytesIO(), part)
            if self.random() < 0.98:
                members[f"s/{name}.npy"] = stream.getvalue()
        with zipfile.ZipFile(stream := io.BytesIO(), "w", self.pick((0, 0, 8))) as archive:
            for name, contents in members.items():
                archive.writestr(name, contents)
            if members and self.random() < 0.1:
                field = self.pick(("file_size", "compress_size", "header_offset"))
                setattr(self.pick(archive.filelist), field, unusual.integer(self) % 2**64)
        return stream.getvalue()

    def safetensors(self):
        header, body = {"__metadata__": {"note": "text"}}, b""
        for name in "abc"[: self.below(4)]:
            shape, (code, size) = self.shape(), self.pick([("F32", 4), ("BOOL", 1), ("BF16", 2)])
            start, body = len(body), body + self.elements(shape, size)
            header[name] = {"dtype": code, "shape": [*shape], "data_offsets": [start, len(body)]}
        for _ in range(self.below(3)):
            damage(self, header)
        text = json.dumps(header).encode()
        return struct.pack("<Q", len(text)) + text + body

    def words(self, bits, *numbers):
        lies = (wrapped(self.lie(number, 0.01), bits) for number in numbers)
        return b"".join(number.to_bytes(bits // 8, "little", signed=True) for number in lies)

    def mxnet(self):
        count = self.pick((0, 1, 1, 1, 2))
        records = b"".join(self.record() for _ in range(count))
        names = [self.words(64, 1) + self.pick((b"a", b"b", b"\xff")) for _ in range(count)]
        names = names if self.random() < 0.3 else []
        head = struct.pack("<2Q", 0x112, 0) + self.words(64, count)
        return head + records + self.words(64, len(names)) + b"".join(names)

    def record(self):
        def extents(shape):
            return self.words(32, len(shape)) + self.words(64, *shape)

        version, stype = self.pick(MXNET_VERSIONS), self.below(3)
        start = self.words(32, version, *[stype][: version != MXNET_VERSIONS[0]])
        if stype == 0 or version == MXNET_VERSIONS[0]:
            shape = self.shape()
            return start + extents(shape) + self.words(32, 1, 0, 0) + self.elements(shape, 4)
        shape, parts = self.sparse_parts(stype == 2)
        data, *indices = parts.values()
        start += extents(data.shape) + extents(shape) + self.words(32, 1, 0, 0)
        start += b"".join(self.words(32, 6) + extents(index.shape) for index in indices)
        return start + b"".join(part.tobytes() for part in parts.values())

    def run(self):
        try:
            loaded = npx.load(io.BytesIO(self.contents))
        except ValueError:
            return "refused"
        for array in leaves(list(loaded.values()) if isinstance(loaded, dict) else loaded):
            if max(array.shape, default=0) < 99:
                self.use(array)
        if self.format == "npy":
            self.compare(loaded)
        return "loaded"

    def use(self, array):
        """Kernels trust a sparse pattern, so this would go out of bounds if a bad one got in."""
        assert np.array_equal(np.flip(array), np.flip(array.tostype("default")), equal_nan=True)

    def compare(self, ours):
        try:
            theirs = numpy.load(io.BytesIO(self.contents))
        except Exception:
            # We take a few headers that Python's grammar would not, such as a shape of `(3)`.
            return
        native = theirs.astype(theirs.dtype.newbyteorder("="))
        numpy.testing.assert_array_equal(ours.asnumpy(), native, strict=True)

    def __str__(self):
        return f"{self.format}: {self.contents}"


def wrapped(number, bits):
    return (number + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)
