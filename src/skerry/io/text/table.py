"""Small tables with a header, such as targets, plans and Marxan's files."""

from collections.abc import Collection
from itertools import chain
from typing import NamedTuple

from skerry.io.text.commas import without_commas
from skerry.io.text.lines import Line, table_lines


class Table(NamedTuple):
    """`header` has the columns' names in lower case. It is empty if the table has none."""

    header: list[str]
    rows: list[Line]

    def column(self, *names: str) -> int | None:
        """Return the column of the first of these names that the header has."""
        return next((self.header.index(name) for name in names if name in self.header), None)

    def cells(self, column: int | None) -> list[str]:
        return [cell_at(row, column) for row in self.rows]


def split_header(lines: list[Line], names: Collection[str]) -> Table:
    """Take the first line that has one of these names for the header. Drop any titles above it."""
    for index, line in enumerate(lines):
        header = [cell.lower() for cell in line.cells]
        if any(name in names for name in header):
            return Table(header, lines[index + 1 :])
    return Table([], lines)


def number_lines(text: str) -> list[Line]:
    """Return a table's lines, with no comma left in any number."""
    lines = table_lines(text)
    cells = chain.from_iterable(line.cells for line in lines)
    plain = without_commas(cells, lines[0].sep if lines else "")
    if not plain:
        return lines
    return [line._replace(cells=[plain.get(cell, cell) for cell in line.cells]) for line in lines]


def cell_at(line: Line, column: int | None) -> str:
    """Return a row's cell, which is empty if the row is too short or there is no such column."""
    return line.cells[column] if column is not None and column < len(line.cells) else ""
