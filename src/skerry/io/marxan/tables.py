"""The cells of Marxan's tables, by their columns' names or by their places."""

from collections import Counter
from fractions import Fraction

import numpy as np

from skerry.errors import InputError
from skerry.io.text.cells import is_number
from skerry.io.text.lines import Line, filled_length
from skerry.io.text.table import cell_at, split_header
from skerry.model.values import NUMBER


def number_at(line: Line, column: int, what: str) -> str:
    cell = cell_at(line, column)
    if not NUMBER.fullmatch(cell) or not np.isfinite(float(cell)):
        raise InputError(
            f"line {line.number} has the {what} {cell!r:.40}, which is not a plain number"
        )
    return cell


def amount_at(line: Line, column: int, what: str) -> float:
    if (number := float(number_at(line, column, what))) < 0:
        raise InputError(f"line {line.number} has the {what} {number:g}, which is negative")
    return number


def id_at(line: Line, column: int, what: str = "id") -> int:
    cell = number_at(line, column, what)
    number = int(cell) if cell.isdecimal() else Fraction(cell)
    if number != int(number):
        raise InputError(f"line {line.number} has the {what} {cell}, which is not whole")
    return int(number)


def unit_at(line: Line, column: int, units: dict[int, int]) -> int:
    """Return the number of the unit that a cell names."""
    if (unit := id_at(line, column, "unit")) not in units:
        raise InputError(f"line {line.number} has the unit {unit}, which its own table lacks")
    return units[unit]


class NamedTable:
    """A table whose header has the column `key`, in which each row has a number of its own."""

    def __init__(self, lines: list[Line], key: str) -> None:
        header, self.rows = split_header(lines, [key])
        if not header or not self.rows:
            raise InputError(f"it needs a header with the column {key}, and rows below that")
        self.columns = {name: column for column, name in enumerate(header) if name}
        for row in self.rows:
            if filled_length(row.cells) > len(header):
                raise InputError(f"line {row.number} has more cells than the header")
        self.keys = [id_at(row, self.columns[key], key) for row in self.rows]
        if len(set(self.keys)) < len(self.keys):
            repeated = Counter(self.keys).most_common(1)[0][0]
            raise InputError(f"it has the {key} {repeated} more than once")

    def text(self, row: Line, name: str) -> str:
        return cell_at(row, self.columns.get(name))

    def number(self, row: Line, name: str) -> Fraction | None:
        """Return a row's number, or `None` if it has none or -1, by which Marxan means none."""
        if not self.text(row, name):
            return None
        number = Fraction(number_at(row, self.columns[name], name))
        return number if number >= 0 else None

    def amounts(self, name: str, default: float) -> list[float]:
        if name not in self.columns:
            return [default] * len(self.rows)
        return [amount_at(row, self.columns[name], name) for row in self.rows]

    def columns_of_numbers(self) -> list[str]:
        """Return the names of the columns that hold a number above 0."""
        return [
            name
            for name in self.columns
            if any(_is_positive(self.text(row, name)) for row in self.rows)
        ]


def _is_positive(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell)) and float(cell) > 0


def rows_by_position(lines: list[Line], order: tuple[str, str, str]) -> list[Line]:
    """Return a table's rows. Its header has no meaning, unless it shows that the order is wrong."""
    are_rows = (sum(map(is_number, line.cells[: len(order)])) > 1 for line in lines)
    start = next((at for at, is_row in enumerate(are_rows) if is_row), None)
    if start is None:
        raise InputError(f"it has no rows of {', '.join(order)}")
    for header in lines[:start]:
        names = tuple(name.lower() for name in header.cells if name)
        if set(order[:2]) <= set(names) and names[:2] != order[:2]:
            raise InputError(f"Marxan reads its columns as {', '.join(order)}; put them so")
    width = max(len(order), *(filled_length(line.cells) for line in lines[: start or 1]))
    for row in lines[start:]:
        if row.sep == "," and filled_length(row.cells) > width:
            raise InputError(f"line {row.number} has more cells than the header")
    return lines[start:]
