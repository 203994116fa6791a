#!/usr/bin/env python3
"""Times filters over a range of radii and types, on odd sizes, to show where one falls off a cliff.

radii.py DEVICE [SHRINK]   It prints a table of milliseconds. SHRINK divides each side. Rows are
padded to a multiple of 16 samples, except in the series that says otherwise.
"""

import functools
import sys

import numpy as np
import with_pixlane
from filter_cases import Array, Case, Shape, copy_count
from filter_peers import time_entry

IMAGE: Shape = (8189, 8191)
STACK: Shape = (251, 999, 1001)
TYPES = {"u8": np.uint8, "u16": np.uint16, "f32": np.float32}
UNPADDED: Shape = (8190, 8191)
NAMES = {IMAGE: "", STACK: ", stack", UNPADDED: ", rows not padded"}
SERIES = [
    ("gaussian:{}", IMAGE, (0.5, 1, 3, 6, 12, 32)),
    ("gaussian:{}", UNPADDED, (0.5, 1, 3, 6, 12, 32)),
    ("median:{}", IMAGE, (1, 2, 3, 4, 7, 15)),
    ("maximum:{}", IMAGE, (1, 3, 14, 16, 40, 200)),
    ("maximum:{},shape=sphere", IMAGE, (1, 2, 5, 10, 15, 30)),
    ("mean:{}", IMAGE, (2, 8, 24, 50, 200, 1000)),
    ("gaussian:{}", STACK, (0.5, 1, 3, 6, 12, 32)),
    ("maximum:{}", STACK, (1, 3, 14, 16, 40, 100)),
    ("median:{}", STACK, (1, 2, 3)),
]


@functools.lru_cache(maxsize=len(TYPES))
def noise(name: str, shape: Shape) -> Array:
    rng = np.random.default_rng(1)
    if name == "f32":
        return rng.random(shape, np.float32)
    size = int(np.prod(shape)) * np.dtype(TYPES[name]).itemsize
    words = rng.integers(0, 2**64, size // 8 + 1, np.uint64)
    return words.view(np.uint8)[:size].view(TYPES[name]).reshape(shape)


def main(device: str, shrink: str = "1") -> None:
    print(f"Milliseconds on {with_pixlane.name_of(device)}, by radius or sigma.\n")
    for step, full, sizes in SERIES:
        shape = tuple(max(side // int(shrink), 2) for side in full)
        title = f"`{step.replace(':{}', '').replace(',', ':')}`{NAMES[full]}"
        print(f"| {title} | " + " | ".join(f"**{size}**" for size in sizes) + " |")
        for name in TYPES:
            picture = noise(name, shape)
            pitch = 0 if full == UNPADDED else -(-shape[-1] // 16) * 16 * picture.itemsize
            case = Case(title, "", 0, name, shape, pitch=pitch)
            run = with_pixlane.entries_for(device, case, picture, [[step.format(s)] for s in sizes])
            times = [time_entry(entry, copy_count(picture)) for entry in run]
            print(f"| {name} | " + " | ".join(f"{t:#.3g}".rstrip(".") for t in times) + " |")


if __name__ == "__main__":
    main(*sys.argv[1:])
