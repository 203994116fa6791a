"""Other libraries' arrays as addresses and strides, and the reverse. Nothing here reads a pixel
itself: an array that we cannot use as it is gets converted by the library that made it."""

import functools
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._devices import Device, resolve
from ._errors import ArgumentError
from ._formats import DTYPES, Dtype

DLPACK_CPU, DLPACK_CUDA, DLPACK_PINNED, DLPACK_MANAGED = 1, 2, 3, 13
# In DLPack and in CUDA alike.
LEGACY_STREAM = 1

_CODES = {"i": 0, "u": 1, "f": 2, "b": 6}
_USABLE = {*DTYPES.values(), np.dtype(bool)}
_BY_CODE = {(_CODES[dtype.kind], 8 * dtype.itemsize): dtype for dtype in _USABLE}
_WIDENED = {"int8": "int16", "float16": "float32", "bfloat16": "float32", "float64": "float32"}
_NARROWED = {"int64": ("int32", "uint32"), "uint64": ("uint32",)}


class Strided(NamedTuple):
    """Strides are in bytes. With a device, `stream` is the CUDA stream that writes the samples."""

    owner: Any
    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: Dtype
    is_writable: bool = True
    device: Device | None = None
    stream: int = LEGACY_STREAM

    def transposed(self, order: list[int]) -> "Strided":
        shape, strides = (
            tuple(each[axis] for axis in order) for each in (self.shape, self.strides)
        )
        return self._replace(shape=shape, strides=strides)

    def to_numpy(self) -> NDArray[Any]:
        return np.asarray(_Exposed(self))

    def to_dlpack(self, cuda_index: int) -> Any:
        code_and_bits = _CODES[self.dtype.kind], 8 * self.dtype.itemsize
        return _core.to_dlpack(*self[:4], code_and_bits, cuda_index)


class _Exposed:
    def __init__(self, view: Strided) -> None:
        self.owner = view.owner
        self.__array_interface__ = {
            "version": 3,
            "data": (view.address, not view.is_writable),
            "shape": view.shape,
            "strides": view.strides,
            "typestr": view.dtype.str,
        }


def dense_strides(shape: tuple[int, ...], item_bytes: int) -> tuple[int, ...]:
    strides = [item_bytes] * len(shape)
    for axis in reversed(range(len(shape) - 1)):
        strides[axis] = strides[axis + 1] * shape[axis + 1]
    return tuple(strides)


def _usable_type(array: Any) -> str:
    name = getattr(array.dtype, "name", None) or str(array.dtype).removeprefix("torch.")
    if name in _WIDENED or name in (dtype.name for dtype in _USABLE):
        return _WIDENED.get(name, name)
    if name not in _NARROWED:
        raise ArgumentError(
            f"an image has booleans, integers or floats of up to 64 bits, not {name}"
        )
    low, high = (int(array.min()), int(array.max())) if all(array.shape) else (0, 0)
    for narrow in _NARROWED[name]:
        if np.iinfo(narrow).min <= low and high <= np.iinfo(narrow).max:
            return narrow
    raise ArgumentError(
        f"this {name} array has values from {low} to {high}, and pixlane's integers have 32 bits; "
        "convert it to float32, or renumber it"
    )


def with_true_as_one(mask: NDArray[Any]) -> NDArray[Any]:
    """NumPy takes any byte but 0 for True, and Pillow's are 255."""
    stored = mask.view(np.uint8)
    return stored != 0 if mask.size and stored.max() > 1 else mask


def _from_host(array: NDArray[Any]) -> Strided:
    if array.dtype not in _USABLE:
        array = array.astype(_usable_type(array))
    elif array.dtype.kind == "b":
        array = with_true_as_one(array)
    address = _core.address_of(array)
    return Strided(array, address, array.shape, array.strides, array.dtype, array.flags.writeable)


def _from_cuda(array: Any, index: int) -> Strided:
    capsule = array.__dlpack__(stream=LEGACY_STREAM)
    owner, address, shape, strides, code_and_bits = _core.from_dlpack(capsule)
    dtype = _BY_CODE.get(code_and_bits)
    if dtype is None:
        return borrow(_converted(array))
    strides = strides or dense_strides(shape, dtype.itemsize)
    device = resolve(f"cuda:{index}")
    return Strided((array, owner), address, shape, strides, dtype, True, device)


def _converted(array: Any) -> Any:
    name = _usable_type(array)
    if _is_torch(array):
        return array.to(getattr(sys.modules["torch"], name))
    if not hasattr(array, "astype"):
        raise ArgumentError(f"convert this {array.dtype} array to {name} first")
    return array.astype(name)


def _is_torch(array: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(array, torch.Tensor)


@functools.cache
def _dtype_of_torch(dtype: object) -> Dtype | None:
    return next((own for own in _USABLE if f"torch.{own.name}" == str(dtype)), None)


def _from_torch(tensor: Any) -> Strided:
    """Tensor.__dlpack__() takes longer than a small filter, and refuses gradients."""
    torch = sys.modules["torch"]
    if tensor.is_neg():
        tensor = tensor.resolve_neg()
    if not tensor.is_cuda or torch.version.hip:
        tensor = tensor.detach()
        return _from_host(
            (tensor.float() if tensor.dtype is torch.bfloat16 else tensor).cpu().numpy()
        )
    dtype = _dtype_of_torch(tensor.dtype)
    if dtype is None:
        return _from_torch(_converted(tensor))
    index, size = tensor.get_device(), dtype.itemsize
    # Several microseconds quicker than the public way, which is there in case it goes.
    raw_stream = getattr(torch._C, "_cuda_getCurrentRawStream", None)
    stream = raw_stream(index) if raw_stream else torch.cuda.current_stream(index).cuda_stream
    strides = tuple([step * size for step in tensor.stride()])
    shape, device = tuple(tensor.shape), resolve(f"cuda:{index}")
    return Strided((tensor,), tensor.data_ptr(), shape, strides, dtype, True, device, stream)


def _from_cupy(array: Any) -> Strided:
    """As through DLPack, but on CuPy's own stream, which spares an event."""
    if array.dtype not in _USABLE:
        array = _converted(array)
    index = array.device.id
    stream = sys.modules["cupy"].cuda.get_current_stream(index)
    owner, device = (array, stream), resolve(f"cuda:{index}")
    return Strided(
        owner, array.data.ptr, array.shape, array.strides, array.dtype, True, device, stream.ptr
    )


@functools.lru_cache(maxsize=64)
def _reader_for(kind: type) -> Callable[[Any], Strided]:
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if kind is np.ndarray:
        return _from_host
    if torch and issubclass(kind, torch.Tensor):
        return _from_torch
    if cupy and kind is cupy.ndarray and not cupy.cuda.runtime.is_hip:
        return _from_cupy
    return _from_any


@functools.lru_cache(maxsize=64)
def known_reader(kind: type) -> Callable[[Any], Strided] | None:
    """borrow() for the arrays of NumPy, PyTorch and CuPy."""
    reader = _reader_for(kind)
    return None if reader is _from_any else reader


def borrow(array: Any) -> Strided:
    """The array where it is, or a copy with a sample type of ours. The result keeps it alive."""
    kind: type = type(array)
    return _reader_for(kind)(array)


def _from_any(array: Any) -> Strided:
    if isinstance(array, np.ma.MaskedArray):
        raise ArgumentError("a masked array would lose its mask; pass array.filled(0)")
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack__"):
        return _from_host(_as_numpy(array))
    where, index = array.__dlpack_device__()
    if where in (DLPACK_CUDA, DLPACK_MANAGED):
        return _from_cuda(array, index)
    if where in (DLPACK_CPU, DLPACK_PINNED):
        return _from_host(np.from_dlpack(array))
    raise ArgumentError(
        f"pixlane shares memory with the host and with CUDA, and this {type(array).__name__} is on "
        f"DLPack's device type {int(where)}; copy it to the host"
    )


def _as_numpy(array: object) -> NDArray[Any]:
    if type(array).__module__.partition(".")[0] == "dask":
        raise ArgumentError("for a Dask array use pixlane.dask, or compute() it first")
    result = np.asarray(memoryview(array) if isinstance(array, bytes) else array)
    if result.ndim == 0:
        hint = "; read a file with pixlane.imread()" if result.dtype.kind in "UO" else ""
        raise TypeError(f"an image is an array, not {type(array).__name__}{hint}")
    return result


def packed(view: Strided, order: list[int]) -> Strided:
    """A copy with the same axes, which lie in memory in this order, with no gaps."""
    if view.device is None:
        copy = view.transposed(order).to_numpy().copy()
    elif _is_torch(array := view.owner[0]):
        copy = array.permute(order).contiguous()
    elif type(array).__module__ == "pixlane":
        copy = np.asarray(array).transpose(order).copy()
    elif type(array).__module__.partition(".")[0] == "cupy":
        copy = array.transpose(order).copy(order="C")
    else:
        raise ArgumentError(
            f"this {type(array).__name__} has strides of {view.strides} bytes, and on a GPU the "
            "pixels of a row must follow each other; make it contiguous, with other channels than "
            "RGB first"
        )
    return borrow(copy).transposed([order.index(axis) for axis in range(len(order))])
