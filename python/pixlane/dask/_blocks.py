"""What tasks do with pixels. A block is a dense array of (z, y, x), and perhaps components."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._errors import ArgumentError
from .._formats import FORMATS, Dtype, array_dtype
from .._pipelines import Pipeline, Table
from .._pixels import Layout, Pixels
from .._strided import with_true_as_one
from ._workers import Choice

Block: TypeAlias = NDArray[Any]
Triple: TypeAlias = tuple[int, ...]  # along z, y and x


class Box(NamedTuple):
    start: Triple
    stop: Triple

    @property
    def sides(self) -> Triple:
        return tuple(stop - start for start, stop in zip(self.start, self.stop, strict=True))

    def slices_in(self, outer: Box) -> tuple[slice, ...]:
        ends = zip(self.start, self.stop, outer.start, strict=True)
        return tuple(slice(start - origin, stop - origin) for start, stop, origin in ends)


def _narrowed(chunk: NDArray[Any], dtype: Dtype) -> NDArray[Any]:
    """One machine chooses a type by the values, which would let chunks disagree."""
    if chunk.dtype.kind in "iu" and chunk.dtype.itemsize > 4 and dtype.kind != "f":
        low, high = int(chunk.min()), int(chunk.max())
        if low < np.iinfo(dtype).min or high > np.iinfo(dtype).max:
            raise ArgumentError(
                f"a chunk of this {chunk.dtype.name} array has values from {low} to {high}, and "
                f"all are taken as {dtype.name}; convert it with astype() to a type of 32 bits"
            )
    return chunk


class Form(NamedTuple):
    """A whole image without its pixels."""

    layout: Layout
    is_stack: bool

    @property
    def sides(self) -> Triple:
        return self.layout.depth, self.layout.height, self.layout.width

    @property
    def dtype(self) -> Dtype:
        return FORMATS[self.layout.format].dtype

    @property
    def array_dtype(self) -> Dtype:
        return array_dtype(self.layout.format, self.layout.kind)

    @property
    def color_axis(self) -> tuple[int, ...]:
        components = FORMATS[self.layout.format].components
        return (components,) if components > 1 else ()

    def with_kind(self, kind: int) -> Form:
        return self._replace(layout=self.layout._replace(kind=kind))

    def _lifted(self, chunk: Any) -> NDArray[Any]:
        array = _narrowed(np.asarray(chunk), self.dtype)
        array = with_true_as_one(array).view(np.uint8) if array.dtype == bool else array
        return array if self.is_stack else array[None]

    def block(self, chunk: Any) -> Block:
        return np.ascontiguousarray(self._lifted(chunk), self.dtype)

    def chunk(self, block: Block) -> NDArray[Any]:
        block = block.view(self.array_dtype) if block.dtype == self.dtype else block
        return block if self.is_stack else block.reshape(block.shape[1:])

    def assemble(self, box: Box, places: Sequence[Box], pieces: Sequence[Any]) -> Block:
        if len(pieces) == 1:
            return self.block(pieces[0])
        block = np.empty(box.sides + self.color_axis, self.dtype)
        for place, piece in zip(places, pieces, strict=True):
            block[place.slices_in(box)] = self._lifted(piece)
        return block

    def image(self, block: Block) -> Pixels:
        """The block as an image by itself."""
        return wrap(block, self.layout)

    def stand_in(self, block: Block | None = None, start: Triple = (0, 0, 0)) -> Pixels:
        """An image of the whole size, which has only these pixels."""
        part = None if block is None or block.size == 0 else self.image(block).handle
        return Pixels(_core.wrap_part(self.layout, part, start[::-1]), self.layout)


def wrap(block: Block, like: Layout) -> Pixels:
    depth, height, width = block.shape[:3]
    layout = like._replace(width=width, height=height, depth=depth)
    handle = _core.wrap_image(block, None, 0, layout, ((_core.address_of(block), 0),), 0)
    return Pixels(handle, layout)


def _filled(pipeline: Pipeline, source: Pixels, named: Mapping[str, Pixels]) -> Block | Table:
    supplies = pipeline._supplies(named)
    fields = _core.describe_output(pipeline.handle, source.handle, supplies)
    if fields is None:
        table = pipeline.run(source, named)
        assert isinstance(table, dict)
        return table
    result = Form(Layout(*fields), True)
    block = np.empty(result.sides + result.color_axis, result.dtype)
    _core.run_pipeline(pipeline.handle, source.handle, supplies, result.image(block).handle)
    return block


def _region_of(pipeline: Pipeline, box: Box, source: Pixels, named: Mapping[str, Pixels]) -> Any:
    _core.set_region(pipeline.handle, box.start[::-1], box.sides[::-1])
    return _filled(pipeline, source, named)


def run(device: Choice, steps: tuple[str, ...], source: Pixels, named: Mapping[str, Pixels]) -> Any:
    """Gives a block or a table."""
    return device.open()._work(steps, Pipeline, _filled, source, named)


def run_region(
    device: Choice, steps: tuple[str, ...], box: Box, source: Pixels, named: Mapping[str, Pixels]
) -> Block:
    """A pipeline keeps its region, so these are kept apart from the others."""
    block: Block = device.open()._work(
        ("region", steps), lambda own, _: Pipeline(own, steps), _region_of, box, source, named
    )
    return block


def run_on_chunk(device: Choice, step: str, form: Form, chunk: Any) -> Any:
    return run(device, (step,), form.image(form.block(chunk)), {})
