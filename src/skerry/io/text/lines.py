"""Cutting lines of text into cells, and guessing the separator."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from skerry.errors import InputError
from skerry.io.text.cells import is_number
from skerry.io.text.decoding import tidy
from skerry.model.grid import Run

PACKED = ""
SPACES = " "
LINES_SAMPLED = 40
QUOTED = re.compile(r'"[^"]*"')
_SPACED_CELL = re.compile(r'"([^"]*)"(?=\s|$)|(\S+)')
_BARRED = re.compile(r"[\w.-]+( *\| *[\w.-]+)+")
_SPACED_DECIMAL_COMMAS = re.compile(r"-?\d+(,\d+)?( +-?\d+(,\d+)?)+")

NumberedLines = list[tuple[int, str]]


class Line(NamedTuple):
    """A line that is not blank. Packed cells are the text itself."""

    number: int
    text: str
    cells: Sequence[str]
    sep: str = PACKED
    skipped: int = 0  # Cells of the text that were dropped before these.

    @property
    def run(self) -> Run:
        text = self.cells if isinstance(self.cells, str) and self.text else self.text
        return Run(self.number, text, self.sep, len(self.cells), self.skipped)


def filled_length(cells: Sequence[str]) -> int:
    """Return how many cells there are up to the last that is not empty."""
    count = len(cells)
    while count and not cells[count - 1]:
        count -= 1
    return count


def usual_width(lines: list[Line]) -> int:
    return Counter(len(line.cells) for line in lines).most_common(1)[0][0]


def table_lines(text: str, sep: str | None = None) -> list[Line]:
    """Return the rows of a table with named columns, such as costs or edges."""
    numbered = [pair for pair in enumerate(tidy(text).split("\n"), 1) if pair[1].strip()]
    hint, numbered = separator_hint(numbered)
    sep = sep or hint or guess_separator([line for _, line in numbered]) or ","
    return [line for line in split_lines(numbered, sep) if any(line.cells)]


def separator_hint(lines: NumberedLines) -> tuple[str | None, NumberedLines]:
    """Return the separator that Excel's `sep=;` line names, if any, and the other lines."""
    hint = re.fullmatch(r'"?sep=(.)"?', lines[0][1].strip(" ")) if lines else None
    return (hint[1], lines[1:]) if hint else (None, lines)


def guess_separator(lines: list[str]) -> str:
    """Return the separator of most lines. A title or a size line is outvoted."""
    lines = [line for line in lines[-LINES_SAMPLED:] if line.strip(" \t,;")]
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
    line = QUOTED.sub("q", line[:2000]).rstrip(" \t,;").strip()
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
                yield Line(number, line, cells, sep)
        elif line.strip() or sep == "\t":
            try:
                fields = next(csv.reader([line.strip(" ")], delimiter=sep, skipinitialspace=True))
            except csv.Error as error:
                raise InputError(f"line {number} cannot be split into cells: {error}") from error
            if line.count('"') % 2:
                raise InputError(f"line {number} has a quotation mark that is not closed")
            yield Line(number, line, [field.strip() for field in fields], sep)


def cell_spans(text: str, sep: str) -> list[tuple[int, int]]:
    """Return where each cell of `split_lines` starts and stops, inside any quotes and spaces."""
    if sep == PACKED:
        return list(pairwise(range(len(text) + 1)))
    if sep == SPACES:
        return [cell.span(cell.lastindex or 0) for cell in _SPACED_CELL.finditer(text)]
    mark = re.escape(sep)
    field = rf'(?:^|(?<={mark})) *(?:"((?:[^"]|"")*)"|([^{mark}]*?)) *(?={mark}|$)'
    return [cell.span(cell.lastindex or 0) for cell in re.finditer(field, text)]
