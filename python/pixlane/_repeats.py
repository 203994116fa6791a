"""A call that is like an earlier one, but for its pixels, skips reading the axes and the options.
Those take as long as a GPU does over a small image."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from . import _core
from ._devices import Device
from ._image import Image, image_of
from ._layouts import Arrangement
from ._pipelines import Pipeline
from ._pixels import Layout, allocate
from ._strided import Strided

_MOST_PLANS = 256


class Plan(NamedTuple):
    steps: tuple[str, ...]
    source: Arrangement
    result: Layout
    is_stack: bool


def _is_constant(value: object) -> bool:
    if type(value) is tuple:
        return all(map(_is_constant, value))
    return value is None or value is ... or isinstance(value, int | float | str | type)


def remember(device: Device, key: Hashable, arguments: Iterable[object], plan: Plan) -> None:
    """Only for one plane in and one image out, and for arguments that cannot change."""
    if plan.source.channels == ((0,),) and all(map(_is_constant, arguments)):
        if len(device._plans) >= _MOST_PLANS:
            device._plans = {}
        device._plans[key] = plan


def _run(pipeline: Pipeline, source: _core.Handle, output: _core.Handle) -> None:
    _core.run_pipeline(pipeline.handle, source, [], output)


def repeat(plan: Plan, view: Strided, device: Device) -> Image:
    steps, source, layout, is_stack = plan
    home = view.device and device
    planes = ((view.address, source.pitch),)
    owner = device._handle if home else None
    handle = _core.wrap_image(view, owner, view.stream, source.layout, planes, source.slice_pitch)
    output = allocate(layout, home)
    device._work(steps, Pipeline, _run, handle, output.handle)
    return image_of([output], is_stack, None)
