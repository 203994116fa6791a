"""Finding and opening devices, and what each keeps between calls."""

import itertools
import operator
import os
import re
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, Literal, SupportsIndex, TypeAlias, TypeVar

from . import _core
from ._errors import ArgumentError, DeviceError, DeviceLostError, OutOfMemoryError, warn_of

_MOST_KEPT = 128
_MOST_KEPT_HOST_BYTES = 1 << 30
_TYPES: tuple[Literal["cpu", "integrated gpu", "discrete gpu"], ...] = (
    "cpu",
    "integrated gpu",
    "discrete gpu",
)

Result = TypeVar("Result")
Tool = TypeVar("Tool")


@dataclass(frozen=True)
class DeviceInfo:
    """A device as devices() lists it. `same_as` is the id under which it came earlier, if any."""

    id: str
    backend: str
    name: str
    driver: str
    type: Literal["cpu", "integrated gpu", "discrete gpu"]
    compute_units: int
    memory_bytes: int
    same_as: str


def _info_of(fields: tuple[str, str, str, str, int, int, int, str]) -> DeviceInfo:
    return DeviceInfo(*fields[:4], _TYPES[fields[4]], *fields[5:])


class _Process:
    """What a fork's child must not take over."""

    def __init__(self, parent: "_Process | None" = None) -> None:
        self.lock = threading.Lock()
        self.opened: dict[str | None, Device] = {}
        # A driver that was started before a fork fails or hangs after it.
        self.has_dead_drivers: bool = parent is not None and parent.has_started_drivers
        self.has_started_drivers: bool = self.has_dead_drivers
        self.has_seen_gpu: bool = parent is not None and parent.has_seen_gpu


_process = _Process()


def _begin_child() -> None:
    global _process
    _process = _Process(_process)


os.register_at_fork(after_in_child=_begin_child)

_AFTER_FORK = (
    "a GPU's driver does not work in the child of a fork, and the parent had started it; use "
    "multiprocessing's \"spawn\" method, or fork before pixlane's first use"
)


def _name_to_open(name: str | None) -> str:
    name = name or os.environ.get("PIXLANE_DEVICE") or "auto"
    if name.lower() == "cpu":
        return name
    if not _process.has_dead_drivers:
        _process.has_started_drivers = True
        return name
    if name.lower() != "auto":
        raise DeviceError(f"cannot open {name}: {_AFTER_FORK}")
    if _process.has_seen_gpu:
        warn_of(0, f"this process works on the CPU, with the same results: {_AFTER_FORK}")
    return "cpu"


def _bytes_of(size: SupportsIndex | str) -> int:
    if isinstance(size, str):
        match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMGT]?)(?:I?B)?", size.upper())
        count = int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " ")) if match else 0
    else:
        count = operator.index(size)
    if not 0 < count < 1 << 63:
        raise ArgumentError(f'memory_limit is a number of bytes or such as "512M", not {size!r}')
    return count


class Device:
    """An opened device, for `device=`. A name serves as well, unless you want a memory limit.

    `name` is "auto", "cpu", "cuda", "cuda:N", "opencl", "opencl:N" or part of a device's name; by
    default PIXLANE_DEVICE, or else "auto". Work is cut into tiles that fit `memory_limit`.
    """

    def __init__(
        self, name: str | None = None, memory_limit: SupportsIndex | str | None = None
    ) -> None:
        self._limit = None if memory_limit is None else _bytes_of(memory_limit)
        self._handle, info = _core.open_device(_name_to_open(name), self._limit or 0)
        self.info = _info_of(info)
        self.id = self.info.id
        self._is_cuda = self.info.backend == "cuda"
        self._process = _process
        _process.has_seen_gpu |= self.info.type != "cpu"
        # Pipelines, encoders and spare images, with the least recently used first.
        self._kept: OrderedDict[Hashable, Any] = OrderedDict()
        self._plans: dict[Hashable, Any] = {}  # for _repeats.py
        self._image_bytes = 0  # of those in use
        self._most_kept_bytes = _core.device_usage(self._handle)[0] // 4
        if self.info.type == "cpu":
            self._most_kept_bytes = min(self._most_kept_bytes, _MOST_KEPT_HOST_BYTES)

    def __repr__(self) -> str:
        return f"<pixlane.Device {self.id}: {self.info.name}>"

    def __reduce__(self) -> tuple[Callable[..., "Device"], tuple[Any, ...]]:
        return (Device, (self.id, self._limit)) if self._limit else (resolve, (self.id,))

    @property
    def used_bytes(self) -> int:
        """The device memory that pixlane holds, in images and for later calls."""
        return _core.device_usage(self._handle)[1]

    def release_memory(self) -> None:
        """Frees what is kept for later calls."""
        # Not clear(): freeing lets other threads in, which that does not survive.
        while self._drop_oldest():
            pass

    def _drop_oldest(self) -> bool:
        try:
            self._kept.popitem(last=False)
        except KeyError:
            return False
        return True

    def _keep(self, key: Hashable, value: object) -> None:
        if self._process is not _process:
            return
        kept = self._kept
        kept[key] = value
        del value
        most = self._most_kept_bytes + self._image_bytes
        while kept and (_core.device_usage(self._handle)[1] > most or len(kept) > _MOST_KEPT):
            self._drop_oldest()

    def _work(
        self,
        name: Hashable,
        make: Callable[["Device", Any], Tool],
        use: Callable[..., Result],
        *arguments: object,
    ) -> Result:
        """Calls use(tool, *arguments), where make(self, name) gives the tool, once per thread."""
        key = (name, threading.get_ident())
        tool = self._kept.pop(key, None) or make(self, name)
        try:
            try:
                return use(tool, *arguments)
            except OutOfMemoryError:
                if not self._kept:
                    raise
            self.release_memory()
            return use(tool, *arguments)
        except DeviceLostError:
            _forget(self)
            raise
        finally:
            self._keep(key, tool)


DeviceLike: TypeAlias = Device | DeviceInfo | str | None


def _forget(lost: Device) -> None:
    with _process.lock:
        _process.opened = {name: one for name, one in _process.opened.items() if one is not lost}


def resolve(device: DeviceLike) -> Device:
    """Names of one device share one Device, and so its memory limit."""
    if isinstance(device, Device):
        return device
    name = device if device is None or isinstance(device, str) else _id_of(device)
    found = _process.opened.get(name)
    if found is None:
        with _process.lock:
            opened = _process.opened
            found = opened.get(name) or Device(name)
            found = opened[name] = opened.setdefault(found.id, found)
    return found


def _id_of(device: object) -> str:
    if isinstance(device, DeviceInfo):
        return device.id
    if type(device).__module__ == "torch":
        return str(device)
    raise TypeError(f'device is a name such as "cuda:0" or a pixlane.Device, not {device!r}')


def devices() -> list[DeviceInfo]:
    """The devices of this machine, in the order that "auto" prefers them."""
    if _process.has_dead_drivers:
        return [resolve("cpu").info]
    _process.has_started_drivers = True
    fields = itertools.takewhile(bool, map(_core.list_device, itertools.count()))
    found = [_info_of(each) for each in fields if each]
    _process.has_seen_gpu |= any(each.type != "cpu" for each in found)
    return found


def release_memory() -> None:
    """Frees what the devices that were opened by name keep for later calls."""
    for device in list(_process.opened.values()):
        device.release_memory()
