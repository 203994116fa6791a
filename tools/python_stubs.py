"""Writes the type stub of the functions that pixlane makes from its table of operations.

Usage: python_stubs.py FOLDER, the package's sources. pixlane must be importable.
"""

import inspect
import subprocess
import sys
from pathlib import Path

from pixlane._signatures import signature_of
from pixlane._steps import OPERATIONS, Operation, Option, OptionType

HEADER = """\
# Made by `./dev docs` from the tables in src/ops/. Edit those, and not this file.

from collections.abc import Iterable
from typing import Literal, SupportsFloat

"""
IMPORTS = """\
from numpy.typing import ArrayLike, DTypeLike

from ._devices import DeviceLike
from ._image import Image, ImageLike
from ._layouts import ChannelAxis
from ._pipelines import Table
"""
DASK_IMPORTS = """\
from dask.array import Array
from dask.delayed import Delayed
from numpy.typing import ArrayLike, DTypeLike

from .._devices import DeviceLike
from .._image import ImageLike
from .._layouts import ChannelAxis
"""
COMMON_TYPES = {
    "image": "ImageLike",
    "type": "DTypeLike | None",
    "channel_axis": "ChannelAxis",
    "device": "DeviceLike",
}
OPTION_TYPES = {
    OptionType.NUMBER: "SupportsFloat",
    OptionType.AXES: "SupportsFloat | Iterable[SupportsFloat]",
    OptionType.LIST: "ArrayLike",
    OptionType.IMAGE: "ImageLike",
    OptionType.NUMBER_OR_IMAGE: "ImageLike",
    OptionType.TEXT: "str",
}


def literal_of(words: tuple[str, ...]) -> str:
    spellings = dict.fromkeys([*words, *(word.replace("-", "_") for word in words)])
    return f"Literal[{', '.join(map(repr, spellings))}]"


def type_of(operation: Operation, option: Option) -> str:
    own = OPTION_TYPES.get(option.type) or literal_of(option.choices)
    if option.name == "axis":
        own += " | int"
    if (operation.name, option.name) == ("threshold", "value"):
        own += f" | {literal_of(operation.options['method'].choices)}"
    return own if option.is_required else f"{own} | None"


def stub_of(name: str, operation: Operation, result: str) -> str:
    lines = [f"def {name}("]
    for key, parameter in signature_of(operation).parameters.items():
        if parameter.kind == parameter.KEYWORD_ONLY and "    *," not in lines:
            lines.append("    *,")
        own = COMMON_TYPES.get(key) or type_of(operation, operation.options[key])
        default = "..." if parameter.default is ... else repr(parameter.default)
        has_default = parameter.default is not inspect.Parameter.empty
        lines.append(f"    {key}: {own}{f' = {default}' * has_default},")
    lines.append(f") -> {result}:")
    return "\n".join(lines) + f'\n    """{operation.summary}."""\n'


def stub_text(imports: str, image: str, table: str) -> str:
    names = "".join(f'    "{name}",\n' for name in sorted(OPERATIONS))
    stubs = [
        stub_of(name, operation, table if operation.gives_table else image)
        for name, operation in OPERATIONS.items()
    ]
    text = "\n".join([HEADER + imports, f"__all__ = [\n{names}]\n", *stubs])
    formatter = [
        sys.executable,
        "-m",
        "ruff",
        "format",
        "--line-length=100",
        "--stdin-filename=_.pyi",
    ]
    return subprocess.check_output(
        formatter, input=text, cwd=Path(__file__).parent, encoding="utf-8"
    )


def stubs() -> dict[str, str]:
    """By their paths in the package."""
    return {
        "_operations.pyi": stub_text(IMPORTS, "Image", "Table"),
        "dask/_operations.pyi": stub_text(DASK_IMPORTS, "Array", "Delayed"),
    }


if __name__ == "__main__":
    for path, text in stubs().items():
        Path(sys.argv[1], path).write_text(text, encoding="utf-8")
