"""The two dynamic programs on a network, in turns that may run beside other work."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import numpy as np

from skerry.runtime.limits import OutOfTimeError
from skerry.steiner.decomposition import decomposition_steps
from skerry.steiner.effort import Effort
from skerry.steiner.elimination import Elimination
from skerry.steiner.graph import distances_from
from skerry.steiner.network import Network
from skerry.steiner.subsets import Outcome, problem_for, search_steps

_TERMINALS_SAMPLED = 32
_SHRUNK = 0.8  # A run over subsets starts again on a network with under this share of the edges.


def central_terminal(network: Network, effort: Effort) -> int:
    """Return a terminal near the middle, from which the bounds are best."""
    terminals = network.terminals
    totals = np.zeros(len(terminals))
    for end in terminals[:: 1 + len(terminals) // _TERMINALS_SAMPLED].tolist():
        totals += distances_from(network.graph, network.instance.lengths, end, effort)[terminals]
    return int(terminals[totals.argmin()])


class ExactRun(ABC):
    """Looks for a tree under the `cutoff`. `outcome` is `None` while it is under way."""

    def __init__(self, network: Network, cutoff: float, memory: float, deadline: float) -> None:
        self.network = network
        self.cutoff = cutoff
        self.outcome: Outcome | None = None
        self._memory = memory
        self._effort = Effort(deadline)
        self._must_pause = False
        self._steps = self._search()

    @abstractmethod
    def _search(self) -> Iterator[Outcome | None]:
        """Yield `None` after each slice of the work, and the outcome last."""

    @property
    @abstractmethod
    def work_left(self) -> float:
        """A guess at the work until its outcome."""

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


class SubsetRun(ExactRun):
    """For few terminals. Its tables are sized for `most_work`."""

    def __init__(
        self, network: Network, cutoff: float, memory: float, deadline: float, most_work: float
    ) -> None:
        super().__init__(network, cutoff, memory, deadline)
        self._most_work = most_work

    def _search(self) -> Iterator[Outcome | None]:
        network = self.network
        closed = np.zeros(len(network.arc_edges), bool)
        root = central_terminal(network, self._effort)
        cutoff = self.cutoff - network.fixed
        problem = problem_for(network.instance, root, closed, cutoff, self._effort)
        if problem is None:
            yield Outcome(True)
        else:
            yield from search_steps(problem, self._most_work, self._memory, self._effort)

    @property
    def work_left(self) -> float:
        return self._most_work

    def is_outdated(self, network: Network, cutoff: float) -> bool:
        has_shrunk = len(network.a) < _SHRUNK * len(self.network.a)
        return self.outcome is not None or cutoff < self.cutoff or has_shrunk


class DecompositionRun(ExactRun):
    """For a narrow network."""

    def __init__(
        self, elimination: Elimination, cutoff: float, memory: float, deadline: float
    ) -> None:
        super().__init__(elimination.network, cutoff, memory, deadline)
        self._elimination = elimination

    def _search(self) -> Iterator[Outcome | None]:
        cutoff = self.cutoff - self.network.fixed
        yield from decomposition_steps(
            self.network, self._elimination.order, cutoff, self._memory, self._effort
        )

    @property
    def work_left(self) -> float:
        """It grows again once the run takes longer than was thought."""
        done = self._effort.work
        return max(self._elimination.work - done, done / 2)
