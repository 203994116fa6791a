"""measure, from the exact sums of each chunk, and the steps that look labels up in its table."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from dask.delayed import Delayed
from dask.task_spec import TaskRef
from numpy.typing import NDArray

from .. import _core
from .._errors import warn_of
from .._formats import LABELS, MASK
from .._pipelines import Table, table_of
from . import _blocks
from ._blocks import Form, Triple
from ._calls import Call
from ._labels import look_up
from ._volumes import Tasks, Volume, boxes_of
from ._workers import Choice

_MOST_COVERINGS = 16


class Words(NamedTuple):
    """A value for each of some labels, which are in ascending order."""

    labels: NDArray[Any]
    values: NDArray[Any]


def _words_for(own: Words, whole: Words) -> NDArray[Any]:
    return whole.values[np.searchsorted(whole.labels, own.labels)]


def _images(forms: tuple[Form, ...], chunks: tuple[Any, ...]) -> list[Any]:
    return [form.image(form.block(chunk)) for form, chunk in zip(forms, chunks, strict=True)]


def _list_labels(device: Choice, forms: tuple[Form, ...], *chunks: Any) -> Words:
    """With intensities, each has its greatest magnitude."""
    labels, *intensity = _images(forms, chunks)
    if not intensity:
        return Words(_blocks.run(device, ("measure",), labels, {})["label"].copy(), np.empty(0))
    table = _blocks.run(device, ("measure:intensity=it",), labels, {"it": intensity[0]})
    peaks = np.maximum(np.abs(table["intensity_min"]), np.abs(table["intensity_max"]))
    return Words(table["label"].copy(), np.where(np.isnan(peaks), np.inf, peaks))


def _highest(parts: list[Words]) -> Words:
    labels, rows = np.unique(np.concatenate([each.labels for each in parts]), return_inverse=True)
    peaks = np.zeros(len(labels))
    np.maximum.at(peaks, rows, np.concatenate([each.values for each in parts]))
    return Words(labels, peaks)


def _take_sums(
    device: Choice, forms: tuple[Form, ...], start: Triple, peaks: Any, *chunks: Any
) -> bytes:
    labels, *intensity = (image.handle for image in _images(forms, chunks))
    place = (start[::-1], forms[0].sides[::-1])
    other = intensity[0] if intensity else None
    return _core.take_sums(device.open()._handle, labels, other, *place, np.array(peaks, float))


def _added(parts: list[bytes]) -> bytes:
    half = len(parts) // 2
    return _core.add_sums(_added(parts[:half]), _added(parts[half:])) if half else parts[0]


def _tabulate(sums: bytes) -> Table:
    return table_of(_core.tabulate_sums(sums))


class _Census:
    """The tasks that measure a call's labels, and that list those of each chunk."""

    def __init__(self, call: Call, intensity: Volume | None) -> None:
        source = call.source
        if source.form.layout.kind == MASK:
            warn_of(0, "the image is a mask, which counts as one object; use label() first")
        others = [intensity.rechunked(source.chunks)] if intensity else []
        self.tasks: Tasks = call.tasks(*others)
        self.listed: dict[Triple, TaskRef] = {}
        # As labels, a chunk gets no warning that it does not look like them.
        forms = (source.form.with_kind(LABELS), *(each.form for each in others))
        has_floats = any(each.form.dtype.kind == "f" for each in others)
        chunks = {
            index: [each.chunk(index) for each in (source, *others)]
            for index, _ in boxes_of(source.chunks)
        }
        add, used = self.tasks.add, 1 + has_floats
        for index, own in chunks.items() if has_floats or not call.gives_table else ():
            self.listed[index] = add("list", _list_labels, call.device, forms[:used], *own[:used])
        # Floats are summed in a unit that depends on all of their object.
        highest = has_floats and self.tasks.reduce("join", _highest, list(self.listed.values()))
        sums = []
        for index, box in boxes_of(source.chunks):
            peaks = add("peaks", _words_for, self.listed[index], highest) if has_floats else ()
            sums.append(
                add("sums", _take_sums, call.device, forms, box.start, peaks, *chunks[index])
            )
        self.table = add("tabulate", _tabulate, self.tasks.reduce("add", _added, sums))


def _warn_unless_labels(table: Table, pixels: int) -> Table:
    """Objects' boxes cover an image about once, and those of a picture's grey levels once each."""
    sides = [table[f"max_{axis}"] - table[f"min_{axis}"] + 1.0 for axis in "xyz"]
    if np.prod(sides, axis=0).sum() > _MOST_COVERINGS * pixels:
        warn_of(
            0,
            "measure: the image does not look like labels, and each grey value counts as an "
            "object; use threshold() and label() first, or use statistics()",
        )
    return table


def measure(call: Call) -> Delayed:
    census, form = _Census(call, call.named.get("intensity")), call.source.form
    table = census.table
    if form.layout.kind != LABELS:
        table = census.tasks.add("check", _warn_unless_labels, table, math.prod(form.sides))
    return census.tasks.delayed(table)


def _mapped(
    call: Call, intensity: Volume | None, choose: Callable[..., Words], *settings: object
) -> Volume:
    census, source = _Census(call, intensity), call.source
    tasks = census.tasks
    whole = tasks.add("choose", choose, census.table, *settings)
    for index, listed in census.listed.items():
        words = tasks.add("words", _words_for, listed, whole)
        arguments = (call.device, "relabel", source.form, words, source.chunk(index))
        tasks.add_chunk(call.result, index, look_up, *arguments)
    return tasks.volume(call.result, source.chunks)


def _renumbered(
    table: Table, least: float, most: float, edges: tuple[tuple[str, int], ...]
) -> Words:
    is_kept = (table["area"] >= least) & (table["area"] <= most)
    for axis, last in edges:
        is_kept &= (table[f"min_{axis}"] > 0) & (table[f"max_{axis}"] < last)
    return Words(table["label"], (np.cumsum(is_kept) * is_kept).astype(np.uint32))


def select(call: Call) -> Volume:
    """relabel, filter-labels and remove-edge-labels."""
    sides = dict(zip("zyx", call.source.form.sides, strict=True))
    edges = tuple((axis, sides[axis] - 1) for axis in call["axes"] if sides[axis] > 1)
    sizes = float(call["min-size"] or 0), float(call["max-size"] or "inf")
    return _mapped(call, None, _renumbered, *sizes, edges)


def _paints(table: Table, column: str) -> Words:
    values = table[column].astype(float)
    with np.errstate(over="ignore"):
        paints = np.where(np.abs(values) < np.finfo(np.float32).tiny, 0, values).astype(np.float32)
    return Words(table["label"], paints)


def paint(call: Call) -> Volume:
    column = call["column"]
    intensity = call.named["intensity"] if column.startswith("intensity") else None
    return _mapped(call, intensity, _paints, column)
