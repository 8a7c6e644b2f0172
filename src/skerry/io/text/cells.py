"""From cells as they are written to an array of numbers, truth values or words."""

import math
import re
from collections.abc import Sequence
from itertools import chain

import numpy as np

from skerry.errors import InputError
from skerry.io.text.commas import DECIMAL, GROUPED, without_commas
from skerry.model.grid import Grid
from skerry.model.values import NUMBER
from skerry.runtime.arrays import Array

LONGEST_CELL = 256
MISSING = {"", "nan", "na", "n/a", "#n/a", "null", "none", "<na>"}
_INFINITY = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE)
_SPREADSHEET_ERROR = re.compile(r"#(DIV/0!|VALUE!|REF!|NUM!|NULL!|NAME\?)")
_TRUTHS = {"true": True, "false": False}


def is_number(cell: str) -> bool:
    return any(form.fullmatch(cell) for form in (NUMBER, DECIMAL, GROUPED, _INFINITY))


def is_missing(value: object) -> bool:
    """Return whether a field's value says that there is none, as `None`, NaN and "NA" do."""
    return str(value).strip().lower() in MISSING


def is_word(cell: str) -> bool:
    """Return whether a cell is neither a number, a truth value nor a mark of no data."""
    return not (is_number(cell) or cell.lower() in MISSING or cell.lower() in _TRUTHS)


def grid_of(rows: Sequence[Sequence[str]], sep: str = "") -> Grid:
    """Return the grid of equally long rows, whose cells `sep` parted.

    Each spelling is converted only once.
    """
    codes = {cell: code for code, cell in enumerate(dict.fromkeys(chain.from_iterable(rows)))}
    if len(longest := max(codes, key=len)) > LONGEST_CELL:
        raise InputError(f"the cell {longest[:20]!r}... is over {LONGEST_CELL} characters long")
    if cell := next(filter(_SPREADSHEET_ERROR.fullmatch, codes), None):
        row = next(index for index, cells in enumerate(rows) if cell in cells)
        raise InputError(f"cell ({row}, {rows[row].index(cell)}) holds the formula error {cell}")
    values = _values_of(list(codes), sep)
    places = np.fromiter(map(codes.__getitem__, chain.from_iterable(rows)), np.intp)
    nodata: str | float | None = None
    if values.dtype.kind == "U":
        nodata = "" if "" in codes else None
    elif values.dtype.kind == "f" and np.isnan(values).any():
        nodata = math.nan
    return Grid(values[places].reshape(len(rows), -1), nodata=nodata)


def _values_of(cells: list[str], sep: str) -> Array:
    if any(map(is_word, cells)):
        return np.array(cells)
    if all(cell.lower() in _TRUTHS for cell in cells):
        return np.array([_TRUTHS[cell.lower()] for cell in cells])
    plain = without_commas(cells, sep)
    numbers = [_number(plain.get(cell, cell)) for cell in cells]
    whole = [number for number in numbers if isinstance(number, int)]
    bits = 63 if len(whole) == len(numbers) else 53
    if max(map(abs, whole), default=0) >> bits:
        return np.array(cells)  # As text they stay exact.
    return np.array(numbers, np.int64 if len(whole) == len(numbers) else float)


def _number(cell: str) -> int | float:
    if cell.lower() in MISSING:
        return math.nan
    if cell.lower() in _TRUTHS:
        return int(_TRUTHS[cell.lower()])
    return int(cell) if cell.lstrip("+-").isdigit() else float(cell)


def grid_of_packed(rows: Sequence[str]) -> Grid:
    """Return the grid of equally long rows with one character to a cell."""
    codes = np.array(rows).view(np.uint32).reshape(len(rows), -1)
    if ord("0") <= codes.min() and codes.max() <= ord("9"):
        return Grid(np.subtract(codes, ord("0"), dtype=np.int64))
    return Grid(codes.view("U1"))
