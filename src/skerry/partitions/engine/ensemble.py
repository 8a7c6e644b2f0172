"""All partitions of one problem: the method for each question, and what it leaves the next."""

import math
import random
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from skerry.errors import InputError, TooLargeError
from skerry.frontier.forecast import Forecast, OverLimitError
from skerry.frontier.order import by_distance, sweep_order
from skerry.frontier.sums import CUT, WINS, SumBuilder
from skerry.options import Option
from skerry.partitions.engine.capped import CappedBuilder
from skerry.partitions.engine.estimate import Interval, estimate, refuse_if_doubtful
from skerry.partitions.engine.least_cut import LeastCut
from skerry.partitions.engine.listing import Listing
from skerry.partitions.engine.piece_moves import piece_order
from skerry.partitions.engine.pieces import PieceBuilder
from skerry.partitions.engine.planner import PartitionDiagram, count_partitions, partition_diagram
from skerry.partitions.engine.problem import PartitionProblem, cuts_of, wins_of
from skerry.partitions.engine.pruning import prune
from skerry.partitions.engine.search import layout_of
from skerry.partitions.engine.thinning import Sampler, SearchSampler, SweepSampler
from skerry.partitions.engine.walks import Walks
from skerry.partitions.engine.weights import CutWeights
from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property
from skerry.runtime.limits import DAY, Budget, OutOfTimeError

R = TypeVar("R")

_QUICK = 20.0  # Seconds of work, under which no other method is looked for.
_SECONDS_BEFORE_A_DIAGRAM = 3.0
_SECONDS_BEFORE_GIVING_UP = 30.0
_SECONDS_FOR_SHAPES = 200.0  # As forecast, which is often several times too long.
_SECONDS_TO_REJECT = 3600.0
_ROUGH = 0.5
_MOST_CUTS_ADDED = 20_000_000  # Exactly, which takes some microseconds each.
_MOST_NEAR_TIES = 200_000
_RATES = (0.0, 0.4, 1.0)  # What a spare edge of the cut may be worth to a prefix, as a logarithm.
NONE_FOUND = (
    "no partition was found within the time limit, though there may be one; "
    "allow more time, or a larger tolerance"
)


class Compact(NamedTuple):
    """The best labels that were found, their cut, and a lower bound on the cut."""

    labels: Array
    cut: Fraction
    bound: Fraction


class Ensemble:
    """Labels are by the problem's own nodes. A `winner` is the same problem with a margin.

    The problem has the `weights` and `max_cut` as whole numbers. If those are rounded, it admits a
    little too much, and the partitions in doubt are checked one by one. The search for a narrow
    order of the nodes ends at the `deadline`.
    """

    def __init__(
        self,
        problem: PartitionProblem,
        weights: CutWeights,
        max_cut: Fraction | None = None,
        deadline: float = math.inf,
    ) -> None:
        self._problem = problem
        self._weights = weights
        self._max_cut = max_cut
        self._deadline = deadline
        self._has_loose_cap = weights.is_rounded and max_cut is not None
        self._diagram: PartitionDiagram | None = None
        self._listing: Listing | None = None
        self._walks: Walks | None = None
        self._rough_count: Fraction | None = None

    @cached_property
    def _narrow_order(self) -> list[int] | None:
        return sweep_order(self._problem.graph, self._deadline)

    @cached_property
    def _order(self) -> list[int]:
        graph = self._problem.graph
        return self._narrow_order or by_distance(graph, range(len(graph)))

    @cached_property
    def _ordered(self) -> PartitionProblem:
        return self._problem.in_order(self._order)

    def _by_node(self, labels: Array) -> Array:
        return labels[..., np.argsort(self._order)]

    def _search(self, budget: Budget) -> Listing | None:
        if self._listing is None and (layout := layout_of(self._ordered)):
            self._listing = Listing(self._ordered, layout, budget)
        return self._listing

    def _listing_seconds(self, budget: Budget) -> float:
        """Return about how long it takes to list all partitions, if they have a cap on the cut."""
        listing = None if self._problem.max_cut is None else self._search(budget)
        is_allowed = listing and (budget.force or listing.seconds < DAY * budget.pool.workers)
        return listing.seconds if listing and is_allowed else math.inf

    def _list_batches(self, budget: Budget) -> Iterator[Array]:
        assert self._listing is not None
        return map(self._within_cap, map(self._by_node, self._listing.batches(budget)))

    def _within_cap(self, labels: Array) -> Array:
        if self._max_cut is None or not self._has_loose_cap:
            return labels
        cuts = self._weights.exact_cuts(labels)
        return labels[[self._weights.is_within(cut, self._max_cut) for cut in cuts]]

    def _one_by_one(self, budget: Budget) -> Iterator[Array]:
        """Yield all partitions, by a diagram or by listing, whichever is quicker."""
        found = self._instead_of_listing(partial(self._build_diagram, budget), budget)
        if found is None:
            return self._list_batches(budget)
        if found.diagram.count > _MOST_CUTS_ADDED and not budget.force:
            raise TooLargeError(
                f"the edges' weights have over 13 digits together, so each of "
                f"{found.diagram.count:,} cuts must be added up alone; round the weights"
            )
        return map(self._within_cap, found.batches())

    def _instead_of_listing(self, job: Callable[[float], R], budget: Budget) -> R | None:
        """Run a job on a diagram, given its patience. Return `None` if listing is quicker."""
        seconds = self._listing_seconds(budget)
        if seconds == math.inf:
            return job(math.inf)
        if seconds > _QUICK:
            with suppress(TooLargeError):
                return job(seconds)
        return None

    def counts(
        self, score: int | None, winner: PartitionProblem | None, budget: Budget
    ) -> dict[Any, int]:
        """Return the counts by exact `CUT` or by `WINS`. With no score, the count is under 0."""
        problem = winner or self._problem
        is_in_doubt = self._has_loose_cap or (score == CUT and self._weights.is_rounded)
        counts: dict[int, int] | None
        if budget.checkpoint:
            counts = count_partitions(self._round_problem(problem, is_in_doubt), score, budget)
        elif is_in_doubt:
            return self._tally(self._one_by_one(budget), problem, score)
        else:
            job = partial(count_partitions, problem, score, budget)
            counts = self._instead_of_listing(job, budget)
        if counts is None:
            return self._tally(self._list_batches(budget), problem, score)
        unit = self._weights.unit if score == CUT else 1
        return {key * unit: count for key, count in counts.items()}

    def _round_problem(self, problem: PartitionProblem, is_in_doubt: bool) -> PartitionProblem:
        """Return the problem that a checkpoint stores, in which the rounded weights stand."""
        if is_in_doubt and self._weights.loses_a_weight:
            raise InputError(
                "a count with a checkpoint rounds the edges' weights to 13 digits of their total, "
                "which makes some of them 0; count without one, or lower the largest"
            )
        if self._max_cut is None or not self._has_loose_cap:
            return problem
        return problem.under(math.floor(self._max_cut / self._weights.unit))

    def _tally(
        self, batches: Iterator[Array], problem: PartitionProblem, score: int | None
    ) -> dict[Any, int]:
        edges = problem.edges()
        found: Counter[Any] = Counter()
        for labels in filter(len, batches):
            if score is None:
                found[0] += len(labels)
            elif score == WINS:
                found.update(wins_of(problem, labels).tolist())
            elif self._weights.is_rounded:
                found.update(self._weights.exact_cuts(labels))
            else:
                for cut, count in Counter(cuts_of(edges, labels).tolist()).items():
                    found[cut * self._weights.unit] += count
        return dict(sorted(found.items()))

    def _build_diagram(self, budget: Budget, patience: float = math.inf) -> PartitionDiagram:
        if self._diagram is None:
            self._diagram = partition_diagram(self._problem, CUT, budget, patience)
        return self._diagram

    def batches(self, budget: Budget) -> Iterator[Array]:
        """Yield all partitions. Under a cap the first come at once, however many there are."""
        if self._problem.max_cut is not None and self._search(budget):
            return self._list_batches(budget)
        return map(self._within_cap, self._build_diagram(budget).batches())

    def most_wins(self, winner: PartitionProblem, budget: Budget) -> Array | None:
        found = self._instead_of_listing(partial(partition_diagram, winner, WINS, budget), budget)
        best = found.best(1) if found else None
        if found and (best is None or len(self._within_cap(best[None]))):
            return best
        best = None
        most = -1
        for labels in filter(
            len, self._one_by_one(budget) if found else self._list_batches(budget)
        ):
            wins = wins_of(winner, labels)
            if wins.max() > most:
                most = wins.max()
                best = labels[wins.argmax()]
        return best

    def most_compact(self, budget: Budget) -> Compact | None:
        """Return the least cut, or `None` if there is no partition."""
        ceiling = self._weights.ceiling if self._max_cut is None else None
        if ceiling is not None:  # Huge weights blunt the bounds, and are seldom cut.
            lighter = self._weights.limit_to(ceiling)
            easier = Ensemble(
                self._problem._replace(weights=lighter.whole), lighter, None, self._deadline
            )
            if (found := easier._least_exact_cut(budget)) is None:
                return None
            if found.cut < ceiling or budget.seconds_left <= 0:
                return found._replace(cut=self._weights.exact_cut(found.labels))
        return self._least_exact_cut(budget)

    def _least_exact_cut(self, budget: Budget) -> Compact | None:
        """Search with the whole numbers. Then compare the partitions that rounding leaves tied."""
        if (found := self._least_whole_cut(budget)) is None:
            return None
        weights = self._weights
        bound = max((found.bound - weights.slack) * weights.unit, Fraction(0))
        best = Compact(found.labels, weights.exact_cut(found.labels), bound)
        if found.bound == found.cut and best.bound < best.cut:
            best = self._best_of_near_ties(best, budget)
        if len(self._within_cap(best.labels[None])):
            return best
        if best.bound < best.cut:
            raise TooLargeError(NONE_FOUND)
        return None

    def _best_of_near_ties(self, best: Compact, budget: Budget) -> Compact:
        near = Ensemble(
            self._problem._replace(max_cut=self._weights.cap(best.cut)),
            self._weights,
            None,
            self._deadline,
        )
        compared = 0
        with suppress(OutOfTimeError, TooLargeError):
            for labels in near._one_by_one(budget):
                cuts = self._weights.exact_cuts(labels)
                if (cut := min(cuts, default=best.cut)) < best.cut:
                    best = best._replace(labels=labels[cuts.index(cut)].copy(), cut=cut)
                compared += len(labels)
                if compared > _MOST_NEAR_TIES:
                    return best
            return best._replace(bound=best.cut)
        return best

    def _least_whole_cut(self, budget: Budget) -> Compact | None:
        """Return the least cut in the problem's whole numbers. With no deadline it is proven."""
        search = LeastCut(self._ordered, budget)
        has_deadline = budget.deadline < math.inf
        has_tried_diagram = budget.seconds_left < _QUICK
        for _ in search.steps():
            if search.seconds > _SECONDS_BEFORE_A_DIAGRAM and not has_tried_diagram:
                has_tried_diagram = True
                with suppress(TooLargeError, OutOfTimeError):
                    return self._compact_from(
                        self._build_diagram(budget, min(_QUICK, budget.seconds_left / 4))
                    )
            is_hopeless = search.seconds > _SECONDS_BEFORE_GIVING_UP or not search.can_prove
            if is_hopeless and not has_deadline and not (budget.force and search.can_prove):
                remedy = f"{Option('time_limit')} gives the best that is found, with a bound"
                return self._compact_from(self._build_diagram(replace(budget, remedy=remedy)))
        if search.labels is not None:
            return Compact(
                self._by_node(search.labels), Fraction(search.cut), Fraction(search.bound)
            )
        if search.is_proven:
            return None
        raise TooLargeError(NONE_FOUND)

    def _compact_from(self, diagram: PartitionDiagram) -> Compact | None:
        if (labels := diagram.best(-1)) is None:
            return None
        cut = Fraction(int(cuts_of(self._problem.edges(), labels[None])[0]))
        return Compact(labels, cut, cut)

    def sample(self, count: int, generator: random.Random, budget: Budget) -> Array | None:
        """Return exactly uniform partitions, or `None` if there are none."""
        labels = self._sample_loosely(count, generator, budget)
        if labels is None or len(self._within_cap(labels)) == count:
            return labels
        return self._sample_by_rank(count, generator, partial(self._one_by_one, budget))

    def _sample_loosely(self, count: int, generator: random.Random, budget: Budget) -> Array | None:
        listed = partial(self._list_batches, budget)
        listing_seconds = self._listing_seconds(budget)
        if listing_seconds <= _QUICK:
            return self._sample_by_rank(count, generator, listed)
        if self._rough_count is None:
            with suppress(TooLargeError):
                return self._sample_from(self._build_diagram(budget, _QUICK), count, generator)
        rejection_seconds = self._rejection_seconds(count, budget)
        if rejection_seconds > _SECONDS_TO_REJECT or listing_seconds < rejection_seconds:
            patience = min(listing_seconds, rejection_seconds)
            try:
                return self._sample_from(self._build_diagram(budget, patience), count, generator)
            except TooLargeError:
                if patience == math.inf:
                    raise
        if listing_seconds < rejection_seconds:
            return self._sample_by_rank(count, generator, listed)
        assert self._walks is not None
        assert self._rough_count is not None
        return self._by_node(self._walks.sample(count, self._rough_count, generator, budget))

    def _sample_from(
        self, found: PartitionDiagram, count: int, generator: random.Random
    ) -> Array | None:
        if not found.diagram.count:
            return None
        return found.labels_of(found.diagram.sample(count, generator))

    def _sample_by_rank(
        self, count: int, generator: random.Random, batches: Callable[[], Iterator[Array]]
    ) -> Array | None:
        if not (total := sum(map(len, batches()))):
            return None
        ranks = np.array([generator.randrange(total) for _ in range(count)], np.int64)
        drawn = np.empty((count, len(self._order)), np.int64)
        for labels in batches():
            is_here = (ranks >= 0) & (ranks < len(labels))
            drawn[is_here] = labels[ranks[is_here]]
            ranks -= len(labels)
        return drawn

    def _rejection_seconds(self, count: int, budget: Budget) -> float:
        if (walks := self._shape_walks(budget)) is None:
            return math.inf
        if self._rough_count is None:
            with suppress(TooLargeError):
                samplers = [self._guide(walks)]
                self._rough_count = estimate(samplers, _ROUGH, random.Random(0), budget).value
        seconds = walks.seconds_for(count, self._rough_count) if self._rough_count else math.inf
        return seconds if budget.force or seconds < DAY * budget.pool.workers else math.inf

    def _shape_walks(self, budget: Budget) -> Walks | None:
        """Return the diagram that ignores the sums, unless it is too large or has no path."""
        if self._walks is None and self._narrow_order:
            graph, parts, rule, weights, _ = self._ordered
            seconds = min(_SECONDS_FOR_SHAPES, 2 * budget.seconds_left)
            with suppress(OverLimitError, TooLargeError):
                forecast = Forecast(budget, seconds, budget.memory)
                builder = SumBuilder(graph, parts, rule, CUT, forecast, weights=weights)
                if builder.steps:
                    prune(builder, budget)
                if builder.steps:
                    self._walks = Walks(self._ordered, builder)
        return self._walks

    def _guide(self, walks: Walks) -> Sampler:
        if self._problem.max_cut is None:
            return SweepSampler(walks.builder, walks.guess)
        return SweepSampler(CappedBuilder(walks.builder, self._problem.max_cut), walks.guess)

    def estimate(self, error: float, generator: random.Random, budget: Budget) -> Interval:
        try:
            if self._listing_seconds(budget) < min(_QUICK, budget.seconds_left) / 4:
                return Interval(Fraction(sum(map(len, self._list_batches(budget)))), 0)
            samplers = self._samplers(budget)
        except OutOfTimeError:
            raise TooLargeError("the time ran out before an estimate; allow more") from None
        if not samplers:
            raise TooLargeError(f"the map is too wide for an estimate; {budget.remedy}")
        interval = estimate(samplers, error, generator, budget)
        refuse_if_doubtful(interval, budget)
        return interval

    def _samplers(self, budget: Budget) -> list[Sampler]:
        max_cut = self._problem.max_cut
        order = self._order
        budget.check_time()
        if self._narrow_order and (found := piece_order(self._problem, order)):
            builder = PieceBuilder(self._problem.in_order(found.order), found.images)
            return [SweepSampler(builder, lambda _, keys: np.ones(len(keys)))]
        samplers = []
        if walks := self._shape_walks(budget):
            samplers.append(self._guide(walks))
        if (max_cut is not None or not walks) and (listing := self._search(budget)):
            rates = _RATES[:1] if max_cut is None else _RATES
            samplers += [
                SearchSampler(listing.space, listing.cap, x / listing.mean_weight) for x in rates
            ]
        return samplers
