"""Measuring, selecting and drawing labels, against scikit-image, SciPy and exact arithmetic."""

import math
from fractions import Fraction

import numpy as np
import pytest
from binding import TYPES, Error, run, wrap
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage import measure, segmentation

SHAPES = [(150, 301), (9, 70, 133), (1, 500), (500, 1), (40, 1, 1)]
MEMORIES = [0, 100_000]
INTEGERS = [name for name in TYPES if name != "f32"]


def blobs(rng, shape, dtype=np.uint32):
    """Objects that touch each other and the edges, with gaps between their numbers."""
    smooth = ndimage.gaussian_filter(rng.standard_normal(shape), 1.5)
    labels = segmentation.expand_labels(ndimage.label(smooth > smooth.std())[0], 2)
    numbers = rng.permutation(np.arange(1, 2 * labels.max() + 2)) % 250 + 1
    return np.where(labels, numbers[labels], 0).astype(dtype)


def noise(rng, shape, name):
    if name == "f32":
        return (rng.standard_normal(shape) * 1000).astype(np.float32)
    limits = np.iinfo(TYPES[name])
    return rng.integers(limits.min, limits.max, shape, TYPES[name], endpoint=True)


def as_stack(array):
    return array.reshape((1,) * (3 - array.ndim) + array.shape)


def assert_regionprops(table, labels, intensity=None):
    names = ["label", "area", "centroid", "bbox"]
    if intensity is not None:
        names += ["intensity_mean", "intensity_min", "intensity_max", "intensity_std"]
        intensity = as_stack(intensity).astype(np.float64)
    theirs = measure.regionprops_table(as_stack(labels), intensity, names)
    assert_array_equal(table["label"], theirs["label"])
    assert_array_equal(table["area"], theirs["area"])
    for index, axis in enumerate("zyx"):
        assert_allclose(table[f"centroid_{axis}"], theirs[f"centroid-{index}"], rtol=1e-14)
        assert_array_equal(table[f"min_{axis}"], theirs[f"bbox-{index}"])
        assert_array_equal(table[f"max_{axis}"], theirs[f"bbox-{index + 3}"] - 1)
    if intensity is not None:
        largest = np.abs(intensity).max()
        assert_array_equal(table["intensity_min"], theirs["intensity_min"])
        assert_array_equal(table["intensity_max"], theirs["intensity_max"])
        assert_allclose(table["intensity_mean"], theirs["intensity_mean"], 0, largest * 1e-14)
        bound = 2**-30 if table["intensity_sum"].dtype == np.float64 else 1e-14
        assert_allclose(table["intensity_std"], theirs["intensity_std"], 0, largest * bound)
        sums = [math.fsum(intensity[as_stack(labels) == each]) for each in table["label"]]
        assert_array_equal(table["intensity_sum"], sums)


def measured(labels, intensity, **settings):
    return run(labels, "measure:intensity=other", images={"other": intensity}, **settings)


@pytest.mark.parametrize("name", TYPES)
def test_measurements_equal_regionprops(name, rng):
    for shape in SHAPES:
        labels, intensity = blobs(rng, shape), noise(rng, shape, name)
        whole, tiled = (measured(labels, intensity, memory=memory) for memory in MEMORIES)
        assert_regionprops(whole, labels, intensity)
        np.testing.assert_equal(tiled, whole)


@pytest.mark.parametrize("name", INTEGERS)
def test_labels_of_any_type_and_number(name, rng):
    dense = blobs(rng, SHAPES[1])
    numbers = np.unique(noise(rng, 5000, name))
    numbers = np.r_[0, rng.choice(numbers[numbers != 0], 250, replace=False)].astype(TYPES[name])
    numbers[dense.max()], numbers[dense[dense > 0].min()] = np.iinfo(TYPES[name]).max, 1
    labels = numbers[dense]
    present = np.unique(labels[labels != 0])
    ranks = np.where(labels, np.searchsorted(present, labels) + 1, 0)
    for memory in MEMORIES:
        table = run(labels, "measure", memory=memory)
        assert_array_equal(table["label"], present)
        assert_regionprops({**table, "label": np.arange(1, len(present) + 1)}, ranks)
        assert_array_equal(run(labels, "relabel", memory=memory), ranks)


def test_the_columns_and_their_order():
    shape = "label area centroid_x centroid_y centroid_z min_x min_y min_z max_x max_y max_z"
    intensity = [f"intensity_{name}" for name in ["mean", "min", "max", "sum", "std"]]
    empty, full = np.zeros((30, 40), np.uint8), np.ones((2, 30, 40), bool)
    table = run(empty, "measure:intensity=@input")
    assert list(table) == shape.split() + intensity and len(table["label"]) == 0
    table = run(full, "measure", pixel_size=(0.5, 0.25, 3))
    assert list(table) == [*shape.split(), "physical_volume"]
    assert (table["area"], table["physical_volume"]) == ([2400], [900])
    assert run(full[0], "measure", pixel_size=(0.5, 0.25, 3))["physical_area"] == [150]
    assert list(run(full, "measure", pixel_size=(0.5, 0.25))) == shape.split()


def test_a_box_beyond_255_in_a_small_type():
    labels = np.zeros((300, 300), np.uint8)
    labels[240:290, 20:260] = 1
    table = run(labels, "measure")
    assert [table[name] for name in ["min_x", "max_x", "min_y", "max_y"]] == [20, 259, 240, 289]


def test_gaps_give_no_rows_and_take_no_memory():
    labels = np.array([[1, 0, 5, 6, 6]], np.uint32)
    assert_array_equal(run(labels, "measure")["label"], [1, 5, 6])
    labels[0, 1] = 2**32 - 1
    assert_array_equal(run(labels, "measure", memory=50_000)["label"], [1, 5, 6, 2**32 - 1])


@pytest.mark.parametrize("memory", MEMORIES)
def test_70000_labels_survive_every_step(memory, rng):
    numbers = rng.permutation(70_000).astype(np.uint32).reshape(250, 280) + 1
    labels = np.pad(np.kron(numbers, np.ones((3, 3), np.uint32)), 1)
    table = run(labels, "measure:intensity=@input", memory=memory)
    assert_array_equal(table["label"], np.arange(1, 70_001))
    assert_array_equal(table["intensity_sum"], 9 * table["label"])
    assert_array_equal(table["centroid_x"][numbers - 1], np.indices(numbers.shape)[1] * 3 + 2)
    for step in ["relabel", "remove-edge-labels", "filter-labels:9,max-size=9", "paint:label"]:
        assert_array_equal(run(labels, step, memory=memory), labels, step)
    centres = run(labels, "erode-labels", memory=memory)
    assert_array_equal(centres[centres > 0], numbers.ravel())
    assert_array_equal(run(labels, "label-edges", memory=memory), labels - centres)
    assert_array_equal(run(labels, "colorize", memory=memory).max(-1), (labels > 0) * 255)


@pytest.mark.parametrize("name", ["u16", "u32", "i32", "f32"])
def test_a_small_deviation_on_a_large_mean(name, rng):
    offset = {"u16": 40_000, "u32": 2**32 - 20, "i32": 20 - 2**31, "f32": 2**24 - 20}[name]
    small = rng.integers(-5, 6, (400, 500))
    table = measured(np.ones(small.shape, bool), (small + offset).astype(TYPES[name]))
    assert table["intensity_sum"] == [small.sum() + offset * small.size]
    assert_allclose(table["intensity_std"], small.std(), rtol=1e-14)


@pytest.mark.parametrize("memory", MEMORIES)
def test_each_object_has_floats_of_its_own_scale(memory, rng):
    scales = np.array([1e-42, 1e-30, 1, 1e20, 5e37])
    labels = rng.integers(1, 6, (200, 300)).astype(np.uint8)
    intensity = (rng.standard_normal(labels.shape) * scales[labels - 1]).astype(np.float32)
    table = measured(labels, intensity, memory=memory)
    for row in range(5):
        values = intensity[labels == row + 1].astype(np.float64)
        assert table["intensity_sum"][row] == float(sum(map(Fraction, values)))
        assert_allclose(table["intensity_std"][row], values.std(), rtol=1e-8)


def test_nan_and_infinity_stay_in_their_objects():
    inf, nan = np.inf, np.nan
    intensity = np.array([[1, 3], [nan, 1], [inf, 1], [-inf, 1], [-inf, inf], [-0.0, 0]], "f4")
    table = measured(np.indices(intensity.shape, np.uint8)[0] + 1, intensity)
    with np.errstate(invalid="ignore"):
        for name in ["mean", "min", "max", "sum", "std"]:
            assert_array_equal(table[f"intensity_{name}"], getattr(np, name)(intensity, 1), name)


def test_paint_gives_every_column(rng):
    labels, intensity = blobs(rng, SHAPES[1]), noise(rng, SHAPES[1], "f32")
    table = measured(labels, intensity)
    for index, (name, column) in enumerate(table.items()):
        paints = np.zeros(256, np.float32)
        paints[table["label"]] = column
        step, memory = f"paint:{name},intensity=other", MEMORIES[index % 2]
        painted = run(labels, step, images={"other": intensity}, memory=memory)
        assert_array_equal(painted, paints[labels], name, strict=True)


def renumbered(labels, kept):
    return segmentation.relabel_sequential(np.where(np.isin(labels, kept), labels, 0))[0]


@pytest.mark.parametrize("memory", MEMORIES)
def test_selections_equal_scikit_image(memory, rng):
    for shape in [*SHAPES, (30, 40, 50)]:
        labels = measure.label(blobs(rng, shape)).astype(np.uint32) * 3
        inner = segmentation.clear_border(labels.squeeze())
        got = run(labels, "remove-edge-labels", memory=memory)
        assert_array_equal(got, renumbered(labels, inner), strict=True)
        numbers, areas = np.unique(labels[labels > 0], return_counts=True)
        least, most = np.sort(areas)[[len(areas) // 4, len(areas) * 3 // 4]]
        got = run(labels, f"filter-labels:min-size={least},max-size={most}", memory=memory)
        assert_array_equal(got, renumbered(labels, numbers[(areas >= least) & (areas <= most)]))
    sides = np.r_[labels[:, [0, -1]].ravel(), labels[:, :, [0, -1]].ravel()]
    got = run(labels, "remove-edge-labels:xy", memory=memory)
    assert_array_equal(got, renumbered(labels, np.setdiff1d(numbers, sides)))


@pytest.mark.parametrize("name", INTEGERS)
def test_edges_equal_find_boundaries(name, rng):
    for shape in SHAPES:
        labels = blobs(rng, shape, TYPES[name])
        expected = labels * segmentation.find_boundaries(labels, 1, "inner")
        for memory in MEMORIES:
            assert_array_equal(run(labels, "label-edges", memory=memory), expected, strict=True)


@pytest.mark.parametrize("shape", SHAPES[:2])
def test_erosion_equals_that_of_each_label_alone(shape, rng):
    labels = blobs(rng, shape, np.uint16)
    offsets = np.indices((5,) * len(shape)) - 2
    windows = {"1": np.ones((3,) * len(shape)), "2,shape=sphere": (offsets**2).sum(0) <= 4}
    windows["2x1"] = np.ones((1, 3, 5)[-len(shape) :])
    for options, window in windows.items():
        expected = np.zeros_like(labels)
        for each in np.unique(labels):
            expected[ndimage.binary_erosion(labels == each, window, border_value=1)] = each
        assert expected.any()
        assert_array_equal(run(labels, f"erode-labels:{options}"), expected, strict=True)


def test_labels_with_near_numbers_differ_in_colour():
    colors = run(np.arange(1001, dtype=np.uint16)[None], "colorize")[0].astype(int)
    assert not colors[0].any() and len(np.unique(colors, axis=0)) > 990
    assert np.abs(np.diff(colors, axis=0)).max(1).min() > 100
    assert np.ptp(colors[1:], axis=1).min() > 100, "no colour is near grey"


@pytest.mark.parametrize("shape", SHAPES[:2])
def test_an_overlay_is_the_picture_with_outlines(shape, rng):
    labels = blobs(rng, shape)
    edges = [segmentation.find_boundaries(each, 1, "inner") for each in as_stack(labels)]
    edges, colors = np.reshape(edges, (*shape, 1)), run(labels, "colorize")
    grey, rgba = noise(rng, shape, "u8") // 2, noise(rng, (*shape, 4), "u8")
    full = noise(rng, shape, "u8")
    full.flat[:2] = 0, 255
    pictures = [
        (wrap(grey), grey[..., None]),
        (wrap(rgba, color=True), rgba[..., :3]),
        (wrap(rgba.astype(np.uint16) * 257, color=True), rgba[..., :3]),
        (wrap(full.astype(np.uint16) * 4 + 100), full[..., None]),
        (wrap(full.astype(np.float32) - 30), full[..., None]),
        (wrap(full > 99), (full[..., None] > 99) * 255),
    ]
    for picture, shown in pictures:
        got = run(labels, "overlay:on=other", images={"other": picture})
        assert_array_equal(got, np.where(edges, colors, shown))


def test_wrong_images_are_refused_by_name():
    steps = "measure paint remove-edge-labels filter-labels relabel label-edges erode-labels"
    for step in [*steps.split(), "overlay", "colorize"]:
        with pytest.raises(Error, match=f"{step}.*labels are integers.*f32"):
            run(np.ones((4, 4), np.float32), step)
        with pytest.raises(Error, match=f"{step}.*convert:format=gray"):
            run(np.ones((4, 4, 3), np.uint8), step, color=True)
