"""Which device a task uses.

Each thread that runs tasks takes the host's lowest free seat, and seats go round the GPUs. A seat
is a lock on a file, so no scheduler is asked, and a worker that dies leaves its seats to the next.
"""

import fcntl
import functools
import itertools
import os
import tempfile
import threading
import zlib
from typing import IO, NamedTuple

from .._devices import Device, DeviceInfo, DeviceLike, devices, resolve
from .._errors import DeviceError, warn_of

_thread = threading.local()


def gpus_among(listed: list[DeviceInfo]) -> list[str]:
    """Those like the best, which leaves out slow ones and another back end's view of any."""
    best = listed[0]
    alike = (each for each in listed if (each.backend, each.type) == (best.backend, best.type))
    return [each.id for each in alike if each.type != "cpu" and not each.same_as]


def _take_seat() -> tuple[int, IO[bytes] | None]:
    """The seat is held while the file is open. Workers that see other GPUs have other seats."""
    seen = zlib.crc32(os.fsencode(os.environ.get("CUDA_VISIBLE_DEVICES", "")))
    for seat in itertools.count():
        try:
            path = f"{tempfile.gettempdir()}/pixlane-{os.getuid()}-{seen:x}-{seat}.lock"
            file = os.fdopen(os.open(path, os.O_CREAT | os.O_RDWR | os.O_NOFOLLOW, 0o600), "rb")
        except OSError:
            break
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return seat, file
        except OSError as error:
            file.close()
            if not isinstance(error, BlockingIOError):
                break
    return threading.get_native_id(), None


def _own_gpu() -> str | None:
    """None leaves the choice to PIXLANE_DEVICE, or to "auto"."""
    if (os.environ.get("PIXLANE_DEVICE") or "auto").lower() != "auto":
        return None
    if getattr(_thread, "process", None) != os.getpid():
        gpus = gpus_among(devices())
        seat, _thread.lock = _take_seat() if len(gpus) > 1 else (0, None)
        _thread.gpu = gpus[seat % len(gpus)] if len(gpus) > 1 else None
        _thread.process = os.getpid()
    gpu: str | None = _thread.gpu
    return gpu


@functools.lru_cache(maxsize=16)
def _limited(name: str | None, memory_limit: int, process: int) -> Device:
    return Device(name, memory_limit)


class Choice(NamedTuple):
    """A `device=` as it travels: a Device would be opened by the scheduler, which may have none."""

    name: str | None = None
    memory_limit: int | None = None

    def open(self) -> Device:
        if self.memory_limit:
            return _limited(self.name, self.memory_limit, os.getpid())
        if self.name is not None or (gpu := _own_gpu()) is None:
            return resolve(self.name)
        try:
            return resolve(gpu)
        except DeviceError as error:
            _thread.gpu = None
            warn_of(0, f"this worker takes another device: {error}")
            return resolve(None)


def choice_of(device: DeviceLike) -> Choice:
    if device is None or isinstance(device, str):
        return Choice(device)
    if isinstance(device, DeviceInfo):
        return Choice(device.id)
    opened = resolve(device)
    return Choice(opened.id, opened._limit)
