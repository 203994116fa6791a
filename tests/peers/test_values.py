"""The steps on values, against NumPy, scikit-image and Python's exact numbers."""

import itertools
import math
import statistics
from fractions import Fraction

import numpy as np
import pytest
import skimage
from binding import KINDS, TYPES, Error, describe, run
from numpy.testing import assert_allclose, assert_array_equal

SHAPE = (2, 7, 277)
INTEGERS = [name for name in TYPES if name != "f32"]
COMPARISONS = {
    "greater": np.greater,
    "less": np.less,
    "equal": np.equal,
    "greater-or-equal": np.greater_equal,
    "less-or-equal": np.less_equal,
    "not-equal": np.not_equal,
}
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def ends_of(name):
    return (0, 1) if name == "f32" else (np.iinfo(TYPES[name]).min, np.iinfo(TYPES[name]).max)


def cast(values, name):
    """Of float64, which holds every sample."""
    if name == "f32":
        return values.astype(np.float32)
    return np.clip(np.rint(np.nan_to_num(values)), *ends_of(name)).astype(TYPES[name])


def samples(rng, name, shape=SHAPE):
    """Of every magnitude, and often beside the ends of some type."""
    spread = rng.choice([-1, 1, 1], shape) * 2 ** rng.uniform(-3, 33, shape)
    ends = [0, 0, 255, 65535, -32768, 32767, 2**24, 2**31, -(2**31), 2**32, np.inf, -np.inf, np.nan]
    edges = rng.choice(ends, shape) + rng.integers(-4, 5, shape) / 2
    if name != "f32":
        low, high = ends_of(name)
        spread = np.where(np.abs(spread) > high, rng.integers(low, high, shape), spread)
    return cast(np.where(rng.random(shape) < 0.4, edges, spread), name)


def wide(array):
    return array.astype(np.float64)


def run_with(first, step, second):
    """The step may name the second image as "b"."""
    return run(first, step, images={"b": second} if ":b," in f"{step}," else {})


def same(got, expected):
    assert got.dtype == expected.dtype
    assert_array_equal(got, expected)


def ulps(got, exact):
    finite = np.isfinite(exact.astype(np.float32)) & (np.abs(exact) > 2e-38)
    assert_allclose(got[~finite], exact[~finite].astype(np.float32), rtol=0, atol=2e-38)
    unit = 2.0 ** (np.frexp(exact[finite])[1] - 24)
    return np.max(np.abs(got[finite] - exact[finite]) / unit, initial=0)


@pytest.mark.parametrize("name", TYPES)
def test_casts_keep_values(rng, name):
    image = samples(rng, name)
    for to in TYPES:
        same(run(image, f"convert:type={to}"), cast(wide(image), to))
        same(run(image, f"absolute:type={to}"), cast(np.abs(wide(image)), to))
        limited = np.clip(wide(image), -70.25, 2**24 + 3)
        got = run(image, f"clamp:min=-70.25,max={2**24 + 3},type={to}")
        same(got, cast(limited, to))


@pytest.mark.parametrize("name", INTEGERS)
def test_integer_arithmetic_is_exact(rng, name):
    first = samples(rng, name)
    a = first.astype(object)
    for other, to in itertools.product(INTEGERS, INTEGERS):
        second = samples(rng, other)
        b = second.astype(object)
        expected = {
            "add:b": a + b,
            "subtract:b": a - b,
            "multiply:b": a * b,
            "add:b,weights=1001x-1000": 1001 * a - 1000 * b,
            "add:4000000001": a + 4000000001,
            "subtract:7": a - 7,
            "multiply:-3": a * -3,
            "multiply:1000000001": a * 1000000001,
        }
        for step, exact in expected.items():
            same(run_with(first, f"{step},type={to}", second), cast(wide(exact), to))
        got = run_with(first, "subtract:b,type=f32", second)
        same(got, cast(wide(a - b), "f32"))


@pytest.mark.parametrize("name", TYPES)
def test_other_arithmetic_is_float32(rng, name):
    first, second = samples(rng, name), samples(rng, "f32")
    a = first.astype(np.float32)
    expected = {
        "add:b": a + second,
        "subtract:b": a - second,
        "multiply:b": a * second,
        "divide:b": a / second,
        "add:b,weights=0.3x-0.5": a * np.float32(0.3) - second / 2,
        "add:0.3": a + np.float32(0.3),
        "multiply:0.3": a * np.float32(0.3),
        "divide:7": a / 7,
        "divide:0": a / 0,
    }
    for step, floats in expected.items():
        same(run_with(first, step, second), cast(wide(floats), name))
        same(run_with(first, f"{step},type=f32", second), floats)


@pytest.mark.parametrize("name", TYPES)
def test_choices_and_comparisons_are_exact(rng, name):
    first = samples(rng, name)
    a = wide(first)
    for other in TYPES:
        second = np.where(rng.random(SHAPE) < 0.3, cast(a, other), samples(rng, other))
        b = wide(second)
        same(run_with(first, "mask:b", second), cast(np.where(b != 0, a, 0), name))
        kept = b if name == "f32" else np.where(np.isnan(b), 0, b)
        same(run_with(first, "minimum-with:b", second), cast(np.minimum(a, kept), name))
        same(run_with(first, "maximum-with:b", second), cast(np.maximum(a, kept), name))
        for word, function in COMPARISONS.items():
            same(run_with(first, f"compare:b,is={word}", second), function(a, b).view(np.uint8))
    for number in [0, 0.5, -1, 255, 255.5, 65535, -32768, 2**24 + 1, 2**32 - 1, 2**32, -1e20]:
        held = float(np.float32(number)) if name == "f32" else number
        same(run(first, f"minimum-with:{number}"), cast(np.minimum(a, held), name))
        same(run(first, f"maximum-with:{number}"), cast(np.maximum(a, held), name))
        same(run(first, f"mask:{number}"), first if number else np.zeros_like(first))
        for word, function in COMPARISONS.items():
            same(run(first, f"compare:{number},is={word}"), function(a, held).view(np.uint8))


def any_floats(rng, shape):
    floats = rng.integers(0, 2**32, shape, np.uint32).view(np.float32)
    floats.flat[:7] = [0, -0.0, 1, -1, np.inf, -np.inf, np.nan]
    return np.where(np.abs(floats) < np.finfo(np.float32).tiny, floats * 0, floats)


def test_division_and_roots_are_correctly_rounded(rng, effort):
    a, b = any_floats(rng, (2, effort(500), 1000))
    a[-1, :49], b[-1, :49] = np.repeat(a[0, :7], 7), np.tile(a[0, :7], 7)
    quotient = a / b
    quotient[np.abs(quotient) < np.finfo(np.float32).tiny] = 0
    same(run_with(a, "divide:b", b), quotient)
    same(run(a, "power:0.5"), np.sqrt(a))


def test_logs_and_powers_are_as_near_as_documented(rng, effort):
    shape = (effort(50), 1000)
    image = np.vstack([any_floats(rng, shape), rng.uniform(-2, 2, shape).astype(np.float32)])
    assert ulps(run(image, "log"), np.log(wide(image))) < 1
    for exponent in [0, 1, 2, 3, -1, -2, -0.5, 1 / 2.2, 2.4, 31.5, -32, 201, -250.5, 1e30]:
        exact = wide(image) ** float(np.float32(exponent))
        assert ulps(run(image, f"power:{exponent}"), exact) < (1 if abs(exponent) <= 32 else 3)
    whole = np.arange(256, dtype=np.uint8)[None]
    same(run(whole, "power:3,type=u32"), whole.astype(np.uint32) ** 3)


@pytest.mark.parametrize("name", TYPES)
def test_invert(rng, name):
    image = samples(rng, name)
    same(run(image, "invert"), skimage.util.invert(image))
    same(run(image, "invert", kind="mask"), (image == 0).astype(image.dtype))


@pytest.mark.parametrize("name", TYPES)
def test_rescale(rng, name):
    base = {"u32": 4e9, "i32": -2e9, "i16": -900}.get(name, 9)
    image = cast(base + rng.gamma(2, 10, SHAPE) * (1 if name == "u8" else 100), name)
    values = wide(image)
    ranges = {
        "": (values.min(), values.max()),
        f"min={base + 20},": (base + 20, values.max()),
        f"max={base + 50},": (values.min(), base + 50),
        f"min={base - 3.5},max={base + 70},": (base - 3.5, base + 70),
        "percentile=2,": np.percentile(values, [2, 98]),
        "percentile=0.1x70,": np.percentile(values, [0.1, 70]),
    }
    for (options, ends), to in itertools.product(ranges.items(), TYPES):
        low, high = map(float, ends_of(to))
        exact = skimage.exposure.rescale_intensity(values, tuple(ends), (low, high))
        got = run(image, f"rescale:{options}type={to}")
        assert got.dtype == TYPES[to]
        # Five roundings to float32, and perhaps one to an integer.
        assert_allclose(got, exact, rtol=0, atol=(high - low) * 5 * 2**-24 + (to != "f32") / 2)
        assert got.max() == high


def test_rescale_of_awkward_images():
    flat = np.full((3, 5), 7, np.uint16)
    same(run(flat, "rescale"), flat * 0)
    flat[0, 0] = 8
    same(run(flat, "rescale:percentile=20"), (flat - 7) * 65535)
    huge = np.array([[-3e38, 0, 3e38, np.inf, -np.inf, np.nan]], np.float32)
    same(run(huge, "rescale"), np.array([[0, 0.5, 1, 1, 0, np.nan]], np.float32))
    same(run(huge[:, 3:], "rescale:type=u8"), np.array([[255, 0, 0]], np.uint8))
    color = np.array([[[0, 10, 100], [5, 20, 200]]], np.uint8)
    same(run(color, "rescale", color=True), np.array([[[0] * 3, [255] * 3]], np.uint8))


@pytest.mark.parametrize("name", TYPES)
def test_formats_map_whole_ranges(rng, name):
    image = samples(rng, name) if name != "f32" else rng.uniform(-1, 2, SHAPE).astype(np.float32)
    low, high = ends_of(name)
    formats = ["gray", "gray16le", "grays16le", "gray32le", "grays32le", "grayf32le"]
    for to, format_name in zip(TYPES, formats, strict=True):
        start, end = ends_of(to)
        got = run(image, f"convert:{format_name}")
        if to == name:
            same(got, image)
        elif "f32" in (to, name):
            exact = np.clip((wide(image) - low) / (high - low), 0, 1) * (end - start) + start
            assert_allclose(got, exact, rtol=0, atol=(end - start) * 2**-23 + (to != "f32") / 2)
        else:
            doubled = 2 * (image.astype(object) - low) * (end - start) + high - low
            same(got, (doubled // (2 * (high - low)) + start).astype(TYPES[to]))


def test_gray_from_floats(rng):
    image = rng.random((9, 40, 4), np.float32)
    got = run(image, "convert:yaf32le,matrix=bt709", color=True)
    assert_allclose(got[..., 0], wide(image[..., :3]) @ [0.2126, 0.7152, 0.0722], rtol=4 * 2**-24)
    same(got[..., 1], image[..., 3])
    opaque = run(image[..., 0], "convert:rgbaf32")
    same(opaque, np.dstack([image[..., 0]] * 3 + [np.ones((9, 40), np.float32)]))


@pytest.mark.parametrize("name", TYPES)
def test_statistics(rng, name):
    top = 4e4 if name == "f32" else ends_of(name)[1] - 20
    percents = [0, 0.01, 25, 50, 99.5, 100]
    for image in [samples(rng, name), cast(rng.normal(top, 3, SHAPE), name)]:
        table = run(image, "statistics:" + "x".join(map(str, percents)))
        values = wide(image[np.isfinite(image)])
        exact = [Fraction(value) for value in values]
        assert (table["count"], table["min"], table["max"]) == (len(exact), min(exact), max(exact))
        assert_allclose(table["sum"], math.fsum(values), rtol=0 if name in INTEGERS else 1e-15)
        assert_allclose(table["mean"], float(statistics.mean(exact)), rtol=1e-15)
        assert_allclose(table["variance"], float(statistics.pvariance(exact)), rtol=1e-15)
        assert_allclose(table["std"], values.std(), rtol=1e-12)
        got = [table[f"p{percent}"][0] for percent in percents]
        assert_allclose(got, np.percentile(values, percents), rtol=1e-14)


def test_statistics_of_colour_and_of_nothing(rng):
    image = rng.integers(0, 256, (5, 9, 3), np.uint8)
    table = run(image, "statistics", color=True)
    assert_array_equal(table["component"], [0, 1, 2])
    assert_array_equal(table["sum"], image.sum((0, 1)))
    table = run(np.array([[np.nan, np.inf]], np.float32), "statistics:50")
    assert (table.pop("count"), table.pop("sum")) == (0, 0)
    assert np.isnan(list(table.values())).all()


@pytest.mark.parametrize("name", INTEGERS)
def test_histogram_of_integers(rng, name):
    image = samples(rng, name)
    low, high = ends_of(name)
    for bins, top in itertools.product([2, 256, 1025, 4096, 4097, 65536], [200, 2**23 - 1, high]):
        span = top - low
        if span > 2**32 - 1:
            continue
        # Some samples sit on either side of an edge.
        edges = low + (2 * rng.integers(0, bins - 1, 200) + 1) * span // (2 * (bins - 1))
        image[0, 0, :200] = np.minimum(edges + rng.integers(0, 2, 200), high)
        above = image[wide(image) <= top].astype(np.int64) - low
        expected = np.bincount((2 * above * (bins - 1) + span) // (2 * span), minlength=bins)
        table = run(image, f"histogram:{bins},min={low},max={top}")
        assert_array_equal(table["count"], expected)
        assert_allclose(table["value"], np.linspace(low, top, bins), rtol=0, atol=span * 1e-15)


@pytest.mark.parametrize("name", TYPES)
def test_histogram_with_one_end(name):
    image = np.array([[10, 12, 12, 20]], TYPES[name])
    expected = {
        "min=12": ([12, 16, 20], [2, 0, 1]),
        "max=12": ([10, 11, 12], [1, 0, 2]),
        "min=20": ([20, 20, 20], [1, 0, 0]),
        "min=300": ([300, 300, 300], [0, 0, 0]),
        "max=4": ([4, 4, 4], [0, 0, 0]),
    }
    for option, (values, counts) in expected.items():
        table = run(image, f"histogram:3,{option}")
        assert (list(table["value"]), list(table["count"])) == (values, counts)


def test_histogram_of_floats(rng):
    centres = np.linspace(-3, 5, 33)
    image = (rng.choice(centres[1:-1], SHAPE) + rng.uniform(-0.12, 0.12, SHAPE)).astype(np.float32)
    image.flat[:5] = [-3, 5, np.nan, np.inf, -np.inf]
    expected = np.histogram(image[np.isfinite(image)], 33, (-3.125, 5.125))[0]
    for scale in [1, 2.0**125, 2.0**-100]:
        table = run(image * np.float32(scale), "histogram:33")
        assert_array_equal(table["count"], expected)
        assert_array_equal(table["value"], centres * scale)
    assert_array_equal(run(np.ones((4, 4), np.float32), "histogram:3")["count"], [16, 0, 0])


def test_kinds():
    labels = np.ones((4, 4), np.uint32)
    steps = {"mask:@input": "labels", "convert:type=u16": "labels", "compare:0": "mask"}
    for step, kind in {**steps, "add:1": "intensity", "convert:type=f32": "intensity"}.items():
        assert KINDS[describe(labels, step, kind="labels").kind] == kind
    same(run(np.array([[True, False]]), "convert:gray"), np.array([[255, 0]], np.uint8))


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("add:b", "crop or resize"),
        ("add:1,weights=2", "'weights' takes two"),
        ("clamp", "'min', 'max' or both"),
        ("clamp:min=2,max=1", "'min' is above 'max'"),
        ("rescale:min=1,percentile=2", "not both"),
        ("rescale:percentile=90x10", "a lower and a higher"),
        ("statistics:5x5", "5 twice"),
        ("histogram:min=0.5", "'min' is a whole number"),
        ("convert", "give 'type'"),
        ("convert:nv13", "did you mean"),
        ("convert:nv12", "a stack cannot be nv12"),
        ("convert:bgr24,type=f32", "leave out 'type'"),
        ("convert:rgb24,range=limited", "'range' is for a YUV format"),
        ("convert:rgb24,matrix=bt709", "'matrix' is for"),
    ],
)
def test_refusals(step, words):
    stack = np.zeros((2, 4, 4), np.uint8)
    with pytest.raises(Error, match=words):
        run_with(stack, step, stack[:, :3])
