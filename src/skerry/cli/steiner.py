"""`skerry steiner`."""

from typing import Any

import click

from skerry.cli.options import (
    carving_options,
    common_options,
    land_options,
    resample_option,
    time_limit_option,
)


@click.command()
@click.option("--cost", metavar="FILE", help="A raster of what each cell costs.  [default: 1]")
@click.option("--cost-table", metavar="FILE", help="A CSV of class and cost.")
@resample_option
@time_limit_option
@land_options
@carving_options
@common_options(".png, .svg, the cells as .csv or .gpkg, or labels as .tif or .npy")
def steiner(
    outputs: tuple[str, ...], overwrite: bool, as_json: bool, no_map: bool, **options: Any
) -> None:
    """Join a map's islands by filling the fewest, or cheapest, cells. MAP may be -.

    \b
    Examples:
      skerry steiner map.txt
      skerry steiner cover.tif --land 1 --cost-table costs.csv --time-limit 60 -o cells.gpkg
      skerry steiner cave.txt --water '#' --border 1 --carved joined.txt --fill .
    """
    from skerry.api import exports
    from skerry.api.checks import deadline_after
    from skerry.api.pictures import cells_summary
    from skerry.api.steiner import filled_map_of
    from skerry.cli import map_input
    from skerry.cli.carved import CarvedOutput, drawn
    from skerry.io.json_output import json_line
    from skerry.io.targets import check_targets

    deadline, carved = deadline_after(options["time_limit"]), CarvedOutput(options)
    check_targets([(path, exports.ISLAND_FORMATS) for path in outputs] + carved.targets, overwrite)
    land, cost = map_input.land_options_from(options), map_input.cost_from(options)
    with map_input.working(options) as pool:
        carved.check(source := map_input.map_from(options))
        _, filled = filled_map_of(
            source, land, cost, options["resample"], options["border"], deadline, pool
        )
        picture = "" if as_json or no_map else drawn(source, filled.labeling, filled) + "\n"
        for path in outputs:
            exports.save_filled_map(filled, path, overwrite)
        carved.save(filled.tunnels)
    if as_json:
        head = {
            "total": filled.total,
            "bound": filled.bound,
            "proven": filled.total == filled.bound,
        }
        networks = {"connected": filled.network_count <= 1, "network_count": filled.network_count}
        counts = {"island_count": filled.labeling.count, "cells": filled.places}
        print(json_line(head | {"unit": filled.unit} | networks | counts))
    else:
        print(picture + cells_summary(filled, "\n"))
        if filled.network_count > 1:
            print("Barriers or impassable cells part the map, so the islands cannot all be joined.")
