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
from skerry.steiner.construction import shortest_path_tree
from skerry.steiner.degree_tests import by_degrees, by_short_links
from skerry.steiner.dual_ascent import QUICK, THOROUGH, dual_ascent
from skerry.steiner.effort import SECOND, Effort
from skerry.steiner.graph import distances_from
from skerry.steiner.incumbent import Cutoff
from skerry.steiner.network import Network
from skerry.steiner.precision import Precision
from skerry.steiner.special_distance import by_detours, by_terminal_paths, nearest_terminals
from skerry.steiner.exact_runs import DecompositionRun, ExactRun, SubsetRun
from skerry.steiner.elimination import best_elimination
from skerry.steiner.extension import by_extension
from skerry.steiner.margins import RootedBound, margins_of
from skerry.steiner.subsets import MOST_TERMINALS
from skerry.steiner.tree_moves import improve_tree, nodes_of, spanning_tree
from skerry.steiner.tree_program import TreeProgram

_WORK_AN_EDGE = 400  # To build a network again.
_WORK_A_ROUND = 500_000  # Python's share of one round of reductions.
_LEAST_GAIN = 0.01  # The share of the edges that a round of reductions must remove.
_FIRST_TURN = SECOND / 8  # Short, so that easy instances never meet the slower methods.
_FIRST_INNER_TURN = SECOND / 200  # Likewise for the search inside a window.
_MOST_IN_A_WINDOW = 40  # Terminals.
_TERMINALS_A_SHARE = 150  # Windows get one turn's work for each so many terminals.
_WORK_A_WINDOW = SECOND / 9  # The most for one window.
_ROOTS_A_ROUND = 3  # Their bounds serve one pass of the extended reductions.
_FEWEST_TESTS = 10  # Of subtrees, for each edge. There are four times as many after a poor pass.
_MOST_TESTS = 640
_MOST_WORK_TO_DECOMPOSE = 20 * SECOND  # With more, and few terminals, subsets are tried instead.
_TREES_COMBINED = 6  # The latest trees, whose union is searched.
_HEAT = 0.27  # Annealing's first margin, in mean lengths between terminals.
_SCHEDULES = (QUICK, *THOROUGH)
_MOST_EDGES_IN_A_PROGRAM = 30_000  # Larger networks get no linear program.
_SHARE_OF_EXACT = 3  # A dynamic program's work, in turns.
_TURNS_OF_ROOM = 24  # The tables of subsets are sized to last so many turns.
_SHARE_AHEAD = 3  # The linear program's work in turns, while it has the best bound.
_SHARE_BEHIND = 0.1  # And while it has not.


def reduce_network(network: Network, effort: Effort) -> Network:
    """Apply the tests that need no bound, until they gain little."""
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
    """One search on a connected network. `edges` has the best tree so far, in the first network."""

    def __init__(
        self, network: Network, precision: Precision, effort: Effort, memory: float, depth: int = 0
    ) -> None:
        self._first = self._network = network.as_first()
        self._precision = precision
        self._effort = effort
        self._memory = memory
        self._depth = depth
        self._generator = np.random.default_rng((effort.seed << 8) + depth)
        self._cutoff = Cutoff(precision)
        self._bound = network.fixed
        self._trees: list[Array] = []  # Good trees that were found lately, in the first network.
        self._program: TreeProgram | None = None
        self._turn = _FIRST_INNER_TURN if depth else _FIRST_TURN
        self._ascents = 0
        self._tests = _FEWEST_TESTS
        self._exact: ExactRun | None = None
        self._best = np.zeros(0, np.int64)  # In `_first`.
        self._best_cost = math.inf
        # The same network as `_first`, with the way back to the caller's.
        self._outer = self._first
        self.edges = self._best
        # There is a tree, however short the time.
        self._offer(self._first, self._construct(self._first.instance.lengths, Effort()))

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
    def _is_program_ahead(self) -> bool:
        return self._program is not None and self._program.bound >= self._bound

    def run(self) -> None:
        """Work until there is a proof, or the effort is spent."""
        with suppress(OutOfTimeError):
            self._shrink(self._network)
            self._start_afresh()
            self._ascend_while_it_pays(self._turn)
            while not self._is_done:
                self._take_turn()
                self._turn *= 2
                self._effort.spend(0)

    def _start_afresh(self) -> None:
        """Make the reduced network the first, since trees are quicker to improve there."""
        self._outer = self._network
        self._first = self._network = self._network.as_first()
        self._trees = []
        self._visits = np.zeros(len(self._first.terminals), int)  # By windows.
        self._best_cost = math.inf
        self._offer(self._first, self._construct(self._first.instance.lengths, Effort()))

    def _construct(self, arc_lengths: Array, effort: Effort, root: int | None = None) -> Array:
        network = self._network
        if root is None:
            root = int(self._generator.choice(network.terminals))
        free = network.instance.costs
        nodes = shortest_path_tree(
            network.graph, free, root, network.is_terminal, effort, arc_lengths
        )
        return spanning_tree(network, nodes)

    def _offer(self, network: Network, edges: Array) -> None:
        """Keep a tree if it is the best so far and joins all terminals, and remember it anyway."""
        first = self._first
        edges = spanning_tree(first, nodes_of(first, network.first_edges(edges)))
        if len(edges) == len(nodes_of(first, edges)) - 1:
            self._trees = [*self._trees[1 - _TREES_COMBINED :], edges]
            if (cost := first.cost_of(edges)) <= self._best_cost:
                self._best = edges
                self._best_cost = cost
            if cost < self.cost:
                self.edges = self._outer.first_edges(edges)
                self._cutoff.lower_to(cost, abs(cost))
                self._tests = _FEWEST_TESTS
        self._effort.work += _WORK_A_ROUND + 20 * len(first.a)

    def _polish(self, network: Network, edges: Array, work: float, heat: float) -> None:
        if len(edges) == len(nodes_of(network, edges)) - 1:
            seed = int(self._generator.integers(1 << 26))
            self._offer(network, improve_tree(network, edges, work, heat, seed, self._effort))

    def _shrink(self, network: Network) -> None:
        """Take a network that still has any tree under the cutoff."""
        pieces, _ = network.graph.components(np.ones(network.node_count, bool))
        if len(np.unique(pieces[network.terminals])) > 1:
            self._bound = math.inf
            return
        inside = pieces[network.a] == pieces[network.terminals[0]]
        self._network = reduce_network(
            network if inside.all() else network.only(np.flatnonzero(inside)), self._effort
        )
        self._program = None
        self._bound = max(self._bound, self._network.fixed)
        if len(self._network.terminals) == 1:
            self._offer(self._network, np.zeros(0, np.int64))
            self._bound = math.inf

    def _ascend_while_it_pays(self, work: float) -> None:
        """Bound from some roots, and drop what no better tree needs. Look deeper if little goes."""
        stop = self._effort.work + work
        while not self._is_done and not self._is_program_ahead:
            bounds = [self._ascend() for _ in range(_ROOTS_A_ROUND) if not self._is_done]
            if self._is_done or self._extend(bounds):
                continue
            was_deepest = self._tests == _MOST_TESTS
            self._tests = min(4 * self._tests, _MOST_TESTS)
            if was_deepest or self._effort.work > stop:
                return

    def _extend(self, bounds: list[RootedBound]) -> bool:
        """Make one pass of the extended reductions, and return whether it paid."""
        network = self._network
        margins = margins_of(network, bounds, self._cutoff.value, self._effort)
        smaller = by_extension(network, margins, self._tests, self._effort)
        if smaller is not network:
            self._shrink(smaller)
        return len(self._network.a) < (1 - 2 * _LEAST_GAIN) * len(network.a)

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
            guided = self._construct(free_arcs, self._effort, root)
            self._polish(network, guided, self._effort.work - began, 0)
        return bound

    def _take_turn(self) -> None:
        """Work on the tree and the bound, while a dynamic program goes on if one suits."""
        with self._beside(self._choose_exact()):
            for improve in (self._by_heuristics, self._by_windows):
                if not self._is_done:
                    improve(self._turn)
            self._ascend_while_it_pays(self._turn)
            if not self._is_done:
                self._by_program(self._turn)

    def _choose_exact(self) -> ExactRun | None:
        """Return the dynamic program to go on with. It starts again if that would be quicker."""
        network, current = self._network, self._exact
        arguments = self._cutoff.value, self._memory / 2, self._effort.deadline
        elimination = best_elimination(network, self._generator, self._turn / 4, self._effort)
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
        if not has_few_terminals:
            return None
        if isinstance(current, SubsetRun) and not current.is_outdated(network, self._cutoff.value):
            return current
        # Its tables are sized for the work, and large ones are slow to fill.
        return SubsetRun(network, *arguments, work if is_first else _TURNS_OF_ROOM * work)

    @contextmanager
    def _beside(self, exact: ExactRun | None) -> Iterator[None]:
        """Give a dynamic program a turn."""
        self._exact = exact
        if exact is None:
            yield
        elif self._depth or self._turn <= _FIRST_TURN:  # It often ends the search at once.
            self._effort.spend(exact.advance(_SHARE_OF_EXACT * self._turn))
            self._collect(exact)
            yield
        else:
            try:
                with exact.advancing(_SHARE_OF_EXACT * self._turn, self._effort):
                    yield
            finally:
                self._collect(exact)

    def _collect(self, exact: ExactRun) -> None:
        outcome = exact.outcome
        if outcome and outcome.nodes is not None:
            self._offer(exact.network, spanning_tree(exact.network, outcome.nodes))
        if outcome and outcome.is_finished:
            self._bound = math.inf

    def _by_heuristics(self, work: float) -> None:
        """Anneal a new tree and the best one. Then search among the edges of the last few."""
        network = self._network
        lengths = network.lengths * self._generator.uniform(1, 1.3, len(network.a))
        self._polish(
            network, self._construct(lengths[network.arc_edges], self._effort), work / 3, _HEAT
        )
        self._polish(self._first, self._best, work / 3, _HEAT / 2)
        if self._depth:
            return
        union = self._first.only(np.unique(np.concatenate([self._best, *self._trees])))
        self._search_within(union, work / 2)

    def _by_windows(self, work: float) -> None:
        """Search afresh around one terminal after another, and keep the rest of the best tree."""
        first = self._first
        terminals = first.terminals
        if self._depth or len(terminals) <= _MOST_IN_A_WINDOW:
            return
        stop = self._effort.work + work * len(terminals) / _TERMINALS_A_SHARE
        while self._effort.work < stop:
            centre = int(
                terminals[np.argmin(self._visits + self._generator.random(len(terminals)))]
            )
            distances = distances_from(first.graph, first.instance.lengths, centre, self._effort)
            nearest = np.argsort(distances[terminals])
            size = self._generator.integers(_MOST_IN_A_WINDOW // 2, _MOST_IN_A_WINDOW)
            self._visits[nearest[: size // 3]] += 1
            inside = distances <= distances[terminals[nearest[size]]]
            is_open = inside[first.a] & inside[first.b]
            window = first.only(np.flatnonzero(is_open), self._best[~is_open[self._best]])
            self._search_within(window, _WORK_A_WINDOW)

    def _search_within(self, network: Network, work: float) -> None:
        with self._effort.at_most(work):
            inner = TreeSearch(
                network, self._precision, self._effort, self._memory, self._depth + 1
            )
            inner.run()
        self._offer(network, inner.edges)
        self._effort.spend(0)  # The inner search may have ended because all the time is spent.

    def _by_program(self, work: float) -> None:
        network = self._network
        if len(network.a) > min(_MOST_EDGES_IN_A_PROGRAM, self._memory / 12_000):
            return
        if self._program is None:
            self._program = TreeProgram(
                network, self._cutoff, self._effort, self._round, self._span
            )
        # Until the program has a better bound than dual ascent, it gets little of the work.
        stop = self._effort.work + work * (
            _SHARE_AHEAD if self._is_program_ahead else _SHARE_BEHIND
        )
        while self._program and not self._is_done and self._effort.work < stop:
            program = self._program
            try:
                program.step()
            finally:
                self._bound = max(self._bound, program.bound)
            stays = program.edges_left()
            if not self._is_done and stays.mean() < 0.7:
                self._shrink(network.only(np.flatnonzero(stays)))

    def _span(self, nodes: Array) -> None:
        self._offer(self._network, spanning_tree(self._network, nodes))

    def _round(self, taken: Array, work: float) -> None:
        """Build a tree along the arcs that a fractional solution takes."""
        network = self._network
        both_ways = np.minimum(taken + taken[network.graph.twins], 1)
        self._polish(
            network,
            self._construct(network.instance.lengths * (1.001 - both_ways), self._effort),
            work,
            0,
        )
