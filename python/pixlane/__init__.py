"""Image processing and JPEG on a GPU, with the same bytes on every device.

    labels = pixlane.voronoi_otsu(pixlane.imread("cells.tif"), spot_sigma=5)
    table = pandas.DataFrame(pixlane.measure(labels))

Every step of the command is a function here, which takes arrays from NumPy, PyTorch or CuPy and
gives an Image. pixlane.dask has the same functions for Dask arrays.
"""

from . import _core, _operations
from ._apply import apply
from ._devices import Device, DeviceInfo, DeviceLike, devices, release_memory
from ._errors import (
    ArgumentError,
    DataError,
    DeviceError,
    DeviceLostError,
    Error,
    FileError,
    MissingFileError,
    OutOfMemoryError,
    UnsupportedError,
)
from ._files import Frame, Frames, frames, imread, imwrite
from ._formats import Kind
from ._image import Image, ImageLike
from ._jpeg import encode_jpeg
from ._operations import *  # noqa: F403
from ._pipelines import Table

__version__ = _core.VERSION

__all__ = [
    "ArgumentError",
    "DataError",
    "Device",
    "DeviceError",
    "DeviceInfo",
    "DeviceLostError",
    "Error",
    "FileError",
    "Frame",
    "Frames",
    "Image",
    "MissingFileError",
    "OutOfMemoryError",
    "UnsupportedError",
    "apply",
    "devices",
    "encode_jpeg",
    "frames",
    "imread",
    "imwrite",
    "release_memory",
]
for _name in __all__:
    globals()[_name].__module__ = __name__
__all__ += ["DeviceLike", "ImageLike", "Kind", "Table"]  # for annotations
__all__ += _operations.__all__
