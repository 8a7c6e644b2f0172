"""A lower bound on the cut that is still to come, for a search that places the nodes in order.

Twice a cut is the sum of the parts' boundaries. Give each node a price, and let each part take any
later nodes that keep its amount within bounds, connected or not, so as to have the least boundary
less prices. The parts' least values, plus all later prices, are then a lower bound, whatever the
prices are. One table holds those values: by layer, by which nodes of the frontier are in the part,
and by the part's amount so far, in steps.

A frontier that is too wide for the table forgets some nodes. Their later edges then count as never
cut, so the bound still holds.
"""

import math
from itertools import pairwise
from typing import Annotated, NamedTuple

import numpy as np

from skerry.partitions.engine.problem import EdgeList, PartitionProblem
from skerry.runtime.arrays import Array, Bools, Int32Matrix, Int32s, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.limits import Budget

IMPOSSIBLE = 1 << 50
"""What `look_up` gives for a part that cannot come within its bounds."""

_INFINITY = 1 << 30  # In the table. Weights and prices move it by less than a half.
_ALL_WEIGHTS = 1 << 26
_ALL_PRICES = 1 << 28
_WIDEST = 20
_FEWEST_STEPS = 350
_MOST_STEPS = 20_000
_COARSE_STEPS = 127
_COARSE_ENTRIES = 3e6
_PRICE_ROUNDS = 100
_LAST_STEP = 0.02  # The step shrinks from an edge's mean weight to this share of it.
_SMOOTHING = 0.4  # The share of the newest subgradient in the direction.


class Frontier(NamedTuple):
    """The masks of layer i are the rows from `starts[i]`. Column 1 is for taking node i."""

    starts: Int64s
    next_masks: Annotated[Int32Matrix, "masks", 2]
    boundaries: Annotated[Int32Matrix, "masks", 2]


class Table(NamedTuple):
    """A row of layer i has `counts[i]` steps, from step `firsts[i]`. A step is `unit` of amount."""

    frontier: Frontier
    amounts: Int64s
    unit: int
    firsts: Annotated[Int64s, "layers"]
    counts: Annotated[Int64s, "layers"]
    starts: Annotated[Int64s, "layers"]
    values: Int32s


class Bound(NamedTuple):
    """`scale` takes an edge's weight to the table's units. `prices_left[i]` are from node i on."""

    table: Table
    scale: float
    prices_left: Int64s
    balanced: int  # The sum of the rule that is the table's amount.


@kernel
def look_up(table: Table, layer: int, mask: int, amount: int) -> int:
    step = amount // table.unit - table.firsts[layer]
    if not 0 <= step < table.counts[layer]:
        return IMPOSSIBLE
    value = table.values[np.uint64(table.starts[layer] + mask * table.counts[layer] + step)]
    return int(value) if value < _INFINITY // 2 else IMPOSSIBLE


@kernel
def _relax(table: Table, layer: int, mask: int, taken: int, steps: int, price: int) -> None:
    """Lower a row to the next layer's row, moved by some steps, plus the cost of going there."""
    frontier = table.frontier
    row = frontier.starts[layer] + mask
    cost = np.int32(frontier.boundaries[row, taken] - price)
    shift = table.firsts[layer] + steps - table.firsts[layer + 1]
    first = max(0, -shift)
    count = max(0, min(table.counts[layer], table.counts[layer + 1] - shift) - first)
    here = table.starts[layer] + mask * table.counts[layer] + first
    there = table.starts[layer + 1] + int(frontier.next_masks[row, taken]) * table.counts[layer + 1]
    there += first + shift
    for step in range(count):
        value = np.int32(table.values[np.uint64(there + step)] + cost)
        table.values[np.uint64(here + step)] = min(table.values[np.uint64(here + step)], value)


@entry("table")
def _fill(table: Table, prices: Int64s, first_layer: int, stop_layer: int) -> None:
    """Fill some layers, last first. An amount that is no whole number of steps may add one more."""
    for layer in range(stop_layer - 1, first_layer - 1, -1):
        for index in range(table.starts[layer], table.starts[layer + 1]):
            table.values[np.uint64(index)] = _INFINITY
        steps = table.amounts[layer] // table.unit
        for mask in range(table.frontier.starts[layer + 1] - table.frontier.starts[layer]):
            _relax(table, layer, mask, 0, 0, 0)
            _relax(table, layer, mask, 1, steps, prices[layer])
            if table.amounts[layer] % table.unit:
                _relax(table, layer, mask, 1, steps + 1, prices[layer])


@entry("is_taken")
def _best_part(table: Table, is_taken: Bools) -> int:
    """Mark the nodes of a best part in a table whose unit is 1, and return its value."""
    frontier = table.frontier
    mask = amount = 0
    for layer in range(len(is_taken)):
        row = frontier.starts[layer] + mask
        without = look_up(table, layer + 1, int(frontier.next_masks[row, 0]), amount)
        without += int(frontier.boundaries[row, 0])
        is_taken[layer] = without > look_up(table, layer, mask, amount)
        mask = int(frontier.next_masks[row, int(is_taken[layer])])
        if is_taken[layer]:
            amount += table.amounts[layer]
    return look_up(table, 0, 0, 0)


def _members(edges: EdgeList, node_count: int, widest: int) -> list[list[int]]:
    """Return each layer's frontier. One that is too wide forgets the node that matters least."""
    later: list[dict[int, int]] = [{} for _ in range(node_count)]
    for a, b, weight in zip(*(column.tolist() for column in edges), strict=True):
        later[a][b] = weight
    layers: list[list[int]] = [[]]
    for node in range(node_count):
        for old in layers[-1]:
            later[old].pop(node, None)
        members = [old for old in [*layers[-1], node] if later[old]]
        if len(members) > widest:
            members.remove(
                min(members, key=lambda x: sum(w / (b - node + 8) for b, w in later[x].items()))
            )
        layers.append(members)
    return layers


def _frontier_of(edges: EdgeList, layers: list[list[int]], scale: float) -> Frontier:
    weights = dict(
        zip(
            zip(edges.a.tolist(), edges.b.tolist(), strict=True), edges.weights * scale, strict=True
        )
    )
    starts = np.cumsum([0, *(1 << len(members) for members in layers)])
    next_masks, boundaries = np.zeros((2, starts[-1], 2), np.int32)
    for node, (members, kept) in enumerate(pairwise(layers)):
        rows = slice(starts[node], starts[node + 1])
        bits = {member: 1 << place for place, member in enumerate(kept)}
        next_masks[rows] = _subset_sums([bits.get(member, 0) for member in members])[:, None]
        next_masks[rows, 1] += bits.get(node, 0)
        inside = _subset_sums([int(weights.get((member, node), 0)) for member in members])
        boundaries[rows, 0] = inside
        boundaries[rows, 1] = inside[-1] - inside
    return Frontier(starts, next_masks, boundaries)


def _subset_sums(values: list[int]) -> Array:
    """Return the sum of each subset of some values, by its mask."""
    sums = np.zeros(1, np.int32)
    for value in values:
        sums = np.append(sums, sums + np.int32(value))
    return sums


class _Window(NamedTuple):
    """Each node's amount, and the bounds of a part's."""

    amounts: Array
    low: int
    high: int

    def steps(self, unit: int) -> tuple[Array, Array]:
        """Return, by layer, the first step that a part can be at, and how many there are."""
        before = np.append(0, np.cumsum(self.amounts))
        firsts = np.maximum(self.low - (before[-1] - before), 0) // unit
        return firsts, np.maximum(np.minimum(before, self.high) // unit - firsts + 1, 0)

    def rounded(self, steps: int) -> "_Window":
        """Return a window of few steps that is much like this one, though it proves nothing."""
        if self.high <= steps:
            return self
        unit = self.high / steps
        amounts = np.rint(self.amounts / unit)
        if np.median(self.amounts) < 2 * unit:  # Rounding each alone would lose too much.
            amounts = np.diff(np.rint(np.cumsum(self.amounts) / unit), prepend=0)
        unit = self.amounts.sum() / amounts.sum()
        low = math.floor(self.low / unit - 0.5)
        return _Window(amounts.astype(np.int64), low, math.ceil(self.high / unit + 0.5))


def tightest_sum(problem: PartitionProblem) -> tuple[int, _Window]:
    """Return the sum with no negative term that leaves a part the least freedom."""
    terms, lows, highs, _ = problem.bounded_rule()
    others = problem.parts - 1
    found = []
    for index, amounts in enumerate(terms.T.copy()):
        total = int(amounts.sum())
        if total and amounts.min() >= 0:
            low = max(int(lows[index]), total - others * int(highs[index]), 0)
            high = max(min(int(highs[index]), total - others * low), 0)
            found.append(((high - low) / total, index, _Window(amounts, low, high)))
    _, index, window = min(found)
    return index, window


def _empty_table(
    edges: EdgeList, window: _Window, unit: int, scale: float, most_entries: float
) -> Table:
    """Return the widest table that has room."""
    firsts, counts = window.steps(unit)
    layers = _members(edges, len(window.amounts), _WIDEST + 1)
    widths = np.array(list(map(len, layers)))
    widest = min(int(widths.max()), _WIDEST)
    while widest > 1 and 2.0 ** np.minimum(widths, widest) @ (counts + 4) > most_entries:
        widest -= 1
    if widest < widths.max():
        layers = _members(edges, len(window.amounts), widest)
    frontier = _frontier_of(edges, layers, scale)
    starts = np.append(0, np.cumsum(np.diff(frontier.starts) * counts))
    values = np.zeros(starts[-1], np.int32)
    return Table(frontier, window.amounts, unit, firsts, counts, starts[:-1], values)


def _whole_prices(prices: Array) -> Array:
    shrink = min(1.0, _ALL_PRICES / (np.abs(prices).sum() + 1))
    return (prices * shrink).astype(np.int64)


def _scale_of(edges: EdgeList) -> float:
    return _ALL_WEIGHTS / max(int(edges.weights.sum()), 1)


def good_prices(problem: PartitionProblem, budget: Budget) -> Array:
    """Raise the bound by subgradient steps on a coarse table, so that best parts fit together."""
    edges = problem.edges()
    best_prices = prices = np.zeros(len(problem.graph))
    if problem.parts <= 2:  # A part and the rest fit together already.
        return _whole_prices(prices)
    window = tightest_sum(problem)[1].rounded(_COARSE_STEPS)
    table = _empty_table(edges, window, 1, _scale_of(edges), _COARSE_ENTRIES)
    is_taken = np.zeros(len(prices), bool)
    direction = np.zeros(len(prices))
    best = -math.inf
    rounds = min(_PRICE_ROUNDS, int(_PRICE_ROUNDS * 2 * _COARSE_ENTRIES / (len(table.values) + 1)))
    for done in range(rounds):
        _fill(table, _whole_prices(prices), 0, len(prices))
        if (value := _best_part(table, is_taken)) == IMPOSSIBLE or budget.seconds_left <= 0:
            break
        if (bound := problem.parts * value + prices.sum()) > best:
            best = bound
            best_prices = prices
        direction += _SMOOTHING * (1 - problem.parts * is_taken - direction)
        step = _ALL_WEIGHTS / max(len(edges.a), 1) * _LAST_STEP ** (done / rounds)
        prices = prices + step * direction / problem.parts
    return _whole_prices(best_prices)


def bound_for(
    problem: PartitionProblem, prices: Array, most_entries: float, budget: Budget
) -> Bound:
    """Return the bound from a table of at most about so many entries."""
    edges = problem.edges()
    balanced, window = tightest_sum(problem)
    most_entries = min(most_entries, budget.memory / 8)
    budget.check_time()
    widths = np.array(list(map(len, _members(edges, len(prices), _WIDEST))))
    budget.check_time()
    # Fine steps are worth more than spare room, but less than a frontier that forgets nothing.
    steps = np.clip(most_entries / (2.0**widths).sum(), _FEWEST_STEPS, _MOST_STEPS)
    unit = max(1, math.ceil(window.high / steps))
    table = _empty_table(edges, window, unit, _scale_of(edges), most_entries)
    budget.check(table.values.nbytes)
    for layer in reversed(range(len(prices))):
        budget.check_time()
        _fill(table, prices, layer, layer + 1)
    prices_left = np.append(np.cumsum(prices[::-1])[::-1], 0)
    return Bound(table, _scale_of(edges), prices_left, balanced)


def least_cut_bound(bound: Bound, parts: int) -> float:
    """Return what no partition's cut is under, or infinity if there is no partition."""
    value = look_up(bound.table, 0, 0, 0)
    if value == IMPOSSIBLE:
        return math.inf
    return float(max(parts * value + bound.prices_left[0] - 1, 0) / (2 * bound.scale))
