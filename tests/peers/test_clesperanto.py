"""What docs/clij.md says of pyclesperanto: where our steps equal it, and how they differ.

PoCL compiles a kernel for each size and type, so the tests share a few small images.
"""

import re

import numpy as np
import pytest
from binding import ROOT, has_operation, run
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

SHAPE = (40, 51)
RANDOM = np.random.default_rng(1)
IMAGE, OTHER = RANDOM.integers(1, 1000, (2, *SHAPE), dtype=np.uint16)
STACK = RANDOM.integers(0, 1000, (5, 12, 17), dtype=np.uint16)
SMOOTH = ndimage.gaussian_filter(RANDOM.uniform(0, 1000, SHAPE), 1.5).astype(np.float32)
MASK = np.greater(SMOOTH, np.percentile(SMOOTH, 68))
LABELS = ndimage.label(MASK, np.ones((3, 3)))[0].astype(np.uint32)
TOUCHING = np.where(LABELS, LABELS, ndimage.maximum_filter(LABELS, 5))
SIZES = np.sort(np.bincount(LABELS.ravel())[1:])
LEAST, MOST = int(SIZES[4]), int(SIZES[-4])
PAGE = (ROOT / "docs/clij.md").read_text()


def ours(image, *steps):
    named = {"other.tif": OTHER, "smooth.tif": SMOOTH, "mask.tif": MASK}
    wanted = {name: array for name, array in named.items() if name in " ".join(steps)}
    return run(image, *steps, images=wanted)


@pytest.fixture
def theirs(cle):
    def call(name, *images, **options):
        arrays = [image.view(np.uint8) if image.dtype == bool else image for image in images]
        return np.asarray(getattr(cle, name)(*arrays, **options))

    return call


def each(option, *values):
    return {f"{option}_{axis}": value for axis, value in zip("xyz", values, strict=False)}


# Our step, their function, the images, and their options.
SAME = [
    ("top-hat:3x2", "top_hat", [IMAGE], each("radius", 3, 2)),
    ("closing:3x2", "grayscale_closing", [IMAGE], each("radius", 3, 2)),
    (
        "minimum:3x2,shape=sphere",
        "minimum_filter",
        [IMAGE],
        {**each("radius", 3, 2, 0), "connectivity": "sphere"},
    ),
    ("erode:1", "binary_erode", [MASK], {}),
    ("multiply:with=other.tif", "multiply_images", [IMAGE, OTHER], {}),
    ("subtract:with=other.tif", "subtract_images", [IMAGE, OTHER], {}),
    ("compare:with=other.tif", "greater", [IMAGE, OTHER], {}),
    ("multiply:with=-1,type=f32", "invert", [IMAGE], {}),
    ("transpose:xz", "transpose_xz", [STACK], {}),
    ("project", "maximum_z_projection", [STACK], {}),
    ("project:axis=x", "maximum_x_projection", [STACK], {}),
    ("project:sum,type=u32", "sum_z_projection", [STACK], {}),
    ("translate:3x-2", "translate", [SMOOTH], each("translate", 3, -2)),
    ("rotate:30,canvas=same,interpolation=nearest", "rotate", [SMOOTH], {"angle_z": 30}),
    ("threshold:method=triangle", "threshold_triangle", [SMOOTH], {}),
    ("label", "connected_component_labeling", [MASK], {}),
    ("maxima", "detect_maxima", [SMOOTH], {}),
    ("dilate-labels:3", "dilate_labels", [LABELS], {"radius": 3}),
    ("voronoi", "extend_labeling_via_voronoi", [LABELS], {}),
    ("erode-labels:1,shape=sphere", "erode_labels", [TOUCHING], {"radius": 1}),
    ("label-edges", "reduce_labels_to_label_edges", [TOUCHING], {}),
    ("remove-edge-labels", "remove_labels_on_edges", [LABELS], {}),
    (
        f"filter-labels:min-size={LEAST},max-size={MOST}",
        "filter_label_by_size",
        [LABELS],
        {"minimum_size": LEAST, "maximum_size": MOST},
    ),
]
NEAR = [
    # At these sigmas, SciPy's radius is another.
    ("gaussian:1.2x0.7,type=f32", "gaussian_blur", [IMAGE], each("sigma", 1.2, 0.7)),
    (
        "difference-of-gaussians:sigma1=1,sigma2=2",
        "difference_of_gaussian",
        [IMAGE],
        {**each("sigma1", 1, 1), **each("sigma2", 2, 2)},
    ),
    ("divide:with=other.tif,type=f32", "divide_images", [IMAGE, OTHER], {}),
]


def cases(table):
    ids = [case[1] for case in table]
    return pytest.mark.parametrize(("step", "name", "images", "options"), table, ids=ids)


@cases(SAME)
def test_the_values_and_type_are_the_same(theirs, step, name, images, options):
    assert_array_equal(ours(images[0], step), theirs(name, *images, **options), strict=True)


@cases(NEAR)
def test_floats_differ_only_by_rounding(theirs, step, name, images, options):
    got, expected = ours(images[0], step), theirs(name, *images, **options)
    assert got.dtype == expected.dtype == np.float32
    assert_allclose(got, expected, rtol=1e-6, atol=1e-3)


def test_we_round_where_they_truncate(theirs):
    exact = IMAGE * 0.5 + OTHER * 0.25
    got = ours(IMAGE, "add:with=other.tif,weights=0.5x0.25")
    assert_array_equal(got, np.rint(exact))
    expected = theirs("add_images_weighted", IMAGE, OTHER, factor1=0.5, factor2=0.25)
    assert_array_equal(expected, np.floor(exact))


def test_their_box_mean_of_integers_is_up_to_2_lower(theirs):
    lower = ours(IMAGE, "mean:2").astype(int) - theirs("mean_filter", IMAGE, **each("radius", 2, 2))
    assert set(lower.ravel()) == {0, 1, 2}


def test_we_keep_the_type_where_they_give_floats(theirs):
    expected = theirs("add_image_and_scalar", IMAGE, scalar=-100)
    assert_array_equal(ours(IMAGE, "add:-100,type=f32"), expected, strict=True)
    assert_array_equal(ours(IMAGE, "add:-100"), expected.clip(0).astype(np.uint16), strict=True)


@pytest.mark.filterwarnings("ignore:affine_transform:DeprecationWarning")
def test_their_matrix_has_its_origin_at_the_first_pixels_corner(theirs):
    matrix = [2, 0, 3, 0, 1, 2, 0, 0, 1]
    expected = theirs("affine_transform", SMOOTH, transform_matrix=matrix)
    assert_array_equal(ours(SMOOTH, "affine:2x0x3.5x0x1x2,interpolation=nearest"), expected)


def test_their_maxima_radius_is_a_mean_filters(theirs):
    expected = theirs("detect_maxima", SMOOTH, **each("radius", 2, 2))
    assert_array_equal(ours(SMOOTH, "mean:2", "maxima"), expected)
    assert not np.array_equal(ours(SMOOTH, "maxima:2"), expected)


def test_a_plateau_is_one_maximum_for_us_and_none_for_them(theirs):
    image = SMOOTH.copy()
    image[10:12, 20:22] = 2000
    assert ours(image, "maxima")[10:12, 20:22].tolist() == [[1, 0], [0, 0]]
    assert not theirs("detect_maxima", image)[10:12, 20:22].any()


def test_seeds_grow_alike_within_a_mask(theirs):
    seeds = ours(SMOOTH, "maxima").astype(bool) & MASK
    expected = theirs("masked_voronoi_labeling", seeds, MASK)
    assert_array_equal(ours(seeds, "label", "voronoi:mask=mask.tif"), expected, strict=True)


def test_the_pages_columns_hold_the_same_measurements(cle):
    got = ours(LABELS, "measure:intensity=smooth.tif")
    expected = cle.labels_statistics(LABELS, SMOOTH)
    pairs = re.findall(r"^\| `(\w+)` \| `[A-Z_]+` \| `(\w+)` \|", PAGE, re.MULTILINE)
    assert len(pairs) == 10
    for our_name, their_name in pairs:
        assert_allclose(got[our_name], expected[their_name], rtol=1e-4, atol=1e-3, err_msg=our_name)


def names_on_the_page(column):
    """The names in one column of the tables that have four."""
    rows = [line.split("|")[1:-1] for line in PAGE.splitlines()]
    return {name for row in rows if len(row) == 4 for name in re.findall(r"`([\w-]+)", row[column])}


def test_the_page_names_every_step_and_no_other():
    reference = (ROOT / "docs/operations.md").read_text()
    steps = set(re.findall(r"^### (\S+)", reference, re.MULTILINE))
    assert names_on_the_page(0) == steps
    assert all(has_operation(step) for step in steps)


def test_the_pages_functions_are_in_pyclesperanto(cle):
    names = names_on_the_page(2)
    assert len(names) > 60
    assert [name for name in names if not hasattr(cle, name)] == []
