"""Finding objects, against SciPy, scikit-image and pyclesperanto."""

import numpy as np
import pytest
import tifffile
from binding import run
from scipy import ndimage
from skimage import segmentation

SHAPES = [(1, 1), (1, 700), (300, 1), (97, 33), (130, 259), (5, 1, 70), (19, 23, 101), (9, 40, 32)]
BUDGETS = [0, 40_000]


def neighbours(dimensions, connectivity):
    return ndimage.generate_binary_structure(dimensions, dimensions if connectivity == "box" else 1)


def blobs(rng, shape, sigma, part):
    noise = ndimage.gaussian_filter(rng.random(shape), sigma)
    return noise >= np.quantile(noise, 1 - part)


def spiral(side):
    """One path, a pixel wide, from a corner to the middle."""
    mask = np.zeros((side, side), bool)
    for low in range(0, side // 2, 2):
        high = side - 1 - low
        mask[low, max(low - 2, 0) : high + 1] = mask[high, low : high + 1] = True
        mask[low : high + 1, high] = mask[low + 2 : high + 1, low] = True
    return mask


def grown(labels, mask, steps):
    labels = np.where(mask, labels, 0).astype(np.uint32)
    for step in range(steps):
        footprint = neighbours(labels.ndim, "diamond" if step % 2 else "box")
        largest = ndimage.maximum_filter(labels, footprint=footprint, mode="constant")
        after = np.where((labels == 0) & mask, largest, labels)
        if step % 2 == 0 and np.array_equal(after, labels):
            break
        labels = after
    return labels


def first_maxima(image, radius):
    """Ranks that fall along equal values make each window's maximum unique."""
    order = np.lexsort((-np.arange(image.size), image.ravel()))
    ranks = np.argsort(order).reshape(image.shape)
    return ranks == ndimage.maximum_filter(ranks, 2 * np.asarray(radius) + 1, mode="nearest")


def scattered_seeds(rng, shape, count):
    seeds = np.zeros(shape, np.uint32)
    places = rng.choice(seeds.size, min(count, seeds.size), replace=False)
    seeds.flat[places] = rng.integers(1, 2**31, len(places))
    return seeds


@pytest.mark.parametrize("connectivity", ["box", "diamond"])
@pytest.mark.parametrize("shape", SHAPES)
def test_labels_equal_scipy(rng, shape, connectivity):
    for sigma, part in [(0, 0.1), (0, 0.3), (0, 0.6), (0, 0.95), (2, 0.3), (4, 0.7)]:
        mask = blobs(rng, shape, sigma, part)
        expected = ndimage.label(mask, neighbours(len(shape), connectivity))[0]
        for memory in [*BUDGETS, 9000]:
            assert np.array_equal(run(mask, f"label:{connectivity}", memory=memory), expected)


@pytest.mark.parametrize("connectivity", ["box", "diamond"])
@pytest.mark.parametrize(
    "shape", [(301, 700), (3, 9000), (3, 200, 300), (41, 3, 1000), (90, 1, 400)]
)
def test_objects_that_cross_the_bands_of_threads_equal_scipy(rng, shape, connectivity):
    """Near these parts, objects hang together by single contacts."""
    for part in [0.1, 0.2, 0.31, 0.41, 0.59, 0.8]:
        mask = rng.random(shape) < part
        expected = ndimage.label(mask, neighbours(len(shape), connectivity))[0]
        assert np.array_equal(run(mask, f"label:{connectivity}"), expected)


def test_a_spiral_that_crosses_every_tile_is_one_object():
    mask = spiral(101)
    assert ndimage.label(mask)[1] == 1
    assert np.array_equal(run(mask, "label:diamond", memory=9000), mask)
    seeds = np.zeros(mask.shape, np.uint8)
    seeds[0, 0] = 7
    images = {"path": mask}
    assert np.array_equal(run(seeds, "voronoi:mask=path", images=images, memory=30_000), 7 * mask)
    flooded = run(seeds, "watershed:seeds=@input,mask=path", images=images, memory=30_000)
    assert np.array_equal(flooded, 7 * mask)


@pytest.mark.parametrize("shape", SHAPES[1:])
def test_holes_are_filled_as_by_scipy(rng, shape):
    for sigma, part in [(0, 0.6), (0, 0.8), (1.5, 0.7)]:
        mask = blobs(rng, shape, sigma, part)
        for memory in BUDGETS:
            got = run(mask, "fill-holes", memory=memory)
            # An axis of size 1 has no edge.
            assert np.array_equal(got.squeeze(), ndimage.binary_fill_holes(mask.squeeze()))


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.uint32, np.float32])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_first_of_a_windows_largest_is_a_maximum(rng, shape, dtype):
    image = rng.integers(0, 6, shape).astype(dtype) + np.array(2**25 + 1).astype(dtype)
    for radius in [(1, 1, 1), (1, 0, 1), (0, 1, 0), (2, 2, 2), (9, 1, 0), (0, 40, 3)]:
        got = run(image, "maxima:radius={}x{}x{}".format(*radius), memory=200_000)
        assert np.array_equal(got, first_maxima(image, radius[: len(shape)][::-1]))


@pytest.mark.parametrize("memory", [0, 60_000])
@pytest.mark.parametrize("shape", SHAPES)
def test_labels_grow_by_box_and_diamond_in_turn(rng, shape, memory):
    seeds = scattered_seeds(rng, shape, 9)
    mask = blobs(rng, shape, 1, 0.7)
    everywhere = np.ones(shape, bool)
    for radius in [0, 1, 2, 7]:
        got = run(seeds, f"dilate-labels:{radius}", memory=memory)
        assert np.array_equal(got, grown(seeds, everywhere, radius))
    assert np.array_equal(run(seeds, "voronoi", memory=memory), grown(seeds, everywhere, 10**6))
    got = run(seeds, "voronoi:mask=mask", images={"mask": mask}, memory=memory)
    assert np.array_equal(got, grown(seeds, mask, 10**6))


def test_a_label_follows_a_way_of_over_half_a_million_steps():
    mask = spiral(1100)
    seeds = np.zeros(mask.shape, np.uint8)
    seeds[0, 0] = 7
    assert np.array_equal(run(seeds, "voronoi:mask=path", images={"path": mask}), 7 * mask)


def vessels(rng, shape, sigma):
    """Thin winding lines, or sheets in a stack."""
    noise = ndimage.gaussian_filter(rng.standard_normal(shape), sigma)
    return ndimage.binary_dilation(noise > 0) & (noise <= 0)


@pytest.mark.parametrize("memory", [0, 3_000_000])
@pytest.mark.parametrize("shape", [(410, 650), (3, 170, 420), (190, 3, 65), (1, 3000)])
def test_labels_that_grow_far_along_thin_ways_keep_the_turns(rng, shape, memory):
    mask = vessels(rng, shape, 4) | (shape[0] == 1)
    mask[..., : shape[-1] // 5] = True
    seeds = scattered_seeds(rng, shape, 25) * mask
    got = run(seeds, "voronoi:mask=mask", images={"mask": mask}, memory=memory)
    assert np.array_equal(got, grown(seeds, mask, 10**6))
    for radius in (49, 90, 131):
        got = run(seeds, f"dilate-labels:{radius},mask=mask", images={"mask": mask}, memory=memory)
        assert np.array_equal(got, grown(seeds, mask, radius))


@pytest.mark.parametrize("connectivity", ["box", "diamond"])
@pytest.mark.parametrize("shape", [(1, 300), (130, 259), (19, 23, 70)])
def test_a_watershed_without_ties_equals_scikit_image(rng, shape, connectivity):
    smooth = ndimage.gaussian_filter(rng.random(shape), 2)
    relief = np.argsort(np.argsort(smooth, None)).reshape(shape).astype(np.int32) - 5000
    footprint = neighbours(len(shape), connectivity)
    # With a seed in every basin, no two fronts ever share a level.
    mask = blobs(rng, shape, 3, 0.8)
    lowest = ndimage.minimum_filter(np.where(mask, relief, 2**30), footprint=footprint)
    seeds = ndimage.label(mask & (relief == lowest))[0]
    seeds[seeds % 3 == 0] = 0
    expected = segmentation.watershed(relief, seeds, footprint, mask=mask)
    for memory in BUDGETS:
        step = f"watershed:seeds=seeds,mask=mask,connectivity={connectivity}"
        got = run(relief, step, images={"seeds": seeds, "mask": mask}, memory=memory)
        assert np.array_equal(got, expected)


def test_a_flat_watershed_goes_to_the_nearest_seed_and_then_the_largest(rng):
    seeds = scattered_seeds(rng, (60, 90), 12)
    ids = np.sort(seeds[seeds > 0])[::-1]
    distances = [ndimage.distance_transform_cdt(seeds != one, "taxicab") for one in ids]
    step = "watershed:seeds=seeds,connectivity=diamond"
    got = run(np.zeros(seeds.shape, np.float32), step, images={"seeds": seeds})
    assert np.array_equal(got, ids[np.argmin(distances, axis=0)])


def micrographs(data):
    yield from tifffile.imread(data("microscopy/bbbc022_three_channels.tif")).astype(np.uint16)
    yield tifffile.imread(data("microscopy/maize.tif"))


@pytest.mark.parametrize(("spot", "outline"), [(2, 2), (5, 2), (10, 1)])
def test_voronoi_otsu_is_its_parts(data, spot, outline):
    for image in micrographs(data):
        mask = run(image, f"gaussian:{outline},type=f32", "threshold:method=otsu") > 0
        spots = first_maxima(run(image, f"gaussian:{spot},type=f32"), (1, 1)) & mask
        expected = grown(ndimage.label(spots, np.ones((3, 3)))[0], mask, 10**6)
        got = run(image, f"voronoi-otsu:spot-sigma={spot},outline-sigma={outline}")
        assert np.array_equal(got, expected)


@pytest.mark.parametrize(("spot", "outline"), [(2, 2), (5, 2)])
def test_voronoi_otsu_agrees_with_pyclesperanto(data, cle, spot, outline):
    for image in micrographs(data):
        got = run(image, f"voronoi-otsu:spot-sigma={spot},outline-sigma={outline}")
        theirs = np.asarray(
            cle.voronoi_otsu_labeling(image, spot_sigma=spot, outline_sigma=outline)
        )
        assert np.array_equal(got, theirs)
