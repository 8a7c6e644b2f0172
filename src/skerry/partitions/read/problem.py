"""From the options of `Partitions` to its problem, and what a given partition does wrong."""

import math
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from skerry.choices.conditions import Condition, Conditions, are_rounded, in_words
from skerry.errors import InputError, TooLargeError, require, warn
from skerry.formatting import counted
from skerry.frontier.order import MOST_NODES_ORDERED
from skerry.frontier.sums import PartRule
from skerry.graph.adjacency import adjacency_of, connected_components
from skerry.graph.board import UNUSABLE
from skerry.io.layers import listed_names
from skerry.io.text.cells import is_missing
from skerry.model.sums import UNBOUNDED, Amount
from skerry.options import Option
from skerry.partitions.engine.measures import Votes
from skerry.partitions.engine.problem import PartitionProblem, part_rule, too_heavy_node
from skerry.partitions.engine.weights import CutWeights
from skerry.partitions.read.assignments import Assignment, assignment_of
from skerry.partitions.read.cut_weights import checked_max_cut, cut_weights
from skerry.partitions.read.islands import nearest_ties, small_islands
from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property
from skerry.sources.checks import share_of
from skerry.sources.graph_cells import NEAREST, GraphCells


class Districting:
    """The rule for a map's parts. Its nodes are the usable cells, and labels count from 0."""

    def __init__(self, names: Conditions, parts: int, size: tuple[int, int] | None) -> None:
        self.names = names
        self.cells = names.cells
        self.parts = parts
        self.size = size or (1, UNBOUNDED)
        self.nodes = np.flatnonzero(self.cells.by_node(names.usable, False))
        self.flat_cells = self.cells.flat_cells[self.nodes]
        self._weights: CutWeights | None = None
        self.max_cut: Fraction | None = None
        self._conditions: list[tuple[Any, Condition]] = []
        self._balance: Amount | None = None
        self.ties: list[tuple[Any, ...]] = []

    def add_bounds(
        self, at_least: Mapping[Any, Any] | None, at_most: Mapping[Any, Any] | None
    ) -> None:
        conditions = self.names.bounds(at_least, "at_least") + self.names.bounds(at_most, "at_most")
        self._conditions += zip([*(at_least or ()), *(at_most or ())], conditions, strict=True)

    def add_balance(self, name: object, tolerance: object) -> None:
        if tolerance is None and name is not None:
            raise InputError("balance needs a tolerance, such as 0.01 for 1%, or 0 for equal parts")
        if tolerance is None:
            return
        share = share_of(tolerance, "tolerance")
        if share >= 1:
            raise InputError(
                f"a tolerance of {tolerance!s:.20} is {int(100 * share)!s:.20}%, which lets a part "
                "be empty; five percent is 0.05 or 5%. To give parts only an "
                "upper bound, use size or at_most"
            )
        amount = None if name is None else self.names.amount_named(name, "balance")
        self._balance = amount
        mean = (Fraction(len(self.nodes)) if amount is None else amount.total) / self.parts
        low, high = mean - share * abs(mean), mean + share * abs(mean)
        if amount is None:
            self.size = max(self.size[0], math.ceil(low)), min(self.size[1], math.floor(high))
        else:
            self._conditions.append((name, amount.between(low, high)))

    def tie_islands(self) -> None:
        """Make each island that is too small to be a part a neighbour of its nearest unit."""
        assert isinstance(self.cells, GraphCells)
        require("shapely", "geo", "the nearest units")
        while True:
            pieces, small = small_islands(self.graph, self._rule(None, loose=True))
            if not len(small):
                return
            for tie in nearest_ties(self.cells, self.nodes, pieces, small):
                self.cells.link(*tie)
                self.ties.append(tuple(map(self.cells.name_of, self.cells.cells_of(tie))))
            del self.graph

    def island_obstacle(self) -> str | None:
        """Name the islands of a graph that are too small to be parts, if there are any."""
        if self.cells.is_grid or self.parts > len(self.nodes):
            return None
        pieces, small = small_islands(self.graph, self._rule(None, loose=True))
        if not len(small):
            return None
        names = self._node_names(np.flatnonzero(np.isin(pieces, small)))
        return (
            f"the map is in {pieces.max():,} pieces: {names} cannot be reached from the largest, "
            f"and an island so small cannot be a part; {Option('join', NEAREST)} ties each to "
            f"its nearest unit, or {Option('join')} to one that you name"
        )

    def add_cut(self, edge_weight: object, max_cut: object) -> None:
        if edge_weight is not None:
            self._weights = cut_weights(self.cells, edge_weight, self.nodes.tolist(), self.graph)
        self.max_cut = checked_max_cut(max_cut)

    @cached_property
    def weights(self) -> CutWeights:
        return self._weights or CutWeights(self.graph, None)

    @cached_property
    def engine_weights(self) -> CutWeights:
        """The weights, with any that `max_cut` forbids made small enough to round no others."""
        weights = self.weights
        if self.max_cut is None or not weights.is_rounded or (ceiling := weights.ceiling) is None:
            return weights
        return weights.limit_to(max(ceiling, 2 * self.max_cut))

    def warn_if_impossible(self) -> None:
        if self.parts > len(self.nodes):
            warn(f"{self.parts:,} parts are more than the map's {len(self.nodes):,} usable cells")
        elif (heavy := too_heavy_node(self._rule(None, loose=True))) is not None:
            (cell,) = self.cells.cells_of([int(self.nodes[heavy])])
            warn(f"{self.cells.shown(cell)} alone is more than any part may hold")

    @cached_property
    def graph(self) -> list[list[int]]:
        if len(self.nodes) > MOST_NODES_ORDERED:
            raise TooLargeError(f"partitions are for maps of up to {MOST_NODES_ORDERED:,} cells")
        kinds = np.where(self.names.usable, 0, UNUSABLE)
        return self.cells.board(kinds, []).subgraph(self.nodes.tolist())

    def _rule(self, winner: Condition | None, loose: bool) -> PartRule:
        cells = self.flat_cells
        sums = in_words((each for _, each in self._conditions), loose, self.parts)
        columns = [(np.ones(len(cells), np.int64), *self.size)]
        columns += [(each.values.ravel()[cells], each.low, each.high) for each in sums]
        margins = in_words([] if winner is None else [winner], loose, self.parts)
        return part_rule(columns, margins[0].values.ravel()[cells] if margins else None)

    def problem(self, winner: Condition | None = None, loose: bool = True) -> PartitionProblem:
        """Return the problem. Amounts with too many digits admit more if `loose`, and else less."""
        weights = self.engine_weights
        problem = PartitionProblem(self.graph, self.parts, self._rule(winner, loose), weights.whole)
        return problem if self.max_cut is None else problem.under(weights.cap(self.max_cut))

    def is_rounded(self, winner: Condition | None = None) -> bool:
        conditions = [each for _, each in self._conditions]
        return are_rounded(conditions if winner is None else [*conditions, winner], self.parts)

    def _node_names(self, nodes: Array) -> str:
        cells = self.cells.cells_of(self.nodes[nodes].tolist())
        return listed_names(list(map(self.cells.name_of, cells)))

    def _cut_off(self, among: Array) -> tuple[int, str]:
        """Return how many pieces some nodes make, and the names of those outside the largest."""
        pieces, count = connected_components(adjacency_of(self.graph), among)
        largest = np.bincount(pieces[among], minlength=1).argmax()
        return count, self._node_names(np.flatnonzero(among & (pieces != largest)))

    def warn_if_in_pieces(self) -> None:
        """Name the islands of a graph, which are the usual cause of there being no partition."""
        if self.cells.is_grid or self.parts > len(self.nodes):
            return
        count, names = self._cut_off(np.ones(len(self.nodes), bool))
        if obstacle := self.island_obstacle():
            warn(f"there is no partition, and {obstacle}")
        elif count > 1:
            warn(
                f"there is no partition, and the map is in {count} pieces: {names} cannot be "
                f"reached from the largest; {Option('join')} adds a link, such as a ferry"
            )

    def cut_of(self, labels: Array) -> int | float:
        """Return a partition's cut. A node with the label -1 is in no part, and adds none."""
        return self.weights.shown(self.weights.exact_cut(labels))

    def labels_of(self, plan: Assignment) -> Array:
        """Return each node's part from 0, or -1 for none."""
        labels: Array = plan.labels.ravel()[self.flat_cells] - 1
        return labels

    def deviation_of(self, labels: Array) -> float | None:
        """Return the largest share by which a part's balance is off the mean."""
        amounts = np.ones(len(labels), np.int64)
        if self._balance:
            amounts = self._balance.numerators.ravel()[self.flat_cells]
        sums = [sum(amounts[labels == part].tolist()) for part in range(labels.max() + 1)]
        if not (sums and (mean := Fraction(sum(amounts.tolist()), self.parts))):
            return None
        return float(max(abs(total / mean - 1) for total in sums))

    def votes_of(self, winner: object) -> Votes:
        margin = self.names.majority(winner, "by_wins")
        own, both, margins = (
            each.ravel()[self.flat_cells] for each in (*self.names.votes(winner), margin.values)
        )
        fits_a_word = sum(map(abs, margins.tolist())) < 2**63
        return Votes(own, both, margins.astype(np.int64) if fits_a_word else margins)

    def regions_of(self, name: object) -> list[Any]:
        """Return each node's region, such as its county, or `None` where it has none."""
        if not isinstance(self.cells, GraphCells):
            regions = assignment_of(self.cells, name).labels.ravel()[self.flat_cells]
            return [region or None for region in regions.tolist()]
        if not self.cells.is_attribute(name):
            raise InputError(f"splits_by takes an attribute's name, not {name!r:.60}")
        values = self.cells.attribute(name)
        return [None if is_missing(values[node]) else values[node] for node in self.nodes.tolist()]

    def strict_problem(self, winner: Condition | None = None) -> PartitionProblem:
        """Return a problem that admits no partition which is within the rule only by rounding."""
        problem = self.problem(winner, loose=False)
        if problem.max_cut is None or not self.engine_weights.is_rounded:
            return problem
        return problem._replace(max_cut=max(problem.max_cut - len(problem.edges().a) - 1, 0))

    def problems_of(self, plan: Assignment) -> Iterator[str]:
        """Yield a sentence for each way in which a partition breaks the rule."""
        labels = self.labels_of(plan)
        if len(plan.names) != self.parts:
            yield f"it has {counted(len(plan.names), 'part')}, not {self.parts}"
        may_lack_a_part = np.isin(self.flat_cells, plan.set_aside)
        for _, condition in self._conditions:
            may_lack_a_part &= condition.values.ravel()[self.flat_cells] == 0
        if len(left_out := np.flatnonzero((labels < 0) & ~may_lack_a_part)):
            yield f"no part has {self._node_names(left_out)}"
        if plan.repeated:
            yield f"several parts have {listed_names(self._cell_names(plan.repeated))}"
        if len(excluded := np.flatnonzero((plan.labels > 0) & ~self.names.usable)):
            names = listed_names(self._cell_names(excluded.tolist()))
            yield f"it gives a part to the excluded {names}"
        for label, name in enumerate(plan.names):
            yield from (f"part {name} {fault}" for fault in self._faults(labels == label))
        cut = self.weights.exact_cut(labels)
        if self.max_cut is not None and not self.weights.is_within(cut, self.max_cut):
            yield f"its cut of {self.weights.shown(cut)} is over max_cut"

    def _cell_names(self, flat_cells: list[int]) -> list[Any]:
        return [self.cells.name_of(self.cells.cell_at(cell)) for cell in flat_cells[:21]]

    def _faults(self, is_member: Array) -> Iterator[str]:
        count, cut_off = self._cut_off(is_member)
        if count > 1:
            yield f"is in {count} pieces: the largest lacks {cut_off}"
        yield from _outside("cells", int(is_member.sum()), *self.size, 1)
        for name, condition in self._conditions:
            total = sum(condition.values.ravel()[self.flat_cells[is_member]].tolist())
            amount = self.names.amounts_in_use.get(name)
            denominator = 1 if amount is None else amount.denominator
            yield from _outside(f"of {name}", total, condition.low, condition.high, denominator)


def _outside(what: str, total: int, low: int | None, high: int | None, unit: int) -> Iterator[str]:
    def shown(number: int) -> str:
        return f"{number:,}" if unit == 1 else f"{number / unit:,.15g}"

    if low is not None and total < low:
        yield f"has {shown(total)} {what}, under the least of {shown(low)}"
    if high is not None and total > high:
        yield f"has {shown(total)} {what}, over the most of {shown(high)}"
