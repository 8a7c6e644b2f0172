"""The dynamic program on a network, in turns that may run beside other work."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import numpy as np

from skerry.runtime.limits import OutOfTimeError
from skerry.steiner.effort import Effort
from skerry.steiner.graph import distances_from
from skerry.steiner.network import Network
from skerry.steiner.subsets import Outcome, problem_for, search_steps

_TERMINALS_SAMPLED = 32
_SHRUNK = 0.8  # It starts again on a network with under this share of the edges.


class SubsetRun:
    """Looks for a tree under the `cutoff`, with at most so much work and memory.

    `outcome` is `None` while it is under way.
    """

    def __init__(
        self, network: Network, cutoff: float, most_work: float, memory: float, deadline: float
    ) -> None:
        self.network = network
        self.cutoff = cutoff
        self.outcome: Outcome | None = None
        self._effort = Effort(deadline)
        self._must_pause = False
        self._steps = self._search(most_work, memory)

    def _search(self, most_work: float, memory: float) -> Iterator[Outcome | None]:
        network = self.network
        closed = np.zeros(len(network.arc_edges), bool)
        cutoff = self.cutoff - network.fixed
        problem = problem_for(
            network.instance, self._central_terminal(), closed, cutoff, self._effort
        )
        if problem is None:
            yield Outcome(True)
        else:
            yield from search_steps(problem, most_work, memory, self._effort)

    def _central_terminal(self) -> int:
        """Return a terminal near the middle, from which the bounds prune most."""
        network = self.network
        terminals = network.terminals
        totals = np.zeros(len(terminals))
        for end in terminals[:: 1 + len(terminals) // _TERMINALS_SAMPLED].tolist():
            totals += distances_from(network.graph, network.instance.lengths, end, self._effort)[
                terminals
            ]
        return int(terminals[totals.argmin()])

    def is_outdated(self, network: Network, cutoff: float) -> bool:
        has_shrunk = len(network.a) < _SHRUNK * len(self.network.a)
        return self.outcome is not None or cutoff < self.cutoff or has_shrunk

    def advance(self, work: float) -> float:
        """Work for a turn, and return how much work that was."""
        began = self._effort.work
        with suppress(OutOfTimeError):
            while not (self.outcome or self._must_pause) and self._effort.work < began + work:
                self.outcome = next(self._steps, Outcome(False))
        return self._effort.work - began

    @contextmanager
    def advancing(self, work: float, other: Effort) -> Iterator[None]:
        """Work on another thread during the block, which spends the `other` effort.

        With no deadline the turn has a fixed length, so that the result repeats. With one it lasts
        as long as the block, and a proof ends that. With one worker, it comes after the block.
        """
        if other.pool.workers == 1:
            with suppress(OutOfTimeError):
                yield
            self.advance(work)
            return
        has_deadline = other.deadline < math.inf

        def take_turn() -> None:
            self.advance(math.inf if has_deadline else work)
            if has_deadline and self.outcome and self.outcome.is_finished:
                other.stop()

        with ThreadPoolExecutor(1) as helper:
            turn = helper.submit(take_turn)
            try:
                with suppress(OutOfTimeError):
                    yield
                self._must_pause = has_deadline
                turn.result()
            finally:
                self._must_pause = True
        self._must_pause = False
