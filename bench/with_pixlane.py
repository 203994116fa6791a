"""pixlane in the filter race, through the tests' binding."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from filter_cases import (
    COMPARED_ROWS,
    COMPARED_SLICES,
    Array,
    Case,
    Entry,
    compared_part,
    copy_count,
    make_picture,
)

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "peers"))
import binding


def steps_of(case: Case) -> list[str]:
    special = {
        "label": ["label"],
        "measure": ["measure:intensity=intensity"],
        "voronoi-otsu": [f"voronoi-otsu:spot-sigma={case.size},outline-sigma={case.size}"],
        "workflow": [
            "difference-of-gaussians:sigma1=3x3,sigma2=6x6",
            "clamp:min=0",
            "resize:factor=0.5x0.5x2",
            "transpose:axes=yz",
            f"radial-reslice:angles={case.size}",
            "project:method=max,axis=x",
            "mean:radius=3",  # as CLIJ does before it looks for maxima
            "maxima:radius=1",
        ],
    }
    return special.get(case.operation, [f"{case.operation}:{case.size}"])


def name_of(device: str) -> str:
    return str(binding.open_device(device).info.name.decode())


def id_of(device: str) -> str:
    return str(binding.Device(device).info.id.decode())


def has_steps(case: Case) -> bool:
    return all(binding.has_operation(step.split(":")[0]) for step in steps_of(case))


def entries_for(
    device: str, case: Case, picture: Array, chains: list[list[str]]
) -> Iterator[Entry]:
    """An entry for each chain of steps, on the same copies of the picture."""
    opened = binding.open_device(device)
    inputs = [binding.wrap(picture)]
    if not (case.on_host and all(chains)):
        inputs = [inputs[0].copy_to(opened, pitch=case.pitch)]
        inputs += [
            inputs[0].copy_to(opened, pitch=case.pitch) for _ in range(copy_count(picture) - 1)
        ]
    for steps in chains:
        yield entry_for(opened, case, picture, steps, inputs)


def entry_for(
    opened: binding.Device,
    case: Case,
    picture: Array,
    steps: list[str],
    inputs: list[binding.Image],
) -> Entry:
    pipeline = binding.Pipeline(opened, steps, picture.nbytes // case.parts if case.parts else 0)
    if case.operation == "measure" and steps:
        intensity = binding.wrap(make_picture("u16", case.shape, 0))
        pipeline.set_image("intensity", intensity if case.on_host else intensity.copy_to(opened))
    outputs = [binding.Image() for _ in inputs]

    def run(turn: int) -> None:
        pipeline.run(inputs[turn % len(inputs)], outputs[turn % len(inputs)], "submit")

    def result() -> Any:
        if not outputs[0].handle:
            return pipeline.take_table()
        about = outputs[0].describe()
        depth = min(about.depth, COMPARED_SLICES)
        height = about.height if depth > 1 else min(about.height, COMPARED_ROWS)
        origin = 0, about.height - height, about.depth - depth
        return outputs[0].view(origin, (about.width, height, depth)).to_array()

    return Entry(run, pipeline.finish, result)


def with_pixlane(device: str, case: Case, picture: Array) -> Iterator[Entry]:
    return entries_for(device, case, picture, [steps_of(case)])


def with_a_copy(device: str, case: Case, picture: Array) -> Iterator[Entry]:
    return entries_for(device, case, picture, [[]])


def is_right_without_a_peer(case: Case, picture: Array, result: Any, like: Any) -> bool:
    if case.operation == "label":
        return np.array_equal(result, compared_part(picture))
    if case.operation == "measure":
        # The labels are rectangles.
        tops, lefts = (np.unique(edge, True)[1] for edge in (picture[:, 0], picture[0]))
        rows = np.add.reduceat(make_picture("u16", case.shape, 0), lefts, 1, np.int64)
        return np.array_equal(result["intensity_sum"], np.add.reduceat(rows, tops).ravel())
    return like is None or np.array_equal(result, like)
