"""`skerry patches`."""

from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from skerry.cli.options import common_options, land_options, route_options
from skerry.errors import InputError

if TYPE_CHECKING:
    from skerry.api.patch_data import PatchData
    from skerry.runtime.threads import WorkerPool

_INDEX_OPTIONS = ("index", "probability", "min_probability", "landscape_area")
_OPTIONS_FOR_TABLES = {"source", "distance_file", "distance", *_INDEX_OPTIONS, "link_table"}
_OPTIONS_FOR_TABLES |= {"outputs", "overwrite", "as_json", "workers", "scheduler"}


@click.command()
@click.option("--index", type=click.Choice(["PC", "IIC"], False), default="PC", show_default=True)
@click.option("--distance", type=float, help="How far animals go, in the links' unit.")
@click.option("--probability", default=0.5, show_default=True, help="For PC: of going that far.")
@click.option("--min-probability", type=float, help="Leave out pairs less likely than this.")
@click.option("--landscape-area", type=float, help="In the weights' unit.  [default: the map's]")
@click.option("--links", type=click.Choice(["all", "planar"]), default="all", show_default=True)
@click.option(
    "--weights", metavar="FILE|FIELD", help="A quality raster, or a field, in place of areas."
)
@route_options("euclidean")
@land_options
@click.option("--link-table", metavar="FILE", help="Write the links as .csv.")
@click.option("--corridors", metavar="FILE", help="Least cost: write corridors as .tif or .npy.")
@click.option("--slack", type=float, help="For --corridors: the most extra cost.")
@common_options(".gpkg, the patches as .csv, .png or .svg, links as .geojson, or labels as .tif")
@click.argument("distance_file", metavar="[DISTANCES]", required=False)
def patches(**options: Any) -> None:
    """Rank habitat patches and links by how much they add to connectivity.

    MAP is a raster or polygons. With DISTANCES, the two are Conefor's node and distance files.

    \b
    Examples:
      skerry patches reserves.gpkg --ids name --resolution 30 --distance 1000 -o graph.gpkg
      skerry patches cover.tif --land 41,43 --min-area 5ha --route least-cost \\
          --cost-table costs.csv --max-length 5000 --distance 1000 -o graph.gpkg -o map.png
      skerry patches nodes.txt distances.txt --index IIC --distance 1000 -o patches.csv
    """
    from skerry.api.patch_exports import FORMATS_WITH_LINKS
    from skerry.api.patches import PatchGraph
    from skerry.cli.map_input import working
    from skerry.cli.patch_output import print_graph, write_files

    _check(options)
    index = None
    with working(options) as pool:
        data = _patch_data(options, pool)
        graph = PatchGraph(data, None)
        corridors = graph.corridors(options["slack"]) if options["corridors"] else None
        if options["distance"] is not None:
            names = ("distance", "probability", "min_probability")
            dispersal = {"name": options["index"]} | {name: options[name] for name in names}
            graph.importance(**dispersal)
            shows_links = any(
                path.lower().endswith(FORMATS_WITH_LINKS) for path in options["outputs"]
            )
            if shows_links or options["link_table"] or options["as_json"]:
                graph.link_importance(**dispersal)
            index = graph.index(**dispersal, landscape_area=options["landscape_area"])
        write_files(data, corridors, options)
        table = data.patch_table()
    print_graph(data, table, index, options["as_json"])


def _check(options: dict[str, Any]) -> None:
    """Refuse options that do not go together, and files that cannot be written."""
    from skerry.api.exports import conefor_paths
    from skerry.api.patch_exports import GRAPH_FORMATS
    from skerry.io.targets import RASTERS, check_targets

    context = click.get_current_context()
    for option in context.command.params:
        if context.get_parameter_source(str(option.name)) != ParameterSource.DEFAULT:
            if options["distance_file"] and option.name not in _OPTIONS_FOR_TABLES:
                raise InputError(f"{option.opts[0]} needs a map, not Conefor's files")
            if options["distance"] is None and option.name in _INDEX_OPTIONS:
                raise InputError(f"{option.opts[0]} needs --distance: how far animals go")
    if bool(options["corridors"]) != (options["slack"] is not None):
        raise InputError("--corridors and --slack go together")
    formats = (".csv",) if options["distance_file"] else GRAPH_FORMATS
    targets: list[tuple[str, tuple[str, ...]]] = [(path, formats) for path in options["outputs"]]
    targets += [(options["link_table"], (".csv",))] if options["link_table"] else []
    targets += [(options["corridors"], RASTERS)] if options["corridors"] else []
    if options["conefor"]:
        targets += [(path, (".txt",)) for path in conefor_paths(options["conefor"])]
    check_targets(targets, options["overwrite"])


def _patch_data(options: dict[str, Any], pool: "WorkerPool") -> "PatchData":
    from skerry.api.patch_maps import data_from_map
    from skerry.api.patch_tables import data_from_tables
    from skerry.cli.map_input import land_options_from, link_options_from, map_from

    if options["distance_file"]:
        return data_from_tables(options["source"], options["distance_file"], pool)
    land, links = land_options_from(options), link_options_from(options)
    if options["index"] == "IIC" and links.max_length is None:
        links = links._replace(max_length=options["distance"])  # It uses no longer link.
    return data_from_map(map_from(options), land, links, options["links"], options["weights"], pool)
