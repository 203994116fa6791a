"""Steps that go by the values of the whole image. Extremes and counts add up exactly."""

import functools
import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import dask.array as da
import numpy as np
from dask.delayed import Delayed
from dask.task_spec import List, TaskRef

from .. import _core
from .._pipelines import Table, stacked_tables
from . import _blocks
from ._blocks import Form
from ._calls import Call
from ._regions import by_regions
from ._volumes import Tasks, Volume, boxes_of
from ._workers import Choice

Ends: TypeAlias = tuple[float, float]  # NaN where there is none

_THRESHOLD_BINS = 256


def _ends_of_chunk(device: Choice, form: Form, chunk: Any) -> Ends:
    table = _blocks.run_on_chunk(device, "statistics", form, chunk)
    return float(table["min"][0]), float(table["max"][0])


def _joined_ends(parts: list[Ends]) -> Ends:
    lows, highs = zip(*parts, strict=True)
    return float(np.fmin.reduce(lows)), float(np.fmax.reduce(highs))


def _find_ends(tasks: Tasks, device: Choice, grey: Volume) -> TaskRef:
    parts = [
        tasks.add("ends", _ends_of_chunk, device, grey.form, grey.chunk(index))
        for index, _ in boxes_of(grey.chunks)
    ]
    return tasks.reduce("join", _joined_ends, parts)


def _given_ends(call: Call) -> Ends:
    return float(call["min"] or "nan"), float(call["max"] or "nan")


def _completed(given: Ends, own: Ends) -> Ends:
    """Ends that were not given are the image's own, as far as that keeps them in order."""
    low = float(np.fmin(own[0], given[1])) if math.isnan(given[0]) else given[0]
    return low, float(np.fmax(own[1], given[0])) if math.isnan(given[1]) else given[1]


def _count_chunk(device: Choice, form: Form, bins: int, ends: Ends, chunk: Any) -> Table:
    limits = "" if math.isnan(ends[0]) else f",min={ends[0]!r},max={ends[1]!r}"
    table: Table = _blocks.run_on_chunk(device, f"histogram:bins={bins}{limits}", form, chunk)
    return table


def _joined_counts(parts: list[Table]) -> Table:
    return {"value": parts[0]["value"], "count": np.sum([each["count"] for each in parts], axis=0)}


def _count(tasks: Tasks, device: Choice, grey: Volume, bins: int, ends: Ends | TaskRef) -> TaskRef:
    parts = [
        tasks.add("count", _count_chunk, device, grey.form, bins, ends, grey.chunk(index))
        for index, _ in boxes_of(grey.chunks)
    ]
    return tasks.reduce("join", _joined_counts, parts)


def _threshold_steps(step: str, method: str, form: Form, ends: Ends, bins: Table) -> tuple[str]:
    value = _core.threshold_value(method, form.layout.format, *ends, bins["count"].tobytes())
    return (step.format(repr(value)),)


def threshold(call: Call) -> Volume:
    tasks, source = call.tasks(), call.source
    ends = _find_ends(tasks, call.device, source)
    bins = _count(tasks, call.device, source, _THRESHOLD_BINS, ends)
    step = call.step_with(method=None, value="{}")
    steps = tasks.add("choose", _threshold_steps, step, call["method"], source.form, ends, bins)
    return by_regions(call.changed(method=None, value=0), tasks, steps)


def _table_of(tasks: Tasks, components: list[TaskRef]) -> Delayed:
    if len(components) == 1:
        return tasks.delayed(components[0])
    return tasks.delayed(tasks.add("stack", stacked_tables, "component", List(*components)))


def histogram(call: Call) -> Delayed:
    greys, given = call.source.components(), _given_ends(call)
    tasks, tables = call.tasks(*greys), []
    for grey in greys:
        ends: Ends | TaskRef = given
        if any(map(math.isnan, given)):
            ends = tasks.add("complete", _completed, given, _find_ends(tasks, call.device, grey))
        tables.append(_count(tasks, call.device, grey, int(float(call["bins"])), ends))
    return _table_of(tasks, tables)


def has_few_values(call: Call) -> bool:
    """So that each can be counted, which gives any sum and any percentile."""
    return call.source.form.dtype.itemsize <= 2


def _count_values(tasks: Tasks, device: Choice, grey: Volume) -> TaskRef:
    limits = np.iinfo(grey.form.dtype)
    return _count(tasks, device, grey, 1 << limits.bits, (float(limits.min), float(limits.max)))


def _percentiles(percents: Sequence[float], values: Table) -> tuple[float, ...]:
    ranks = np.cumsum(values["count"])
    found = []
    for percent in percents:
        place = float(ranks[-1] - 1) * (percent / 100)
        bins = np.searchsorted(ranks, [math.floor(place), math.ceil(place)], side="right")
        below, above = values["value"][bins].tolist()
        found.append(below + (above - below) * (place - math.floor(place)))
    return tuple(found)


def _numbers(text: str) -> list[float]:
    return [float(number) for number in text.split("x") if number]


def _rescale_steps(step: str, given: Ends, own: Ends) -> tuple[str]:
    low, high = _completed(given, (0.0, 0.0) if math.isnan(own[0]) else own)
    return (step.format(repr(low), repr(high)),)


def _rescale_grey(call: Call) -> Volume:
    tasks = call.tasks()
    if percents := _numbers(call["percentile"]):
        percents = sorted([percents[0], 100 - percents[0]]) if len(percents) == 1 else percents
        values = _count_values(tasks, call.device, call.source)
        own = tasks.add("percentiles", _percentiles, tuple(percents), values)
    else:
        own = _find_ends(tasks, call.device, call.source)
    step = call.step_with(percentile=None, min="{0}", max="{1}")
    steps = tasks.add("choose", _rescale_steps, step, _given_ends(call), own)
    return by_regions(call.changed(percentile=None, min=0, max=1), tasks, steps)


def rescale(call: Call) -> Volume:
    greys = [_rescale_grey(call.changed(grey)) for grey in call.source.components()]
    if len(greys) == 1:
        return greys[0]
    stacked = da.stack([grey.array for grey in greys], axis=-1)
    return Volume(stacked.rechunk({stacked.ndim - 1: -1}), call.result)


def _real(number: int) -> float:
    """Rounded as the library rounds its sums, 32 bits at a time."""
    high, low = divmod(abs(number), 1 << 32)
    return math.copysign(_real(high) * 2**32 + low if high else low, number)


def _summary(step: str, form: Form, percents: Sequence[float], values: Table) -> Table:
    """The library names the columns, for one pixel. Python's integers lose nothing of the sums."""
    names = _blocks.run_on_chunk(Choice("cpu"), step, form._replace(is_stack=False), [[0]])
    seen = values["count"] > 0
    pairs = list(zip(map(int, values["value"][seen]), map(int, values["count"][seen]), strict=True))
    count, total, squares = (sum(n * value**power for value, n in pairs) for power in range(3))
    variance = _real(squares * count - total * total) / count / count
    is_whole = count * (np.iinfo(form.dtype).max + 1) < 1 << 63
    ends = float(pairs[0][0]), float(pairs[-1][0])
    cells = [count, *ends, _real(total) / count, math.sqrt(variance), variance]
    cells += [total if is_whole else _real(total), *_percentiles(percents, values)]
    return {name: np.array([cell]) for name, cell in zip(names, cells, strict=True)}


def statistics(call: Call) -> Delayed:
    greys = call.source.components()
    tasks = call.tasks(*greys)
    percents = tuple(_numbers(call["percentiles"]))
    summarize = functools.partial(tasks.add, "summary", _summary, call.steps[-1], greys[0].form)
    counts = [_count_values(tasks, call.device, grey) for grey in greys]
    return _table_of(tasks, [summarize(percents, values) for values in counts])
