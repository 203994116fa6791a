from typing import Any, NewType

Handle = NewType("Handle", object)

# The fields of _pixels.Layout and of _devices.DeviceInfo.
_Layout = tuple[int, int, int, int, int, int, int, tuple[float, float, float], str]
_Info = tuple[str, str, str, str, int, int, int, str]
# Along x, y and z.
_Triple = tuple[int, ...]
# An address and a pitch.
_Plane = tuple[int, int]
# Quality, subsampling, optimize, restart interval.
_Jpeg = tuple[int, int, bool, int]
# The owner, the rows, and each column's name and address, and whether it has integers.
RawTable = tuple[Handle, int, list[tuple[str, int, bool]]]
# Name, help, default, choices, type, is_integer, is_required.
_Option = tuple[str, str, str | None, str | None, int, bool, bool]

VERSION: str

def close_handle(handle: Handle, /) -> None: ...
def list_device(index: int, /) -> _Info | None: ...
def open_device(name: str, memory_limit: int, /) -> tuple[Handle, _Info]: ...
def device_usage(device: Handle, /) -> tuple[int, int, int]:
    """The limit, the bytes in use, and the allocations so far."""

def synchronize(device: Handle, /) -> None: ...
def list_formats() -> list[tuple[int, str, int, int, int, str, bool]]: ...
def parse_format(name: str, /) -> tuple[int, int]:
    """The format and the range."""

def plane_size(format: int, plane: int, width: int, height: int, /) -> tuple[int, int]:
    """The rows, and the bytes in each."""

def address_of(array: object, /) -> int: ...
def create_image(device: Handle | None, layout: _Layout, /) -> Handle: ...
def wrap_image(
    owner: object,
    device: Handle | None,
    stream: int,
    layout: _Layout,
    planes: tuple[_Plane, ...],
    slice_pitch: int,
    /,
) -> Handle: ...
def view_slices(image: Handle, first: int, count: int, /) -> Handle: ...
def describe_image(image: Handle, /) -> tuple[_Layout, bool, list[_Plane], int]:
    """The layout, whether it is on a device, the planes and the slice pitch."""

def copy_image(destination: Handle, source: Handle, /) -> None: ...
def from_dlpack(
    capsule: object, /
) -> tuple[Handle, int, tuple[int, ...], tuple[int, ...] | None, tuple[int, int]]:
    """The owner, the address, the shape, the strides in bytes, and the type's code and bits."""

def to_dlpack(
    owner: object,
    address: int,
    shape: tuple[int, ...],
    strides: tuple[int, ...],
    code_and_bits: tuple[int, int],
    cuda_index: int,
    /,
) -> Any: ...
def list_operations() -> list[tuple[str, str, str, bool, list[_Option]]]: ...
def create_pipeline(device: Handle | None, steps: tuple[str, ...], /) -> tuple[Handle, list[str]]:
    """The pipeline, and the names of the images that it wants."""

def describe_output(
    pipeline: Handle, input: Handle, wanted: list[Handle | None], /
) -> _Layout | None: ...
def run_pipeline(
    pipeline: Handle, input: Handle, wanted: list[Handle | None], output: Handle | None, /
) -> RawTable | None: ...
def wrap_part(whole: _Layout, part: Handle | None, origin: _Triple, /) -> Handle:
    """An external image with the part's pixels at `origin`, and zeros elsewhere."""

def set_region(pipeline: Handle, origin: _Triple, size: _Triple, /) -> None: ...
def needed_region(
    pipeline: Handle, input: Handle, wanted: list[Handle | None], name: str | None, /
) -> tuple[_Triple, _Triple]:
    """The origin and the size."""

def threshold_value(
    method: str, format: int, least: float, greatest: float, counts: bytes, /
) -> float: ...
def take_sums(
    device: Handle,
    labels: Handle,
    intensity: Handle | None,
    origin: _Triple,
    whole_size: _Triple,
    peaks: object,
    /,
) -> bytes:
    """`peaks` is a dense array of doubles."""

def add_sums(first: bytes, second: bytes, /) -> bytes: ...
def tabulate_sums(sums: bytes, /) -> RawTable: ...
def create_encoder(device: Handle, /) -> Handle: ...
def encode(
    encoder: Handle, images: list[Handle], options: _Jpeg, icc_profile: bytes, /
) -> list[bytes]: ...
def open_source(
    name: bytes,
    device: Handle | None,
    width_height_stride_format_range_matrix_mjpeg: tuple[int, int, int, int, int, int, bool],
    start_duration_fps_every_count: tuple[float, float, float, int, int],
    /,
) -> Handle: ...
def describe_source(source: Handle, /) -> tuple[str, float, int, int]:
    """The format, the rate, the frames to expect and those dropped."""

def read_frame(source: Handle, /) -> tuple[list[Handle], int, float, float, bytes] | None:
    """The channels, the number, the time, the rate and the ICC profile."""

def open_sink(
    name: bytes,
    device: Handle | None,
    jpeg: _Jpeg,
    overwrite: bool,
    display_range: tuple[float, float],
    /,
) -> tuple[Handle, str, bool]:
    """The sink, its format, and whether it needs a device."""

def write_frame(
    sink: Handle,
    channels: list[Handle],
    number: int,
    time: float,
    rate: float,
    icc_profile: bytes,
    /,
) -> None: ...
def finish_sink(sink: Handle, /) -> None: ...
