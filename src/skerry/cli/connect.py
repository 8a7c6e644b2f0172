"""`skerry connect`."""

import sys
from typing import Any

import click

from skerry.cli.options import carving_options, common_options, land_options, route_options


@click.command()
@route_options("straight")
@click.option("--loops", type=int, metavar="N", help="Add up to N bridges that shorten walks most.")
@click.option("--redundant", is_flag=True, help="Add bridges so that losing one parts nothing.")
@land_options
@carving_options
@common_options(".png, .svg, .csv, .geojson, .gpkg, or labels as .tif or .npy")
def connect(
    outputs: tuple[str, ...],
    overwrite: bool,
    as_json: bool,
    conefor: str | None,
    no_map: bool,
    **options: Any,
) -> None:
    """Join a map's islands by the shortest set of bridges. MAP may be - for standard input.

    \b
    Examples:
      skerry connect map.txt --min-length 2
      skerry connect coast.tif --route euclidean -o bridges.geojson -o plan.png
      skerry connect cover.tif --land 1 --route least-cost --cost-table costs.csv
      skerry connect cave.txt --water '#' --border 1 --loops 2 --carved joined.txt --fill .
    """
    from skerry.api import exports
    from skerry.api.pictures import links_summary
    from skerry.api.routes import checked_extras, joined, route_over
    from skerry.cli import map_input
    from skerry.cli.carved import CarvedOutput, drawn
    from skerry.formatting import counted
    from skerry.graph.link_set import ExtendedForest
    from skerry.io.json_output import write_json
    from skerry.io.targets import check_targets
    from skerry.labeling.region_properties import areas

    carved = CarvedOutput(options)
    targets = [(path, exports.PLAN_FORMATS) for path in outputs] + carved.targets
    targets += [(path, (".txt",)) for path in exports.conefor_paths(conefor)] if conefor else []
    check_targets(targets, overwrite)
    extras = checked_extras(options["loops"], options["redundant"], options["max_length"])
    land, links = map_input.land_options_from(options), map_input.link_options_from(options)
    with map_input.working(options) as pool:
        carved.check(source := map_input.map_from(options))
        route = route_over(source, land, links, pool, options["border"])[1]
        linked = joined(route, extras)
        # Files come last, since one of them may replace the map that is being streamed.
        picture = "" if as_json or no_map else drawn(source, route.labeling, linked.link_set) + "\n"
        if conefor:
            map_input.warn_if_straight(options)
            pairs = route.all_links(extras.longest)
            exports.save_conefor(linked.labeling, areas(linked.labeling), pairs, conefor)
        for path in outputs:
            exports.save_linked_map(linked, path, overwrite)
        carved.save(linked.tunnels)
    bridges = linked.link_set
    if as_json:
        head = {"total": bridges.total, "unit": bridges.unit}
        head |= {"connected": bridges.network_count <= 1, "network_count": bridges.network_count}
        write_json(
            sys.stdout, head | {"island_count": bridges.island_count}, bridges=linked.table()
        )
    else:
        print(picture + links_summary(bridges))
        if isinstance(bridges, ExtendedForest) and bridges.unspared:
            print(f"The map allows no spare for {counted(bridges.unspared, 'bridge')}.")
        if bridges.network_count > 1:
            print(f"The islands cannot all be joined.\nTo join more, {_what_to_try(options)}.")


def _what_to_try(options: dict[str, Any]) -> str:
    ways = [
        way
        for way, applies in (
            ("raise --max-length", options["max_length"] is not None),
            ("lower --min-length", options["min_length"]),
            ("narrow --border", options["border"]),
            ("open a gap in the barriers", options["barrier"]),
            ("give the impassable cells a cost", options["cost"] or options["cost_table"]),
            (
                "let bridges bend with --route least-cost",
                options["route"] == "straight" and options["barrier"],
            ),
            (
                "allow any angle with --route euclidean",
                options["route"] == "straight" and not options["barrier"],
            ),
        )
        if applies
    ]
    return ", or ".join(ways)
