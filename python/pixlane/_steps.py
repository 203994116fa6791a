"""The table of operations, and Python's arguments as the text of a step."""

import enum
import keyword
import math
import numbers
import operator
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._errors import ArgumentError
from ._formats import DTYPES


class OptionType(enum.IntEnum):
    NUMBER = 0
    AXES = 1
    LIST = 2
    CHOICE = 3
    IMAGE = 4
    NUMBER_OR_IMAGE = 5
    TEXT = 6


NUMBER, AXES, LIST, CHOICE, IMAGE, NUMBER_OR_IMAGE, TEXT = OptionType

# These leave a stack with two axes. After other steps, a stack of one slice is still a stack.
DROP_AN_AXIS = ("project", "slice")


class Option(NamedTuple):
    name: str
    help: str
    default: str | None
    choices: tuple[str, ...]
    type: OptionType
    is_integer: bool
    is_required: bool


class Operation(NamedTuple):
    name: str
    summary: str
    details: str
    gives_table: bool
    options: dict[str, Option]  # by their names in Python


def python_name(name: str) -> str:
    return name.replace("-", "_") + "_" * keyword.iskeyword(name)


def _read_table() -> dict[str, Operation]:
    table = {}
    for name, summary, details, gives_table, rows in _core.list_operations():
        options = {
            python_name(own): Option(
                own,
                text,
                default,
                tuple(choices.split("|") if choices else ()),
                OptionType(of),
                *flags,
            )
            for own, text, default, choices, of, *flags in rows
            if own != "type"
        }
        table[python_name(name)] = Operation(name, summary, details, gives_table, options)
    return table


OPERATIONS = _read_table()


def is_number(value: Any) -> bool:
    """NumPy's scalars count, and so do arrays and tensors without an axis."""
    return isinstance(value, numbers.Number) or getattr(value, "ndim", None) == 0


def _number(name: str, value: Any) -> str:
    if type(value) is int:
        return repr(value)
    if type(value) is not float:
        if not is_number(value) or isinstance(value, complex | np.complexfloating | str):
            raise TypeError(f"{name} takes numbers, not {value!r}")
        value = float(value)
    if not math.isfinite(value):
        raise ArgumentError(f"{name} must be finite, not {value}")
    return repr(value)


def _numbers(name: str, values: Any) -> list[str]:
    if isinstance(values, str) or not hasattr(values, "__iter__"):
        raise TypeError(f"{name} is a number or a tuple of numbers, not {values!r}")
    return [_number(name, value) for value in values]


def _per_axis(name: str, values: Any, axes: int) -> str:
    texts = _numbers(name, values)
    if len(texts) != axes:
        raise ArgumentError(
            f"{name} is one number, or one for each of ({', '.join('zyx'[-axes:])}), not {values!r}"
        )
    return "x".join(reversed(texts))


def _affine_matrix(value: Any) -> str:
    """From array order to x, y, z. A last row of 0, …, 0, 1 is left out."""
    matrix = np.asarray(value, dtype=float)
    if matrix.shape in ((6,), (12,)):
        matrix = matrix.reshape(-1, matrix.size // 6 + 2)
    if matrix.shape in ((3, 3), (4, 4)) and (matrix[-1] == np.eye(len(matrix))[-1]).all():
        matrix = matrix[:-1]
    if matrix.shape not in ((2, 3), (3, 4)):
        raise ArgumentError(
            "matrix has 2 rows of 3 for (y, x, 1), or 3 rows of 4 for (z, y, x, 1), and perhaps a "
            "last row of 0, …, 0, 1"
        )
    rows = np.column_stack([matrix[::-1, -2::-1], matrix[::-1, -1]])
    return "x".join(map(repr, rows.ravel().tolist()))


def _axis_name(index: int, axes: int, channel_axis: int | None) -> str:
    names = list("zyx"[-axes:])
    if channel_axis is not None:
        names.insert(channel_axis, "")
    if not -len(names) <= index < len(names):
        raise ArgumentError(f"an image with {len(names)} axes has no axis {index}")
    if not names[index]:
        raise ArgumentError(
            f"axis {index} is the channel axis; take a channel with Image.channel()"
        )
    return names[index]


def _word(option: Option, value: Any) -> str:
    if not isinstance(value, str):
        choices = f" ({', '.join(option.choices)})" if option.choices else ""
        raise TypeError(f"{python_name(option.name)} is a string{choices}, not {value!r}")
    if value.replace("_", "-") in option.choices:
        return value.replace("_", "-")
    if not value.isprintable() or "\\" in value:
        raise ArgumentError(f"{python_name(option.name)} cannot be {value!r}")
    return value.replace(",", "\\,")


def sample_type(value: Any) -> str:
    """Our "u8" has 8 bits, where NumPy's has 8 bytes."""
    if isinstance(value, str) and value in DTYPES:
        return value
    try:
        dtype = np.dtype(str(value)[6:] if type(value).__module__ == "torch" else value)
        return next(name for name, own in DTYPES.items() if own == dtype)
    except (TypeError, StopIteration):
        names = ", ".join(own.name for own in DTYPES.values())
        raise ArgumentError(f"type is one of {names}, not {value!r}") from None


def moved_channel_axis(axis: int, steps: Sequence[str], was_stack: bool, is_stack: bool) -> int:
    """Where the channel axis is once the steps have dropped an axis, as NumPy would, or added z."""
    if is_stack == was_stack:
        return axis
    if is_stack:
        return axis + (axis > 0)
    dropping = next((step for step in steps if step.startswith(DROP_AN_AXIS)), "")
    return axis - (max("zyx".find(dropping.partition("axis=")[2][:1].lower()), 0) < axis)


def step_of(
    operation: Operation, arguments: Mapping[str, Any], axes: int, channel_axis: int | None
) -> tuple[str, dict[str, Any]]:
    """The step for an image with so many axes, and the images that it names. None is left out."""
    items = []
    images = {}
    for name, value in arguments.items():
        if value is None:
            continue
        if name == "type":
            items.append("type=" + sample_type(value))
            continue
        option = operation.options[name]
        of = option.type
        if of is CHOICE or of is TEXT:
            if name == "axis" and is_number(value):
                value = _axis_name(operator.index(value), axes, channel_axis)
            text = _word(option, value)
        elif of is IMAGE:
            text = option.name
            images[text] = value
        elif of is NUMBER or type(value) in (int, float) or is_number(value):
            text = _number(name, value)
        elif of is AXES:
            text = _per_axis(name, value, axes)
        elif of is LIST:
            text = _affine_matrix(value) if name == "matrix" else "x".join(_numbers(name, value))
        else:
            text = option.name
            images[text] = value
        items.append(f"{option.name}={text}")
    return f"{operation.name}:{','.join(items)}", images
