"""Writes the reference page, docs/operations.md, from what `pixlane ops --json` says.

operations_page.py PIXLANE PAGE [--check]
"""

import json
import subprocess
import sys
from itertools import groupby
from pathlib import Path
from typing import Any

INTRODUCTION = """\
# Operations

<!-- Made by `./dev docs` from the tables in src/ops/. Edit those, and not this page. -->

These are the steps that `-f` and the [C API](../include/pixlane/pipeline.h) take. `pixlane ops`
lists them, and [command-line.md](command-line.md#steps) gives their syntax. Each gives the same
bytes on every device and under every memory limit.

- Colour is filtered channel by channel. Steps that change values see YUV as full-range RGB.
- Borders repeat the nearest pixel, and geometric steps fill with 0.
- A result has its input's sample type, unless the step says otherwise or `type=` is given. Integer
  results are rounded to the nearest, and saturate.
- A mask is 8-bit, with 0 and 1. Any value but 0 counts as foreground.

| value | is written |
|---|---|
| per axis | `2` for every axis, `2x2` to leave z untouched, or `2x2x1` |
| list | numbers with an `x` between them |
| image | `@input`, `@NAME`, a channel such as `@c1`, or a file |

Every step also takes `type=` (`u8`, `u16`, `i16`, `u32`, `i32` or `f32`), `as=NAME` to keep its
result, and `from=@NAME` to work on a result that was kept.
"""

KINDS = {
    "number": "{}",
    "axes": "{} per axis",
    "list": "list of {}s",
    "image": "image",
    "number-or-image": "{} or image",
    "text": "text",
}


def plain(text: str) -> str:
    """Keeps Markdown from reading anything into text that is not in backquotes."""
    parts = text.split("`")
    for mark in "\\*<":
        parts[::2] = [part.replace(mark, "\\" + mark) for part in parts[::2]]
    return "`".join(parts)


def row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def value_of(option: dict[str, Any]) -> str:
    if option["choices"]:
        return ", ".join(f"`{choice}`" for choice in option["choices"])
    kind = KINDS[option["type"]].format("whole number" if option["integer"] else "number")
    # A bound that is only a type's range is not worth stating.
    least, most = (None if abs(option[end] or 0) > 1e14 else option[end] for end in ("min", "max"))
    if least is not None:
        return f"{kind}, from {least:,}" + ("" if most is None else f" to {most:,}")
    return kind if most is None else f"{kind}, up to {most:,}"


def section(operation: dict[str, Any]) -> list[str]:
    summary = operation["summary"]
    text = f"{summary[0].upper()}{summary[1:]}. {operation['details']}".strip()
    lines = ["", f"### {operation['name']}", "", plain(text), "", f"    -f {operation['example']}"]
    if operation["options"]:
        lines += ["", row("option", "value", "default", "meaning"), "|---|---|---|---|"]
    for option in operation["options"]:
        default = f"`{option['default']}`" if option["default"] else ""
        usual = "required" if option["required"] else default
        lines.append(row(f"`{option['name']}`", value_of(option), usual, plain(option["help"])))
    return lines


def page(operations: list[dict[str, Any]]) -> str:
    families = [(name, list(each)) for name, each in groupby(operations, lambda o: o["family"])]
    lines = [INTRODUCTION, row("family", "steps"), "|---|---|"]
    for family, members in families:
        lines.append(row(family, ", ".join(f"[{o['name']}](#{o['name']})" for o in members)))
    for family, members in families:
        lines += ["", f"## {family}"]
        for operation in members:
            lines += section(operation)
    return "\n".join(lines) + "\n"


def main(command: str, path: str, mode: str = "") -> int:
    text = page(json.loads(subprocess.check_output([command, "ops", "--json"])))
    if mode != "--check":
        Path(path).write_text(text, encoding="utf-8")
    elif Path(path).read_text(encoding="utf-8") != text:
        print(f"{path} is stale; run ./dev docs", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
