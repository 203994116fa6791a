"""The geometric operations against NumPy, SciPy and Pillow."""

import numpy as np
import pytest
from binding import KINDS, TYPES, Error, describe, run
from PIL import Image
from scipy import ndimage

EPSILON = float(np.finfo(np.float32).eps)
AXES = {"x": 2, "y": 1, "z": 0}
every_type = pytest.mark.parametrize("dtype", TYPES.values(), ids=TYPES)


def noise(rng, shape, dtype):
    if dtype == np.float32:
        return rng.uniform(-1000, 1000, shape).astype(dtype)
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def listed(numbers):
    return "x".join(map(str, numbers))


def stack(array, *steps, **settings):
    result = run(array, *steps, **settings)
    return result if result.ndim == 3 else result[None]


def assert_same(found, expected):
    assert found.dtype == expected.dtype
    assert found.shape == expected.shape
    assert found.tobytes() == expected.tobytes()


def assert_blended(found, expected, source, roundings):
    """Each rounding is of a float no larger than the largest sample; an integer adds a half."""
    assert found.shape == expected.shape
    allowed = roundings * EPSILON * np.abs(source.astype(np.float64)).max()
    allowed += 0 if found.dtype == np.float32 else 0.5
    assert np.abs(found.astype(np.float64) - expected).max() <= allowed


@every_type
def test_moves_keep_every_bit(rng, dtype):
    image = rng.integers(0, 256, (5, 139, 150 * np.dtype(dtype).itemsize), np.uint8).view(dtype)
    assert_same(run(image, "crop:size=77x31x2,origin=13x5x1"), image[1:3, 5:36, 13:90])
    assert_same(run(image, "crop:origin=3x4"), image[:, 4:, 3:])
    assert_same(
        run(image, "pad:size=200x141x7,origin=19x1x2"), np.pad(image, [(2, 0), (1, 1), (19, 31)])
    )
    for name, axis in AXES.items():
        assert_same(run(image, f"flip:axis={name}"), np.flip(image, axis))
        assert_same(run(image, f"slice:index=3,axis={name}"), image.take(3, axis))
    for axes in ("xy", "xz", "yz"):
        assert_same(run(image, f"transpose:axes={axes}"), image.swapaxes(*map(AXES.get, axes)))
    for turns in range(-2, 6):
        assert_same(run(image, f"rotate:degrees={90 * turns}"), np.rot90(image, -turns, (1, 2)))
    shifted = np.pad(image[:, 7:, :-5], [(0, 0), (0, 7), (5, 0)])
    assert_same(run(image, "translate:offset=5x-7"), shifted)
    assert_same(run(image, "translate:offset=5000x0"), np.zeros_like(image))


def by_pillow(plane, width, height, **options):
    resized = Image.fromarray(plane.astype(np.float32)).resize(
        (width, height), Image.Resampling.BILINEAR, **options
    )
    return np.asarray(resized)


@every_type
@pytest.mark.parametrize(
    "size", [(320, 160), (213, 107), (641, 50), (21, 11), (639, 322), (1500, 700), (90, 321)]
)
def test_resize_is_pillows(rng, dtype, size):
    image = noise(rng, (321, 641), dtype)
    found = run(image, f"resize:width={size[0]},height={size[1]}")
    assert found.dtype == dtype
    assert_blended(found, by_pillow(image, *size), image, 8)


@pytest.mark.parametrize("size", [(19, 9), (7, 3), (1, 1)])
def test_a_great_shrink_is_pillows_with_a_reducing_gap(rng, size):
    image = noise(rng, (321, 641), np.uint16)
    found = run(image, f"resize:width={size[0]},height={size[1]},type=f32")
    assert_blended(found, by_pillow(image, *size, reducing_gap=4), image, 8)


@pytest.mark.parametrize("size", [(50, 40, 77), (50, 40, 7), (20, 33, 60), (70, 45, 4)])
def test_resize_in_depth(rng, size):
    image = noise(rng, (30, 40, 50), np.int16)
    planes = np.stack([by_pillow(plane, *size[:2]) for plane in image])
    expected = by_pillow(planes.reshape(30, -1), size[0] * size[1], size[2]).reshape(size[::-1])
    found = run(image, "resize:width={},height={},depth={}".format(*size))
    assert_blended(found, expected, image, 8)


def test_resize_treats_channels_alike(rng):
    image = noise(rng, (90, 160, 3), np.uint8)
    expected = np.dstack([by_pillow(image[..., i], 64, 36) for i in range(3)])
    assert_blended(run(image, "resize:width=64", color=True), expected, image, 8)


def test_resize_keeps_the_aspect_and_updates_the_pixel_size():
    image = np.zeros((4, 333, 500), np.uint8)
    for step, size in [
        ("resize:width=100", (100, 67, 4)),
        ("resize:height=1", (2, 1, 4)),
        ("resize:width=1", (1, 1, 4)),
        ("resize:depth=9", (500, 333, 9)),
        ("resize:factor=0.5", (250, 167, 2)),
        ("resize:factor=2x3", (1000, 999, 4)),
    ]:
        about = describe(image, step, pixel_size=(1, 2, 3), unit="micron")
        assert (about.width, about.height, about.depth) == size
        assert np.allclose(np.multiply(about.pixel_size, size), (500, 666, 12), rtol=1e-15)


@every_type
@pytest.mark.parametrize("size", [(301, 77, 3), (11, 200, 9), (100, 60, 10)])
def test_resize_to_the_nearest(rng, dtype, size):
    image = noise(rng, (5, 30, 50), dtype)
    picks = [
        (2 * np.arange(new) + 1) * old // (2 * new)
        for old, new in zip(image.shape, size[::-1], strict=True)
    ]
    step = "resize:width={},height={},depth={},interpolation=nearest".format(*size)
    assert_same(run(image, step), image[np.ix_(*picks)])


@pytest.mark.parametrize(
    "step",
    ["resize:factor=1.7", "rotate:33", "translate:0.5", "affine:1x0.3x0x0x1x0", "radial-reslice:9"],
)
def test_labels_are_never_blended(rng, step):
    labels = rng.choice(np.array([1, 2**24 + 1, 2**32 - 1], np.uint32), (4, 30, 40))
    assert set(np.unique(run(labels, step, kind="labels"))) - {0} == set(np.unique(labels))
    assert KINDS[describe(labels, step, kind="labels").kind] == "labels"
    assert KINDS[describe(labels > 1, step).kind] == "mask"


def by_scipy(function, image, *arguments, order=1, **options):
    return function(
        image.astype(np.float64), *arguments, order=order, mode="grid-constant", **options
    )


@every_type
@pytest.mark.parametrize("degrees", [30, -100.5, 181])
def test_rotate_is_scipys(rng, dtype, degrees):
    image = noise(rng, (2, 71, 100), dtype)
    for canvas in ("fit", "same"):
        expected = by_scipy(ndimage.rotate, image, -degrees, (1, 2), reshape=canvas == "fit")
        assert_blended(run(image, f"rotate:degrees={degrees},canvas={canvas}"), expected, image, 8)


@every_type
def test_translate_is_scipys(rng, dtype):
    image = noise(rng, (6, 40, 70), dtype)
    for offset in [(2.25, -3.7, 0), (-0.1, 4, 1.6)]:
        step = f"translate:offset={listed(offset)}"
        assert_blended(run(image, step), by_scipy(ndimage.shift, image, offset[::-1]), image, 12)
        nearest = by_scipy(ndimage.shift, image, offset[::-1], order=0)
        assert_same(run(image, f"{step},interpolation=nearest"), nearest.astype(dtype))


@every_type
def test_affine_is_scipys(rng, dtype):
    image = noise(rng, (20, 45, 70), dtype)
    matrix = np.eye(4)
    matrix[:3] += rng.uniform(-1, 1, (3, 4)) * (0.3, 0.3, 0.3, 5)
    inverse = np.linalg.inv(matrix)[np.ix_([2, 1, 0, 3], [2, 1, 0, 3])]
    step = f"affine:matrix={listed(matrix[:3].ravel())}"
    assert_blended(run(image, step), by_scipy(ndimage.affine_transform, image, inverse), image, 12)
    nearest = by_scipy(ndimage.affine_transform, image, inverse, order=0)
    assert_same(run(image, f"{step},interpolation=nearest"), nearest.astype(dtype))


def test_a_result_far_larger_than_its_input(rng):
    image = noise(rng, (4, 5), np.uint8)
    found = run(image, "affine:300x0x0x0x300x0,canvas=fit", memory=200_000)
    assert_blended(found, by_scipy(ndimage.zoom, image, 300, grid_mode=True), image, 8)
    assert_blended(
        run(image, "resize:factor=300", memory=200_000), by_pillow(image, 1500, 1200), image, 8
    )


@pytest.mark.parametrize("angles", [1, 7, 360])
def test_radial_reslice_follows_clijs_rays(rng, angles):
    image = noise(rng, (35, 41, 130), np.float32)
    turn, z, radius = np.mgrid[:angles, :35, : int(np.hypot(65, 20))]
    turn = turn * 2 * np.pi / angles
    where = [z, 20 + radius * np.cos(turn), 65 + radius * np.sin(turn)]
    expected = by_scipy(ndimage.map_coordinates, image, where)
    for memory in (0, 400_000):
        assert_blended(stack(image, f"radial-reslice:{angles}", memory=memory), expected, image, 8)


@every_type
@pytest.mark.parametrize(
    "shape", [(7, 33, 150), (300, 3, 21), (2, 2500, 5), (2, 3, 9001), (1, 1, 1)]
)
def test_project_is_numpys(rng, dtype, shape):
    image = noise(rng, shape, dtype)
    for name, axis in AXES.items():
        found = {
            m: stack(image, f"project:{m},axis={name}")[0] for m in ("max", "min", "sum", "mean")
        }
        assert_same(found["max"], image.max(axis))
        assert_same(found["min"], image.min(axis))
        total = image.sum(axis, np.float64)
        if dtype == np.float32:
            assert_blended(found["sum"], total, np.abs(image).sum(axis), 2)
        else:
            assert_same(found["sum"], total.astype(np.float32))
        assert_same(found["mean"], found["sum"] / np.float32(shape[axis]))


def test_integer_sums_are_exact_and_saturate(rng):
    image = noise(rng, (3000, 3, 20), np.uint16)
    assert_same(run(image, "project:sum,type=u32"), image.sum(0, np.uint32))
    assert np.all(run(image, "project:sum,type=i16") == 32767)


@pytest.mark.parametrize("name", AXES)
def test_a_very_long_axis_needs_little_memory(rng, name):
    shape = [2, 2, 2]
    shape[AXES[name]] = 100_003 if name != "x" else 3_000_001
    image = noise(rng, shape, np.int32)
    found = run(image, f"project:sum,axis={name}", memory=2 << 20)
    assert_same(found, image.sum(AXES[name], np.int64).astype(np.float32))


def test_a_great_shrink_needs_little_memory(rng):
    image = noise(rng, (3000, 4000), np.uint8)
    found = run(image, "resize:width=4", memory=1 << 20)
    assert_blended(found, by_pillow(image, 4, 3, reducing_gap=4), image, 8)


def test_coordinates_are_exact_far_beyond_2_to_the_24(rng):
    """Only the crop is ever made of these rows of 10^9 pixels."""
    image = noise(rng, (1, 64), np.float32)
    far = 999_999_937
    place = f"pad:size={far + 64}x1,origin={far}x0"
    for step in ("translate:offset=0.375x0", "translate:offset=-3x0"):
        assert_same(run(image, place, step, f"crop:origin={far}x0"), run(image, step))
    near = 333_333_000
    place = f"pad:size={3 * near + 300}x1,origin={near}x0"
    window = f"crop:size=180x1,origin={3 * near}x0"
    expected = by_scipy(ndimage.map_coordinates, image[0], [np.arange(180) / 3])
    assert_blended(run(image, place, "affine:3x0x0x0x1x0", window)[0], expected, image, 8)
    ramp = np.arange(1001, dtype=np.uint32)[None]
    found = run(
        ramp, f"resize:{far},height=1,interpolation=nearest", f"crop:origin={far - 10**6}x0"
    )
    assert np.array_equal(found[0], (2 * np.arange(far - 10**6, far) + 1) * 1001 // (2 * far))
    found = run(ramp, f"resize:{far},height=1,type=f32", f"crop:size=99x1,origin={far // 3}x0")
    assert_blended(found[0], (far // 3 + np.arange(99) + 0.5) * 1001 / far - 0.5, ramp, 2)


@pytest.mark.parametrize(
    "step",
    ["rotate:30", "affine:1x0x0x1x1x0", "affine:1x0x2x0x0x1x0x0x0x0x1x0", "affine:2x1x0x-1x3x0"],
)
def test_an_objects_volume_survives_a_skew(step):
    block, sizes = np.pad(np.ones((12, 60, 60), np.uint8), 9), (0.25, 0.5, 2)
    table = run(block, f"{step},canvas=fit", "measure", kind="labels", pixel_size=sizes)
    assert table["physical_volume"] == pytest.approx([12 * 60 * 60 * 0.25], rel=0.01)


def test_the_pixel_size_follows_the_axes():
    image = np.zeros((4, 20, 30), np.uint8)
    for step, before, after in [
        ("transpose:xz", (1, 2, 3), (3, 2, 1)),
        ("rotate:90", (1, 2, 3), (2, 1, 3)),
        ("rotate:37", (0.3, 0.3, 3), (0.3, 0.3, 3)),
        ("rotate:37", (0, 0, 0), (0, 0, 0)),
        ("project:axis=x", (1, 2, 3), (2, 3, 1)),
        ("slice:0,axis=y", (1, 2, 3), (1, 3, 2)),
        ("affine:2x0x0x0x4x0", (1, 2, 3), (0.5, 0.5, 3)),
        ("radial-reslice", (2, 2, 3), (2, 3, 0)),
    ]:
        assert tuple(describe(image, step, pixel_size=before, unit="nm").pixel_size) == after


def test_nan_spreads_only_to_what_draws_on_it():
    image = np.ones((3, 9, 9), np.float32)
    image[1, 4, 4] = np.nan
    for step, count in [
        ("project:max", 1),
        ("project:min", 1),
        ("project:sum,axis=x", 1),
        ("translate:0.5x0", 2),
        ("translate:0x0.5x0.5", 4),
        ("resize:factor=3x1", 5),
    ]:
        assert np.isnan(run(image, step)).sum() == count, step


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("crop:size=20x20,origin=15x0", "crop.*`size` is 20 along x.*outside the 30x20x4 image"),
        ("crop:origin=0x0x4", "crop.*`origin` is 4 along z"),
        ("pad:size=30x19", "pad.*`size` is 19 along y"),
        ("slice:4", "slice.*`index` is 4"),
        ("resize", "resize.*`factor`"),
        ("resize:width=3,factor=2", "resize.*`factor`"),
        ("resize:factor=1e9", "resize.*width"),
        ("affine:1x0x0x1", "affine.*`matrix` has 4"),
        ("affine:1x2x0x2x4x0", "affine.*`matrix` flattens"),
        ("affine:1e-9x0x0x0x1x0", "affine.*2\\^31"),
        ("affine:1e9x0x0x0x1x0,canvas=fit", "affine.*limit"),
    ],
)
def test_refusals_name_the_cause(step, words):
    with pytest.raises(Error, match=words):
        run(np.zeros((4, 20, 30), np.uint8), step)
