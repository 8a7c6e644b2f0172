"""Reading a patch graph's tables: Conefor's node and distance files, and their relatives."""

import re
from typing import Any, NamedTuple

from skerry.errors import InputError, warn
from skerry.io.text.cells import MISSING, grid_of, is_number, is_word
from skerry.io.text.edge_list import end_columns
from skerry.io.text.lines import Line, filled_length, table_lines
from skerry.io.text.matrix import Matrix, square_matrix

_LINK_NUMBER = re.compile(r"dist|len|cost|prob", re.IGNORECASE)
_PROBABILITY = re.compile(r"prob(ability|abilities|s)?|pij", re.IGNORECASE)


class Table(NamedTuple):
    """Rows of ids as they are written, and then a number. `heading` is that number's column's."""

    rows: list[tuple[Any, ...]]
    line_numbers: list[int]
    heading: str


def names_probabilities(heading: object) -> bool:
    return bool(_PROBABILITY.fullmatch(str(heading)))


def names_lengths(heading: object) -> bool:
    return bool(_LINK_NUMBER.match(str(heading))) and not names_probabilities(heading)


def link_columns(names: list[str]) -> list[int] | None:
    """Return the columns of a link's ends and its number, if a header names them."""
    ends = end_columns(names)
    if ends is None:
        return None
    others = [col for col, name in enumerate(names) if name and col not in ends]
    if len(others) > 1:
        others = [col for col in others if _LINK_NUMBER.match(names[col])]
    return [*ends, others[0]] if len(others) == 1 else None


def parse_patch_table(text: str) -> tuple[Table, list[bool]]:
    """Also return which rows are candidates: those with 0, and not 1, in a third column."""
    lines = table_lines(text)
    headers = [line for line in lines if all(is_word(cell) for cell in line.cells if cell)]
    rows = [line for line in lines if line not in headers]
    named = [line.cells for line in headers if filled_length(line.cells) > 1]  # Not a title.
    names = named[-1] if named else ("id",) * 3
    has_types = bool(rows) and all(filled_length(line.cells) == 3 for line in rows)
    if not (has_types and filled_length(names) == 3 and names[0]):
        table = _table(lines, ("an id", "an attribute"))
        return table, [False] * len(table.rows)
    types = [line.cells[2].replace(",", ".") for line in rows]
    for line, kind in zip(rows, types, strict=True):
        if not is_number(kind) or float(kind) not in (0, 1):
            raise InputError(
                f"line {line.number} must hold an id and an attribute, and in a third column only "
                f"1, or 0 for a candidate; not {line.text.strip()!r:.60}"
            )
    table = _table(
        [line._replace(cells=line.cells[:2]) for line in lines], ("an id", "an attribute")
    )
    return table, [float(kind) == 0 for kind in types]


def parse_link_table(text: str, patch_count: int) -> Table | Matrix:
    lines = table_lines(text)
    matrix = square_matrix(lines, diagonal=1)
    if matrix is not None and (matrix.labels or len(matrix.values) == patch_count):
        return matrix
    return _table(lines, ("an id", "another id", "a distance"))


def _table(lines: list[Line], columns: tuple[str, ...]) -> Table:
    headers = []
    while lines and all(is_word(cell) for cell in lines[0].cells if cell):
        headers.append(lines.pop(0))
    if not lines:
        warn("it has no rows")
    header = list(headers[-1].cells[: filled_length(headers[-1].cells)]) if headers else []
    width = max((filled_length(line.cells) for line in lines), default=0)
    if len(header) == width - 1 >= len(columns):
        header.insert(0, "")  # R names no column above its rows' own names.
    named = link_columns(header) if len(columns) == 3 else None
    first = 1 if len(header) == len(columns) + 1 and not header[0] else 0
    picked = named or list(range(first, first + len(columns)))
    width = len(header) if named else picked[-1] + 1
    rows = [_cells(line, picked, width, columns) for line in lines]
    written = [row[-1] for row in rows]
    numbers = grid_of([written], lines[0].sep).values[0].astype(float).tolist() if rows else []
    return Table(
        [(*row[:-1], number) for row, number in zip(rows, numbers, strict=False)],
        [line.number for line in lines],
        header[picked[-1]] if len(header) > picked[-1] else "",
    )


def _cells(line: Line, picked: list[int], width: int, columns: tuple[str, ...]) -> list[str]:
    cells = [line.cells[col] for col in picked if col < len(line.cells)]
    is_whole = len(cells) == len(picked) and filled_length(line.cells) <= width
    if not is_whole or not is_number(cells[-1]) or any(x.lower() in MISSING for x in cells):
        wanted = f"{', '.join(columns[:-1])} and {columns[-1]}"
        raise InputError(f"line {line.number} must hold {wanted}, not {line.text.strip()!r:.60}")
    return cells
