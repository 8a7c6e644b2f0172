"""Changing cells in a map that is text, at the places where its reader found them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from skerry.io.text.clusters import as_single_characters, cluster_pattern
from skerry.io.text.decoding import tidy
from skerry.io.text.lines import PACKED, cell_spans
from skerry.model.grid import Grid, Run
from skerry.model.values import cells_equal_to
from skerry.runtime.arrays import Array

_LINE_END = re.compile(r"(\r\r\n|\r\n|[\r\n\x85\u2028\u2029])")
_HANGUL_JAMO = "[\u1100-\u1112][\u1161-\u1175][\u11a8-\u11c2]?"  # They compose to one syllable.


class _Text:
    """A file's lines, both as they are stored and as the readers see them."""

    def __init__(self, text: str) -> None:
        self._pieces = _LINE_END.split(text)  # Lines and their ends, in turn.
        self._seen = as_single_characters(tidy(text))[0].split("\n")
        self._character = re.compile(f"{_HANGUL_JAMO}|{cluster_pattern(set(text))}|.")
        self._changes: dict[int, list[tuple[int, int, str]]] = defaultdict(list)

    def spelling(self, run: Run, cell: int) -> str | None:
        """Return a cell as it is stored, or `None` if the line ends before it."""
        spans = self._spans(run)
        if cell >= len(spans):
            return None
        start, stop = spans[cell]
        return self._line(run.line)[start:stop]

    def set_cells(self, run: Run, cells: list[int], spelling: str) -> None:
        """Change some cells of a run, which are in rising order. Lengthen a line that is short."""
        spans = self._spans(run)
        changes = self._changes[run.line]
        changes += [(*spans[cell], spelling) for cell in cells if cell < len(spans)]
        chosen = set(cells)
        empty = " " if run.sep == PACKED else ""
        added = [spelling if cell in chosen else empty for cell in range(len(spans), cells[-1] + 1)]
        if added:
            end = len(self._line(run.line))
            changes.append((end, end, "".join(run.sep + cell for cell in added)))

    def edited(self) -> str:
        pieces = list(self._pieces)
        for number, changes in self._changes.items():
            line = self._line(number)
            parts = []
            done = 0
            for start, stop, spelling in changes:
                parts += [line[done:start], spelling]
                done = stop
            pieces[2 * (number - 1)] = "".join(parts) + line[done:]
        return "".join(pieces)

    def _line(self, number: int) -> str:
        return self._pieces[2 * (number - 1)]

    def _spans(self, run: Run) -> list[tuple[int, int]]:
        """Return where each cell of a run starts and stops in the stored line."""
        seen = self._seen[run.line - 1]
        text = run.text or seen  # An empty row may yet have separators.
        offset = max(seen.find(text, run.column), 0)
        spans = cell_spans(text, run.sep)[run.skipped :]
        spans = [(offset + start, offset + stop) for start, stop in spans]
        line = self._line(run.line)
        if line.isascii():
            return spans
        # A character that the readers see may be stored as several, or follow invisible ones.
        stored = [each.span() for each in self._character.finditer(line) if tidy(each[0])]
        stored.append((len(line), len(line)))
        return [
            (stored[start][0], stored[stop - 1][1] if stop > start else stored[start][0])
            for start, stop in spans
        ]


def edit_text(text: str, located: Grid, cells: Array, value: Any, typed: str) -> str:
    """Return a text in which some flat cells hold a value. `located` is its map, with runs.

    The value is spelled as the map spells it elsewhere, or else as it was `typed`.
    """
    stored = _Text(text)
    same = np.flatnonzero(cells_equal_to(located.values, [value]))[:1]
    spellings = [stored.spelling(run, within[0]) for run, within in _by_run(located, same)]
    spelling = next(filter(None, spellings), typed)
    for run, within in _by_run(located, cells):
        stored.set_cells(run, within, spelling)
    return stored.edited()


def _by_run(located: Grid, cells: Array) -> Iterator[tuple[Run, list[int]]]:
    """Yield each run that has some of the cells, which are in rising order, and their places."""
    runs = located.provenance.runs
    starts = np.cumsum([0, *(run.length for run in runs)])
    cuts = np.searchsorted(cells, starts)
    for index in np.flatnonzero(np.diff(cuts)).tolist():
        yield runs[index], (cells[cuts[index] : cuts[index + 1]] - starts[index]).tolist()
