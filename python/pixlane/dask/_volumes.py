"""Dask arrays as images, and the tasks that make one from another."""

from __future__ import annotations

import bisect
import itertools
import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import Alias, List, Task, TaskRef

from .._errors import ArgumentError
from .._formats import INTENSITY, KINDS, MASK, PLAIN_FORMATS
from .._pixels import Layout
from .._strided import borrow
from ._blocks import Box, Form, Triple

Chunks: TypeAlias = tuple[tuple[int, ...], ...]  # along z, y and x

# How many results one task of a reduction joins.
_FAN_IN = 8
# An array's name says what its samples stand for. So a result keeps that as an Image does, until
# Dask's own functions make another array of it.
_NAME = re.compile(rf"pixlane-\w+-({'|'.join(KINDS)})-[0-9a-f]+")
_PICTURES = re.compile(r"pixlane-pictures_(\d)-")


def _name_for(what: str, kind: int, *identity: object) -> str:
    return f"pixlane-{what.replace('-', '_')}-{KINDS[kind]}-{tokenize(what, *identity)}"


def kind_of(array: da.Array) -> int:
    if match := _NAME.fullmatch(array.name):
        return list[str](KINDS).index(match[1])
    return MASK if array.dtype == bool else INTENSITY


def axis_of_pictures(array: da.Array) -> int | None:
    """The channel axis of a result whose channels are each in colour, which its shape hides."""
    match = _PICTURES.match(array.name)
    return int(match[1]) if match else None


def stacked(channels: Sequence[Volume], axis: int) -> da.Array:
    array, form = da.stack([each.array for each in channels], axis), channels[0].form
    what = f"pictures_{axis}" if form.color_axis else "channels"
    name = _name_for(what, form.layout.kind, array.name)
    keys = [((name, *index), (array.name, *index)) for index in np.ndindex(array.numblocks)]
    layer: dict[Any, Any] = {ours: Alias(ours, theirs) for ours, theirs in keys}
    inputs: list[Any] = [array]
    graph = HighLevelGraph.from_collections(name, layer, inputs)
    return da.Array(graph, name, array.chunks, meta=array._meta)


def boxes_of(chunks: Chunks) -> Iterator[tuple[Triple, Box]]:
    """Each chunk's index and box, in scan order."""
    edges = [[0, *itertools.accumulate(sides)] for sides in chunks]
    for index in itertools.product(*(range(len(sides)) for sides in chunks)):
        start = tuple(each[i] for each, i in zip(edges, index, strict=True))
        yield index, Box(start, tuple(each[i + 1] for each, i in zip(edges, index, strict=True)))


def _key_of(name: str, form: Form, index: Triple) -> Any:
    return (name, *index[not form.is_stack :], *[0] * len(form.color_axis))


class Volume:
    """One image: grey, or with its components on a last axis that is one chunk."""

    def __init__(self, array: da.Array, form: Form) -> None:
        self.array = array
        self.form = form
        own = [tuple(map(int, sides)) for sides in array.chunks[: 2 + form.is_stack]]
        self.chunks: Chunks = tuple(own if form.is_stack else ((1,), *own))
        self._edges = [[0, *itertools.accumulate(sides)] for sides in self.chunks]

    def __dask_tokenize__(self) -> object:
        return self.array.name, repr(self.form)

    def chunk(self, index: Triple) -> TaskRef:
        return TaskRef(_key_of(self.array.name, self.form, index))

    def rechunked(self, chunks: Chunks) -> Volume:
        whole = tuple((count,) for count in self.form.color_axis)
        return Volume(self.array.rechunk(chunks[not self.form.is_stack :] + whole), self.form)

    def components(self) -> list[Volume]:
        if not self.form.color_axis:
            return [self]
        count, kind = self.form.color_axis[0], self.form.layout.kind
        return [volume_of(self.array[..., i], False, kind) for i in range(count)]

    def overlaps(self, box: Box) -> Iterator[tuple[Triple, Box, Box]]:
        """Each chunk that meets the box, with its own box and what the two share."""
        along = []
        for edges, start, stop in zip(self._edges, box.start, box.stop, strict=True):
            met = range(bisect.bisect_right(edges, start) - 1, bisect.bisect_left(edges, stop))
            along.append(
                [(i, *edges[i : i + 2], max(edges[i], start), min(edges[i + 1], stop)) for i in met]
            )
        for each in itertools.product(*along):
            index, own_start, own_stop, shared_start, shared_stop = zip(*each, strict=True)
            yield index, Box(own_start, own_stop), Box(shared_start, shared_stop)


def volume_of(array: da.Array, is_color: bool, kind: int) -> Volume:
    chunks = [tuple(side for side in sides if side) for sides in array.chunks]
    if is_color:
        chunks[-1] = (array.shape[-1],)
    if tuple(chunks) != array.chunks:
        array = array.rechunk(tuple(chunks))
    dtype = borrow(np.zeros(1, array.dtype)).dtype
    pixel = PLAIN_FORMATS[
        array.shape[-1] if is_color else 1, np.dtype(np.uint8) if dtype.kind == "b" else dtype
    ]
    sides = [int(side) for side in array.shape[: array.ndim - is_color]]
    layout = Layout(pixel.number, sides[-1], sides[-2], math.prod(sides[:-2]), kind=kind)
    return Volume(array, Form(layout, len(sides) == 3))


def check_array(array: da.Array) -> None:
    if any(math.isnan(side) for side in array.shape):
        raise ArgumentError("this array's shape is unknown; call compute_chunk_sizes() on it first")
    if isinstance(array._meta, np.ma.MaskedArray):
        raise ArgumentError("a masked array would lose its mask; pass dask.array.ma.filled(a, 0)")
    if not isinstance(array._meta, np.ndarray):
        raise ArgumentError(
            f"chunks are NumPy arrays, not {type(array._meta).__module__}'s; convert them, as with "
            'array.to_backend("numpy")'
        )


def _cut(chunk: Any, slices: tuple[slice, ...]) -> Any:
    """A view would keep the whole chunk in memory."""
    return np.array(chunk[slices])


class Gathered(NamedTuple):
    """Where the pieces that a task is given belong."""

    form: Form
    box: Box
    places: list[Box]


class Tasks:
    """A layer of a graph. `identity` is all that its tasks depend on, such as Volumes."""

    def __init__(self, what: str, kind: int, *identity: object) -> None:
        self.name = _name_for(what, kind, *identity)
        self._what, self._token = what.replace("-", "_"), self.name.rpartition("-")[2]
        self._inputs: list[Any] = [each.array for each in identity if isinstance(each, Volume)]
        self._tasks: dict[Any, Any] = {}

    def add(self, label: str, function: Callable[..., Any], *arguments: object) -> TaskRef:
        key = (f"{self._what}-{label}-{self._token}", len(self._tasks))
        self._tasks[key] = Task(key, function, *arguments)
        return TaskRef(key)

    def reduce(self, label: str, join: Callable[[list[Any]], Any], parts: Sequence[Any]) -> TaskRef:
        while True:
            groups = range(0, len(parts), _FAN_IN)
            joined = [self.add(label, join, List(*parts[i : i + _FAN_IN])) for i in groups]
            if len(parts := joined) == 1:
                return joined[0]

    def gather(self, volume: Volume, box: Box) -> tuple[Gathered, List]:
        """Chunks are cut by tasks of their own, so that only what is needed travels."""
        places, pieces = [], []
        for index, own, shared in volume.overlaps(box):
            piece = volume.chunk(index)
            if shared != own:
                slices = shared.slices_in(own)[not volume.form.is_stack :]
                piece = self.add("overlap", _cut, piece, slices)
            places.append(shared)
            pieces.append(piece)
        return Gathered(volume.form, box, places), List(*pieces)

    def add_chunk(
        self, form: Form, index: Triple, function: Callable[..., Any], *arguments: object
    ) -> None:
        key = _key_of(self.name, form, index)
        self._tasks[key] = Task(key, function, *arguments)

    def _graph(self) -> HighLevelGraph:
        return HighLevelGraph.from_collections(self.name, self._tasks, self._inputs)

    def volume(self, form: Form, chunks: Chunks) -> Volume:
        chunks = chunks[not form.is_stack :] + tuple((count,) for count in form.color_axis)
        meta = np.empty((0,) * len(chunks), form.array_dtype)
        return Volume(da.Array(self._graph(), self.name, chunks, meta=meta), form)

    def delayed(self, result: TaskRef) -> Delayed:
        self._tasks[self.name] = Alias(self.name, result.key)
        return Delayed(self.name, self._graph())
