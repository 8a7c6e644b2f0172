"""`skerry patches`."""

from typing import Any, NamedTuple

import click
from click.core import ParameterSource

import skerry
from skerry.cli.cluster import cluster_at
from skerry.cli.console import watching
from skerry.cli.files import Costs, Source, file_or_name, opened
from skerry.cli.options import (
    bundled,
    common_options,
    land_options,
    route_options,
)
from skerry.cli.output import Output, Target, conefor_targets
from skerry.cli.parsing import parsed
from skerry.errors import InputError


class _Index(NamedTuple):
    """The index that is asked for."""

    index_name: Any
    distance: float | None
    probability: float
    min_probability: float | None
    landscape_area: float | None

    def compute(self, graph: "skerry.PatchGraph", of_links_too: bool) -> None:
        """Compute it and the importance, which the graph then shows in its files and text."""
        name, distance, probability, least, area = self
        graph.importance(name, distance, probability, least)
        if of_links_too:
            graph.link_importance(name, distance, probability, least)
        graph.index(name, distance, probability, area, least)


class _Extras(NamedTuple):
    """The files beside those of -o."""

    link_table: str | None
    corridors: str | None
    slack: float | None
    conefor: str | None

    def targets(self) -> list[Target]:
        from skerry.api.front_ends import RASTERS

        targets = conefor_targets(self.conefor)
        if self.link_table:
            targets.append((self.link_table, (".csv",)))
        if self.corridors:
            targets.append((self.corridors, RASTERS))
        return targets


_OPTIONS_FOR_TABLES = {"path", "distance_file", "probabilities", "encoding", "link_table"}
_OPTIONS_FOR_TABLES |= {*_Index._fields, *Output._fields, "workers", "scheduler"}


@click.command()
@bundled(
    "asked",
    _Index,
    click.option(
        "--index",
        "index_name",
        type=click.Choice(["PC", "IIC"], False),
        default="PC",
        show_default=True,
    ),
    click.option("--distance", type=float, help="How far animals go, in the links' unit."),
    click.option(
        "--probability", default=0.5, show_default=True, help="For PC: of going that far."
    ),
    click.option("--min-probability", type=float, help="Leave out pairs less likely than this."),
    click.option(
        "--landscape-area", type=float, help="In the weights' unit.  [default: the map's]"
    ),
)
@click.option(
    "--probabilities/--no-probabilities",
    default=None,
    help="DISTANCES has probabilities, not lengths.",
)
@click.option("--links", type=click.Choice(["all", "planar"]), default="all", show_default=True)
@click.option(
    "--weights",
    metavar="FILE|FIELD",
    callback=parsed(file_or_name, "a file"),
    help="A quality raster, or a field, in place of areas.",
)
@route_options("euclidean")
@land_options
@bundled(
    "extras",
    _Extras,
    click.option("--link-table", metavar="FILE", help="Write the links as .csv."),
    click.option(
        "--corridors", metavar="FILE", help="Least cost: write corridors as .tif or .npy."
    ),
    click.option("--slack", type=float, help="For --corridors: the most extra cost."),
)
@common_options(".gpkg, the patches as .csv, .png or .svg, links as .geojson, or labels as .tif")
@click.argument("distance_file", metavar="[DISTANCES]", required=False)
def patches(
    source: Source,
    distance_file: str | None,
    output: Output,
    extras: _Extras,
    asked: _Index,
    costs: Costs,
    probabilities: bool | None,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Rank habitat patches and links by how much they add to connectivity.

    MAP is a raster or polygons. With DISTANCES, the two are Conefor's node and distance files.

    \b
    Examples:
      skerry patches reserves.gpkg --ids name --resolution 30 --distance 1000 -o graph.gpkg
      skerry patches cover.tif --land 41,43 --min-area 5ha --route least-cost \\
          --cost-table costs.csv --max-length 5000 --distance 1000 -o graph.gpkg -o map.png
      skerry patches nodes.txt distances.txt --index IIC --distance 1000 -o patches.csv
    """
    from skerry.api.front_ends import formats

    _check_options(has_tables=distance_file is not None)
    allowed = (".csv",) if distance_file else formats.GRAPH_FORMATS
    with output.opened(allowed, extras.targets()) as stream, cluster_at(scheduler):
        with watching() as progress:
            if distance_file:
                graph = skerry.PatchGraph(
                    source.file(),
                    opened(distance_file),
                    probabilities=probabilities,
                    workers=options["workers"],
                    progress=progress,
                )
            else:
                if asked.index_name == "IIC" and options["max_length"] is None:
                    options["max_length"] = asked.distance  # It uses no longer link.
                file = source.file(dask=scheduler is not None)
                graph = skerry.link_patches(file, cost=costs.read(), progress=progress, **options)
            has_probabilities = bool(distance_file) and "probability" in graph.links.dtype.names
            if extras.corridors and extras.slack is not None:
                graph.save_corridors(extras.corridors, extras.slack, output.overwrite)
            if asked.distance is not None or has_probabilities:
                shows_links = any(
                    x.lower().endswith(formats.FORMATS_WITH_LINKS) for x in output.paths
                )
                asked.compute(graph, shows_links or bool(extras.link_table) or output.as_json)
            else:
                _refuse_index_options()
            output.save(graph)
            if extras.link_table:
                graph.save(extras.link_table, output.overwrite, table="links")
            if extras.conefor:
                graph.save_conefor(extras.conefor, output.overwrite)
        output.show(graph, stream)


def _given_options() -> dict[str, str]:
    """Return the flag of each option that was typed, by its name."""
    context = click.get_current_context()
    return {
        str(option.name): option.opts[0]
        for option in context.command.params
        if context.get_parameter_source(str(option.name)) != ParameterSource.DEFAULT
    }


def _check_options(has_tables: bool) -> None:
    """Refuse options that do not go together."""
    given = _given_options()
    for name, flag in given.items():
        if has_tables and name not in _OPTIONS_FOR_TABLES:
            raise InputError(f"{flag} needs a map, not Conefor's files")
    if not has_tables and "probabilities" in given:
        raise InputError("--probabilities is for Conefor's files; a map's links have lengths")
    if not has_tables and "distance" not in given:
        _refuse_index_options()
    if ("corridors" in given) != ("slack" in given):
        raise InputError("--corridors and --slack go together")


def _refuse_index_options() -> None:
    for name, flag in _given_options().items():
        if name in _Index._fields:
            raise InputError(f"{flag} needs --distance: how far animals go")
