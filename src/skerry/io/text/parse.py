"""Maps as text: separated, packed or bracketed."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from skerry.errors import InputError, warn
from skerry.io.text.cells import is_number
from skerry.io.text.decoding import tidy
from skerry.io.text.layout import (
    Line,
    find_grid,
    size_claim,
    warn_of_counting,
    warn_of_size_line,
)
from skerry.io.text.nested import looks_nested, parse_nested
from skerry.io.text.numbers import parse_numbers
from skerry.model.grid import Grid
from skerry.runtime.arrays import Array

MAX_TEXT_BYTES = 2**31
PACKED, SPACES = "", " "
_LONG_TEXT = 1 << 16
_LINES_SAMPLED = 40
_QUOTED = re.compile(r'"[^"]*"')
_SPACED_CELL = re.compile(r'"([^"]*)"(?=\s|$)|(\S+)')
_EXCEL_HINT = re.compile(r'"?sep=(.)"?')
_ONE_SYMBOL = re.compile(r" *([^\w\s,;])(?:\1| )*+")
_BARRED = re.compile(r"[\w.-]+( *\| *[\w.-]+)+")
_SPACED_DECIMAL_COMMAS = re.compile(r"-?\d+(,\d+)?( +-?\d+(,\d+)?)+")
_FRACTION_OR_NEGATIVE = re.compile(r"-\d+|-?\d+\.\d+")

NumberedLines = list[tuple[int, str]]


def parse_text(
    text: str, header: int | None = None, sep: str | None = None, needs_size: bool = False
) -> Grid:
    """Return the map in a text. `header` and `sep` override what would be guessed."""
    skipped = header or 0
    all_lines = tidy(text).split("\n")[skipped:]
    lines = [
        (number, line)
        for number, line in enumerate(all_lines, skipped + 1)
        if line.strip(" " if "\t" in line else None) or (sep == PACKED and line)
    ]
    if sep is None and lines and (hint := _EXCEL_HINT.fullmatch(lines[0][1].strip(" "))):
        sep, lines = hint[1], lines[1:]
    if sep is None and not needs_size and looks_nested(lines):
        return parse_nested(lines)
    if sep is None and _is_drawn_on_spaces([line for _, line in lines]):
        warn("the spaces in this drawing were read as cells; sep=' ' reads them as separators")
        return parse_text(text, header, PACKED, needs_size)
    guessed = sep is None
    if sep is None:
        sep = guess_separator([line for _, line in lines])
    guess = header is None
    if sep != PACKED and len(text) > _LONG_TEXT and lines:
        values = _long_table_of_numbers(lines, sep, guess, needs_size)
        if values is not None:
            return Grid(values)
    if sep == PACKED and guessed:
        return find_grid(_packed_lines(lines), guess, needs_size)
    return find_grid(list(split_lines(lines, sep)), guess, needs_size)


def _is_drawn_on_spaces(lines: list[str]) -> bool:
    """Return whether equally long lines hold one symbol, placed unevenly among spaces."""
    if len(set(map(len, lines))) != 1 or not _ONE_SYMBOL.fullmatch("".join(lines)):
        return False
    is_uneven = any(" " in line[::2].rstrip() or line[1::2].strip() for line in lines)
    return is_uneven and any(" " in line.strip() for line in lines)


def guess_separator(lines: list[str]) -> str:
    """Return the separator of most lines. A title or a size line is outvoted."""
    lines = [line for line in lines[-_LINES_SAMPLED:] if line.strip(" \t,;")]
    body = lines[1:] or lines
    votes = [_separator_of(line) for line in reversed(body)]
    winner = Counter(votes).most_common(1)[0][0] if votes else PACKED
    if winner == PACKED:
        # A row with only one cell filled looks packed, but for the separators around it.
        around = {line.strip(" ")[end] for line in body for end in (0, -1)}
        voted = [*votes, *map(_separator_of, lines[:1])]
        return next((vote for vote in voted if vote in around), PACKED)
    return SPACES if winner == "\t" and any(map(_is_spaced, body)) else winner


def _is_spaced(line: str) -> bool:
    """Return whether spaces part some of a line's cells, and are not inside words."""
    has_space = any(" " in cell.strip() for cell in line.split("\t"))
    return has_space and all(len(cell) == 1 or is_number(cell) for cell in line.split())


def _separator_of(line: str) -> str:
    line = _QUOTED.sub("q", line[:2000]).rstrip(" \t,;").strip()
    if ";" in line:
        return ";"
    if "\t" in line and ",\t" not in line:
        return "\t"
    if "," in line and not _SPACED_DECIMAL_COMMAS.fullmatch(line):
        return ","
    if _BARRED.fullmatch(line) and any(map(str.isalnum, line)):
        return "|"
    return SPACES if " " in line else PACKED


def split_lines(lines: Iterable[tuple[int, str]], sep: str) -> Iterator[Line]:
    """Yield the cells of each line."""
    for number, line in lines:
        if sep == PACKED:
            yield Line(number, line, line)
        elif sep == SPACES:
            quoted = '"' in line
            cells = [a or b for a, b in _SPACED_CELL.findall(line)] if quoted else line.split()
            if cells:
                yield Line(number, line, cells)
        elif line.strip() or sep == "\t":
            try:
                fields = next(csv.reader([line.strip(" ")], delimiter=sep, skipinitialspace=True))
            except csv.Error as error:
                raise InputError(f"line {number} cannot be split into cells: {error}") from error
            if line.count('"') % 2:
                raise InputError(f"line {number} has a quotation mark that is not closed")
            yield Line(number, line, [field.strip() for field in fields])


def _packed_lines(lines: NumberedLines) -> list[Line]:
    """Return rows with no separator, less the spaces, separators and quotes around them."""
    lines = [(number, line) for number, line in lines if line.strip(" \t,;")]
    rows = [line.strip() for _, line in lines]
    if len({len(row) for row in rows}) > 1 or all(row[-1] in ",;" for row in rows):
        rows = [row.rstrip(" \t,;") for row in rows]
    rows = [row[1:-1] if len(row) > 2 and _QUOTED.fullmatch(row) else row for row in rows]
    if all(map(is_number, rows)) and any(map(_FRACTION_OR_NEGATIVE.fullmatch, rows)):
        warn("each line was read as one number; sep='' makes every character a cell")
        return [Line(number, line, [row]) for (number, line), row in zip(lines, rows, strict=True)]
    is_drawing = not any(map(str.isalnum, "".join(rows[:_LINES_SAMPLED])[:_LONG_TEXT]))
    if is_drawing and len({len(line) - len(line.lstrip()) for _, line in lines}) > 1:
        warn("uneven spaces before the rows were dropped; sep='' makes every character a cell")
    return [Line(number, line, row) for (number, line), row in zip(lines, rows, strict=True)]


def _long_table_of_numbers(
    lines: NumberedLines, sep: str, guess: bool, needs_size: bool
) -> Array | None:
    """Return a table of plain numbers at array speed, or `None` if it needs a closer look."""
    texts = [line for _, line in lines]
    if guess and (claim := size_claim(texts[0])) and claim[0] == len(texts) - 1:
        values = parse_numbers(texts[1:], sep)
        if values is None or values.shape != claim:
            return None
        if claim[1] == len(next(split_lines(lines, sep)).cells) and not needs_size:
            warn_of_size_line(*lines[0])
        return values
    values = None if needs_size else parse_numbers(texts, sep)
    if values is not None and guess and values.dtype == np.int64:
        warn_of_counting(values[0].astype(str).tolist(), values[:, 0].astype(str).tolist())
    return values
