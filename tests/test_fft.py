"""Fourier transforms and sliding sums: long and awkward lengths, special values and errors."""

import numpy
import pytest
from arrax import np, npx


def noise(shape, dtype="float64"):
    rng = numpy.random.default_rng(0)
    values = rng.standard_normal(shape)
    return (values + 1j * rng.standard_normal(shape) if "complex" in dtype else values).astype(
        dtype
    )


def assert_close(got, want, dtype="float64"):
    assert got.shape == want.shape
    error = numpy.linalg.norm(numpy.asarray(got) - want)
    assert error <= 16 * numpy.finfo(dtype).eps * numpy.linalg.norm(want)


# Primes, twice a prime, and lengths that are split into whole or ragged groups of columns.
@pytest.mark.parametrize("n", [1, 2, 7, 96, 101, 2 * 1009, 65537, 1 << 18, 3**11, 2 * 367 * 373])
@pytest.mark.parametrize(("real", "full"), [("float64", "complex128"), ("float32", "complex64")])
def test_any_length(n, real, full):
    x, z = noise(n, real), noise(n, full)
    for name, signal in [("fft", z), ("ifft", z), ("fft", x), ("rfft", x), ("irfft", z)]:
        wide = signal.astype(numpy.promote_types(signal.dtype, "float64"))
        got = getattr(np.fft, name)(np.array(signal), n)
        assert got.dtype == (real if name == "irfft" else full)
        assert_close(got, getattr(numpy.fft, name)(wide, n), real)
    assert_close(np.fft.irfft(np.fft.rfft(x), n), x, real)


def test_long_lanes_that_are_not_dense():
    z = noise((1 << 16, 3), "complex128")
    assert_close(np.fft.fft(z, axis=0), numpy.fft.fft(z, axis=0))


@pytest.mark.parametrize("n", [4, 5])
def test_irfft_ignores_the_parts_that_symmetry_makes_zero(n):
    spectrum = numpy.array([complex(1, numpy.nan), 2j, complex(3, numpy.inf if n == 4 else 1)])
    assert_close(np.fft.irfft(spectrum, n), numpy.fft.irfft(spectrum, n))


def test_half_precision_is_transformed_in_single():
    x = np.arange(4, dtype="float16")
    assert np.fft.fft(x).dtype == "complex64"
    assert np.fft.irfft(x).dtype == "float16"
    assert np.fft.rfft(x.astype("bfloat16")).tolist() == [6, -2 + 2j, -2]


def test_out_may_be_the_input():
    z = noise((3, 4), "complex128")
    ours = np.array(z)
    assert np.fft.fftn(ours, out=ours) is ours
    assert_close(ours, numpy.fft.fftn(z))


def test_lengths_without_axes_are_those_of_the_last_axes():
    x = noise((2, 3, 4))
    assert_close(np.fft.rfftn(x, (5, 2)), numpy.fft.rfftn(x, (5, 2), (1, 2)))


def test_frequencies_take_a_dtype_and_a_device():
    found = np.fft.fftfreq(4, d=0.5, dtype="float32")
    assert (found.dtype, found.tolist()) == ("float32", [0, 0.5, -1, -0.5])
    assert np.fft.rfftfreq(4, device="meta").device == "meta"


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (ValueError, lambda x: np.fft.fft(x, 0)),
        (ValueError, lambda x: np.fft.fft(x, -1)),
        (ValueError, lambda x: np.fft.irfft(x[:1])),
        (ValueError, lambda x: np.fft.fft(x, norm="unit")),
        (ValueError, lambda x: np.fft.fftn(x, (2, 2), (0,))),
        (ValueError, lambda x: np.fft.fft(x, out=np.zeros(3, "complex128"))),
        ((ValueError, MemoryError), lambda x: np.fft.fft(x, 1 << 58)),
        (TypeError, lambda x: np.fft.fft(x, out=x)),
        (TypeError, lambda x: np.fft.rfft(x * 1j)),
        (IndexError, np.fft.fft2),
        (ZeroDivisionError, lambda _: np.fft.fftfreq(0)),
        (ValueError, lambda x: np.convolve(x, [])),
        (ValueError, lambda x: np.correlate(x, [[1]])),
        (ValueError, lambda x: npx.stft(x, 16, center=False)),
        (ValueError, lambda x: npx.stft(x, 4, window=x[:3])),
        (ValueError, lambda x: npx.istft(npx.stft(x, 4), 4, hop_length=6)),
        (ValueError, npx.view_as_complex),
        (TypeError, npx.view_as_real),
    ],
)
def test_bad_arguments(error, call):
    with pytest.raises(error):
        call(np.ones(8))


@pytest.mark.parametrize("name", ["convolve", "correlate"])
@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize("lengths", [(1, 1), (40, 40), (1500, 1400), (70, 3000), (20_000, 19_990)])
def test_sliding_sums_of_any_lengths(name, mode, lengths):
    a, v = numpy.split(noise(sum(lengths)), lengths[:1])
    assert_close(getattr(np, name)(a, v, mode), getattr(numpy, name)(a, v, mode))


def test_a_nan_spoils_only_the_sums_that_it_is_in():
    a, v = noise(200), noise(90)
    v[5] = numpy.nan
    assert np.isnan(np.convolve(a, v)).tolist() == numpy.isnan(numpy.convolve(a, v)).tolist()


def test_istft_restores_a_batch_of_signals():
    x, options = noise((2, 3, 500)), {"hop_length": 16, "window": np.hanning(64)}
    assert_close(npx.istft(npx.stft(x, 64, **options), 64, length=500, **options), x)


def test_complex_numbers_and_pairs_share_memory():
    pairs = np.zeros((3, 2))
    numbers = npx.view_as_complex(pairs)
    numbers[1] = 1 + 2j
    npx.view_as_real(numbers[::-2])[0, 1] = 5
    assert pairs.tolist() == [[0, 0], [1, 2], [0, 5]]


def test_pairs_that_cannot_be_shared_refuse_writes():
    numbers = npx.view_as_complex(np.arange(4.0).reshape(2, 2).T)
    assert numbers.tolist() == [2j, 1 + 3j]
    with pytest.raises(ValueError, match="read-only"):
        numbers[0] = 0
