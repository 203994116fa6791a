#!/usr/bin/env python3
"""Races the CPU's Gaussian, morphology and median against OpenCV's, on one core, over sample types
and sizes of window. Each cell is OpenCV's time over pixlane's, so above 1 pixlane is ahead."""

import argparse
import functools
import math
import os
import statistics
import sys
from collections.abc import Callable

import cv2
import numpy as np
import with_pixlane
from filter_cases import Array, Case, Entry, compared_part, copy_count
from filter_peers import time_entry

Work = Callable[[Array, Array], object]

TYPES = {"u8": np.uint8, "u16": np.uint16, "f32": np.float32}
BORDER = {"borderType": cv2.BORDER_REPLICATE}
MORPHOLOGY = {
    "minimum": cv2.MORPH_ERODE,
    "maximum": cv2.MORPH_DILATE,
    "opening": cv2.MORPH_OPEN,
    "top-hat": cv2.MORPH_TOPHAT,
}
STEPS = [
    *(f"gaussian:{sigma}" for sigma in (0.5, 1, 2, 4, 8, 16)),
    *(f"maximum:{radius}" for radius in (1, 2, 3, 5, 7, 15, 50)),
    "minimum:1",
    *(f"maximum:{radius},shape=sphere" for radius in (1, 2, 5, 15)),
    *(f"opening:{radius}" for radius in (1, 3, 15)),
    *(f"top-hat:{radius}" for radius in (1, 15)),
    *(f"median:{radius}" for radius in (1, 2, 3, 5, 15)),
]
TURNS = 3


def works_for(step: str, picture: Array) -> list[Work]:
    """OpenCV's ways to do a step. Its medians above 5x5 take only 8 bits."""
    name, options = step.split(":")
    size = float(options.split(",")[0])
    if name == "gaussian":
        taps = 2 * math.floor(4 * size) + 1
        weights = cv2.getGaussianKernel(taps, size, cv2.CV_32F)
        return [
            lambda a, b: cv2.GaussianBlur(a, (taps, taps), size, b, **BORDER),
            lambda a, b: cv2.sepFilter2D(a, -1, weights, weights, b, **BORDER),
        ]
    radius = int(size)
    if name == "median":
        has_it = radius <= 2 or picture.dtype == np.uint8
        return [lambda a, b: cv2.medianBlur(a, 2 * radius + 1, b)] * has_it
    y, x = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    window = ((x * x + y * y <= radius**2) | ("sphere" not in options)).astype(np.uint8)
    return [lambda a, b: cv2.morphologyEx(a, MORPHOLOGY[name], window, b, **BORDER)]


def entry_for(work: Work, picture: Array) -> Entry:
    """Copies take turns as pixlane's do."""
    pairs = [(picture.copy(), np.zeros_like(picture)) for _ in range(copy_count(picture))]
    return Entry(
        lambda turn: work(*pairs[turn % len(pairs)]),
        lambda: None,
        lambda: compared_part(pairs[0][1]),
    )


def agree(step: str, ours: Array, theirs: Array) -> bool:
    if not step.startswith("gaussian"):
        return np.array_equal(ours, theirs)
    # OpenCV's weights for integers are fixed-point, and for u8 have only 8 bits.
    allowed = 1e-4 if ours.dtype == np.float32 else 3
    return bool(np.abs(ours.astype(np.float64) - theirs).max() <= allowed)


def race(step: str, picture: Array) -> tuple[float, float]:
    """pixlane's milliseconds, and those of OpenCV's quickest way or NaN."""
    case = Case(step, step, 0, "", picture.shape)
    (ours,) = with_pixlane.entries_for("cpu", case, picture, [[step]])
    theirs = [entry_for(work, picture) for work in works_for(step, picture)]
    timed = functools.partial(time_entry, copies=copy_count(picture))
    turns = [[timed(entry) for entry in (ours, *theirs)] for _ in range(TURNS)]
    if not all(agree(step, ours.result(), entry.result()) for entry in theirs):
        sys.exit(f"{step} on {picture.dtype}: OpenCV gives another result")
    own, *others = map(statistics.median, zip(*turns, strict=True))
    return own, min(others, default=math.nan)


def make_noise(name: str, side: int) -> Array:
    noise = np.random.default_rng(1).random((side, side), dtype=np.float32)
    return noise if name == "f32" else (noise * (1 << int(name[1:]))).astype(TYPES[name])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="STEP", help="part of a step")
    parser.add_argument("--side", type=int, default=2048, help="of the square image (2048)")
    arguments = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    cv2.setNumThreads(1)
    pictures = [make_noise(name, arguments.side) for name in TYPES]
    print(f"One core of {with_pixlane.name_of('cpu')}, beside OpenCV {cv2.__version__}\n")
    print("| step |", *(f"{name}, ms | to OpenCV |" for name in TYPES))
    print("|---|" + "--:|--:|" * len(TYPES))
    for step in STEPS:
        if any(name in step for name in arguments.names or [""]):
            times = [race(step, picture) for picture in pictures]
            cells = [
                f"{ours:.2f} | " + ("|" if math.isnan(theirs) else f"{theirs / ours:.1f}× |")
                for ours, theirs in times
            ]
            print(f"| `{step}` |", *cells, flush=True)


if __name__ == "__main__":
    main()
