"""The library's statuses as exceptions, and its warnings. The extension calls these by name."""

import errno
import os
import sys
import warnings
from types import FrameType
from typing import NoReturn


class Error(Exception):
    """Any failure of pixlane's. The message names the cause and, where there is one, the fix."""


class ArgumentError(Error, ValueError):
    """The call is wrong."""


class UnsupportedError(Error, ValueError):
    """The call is valid, but beyond a limit or left out of this build."""


class DataError(Error, ValueError):
    """An input is damaged, cut short or not what it claims."""


class FileError(Error, OSError):
    """The system could not read or write a file."""


class MissingFileError(FileError, FileNotFoundError):
    """There is no such file."""


# With its bases the other way round, Dask could not send it from a worker.
class OutOfMemoryError(MemoryError, Error):
    """Host or device memory ran out."""


class DeviceError(Error, RuntimeError):
    """The device is absent, or its driver refused."""


class DeviceLostError(DeviceError):
    """The device has stopped working, and its images are gone."""


_BY_STATUS: dict[int, type[Error]] = {
    3: ArgumentError,
    4: UnsupportedError,
    5: OutOfMemoryError,
    7: DeviceError,
    8: DeviceError,
    9: DeviceLostError,
    10: FileError,
    11: DataError,
}

# Fixes that the library words for the command or for C.
_IN_PYTHON = {
    "add --per-slice": "repeat it along z, as with numpy.broadcast_to",
    "choose one with --channel, or put convert:format=gray before it": (
        'take one with Image.channel(), or use convert(image, format="gray")'
    ),
    "project the stack, or take a slice with pxl_image_view()": "use project() or slice()",
    "with @c0, @c1 …, or use convert:format=gray": "with Image.channel(), or convert() it",
    "convert:type=u32": 'convert(image, type="u32")',
    "convert:type=f32": 'convert(image, type="f32")',
    "such as intensity=@input": "given as intensity=",
    "put 'label' first": "use label() first",
    "-f convert:matrix=": "convert() with matrix=",
    "--matrix ": "matrix=",
    "-f project": "project()",
    "pass --frames 1": "pass one frame",
    "compare: is is": "compare: is_ is",
    "--size WxH": "shape=",
    "--size": "shape=",
    "--format": "format=",
    "--stride": "stride=",
    "--no-clobber": "overwrite=False",
}


def _reworded(message: str) -> str:
    for theirs, ours in _IN_PYTHON.items():
        message = message.replace(theirs, ours)
    return message


def raise_for(status: int, message: str) -> NoReturn:
    error = _BY_STATUS.get(status, Error)
    if error is FileError and os.strerror(errno.ENOENT) in message:
        error = MissingFileError
    raise error(_reworded(message))


def warn_of(status: int, message: str) -> None:
    """Warns at the first caller outside this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith("pixlane."):
        frame, level = frame.f_back, level + 1
    warnings.warn(_reworded(message), RuntimeWarning, stacklevel=level)
