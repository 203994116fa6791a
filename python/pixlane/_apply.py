"""Applying steps to an Image or an array: choosing the device, and pairing up channels."""

import os
from collections.abc import Mapping
from typing import Any

from ._devices import Device, DeviceLike, resolve
from ._errors import ArgumentError
from ._files import imread
from ._image import Image, ImageLike, as_image, as_picture, image_of
from ._layouts import ChannelAxis, is_usable_as_it_is, wrap_array
from ._pipelines import Named, Pipeline, Table
from ._pixels import Pixels
from ._repeats import Plan, remember, repeat
from ._steps import DROP_AN_AXIS, Operation, moved_channel_axis, step_of
from ._strided import known_reader


def _as_operand(data: ImageLike, source: Image) -> Image:
    """An array with one axis more than the source's pixels has channels, where the source does."""
    if isinstance(data, str | os.PathLike):
        return imread(data)
    if isinstance(data, Image):
        return data
    if not hasattr(data, "shape"):
        return as_image(data, None)
    if len(data.shape) <= 2 + source._is_stack:
        return as_image(data, None)
    if source.channel_axis is not None:
        return as_image(data, source.channel_axis)
    return as_picture(data, -1 if source._is_stack else ...)


def _named_for(channel: int, source: Image, operands: dict[str, Image], device: Device) -> Named:
    named = {}
    for name, operand in operands.items():
        if len(operand._parts) not in (1, len(source._parts)):
            raise ArgumentError(
                f"{name} has {len(operand._parts)} separate channels, and the image has "
                f"{len(source._parts)}; pass one of them, as in Image.channel()"
            )
        named[name] = operand._parts[channel % len(operand._parts)].reachable_by(device)
    return named


def _run(
    steps: tuple[str, ...],
    source: Image,
    operands: dict[str, Image],
    device: DeviceLike,
    keeps_axes: bool,
) -> Image | Table:
    part = source._parts[0]
    chosen = part.device if device is None and part.device else resolve(device)
    axis = source._channel_axis
    result: Pixels | list[Pixels] | Table
    if axis is None:
        named = _named_for(0, source, operands, chosen) if operands else {}
        result = chosen._work(steps, Pipeline, Pipeline.run, part.reachable_by(chosen), named)
    else:
        parts = [each.reachable_by(chosen) for each in source._parts]
        all_named = [_named_for(i, source, operands, chosen) for i in range(len(parts))]
        result = chosen._work(steps, Pipeline, Pipeline.run_each, parts, all_named)
    if isinstance(result, dict):
        return result
    results = result if isinstance(result, list) else [result]
    is_stack = results[0].layout.depth > 1 or (source._is_stack and keeps_axes)
    if axis:
        axis = moved_channel_axis(axis, steps, source._is_stack, is_stack)
    return image_of(results, is_stack, axis)


def _perform_on(
    source: Image, operation: Operation, options: dict[str, Any], device: DeviceLike
) -> tuple[Image | Table, tuple[str, ...] | None]:
    """The result and, unless they name other images, the steps."""
    if source._channel_axis is not None and options.get("format"):
        source = as_picture(source)
    channel_axis = source.channel_axis if "axis" in options else None
    step, operands = step_of(operation, options, 2 + source._is_stack, channel_axis)
    for name, data in operands.items():
        operands[name] = _as_operand(data, source)
    result = _run((step,), source, operands, device, operation.name not in DROP_AN_AXIS)
    return result, None if operands else (step,)


def perform(
    operation: Operation,
    image: ImageLike,
    options: dict[str, Any],
    channel_axis: ChannelAxis,
    device: DeviceLike,
) -> Image | Table:
    kind: type = type(image)
    read = known_reader(kind)
    if read is None:
        return _perform_on(as_image(image, channel_axis), operation, options, device)[0]
    view = read(image)
    home = view.device
    chosen = home if device is None and home else resolve(device)
    key: Any = (operation.name, channel_axis, view[2:5], home and home.id, *options.items())
    try:
        plan = chosen._plans.get(key)
    except TypeError:  # an array among the options
        plan = None
    if plan:
        return repeat(plan, view, chosen)
    parts, found = wrap_array(view, channel_axis)
    source = image_of(parts, found.is_stack, found.channel_axis)
    result, steps = _perform_on(source, operation, options, chosen)
    is_in_place = (home is None or home.id == chosen.id) and is_usable_as_it_is(view, channel_axis)
    if is_in_place and found.channel_axis is None and steps and isinstance(result, Image):
        plan = Plan(steps, found, result._parts[0].layout, result._is_stack)
        remember(chosen, key, (channel_axis, *options.values()), plan)
    return result


def wanted_by(steps: tuple[str, ...], images: Mapping[str, ImageLike] | None) -> list[str]:
    wanted = Pipeline(None, steps).wanted
    if unused := [name for name in images or () if name not in wanted]:
        raise ArgumentError(f"no step names the image {unused[0]!r}; they name {wanted}")
    return wanted


def apply(
    image: ImageLike,
    *steps: str,
    images: Mapping[str, ImageLike] | None = None,
    channel_axis: ChannelAxis = ...,
    device: DeviceLike = None,
) -> Any:
    """Runs steps as the command's -f takes them, and returns the last one's Image or table.

    The steps share one pipeline, so what lies between them stays on the device. Their per-axis
    values are XxYxZ. `images` supplies those that they name; any other name is a file.

        apply(a, "gaussian:2", "threshold", "label", "measure:intensity=b", images={"b": b})
    """
    if not steps or not all(isinstance(step, str) for step in steps):
        raise TypeError('apply() needs a step, such as "gaussian:sigma=2", in each argument')
    source = as_image(image, channel_axis)
    supplied = {f"@c{i}": image_of([part], False, None) for i, part in enumerate(source._parts)}
    supplied = {**(supplied if source._channel_axis is not None else {}), **(images or {})}
    wanted = wanted_by(steps, images)
    operands = {
        name: _as_operand(supplied.get(name, name), source)
        for name in wanted
        if name in supplied or not name.startswith("@")
    }
    keeps_axes = not any(step.partition(":")[0] in DROP_AN_AXIS for step in steps)
    return _run(steps, source, operands, device, keeps_axes)
