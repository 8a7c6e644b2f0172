"""What the three engines have in common."""

import random
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from skerry.errors import TooLargeError
from skerry.grid import Array
from skerry.groups.problem import Problem
from skerry.groups.weights import Weights
from skerry.words import in_bytes
from skerry.work import Crew

Group = list[int]
DAY = 86_400
REMEDY = "a smaller size, a narrower map, fewer quotas, or containing= would make it feasible"


class Estimate(NamedTuple):
    """A job's rough cost on one core."""

    seconds: float
    memory: float


@dataclass(frozen=True)
class Limits:
    """The threads and the bytes that a job may use, and whether it may take over a day."""

    crew: Crew
    memory: int
    force: bool = False

    def check(self, needed: float) -> None:
        if needed > self.memory:
            raise TooLargeError(
                f"the job has come to need {in_bytes(needed)} of memory, over the limit of "
                f"{in_bytes(self.memory)}; more memory, {REMEDY}"
            )


class Engine(ABC):
    """Answers questions about a problem that has at least one usable cell.

    `by` is what a histogram tells groups apart by: a kind, `BY_SIZE`, or `NO_KIND` for nothing.
    """

    name: ClassVar[str]

    def __init__(self, problem: Problem, by: int, limits: Limits) -> None:
        self.problem, self.by, self.limits = problem, by, limits

    def obstacle(self, question: str) -> str | None:
        """Return why this engine cannot answer a question, or `None` if it can."""
        return None

    @abstractmethod
    def estimate(self, question: str) -> Estimate:
        """Return the cost of a question, from the problem alone."""

    @abstractmethod
    def histogram(self) -> dict[int, int]:
        """Return the counts that are not 0. With `NO_KIND`, only their sum has a meaning."""

    @abstractmethod
    def sample(self, count: int, generator: random.Random) -> list[Group] | None:
        """Return uniformly random groups, or `None` if there are no groups."""


class FullEngine(Engine):
    """An engine that answers every question."""

    @abstractmethod
    def per_cell(self) -> Array:
        """Return how many groups each node is in."""

    @abstractmethod
    def groups(self) -> Iterator[Group]:
        """Yield every group."""

    @abstractmethod
    def best(self, weights: Weights) -> Group | None:
        """Return a group of the greatest weight."""
