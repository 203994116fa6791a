"""One of the library's images. A pixlane.Image has one, or one for each channel."""

from __future__ import annotations

import math
from typing import NamedTuple

from . import _core
from ._devices import Device
from ._errors import OutOfMemoryError
from ._formats import FORMATS, INTENSITY
from ._strided import LEGACY_STREAM, Strided

# How many spare images of one layout a device keeps.
_SPARES = range(16)


class Layout(NamedTuple):
    format: int
    width: int
    height: int
    depth: int = 1
    matrix: int = 0
    range: int = 0
    kind: int = INTENSITY
    pixel_size: tuple[float, float, float] = (0.0, 0.0, 0.0)  # x, y, z
    unit: str = ""

    def bytes(self) -> int:
        planes = range(FORMATS[self.format].planes)
        sizes = (_core.plane_size(self.format, i, self.width, self.height) for i in planes)
        return self.depth * sum(map(math.prod, sizes))


class Pixels:
    """`device` is the one whose memory holds them, or None for the host's. While it
    `is_shared`, other code may write to it on streams that we do not know."""

    __slots__ = ("device", "handle", "is_shared", "is_writable", "layout", "whole")

    def __init__(
        self,
        handle: _core.Handle,
        layout: Layout,
        device: Device | None = None,
        is_writable: bool = True,
        whole: Pixels | None = None,
    ) -> None:
        self.handle = handle
        self.layout = layout
        self.device = device
        self.is_writable = is_writable
        self.whole = whole
        self.is_shared = False

    def slices(self, first: int, count: int) -> Pixels:
        view = _core.view_slices(self.handle, first, count)
        return Pixels(view, self.layout._replace(depth=count), self.device, self.is_writable, self)

    def relabelled(self, layout: Layout) -> Pixels:
        """The same samples with another kind, pixel size or colour description."""
        device = self.device
        if device and not device._is_cuda:
            copied = allocate(layout, device)
            _core.copy_image(copied.handle, self.handle)
            return copied
        _, _, planes, slice_pitch = _core.describe_image(self.handle)
        handle = _core.wrap_image(
            self.handle,
            device._handle if device else None,
            LEGACY_STREAM,
            layout,
            tuple(planes),
            slice_pitch,
        )
        return Pixels(handle, layout, device, self.is_writable, self)

    def settle(self) -> None:
        """Waits for whatever other code may be writing."""
        if self.whole:
            self.whole.settle()
        elif self.is_shared and self.device:
            _core.synchronize(self.device._handle)

    def share(self) -> None:
        if self.whole:
            self.whole.share()
        else:
            self.is_shared = True

    def copy(self, device: Device | None) -> Pixels:
        copied = allocate(self.layout, device)
        self.settle()
        _core.copy_image(copied.handle, self.handle)
        return copied

    def reachable_by(self, device: Device | None) -> Pixels:
        """Ready to be read there. None is the host."""
        if self.device is None:
            return self
        # Only CUDA's memory serves every Device that is open on its GPU.
        is_shared = device is not None and device._is_cuda and self.device.id == device.id
        if device is not self.device and not is_shared:
            return self.copy(None)
        self.settle()
        return self

    def planes(self) -> list[Strided]:
        """Each as slices, rows and samples."""
        _, _, planes, slice_pitch = _core.describe_image(self.handle)
        number, width, height, depth = self.layout[:4]
        dtype = FORMATS[number].dtype
        views = []
        for index, (address, pitch) in enumerate(planes):
            rows, row_bytes = _core.plane_size(number, index, width, height)
            shape = (depth, rows, row_bytes // dtype.itemsize)
            strides = (slice_pitch or rows * abs(pitch), pitch, dtype.itemsize)
            views.append(
                Strided(self, address, shape, strides, dtype, self.is_writable, self.device)
            )
        return views


class _Pooled(Pixels):
    """In device memory, which is used again, since allocating takes longer than a filter."""

    __slots__ = ("_size",)
    device: Device

    def __init__(self, handle: _core.Handle, layout: Layout, device: Device, size: int) -> None:
        self.handle, self.layout, self.device = handle, layout, device
        self.is_writable, self.whole = True, None
        self._size = size
        self.is_shared = False
        device._image_bytes += size

    def __del__(self) -> None:
        device = self.device
        device._image_bytes -= self._size
        for spare in _SPARES:
            if (self.layout, spare) not in device._kept:
                # Not through a name of ours, so that the device can free it at once.
                return device._keep((self.layout, spare), self._given_up())

    def _given_up(self) -> tuple[_core.Handle, int, bool]:
        handle = self.handle
        del self.handle
        return handle, self._size, self.is_shared


def allocate(layout: Layout, device: Device | None) -> Pixels:
    if device is None:
        return Pixels(_core.create_image(None, layout), layout)
    for spare in _SPARES:
        if kept := device._kept.pop((layout, spare), None):
            handle, size, was_shared = kept
            if was_shared:  # that code may have had work queued when it let go
                _core.synchronize(device._handle)
            return _Pooled(handle, layout, device, size)
    try:
        handle = _core.create_image(device._handle, layout)
    except OutOfMemoryError:
        device.release_memory()
        handle = _core.create_image(device._handle, layout)
    return _Pooled(handle, layout, device, layout.bytes())


def adopt(handle: _core.Handle, device: Device | None) -> Pixels:
    """For a frame's image, which is not to be changed."""
    layout, is_on_device, _, _ = _core.describe_image(handle)
    return Pixels(handle, Layout(*layout), device if is_on_device else None, is_writable=False)
