"""Numbers and users' text, as messages and pictures show them."""

import math
import re
from collections.abc import Sequence
from decimal import ROUND_FLOOR, Context

_BYTE_UNITS = {"": 0, "k": 1, "m": 2, "g": 3, "t": 4}


def in_bytes(size: float) -> str:
    """Return a size in words, such as `1.5 GB`."""
    for unit in ("bytes", "kB", "MB", "GB", "TB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{_three_digits(size)} PB"


def byte_count(text: str) -> int:
    """Read a size such as `2GB` or `512 MiB`, or raise `ValueError`."""
    match = re.fullmatch(r"(.+?)\s*([kmgt]?)(i?)b?", text.lower())
    if not match:
        raise ValueError
    return int(float(match[1]) * (1024 if match[3] else 1000) ** _BYTE_UNITS[match[2]])


def in_time(seconds: float) -> str:
    """Return a duration in words, such as `3 hours`."""
    for unit, length in (("years", 31_557_600), ("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{_three_digits(seconds / length)} {unit}"
    return f"{_three_digits(max(seconds, 0.001))} seconds"


def _three_digits(number: float) -> str:
    """Return three significant digits, with no exponent."""
    if number >= 1e12:
        return "trillions of"
    return f"{float(f'{number:.3g}'):,.0f}" if number >= 100 else f"{number:.3g}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def printable(text: object) -> str:
    """Return a user's text with control characters spelled out, so that it stays text."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in str(text))


def in_figures(number: float) -> str:
    """Return a whole number in full, and any other to six digits or its units."""
    if isinstance(number, int):
        return f"{number:,}"
    return f"{number:,.{'0f' if abs(number) >= 1e5 else '6g'}}"


def optimality(value: float, bound: float) -> str:
    """Return `optimal`, or how far from it a value can be. The share is rounded up."""
    if value == bound:
        return "optimal"
    gap = abs(value - bound)
    is_share = value * bound > 0 and gap < 10 * abs(bound)
    within = (
        f"{math.ceil(1000 * gap / min(abs(value), abs(bound))) / 10:g}%"
        if is_share
        else in_figures(gap)
    )
    return f"within {within} of optimal: the bound is {in_figures(bound)}"


def rounded_down(bound: float) -> str:
    """Return a lower bound in a few figures, so that it still holds."""
    if bound == int(bound):
        return str(int(bound))
    return f"{Context(6, ROUND_FLOOR).create_decimal(repr(bound)):f}"


def align_table(rows: Sequence[Sequence[object]]) -> str:
    """Return a table with each column aligned to the right."""
    cells = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.rjust, row, widths)) for row in cells)
