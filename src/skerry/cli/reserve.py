"""`skerry reserve`."""

from collections.abc import Callable
from typing import Any

import click
from click.core import ParameterSource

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
from skerry.errors import InputError
from skerry.options import Option

_ONLY_FOR_A_SEARCH = (
    *("alternatives", "budget", "pieces", "locked_in", "locked_out"),
    *("time_limit", "gap", "seed", "memory", "workers"),
)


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
@click.option("--feature-by", metavar="FIELD", help="For a layer of ranges: the species' names.")
@click.option(
    "--budget", metavar="COST|5%", help="The most to spend. The least shortfall is then sought."
)
@click.option(
    "--score",
    metavar="FILE|FIELD",
    callback=parse_with(file_or_name, "a file"),
    help="Seek nothing, but say what this reserve costs, holds and misses.",
)
@click.option(
    "--alternatives",
    type=click.IntRange(1),
    metavar="N",
    help="Find up to N different reserves within --gap. -o then writes the units' frequencies.",
)
@click.option("--pieces", type=int, metavar="N", help="The most connected pieces.  [default: any]")
@click.option("--boundary-penalty", type=float, help="The cost of each unit of boundary: the BLM.")
@click.option("--edge-factor", type=float, default=1, help="What the map's edge counts for in it.")
@click.option("--cost", metavar="FIELD|FILE", help="For polygons or a graph.  [default: cost]")
@_lock_option("--locked-in", "Units that the reserve must hold; repeat it for single units.")
@_lock_option("--locked-out", "Likewise, units that it must not.")
@click.option("--time-limit", type=float, default=60, show_default=True, metavar="SECONDS")
@click.option(
    "--gap",
    metavar="SHARE",
    help="Stop this near to the bound: 0.01 or 1%.  [default: 0, or for alternatives 5%]",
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
    score: object,
    alternatives: int | None,
    cost: str | None,
    **options: Any,
) -> None:
    """Choose the cheapest planning units that meet a target for every feature.

    UNITS is a raster of costs, polygons, a graph, or Marxan's folder. FEATURES are rasters with a
    band for each, layers of ranges, or fields.

    \b
    Examples:
      skerry reserve marxan/input.dat -o units.csv
      skerry reserve cost.tif species.tif --targets 17% --pieces 1 -o reserve.tif -o reserve.png
      skerry reserve parcels.gpkg owls wetland --cost price --targets owls=40 --locked-in park
      skerry reserve cost.tif species.tif --targets 20% --score parks.gpkg --table gaps.csv
      skerry reserve cost.tif ranges.gpkg --feature-by species --targets 20% --budget 5%
      skerry reserve marxan/input.dat --alternatives 100 -o summed.csv -o summed.png
    """
    from skerry.front_ends.support import formats

    tables = [(table, formats.TOTAL_FORMATS)] if table else []
    with output.opened(formats.RESERVE_FORMATS, tables) as stream:
        sources = source.file(), list(map(file_or_name, features)) or None
        options["cost"] = cost and file_or_name(cost)
        options["classes"] = list(map(open_file, classes)) or None
        result: skerry.Reserve | skerry.Alternatives
        if score is not None:
            result = found = skerry.score_reserve(score, *sources, **_for_scoring(options))
        else:
            found, result = _search(sources, alternatives, output, options)
        output.save(result)
        if table:
            found.save_targets(table, output.overwrite)
        output.show(result, stream)


def _for_scoring(options: dict[str, Any]) -> dict[str, Any]:
    context = click.get_current_context()
    for name in _ONLY_FOR_A_SEARCH:
        if context.get_parameter_source(name) != ParameterSource.DEFAULT:
            raise InputError(f"{Option(name)} is for a search, and has no meaning with --score")
    return {name: value for name, value in options.items() if name not in _ONLY_FOR_A_SEARCH}


def _search(
    sources: tuple[object, object],
    alternatives: int | None,
    output: Output,
    options: dict[str, Any],
) -> tuple["skerry.Reserve", "skerry.Reserve | skerry.Alternatives"]:
    """Return the best reserve, and what to show. Its alternatives get half of the time."""
    gap = options.pop("gap")
    with watching() as progress:
        options |= {"progress": progress, "for_saving": output.paths}
        if alternatives is None:
            found = skerry.design_reserve(*sources, gap=gap or 0, **options)
            return found, found
        options["time_limit"] /= 2
        found = skerry.design_reserve(*sources, **options)
        shared = {name: options[name] for name in ("time_limit", "seed", "workers", "progress")}
        return found, found.alternatives(alternatives, gap or "5%", **shared)
