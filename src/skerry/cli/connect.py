"""`skerry connect`."""

from collections.abc import Iterator
from typing import Any

import click

import skerry
from skerry.cli.cluster import cluster_at
from skerry.cli.console import watching
from skerry.cli.files import Costs, Source
from skerry.cli.options import (
    carving_options,
    common_options,
    land_options,
    route_options,
)
from skerry.cli.output import Carving, Output, conefor_targets


@click.command()
@route_options("straight")
@click.option("--loops", type=int, metavar="N", help="Add up to N bridges that shorten walks most.")
@click.option("--redundant", is_flag=True, help="Add bridges so that losing one parts nothing.")
@land_options
@carving_options
@common_options(".png, .svg, .csv, .geojson, .gpkg, or labels as .tif or .npy")
def connect(
    source: Source,
    output: Output,
    costs: Costs,
    carving: Carving,
    conefor: str | None,
    scheduler: str | None,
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
    from skerry.front_ends.support import formats

    others = carving.targets() + conefor_targets(conefor, options["route"])
    with output.opened(formats.PLAN_FORMATS, others) as stream, cluster_at(scheduler):
        with watching() as progress:
            cost = costs.read()
            file = source.file(dask=scheduler is not None)
            carving.check(file, options["unscale"])
            plan = skerry.connect(file, cost=cost, progress=progress, **options)
            output.save(plan)
            carving.save(plan, output)
            if conefor:
                plan.save_conefor(conefor, output.overwrite)
        carving.show(plan, output, stream)
        output.show(plan, stream)
        if not (plan.connected or output.as_json):
            ways = _ways_to_join_more(has_costs=cost is not None, **options)
            print(f"To join more, {', or '.join(ways)}.", file=stream)


def _ways_to_join_more(
    has_costs: bool,
    route: str,
    min_length: str | None,
    max_length: str | None,
    border: int | None,
    barrier: object,
    **_: object,
) -> Iterator[str]:
    if max_length is not None:
        yield "raise --max-length"
    if min_length not in (None, "0"):
        yield "lower --min-length"
    if border:
        yield "narrow --border"
    if barrier:
        yield "open a gap in the barriers"
    if has_costs:
        yield "give the impassable cells a cost"
    if route == "straight" and barrier:
        yield "let bridges bend with --route least-cost"
    elif route == "straight":
        yield "allow any angle with --route euclidean"
