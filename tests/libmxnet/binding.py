"""Calls operators of any libmxnet.so: ours, or MXNet's own."""

import ctypes as c
from pathlib import Path

import numpy as np

OURS = Path(__file__).parents[2] / "target/release/libmxnet.so"
DTYPES = ["float32", "float64", "float16", "uint8", "int32", "int8", "int64", "bool"]


class LibraryError(Exception):
    pass


def listed(kind, items):
    return (kind * len(items))(*items)


class Library:
    def __init__(self, path):
        self.library = c.CDLL(str(path))
        self.library.MXGetLastError.restype = c.c_char_p
        self.switch("MXSetIsNumpyShape", 2)
        self.names()  # MXNet registers its oldest operators only here.

    def call(self, function, *arguments):
        if getattr(self.library, function)(*arguments):
            raise LibraryError(self.library.MXGetLastError().decode())

    def get(self, kind, function, *arguments):
        result = kind()
        self.call(function, *arguments, c.byref(result))
        return result

    def switch(self, function, value):
        self.get(c.c_int, function, int(value))

    def names(self):
        count = c.c_uint()
        names = self.get(c.POINTER(c.c_char_p), "MXListAllOpNames", c.byref(count))
        return [name.decode() for name in names[: count.value]]

    def operator(self, name):
        return self.get(c.c_void_p, "NNGetOpHandle", name.encode())

    def describe(self, name):
        """The operator's primary name, and the names of its inputs and parameters."""
        primary, count, names = c.c_char_p(), c.c_uint(), c.POINTER(c.c_char_p)()
        places = [primary, c.c_void_p(), count, names, *(c.c_void_p() for _ in range(4))]
        self.call("MXSymbolGetAtomicSymbolInfo", self.operator(name), *map(c.byref, places))
        return primary.value.decode(), [name.decode() for name in names[: count.value]]

    def put(self, array):
        shape, dtype = listed(c.c_int64, array.shape), DTYPES.index(array.dtype.name)
        handle = self.get(c.c_void_p, "MXNDArrayCreateEx64", shape, array.ndim, 1, 0, 0, dtype)
        self.call("MXNDArraySyncCopyFromCPU", handle, array.tobytes(), c.c_size_t(array.size))
        return handle

    def take(self, handle):
        self.call("MXNDArrayWaitToRead", handle)
        rank = c.c_int()
        shape = self.get(c.POINTER(c.c_int64), "MXNDArrayGetShapeEx64", handle, c.byref(rank))
        dtype = DTYPES[self.get(c.c_int, "MXNDArrayGetDType", handle).value]
        array = np.empty(shape[: rank.value], dtype)
        place = c.c_void_p(array.ctypes.data)
        self.call("MXNDArraySyncCopyToCPU", handle, place, c.c_size_t(array.size))
        return array

    def invoke(self, name, inputs, parameters, out=()):
        keys = listed(c.c_char_p, [key.encode() for key in parameters])
        values = listed(c.c_char_p, [str(value).encode() for value in parameters.values()])
        count, given = c.c_int(len(out)), listed(c.c_void_p, out)
        outputs = c.cast(given if out else None, c.POINTER(c.c_void_p))
        arrays = (len(inputs), listed(c.c_void_p, inputs), c.byref(count), c.byref(outputs))
        operator = self.operator(name)
        self.get(c.c_void_p, "MXImperativeInvokeEx", operator, *arrays, len(keys), keys, values)
        return [c.c_void_p(handle) for handle in outputs[: count.value]]

    def run(self, name, *arrays, **parameters):
        results = self.invoke(name, [self.put(array) for array in arrays], parameters)
        return [self.take(result) for result in results]

    def trial(self, case):
        """The results of a case in training mode, the inputs that it changed, and the gradients."""
        inputs = [self.put(array) for array in case.inputs]
        variables = listed(c.c_void_p, inputs[: case.variables])
        gradients = [self.put(np.zeros_like(array)) for array in case.inputs[: case.variables]]
        requests = listed(c.c_uint, [1] * case.variables)
        marks = (case.variables, variables, requests, listed(c.c_void_p, gradients))
        self.call("MXAutogradMarkVariables", *marks)
        self.switch("MXAutogradSetIsTraining", True)
        self.switch("MXAutogradSetIsRecording", case.variables)
        try:
            outputs = self.invoke(case.name, inputs, case.parameters)
        finally:
            self.switch("MXAutogradSetIsRecording", False)
            self.switch("MXAutogradSetIsTraining", False)
        results = [self.take(output) for output in outputs]
        if case.variables:
            seed = np.cos(np.arange(results[0].size)).reshape(results[0].shape)
            seeds = listed(c.c_void_p, [self.put(seed.astype(results[0].dtype))])
            self.call("MXAutogradBackward", 1, listed(c.c_void_p, outputs), seeds, 0)
        after = [self.take(handle) for handle in inputs]
        changed = [new for new, old in zip(after, case.inputs, strict=True) if (new != old).any()]
        return results + changed + [self.take(gradient) for gradient in gradients]
