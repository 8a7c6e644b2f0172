"""`skerry connect`."""

import shutil
import sys
from typing import TYPE_CHECKING, Any

import click

from skerry.cli.console import wants_colour
from skerry.cli.options import common_options, land_options, route_options
from skerry.errors import InputError

if TYPE_CHECKING:
    from skerry.bridges.linked_map import LinkedMap

_LINES_BELOW_THE_MAP = 4


@click.command()
@route_options("straight")
@land_options
@click.option("--carved", metavar="FILE", help="Write the map with its bridges filled in.")
@click.option("--bridge-width", type=click.IntRange(1), metavar="N", help="In cells, for --carved.")
@click.option("--no-map", is_flag=True, help="Print the summary without drawing the map.")
@common_options(".png, .svg, .csv, .geojson, .gpkg, or labels as .tif or .npy")
def connect(
    outputs: tuple[str, ...],
    overwrite: bool,
    as_json: bool,
    carved: str | None,
    bridge_width: int | None,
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
      skerry connect cave.txt --invert --carved joined.txt --bridge-width 2
    """
    from skerry.api import exports
    from skerry.api.pictures import links_summary
    from skerry.api.routes import joined, longest_allowed
    from skerry.cli.map_input import route_from, warn_if_straight
    from skerry.io.json_output import write_json
    from skerry.io.targets import check_targets
    from skerry.labeling.region_properties import areas

    if bridge_width and not carved:
        raise InputError("--bridge-width has no meaning without --carved")
    targets: list[tuple[str, tuple[str, ...]]] = [(path, exports.PLAN_FORMATS) for path in outputs]
    targets += [(carved, exports.CARVED_FORMATS)] if carved else []
    targets += [(path, (".txt",)) for path in exports.conefor_paths(conefor)] if conefor else []
    check_targets(targets, overwrite)
    with route_from(options) as route:
        linked = joined(route)
        # Files come last, since one of them may replace the map that is being streamed.
        picture = "" if as_json or no_map else _drawn(linked) + "\n"
        if conefor:
            warn_if_straight(options)
            pairs = route.all_links(longest_allowed(options["max_length"]))
            exports.save_conefor(linked.labeling, areas(linked.labeling), pairs, conefor)
        for path in outputs:
            exports.save_linked_map(linked, path, overwrite)
        if carved:
            exports.save_carved(linked, carved, bridge_width or 1, overwrite)
    bridges = linked.link_set
    if as_json:
        head = {"total": bridges.total, "unit": bridges.unit}
        head |= {"connected": bridges.network_count <= 1, "network_count": bridges.network_count}
        write_json(
            sys.stdout, head | {"island_count": bridges.island_count}, bridges=linked.table()
        )
    else:
        print(picture + links_summary(bridges))
        if bridges.network_count > 1:
            print(f"The islands cannot all be joined.\nTo join more, {_what_to_try(options)}.")


def _what_to_try(options: dict[str, Any]) -> str:
    ways = [
        way
        for way, applies in (
            ("raise --max-length", options["max_length"] is not None),
            ("lower --min-length", options["min_length"]),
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


def _drawn(linked: "LinkedMap") -> str:
    from skerry.api.pictures import sketch_of
    from skerry.draw import terminal

    columns, lines = shutil.get_terminal_size()
    lines = max(1, lines - _LINES_BELOW_THE_MAP)
    symbols = terminal.UNICODE_SYMBOLS if sys.stdout.isatty() else terminal.ASCII_SYMBOLS
    try:
        symbols.encode(sys.stdout.encoding or "ascii")
    except UnicodeEncodeError:
        symbols = terminal.ASCII_SYMBOLS
    scale = terminal.fitting_scale(linked.labeling.metric.shape, lines, columns)
    sketch = sketch_of(linked.labeling, linked.link_set, scale)
    return terminal.map_text(sketch, lines, columns, symbols, wants_colour())
