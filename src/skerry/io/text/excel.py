"""Maps typed into a spreadsheet."""

import posixpath
import re
import warnings
import zipfile
from collections import Counter
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple
from xml.etree import ElementTree

from skerry.errors import InputError, require
from skerry.io.layers import layer_index, only_candidate
from skerry.io.text.cells import is_word
from skerry.io.text.layout import find_grid
from skerry.io.text.lines import Line
from skerry.model.grid import Grid, check_claim
from skerry.model.values import plain_letters
from skerry.options import Option

if TYPE_CHECKING:
    from openpyxl import Workbook

MAX_SHEET_CELLS = 2**24
_MERGED_RANGE = re.compile(rb"""<(?:\w+:)?mergeCell\s[^>]*?ref=["']([A-Z0-9:$]+)""")
_RECALCULATE = "open the file in a spreadsheet program, recalculate it and save it"


class _Sheet(NamedTuple):
    shown: list[tuple[Any, ...]]
    typed: list[tuple[Any, ...]]  # With formulas in place of their results.
    merged: list[tuple[int, int, int, int]]  # First column, first row, last column, last row.
    awaits_calculation: bool


def read_excel(path: str, layer: str | int | None, header: int | None, needs_size: bool) -> Grid:
    """Return the map in a sheet's used range, wherever that starts."""
    sheet = _load(path, layer)
    _check_formulas(sheet)
    rows = [
        ["" if cell is None else plain_letters(str(cell)).strip() for cell in row]
        for row in sheet.shown
    ]
    rows = _with_merged_ranges_filled(rows, sheet.merged, skips_titles=header is None)
    used = [index for index, row in enumerate(rows) if any(row)]
    if not used:
        raise InputError(f"its sheet is empty; {Option('layer')} picks another")
    left = min(next(col for col, cell in enumerate(rows[index]) if cell) for index in used)
    lines = [
        Line(index + 1, " ".join(rows[index][left:]), rows[index][left:])
        for index in range(used[0] + (header or 0), used[-1] + 1)
    ]
    return find_grid(lines, header is None, needs_size)


def _load(path: str, layer: str | int | None) -> _Sheet:
    openpyxl = require("openpyxl", "excel", "reading a spreadsheet")
    try:
        with open(path, "rb") as file, warnings.catch_warnings(action="ignore"):
            books = [
                openpyxl.load_workbook(file, read_only=True, data_only=results)
                for results in (True, False)
            ]
            name = _sheet_name(books[1], layer)
            shown, typed = (_sheet_values(book[name]) for book in books)
            ranges, awaits_calculation = _merged_ranges_and_state(zipfile.ZipFile(file), name)
            merged = list(map(openpyxl.utils.range_boundaries, ranges))
            return _Sheet(shown, typed, merged, awaits_calculation)
    except InputError:
        raise
    except Exception as error:  # The XML and ZIP layers raise errors of many kinds.
        raise InputError(f"the spreadsheet cannot be read: {error}") from error


def _sheet_name(book: "Workbook", layer: str | int | None) -> str:
    names: list[str] = [sheet.title for sheet in book.worksheets]
    if layer is not None:
        return names[layer_index(names, layer, "sheet")]
    visible = [name for name in names if book[name].sheet_state == "visible"] or names
    if len(visible) == 1:
        return visible[0]
    extents = {name: _extent(_sheet_values(book[name])) for name in visible}
    tables = [name for name in visible if extents[name] > 1]  # A line or a column is a note.
    candidates = tables or [name for name in visible if extents[name]]
    only_candidate(candidates, "sheet")
    return (candidates or visible)[0]


def _extent(rows: list[tuple[Any, ...]]) -> int:
    """Return how many rows or how many columns hold a value, whichever is fewer."""
    filled = [{col for col, cell in enumerate(row) if cell is not None} for row in rows]
    return min(sum(map(bool, filled)), len(set().union(*filled)))


def _sheet_values(sheet: Any) -> list[tuple[Any, ...]]:
    check_claim((sheet.max_row or 1, sheet.max_column or 1), MAX_SHEET_CELLS)
    sheet.reset_dimensions()  # Some programs store too small a range.
    rows = []
    width = 1
    for row in sheet.iter_rows(values_only=True):
        rows.append(row)
        width = max(width, len(row))
        check_claim((len(rows), width), MAX_SHEET_CELLS)
    return rows


def _merged_ranges_and_state(archive: zipfile.ZipFile, name: str) -> tuple[list[str], bool]:
    """Return what openpyxl leaves out when it streams a sheet, or fills in with a default."""
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    sheet = next(each for each in book.iterfind(".//{*}sheet") if each.get("name") == name)
    relation = next(value for key, value in sheet.items() if key.endswith("}id"))
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(each.attrib["Target"] for each in relations if each.get("Id") == relation)
    content = archive.read(posixpath.normpath(posixpath.join("/xl", target)).lstrip("/"))
    flags = [each.get("fullCalcOnLoad") for each in book.iterfind("{*}calcPr")]
    return [each.decode() for each in _MERGED_RANGE.findall(content)], flags in (["1"], ["true"])


def _check_formulas(sheet: _Sheet) -> None:
    """Refuse a sheet whose formulas have no results, or may have none.

    Some writers store no result for a formula. Others store 0, and ask for a calculation.
    """
    formulas = [
        (f"the formula in row {row}, column {col}", result, entry)
        for row, cells in enumerate(zip(sheet.shown, sheet.typed, strict=True), 1)
        for col, (result, entry) in enumerate(zip(*cells, strict=True), 1)
        if entry != result
    ]
    for place, result, entry in formulas:
        if result is None and '""' not in str(entry):
            raise InputError(f"{place} has no stored result; {_RECALCULATE}")
    if sheet.awaits_calculation and formulas:
        doubtful = [place for place, result, _ in formulas if result in (0, None)]
        if doubtful:
            verb = "was never" if len(doubtful) == len(formulas) else "may never have been"
            raise InputError(f"{doubtful[0]} {verb} calculated; {_RECALCULATE}")


def _with_merged_ranges_filled(
    rows: list[list[str]], merged: list[tuple[int, int, int, int]], skips_titles: bool
) -> list[list[str]]:
    """Return equally long rows, in which a merged range's value is in all of its cells."""
    merged = [
        box for box in merged if box[1] <= len(rows) and any(rows[box[1] - 1][box[0] - 1 : box[0]])
    ]
    height = max([len(rows), *(box[3] for box in merged)])
    width = max([0, *map(len, rows), *(box[2] for box in merged)])
    check_claim((height, width), MAX_SHEET_CELLS)
    rows = [row + [""] * (width - len(row)) for row in [*rows, *[[]] * (height - len(rows))]]
    title_rows = _title_rows(rows) if skips_titles and merged else 0
    for left, top, right, bottom in merged:
        if top > title_rows:
            for row in rows[top - 1 : bottom]:
                row[left - 1 : right] = [rows[top - 1][left - 1]] * (right - left + 1)
    return rows


def _title_rows(rows: list[list[str]]) -> int:
    """Count the first rows that hold only a title, which is often merged across the map."""
    counts = Counter(chain.from_iterable(rows))
    count = 0
    for row in rows:
        filled = list(filter(None, row))
        if len(filled) > 1 or any(counts[x] > 1 or len(x) < 2 or not is_word(x) for x in filled):
            break
        count += 1
    # Among other words, a lone word may as well be a class.
    has_words = any(len(cell) > 1 and is_word(cell) for row in rows[count:] for cell in row)
    is_prose = any(" " in cell for row in rows[:count] for cell in row)
    return count if any(map(any, rows[count:])) and (is_prose or not has_words) else 0
