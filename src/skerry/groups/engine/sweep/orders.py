"""The order in which to sweep each region: line by line through its box, or as a graph."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cache

import numpy as np

from skerry.frontier import brackets
from skerry.frontier.labels import Labels, key_words, moves_of
from skerry.frontier.order import Allowance, narrow_order
from skerry.frontier.states import Encoding
from skerry.graph.board import UNUSABLE, Board, Lattice
from skerry.groups.engine.problem import Problem
from skerry.runtime.arrays import Array

NO_CELL = -1
_WIDEST_BOX = 1000
_CELLS_WORTH_ORDERING = 50_000
_STATES_WORTH_ORDERING = 1e7
_RAGGED = 0.85


@dataclass(frozen=True)
class LineOrder:
    """Regions whose boxes are equally wide, and so share their transitions."""

    lattice: Lattice
    width: int
    by_columns: bool
    boxes: Array  # Region, top row, left column, lines.
    largest: int | None

    @property
    def _uses_brackets(self) -> bool:
        return self.lattice.adjacency == 4 and self.width <= brackets.WIDEST

    @property
    def _period(self) -> int:
        return self.width * (2 if self.lattice.adjacency == 6 and not self.by_columns else 1)

    @property
    def layers(self) -> int:
        return int((self.boxes[:, 3] + 1).sum()) * self.width

    @property
    def widest(self) -> float:
        return _line_states(self.width, self.lattice.adjacency, self.largest)

    @property
    def visited(self) -> float:
        return self.widest * self.layers

    @property
    def stored(self) -> float:
        return self.widest * self._period

    @property
    def branching_cells(self) -> int:
        """The cells at which a group can branch. Without them, there are few groups."""
        return 0 if self.width == 1 else self.layers

    @property
    def label_slots(self) -> int:
        return 0 if self._uses_brackets else self.width + 1

    def encoding(self) -> Encoding:
        bounded = self.largest is not None
        width = self.width
        if self._uses_brackets:
            return brackets.Brackets(width, bounded)
        # The moves of two lines in the middle of a sample are those of every line.
        sample = Lattice(*((width, 6) if self.by_columns else (6, width)), self.lattice.adjacency)
        kinds = sample.to_nodes(np.zeros((sample.rows, sample.cols), np.int8), UNUSABLE)
        nodes = self._lines(sample, 0, 0, 6).tolist()
        graph = Board(kinds, sample.neighbours(), np.empty(0, int)).subgraph(nodes)
        moves = moves_of(graph, [*range(width)] * 6)
        return Labels(moves[2 * width : 2 * width + self._period], bounded)

    def _lines(self, lattice: Lattice, top: int, left: int, lines: int) -> Array:
        along, across = np.divmod(np.arange(lines * self.width), self.width)
        rows, cols = (across, along) if self.by_columns else (along, across)
        nodes: Array = lattice.node(top + rows, left + cols)
        return nodes

    def node_lists(self, problem: Problem) -> list[Array]:
        """Return each region's nodes. A last line of no cells lets every group finish."""
        lists = []
        for region, top, left, lines in self.boxes.tolist():
            nodes = self._lines(self.lattice, top, left, lines)
            if problem.regions is not None:
                nodes[problem.regions[nodes] != region] = NO_CELL
            lists.append(np.concatenate([nodes, np.full(self.width, NO_CELL)]))
        return lists


@dataclass(frozen=True)
class GraphOrder:
    """One region, swept as a graph."""

    board: Board
    nodes: list[int]
    states: list[float]
    largest: int | None

    @property
    def layers(self) -> int:
        return len(self.nodes)

    @property
    def widest(self) -> float:
        return max(self.states)

    @property
    def visited(self) -> float:
        return sum(self.states)

    stored = visited

    @property
    def branching_cells(self) -> int:
        return sum(len(others) for others in self.board.subgraph(self.nodes) if len(others) > 2)

    @property
    def label_slots(self) -> int:
        return int(math.log(min(self.widest, 1e60), 2.5)) + 1

    def encoding(self) -> Encoding:
        return Labels(moves_of(self.board.subgraph(self.nodes)), self.largest is not None)

    def node_lists(self, problem: Problem) -> list[Array]:
        return [np.array(self.nodes)]


SweepOrder = LineOrder | GraphOrder


def key_bytes(order: SweepOrder) -> int:
    return 8 * key_words(order.label_slots) if order.label_slots else 8


@cache
def _line_states(width: int, adjacency: int, largest: int | None) -> float:
    """Return about how many states a line has.

    A state is some runs of cells and a way to pair them up, of which there are Catalan many. A
    group must be as large as the state's span, and larger by about a cell for each run.
    """
    if width > _WIDEST_BOX:
        return math.inf
    total = 0
    for span in range(1, min(width, largest or width, 200) + 1):
        for runs in range(1, (span + 1) // 2 + 1):
            cells = span + (runs if runs > 1 else 0) * {4: 1.15, 6: 0.35, 8: 0.0}[adjacency]
            if largest is None or cells <= largest:
                pairings = math.comb(2 * runs, runs) // (runs + 1)
                total += (width - span + 1) * math.comb(span - 1, 2 * runs - 2) * pairings
    return 3 + total * {4: 1.4, 6: 2.0, 8: 2.2}[adjacency]


def _graph_order(
    problem: Problem, nodes: Array, largest: int | None, allowance: Allowance
) -> GraphOrder:
    order, states = narrow_order(problem.board.subgraph(nodes.tolist()), largest, allowance)
    return GraphOrder(problem.board, nodes[order].tolist(), states, largest)


def plan_orders(problem: Problem, allowance: Allowance) -> list[SweepOrder]:
    lattice = problem.board.lattice
    largest = problem.rule.largest if problem.size_is_capped else None
    if problem.regions is None:
        assert lattice is not None
        return _by_width(lattice, np.array([[1, 0, 0, lattice.rows, lattice.cols]]), largest)
    nodes = problem.usable[np.argsort(problem.regions[problem.usable], kind="stable")]
    names, starts = np.unique(problem.regions[nodes], return_index=True)
    stops = np.append(starts[1:], len(nodes))
    if lattice is None:
        return [
            _graph_order(problem, nodes[a:b], largest, allowance)
            for a, b in zip(starts, stops, strict=True)
        ]
    cells = np.stack(lattice.cell(nodes), axis=1)
    corners = np.minimum.reduceat(cells, starts)
    if lattice.adjacency == 6:
        corners[:, 0] -= corners[:, 0] % 2  # A box of hexagons begins with an even row.
    shapes = np.maximum.reduceat(cells, starts) + 1 - corners
    boxes = np.column_stack([names, corners, shapes])
    orders: list[SweepOrder] = []
    in_a_box = np.ones(len(boxes), bool)
    if len(nodes) <= _CELLS_WORTH_ORDERING:
        for index in np.flatnonzero(stops - starts < _RAGGED * shapes.prod(axis=1)):
            by_lines = _by_width(lattice, boxes[index : index + 1], largest)[0].visited
            if by_lines > _STATES_WORTH_ORDERING:
                ordered = _graph_order(
                    problem, nodes[starts[index] : stops[index]], largest, allowance
                )
                if 10 * ordered.visited < by_lines:
                    orders.append(ordered)
                    in_a_box[index] = False
    return orders + _by_width(lattice, boxes[in_a_box], largest)


def _by_width(lattice: Lattice, boxes: Array, largest: int | None) -> list[SweepOrder]:
    """Sort boxes (region, top, left, rows, cols) by their short side. Lines run across that."""
    alike = defaultdict(list)
    for *place, rows, cols in boxes.tolist():
        alike[min(rows, cols), rows < cols].append([*place, max(rows, cols)])
    return [LineOrder(lattice, *key, np.array(each), largest) for key, each in alike.items()]
