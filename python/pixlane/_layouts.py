"""Reading an array's axes as an image, and wrapping it where it is."""

import functools
import math
import operator
from collections.abc import Sequence
from types import EllipsisType
from typing import NamedTuple, SupportsIndex, TypeAlias

import numpy as np

from . import _core
from ._errors import ArgumentError
from ._formats import DTYPES, FORMATS, INTENSITY, MASK, PLAIN_FORMATS, PLANAR_RGB, Dtype, Format
from ._pixels import Layout, Pixels
from ._strided import Strided, dense_strides, packed

# None says that there is no such axis, and ... that the caller did not say.
ChannelAxis: TypeAlias = SupportsIndex | EllipsisType | None

COLOR_COMPONENTS = (3, 4)


class Arrangement(NamedTuple):
    """How an array lies in memory. With a `channel_axis`, each channel is an image of its own."""

    layout: Layout
    is_stack: bool
    channel_axis: int | None
    channels: tuple[tuple[int, ...], ...]  # where each plane of each starts
    pitch: int
    slice_pitch: int


def picture_axis(shape: tuple[int, ...]) -> int | None:
    """The channel axis of what must be one picture."""
    if len(shape) == 4:
        raise ArgumentError(
            f"an array of {shape} is several pictures; for a batch pass a list, as in list(array)"
        )
    if len(shape) == 3:
        for axis in (2, 0):
            if shape[axis] in (1, *COLOR_COMPONENTS):
                return axis
    return None


def find_channel_axis(shape: tuple[int, ...], channel_axis: ChannelAxis) -> int | None:
    if channel_axis is ... and len(shape) > 2 and shape[-1] in COLOR_COMPONENTS:
        raise ArgumentError(
            f"an array of shape {shape} is ambiguous; pass channel_axis=-1 if it is in colour, or "
            f"channel_axis=None if it is a stack {shape[-1]} pixels wide"
        )
    axis = None if channel_axis is ... or channel_axis is None else operator.index(channel_axis)
    if len(shape) - (axis is not None) not in (2, 3):
        raise ArgumentError(
            "an image has the axes (y, x) or (z, y, x), and one more if channel_axis= names it, "
            f"but this array has the shape {shape}"
        )
    if axis is not None and not -len(shape) <= axis < len(shape):
        raise ArgumentError(f"an array of shape {shape} has no channel_axis {axis}")
    if 0 in shape:
        raise ArgumentError(f"an array of shape {shape} has no pixels")
    return None if axis is None else axis % len(shape)


def _pitches(sides: list[int], strides: list[int], pixel_bytes: int) -> tuple[int, int] | None:
    """Of rows and slices, unless the library cannot step that way. A side of 1 has no stride."""
    (depth, height, width), (slice_pitch, pitch, step) = sides, strides
    pitch = pitch if height > 1 else width * pixel_bytes
    slice_bytes = (height - 1) * abs(pitch) + width * pixel_bytes
    if (width > 1 and step != pixel_bytes) or abs(pitch) < width * pixel_bytes:
        return None
    if depth == 1:
        return pitch, 0
    return (pitch, slice_pitch) if slice_pitch >= slice_bytes else None


@functools.lru_cache(maxsize=256)
def _arrange(
    shape: tuple[int, ...],
    strides: tuple[int, ...],
    dtype: Dtype,
    channel_axis: int | EllipsisType | None,
    as_color: bool,
) -> Arrangement | list[int]:
    """Or else the order of the axes in a copy that would do."""
    axis = find_channel_axis(shape, channel_axis)
    spatial = [each for each in range(len(shape)) if each != axis]
    missing = [1] * (3 - len(spatial))
    sides, steps = (missing + [each[i] for i in spatial] for each in (shape, strides))
    count, stride = (1, 0) if axis is None else (shape[axis], strides[axis])
    kind = MASK if dtype.kind == "b" else INTENSITY
    dtype = DTYPES["u8"] if kind == MASK else dtype
    starts = tuple(i * stride for i in range(count))

    channels: tuple[tuple[int, ...], ...]
    is_color = count in COLOR_COMPONENTS and (as_color or axis == len(shape) - 1)
    if not is_color:
        pixel, pixel_bytes = PLAIN_FORMATS[1, dtype], dtype.itemsize
        channels = tuple((start,) for start in starts)
    elif stride != dtype.itemsize and (count, dtype, sides[0]) == (3, PLANAR_RGB.dtype, 1):
        pixel, pixel_bytes, channels = PLANAR_RGB, 1, (starts,)
    else:
        pixel, pixel_bytes, channels = PLAIN_FORMATS[count, dtype], count * dtype.itemsize, ((0,),)
    pitches = _pitches(sides, steps, pixel_bytes)
    if pitches is None or (pixel.is_plain and is_color and stride != dtype.itemsize):
        return spatial if axis is None else [*spatial, axis] if is_color else [axis, *spatial]
    layout = Layout(pixel.number, sides[2], sides[1], sides[0], kind=kind)
    return Arrangement(layout, not missing, None if is_color else axis, channels, *pitches)


def is_usable_as_it_is(view: Strided, channel_axis: ChannelAxis) -> bool:
    found = _arrange(view.shape, view.strides, view.dtype, _as_index(channel_axis), False)
    return not isinstance(found, list)


def _as_index(axis: ChannelAxis) -> int | EllipsisType | None:
    return axis if axis is ... or axis is None else operator.index(axis)


def _wrap(
    views: Sequence[Strided], layout: Layout, planes: tuple[tuple[int, int], ...], slice_pitch: int
) -> Pixels:
    view = views[0]
    device = view.device
    handle = _core.wrap_image(
        views, device._handle if device else None, view.stream, layout, planes, slice_pitch
    )
    return Pixels(handle, layout, device, view.is_writable)


def wrap_array(
    view: Strided,
    channel_axis: ChannelAxis,
    as_color: bool = False,
    facts: dict[str, object] | None = None,
) -> tuple[list[Pixels], Arrangement]:
    """A last axis of 3 or 4 channels is colour, and so is any other `as_color`. `facts` are fields
    of the layout."""
    axis = _as_index(channel_axis)
    found = _arrange(view.shape, view.strides, view.dtype, axis, as_color)
    if isinstance(found, list):
        view = packed(view, found)
        found = _arrange(view.shape, view.strides, view.dtype, axis, as_color)
        assert not isinstance(found, list)
    layout = found.layout._replace(**facts) if facts else found.layout  # type: ignore[arg-type]
    address, pitch = view.address, found.pitch
    parts = []
    for starts in found.channels:
        if len(starts) == 1:
            planes: tuple[tuple[int, int], ...] = ((address + starts[0], pitch),)
        else:
            planes = tuple([(address + start, pitch) for start in starts])
        parts.append(_wrap((view,), layout, planes, found.slice_pitch))
    return parts, found


def _is_dense(view: Strided, first_axis: int) -> bool:
    wanted = dense_strides(view.shape, view.dtype.itemsize)
    axes = range(first_axis, len(view.shape))
    return all(view.shape[i] == 1 or view.strides[i] == wanted[i] for i in axes)


def _row_bytes(view: Strided) -> int:
    return math.prod(view.shape[1:]) * view.dtype.itemsize


def _with_dense_rows(view: Strided) -> Strided:
    is_usable = _is_dense(view, 1) and abs(view.strides[0]) >= _row_bytes(view)
    return view if is_usable else packed(view, list(range(len(view.shape))))


def _size_of(pixel: Format, views: list[Strided]) -> tuple[int, int]:
    """The height and width that the arrays have, if they are right."""
    first = views[0]
    if len(first.shape) not in (2, 3):
        raise ArgumentError(
            f"give shape=(height, width) for {pixel.name} in an array of {first.shape}"
        )
    pair_bytes = _core.plane_size(pixel.number, 0, 2, 2)[1]
    if len(first.shape) == 3:
        is_stacked = len(views) < pixel.planes
        wanted = pixel.planes if is_stacked else pair_bytes // 2 // pixel.dtype.itemsize
        if first.shape[0 if is_stacked else 2] != wanted:
            axes = f"({wanted}, y, x)" if is_stacked else f"(y, x, {wanted})"
            raise ArgumentError(f"with three axes {pixel.name} is {axes}, not {first.shape}")
        if is_stacked:
            return first.shape[1], first.shape[2]
    width = 2 * _row_bytes(first) // pair_bytes
    if len(views) == pixel.planes:
        return first.shape[0], width
    return 2 * first.shape[0] * _row_bytes(first) // max(
        Layout(pixel.number, width, 2).bytes(), 1
    ), width


def wrap_planes(views: list[Strided], layout: Layout) -> Pixels:
    """An array for each plane, or one with each plane after the other. A layout without a size
    takes that of the arrays."""
    pixel = FORMATS[layout.format]
    if len(views) not in (1, pixel.planes):
        raise ArgumentError(f"{pixel.name} has {pixel.planes} planes, and {len(views)} were given")
    for view in views:
        if view.dtype != pixel.dtype and (view.dtype != np.uint8 or len(view.shape) != 1):
            raise ArgumentError(f"{pixel.name} has samples of {pixel.dtype}, not {view.dtype}")
        if view.device is not views[0].device:
            raise ArgumentError("an image's planes must all be on one device")
    if not layout.width:
        height, width = _size_of(pixel, views)
        layout = layout._replace(width=width, height=height)
    sizes = [_core.plane_size(pixel.number, i, *layout[1:3]) for i in range(pixel.planes)]
    shapes = " and ".join(str(view.shape) for view in views)
    misfit = f"{shapes} does not hold {pixel.name} of {layout.height} rows by {layout.width}"
    if len(views) == pixel.planes and all(len(view.shape) > 1 for view in views):
        if [(view.shape[0], _row_bytes(view)) for view in views] != sizes:
            raise ArgumentError(f"{misfit}, whose planes have (rows, bytes) of {sizes}")
        views = [_with_dense_rows(view) for view in views]
        return _wrap(views, layout, tuple((view.address, view.strides[0]) for view in views), 0)
    view = views[0]
    if len(views) > 1 or view.shape[0] * _row_bytes(view) != layout.bytes():
        raise ArgumentError(f"{misfit}, which has {layout.bytes()} bytes")
    view = view if _is_dense(view, 0) else packed(view, list(range(len(view.shape))))
    planes = ((view.address, sizes[0][1]), *((0, row_bytes) for _, row_bytes in sizes[1:]))
    return _wrap((view,), layout, planes, 0)
