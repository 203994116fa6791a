#!/usr/bin/env python3
"""Blurs a stack of 0.5 GB and one of 5 GB from file to file, under --memory 256M.

big_stack.py PIXLANE DEVICE...   The files go in TMPDIR, which needs 11 GB.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import tifffile
from scipy import ndimage

SIDE = 2048
DEPTHS = (60, 600)
SIGMA, HALO = 2, 8


def write_stack(path: Path, depth: int) -> None:
    """A slice at a time: a child's peak starts from what its parent holds."""
    noise = np.random.default_rng(0).integers(0, 4096, SIDE * SIDE + depth, np.uint16)
    slices = (noise[z : z + SIDE * SIDE].reshape(SIDE, SIDE) for z in range(depth))
    tifffile.imwrite(path, slices, shape=(depth, SIDE, SIDE), dtype=np.uint16, bigtiff=True)


def is_blurred(source: Path, result: Path) -> bool:
    """Compares the last corner with SciPy's."""
    corner = np.s_[-3 * HALO :, -64:, -64:]
    pixels = tifffile.memmap(source, mode="r")[corner].astype(np.float32)
    expected = ndimage.gaussian_filter(pixels, SIGMA, mode="nearest")
    difference = tifffile.memmap(result, mode="r")[corner] - expected
    return bool(np.abs(difference[HALO:, HALO:, HALO:]).max() < 0.51)


def blur(command: str, device: str, source: Path, result: Path) -> tuple[float, float]:
    """The seconds, and the peak of resident megabytes."""
    options = ["-f", f"gaussian:{SIGMA}", "--memory", "256M", "--device", device, "--quiet"]
    start = time.perf_counter()
    child = subprocess.Popen([command, "run", str(source), *options, "-o", str(result)])
    _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - start
    if status != 0 or not is_blurred(source, result):
        sys.exit(f"the blur of {source.name} on {device} failed, or is wrong")
    result.unlink()
    return seconds, usage.ru_maxrss * 1024 / 1e6


def main(command: str, *devices: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for depth in DEPTHS:
            source = Path(folder, f"{depth}.tif")
            write_stack(source, depth)
            for device in devices:
                seconds, peak = blur(command, device, source, Path(folder, "blurred.tif"))
                size = source.stat().st_size / 1e9
                print(f"{size:.1f} GB on {device}: {seconds:.1f} s, {peak:.0f} MB resident at most")


if __name__ == "__main__":
    main(*sys.argv[1:])
