"""What a pass over layered states will cost.

How many states there will be cannot be told from the problem. So a pass runs for a second or so,
and then extrapolates the growth of its layers. Work is counted, not timed, so the forecast repeats.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from skerry.errors import TooLargeError
from skerry.formatting import in_bytes, in_time
from skerry.frontier.builder import Builder
from skerry.options import Option
from skerry.runtime.limits import Budget

PILOT_SECONDS = 1.0
_SECONDS_TO_STORE = 25e-9
_GROWING_SHARE = 0.6  # Of the layers. Later ones have less and less left to decide.
_LAYERS_ON_DISK = 3  # The last two whole ones, and the next.


class OverLimitError(Exception):
    """A pass is forecast to cost more than it may. `disk` is what a count's checkpoint needs."""

    def __init__(self, seconds: float, memory: float, disk: float = 0) -> None:
        super().__init__(seconds, memory, disk)
        self.seconds = seconds
        self.memory = memory
        self.disk = disk


@dataclass
class Forecast:
    """Follows the passes of one job, and stops each once if it heads past these limits."""

    budget: Budget
    most_seconds: float = math.inf
    most_memory: float = math.inf
    most_disk: float = math.inf
    pilot_seconds: float = PILOT_SECONDS
    seconds: float = 0
    held: float = 0  # The bytes of what earlier layers and passes have left.
    peak: float = 0

    def check(self, more: float) -> None:
        self.peak = max(self.peak, self.held + more)
        self.budget.check(self.held + more)

    def admit(self, seconds: float, memory: float, disk: float) -> None:
        seconds += self.seconds
        if seconds > self.most_seconds or memory > self.most_memory or disk > self.most_disk:
            raise OverLimitError(seconds, memory, disk)


class Outlay(NamedTuple):
    """What is left of a pass."""

    seconds: float
    transitions: float
    widest: float  # The most states in a layer.
    branching: float

    def disk(self, columns: int) -> float:
        """Return the bytes of a checkpoint, which also holds one layer's transitions."""
        return self.widest * 8 * columns * (_LAYERS_ON_DISK + self.branching)


@dataclass
class Growth:
    """The work of a pass so far. `sizes` has the states of each whole layer."""

    sizes: list[float] = field(default_factory=lambda: [1.0])
    seconds: float = 0
    transitions: int = 0

    def ends_pilot(self, forecast: Forecast, seconds: float, transitions: int) -> bool:
        """Count some more work, and return whether the time has come for the one forecast."""
        before = self.seconds
        seconds += transitions * _SECONDS_TO_STORE
        self.seconds += seconds
        self.transitions += transitions
        forecast.seconds += seconds
        return before <= forecast.pilot_seconds < self.seconds

    def extrapolate(self, builder: Builder, next_size: float) -> Outlay:
        sizes = [*self.sizes, next_size]
        back = min(len(sizes) - 1, max(1, round(2 * builder.settling)))
        rate = math.log(max(sizes[-1] / sizes[-1 - back], 1)) / back
        coming = sizes[-1:]
        for layer in range(len(sizes), builder.layers + 1):
            rate *= 0.5 ** (1 / builder.settling)
            is_growing = layer <= _GROWING_SHARE * builder.layers
            coming.append(min(coming[-1] * math.exp(rate), 1e30) if is_growing else coming[-1])
        branching = max(2, self.transitions / sum(sizes))
        transitions = sum(coming) * branching
        seconds = transitions * self.seconds / max(self.transitions, 1)
        return Outlay(seconds, transitions, max(coming), branching)


def refusal(cost: OverLimitError, budget: Budget, threads: int, free_disk: float) -> TooLargeError:
    """Return the error for a job whose forecast is over its limits."""
    needs = f"{in_bytes(cost.memory)} of memory"
    limit = f"{in_bytes(budget.memory)} that {Option('memory')} sets"
    advice = ""
    if budget.checkpoint and cost.disk and not cost.memory:
        needs = f"{in_bytes(cost.disk)} of disk"
        limit = f"{in_bytes(free_disk)} that are free for the checkpoint"
    elif budget.memory_remedy and cost.memory > budget.memory:
        advice = f"with {Option('checkpoint')} it would need {in_bytes(cost.disk)} of disk; "
    return TooLargeError(
        f"the job would take an estimated {in_time(cost.seconds / threads)} and {needs}; "
        f"the limits are a day and the {limit}, and {Option('force', True)} tries it anyway; "
        f"{advice}{budget.remedy}"
    )
