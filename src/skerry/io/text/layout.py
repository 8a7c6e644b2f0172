"""Finding the map in a table: past its titles, size line, labels and padding."""

import re
from collections.abc import Collection

from skerry.errors import InputError, warn
from skerry.io.text.cells import grid_of, grid_of_packed
from skerry.io.text.labels import has_header_and_index, past_labels, refuse_counting
from skerry.io.text.lines import Line, filled_length, usual_width
from skerry.io.text.titles import past_titles, size_claim, size_line
from skerry.model.grid import Grid, with_provenance
from skerry.model.values import canonical
from skerry.options import Option

_NUMBERS_IN_ONE_CELL = re.compile(r"[0-9.]+(?:[ \t;]+[0-9.,]+)+")


def find_grid(
    lines: list[Line], guess: bool = True, needs_size: bool = False, blank: Collection[int] = ()
) -> Grid:
    """Return the map in these lines. Without `guess`, all of them are its rows.

    `blank` has the numbers of the blank lines, which are not among `lines`.
    """
    if not lines:
        raise InputError("it is empty: there are no rows to read")
    packed = isinstance(lines[-1].cells, str)
    only_separators = {line.number for line in lines if not any(line.cells)}
    lines = _trim(lines, guess, packed)
    first = lines[0]
    claim = None
    if guess:
        shape = len(lines) - 1, usual_width(lines[1:] or lines)
        claim = size_line(first, shape, needs_size)
    rows = lines[1:] if claim else lines
    if not packed:
        rows = _without_padding(rows)
        if guess and not claim:
            rows = past_labels(rows)
    _check_widths(rows, first, claim)
    if not claim or len(rows) < claim[0]:
        rows = _with_empty_rows(rows, {*blank, *only_separators}, only_separators, guess)
    check_row_count(len(rows), first.number, claim)
    runs = [line.run for line in rows]
    if packed:
        return with_provenance(grid_of_packed([str(line.cells) for line in rows]), runs=runs)
    _refuse_mixed_separators(rows)
    grid = grid_of([line.cells for line in rows], first.sep)
    if guess and not claim:
        refuse_counting(grid.values)
    return with_provenance(grid, runs=runs)


def _trim(lines: list[Line], guess: bool, packed: bool) -> list[Line]:
    """Drop titles, the separators that trail every row, and rows of only separators."""
    if packed:
        return past_titles(lines, packed) if guess else lines
    lines = _without_padding(lines)
    return _without_empty_rows(_without_padding(past_titles(lines, packed) if guess else lines))


def _without_padding(lines: list[Line]) -> list[Line]:
    """Cut the separators that trail every row."""
    width = max((filled_length(line.cells) for line in lines), default=0)
    if lines and not width:
        raise InputError("it is empty: no cell holds a value")
    return [line._replace(cells=line.cells[:width]) for line in lines]


def _without_empty_rows(lines: list[Line]) -> list[Line]:
    """Drop rows of only separators, unless other rows have empty cells too."""
    filled = [line for line in lines if any(line.cells)]
    rows = filled[1:] if filled and size_claim(filled[0].text) else filled
    width = max((filled_length(line.cells) for line in rows), default=0)
    below_labels = rows[1:] if rows and not rows[0].cells[0] and len(rows) > 1 else rows
    has_gaps = any("" in list(line.cells[:width]) for line in below_labels)
    has_gaps |= rows is not below_labels and not has_header_and_index(rows)
    return lines if has_gaps or not filled else filled


def _with_empty_rows(
    rows: list[Line], empty: set[int], only_separators: set[int], guess: bool
) -> list[Line]:
    """Put back the empty rows inside a map whose water has no spelling but an empty cell."""
    by_number = {line.number: line for line in rows}
    inner = sorted(
        n for n in empty - by_number.keys() if rows and rows[0].number < n < rows[-1].number
    )
    if not inner:
        return rows
    values = {canonical(cell.replace(",", ".")) for cell in set().union(*(x.cells for x in rows))}
    if not values.isdisjoint((0, ".")):
        return rows
    if len(values - {""}) == 1:
        warn_of_empty_rows(inner[0])
    else:  # Any of several classes might be water.
        inner = [number for number in inner if number in only_separators]
        if inner and guess:
            warn(
                f"the empty row in line {inner[0]} was skipped; "
                f"{Option('header', 0)} keeps such rows as nodata"
            )
            return rows
    width = len(rows[0].cells)
    cells = " " * width if isinstance(rows[0].cells, str) else [""] * width
    by_number |= {number: rows[0]._replace(number=number, text="", cells=cells) for number in inner}
    return [by_number[number] for number in sorted(by_number)]


def warn_of_empty_rows(first: int) -> None:
    warn(
        f"the map spells no water, so its empty rows were read as water, from line {first} on; "
        "delete any that are only spacing"
    )


def _check_widths(rows: list[Line], first: Line, claim: tuple[int, int] | None) -> None:
    width = claim[1] if claim else usual_width(rows)
    usual = "other rows have"
    remedy = "rows must be equally long"
    if claim:
        usual = f"line {first.number} gives the size as {claim[0]} x"
        remedy = "correct the row or the size"
    for line in rows:
        if len(line.cells) != width:
            if not any(map(str.isalnum, line.text)):
                remedy += f" ({Option('sep', '')} makes every character a cell)"
            raise InputError(
                f"line {line.number} has {len(line.cells)} cells, but {usual} {width}; {remedy}"
            )


def check_row_count(count: int, size_line_number: int, claim: tuple[int, int] | None) -> None:
    if claim and count != claim[0]:
        raise InputError(
            f"line {size_line_number} gives the size as {claim[0]} x {claim[1]}, but {count} "
            f"rows follow; {'is it cut short?' if count < claim[0] else 'correct the size'}"
        )


def _refuse_mixed_separators(lines: list[Line]) -> None:
    suspects = set(filter(_NUMBERS_IN_ONE_CELL.fullmatch, set().union(*(x.cells for x in lines))))
    if suspects:
        for line in lines:
            if cell := min(suspects.intersection(line.cells), default=None):
                raise InputError(
                    f"line {line.number} has several numbers in the cell {cell!r:.40}; "
                    f"use one separator throughout, or name it with {Option('sep')}"
                )
