"""`skerry steiner`."""

from typing import Any

import click

import skerry
from skerry.cli.cluster import cluster_at
from skerry.cli.console import watching
from skerry.cli.files import Costs, Source
from skerry.cli.options import (
    carving_options,
    common_options,
    cost_options,
    land_options,
    resample_option,
    time_limit_option,
)
from skerry.cli.output import Carving, Output


@click.command()
@cost_options("A raster of what each cell costs.  [default: 1]", "A CSV of class and cost.")
@resample_option
@time_limit_option
@land_options
@carving_options
@common_options(".png, .svg, the cells as .csv or .gpkg, or labels as .tif or .npy")
def steiner(
    source: Source,
    output: Output,
    costs: Costs,
    carving: Carving,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Join a map's islands by filling the fewest, or cheapest, cells. MAP may be -.

    \b
    Examples:
      skerry steiner map.txt
      skerry steiner cover.tif --land 1 --cost-table costs.csv --time-limit 60 -o cells.gpkg
      skerry steiner cave.txt --water '#' --border 1 --carved joined.txt --fill .
    """
    from skerry.api.front_ends import formats

    others = carving.targets(options["unscale"])
    with output.opened(formats.ISLAND_FORMATS, others) as stream, cluster_at(scheduler):
        with watching() as progress:
            cost = costs.read()
            file = source.file(dask=scheduler is not None)
            carving.check(file)
            tree = skerry.steiner_tree(file, cost, progress=progress, **options)
            output.save(tree)
            carving.save(tree, output)
        carving.show(tree, output, stream)
        output.show(tree, stream)
