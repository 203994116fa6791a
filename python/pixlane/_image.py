"""pixlane.Image, and how it looks to NumPy and DLPack."""

import functools
import operator
import re
from collections.abc import Callable, Sequence
from typing import Any, SupportsFloat, SupportsIndex, TypeAlias

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._devices import Device, DeviceLike, resolve
from ._errors import ArgumentError
from ._formats import (
    FORMATS,
    KINDS,
    MATRICES,
    PLAIN_FORMATS,
    RANGES,
    YUV,
    Dtype,
    Kind,
    Matrix,
    Range,
    array_dtype,
    number_of,
)
from ._layouts import (
    COLOR_COMPONENTS,
    ChannelAxis,
    find_channel_axis,
    picture_axis,
    wrap_array,
    wrap_planes,
)
from ._pipelines import allocate_channels, run_steps
from ._pixels import Layout, Pixels
from ._steps import is_number, sample_type
from ._strided import DLPACK_CPU, DLPACK_CUDA, Strided, borrow

# An Image, or anything with the buffer protocol, DLPack or __array__(). No type says just that.
ImageLike: TypeAlias = Any
PixelSize: TypeAlias = SupportsFloat | Sequence[SupportsFloat]

# What an Image takes from its NumPy array. None of these changes an array.
_AS_NUMPY = re.compile(
    "T|all|any|argmax|argmin|astype|clip|copy|flatten|max|mean|min|nbytes|nonzero|ravel|reshape|"
    "size|squeeze|std|sum|tobytes|tolist|transpose|var"
)


def pair_of(shape: Sequence[SupportsIndex]) -> tuple[int, int]:
    sides = [operator.index(side) for side in shape]
    if len(sides) != 2 or not all(0 < side < 1 << 31 for side in sides):
        raise ArgumentError(f"shape is (height, width), not {shape!r}")
    return sides[0], sides[1]


def _calibration(pixel_size: PixelSize, axes: int) -> tuple[float, float, float]:
    given: Any = pixel_size
    sizes = [float(given)] * axes if is_number(given) else [float(size) for size in given][::-1]
    if len(sizes) != axes:
        raise ArgumentError(f"pixel_size needs a number for each of the image's {axes} axes")
    return sizes[0], sizes[1], sizes[2] if axes == 3 else 0.0


def color_facts(range: Range | None, matrix: Matrix | None) -> dict[str, Any]:
    facts = {
        "range": number_of("range", range, RANGES),
        "matrix": number_of("matrix", matrix, MATRICES),
    }
    return {name: number for name, number in facts.items() if number}


def pixels_in_format(
    data: ImageLike, format: str, shape: Sequence[SupportsIndex] | None, facts: dict[str, Any]
) -> Pixels:
    number, usual_range = _core.parse_format(format)
    height, width = (0, 0) if shape is None else pair_of(shape)
    layout = Layout(number, width, height, range=usual_range)._replace(**facts)
    planes = data if isinstance(data, tuple | list) else (data,)
    return wrap_planes([borrow(plane) for plane in planes], layout)


def as_true_mask(part: Pixels) -> Pixels:
    """With only 0 and 1, as a bool array has."""
    return run_steps(part.device or resolve("cpu"), ("compare:with=0,is=not-equal",), part)


class Image(NDArrayOperatorsMixin):
    """A result; or an array, wrapped where it is, with what its shape and dtype do not say.

    np.asarray(), torch.from_dlpack() and cupy.from_dlpack() take an Image, and indexing and
    arithmetic give NumPy arrays. They all see colour as RGB or RGBA on a last axis.

    With a pixel `format`, such as "nv12" or "uyvy422", `data` is a tuple with an array for each
    plane, or one array with each plane after the other; a flat one needs `shape`, (height, width).
    `pixel_size` is in array order, and in `unit`.
    """

    __slots__ = ("_channel_axis", "_is_stack", "_parts")
    _parts: list[Pixels]
    _is_stack: bool
    _channel_axis: int | None  # along which the parts lie; with None there is one

    def __init__(
        self,
        data: ImageLike,
        *,
        channel_axis: ChannelAxis = ...,
        kind: Kind | None = None,
        pixel_size: PixelSize | None = None,
        unit: str | None = None,
        format: str | None = None,
        shape: Sequence[SupportsIndex] | None = None,
        range: Range | None = None,
        matrix: Matrix | None = None,
    ) -> None:
        facts = color_facts(range, matrix)
        if kind is not None:
            facts["kind"] = number_of("kind", kind, KINDS)
        if unit is not None:
            facts["unit"] = unit
        if format is not None:
            image = image_of([pixels_in_format(data, format, shape, {})], False, None)
        elif shape is not None:
            raise ArgumentError("shape= goes with format=; an array has its own")
        else:
            image = as_image(data, channel_axis)
        if pixel_size is not None:
            facts["pixel_size"] = _calibration(pixel_size, 2 + image._is_stack)
        parts = image._parts
        if not isinstance(data, Image):
            for part in parts:
                part.share()
        if kind == "mask" and image.kind != "mask":
            parts = [as_true_mask(part) for part in parts]
        if facts:
            parts = [part.relabelled(part.layout._replace(**facts)) for part in parts]
        self._parts, self._is_stack, self._channel_axis = (
            parts,
            image._is_stack,
            image._channel_axis,
        )

    @property
    def shape(self) -> tuple[int, ...]:
        layout = self._parts[0].layout
        components = FORMATS[layout.format].components
        shape = [layout.depth] * self._is_stack + [layout.height, layout.width]
        shape += [components] * (components > 1)
        if self._channel_axis is not None:
            shape.insert(self._channel_axis, len(self._parts))
        return tuple(shape)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def dtype(self) -> Dtype:
        layout = self._parts[0].layout
        return array_dtype(layout.format, layout.kind)

    @property
    def channel_axis(self) -> int | None:
        if self._channel_axis is None and FORMATS[self._parts[0].layout.format].components > 1:
            return self.ndim - 1
        return self._channel_axis

    @property
    def device(self) -> str:
        """Whose memory holds it: "cpu" for the host's, or such as "cuda:0"."""
        device = self._parts[0].device
        return device.id if device else "cpu"

    @property
    def kind(self) -> Kind:
        return KINDS[self._parts[0].layout.kind]

    @property
    def pixel_size(self) -> tuple[float, ...] | None:
        """In array order, with 0 for an axis whose size is not known."""
        sizes = self._parts[0].layout.pixel_size[: 2 + self._is_stack]
        return sizes[::-1] if any(sizes) else None

    @property
    def unit(self) -> str:
        return self._parts[0].layout.unit

    @property
    def format(self) -> str:
        """How the pixels are stored, such as "gray16le", "rgb24" or "nv12"."""
        return FORMATS[self._parts[0].layout.format].name

    @property
    def range(self) -> Range | None:
        return RANGES[self._resolved().range]

    @property
    def matrix(self) -> Matrix | None:
        """None unless the image is YUV."""
        layout = self._resolved()
        return MATRICES[layout.matrix] if FORMATS[layout.format].model == YUV else None

    def planes(self) -> tuple[NDArray[Any], ...]:
        """Each plane's samples as they are stored, in rows, on the host."""
        planes = [view.to_numpy() for part in self.to("cpu")._parts for view in part.planes()]
        return tuple(plane if self._is_stack else plane[0] for plane in planes)

    def channel(self, index: SupportsIndex) -> "Image":
        """One channel, or one component of colour, with the image's pixel size and kind."""
        axis = self.channel_axis
        count = 1 if axis is None else self.shape[axis]
        if not -count <= operator.index(index) < count:
            raise ArgumentError(f"there is no channel {index}; the image has {count}")
        part = self._parts[operator.index(index) % len(self._parts)]
        if self._channel_axis is None and count > 1:
            own_type = sample_type(FORMATS[part.layout.format].dtype)
            step = f"convert:from=@c{operator.index(index) % count},type={own_type}"
            part = run_steps(part.device or resolve("cpu"), (step,), part)
        return image_of([part], self._is_stack, None)

    def to(self, device: DeviceLike) -> "Image":
        """The image in that device's memory, where results made from it will stay too."""
        target: Device | None = None if device == "cpu" else resolve(device)
        target = None if target and target.id == "cpu" else target
        return self if target is self._parts[0].device else self._copied(target)

    def _resolved(self) -> Layout:
        return Layout(*_core.describe_image(self._parts[0].handle)[0])

    def _copied(self, device: Device | None) -> "Image":
        if self._channel_axis is None:
            return image_of([self._parts[0].copy(device)], self._is_stack, None)
        parts = allocate_channels(self._parts[0].layout, len(self._parts), device)
        for copy, part in zip(parts, self._parts, strict=True):
            part.settle()
            _core.copy_image(copy.handle, part.handle)
        return image_of(parts, self._is_stack, self._channel_axis)

    def _plain(self) -> "Image":
        """As grey or RGB, in a plane that an array can describe."""
        part = self._parts[0]
        pixel = FORMATS[part.layout.format]
        if pixel.is_plain:
            return self
        step = f"convert:format={PLAIN_FORMATS[pixel.components, pixel.dtype].name}"
        parts = [run_steps(part.device or resolve("cpu"), (step,), each) for each in self._parts]
        return image_of(parts, self._is_stack, self._channel_axis)

    def _view(self) -> Strided | None:
        """Of a plain image, unless its channels lie apart."""
        views = [part.planes()[0] for part in self._parts]
        first = views[0]
        components = FORMATS[self._parts[0].layout.format].components
        strides = [*first.strides[not self._is_stack : 2], components * first.dtype.itemsize]
        strides += [first.dtype.itemsize] * (components > 1)
        if self._channel_axis is not None:
            step = views[1].address - first.address if len(views) > 1 else 0
            for i, view in enumerate(views):
                if view.address != first.address + i * step or step < 0:
                    return None
                if view.strides != first.strides:
                    return None
            strides.insert(self._channel_axis, step)
        return first._replace(
            owner=self._parts, shape=self.shape, strides=tuple(strides), dtype=self.dtype
        )

    def _exported(self, on_host: bool, copy: bool | None, is_written: bool = False) -> Strided:
        image = self._plain()
        part = image._parts[0]
        device = None if on_host else part.device
        view = image._view() if part.device is device else None
        if view is None or (is_written and not part.is_writable) or (copy and image is self):
            image = image._copied(device)
            view = image._view()
        if copy is False and image is not self:
            raise BufferError(f"{self!r} cannot be given without a copy")
        assert view
        return view

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        try:
            array = self._exported(True, copy).to_numpy()
        except BufferError as error:
            raise ValueError(str(error)) from None
        if copy is False and dtype is not None and np.dtype(dtype) != array.dtype:
            raise ValueError(f"{self!r} cannot be given as {np.dtype(dtype)} without a copy")
        return np.asarray(array, dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        """An image in OpenCL's memory is given as a copy on the host."""
        device = self._parts[0].device
        return (DLPACK_CUDA, int(device.id[5:])) if device and device._is_cuda else (DLPACK_CPU, 0)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """The pixels are complete, so the consumer's stream has nothing to wait for."""
        own = self.__dlpack_device__()
        where, index = dl_device or own
        if (where, index) not in (own, (DLPACK_CPU, 0)):
            raise BufferError(f"the image is on {self.device}; move it with to() first")
        # Such capsules cannot say that they are read-only.
        view = self._exported(where == DLPACK_CPU, copy, is_written=True)
        if where == DLPACK_CPU:
            array = view.to_numpy()
            array = array.copy() if min(array.strides) < 0 else array
            return array.__dlpack__(max_version=max_version) if max_version else array.__dlpack__()
        for part in view.owner:
            part.settle()
        for part in view.owner:
            part.share()
        return view.to_dlpack(index)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        def as_array(value: object) -> object:
            return np.asarray(value) if isinstance(value, Image) else value

        if any(isinstance(each, Image) for each in options.get("out", ())):
            raise TypeError("an Image does not change; write image = image + 1, not image += 1")
        options = {name: as_array(value) for name, value in options.items()}
        return getattr(ufunc, method)(*map(as_array, inputs), **options)

    def __getitem__(self, key: Any) -> Any:
        return np.asarray(self)[key]

    def __getattr__(self, name: str) -> Any:
        if not _AS_NUMPY.fullmatch(name):
            raise AttributeError(f"an Image has no {name!r}; np.asarray(image) is a NumPy array")
        return getattr(np.asarray(self), name)

    def __bool__(self) -> bool:
        return bool(np.asarray(self))

    def __iter__(self) -> Any:
        return iter(np.asarray(self))

    def __len__(self) -> int:
        return self.shape[0]

    def __reduce__(self) -> tuple[Callable[..., "Image"], tuple[Any, ...]]:
        facts = {name: getattr(self, name) for name in ("kind", "pixel_size", "unit")}
        if self._channel_axis is not None and self.ndim > 3 + self._is_stack:
            channels = [self.channel(i) for i in range(len(self._parts))]
            return _joined, (channels, self._channel_axis)
        if FORMATS[self._parts[0].layout.format].is_plain:
            facts["channel_axis"] = self.channel_axis
            return functools.partial(Image, **facts), (np.asarray(self),)
        facts |= {"format": self.format, "range": self.range, "matrix": self.matrix}
        return functools.partial(Image, shape=self.shape[:2], **facts), (self.planes(),)

    def __repr__(self) -> str:
        stored = self.dtype if FORMATS[self._parts[0].layout.format].is_plain else self.format
        return f"<pixlane.{type(self).__name__} {self.shape} {stored} {self.kind} on {self.device}>"

    def _repr_jpeg_(self) -> bytes:
        from ._preview import preview

        return preview(self)


def image_of(parts: list[Pixels], is_stack: bool, channel_axis: int | None) -> Image:
    image = object.__new__(Image)
    image._parts, image._is_stack, image._channel_axis = parts, is_stack, channel_axis
    return image


def _joined(channels: list[Image], channel_axis: int) -> Image:
    """For channels that are each in colour, which no array's axes can say."""
    return image_of([each._parts[0] for each in channels], channels[0]._is_stack, channel_axis)


def _facts_of(image: Image, channel_axis: int | None) -> dict[str, object]:
    """For its array with this channel axis. Each axis that is still spatial keeps its size."""
    own = image._parts[0].layout
    sizes = list(own.pixel_size[: 2 + image._is_stack][::-1])
    if image.channel_axis is not None:
        sizes.insert(image.channel_axis, 0.0)
    sizes += [0.0] * (image.ndim - len(sizes))
    sizes = [size for axis, size in enumerate(sizes) if axis != channel_axis][::-1]
    return {"kind": own.kind, "pixel_size": (*sizes, 0.0)[:3], "unit": own.unit}


def as_image(data: ImageLike, channel_axis: ChannelAxis = ...) -> Image:
    if not isinstance(data, Image):
        parts, found = wrap_array(borrow(data), channel_axis)
        return image_of(parts, found.is_stack, found.channel_axis)
    if channel_axis is ...:
        return data
    axis = find_channel_axis(data.shape, channel_axis)
    if axis == data.channel_axis:
        return data
    parts, found = wrap_array(borrow(data), axis, facts=_facts_of(data, axis))
    return image_of(parts, found.is_stack, found.channel_axis)


def as_picture(data: ImageLike, channel_axis: ChannelAxis = ...) -> Image:
    """As as_image(), but 3 or 4 channels are colour wherever they are, and need not be named."""
    facts: dict[str, object] = {}
    if isinstance(data, Image):
        image = as_image(data, channel_axis)
        if image._channel_axis is None or len(image._parts) not in COLOR_COMPONENTS:
            return image
        channel_axis, facts = image._channel_axis, _facts_of(image, image._channel_axis)
    view = borrow(data)
    axis = picture_axis(view.shape) if channel_axis is ... else channel_axis
    parts, found = wrap_array(view, axis, as_color=True, facts=facts)
    return image_of(parts, found.is_stack, found.channel_axis)
