import numpy
import pytest
from arrax import npx
from harness import Input, Row
from harness.values import ALL, COMPLEX

# NumPy rounds the scale factor of a transform of 16-bit floats to 16 bits.
WIDE = tuple(dtype for dtype in ALL if "float16" not in dtype)


def transform(name, shape=(3, 4), **options):
    def call(np, x):
        return getattr(np.fft, name)(x, **options)

    def reference(np, x):
        # NumPy leaves the result unwritten when it pads an empty spectrum.
        return call(np, x) if x.size else np.zeros_like(call(np, x))

    is_padded_spectrum = options and name.startswith(("irfft", "hfft"))
    oracle = reference if is_padded_spectrum else None
    return Row(f"fft.{name}, {options}", call, shape, reference=oracle, dtypes=WIDE, ulps=16)


def sliding(name, mode, first, second):
    def call(np, a, v):
        return getattr(np, name)(a, v, mode)

    inputs = Input((first,), -1), Input((second,), -1)
    return Row(f"{name}, {mode}, {first} and {second}", call, *inputs, ulps=32)


def window(name):
    return Row(name, lambda np: [getattr(np, name)(n) for n in (-1, 0, 1, 2, 7, 12)], ulps=4)


def frequencies(name):
    def call(np):
        return [getattr(np.fft, name)(*arguments) for arguments in [(1,), (7,), (8, 0.1)]]

    return Row(f"fft.{name}", call)


def shift(name):
    def call(np, x):
        return [getattr(np.fft, name)(x, axes) for axes in (None, 0, (-1, 1))]

    return Row(f"fft.{name}", call, (3, 5, 4))


def like_pytorch(name, *inputs, dtypes, **options):
    """A second input is the window."""

    def run(function, x, *window):
        return function(x, **options, **dict(zip(["window"], window, strict=False)))

    def reference(_, *arrays):
        torch = pytest.importorskip("torch")
        try:
            tensors = [torch.from_numpy(array.copy()) for array in arrays]
            return run(getattr(torch, name), *tensors).numpy()
        except RuntimeError as error:
            raise ValueError from error

    def call(_, *arrays):
        return run(getattr(npx, name), *arrays)

    label = f"npx.{name}, {options}"
    return Row(label, call, *inputs, reference=reference, dtypes=dtypes, ulps=64)


def stft(*inputs, dtypes=("float64", "float32", *COMPLEX), **options):
    return like_pytorch("stft", *inputs, dtypes=dtypes, **{"return_complex": True, **options})


def istft(*inputs, dtypes=("complex128",), **options):
    return like_pytorch("istft", *inputs, dtypes=dtypes, **options)


def taper(length):
    return Input((length,), 0.5, 1, dtype="float64")


ROWS = [
    *[
        transform(name, **options)
        for name in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft")
        for options in (
            {},
            {"n": 7, "axis": 0, "norm": "ortho"},
            {"n": 2, "norm": "forward"},
            {"n": 12, "axis": 1, "shape": (2, 3, 4)},
        )
    ],
    *[
        transform(f"{kind}{count}", (2, 3, 4), **options)
        for kind in ("fft", "ifft", "rfft", "irfft")
        for count in "2n"
        for options in ({}, {"s": (5, -1), "axes": (2, 0), "norm": "ortho"})
    ],
    *map(frequencies, ["fftfreq", "rfftfreq"]),
    *map(shift, ["fftshift", "ifftshift"]),
    *map(window, ["bartlett", "blackman", "hamming", "hanning"]),
    *[
        sliding(name, mode, *lengths)
        for name in ("convolve", "correlate")
        for mode in ("full", "same", "valid")
        for lengths in ((4, 3), (2, 4))
    ],
    stft((3, 21), n_fft=8),
    stft((21,), Input((5,)), n_fft=7, hop_length=5, win_length=5, pad_mode="replicate"),
    stft((2, 21), n_fft=6, hop_length=9, center=False, normalized=True, onesided=False),
    stft((21,), n_fft=8, pad_mode="circular", return_complex=False),
    stft((21,), n_fft=8, pad_mode="constant"),
    istft((3, 5, 6), n_fft=8, dtypes=COMPLEX),
    istft((5, 6), taper(7), n_fft=9, hop_length=2, win_length=7, normalized=True, length=11),
    istft((6, 5), taper(6), n_fft=6, hop_length=5, center=False, length=40),
    istft((2, 6, 5), Input((6,), 0.5, 1), n_fft=6, hop_length=2, return_complex=True),
    Row(
        "npx.view_as_real",
        lambda _, x: npx.view_as_real(x),
        (3, 4),
        reference=lambda _, x: numpy.stack([x.real, x.imag], -1),
        dtypes=COMPLEX,
    ),
    like_pytorch("view_as_complex", (3, 4, 2), dtypes=("float64", "float32")),
]
