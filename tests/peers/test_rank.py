"""Rank filters and morphology against SciPy. They only choose samples, so they must be equal."""

import subprocess
import sys

import numpy as np
import pytest
from binding import KINDS, ROOT, TYPES, describe, run
from scipy import ndimage

PEERS = {
    "median": ndimage.median_filter,
    "minimum": ndimage.minimum_filter,
    "maximum": ndimage.maximum_filter,
    "opening": ndimage.grey_opening,
    "closing": ndimage.grey_closing,
}
# A radius, x first, and the array's shape, x last.
WINDOWS = [
    *[((r, r), (37, 141)) for r in (1, 2, 3, 4, 5)],
    ((1, 1), (3, 4097)),
    ((1, 1, 0), (2, 34, 1025)),
    ((1, 1, 1), (6, 19, 70)),
    ((2, 3, 1), (5, 11, 37)),
    ((0, 2, 2), (7, 9, 21)),
    ((7, 0), (3, 90)),
    ((13, 9), (40, 33)),
    ((24, 22), (12, 17)),
    ((4, 4, 10), (8, 7, 9)),
]


def noise(rng, name, shape):
    if name == "f32":
        return (rng.standard_normal(shape) * 10.0 ** rng.integers(-3, 4, shape)).astype(np.float32)
    limits = np.iinfo(TYPES[name])
    return rng.integers(limits.min, limits.max, shape, TYPES[name], endpoint=True)


def footprint(radius, shape):
    offsets = np.indices([2 * r + 1 for r in radius[::-1]]).astype(object)
    whole = int(np.prod([max(r, 1) for r in radius]))
    scaled = [(d - r) * whole // max(r, 1) for d, r in zip(offsets, radius[::-1], strict=True)]
    return (sum(d * d for d in scaled) <= whole * whole) | (shape == "box")


def step(name, radius, shape="box"):
    return f"{name}:radius={'x'.join(map(str, radius))},shape={shape}"


@pytest.mark.parametrize("shape", ["box", "sphere"])
@pytest.mark.parametrize("name", PEERS)
def test_filters_equal_scipys(name, shape, rng):
    for radius, size in WINDOWS:
        for type_name in TYPES if name == "median" else rng.choice(list(TYPES), 2):
            image = noise(rng, type_name, size)
            expected = PEERS[name](image, footprint=footprint(radius, shape), mode="nearest")
            label = f"{step(name, radius, shape)} on {type_name}"
            got = run(image, step(name, radius, shape))
            np.testing.assert_array_equal(got, expected, label, strict=True)


@pytest.mark.parametrize("name", TYPES)
def test_long_boxes_equal_scipys(name, rng):
    for radius, size in [
        ((15, 15, 15), (40, 45, 50)),
        ((300, 40), (200, 1500)),
        ((2500, 1), (3, 12000)),
        ((2, 150), (900, 19)),
        ((0, 3300), (15000, 2)),
        ((1, 1, 100), (500, 3, 5)),
    ]:
        # Few peaks, so that each window's ends show.
        image = np.where(rng.random(size) < 20 / np.prod(size), noise(rng, name, size), 100)
        sides = [2 * r + 1 for r in radius[::-1]]
        for filter_name in ["minimum", "maximum"]:
            expected = PEERS[filter_name](image, size=sides, mode="nearest")
            np.testing.assert_array_equal(run(image, step(filter_name, radius)), expected)


@pytest.mark.parametrize("name", TYPES)
def test_huge_medians_equal_a_sort(name, rng):
    """SciPy's table of offsets for windows like these would take gigabytes."""
    for radius, size, shape in [
        ((70, 64), (30, 9), "box"),
        ((66, 60), (9, 12), "sphere"),
        ((12, 12, 12), (5, 7, 6), "sphere"),
        ((7000, 1), (2, 40), "box"),
        ((17000, 0), (2, 40), "box"),  # too long for the CPU's sorted blocks
        ((181, 181), (3, 4), "sphere"),  # the last whose squares they add in 16 bits
        ((182, 182), (3, 4), "sphere"),
        ((191, 193), (3, 4), "sphere"),  # and one whose squares overflow 32
    ]:
        image = noise(rng, name, size)
        kept = footprint(radius, shape)
        padded = np.pad(image, [(r, r) for r in radius[::-1]], mode="edge")
        windows = np.lib.stride_tricks.sliding_window_view(padded, kept.shape)[..., kept]
        expected = np.sort(windows)[..., windows.shape[-1] // 2]
        np.testing.assert_array_equal(run(image, step("median", radius, shape)), expected)


@pytest.mark.parametrize("name", ["u16", "i32", "f32"])
@pytest.mark.parametrize(
    ("radius", "size", "shape"),
    [
        ((8, 7), (150, 170), "box"),
        ((9, 9), (130, 101), "sphere"),
        ((3, 3, 3), (24, 30, 37), "box"),
        ((5, 4, 7), (21, 19, 35), "sphere"),
        ((60, 0), (35, 700), "box"),
        ((0, 1, 40), (300, 5, 19), "box"),
    ],
)
def test_medians_equal_scipys_across_blocks(radius, size, shape, name, rng):
    """Stripes make the median leap from end to end of a sorted block, and flat areas tie."""
    stripes = np.indices(size).sum(0) // 2 % 2 * 900
    slope = np.arange(np.prod(size)).reshape(size) // 3
    for image in [noise(rng, name, size), stripes, slope, np.full(size, 7)]:
        image = image.astype(TYPES[name])
        expected = ndimage.median_filter(image, footprint=footprint(radius, shape), mode="nearest")
        for memory in [0, 1 << 18]:
            got = run(image, step("median", radius, shape), memory=memory)
            np.testing.assert_array_equal(got, expected, strict=True)


@pytest.mark.parametrize("shape", ["box", "sphere"])
@pytest.mark.parametrize("name", TYPES)
def test_small_medians_equal_scipys_across_strips(name, shape, rng):
    across = 4096 // np.dtype(TYPES[name]).itemsize
    for radius in [(1, 1), (2, 2)]:
        for size in [(6, across + 1), (3, across + across // 16), (131, 65), (2, 2)]:
            image = noise(rng, name, size)
            kept = footprint(radius, shape)
            expected = ndimage.median_filter(image, footprint=kept, mode="nearest")
            np.testing.assert_array_equal(run(image, step("median", radius, shape)), expected)


def median_by_counting(image, radius):
    """The median is the count of levels that no more than half of the window is at or below."""
    sides = [2 * r + 1 for r in radius[::-1]]
    shares = (
        ndimage.uniform_filter((image <= level).astype(float), sides, mode="nearest")
        for level in range(255)
    )
    return sum(share < 0.5 for share in shares)


@pytest.mark.parametrize(
    ("radius", "size"),
    [
        ((5, 5), (259, 233)),
        ((25, 0), (2, 400)),
        ((0, 25), (60, 243)),
        ((2, 2, 2), (7, 9, 240)),
        ((3, 7, 8), (9, 12, 30)),
        ((104, 127), (20, 70)),
        ((105, 3), (9, 70)),
        ((3, 128), (70, 9)),
    ],
)
def test_medians_of_bytes_equal_a_count(radius, size, rng):
    """The last two are just too large for the CPU's histograms of columns."""
    slope = np.linspace(-40, 300, np.prod(size)).reshape(size[::-1]).T
    for image in [noise(rng, "u8", size), (slope + rng.normal(0, 20, size)).clip(0, 255)]:
        image = np.ascontiguousarray(image, np.uint8)
        got = run(image, step("median", radius))
        np.testing.assert_array_equal(got, median_by_counting(image, radius))


def test_a_sphere_of_many_rows_equals_numpys(rng):
    image = np.where(rng.random((24, 23, 5)) < 0.002, noise(rng, "u16", (24, 23, 5)), 0)
    kept = footprint((2, 19, 19), "sphere")
    padded = np.pad(image, [(19, 19), (19, 19), (2, 2)], mode="edge")
    expected = np.lib.stride_tricks.sliding_window_view(padded, kept.shape)[..., kept].max(-1)
    np.testing.assert_array_equal(run(image, step("maximum", (2, 19, 19), "sphere")), expected)


@pytest.mark.parametrize("shape", ["box", "sphere"])
@pytest.mark.parametrize("name", ["u8", "u16", "u32", "f32"])
def test_hats_equal_scipys(name, shape, rng):
    for radius, size in [((4, 6), (33, 47)), ((2, 2, 1), (5, 14, 19))]:
        image = noise(rng, name, size)
        for ours, peer in [("top-hat", ndimage.white_tophat), ("bottom-hat", ndimage.black_tophat)]:
            expected = peer(image, footprint=footprint(radius, shape), mode="nearest")
            np.testing.assert_array_equal(run(image, step(ours, radius, shape)), expected)


@pytest.mark.parametrize("shape", ["box", "sphere"])
@pytest.mark.parametrize("name", TYPES)
def test_masks_equal_scipys(name, shape, rng):
    for radius, size in [((1, 1), (30, 50)), ((3, 2, 1), (9, 20, 33))]:
        mask = ndimage.gaussian_filter(rng.standard_normal(size), 3) > 0
        image = np.where(mask, rng.integers(1, 100, size), 0).astype(TYPES[name])
        kept = footprint(radius, shape)
        eroded = ndimage.binary_erosion(mask, kept, border_value=1)
        np.testing.assert_array_equal(run(image, step("erode", radius, shape)), eroded)
        dilated = ndimage.binary_dilation(mask, kept)
        np.testing.assert_array_equal(run(image, step("dilate", radius, shape)), dilated)
    assert KINDS[describe(image, "erode").kind] == "mask"


def test_an_axis_of_one_is_untouched(rng):
    image = noise(rng, "u16", (20, 30))
    expected = ndimage.median_filter(image, footprint=footprint((3, 3), "sphere"), mode="nearest")
    np.testing.assert_array_equal(run(image, "median:3x3x3,shape=sphere"), expected)


def test_colour_is_filtered_channel_by_channel(rng):
    image = noise(rng, "u8", (21, 34, 3))
    expected = ndimage.median_filter(image, size=(5, 5, 1), mode="nearest")
    np.testing.assert_array_equal(run(image, "median:2", color=True), expected)


def test_a_selection_equals_clesperantos(cle, rng):
    image = noise(rng, "u16", (6, 25, 31))
    radii = {"radius_x": 2, "radius_y": 3, "radius_z": 1}
    for name, peer in [("median", cle.median), ("maximum", cle.maximum_filter)]:
        expected = np.asarray(peer(image, connectivity="box", **radii))
        np.testing.assert_array_equal(run(image, step(name, (2, 3, 1))), expected)


def test_the_networks_are_what_their_generator_writes():
    script = ROOT / "tools/median_networks.py"
    written = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert written.stdout == (ROOT / "src/ops/rank/networks_interface.h").read_text()
