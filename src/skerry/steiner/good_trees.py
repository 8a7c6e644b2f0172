"""The best tree that a search has found, and the heuristics that look for a better one."""

import math
from collections.abc import Callable

import numpy as np

from skerry.runtime.arrays import Array
from skerry.steiner.construction import shortest_path_tree
from skerry.steiner.effort import SECOND, Effort
from skerry.steiner.graph import distances_from
from skerry.steiner.incumbent import Cutoff
from skerry.steiner.network import Network
from skerry.steiner.tree_moves import improve_tree, nodes_of, spanning_tree

_WORK_AN_OFFER = 500_000
_MOST_IN_A_WINDOW = 40  # Terminals.
_TERMINALS_A_SHARE = 150  # Windows get the work that is offered once for each so many terminals.
_WORK_A_WINDOW = SECOND / 9  # The most for one window.
_TREES_COMBINED = 6  # The latest trees, whose union is searched.
_HEAT = 0.27  # Annealing's first margin, in mean lengths between terminals.

Solver = Callable[[Network, float], Array]
"""Takes a small network and some work, and returns the edges of a good tree in it."""


class GoodTrees:
    """`edges` has the best tree, in the network that was given.

    Trees are improved in `base`. Any other network must have been reduced from that one.
    """

    def __init__(
        self, network: Network, cutoff: Cutoff, generator: np.random.Generator, effort: Effort
    ) -> None:
        self._cutoff = cutoff
        self._generator = generator
        self._effort = effort
        self.edges = np.zeros(0, np.int64)
        self.move_to(network.as_first())

    def move_to(self, network: Network) -> None:
        """Make a reduced network the base, since trees are quicker to improve there."""
        self._outer = network  # The same as the base, with the way back to the first.
        self.base = network.as_first()
        self._latest: list[Array] = []
        self._best = np.zeros(0, np.int64)
        self._best_cost = math.inf
        self._visits = np.zeros(len(network.terminals), int)  # By windows.
        # There is a tree, however short the time.
        self.offer(self.base, self._construct(self.base, self.base.instance.lengths, Effort()))

    def _construct(
        self, network: Network, arc_lengths: Array, effort: Effort, root: int | None = None
    ) -> Array:
        if root is None:
            root = int(self._generator.choice(network.terminals))
        free = network.instance.costs
        nodes = shortest_path_tree(
            network.graph, free, root, network.is_terminal, effort, arc_lengths
        )
        return spanning_tree(network, nodes)

    def offer(self, network: Network, edges: Array) -> None:
        """Keep a tree if it is the best so far and joins all terminals, and remember it anyway."""
        base = self.base
        edges = spanning_tree(base, nodes_of(base, network.first_edges(edges)))
        if len(edges) == len(nodes_of(base, edges)) - 1:
            self._latest = [*self._latest[1 - _TREES_COMBINED :], edges]
            cost = base.cost_of(edges)
            if cost <= self._best_cost:
                self._best = edges
                self._best_cost = cost
            if cost < self._cutoff.cost:
                self.edges = self._outer.first_edges(edges)
                self._cutoff.lower_to(cost, abs(cost))
        self._effort.work += _WORK_AN_OFFER + 20 * len(base.a)

    def offer_nodes(self, network: Network, nodes: Array) -> None:
        self.offer(network, spanning_tree(network, nodes))

    def _polish(self, network: Network, edges: Array, work: float, heat: float) -> None:
        if len(edges) == len(nodes_of(network, edges)) - 1:
            seed = int(self._generator.integers(1 << 26))
            self.offer(network, improve_tree(network, edges, work, heat, seed, self._effort))

    def follow(
        self, network: Network, arc_lengths: Array, work: float, root: int | None = None
    ) -> None:
        """Build a tree by other lengths, such as a bound suggests, and then improve it."""
        self._polish(network, self._construct(network, arc_lengths, self._effort, root), work, 0)

    def round(self, network: Network, taken: Array, work: float) -> None:
        """Build a tree along the arcs that a fractional solution takes."""
        both_ways = np.minimum(taken + taken[network.graph.twins], 1)
        self.follow(network, network.instance.lengths * (1.001 - both_ways), work)

    def anneal(self, network: Network, work: float) -> None:
        """Anneal a new tree in a network, and the best one."""
        lengths = network.lengths * self._generator.uniform(1, 1.3, len(network.a))
        start = self._construct(network, lengths[network.arc_edges], self._effort)
        self._polish(network, start, work / 2, _HEAT)
        self._polish(self.base, self._best, work / 2, _HEAT / 2)

    def combine(self, solve: Solver, work: float, more: Array | None = None) -> None:
        """Search among the edges of the last few trees, and `more` of the base's."""
        others = self._latest if more is None else [more]
        self._solve(solve, self.base.only(np.unique(np.concatenate([self._best, *others]))), work)

    def search_windows(self, solve: Solver, work: float) -> None:
        """Search afresh around one terminal after another, and keep the rest of the best tree."""
        base = self.base
        terminals = base.terminals
        if len(terminals) <= _MOST_IN_A_WINDOW:
            return
        stop = self._effort.work + work * len(terminals) / _TERMINALS_A_SHARE
        while self._effort.work < stop:
            centre = terminals[np.argmin(self._visits + self._generator.random(len(terminals)))]
            distances = distances_from(base.graph, base.instance.lengths, centre, self._effort)
            nearest = np.argsort(distances[terminals])
            size = self._generator.integers(_MOST_IN_A_WINDOW // 2, _MOST_IN_A_WINDOW)
            self._visits[nearest[: size // 3]] += 1
            inside = distances <= distances[terminals[nearest[size]]]
            is_open = inside[base.a] & inside[base.b]
            window = base.only(np.flatnonzero(is_open), self._best[~is_open[self._best]])
            self._solve(solve, window, _WORK_A_WINDOW)

    def _solve(self, solve: Solver, network: Network, work: float) -> None:
        self.offer(network, solve(network, work))
        self._effort.spend(0)  # The inner search may have ended because all the time is spent.
