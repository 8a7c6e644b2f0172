"""A lower bound from the flow form of the directed cut relaxation, by a first-order method.

Each terminal takes a unit of flow from outside its region, and an arc is paid for as much as its
largest flow. The dual gives each terminal a potential, whose rises along an arc may add up to the
arc's cost. Dual ascent gives the first potentials, and the primal-dual steps of Chambolle and Pock
(2011) improve them. On a grid that comes near the linear program long before the simplex method.

The steps are rough. Each bound is worked out afresh from their potentials, with no rounding.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from skerry.runtime.arrays import Array, Singles
from skerry.runtime.kernels import entry
from skerry.steiner.dual_ascent import THOROUGH, Dual, dual_ascent, quantum_for
from skerry.steiner.effort import SLICE, Effort
from skerry.steiner.flow_regions import Regions, depths_of, ranges, regions_around
from skerry.steiner.graph import Graph
from skerry.steiner.margins import RootedBound

ROUNDS_WITHOUT_GAIN = 5
"""After so many, the bound is taken to be as high as it will go."""

_STEPS_A_ROUND = 200
_HOPS = 2  # By which a region grows in each round.
_RELAXATION = np.float32(1.6)  # Longer steps than 1 converge sooner, and 2 would diverge.
_FIRST_BALANCE = 60.0  # Of the potentials' steps to the flows', with costs near 1.
_LEAST_GAIN = 0.25  # Of the gap.
_WORK_AN_INLET = 3.5  # In a step.
_WORK_TO_SET_UP = 200  # Likewise, in a round.
_BYTES_AN_INLET = 70
_MOST_INLETS = 4_000_000
_MOST_OVERLAP = 20  # Inlets for each arc. There are more where all nodes are few hops apart.
_MOST_LOADS = 20_000_000  # Nodes times terminals, in dual ascent.
_LEAST_RISE = 1e-9
_SAFETY = 1e-11  # More than the rounding of a sum of shares, so that they stay under the whole.
_ZERO, _ONE = np.float32(0), np.float32(1)


class _State(NamedTuple):
    flows: Annotated[Singles, "inlets"]
    wishes: Annotated[Singles, "inlets"]  # The flows after a step, before they are paid for.
    potentials: Annotated[Singles, "spots"]
    sums: Annotated[Singles, "spots"]  # Of the round's potentials.
    demands: Annotated[Singles, "spots"]
    received: Annotated[Singles, "spots"]
    rises: Annotated[Singles, "spots"]  # In potential, for each unit that is lacking.
    charges: Annotated[Singles, "arcs"]  # What paying for an arc takes off its wishes in all.
    levels: Annotated[Singles, "arcs"]
    excesses: Annotated[Singles, "arcs"]
    counts: Annotated[Singles, "arcs"]


@entry("state")
def _step(regions: Regions, state: _State, step_size: float, steps: int) -> None:
    """An arc's wishes are cut off at one level, which one step of Newton's method keeps right."""
    size = np.float32(step_size)
    for _ in range(steps):
        for inlet in range(len(state.flows)):
            head, tail = np.uint32(regions.heads[inlet]), np.uint32(regions.tails[inlet])
            rise = state.potentials[head] - state.potentials[tail]
            state.wishes[inlet] = max(state.flows[inlet] + size * rise, _ZERO)
        for inlet in range(len(state.flows)):
            arc = np.uint32(regions.arcs[inlet])
            excess = state.wishes[inlet] - state.levels[arc]
            state.excesses[arc] += max(excess, _ZERO)
            state.counts[arc] += np.float32(excess > _ZERO)
        for place in range(len(state.levels)):
            change = (state.excesses[place] - state.charges[place]) / max(state.counts[place], _ONE)
            state.levels[place] = max(state.levels[place] + change, _ZERO)
            state.excesses[place] = state.counts[place] = _ZERO
        for inlet in range(len(state.flows)):
            flow = min(state.wishes[inlet], state.levels[np.uint32(regions.arcs[inlet])])
            change = flow - state.flows[inlet]
            state.flows[inlet] += _RELAXATION * change
            state.received[np.uint32(regions.heads[inlet])] += flow + change
            state.received[np.uint32(regions.tails[inlet])] -= flow + change
        for spot in range(len(state.potentials)):
            lacking = state.demands[spot] - state.received[spot]
            potential = max(state.potentials[spot] + state.rises[spot] * lacking, _ZERO)
            state.potentials[spot] += _RELAXATION * (potential - state.potentials[spot])
            state.sums[spot] += potential
            state.received[spot] = _ZERO


def can_bound(graph: Graph, is_terminal: Array, memory: float) -> bool:
    loads = graph.node_count * np.count_nonzero(is_terminal)
    return bool(loads <= min(_MOST_LOADS, memory / 16))


class FlowBound:
    """Bounds the trees that are directed from a root. `costs` are the arcs'."""

    def __init__(
        self,
        graph: Graph,
        costs: Array,
        is_terminal: Array,
        root: int,
        memory: float,
        effort: Effort,
    ) -> None:
        self._graph = graph
        self._is_terminal = is_terminal
        self._root = root
        self._effort = effort
        self._most_inlets = int(
            min(_MOST_INLETS, _MOST_OVERLAP * len(costs), memory / 2 / _BYTES_AN_INLET)
        )
        self._quantum = quantum_for(costs.sum())
        self._costs = np.floor(costs[graph.twins] / self._quantum) * self._quantum  # By inlets.
        self._unit = float(np.median(costs[costs > 0])) if costs.any() else 1.0
        self._balance = _FIRST_BALANCE
        self._levels = np.zeros(len(costs), np.float32)
        is_sink = is_terminal & (np.arange(graph.node_count) != root)
        self._terminals = np.flatnonzero(is_sink)
        dual = self._ascend(costs, is_sink, by_terminal=True)
        self.first_value = dual.bound
        loads = dual.own_loads
        nodes, numbers = np.nonzero(loads)
        order = np.argsort(numbers, kind="stable")
        self._keys = (numbers * graph.node_count + nodes)[order]
        self._potentials = loads[nodes, numbers][order] / self._unit
        self._support = self._keys
        self._values: list[float] = []  # Of each round's bound.
        self._flows: tuple[Array, Array] | None = None  # With the spots' starts.
        effort.spend(3 * loads.size)

    @property
    def taken(self) -> Array:
        """How much of each arc the flows take."""
        taken: Array = self._levels[self._graph.twins].astype(float)
        return taken

    def _ascend(self, lengths: Array, required: Array, by_terminal: bool = False) -> Dual:
        return dual_ascent(
            self._graph,
            np.zeros(len(required)),
            required,
            self._root,
            closed=np.zeros(len(lengths), bool),
            effort=self._effort,
            schedule=THOROUGH[0],
            lengths=lengths,
            by_terminal=by_terminal,
        )

    def has_slowed(self, cutoff: float, rounds: int) -> bool:
        """Return whether so many rounds have closed little of the gap to a cutoff."""
        if len(self._values) <= rounds:
            return False
        best = max(self._values)
        return best - max(self._values[:-rounds]) < _LEAST_GAIN * (cutoff - best)

    def improve(self) -> RootedBound | None:
        """Do a round of steps and return its bound, or `None` if the regions grow too large."""
        regions = regions_around(
            self._graph, self._terminals, self._root, self._support, _HOPS, self._most_inlets
        )
        if regions is None:
            return None
        state = self._state_for(regions)
        flows, potentials = state.flows.copy(), state.potentials.copy()
        work = _WORK_AN_INLET * len(flows) + len(self._levels)
        steps = min(math.ceil(SLICE / work), _STEPS_A_ROUND)
        calls = _STEPS_A_ROUND // steps
        for _ in range(calls):
            _step(regions, state, 0.5 / self._balance, steps)
            self._effort.spend(steps * work)
        self._rebalance(state.flows - flows, state.potentials - potentials)
        self._keys = regions.keys
        self._potentials = state.potentials[:-1]
        self._flows = state.flows, regions.starts
        self._effort.spend(_WORK_TO_SET_UP * len(flows))
        bound = self._bound_from(regions, state.sums.astype(float) / (calls * steps))
        self._values.append(bound.value)
        return bound

    def _state_for(self, regions: Regions) -> _State:
        """Return the last round's flows and potentials, in new regions."""
        flows, wishes = np.zeros((2, len(regions.arcs)), np.float32)
        potentials, sums, demands, received, rises = np.zeros((5, len(regions.starts)), np.float32)
        old = np.searchsorted(self._keys, regions.keys)
        kept = np.flatnonzero(np.append(self._keys, -1)[old] == regions.keys)
        potentials[kept] = self._potentials[old[kept]]
        degrees = np.diff(regions.starts)
        if self._flows is not None:
            last, starts = self._flows
            new_inlets = ranges(regions.starts[kept], degrees[kept])
            flows[new_inlets] = last[ranges(starts[old[kept]], degrees[kept])]
        demands[regions.homes] = 1
        rises[:-1] = self._balance / (2 * degrees)
        charges = np.minimum(self._costs / self._unit, 1e20) * 0.5 / self._balance
        excesses, counts = np.zeros((2, len(charges)), np.float32)
        return _State(
            flows, wishes, potentials, sums, demands, received, rises,
            charges.astype(np.float32), self._levels, excesses, counts,
        )  # fmt: skip

    def _rebalance(self, flows: Array, potentials: Array) -> None:
        """Give longer steps to the side that has moved further (Applegate and others, 2021)."""
        moved = float(np.linalg.norm(potentials)), float(np.linalg.norm(flows))
        if min(moved) > 0 and max(moved) < math.inf:
            self._balance = math.sqrt(self._balance * moved[0] / moved[1])

    def _bound_from(self, regions: Regions, potentials: Array) -> RootedBound:
        """Share each arc's cost among the terminals, as their potentials rise along it.

        Each terminal then pays for its shortest way in. Dual ascent takes what is left.
        """
        potentials = np.nan_to_num(potentials, posinf=0, neginf=0)
        arcs = regions.arcs
        rises = np.maximum(potentials[regions.heads] - potentials[regions.tails], _LEAST_RISE)
        totals = np.bincount(arcs, rises, len(self._costs))
        quanta = self._costs * (1 - _SAFETY) / self._quantum / np.maximum(totals, _LEAST_RISE)
        depths = depths_of(regions, np.floor(rises * quanta[arcs]) * self._quantum, self._graph)
        self._support = regions.keys[depths[:-1] > 0]
        loads = np.maximum(depths[regions.heads] - depths[regions.tails], 0)
        left = self._costs - np.bincount(arcs, loads, len(self._costs))
        rest = self._ascend(left[self._graph.twins], self._is_terminal)
        return RootedBound(
            float(depths[regions.homes].sum()) + rest.bound, self._root, rest.reduced
        )
