"""Steps that make each chunk from a box of their input. The library says which box, and sees it as
part of an image of the whole size, so that coordinates and borders are the whole image's."""

import math
from collections.abc import Sequence
from typing import Any

from dask.task_spec import TaskRef

from .._errors import UnsupportedError
from . import _blocks
from ._blocks import Box, Form, Triple
from ._calls import Call
from ._volumes import Chunks, Gathered, Tasks, Volume, boxes_of
from ._workers import Choice

# A task of a step that shrinks the image gathers up to this, or so many of the input's chunks.
_MOST_GATHERED_BYTES = 1 << 27
_MOST_GATHERED_CHUNKS = 4
# How many chunks' projections one task projects again.
_PROJECTED_AT_ONCE = 8


def is_regional(call: Call) -> bool:
    try:
        call.needs(Box((0, 0, 0), (1, 1, 1)))
    except UnsupportedError:
        return False
    return True


def even_chunks(whole: Triple, sides: Triple) -> Chunks:
    return tuple(
        (side,) * (length // side) + (length % side,) * (length % side > 0)
        for length, side in zip(whole, sides, strict=True)
    )


def _result_chunks(call: Call) -> Chunks:
    """The source's, or else a shape that is grown along the axes that add the fewest to read."""
    source, whole = call.source, call.result.sides
    if whole == source.form.sides and "transpose" not in call.names:
        return source.chunks
    usual = [max(sides) for sides in source.chunks]
    pixel_bytes = math.prod(source.form.color_axis) * source.form.dtype.itemsize
    most = max(_MOST_GATHERED_CHUNKS * math.prod(usual), _MOST_GATHERED_BYTES // pixel_bytes)
    sides: Triple = (1, 1, 1)
    while math.prod(sides) < math.prod(usual):
        choices = []
        for axis in (axis for axis in range(3) if sides[axis] < whole[axis]):
            side = min(2 * sides[axis], whole[axis])
            side = min(side, usual[axis]) if sides[axis] < usual[axis] else side
            grown = (*sides[:axis], side, *sides[axis + 1 :])
            start = tuple((length - own) // 2 for length, own in zip(whole, grown, strict=True))
            needed = call.needs(Box(start, tuple(map(sum, zip(start, grown, strict=True)))))[
                0
            ].sides
            read = math.prod(max(own / chunk, 1) for own, chunk in zip(needed, usual, strict=True))
            if math.prod(needed) <= most:
                choices.append((read, sides[axis] / usual[axis], grown))
        if not choices:
            break
        sides = min(choices)[2]
    return even_chunks(whole, sides)


def _make_region(
    device: Choice,
    steps: tuple[str, ...],
    result: Form,
    box: Box,
    names: Sequence[str],
    *parts: Any,
) -> Any:
    source, *others = (
        own.form.stand_in(own.form.assemble(own.box, own.places, pieces), own.box.start)
        for own, pieces in zip(parts[::2], parts[1::2], strict=True)
    )
    named = dict(zip(names, others, strict=True))
    return result.chunk(_blocks.run_region(device, steps, box, source, named))


def by_regions(call: Call, tasks: Tasks | None = None, steps: TaskRef | None = None) -> Volume:
    """`steps` is one of `tasks` that gives the steps to run, which need what those of `call` do."""
    chunks = _result_chunks(call)
    tasks = tasks or call.tasks()
    fixed = (call.device, steps or call.steps, call.result)
    names, volumes = tuple(call.named), (call.source, *call.named.values())
    for index, box in boxes_of(chunks):
        needs = zip(volumes, call.needs(box), strict=True)
        parts = [part for volume, needed in needs for part in tasks.gather(volume, needed)]
        tasks.add_chunk(call.result, index, _make_region, *fixed, box, names, *parts)
    return tasks.volume(call.result, chunks)


def _run_alone(device: Choice, steps: tuple[str, ...], names: Sequence[str], *parts: Any) -> Any:
    source, *others = (
        own.form.image(own.form.assemble(own.box, own.places, pieces))
        for own, pieces in zip(parts[::2], parts[1::2], strict=True)
    )
    return _blocks.run(device, steps, source, dict(zip(names, others, strict=True)))


def _make_inner(result: Form, box: Box, *arguments: Any) -> Any:
    block = _run_alone(*arguments)
    outer: Gathered = arguments[3]
    return result.chunk(block if box == outer.box else block[box.slices_in(outer.box)].copy())


def by_blocks(call: Call, halo: Triple = (0, 0, 0)) -> Volume:
    """For a step that keeps the size, reaches no farther than `halo`, and is the same anywhere."""
    tasks = call.tasks()
    fixed = (call.device, call.steps, tuple(call.named))
    for index, box in boxes_of(call.source.chunks):
        ends = list(zip(box.start, box.stop, halo, call.result.sides, strict=True))
        outer = Box(
            tuple(max(start - reach, 0) for start, _, reach, _ in ends),
            tuple(min(stop + reach, length) for _, stop, reach, length in ends),
        )
        volumes = (call.source, *call.named.values())
        parts = [part for volume in volumes for part in tasks.gather(volume, outer)]
        tasks.add_chunk(call.result, index, _make_inner, call.result, box, *fixed, *parts)
    return tasks.volume(call.result, call.source.chunks)


def _make_whole(result: Form, *arguments: Any) -> Any:
    return result.chunk(_run_alone(*arguments))


def in_one_task(call: Call) -> Any:
    """Gives a Volume, or a Delayed for a table."""
    tasks = call.tasks()
    arguments: list[Any] = [call.device, call.steps, tuple(call.named)]
    for volume in (call.source, *call.named.values()):
        arguments += tasks.gather(volume, Box((0, 0, 0), volume.form.sides))
    if call.gives_table:
        return tasks.delayed(tasks.add("table", _run_alone, *arguments))
    tasks.add_chunk(call.result, (0, 0, 0), _make_whole, call.result, *arguments)
    return tasks.volume(call.result, tuple((side,) for side in call.result.sides))


def _project_chunk(device: Choice, step: str, form: Form, axis: int, chunk: Any) -> Any:
    block = form.block(chunk)
    if block.shape[axis] == 1:
        return form.chunk(block)
    block = _blocks.run(device, (step,), form.image(block), {})
    sides = list(block.shape[1:3])
    sides.insert(axis, 1)
    return form.chunk(block.reshape(*sides, *form.color_axis))


def project(call: Call) -> Volume:
    """Extremes are taken chunk by chunk first, where a sum of floats needs its whole line."""
    axis, source = "zyx".index(call["axis"]), call.source
    step = call.step_with(type=None)
    while call["method"] in ("max", "min") and len(source.chunks[axis]) > 1:
        tasks = Tasks("project", source.form.layout.kind, step, tuple(call.device), source, "parts")
        count = len(source.chunks[axis])
        side = {("depth", "height", "width")[axis]: count}
        form = source.form._replace(layout=source.form.layout._replace(**side))  # type: ignore[arg-type]
        for index, _ in boxes_of(source.chunks):
            arguments = (call.device, step, source.form, axis, source.chunk(index))
            tasks.add_chunk(form, index, _project_chunk, *arguments)
        chunks = list(source.chunks)
        chunks[axis] = (1,) * count
        source = tasks.volume(form, tuple(chunks))
        chunks[axis] = even_chunks((count,), (_PROJECTED_AT_ONCE,))[0]
        source = source.rechunked(tuple(chunks))
    return by_regions(call.changed(source))
