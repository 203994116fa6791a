"""A Python function for each operation, with its signature and its docstring."""

import inspect
import re
import textwrap
from collections.abc import Callable
from typing import Any, TypeAlias

from ._steps import AXES, CHOICE, IMAGE, LIST, NUMBER, OPERATIONS, TEXT, Operation, Option

# Is given the operation, the image, the options by their names in Python, channel_axis and device.
Perform: TypeAlias = Callable[[Operation, Any, dict[str, Any], Any, Any], Any]

_COMMON_HELP = {
    "type": 'the result\'s sample type, such as numpy.uint16 or "u16"',
    "channel_axis": "the axis with the channels, each of which is processed by itself",
    "device": "where to work; by default where the image is, or else on the best device",
}
# Where the table speaks of the command.
_IN_PYTHON = {
    "takes the input's (x, y, 1) or (x, y, z, 1)": "takes the input's (y, x, 1) or (z, y, x, 1)",
    "SciPy takes the inverse, with z first": "SciPy takes the inverse",
    "row by row: 6 numbers for each slice, or 12 for the stack": (
        "2 rows of 3 for each slice, or 3 rows of 4 for the stack"
    ),
    "--per-slice fills it": "fill each slice by itself for that",
    ", such as @input or @c1": "",
    "1x99.8; 2 means 2x98": "(1, 99.8); 2 means (2, 98)",
}


def default_of(option: Option) -> object:
    if option.default is None or option.type is IMAGE:
        return None
    if option.type in (CHOICE, TEXT):
        return option.default
    values = tuple(
        int(text) if text.isdigit() else float(text) for text in option.default.split("x")
    )
    return values if len(values) > 1 else values[0]


def signature_of(operation: Operation) -> inspect.Signature:
    """An option that is required comes after another only by its name."""
    Parameter = inspect.Parameter
    parameters = [Parameter("image", Parameter.POSITIONAL_OR_KEYWORD)]
    is_named = False
    for name, option in operation.options.items():
        is_named |= option.is_required and parameters[-1].default is not Parameter.empty
        kind = Parameter.KEYWORD_ONLY if is_named else Parameter.POSITIONAL_OR_KEYWORD
        default = Parameter.empty if option.is_required else default_of(option)
        parameters.append(Parameter(name, kind, default=default))
    for name in _COMMON_HELP:
        if name != "type" or not operation.gives_table:
            default = ... if name == "channel_axis" else None
            parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=default))
    return inspect.Signature(parameters)


def _help_of(option: Option) -> str:
    if option.type is AXES:
        return f"{option.help}. A number, or one for each axis in array order"
    if option.type is CHOICE:
        return f"{option.help}. One of {', '.join(map(repr, option.choices))}"
    return option.help + ". A sequence of numbers" * (option.type is LIST)


def _paragraph(text: str, indent: str = "") -> str:
    for theirs, ours in _IN_PYTHON.items():
        text = text.replace(theirs, ours)
    text = re.sub(r"\b(spot|outline)-sigma", r"\1_sigma", text[:1].upper() + text[1:])
    return textwrap.fill(text, 88, initial_indent=indent, subsequent_indent=indent)


def docstring_of(operation: Operation, signature: inspect.Signature) -> str:
    helps = {"image": "an array or an Image, with the axes (y, x) or (z, y, x)", **_COMMON_HELP}
    helps |= {name: _help_of(option) for name, option in operation.options.items()}
    lines = [f"{name}\n{_paragraph(helps[name] + '.', '    ')}" for name in signature.parameters]
    result = "A dict of columns, for pandas.DataFrame()." if operation.gives_table else ""
    sections = [
        operation.summary + ".",
        _paragraph(operation.details),
        "\n".join(["Parameters", "----------", *lines]),
        result and f"Returns\n-------\n{result}",
    ]
    return "\n\n".join(filter(None, sections))


def _function_for(name: str, operation: Operation, perform: Perform) -> Callable[..., Any]:
    signature = signature_of(operation)
    parameters = signature.parameters
    positional = [key for key, one in parameters.items() if one.kind != one.KEYWORD_ONLY][1:]
    known = frozenset(parameters)
    required = frozenset(key for key, option in operation.options.items() if option.is_required)
    # As in threshold(image, "otsu"), where the first option is a number.
    takes_words = bool(positional) and operation.options[positional[0]].type is NUMBER
    owners = {word: key for key, one in operation.options.items() for word in one.choices}

    def function(
        image: Any, *values: Any, channel_axis: Any = ..., device: Any = None, **options: Any
    ) -> Any:
        if values:
            names = positional[: len(values)]
            if len(values) > len(names) or not options.keys().isdisjoint(names):
                raise TypeError(f"{name}() got too many values; it is {name}{signature}")
            options.update(zip(names, values, strict=True))
        if takes_words and type(word := options.get(positional[0])) is str and word in owners:
            options.setdefault(owners[word], options.pop(positional[0]))
        if not required <= options.keys() <= known:
            wrong = sorted(options.keys() - known)
            if "dtype" in wrong:
                raise TypeError(f"{name}() has no option 'dtype'; it is type=, as in a step")
            what = (
                f"has no option {wrong[0]!r}"
                if wrong
                else f"needs {min(required - options.keys())}"
            )
            raise TypeError(f"{name}() {what}; it is {name}{signature}")
        return perform(operation, image, options, channel_axis, device)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = docstring_of(operation, signature)
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


def make_functions(perform: Perform, module: str) -> dict[str, Callable[..., Any]]:
    """For the globals of `module`, where pickle will look for them."""
    functions = {name: _function_for(name, one, perform) for name, one in OPERATIONS.items()}
    for function in functions.values():
        function.__module__ = module
    return functions
