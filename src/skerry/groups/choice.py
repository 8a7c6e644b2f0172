"""Choosing an engine by estimates of its work, and refusing what cannot finish."""

import math

from skerry.errors import InputError, TooLargeError
from skerry.groups.engine import DAY, REMEDY, Engine, Estimate, Limits
from skerry.groups.grow import Grow
from skerry.groups.problem import Problem
from skerry.groups.slide import Slide
from skerry.groups.sweep.engine import Sweep
from skerry.words import in_bytes, in_time

ENGINES: dict[str, type[Engine]] = {"slide": Slide, "sweep": Sweep, "grow": Grow}
_TOO_QUICK_TO_MATTER = 2e-3
_WORTH_PROBING = 6e-3
_QUICK_TO_LIST = 1.0
_LONGEST_WAIT = 60.0
# Probing can miss most of the large groups on a graph with bottlenecks.
_SIZES_PROBED_WELL, _DISTRUST = 24, 1000
# `auto` may not look at the memory limit, or seeded samples would differ between machines.
_MEMORY_OF_A_LARGE_MACHINE = 32e9


def choose(problem: Problem, by: int, limits: Limits, name: str, question: str) -> Engine:
    """Return the named engine, or for `auto` the one expected to be quickest."""
    if name != "auto":
        engine = ENGINES[name](problem, by, limits)
        if obstacle := engine.obstacle(question):
            raise InputError(f"engine {name!r} cannot answer {question}: {obstacle}; use 'auto'")
        return engine
    grow = Grow(problem, by, limits)
    is_unfiltered = not problem.quota_kinds and not len(problem.board.required)
    if not problem.cell_count or (question == "list" and is_unfiltered):
        return grow
    if question == "list":
        # Growing starts at once, but may search long between groups. Sweeping never does.
        sweep, searching = Sweep(problem, by, limits), grow.estimate(question).seconds
        if searching <= _QUICK_TO_LIST:
            return grow
        return sweep if _effort(sweep.estimate(question)) < min(searching, _LONGEST_WAIT) else grow
    best: Engine = grow
    least = math.inf
    for engine in (Slide(problem, by, limits), Sweep(problem, by, limits)):
        if least > _TOO_QUICK_TO_MATTER and not engine.obstacle(question):
            effort = _effort(engine.estimate(question))
            if effort < least:
                best, least = engine, effort
    if problem.rule.largest > _SIZES_PROBED_WELL:
        least /= _DISTRUST
    if least > _WORTH_PROBING and grow.may_finish_within(least, question):
        return grow if _effort(grow.estimate(question)) < least else best
    return best


def _effort(estimate: Estimate) -> float:
    return estimate.seconds + (DAY if estimate.memory > _MEMORY_OF_A_LARGE_MACHINE else 0)


def admit(engine: Engine, question: str) -> None:
    """Raise `TooLargeError` if the estimate is over the memory limit, or over a day."""
    limits = engine.limits
    if question == "list" and isinstance(engine, Grow):
        return  # It holds one group at a time, and stops when its reader does.
    estimate = engine.estimate(question)
    seconds = estimate.seconds / limits.crew.workers
    if estimate.memory <= limits.memory and (seconds <= DAY or limits.force) and seconds < math.inf:
        return
    cost = (
        f"would take an estimated {in_time(seconds)} and {in_bytes(estimate.memory)} of memory "
        f"on the {engine.name} engine"
    )
    if seconds == math.inf:
        cost = f"is estimated to be beyond the {engine.name} engine"
    elif estimate.memory > limits.memory:
        cost += f", over the limit of {in_bytes(limits.memory)} that memory= (--memory) sets"
    else:
        cost += "; force=True (--force) runs it anyway"
    raise TooLargeError(f"{question} {cost}; {_alternative(engine, question) or REMEDY}")


def _alternative(refused: Engine, question: str) -> str | None:
    for name, kind in ENGINES.items():
        other = kind(refused.problem, refused.by, refused.limits)
        if name != refused.name and not other.obstacle(question):
            estimate = other.estimate(question)
            if estimate.seconds <= DAY and estimate.memory <= refused.limits.memory:
                return f"engine={name!r} would take about {in_time(estimate.seconds)}"
    return None
