"""The bars and rules that Markdown and printed tables put around their cells."""

import re

from skerry.io.text.lines import NumberedLines

_RULE = re.compile(r"[|+][-=:+| ]*[-=][-=:+| ]*")
_EVERY_SECOND = re.compile(r"[^| ](?: *\| *[^| ])+")


def without_frame(lines: NumberedLines) -> tuple[NumberedLines, str | None]:
    """Return the lines without outer bars and rules, and `|` if bars part their cells."""
    if not lines or ("|" not in lines[-1][1] and not _RULE.fullmatch(lines[-1][1].strip())):
        return lines, None
    start = next((i for i, (_, x) in enumerate(lines) if "|" in x or _RULE.fullmatch(x.strip())), 0)
    titles = lines[:start]
    rows = [(number, line.strip()) for number, line in lines[start:]]
    rows = [(number, row) for number, row in rows if not _is_rule(row)]
    if not rows or any(not any(map(str.isalpha, line)) for _, line in titles):
        return lines, None
    if all(_EVERY_SECOND.fullmatch(row) for _, row in rows):
        return titles + rows, "|"
    if not all(len(row) > 1 and row[0] == row[-1] == "|" for _, row in rows):
        has_rule = len(rows) < len(lines) - start
        return (titles + rows, "|") if has_rule and _is_table(rows) else (lines, None)
    rows = [(number, row[1:-1]) for number, row in rows]
    if not _is_table(rows):
        return lines, None
    if len(rows) > 1 and rows[1][0] > rows[0][0] + 1 and not rows[0][1].strip("| "):
        rows = rows[1:]  # Markdown needs a header, so a table without one has it empty.
    return titles + rows, "|" if any("|" in row for _, row in rows) else None


def _is_rule(row: str) -> bool:
    return "--" in row.replace("=", "-").replace(":", "-") and bool(_RULE.fullmatch(f"|{row}"))


def _is_table(rows: NumberedLines) -> bool:
    """Tell a table from a maze or a dungeon whose walls are bars."""
    cells = {cell.strip() for _, row in rows for cell in row.split("|")} - {""}
    if all(any(map(str.isalnum, cell)) and not set(cell) & set("#@") for cell in cells):
        return bool(cells) and not any(".." in cell for cell in cells)
    is_even = len({row.count("|") for _, row in rows}) == 1 and "|" in rows[0][1]
    return is_even and all(len(cell) == 1 or any(map(str.isalnum, cell)) for cell in cells)
