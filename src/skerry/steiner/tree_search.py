"""The shortest tree through a network's terminals.

Reductions and dual ascent from many roots shrink the network for as long as they can. Then a
dynamic program, a linear program and more heuristics take turns, each turn with twice the work.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np

from skerry.runtime.arrays import Array
from skerry.runtime.limits import OutOfTimeError
from skerry.steiner.degree_tests import by_degrees, by_short_links
from skerry.steiner.dual_ascent import QUICK, THOROUGH, dual_ascent
from skerry.steiner.effort import SECOND, Effort
from skerry.steiner.elimination import best_elimination
from skerry.steiner.exact_runs import DecompositionRun, ExactRun, SubsetRun
from skerry.steiner.extension import by_extension
from skerry.steiner.good_trees import GoodTrees
from skerry.steiner.incumbent import Cutoff
from skerry.steiner.margins import RootedBound, margins_of
from skerry.steiner.network import Network
from skerry.steiner.precision import Precision
from skerry.steiner.special_distance import by_detours, by_terminal_paths, nearest_terminals
from skerry.steiner.subsets import MOST_TERMINALS
from skerry.steiner.tree_flows import TreeFlows, suits_flows
from skerry.steiner.tree_program import TreeProgram

_WORK_AN_EDGE = 400  # To build a network again.
_WORK_AN_ARC = 25  # In each terminal's search, before subsets can begin.
_WORK_A_ROUND = 500_000  # Python's share of one round of reductions.
_LEAST_GAIN = 0.02  # The share of the edges that a round of reductions must remove.
_LEAST_LATE_GAIN = 0.06  # Likewise, once its turn is over.
_FIRST_TURN = SECOND / 8  # Short, so that easy instances never meet the slower methods.
_FIRST_INNER_TURN = SECOND / 200  # Likewise for a search inside another.
_TURN_AN_EDGE = 1500  # So that on a large network, setting up does not take the whole turn.
_TURNS_TO_REDUCE = 16  # With less work left, one bound and a good tree come first.
_SCHEDULES = (QUICK, *THOROUGH)
_ROOTS_A_ROUND = 3  # Their bounds serve one pass of the extended reductions.
_FEWEST_TESTS = 10  # Of subtrees, for each edge. There are four times as many after a poor pass.
_MOST_TESTS = 640
_MOST_WORK_TO_DECOMPOSE = 20 * SECOND  # With more, and few terminals, subsets are tried instead.
_MOST_EDGES_IN_A_PROGRAM = 30_000  # Larger networks get no linear program.
_BYTES_AN_EDGE = 12_000  # In a linear program.
_SHRUNK = 0.75  # It starts again on a network with under this share of its edges.
_NARROWED = 0.6  # Its bound is used again once the gap is under this share of what it was.
_TURNS_OF_ROOM = 24  # The tables of subsets are sized to last so many turns.
# The work of each method, in turns.
_SHARE_OF_EXACT = 3
_SHARE_OF_RELAXATION = 5
_SHARE_IN_VAIN = 0.4  # The heuristics, if they last found nothing, or flows guide them.


def reduce_network(network: Network, effort: Effort) -> Network:
    """Apply the quick tests that need no bound, until they gain little."""
    while len(network.terminals) > 1:
        before = len(network.a)
        network = by_degrees(network)
        nearest = nearest_terminals(network, effort)
        shorter = by_short_links(network, nearest)
        if shorter is not network:
            nearest = nearest_terminals(shorter, effort)
        network = by_terminal_paths(shorter, nearest, effort)
        network = by_degrees(by_detours(network, effort))
        effort.spend(_WORK_A_ROUND + _WORK_AN_EDGE * before)
        if len(network.a) >= (1 - _LEAST_GAIN) * before:
            return network
    return network.only(np.zeros(0, np.int64))


class TreeSearch:
    """One search on a connected network. `edges` has the best tree so far, in that network."""

    def __init__(
        self, network: Network, precision: Precision, effort: Effort, memory: float, depth: int = 0
    ) -> None:
        self._precision = precision
        self._effort = effort
        self._memory = memory
        self._depth = depth
        self._generator = np.random.default_rng((effort.seed << 8) + depth)
        self._cutoff = Cutoff(precision)
        self._trees = GoodTrees(network, self._cutoff, self._generator, effort)
        self._network = self._trees.base  # It has a best tree, if any is under the cutoff.
        self._bound = network.fixed
        self._turn = _FIRST_INNER_TURN if depth else _FIRST_TURN
        self._ascents = 0
        self._tests = _FEWEST_TESTS
        self._has_improved = True
        self._relaxation: TreeFlows | TreeProgram | None = None
        self._used_gap = math.inf
        self._exact: ExactRun | None = None

    @property
    def edges(self) -> Array:
        return self._trees.edges

    @property
    def cost(self) -> float:
        return self._cutoff.cost

    @property
    def bound(self) -> float:
        return self._cutoff.rounded(self._bound)

    @property
    def _is_done(self) -> bool:
        return self._bound >= self._cutoff.value

    @property
    def _has_outgrown_relaxation(self) -> bool:
        current = self._relaxation
        return current is None or len(self._network.a) < _SHRUNK * len(current.network.a)

    @property
    def _are_flows_gaining(self) -> bool:
        current = self._relaxation
        is_gaining = isinstance(current, TreeFlows) and not current.is_spent
        return is_gaining and not self._has_outgrown_relaxation

    def run(self) -> None:
        """Work until there is a proof, or the effort is spent."""
        with suppress(OutOfTimeError):
            self._shrink(self._network)
            self._trees.move_to(self._network)
            self._network = self._trees.base
            self._turn = max(self._turn, _TURN_AN_EDGE * len(self._network.a))
            if self._effort.work_left > _TURNS_TO_REDUCE * self._turn:
                self._reduce(self._turn)
            elif not self._is_done:
                self._ascend()
            while not self._is_done:
                with self._beside(self._choose_exact()):
                    self._take_turn()
                self._turn *= 2
                self._effort.spend(0)

    def _shrink(self, network: Network) -> None:
        """Take a network that still has a best tree, if any is under the cutoff."""
        pieces, _ = network.graph.components(np.ones(network.node_count, bool))
        if len(np.unique(pieces[network.terminals])) > 1:
            self._bound = math.inf
            return
        inside = pieces[network.a] == pieces[network.terminals[0]]
        if not inside.all():
            network = network.only(np.flatnonzero(inside))
        network = reduce_network(network, self._effort)
        if len(network.a) <= len(self._network.a):
            self._network = network
        self._bound = max(self._bound, network.fixed)
        if len(network.terminals) == 1:
            self._trees.offer(network, np.zeros(0, np.int64))
            self._bound = math.inf

    def _reduce(self, work: float) -> None:
        """Bound from some roots, and drop what no better tree needs. Look deeper if little goes."""
        stop = self._effort.work + work
        while not self._is_done:
            before = len(self._network.a)
            bounds = [self._ascend() for _ in range(_ROOTS_A_ROUND) if not self._is_done]
            self._extend(self._network, bounds, self._tests)
            gain = 1 - len(self._network.a) / before if before else 0
            if gain > (_LEAST_GAIN if self._effort.work < stop else _LEAST_LATE_GAIN):
                continue
            was_deepest = self._tests == _MOST_TESTS
            self._tests = min(4 * self._tests, _MOST_TESTS)
            if was_deepest or self._effort.work > stop:
                return

    def _extend(self, network: Network, bounds: list[RootedBound], most_tests: int) -> None:
        if not self._is_done:
            margins = margins_of(network, bounds, self._cutoff.value, self._effort)
            smaller = by_extension(
                network, margins, most_tests, self._turn, self._generator, self._effort
            )
            if smaller is not network:
                self._shrink(smaller)

    def _ascend(self) -> RootedBound:
        """Do one dual ascent, and build a tree on its free arcs."""
        network = self._network
        instance = network.instance
        began = self._effort.work
        root = int(self._generator.choice(network.terminals))
        self._ascents += 1
        dual = dual_ascent(
            network.graph,
            instance.costs,
            instance.required,
            root,
            closed=np.zeros(len(instance.lengths), bool),
            effort=self._effort,
            schedule=_SCHEDULES[self._ascents % len(_SCHEDULES)],
            lengths=instance.lengths,
        )
        bound = RootedBound(network.fixed + dual.bound, root, dual.reduced)
        self._bound = max(self._bound, bound.value)
        if not self._is_done:
            free_arcs = np.where(dual.reduced > 0, np.inf, instance.lengths)
            self._trees.follow(network, free_arcs, self._effort.work - began, root)
        return bound

    def _take_turn(self) -> None:
        if self._is_done:
            return
        before = self.cost
        is_worthwhile = self._has_improved and not isinstance(self._relaxation, TreeFlows)
        self._by_heuristics(self._turn if is_worthwhile else _SHARE_IN_VAIN * self._turn)
        if self.cost < before:
            self._tests = _FEWEST_TESTS
        self._has_improved = self.cost < before
        if not self._are_flows_gaining:
            self._reduce(self._turn)
        self._by_relaxation(_SHARE_OF_RELAXATION * self._turn)

    def _by_heuristics(self, work: float) -> None:
        self._trees.anneal(self._network, 2 * work / 3)
        # A decomposition needs no good tree, and these would keep it waiting for Python's lock.
        if not self._depth and not isinstance(self._exact, DecompositionRun):
            self._trees.combine(self._search_within, work / 2)
            self._trees.search_windows(self._search_within, work)

    def _search_within(self, network: Network, work: float) -> Array:
        with self._effort.at_most(work):
            inner = TreeSearch(
                network, self._precision, self._effort, self._memory, self._depth + 1
            )
            inner.run()
        return inner.edges

    def _choose_exact(self) -> ExactRun | None:
        """Return the dynamic program to go on with. It starts again if that would be quicker."""
        network, current = self._network, self._exact
        arguments = self._cutoff.value, self._memory / 2, self._effort.deadline
        elimination = best_elimination(network, self._generator, self._turn / 2, self._effort)
        if isinstance(current, DecompositionRun):
            if current.outcome is None and current.work_left < 2 * elimination.work:
                return current
            if current.outcome is not None and network is current.network:
                elimination = elimination._replace(work=math.inf)  # Its memory ran out.
        has_few_terminals = len(network.terminals) <= MOST_TERMINALS
        is_first = self._turn <= _FIRST_TURN
        work = _SHARE_OF_EXACT * self._turn
        most_work = work if is_first else _MOST_WORK_TO_DECOMPOSE
        if elimination.work < (most_work if has_few_terminals else math.inf):
            return DecompositionRun(elimination, *arguments)
        set_up = _WORK_AN_ARC * len(network.terminals) * len(network.arc_edges)
        if not has_few_terminals or set_up > work / 2:
            return None
        if isinstance(current, SubsetRun) and not current.is_outdated(network, self._cutoff.value):
            return current
        # Its tables are sized for the work, and large ones are slow to fill.
        return SubsetRun(network, *arguments, work if is_first else _TURNS_OF_ROOM * work)

    @contextmanager
    def _beside(self, exact: ExactRun | None) -> Iterator[None]:
        """Give a dynamic program a turn: first if it may well end the search, or else meanwhile."""
        self._exact = exact
        work = _SHARE_OF_EXACT * self._turn
        if exact is None:
            yield
        elif self._depth or exact.work_left <= work:
            self._effort.spend(exact.advance(work))
            self._collect(exact)
            yield
        else:
            try:
                with exact.advancing(work, self._effort):
                    yield
            finally:
                self._collect(exact)

    def _collect(self, exact: ExactRun) -> None:
        outcome = exact.outcome
        if outcome and outcome.nodes is not None:
            self._trees.offer_nodes(exact.network, outcome.nodes)
        if outcome and outcome.is_finished:
            self._bound = math.inf

    def _by_relaxation(self, work: float) -> None:
        """Raise the bound, and reduce the network by it."""
        stop = self._effort.work + work
        while not self._is_done and self._effort.work < stop:
            relaxation = self._choose_relaxation()
            if relaxation is None:
                return
            try:
                relaxation.step()
            finally:
                self._bound = max(self._bound, relaxation.bound)
            if relaxation.advice and not self._is_done:
                self._use(relaxation.network, *relaxation.advice)

    def _choose_relaxation(self) -> TreeFlows | TreeProgram | None:
        """Return the flows while they gain, and then branch and cut."""
        network, current = self._network, self._relaxation
        size = len(network.a)
        is_new = self._has_outgrown_relaxation
        if self._are_flows_gaining or (isinstance(current, TreeProgram) and not is_new):
            return current
        shared = network, self._cutoff, self._trees
        if is_new and suits_flows(network, self._memory):
            self._relaxation = TreeFlows(*shared, self._memory, self._effort)
        elif size <= min(_MOST_EDGES_IN_A_PROGRAM, self._memory / _BYTES_AN_EDGE):
            self._relaxation = TreeProgram(*shared, self._effort)
        elif not is_new and current and current.advice:
            self._use(current.network, *current.advice)  # A better tree may have narrowed the gap.
            return None
        else:
            return None
        self._used_gap = math.inf if is_new else self._used_gap
        return self._relaxation

    def _use(self, network: Network, bound: RootedBound, taken: Array) -> None:
        """Search among a solution's edges and reduce by its bound, unless the gap is as before."""
        if self._cutoff.value - bound.value > _NARROWED * self._used_gap:
            return
        if not self._depth:
            self._trees.combine(self._search_within, self._turn, network.first_edges(taken))
        self._used_gap = self._cutoff.value - bound.value
        self._extend(network, [bound], 4 * _FEWEST_TESTS)
        if self._has_outgrown_relaxation:
            self._tests = _FEWEST_TESTS
            self._reduce(0)
