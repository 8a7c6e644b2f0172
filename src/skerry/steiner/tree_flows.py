"""The bound from flows on a network, as a tree's search uses it."""

import numpy as np

from skerry.runtime.arrays import Array
from skerry.steiner.effort import Effort
from skerry.steiner.exact_runs import central_terminal
from skerry.steiner.flow_bound import ROUNDS_WITHOUT_GAIN, FlowBound, can_bound
from skerry.steiner.good_trees import GoodTrees
from skerry.steiner.incumbent import Cutoff
from skerry.steiner.margins import RootedBound
from skerry.steiner.network import Network

_TAKEN = 0.05  # An edge with less flow is seldom in a best tree.
_NEAR = 0.1  # Of the gap that dual ascent leaves.
_FEWEST_EDGES = 2500  # With fewer, the simplex method is quicker.


def suits_flows(network: Network, memory: float) -> bool:
    return len(network.a) > _FEWEST_EDGES and can_bound(network.graph, network.is_terminal, memory)


class TreeFlows:
    """Each round suggests a tree to `trees`.

    Once the bound is near or slows, `advice` has the best one, and the edges that its flows take.
    """

    def __init__(
        self, network: Network, cutoff: Cutoff, trees: GoodTrees, memory: float, effort: Effort
    ) -> None:
        self.network = network
        self.bound = network.fixed
        self.advice: tuple[RootedBound, Array] | None = None
        self.is_spent = False
        self._cutoff = cutoff
        self._trees = trees
        self._effort = effort
        root = central_terminal(network, effort)
        lengths = network.instance.lengths
        self._flows = FlowBound(network.graph, lengths, network.is_terminal, root, memory, effort)
        self._best: RootedBound | None = None

    def step(self) -> None:
        network, flows = self.network, self._flows
        began = self._effort.work
        found = flows.improve()
        if found and network.fixed + found.value > self.bound:
            self.bound = network.fixed + found.value
            self._best = found._replace(value=self.bound)
        taken = flows.taken
        self._trees.round(network, taken, (self._effort.work - began) / 6)
        cutoff = self._cutoff.value - network.fixed
        self.is_spent = found is None or flows.has_slowed(cutoff, ROUNDS_WITHOUT_GAIN)
        is_near = self._cutoff.value - self.bound < _NEAR * (cutoff - flows.first_value)
        if self._best and (is_near or self.is_spent or flows.has_slowed(cutoff, 1)):
            self.advice = self._best, np.unique(network.arc_edges[taken > _TAKEN])
