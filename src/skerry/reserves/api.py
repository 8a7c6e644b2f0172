"""`design_reserve` and `Reserve`."""

import math
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from skerry.errors import InputError, TooLargeError
from skerry.formatting import align_table, counted, in_figures, optimality
from skerry.model.tables import records_of
from skerry.options import Option
from skerry.reserves.engine.obstacles import narrow_problem
from skerry.reserves.engine.problem import Problem
from skerry.reserves.engine.search import best_reserve
from skerry.reserves.read.problem import ReserveOptions, reserve_problem
from skerry.reserves.read.units import Units
from skerry.reserves.write import Design, draw_reserve, save_reserve, save_targets
from skerry.results.plots import new_axes
from skerry.results.result import Result
from skerry.runtime.arrays import Array
from skerry.runtime.threads import Progress
from skerry.sources.checks import as_float, share_of, worker_pool
from skerry.sources.search import (
    deadline_after,
    refuse_unproven,
    search_effort,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FEATURES_LISTED = 30


class Reserve(Result):
    """Planning units that meet every target, as `design_reserve` returns them.

    Attributes:
        units: The cells as `(row, col)`, or the units' own ids.
        cost: The sum of their costs.
        boundary: The length of their outline, the map's own edge included.
        objective: The cost, plus the boundary times its penalty.
        bound: No reserve has a lower objective.
        proven: Whether the objective is the least possible. Then `bound` equals it.
        piece_count: How many connected pieces the units make.
        targets: A record for each feature: `name`, `total`, `target` and `held`.

    >>> reserve = skerry.design_reserve([[1, 5, 2]], {"owl": [[3, 0, 3]]}, "100%", pieces=1)
    >>> reserve.units, reserve.cost, reserve.boundary, reserve.proven
    (((0, 0), (0, 1), (0, 2)), 8.0, 8.0, True)
    """

    def __init__(self, units: Units, problem: Problem, chosen: Array, bound: float) -> None:
        pieces, self.piece_count = problem.graph.components(chosen)
        self._design = Design(units, problem, pieces)
        self.units = tuple(units.ids[unit] for unit in np.flatnonzero(chosen).tolist())
        self.cost = math.fsum(problem.costs[chosen])
        self.boundary = problem.boundaries.length_around(chosen)
        self.objective = problem.objective(chosen)
        self.bound = float(bound)
        self.proven = self.bound == self.objective
        features = problem.features
        self.targets = records_of(
            {
                "name": np.array([feature.name for feature in features], str),
                "total": np.array([feature.total for feature in features], float),
                "target": np.array(problem.targets, float),
                "held": np.array([feature.held(chosen) for feature in features], float),
            }
        )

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
        objective = (
            f"objective {in_figures(self.objective)}, " if self._design.problem.penalty else ""
        )
        return f"{facts}{joint}{objective}{optimality(self.objective, self.bound)}"

    def __str__(self) -> str:
        table: Array = self.targets
        lines = []
        if len(table) > _FEATURES_LISTED:
            spare = table["held"] / np.maximum(table["target"], 1e-300)
            table = table[np.argsort(spare, kind="stable")[:10]]
            lines.append(f"{len(self.targets):,} features; the 10 with least to spare:")
        rows = [(name, *map(in_figures, numbers)) for name, *numbers in table.tolist()]
        lines.append(align_table([("feature", "total", "target", "held"), *rows]))
        return "\n".join([*lines, self._title()])

    def __repr__(self) -> str:
        return f"<Reserve: {self._title(', ')}>"


def design_reserve(
    units: object,
    features: object = None,
    targets: object = None,
    *,
    classes: object = None,
    cost: object = None,
    pieces: int | None = None,
    boundary_penalty: float | None = None,
    locked_in: object = None,
    locked_out: object = None,
    time_limit: float | None = 60,
    gap: float | str = 0,
    seed: int | None = 0,
    name_by: str | None = None,
    snap: float | str | None = None,
    crs: object = None,
    unit: Literal["cells", "map"] | None = None,
    ignore: str | Iterable[str] | None = None,
    unscale: bool = True,
    memory: int | str | None = None,
    force: bool = False,
    workers: int | None = None,
    progress: Progress | None = None,
    for_saving: Iterable[str | os.PathLike[str]] = (),
) -> Reserve:
    """Find the cheapest planning units that hold enough of every feature.

    Args:
        units: A raster of costs, polygons, a graph, or Marxan's folder or `input.dat`.
        features: A raster with a band for each, several rasters, fields, or a dict by name.
        targets: A share such as `"17%"`, an amount, a dict of either by name, or a CSV.
        classes: A raster, or several, of which each class is a feature whose amount is its area.
            One among the `features` that has a colour table is taken so too.
        cost: The field with the costs of polygons or a graph, or a raster. By default, `cost`.
        pieces: The most connected pieces. By default, any number.
        boundary_penalty: What each unit of the boundary's length costs: Marxan's BLM.
        locked_in: Units that the reserve must hold: a mask, polygons, a field, or a list.
        locked_out: Likewise, units that it must not.
        time_limit: Seconds after which to give the best so far. With `None` it goes on to a
            proof or the gap, or raises `TooLargeError` if that is not near and there is no `force`.
        gap: It stops within this share of the bound: a number, or such as `"1%"`.
        seed: The source of its random choices. With `None`, a new one each time.
        name_by: The field with the units' ids.
        snap: Polygons this close are neighbours. By default, those that only a sliver parts.
        crs: The CRS of units that name none, or a wrong one.
        unit: Measure in `"cells"`, or in the `"map"`'s plane, and not on the ground.
        ignore: Columns or settings of Marxan's that Skerry does not model, to go on without.
        unscale: Apply the scale and offset of every raster band.
        memory: The limit, in bytes or such as `"2GB"`.
        workers: How many threads. It uses at most two, of which HiGHS has one.
        progress: Called with (done, total).
        for_saving: Paths that it will be saved to. One that cannot show these units fails at once.

    The arguments override Marxan's own settings. If no reserve exists, an `InputError` says why.

    >>> skerry.design_reserve([[1, 5, 2]], {"owl": [[3, 0, 3]]}, 6)
    <Reserve: 2 units in 2 pieces, cost 3, boundary 8, optimal>
    """
    effort = search_effort(
        deadline_after(time_limit),
        worker_pool(workers, progress),
        seed,
        memory,
        may_give_up=time_limit is None and not force,
    )
    gap = as_float(share_of(gap, "gap"))
    options = ReserveOptions(
        features=features,
        targets=targets,
        cost=cost,
        pieces=pieces,
        boundary_penalty=boundary_penalty,
        locked_in=locked_in,
        locked_out=locked_out,
        name_by=name_by,
        snap=snap,
        ignore=ignore,
        unscale=unscale,
        classes=classes,
        crs=crs,
        unit=unit,
    )
    land, problem = reserve_problem(units, options)
    for path in for_saving:
        land.check_fit(os.fspath(path))
    chosen, bound = best_reserve(narrow_problem(problem, land.name_of), gap, effort)
    if chosen is not None:
        reserve = Reserve(land, problem, chosen, bound)
        if effort.has_given_up and not reserve.proven:
            refuse_unproven(reserve.objective, reserve.bound)
        return reserve
    if bound == math.inf:
        raise InputError(
            f"no reserve exists in {counted(pieces or 0, 'piece')}: the targets lie in more regions"
        )
    raise TooLargeError(
        "no reserve was found within the time limit, though there may be one; "
        f"raise {Option('time_limit')}, or allow more pieces"
    )
