"""A rule, with a board cut down to the cells that can matter to it."""

from dataclasses import dataclass, replace

import numpy as np

from skerry.graph.adjacency import connected_components, within_steps
from skerry.graph.board import UNUSABLE, Board
from skerry.groups.engine.rule import IMPOSSIBLE, SIZE, Rule, cells_needed
from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property

_REQUIRED_CELLS_MEASURED = 16
_FEW_KINDS = 8  # So many are counted sooner one by one.


@dataclass(frozen=True)
class Problem:
    """`totals` counts the usable cells by kind. `regions` numbers a board's separate parts.

    `by` is the sum whose values a histogram tells apart, or `None` for a plain count.
    """

    board: Board
    rule: Rule
    by: int | None
    totals: Array
    largest_region: int
    regions: Array | None

    @property
    def cell_count(self) -> int:
        return int(self.totals.sum())

    @property
    def size_is_capped(self) -> bool:
        return self.rule.largest < self.largest_region

    @cached_property
    def highest(self) -> list[int]:
        """For each sum, a value that no set of cells of an allowed size exceeds."""
        return self._extremes(self.rule.terms, self.rule.gain)

    @cached_property
    def lowest(self) -> list[int]:
        return [-value for value in self._extremes(-self.rule.terms, self.rule.loss)]

    def _extremes(self, terms: Array, most_a_cell: Array) -> list[int]:
        by_totals = self.totals @ np.maximum(terms, 0)
        return list(np.minimum(by_totals, most_a_cell.astype(object) * self.rule.largest).tolist())

    def is_capped(self, index: int) -> bool:
        """Return whether a sum's upper bound can exclude a group."""
        if index == SIZE:
            return self.size_is_capped
        return bool(self.rule.high[index] < self.highest[index])

    @cached_property
    def binding_sums(self) -> list[int]:
        """The sums beside the size whose bounds can exclude a group."""
        return [
            index
            for index in range(SIZE + 1, len(self.rule.low))
            if self.rule.low[index] > self.lowest[index] or self.is_capped(index)
        ]

    @property
    def has_amounts(self) -> bool:
        """Whether some sum is more than a count of a class, or its lead over the others."""
        terms = self.rule.terms[:, SIZE + 1 :]
        has_three_terms = ((terms > terms.min(axis=0)) & (terms < terms.max(axis=0))).any()
        is_constant = (terms.min(axis=0) == terms.max(axis=0)).any()
        return bool(
            has_three_terms
            or is_constant
            or (np.abs(terms) > 1).any()
            or (terms.max(axis=0) < 1).any()
        )

    @cached_property
    def usable(self) -> Array:
        return np.flatnonzero(self.board.kinds != UNUSABLE)

    @property
    def roots(self) -> Array:
        """The nodes from which a search grows groups: one required node, or else each in turn."""
        required = self.board.required
        return required[:1] if len(required) else self.usable


def trim_board(board: Board, rule: Rule, by: int | None) -> Problem:
    """Drop the cells that are in no group for a plain reason. With no group, that may be all."""
    kinds = _within_reach(board, rule.largest)
    allowed = _most_of_each_kind(rule)
    if not allowed.all():
        kinds[allowed[kinds] == 0] = UNUSABLE
    regions = None
    largest_region = int(np.count_nonzero(kinds != UNUSABLE))
    if not board.lattice or largest_region < board.lattice.rows * board.lattice.cols:
        regions, viable, largest_region = _viable_regions(replace(board, kinds=kinds), rule)
        kinds[~viable[regions]] = UNUSABLE
    totals = _count_kinds(kinds, len(rule.terms))
    available = np.minimum(totals, allowed)
    contradictory = _has_contradiction(rule, available)
    largest = min(rule.largest, largest_region, _largest_by_signed_sums(rule, available))
    needed = max(
        cells_needed(rule._replace(terms=rule.terms[:0]).as_lists(), [0] * len(rule.low)),
        len(board.required),
    )
    if needed > largest or contradictory or (rule.low > rule.high).any():
        kinds[:] = UNUSABLE
        totals[:] = 0
    rule = rule.with_sizes(rule.smallest, largest)
    return Problem(replace(board, kinds=kinds), rule, by, totals, largest_region, regions)


def _count_kinds(kinds: Array, count: int) -> Array:
    if count > _FEW_KINDS:
        return np.bincount(kinds - UNUSABLE, minlength=count + 1)[1:]
    return np.array([np.count_nonzero(kinds == kind) for kind in range(count)])


def _within_reach(board: Board, largest: int) -> Array:
    """Return the kinds, with the cells too far from a required one made unusable."""
    kinds = board.kinds.copy()
    for node in board.required[:_REQUIRED_CELLS_MEASURED].tolist():
        if kinds[node] != UNUSABLE:
            kinds[~within_steps(board.adjacency, kinds != UNUSABLE, node, largest - 1)] = UNUSABLE
    return kinds


def _most_of_each_kind(rule: Rule) -> Array:
    """Return how many cells of each kind fit under the upper bounds of the sums that never fall."""
    counts = (rule.terms > 0) & (rule.loss == 0)
    most: Array = np.where(counts, rule.high // np.maximum(rule.terms, 1), IMPOSSIBLE).min(axis=1)
    return np.maximum(most, 0)


def _viable_regions(board: Board, rule: Rule) -> tuple[Array, Array, int]:
    """Return each node's region, which regions may hold a group, and the largest one's size."""
    regions, count = connected_components(board.adjacency, board.kinds != UNUSABLE)
    sizes = np.bincount(regions, minlength=count + 1)
    viable = (sizes >= rule.smallest) & (np.arange(count + 1) > 0)
    viable &= np.bincount(regions[board.required], minlength=count + 1) == len(board.required)
    for index in np.flatnonzero(rule.low > 0)[SIZE + 1 :]:
        gains = np.zeros(count + 1, np.int64)
        np.add.at(gains, regions, np.maximum(rule.terms[:, index], 0)[board.kinds])
        viable &= gains >= rule.low[index]
    return regions, viable, int(sizes[viable].max(initial=0))


def _has_contradiction(rule: Rule, available: Array) -> bool:
    """Return whether some sum cannot reach its lower bound, given the cells that quotas force."""
    forced = np.zeros(len(rule.terms), np.int64)
    for index in np.flatnonzero(rule.disjoint & (rule.low > 0)):
        if len(kinds := np.flatnonzero(rule.terms[:, index])) == 1:
            forced[kinds] = -(-rule.low[index] // rule.terms[kinds, index])
    if (forced > available).any():
        return True
    free = max(rule.largest - int(forced.sum()), 0)
    gains = np.minimum(
        (available - forced) @ np.maximum(rule.terms, 0),
        min(free, int(available.sum())) * rule.gain.astype(object),
    )
    return bool((forced @ rule.terms + gains < rule.low).any())


def _largest_by_signed_sums(rule: Rule, available: Array) -> int:
    """Bound the size by the sums that some cells lower. A majority of 5 cells allows 9 in all."""
    largest = IMPOSSIBLE
    for index in np.flatnonzero(rule.loss):
        terms = rule.terms[:, index]
        to_spare = int(available @ np.maximum(terms, 0)) - int(rule.low[index])
        lowering = to_spare // -int(terms[terms < 0].max())
        largest = min(largest, int(available[terms >= 0].sum()) + lowering)
    return largest
