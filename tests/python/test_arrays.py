"""What goes in and comes out: sample types, strides, channels, buffers and DLPack."""

import array
import gc
import itertools
import pickle
import weakref

import binding
import numpy as np
import pixlane
import pytest
from scipy import ndimage


def assert_same(result, expected):
    result = np.asarray(result)
    assert result.dtype == expected.dtype
    np.testing.assert_array_equal(result, expected, strict=True)


def median_of(a, **options):
    return ndimage.median_filter(np.ascontiguousarray(a), 3, mode="nearest", **options)


VIEWS = {
    "dense": lambda a: a,
    "rows reversed": lambda a: a[..., ::-1, :],
    "columns reversed": lambda a: a[..., ::-1],
    "all reversed": lambda a: np.flip(a),
    "every other column": lambda a: a[..., ::2],
    "every other row": lambda a: a[..., ::2, :],
    "a window": lambda a: a[..., 3:-2, 5:-1],
    "fortran": np.asfortranarray,
    "transposed": lambda a: a.T,
    "one row repeated": lambda a: np.broadcast_to(a[..., :1, :], a.shape),
    "one column": lambda a: a[..., 7:8],
    "one row": lambda a: a[..., 7:8, ::-1],
    "big-endian": lambda a: a.astype(a.dtype.newbyteorder(">")),
    "unaligned": lambda a: np.frombuffer(b"\0" + a.tobytes(), a.dtype, offset=1).reshape(a.shape),
}


@pytest.mark.parametrize("shape", [(37, 48), (6, 21, 32)])
@pytest.mark.parametrize("view", VIEWS)
def test_any_strides_give_scipys_result(rng, shape, view):
    a = VIEWS[view](rng.integers(0, 60000, shape, np.uint16))
    assert_same(pixlane.median(a, 1), median_of(a.astype(np.uint16)))
    # A call that is like the one before takes a shorter way.
    other = VIEWS[view](rng.integers(0, 60000, shape, np.uint16))
    assert_same(pixlane.median(other, 1), median_of(other.astype(np.uint16)))


@pytest.mark.parametrize("view", ["dense", "rows reversed", "every other row", "a window"])
def test_an_array_with_whole_rows_is_not_copied(view):
    a = VIEWS[view](np.zeros((6, 21, 32), np.float32))
    assert np.shares_memory(pixlane.Image(a), a)


def test_calls_that_are_nearly_alike_are_not_confused(rng):
    a = rng.integers(0, 200, (5, 6, 3), np.uint8)
    number, shift = np.array(0), [0, 0, 0]
    for turn in range(3):
        number[()], shift[0] = turn, turn
        assert_same(pixlane.flip(a, channel_axis=None), a[..., ::-1])
        assert_same(pixlane.flip(a, channel_axis=-1), a[:, ::-1])
        assert_same(pixlane.flip(a > 9, channel_axis=-1), a[:, ::-1] > 9)
        assert_same(pixlane.flip(a[:1], channel_axis=0), a[:1, :, ::-1])
        assert_same(pixlane.add(a, number, channel_axis=None), a + np.uint8(turn))
        assert_same(pixlane.add(a, a // (turn + 4), channel_axis=None), a + a // (turn + 4))
        assert pixlane.pad(a, origin=shift, channel_axis=None).shape == (5 + turn, 6, 3)


def test_a_read_only_array_works_and_stays_read_only(rng):
    a = rng.integers(0, 255, (20, 30), np.uint8)
    a.flags.writeable = False
    assert_same(pixlane.median(a, 1), median_of(a))
    assert not np.asarray(pixlane.Image(a)).flags.writeable
    assert not np.shares_memory(np.from_dlpack(pixlane.Image(a)), a)


@pytest.mark.parametrize(
    ("given", "used"),
    [
        ("int8", "int16"),
        ("float16", "float32"),
        ("float64", "float32"),
        (">f8", "float32"),
        ("int64", "int32"),
        ("uint64", "uint32"),
        (">i8", "int32"),
    ],
)
def test_other_types_are_converted(rng, given, used):
    a = rng.integers(0 if given == "uint64" else -100, 100, (20, 30)).astype(given)
    assert_same(pixlane.median(a, 1), median_of(a.astype(used)))


def test_wide_integers_keep_every_bit_or_are_refused():
    a = np.array([[0, 2**32 - 1], [2**24 + 1, 5]])
    assert_same(pixlane.flip(a), a[:, ::-1].astype(np.uint32))
    for wrong in (a + 1, a - 1):
        with pytest.raises(ValueError, match=r"int64 array has values from -?1 to 429496729"):
            pixlane.flip(wrong)


def test_booleans_are_a_mask(rng):
    mask = rng.random((40, 50)) > 0.6
    assert pixlane.Image(mask).kind == "mask"
    assert_same(pixlane.label(mask), ndimage.label(mask, np.ones((3, 3)))[0].astype(np.uint32))
    assert_same(pixlane.invert(mask), ~mask)


def test_a_mask_indexes_and_inverts_as_numpys_do(rng):
    a = rng.random((6, 8), np.float32)
    mask = pixlane.threshold(a, 0.5)
    assert_same(a[mask], a[a > 0.5])
    assert_same(~mask, a <= 0.5)
    assert_same(np.from_dlpack(mask), a > 0.5)
    named = pixlane.Image((a > 0.5) * np.uint8(255), kind="mask")
    assert np.asarray(pixlane.flip(named)).tobytes() == (a > 0.5)[:, ::-1].tobytes()
    assert_same(pixlane.multiply(mask, 255), (a > 0.5) * np.uint8(255))
    assert pixlane.threshold(a, 0.5, type="u16").dtype == np.uint16


@pytest.mark.parametrize(
    ("wrong", "error", "words"),
    [
        (np.zeros((5, 5), complex), ValueError, "not complex128"),
        (np.zeros((5, 5), "M8[s]"), ValueError, "not datetime64"),
        (np.zeros((5, 5), object), ValueError, "not object"),
        (np.zeros(5), ValueError, r"shape \(5,\)"),
        (np.zeros((2, 2, 5, 5)), ValueError, "one more if channel_axis="),
        (np.zeros((0, 5)), ValueError, "no pixels"),
        (np.zeros((5, 5, 3)), ValueError, "ambiguous; pass channel_axis=-1"),
        (np.zeros((2, 5, 5, 4)), ValueError, "ambiguous"),
        (np.ma.zeros((5, 5)), ValueError, "masked array"),
        ("cells.tif", TypeError, "imread"),
        (None, TypeError, "not NoneType"),
    ],
)
def test_what_is_no_image_is_refused_by_name(wrong, error, words):
    with pytest.raises(error, match=words):
        pixlane.gaussian(wrong, 1)


def test_a_narrow_stack_can_be_named_as_such(rng):
    a = rng.integers(0, 255, (5, 6, 3), np.uint8)
    assert_same(pixlane.median(a, 1, channel_axis=None), median_of(a))


@pytest.mark.parametrize("channels", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("spatial", [(17, 32), (4, 9, 19)])
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_channels_on_any_axis_and_in_any_order_in_memory(rng, channels, spatial, dtype):
    first = rng.integers(0, 255, (channels, *spatial)).astype(dtype)
    expected = np.stack([median_of(each) for each in first])
    for axis in range(-1, first.ndim):
        moved = np.moveaxis(first, 0, axis)
        for a in (moved, moved.copy(), np.flip(np.flip(moved, axis).copy(), axis)):
            result = pixlane.median(a, 1, channel_axis=axis)
            assert result.channel_axis == axis % a.ndim
            assert_same(result, np.moveaxis(expected, 0, axis))
            assert_same(pixlane.flip(pixlane.flip(result)), np.asarray(result))


def test_the_channel_axis_follows_a_projection(rng):
    a = rng.integers(0, 255, (4, 9, 19, 2), np.uint8)
    assert_same(pixlane.project(a, channel_axis=-1), a.max(0))
    assert_same(pixlane.project(a.swapaxes(1, 3), channel_axis=1), a.swapaxes(1, 3).max(0))
    for channel_axis, axis in itertools.permutations(range(4), 2):
        assert_same(pixlane.project(a[:2], axis=axis, channel_axis=channel_axis), a[:2].max(axis))
        assert_same(pixlane.flip(a, axis, channel_axis=channel_axis), np.flip(a, axis))
    with pytest.raises(ValueError, match="axis -1 is the channel axis"):
        pixlane.flip(a, -1, channel_axis=-1)


def test_buffers_and_dlpack_are_taken(rng):
    a = rng.integers(0, 60000, (8, 9), np.uint16)

    class OnlyDLPack:
        __dlpack__ = staticmethod(a.__dlpack__)
        __dlpack_device__ = staticmethod(a.__dlpack_device__)

    buffer = memoryview(array.array("H", a.ravel())).cast("B").cast("H", a.shape)
    for given in (buffer, OnlyDLPack()):
        assert_same(pixlane.median(given, 1), median_of(a))


def test_another_kind_of_gpu_is_refused_by_name():
    class OnROCm:
        __dlpack__ = None

        def __dlpack_device__(self):
            return 10, 0

    with pytest.raises(ValueError, match="OnROCm is on DLPack's device type 10"):
        pixlane.gaussian(OnROCm(), 1)


def test_a_result_is_shared_and_outlives_its_image(rng):
    a = rng.random((300, 400), np.float32)
    result = pixlane.flip(a)
    first, second = np.asarray(result), np.from_dlpack(result)
    assert np.shares_memory(first, second)
    assert not np.shares_memory(first, np.array(result))
    del result, first
    gc.collect()
    for _ in range(3):
        pixlane.invert(a)
    assert_same(second, a[:, ::-1])


def test_an_array_lives_as_long_as_its_image_and_no_longer():
    a = np.ones((300, 400), np.float32)
    alive = weakref.ref(a)
    image = pixlane.Image(a)
    del a
    result = pixlane.add(image, image)
    assert alive() is not None
    del image
    assert alive() is None
    assert (result == 2).all()


def test_an_image_acts_as_an_array(rng):
    a = rng.random((5, 6), np.float32)
    image = pixlane.Image(a)
    assert (image.shape, image.ndim, image.dtype, len(image)) == ((5, 6), 2, np.float32, 5)
    assert_same(image[1:, 2], a[1:, 2])
    assert_same(1 - image > 0.5, 1 - a > 0.5)
    assert np.max(image) == image.max() == a.max()
    with pytest.raises(ValueError, match="truth value"):
        bool(image)
    with pytest.raises(TypeError, match="does not change"):
        image += 1


def test_calibration_and_kind_follow_the_steps_and_survive_pickling():
    stack = pixlane.Image(np.ones((4, 6, 8), bool), pixel_size=(2, 0.5, 0.25), unit="µm")
    labels = pickle.loads(pickle.dumps(pixlane.label(pixlane.resize(stack, factor=(1, 1, 2)))))
    assert (labels.kind, labels.pixel_size, labels.unit) == ("labels", (2, 0.5, 0.125), "µm")
    assert pixlane.measure(labels)["physical_volume"] == [4 * 6 * 8 * 0.25]
    with pytest.raises(ValueError, match="each of the image's 3 axes"):
        pixlane.Image(stack, pixel_size=(1, 1))


def test_other_formats_look_like_rgb_and_keep_their_planes(rng):
    rgb = rng.integers(0, 255, (6, 8, 3), np.uint8)
    assert_same(pixlane.Image(rgb[..., ::-1], format="bgr24"), rgb)
    yuv = pixlane.convert(rgb, format="yuv420p", channel_axis=-1)
    assert (yuv.shape, yuv.format, yuv.range, yuv.matrix) == (
        rgb.shape,
        "yuv420p",
        "limited",
        "bt601",
    )
    assert [plane.shape for plane in yuv.planes()] == [(6, 8), (3, 4), (3, 4)]
    expected = binding.run(rgb, "convert:format=yuv420p", "convert:format=rgb24", color=True)
    assert_same(yuv, expected)
    assert_same(pickle.loads(pickle.dumps(yuv)), expected)
    with pytest.raises(ValueError, match="without a copy"):
        np.asarray(yuv, copy=False)
    as_planes = pixlane.Image(yuv.planes(), format="yuvj420p", matrix="bt709")
    for given in (yuv, yuv.to(None)):
        renamed = pixlane.Image(given, range="full", matrix="bt709", pixel_size=0.5)
        assert (renamed.format, renamed.device) == ("yuv420p", given.device)
        assert_same(renamed, np.asarray(as_planes))
    assert not np.array_equal(as_planes, expected)


def test_true_counts_as_one_whatever_its_byte():
    mask = np.array([[0, 255, 2], [1, 0, 255]], np.uint8).view(bool)
    assert pixlane.statistics(mask)["sum"] == [4]
    assert_same(pixlane.multiply(np.full((2, 3), 7, np.uint16), mask), mask * np.uint16(7))
    assert mask.view(np.uint8).max() == 255


def test_axes_keep_their_pixel_sizes_when_one_becomes_channels():
    stack = pixlane.Image(np.ones((6, 20, 30), bool), pixel_size=(2, 0.5, 0.25))
    split = [pixlane.Image(stack, channel_axis=axis) for axis in range(3)]
    assert [each.pixel_size for each in split] == [(0.5, 0.25), (2, 0.25), (2, 0.5)]
    assert pixlane.Image(split[1], channel_axis=None).pixel_size == (2, 0, 0.25)


def test_channels_that_are_each_in_colour_survive_pickling(rng):
    masks = pixlane.Image(rng.random((2, 9, 8)) < 0.3, channel_axis=0, pixel_size=0.5)
    colored = pixlane.colorize(pixlane.label(masks))
    copy = pickle.loads(pickle.dumps(colored))
    assert (copy.channel_axis, copy.pixel_size) == (0, (0.5, 0.5))
    assert_same(copy, np.asarray(colored))


def test_running_out_of_memory_can_be_sent_from_a_dask_worker():
    """tblib makes it by the first of its bases that has a __new__ of its own."""
    assert isinstance(MemoryError.__new__(pixlane.OutOfMemoryError), pixlane.Error)
