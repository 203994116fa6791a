"""Sample types, layouts and compression, as tifffile and Pillow write them."""

import itertools

import numpy as np
import pytest
import tifffile
from binding import Error
from tiff_files import TYPES, assert_same, noise, path, read, through

__all__ = ["path", "through"]  # fixtures
pytest.importorskip("imagecodecs")
Picture = pytest.importorskip("PIL.Image")


@pytest.mark.parametrize("compression", [None, "lzw", "zlib", "packbits", "zstd"])
@pytest.mark.parametrize("dtype", TYPES)
def test_each_type_in_each_layout(through, rng, dtype, compression):
    stack = noise(rng, (3, 37, 45), dtype)
    pieces = [{}, {"rowsperstrip": 5}, {"tile": (16, 32)}]
    predictors = [False, True] if compression in ("lzw", "zlib", "zstd") else [False]
    for piece, order, predictor in itertools.product(pieces, "<>", predictors):
        options = {"byteorder": order, "predictor": predictor, "bigtiff": rng.random() < 0.5}
        got = through(stack, compression=compression, metadata=None, **piece, **options)
        assert_same(got.pixels, stack, "ZYX")
        assert (got.size, got.unit, got.kind, got.warnings) == ((0, 0, 0), "", "intensity", [])


@pytest.mark.parametrize("options", [{}, {"compression": "lzw"}, {"byteorder": ">"}], ids=str)
def test_other_types_are_converted(through, rng, options):
    halves = np.arange(1 << 16, dtype="uint16").view("float16").reshape(256, 256)
    for array, dtype in [
        (noise(rng, (9, 11), "int8"), "int16"),
        (halves, "float32"),
        (np.array([[0.1, -1e30, np.inf], [np.nan, 1e-60, 7]]), "float32"),
        (np.array([[0, 2**32 - 1], [2**24 + 1, 5]], "uint64"), "uint32"),
        (np.array([[-(2**31), 2**31 - 1], [2**24 + 1, -1]], "int64"), "int32"),
    ]:
        with np.errstate(invalid="ignore"):
            assert_same(through(array, **options).pixels, array.astype(dtype), "YX")


@pytest.mark.parametrize(
    ("value", "dtype", "words"),
    [
        (2**32, "uint64", "u64 sample 4294967296 does not fit u32"),
        (2**31, "int64", "i64 sample 2147483648 does not fit i32"),
        (-(2**31) - 1, "int64", "i64 sample -2147483649 does not fit i32"),
        (1e39, "float64", "too large for f32"),
        (1j, "complex64", "64-bit complex"),
    ],
)
def test_values_that_would_be_lost_are_refused(through, value, dtype, words):
    with pytest.raises(Error, match=f"in.tif: .*{words}"):
        through(np.array([[0, 1], [2, value]], dtype))


@pytest.mark.parametrize("options", [{}, {"compression": "zlib"}, {"tile": (16, 16)}], ids=str)
def test_bits_become_a_mask(through, rng, options):
    mask = rng.random((2, 21, 43)) < 0.5
    for photometric in ("miniswhite", "minisblack"):
        got = through(mask, photometric=photometric, **options)
        assert_same(got.pixels, mask.astype("uint8"), "ZYX")
        assert got.kind == "mask"


@pytest.mark.parametrize("bits", [2, 4, 10, 12, 14])
def test_packed_samples_keep_their_values(path, rng, bits):
    values = rng.integers(1 << bits, size=(9, 13), dtype="uint8" if bits < 8 else "uint16")
    rows = (values[..., None] >> np.arange(bits)[::-1] & 1).reshape(9, -1).astype("uint8")
    tifffile.imwrite(path, np.packbits(rows, axis=1), metadata=None)
    with tifffile.TiffFile(path, mode="r+") as file:
        file.pages[0].tags["ImageWidth"].overwrite(13)
        file.pages[0].tags["BitsPerSample"].overwrite(bits)
    np.testing.assert_array_equal(tifffile.imread(path), values)
    assert_same(read(path).pixels, values, "YX")


@pytest.mark.parametrize("count", [3, 4])
def test_planes_that_may_be_no_colours_get_a_warning(through, rng, count):
    array = noise(rng, (count, 9, 11))
    planar = {"photometric": "rgb", "planarconfig": "separate"}
    got = through(array, **planar)
    assert_same(got.pixels, array, "SYX")
    assert len(got.warnings) == 1 and f"axis of {count} is stored as RGB" in got.warnings[0]
    for axes, options in [
        ("ZYX", {"photometric": "minisblack"}),
        ("CYX", {**planar, "metadata": {"axes": "CYX"}}),
        ("SYX", {**planar, "metadata": {"axes": "SYX"}}),
    ]:
        got = through(array, **options)
        assert_same(got.pixels, array, axes)
        assert got.warnings == []
    assert through(np.moveaxis(array, 0, -1), photometric="rgb").warnings == []


def test_min_is_white_is_not_inverted(through, rng):
    image = noise(rng, (5, 6))
    assert_same(through(image, photometric="miniswhite").pixels, image, "YX")


def test_a_palette_is_colour_except_in_imagej_and_ome(through, rng):
    indices, colors = noise(rng, (2, 9, 11), "uint8"), noise(rng, (3, 256), "uint8")
    options = {"colormap": colors.astype("uint16") * 257, "metadata": {"axes": "ZYX"}}
    assert_same(through(indices, **options).pixels, colors.T[indices], "ZYXS")
    assert_same(through(indices, compression="lzw", **options).pixels, colors.T[indices], "ZYXS")
    assert_same(through(indices, imagej=True, **options).pixels, indices, "ZYX")
    assert_same(through(indices, ome=True, **options).pixels, indices, "ZYX")


@pytest.mark.parametrize("options", [{}, {"compression": "lzw"}, {"tile": (16, 16)}], ids=str)
@pytest.mark.parametrize("planes", ["contig", "separate"])
def test_samples_are_colours_or_channels(through, rng, planes, options):
    for photometric, count, extras, axis, dtype in [
        ("rgb", 3, [], "S", "uint8"),
        ("rgb", 3, [], "S", "float32"),
        ("rgb", 4, ["unassalpha"], "S", "uint16"),
        ("minisblack", 2, ["unassalpha"], "S", "uint8"),
        ("minisblack", 2, ["unspecified"], "C", "uint16"),
        ("minisblack", 5, ["unspecified"] * 4, "C", "int8"),
    ]:
        axes = f"ZYX{axis}" if planes == "contig" else f"Z{axis}YX"
        array = noise(rng, [{"Z": 2, "Y": 19, "X": 23}.get(a, count) for a in axes], dtype)
        form = {"photometric": photometric, "planarconfig": planes, "extrasamples": extras}
        got = through(array, byteorder=">", **form, **options)
        assert_same(got.pixels, array.astype("int16" if dtype == "int8" else dtype), axes)
        # tifffile makes the same file of a stack of 3 or 4 that it is told nothing about.
        is_ambiguous = photometric == "rgb" and planes == "separate"
        assert ["read as colour" in text for text in got.warnings] == [True] * is_ambiguous


def test_left_out_tiles_are_zeros(path, rng):
    image = noise(rng, (16, 32))
    tifffile.imwrite(path, iter([image[:, :16], None]), shape=(16, 32), dtype="u2", tile=(16, 16))
    image[:, 16:] = 0
    assert_same(read(path).pixels, image, "YX")


def scene():
    y, x = np.mgrid[:53, :70]
    return np.stack([x * 3, y * 4, 255 - x - y], axis=-1).astype("uint8")


@pytest.mark.parametrize("pieces", [{"rowsperstrip": 16}, {"tile": (32, 32)}], ids=str)
def test_jpeg_inside(through, path, pieces):
    for image, photometric in [(scene(), "rgb"), (scene()[..., 0], "minisblack")]:
        got = through(image, photometric=photometric, compression="jpeg", **pieces)
        assert_same(got.pixels, tifffile.imread(path), "YXS"[: image.ndim])


@pytest.mark.parametrize(
    ("mode", "compression"),
    [("CMYK", None), ("CMYK", "tiff_lzw"), ("YCbCr", None), ("RGB", "jpeg"), ("P", "packbits")],
)
def test_pillows_colour_modes_become_rgb(path, mode, compression):
    picture = Picture.fromarray(scene()).convert(mode)
    picture.save(path, compression=compression)
    got = read(path).pixels[0, 0, 0].astype(int)
    assert np.abs(got - np.asarray(picture.convert("RGB"))).max() <= (4 if mode == "RGB" else 1)


def test_fax_compression(path, rng):
    mask = rng.random((30, 50)) < 0.3
    Picture.fromarray(mask).save(path, compression="group4")
    assert_same(read(path).pixels, tifffile.imread(path).astype("uint8"), "YX")


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(("mode", "compression"), [("RGB", None), ("CMYK", "tiff_lzw")])
def test_a_photograph_is_turned_upright(path, orientation, mode, compression):
    picture = Picture.fromarray(scene()).convert(mode)
    picture.save(path, tiffinfo={274: orientation}, compression=compression)
    with Picture.open(path) as upright:
        assert_same(read(path).pixels, np.asarray(upright.convert("RGB")), "YXS")


def test_transparency_and_the_profile_are_kept(pixlane, path, tmp_path):
    profile = pytest.importorskip("PIL.ImageCms")
    profile = profile.ImageCmsProfile(profile.createProfile("sRGB")).tobytes()
    multiplied = np.full((8, 8, 4), (40, 0, 10, 51), "uint8")
    tifffile.imwrite(path, multiplied, extrasamples=["assocalpha"], iccprofile=profile)
    pixlane("run", path, "-o", "out.tif", "-o", "out.ppm", "-o", "out.png")
    for name in ("out.tif", "out.png"):
        with Picture.open(tmp_path / name) as picture:
            assert picture.getpixel((0, 0)) == (200, 0, 50, 51)
            assert picture.info["icc_profile"] == profile
    with Picture.open(tmp_path / "out.ppm") as picture:
        assert picture.getpixel((0, 0)) == (244, 204, 214)
