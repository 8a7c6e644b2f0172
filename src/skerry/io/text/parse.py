"""Maps as text: separated, packed, drawn or bracketed."""

import re

from skerry.io.text.cells import is_number
from skerry.io.text.clusters import as_single_characters, with_clusters
from skerry.io.text.decoding import tidy
from skerry.io.text.drawing import read_drawing
from skerry.io.text.frames import without_frame
from skerry.io.text.labels import has_counting_labels
from skerry.io.text.layout import find_grid
from skerry.io.text.lines import (
    PACKED,
    QUOTED,
    SPACES,
    Line,
    NumberedLines,
    guess_separator,
    separator_hint,
    split_lines,
)
from skerry.io.text.numbers import parse_numbers
from skerry.io.text.titles import MOST_TITLE_LINES, size_claim, size_line
from skerry.model.grid import Grid, Provenance, Run
from skerry.model.reading import Reading
from skerry.runtime.arrays import Array

_LONG_TEXT = 1 << 16
_FRACTION_OR_NEGATIVE = re.compile(r"-\d+|-?\d+\.\d+")


def parse_text(text: str, reading: Reading) -> Grid:
    """Return the map in a text. The reading's `header` and `sep` override what would be guessed."""
    text, clusters = as_single_characters(tidy(text))
    all_lines = list(enumerate(text.split("\n"), 1))[reading.header :]
    grid = None
    if reading.sep in (None, PACKED) and not reading.needs_size:
        grid = read_drawing(all_lines, reading)
    if grid is None:
        grid = _parse_rows(all_lines, reading)
    return with_clusters(grid, clusters)


def _parse_rows(all_lines: NumberedLines, reading: Reading) -> Grid:
    guess = reading.header is None
    sep = reading.sep
    needs_size = reading.needs_size
    lines = [
        (number, line)
        for number, line in all_lines
        if line.strip(" " if "\t" in line else None) or (sep == PACKED and line)
    ]
    if sep is None:
        sep, lines = separator_hint(lines)
    if sep is None and not needs_size and _may_be_nested(lines):
        from skerry.io.text.nested import looks_nested, parse_nested

        if looks_nested(lines):
            return parse_nested(lines, reading.locates)
    if sep in (None, "|"):
        lines, bar = without_frame(lines)
        sep = sep or bar
    blank = [number for number, line in all_lines if not line.strip()]
    if sep is None:
        sep = guess_separator([line for _, line in lines])
        if sep == PACKED or _has_cells_like(sep, lines):
            rows = _packed_lines(lines) if sep == PACKED else list(split_lines(lines, PACKED))
            return find_grid(rows, guess, needs_size, blank)
        lines = _without_row_ends(lines, sep)
    if sep != PACKED and sum(len(line) for _, line in lines) > _LONG_TEXT:
        values = _long_table_of_numbers(lines, sep, guess, needs_size)
        if values is not None:
            runs = [Run(number, line, sep, values.shape[1]) for number, line in lines]
            return Grid(values, provenance=Provenance(runs=runs[-len(values) :]))
    return find_grid(list(split_lines(lines, sep)), guess, needs_size, blank)


def _has_cells_like(sep: str, lines: NumberedLines) -> bool:
    """Return whether a seeming separator is a symbol of a packed map, as in a roguelike."""
    rows = [line for _, line in lines]
    if sep not in ",;" or len(set(map(len, rows))) > 1:
        return False
    is_ragged = len({row.count(sep) for row in rows}) > 1
    return is_ragged and not re.search(r'[0-9"]|[^\W_]{3}', "".join(rows))


def _may_be_nested(lines: NumberedLines) -> bool:
    return any(bracket in line for _, line in lines[:MOST_TITLE_LINES] for bracket in "[({")


def _without_row_ends(lines: NumberedLines, sep: str) -> NumberedLines:
    """Drop the semicolon or comma that ends a row whose cells are parted by something else."""
    ends = tuple({",", ";"} - {sep})
    if not all(
        line.rstrip().endswith(ends) for _, line in lines[len(lines) // 2 : -1] or lines[:1]
    ):
        return lines
    return [
        (number, line.rstrip()[:-1] if line.rstrip().endswith(ends) else line)
        for number, line in lines
    ]


def _packed_lines(lines: NumberedLines) -> list[Line]:
    """Return rows with no separator, less the spaces, separators and quotes around them."""
    lines = [(number, line) for number, line in lines if line.strip(" \t,;")]
    rows = [line.strip() for _, line in lines]
    if len({len(row) for row in rows}) > 1 or all(row[-1] in ",;" for row in rows):
        rows = [row.rstrip(" \t,;") for row in rows]
    rows = [row[1:-1] if len(row) > 2 and QUOTED.fullmatch(row) else row for row in rows]
    if all(map(is_number, rows)) and any(map(_FRACTION_OR_NEGATIVE.fullmatch, rows)):
        return [
            Line(number, row, [row], SPACES) for (number, _), row in zip(lines, rows, strict=True)
        ]
    return [Line(number, line, row) for (number, line), row in zip(lines, rows, strict=True)]


def _long_table_of_numbers(
    lines: NumberedLines, sep: str, guess: bool, needs_size: bool
) -> Array | None:
    """Return a table of plain numbers at array speed, or `None` if it needs a closer look."""
    texts = [line for _, line in lines]
    if guess and size_claim(texts[0]):
        if (rest := parse_numbers(texts[1:], sep)) is None:
            return None
        shape = len(rest), rest.shape[1]
        if claim := size_line(next(split_lines(lines, sep)), shape, needs_size):
            return rest if claim == shape else None
    values = None if needs_size else parse_numbers(texts, sep)
    has_blank_lines = lines[-1][0] - lines[0][0] >= len(lines)
    if values is None or (has_blank_lines and values.min() == values.max()):
        return None
    return None if guess and has_counting_labels(values) else values
