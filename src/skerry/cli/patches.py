"""`skerry patches`."""

from typing import Any

import click
from click.core import ParameterSource

import skerry
from skerry.cli.cluster import cluster_at
from skerry.cli.console import watching
from skerry.cli.files import Costs, Source, file_or_name, open_file
from skerry.cli.options import (
    common_options,
    land_options,
    route_options,
)
from skerry.cli.output import Output
from skerry.cli.parsing import parse_with
from skerry.cli.patch_options import (
    Changes,
    Extras,
    IndexOptions,
    Sites,
    change_options,
    extra_options,
    index_options,
    site_options,
)
from skerry.errors import InputError

_OPTIONS_FOR_TABLES = {"path", "distance_file", "probabilities", "encoding", "link_table"}
_OPTIONS_FOR_TABLES |= {*IndexOptions._fields, *Output._fields, "workers", "scheduler"}
_OPTIONS_FOR_TABLES |= {"restore", "restoration", "restoration_cost", "budget", "force"}
_NEED_A_DISTANCE = {*IndexOptions._fields, *Sites._fields, *Changes._fields}


@click.command()
@index_options
@site_options
@change_options
@click.option(
    "--region", metavar="FILE", help="Polygons or a mask: weigh only this, and give ProtConn."
)
@click.option("--region-by", metavar="FIELD", help="Give ProtConn for each value of this field.")
@click.option(
    "--probabilities/--no-probabilities",
    default=None,
    help="DISTANCES has probabilities, not lengths.",
)
@click.option(
    "--links",
    type=click.Choice(["needed", "all", "planar"]),
    help="Which pairs to link.  [default: needed, or with --max-length all]",
)
@click.option("--force", is_flag=True, help="Run although the forecast is over an hour.")
@click.option(
    "--weights",
    metavar="FILE|FIELD",
    callback=parse_with(file_or_name, "a file"),
    help="A quality raster, or a field, in place of areas.",
)
@route_options("euclidean")
@land_options
@extra_options
@common_options(".gpkg, the patches as .csv, .png or .svg, links as .geojson, or labels as .tif")
@click.argument("distance_file", metavar="[DISTANCES]", required=False)
def patches(
    source: Source,
    distance_file: str | None,
    output: Output,
    extras: Extras,
    asked: IndexOptions,
    sites: Sites,
    changes: Changes,
    region: str | None,
    costs: Costs,
    probabilities: bool | None,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Rank habitat patches and links by how much they add to connectivity.

    MAP is a raster or polygons. With DISTANCES, the two are Conefor's node and distance files.

    \b
    Examples:
      skerry patches reserves.gpkg --ids name --distance 1000 -o graph.gpkg
      skerry patches cover.tif --land 41,43 --min-area 5ha --route least-cost \\
          --cost-table costs.csv --max-length 5000 --distance 1000 -o graph.gpkg -o map.png
      skerry patches nodes.txt distances.txt --index IIC --distance 1000 -o patches.csv
      skerry patches forest.tif --distance 1500 --candidates sites.gpkg --restoration sites.png
      skerry patches forest.tif --route least-cost --distance 1500 --compare-barrier road.gpkg
      skerry patches parks.gpkg --region states.gpkg --region-by name --distance 1km,10km
    """
    from skerry.front_ends.support import formats

    _check_options(has_tables=distance_file is not None)
    allowed = formats.ISLAND_FORMATS if any(changes) else formats.GRAPH_FORMATS
    others = extras.targets(options["route"]) + sites.targets()
    with (
        output.opened((".csv",) if distance_file else allowed, others) as stream,
        cluster_at(scheduler),
    ):
        with watching() as progress:
            if distance_file:
                graph = skerry.PatchGraph(
                    source.file(),
                    open_file(distance_file),
                    probabilities=probabilities,
                    force=options["force"],
                    workers=options["workers"],
                    progress=progress,
                )
            else:
                if asked.index_name == "IIC" and options["max_length"] is None:
                    options["max_length"] = asked.longest()  # It uses no longer link.
                options |= {"cost": costs.read(), "progress": progress}
                options["region"] = region and open_file(region)
                file = source.file(dask=scheduler is not None)
                graph = skerry.link_patches(
                    file, candidates=sites.candidates and open_file(sites.candidates), **options
                )
            result: Any = graph
            if any(changes):
                result = _compare(graph, *changes.applied(file, options), asked)
            elif asked.distance or (distance_file and "probability" in graph.links.dtype.names):
                shows_links = any(
                    x.lower().endswith(formats.FORMATS_WITH_LINKS) for x in output.paths
                )
                asked.compute(graph, shows_links or bool(extras.link_table) or output.as_json)
                sites.rank(graph, asked, output.overwrite)
                if region and asked.index_name == "PC" and options["weights"] is None:
                    for distance in asked.distances:
                        graph.protconn(distance, asked.probability, asked.landscape_area)
            else:
                _refuse_index_options()
            output.save(result)
            extras.save(graph, output.overwrite)
        output.show(result, stream)


def _compare(
    before: "skerry.PatchGraph", file: object, options: dict[str, Any], asked: IndexOptions
) -> "skerry.Scenario":
    distance = asked.one_distance("a comparison")
    after = skerry.link_patches(file, **options)
    return before.compare(
        after, asked.index_name, distance, asked.probability, asked.min_probability
    )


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
    unused = sorted(given.keys() & {*Sites._fields, *Extras._fields})
    if unused and given.keys() & Changes._fields:
        raise InputError(f"{given[unused[0]]} has no meaning in a comparison; run it on one map")
    if "protconn_table" in given and not {"region", "distance"} <= given.keys():
        raise InputError("--protconn-table needs --region and --distance")
    if ("corridors" in given) != ("slack" in given):
        raise InputError("--corridors and --slack go together")


def _refuse_index_options() -> None:
    for name, flag in _given_options().items():
        if name in _NEED_A_DISTANCE:
            raise InputError(f"{flag} needs --distance: how far animals go")
