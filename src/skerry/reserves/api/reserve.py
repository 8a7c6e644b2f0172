"""`Reserve`, and its `Alternatives`."""

import math
import os
from typing import TYPE_CHECKING, Any

import numpy as np

from skerry.errors import InputError
from skerry.formatting import align_table, counted, in_figures, optimality
from skerry.model.tables import records_of
from skerry.reserves.engine.alternatives import other_reserves
from skerry.reserves.engine.problem import Problem
from skerry.reserves.engine.relaxation import Prices, no_prices
from skerry.reserves.read.units import Units
from skerry.reserves.write.frequency import (
    Frequency,
    draw_frequency,
    frequency_table,
    save_frequency,
)
from skerry.reserves.write.reserve import Design, draw_reserve, save_reserve, save_targets
from skerry.results.plots import new_axes
from skerry.results.result import Result
from skerry.runtime.arrays import Array
from skerry.runtime.threads import Progress
from skerry.sources.checks import as_float, share_of, whole_number, worker_pool
from skerry.sources.search import deadline_after, search_effort

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FEATURES_LISTED = 30


class Reserve(Result):
    """Planning units, as `design_reserve` and `score_reserve` return them.

    Attributes:
        units: The cells as `(row, col)`, or the units' own ids.
        cost: The sum of their costs.
        boundary: The length of their outline, with the map's own edge times the edge factor.
        shortfall: The sum over the features of the share of each target that is not met.
        objective: The cost, or under a budget the shortfall, plus the boundary times its penalty.
        bound: A lower bound on the objective, or `None` for a plan that was only scored.
        proven: Whether the objective is the least possible. Then `bound` equals it.
        piece_count: How many connected pieces the units make.
        targets: A record for each feature: `name`, `total`, `target` and `held`. Under a
            budget, and for a plan, also `shortfall`.

    >>> reserve = skerry.design_reserve([[1, 5, 2]], {"owl": [[3, 0, 3]]}, "100%", pieces=1)
    >>> reserve.units, reserve.cost, reserve.boundary, reserve.proven
    (((0, 0), (0, 1), (0, 2)), 8.0, 8.0, True)
    """

    def __init__(
        self,
        units: Units,
        problem: Problem,
        chosen: Array,
        bound: float | None,
        prices: Prices | None = None,
    ) -> None:
        self._prices = prices
        pieces, self.piece_count = problem.graph.components(chosen)
        self._design = Design(units, problem, pieces)
        self.units = tuple(units.ids[unit] for unit in np.flatnonzero(chosen).tolist())
        self.cost = math.fsum(problem.costs[chosen])
        self.boundary = problem.boundaries.length_around(chosen)
        self.objective = problem.objective(chosen)
        self.shortfall = problem.shortfall(chosen)
        self.bound = None if bound is None else float(bound)
        self.proven = self.bound == self.objective
        features = problem.features
        columns = {
            "name": np.array([feature.name for feature in features], str),
            "total": np.array([feature.total for feature in features], float),
            "target": np.array(problem.targets, float),
            "held": np.array([feature.held(chosen) for feature in features], float),
        }
        if bound is None or problem.budget is not None:
            pairs = zip(features, problem.targets, strict=True)
            columns["shortfall"] = np.array([x.shortfall(y, chosen) for x, y in pairs], float)
        self.targets = records_of(columns)

    def alternatives(
        self,
        count: int,
        gap: float | str = 0.05,
        *,
        time_limit: float | None = 60,
        seed: int | None = 0,
        workers: int | None = None,
        progress: Progress | None = None,
    ) -> "Alternatives":
        """Find up to `count` different reserves, this one included, as unlike as it can.

        Each keeps to the same rules, and has an objective within the share `gap` of this one's.
        With `time_limit=None`, it stops when it has long found nothing new.
        """
        units, problem, pieces = self._design
        effort = search_effort(
            deadline_after(time_limit), worker_pool(workers, progress), seed, None, False
        )
        count = whole_number(count, "count", 1)
        gap = as_float(share_of(gap, "gap"))
        if self.bound is None:
            raise InputError(
                "a plan that was only scored has no alternatives; design a reserve first"
            )
        prices = self._prices or no_prices(problem)
        most = self.objective * (1 + gap)
        masks, are_all = other_reserves(problem, pieces > 0, prices, count, most, effort)
        reserves = [self, *(Reserve(units, problem, x, self.bound, prices) for x in masks[1:])]
        frequency = Frequency(units, problem, np.sum(masks, axis=0), len(masks))
        return Alternatives(reserves, frequency, gap, are_all)

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write all units (`.csv`, `.tif`, `.npy`), the chosen (`.gpkg`), a `.png` or an `.svg`."""
        save_reserve(self._design, self._title(), os.fspath(path), overwrite)

    def save_targets(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write `targets` as a `.csv`."""
        save_targets(self.targets, os.fspath(path), overwrite)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw it on Matplotlib axes, or on new ones, and return them."""
        axes = ax or new_axes()
        draw_reserve(axes, self._design, self._title())
        return axes

    def _facts(self) -> dict[str, Any]:
        names = (
            "cost",
            "boundary",
            "shortfall",
            "objective",
            "bound",
            "proven",
            "piece_count",
            "targets",
            "units",
        )
        return {name: getattr(self, name) for name in names}

    def _title(self, joint: str = "\n") -> str:
        facts = (
            f"{counted(len(self.units), 'unit')} in {counted(self.piece_count, 'piece')}, "
            f"cost {in_figures(self.cost)}, boundary {in_figures(self.boundary)}"
        )
        problem = self._design.problem
        standing = []
        if "shortfall" in self.targets.dtype.names:
            met = np.count_nonzero(self.targets["shortfall"] == 0)
            standing.append(f"{met:,} of {counted(len(self.targets), 'target')} met")
            standing.append(f"shortfall {in_figures(self.shortfall)}")
        if problem.penalty:
            standing.append(f"objective {in_figures(self.objective)}")
        if self.bound is not None:
            standing.append(optimality(self.objective, self.bound))
        return facts + joint + ", ".join(standing)

    def __str__(self) -> str:
        table: Array = self.targets
        lines = []
        if len(table) > _FEATURES_LISTED:
            spare = np.where(table["target"] > 0, table["held"], np.inf) / table["target"].clip(
                1e-300
            )
            table = table[np.argsort(spare, kind="stable")[:10]]
            lines.append(f"{len(self.targets):,} features; the 10 with least to spare:")
        rows = [(name, *map(in_figures, numbers)) for name, *numbers in table.tolist()]
        lines.append(align_table([("feature", *self.targets.dtype.names[1:]), *rows]))
        return "\n".join([*lines, self._title()])

    def __repr__(self) -> str:
        return f"<Reserve: {self._title(', ')}>"


class Alternatives(Result):
    """Different good reserves, as `Reserve.alternatives` returns them.

    Attributes:
        reserves: Each a `Reserve`. The first is the one that they are alternatives to.
        frequency: The share of them that hold each unit: a map with NaN for no unit, or a dict by
            id. It is no probability, since they are not a random sample of all good reserves.
        complete: Whether it is proven that there are no others within the gap.

    >>> reserve = skerry.design_reserve([[4, 4, 9]], [[[1, 1, 1]]], 1)
    >>> reserve.alternatives(5).frequency.tolist()
    [[0.5, 0.5, 0.0]]
    """

    def __init__(
        self, reserves: list[Reserve], frequency: Frequency, gap: float, complete: bool
    ) -> None:
        self.reserves = reserves
        self.complete = complete
        self._frequency = frequency
        self._gap = gap
        self.frequency = frequency.by_unit()

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write each unit's frequency: `.csv`, `.tif`, `.npy`, `.gpkg`, `.png` or `.svg`."""
        save_frequency(self._frequency, self._title(), os.fspath(path), overwrite)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the frequencies on Matplotlib axes, or on new ones, and return them."""
        axes = ax or new_axes()
        draw_frequency(axes, self._frequency, self._title())
        return axes

    def _facts(self) -> dict[str, Any]:
        names = "objective", "cost", "boundary", "shortfall", "piece_count", "units"
        return self.reserves[0].to_dict() | {
            "alternatives": [{name: getattr(x, name) for name in names} for x in self.reserves],
            "complete": self.complete,
            "frequency": frequency_table(self._frequency),
        }

    def _title(self) -> str:
        objectives = [each.objective for each in self.reserves]
        return (
            f"{counted(len(objectives), 'reserve')} within {100 * self._gap:g}%, with objectives "
            f"from {in_figures(min(objectives))} to {in_figures(max(objectives))}"
        )

    def __str__(self) -> str:
        counts = self._frequency.counts
        total = len(self.reserves)
        lines = [str(self.reserves[0]), self._title() + ("; there are no others" * self.complete)]
        always = int(np.count_nonzero(counts == total))
        lines.append(f"{always:,} of the {np.count_nonzero(counts):,} units in any are in all.")
        lines.append("A unit's frequency among these reserves is not a probability.")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<Alternatives: {self._title()}>"
