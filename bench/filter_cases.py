"""The cases of the filter race, their pictures, and what a contender must provide."""

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]

IMAGE, STACK = (8192, 8192), (256, 1024, 1024)
DTYPES = {"f32": np.float32, "spots": np.float32, "u16": np.uint16, "mask": np.uint8}
ENOUGH_BYTES = 200_000_000
COMPARED_SLICES, COMPARED_ROWS = 8, 1024


@dataclass(frozen=True)
class Case:
    name: str
    operation: str
    size: int  # a sigma, a radius, or a number of labels or of angles
    picture: str
    shape: Shape
    on_host: bool = False
    parts: int = 0  # the memory limit is the image's bytes over this
    like: str = ""  # a case that this one is timed against, in place of peers
    pitch: int = 0  # of pixlane's images on the device

    def shrunk(self, factor: int) -> "Case":
        size = max(self.size // factor**2, 10) if self.operation == "measure" else self.size
        return replace(self, size=size, shape=tuple(max(s // factor, 8) for s in self.shape))


CASES = [
    Case("gaussian-2", "gaussian", 2, "f32", IMAGE),
    Case("gaussian-8", "gaussian", 8, "f32", IMAGE),
    Case("host-to-host", "gaussian", 2, "f32", IMAGE, on_host=True),
    Case("host-to-host-eighth", "gaussian", 2, "f32", IMAGE, True, 8, like="host-to-host"),
    Case("median-3", "median", 1, "u16", IMAGE),
    Case("median-7", "median", 3, "u16", IMAGE),
    Case("maximum-31", "maximum", 15, "u16", IMAGE),
    Case("label", "label", 0, "mask", IMAGE),
    Case("label-specks", "label", 0, "specks", IMAGE),
    Case("label-spiral", "label", 0, "spiral", IMAGE, like="label-specks"),
    Case("measure-10", "measure", 10, "squares", IMAGE, like="measure-10"),
    Case("measure-million", "measure", 1 << 20, "squares", IMAGE, like="measure-10"),
    Case("measure-10-host", "measure", 10, "squares", IMAGE, True, like="measure-10-host"),
    Case(
        "measure-million-host", "measure", 1 << 20, "squares", IMAGE, True, like="measure-10-host"
    ),
    Case("voronoi-otsu", "voronoi-otsu", 2, "spots", (4096, 4096)),
    Case("gaussian-2-3d", "gaussian", 2, "f32", STACK),
    Case("gaussian-8-3d", "gaussian", 8, "f32", STACK),
    Case("median-3-3d", "median", 1, "u16", STACK),
    Case("maximum-31-3d", "maximum", 15, "u16", STACK),
    Case("label-3d", "label", 0, "mask", STACK),
    Case("voronoi-otsu-3d", "voronoi-otsu", 2, "spots", (128, 512, 512)),
    Case("clij-workflow", "workflow", 360, "spots", (121, 1024, 400)),
]


@dataclass
class Entry:
    """One way of doing a case."""

    run: Callable[[int], object]  # queues the work on the nth copy of the picture
    wait: Callable[[], object]
    result: Callable[[], Any]  # of the latest run; its compared_part() is enough


Contender = Callable[[Case, Array], Iterator[Entry]]


def copy_count(picture: Array) -> int:
    """How many copies take turns, so that none sits in a cache."""
    return min(math.ceil(ENOUGH_BYTES / picture.nbytes), 4)


def compared_part(array: Any) -> Any:
    """The last slices or rows. Fetching and comparing all would take longer than the race."""
    count = COMPARED_SLICES if len(array.shape) == 3 else COMPARED_ROWS
    return array[max(array.shape[0] - count, 0) :]


def gaussian_weights(sigma: int) -> Array:
    weights = np.exp(-0.5 * (np.arange(-4 * sigma, 4 * sigma + 1) / sigma) ** 2)
    return np.asarray(weights / weights.sum(), np.float32)


@functools.cache
def array_modules() -> tuple[Any, Any]:
    """NumPy and ndimage, from CuPy if it works here."""
    try:
        import cupy
        from cupyx.scipy import ndimage

        cupy.cuda.runtime.getDeviceCount()
    except (ImportError, RuntimeError):
        from scipy import ndimage

        return np, ndimage
    return cupy, ndimage


def spiral(shape: Shape) -> Array:
    """A line one pixel wide, with gaps as wide, from a corner to the middle."""
    mask = np.zeros(shape, np.uint8)
    for ring in range(0, min(shape) // 2 - 2, 2):
        bottom, right = shape[0] - 1 - ring, shape[1] - 1 - ring
        mask[ring, max(ring - 2, 0) : right + 1] = mask[ring:bottom, right] = 1
        mask[bottom, ring : right + 1] = mask[ring + 2 : bottom, ring] = 1
    return mask


def squares(shape: Shape, count: int) -> Array:
    """`count` labels that tile the image."""
    down = next(n for n in range(math.isqrt(count), 0, -1) if count % n == 0)
    across = count // down
    rows = (np.arange(shape[0]) * down // shape[0]).astype(np.uint32)
    columns = (np.arange(shape[1]) * across // shape[1]).astype(np.uint32)
    return rows[:, None] * np.uint32(across) + (columns + np.uint32(1))


@functools.lru_cache(maxsize=2)
def make_picture(name: str, shape: Shape, count: int) -> Array:
    if name == "spiral":
        return spiral(shape)
    if name == "squares":
        return squares(shape, count)
    xp, ndimage = array_modules()
    picture = xp.random.default_rng(1).random(shape, dtype=np.float32)
    if name == "u16":
        picture = (picture * 65535).astype(np.uint16)
    if name == "specks":
        picture = (picture > 0.5).view(np.uint8)
    if name in ("spots", "mask"):
        picture = ndimage.gaussian_filter(picture, 3)
    if name == "mask":
        sample = compared_part(picture[: shape[0] // 2])
        sample = sample if xp is np else sample.get()
        picture = (picture > float(sample.mean() + sample.std())).view(np.uint8)
    return np.asarray(picture if xp is np else picture.get())


def unmatched_share(ours: Array, theirs: Array) -> float:
    """The share of pixels outside the best match of each object, whatever its number."""
    # Runs of equal pairs are far fewer than pixels.
    pairs = ours.ravel().astype(np.uint64) << np.uint64(32) | theirs.ravel().astype(np.uint64)
    starts = np.flatnonzero(np.r_[True, pairs[1:] != pairs[:-1]])
    kinds, which = np.unique(pairs[starts], return_inverse=True)
    counts = np.bincount(which, np.diff(starts, append=pairs.size))
    matched = []
    for side in (kinds >> np.uint64(32), kinds & np.uint64(0xFFFFFFFF)):
        objects, owner = np.unique(side, return_inverse=True)
        best = np.zeros(len(objects))
        np.maximum.at(best, owner, counts)
        matched.append(best.sum())
    return float(1 - min(matched) / pairs.size)


def share_near(spots: Array, others: Array) -> float:
    from scipy import ndimage

    return float(ndimage.maximum_filter(others, 5)[spots > 0].mean())


def agree(case: Case, ours: Any, theirs: Any) -> bool:
    if case.operation == "measure":
        return list(ours) == list(theirs) and all(np.array_equal(ours[c], theirs[c]) for c in ours)
    if ours.shape != theirs.shape:
        return False
    if case.operation == "label":
        return np.array_equal(ours, theirs) or unmatched_share(ours, theirs) == 0
    if case.operation == "voronoi-otsu":
        # Maxima at the image's edges and ties between labels are settled differently.
        return unmatched_share(ours, theirs) < 0.02
    if case.operation == "workflow":
        # clesperanto shrinks without anti-aliasing, which moves spots a little.
        return min(share_near(ours, theirs), share_near(theirs, ours)) > 0.8
    if case.operation == "gaussian":
        # Each of three passes rounds up to 65 sums of numbers below 1.
        return bool(np.abs(ours - theirs).max() < 3 * 65 * 2**-24)
    return np.array_equal(ours, theirs)
