"""Draws the README's chart from the tables of benchmark results.

Usage: speed_chart.py PAGE CHART [--check]. With --check, it fails if the chart is stale.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# A bar's title, the start of its table's head, and the start of its row.
BARS = [
    ("4K JPEG", "case, on CUDA", "4K, standard"),
    ("4K JPEG, optimised tables", "case, on CUDA", "4K, optimised"),
    ("4K JPEG, one frame's latency", "case, on CUDA", "4K latency, standard"),
    ("Gaussian σ 2, 8192²", "on CUDA | case", "Gaussian σ 2, f32"),
    ("median 3×3, 8192²", "on CUDA | case", "median 3×3,"),
    ("maximum 31×31, 8192²", "on CUDA | case", "maximum 31×31,"),
    ("labelling, 8192²", "on CUDA | case", "labelling blobs"),
    ("Voronoi-Otsu, 4096²", "on CUDA | case", "Voronoi-Otsu, 4096"),
]
PEERS = ("nvJPEG", "CuPy", "NPP", "clesperanto")
WIDTH, TOP, ROW, BARS_LEFT, LONGEST_BAR, FIGURES_LEFT = 820, 58, 28, 205, 290, 548


@dataclass(frozen=True)
class Bar:
    title: str
    ratio: float
    figures: str


def cells_of(line: str) -> list[str]:
    return [cell.strip() for cell in line.strip("|").split("|")]


def find_row(page: str, head: str, start: str) -> dict[str, str]:
    for table in re.findall(r"^(?:\|.*\n)+", page, re.M):
        first, *lines = table.splitlines()
        for line in lines if first.startswith(f"| {head}") else []:
            if line.startswith(f"| {start}"):
                return dict(zip(cells_of(first), cells_of(line), strict=True))
    sys.exit(f"no table '{head}' has a row '{start}'")


def bar_of(title: str, row: dict[str, str]) -> Bar:
    """A figure with no unit is milliseconds."""

    def speed(figure: str) -> float:
        number = float(figure.split()[0].replace(",", ""))
        return number if figure.endswith("fps") else 1 / number

    peers = {name.split()[0]: cell for name, cell in row.items() if name.startswith(PEERS) and cell}
    best = max(peers, key=lambda name: speed(peers[name]))
    ours, theirs = (cell if " " in cell else f"{cell} ms" for cell in (row["pixlane"], peers[best]))
    return Bar(title, speed(ours) / speed(theirs), f"{ours}; {best} {theirs}")


def elements(bars: list[Bar]) -> Iterator[str]:
    height = TOP + ROW * len(bars) + 30
    scale = LONGEST_BAR / max(bar.ratio for bar in bars)
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" '
        'font-family="sans-serif" font-size="13" fill="#1f2328">'
    )
    yield f'<rect width="{WIDTH}" height="{height}" rx="6" fill="#fff"/>'
    yield '<text x="16" y="30" font-size="16">pixlane\'s speed over that of its fastest peer</text>'
    for nth, bar in enumerate(bars):
        y, length = TOP + ROW * nth, round(bar.ratio * scale)
        ratio = f"{bar.ratio:.1f}" if bar.ratio < 10 else f"{bar.ratio:.0f}"
        yield f'<text x="{BARS_LEFT - 8}" y="{y + 8}" text-anchor="end">{bar.title}</text>'
        yield f'<rect x="{BARS_LEFT}" y="{y - 6}" width="{length}" height="18" fill="#2f6fc1"/>'
        yield f'<text x="{BARS_LEFT + length + 6}" y="{y + 8}" font-weight="bold">{ratio}×</text>'
        yield f'<text x="{FIGURES_LEFT}" y="{y + 8}" fill="#59636e">{bar.figures}</text>'
    peer, bottom = BARS_LEFT + round(scale), TOP + ROW * len(bars) - 8
    yield f'<path d="M{peer} {TOP - 12}V{bottom}" stroke="#1f2328" stroke-dasharray="3 3"/>'
    yield f'<text x="{peer}" y="{bottom + 18}" text-anchor="middle" fill="#59636e">the peer</text>'
    yield "</svg>\n"


def main(page: str, chart: str, check: str = "") -> None:
    tables = Path(page).read_text("utf-8")
    drawn = "\n".join(elements([bar_of(title, find_row(tables, *row)) for title, *row in BARS]))
    if not check:
        Path(chart).write_text(drawn, "utf-8")
    elif Path(chart).read_text("utf-8") != drawn:
        sys.exit(f"{chart} is stale; run ./dev docs")


if __name__ == "__main__":
    main(*sys.argv[1:])
