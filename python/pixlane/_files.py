"""Reading frames from files, video and cameras, and writing images."""

from __future__ import annotations

import itertools
import operator
import os
import re
import threading
from collections.abc import Iterator, Sequence
from typing import Self, SupportsFloat, SupportsIndex, TypeAlias

from . import _core
from ._devices import Device, DeviceLike, resolve
from ._errors import ArgumentError, DataError
from ._formats import INTENSITY, MASK, MATRICES, RANGES, Matrix, Range, number_of
from ._image import Image, ImageLike, as_image, as_picture, as_true_mask, pair_of
from ._jpeg import Subsampling, jpeg_options
from ._layouts import ChannelAxis
from ._pixels import Pixels, adopt

Path: TypeAlias = str | os.PathLike[str]


class Frame(Image):
    """An Image from a file, a video or a camera. `number` counts from 0, `time` is seconds, and
    `fps` is the rate of the frames that were chosen, if it is known."""

    __slots__ = ("fps", "icc_profile", "number", "time")
    number: int
    time: float
    fps: float | None
    icc_profile: bytes


class Frames:
    """What frames() gives: an iterator, and a context manager that closes it.

    After a DataError, next() gives what can still be read. `fps` and `total` are the input's own,
    as far as it says, before any frames are chosen. `dropped` counts a live source's losses.
    """

    def __init__(self, source: _core.Handle, device: Device | None) -> None:
        self._source: _core.Handle | None = source
        self._device = device
        self._lock = threading.Lock()
        self._format, fps, total, self.dropped = _core.describe_source(source)
        self.fps, self.total = fps or None, total or None

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Frame:
        with self._lock:
            read = _core.read_frame(self._source) if self._source else None
            if self._source:
                self.dropped = _core.describe_source(self._source)[3]
        if read is None:
            self.close()
            raise StopIteration
        frame = object.__new__(Frame)
        channels, frame.number, frame.time, fps, frame.icc_profile = read
        parts = [adopt(channel, self._device) for channel in channels]
        frame._parts = [as_true_mask(one) if one.layout.kind == MASK else one for one in parts]
        frame._is_stack = parts[0].layout.depth > 1
        frame._channel_axis = 0 if len(parts) > 1 else None
        frame.fps = fps or None
        return frame

    def close(self) -> None:
        with self._lock:
            source, self._source = self._source, None
            if source:
                _core.close_handle(source)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _count(name: str, value: SupportsIndex | None) -> int:
    if value is not None and not 0 < operator.index(value) < 1 << 63:
        raise ArgumentError(f"{name} is at least 1, not {value}")
    return 0 if value is None else operator.index(value)


def frames(
    source: Path | SupportsIndex,
    *,
    start: SupportsFloat = 0,
    duration: SupportsFloat | None = None,
    fps: SupportsFloat | None = None,
    every: SupportsIndex | None = None,
    count: SupportsIndex | None = None,
    shape: Sequence[SupportsIndex] | None = None,
    format: str | None = None,
    stride: SupportsIndex | None = None,
    range: Range | None = None,
    matrix: Matrix | None = None,
    device: DeviceLike = None,
) -> Frames:
    """The frames of a video, a file, a folder, a pattern like "%04d.png", a URL or a camera.

    A number N is /dev/videoN, and "test:" is an endless moving picture. `start` to `count` choose
    frames, in that order. `shape`, which is (height, width), `format` and `stride` describe raw
    input or ask a camera for a mode, which may be "mjpeg". On CUDA, NVDEC decodes video, and its
    frames stay on the GPU.
    """
    name = f"/dev/video{operator.index(source)}" if isinstance(source, SupportsIndex) else source
    height, width = (0, 0) if shape is None else pair_of(shape)
    is_mjpeg = format is not None and format.lower() in ("mjpeg", "mjpg")
    number, usual_range = (0, 0) if format is None or is_mjpeg else _core.parse_format(format)
    color = number_of("range", range, RANGES) or usual_range, number_of("matrix", matrix, MATRICES)
    mode = (width, height, _count("stride", stride), number, *color, is_mjpeg)
    for option, value in (("duration", duration), ("fps", fps)):
        if value is not None and not float(value) > 0:
            raise ArgumentError(f"{option} is above 0, not {value}")
    times = float(start), float(duration or 0), float(fps or 0)
    choice = (*times, _count("every", every), _count("count", count))
    chosen = resolve(device)
    opened = Frames(_core.open_source(os.fsencode(name), chosen._handle, mode, choice), chosen)
    if any(mode[:4]) and opened._format == "video":
        raise ArgumentError("a video has its own shape and format; use resize() and convert()")
    return opened


def imread(path: Path, frame: SupportsIndex | None = None) -> Frame:
    """The picture, stack or hyperstack in a file, on the host, with its pixel size.

    A hyperstack's channels come first. A file with several time points needs `frame`, counting from
    0, or frames().
    """
    index = 0 if frame is None else operator.index(frame)
    if not 0 <= index < 1 << 62:
        raise ArgumentError(f"frame counts from 0, and cannot be {index}")
    # Frames 0 and `index`, so that those between are passed over.
    choice = (0.0, 0.0, 0.0, max(index, 1), 2)
    source = _core.open_source(os.fsencode(path), None, (0, 0, 0, 0, 0, 0, False), choice)
    with Frames(source, None) as all_frames:
        found = list(itertools.islice(all_frames, 1 if frame is not None and not index else 2))
    if not found:
        raise DataError(f"{path} has no frames")
    if frame is None and len(found) > 1:
        raise ArgumentError(f"{path} has several frames; choose one with frame=, or use frames()")
    if index and len(found) < 2:
        raise ArgumentError(f"{path} has no frame {index}")
    for part in found[-1]._parts:
        part.is_writable = True  # its source has gone
    return found[-1]


def _check_integers(image: Image) -> None:
    """Stretching would change ids in a format that is trusted to keep them."""
    if image._parts[0].layout.kind == INTENSITY and image.dtype.name in (
        "int16",
        "int32",
        "uint32",
    ):
        raise ArgumentError(
            f"this format cannot hold {image.dtype}; write TIFF, keep the values with "
            'convert(image, type="u16"), or stretch them with display_range='
        )


def _write(
    sink: _core.Handle, parts: list[Pixels], data: object, index: int, fps: SupportsFloat | None
) -> None:
    rate = float(fps or 0)
    facts = index, index / rate if rate > 0 else 0, rate, b""
    if isinstance(data, Frame):
        facts = data.number, data.time, rate or data.fps or 0, data.icc_profile
    _core.write_frame(sink, [part.handle for part in parts], *facts)


def imwrite(
    path: Path,
    image: ImageLike | list[ImageLike] | Iterator[ImageLike],
    *,
    quality: SupportsIndex = 90,
    subsampling: Subsampling | None = None,
    optimize: bool = False,
    restart: SupportsIndex = 0,
    fps: SupportsFloat | None = None,
    display_range: tuple[SupportsFloat, SupportsFloat] | None = None,
    overwrite: bool = True,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> None:
    """Writes TIFF, JPEG, PNG, PNM, Y4M or raw, by the extension, whole or not at all.

    A list or an iterator is a series of frames, for one TIFF or Y4M file or a name such as
    "%04d.jpg", which also numbers a stack's slices. `fps` is their rate, by default a Frame's own.
    `display_range` is what becomes black and white where the format cannot hold the samples; by
    default the first frame's own. The other options are as for encode_jpeg().
    """
    if isinstance(image, dict):
        raise TypeError("this is a table; write it with pandas.DataFrame(table).to_csv(path)")
    low, high = (0, 0) if display_range is None else display_range
    if display_range is not None and not float(low) < float(high):
        raise ArgumentError(f"display_range is (low, high), not {display_range!r}")
    is_series = isinstance(image, list | Iterator)
    options = jpeg_options(quality, subsampling, optimize, restart)
    name = os.fsencode(path)
    numbers_slices = not is_series and re.search(rb"%(0\d+)?d|\{channel\}", name) is not None
    if not is_series and not numbers_slices:
        name = re.sub(rb"[%{}]", rb"\g<0>\g<0>", name)
    _, format, needs_device = _core.open_sink(name, None, options, True, (0, 0))
    series = iter(image if is_series else [image])
    first = next(series, series)
    if first is series:
        raise ArgumentError(f"there are no frames to write to {path}")
    sink = chosen = None
    try:
        for number, data in enumerate(itertools.chain([first], series)):
            one = (as_image if format == "tiff" or numbers_slices else as_picture)(
                data, channel_axis
            )
            if display_range is None and format in ("png", "pnm"):
                _check_integers(one)
            if sink is None:
                if needs_device:
                    chosen = (device is None and one._parts[0].device) or resolve(device)
                handle = chosen._handle if chosen else None
                sink = _core.open_sink(name, handle, options, overwrite, (float(low), float(high)))[
                    0
                ]
            _write(sink, [part.reachable_by(chosen) for part in one._parts], data, number, fps)
        assert sink
        _core.finish_sink(sink)
    finally:
        if sink:
            _core.close_handle(sink)
