"""CuPy's ndimage and NVIDIA's NPP in the filter race. CuPy holds the memory of both."""

import ctypes
import functools
from collections.abc import Callable, Iterator
from ctypes import byref, c_int, c_size_t, c_uint, c_void_p
from typing import Any

import cupy
import numpy as np
from cupyx.scipy import ndimage
from filter_cases import (
    DTYPES,
    Array,
    Case,
    Entry,
    compared_part,
    copy_count,
    gaussian_weights,
    make_picture,
)

Work = Callable[[Any, Any], object]
REPLICATE = 2
VERSION = f"CuPy {cupy.__version__}"


def entries(works: list[Work], case: Case, picture: Array, margin: int = 0) -> Iterator[Entry]:
    if not works:
        return
    padded = np.pad(picture, margin, "edge") if margin else picture
    inputs = [cupy.asarray(padded) for _ in range(copy_count(picture))]
    dtype = cupy.int32 if case.operation == "label" else picture.dtype
    outputs = [cupy.empty(picture.shape, dtype) for _ in inputs]
    on_host = picture.copy() if case.on_host else None

    def run(work: Work, turn: int) -> None:
        source, result = inputs[turn % len(inputs)], outputs[turn % len(inputs)]
        if case.on_host:
            source.set(picture)
        work(source, result)
        if case.on_host:
            result.get(out=on_host)

    for work in works:
        outputs[0].fill(0)
        wait = cupy.cuda.Device().synchronize
        yield Entry(functools.partial(run, work), wait, lambda: compared_part(outputs[0]).get())


def with_cupy(case: Case, picture: Array) -> Iterator[Entry]:
    side, box = 2 * case.size + 1, [[[1] * 3] * 3] * 3 if picture.ndim == 3 else [[1] * 3] * 3
    works: dict[str, Work] = {
        "gaussian": lambda a, b: ndimage.gaussian_filter(a, case.size, output=b, mode="nearest"),
        "median": lambda a, b: ndimage.median_filter(a, side, output=b, mode="nearest"),
        "maximum": lambda a, b: ndimage.maximum_filter(a, side, output=b, mode="nearest"),
        "label": lambda a, b: ndimage.label(a, box, output=b),
    }
    yield from entries([works[case.operation]] if case.operation in works else [], case, picture)
    cupy.get_default_memory_pool().free_all_blocks()


def compile_for(case: Case) -> None:
    """Its kernels do not depend on the size, and it compiles them without holding Python's lock."""
    shape = (64,) * len(case.shape)
    for entry in with_cupy(case, np.zeros(shape, DTYPES[case.picture])):
        entry.run(0)


def compile_for_picture(name: str, dimensions: int) -> None:
    make_picture(name, (64,) * dimensions, 0)


class Pair(ctypes.Structure):
    _fields_ = (("x", c_int), ("y", c_int))


class Context(ctypes.Structure):
    _fields_ = (
        ("stream", c_void_p),
        ("device", c_int),
        ("multiprocessors", c_int),
        ("threads_per_multiprocessor", c_int),
        ("threads_per_block", c_int),
        ("shared_bytes", c_size_t),
        ("major", c_int),
        ("minor", c_int),
        ("stream_flags", c_uint),
        ("reserved", c_int),
    )


@functools.cache
def open_npp() -> tuple[ctypes.CDLL, Context]:
    from cuda.pathfinder import load_nvidia_dynamic_lib

    device = cupy.cuda.Device()
    limits = ["MultiProcessorCount", "MaxThreadsPerMultiProcessor", "MaxThreadsPerBlock"]
    numbers = [device.attributes[name] for name in [*limits, "MaxSharedMemoryPerBlock"]]
    context = Context(None, device.id, *numbers, *divmod(int(device.compute_capability), 10))
    return ctypes.CDLL(load_nvidia_dynamic_lib("nppif").abs_path), context


def npp(name: str, *arguments: Any) -> None:
    library, context = open_npp()
    plain = [c_void_p(a.data.ptr) if isinstance(a, cupy.ndarray) else a for a in arguments]
    status = getattr(library, f"nppiFilter{name}_C1R_Ctx")(*plain, context)
    if status < 0:
        raise RuntimeError(f"nppiFilter{name} gave {status}")


def bordered(name: str, source: Any, result: Any, *rest: Any) -> None:
    size, pitch = Pair(*source.shape[::-1]), source.strides[0]
    npp(name, source, pitch, size, Pair(0, 0), result, pitch, size, *rest, REPLICATE)


def npp_gaussians(sigma: int, between: Any) -> list[Work]:
    weights = cupy.asarray(gaussian_weights(sigma))
    taps = len(weights)

    def in_two_calls(source: Any, result: Any) -> None:
        bordered("RowBorder_32f", source, between, weights, taps, taps // 2)
        bordered("ColumnBorder_32f", between, result, weights, taps, taps // 2)

    return [in_two_calls, lambda a, b: bordered("GaussAdvancedBorder_32f", a, b, taps, weights)]


def npp_maxima(radius: int, between: Any) -> list[Work]:
    side = 2 * radius + 1

    def in_two_calls(source: Any, result: Any) -> None:
        bordered("MaxBorder_16u", source, between, Pair(side, 1), Pair(radius, 0))
        bordered("MaxBorder_16u", between, result, Pair(1, side), Pair(0, radius))

    window = Pair(side, side), Pair(radius, radius)
    return [in_two_calls, lambda a, b: bordered("MaxBorder_16u", a, b, *window)]


def npp_medians(case: Case, picture: Array) -> Iterator[Entry]:
    """With NPP's own border, and with one that was added off the clock."""
    radius, size = case.size, Pair(*picture.shape[::-1])
    mask, anchor = Pair(2 * radius + 1, 2 * radius + 1), Pair(radius, radius)
    needs = c_uint(), c_uint()
    npp("MedianGetBufferSize_16u", size, mask, byref(needs[0]))
    npp("MedianBorderGetBufferSize_16u", size, mask, byref(needs[1]), REPLICATE)
    scratch = cupy.empty(max(needs[0].value, needs[1].value, 1), cupy.uint8)

    def own(source: Any, result: Any) -> None:
        bordered("MedianBorder_16u", source, result, mask, anchor, scratch)

    def padded(source: Any, result: Any) -> None:
        images = source[radius:, radius:], source.strides[0], result, result.strides[0]
        npp("Median_16u", *images, size, mask, anchor, scratch)

    yield from entries([own], case, picture)
    yield from entries([padded], case, picture, margin=radius)


def with_npp(case: Case, picture: Array) -> Iterator[Entry]:
    """NPP has no filters for stacks."""
    separable = {"gaussian": npp_gaussians, "maximum": npp_maxima}.get(case.operation)
    if picture.ndim == 2 and separable:
        between = cupy.empty(picture.shape, picture.dtype)
        yield from entries(separable(case.size, between), case, picture)
    elif picture.ndim == 2 and case.operation == "median":
        yield from npp_medians(case, picture)
