"""Steps with the images that they are to work on, checked without a device or a pixel."""

from __future__ import annotations

from .. import _core
from .._formats import INTENSITY
from .._pipelines import Pipeline
from .._steps import DROP_AN_AXIS, OPERATIONS, python_name
from ._blocks import Box, Form
from ._volumes import Tasks, Volume
from ._workers import Choice


class Call:
    def __init__(
        self, steps: tuple[str, ...], source: Volume, named: dict[str, Volume], device: Choice
    ) -> None:
        self.steps, self.source, self.named, self.device = steps, source, named, device
        self.names = [step.partition(":")[0] for step in steps]
        self._pipeline = Pipeline(None, steps)
        self._source = source.form.stand_in()
        self._named = {name: volume.form.stand_in() for name, volume in named.items()}
        layout = self._pipeline.describe(self._source, self._named)
        keeps_axes = source.form.is_stack and set(self.names).isdisjoint(DROP_AN_AXIS)
        self.gives_table = layout is None
        self.result = Form(layout, layout.depth > 1 or keeps_axes) if layout else source.form

    def __getitem__(self, option: str) -> str:
        """The last step's option as it is written, or its default, or else ""."""
        options = OPERATIONS[python_name(self.names[-1])].options
        default = options[python_name(option)].default if python_name(option) in options else None
        return self._given().get(option, default or "").lower()

    def _given(self) -> dict[str, str]:
        items = self.steps[-1].partition(":")[2].split(",")
        return {name: value for name, _, value in (item.partition("=") for item in items) if name}

    def step_with(self, **changes: object) -> str:
        """The last step with other options. None leaves one out."""
        options = {**self._given(), **changes}
        items = [f"{name}={value}" for name, value in options.items() if value is not None]
        return f"{self.names[-1]}:{','.join(items)}"

    def then(self, step: str, source: Volume, named: dict[str, Volume] | None = None) -> Call:
        return Call((step,), source, named or {}, self.device)

    def changed(self, source: Volume | None = None, **changes: object) -> Call:
        return self.then(self.step_with(**changes), source or self.source, self.named)

    def tasks(self, *identity: object) -> Tasks:
        kind = INTENSITY if self.gives_table else self.result.layout.kind
        own = (self.steps, tuple(self.device), tuple(self.named), self.source, *self.named.values())
        return Tasks(self.names[-1], kind, *own, *identity)

    def needs(self, box: Box) -> list[Box]:
        """For a box of the result, that of the source and of each named image. Raises
        UnsupportedError if a step must see the whole image."""
        pipeline, supplies = self._pipeline.handle, self._pipeline._supplies(self._named)
        _core.set_region(pipeline, box.start[::-1], box.sides[::-1])
        boxes = []
        for name in (None, *self.named):
            origin, size = _core.needed_region(pipeline, self._source.handle, supplies, name)
            stop = [start + side for start, side in zip(origin, size, strict=True)]
            boxes.append(Box(origin[::-1], tuple(stop[::-1])))
        return boxes
