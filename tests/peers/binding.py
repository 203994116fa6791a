"""Just enough of libpixlane, through ctypes, for the tests and benchmarks that have Python peers.

Arrays are (height, width) or (depth, height, width), and colour adds an axis at the end. The
library is the one in PIXLANE_BUILD, by default build/.
"""

import ctypes
import functools
import os
from collections.abc import Iterable, Mapping, Sequence
from ctypes import byref, c_bool, c_char, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint64
from ctypes import c_void_p as Handle
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Table = dict[str, Array]

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PIXLANE_BUILD", ROOT / "build"))
TYPES = {
    "u8": np.uint8,
    "u16": np.uint16,
    "i16": np.int16,
    "u32": np.uint32,
    "i32": np.int32,
    "f32": np.float32,
}
KINDS = ["intensity", "mask", "labels"]
HOST, PINNED, DEVICE = range(3)
END = 1


class Error(Exception):
    """A failure, with the library's message."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Sized(ctypes.Structure):
    def __init__(self, **fields: object) -> None:
        super().__init__(struct_size=ctypes.sizeof(self), **fields)


class Description(Sized):
    _fields_ = (
        ("struct_size", c_size_t),
        ("width", c_uint64),
        ("height", c_uint64),
        ("format", c_int),
        ("matrix", c_int),
        ("range", c_int),
        ("memory", c_int),
        ("planes", Handle * 4),
        ("pitches", c_int64 * 4),
        ("depth", c_uint64),
        ("slice_pitch", c_uint64),
        ("kind", c_int),
        ("pixel_size", c_double * 3),
        ("unit", c_char * 32),
    )


class PipelineOptions(Sized):
    _fields_ = (
        ("struct_size", c_size_t),
        ("memory_limit", c_uint64),
        ("progress", Handle),
        ("progress_user", Handle),
        ("keep_alpha", c_bool),
    )


class DeviceInfo(Sized):
    _fields_ = (
        ("struct_size", c_size_t),
        ("id", c_char * 32),
        ("backend", c_char * 16),
        ("name", c_char * 128),
        ("driver", c_char * 64),
        ("type", c_int),
        ("compute_units", c_int),
        ("memory_bytes", c_uint64),
        ("same_as", c_char * 32),
    )


class Column(Sized):
    _fields_ = (("struct_size", c_size_t), ("name", c_char_p), ("values", Handle), ("type", c_int))


@functools.cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(str(BUILD / "libpixlane.so"))
    loaded.pxl_last_error.restype = c_char_p
    return loaded


def call(name: str, *arguments: object) -> bool:
    """Calls pxl_NAME and raises its failure. False means PXL_END."""
    status: int = library()[f"pxl_{name}"](*arguments)
    if status > END:
        raise Error(status, library().pxl_last_error().decode(errors="replace"))
    return status != END


@functools.cache
def formats() -> dict[tuple[int, np.dtype[Any]], int]:
    """The plain format for each number of components and sample type."""
    return {
        (components, np.dtype(dtype)): library().pxl_format_of(components, number)
        for components in range(1, 5)
        for number, dtype in enumerate(TYPES.values(), 1)
    }


def has_operation(name: str) -> bool:
    return bool(library().pxl_operation_find(name.encode(), byref(c_size_t())) == 0)


class Owner:
    """Holds a handle, and releases it when it is collected."""

    def __init__(self, destructor: str) -> None:
        self.handle = Handle()
        self.release = functools.partial(library()[f"pxl_{destructor}"], byref(self.handle))

    def __del__(self) -> None:
        if hasattr(self, "release"):
            self.release()


class Device(Owner):
    def __init__(self, name: str) -> None:
        super().__init__("device_close")
        call("device_open", name.encode(), None, byref(self.handle))
        self.info = DeviceInfo()
        call("device_describe", self.handle, byref(self.info))


@functools.cache
def open_device(name: str | None = None) -> Device:
    """By default the device under test: PIXLANE_DEVICE, or the CPU."""
    return Device(name or os.environ.get("PIXLANE_DEVICE") or "cpu")


class Image(Owner):
    def __init__(self, pixels: object = None) -> None:
        """`pixels` is whatever owns them."""
        super().__init__("image_destroy")
        self.pixels = pixels

    def describe(self) -> Description:
        description = Description()
        call("image_describe", self.handle, byref(description))
        return description

    def copy_to(self, device: Device, memory: int = DEVICE, pitch: int = 0) -> "Image":
        old = self.describe()
        kept = ("width", "height", "depth", "format", "kind", "pixel_size", "unit")
        new = Description(memory=memory, **{name: getattr(old, name) for name in kept})
        new.pitches[0] = pitch
        copy = Image()
        call("image_create", device.handle, byref(new), byref(copy.handle))
        call("image_copy", copy.handle, self.handle)
        return copy

    def view(self, origin: Sequence[int], size: Sequence[int]) -> "Image":
        part = Image(self)
        call("image_view", self.handle, (c_uint64 * 6)(*origin, *size), byref(part.handle))
        return part

    def to_array(self, is_stack: bool = False) -> Array:
        """One slice has no depth axis, unless `is_stack`."""
        about = self.describe()
        components, dtype = next(key for key, value in formats().items() if value == about.format)
        array = np.empty((about.depth, about.height, about.width, components), dtype)
        wrapped = wrap(array, color=True)
        call("image_copy", wrapped.handle, self.handle)
        array = array if components > 1 else array[..., 0]
        return array if is_stack or about.depth > 1 else array[0]


def wrap(
    array: Array,
    color: bool = False,
    kind: str | None = None,
    pixel_size: Sequence[float] = (),
    unit: str = "",
) -> Image:
    """An image of an array, which is copied only if it has gaps. Booleans become a mask."""
    if array.dtype == bool:
        array, kind = array.view(np.uint8), kind or "mask"
    array = np.ascontiguousarray(array)
    sides, components = (array.shape[:-1], array.shape[-1]) if color else (array.shape, 1)
    if len(sides) not in (2, 3) or (components, array.dtype) not in formats():
        raise TypeError(f"no format holds {array.dtype} in the shape {array.shape}")
    description = Description(
        width=sides[-1],
        height=sides[-2],
        depth=sides[0] if len(sides) == 3 else 1,
        format=formats()[components, array.dtype],
        planes=(array.ctypes.data,),
        kind=KINDS.index(kind or "intensity"),
        pixel_size=tuple(pixel_size),
        unit=unit.encode(),
    )
    image = Image(array)
    call("image_wrap", byref(description), byref(image.handle))
    return image


class Pipeline(Owner):
    """Steps with one output."""

    def __init__(
        self, device: Device, steps: Iterable[str], memory: int = 0, keep_alpha: bool = False
    ) -> None:
        super().__init__("pipeline_destroy")
        self.images: dict[str, Image] = {}
        options = PipelineOptions(memory_limit=memory, keep_alpha=keep_alpha)
        call("pipeline_create", device.handle, byref(options), byref(self.handle))
        for step in steps:
            call("pipeline_add_step", self.handle, step.encode())

    def set_image(self, name: str, image: Image) -> None:
        call("pipeline_set_image", self.handle, name.encode(), image.handle)
        self.images[name] = image

    def describe(self, image: Image) -> Description:
        about = Description()
        call("pipeline_describe_output", self.handle, image.handle, c_size_t(0), byref(about))
        return about

    def run(self, image: Image, output: Image, verb: str = "run") -> None:
        """`output` may be empty, and stays so for a table. The other verb is "submit"."""
        call(f"pipeline_{verb}", self.handle, image.handle, byref(output.handle), c_size_t(1))

    def finish(self) -> None:
        call("pipeline_finish", self.handle)

    def take_table(self) -> Table:
        table, column = Owner("table_destroy"), Column()
        call("pipeline_take_table", self.handle, c_size_t(0), byref(table.handle))
        library().pxl_table_rows.restype = c_uint64
        rows = library().pxl_table_rows(table.handle)
        columns: Table = {}
        while call("table_column", table.handle, c_size_t(len(columns)), byref(column)):
            values = np.empty(rows, np.float64 if column.type else np.int64)
            ctypes.memmove(values.ctypes.data, column.values, values.nbytes)
            columns[column.name.decode()] = values
        return columns


def prepare(
    array: Array,
    steps: Iterable[str],
    *,
    images: Mapping[str, Array | Image] | None = None,
    memory: int = 0,
    device: str | None = None,
    on_device: bool = False,
    keep_alpha: bool = False,
    **about: Any,
) -> tuple[Pipeline, Image]:
    pipeline = Pipeline(open_device(device), steps, memory, keep_alpha)
    for name, other in (images or {}).items():
        pipeline.set_image(name, other if isinstance(other, Image) else wrap(other))
    image = wrap(array, **about)
    return pipeline, image.copy_to(open_device(device)) if on_device else image


def run(array: Array, *steps: str, **settings: Any) -> Any:
    """The last step's array, or its table as a dictionary of columns.

    images      those that the steps name, as arrays or from wrap(): {"@c1": red, "flat.tif": flat}
    memory      a limit in bytes
    device      another than the one under test
    on_device   the input starts in device memory
    keep_alpha  as in pxl_pipeline_options
    color, kind, pixel_size (x first), unit    describe the input, as for wrap()
    """
    pipeline, image = prepare(array, steps, **settings)
    output = Image()
    pipeline.run(image, output)
    if not output.handle:
        return pipeline.take_table()
    has_depth_axis = array.ndim - settings.get("color", False) == 3
    return output.to_array(is_stack=has_depth_axis and len(array) == 1)


def describe(array: Array, *steps: str, **settings: Any) -> Description:
    """What run() would give: its size, `kind` (an index into KINDS), `pixel_size` and `unit`."""
    pipeline, image = prepare(array, steps, **settings)
    return pipeline.describe(image)
