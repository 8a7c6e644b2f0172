"""`Groups`: the connected groups of cells that meet a rule."""

import copy
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, Literal, NamedTuple

import numpy as np

from skerry.choices.api import Choices
from skerry.choices.batches import GroupBatch, batch_of
from skerry.choices.best import Best, best_of
from skerry.choices.conditions import (
    Conditions,
    are_rounded,
    cells_of_source,
    check_rounding,
    checked_budget,
    checked_folder,
    count_budget,
    in_words,
    question_budget,
    size_range,
    with_amounts,
)
from skerry.choices.counts import PER_CELL, Counts, Question
from skerry.choices.places import Places
from skerry.choices.text import Passage, passages_of_batches
from skerry.errors import InputError, TooLargeError, warn
from skerry.graph.board import UNUSABLE
from skerry.groups.engine.base import COUNTS, QUESTIONS, Engine, Group
from skerry.groups.engine.planner import ENGINE_NAMES, admit, choose
from skerry.groups.engine.problem import Problem, trim_board
from skerry.groups.engine.rule import SIZE, build_rule
from skerry.groups.engine.weights import Weights
from skerry.groups.read import obstacles
from skerry.model.sums import UNBOUNDED, ClassSum, ExactSum
from skerry.model.values import canonical
from skerry.options import Option
from skerry.runtime.arrays import Array
from skerry.runtime.limits import Budget
from skerry.runtime.threads import Progress
from skerry.sources.cells import Cells
from skerry.sources.checks import one_of, whole_number
from skerry.sources.file import with_options
from skerry.sources.graph_cells import GraphOptions
from skerry.sources.search import checked_seed, deadline_after, sampling_generator

_BYTES_A_SAMPLE = 500
_BYTES_A_CELL_SAMPLED = 100


class _Terms(NamedTuple):
    """The conditions as the caller gave them."""

    at_least: Mapping[Any, Any] | None
    at_most: Mapping[Any, Any] | None
    majority: object
    exclude: object
    containing: object
    avoiding: object
    attribute: object


class Groups(Choices):
    """The non-empty connected sets of cells that meet a size and quotas.

    A group may branch or have holes. The same shape in another place is another group. It is a
    sorted tuple of (row, col), or for a graph a tuple of nodes in the graph's order.

    Args:
        source: A map as for `connect`, or an undirected graph: from NetworkX, or a file's path.
            Polygons are a graph whose nodes, from 0, are neighbours if they share a side.
        size: A number of cells, an inclusive (low, high), or `None` for every size.
        at_least: `{class or amount: number}`. A cell's class is its value.
        at_most: `{class or amount: number}`.
        majority: A class that must hold more than half of the group, or two amounts of which the
            first's sum must exceed the second's.
        amounts: `{name: map}`, each a number for every cell. A node's numeric attributes are
            amounts already. A float counts as the shortest decimal that gives it.
        exclude: A value or values whose cells are in no group. Nodata and NaN never are.
        containing: Cells that every group holds, or a mask of them.
        avoiding: Cells that no group holds, or a mask of them.
        adjacency: 4 (default), 8, or 6 for hexagons with odd rows shifted right.
        attribute: For a graph, the node attribute that holds the class.
        name_by: The attribute that names nodes in text and files. By default the first whose text
            is unique, and with `""` none.
        graph: Whether a table with no header is a list of edges, or if square an adjacency matrix.
        snap: Polygons this close are neighbours: a number in the CRS's unit, or such as `"50cm"`.
            By default, those within a thousandth of the smaller one's width.
        join: More pairs of neighbours, such as a ferry to an island, by node or name.
        crs: The CRS of a source that names none, or a wrong one.
        encoding: Of the source's text. By default it is guessed.
        unscale: Apply the scale and offset of every raster band. `False` takes the stored numbers.
        engine: `"grow"`, `"slide"`, `"sweep"`, `"solver"` (for `best`), or `"auto"` to choose by
            estimates of their work.
        memory: The limit, in bytes or such as `"2GB"`. By default, three quarters of what the
            process may use.
        force: Run although the estimate is over a day.
        workers: How many threads. By default, the usable cores.
        progress: Called with (done, total), for each pass in turn.
        checkpoint: A folder for one count's layers, so that the disk bounds it and not the memory.
            The same count goes on there after an interruption, and uses any active Dask client.

    Making one takes a pass over the cells. A question takes time exponential in the size or in the
    map's shorter side, whichever is better, and raises `TooLargeError` if that is too much.

    >>> groups = skerry.Groups(["SY", "YS"], size=3, at_least={"S": 2})
    >>> groups.count()
    2
    >>> sorted(groups)
    [((0, 0), (0, 1), (1, 1)), ((0, 0), (1, 0), (1, 1))]
    """

    def __init__(
        self,
        source: object,
        size: int | tuple[int, int] | None = None,
        *,
        at_least: Mapping[Any, Any] | None = None,
        at_most: Mapping[Any, Any] | None = None,
        majority: object = None,
        amounts: Mapping[Any, Any] | None = None,
        exclude: object = None,
        containing: object = None,
        avoiding: object = None,
        adjacency: int | None = None,
        attribute: object = None,
        name_by: str | None = None,
        graph: bool | None = None,
        snap: float | str | None = None,
        join: Iterable[Any] | None = None,
        crs: object = None,
        encoding: str | None = None,
        unscale: bool = True,
        engine: Literal["auto", "grow", "slide", "sweep", "solver"] = "auto",
        memory: int | str | None = None,
        force: bool = False,
        workers: int | None = None,
        progress: Progress | None = None,
        checkpoint: str | os.PathLike[str] | None = None,
    ) -> None:
        self._size = size_range(size)
        self._engine = one_of(engine, "engine", ["auto", *ENGINE_NAMES])
        self._budget = checked_budget(memory, force, workers, progress)
        self._checkpoint = checked_folder(checkpoint)
        if self._checkpoint and self._engine not in ("auto", "sweep"):
            raise InputError(f"a checkpoint is for the sweep, and not for engine {engine!r}")
        self._terms = _Terms(at_least, at_most, majority, exclude, containing, avoiding, attribute)
        self._unscale = unscale
        source = with_options(source, graph=graph, encoding=encoding)
        options = GraphOptions(adjacency, attribute, snap, join, name_by, crs)
        cells, self._amounts = with_amounts(cells_of_source(source, options, unscale), amounts)
        self._set_cells(cells)
        if self._size and self._size[0] > (count := cells.classes.values.size):
            warn(f"the size {self._size[0]:,} is larger than the map's {count:,} cells")

    def _set_cells(self, cells: Cells) -> None:
        at_least, at_most, majority, exclude, containing, avoiding, attribute = self._terms
        names = Conditions(cells, attribute, self._amounts, exclude, avoiding, self._unscale)
        self._cells = cells
        self._names = names
        self._places = Places(cells, "group", {})
        self._conditions = names.bounds(at_least, "at_least") + names.bounds(at_most, "at_most")
        self._described = [
            f"{words} {number} of {canonical(name)!r}"
            for words, given in (("at least", at_least), ("at most", at_most))
            for name, number in (given or {}).items()
        ]
        if majority is not None:
            self._conditions.append(names.majority(majority, "majority"))
            self._described.append(f"majority {canonical(majority)!r}")
        required = [] if containing is None else cells.nodes_of(containing, "containing")
        self._required = sorted(set(required))

    def _remedy(self) -> str:
        """Return what would make a refused job smaller, less what has been tried already."""
        ways = ["a smaller size" if self._size else "a size", "a narrower map"]
        if self._conditions:
            ways.append("fewer quotas")
        if not self._required:
            ways.append(str(Option("containing")))
        return f"{', '.join(ways[:-1])} or {ways[-1]} may make it feasible"

    def _problem(self, by: Array | int | None, loose: bool) -> Problem:
        """`by` is the cells of the class to count by, or `SIZE`, or `None`."""
        sums = in_words(self._conditions, loose)
        if isinstance(by, np.ndarray):
            sums.append(ClassSum(by))
        shape = self._cells.classes.shape
        kinds, rule, indices = build_rule(shape, self._size or (1, UNBOUNDED), sums)
        self._names.mark_unusable(kinds)
        board = self._cells.board(kinds, self._required)
        return trim_board(board, rule, indices[-1] if isinstance(by, np.ndarray) else by)

    def _choose(
        self, question: str, by: Array | int | None, loose: bool = True, given: Budget | None = None
    ) -> Engine:
        budget = question_budget(given or self._budget, self._remedy())
        if question in COUNTS and not self._checkpoint:
            budget = count_budget(budget, None, loose)
        return choose(self._problem(by, loose), budget, self._engine, question)

    @contextmanager
    def _asking(
        self,
        question: str,
        by: Array | int | None = None,
        loose: bool = True,
        budget: Budget | None = None,
    ) -> Iterator[Engine]:
        try:
            engine = self._choose(question, by, loose, budget)
            if engine.problem.cell_count:
                admit(engine, question)
            yield engine
        except MemoryError as error:
            raise TooLargeError(f"{question} ran out of memory; {self._remedy()}") from error

    def _meets_amounts(self, group: Group) -> bool:
        cells = self._cells.flat_cells[group].tolist()
        return all(each.holds_for(cells) for each in self._conditions if isinstance(each, ExactSum))

    def _check_rounding(self) -> None:
        """Where amounts are rounded, see that no group depends on which way."""
        if are_rounded(self._conditions):
            check_rounding(*(self._counts("count", None, loose) for loose in (True, False)))

    def engine_for(self, question: str, of: object = None) -> str:
        """Return the engine that would answer a question, named as its method is, or `"list"`.

        `of` is the class for `count_by`. The choice depends on the problem alone, and with
        amounts on the memory limit too.
        """
        question = one_of(
            "list" if question in ("iter", "__iter__") else question, "question", QUESTIONS
        )
        if question in COUNTS and self._checkpoint:
            return "sweep"
        by: Array | int | None = SIZE if question == "count_by_size" else None
        if question == "count_by":
            classes = [each.cells for each in self._conditions if isinstance(each, ClassSum)]
            by = (
                self._class_cells(of) if of is not None else [*classes, self._names.cells_in(())][0]
            )
        return self._choose(question, by).name

    def _class_cells(self, name: object) -> Array:
        if self._names.is_amount(name):
            raise InputError(f"count_by takes a class, but {name!r} is an amount")
        return self._names.cells_in(self._names.class_named(name, "count_by"))

    def _counts(self, question: str, by: Array | int | None, loose: bool) -> dict[int, int]:
        with self._asking(question, by, loose) as engine:
            counts = engine.histogram() if engine.problem.cell_count else {}
            return {0: sum(counts.values())} if by is None else dict(sorted(counts.items()))

    def _stored_counts(self, by: Array | int | None, loose: bool) -> dict[int, int]:
        from skerry.groups.engine.sweep.stored import stored_histogram

        problem = self._problem(by, loose)
        budget = question_budget(self._budget, self._remedy())
        budget = count_budget(budget, self._checkpoint, loose)
        return stored_histogram(problem, budget) if problem.cell_count else {}

    def _histogram(self, question: str, by: Array | int | None) -> dict[int, int]:
        count = self._stored_counts if self._checkpoint else partial(self._counts, question)
        counts = count(by, True)
        if are_rounded(self._conditions):
            check_rounding(counts, count(by, False))
        return counts

    def count(self) -> int:
        """Return the exact number of groups, however large."""
        self._known_count = sum(self._histogram("count", None).values())
        return self._known_count

    def count_by_size(self) -> Counts:
        """Return `{size: count}`, with counts of 0 left out."""
        return Counts(self._histogram("count_by_size", SIZE), Question("by_size", "size"))

    def count_by(self, name: object) -> Counts:
        """Return `{cells of this class in the group: count}`, with counts of 0 left out."""
        counts = self._histogram("count_by", self._class_cells(name))
        return Counts(counts, Question("by_class", f"cells of {name}"))

    def count_per_cell(self) -> Array | Counts:
        """Return how many groups each cell is in, at a few times the cost of `count`.

        The result is an array of Python integers in the grid's shape, or a dict for a graph.
        """
        self._check_rounding()
        with self._asking("count_per_cell") as engine:
            counts = np.zeros(len(engine.problem.board.kinds), np.int64)
            if engine.problem.cell_count:
                counts = engine.per_cell()
        by_cell = self._cells.by_cell(counts)
        return Counts(by_cell, PER_CELL) if isinstance(by_cell, dict) else by_cell

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        """Yield every group lazily, in an order that repeats within a release."""
        for batch in self._batches():
            yield from map(self._cells.cells_of, batch.lists())

    def _batches(self) -> Iterator[GroupBatch]:
        with self._asking("list") as engine:
            if engine.problem.cell_count:
                for batch in engine.batches():
                    if are_rounded(self._conditions):
                        batch = batch_of(
                            each for each in batch.lists() if self._meets_amounts(each)
                        )
                    yield batch

    def _flat_batches(self, limit: int | None) -> Iterator[GroupBatch]:
        """Yield the groups up to a limit, by their cells' places in the flat map, in order."""
        if limit == 0:
            return
        for batch in self._batches():
            if limit is not None:
                batch = batch.first(limit)
                limit -= len(batch.offsets) - 1
            batch = batch.ordered()
            yield batch._replace(members=self._cells.flat_cells[batch.members])
            if limit == 0:
                return

    def _passages(self, found: object, limit: int | None, as_json: bool) -> Iterator[Passage]:
        if found is self:
            return passages_of_batches(self._places, self._flat_batches(limit), as_json)
        choices = islice(self._choices_of(found), limit)
        batch = batch_of(sorted(map(self._places.flat, choice.parts[0])) for choice in choices)
        return passages_of_batches(self._places, [batch], as_json)

    def sample(self, n: int = 1, seed: int | None = None) -> list[tuple[Any, ...]]:
        """Return `n` groups, exactly uniformly and with replacement, at about twice `count`'s cost.

        A seed repeats the result within a release. With no groups, it is an `InputError`.
        """
        n = min(whole_number(n, "the number of samples", 0), sys.maxsize)
        generator = sampling_generator(seed)
        self._check_rounding()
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

    def best(
        self,
        weights: object,
        minimize: bool = False,
        time_limit: float | None = None,
        *,
        seed: int | None = 0,
        unscale: bool = True,
    ) -> Best | None:
        """Return a group of the greatest (or least) weight, or `None` if there is no group.

        Weights are a map of the grid's shape; for a graph, a dict, an attribute's name or a table's
        path. They may be negative or fractional. `unscale=False` takes a band's numbers as stored.

        With no `time_limit` the optimum is proven, or it is a `TooLargeError`. With one, in
        seconds, this is the best group found, with a bound. If none was found though there may be
        one, that is a `TooLargeError` too. `seed` is the source of the solver's random choices.
        """
        budget = replace(self._budget, deadline=deadline_after(time_limit), seed=checked_seed(seed))
        weights = self._cells.loaded(weights, "weight")
        groups = self
        if (cells := self._cells.including(weights)) is not self._cells:
            groups = copy.copy(self)  # A table of weights may name nodes that no edge has.
            groups._set_cells(cells)  # noqa: SLF001
        return groups._best(weights, -1 if minimize else 1, budget, unscale)  # noqa: SLF001

    def _best(self, weights: object, sign: int, budget: Budget, unscale: bool) -> Best | None:
        from skerry.groups.engine.optimum import optimum

        cells = self._cells
        with self._asking("best", budget=budget) as engine:
            usable = engine.problem.board.kinds != UNUSABLE
            values, whole = cells.weights(weights, usable, unscale and self._unscale)
            if not engine.problem.cell_count:
                return None
            group, bound = optimum(engine, Weights(sign * values), self._engine != "auto", sign)
        if group is None:
            return None
        check_rounding(self._meets_amounts(group), True)
        bound = None if bound is None else sign * bound + 0
        weight = Weights(values).total(group)
        return best_of(self._places, cells.cells_of(group), weight, bound, whole)

    def obstacle(self) -> str | None:
        """Return a plain reason why there is no group, or `None` if none is plain.

        That is a cell of `containing` that is cut off, or a quota that the cells cannot meet.
        """
        kinds = np.zeros(self._cells.classes.shape, np.int32)
        self._names.mark_unusable(kinds)
        board = self._cells.board(kinds, self._required)
        conditions = list(zip(self._described, self._conditions, strict=True))
        return next(obstacles(self._cells, board, conditions), None)

    def __repr__(self) -> str:
        rows, cols = self._cells.classes.shape
        place = f"on {rows} x {cols} cells" if self._cells.is_grid else f"on {cols} nodes"
        size = "size " + "..".join(map(str, sorted(set(self._size)))) if self._size else "any size"
        return f"<Groups {', '.join([place, size, *self._described])}>"
