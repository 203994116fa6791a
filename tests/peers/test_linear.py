"""Linear filters against SciPy and NumPy, in double precision or exact integers.

Shapes and per-axis values here are NumPy's, with x last.
"""

import numpy as np
import pytest
from binding import TYPES, run
from scipy import ndimage, signal

EPSILON = 2.0**-24
SHAPES = [(67, 150), (9, 21, 37), (1, 300), (70, 1), (12, 1, 19), (1, 1)]


def noise(rng, shape, name):
    if name == "f32":
        return rng.uniform(-1000, 1000, shape).astype(np.float32)
    limits = np.iinfo(TYPES[name])
    return rng.integers(limits.min, limits.max, shape, TYPES[name], endpoint=True)


def largest(image):
    return np.abs(image.astype(float)).max()


def by_axis(values):
    return "x".join(map(str, values[::-1]))


def assert_near(got, expected, error, dtype=np.float32):
    """Integers may also be half a step away."""
    assert (got.dtype, got.shape) == (dtype, expected.shape)
    excess = np.abs(got - expected) - error - (0 if dtype == np.float32 else 0.5)
    assert excess.max() <= 0, f"at {np.unravel_index(excess.argmax(), excess.shape)}"


def blur(image, sigma):
    """With its error as floats: a rounding for the sample and the weight, and one for each tap."""
    sigma = np.broadcast_to(sigma, image.ndim)
    radius = [int(4 * each) for each in sigma]
    exact = ndimage.gaussian_filter(image.astype(float), sigma, mode="nearest", radius=radius)
    return exact, largest(image) * EPSILON * sum(3 + np.sqrt(each) for each in radius)


@pytest.mark.parametrize("name", TYPES)
def test_gaussian(name, rng):
    for shape in SHAPES:
        image = noise(rng, shape, name)
        for sigma in [0.2, 0.7, 2, 4.3, 8, 9, 33, rng.choice([0, 1.2, 5, 12], len(shape))]:
            text = by_axis(np.broadcast_to(sigma, len(shape)))
            expected, error = blur(image, sigma)
            assert_near(run(image, f"gaussian:{text}"), expected, error, image.dtype)
            assert_near(run(image, f"gaussian:{text},type=f32"), expected, error)


def test_the_widest_gaussian(rng):
    for shape in [(3, 2500), (2500, 3)]:
        image = noise(rng, shape, "u16")
        assert_near(run(image, "gaussian:500,type=f32"), *blur(image, 500))


def test_gaussian_of_colour_is_by_channel(rng):
    image = noise(rng, (40, 50, 3), "u8")
    assert_near(run(image, "gaussian:2", color=True), *blur(image, (2, 2, 0)), np.uint8)


@pytest.mark.parametrize("name", ["u8", "u16", "f32"])
def test_what_is_built_on_the_gaussian(name, rng):
    for shape in SHAPES[:2]:
        image = rng.uniform(100, 255, shape).astype(TYPES[name])
        (fine, fine_error), (coarse, error) = blur(image, 1), blur(image, 3)
        got = run(image, "difference-of-gaussians:sigma1=1,sigma2=3")
        assert_near(got, fine - coarse, fine_error + error)
        assert_near(run(image, "subtract-background:3"), image - coarse, error)
        assert_near(run(image, "divide-background:3"), image / coarse, error * 255 / 100**2)


def footprint(radius, shape):
    offsets = np.ogrid[tuple(slice(-each, each + 1) for each in radius)]
    whole = int(np.prod([max(each, 1) ** 2 for each in radius]))
    distance = sum(d**2 * (whole // max(r, 1) ** 2) for d, r in zip(offsets, radius, strict=True))
    return (distance <= whole) | (shape == "box")


def window_sums(image, radius, shape):
    """Exact sums of integers and of their squares, as Python's integers, and the window's count."""
    radius = [each * (side > 1) for each, side in zip(radius, image.shape, strict=True)]
    window = footprint(radius, shape)
    padded = np.pad(image.astype(np.int64), [(each, each) for each in radius], "edge")

    def total(values):
        """By FFT, in digits that are small enough for it to be exact."""
        result = 0
        for shift in range(0, 64, 16):
            digit = values >> shift if shift == 48 else values >> shift & 0xFFFF
            if digit.any():
                sums = signal.fftconvolve(digit.astype(float), window.astype(float), "valid")
                result = result + np.rint(sums).astype(np.int64).astype(object) * 2**shift
        return result + np.zeros(image.shape, object)

    return total(padded), total(np.abs(padded).astype(np.uint64) ** 2), int(window.sum())


# Around the limits of each method and each kind of sum.
WINDOWS = [
    *[((50, 70), (r, r), "box") for r in (0, 1, 7, 8, 10, 11, 24, 25, 38, 39, 127, 128)],
    *[((50, 70), radius, "box") for radius in [(0, 60), (60, 0), (3, 45), (45, 3)]],
    *[((40, 45), radius, "sphere") for radius in [(1, 1), (5, 5), (3, 17), (25, 2), (160, 150)]],
    *[((18, 9, 21), r, "box") for r in [(1, 1, 1), (3, 3, 3), (4, 4, 4), (2, 9, 30), (41, 20, 9)]],
    *[((8, 9, 21), radius, "sphere") for radius in [(1, 1, 1), (5, 5, 5), (2, 0, 6), (3, 7, 0)]],
    *[(size, (30, 30), shape) for size in [(1, 90), (90, 1)] for shape in ("box", "sphere")],
]


@pytest.mark.parametrize("name", TYPES)
def test_means_and_variances(name, rng):
    for size, radius, shape in WINDOWS:
        # The floats have all 24 bits, and are whole numbers only so that the reference is exact.
        is_float = name == "f32"
        image = noise(rng, size, "i32") >> 7 if is_float else noise(rng, size, name)
        sums, squares, count = window_sums(image, radius, shape)
        image = image.astype(TYPES[name])
        options = f"radius={by_axis(radius)},shape={shape}"
        mean = (sums / count).astype(float)
        roundings = 4 + 2 * np.sqrt(count if shape == "sphere" else 2 * sum(radius)) ** 0.75
        if is_float:
            assert_near(run(image, f"mean:{options}"), mean, largest(image) * EPSILON * roundings)
        else:
            nearest = ((2 * sums + count) // (2 * count)).astype(image.dtype)
            np.testing.assert_array_equal(run(image, f"mean:{options}"), nearest, strict=True)
            assert_near(run(image, f"mean:{options},type=f32"), mean, 2 * EPSILON * np.abs(mean))
        variance = ((squares * count - sums * sums) / count**2).astype(float)
        is_exact = image.itemsize < 4 and count * (256**image.itemsize - 1) < 2**32
        error = EPSILON * (4 if is_exact else 2 * roundings)
        assert_near(run(image, f"variance:{options}"), variance, error * variance)
        deviation = np.sqrt(variance)
        assert_near(run(image, f"standard-deviation:{options}"), deviation, error * deviation)


def box_sums(values, radius):
    """Exact for Python's integers, and quick however long the window."""
    for axis, reach in enumerate(radius):
        side = values.shape[axis]
        padded = values.take(np.arange(-reach - 1, side + reach), axis, mode="clip")
        running = padded.cumsum(axis)
        values = running.take(np.arange(-side, 0), axis) - running.take(np.arange(side), axis)
    return values


# Each length of a core's last block, each depth of blocks, and each pass that a sum can outgrow.
LONG_BOXES = [
    *[((3, 150), (1, r)) for r in range(30, 50)],
    *[((1400, 3), (r, 1)) for r in (135, 136, 143, 144, 519, 520, 527, 528, 647, 648, 4000)],
    ((30, 1500), (2100, 2100)),
    ((6, 7, 20), (130, 130, 2)),
    ((300, 3, 4), (700, 2, 40)),
]


@pytest.mark.parametrize("name", TYPES)
def test_long_boxes(name, rng):
    for size, radius in LONG_BOXES:
        whole = noise(rng, size, "i32") >> 7 if name == "f32" else noise(rng, size, name)
        image, exact = whole.astype(TYPES[name]), whole.astype(object)
        sums, squares = box_sums(exact, radius), box_sums(exact * exact, radius)
        count = int(np.prod(2 * np.array(radius) + 1))
        error = EPSILON * (4 + 2 * np.sqrt(2 * sum(radius)) ** 0.75)
        got = run(image, f"mean:{by_axis(radius)}")
        if name == "f32":
            assert_near(got, (sums / count).astype(float), largest(image) * error)
        else:
            nearest = ((2 * sums + count) // (2 * count)).astype(image.dtype)
            np.testing.assert_array_equal(got, nearest, strict=True)
        variance = ((squares * count - sums * sums) / count**2).astype(float)
        assert_near(run(image, f"variance:{by_axis(radius)}"), variance, 2 * error * variance)


def test_means_are_scipys(rng):
    image = noise(rng, (9, 21, 37), "u16")
    got = run(image, "mean:radius=3x2x1,type=f32")
    expected = ndimage.uniform_filter(image.astype(float), (3, 5, 7), mode="nearest")
    assert_near(got, expected, 2 * EPSILON * expected)
    got = run(image, "variance:radius=2,shape=sphere")
    ball = np.linalg.norm(np.indices((5, 5, 5)) - 2, axis=0) <= 2
    expected = ndimage.generic_filter(image.astype(float), np.var, footprint=ball, mode="nearest")
    assert_near(got, expected, 4 * EPSILON * expected)


@pytest.mark.parametrize(("name", "offset"), [("u16", 40000), ("f32", 1.6e7), ("u32", 4e9)])
def test_an_offset_costs_a_variance_nothing(name, offset, rng):
    small = rng.integers(0, 10, (60, 70))
    small[20, 30] = 20000
    for radius, shape in [(1, "box"), (20, "box"), (130, "box"), (9, "sphere")]:
        sums, squares, count = window_sums(small, (radius, radius), shape)
        expected = ((squares * count - sums * sums) / count**2).astype(float)
        got = run((small + offset).astype(TYPES[name]), f"variance:{radius},shape={shape}")
        assert_near(got, expected, 32 * EPSILON * expected)


@pytest.mark.parametrize("name", TYPES)
def test_sobel_and_laplace(name, rng):
    for shape in [*SHAPES, (40, 530)]:
        image = noise(rng, shape, name)
        # SciPy would smooth along an axis of size 1, which multiplies by 4.
        exact = np.atleast_1d(image.astype(float).squeeze())
        error = largest(image) * EPSILON
        sobel = ndimage.generic_gradient_magnitude(exact, ndimage.sobel, mode="nearest")
        assert_near(run(image, "sobel"), sobel.reshape(shape), 2 * 4**exact.ndim * error)
        laplace = ndimage.laplace(exact, mode="nearest")
        assert_near(run(image, "laplace"), laplace.reshape(shape), 12 * exact.ndim * error)


@pytest.mark.parametrize("name", TYPES)
def test_convolve(name, rng):
    flat = [(1, 1), (3, 3), (2, 4), (5, 6), (1, 31), (17, 33), (34, 70)]
    cases = [((37, 150), size) for size in flat] + [((1, 1), (4, 3)), ((20, 5), (3, 40))]
    for shape, size in [*cases, ((6, 20, 30), (3, 3, 3)), ((3, 20, 30), (8, 1, 2))]:
        image, kernel = noise(rng, shape, name), noise(rng, size, rng.choice(list(TYPES)))
        exact, weights = image.astype(float), kernel.astype(float)
        expected = ndimage.convolve(exact, weights, mode="nearest")
        bound = ndimage.convolve(np.abs(exact), np.abs(weights), mode="nearest")
        error = bound * EPSILON * (3 + np.sqrt(min(kernel.size, 512)))
        assert_near(run(image, "convolve:kernel=k", images={"k": kernel}), expected, error)


def test_clesperanto_agrees(cle, rng):
    image = rng.uniform(0, 1000, (9, 21, 37)).astype(np.float32)
    error = 1000 * EPSILON * 32
    theirs = cle.gaussian_blur(image, sigma_x=2, sigma_y=1.5, sigma_z=1)
    assert_near(run(image, "gaussian:2x1.5x1"), np.asarray(theirs), error)
    theirs = cle.mean_filter(image, radius_x=3, radius_y=2, radius_z=1, connectivity="box")
    assert_near(run(image, "mean:3x2x1"), np.asarray(theirs), error)
    assert_near(run(image, "sobel"), np.asarray(cle.sobel(image)), 32 * error)
    theirs = cle.laplace(image, connectivity="sphere")
    assert_near(run(image, "laplace"), -np.asarray(theirs), 6 * error)
    kernel = rng.uniform(0, 1 / 45, (3, 3, 5)).astype(np.float32)
    got = run(image, "convolve:kernel=k", images={"k": kernel[::-1, ::-1, ::-1]})
    assert_near(got, np.asarray(cle.convolve(image, kernel)), error)
