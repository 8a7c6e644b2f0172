"""`skerry reserve`."""

from collections.abc import Callable
from typing import Any

import click

import skerry
from skerry.cli import parsing
from skerry.cli.console import watching
from skerry.cli.files import Source, file_or_name, open_file
from skerry.cli.options import (
    F,
    memory_option,
    output_options,
    seed_option,
    source_options,
    unit_option,
    unscale_option,
    workers_option,
)
from skerry.cli.output import Output
from skerry.cli.parsing import parse_with


def _targets(texts: tuple[str, ...]) -> object:
    if len(texts) == 1 and "=" not in texts[0]:
        return file_or_name(texts[0])
    return dict(text.rsplit("=", 1) for text in texts)


def _lock(texts: tuple[str, ...]) -> object:
    first = file_or_name(texts[0])
    return parsing.each_typed(texts) if texts[1:] or isinstance(first, str) else first


def _lock_option(name: str, help: str) -> Callable[[F], F]:
    callback = parse_with(_lock, "a mask, a field or a unit")
    return click.option(
        name, multiple=True, metavar="FILE|FIELD|UNIT", callback=callback, help=help
    )


@click.command()
@source_options("UNITS")
@click.argument("features", nargs=-1)
@click.option(
    "--targets",
    multiple=True,
    metavar="17%|N|FILE|NAME=N",
    callback=parse_with(_targets, "one target, or NAME=TARGET for each"),
    help="A share of each feature, an amount, or a CSV. Or repeat it, with features' names.",
)
@click.option(
    "--classes", multiple=True, metavar="FILE", help="A raster whose classes are features."
)
@click.option("--pieces", type=int, metavar="N", help="The most connected pieces.  [default: any]")
@click.option("--boundary-penalty", type=float, help="The cost of each unit of boundary: the BLM.")
@click.option("--cost", metavar="FIELD|FILE", help="For polygons or a graph.  [default: cost]")
@_lock_option("--locked-in", "Units that the reserve must hold; repeat it for single units.")
@_lock_option("--locked-out", "Likewise, units that it must not.")
@click.option("--time-limit", type=float, default=60, show_default=True, metavar="SECONDS")
@click.option(
    "--gap",
    metavar="SHARE",
    default="0",
    help="Stop this near to the bound: 0.01 or 1%.",
)
@click.option("--name-by", metavar="FIELD", help="The field with the units' ids.")
@click.option("--snap", metavar="LENGTH", help="Polygons this close are neighbours: 0.5 or 50cm.")
@click.option(
    "--ignore",
    multiple=True,
    metavar="NAME",
    callback=parse_with(parsing.values, "a name"),
    help="Go on without this column or setting of Marxan's; repeatable.",
)
@unit_option
@unscale_option
@seed_option
@memory_option
@workers_option
@click.option("--table", metavar="FILE", help="Write each feature's total, target and amount held.")
@output_options(".csv, .tif, .npy, .gpkg, .png or .svg")
def reserve(
    source: Source,
    output: Output,
    features: tuple[str, ...],
    classes: tuple[str, ...],
    table: str | None,
    cost: str | None,
    **options: Any,
) -> None:
    """Choose the cheapest planning units that meet a target for every feature.

    UNITS is a raster of costs, polygons, a graph, or Marxan's folder. FEATURES are rasters, with a
    band for each, or fields.

    \b
    Examples:
      skerry reserve marxan/input.dat -o units.csv
      skerry reserve cost.tif species.tif --targets 17% --pieces 1 -o reserve.tif -o reserve.png
      skerry reserve parcels.gpkg owls wetland --cost price --targets owls=40 --locked-in park
    """
    from skerry.front_ends.support import formats

    tables = [(table, formats.TOTAL_FORMATS)] if table else []
    with output.opened(formats.RESERVE_FORMATS, tables) as stream:
        with watching() as progress:
            found = skerry.design_reserve(
                source.file(),
                list(map(file_or_name, features)) or None,
                classes=list(map(open_file, classes)) or None,
                cost=cost and file_or_name(cost),
                progress=progress,
                for_saving=output.paths,
                **options,
            )
        output.save(found)
        if table:
            found.save_targets(table, output.overwrite)
        output.show(found, stream)
