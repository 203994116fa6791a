"""Thresholds against scikit-image on the same bins and against clesperanto; logic against NumPy."""

import numpy as np
import pytest
import tifffile
from binding import TYPES, Error, run
from numpy.testing import assert_array_equal
from skimage import filters

METHODS = ["otsu", "yen", "triangle", "li", "isodata", "mean"]


def expected_mask(image, method):
    low, high = float(image.min()), float(image.max())
    if image.dtype == np.float32:
        bins = np.floor((image - image.min()) * 255 / (image.max() - image.min()) + 0.5)
    else:
        bins = np.floor((image - low) * 255 / (high - low) + 0.5)
    chosen = getattr(filters, f"threshold_{method}")(bins.astype(np.uint8))
    return image.astype(np.float64) > low + float(chosen) * (high - low) / 255


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", TYPES)
def test_methods(rng, effort, method, name):
    base, scale = {"u8": (0, 1), "i16": (-9000, 70), "u32": (4e9, 9), "i32": (-2e9, 1e7)}.get(
        name, (100, 200)
    )
    for _ in range(effort(8)):
        shape = (3, 30, 70)
        dark = rng.gamma(rng.uniform(2, 9), 5, shape)
        values = np.where(
            rng.random(shape) < rng.uniform(0.05, 0.9), rng.normal(160, 20, shape), dark
        )
        image = (base + np.clip(values, 0, 255) * scale).astype(TYPES[name])
        assert_array_equal(run(image, f"threshold:method={method}"), expected_mask(image, method))


@pytest.mark.parametrize("method", METHODS)
def test_methods_on_a_micrograph(data, method):
    image = tifffile.imread(data("microscopy/maize.tif"))
    assert_array_equal(run(image, f"threshold:method={method}"), expected_mask(image, method))


def test_otsu_is_clesperantos(cle, rng):
    image = np.where(rng.random((90, 120)) < 0.3, 40, 10) + rng.normal(0, 6, (90, 120))
    image = image.astype(np.float32)
    assert_array_equal(run(image, "threshold"), np.asarray(cle.threshold_otsu(image)))


@pytest.mark.parametrize("method", METHODS)
def test_awkward_images(method):
    step = f"threshold:method={method}"
    assert not run(np.full((4, 5), 9, np.uint16), step).any()
    assert_array_equal(run(np.array([[np.nan, np.inf, -np.inf]], np.float32), step), [[0, 1, 0]])
    two = np.array([[1, 1, 1, 1 + 2**-23, np.nan, np.inf]], np.float32)
    assert_array_equal(run(two, step), [[0, 0, 0, 1, 0, 1]])


def test_a_value_is_background():
    image = np.array([[2**31, 2**31 + 1, 2**31 + 2]], np.uint32)
    assert_array_equal(run(image, f"threshold:{2**31 + 1}"), [[0, 0, 1]])
    assert_array_equal(run(image, f"threshold:{2**31 + 0.75}"), [[0, 1, 1]])
    floats = np.array([[-0.0, 1e-45, 1e-30]], np.float32)
    assert_array_equal(run(floats, "threshold:0"), [[0, 0, 1]])


@pytest.mark.parametrize("name", TYPES)
def test_logic(rng, name):
    def sparse(type_name):
        values = rng.choice([0, 0, 0, 1, 2, 256, 65536, -1], (2, 9, 40)).astype(TYPES[type_name])
        return np.where(values == 2, np.float32("nan"), -values) if type_name == "f32" else values

    first = sparse(name)
    assert_array_equal(run(first, "not"), np.logical_not(first))
    for second in map(sparse, TYPES):
        for word in ["and", "or", "xor"]:
            got = run(first, f"{word}:b", images={"b": second})
            assert got.dtype == np.uint8
            assert_array_equal(got, getattr(np, f"logical_{word}")(first, second))


def test_refusals():
    with pytest.raises(Error, match="not both"):
        run(np.zeros((4, 4), np.uint8), "threshold:3,method=li")
    with pytest.raises(Error, match="convert:format=gray"):
        run(np.zeros((4, 4, 3), np.uint8), "threshold", color=True)
