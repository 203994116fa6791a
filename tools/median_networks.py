"""Prints src/ops/rank/networks_interface.h, the comparison networks for small medians.

A network gives the medians of ROWS windows, one below another. It sorts what they all share, drops
the values that are too low or too high to be the median of any, and does the same for each half of
them with what that half shares (after Adams, "Fast median filters using separable sorting
networks", 2021). Equal comparisons are made once, and those that reach no result are left out.
"""

import itertools
import textwrap
from functools import cache

Offset = tuple[int, int, int]

ROWS = 4
# The radius along x, y and z, and whether it is a sphere.
WINDOWS: dict[str, tuple[Offset, bool]] = {
    "box_3": ((1, 1, 0), False),
    "box_5": ((2, 2, 0), False),
    "box_7": ((3, 3, 0), False),
    "box_9": ((4, 4, 0), False),
    "cube_3": ((1, 1, 1), False),
    "disc_3": ((1, 1, 0), True),
    "disc_5": ((2, 2, 0), True),
    "disc_7": ((3, 3, 0), True),
    "ball_3": ((1, 1, 1), True),
}


class Value:
    """An input (I) at an offset, or the lower (L) or the higher (H) of two values."""

    serials = itertools.count()

    def __init__(self, kind: str, operands: tuple["Value", ...], offset: Offset = (0, 0, 0)):
        self.kind, self.operands, self.offset = kind, operands, offset
        self.serial = next(self.serials)


@cache
def sample(offset: Offset) -> Value:
    return Value("I", (), offset)


@cache
def compare(a: Value, b: Value) -> list[Value]:
    return [Value("L", (a, b)), Value("H", (a, b))]


def merge(a: list[Value], b: list[Value]) -> list[Value]:
    """Batcher's odd-even merge, for any lengths."""
    if not a or not b:
        return a + b
    if len(a) == len(b) == 1:
        return compare(a[0], b[0])
    even, odd = merge(a[::2], b[::2]), merge(a[1::2], b[1::2])
    pairs = min(len(odd), len(even) - 1)
    middle = [value for i in range(pairs) for value in compare(odd[i], even[i + 1])]
    return even[:1] + middle + odd[pairs:] + even[pairs + 1 :]


def sort(rows: list[list[Offset]]) -> list[Value]:
    """Row by row, since whole rows and pairs of rows come up again."""
    if len(rows) > 1:
        half = 1 << (len(rows) - 1).bit_length() - 1
        return merge(sort(rows[:half]), sort(rows[half:]))
    row = rows[0] if rows else []
    return sort([[offset] for offset in row]) if len(row) > 1 else [sample(at) for at in row]


def medians(
    windows: list[set[Offset]], seen: set[Offset], kept: list[Value], rank: int
) -> list[Value]:
    """Each median is at `rank` among `kept`, which is what remains of `seen`, and the rest."""
    shared = set.intersection(*windows)
    fresh = sorted(shared - seen, key=lambda at: at[1::-1] + at[2:])
    merged = merge(kept, sort([list(row) for _, row in itertools.groupby(fresh, lambda at: at[1])]))
    first = max(rank - len(windows[0] - shared), 0)
    kept = merged[first : rank + 1]
    if len(windows) == 1:
        return kept
    halves = windows[: len(windows) // 2], windows[len(windows) // 2 :]
    return [value for half in halves for value in medians(half, shared, kept, rank - first)]


def network(radius: Offset, is_sphere: bool) -> list[Value]:
    sample.cache_clear()
    box = itertools.product(*(range(-r, r + 1) for r in radius))
    window = [at for at in box if not is_sphere or sum(d * d for d in at) <= radius[0] ** 2]
    windows = [{(x, y + row, z) for x, y, z in window} for row in range(ROWS)]
    return medians(windows, set(), [], len(window) // 2)


def steps(results: list[Value]) -> tuple[list[str], int]:
    """The steps that reach the results, and how many slots they use."""
    live, pending = set(results), list(results)
    while pending:
        operands = set(pending.pop().operands) - live
        live |= operands
        pending += operands
    ordered = sorted(live, key=lambda value: value.serial)
    groups = [list(group) for _, group in itertools.groupby(ordered, lambda v: v.operands or v)]
    last_use = {operand: i for i, group in enumerate(groups) for operand in group[0].operands}
    slots: dict[Value, int] = {}
    words, most = [], 0
    for i, group in enumerate(groups):
        sources = [slots[operand] for operand in group[0].operands] or list(group[0].offset)
        slots = {value: slot for value, slot in slots.items() if last_use.get(value, 0) > i}
        for value in group:
            slots[value] = min(set(range(len(slots) + 1)) - set(slots.values()))
        most = max(most, len(slots))
        numbers = ",".join(map(str, [slots[value] for value in group] + sources))
        words.append(f"{'S' if len(group) == 2 else group[0].kind}({numbers})")
        words += [f"O({results.index(v)},{slots[v]})" for v in group if v in results]
    return words, most


def macro(head: str, lines: list[str]) -> str:
    return " \\\n    ".join([f"#define {head}", *lines]) + "\n"


def header() -> str:
    networks = {name: steps(network(*window)) for name, window in WINDOWS.items()}
    listed = [
        f"X({name}, {x}, {y}, {z}, {int(sphere)})" for name, ((x, y, z), sphere) in WINDOWS.items()
    ]
    macros = [macro("NETWORKS(X)", listed)] + [
        macro(f"NETWORK_{name}(I, S, L, H, O)", textwrap.wrap(" ".join(words), 94))
        for name, (words, _) in networks.items()
    ]
    body = "\n".join(macros)
    return f"""/* Written by tools/median_networks.py; do not edit.
 *
 * X(name, radius along x, y and z, is a sphere)
 * I(slot, x, y, z)    reads the sample at an offset from the first row's
 * S(low, high, a, b)  sorts two slots; L(low, a, b) and H(high, a, b) keep one result
 * O(row, slot)        is a row's median */
#ifndef PXL_OPS_RANK_NETWORKS_INTERFACE_H
#define PXL_OPS_RANK_NETWORKS_INTERFACE_H

#define NETWORK_ROWS {ROWS}
#define NETWORK_SLOTS {max(most for _, most in networks.values())}

/* clang-format off */
{body}/* clang-format on */

#endif"""


if __name__ == "__main__":
    print(header())
