"""`Partitions`: the ways to divide a whole map into connected parts."""

import math
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, Literal, NoReturn

import numpy as np

from skerry.choices.api import Choices
from skerry.choices.best import BestPartition, Partition
from skerry.choices.conditions import (
    Condition,
    Conditions,
    cells_of_source,
    check_rounding,
    checked_budget,
    checked_folder,
    count_budget,
    question_budget,
    size_range,
    with_amounts,
)
from skerry.choices.counts import Counts, Question
from skerry.choices.places import Places, sums_by_part
from skerry.choices.records import ReComPartition
from skerry.errors import InputError, TooLargeError
from skerry.formatting import counted
from skerry.frontier.sums import CUT, WINS
from skerry.io.text.write import write_table
from skerry.options import Option
from skerry.partitions.api.estimate import Estimate
from skerry.partitions.api.score import Comparison, Score, score_of
from skerry.partitions.engine.ensemble import Ensemble
from skerry.partitions.engine.estimate import Interval
from skerry.partitions.engine.measures import measures_of
from skerry.partitions.engine.most_wins import many_wins
from skerry.partitions.engine.problem import (
    is_plainly_impossible,
    meets_rule,
    too_heavy_node,
)
from skerry.partitions.engine.recom import FEWEST_COMPARED, ReCom, checked_agreement
from skerry.partitions.read.assignments import Assignment, assignment_of
from skerry.partitions.read.islands import without_nearest
from skerry.partitions.read.problem import Districting
from skerry.results.files import saving
from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property
from skerry.runtime.limits import Budget
from skerry.runtime.threads import Progress
from skerry.sources.checks import positive_number, share_of, whole_number
from skerry.sources.file import with_options
from skerry.sources.graph_cells import GraphOptions
from skerry.sources.search import checked_seed, deadline_after, sampling_generator

_BYTES_A_CELL_SAMPLED = 50
_MOST_COMPARED = 500_000
_SAMPLES_COMPARED = 1000
_SHARE_FOR_ORDERING = 0.3  # Of a time limit.
_SMALLER_JOB = (
    f"{Option('max_cut')} keeps to the compact ones; fewer cells, a narrower map or fewer parts "
    f"may make it feasible; {Option('recom')} samples a map of any size, though not uniformly"
)
_REMEDY = f"{Option('estimate')} gives about how many there are, and {_SMALLER_JOB}"


class Partitions(Choices):
    """The ways to put every usable cell in one of so many connected groups.

    Parts have no names. A partition is a tuple of groups, in the order of their first cells.

    Args:
        source: A map, a graph or polygons, as for `Groups`.
        parts: How many groups.
        size: Each part's number of cells, or an inclusive (low, high).
        balance: The amount that `tolerance` applies to. By default, the number of cells.
        tolerance: Each part's balance is within `(1 ± tolerance) * total / parts`, inclusive.
        at_least: `{class or amount: number}`, for each part.
        at_most: `{class or amount: number}`, for each part.
        max_cut: Only partitions whose cut is at most this: the compact ones.
        edge_weight: An edge attribute, or `"length"` for the sides that polygons or cells share.
            The cut is then its sum over the neighbours in different parts, and not their number.
        unit: Measure shared sides in `"cells"`, or in the `"map"`'s plane, and not on the ground.
        join: More pairs of neighbours, or `"nearest"` to tie each island that is too small to be a
            part to its nearest unit. The attribute `ties` then lists those pairs.
        force: Run although the forecast is over a day, or over the memory limit, which still holds.

    The other options are those of `Groups`. An exact count takes time exponential in the map's
    shorter side, and raises `TooLargeError` within seconds if it is forecast to take too much.
    `best`, `estimate` and a tight `max_cut` reach much farther.

    >>> halves = skerry.Partitions(["ab", "cd"], 2, tolerance=0)
    >>> halves.count()
    2
    >>> halves.best().cut
    2
    """

    def __init__(
        self,
        source: object,
        parts: int,
        *,
        size: int | tuple[int, int] | None = None,
        balance: object = None,
        tolerance: object = None,
        max_cut: float | None = None,
        edge_weight: str | None = None,
        at_least: Mapping[Any, Any] | None = None,
        at_most: Mapping[Any, Any] | None = None,
        amounts: Mapping[Any, Any] | None = None,
        exclude: object = None,
        adjacency: int | None = None,
        attribute: object = None,
        name_by: str | None = None,
        graph: bool | None = None,
        snap: float | str | None = None,
        join: Iterable[Any] | Literal["nearest"] | None = None,
        crs: object = None,
        unit: Literal["cells", "map"] | None = None,
        encoding: str | None = None,
        unscale: bool = True,
        memory: int | str | None = None,
        force: bool = False,
        workers: int | None = None,
        progress: Progress | None = None,
        checkpoint: str | os.PathLike[str] | None = None,
    ) -> None:
        parts = whole_number(parts, "parts", 1)
        sizes = size_range(size)
        self._budget = checked_budget(memory, force, workers, progress)
        self._checkpoint = checked_folder(checkpoint)
        source = with_options(source, graph=graph, encoding=encoding)
        pairs, joins_nearest = without_nearest(join)
        options = GraphOptions(adjacency, attribute, snap, pairs, name_by, crs, unit)
        cells, amounts = with_amounts(cells_of_source(source, options, unscale), amounts)
        self._names = Conditions(cells, attribute, amounts, exclude, None, unscale)
        self._places = Places(cells, "partition", self._names.amounts_in_use)
        self._rule = Districting(self._names, parts, sizes)
        self._rule.add_bounds(at_least, at_most)
        self._rule.add_balance(balance, tolerance)
        if joins_nearest:
            self._rule.tie_islands()
        self.ties = self._rule.ties
        self._rule.add_cut(edge_weight, max_cut)
        self._rule.warn_if_impossible()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_ensemble"}

    def _ensemble_of(self, loose: bool, deadline: float = math.inf) -> Ensemble | None:
        """Return `None` if there is plainly no partition."""
        if self._rule.parts > len(self._rule.nodes):
            return None
        problem = self._rule.problem(loose=loose)
        if too_heavy_node(problem.rule) is not None or is_plainly_impossible(problem):
            return None
        return Ensemble(problem, self._rule.engine_weights, self._rule.max_cut, deadline)

    @cached_property
    def _ensemble(self) -> Ensemble | None:
        """It keeps what one question has built, for the next."""
        return self._ensemble_of(loose=True)

    def _ensemble_for(self, budget: Budget) -> Ensemble | None:
        """What is built in a hurry is not kept, so that later questions do not depend on it."""
        if budget.deadline == math.inf:
            return self._ensemble
        spared = (1 - _SHARE_FOR_ORDERING) * budget.seconds_left
        return self._ensemble_of(loose=True, deadline=budget.deadline - spared)

    @contextmanager
    def _asking(self, time_limit: float | None = None, remedy: str = _REMEDY) -> Iterator[Budget]:
        try:
            yield question_budget(
                replace(self._budget, deadline=deadline_after(time_limit)), remedy
            )
        except MemoryError as error:
            raise TooLargeError(f"the job ran out of memory; {remedy}") from error

    def _counts_in(
        self, score: int | None, winner: Condition | None, loose: bool, is_asked: bool
    ) -> dict[Any, int]:
        ensemble = self._ensemble if loose else self._ensemble_of(loose=False)
        if ensemble is None:
            return {}
        with self._asking() as budget:
            if is_asked:
                budget = count_budget(budget, self._checkpoint, loose)
            return ensemble.counts(score, winner and self._rule.problem(winner, loose), budget)

    def _counts(
        self, score: int | None, winner: Condition | None = None, is_asked: bool = True
    ) -> dict[Any, int]:
        """Only a count that the user asked for has the checkpoint."""
        counts = self._counts_in(score, winner, True, is_asked)
        if self._rule.is_rounded(winner):
            check_rounding(counts, self._counts_in(score, winner, False, is_asked))
        if not counts:
            self._rule.warn_if_in_pieces()
        return counts

    def _check_rounding(self, winner: Condition | None = None) -> None:
        """See that no partition depends on which way long amounts are rounded."""
        if self._rule.is_rounded(winner):
            self._counts(None if winner is None else WINS, winner, is_asked=False)

    def _partitions(self, labels: Array) -> Iterator[Partition]:
        cells = self._rule.cells.cells_of(self._rule.nodes.tolist())
        for row in labels.tolist():
            groups: dict[int, list[Any]] = {}
            for cell, part in zip(cells, row, strict=True):
                groups.setdefault(part, []).append(cell)
            yield tuple(map(tuple, groups.values()))

    def count(self) -> int:
        """Return the exact number of partitions, however large."""
        self._known_count = sum(self._counts(None).values())
        return self._known_count

    def count_by_wins(self, winner: object) -> Counts:
        """Return `{parts won: partitions}`, with no zeros.

        `winner` is a class, which wins a part with more than half of its cells, or two amounts, of
        which the first wins with the greater sum.
        """
        counts = self._counts(WINS, self._names.majority(winner, "count_by_wins"))
        return self._by_wins(counts, winner)

    def _by_wins(self, counts: Mapping[int, int], winner: object) -> Counts:
        return Counts(counts, Question("by_wins", f"parts won by {self._name_of(winner)}"))

    def _name_of(self, winner: object) -> str:
        winner = self._names.winner(winner)
        return str(winner[0] if isinstance(winner, tuple | list) else winner)

    def count_by_cut(self) -> Counts:
        """Return `{cut: partitions}`, with no zeros."""
        counts: Counter[Any] = Counter()
        for cut, count in self._counts(CUT).items():
            counts[self._rule.weights.shown(cut)] += count
        return Counts(counts, Question("by_cut", "cut"))

    def estimate(
        self, error: float | str = 0.05, seed: int | None = None, time_limit: float | None = None
    ) -> Estimate:
        """Return about how many partitions there are, with a 95% interval.

        It runs until the interval's half-width is at most `error`, as a share of the value, or for
        `time_limit` seconds. With no time limit, a seed repeats the result within a release.
        """
        error = positive_number(share_of(error, "error"), "error")
        generator = sampling_generator(seed)
        with self._asking(time_limit, _SMALLER_JOB) as budget:
            interval = Interval(Fraction(0), 0)
            if ensemble := self._ensemble_for(budget):
                interval = ensemble.estimate(error, generator, budget)
        if not interval.value:
            self._rule.warn_if_in_pieces()
        if not interval.runs:
            self._check_rounding()
        return Estimate(interval)

    def _batches(self) -> Iterator[Array]:
        self._check_rounding()
        is_empty = True
        if self._ensemble:
            with self._asking() as budget:
                for labels in self._ensemble.batches(budget):
                    is_empty &= not len(labels)
                    yield labels
        if is_empty:
            self._rule.warn_if_in_pieces()

    def __iter__(self) -> Iterator[Partition]:
        """Yield every partition lazily. With no `max_cut`, a diagram of all is built first."""
        for labels in self._batches():
            yield from self._partitions(labels)

    def _sample(self, n: int, seed: int | None) -> Array:
        n = min(whole_number(n, "the number of samples", 0), sys.maxsize)
        generator = sampling_generator(seed)
        needed = n * (len(self._rule.nodes) + 2 * self._rule.parts + 4) * _BYTES_A_CELL_SAMPLED
        question_budget(self._budget, "or fewer samples").check(needed)
        self._check_rounding()
        with self._asking() as budget:
            labels = self._ensemble.sample(n, generator, budget) if self._ensemble else None
        if labels is None:
            self._refuse_to_sample()
        return labels

    def _refuse_to_sample(self) -> NoReturn:
        if obstacle := self._rule.island_obstacle():
            raise InputError(f"there is no partition to sample, since {obstacle}")
        self._rule.warn_if_in_pieces()
        raise InputError("no partition meets the rule, so there is none to sample")

    def check_islands(self) -> None:
        """Raise an `InputError` if an island of a graph or polygons is too small to be a part."""
        if obstacle := self._rule.island_obstacle():
            raise InputError(f"there is no partition, since {obstacle}")

    def sample(self, n: int = 1, seed: int | None = None) -> list[Partition]:
        """Return `n` partitions, exactly uniformly and with replacement.

        The first call builds a diagram of the partitions, and later ones use that. A seed repeats
        the result within a release. With no partition, it is an `InputError`.
        """
        return list(self._partitions(self._sample(n, seed)))

    def recom(
        self, n: int = 1, every: int = 100, start: object = None, seed: int | None = None
    ) -> list[Partition]:
        """Return `n` partitions from the Markov chain ReCom, which is not uniform.

        It favours compact parts, and suits thousands of units. Several chains keep each `every`-th
        step. They begin at the plan `start`, or else each at its own, with a burn-in. A seed
        repeats the result within a release. Each partition has `ensemble == "recom"`.
        """
        needed = whole_number(n, "the number of samples", 0) * len(self._rule.nodes) * 8
        question_budget(self._budget, "fewer samples, or iter_recom").check(needed)
        return list(self.iter_recom(n, every, start, seed))

    def iter_recom(
        self, n: int = 1, every: int = 100, start: object = None, seed: int | None = None
    ) -> Iterator[Partition]:
        """Yield what `recom` returns, and keep none of it."""
        _, batches = self._chains(n, every, start, seed)
        return (ReComPartition(each) for labels in batches for each in self._partitions(labels))

    def _chains(
        self, n: int, every: int, start: object, seed: int | None
    ) -> tuple[int, Iterator[Array]]:
        """Return how many chains take turns, and their partitions' labels."""
        n = whole_number(n, "the number of samples", 0)
        every = whole_number(every, "every", 1)
        if self._ensemble is None:
            self._refuse_to_sample()
        labels = None
        if start is not None:
            given = self._assignment(start)
            labels = self._rule.labels_of(given)
            unplaced = "it leaves a unit in no part" if labels.min() < 0 else None
            if fault := next(self._rule.problems_of(given), unplaced):
                raise InputError(f"{Option('start')} must meet the rule, but {fault}")
        chains = ReCom(self._rule.strict_problem(), n, every)
        budget = question_budget(self._budget, "or fewer parts")
        return chains.chain_count, chains.batches(labels, checked_seed(seed), budget)

    def _assignment(self, plan: object) -> Assignment:
        parts = plan.parts if isinstance(plan, BestPartition) else plan
        return assignment_of(self._rule.cells, parts)

    def most_compact(self) -> Partition | None:
        """Return a partition that is proven to have the least cut, or `None` if there is none."""
        best = self.best()
        return None if best is None else best.parts

    def most_wins(self, winner: object) -> Partition | None:
        """Return a partition with the most parts won, or `None`. See `count_by_wins`."""
        best = self._most_wins(winner)
        return None if best is None else best.parts

    def best(
        self, time_limit: float | None = None, *, most_wins: object = None, seed: int | None = 0
    ) -> BestPartition | None:
        """Return the most compact partition with its cut, or `None` if there is no partition.

        With no `time_limit` it is proven, or it is a `TooLargeError`. With one, in seconds, it is
        the best found, with a bound. If none was found though there may be one, that is a
        `TooLargeError` too. With `most_wins`, a winner as for `count_by_wins`, it wins the most
        parts. `seed` is the source of the search's random choices.
        """
        if most_wins is not None and time_limit is not None:
            return self._many_wins(most_wins, time_limit, checked_seed(seed))
        if most_wins is not None:
            return self._most_wins(most_wins)
        with self._asking(time_limit) as budget:
            budget = replace(budget, seed=checked_seed(seed))
            ensemble = self._ensemble_for(budget)
            found = ensemble.most_compact(budget) if ensemble else None
        if found is None:
            self._rule.warn_if_in_pieces()
            return None
        if self._rule.is_rounded():
            check_rounding(meets_rule(self._rule.problem(loose=False), found.labels[None])[0], True)
        (parts,) = self._partitions(found.labels[None])
        shown = self._rule.weights.shown
        return BestPartition(parts, shown(found.cut), shown(found.bound), None, self._places)

    def _most_wins(self, winner: object) -> BestPartition | None:
        margin = self._names.majority(winner, "most_wins")
        self._check_rounding(margin)
        remedy = f"{Option('time_limit')} gives the most wins that are found, with a bound"
        with self._asking(remedy=remedy) as budget:
            labels = (
                self._ensemble.most_wins(self._rule.problem(margin), budget)
                if self._ensemble
                else None
            )
        if labels is None:
            self._rule.warn_if_in_pieces()
            return None
        return self._winning(margin, labels, 0)

    def _many_wins(self, winner: object, time_limit: float, seed: int) -> BestPartition | None:
        margin = self._names.majority(winner, "most_wins")
        with self._asking(time_limit) as budget:
            budget = replace(budget, seed=seed)
            ensemble = self._ensemble_for(budget)
            problems = self._rule.problem(margin), self._rule.strict_problem(margin)
            found = many_wins(ensemble, *problems, budget) if ensemble else None
        if found is None:
            self._rule.warn_if_in_pieces()
            return None
        return self._winning(margin, *found)

    def _winning(self, margin: Condition, labels: Array, bound: int) -> BestPartition:
        (parts,) = self._partitions(labels[None])
        cut = self._rule.cut_of(labels)
        wins = _wins(margin, self._places.labels(parts))
        return BestPartition(parts, cut, bound if bound > wins else None, wins, self._places)

    def score(
        self,
        plan: object,
        by_wins: object = None,
        *,
        samples: int | None = None,
        seed: int | None = None,
        recom: bool = False,
        every: int = 100,
        start: object = None,
        splits_by: object = None,
    ) -> Score:
        """Say whether a given partition meets the rule and if not why, and give its measures.

        Args:
            plan: A partition, a dict by node, an attribute's name, or a CSV of node and part. For a
                grid it may also be a map of the parts.
            by_wins: A winner as for `count_by_wins`, to compare the plan with the rule's
                partitions.
            samples: Compare with so many uniform samples, and not exactly with all.
            recom: Draw the samples, by default 1,000, as `recom` does with `every` and `start`.
                If its chains plainly disagree, that is a `TooLargeError`.
            splits_by: An attribute such as the county, or for a grid a map of regions.
        """
        if by_wins is None and samples is not None and not recom:
            raise InputError(
                f"{Option('samples')} is for comparing wins; give {Option('by_wins')} too"
            )
        if start is not None and not recom:
            raise InputError(f"{Option('start')} has no meaning without {Option('recom', True)}")
        votes = None if by_wins is None else self._rule.votes_of(by_wins)
        given = self._assignment(plan)
        score = score_of(self._rule, self._places, given, votes, splits_by)
        if votes is None and not recom:
            return score
        edges = self._rule.problem().edges()
        measure = partial(measures_of, edges=edges, votes=votes)
        counts = r_hat = None
        if recom:
            samples = _SAMPLES_COMPARED if samples is None else samples
            whole_number(samples, "samples", FEWEST_COMPARED)
            chains, batches = self._chains(samples, every, start, seed)
            others = measure(batches, self._rule.parts)
            r_hat = checked_agreement(others.as_rows(), chains)
        elif samples is not None:
            labels = self._sample(whole_number(samples, "samples", 1), seed)
            others = measure([labels], self._rule.parts)
        else:
            counts = self._exact_wins(by_wins)
            others = measure([], self._rule.parts)
            with suppress(TooLargeError):  # The counts stand without the other charts.
                others = measure(self._all_or_some(counts, seed), self._rule.parts)
        if votes and counts is None:
            counts = self._by_wins(Counter(np.sort(others.wins).tolist()), by_wins)
        comparison = Comparison(
            self._name_of(by_wins) if votes else None,
            measure([self._rule.labels_of(given)[None]], len(given.names)),
            others,
            float(self._rule.engine_weights.unit),
        )
        ensemble = "recom" if recom else "all" if samples is None else "uniform"
        return replace(
            score,
            by_wins=counts,
            samples=samples,
            ensemble=ensemble,
            r_hat=r_hat,
            _comparison=comparison,
        )

    def _exact_wins(self, winner: object) -> Counts:
        try:
            return self.count_by_wins(winner)
        except TooLargeError as error:
            raise TooLargeError(f"{error.marked}; or compare with {Option('samples')}") from error

    def _all_or_some(self, counts: Counts, seed: int | None) -> Iterable[Array]:
        if sum(counts.values()) > _MOST_COMPARED:
            return [self._sample(_SAMPLES_COMPARED, seed or 0)]
        return self._batches() if counts else []

    def assignments(self, found: object) -> Array:
        """Return the part of each node in each of some partitions, from 1, by partition and node.

        A grid's nodes are its cells in reading order, with 0 for those that are excluded.
        """
        rows = [self._places.labels(choice.parts).ravel() for choice in self._choices_of(found)]
        return np.array(rows, np.int32).reshape(len(rows), self._rule.cells.classes.values.size)

    def save_assignments(
        self,
        found: object,
        path: str | os.PathLike[str],
        key: str | None = None,
        overwrite: bool = False,
    ) -> None:
        """Write a `.csv` with a row for each node and a column for each partition.

        `key` is the attribute that names the rows, such as a census id.
        """
        with saving(path, (".csv",), overwrite) as (draft, _):
            header, keys = self._places.keys(key)
            columns = self.assignments(found)
            header += [f"plan_{number}" for number in range(1, len(columns) + 1)]
            cells = self._rule.flat_cells.tolist()
            rows = ([*keys[cell], *columns[:, cell].tolist()] for cell in cells)
            write_table(draft, header, rows)

    def __repr__(self) -> str:
        cells = counted(len(self._rule.nodes), "cell")
        return f"<Partitions of {cells} into {counted(self._rule.parts, 'part')}>"


def _wins(margin: Condition, labels: Array) -> int:
    return sum(int(total > 0) for total in sums_by_part(margin.values, labels))
