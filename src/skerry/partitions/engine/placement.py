"""Partitions of up to 64 nodes, a whole part at a time. This suits many small parts.

A state is the set of free nodes, as bits. Each part that holds the first free node is placed in
turn, unless it closes off a hole that no parts can fill.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, NamedTuple

import numpy as np

from skerry.frontier.forecast import Forecast, OverLimitError
from skerry.frontier.sums import CUT, WINS, PartRule
from skerry.frontier.table import Batch, empty_batch
from skerry.graph.adjacency import NeighbourLists
from skerry.runtime.arrays import Array, Bools, Int64Matrix, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.primitives import count_bits, lowest_bit, shift_down
from skerry.runtime.threads import WorkerPool, stop_if_abandoned

MOST_NODES = 64
_MOST_STEPS_A_STATE = 1 << 27
_SECONDS_A_STEP = 12e-9


class _Board(NamedTuple):
    neighbours: Annotated[Int64s, 64]  # By node.
    by_byte: Annotated[Int64Matrix, 8, 256]  # The neighbours of any nodes within one byte.
    rule: PartRule
    never_falls: Bools  # By sum.
    score: int
    weights: Int64Matrix  # Of the edges, by their two nodes. It is empty if all are 1.


class _Stack(NamedTuple):
    """By size of the part so far. The last rows of `sums` are for the names below."""

    parts: Annotated[Int64s, 65]
    untried: Annotated[Int64s, 65]
    met: Annotated[Int64s, 65]
    sums: Annotated[Int64Matrix, 69]


_LOW, _HIGH, _FREE, _HOLE = range(65, 69)


@kernel
def _around(board: _Board, nodes: int) -> int:
    found = 0
    for byte in range(8):
        found |= board.by_byte[byte, np.uint64(shift_down(nodes, 8 * byte) & 255)]
    return found


@kernel
def _add_up(rule: PartRule, nodes: int, sums: Array) -> None:
    sums[0] = count_bits(nodes)
    for index in range(1, len(sums)):
        total = 0
        left = nodes
        while left:
            total += rule.terms[lowest_bit(left), index]
            left &= left - 1
        sums[index] = total


@kernel
def _within(sums: Array, low: Array, high: Array, times: int, count: int) -> bool:
    index = 0
    while index < count and times * low[index] <= sums[index] <= times * high[index]:
        index += 1
    return index == count


@kernel
def _holes_can_be_filled(board: _Board, part: int, rest: int, parts_left: int, sums: Array) -> bool:
    """Check the pieces that a part cuts off. The last piece is left to later checks."""
    rule = board.rule
    border = _around(board, part) & rest
    while border:
        piece = border & -border
        before = 0
        while piece != before and border & ~piece:
            before = piece
            piece |= _around(board, piece) & rest
        border &= ~piece
        if border:
            _add_up(rule, piece, sums)
            times = 1
            bounded = len(sums) - int(rule.has_margin)
            while times < parts_left and not _within(sums, rule.low, rule.high, times, bounded):
                times += 1
            if times == parts_left:
                return False
    return True


@kernel
def _is_connected(board: _Board, nodes: int) -> bool:
    piece = nodes & -nodes
    before = 0
    while piece != before:
        before = piece
        piece |= _around(board, piece) & nodes
    return piece == nodes


@kernel
def _score(board: _Board, part: int, rest: int, margin: int, last_margin: int) -> int:
    wins = 0 if board.score == CUT else int(margin > 0) + int(last_margin > 0)
    cut = 0
    while part and board.score != WINS:
        node = lowest_bit(part)
        others = board.neighbours[node] & rest
        if not len(board.weights):
            cut += count_bits(others)
        while len(board.weights) and others:
            cut += board.weights[node, lowest_bit(others)]
            others &= others - 1
        part &= part - 1
    return cut + wins


@kernel
def _set_bounds(rule: PartRule, free: int, parts_left: int, sums: Array) -> None:
    """Bound the next part by the rule, and by what the later parts need and can take."""
    _add_up(rule, free, sums[_FREE])
    for index in range(len(rule.low)):
        sums[_LOW, index] = max(rule.low[index], sums[_FREE, index] - parts_left * rule.high[index])
        sums[_HIGH, index] = min(
            rule.high[index], sums[_FREE, index] - parts_left * rule.low[index]
        )


@kernel
def _place_parts(
    board: _Board, free: int, parts_left: int, stack: _Stack, batch: Batch, count: int
) -> tuple[int, int]:
    """Append one state's transitions, by Redelmeier's search. Return the count and the steps.

    With one part left, that part is placed too. The count is -1 if the batch or the steps ran out.
    """
    rule = board.rule
    sums = stack.sums
    bounded = len(board.rule.low) - int(board.rule.has_margin)
    _set_bounds(rule, free, parts_left, sums)
    size = 0
    steps = 0
    first = free & -free
    part = 0
    untried = first
    met = first
    while untried or size:
        if not untried:
            size -= 1
            part = stack.parts[size]
            untried = stack.untried[size]
            met = stack.met[size]
            continue
        steps += 1
        node = lowest_bit(untried)
        grown = part | (untried & -untried)
        untried &= untried - 1
        sums[size + 1, 0] = size + 1
        index = 1
        is_over = False
        while index < len(rule.low):
            sums[size + 1, index] = total = sums[size, index] + rule.terms[node, index]
            is_over |= board.never_falls[index] and total > sums[_HIGH, index]
            index += 1
        if count == len(batch.parents) or steps > _MOST_STEPS_A_STATE:
            return -1, steps
        if is_over:
            continue
        if _within(sums[size + 1], sums[_LOW], sums[_HIGH], 1, bounded):
            rest = free & ~grown
            margin = sums[size + 1, -1]
            is_last = parts_left == 1
            steps += 3
            if (
                _is_connected(board, rest)
                if is_last
                else _holes_can_be_filled(board, grown, rest, parts_left, sums[_HOLE])
            ):
                batch.keys[count, 0] = 0 if is_last else rest
                batch.choices[count, 0] = grown
                last_margin = sums[_FREE, -1] - margin if is_last else 0
                batch.scores[count] = _score(board, grown, rest, margin, last_margin)
                count += 1
        if size + 1 < sums[_HIGH, 0]:
            stack.parts[size] = part
            stack.untried[size] = untried
            stack.met[size] = met
            fresh = board.neighbours[node] & free & ~met
            size += 1
            part = grown
            untried |= fresh
            met |= fresh
    return count, steps


@entry("stack", "batch")
def _expand(
    board: _Board,
    keys: Int64Matrix,
    at: tuple[int, int],
    parts_left: int,
    stack: _Stack,
    batch: Batch,
) -> tuple[int, int, int]:
    """Go on from a state and a count, for whole states only. Return both, and the steps taken."""
    state, count = at
    steps = 0
    while state < len(keys) and steps < _MOST_STEPS_A_STATE:
        stop, more = _place_parts(board, keys[state, 0], parts_left, stack, batch, count)
        steps += more
        if stop < 0:
            return state, count, -steps if more > _MOST_STEPS_A_STATE else steps
        for index in range(count, stop):
            batch.parents[index] = state
        state += 1
        count = stop
    return state, count, steps


class PlacementBuilder:
    """A `Builder` with a layer for each part but the last. There must be two parts or more."""

    def __init__(
        self,
        graph: NeighbourLists,
        parts: int,
        rule: PartRule,
        score: int,
        forecast: Forecast,
        weights: NeighbourLists | None = None,
    ) -> None:
        masks = [sum(1 << other for other in others) for others in graph]
        neighbours = np.array(masks + [0] * (MOST_NODES - len(masks)), np.uint64).view(np.int64)
        bits = np.arange(256)[:, None] >> np.arange(8) & 1
        by_byte = np.bitwise_or.reduce(neighbours.reshape(8, 1, 8) * bits, axis=2)
        never_falls = rule.terms.min(axis=0) >= 0
        never_falls[-1] &= not rule.has_margin
        matrix = np.zeros((len(weights or ()), len(graph)), np.int64)
        for node, row in enumerate(weights or ()):
            matrix[node, graph[node]] = row
        self._board = _Board(neighbours, by_byte, rule, never_falls, score, matrix)
        self._nodes = len(graph)
        self._budget = replace(forecast.budget, pool=WorkerPool())  # A cluster is sent this.
        self.layers = parts - 1
        self.settling = 0.8
        self.batch_states = 1 << 10
        self.start = np.array([2 ** len(graph) - 1], np.uint64).view(np.int64)

    def expand(self, layer: int, keys: Array) -> tuple[Batch, float]:
        sums = np.zeros((_HOLE + 1, len(self._board.rule.low)), np.int64)
        parts, untried, met = np.zeros((3, MOST_NODES + 1), np.int64)
        stack = _Stack(parts, untried, met, sums)
        batch = empty_batch(1 << 16, 1)
        state = count = steps = 0
        while state < len(keys):
            stop_if_abandoned()
            state, count, more = _expand(
                self._board, keys, (state, count), self.layers - layer, stack, batch
            )
            if more < 0:
                raise OverLimitError(math.inf, 0)
            steps += more
            if state < len(keys) and more < _MOST_STEPS_A_STATE:
                self._budget.check(6 * sum(column.nbytes for column in batch))
                batch = Batch(
                    *(np.concatenate([column, np.empty_like(column)]) for column in batch)
                )
        return batch.first(count), steps * _SECONDS_A_STEP

    def parts_of(self, choices: Sequence[Array]) -> Array:
        """Return each node's part, by path and node, from each layer's choice of each path."""
        parts = np.full((len(choices[0]), self._nodes), len(choices))
        for part, chosen in enumerate(choices):
            parts[(chosen >> np.arange(self._nodes) & 1) > 0] = part
        return parts
