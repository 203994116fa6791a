"""Running steps on pixels. A pipeline is kept with its plan and its memory for the next call."""

from __future__ import annotations

import weakref
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._devices import Device
from ._errors import ArgumentError
from ._pixels import Layout, Pixels, allocate
from ._strided import Strided

Table: TypeAlias = dict[str, NDArray[Any]]
Named: TypeAlias = Mapping[str, Pixels]


def table_of(raw: _core.RawTable) -> Table:
    owner, rows, columns = raw
    table = {}
    for name, address, is_integer in columns:
        dtype = np.dtype(np.int64 if is_integer else np.float64)
        view = Strided(owner, address, (rows,), (dtype.itemsize,), dtype)
        table[name] = view.to_numpy() if rows else np.empty(0, dtype)
    return table


def stacked_tables(column: str, tables: list[Table]) -> Table:
    """One below the other, with their numbers in a first column."""
    rows = [len(next(iter(table.values()))) for table in tables]
    joined = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
    return {column: np.repeat(np.arange(len(tables)), rows), **joined}


class Pipeline:
    """Without a device it describes results, and cannot run."""

    def __init__(self, device: Device | None, steps: tuple[str, ...]) -> None:
        self.handle, self.wanted = _core.create_pipeline(device._handle if device else None, steps)
        self._device = weakref.ref(device) if device else lambda: None  # which keeps this
        self._described_for: object = None
        self._layout: Layout | None = None

    def _supplies(self, named: Named) -> list[_core.Handle | None]:
        return [named[name].handle if name in named else None for name in self.wanted]

    def describe(self, source: Pixels, named: Named) -> Layout | None:
        """None for a table."""
        key = (
            source.layout,
            [(name, each.layout) for name, each in named.items()] if named else (),
        )
        if key != self._described_for:
            fields = _core.describe_output(self.handle, source.handle, self._supplies(named))
            self._layout = Layout(*fields) if fields else None
            self._described_for = key
        return self._layout

    def run(self, source: Pixels, named: Named) -> Pixels | Table:
        """The result is in device memory if the source is."""
        layout = self.describe(source, named)
        output = allocate(layout, source.device and self._device()) if layout else None
        supplies = self._supplies(named) if self.wanted else []
        raw = _core.run_pipeline(
            self.handle, source.handle, supplies, output.handle if output else None
        )
        if output:
            return output
        assert raw
        return table_of(raw)

    def run_each(self, sources: list[Pixels], named: list[Named]) -> list[Pixels] | Table:
        """Results that fit lie one after the other, so that they make one array."""
        layout = self.describe(sources[0], named[0])
        if layout is None:
            tables = [self.run(*each) for each in zip(sources, named, strict=True)]
            return stacked_tables("channel", [each for each in tables if isinstance(each, dict)])
        if layout.depth == 1 and _core.plane_size(layout.format, 1, 1, 1)[0]:
            raise ArgumentError("separate channels cannot each take a planar format")
        outputs = allocate_channels(layout, len(sources), sources[0].device and self._device())
        for source, images, output in zip(sources, named, outputs, strict=True):
            _core.run_pipeline(self.handle, source.handle, self._supplies(images), output.handle)
        return outputs


def allocate_channels(layout: Layout, count: int, device: Device | None) -> list[Pixels]:
    whole = allocate(layout._replace(depth=count * layout.depth), device)
    return [whole.slices(i * layout.depth, layout.depth) for i in range(count)]


def run_steps(device: Device, steps: tuple[str, ...], source: Pixels) -> Pixels:
    """For steps that name no image and give one."""
    result = device._work(steps, Pipeline, Pipeline.run, source.reachable_by(device), {})
    assert isinstance(result, Pixels)
    return result
