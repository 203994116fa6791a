"""encode_jpeg()."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from types import NoneType
from typing import Any, Literal, SupportsIndex, TypeAlias, overload

from . import _core
from ._devices import Device, DeviceLike, resolve
from ._errors import ArgumentError
from ._formats import FORMATS, MASK, YUV, Matrix, Range, number_of
from ._image import Image, ImageLike, as_picture, color_facts, image_of, pixels_in_format
from ._layouts import ChannelAxis
from ._pipelines import run_steps
from ._pixels import Pixels

Subsampling: TypeAlias = Literal["444", "422", "420", "gray", "4:4:4", "4:2:2", "4:2:0"]
JpegOptions: TypeAlias = tuple[int, int, bool, int]

_SUBSAMPLINGS = (None, "444", "422", "420", "gray")


def _whole(name: str, value: Any, least: int, most: int) -> int:
    try:
        if least <= value <= most and value == int(value):
            return int(value)
    except TypeError:
        pass
    raise ArgumentError(f"{name} is a whole number from {least} to {most}, not {value!r}")


def _checked(
    quality: SupportsIndex, subsampling: Subsampling | None, optimize: bool, restart: SupportsIndex
) -> JpegOptions:
    name = None if subsampling is None else str(subsampling).replace(":", "")
    return (
        _whole("quality", quality, 1, 100),
        number_of("subsampling", name, _SUBSAMPLINGS),
        bool(optimize),
        _whole("restart", restart, 0, 65535),
    )


_remembered: Callable[..., JpegOptions] = functools.lru_cache(maxsize=64)(_checked)


def jpeg_options(
    quality: SupportsIndex, subsampling: Subsampling | None, optimize: bool, restart: SupportsIndex
) -> JpegOptions:
    is_plain = type(quality) is type(restart) is int and type(optimize) is bool
    check = _remembered if is_plain and type(subsampling) in (str, NoneType) else _checked
    return check(quality, subsampling, optimize, restart)


def _pixels_of(image: Image, device: Device) -> Pixels:
    part = image._parts[0].reachable_by(device)
    pixel = FORMATS[part.layout.format]
    if len(image._parts) > 1 or part.layout.depth > 1:
        raise ArgumentError(
            "a JPEG file holds one picture, of shape (y, x), (y, x, 3) or (3, y, x), and this is "
            f"{image.shape}; for a batch pass a list"
        )
    if part.layout.kind == MASK:
        return run_steps(device, ("convert:format=gray",), part)
    if pixel.dtype.itemsize > 1 and pixel.model != YUV:
        raise ArgumentError(
            f"a JPEG file holds 8 bits, and the image is {pixel.dtype}; map it with "
            'rescale(image, type="u8"), or with colorize() if it has labels'
        )
    return part


def _create_encoder(device: Device, name: str) -> _core.Handle:
    return _core.create_encoder(device._handle)


@overload
def encode_jpeg(  # type: ignore[overload-overlap]
    image: list[Any],
    quality: SupportsIndex = 90,
    subsampling: Subsampling | None = None,
    optimize: bool = False,
    *,
    restart: SupportsIndex = 0,
    icc_profile: bytes | None = None,
    format: str | None = None,
    shape: Sequence[SupportsIndex] | None = None,
    range: Range | None = None,
    matrix: Matrix | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> list[bytes]: ...


@overload
def encode_jpeg(
    image: object,
    quality: SupportsIndex = 90,
    subsampling: Subsampling | None = None,
    optimize: bool = False,
    *,
    restart: SupportsIndex = 0,
    icc_profile: bytes | None = None,
    format: str | None = None,
    shape: Sequence[SupportsIndex] | None = None,
    range: Range | None = None,
    matrix: Matrix | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> bytes: ...


def encode_jpeg(
    image: ImageLike,
    quality: SupportsIndex = 90,
    subsampling: Subsampling | None = None,
    optimize: bool = False,
    *,
    restart: SupportsIndex = 0,
    icc_profile: bytes | None = None,
    format: str | None = None,
    shape: Sequence[SupportsIndex] | None = None,
    range: Range | None = None,
    matrix: Matrix | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> bytes | list[bytes]:
    """The JPEG file that libjpeg-turbo would write. A list is one batch, and gives a list.

    An image is uint8, of shape (y, x), (y, x, 3), (y, x, 4) or (3, y, x); alpha is ignored, and a
    mask is black and white. With a `format` such as "nv12", "yuv420p", "uyvy422" or "bgr24", it is
    one array or a tuple of planes, as for Image(). `subsampling` is by default the input's own for
    YUV, and "420" for RGB. `restart` is the MCUs between restart markers.
    """
    options = jpeg_options(quality, subsampling, optimize, restart)
    is_batch = isinstance(image, list)
    if format is None and isinstance(image, tuple):
        raise ArgumentError("a tuple of planes needs format=; for a batch pass a list")
    if format is None and (shape or range or matrix):
        raise ArgumentError("shape=, range= and matrix= go with format=")
    chosen = None if device is None else resolve(device)
    parts, handles = [], []  # the first keeps the pixels alive
    for each in image if is_batch else (image,):
        if format is None:
            picture = as_picture(each, channel_axis)
        else:
            pixels = pixels_in_format(each, format, shape, color_facts(range, matrix))
            picture = image_of([pixels], False, None)
        chosen = chosen or picture._parts[0].device or resolve(None)
        parts.append(_pixels_of(picture, chosen))
        handles.append(parts[-1].handle)
    if not chosen or not handles:
        return []
    files = chosen._work(
        "jpeg", _create_encoder, _core.encode, handles, options, icc_profile or b""
    )
    return files if is_batch else files[0]
