#!/usr/bin/env python3
"""Times whole commands, start-up and files included, beside cjpeg and vips on all cores.

command_race.py PIXLANE [FILTER]   The files go in TMPDIR, which needs 2 GB.
"""

import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

ROUNDS = 7
CORES = len(os.sched_getaffinity(0))
PHOTOGRAPHS, PHOTOGRAPH_SIZE = 48, (3000, 2000)
TIFF_SIDE = 8192


@dataclass(frozen=True)
class Race:
    name: str
    prepare: Callable[[], None]
    ours: str  # after `pixlane run`; it writes into ours/
    peer: str
    theirs: str  # writes into theirs/
    agree: Callable[[Path, Path], bool]


def mosaic() -> Image.Image:
    """5x5 of the Kodak photographs, or without them a fractal."""
    folder = Path(os.environ.get("PIXLANE_DATA", "."), "kodak")
    if not folder.is_dir():
        return Image.effect_mandelbrot((3840, 2560), (-1, 0, 0, 0.7), 200).convert("RGB")
    whole = Image.new("RGB", (3840, 2560))
    for nth in range(25):
        with Image.open(folder / f"{nth % 24 + 1}.png") as tile:
            lying = tile if tile.width > tile.height else tile.rotate(90, expand=True)
            whole.paste(lying, (nth % 5 * 768, nth // 5 * 512))
    return whole


def write_photographs(count: int) -> None:
    whole, (width, height) = mosaic(), PHOTOGRAPH_SIZE
    Path("in").mkdir()
    for nth in range(count):
        whole.crop((16 * nth, 8 * nth, 16 * nth + width, 8 * nth + height)).save(f"in/{nth}.ppm")


def write_tiff() -> None:
    grey = np.asarray(mosaic().convert("L"), np.uint16) * 257
    tifffile.imwrite("in.tif", np.tile(grey, (4, 3))[:TIFF_SIDE, :TIFF_SIDE])


def same_bytes(ours: Path, theirs: Path) -> bool:
    return ours.read_bytes() == theirs.read_bytes()


def look_alike(ours: Path, theirs: Path) -> bool:
    """Within 0.5% of the range on average: vips has a shorter kernel."""
    a, b = tifffile.imread(ours), tifffile.imread(theirs)
    return a.shape == b.shape and bool(np.abs(a - b.astype("f4")).mean() < 0.005 * 65535)


def races() -> list[Race]:
    def folder(name: str, count: int) -> Race:
        cjpeg = "cjpeg -quality 90 -outfile theirs/{}.jpg in/{}.ppm"
        each = f"seq 0 {count - 1} | xargs -P {CORES} -I {{}} {cjpeg}"
        theirs = each if count > 1 else cjpeg.format(0, 0)
        ours = "in/*.ppm -o 'ours/{name}.jpg'"
        return Race(name, lambda: write_photographs(count), ours, "cjpeg", theirs, same_bytes)

    return [
        folder("one-photograph", 1),
        folder("photographs", PHOTOGRAPHS),
        Race(
            "tiff-blur",
            write_tiff,
            "in.tif -f gaussian:2 -o ours/blurred.tif",
            "vips",
            "vips gaussblur in.tif theirs/blurred.tif 2",
            look_alike,
        ),
    ]


def time_line(line: str, folder: str) -> tuple[float, str]:
    """The seconds, and what the command said."""
    shutil.rmtree(folder, ignore_errors=True)
    Path(folder).mkdir()
    start = time.perf_counter()
    done = subprocess.run(line, shell=True, check=False, stderr=subprocess.PIPE, text=True)
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        sys.exit(f"{line}: {done.stderr}")
    return seconds, done.stderr


def run_race(race: Race, pixlane: Path) -> None:
    race.prepare()
    line = f"{shlex.quote(str(pixlane))} run {race.ours}"
    rounds = [
        (time_line(line, "ours"), time_line(race.theirs, "theirs")) for _ in range(ROUNDS + 1)
    ]
    ours, theirs = (statistics.median(each[side][0] for each in rounds[1:]) for side in (0, 1))
    names = sorted(os.listdir("ours"))
    if names != sorted(os.listdir("theirs")) or not all(
        race.agree(Path("ours", name), Path("theirs", name)) for name in names
    ):
        sys.exit(f"{race.name}: pixlane and {race.peer} give different results")
    device = rounds[-1][0][1].partition(" on ")[2].split()[0].rstrip(",;")
    print(
        f"{race.name:<15} {ours:7.3f} s on {device:<9} {race.peer:<7}{theirs:7.3f} s"
        f" {theirs / ours:6.2f}x",
        flush=True,
    )


def main(pixlane: str, wanted: str = "") -> None:
    program = Path(pixlane).resolve()
    for race in races():
        if wanted not in f"command {race.name}":
            continue
        if not shutil.which(race.peer):
            print(f"{race.name:<15} skipped, since there is no {race.peer}")
            continue
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            run_race(race, program)


if __name__ == "__main__":
    main(*sys.argv[1:])
