"""pyclesperanto in the filter race, on OpenCL, which is its default."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyclesperanto as cle
from filter_cases import DTYPES, Array, Case, Entry, compared_part, copy_count

VERSION = f"pyclesperanto {cle.__version__}"


# It has no radial reslice, so this stands in for CLIJ's.
RADIAL_RESLICE = """
float sample(global const float *slice, int width, int height, int x, int y)
{
    return x >= 0 && x < width && y >= 0 && y < height ? slice[y * width + x] : 0;
}

kernel void reslice(global const float *from, global float *to, int width, int height)
{
    const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    const float angle = 2 * M_PI_F * z / get_global_size(2);
    const float2 at = (float2)(width / 2, height / 2) + x * (float2)(sin(angle), cos(angle));
    const float2 part = at - floor(at);
    const int left = floor(at.x), top = floor(at.y);
    global const float *slice = from + y * width * height;
    to[(z * get_global_size(1) + y) * get_global_size(0) + x] =
        mix(mix(sample(slice, width, height, left, top),
                sample(slice, width, height, left + 1, top), part.x),
            mix(sample(slice, width, height, left, top + 1),
                sample(slice, width, height, left + 1, top + 1), part.x), part.y);
}
"""


def choose_device(name: str) -> None:
    if name not in cle.list_available_devices():
        raise RuntimeError(f"OpenCL has no {name}")
    cle.select_device(name)
    cle.wait_for_kernel_to_finish(False)


def workflow(case: Case, picture: Array, wait: Callable[[], object]) -> Entry:
    """Every image is allocated beforehand, as CLIJ's authors advise."""
    source = cle.push(picture)
    sharp, positive = (cle.create(picture.shape, np.float32) for _ in range(2))
    slices, rows, columns = picture.shape
    height, depth, width = 2 * slices, (rows + 1) // 2, (columns + 1) // 2
    reach = int(math.hypot(width // 2, height // 2))
    scaled = cle.create((height, depth, width), np.float32)
    turned = cle.create((depth, height, width), np.float32)
    rays = cle.create((case.size, depth, reach), np.float32)
    projection = cle.create((case.size, depth), np.float32)
    spots = cle.create((case.size, depth), np.uint8)
    arguments = {"from": turned, "to": rays, "width": width, "height": height}

    def run(_: int) -> None:
        cle.difference_of_gaussian(source, sharp, 3, 3, 0, 6, 6, 0)
        cle.maximum_image_and_scalar(sharp, positive, 0)
        cle.scale(positive, scaled, 0.5, 0.5, 2, centered=False, interpolate=True)
        cle.transpose_yz(scaled, turned)
        cle.native_execute(None, RADIAL_RESLICE, "reslice", rays.shape, parameters=arguments)
        cle.maximum_x_projection(rays, projection)
        cle.detect_maxima(projection, spots, 3, 3, 0)

    return Entry(run, wait, spots.get)


def with_clesperanto(case: Case, picture: Array) -> Iterator[Entry]:
    # Its queue is in order, so reading this waits for all that went before.
    marker = cle.push(np.zeros(1, np.float32))
    if case.operation == "workflow":
        yield workflow(case, picture, marker.get)
        return
    axes = case.size, case.size, case.size if picture.ndim == 3 else 0
    works: dict[str, Callable[[Any, Any], object]] = {
        "gaussian": lambda a, b: cle.gaussian_blur(a, b, *axes),
        "median": lambda a, b: cle.median(a, b, *axes),
        "maximum": lambda a, b: cle.maximum_filter(a, b, *axes),
        "label": lambda a, b: cle.connected_component_labeling(a, b, "box"),
        "voronoi-otsu": lambda a, b: cle.voronoi_otsu_labeling(a, b, case.size, case.size),
    }
    work = works[case.operation]
    dtype = np.uint32 if case.operation in ("label", "voronoi-otsu") else picture.dtype.type
    inputs = [cle.push(picture) for _ in range(copy_count(picture))]
    outputs = [cle.create(picture.shape, dtype) for _ in inputs]

    def run(turn: int) -> None:
        source, result = inputs[turn % len(inputs)], outputs[turn % len(inputs)]
        if case.on_host:
            source.set(picture)
        work(source, result)
        if case.on_host:
            result.get()

    yield Entry(run, marker.get, lambda: np.asarray(compared_part(outputs[0])))


def compile_for(device: str, case: Case) -> None:
    """In a process of its own. Its kernels hold the image's size, and it keeps them on disk."""
    choose_device(device)
    picture = np.zeros(case.shape, DTYPES[case.picture])
    picture[tuple(side // 2 for side in case.shape)] = 1
    for entry in with_clesperanto(case, picture):
        entry.run(0)
        entry.wait()
