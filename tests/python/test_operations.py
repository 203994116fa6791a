"""The functions that are made from the table of operations."""

import inspect
import io
import json
import pickle
import re
import runpy
from decimal import Decimal
from fractions import Fraction

import binding
import numpy as np
import PIL.Image
import pixlane
import pytest
from scipy import ndimage
from skimage import measure


def as_python(text, option):
    """A value of a step, written out by rules that are not the package's."""
    if option["type"] in ("choice", "text"):
        return text
    numbers = [float(number) for number in text.split("x")]
    if len(numbers) == 1:
        return numbers[0]
    if option["name"] == "matrix":
        (a, b, c), (d, e, f) = np.reshape(numbers, (2, 3))
        return [[e, d, f], [b, a, c]]
    if option["type"] != "axes":
        return numbers
    return [{"size": None}.get(option["name"], 0), *numbers[::-1]][-3:]


def test_every_operation_equals_its_step(command, rng):
    operations = json.loads(command("ops", "--json").stdout)
    assert len(operations) > 60
    stack = (ndimage.gaussian_filter(rng.random((8, 32, 32)), 1.5) > 0.5) * np.uint8(200)
    for operation in operations:
        name, _, items = operation["example"].partition(":")
        declared = {option["name"]: option for option in operation["options"]}
        options, step = {}, operation["example"].replace("seeds.tif", "@input")
        for key, text in (
            item.split("=") for item in step.partition(":")[2].split(",") if "=" in item
        ):
            value = (
                text if key == "type" else stack if "@" in text else as_python(text, declared[key])
            )
            if key == "size":
                value[0] = len(stack)
            options[{"with": "with_", "is": "is_"}.get(key, key.replace("-", "_"))] = value
        values = [float(items)] if items and "=" not in items else []
        function = getattr(pixlane, name.replace("-", "_") + "_" * (name in ("and", "or", "not")))
        result, expected = function(stack, *values, **options), binding.run(stack, step)
        if isinstance(expected, dict):
            assert list(result) == list(expected), step
            np.testing.assert_equal(result, expected, step)
        else:
            expected = expected.view(bool) if result.kind == "mask" else expected
            np.testing.assert_array_equal(result, expected, step, strict=True)
            of_mask = function(stack > 0, *values, **options)
            assert of_mask.dtype != bool or np.asarray(of_mask).view(np.uint8).max() <= 1, step


def test_tuples_are_in_array_order_as_in_scipy(rng):
    a = rng.random((12, 20, 30), np.float32)
    expected = ndimage.gaussian_filter(a, (0.5, 1, 2), mode="nearest")
    np.testing.assert_allclose(pixlane.gaussian(a, sigma=(0.5, 1, 2)), expected, atol=1e-6)
    np.testing.assert_array_equal(pixlane.crop(a, (2, 3, 5), origin=(1, 2, 3)), a[1:3, 2:5, 3:8])
    for axis in (0, 1, -1):
        np.testing.assert_array_equal(pixlane.flip(a, axis), np.flip(a, axis))
        np.testing.assert_array_equal(pixlane.project(a, axis=axis), a.max(axis), strict=True)
    assert pixlane.crop(a, (1, 20, 30)).shape == (1, 20, 30)


def test_a_matrix_is_in_array_order(rng):
    a = rng.random((12, 20, 30), np.float32)
    matrix = np.array([[1, 0.1, 0, 1], [0, 1.2, 0.3, -2], [0.2, 0, 0.9, 3], [0, 0, 0, 1]])
    expected = ndimage.affine_transform(a, np.linalg.inv(matrix), order=1, mode="grid-constant")
    np.testing.assert_allclose(pixlane.affine(a, matrix), expected, atol=1e-4)


@pytest.mark.parametrize(
    "two",
    [
        2.0,
        np.uint8(2),
        np.int64(2),
        np.float16(2),
        np.array(2.0),
        Fraction(2),
        Decimal(2),
        [2, 2.0],
    ],
)
def test_any_number_will_do(rng, two):
    a = rng.random((20, 30), np.float32)
    np.testing.assert_array_equal(pixlane.median(a, two), pixlane.median(a, 2))
    np.testing.assert_array_equal(pixlane.gaussian(a, np.full(2, 2)), pixlane.gaussian(a, two))


def test_small_and_large_numbers_keep_their_value():
    ones = np.ones((2, 2), np.float32)
    for number in (1e-30, -3e25, 0.1, True, np.bool_(True)):
        assert pixlane.multiply(ones, number)[0, 0] == np.float32(number)


@pytest.mark.parametrize("given", ["u16", "uint16", np.uint16, np.dtype("u2")])
def test_a_type_is_named_our_way_or_numpys(given):
    assert pixlane.gaussian(np.ones((5, 5), np.uint8), 1, type=given).dtype == np.uint16


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda a: pixlane.gaussian(a), TypeError, r"gaussian\(\) needs sigma"),
        (lambda a: pixlane.gaussian(a, sigma=1, sigmas=2), TypeError, "no option 'sigmas'"),
        (lambda a: pixlane.gaussian(a, 1, 2), TypeError, "too many values"),
        (lambda a: pixlane.gaussian(a, 1, sigma=2), TypeError, "too many values"),
        (lambda a: pixlane.gaussian(a, "2,type=u8"), TypeError, "sigma is a number or a tuple"),
        (lambda a: pixlane.gaussian(a, 1j), TypeError, "sigma takes numbers"),
        (lambda a: pixlane.gaussian(a, (1, 2, 3)), ValueError, r"one for each of \(y, x\)"),
        (lambda a: pixlane.gaussian(a, -1), ValueError, "sigma is from 0 to 500"),
        (lambda a: pixlane.gaussian(a, float("nan")), ValueError, "sigma must be finite"),
        (lambda a: pixlane.add(a, float("inf")), ValueError, "with_ must be finite"),
        (lambda a: pixlane.gaussian(a, 1, type=np.float64), ValueError, "type is one of uint8"),
        (lambda a: pixlane.median(a, 1.5), ValueError, "radius takes whole numbers"),
        (lambda a: pixlane.median(a, shape="box,radius=9"), ValueError, "shape is box or sphere"),
        (lambda a: pixlane.flip(a, 2), ValueError, "has no axis 2"),
        (lambda a: pixlane.add(a, a[1:]), ValueError, "6x5"),
        (lambda a: pixlane.measure(a), ValueError, "labels"),
        (lambda a: pixlane.gaussian(a, 1, device="no such card"), RuntimeError, "no such card"),
        (lambda a: pixlane.gaussian(a, 1, dtype="u8"), TypeError, "it is type="),
        (lambda a: pixlane.apply(a, "flip", images={"typo": a}), ValueError, "no step names"),
        (lambda a: pixlane.apply(a, "gausian:2"), ValueError, "did you mean 'gaussian'"),
        (
            lambda a: pixlane.label(np.dstack([a] * 3), channel_axis=2),
            ValueError,
            r'Image.channel\(\), or use convert\(image, format="gray"\)',
        ),
    ],
)
def test_a_wrong_call_says_what_is_wrong(call, error, words):
    with pytest.raises(error, match=words) as caught:
        call(np.ones((5, 6), np.float32))
    assert isinstance(caught.value, pixlane.Error) or error is TypeError
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_measurements_make_a_data_frame_as_regionprops_does(rng):
    pandas = pytest.importorskip("pandas")
    a = ndimage.gaussian_filter(rng.random((90, 120), np.float32), 3)
    labels = pixlane.voronoi_otsu(a, spot_sigma=3)
    table = pandas.DataFrame(pixlane.measure(labels, intensity=a))
    theirs = measure.regionprops_table(np.asarray(labels), a, ["label", "area", "intensity_mean"])
    assert len(table) > 5
    for name, column in theirs.items():
        np.testing.assert_allclose(table[name], column, rtol=1e-6)
    empty = pandas.DataFrame(pixlane.measure(np.zeros((4, 5), np.uint32)))
    assert len(empty) == 0 and "area" in empty


def test_a_table_keeps_its_values_while_later_ones_use_dropped_memory(rng):
    held = []
    for count in (40_000, 41_000, 40_500, 300, 41_000):
        labels = rng.permutation(np.arange(60_000, dtype=np.uint32) % count + 1).reshape(200, 300)
        pixlane.measure(pixlane.Image(labels[::-1] * np.uint32(1), kind="labels"))
        held.append((pixlane.measure(pixlane.Image(labels, kind="labels")), labels))
    for table, labels in held:
        areas = np.bincount(labels.ravel())[1:]
        rows = np.bincount(labels.ravel(), np.arange(labels.size) // 300)[1:]
        np.testing.assert_array_equal([table["area"], table["centroid_y"]], [areas, rows / areas])


def test_separate_channels_share_an_operand_or_pair_up(rng):
    a = rng.integers(0, 100, (3, 8, 9), np.uint8)
    np.testing.assert_array_equal(pixlane.add(a, a[0], channel_axis=0), a + a[0])
    np.testing.assert_array_equal(pixlane.add(a, a, channel_axis=0), a + a)
    np.testing.assert_array_equal(pixlane.apply(a, "add:@c1", channel_axis=0), a + a[1])
    table = pixlane.statistics(a, channel_axis=0)
    np.testing.assert_array_equal([table["channel"], table["sum"]], [[0, 1, 2], a.sum((1, 2))])
    with pytest.raises(ValueError, match="2 separate channels, and the image has 3"):
        pixlane.add(a, a[:2], channel_axis=0)
    gray = pixlane.convert(a, format="gray", channel_axis=0)
    np.testing.assert_array_equal(gray, pixlane.convert(a.T, format="gray", channel_axis=2)[:].T)


def test_a_chain_equals_its_steps_one_by_one_under_any_limit(rng):
    a = rng.random((300, 400), np.float32)
    expected = pixlane.measure(pixlane.label(pixlane.threshold(pixlane.gaussian(a, 2), "otsu")), a)
    steps = "gaussian:2", "threshold", "label", "measure:intensity=raw"
    for device in (None, pixlane.Device(memory_limit="300K")):
        np.testing.assert_equal(
            pixlane.apply(a, *steps, images={"raw": a}, device=device), expected
        )
    with pytest.raises(MemoryError, match="need at least"):
        pixlane.opening(a, 30, device=pixlane.Device(memory_limit="4K"))


def test_functions_describe_themselves():
    assert str(inspect.signature(pixlane.median)).startswith(
        "(image, radius=1, shape='box', *, type"
    )
    assert "The middle value of a window" in pixlane.median.__doc__
    assert pickle.loads(pickle.dumps(pixlane.top_hat)) is pixlane.top_hat
    for name in set(pixlane.__all__) - {"DeviceLike", "ImageLike", "Kind", "Table"}:
        assert getattr(pixlane, name).__doc__, name
        assert not re.search(r"--\w|@\w", getattr(pixlane, name).__doc__), name


def test_the_stubs_are_current():
    pytest.importorskip("ruff")
    for path, text in runpy.run_path(binding.ROOT / "tools/python_stubs.py")["stubs"]().items():
        stub = (binding.BUILD / "package/pixlane" / path).read_text(encoding="utf-8")
        assert stub == text, "run ./dev docs"


def shown(image):
    return np.asarray(PIL.Image.open(io.BytesIO(image._repr_jpeg_())), int)


def test_a_notebook_gets_a_picture_that_is_not_black():
    dim = np.zeros((3, 40, 60), np.uint16)
    dim[1, :, 30:] = 9
    for image in (pixlane.Image(dim), pixlane.Image(dim > 0), pixlane.label(dim)):
        picture = shown(image)
        assert picture.shape == (40, 60, 3)
        assert picture[:, :20].max() < 5 and picture[:, 40:].max(2).min() > 150
    assert shown(pixlane.Image(dim, channel_axis=0)).shape == (40, 180, 3)
    assert shown(pixlane.Image(np.zeros((100, 4096), np.float32))).shape == (25, 1024, 3)
    red = np.full((16, 16, 3), (200, 0, 0), np.uint8)
    assert abs(shown(pixlane.Image(red, channel_axis=-1)) - red).max() < 3
