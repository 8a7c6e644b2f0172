"""`Groups`: the connected groups of cells that meet a rule."""

import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np

from skerry.api.cells import Cells, GraphCells, GridCells
from skerry.api.checks import one_of, whole_number, worker_pool
from skerry.api.sources import is_graph, opened_source
from skerry.errors import InputError, TooLargeError, warn
from skerry.groups.board import UNUSABLE
from skerry.groups.engine import QUESTIONS, Engine
from skerry.groups.planner import ENGINES, admit, choose
from skerry.groups.problem import Problem, trimmed
from skerry.groups.rule import SIZE, UNBOUNDED, ClassSum, build_rule, majority_of
from skerry.groups.weights import Weights
from skerry.io.reading import Reading
from skerry.model.values import (
    as_list,
    cells_equal_to,
    distinct,
    list_of_values,
    spellings,
    split_missing,
)
from skerry.runtime.limits import Budget, default_memory
from skerry.runtime.threads import Progress

_BYTES_A_SAMPLE, _BYTES_A_CELL_SAMPLED = 500, 100

Class = tuple[Any, ...]
"""The spellings of one class on the map; none if the map lacks it."""


class Best(NamedTuple):
    """A proven optimum, as `Groups.best` returns it.

    Attributes:
        cells: The group.
        weight: Its exact weight: an `int` for integer weights, else the nearest `float`.
    """

    cells: tuple[Any, ...]
    weight: int | float


class Groups:
    """The non-empty connected sets of cells that meet a size and quotas.

    A group may branch or have holes. The same shape in another place is another group. It is a
    sorted tuple of (row, col), or for a graph a tuple of nodes in the graph's order.

    Args:
        source: A map as for `connect`, or an undirected graph: from NetworkX, or a file's path.
        size: A number of cells, an inclusive (low, high), or `None` for every size.
        at_least: `{class: number}`. A cell's class is its value.
        at_most: `{class: number}`.
        majority: A class that must hold more than half of the group.
        exclude: A value or values whose cells are in no group. Nodata and NaN never are.
        containing: Cells that every group holds.
        avoiding: Cells that no group holds.
        adjacency: 4 (default), 8, or 6 for hexagons with odd rows shifted right.
        attribute: For a graph, the node attribute that holds the class.
        engine: `"grow"`, `"slide"`, `"sweep"`, or `"auto"` to choose by estimates of their work.
        memory: The limit in bytes. By default, three quarters of what the process may use.
        force: Run although the estimate is over a day.
        workers: How many threads. By default, the usable cores.
        progress: Called with (done, total), for each pass in turn.

    Making one takes a pass over the cells. A question takes time exponential in the size or in the
    map's shorter side, whichever is better, and raises `TooLargeError` if that is too much.
    """

    def __init__(
        self,
        source: Any,
        size: int | tuple[int, int] | None = None,
        *,
        at_least: Mapping[Any, int] | None = None,
        at_most: Mapping[Any, int] | None = None,
        majority: Any = None,
        exclude: Any = None,
        containing: Any = None,
        avoiding: Any = None,
        adjacency: int | None = None,
        attribute: Any = None,
        engine: Literal["auto", "grow", "slide", "sweep"] = "auto",
        memory: int | None = None,
        force: bool = False,
        workers: int | None = None,
        progress: Progress | None = None,
    ) -> None:
        self._size = _size_range(size)
        self._engine = one_of(engine, "engine", ["auto", *ENGINES])
        if isinstance(memory, float) and memory.is_integer():
            memory = int(memory)
        self._memory = None if memory is None else whole_number(memory, "memory", 1)
        self._force, self._pool = bool(force), worker_pool(workers, progress)
        source = opened_source(source, Reading(takes_graph=True))
        self._cells: Cells = (GraphCells if is_graph(source) else GridCells)(
            source, adjacency, attribute
        )
        self._has_classes = not is_graph(source) or attribute is not None
        self._values, self._unusable = split_missing(
            self._cells.classes.values, self._cells.classes.nodata
        )
        self._at_least = self._quotas(at_least, "at_least")
        self._at_most = self._quotas(at_most, "at_most")
        self._majority = None if majority is None else self._class(majority, "majority")
        names = [] if exclude is None else as_list(exclude, "exclude")
        self._excluded = [held for name in names for held in self._class(name, "exclude", False)]
        self._required, self._avoided = (
            [] if cells is None else sorted(set(self._cells.nodes_of(cells, option)))
            for cells, option in ((containing, "containing"), (avoiding, "avoiding"))
        )
        if self._size and self._size[0] > self._values.size:
            warn(f"the size {self._size[0]:,} is larger than the map's {self._values.size:,} cells")

    def _remedy(self) -> str:
        """Return what would make a refused job smaller, less what has been tried already."""
        ways = ["a smaller size" if self._size else "a size", "a narrower map"]
        ways += ["fewer quotas"] if self._at_least or self._at_most or self._majority else []
        ways += [] if self._required else ["containing="]
        return f"{', '.join(ways[:-1])} or {ways[-1]} may make it feasible"

    def _quotas(self, quotas: Any, option: str) -> list[tuple[Class, int]]:
        if quotas is not None and not isinstance(quotas, Mapping):
            raise InputError(f"{option} takes a dict such as {{'S': 4}}, not {quotas!r:.60}")
        return [
            (self._class(name, option), whole_number(number, f"{option}[{name!r}]", 0))
            for name, number in (quotas or {}).items()
        ]

    def _class(self, name: Any, option: str, warns: bool = True) -> Class:
        if not self._has_classes:
            raise InputError(f"{option} needs attribute= (--attribute) to name the nodes' class")
        if isinstance(name, list | tuple | set):
            raise InputError(f"{option} takes one class, not {name!r:.60}")
        grid = self._cells.classes
        held = tuple(spellings(grid, as_list(name, option)))
        if cells_equal_to(self._values, list(held)).any():
            return held
        if warns:
            present = self._values if self._unusable is None else self._values[~self._unusable]
            found = list_of_values(distinct(present), grid.provenance.shading)
            warn(f"{option} names the class {name!r}, but the map has only {found}")
        return ()

    def _problem(self, by: Class | int | None) -> Problem:
        """`by` is the class to count by, or `SIZE`, or `None`."""
        cells_of = cache(lambda held: cells_equal_to(self._values, list(held)))
        sums = [ClassSum(cells_of(held), low=number) for held, number in self._at_least]
        sums += [ClassSum(cells_of(held), high=number) for held, number in self._at_most]
        sums += [] if self._majority is None else [majority_of(cells_of(self._majority))]
        sums += [ClassSum(cells_of(by))] if isinstance(by, tuple) else []
        kinds, rule, indices = build_rule(self._values.shape, self._size or (1, UNBOUNDED), sums)
        if self._excluded:
            kinds[cells_equal_to(self._values, self._excluded)] = UNUSABLE
        if self._unusable is not None:
            kinds[self._unusable] = UNUSABLE
        board = self._cells.board(kinds, self._required, self._avoided)
        return trimmed(board, rule, indices[-1] if isinstance(by, tuple) else by)

    def _choose(self, question: str, by: Class | int | None) -> Engine:
        budget = Budget(self._pool, self._memory or default_memory(), self._force, self._remedy())
        return choose(self._problem(by), budget, self._engine, question)

    @contextmanager
    def _asking(self, question: str, by: Class | int | None = None) -> Iterator[Engine]:
        try:
            engine = self._choose(question, by)
            if engine.problem.cell_count:
                admit(engine, question)
            yield engine
        except MemoryError as error:
            raise TooLargeError(f"{question} ran out of memory; {self._remedy()}") from error

    def engine_for(self, question: str, of: Any = None) -> str:
        """Return the engine that would answer a question, named as its method is, or `"list"`.

        `of` is the class for `count_by`. The choice depends on the problem alone.
        """
        question = one_of(
            "list" if question in ("iter", "__iter__") else question, "question", QUESTIONS
        )
        by: Class | int | None = SIZE if question == "count_by_size" else None
        if question == "count_by":
            named = [held for held, _ in self._at_least + self._at_most] + [self._majority or ()]
            by = named[0] if of is None else self._class(of, "count_by")
        return self._choose(question, by).name

    def _histogram(self, question: str, by: Class | int | None) -> dict[int, int]:
        with self._asking(question, by) as engine:
            return dict(sorted(engine.histogram().items())) if engine.problem.cell_count else {}

    def count(self) -> int:
        """Return the exact number of groups, however large."""
        return sum(self._histogram("count", None).values())

    def count_by_size(self) -> dict[int, int]:
        """Return `{size: count}`, with counts of 0 left out."""
        return self._histogram("count_by_size", SIZE)

    def count_by(self, name: Any) -> dict[int, int]:
        """Return `{cells of this class in the group: count}`, with counts of 0 left out."""
        return self._histogram("count_by", self._class(name, "count_by"))

    def count_per_cell(self) -> Any:
        """Return how many groups each cell is in, at a few times the cost of `count`.

        The result is an array of Python integers in the grid's shape, or a dict for a graph.
        """
        with self._asking("count_per_cell") as engine:
            counts = np.zeros(len(engine.problem.board.kinds), np.int64)
            if engine.problem.cell_count:
                counts = engine.per_cell()
            return self._cells.by_cell(counts)

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        """Yield every group lazily, in an order that repeats within a release."""
        with self._asking("list") as engine:
            if engine.problem.cell_count:
                yield from map(self._cells.cells_of, engine.groups())

    def sample(self, n: int = 1, seed: int | None = None) -> list[tuple[Any, ...]]:
        """Return `n` groups, exactly uniformly and with replacement, at about twice `count`'s cost.

        A seed repeats the result within a release. With no groups, it is an `InputError`.
        """
        n = whole_number(n, "the number of samples", 0)
        generator = random.Random(None if seed is None else whole_number(seed, "seed", 0))
        with self._asking("sample") as engine:
            if engine.problem.cell_count:
                cells = n * engine.problem.rule.largest
                distinct_cells = min(cells, engine.problem.cell_count)
                objects = _BYTES_A_CELL_SAMPLED * (cells + 2 * distinct_cells)
                admit(engine, "sample", result_bytes=n * _BYTES_A_SAMPLE + objects)
            groups = engine.sample(n, generator) if engine.problem.cell_count else None
            if groups is None:
                raise InputError("no group meets the rule, so there is none to sample")
            return list(map(self._cells.cells_of, groups))

    def best(self, weights: Any, minimize: bool = False, *, unscale: bool = False) -> Best | None:
        """Return a group of the greatest (or least) weight, or `None` if there is no group.

        Weights are a map of the grid's shape; for a graph, a dict or an attribute's name. They may
        be negative or fractional, and are added without rounding, so the optimum is proven. The
        cost is about twice that of `count`. `unscale` applies a raster band's scale and offset.
        """
        with self._asking("best") as engine:
            values, whole = self._cells.weights(
                weights, engine.problem.board.kinds != UNUSABLE, unscale
            )
            if not engine.problem.cell_count:
                return None
            group = engine.best(Weights(-values if minimize else values))
        if group is None:
            return None
        total = Weights(values).total(group)
        try:
            return Best(self._cells.cells_of(group), int(total) if whole else float(total))
        except OverflowError as error:
            raise InputError(
                "the best weight is too large for a float; scale the weights"
            ) from error

    def __repr__(self) -> str:
        rows, cols = self._values.shape
        parts = [f"on {rows} x {cols} cells" if self._cells.lattice else f"on {cols} nodes"]
        parts.append(
            "size " + "..".join(map(str, sorted(set(self._size)))) if self._size else "any size"
        )
        for words, quotas in (("at least", self._at_least), ("at most", self._at_most)):
            parts += [
                f"{words} {number} of {list_of_values(held) or 'no class'}"
                for held, number in quotas
            ]
        if self._majority is not None:
            parts.append(f"majority {list_of_values(self._majority) or 'no class'}")
        return f"<Groups {', '.join(parts)}>"


def _size_range(size: Any) -> tuple[int, int] | None:
    if size is None:
        return None
    ends = size if isinstance(size, tuple | list) and len(size) == 2 else (size, size)
    low, high = (whole_number(end, "size", 1) for end in ends)
    if low > high:
        raise InputError(f"size runs from {low} down to {high}; give (low, high)")
    return low, high
