"""`skerry steiner`."""

from typing import Any, Literal

import click

import skerry
from skerry.cli import parsing
from skerry.cli.cluster import cluster_at
from skerry.cli.console import watching
from skerry.cli.files import Costs, Source
from skerry.cli.options import (
    carving_options,
    common_options,
    cost_options,
    land_options,
    memory_option,
    resample_option,
    seed_option,
    time_limit_option,
)
from skerry.cli.output import Carving, Output
from skerry.cli.parsing import parse_with
from skerry.errors import InputError


@click.command()
@click.option(
    "--terminals",
    multiple=True,
    metavar="A,B,C",
    callback=parse_with(parsing.names, "some nodes"),
    help="A graph's nodes to join, or an attribute that marks them; repeatable.",
)
@cost_options(
    "A raster of what each cell costs, or an attribute of a graph's edges.  [default: 1; weight]",
    "A CSV of class and cost.",
)
@resample_option
@time_limit_option
@seed_option
@memory_option
@land_options
@carving_options
@common_options(
    ".png, .svg, the cells as .csv or .gpkg, labels as .tif or .npy, or a graph's tree as .csv, "
    ".graphml or .json"
)
def steiner(
    source: Source,
    output: Output,
    costs: Costs,
    carving: Carving,
    scheduler: str | None,
    time_limit: float | None,
    **options: Any,
) -> None:
    """Join a map's islands by filling the fewest, or cheapest, cells. MAP may be -.

    If MAP is a graph, join its terminals by the cheapest edges.

    \b
    Examples:
      skerry steiner map.txt
      skerry steiner cover.tif --land 1 --cost-table costs.csv --time-limit 60 -o cells.gpkg
      skerry steiner cave.txt --water '#' --border 1 --carved joined.txt --fill .
      skerry steiner roads.csv --terminals a,b,c --cost length -o tree.graphml
    """
    from skerry.front_ends.support import formats

    others = carving.targets()
    either = tuple(dict.fromkeys(formats.ISLAND_FORMATS + formats.TREE_FORMATS))
    with (
        output.opened(formats.TREE_FORMATS if options["terminals"] else either, others) as stream,
        cluster_at(scheduler),
    ):
        with watching() as progress:
            cost = costs.read()
            file = source.file(dask=scheduler is not None)
            carving.check(file, options["unscale"])
            limit: float | Literal["auto"] = "auto" if time_limit is None else time_limit
            tree = skerry.steiner_tree(file, cost, limit, progress=progress, **options)
            output.save(tree)
            if isinstance(tree, skerry.SteinerTree):
                carving.save(tree, output)
            elif carving.carved:
                raise InputError("--carved is for a map, and has no meaning for a graph")
        if isinstance(tree, skerry.SteinerTree):
            carving.show(tree, output, stream)
        output.show(tree, stream)
