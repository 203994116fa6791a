"""Rewrites the CUDA rows of the JPEG and filter tables from what `./dev gpu bench` printed.

Usage: benchmark_tables.py OUTPUT PAGE. Rows that the output lacks stay as they are, and are named.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from speed_chart import cells_of

Cells = list[str]

JPEG_HEAD, FILTER_HEAD = "| case, on CUDA |", "| on CUDA | case |"
PEERS = ("CuPy", "NPP", "clesperanto")


def in_three_figures(number: float) -> str:
    decimals = 3 if number < 1 else 2 if number < 10 else 1 if number < 100 else 0
    return f"{number:,.{decimals}f}"


def as_ratio(ratio: float, decimals: int) -> str:
    return f"{ratio:.{decimals if ratio < 10 else 0}f}×"


def as_score(printed: str) -> str:
    number, unit = printed.split()[:2]
    return f"{int(number):,} fps" if unit == "fps" else f"{number} ms"


def jpeg_rows(output: str) -> Iterator[tuple[str, Cells]]:
    """Each case's name as the page has it, and its figures."""
    for table in re.findall(r"^cuda\S*: .*\nThe peer is nvJPEG.*\n\n((?:\|.*\n)+)", output, re.M):
        for line in table.splitlines()[2:]:
            name, ours, peer, ratio, _, of_bus, _ = cells_of(line)
            name = re.sub(r"(?<=\d)x", "×", name).replace("limited", "limited-range")
            theirs = as_score(peer) if peer else "cannot convert"
            yield name, [as_score(ours), theirs, ratio and as_ratio(float(ratio[:-1]), 2), of_bus]


def filter_rows(output: str) -> Iterator[tuple[str, Cells]]:
    for head, table in re.findall(r"^case +size +(cuda.*) pixlane\n((?:.+\n)+)", output, re.M):
        for line in table.splitlines():
            name, _, *printed = line.split()
            columns = zip(head.split(), printed, strict=False)
            times = {column: float(time) for column, time in columns if time != "-"}
            ours = head.split()[0]
            if ours not in times:
                continue
            rivals = [times[peer] for peer in PEERS if peer in times]
            cells = [
                in_three_figures(times[c]) if c in times else "" for c in (ours, *PEERS, "copy")
            ]
            yield f"`{name}`", [*cells, as_ratio(min(rivals) / times[ours], 1) if rivals else ""]


def rewritten(page: str, head: str, key_column: int, rows: dict[str, Cells]) -> str:
    lines = page.split("\n")
    first = next(nth for nth, line in enumerate(lines) if line.startswith(head)) + 2
    for nth in range(first, lines.index("", first)):
        kept = cells_of(lines[nth])[: key_column + 1]
        if kept[-1] in rows:
            lines[nth] = "|" + "".join(f" {c} |" if c else " |" for c in kept + rows[kept[-1]])
        else:
            print(f"not measured: {kept[-1]}")
    return "\n".join(lines)


def main(output_path: str, page_path: str) -> None:
    output, page = (Path(path).read_text("utf-8") for path in (output_path, page_path))
    page = rewritten(page, JPEG_HEAD, 0, dict(jpeg_rows(output)))
    page = rewritten(page, FILTER_HEAD, 1, dict(filter_rows(output)))
    Path(page_path).write_text(page, "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
