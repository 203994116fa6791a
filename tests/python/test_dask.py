"""pixlane.dask gives the bytes of one machine, whatever the chunks are."""

import itertools
import warnings

import pytest

pytest.importorskip("dask.array")

import dask
import dask.array as da
import numpy as np
import pixlane
import pixlane.dask
from numpy.testing import assert_array_equal
from pixlane._steps import OPERATIONS
from pixlane.dask._labels import lowest_joined
from scipy import ndimage, sparse

FLAT = ((17, 1, 22), (5, 31, 2, 15))
STACK = ((4, 1, 6), (9, 10), (2, 21))
TYPES = ["uint8", "uint16", "int16", "uint32", "int32", "float32"]
INEXACT = {"distance", "voronoi", "voronoi_otsu", "watershed"}


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def shape_of(chunks):
    return tuple(map(sum, chunks))


def noise(shape, dtype="uint16", seed=0):
    random = np.random.default_rng(seed)
    if np.dtype(dtype).kind == "f":
        return (random.normal(size=shape) * 10.0 ** random.integers(-12, 6, shape)).astype(dtype)
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype)


def blobs(shape, seed=0):
    return ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 1) > 0.1


def objects(shape):
    return (ndimage.label(blobs(shape))[0] * 7 % 61).astype(np.uint16)


def assert_same(got, expected):
    if isinstance(expected, dict):
        assert list(got) == list(expected)
        for name in expected:
            assert_same(got[name], expected[name])
        return
    expected = np.asarray(expected)
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    assert_array_equal(got, expected)
    assert got.tobytes() == expected.tobytes()


def check(name, image, chunks, **options):
    """Other images of the same size get other chunks."""
    lazy = {
        key: da.from_array(value, 13) if np.shape(value) == image.shape else value
        for key, value in options.items()
    }
    result = getattr(pixlane.dask, name)(da.from_array(image, chunks), **lazy)
    got = result.compute()
    if isinstance(result, da.Array):
        assert (result.dtype, result.shape) == (got.dtype, got.shape)
    assert_same(got, getattr(pixlane, name)(image, **options))


def required_options(name, shape):
    axes = len(shape)
    known = {
        "sigma": 1.5,
        "sigma1": 0.7,
        "sigma2": (2, 0, 1.2)[-axes:],
        "kernel": noise((2, 3, 4)[-axes:], "float32"),
        "exponent": 0.3,
        "with_": noise(shape, "uint8", 1) * blobs(shape, 1),
        "index": 5,
        "degrees": 33,
        "offset": (1.5, -7.25, 20)[-axes:],
        "matrix": np.eye(axes, axes + 1) + np.linspace(-0.3, 0.4, axes + 1),
        "seeds": objects(shape),
    }
    chosen = {
        "clamp": {"min": 9000},
        "convert": {"type": "f32"},
        "crop": {"origin": 3, "size": 7},
        "pad": {"origin": (9, 30, 2)[-axes:]},
        "resize": {"factor": (1.7, 0.3, 2.2)[-axes:]},
        "slice": {"axis": "y"},
    }
    required = (key for key, option in OPERATIONS[name].options.items() if option.is_required)
    return {key: known[key] for key in required} | chosen.get(name, {})


@pytest.mark.parametrize("chunks", [FLAT, STACK], ids=["flat", "stack"])
@pytest.mark.parametrize("name", OPERATIONS)
def test_every_operation_equals_one_machine_or_says_that_it_cannot(name, chunks):
    shape = shape_of(chunks)
    options = required_options(name, shape)
    if name in INEXACT:
        with pytest.raises(pixlane.UnsupportedError, match=f"{name}.. cannot be exact.*use "):
            getattr(pixlane.dask, name)(da.from_array(objects(shape), chunks), **options)
        chunks = -1
    check(name, objects(shape), chunks, **options)
    if name not in ("measure", "dilate_labels"):
        check(name, noise(shape), chunks, **options)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("gaussian", {"sigma": 6}),
        ("mean", {"radius": 4, "shape": "sphere"}),
        ("variance", {"radius": 3}),
        ("median", {"radius": 2}),
        ("top_hat", {"radius": (0, 12, 3)}),
        ("maxima", {"radius": 3}),
        ("transpose", {"axes": "xz"}),
        ("resize", {"width": 2, "height": 50, "depth": 1}),
        ("translate", {"offset": 500}),
        *(
            ("project", {"method": method, "axis": axis, "type": "i32" if axis == "y" else None})
            for method, axis in itertools.product(("max", "min", "sum"), "xyz")
        ),
    ],
)
def test_floats_are_the_same_near_and_far(name, options):
    image = noise(shape_of(STACK), "float32")
    image.flat[[5, 900, 2000, 2001]] = np.nan, np.inf, -0.0, 1e-42
    check(name, image, STACK, **options)


def test_a_projection_of_many_chunks_takes_several_rounds():
    check("project", noise((70, 9, 8)), (1, 5, 8))
    check("project", noise((70, 9, 3)), (1, 5, 1), axis="y", method="min", channel_axis=-1)


def odd_images(dtype):
    shape = shape_of(FLAT)
    yield noise(shape, dtype)
    yield (noise(shape, "uint8") // 50).astype(dtype)
    yield np.full(shape, 7, dtype)
    if dtype == "float32":
        yield np.full(shape, np.nan, dtype)
        random = np.random.default_rng(0)
        yield random.choice(np.float32([-0.0, 0, 1e-42, -1e-42]), shape)
        yield random.choice(np.float32([-1e-42, 2e-38, 1e-36, np.inf]), shape)
        yield random.choice(np.float32([1, 1 + 2**-23, 1 + 2**-22]), shape)
        yield random.choice(np.float32([-3.4e38, 1, 3.4e38, np.nan, -np.inf]), shape)
        yield np.where(np.arange(shape[1]) < 36, np.nan, noise(shape, dtype))


@pytest.mark.parametrize("dtype", TYPES)
def test_the_whole_images_values_decide(dtype):
    for image in odd_images(dtype):
        for method in OPERATIONS["threshold"].options["method"].choices:
            check("threshold", image, (17, 36), method=method)
        for options in ({}, {"min": 2}, {"max": 3}, {"min": 9}):
            check("histogram", image, (17, 36), bins=10, **options)
            check("rescale", image, (17, 36), type="u8", **options)
        if image.itemsize <= 2:
            check("rescale", image, (17, 36), percentile=97.3)
            check("statistics", image, (17, 36), percentiles=(0, 33.3, 100))


@pytest.mark.parametrize("connectivity", ["box", "diamond"])
def test_labels_have_the_numbers_of_one_machine(connectivity):
    random = np.random.default_rng(3)
    for shape, share in itertools.product([(30, 33), (7, 9, 11), (6, 1, 20)], (0, 0.12, 0.45, 1)):
        mask = random.random(shape) < share
        cuts = [np.unique([0, side, *random.integers(0, side, 3)]) for side in shape]
        chunks = tuple(tuple(np.diff(each).tolist()) for each in cuts)
        check("label", mask, chunks, connectivity=connectivity)
    check("label", random.random((4, 5, 5)) < 0.2, 1, connectivity=connectivity)
    check("label", random.random((300, 330)) < 0.3, 260, connectivity=connectivity)
    check("fill_holes", random.random((30, 33)) < 0.55, 9, connectivity=connectivity)


def test_a_path_through_every_chunk_is_one_object():
    snake = np.zeros((41, 40), bool)
    snake[:, ::2] = snake[0, 1::4] = snake[-1, 3::4] = True
    assert_same(pixlane.dask.label(da.from_array(snake, 6)).compute(), snake.astype(np.uint32))


@pytest.mark.parametrize("edges", [500, 2000, "chain"])
def test_joining_pieces_equals_scipy(edges):
    random = np.random.default_rng(1)
    if edges == "chain":
        order = random.permutation(2000)
        left, right = order[:-1], order[1:]
    else:
        left, right = random.integers(0, 2000, (2, edges))
    graph = sparse.coo_array((np.ones(len(left)), (left, right)), (2000, 2000))
    groups = sparse.csgraph.connected_components(graph, directed=False)[1]
    assert_array_equal(lowest_joined(2000, left, right), np.unique(groups, True)[1][groups])


@pytest.mark.parametrize("dtype", TYPES)
def test_measurements_are_the_same_to_the_bit(dtype):
    shape = shape_of(STACK)
    labels, intensity = objects(shape).astype(np.int32), noise(shape, dtype)
    labels *= np.where(labels % 2, 30_000_000, -30_000_000)
    if dtype == "float32":
        for value, label in zip((np.nan, -np.inf, 3e38), np.unique(labels)[:3], strict=True):
            intensity.flat[np.flatnonzero(labels == label)[0]] = value
    check("measure", labels, STACK, intensity=intensity)
    check("measure", np.zeros(shape, np.uint8), STACK, intensity=intensity)
    for column in ("intensity_std", "intensity_sum", "centroid_y"):
        check("paint", labels, STACK, column=column, intensity=intensity)


def test_labels_are_chosen_and_grown_by_their_options():
    for chunks in (FLAT, STACK):
        shape = shape_of(chunks)
        labels = ndimage.label(noise(shape, "uint8") > 200)[0]
        check("filter_labels", labels, chunks, min_size=2, max_size=3, type="u16")
        check("remove_edge_labels", labels, chunks, axes="xy")
        check("remove_edge_labels", labels[..., :1, :], 5)
        seeds = labels * (labels % 17 == 0)
        check("dilate_labels", seeds, chunks, radius=(0, 5, 3)[-len(shape) :], mask=~blobs(shape))
        check("dilate_labels", seeds > 0, chunks, radius=4)
        check("overlay", labels, chunks, on=noise(shape, "float32"))


def test_a_result_is_still_a_mask_or_labels_for_the_next_step():
    def chain(module, image):
        mask = module.threshold(module.gaussian(image, 1), "mean")
        labels = module.label(module.invert(mask), "diamond")
        return module.erode_labels(module.resize(labels, factor=1.6), 0, type="u16")

    image = noise(shape_of(FLAT))
    assert_same(chain(pixlane.dask, da.from_array(image, FLAT)).compute(), chain(pixlane, image))
    with pytest.warns(RuntimeWarning, match="is a mask"):
        pixlane.dask.measure(pixlane.dask.threshold(da.from_array(image, FLAT)))


def test_labels_that_do_not_fit_their_type_are_refused():
    dots = da.from_array(np.tile([[True, False], [False, False]], (20, 20)), 15)
    labels = pixlane.dask.label(dots)
    for narrowed in (
        pixlane.dask.label(dots, type="u8"),
        pixlane.dask.flip(labels, type="u8"),
        pixlane.dask.convert(labels, format="gray"),
    ):
        with pytest.raises(pixlane.DataError, match="would merge"):
            narrowed.compute()


@pytest.mark.parametrize(
    ("shape", "axis"), [((20, 23, 3), -1), ((20, 23, 2), 2), ((3, 20, 23), 0), ((6, 2, 9, 11), 1)]
)
def test_channels_work_as_on_one_machine(shape, axis):
    image = noise(shape)
    grey = noise(np.delete(shape, axis), "uint8")
    chunks = tuple(max(side // 2, 1) for side in shape)
    for name, options in [
        ("gaussian", {"sigma": 1}),
        ("subtract", {"with_": image[::-1].copy()}),
        ("multiply", {"with_": grey}),
        ("project", {"axis": "y"}),
        ("rescale", {"percentile": (1, 90)}),
        ("histogram", {"bins": 4}),
        ("statistics", {}),
        ("convert", {"format": "gray"}),
    ]:
        check(name, image, chunks, channel_axis=axis, **options)


@pytest.mark.parametrize(
    ("shape", "axis"), [((2, 20, 23), 0), ((3, 20, 23), 0), ((20, 23, 2), 2), ((6, 2, 9, 11), 1)]
)
def test_channels_that_became_pictures_are_pictures_to_the_next_step(shape, axis):
    labels = noise(shape, "uint8")
    whole = pixlane.colorize(labels, channel_axis=axis)
    lazy = pixlane.dask.colorize(da.from_array(labels, 7), channel_axis=axis)
    for source in (lazy, whole):
        for options in ({}, {"channel_axis": axis}):
            blurred = pixlane.dask.gaussian(source, 1, **options)
            assert_same(blurred.compute(), pixlane.gaussian(whole, 1))
        expected = pixlane.subtract(pixlane.gaussian(whole, 1), whole)
        assert_same(pixlane.dask.subtract(blurred, source).compute(), expected)


def test_measuring_a_picture_warns_as_on_one_machine():
    picture = noise((60, 70), "uint8")
    with pytest.warns(RuntimeWarning, match="does not look like labels"):
        pixlane.dask.measure(da.from_array(picture, 25)).compute()
    with warnings.catch_warnings(action="error"):
        pixlane.dask.measure(da.from_array(objects((60, 70)), 25)).compute()


def test_projecting_chunks_of_one_slice_gets_no_warning():
    with warnings.catch_warnings(action="error"):
        check("project", noise((5, 12, 14)), (1, 6, 14))


def test_masks_that_become_a_colours_channels_are_white():
    image = noise((3, 20, 23))
    for module in (pixlane, pixlane.dask):
        masks = module.threshold(image, channel_axis=0)
        assert np.asarray(module.convert(masks, "rgb24", channel_axis=0)).max() == 255


@pytest.mark.parametrize("dtype", ["bool", "int8", "int64", "uint64", "float16", "float64", ">u2"])
def test_other_types_are_converted_alike_in_every_chunk(dtype):
    image = (objects(shape_of(FLAT)) * 1.3).astype(dtype)
    check("maximum", np.asfortranarray(image)[::-1], FLAT)
    check("threshold", image, FLAT)


def test_a_value_that_its_chunks_type_cannot_hold_is_refused():
    image = da.from_array(np.int64([[1, 2], [3, 2**31]]), 1)
    with pytest.raises(pixlane.ArgumentError, match="taken as int32.*astype"):
        pixlane.dask.maximum(image).compute()


def test_empty_chunks_and_plain_arrays_are_taken():
    image = noise((9, 12))
    check("median", image, ((4, 0, 5), (0, 12)))
    check("mean", image, (tuple(np.int64([4, 5])), (12,)))
    assert_same(pixlane.dask.sobel(image).compute(), pixlane.sobel(image))


def test_several_steps_share_a_task():
    image, dark = noise((2, 30, 40)), noise((30, 40), "uint8")
    steps = ("median:1,as=clean", "subtract:dark", "flip", "add:@clean", "maximum-with:@c1")
    options = {"images": {"dark": dark}, "channel_axis": 0}
    lazy = pixlane.dask.apply(da.from_array(image, 11), *steps, **options)
    assert_same(lazy.compute(), pixlane.apply(image, *steps, **options))
    with pytest.raises(pixlane.UnsupportedError, match="own function"):
        pixlane.dask.apply(da.from_array(dark, 11), "gaussian:1", "label")


def test_wrong_calls_are_refused_before_anything_is_computed():
    image = da.zeros((30, 40), chunks=10, dtype=np.float32)
    for call, words in [
        (lambda: pixlane.dask.gaussian(image, -1), "sigma"),
        (lambda: pixlane.dask.measure(image), "labels are integers"),
        (lambda: pixlane.dask.add(image, image[1:]), "40x29"),
        (lambda: pixlane.dask.sobel(image[image[:, 0] > 0]), "compute_chunk_sizes"),
        (lambda: pixlane.dask.sobel(da.ma.masked_equal(image, 0)), "masked"),
        (lambda: pixlane.dask.sobel(image.astype(complex)), "complex"),
        (lambda: pixlane.dask.sobel(da.zeros((9, 9, 3))), "ambiguous"),
        (lambda: pixlane.dask.convert(image, format="nv12"), "not nv12"),
        (lambda: pixlane.dask.rescale(image, percentile=1), "cannot be exact.*min="),
        (lambda: pixlane.dask.statistics(image), "cannot be exact.*histogram"),
    ]:
        with pytest.raises(pixlane.Error, match=words):
            call()


def test_a_chunk_reads_only_its_neighbours_and_only_when_asked():
    read = set()

    def make(block_id):
        read.add(block_id)
        return np.ones((1000, 1000), np.uint8)

    image = da.map_blocks(make, chunks=((1000,) * 40,) * 2, meta=np.empty((0, 0), np.uint8))
    smooth = pixlane.dask.gaussian(image, (2, 0))
    assert not read
    assert (smooth.blocks[7, 9].compute() == 1).all()
    assert read == {(6, 9), (7, 9), (8, 9)}


@pytest.mark.parametrize(
    ("name", "options"),
    [("transpose", {"axes": "xz"}), ("project", {}), ("label", {}), ("resize", {"factor": 0.5})],
)
def test_the_graph_grows_with_the_chunks(name, options):
    image = da.zeros((64, 2048, 2048), chunks=(2, 512, 512), dtype=np.uint16)
    assert len(getattr(pixlane.dask, name)(image, **options).dask) < 30 * image.npartitions


def test_threads_share_a_device_with_a_memory_limit():
    image, device = noise((300, 400)), pixlane.Device("cpu", memory_limit="8M")
    mask = pixlane.dask.threshold(pixlane.dask.gaussian(da.from_array(image, 70), 2, device=device))
    table = pixlane.dask.measure(pixlane.dask.label(mask), image, device=device)
    expected = pixlane.measure(pixlane.label(pixlane.threshold(pixlane.gaussian(image, 2))), image)
    assert_same(table.compute(scheduler="threads", num_workers=4), expected)
