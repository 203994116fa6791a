"""SciPy and OpenCV in the filter race, on one core."""

from collections.abc import Callable, Iterator

import cv2
import numpy as np
import scipy
from filter_cases import Array, Case, Entry, compared_part, gaussian_weights
from scipy import ndimage

VERSION = f"SciPy {scipy.__version__}, OpenCV {cv2.__version__}"
Works = dict[str, list[Callable[[Array], object]]]


def entries(works: Works, case: Case, picture: Array) -> Iterator[Entry]:
    output = np.zeros(picture.shape, np.int32 if case.operation == "label" else picture.dtype)
    for work in works.get(case.operation, []):
        output.fill(0)
        yield Entry(
            lambda _, work=work: work(output),  # type: ignore[misc]
            lambda: None,
            lambda: compared_part(output),
        )


def with_scipy(case: Case, picture: Array) -> Iterator[Entry]:
    side, box = 2 * case.size + 1, np.ones((3,) * picture.ndim)
    works: Works = {
        "gaussian": [lambda b: ndimage.gaussian_filter(picture, case.size, 0, b, "nearest")],
        "median": [lambda b: ndimage.median_filter(picture, side, output=b, mode="nearest")],
        "maximum": [lambda b: ndimage.maximum_filter(picture, side, output=b, mode="nearest")],
        "label": [lambda b: ndimage.label(picture, box, b)],
    }
    yield from entries(works, case, picture)


def with_opencv(case: Case, picture: Array) -> Iterator[Entry]:
    """OpenCV has no filters for stacks, and no 16-bit median wider than 5."""
    cv2.setNumThreads(1)
    side, border = 2 * case.size + 1, {"borderType": cv2.BORDER_REPLICATE}
    weights = gaussian_weights(max(case.size, 1))
    taps = len(weights), len(weights)
    works: Works = {
        "gaussian": [
            lambda b: cv2.GaussianBlur(picture, taps, case.size, b, **border),
            lambda b: cv2.sepFilter2D(picture, -1, weights, weights, b, **border),
        ],
        "median": [lambda b: cv2.medianBlur(picture, side, b)] if side <= 5 else [],
        "maximum": [lambda b: cv2.dilate(picture, np.ones((side, side), np.uint8), b, **border)],
        "label": [lambda b: cv2.connectedComponents(picture, b, 8)],
    }
    yield from entries(works if picture.ndim == 2 else {}, case, picture)
