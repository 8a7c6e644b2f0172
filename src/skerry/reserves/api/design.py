"""`design_reserve` and `score_reserve`."""

import math
import os
from collections.abc import Iterable
from typing import Literal

from skerry.errors import InputError, TooLargeError
from skerry.formatting import counted
from skerry.options import Option
from skerry.reserves.api.reserve import Reserve
from skerry.reserves.engine.obstacles import narrow_problem
from skerry.reserves.engine.search import best_reserve
from skerry.reserves.read.plans import plan_units
from skerry.reserves.read.problem import ReserveOptions, reserve_problem
from skerry.runtime.threads import Progress
from skerry.sources.checks import as_float, share_of, worker_pool
from skerry.sources.search import deadline_after, refuse_unproven, search_effort


def design_reserve(
    units: object,
    features: object = None,
    targets: object = None,
    *,
    classes: object = None,
    feature_by: str | None = None,
    cost: object = None,
    budget: float | str | None = None,
    pieces: int | None = None,
    boundary_penalty: float | None = None,
    edge_factor: float = 1,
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
    """Find the cheapest planning units that meet every target, or the best within a budget.

    Args:
        units: A raster of costs, polygons, a graph, or Marxan's folder or `input.dat`.
        features: A raster with a band for each, several rasters, layers of ranges, fields, or a
            dict by name.
        targets: A share such as `"17%"`, an amount, a dict of either by name, or a CSV.
        classes: A raster, or several, of which each class is a feature whose amount is its area.
            One among the `features` that has a colour table is taken so too.
        feature_by: The field that tells the species of a layer of ranges apart.
        cost: The field with the costs of polygons or a graph, or a raster. By default, `cost`.
        budget: The most that it may cost: a number, or a share of all units' cost such as `"5%"`.
            It then has the least shortfall from the targets.
        pieces: The most connected pieces. By default, any number.
        boundary_penalty: What each unit of the boundary's length costs: Marxan's BLM.
        edge_factor: What a side on the map's edge counts for in the boundary.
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
        feature_by=feature_by,
        crs=crs,
        unit=unit,
        budget=budget,
        edge_factor=edge_factor,
    )
    land, problem = reserve_problem(units, options)
    for path in for_saving:
        land.check_fit(os.fspath(path))
    narrowed = narrow_problem(problem, land.name_of)
    chosen, bound, prices = best_reserve(narrowed, gap, effort)
    if chosen is not None:
        reserve = Reserve(land, problem, chosen, bound, prices.carried(narrowed, problem))
        if effort.has_given_up and not reserve.proven:
            refuse_unproven(reserve.objective, bound)
        return reserve
    if bound == math.inf and problem.budget is not None:
        raise InputError(
            f"no reserve exists in {counted(pieces or 0, 'piece')}: joining the locked-in units "
            "costs more than the budget"
        )
    if bound == math.inf:
        raise InputError(
            f"no reserve exists in {counted(pieces or 0, 'piece')}: the targets lie in more regions"
        )
    raise TooLargeError(
        "no reserve was found within the time limit, though there may be one; "
        f"raise {Option('time_limit')}, or allow more pieces"
    )


def score_reserve(
    plan: object,
    units: object,
    features: object = None,
    targets: object = None,
    *,
    classes: object = None,
    feature_by: str | None = None,
    cost: object = None,
    boundary_penalty: float | None = None,
    edge_factor: float = 1,
    name_by: str | None = None,
    snap: float | str | None = None,
    crs: object = None,
    unit: Literal["cells", "map"] | None = None,
    ignore: str | Iterable[str] | None = None,
    unscale: bool = True,
) -> Reserve:
    """Return what a given reserve costs, holds and misses. It has no bound.

    Args:
        plan: A mask, polygons, a field, a list of units, or a table such as Marxan's `_best` file.
            A unit with no cost counts as free.

    The other arguments are those of `design_reserve`.

    >>> skerry.score_reserve([(0, 0)], [[1, 5, 2]], {"owl": [[3, 0, 3]]}, 4)
    <Reserve: 1 unit in 1 piece, cost 1, boundary 4, 0 of 1 target met, shortfall 0.25>
    """
    options = ReserveOptions(
        features=features,
        targets=targets,
        classes=classes,
        feature_by=feature_by,
        cost=cost,
        boundary_penalty=boundary_penalty,
        edge_factor=edge_factor,
        name_by=name_by,
        snap=snap,
        crs=crs,
        unit=unit,
        ignore=ignore,
        unscale=unscale,
        plan=plan,
    )
    land, problem = reserve_problem(units, options)
    return Reserve(land, problem, plan_units(plan, land), None)
