"""The options of `skerry patches`, in the groups that it handles together."""

from typing import Any, Literal, NamedTuple

import click

import skerry
from skerry.cli import parsing
from skerry.cli.files import Costs, file_or_name, open_file
from skerry.cli.options import bundle
from skerry.cli.output import Target, conefor_targets
from skerry.cli.parsing import parse_with
from skerry.errors import InputError

_RANKED = 20


class IndexOptions(NamedTuple):
    """The index that is asked for."""

    index_name: Literal["PC", "IIC"]
    distance: list[float | str] | None
    probability: str
    min_probability: str | None
    landscape_area: str | None
    betweenness: bool

    @property
    def distances(self) -> list[float | str | None]:
        return list(self.distance) if self.distance else [None]

    def one_distance(self, flag: str) -> float | str | None:
        if len(self.distances) > 1:
            raise InputError(f"{flag} takes one --distance")
        return self.distances[0]

    def longest(self) -> float | str | None:
        """Return the longest distance. Beside one with a unit, a plain number counts as metres."""
        from skerry.front_ends.support import distance_in_metres

        return max(
            self.distance or (), key=lambda x: distance_in_metres(x, "distance")[0], default=None
        )

    def compute(self, graph: "skerry.PatchGraph", of_links_too: bool) -> None:
        """Compute it and the importance, which the graph then shows in its files and text."""
        name, _, probability, least, area, _ = self
        distance = self.one_distance("--betweenness") if self.betweenness else None
        graph.evaluate(name, self.distances, probability, area, least, links=of_links_too)
        if self.betweenness:
            graph.betweenness(distance, probability, least)


index_options = bundle(
    "asked",
    IndexOptions,
    click.option(
        "--index",
        "index_name",
        type=click.Choice(["PC", "IIC"], False),
        default="PC",
        show_default=True,
    ),
    click.option(
        "--distance",
        multiple=True,
        metavar="D[,D]",
        callback=parse_with(parsing.distances, "distances such as 1500,10km"),
        help="How far animals go: in the links' unit, or as 10km. Each of several gets a column.",
    ),
    click.option(
        "--probability",
        metavar="SHARE",
        default="0.5",
        show_default=True,
        help="For PC: of going that far.",
    ),
    click.option(
        "--min-probability", metavar="SHARE", help="Leave out pairs less likely than this."
    ),
    click.option(
        "--landscape-area",
        metavar="AREA",
        help="In the weights' unit, or as 500ha.  [default: the cells with data]",
    ),
    click.option("--betweenness", is_flag=True, help="Add how much passes through each patch."),
)


class Extras(NamedTuple):
    """The files beside those of -o."""

    link_table: str | None
    protconn_table: str | None
    corridors: str | None
    slack: str | None
    conefor: str | None

    def targets(self, route: str) -> list[Target]:
        from skerry.front_ends.support import RASTERS

        targets = conefor_targets(self.conefor, route)
        targets += [(path, (".csv",)) for path in (self.link_table, self.protconn_table) if path]
        if self.corridors:
            targets.append((self.corridors, RASTERS))
        return targets

    def save(self, graph: "skerry.PatchGraph", overwrite: bool) -> None:
        if self.corridors and self.slack is not None:
            graph.save_corridors(self.corridors, self.slack, overwrite)
        if self.link_table:
            graph.save(self.link_table, overwrite, table="links")
        if self.protconn_table:
            graph.save(self.protconn_table, overwrite, table="protconn")
        if self.conefor:
            graph.save_conefor(self.conefor, overwrite)


extra_options = bundle(
    "extras",
    Extras,
    click.option("--link-table", metavar="FILE", help="Write the links as .csv."),
    click.option("--protconn-table", metavar="FILE", help="Write ProtConn's rows as .csv."),
    click.option(
        "--corridors", metavar="FILE", help="Least cost: write corridors as .tif or .npy."
    ),
    click.option("--slack", metavar="COST", help="For --corridors: the most extra cost."),
)


class Sites(NamedTuple):
    """The candidates for restoration."""

    candidates: str | None
    restore: int | None
    restoration: tuple[str, ...]
    restoration_cost: str | None
    budget: float | None

    def targets(self) -> list[Target]:
        from skerry.front_ends.support import formats

        return [(path, formats.CANDIDATE_FORMATS) for path in self.restoration]

    def rank(self, graph: "skerry.PatchGraph", asked: IndexOptions, overwrite: bool) -> None:
        if not (graph.candidate_count or any(x not in (None, ()) for x in self)):
            return
        count = _RANKED if self.restore is None and self.budget is None else self.restore
        costs = self.restoration_cost and file_or_name(self.restoration_cost)
        distance = asked.one_distance("restoration")
        graph.restoration(
            asked.index_name,
            distance,
            asked.probability,
            count=count,
            costs=costs,
            budget=self.budget,
        )
        for path in self.restoration:
            graph.save_candidates(path, overwrite)


site_options = bundle(
    "sites",
    Sites,
    click.option("--candidates", metavar="FILE", help="Sites to restore: polygons or a raster."),
    click.option(
        "--restore",
        type=click.IntRange(0),
        metavar="N",
        help=f"Put the first N candidates in order.  [default: {_RANKED}, or the budget's]",
    ),
    click.option(
        "--restoration-cost",
        metavar="FIELD|FILE",
        help="The candidates' costs: a field, or a CSV of id and cost.",
    ),
    click.option("--budget", type=float, help="The most to spend on candidates."),
    click.option(
        "--restoration",
        multiple=True,
        metavar="FILE",
        help="Write the candidates as .csv or .gpkg, or their map and curve as .png or .svg.",
    ),
)


class Changes(NamedTuple):
    """What a scenario changes. All else is as on the first map."""

    compare: str | None
    compare_cost: str | None
    compare_cost_table: str | None
    compare_barrier: list[Any] | None

    def applied(self, file: object, options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        """Return the changed map, and the options of `link_patches` for it."""
        options = dict(options)
        if self.compare_cost or self.compare_cost_table:
            options["cost"] = Costs(self.compare_cost, self.compare_cost_table).read()
        if self.compare_barrier:
            options["barrier"] = [*(options["barrier"] or ()), *self.compare_barrier]
        return open_file(self.compare) if self.compare else file, options


change_options = bundle(
    "changes",
    Changes,
    click.option(
        "--compare", metavar="MAP", help="A scenario: other land cover, on the same grid."
    ),
    click.option("--compare-cost", metavar="FILE", help="A scenario: another raster of costs."),
    click.option(
        "--compare-cost-table", metavar="FILE", help="A scenario: another table of costs."
    ),
    click.option(
        "--compare-barrier",
        multiple=True,
        metavar="VALUE|FILE",
        callback=parse_with(parsing.barrier, "values or files"),
        help="A scenario: more barriers, such as a road's lines.",
    ),
)
