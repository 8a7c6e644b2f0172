"""Choosing an engine by estimates of its work, and refusing what cannot finish."""

import math

from skerry.errors import InputError, TooLargeError
from skerry.formatting import in_bytes, in_time
from skerry.groups.engine.base import Engine, Estimate
from skerry.groups.engine.grow.engine import Grow
from skerry.groups.engine.problem import Problem
from skerry.groups.engine.slide.engine import Slide
from skerry.groups.engine.solver import Solver
from skerry.groups.engine.sweep.engine import Sweep
from skerry.groups.engine.sweep.sparse import SparseSweep
from skerry.options import Option
from skerry.runtime.limits import DAY, Budget

ENGINES: tuple[type[Engine], ...] = (Solver, Slide, Sweep, SparseSweep, Grow)
"""The last that can answer is chosen when none has a finite estimate. Two may share a name."""

ENGINE_NAMES = list(dict.fromkeys(engine.name for engine in ENGINES))

# An estimate is made only for a job that is so many times as long as the estimate itself.
_WORTH_ESTIMATING = 4
# The solver often proves a best group in less time than a large graph takes to order. Slower
# estimates wait until it has had its turn.
_SECONDS_BEFORE_SOLVER = 0.03
# Estimates are not ranked by the memory limit, or seeded samples would differ between machines.
_MEMORY_OF_A_LARGE_MACHINE = 32e9


def choose(problem: Problem, budget: Budget, name: str, question: str) -> Engine:
    """Return the named engine, or for `auto` the one expected to be quickest."""
    if name != "auto":
        named = [kind(problem, budget) for kind in ENGINES if kind.name == name]
        for engine in named:
            if not (obstacle := _obstacle(engine, question)):
                return engine
        raise InputError(f"engine {name!r} cannot answer {question}: {obstacle}; use 'auto'")
    able = _able_engines(problem, budget, question)
    able = [
        each for each in able if each.seconds_to_estimate(question) < budget.seconds_left / 8
    ] or able
    if not problem.cell_count:
        return able[-1]
    if question == "best" and not problem.board.lattice:
        able = [
            each for each in able if each.seconds_to_estimate(question) < _SECONDS_BEFORE_SOLVER
        ]
    return _quickest(able, question, math.inf) or able[-1]


def predictable_engine(
    problem: Problem, budget: Budget, question: str, seconds: float
) -> Engine | None:
    """Return the quickest of the engines that are expected to finish within a time, if any is."""
    able = [each for each in _able_engines(problem, budget, question) if each.is_predictable]
    able = [each for each in able if each.seconds_to_estimate(question) < seconds]
    engine = _quickest(able, question, seconds)
    return engine if engine and engine.estimate(question).memory <= budget.memory else None


def _quickest(able: list[Engine], question: str, least: float) -> Engine | None:
    best = None
    for engine in sorted(able, key=lambda engine: engine.seconds_to_estimate(question)):
        if least <= _WORTH_ESTIMATING * engine.seconds_to_estimate(question):
            break
        if (effort := _effort(engine.estimate(question, least))) < least:
            best = engine
            least = effort
    return best


def _obstacle(engine: Engine, question: str) -> str | None:
    if question not in engine.questions:
        return f"it answers only {', '.join(engine.questions)}"
    return engine.obstacle()


def _able_engines(problem: Problem, budget: Budget, question: str) -> list[Engine]:
    engines = (kind(problem, budget) for kind in ENGINES)
    return [engine for engine in engines if not _obstacle(engine, question)]


def _effort(estimate: Estimate) -> float:
    needs_much_memory = estimate.memory > _MEMORY_OF_A_LARGE_MACHINE
    return estimate.seconds * estimate.doubt + DAY * needs_much_memory


def admit(engine: Engine, question: str, result_bytes: float = 0) -> None:
    """Raise `TooLargeError` if the estimate is over the memory limit, or over a day."""
    budget = engine.budget
    estimate = engine.estimate(question)
    if result_bytes and estimate.memory + result_bytes > budget.memory:
        raise TooLargeError(
            f"the result of {question} would take up to {in_bytes(result_bytes)} of memory, "
            f"too much for the limit of {in_bytes(budget.memory)} that {Option('memory')} sets; "
            "ask for less"
        )
    seconds = estimate.seconds / budget.pool.workers
    if estimate.memory <= budget.memory and (seconds <= DAY or budget.force) and seconds < math.inf:
        return
    cost = (
        f"would take an estimated {in_time(seconds)} and {in_bytes(estimate.memory)} of memory "
        f"on the {engine.name} engine"
    )
    advice = ""
    if seconds == math.inf:
        cost = f"is estimated to be beyond the {engine.name} engine"
    elif estimate.memory > budget.memory:
        cost += f", over the limit of {in_bytes(budget.memory)} that {Option('memory')} sets"
        advice = budget.memory_remedy
    else:
        cost += f"; {Option('force', True)} runs it anyway"
    advice += _alternative(engine, question) or budget.remedy
    raise TooLargeError(f"{question} {cost}; {advice}")


def _alternative(refused: Engine, question: str) -> str | None:
    for other in _able_engines(refused.problem, refused.budget, question):
        if other.name != refused.name and other.is_predictable:
            seconds, memory, _ = other.estimate(question)
            if seconds <= DAY and memory <= refused.budget.memory:
                wait = f"take about {in_time(seconds)}" if seconds else "start at once"
                return f"{Option('engine', other.name)} would {wait}"
    return None
