"""`Partitions`: the ways to divide a whole map into connected parts."""

import math
import random
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from typing import Any, TypeVar

import numpy as np

from skerry.api.best import BestPartition, Partition
from skerry.api.choices import Choices
from skerry.errors import InputError, TooLargeError, warn
from skerry.formatting import counted
from skerry.frontier.order import MOST_NODES_ORDERED
from skerry.frontier.sums import CUT, WINS, PartRule
from skerry.graph.adjacency import adjacency_of, connected_components
from skerry.groups.board import UNUSABLE
from skerry.inputs.checks import whole_number
from skerry.inputs.conditions import (
    Condition,
    Conditions,
    are_rounded,
    cells_of_source,
    check_rounding,
    checked_budget,
    in_words,
    question_budget,
    size_range,
    with_amounts,
)
from skerry.inputs.file import with_options
from skerry.inputs.graph_cells import GraphOptions
from skerry.io.layers import listed_names
from skerry.model.sums import UNBOUNDED, as_written
from skerry.outputs.counts import TOTAL, Question
from skerry.outputs.places import Places, sums_by_part
from skerry.partitions.planner import (
    PartitionDiagram,
    PartitionProblem,
    count_partitions,
    is_plainly_impossible,
    part_rule,
    partition_diagram,
    too_heavy_node,
)
from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property
from skerry.runtime.threads import Progress

R = TypeVar("R")
_BYTES_A_CELL_SAMPLED = 50
_REMEDY = "fewer cells, a narrower map, fewer parts or fewer amounts may make it feasible"


class Partitions(Choices):
    """The ways to put every usable cell in one of so many connected groups.

    Parts have no names. A partition is a tuple of groups, in the order of their first cells.

    Args:
        source: A map, a graph or polygons, as for `Groups`.
        parts: How many groups.
        size: Each part's number of cells, or an inclusive (low, high).
        balance: The amount that `tolerance` applies to. By default, the number of cells.
        tolerance: Each part's balance is within `(1 ± tolerance) * total / parts`, inclusive.
        at_least: `{class or amount: number}`, for each part.
        at_most: `{class or amount: number}`, for each part.
        force: Run although the forecast is over a day, or over the memory limit, which still holds.

    The other options are those of `Groups`. A question takes time exponential in the map's shorter
    side, and raises `TooLargeError` within seconds if it is forecast to take too much.

    >>> halves = skerry.Partitions(["ab", "cd"], 2, tolerance=0)
    >>> halves.count()
    2
    >>> halves.best().cut
    2
    """

    def __init__(
        self,
        source: Any,
        parts: int,
        *,
        size: int | tuple[int, int] | None = None,
        balance: Any = None,
        tolerance: Any = None,
        at_least: Mapping[Any, Any] | None = None,
        at_most: Mapping[Any, Any] | None = None,
        amounts: Mapping[Any, Any] | None = None,
        exclude: Any = None,
        adjacency: int | None = None,
        attribute: Any = None,
        name_by: str | None = None,
        graph: bool | None = None,
        snap: float | str | None = None,
        join: Iterable[Any] | None = None,
        encoding: str | None = None,
        unscale: bool = False,
        memory: int | None = None,
        force: bool = False,
        workers: int | None = None,
        progress: Progress | None = None,
    ) -> None:
        self._parts = whole_number(parts, "parts", 1)
        self._size = size_range(size) or (1, UNBOUNDED)
        self._budget = checked_budget(memory, force, workers, progress)
        source = with_options(source, graph=graph, encoding=encoding)
        options = GraphOptions(adjacency, attribute, snap, join, name_by)
        self._cells, amounts = with_amounts(cells_of_source(source, options, unscale), amounts)
        self._names = names = Conditions(self._cells, attribute, amounts, exclude, None, unscale)
        self._places = Places(self._cells, "partition", names.amounts_in_use)
        self._answers = {}
        self._nodes = np.flatnonzero(self._cells.by_node(names.usable, False))
        self._conditions = names.bounds(at_least, "at_least") + names.bounds(at_most, "at_most")
        if tolerance is not None:
            self._balance(balance, tolerance)
        elif balance is not None:
            raise InputError("balance needs a tolerance, such as 0.01 for 1%, or 0 for equal parts")
        if self._parts > len(self._nodes):
            warn(f"{self._parts:,} parts are more than the map's {len(self._nodes):,} usable cells")
        elif (heavy := too_heavy_node(self._rule(None, loose=True))) is not None:
            (cell,) = self._cells.cells_of([int(self._nodes[heavy])])
            warn(f"{self._cells.shown(cell)} alone is more than any part may hold")

    def _balance(self, name: Any, tolerance: Any) -> None:
        if isinstance(tolerance, bool) or (share := as_written(tolerance)) is None or share < 0:
            raise InputError(f"tolerance must be a number of 0 or more, not {tolerance!r:.60}")
        amount = None if name is None else self._names.amount_named(name, "balance")
        mean = (Fraction(len(self._nodes)) if amount is None else amount.total) / self._parts
        low, high = mean - share * abs(mean), mean + share * abs(mean)
        if amount is None:
            self._size = max(self._size[0], math.ceil(low)), min(self._size[1], math.floor(high))
        else:
            self._conditions.append(amount.between(low, high))

    def _rule(self, winner: Condition | None, loose: bool) -> PartRule:
        cells = self._cells.flat_cells[self._nodes]
        sums = in_words(self._conditions, loose, self._parts)
        columns = [(np.ones(len(cells), np.int64), *self._size)]
        columns += [(each.values.ravel()[cells], each.low, each.high) for each in sums]
        margins = in_words([] if winner is None else [winner], loose, self._parts)
        return part_rule(columns, margins[0].values.ravel()[cells] if margins else None)

    @cached_property
    def _graph(self) -> list[list[int]]:
        if len(self._nodes) > MOST_NODES_ORDERED:
            raise TooLargeError(
                f"partitions are for maps of up to {MOST_NODES_ORDERED:,} cells; {_REMEDY}"
            )
        kinds = np.where(self._names.usable, 0, UNUSABLE)
        return self._cells.board(kinds, []).subgraph(self._nodes.tolist())

    def _solve(
        self, job: Callable[..., R], score: int | None, winner: Condition | None, loose: bool = True
    ) -> R | None:
        """Return `None` if there is plainly no partition."""
        if self._parts > len(self._nodes):
            return None
        problem = PartitionProblem(self._graph, self._parts, self._rule(winner, loose))
        if too_heavy_node(problem.rule) is not None or is_plainly_impossible(problem):
            return None
        budget = question_budget(self._budget, _REMEDY)
        try:
            return job(problem, score, budget)
        except MemoryError as error:
            raise TooLargeError(f"the job ran out of memory; {_REMEDY}") from error

    def _are_rounded(self, winner: Condition | None) -> bool:
        return are_rounded([*self._conditions, *([] if winner is None else [winner])], self._parts)

    def _counts(self, score: int | None, winner: Condition | None = None) -> dict[int, int]:
        counts = self._solve(count_partitions, score, winner) or {}
        if self._are_rounded(winner):
            check_rounding(counts, self._solve(count_partitions, score, winner, loose=False) or {})
        if not counts:
            self._warn_if_in_pieces()
        return counts

    def _warn_if_in_pieces(self) -> None:
        """Where there is no partition, name the islands of a graph, which are the usual cause."""
        if self._cells.lattice or self._parts > len(self._nodes):
            return
        everything = np.ones(len(self._nodes), bool)
        pieces, count = connected_components(adjacency_of(self._graph), everything)
        if count > 1:
            is_cut_off = pieces != np.bincount(pieces).argmax()
            names = self._places.named(self._cells.cells_of(self._nodes[is_cut_off].tolist()))
            warn(
                f"there is no partition, and the map is in {count} pieces: {listed_names(names)} "
                "cannot be reached from the largest; join= (--join) adds a link, such as a ferry"
            )

    def _diagram(
        self, score: int = CUT, winner: Condition | None = None
    ) -> PartitionDiagram | None:
        if self._are_rounded(winner):
            self._counts(None if winner is None else WINS, winner)
        found = self._solve(partition_diagram, score, winner)
        if found and found.diagram.count:
            return found
        self._warn_if_in_pieces()
        return None

    def _partitions(self, found: PartitionDiagram, paths: Array) -> Iterator[Partition]:
        cells = self._cells.cells_of(self._nodes.tolist())
        for row in found.parts_of(paths).tolist():
            groups: dict[int, list[Any]] = {}
            for cell, part in zip(cells, row, strict=True):
                groups.setdefault(part, []).append(cell)
            yield tuple(map(tuple, groups.values()))

    def count(self) -> int:
        """Return the exact number of partitions, however large."""
        return self._answered(TOTAL, sum(self._counts(None).values()))

    def count_by_wins(self, winner: Any) -> dict[int, int]:
        """Return `{parts won: partitions}`, with no zeros.

        `winner` is a class, which wins a part with more than half of its cells, or two amounts, of
        which the first wins with the greater sum.
        """
        counts = self._counts(WINS, self._names.majority(winner, "count_by_wins"))
        winner = self._names.winner(winner)
        name = winner[0] if isinstance(winner, tuple | list) else winner
        return self._answered(Question("by_wins", f"parts won by {name}"), counts)

    def count_by_cut(self) -> dict[int, int]:
        """Return `{pairs of neighbours in different parts: partitions}`, with no zeros."""
        return self._answered(Question("by_cut", "cut"), self._counts(CUT))

    def __iter__(self) -> Iterator[Partition]:
        """Yield every partition lazily, once all are laid out as for `sample`."""
        if found := self._diagram():
            for paths in found.diagram.all_paths():
                yield from self._partitions(found, paths)

    def sample(self, n: int = 1, seed: int | None = None) -> list[Partition]:
        """Return `n` partitions, exactly uniformly and with replacement.

        It takes about twice the time of `count`, and far more memory. A seed repeats the result
        within a release. With no partition, it is an `InputError`.
        """
        n = min(whole_number(n, "the number of samples", 0), sys.maxsize)
        generator = random.Random(None if seed is None else whole_number(seed, "seed", 0))
        needed = n * (len(self._nodes) + 2 * self._parts + 4) * _BYTES_A_CELL_SAMPLED
        question_budget(self._budget, "or fewer samples").check(needed)
        if not (found := self._diagram()):
            raise InputError("no partition meets the rule, so there is none to sample")
        return list(self._partitions(found, found.diagram.sample(n, generator)))

    def _best(self, found: PartitionDiagram | None, sign: int) -> Partition | None:
        if found is None:
            return None
        path = found.diagram.best_path(lambda layer: sign * found.diagram.layers[layer].scores)
        return next(self._partitions(found, path))

    def most_compact(self) -> Partition | None:
        """Return a partition with the fewest neighbours in different parts, or `None` with none."""
        return self._best(self._diagram(), -1)

    def most_wins(self, winner: Any) -> Partition | None:
        """Return a partition with the most parts won, or `None`. See `count_by_wins`."""
        return self._best(self._diagram(WINS, self._names.majority(winner, "most_wins")), 1)

    def best(self, *, most_wins: Any = None) -> BestPartition | None:
        """Return the most compact partition with its cut, or `None` if there is no partition.

        With `most_wins`, a winner as for `count_by_wins`, it is one with the most parts won.
        """
        parts = self.most_compact() if most_wins is None else self.most_wins(most_wins)
        if parts is None:
            return None
        labels = self._places.labels(parts)
        wins = None
        if most_wins is not None:
            margins = self._names.majority(most_wins, "most_wins").values
            wins = sum(int(margin > 0) for margin in sums_by_part(margins, labels))
        by_node = labels.ravel()[self._cells.flat_cells[self._nodes]].tolist()
        cut = sum(by_node[a] < by_node[b] for a, others in enumerate(self._graph) for b in others)
        return BestPartition(parts, cut, wins, self._places)

    def __repr__(self) -> str:
        cells = counted(len(self._nodes), "cell")
        parts = counted(self._parts, "part")
        return f"<Partitions of {cells} into {parts}>"
