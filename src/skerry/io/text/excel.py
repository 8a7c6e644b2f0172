"""Maps typed into a spreadsheet."""

import warnings
from typing import Any

from skerry.errors import InputError, require
from skerry.io.text.layout import Line, find_grid
from skerry.model.grid import Grid, check_claim

MAX_SHEET_CELLS = 2**24


def read_excel(path: str, header: int | None, needs_size: bool) -> Grid:
    """Return the map in the first sheet's used range, wherever that starts."""
    rows = _rows(path)
    used = [index for index, row in enumerate(rows) if any(row)]
    if not used:
        raise InputError("its first sheet is empty")
    left = min(next(col for col, cell in enumerate(rows[index]) if cell) for index in used)
    width = max(map(len, rows))
    lines = []
    for index in range(used[0] + (header or 0), used[-1] + 1):
        cells = (rows[index] + [""] * width)[left:width]
        lines.append(Line(index + 1, " ".join(cells), cells))
    return find_grid(lines, header is None, needs_size)


def _rows(path: str) -> list[list[str]]:
    openpyxl = require("openpyxl", "excel", "reading a spreadsheet")
    try:
        with open(path, "rb") as file, warnings.catch_warnings(action="ignore"):
            shown, typed = (
                _sheet_values(openpyxl.load_workbook(file, read_only=True, data_only=results))
                for results in (True, False)
            )
    except InputError:
        raise
    except Exception as error:  # The XML and ZIP layers raise errors of many kinds.
        raise InputError(f"the spreadsheet cannot be read: {error}") from error
    for number, (results, entries) in enumerate(zip(shown, typed, strict=True), 1):
        for col, (result, entry) in enumerate(zip(results, entries, strict=True), 1):
            if result is None and entry is not None and '""' not in str(entry):
                raise InputError(
                    f"the formula in row {number}, column {col} has no stored result; "
                    "open the file in a spreadsheet program and save it"
                )
    return [["" if cell is None else str(cell).strip() for cell in row] for row in shown]


def _sheet_values(workbook: Any) -> list[tuple[Any, ...]]:
    sheet = workbook.worksheets[0]
    check_claim((sheet.max_row or 1, sheet.max_column or 1), MAX_SHEET_CELLS)
    sheet.reset_dimensions()  # Some programs store too small a range.
    rows, width = [], 1
    for row in sheet.iter_rows(values_only=True):
        rows.append(row)
        width = max(width, len(row))
        check_claim((len(rows), width), MAX_SHEET_CELLS)
    return rows
