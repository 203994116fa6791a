"""Reading TIFFs through libpixlane-io. Stacks are compared as (T, Z, C, Y, X, S) arrays."""

import ctypes
import itertools
import os
from ctypes import byref, c_size_t, c_uint64
from ctypes import c_void_p as Handle
from types import SimpleNamespace

import binding
import numpy as np
import pytest
import tifffile
from binding import BUILD, KINDS, Error, Sized, call

TYPES = ["uint8", "uint16", "int16", "uint32", "int32", "float32"]
LOG = ctypes.CFUNCTYPE(None, Handle, ctypes.c_int, ctypes.c_char_p)
io = ctypes.CDLL(str(BUILD / "libpixlane-io.so"))
io.pxl_frame_image.restype = Handle


class SourceOptions(Sized):
    _fields_ = (
        ("struct_size", c_size_t),
        ("before_log", c_uint64 * 15),
        ("log", LOG),
        ("after_log", c_uint64 * 2),
        ("external_above", c_uint64),
    )


def check(status):
    if status > binding.END:
        raise Error(status, binding.library().pxl_last_error().decode())
    return status != binding.END


def view(image, origin, size):
    part = binding.Image()
    call("image_view", image, (c_uint64 * 6)(*origin, *size), byref(part.handle))
    return part


def pixels_of(image, origin, size):
    return view(image, origin, size).to_array().reshape(*size[::-1], -1)


def frames_of(path, external=False, warnings=None):
    """Each frame's images, which last until the next frame is asked for."""
    log = LOG(lambda _user, _level, text: warnings is None or warnings.append(text.decode()))
    options = SourceOptions(log=log, external_above=int(external))
    source, frame = Handle(), Handle()
    try:
        check(io.pxl_source_open(os.fsencode(path), byref(options), byref(source)))
        while check(io.pxl_source_read(source, byref(frame))):
            channels = (io.pxl_frame_image(frame, c_size_t(i)) for i in itertools.count())
            yield [Handle(image) for image in itertools.takewhile(bool, channels)]
            io.pxl_frame_release(byref(frame))
    finally:
        io.pxl_frame_release(byref(frame))
        io.pxl_source_close(byref(source))


def describe(image):
    about = binding.Description()
    call("image_describe", image, byref(about))
    return about, (about.width, about.height, about.depth)


def read(path):
    """All of a file. Random regions of it, as external images, must agree."""
    found = SimpleNamespace(frames=[], warnings=[])
    for images in frames_of(path, warnings=found.warnings):
        about, sides = describe(images[0])
        found.frames.append(np.stack([pixels_of(i, (0, 0, 0), sides) for i in images], axis=1))
        found.size, found.unit = tuple(about.pixel_size), about.unit.decode()
        found.kind = KINDS[about.kind]
    rng = np.random.default_rng(1)
    for images, whole in zip(frames_of(path, external=True), found.frames, strict=True):
        for channel in rng.integers(len(images), size=4):
            sides = np.array(describe(images[0])[1])
            x, y, z = origin = rng.integers(sides)
            w, h, d = size = rng.integers(sides - origin) + 1
            part = pixels_of(images[channel], origin, size)
            assert part.tobytes() == whole[z : z + d, channel, y : y + h, x : x + w].tobytes()
    if len({(frame.shape, frame.dtype) for frame in found.frames}) == 1:
        found.pixels = np.stack(found.frames)
    return found


def as_hyperstack(array, axes):
    for axis in "TZCYXS":
        if axis not in axes:
            array, axes = array[..., None], axes + axis
    return array.transpose([axes.index(axis) for axis in "TZCYXS"])


def noise(rng, shape, dtype="uint16"):
    if np.dtype(dtype).kind == "f":
        return rng.normal(0, 1000, shape).astype(dtype)
    limits = np.iinfo(dtype)
    return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def assert_same(got, array, axes):
    np.testing.assert_array_equal(got, as_hyperstack(array, axes), strict=True)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "in.tif"


@pytest.fixture
def through(path):
    """through(array, …) is our reading of what tifffile writes."""

    def write_and_read(array, **options):
        if "colormap" not in options:
            options.setdefault("photometric", "minisblack")
        tifffile.imwrite(path, array, **options)
        return read(path)

    return write_and_read
