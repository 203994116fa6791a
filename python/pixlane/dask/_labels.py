"""Labelling across chunks.

Each chunk is labelled by itself, which gives pieces. Pieces that touch across a face, an edge or a
corner are joined, and objects are numbered by their first pixel in the whole image. Then each chunk
is labelled again, which is cheaper than keeping four bytes a pixel, and looks its numbers up.
"""

import itertools
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from dask.task_spec import List
from numpy.typing import NDArray

from .._errors import UnsupportedError
from . import _blocks
from ._blocks import Block, Form, Triple
from ._calls import Call
from ._volumes import Volume, boxes_of
from ._workers import Choice

Indexes: TypeAlias = NDArray[np.int64]

_MOST_LABELS = 2**32 - 2
# NumPy's indexes have 8 bytes, and so many of them stay in the cache.
_LOOKED_UP_AT_ONCE = 1 << 15


class Pieces(NamedTuple):
    """Of one chunk. `places` orders their first pixels among those of all other chunks."""

    places: Indexes
    faces: dict[tuple[int, int], Block]  # by axis and direction


class Seams(NamedTuple):
    places: Indexes
    # A neighbour's number in scan order, its pieces and those of ours that they touch, from 1.
    touches: list[tuple[int, NDArray[np.uint32], NDArray[np.uint32]]]


class Numbers(NamedTuple):
    labels: NDArray[np.uint32]  # of every piece, chunk after chunk
    starts: Indexes


def _end(block: Block, axis: int, direction: int) -> Block:
    return np.take(block, [0 if direction < 0 else -1], axis)


def _find_pieces(
    device: Choice, step: str, form: Form, start: Triple, column: int, columns: int, chunk: Any
) -> Pieces:
    labels = _blocks.run_on_chunk(device, step, form, chunk)
    # Pieces are numbered in scan order, so each begins in the row where the highest reaches it.
    # Along a row, chunks follow each other, and so do the numbers within one.
    highest = np.maximum.accumulate(labels.max(axis=2).ravel())
    rows = np.searchsorted(highest, np.arange(1, int(highest[-1]) + 1, dtype=np.uint32))
    z, y = np.divmod(rows, labels.shape[1])
    places = ((z + start[0]) * form.layout.height + y + start[1]) * columns + column
    axes = [axis for axis in range(3) if labels.shape[axis] < form.sides[axis]]
    return Pieces(
        places, {(axis, way): _end(labels, axis, way) for axis in axes for way in (-1, 1)}
    )


def _side_toward(pieces: Pieces, direction: Triple) -> Block:
    """A face, an edge or a corner."""
    first, *others = (axis for axis in range(3) if direction[axis])
    side = pieces.faces[first, direction[first]]
    for axis in others:
        side = _end(side, axis, direction[axis])
    return side


def _touching(theirs: Block, ours: Block, is_box: bool) -> tuple[Block, Block]:
    whole = (slice(None), slice(None))
    shifts = [whole, (slice(1, None), slice(None, -1)), (slice(None, -1), slice(1, None))]
    found = []
    for shift in itertools.product(*(shifts if is_box and n > 1 else [whole] for n in ours.shape)):
        left, right = theirs[tuple(a for a, _ in shift)], ours[tuple(b for _, b in shift)]
        both = (left != 0) & (right != 0)
        pairs = left[both].astype(np.uint64) << np.uint64(32) | right[both]
        found += [pairs[:1], pairs[1:][pairs[1:] != pairs[:-1]]]
    pairs = np.unique(np.concatenate(found))
    return (pairs >> np.uint64(32)).astype(np.uint32), pairs.astype(np.uint32)


def _find_seams(
    pieces: Pieces, is_box: bool, neighbours: tuple[tuple[int, Triple], ...], sides: list[Block]
) -> Seams:
    touches = [
        (number, *_touching(side, _side_toward(pieces, direction), is_box))
        for (number, direction), side in zip(neighbours, sides, strict=True)
    ]
    return Seams(pieces.places, touches)


def lowest_joined(count: int, left: Indexes, right: Indexes) -> Indexes:
    """For each of `count` nodes, the lowest that the edges from `left` to `right` connect it to."""
    roots = np.arange(count)
    while len(left):
        moved = np.maximum(left, right)
        np.minimum.at(roots, moved, np.minimum(left, right))
        while len(moved := moved[roots[moved] != roots[roots[moved]]]):
            roots[moved] = roots[roots[moved]]
        left, right = roots[left], roots[right]
        is_open = left != right
        left, right = left[is_open], right[is_open]
    while not np.array_equal(roots, higher := roots[roots]):
        roots = higher
    return roots


def _number_objects(chunks: list[Seams]) -> Numbers:
    starts = np.cumsum([0, *(len(each.places) for each in chunks)])
    count = int(starts[-1])
    ranks = np.empty(count, np.int64)
    ranks[np.argsort(np.concatenate([each.places for each in chunks]), kind="stable")] = np.arange(
        count
    )
    left, right = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for own, seams in enumerate(chunks):
        for other, theirs, ours in seams.touches:
            left.append(ranks[starts[other] : starts[other + 1]][theirs - 1])
            right.append(ranks[starts[own] : starts[own + 1]][ours - 1])
    roots = lowest_joined(count, np.concatenate(left), np.concatenate(right))
    numbers = np.cumsum(roots == np.arange(count))
    if count and numbers[-1] > _MOST_LABELS:
        raise UnsupportedError(f"label: there are over {_MOST_LABELS} objects; remove specks first")
    return Numbers(numbers.astype(np.uint32)[roots[ranks]], starts)


def _numbers_of_chunk(numbers: Numbers, own: int) -> NDArray[np.uint32]:
    return numbers.labels[numbers.starts[own] : numbers.starts[own + 1]].copy()


def look_up(device: Choice, step: str, form: Form, words: NDArray[Any], chunk: Any) -> Any:
    """`step` numbers the chunk's labels from 1, and there is a word of 32 bits for each."""
    table = np.concatenate([np.zeros(1, np.uint32), words.view(np.uint32)])
    block = _blocks.run_on_chunk(device, step, form, chunk)
    flat = block.reshape(-1)
    for start in range(0, flat.size, _LOOKED_UP_AT_ONCE):
        stretch = flat[start : start + _LOOKED_UP_AT_ONCE]
        np.take(table, stretch.astype(np.intp), out=stretch, mode="clip")
    return form.chunk(block.view(words.dtype))


def label(call: Call) -> Volume:
    tasks, source = call.tasks(), call.source
    fixed = (call.device, call.steps[-1], source.form)
    is_box = call["connectivity"] == "box"
    earlier = [
        direction
        for direction in itertools.product((-1, 0, 1), repeat=3)
        if direction < (0, 0, 0) and (is_box or direction.count(0) == 2)
    ]
    columns = len(source.chunks[2])
    found: dict[Triple, tuple[int, Any]] = {}
    seams = []
    for index, box in boxes_of(source.chunks):
        place = (box.start, index[2], columns)
        pieces = tasks.add("pieces", _find_pieces, *fixed, *place, source.chunk(index))
        neighbours, sides = [], []
        for direction in earlier:
            if other := found.get(tuple(map(sum, zip(index, direction, strict=True)))):
                neighbours.append((other[0], direction))
                back = tuple(-way for way in direction)
                sides.append(tasks.add("side", _side_toward, other[1], back))
        found[index] = (len(found), pieces)
        seams.append(
            tasks.add("seams", _find_seams, pieces, is_box, tuple(neighbours), List(*sides))
        )
    numbers = tasks.add("join", _number_objects, List(*seams))
    for index, (own, _) in found.items():
        words = tasks.add("numbers", _numbers_of_chunk, numbers, own)
        tasks.add_chunk(call.result, index, look_up, *fixed, words, source.chunk(index))
    return tasks.volume(call.result, source.chunks)
