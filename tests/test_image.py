"""Decoding, against Pillow, and what the rows for `image` leave out: integers, draws and errors."""

import io
import struct
import zlib

import arrax
import numpy
import pytest
from arrax import image, np, npx
from harness import check
from PIL import Image, ImageOps
from rows.pixels import weights

RNG = numpy.random.default_rng(0)
NOISE = RNG.integers(0, 256, (37, 50, 3), "uint8")
PHOTO = Image.fromarray(NOISE[:3, :4]).resize((50, 37), Image.BICUBIC)


def saved(picture, format, **options):
    picture.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def distance(ours, theirs):
    theirs = numpy.atleast_3d(numpy.asarray(theirs))
    assert (ours.shape, ours.dtype) == (theirs.shape, "uint8")
    return numpy.abs(ours.asnumpy().astype(int) - theirs).max()


@pytest.mark.filterwarnings("ignore:Palette images")
@pytest.mark.parametrize(
    ("format", "mode", "options"),
    [
        *[("PNG", mode, {}) for mode in ("1", "L", "LA", "P", "RGB", "RGBA")],
        ("PNG", "P", {"transparency": 3}),
        *[("BMP", mode, {}) for mode in ("1", "L", "P", "RGB", "RGBA")],
        *[("JPEG", mode, {}) for mode in ("L", "RGB", "CMYK")],
        *[("JPEG", mode, {"progressive": True}) for mode in ("L", "RGB", "CMYK")],
        ("JPEG", "RGB", {"subsampling": 0}),
        ("JPEG", "RGB", {"subsampling": 1}),
        ("JPEG", "RGB", {"keep_rgb": True}),
        ("JPEG", "RGB", {"restart_marker_blocks": 2}),
    ],
)
def test_files_decode_as_in_pillow(format, mode, options):
    file = saved(PHOTO.convert(mode), format, **options)
    rgb, slack = Image.open(io.BytesIO(file)).convert("RGB"), 4 * (format == "JPEG")
    assert distance(image.imdecode(file), rgb) <= slack
    assert distance(image.imdecode(file, to_rgb=False)[..., ::-1], rgb) <= slack
    assert distance(image.imdecode(file, flag=0), rgb.convert("L")) <= 1 + 2 * slack


def test_bitmaps_that_pillow_does_not_write():
    def decoded(height, compression, rows):
        file = bytearray(saved(Image.new("L", (3, 2)), "BMP")[:-8] + bytes(rows))
        struct.pack_into("<iHHII", file, 22, height, 1, 8, compression, len(rows))
        return image.imdecode(file, 0)[..., 0].tolist()

    assert decoded(-2, 0, [1, 1, 2, 0, 3, 3, 3, 0]) == [[1, 1, 2], [3, 3, 3]]
    with pytest.raises(ValueError, match="compressed"):
        decoded(2, 1, [3, 3, 0, 0, 2, 1, 1, 2, 0, 1])


def test_sixteen_bits_keep_their_high_byte():
    levels = RNG.integers(0, 1 << 16, (5, 6), "uint16")
    assert distance(image.imdecode(saved(Image.fromarray(levels), "PNG"), 0), levels >> 8) == 0


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
@pytest.mark.parametrize("orientation", range(10))
def test_exif_turns_the_image_upright(format, orientation):
    exif = Image.Exif()
    exif.endian = "<>"[orientation % 2]
    exif[0x010F], exif[0x0112] = "a camera", orientation
    file = saved(PHOTO, format, exif=exif)
    assert (
        distance(image.imdecode(file), ImageOps.exif_transpose(Image.open(io.BytesIO(file)))) <= 4
    )


def test_padding_in_a_jpeg_is_harmless():
    file = saved(PHOTO, "JPEG")
    for padded in [file.replace(b"\xff\xdb", b"\0" * 9 + b"\xff\xdb", 1), file + b"\0" * 99]:
        check(image.imdecode(padded), image.imdecode(file), "uint8")


def test_any_buffer_decodes(tmp_path):
    (tmp_path / "é.jpg").write_bytes(file := saved(PHOTO, "PNG"))
    for form in [bytearray(file), memoryview(file), numpy.frombuffer(file, "uint8")]:
        assert distance(image.imdecode(form), PHOTO) == 0
    assert distance(npx.image.imread(tmp_path / "é.jpg"), PHOTO) == 0


def enormous(format):
    file = bytearray(saved(PHOTO, format))
    if format == "PNG":
        struct.pack_into(">II", file, 16, 60000, 60000)
        struct.pack_into(">I", file, 29, zlib.crc32(file[12:29]))
    elif format == "JPEG":
        struct.pack_into(">HH", file, file.index(b"\xff\xc0") + 5, 60000, 60000)
    else:
        struct.pack_into("<II", file, 18, 20000, 20000)
    return file


@pytest.mark.parametrize("format", ["JPEG", "PNG", "BMP"])
def test_a_bad_file_is_refused_by_name(format, tmp_path):
    whole, path = saved(Image.fromarray(NOISE), format), tmp_path / "bad.img"
    for content in [b"", b"<html>", whole[:20], whole[: len(whole) * 3 // 4], enormous(format)]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"bad\.img"):
            image.imread(path)
    with pytest.raises(FileNotFoundError, match="absent"):
        image.imread(tmp_path / "absent")


@pytest.mark.parametrize("format", ["JPEG", "PNG", "BMP"])
def test_damage_gives_an_image_or_a_value_error(format, is_full):
    rng, refusals = numpy.random.default_rng(0), 0
    files = [saved(PHOTO.convert(mode), format, progressive=mode == "L") for mode in ("L", "RGB")]
    for trial in range(5000 if is_full else 200):
        file = bytearray(files[trial % 2])
        file[rng.integers(60 if trial % 4 < 2 else len(file))] = rng.integers(256)
        try:
            assert image.imdecode(file).shape[2] == 3
        except ValueError:
            refusals += 1
    assert refusals > 0


@pytest.mark.parametrize("interp", range(5))
@pytest.mark.parametrize("channels", [1, 3, 5])
def test_bytes_are_resized_to_the_nearest_level(interp, channels):
    pixels = RNG.integers(0, 256, (2, 37, 50, channels), "uint8")
    for width, height in [(21, 17), *[(73, 90), (9, 70), (71, 5)] * (interp != 3)]:
        down, across = weights(37, height, interp), weights(50, width, interp)
        exact = numpy.einsum("ij,kl,njlc->nikc", down, across, pixels, optimize=True)
        resized = image.imresize(pixels, width, height, interp)
        assert distance(resized, exact.clip(0, 255)) < 0.501
        check(resized[1], image.imresize(pixels[1], width, height, interp), "uint8")


def test_areas_enlarge_as_in_mxnet():
    squares = np.arange(7.0).reshape(1, 7, 1) ** 2
    expected = [0, 4 / 7, 10 / 7, 4, 53 / 7, 11, 16, 166 / 7, 208 / 7, 36]
    check(image.imresize(squares, 10, 1, 3).ravel(), expected, atol=1e-12)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "int32", "int64"])
def test_integers_are_clipped_and_labels_kept(dtype):
    low, high = (0, 1) if dtype == "bool" else (numpy.iinfo(dtype).min, numpy.iinfo(dtype).max)
    edge = np.array([low, low, high, high], dtype).reshape(1, 4, 1)
    levels = image.imresize(edge, 16, 1, 4).ravel().asnumpy().astype(float)
    assert levels[:7].max() < levels[9:].min()
    labels = np.array(NOISE % 21).astype(dtype)
    check(image.imresize(labels, 100, 74, 0)[::2, ::2], labels, dtype)


def test_interpolation_can_be_left_to_the_sizes_or_to_chance():
    for size, interp in [(99, 2), (9, 3), ((99, 9), 1)]:
        check(
            image.resize(NOISE, size, interp=9), image.resize(NOISE, size, interp=interp), "uint8"
        )
    np.random.seed(0)
    assert len({image.resize(NOISE, 9, interp=10).tobytes() for _ in range(60)}) == 5


def test_sizes():
    assert image.resize(NOISE, 20, keep_ratio=True).shape == (20, 27, 3)
    assert image.resize(NOISE, (20, 9), keep_ratio=True).shape == (9, 20, 3)
    assert image.scale_down((640, 480), (720, 120)) == (640, 106)
    cropped, window = image.center_crop(NOISE, (100, 100))
    assert (cropped.shape, window) == ((100, 100, 3), (6, 0, 37, 37))


def test_random_windows_reach_every_place_and_keep_their_bounds():
    np.random.seed(0)
    places = set()
    for _ in range(100):
        cropped, (x, y, width, height) = image.random_crop(NOISE, (48, 36))
        check(cropped, NOISE[y : y + height, x : x + width], "uint8")
        places.add((x, y))
        cropped, window = image.random_size_crop(NOISE, 8, (0.2, 0.4), (1, 2))
        check(cropped, image.fixed_crop(NOISE, *window, 8), "uint8")
        assert 0.18 < window[2] * window[3] / (37 * 50) < 0.42
        assert 1 <= window[2] / window[3] < 2.2
    assert places == {(x, y) for x in range(3) for y in range(2)}
    assert image.random_size_crop(NOISE, 8, 1.0, (9, 9))[1] == image.center_crop(NOISE, 8)[1]


RANDOM = {
    "flip": image.random_flip_top_bottom,
    "brightness": lambda x: image.random_brightness(x, 0.5, 1.5),
    "contrast": lambda x: image.random_contrast(x, 0.5, 1.5),
    "saturation": lambda x: image.random_saturation(x, 0.5, 1.5),
    "hue": lambda x: image.random_hue(x, -0.5, 0.5),
    "jitter": lambda x: image.random_color_jitter(x, 0.4, 0.4, 0.4, 0.1),
    "lighting": lambda x: image.random_lighting(x, 0.5),
    "rotate": lambda x: image.random_rotate(image.to_tensor(x), (-90, 90)),
}


@pytest.mark.parametrize("change", RANDOM.values(), ids=RANDOM)
def test_each_image_gets_its_own_draw_from_the_seed(change):
    batch, results = np.broadcast_to(np.array(NOISE[:5, :6]), (20, 5, 6, 3)), []
    for function in [change, change, arrax.jit(change)]:
        np.random.seed(0)
        results.append(function(batch).asnumpy())
    check(results[1], results[0], results[0].dtype)
    check(results[2], results[0], results[0].dtype, atol=1 if results[0].dtype == "u1" else 1e-5)
    assert len({one.tobytes() for one in results[0]}) > 1
    assert change(batch[0, ..., :1]).size == 30


def test_a_window_is_not_frozen_by_jit():
    with pytest.raises((RuntimeError, TypeError, ValueError), match="jit"):
        arrax.jit(lambda x: image.random_crop(x, 5)[0])(np.array(NOISE))


def test_colours_of_bytes():
    pixel = np.array([[[200, 101, 51]]], "uint8")
    assert image.random_brightness(pixel, 2, 2).tolist() == [[[255, 202, 102]]]
    assert image.random_saturation(pixel, 0, 0).tolist() == [[[125, 125, 125]]]
    assert image.adjust_lighting(pixel, (2, 0, 0)).tolist() == [[[137, 37, 0]]]
    check(image.random_hue(NOISE, 1, 1), NOISE, "uint8")
    check(image.random_hue(NOISE, 1 / 3, 1 / 3), NOISE[..., [2, 0, 1]], "uint8")
    check(image.normalize(pixel, 1, 2).ravel(), [99.5, 50, 25], "float32")


def test_zooming_hides_the_corners_or_shows_all():
    ones = np.ones((2, 1, 30, 40))
    assert float(image.imrotate(ones, [30, -70], zoom_in=True).min()) > 0.7
    shrunk = image.imrotate(ones, [90, 0], zoom_out=True)
    check(shrunk.mean((1, 2, 3)), [(3 / 4) ** 2, 1], atol=0.02)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: image.to_tensor(NOISE[0]), r"\(50, 3\)"),
        (lambda: image.imresize(NOISE, 0, 5), "0 by 5"),
        (lambda: image.imresize(NOISE, 1 << 40, 1), "1099511627776"),
        (lambda: image.imresize(NOISE, 5, 5, 7), "not 7"),
        (lambda: image.resize(NOISE, (1, 2, 3)), r"\(1, 2, 3\)"),
        (lambda: image.crop(NOISE, 45, 0, 6, 1), "50 by 37"),
        (lambda: image.normalize(NOISE, (1, 2, 3)), "37 channels"),
        (lambda: image.random_hue(NOISE[..., :2], 0, 1), "1 or 3 channels"),
        (lambda: image.random_brightness(NOISE, 2, 1), "2 to 1"),
        (lambda: image.imdecode(b"", flag=2), "not 2"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()
