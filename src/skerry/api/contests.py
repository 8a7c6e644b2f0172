"""The two Baekjoon problems: their inputs, their answers, and how those come about."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from skerry import reference
from skerry.api.connect import connect
from skerry.api.groups import Groups
from skerry.api.result import Result
from skerry.errors import InputError, SkerryError, SkerryWarning, TooLargeError, naming
from skerry.formatting import aligned, counted
from skerry.inputs.checks import one_of
from skerry.inputs.sources import as_grid, opened_source
from skerry.model.grid import Grid
from skerry.model.reading import Reading
from skerry.model.values import canonical, cells_equal_to, first_cell, spellings
from skerry.runtime.arrays import Array

_CELLS_SEARCHED = 40_000
_STEPS_SEARCHED = 3e7
_CELLS_DRAWN = 10_000
_CANDIDATES_EXPLAINED = 200
_GAPS_EXPLAINED = 20
_GROUPS_EXPLAINED = 5


def _refuse_others(values: Array, allowed: Array, rule: str) -> None:
    if not allowed.all():
        row, col = first_cell(~allowed)
        held = canonical(values[row, col])
        raise InputError(
            f"cell ({row}, {col}), in row {row + 1} and column {col + 1} of the map, "
            f"{'is empty' if held != held or held == '' else f'holds {held!r}'}; {rule}"
        )


class BridgeBuilding:
    """Problem 17472."""

    needs_size = True

    def __init__(self, grid: Grid) -> None:
        self._land = cells_equal_to(grid.values, spellings(grid, [1]))
        sea = cells_equal_to(grid.values, spellings(grid, [0]))
        _refuse_others(grid.values, self._land | sea, "a 17472 map holds only 0 and 1")
        self._plan = connect(self._land, min_length=2)

    def answer(self) -> int:
        return int(self._plan.total) if self._plan.connected else -1

    def search(self) -> int:
        if self._land.size > _CELLS_SEARCHED:
            raise TooLargeError(
                f"--check searches maps of up to {_CELLS_SEARCHED:,} cells; leave it out"
            )
        needed = max(self._plan.islands.count - 1, 0)
        candidates = len(self._plan.links())
        if math.comb(candidates, needed) * needed**2 > _STEPS_SEARCHED:
            raise TooLargeError(
                f"--check would try every {needed} of {candidates} candidate bridges, "
                "which is too many; leave it out"
            )
        return reference.solve_17472(self._land.tolist())

    def explain(self) -> Iterator[str]:
        plan = self._plan
        yield f"Land cells that share a side form an island. This map has {plan.islands.count}:\n"
        if self._land.size <= _CELLS_DRAWN:
            yield aligned(self._drawing()) + "\n"
        yield "A bridge is a straight run of 2 or more sea cells between two islands. Take each"
        yield "pair's shortest in order, unless they are joined already (Kruskal).\n"
        taken = {(a, b) for a, b, *_ in plan.bridges.tolist()}
        links = plan.links()
        for a, b, length, *ends in links[:_CANDIDATES_EXPLAINED].tolist():
            verdict = "taken: they were apart" if (a, b) in taken else "skipped: already joined"
            place = f"{tuple(ends[:2])} to {tuple(ends[2:])}"
            yield f"  {a} - {b}  length {length}  {place}  {verdict}"
        if len(links) > _CANDIDATES_EXPLAINED or not len(links):
            yield f"  ({counted(len(links), 'candidate')} in all)"
        yield from self._short_gaps(links)
        if plan.connected:
            yield "\nAll islands are joined, so the answer is the total length:"
        else:
            yield f"\n{plan.network_count} networks remain that cannot be joined, so the answer is:"

    def _short_gaps(self, links: Any) -> Iterator[str]:
        """Name the pairs that face each other across one sea cell, and have no longer bridge."""
        bridged = set(links[["island_a", "island_b"]].tolist())
        gaps = connect(self._land).links(1)[["island_a", "island_b"]].tolist()
        if pairs := [f"{a} - {b}" for a, b in sorted(set(gaps) - bridged)]:
            listed = ", ".join(pairs[:_GAPS_EXPLAINED])
            if len(pairs) > _GAPS_EXPLAINED:
                listed += ", ..."
            yield f"\nA gap of 1 cell is too short for a bridge, so these pairs have none: {listed}"

    def _drawing(self) -> list[list[Any]]:
        cells = [[label or "." for label in row] for row in self._plan.islands.labels().tolist()]
        for index, bridge in enumerate(self._plan.bridges):
            mark = "-" if bridge.start_row == bridge.end_row else "|"
            for row, col in self._plan.path(index).tolist():
                cells[row][col] = mark if cells[row][col] == "." else "+"
        return cells


class SevenPrincesses:
    """Problem 1941."""

    needs_size = False

    def __init__(self, grid: Grid) -> None:
        if grid.shape != (5, 5):
            raise InputError(
                f"a 1941 grid is 5 x 5, but this one is {grid.shape[0]} x {grid.shape[1]}; "
                "`skerry count` takes any size"
            )
        letters = np.asarray(grid.values).astype(str)
        allies = cells_equal_to(letters, ["S", "s"])
        _refuse_others(
            grid.values,
            allies | cells_equal_to(letters, ["Y", "y"]),
            "a 1941 grid holds only S and Y",
        )
        self._seats = np.where(allies, "S", "Y")
        with warnings.catch_warnings(action="ignore", category=SkerryWarning):  # No S is fine.
            self._groups = Groups(self._seats, size=7, at_least={"S": 4})

    def answer(self) -> int:
        return self._groups.count()

    def search(self) -> int:
        return reference.solve_1941(self._seats.tolist())

    def explain(self) -> Iterator[str]:
        from skerry.draw.group_text import groups_text

        yield "A group is 7 seats, joined side to side, of which at least 4 are S. It may branch."
        yield "The same shape in another place is another group. The seats:\n"
        yield from (" ".join(row) for row in self._seats.tolist())
        for number, group in enumerate(islice(self._groups, _GROUPS_EXPLAINED), 1):
            allies = sum(self._seats[cell] == "S" for cell in group)
            yield f"\nGroup {number}, with {allies} S:"
            cells = np.ravel_multi_index(tuple(np.transpose(sorted(group))), self._seats.shape)
            yield groups_text(self._seats, np.array([0, len(cells)]), cells, hexagons=False)
        yield "\nThe number of such groups is:"


PROBLEMS: dict[str, type[BridgeBuilding | SevenPrincesses]] = {
    "17472": BridgeBuilding,
    "1941": SevenPrincesses,
}


@dataclass
class Answer(Result):
    """What `judge` returns. `explanation` is `None` unless it was asked for."""

    answer: int
    explanation: str | None = None

    def _facts(self) -> dict[str, Any]:
        if self.explanation is None:
            return {"answer": self.answer}
        return {"answer": self.answer, "explanation": self.explanation}

    def __str__(self) -> str:
        return f"{self.explanation}\n\n{self.answer}" if self.explanation else str(self.answer)


def judge(problem: int | str, source: Any, *, check: bool = False, explain: bool = False) -> Answer:
    """Answer Baekjoon problem 17472 or 1941.

    Args:
        source: The problem's input as a file, or its map as for `connect`.
        check: Also search exhaustively, and raise `SkerryError` if that gives another answer.
        explain: Say how the answer comes about.

    >>> skerry.judge(17472, [[1, 0, 0, 1]]).answer
    2
    """
    kind = PROBLEMS[one_of(str(problem), "problem", PROBLEMS)]
    grid = as_grid(opened_source(source, Reading(needs_size=kind.needs_size)))
    with naming(grid.provenance.name):
        contest = kind(grid)
    answer = contest.answer()
    if check and (searched := contest.search()) != answer:
        raise SkerryError(f"the fast path gives {answer}, but the search gives {searched}")
    return Answer(answer, "\n".join(contest.explain()) if explain else None)
