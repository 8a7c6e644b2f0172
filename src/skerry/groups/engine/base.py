"""What an engine tells the planner, and the methods by which it answers questions."""

import math
import random
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

from skerry.choices.batches import GroupBatch
from skerry.groups.engine.problem import Problem
from skerry.groups.engine.weights import Weights
from skerry.runtime.arrays import Array
from skerry.runtime.limits import Budget

Group = list[int]

COUNTS = ("count", "count_by_size", "count_by")
QUESTIONS = (*COUNTS, "count_per_cell", "list", "sample", "best")


class Estimate(NamedTuple):
    """A job's rough cost on one core. The time may be up to `doubt` times too low."""

    seconds: float
    memory: float
    doubt: float = 1


class Engine(ABC):
    """Answers questions about a problem that has at least one usable cell.

    An engine overrides the methods for the `questions` that it declares.
    """

    name: ClassVar[str]
    questions: ClassVar[tuple[str, ...]]
    is_predictable: ClassVar[bool] = True
    """False if the estimate is only the time that is worth a try."""

    def __init__(self, problem: Problem, budget: Budget) -> None:
        self.problem = problem
        self.budget = budget

    def obstacle(self) -> str | None:
        """Return why this engine cannot take the problem, or `None` if it can."""
        return None

    @abstractmethod
    def seconds_to_estimate(self, question: str) -> float:
        """Return about how long `estimate` takes. It is not asked if another engine is quicker."""

    @abstractmethod
    def estimate(self, question: str, to_beat: float = math.inf) -> Estimate:
        """Return the cost of a question, from the problem alone.

        Estimating may stop early, with any time of `to_beat` or more, once it cannot beat that.
        """

    def histogram(self) -> dict[int, int]:
        """Answer the `COUNTS`, with no zeros. With no `problem.by`, only the sum has a meaning."""
        raise NotImplementedError

    def per_cell(self) -> Array:
        """Return how many groups each node is in."""
        raise NotImplementedError

    def batches(self) -> Iterator[GroupBatch]:
        """Yield every group, with the first ones soon."""
        raise NotImplementedError

    def sample(self, count: int, generator: random.Random) -> list[Group] | None:
        """Return uniformly random groups, or `None` if there are no groups."""
        raise NotImplementedError

    def best(self, weights: Weights) -> Group | None:
        """Return a group of the greatest weight."""
        raise NotImplementedError
