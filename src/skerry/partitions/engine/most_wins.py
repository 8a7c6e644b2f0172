"""The most wins within a time limit: annealing from below, and a bound from the votes alone."""

import math
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from skerry.errors import TooLargeError
from skerry.partitions.engine.annealing import Annealer, Found
from skerry.partitions.engine.boundary_table import tightest_sum
from skerry.partitions.engine.ensemble import NONE_FOUND, Ensemble
from skerry.partitions.engine.problem import PartitionProblem, meets_rule, wins_of
from skerry.runtime.arrays import Array
from skerry.runtime.limits import Budget, OutOfTimeError

_SHARE_AT_FIRST = 0.05  # Of the time left, like the next.
_SHARE_FOR_A_PROOF = 0.5
_MOST_NODES_FOR_A_PROOF = 200


def most_possible(problem: PartitionProblem) -> int:
    """Return the most parts that the best nodes could win, wherever they lie and cut at will."""
    window = tightest_sum(problem)[1]
    pairs = list(zip(problem.rule.terms[:, -1].tolist(), window.amounts.tolist(), strict=True))
    margin = sum(own for own, amount in pairs if own > 0)
    held = sum(amount for own, amount in pairs if own > 0)
    losers = sorted((Fraction(-own, amount), amount) for own, amount in pairs if own <= 0 < amount)
    remaining = iter(losers)
    loss = Fraction(0)
    for wins in range(1, problem.parts + 1):
        while held < wins * window.low and (node := next(remaining, None)):
            loss, amount = node
            margin -= int(loss * amount)
            held += amount
        if margin + loss * max(held - wins * window.low, 0) < wins:
            return wins - 1
    return problem.parts


def many_wins(
    ensemble: Ensemble, loose: PartitionProblem, strict: PartitionProblem, budget: Budget
) -> tuple[Array, int] | None:
    """Return the best labels and a bound on the wins, or `None` if there is no partition.

    The two problems differ if amounts were rounded. A short run of annealing settles easy maps.
    """
    bound = most_possible(loose)
    annealer = Annealer(strict)
    best = _annealed(annealer, 0, _SHARE_AT_FIRST, bound, budget)
    if best and best.wins == bound:
        return best.labels, bound
    if len(loose.graph) <= _MOST_NODES_FOR_A_PROOF:
        spared = (1 - _SHARE_FOR_A_PROOF) * budget.seconds_left
        with suppress(TooLargeError, OutOfTimeError):
            labels = ensemble.most_wins(loose, replace(budget, deadline=budget.deadline - spared))
            if labels is None:
                return None
            bound = int(wins_of(loose, labels[None])[0])
            if meets_rule(strict, labels[None])[0] and wins_of(strict, labels[None])[0] == bound:
                return labels, bound
    found = filter(None, [best, _annealed(annealer, 1, 1, bound, budget)])
    if (best := min(found, key=Found.rank, default=None)) is None:
        raise TooLargeError(NONE_FOUND)
    return best.labels, bound


def _annealed(
    annealer: Annealer, number: int, share_of_time: float, bound: int, budget: Budget
) -> Found | None:
    best = None
    for best in annealer.run(number, math.inf, share_of_time * budget.seconds_left, budget):
        if best.wins == bound:
            break
    return best
