"""`distance` against SciPy."""

import numpy as np
import pytest
from binding import TYPES, Error, run
from scipy import ndimage


def by_scipy(mask, spacing=None):
    return ndimage.distance_transform_edt(mask, spacing).astype(np.float32)


@pytest.mark.parametrize("side", [1023, 1025, 1200])
@pytest.mark.parametrize("background", [1e-5, 0.3])
def test_squares_are_scipys(rng, side, background):
    mask = rng.random((side, side)) > background
    mask[3, -2] = False
    assert np.array_equal(run(mask, "distance"), by_scipy(mask))


def test_a_disc_is_scipys():
    y, x = np.mgrid[:1100, :1100]
    mask = np.hypot(x - 550, y - 560) < 530
    assert np.array_equal(run(mask, "distance"), by_scipy(mask))


@pytest.mark.parametrize(
    "shape",
    [
        (40, 50, 70),
        (70, 9, 33),
        (2100, 3, 5),
        (30, 1, 40),
        (30, 40, 1),
        (1, 70_000),
        (70_000, 1),
        (9000, 20),
    ],
)
@pytest.mark.parametrize("count", [1, 40])
def test_any_shape_is_scipys(rng, shape, count):
    mask = np.ones(shape, bool)
    mask.flat[rng.integers(mask.size, size=count)] = False
    assert np.array_equal(run(mask, "distance"), by_scipy(mask))


@pytest.mark.parametrize("spacing", [(0.3, 0.3, 0.3), (1, 1, 2.5), (0.21, 0.37, 1.9), (900, 1, 3)])
def test_spacing_is_scipys_sampling(rng, spacing):
    """SciPy rounds in doubles, so a distance that is all but a tie may round the other way."""
    mask = rng.random((30, 140, 90)) > 1e-3
    found = run(mask, "distance:spacing={}x{}x{}".format(*spacing))
    expected = by_scipy(mask, spacing[::-1])
    np.testing.assert_array_max_ulp(found, expected, 1)
    assert np.mean(found != expected) < 0.01


@pytest.mark.parametrize("dtype", TYPES.values(), ids=TYPES)
def test_all_but_zero_is_foreground(rng, dtype):
    values = (
        [0, -0.0, np.nan, -1, 0.5] if dtype == np.float32 else [0, 1, np.iinfo(dtype).max - 255]
    )
    image = rng.choice(np.array(values, dtype), (37, 53))
    assert np.array_equal(run(image, "distance"), by_scipy(image != 0))


@pytest.mark.parametrize("shape", [(700, 900), (60, 100, 110)])
def test_tiles_give_the_whole_images_answer(rng, shape):
    mask = rng.random(shape) > 2e-5
    assert np.array_equal(run(mask, "distance", memory=1 << 20), by_scipy(mask))


@pytest.mark.parametrize("shape", [(1, 1), (1100, 40), (5, 6, 7)])
def test_flat_images(shape):
    assert np.all(run(np.ones(shape, bool), "distance") == np.inf)
    assert np.all(run(np.zeros(shape, bool), "distance") == 0)


def test_refusals_name_the_cause():
    with pytest.raises(Error, match=r"distance.*convert:format=gray"):
        run(np.zeros((4, 4, 3), np.uint8), "distance", color=True)
    with pytest.raises(Error, match=r"distance.*`spacing`"):
        run(np.zeros((4, 4), np.uint8), "distance:spacing=1e-9x1e9")
