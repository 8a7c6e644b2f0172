"""Changing cells in a map that is text, whatever its layout.

The readers take too many layouts to track where each cell came from. So each likely way to cut the
text into cells is tried, and the map's rows are looked for in it. The caller reads each result
back.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from skerry.io.text.cells import MISSING, is_number
from skerry.io.text.clusters import cluster_pattern
from skerry.io.text.decoding import tidy
from skerry.model.grid import Grid
from skerry.model.values import canonical, is_text, split_missing
from skerry.runtime.arrays import Array

_LINE_END = re.compile(r"(\r\r\n|\r\n|[\r\n\x85\u2028\u2029])")
_WORD = r"""([^\s,;|\[\](){}"'\ufeff]+)"""
_NUMBER = r"(?<![\w.])(-?\d+\.?\d*)"
_SPACE = ("", " ")
_FIRST_CODE = 0xE000  # Past the surrogates.


class _Cut(NamedTuple):
    """`split` gives a line's gaps and cells in turn. A short line is padded with `padding`."""

    split: Callable[[str], list[str]]
    padding: tuple[str, str] | None = None
    is_one_line: bool = False


def _fields(sep: str) -> Callable[[str], list[str]]:
    field = re.compile(
        rf"""(?:^|(?<=\{sep}))\ufeff? *("?)((?<=")[^"]*|[^\{sep}]*?)\1 *(?=\{sep}|$)"""
    )

    def split(line: str) -> list[str]:
        parts, done = [], 0
        for match in field.finditer(line):
            parts += [line[done : match.start(2)], match[2]]
            done = match.end(2)
        return [*parts, line[done:]]

    return split


def _cuts(text: str) -> Iterator[_Cut]:
    character = re.compile(f"({cluster_pattern(set(text))}|[^\ufeff])").split
    yield _Cut(re.compile(_WORD).split)
    yield from (_Cut(_fields(sep), (sep, "")) for sep in ",;\t|" if sep in text)
    yield _Cut(re.compile(r'([^\s"\ufeff]+)').split)
    yield _Cut(character, _SPACE)
    yield _Cut(re.compile(_WORD).split, is_one_line=True)
    yield _Cut(character, is_one_line=True)
    yield _Cut(re.compile(_NUMBER).split, is_one_line=True)


def edited_texts(
    text: str, grid: Grid, cells: Array, value: Any, typed: str
) -> Iterator[tuple[str, bool]]:
    """Yield texts in which some flat cells may have become a value, and whether that is certain.

    It is certain where each row is a whole line, a character a cell.
    """
    values, missing = split_missing(grid.values, grid.nodata)
    held, codes = np.unique(values, return_inverse=True)
    names: dict[Any, str] = {}
    for each in held.tolist():
        names.setdefault(canonical(each), chr(_FIRST_CODE + len(names)))
    letters = np.array([names.get(canonical(each), "?") for each in held.tolist()])[codes]
    letters = letters.reshape(grid.shape)
    if missing is not None:
        letters[missing] = "?"

    @cache
    def letter(cell: str) -> str:
        cell = tidy(cell)
        if not cell or (not is_text(values) and cell.lower() in MISSING):
            return "?"
        meaning = canonical(cell.replace(",", ".") if is_number(cell) else cell)
        return "?" if meaning == canonical(grid.nodata) else names.get(meaning, "!")

    rows = ["".join(row) for row in letters.tolist()]
    same = np.argwhere(letters == names.get(canonical(value), "!"))[:1].tolist()
    for cut in _cuts(text):
        for from_the_end in (True, False):
            pieces = [text] if cut.is_one_line else _LINE_END.split(text)
            lines = list(map(cut.split, pieces[::2]))
            if places := _find_rows(lines, rows, letter, cut, from_the_end):
                known = [_cell(lines, places, row, col) for row, col in same]
                _set_cells(
                    lines, places, np.divmod(cells, grid.shape[1]), cut, "".join(known) or typed
                )
                pieces[::2] = map("".join, lines)
                is_whole = all(len(lines[n]) <= 2 * grid.shape[1] + 1 for n, _ in places)
                yield "".join(pieces), cut.padding == _SPACE and is_whole and len(typed) == 1


def _find_rows(
    lines: list[list[str]], rows: list[str], letter: Callable[[str], str], cut: _Cut, back: bool
) -> list[tuple[int, int]]:
    """Return the line of each row and the number of its first cell there, or nothing.

    Titles and labels come first in a text, and comments last, so either end may be the safer start.
    """
    step, places = -1 if back else 1, list[tuple[int, int]]()
    wanted = [row[::step] for row in rows[::step]]
    for number in range(len(lines))[::step]:
        line = "".join(map(letter, lines[number][1::2]))
        if cut.padding and (line or (places and number + 1 < len(lines))):
            line = line.ljust(len(rows[0]), letter(cut.padding[1]))
        line, start = line[::step], 0
        while len(places) < len(rows) and (start := line.find(wanted[len(places)], start)) >= 0:
            stop = start + len(rows[0])
            places.append((number, len(line) - stop if back else start))
            start = stop if cut.is_one_line else len(line)
    return places[::step] if len(places) == len(rows) else []


def _cell(lines: list[list[str]], places: list[tuple[int, int]], row: int, col: int) -> str:
    number, first = places[row]
    return "".join(lines[number][2 * (first + col) + 1 :][:1])


def _set_cells(
    lines: list[list[str]], places: list[tuple[int, int]], cells: Any, cut: _Cut, spelling: str
) -> None:
    for row, col in zip(*(each.tolist() for each in cells), strict=True):
        number, first = places[row]
        parts, at = lines[number], 2 * (first + col) + 1
        while cut.padding and len(parts) <= at:
            parts[-1:] = [parts[-1] + cut.padding[0], cut.padding[1], ""]
        parts[at] = spelling
