"""Axes, pixel sizes and directories, as tifffile writes them."""

import itertools
import json
import os
import struct

import numpy as np
import pytest
import tifffile
from binding import Error
from tiff_files import assert_same, frames_of, noise, path, pixels_of, read, through

__all__ = ["path", "through"]  # fixtures
pytest.importorskip("imagecodecs")


@pytest.mark.parametrize("axes", ["YX", "ZYX", "CYX", "TYX", "ZCYX", "TCYX", "TZCYX", "TZYXS"])
@pytest.mark.parametrize("truncate", [False, True])
def test_imagej_hyperstacks(through, rng, axes, truncate):
    sides = {"T": 4, "Z": 5, "C": 2, "Y": 6, "X": 7, "S": 3}
    array = noise(rng, [sides[axis] for axis in axes], "uint8" if "S" in axes else "uint16")
    got = through(
        array,
        photometric="rgb" if "S" in axes else None,
        imagej=True,
        truncate=truncate,
        byteorder=">",
        resolution=(1 / 0.65, 1 / 0.325),
        metadata={"axes": axes, "spacing": 2500, "unit": "\\u00B5m", "zunit": "nm"},
    )
    assert_same(got.pixels, array, axes)
    assert (got.size, got.unit, got.warnings) == ((0.65, 0.325, 2.5), "micron", [])


@pytest.mark.parametrize("order", ["".join(order) for order in itertools.permutations("TZC")])
@pytest.mark.parametrize("dialect", [{"ome": True}, {}, {"truncate": True}], ids=str)
def test_named_axes_in_any_order(through, rng, order, dialect):
    array = noise(rng, (2, 3, 4, 5, 6))
    got = through(array, metadata={"axes": order + "YX"}, **dialect)
    assert_same(got.pixels, array, order + "YX")
    assert got.warnings == []


@pytest.mark.parametrize(
    ("imagej", "resolution", "tagged", "stated", "size", "warning"),
    [
        (True, 40000, "centimeter", "um", 0.25, None),
        (True, 40000, "centimeter", "nm", 250, "ImageJ does not"),
        (True, 4, "inch", "um", 0.25, None),
        (True, 4000, "inch", "mm", 0.00025, None),
        (False, 40000, "centimeter", "um", 0.25, None),
        (False, 4, "none", "um", 0.25, None),
        (False, 4, None, "um", 0.25, "per um"),
        (False, 101600, None, "um", 0.25, "per inch"),
    ],
)
def test_tags_and_a_description_with_two_units(
    through, rng, imagej, resolution, tagged, stated, size, warning
):
    got = through(
        noise(rng, (2, 5, 6)),
        imagej=imagej,
        resolution=(resolution, resolution),
        resolutionunit=tagged,
        metadata={"axes": "ZYX", "spacing": 2, "unit": stated},
    )
    assert got.size == pytest.approx((size, size, 2), rel=1e-6)
    assert got.unit == stated
    assert [warning in said for said in got.warnings] == [True] * bool(warning)


def test_ome_sizes_come_in_one_unit(through, rng):
    sizes = {"PhysicalSizeX": 0.1, "PhysicalSizeY": 200, "PhysicalSizeYUnit": "nm"}
    sizes |= {"PhysicalSizeZ": 1.5, "PhysicalSizeZUnit": "µm", "Name": "a > b"}
    array = noise(rng, (2, 3, 8, 9, 3), "uint8")
    got = through(array, ome=True, photometric="rgb", metadata={"axes": "CZYXS", **sizes})
    assert_same(got.pixels, array, "CZYXS")
    assert (got.size, got.unit) == ((0.1, 0.2, 1.5), "micron")


def ome(runs, sizes='SizeC="2" SizeZ="2" SizeT="1"'):
    pixels = f'<ome:Pixels DimensionOrder="XYZCT" SizeX="6" SizeY="5" {sizes}>{runs}</ome:Pixels>'
    return f'<?xml version="1.0"?><!-- <Pixels> --><ome:OME UUID="a">{pixels}</ome:OME>'


def test_ome_planes_are_where_its_runs_say(through, rng):
    pages = noise(rng, (4, 5, 6))
    runs = "".join(
        f"<TiffData FirstC='{c}' FirstZ='{z}' IFD='{ifd}'><UUID FileName='old.tif'>a</UUID>"
        "</TiffData>"
        for (c, z), ifd in zip(np.ndindex(2, 2), [2, 0, 3, 1], strict=True)
    )
    got = through(pages, description=ome(runs), metadata=None)
    assert_same(got.pixels, pages[[2, 0, 3, 1]].reshape(2, 2, 5, 6), "CZYX")
    with pytest.raises(Error, match="cut off: it holds 3 of the 4 planes"):
        through(pages[:3], description=ome("<TiffData/>"), metadata=None)


def test_one_of_a_set_of_ome_files_gives_its_own_planes(through, rng):
    pages = noise(rng, (2, 5, 6))
    run = '<TiffData FirstC="{}" PlaneCount="2"><UUID FileName="x.tif">{}</UUID></TiffData>'
    got = through(pages, description=ome(run.format(0, "b") + run.format(1, "a")), metadata=None)
    assert_same(got.pixels, pages, "ZYX")
    assert "only its own 2 of the 4 planes" in got.warnings[0]


def test_further_ome_images_are_not_dropped_silently(path, rng):
    first = noise(rng, (2, 5, 6))
    with tifffile.TiffWriter(path, ome=True) as file:
        for array in (first, noise(rng, (7, 8))):
            file.write(array, metadata={"axes": "ZYX"[-array.ndim :]})
    got = read(path)
    assert_same(got.pixels, first, "ZYX")
    assert "2 OME images, and only the first" in got.warnings[0]


@pytest.mark.parametrize(
    ("given", "taken"),
    [
        ("", "ZYX"),
        ("", "ZCYX"),
        ("", "TZCYX"),
        ("QCYX", "ZCYX"),
        ("IZYX", "TZYX"),
        ("QQCYX", "TZCYX"),
    ],
)
def test_unnamed_axes_follow_imagej_with_a_warning(through, rng, given, taken):
    array = noise(rng, (2, 3, 4, 5, 6)[-len(taken) :])
    got = through(array, metadata={"axes": given} if given else {"note": {"shape": [1]}})
    assert_same(got.pixels, array, taken)
    assert [f"taken to be {taken}" in text for text in got.warnings] == [True] * (array.ndim > 3)


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("axes", ["ZYX", "TYX", "ZCYX", "CZYX", "TCZYX", "CTYX", "YXC", "TYXZ"])
def test_an_axis_that_tifffile_took_for_colours_is_what_its_name_says(
    through, rng, axes, compression
):
    array = noise(rng, [{"Y": 5, "X": 6}.get(axis, 4) for axis in axes])
    planes = "separate" if axes.endswith("X") else "contig"
    options = {"planarconfig": planes, "compression": compression, "metadata": {"axes": axes}}
    got = through(array, photometric="rgb", **options)
    assert_same(got.pixels, array, axes)
    assert got.warnings == []


def test_arrays_that_are_no_hyperstack_are_refused(through, rng):
    with pytest.raises(Error, match="its axes are YXZ"):
        through(noise(rng, (5, 6, 7)), metadata={"axes": "YXZ"})
    with pytest.raises(Error, match="4 axes beside"):
        through(noise(rng, (2, 2, 2, 2, 5, 6)))
    with pytest.raises(Error, match="volumes"):
        through(noise(rng, (16, 16, 16)), volumetric=True, tile=(16, 16, 16))


@pytest.mark.parametrize(("shape", "axes"), [((3, 5, 6), "ZYX"), ((3, 2, 5, 6), "TZYX")])
def test_appended_arrays_are_all_read(path, rng, shape, axes):
    arrays = noise(rng, shape)
    for array in arrays:
        tifffile.imwrite(path, array, append=True)
    assert_same(read(path).pixels, arrays, axes)


@pytest.mark.parametrize("form", ["marked", "unmarked", "below", "thumbnail first"])
def test_thumbnails_and_pyramids_are_not_slices(path, rng, form):
    stack = noise(rng, (2, 41, 63))
    with tifffile.TiffWriter(path, shaped=False) as file:
        if form == "thumbnail first":
            file.write(noise(rng, (8, 8, 3), "uint8"), subfiletype=1)
        for page in stack:
            file.write(page, subifds=2 if form == "below" else None)
            for step in (2, 4):
                file.write(page[::step, ::step], subfiletype=int(form != "unmarked"))
    got = read(path)
    assert_same(got.pixels, stack, "ZYX")
    assert len(got.warnings) == (form == "unmarked")


def test_unlike_pages_are_frames(path, rng):
    pages = [noise(rng, (5, 6)), noise(rng, (6, 5)), noise(rng, (5, 6), "uint8")]
    with tifffile.TiffWriter(path, shaped=False) as file:
        for page in pages:
            file.write(page)
    got = read(path)
    assert "they are frames, not slices" in got.warnings[0]
    for frame, page in zip(got.frames, pages, strict=True):
        assert_same(frame[None], page, "YX")


def test_a_metamorph_stack_has_all_its_planes(path, rng):
    stack = noise(rng, (3, 5, 6))
    tags = [(33629, "2I", 3, (1,) * 6, True)]
    tifffile.imwrite(path, stack[0], metadata=None, extratags=tags)
    with path.open("ab") as file:
        file.write(stack[1:].tobytes())
    assert_same(read(path).pixels, stack, "ZYX")


@pytest.mark.parametrize(
    ("resolution", "unit", "expected"),
    [
        ((300, 150), "inch", (1 / 300, 1 / 150, "inch")),
        ((20000, 20000), "centimeter", (5e-5, 5e-5, "cm")),
        ((72, 72), "inch", (0, 0, "")),
        ((28.34, 28.34), "centimeter", (0, 0, "")),
        ((37.8, 37.8), "centimeter", (0, 0, "")),
        ((4, 2), "micrometer", (0.25, 0.5, "micron")),
        ((1, 1), "micrometer", (1, 1, "micron")),
        ((72, 72), "millimeter", (1 / 72, 1 / 72, "mm")),
    ],
)
@pytest.mark.parametrize(
    "form", [{}, {"metadata": None}, {"bigtiff": True, "byteorder": ">"}], ids=str
)
def test_plain_resolution(through, rng, resolution, unit, expected, form):
    got = through(noise(rng, (5, 6)), resolution=resolution, resolutionunit=unit, **form)
    assert (got.size[:2], got.unit) == (pytest.approx(expected[:2], rel=2e-7), expected[2])


@pytest.mark.parametrize(
    "options",
    [
        {"metadata": None},
        {"metadata": None, "compression": "lzw", "rowsperstrip": 2},
        {"bigtiff": True, "tile": (16, 16), "compression": "zlib"},
        {"imagej": True},
        {"imagej": True, "truncate": True},
        {"ome": True},
    ],
    ids=str,
)
def test_a_cut_file_is_never_a_shorter_stack(through, path, rng, options):
    whole = through(noise(rng, (3, 4, 5)), **options).pixels
    size = path.stat().st_size
    refused = 0
    for length in reversed(range(8, size)):
        os.truncate(path, length)
        try:
            # tifffile leaves a few bytes that nothing refers to.
            np.testing.assert_array_equal(read(path).pixels, whole)
        except Error as error:
            assert "in.tif: it is cut off" in str(error)
            refused += 1
    assert refused > size - 8 - 32


def test_one_directory_past_4_gb(pixlane, path, rng):
    """Sparse: only the first and last planes are there."""
    planes, count = noise(rng, (2, 1024, 1024)), 2100
    text = f"ImageJ=1.54f\nimages={count}\nchannels=2\nslices={count // 2}\nunit=nm\n"
    tifffile.imwrite(path, planes[0], byteorder=">", description=text, metadata=None)
    with path.open("r+b") as file:
        file.seek((count - 2) * planes[0].nbytes, os.SEEK_END)
        file.write(planes[1].astype(">u2").tobytes())
    for images in frames_of(path, external=True):
        for image, z, plane in zip(images, (0, count // 2 - 1), planes, strict=True):
            assert (pixels_of(image, (0, 0, z), (1024, 1024, 1)).squeeze() == plane).all()
    (about,) = json.loads(pixlane("info", path, "--json").stdout)
    expected = {"depth": 1050, "channels": 2, "axes": "ZCYX", "type": "u16", "unit": "nm"}
    assert about | expected | {"pixel_size": [1, 1, 1]} == about
    os.truncate(path, path.stat().st_size - 1)
    assert "cut off: it holds 2099 of the 2100 planes" in pixlane("info", path, status=1).stderr


def test_offsets_that_may_have_wrapped_round_are_refused(path, rng):
    tifffile.imwrite(path, noise(rng, (2, 5, 6)), metadata=None)
    os.truncate(path, 5 << 30)
    with pytest.raises(Error, match="larger than the 4 GB"):
        read(path)


def test_a_loop_of_directories_is_refused(path, rng):
    tifffile.imwrite(path, noise(rng, (2, 5, 6)), metadata=None)
    with tifffile.TiffFile(path) as file:
        link, first = file.pages.next_page_offset, file.pages[0].offset
    with path.open("r+b") as file:
        file.seek(link)
        file.write(struct.pack("<I", first))
    with pytest.raises(Error, match="damaged TIFF"):
        read(path)


@pytest.mark.parametrize("name", ["maize.tif", "bbbc022_three_channels.tif"])
def test_real_micrographs(data, name):
    with tifffile.TiffFile(data(f"microscopy/{name}")) as file:
        assert_same(read(file.filehandle.path).pixels, file.asarray(), file.series[0].axes)
