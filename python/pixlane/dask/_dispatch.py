"""Taking arrays apart into channels, and choosing how a step crosses chunks."""

import os
from collections.abc import Callable, Mapping
from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import Delayed, delayed

from .._apply import wanted_by
from .._devices import DeviceLike
from .._errors import ArgumentError, UnsupportedError
from .._files import imread
from .._formats import FORMATS, KINDS, LABELS, MASK, RANGES
from .._image import Image, ImageLike
from .._layouts import COLOR_COMPONENTS, ChannelAxis, find_channel_axis, picture_axis
from .._pipelines import stacked_tables
from .._steps import Operation, moved_channel_axis, python_name, sample_type, step_of
from . import _labels, _objects, _regions, _values
from ._calls import Call
from ._volumes import Volume, axis_of_pictures, check_array, kind_of, stacked, volume_of
from ._workers import choice_of

_INSTEAD = {
    "distance": "to tell what is within a distance, use erode(shape='sphere')",
    "voronoi": "use dilate_labels(), with a radius of the farthest that a label may grow",
    "voronoi-otsu": (
        "use its parts: label() the maxima() within a threshold(), and dilate_labels() them with "
        "that mask and a radius of the largest object's length"
    ),
    "watershed": "to part objects from seeds, use dilate_labels() with a mask",
    "statistics": "for samples of 32 bits use histogram(), or Dask's own min(), max() and mean()",
    "rescale": "percentiles take samples of 8 or 16 bits; give min= and max=, as from histogram()",
}


def _refuse(name: str, instead: str) -> UnsupportedError:
    return UnsupportedError(
        f"{name} cannot be exact across chunks, since it must see the whole image; {instead}. If "
        "the image fits one worker, array.rechunk(-1) lets it run there"
    )


def _fill_holes(call: Call) -> Volume:
    other = "diamond" if call["connectivity"] == "box" else "box"
    holes = call.source
    for step in ("not", f"label:connectivity={other}", "remove-edge-labels"):
        holes = _run(call.then(step, holes))
    return _regions.by_regions(call.then("or:with=holes", call.source, {"holes": holes}))


def _dilate_labels(call: Call) -> Volume:
    if call.source.form.layout.kind == MASK:
        call = call.changed(_labels.label(call.then("label", call.source)))
    radii = [int(float(radius)) for radius in call["radius"].split("x")]
    return _regions.by_blocks(call, tuple((radii * 3 if len(radii) == 1 else [*radii, 0])[2::-1]))


def _overlay(call: Call) -> Volume:
    picture = _run(call.then("rescale:type=u8", call.named.get("on", call.source)))
    return _regions.by_regions(call.then("overlay:on=on", call.source, {"on": picture}))


# For calls that must see the whole image. The first store `type=` themselves.
_TYPED: dict[str, Callable[[Call], Any]] = {
    "convert": _regions.by_blocks,
    "histogram": _values.histogram,
    "measure": _objects.measure,
    "rescale": _values.rescale,
    "statistics": _values.statistics,
    "threshold": _values.threshold,
}
_UNTYPED: dict[str, Callable[[Call], Volume]] = {
    "dilate-labels": _dilate_labels,
    "fill-holes": _fill_holes,
    "filter-labels": _objects.select,
    "label": _labels.label,
    "overlay": _overlay,
    "paint": _objects.paint,
    "relabel": _objects.select,
    "remove-edge-labels": _objects.select,
}


def _across_chunks(call: Call) -> Any:
    name = call.names[-1]
    counts_values = name == "statistics" or (name == "rescale" and call["percentile"])
    if name in _TYPED and (not counts_values or _values.has_few_values(call)):
        return _TYPED[name](call)
    if name in _UNTYPED:
        result = _UNTYPED[name](call.changed(type=None))
    else:
        # Labels are checked before they are narrowed, and chunks can do that by themselves.
        form = call.source.form
        wide = call.changed(type=sample_type(form.dtype) if form.layout.kind == LABELS else None)
        if not _regions.is_regional(wide):
            raise _refuse(f"{python_name(name)}()", _INSTEAD.get(name, "work on a part of it"))
        result = _run(wide)
    if result.form.dtype == call.result.dtype:
        return result
    return _regions.by_blocks(call.then(f"convert:type={call['type']}", result))


def _run(call: Call, is_one_operation: bool = True) -> Any:
    """Gives a Volume, or a Delayed for a table."""
    layout = call.result.layout
    if not FORMATS[layout.format].is_plain or RANGES[layout.range] == "limited":
        raise UnsupportedError(
            f"a Dask array holds full-range grey or RGB, and not {FORMATS[layout.format].name}; "
            "convert each picture once it is computed"
        )
    if _regions.is_regional(call):
        projects = is_one_operation and call.names == ["project"]
        return _regions.project(call) if projects else _regions.by_regions(call)
    if call.source.array.npartitions == 1:
        return _regions.in_one_task(call)
    if not is_one_operation:
        raise _refuse("one of these steps", "call such a step's own function, as with label()")
    return _across_chunks(call)


def _axis_of_pictures(data: ImageLike) -> int | None:
    if isinstance(data, Image):
        is_color = FORMATS[data._parts[0].layout.format].components > 1
        return data._channel_axis if is_color else None
    return axis_of_pictures(data) if isinstance(data, da.Array) else None


class _Channels:
    """An array's images: one, which may be in colour, or one for each place along `axis`."""

    def __init__(self, data: ImageLike, channel_axis: ChannelAxis, as_color: bool = False) -> None:
        if isinstance(data, Image):
            channel_axis = data.channel_axis if channel_axis is ... else channel_axis
        array = da.asarray(np.asarray(data) if isinstance(data, Image) else data)
        check_array(array)
        kind = KINDS.index(data.kind) if isinstance(data, Image) else kind_of(array)
        pictures = _axis_of_pictures(data)
        has_pictures = pictures is not None and channel_axis in (
            ...,
            pictures,
            pictures - array.ndim,
        )
        axis = pictures if has_pictures else find_channel_axis(array.shape, channel_axis)
        self.channel_axis = axis
        self.axis = None
        if axis is None:
            self.volumes = [volume_of(array, False, kind)]
        elif (
            not has_pictures
            and array.shape[axis] in COLOR_COMPONENTS
            and (as_color or axis == array.ndim - 1)
        ):
            self.volumes = [volume_of(da.moveaxis(array, axis, -1), True, kind)]
        else:
            before = (slice(None),) * axis
            parts = [array[(*before, i)] for i in range(array.shape[axis])]
            self.volumes, self.axis = [volume_of(part, has_pictures, kind) for part in parts], axis
        self.is_stack = self.volumes[0].form.is_stack

    def operand(self, name: str, data: ImageLike) -> list[Volume]:
        """One for each of our images. An array with one axis more than they have has channels."""
        data = imread(data) if isinstance(data, str | os.PathLike) else data
        shape = data.shape if hasattr(data, "shape") else np.shape(data)
        if isinstance(data, Image) or _axis_of_pictures(data) is not None:
            other = _Channels(data, ...)
        elif len(shape) <= 2 + self.is_stack:
            other = _Channels(data, None)
        elif self.channel_axis is not None:
            other = _Channels(data, -1 if self.axis is None else self.axis)
        else:
            other = _Channels(data, -1 if self.is_stack else picture_axis(shape), as_color=True)
        if len(other.volumes) not in (1, len(self.volumes)):
            raise ArgumentError(
                f"{name} has {len(other.volumes)} separate channels, and the image has "
                f"{len(self.volumes)}; pass one of them, as in array[0]"
            )
        return other.volumes * (len(self.volumes) // len(other.volumes))

    def joined(self, steps: tuple[str, ...], results: list[Any]) -> da.Array | Delayed:
        first = results[0]
        if self.axis is None:
            return first.array if isinstance(first, Volume) else first
        if not isinstance(first, Volume):
            table: Delayed = delayed(stacked_tables, pure=True)("channel", results)
            return table
        axis = moved_channel_axis(self.axis, steps, self.is_stack, first.form.is_stack)
        return stacked(results, axis)


def _on_channels(
    steps: tuple[str, ...],
    source: _Channels,
    images: Mapping[str, ImageLike],
    device: DeviceLike,
    is_one_operation: bool,
) -> da.Array | Delayed:
    operands = {name: source.operand(name, data) for name, data in images.items()}
    choice, results = choice_of(device), []
    for i, volume in enumerate(source.volumes):
        named = {name: volumes[i] for name, volumes in operands.items()}
        results.append(_run(Call(steps, volume, named, choice), is_one_operation))
    return source.joined(steps, results)


def perform(
    operation: Operation,
    image: ImageLike,
    options: dict[str, Any],
    channel_axis: ChannelAxis,
    device: DeviceLike,
) -> da.Array | Delayed:
    source = _Channels(image, channel_axis, as_color=bool(options.get("format")))
    step, images = step_of(operation, options, 2 + source.is_stack, source.channel_axis)
    return _on_channels((step,), source, images, device, True)


def apply(
    image: ImageLike,
    *steps: str,
    images: Mapping[str, ImageLike] | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Any:
    """Runs steps as pixlane.apply() does, with one task and one transfer for each chunk.

    None of them may need the whole image, as threshold by a method or label does.

        apply(a, "median:1", "gaussian:2", "subtract:with=dark", images={"dark": dark})
    """
    if not steps:
        raise TypeError('apply() needs a step, such as "gaussian:sigma=2"')
    source = _Channels(image, channel_axis)
    own = source.volumes if source.axis is not None else []
    supplied = {**{f"@c{i}": each.array for i, each in enumerate(own)}, **(images or {})}
    wanted = wanted_by(steps, images)
    named = {
        name: supplied.get(name, name) for name in wanted if name in supplied or name[0] != "@"
    }
    return _on_channels(steps, source, named, device, False)
