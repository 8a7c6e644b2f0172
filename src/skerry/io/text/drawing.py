"""Drawings: maps of symbols in which a space is a cell, and lines may have lost trailing spaces."""

import re
from collections.abc import Callable

from skerry.errors import InputError
from skerry.io.text.cells import grid_of_packed
from skerry.io.text.layout import check_row_count, warn_of_empty_rows
from skerry.io.text.lines import PACKED, NumberedLines
from skerry.io.text.titles import MOST_TITLE_LINES, size_claim
from skerry.model.grid import Grid, Run, with_provenance
from skerry.model.reading import Reading
from skerry.options import Option

_NEVER_IN_A_DRAWING = re.compile(r'[0-9,;"\t]')
_WORD = re.compile(r"[^\W\d_]{2}")


def is_drawing(rows: list[str]) -> bool:
    """Return whether these rows make more sense with their spaces as cells."""
    if not rows or _NEVER_IN_A_DRAWING.search(rows[-1]):  # A long table is told at once.
        return False
    text = "".join(rows)
    if _NEVER_IN_A_DRAWING.search(text) or not text.strip():
        return False
    drawn = [row for row in rows if row.strip()]
    symbol = text.lstrip()[0]
    has_gaps = any(" " in row.strip() for row in drawn)
    is_one_symbol = text.count(symbol) + text.count(" ") == len(text)
    if is_one_symbol and not symbol.isalpha():
        has_empty_rows = len(_without_outer(rows, str.strip)) > len(drawn)
        return has_gaps or has_empty_rows or len({row.rstrip() for row in drawn}) > 1
    if not has_gaps or (not is_one_symbol and _WORD.search(text)):
        return False
    # Separated cells would be equally many in each row, and all of one length.
    words = [row.split() for row in drawn]
    lengths = {len(word) for row in words for word in row}
    if is_one_symbol:
        return lengths != {1}
    return len(lengths) > 1 and 2 * sum(map(str.isalpha, text)) < len(text) - text.count(" ")


def _without_outer(rows: list[str], is_filled: Callable[[str], object]) -> list[str]:
    filled = [index for index, row in enumerate(rows) if is_filled(row)]
    return rows[filled[0] : filled[-1] + 1] if filled else []


def _is_one_letter_spaced(rows: list[str]) -> bool:
    """Return whether rows are like `X X X`, where the spaces may be separators or cells."""
    letter = rows[-1].strip()[:1] if rows else ""
    if not letter.isalpha() or " " not in rows[-1].strip():
        return False
    return all(set(row.split()) == {letter} for row in rows)


def read_drawing(lines: NumberedLines, reading: Reading) -> Grid | None:
    """Return the drawing in these lines, blank ones included, or `None` if they are not one."""
    sep_is_given = reading.sep is not None
    start = _past_captions(lines) if reading.header is None else 0
    rows = [line for _, line in lines[start:]]
    if not (reading.drawn or is_drawing(rows)):
        is_doubtful = not sep_is_given and _is_one_letter_spaced(list(filter(str.strip, rows)))
        if is_doubtful and reading.even_spaces is None:
            raise InputError(
                "the spaces between its letters could be cells or separators; "
                f"{Option('sep', '')} makes them cells, and {Option('sep', ' ')} separators"
            )
        has_size = any(size_claim(line) for _, line in lines[:start])
        if not is_doubtful or has_size or reading.even_spaces != "cells":
            return None
    claim = None
    claim_number = 0
    for number, line in lines[:start]:
        if size_claim(line):
            claim = size_claim(line)
            claim_number = number
    filled = [index for index, (_, row) in enumerate(lines) if row and index >= start]
    lines = lines[filled[0] : filled[-1] + 1]
    if claim and len(lines) != claim[0]:
        lines = [(number, row) for number, row in lines if row]
    rows = [row for _, row in lines]
    check_row_count(len(rows), claim_number, claim)
    width = max(map(len, rows))
    if claim and max(len(row.rstrip()) for row in rows) > (width := claim[1]):
        raise InputError(f"line {claim_number} gives a width of {width}, but a row is longer")
    empty = [number for number, row in lines if not row.strip()]
    has_gaps = any(" " in row.strip() for row in rows)
    if empty and not claim and not has_gaps and (not sep_is_given or "" in rows):
        warn_of_empty_rows(empty[0])
    grid = grid_of_packed([row.ljust(width)[:width] for row in rows])
    runs = [Run(number, row, PACKED, width) for number, row in lines]
    return with_provenance(grid, runs=runs, is_drawing=True)


def _past_captions(lines: NumberedLines) -> int:
    """Return the index of the first line after any titles and size line."""
    start = 0
    for index, (_, line) in enumerate(lines[:MOST_TITLE_LINES]):
        has_words = _WORD.search(line) and len(set(filter(str.isalpha, line))) > 1
        if has_words or size_claim(line):
            start = index + 1
        elif line.strip():
            break
    return start
