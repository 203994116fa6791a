"""The library's pixel formats and enumerations, in NumPy's terms."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from . import _core
from ._errors import ArgumentError

Dtype: TypeAlias = np.dtype[Any]
Kind: TypeAlias = Literal["intensity", "mask", "labels"]
Matrix: TypeAlias = Literal["bt601", "bt709", "bt2020"]
Range: TypeAlias = Literal["limited", "full"]

DTYPES: dict[str, Dtype] = {
    "u8": np.dtype(np.uint8),
    "u16": np.dtype(np.uint16),
    "i16": np.dtype(np.int16),
    "u32": np.dtype(np.uint32),
    "i32": np.dtype(np.int32),
    "f32": np.dtype(np.float32),
}

# Each is in the order of the C enumeration.
KINDS: tuple[Kind, ...] = ("intensity", "mask", "labels")
MATRICES: tuple[Matrix | None, ...] = (None, "bt601", "bt709", "bt2020")
RANGES: tuple[Range | None, ...] = (None, "limited", "full")
INTENSITY, MASK, LABELS = range(3)
GRAY, RGB, YUV = range(3)


class Format(NamedTuple):
    number: int
    name: str
    model: int
    planes: int
    components: int
    dtype: Dtype
    is_plain: bool  # grey or RGB, perhaps with alpha, in the order that an array has them


FORMATS = {
    number: Format(number, name, model, planes, components, DTYPES[sample], is_plain)
    for number, name, model, planes, components, sample, is_plain in _core.list_formats()
}
PLAIN_FORMATS = {(one.components, one.dtype): one for one in FORMATS.values() if one.is_plain}
PLANAR_RGB = FORMATS[_core.parse_format("rgbp")[0]]


def array_dtype(format: int, kind: int) -> Dtype:
    """A mask of 0 and 1 is bool, since NumPy indexes and inverts uint8 as numbers."""
    dtype = FORMATS[format].dtype
    return np.dtype(bool) if kind == MASK and dtype.itemsize == 1 else dtype


def number_of(what: str, value: object, names: Sequence[object]) -> int:
    """The value's place in an enumeration."""
    if value in names:
        return names.index(value)
    words = [repr(name) for name in names if name is not None]
    raise ArgumentError(f"{what} is {', '.join(words[:-1])} or {words[-1]}, not {value!r}")
