"""The two Baekjoon problems: their inputs, their answers, and how those come about."""

import math
import os
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from skerry import reference
from skerry.contests.engine import bridge_methods, group_methods, maps, traps
from skerry.contests.text import LANGUAGES, say
from skerry.errors import InputError, SkerryError, SkerryWarning, TooLargeError, naming
from skerry.formatting import align_table, counted
from skerry.model.grid import Grid
from skerry.model.reading import Reading
from skerry.model.tables import Records
from skerry.model.values import canonical, cells_equal_to, first_cell, spellings
from skerry.options import Option
from skerry.results.files import saving
from skerry.results.formats import STEP_FORMATS
from skerry.results.plots import write_figure
from skerry.results.result import Result
from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property
from skerry.sources.checks import one_of
from skerry.sources.grids import as_grid, open_source

if TYPE_CHECKING:
    from skerry.bridges.api.plan import Plan
    from skerry.groups.api import Groups

_CELLS_SEARCHED = 40_000
_STEPS_SEARCHED = 3e7
_CELLS_DRAWN = 10_000
_CANDIDATES_EXPLAINED = 200
_GAPS_EXPLAINED = 20
_GROUPS_EXPLAINED = 5
_STEPS_DRAWN = 7


def _refuse_others(values: Array, allowed: Array, rule: str) -> None:
    if not allowed.all():
        row, col = first_cell(~allowed)
        held = canonical(values[row, col])
        raise InputError(
            f"cell ({row}, {col}), in row {row + 1} and column {col + 1} of the map, "
            f"{'is empty' if held != held or held == '' else f'holds {held!r}'}; {rule}"
        )


def label_grid(cells: list[list[Any]]) -> str:
    """Return a grid with its columns' numbers above it, and its rows' to the left."""
    header = ["column", *range(len(cells[0]))]
    return align_table([header, *([f"row {row}", *line] for row, line in enumerate(cells))])


class BridgeBuilding:
    """Problem 17472."""

    needs_size = True
    seconds = 5
    methods = bridge_methods
    fixed_inputs = traps.MAPS
    random_inputs = staticmethod(maps.random_maps)
    smaller = staticmethod(maps.smaller_maps)
    too_few, too_many = "lacks", "builds"

    def __init__(self, grid: Grid) -> None:
        self._land = cells_equal_to(grid.values, spellings(grid, [1]))
        sea = cells_equal_to(grid.values, spellings(grid, [0]))
        _refuse_others(grid.values, self._land | sea, "a 17472 map holds only 0 and 1")

    @cached_property
    def _plan(self) -> "Plan":
        from skerry.bridges.api.connect import connect

        return connect(self._land, min_length=2)

    @classmethod
    def of_marks(cls, marks: Array) -> Self:
        return cls(Grid(marks.astype(np.uint8)))

    @property
    def marks(self) -> Array:
        return self._land

    def text(self) -> str:
        rows = [self._land.shape, *self._land.astype(int).tolist()]
        return "".join(" ".join(map(str, row)) + "\n" for row in rows)

    def beyond_limits(self) -> str | None:
        """Return the name of the sentence that states a limit which it breaks."""
        if max(self._land.shape) > bridge_methods.LONGEST_SIDE or self._land.size < 3:
            return "too_large"
        if not 2 <= self._plan.islands.count <= 6:
            return "island_limits"
        return None

    def _pairs_one_apart(self) -> set[tuple[int, int]]:
        from skerry.bridges.api.connect import connect

        return set(connect(self._land).links(1)[["island_a", "island_b"]].tolist())

    def answer(self) -> int:
        # On a map of the contest's size, the plain method ends before the library has loaded.
        if max(self._land.shape) <= bridge_methods.LONGEST_SIDE and self._land.any():
            return bridge_methods.solve(self._land)[0]
        return int(self._plan.total) if self._plan.connected else -1

    def search(self) -> int:
        if self._land.size > _CELLS_SEARCHED:
            raise TooLargeError(
                f"{Option('check', True)} searches maps of up to {_CELLS_SEARCHED:,} cells; "
                "leave it out"
            )
        needed = max(self._plan.islands.count - 1, 0)
        candidates = len(self._plan.links())
        if math.comb(candidates, needed) * needed**2 > _STEPS_SEARCHED:
            raise TooLargeError(
                f"{Option('check', True)} would try every {needed} of "
                f"{candidates} candidate bridges, "
                "which is too many; leave it out"
            )
        return reference.solve_17472(self._land.tolist())

    def explain(self, lang: str) -> Iterator[str]:
        plan = self._plan
        if limit := self.beyond_limits():
            yield f"{say(lang, limit)} {say(lang, 'outside')}"
        yield say(lang, "islands", plan.islands.count)
        if self._land.size <= _CELLS_DRAWN:
            drawing = self._drawing()
            yield label_grid(drawing) + "\n"
            if any("+" in row for row in drawing):
                yield say(lang, "cross")
        yield say(lang, "kruskal")
        taken = {(a, b) for a, b, *_ in plan.bridges.tolist()}
        links = plan.links()
        for a, b, length, *ends in links[:_CANDIDATES_EXPLAINED].tolist():
            verdict = "taken" if (a, b) in taken else "skipped"
            yield say(lang, verdict, a, b, length, tuple(ends[:2]), tuple(ends[2:]))
        if len(links) > _CANDIDATES_EXPLAINED or not len(links):
            yield say(lang, "candidates", len(links))
        yield from self._short_gaps(links, lang)
        yield say(lang, "joined" if plan.connected else "not_joined", plan.network_count)

    def _short_gaps(self, links: Records, lang: str) -> Iterator[str]:
        """Name the pairs that face each other across one sea cell, and have no longer bridge."""
        bridged = set(links[["island_a", "island_b"]].tolist())
        if pairs := [f"{a} - {b}" for a, b in sorted(self._pairs_one_apart() - bridged)]:
            listed = ", ".join(pairs[:_GAPS_EXPLAINED])
            if len(pairs) > _GAPS_EXPLAINED:
                listed += ", ..."
            yield say(lang, "short_gaps", listed)

    def steps(self) -> Iterator[tuple[str, Array, Array]]:
        """Yield the title, the letters and the shades of each picture."""
        bridges = self._plan.bridges[:_STEPS_DRAWN].tolist()
        titles = [f"{a} - {b}, length {length}" for a, b, length, *_ in bridges]
        for taken, title in enumerate([counted(self._plan.islands.count, "island"), *titles]):
            letters = np.array(self._drawing(taken), str)
            shades = np.where(self._land, 1, 2 * (letters != "."))
            yield title, letters, shades

    def _drawing(self, bridge_count: int | None = None) -> list[list[Any]]:
        cells = [[label or "." for label in row] for row in self._plan.islands.labels().tolist()]
        for index, bridge in enumerate(self._plan.bridges[:bridge_count]):
            mark = "-" if bridge.start_row == bridge.end_row else "|"
            for row, col in self._plan.path(index).tolist():
                cells[row][col] = mark if cells[row][col] == "." else "+"
        return cells


class SevenPrincesses:
    """Problem 1941."""

    needs_size = False
    seconds = 30  # Trying all 480,700 sets in Python is right, and slow.
    methods = group_methods
    fixed_inputs = traps.SEATS
    random_inputs = staticmethod(maps.random_seats)
    smaller = staticmethod(maps.with_fewer_cells)
    too_few, too_many = "misses", "counts"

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

    @cached_property
    def _groups(self) -> "Groups":
        from skerry.groups.api import Groups

        with warnings.catch_warnings(action="ignore", category=SkerryWarning):  # No S is fine.
            return Groups(self._seats, size=7, at_least={"S": 4})

    @classmethod
    def of_marks(cls, marks: Array) -> Self:
        return cls(Grid(np.where(marks, "S", "Y")))

    @property
    def marks(self) -> Array:
        return np.equal(self._seats, "S")

    def text(self) -> str:
        return "".join("".join(row) + "\n" for row in self._seats.tolist())

    def beyond_limits(self) -> str | None:
        return None

    def answer(self) -> int:
        return group_methods.solve(self.marks)[0]

    def steps(self) -> Iterator[tuple[str, Array, Array]]:
        yield "the seats", self._seats, self.marks.astype(int)
        for number, group in enumerate(islice(self._groups, _STEPS_DRAWN), 1):
            shades = self.marks.astype(int)
            shades[tuple(np.transpose(group))] = 2
            yield f"group {number} of {self.answer():,}", self._seats, shades

    def search(self) -> int:
        return reference.solve_1941(self._seats.tolist())

    def explain(self, lang: str) -> Iterator[str]:
        from skerry.draw.group_text import groups_text

        yield say(lang, "seats")
        yield label_grid(self._seats.tolist())
        s = int(self.marks.sum())
        with_enough = sum(math.comb(s, held) * math.comb(25 - s, 7 - held) for held in range(4, 8))
        yield say(lang, "every_set", math.comb(25, 7), with_enough, self.answer())
        if self.answer() > _GROUPS_EXPLAINED:
            yield say(lang, "first_groups", _GROUPS_EXPLAINED)
        for number, group in enumerate(islice(self._groups, _GROUPS_EXPLAINED), 1):
            yield say(lang, "group", number, sum(self._seats[cell] == "S" for cell in group))
            cells = np.ravel_multi_index(tuple(np.transpose(sorted(group))), self._seats.shape)
            yield groups_text(self._seats, np.array([0, len(cells)]), cells, stagger=None)
        yield say(lang, "groups")


Contest = BridgeBuilding | SevenPrincesses
PROBLEMS: dict[str, type[Contest]] = {
    "17472": BridgeBuilding,
    "1941": SevenPrincesses,
}


@dataclass
class Answer(Result):
    """What `judge` returns. `explanation` is `None` unless it was asked for.

    >>> skerry.judge(1941, "examples/1941.txt").answer
    7
    """

    answer: int
    explanation: str | None = None
    _contest: Contest | None = field(default=None, repr=False, compare=False)
    _first_steps: tuple[tuple[str, Array, Array], ...] = field(
        default=(), repr=False, compare=False
    )

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Draw the first steps, or the first groups, as a `.png` or an `.svg`."""
        from skerry.contests.draw import Step, draw_steps

        assert self._contest
        steps = [Step(*step) for step in (*self._first_steps, *self._contest.steps())]
        with saving(path, STEP_FORMATS, overwrite) as (draft, _):
            write_figure(
                draft, partial(draw_steps, steps=steps, title=f"The answer is {self.answer}")
            )

    def _facts(self) -> dict[str, Any]:
        if self.explanation is None:
            return {"answer": self.answer}
        return {"answer": self.answer, "explanation": self.explanation}

    def __str__(self) -> str:
        return f"{self.explanation}\n\n{self.answer}" if self.explanation else str(self.answer)


def judge(
    problem: int | str,
    source: object,
    *,
    check: bool = False,
    explain: bool = False,
    lang: Literal["en", "ko"] = "en",
) -> Answer:
    """Answer Baekjoon problem 17472 or 1941.

    Args:
        source: The problem's input as a file, or its map as for `connect`.
        check: Also search exhaustively, and raise `SkerryError` if that gives another answer.
        explain: Say how the answer comes about.
        lang: The explanation's language: English or Korean.

    >>> skerry.judge(17472, [[1, 0, 0, 1]]).answer
    2
    """
    kind = PROBLEMS[one_of(str(problem), "problem", PROBLEMS)]
    one_of(lang, "lang", LANGUAGES)
    grid = as_grid(open_source(source, Reading(needs_size=kind.needs_size)))
    with naming(grid.provenance.name):
        contest = kind(grid)
    answer = contest.answer()
    if check and (searched := contest.search()) != answer:
        raise SkerryError(f"the fast path gives {answer}, but the search gives {searched}")
    return Answer(answer, "\n".join(contest.explain(lang)) if explain else None, contest)
