#!/usr/bin/env python3
"""Races pixlane's filters against their peers, on the same data, and compares the results.

A GPU's peers are CuPy's ndimage, NPP and pyclesperanto; the CPU's are SciPy and OpenCV, with all on
one core. Where a peer has several ways to do a case, its time is that of the quickest.
"""

import argparse
import functools
import itertools
import json
import multiprocessing
import os
import statistics
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import with_pixlane
from filter_cases import CASES, Array, Case, Contender, Entry, agree, copy_count, make_picture

ROUNDS = 5
SECONDS_PER_ROUND = 0.01
SLOW_SECONDS, VERY_SLOW_SECONDS = 0.05, 1.0
# Those that clesperanto needs many kernels for.
LONG_COMPILES = ("label", "voronoi-otsu", "workflow")
CPU_SHRINK = 4


@dataclass
class Row:
    case: Case
    milliseconds: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    has_failed: bool = False
    result: Any = None

    def fail(self, note: str) -> None:
        self.notes.append(note)
        self.has_failed = True


def time_entry(entry: Entry, copies: int) -> float:
    """The median round's milliseconds for one run. Slow entries get fewer rounds."""
    # Copies take turns only where a cache could matter.
    turns: Iterator[int] = itertools.repeat(0)

    def time_round(runs: int) -> float:
        start = time.perf_counter()
        for _ in range(runs):
            entry.run(next(turns))
        entry.wait()
        return (time.perf_counter() - start) / runs

    time_round(1)
    first = time_round(1)
    if first > VERY_SLOW_SECONDS:
        return 1000 * first
    if first > SLOW_SECONDS:
        return 1000 * statistics.median([first, time_round(1), time_round(1)])
    turns = itertools.count()
    time_round(copies)
    runs = min(int(SECONDS_PER_ROUND / min(first, time_round(1))) + 1, 200)
    return 1000 * statistics.median(time_round(runs) for _ in range(ROUNDS))


def find_peers(device: str) -> tuple[dict[str, Contender], list[str]]:
    """The peers that work here, and a line about each."""
    peers: dict[str, Contender] = {}
    lines = []
    if device == "cpu":
        import with_scipy

        peers = {"SciPy": with_scipy.with_scipy, "OpenCV": with_scipy.with_opencv}
        return peers, [f"{with_scipy.VERSION}; all on one core"]
    try:
        import with_cupy

        peers["CuPy"] = with_cupy.with_cupy
        lines.append(with_cupy.VERSION)
        lines.append(os.path.basename(os.path.realpath(with_cupy.open_npp()[0]._name)))
        peers["NPP"] = with_cupy.with_npp
    except (ImportError, OSError, RuntimeError) as error:
        lines.append(f"no {'NPP' if peers else 'CuPy or NPP'} ({error})")
    try:
        import with_clesperanto

        with_clesperanto.choose_device(with_pixlane.name_of(device))
        lines.append(f"{with_clesperanto.VERSION} on OpenCL")
        peers["clesperanto"] = with_clesperanto.with_clesperanto
    except (ImportError, RuntimeError) as error:
        lines.append(f"no pyclesperanto ({error})")
    return peers, lines


def compile_side_by_side(cases: list[Case], peers: dict[str, Contender], device: str) -> None:
    """Peers compile each kernel at its first use, which takes seconds. This only fills their
    caches: whatever fails here is reported when it fails again in the race."""
    cases = [case for case in cases if not case.like]
    spawn = multiprocessing.get_context("spawn")
    cores = len(os.sched_getaffinity(0))
    with ProcessPoolExecutor(cores, spawn) as processes, ThreadPoolExecutor(cores) as threads:
        if "clesperanto" in peers:
            import with_clesperanto

            for case in cases:
                if case.operation in LONG_COMPILES:
                    processes.submit(with_clesperanto.compile_for, device, case)
        if "CuPy" in peers:
            import with_cupy

            for name, dimensions in {(case.picture, len(case.shape)) for case in cases}:
                threads.submit(with_cupy.compile_for_picture, name, dimensions)
            for case in reversed(cases):
                threads.submit(with_cupy.compile_for, case)


def enter(row: Row, name: str, contender: Contender, picture: Array, is_checked: bool) -> None:
    """The first result that a row gets is what the others are compared with."""
    try:
        for entry in contender(row.case, picture):
            milliseconds = time_entry(entry, copy_count(picture))
            row.milliseconds[name] = min(milliseconds, row.milliseconds.get(name, milliseconds))
            if is_checked and row.result is None:
                row.result = entry.result()
            elif is_checked and not agree(row.case, row.result, entry.result()):
                row.fail(f"{name} gives another result")
    except Exception as error:  # whatever a peer throws, the race goes on
        row.fail(f"{name}: {error!r}")


def race(case: Case, devices: list[str], peers: dict[str, Contender], like: Row | None) -> Row:
    row = Row(case)
    picture = make_picture(case.picture, case.shape, case.size * (case.picture == "squares"))
    if with_pixlane.has_steps(case):
        for device in devices:
            enter(row, device, functools.partial(with_pixlane.with_pixlane, device), picture, True)
        enter(row, "copy", functools.partial(with_pixlane.with_a_copy, devices[0]), picture, False)
    else:
        row.fail("missing from pixlane")
    if not case.like:
        for name, contender in peers.items():
            enter(row, name, contender, picture, True)
    elif row.result is not None:
        known = like.result if like else None
        if not with_pixlane.is_right_without_a_peer(case, picture, row.result, known):
            row.fail("the result is wrong")
    if not case.on_host:
        row.result = None
    return row


def print_line(name: str, size: str, cells: list[str], end: str) -> None:
    print(f"{name:<20} {size:<14}", *(f"{cell:>11}" for cell in cells), f" {end}", flush=True)


def print_row(row: Row, columns: list[str], peers: list[str], like: Row | None) -> None:
    times = row.milliseconds
    ours = times.get(columns[0])
    rivals = [(times[name], name) for name in peers if name in times]
    verdict = []
    if ours and rivals:
        verdict.append(f"{min(rivals)[0] / ours:.1f}x {min(rivals)[1]}")
    if ours and like and columns[0] in like.milliseconds:
        verdict.append(f"takes {ours / like.milliseconds[columns[0]]:.2f}x {like.case.name}")
    cells = [f"{times[name]:.3f}" if name in times else "-" for name in columns]
    size = "x".join(map(str, row.case.shape[::-1]))
    print_line(row.case.name, size, cells, "; ".join(verdict + row.notes))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="CASE", help="part of a case's name")
    parser.add_argument(
        "--device", action="append", help="may be repeated; the first has the ratios"
    )
    parser.add_argument(
        "--shrink", type=int, help=f"divide each side by this (1; CPU {CPU_SHRINK})"
    )
    parser.add_argument("--json", metavar="FILE", help="also write the times there")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    cases = [case for case in CASES if any(name in case.name for name in arguments.names or [""])]
    if not cases:
        return 0
    asked = arguments.device or [os.environ.get("PIXLANE_DEVICE") or "auto"]
    devices = [with_pixlane.id_of(name) for name in asked]
    if devices[0] == "cpu":
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    shrink = arguments.shrink or (CPU_SHRINK if devices[0] == "cpu" else 1)
    peers, lines = find_peers(devices[0])
    columns = [*devices, *peers, "copy"]
    print(f"Milliseconds on {with_pixlane.name_of(devices[0])}. {'; '.join(lines)}\n")
    print_line("case", "size", columns, "pixlane")
    rows: dict[str, Row] = {}
    start = time.perf_counter()
    cases = [case.shrunk(shrink) for case in cases]
    compile_side_by_side(cases, peers, with_pixlane.name_of(devices[0]))
    compiling = time.perf_counter() - start
    for case in cases:
        like = rows.get(case.like)
        rows[case.name] = race(case, devices, peers, like)
        print_row(rows[case.name], columns, list(peers), like)
    print(f"\nThe race took {time.perf_counter() - start:.0f} s, compiling {compiling:.0f} s.")
    if arguments.json:
        with open(arguments.json, "w") as file:
            json.dump({name: row.milliseconds for name, row in rows.items()}, file, indent=1)
    return any(row.has_failed for row in rows.values())


if __name__ == "__main__":
    sys.exit(main())
