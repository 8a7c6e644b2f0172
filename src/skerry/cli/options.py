"""The options that several commands share, and the parsing of their values."""

import os
import re
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

_BYTE_UNITS = {"": 0, "k": 1, "m": 2, "g": 3, "t": 4}


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def parsed(parse: Callable[[Any], Any], form: str) -> Callable[..., Any]:
    """Return a Click callback that parses a value, if it was given."""

    def callback(_: click.Context, __: click.Parameter, value: Any) -> Any:
        try:
            return None if value in (None, ()) else parse(value)
        except (ValueError, OverflowError) as error:
            shown = " ".join(value) if isinstance(value, tuple) else value
            raise click.BadParameter(f"{shown!r} is not {form}") from error

    return callback


def _values(texts: tuple[str, ...]) -> list[str]:
    return [value for text in texts for value in re.split(r"(?<=.),(?=\S)", text)]


def _barrier(texts: tuple[str, ...]) -> list[str] | Path:
    files = [
        text
        for text in texts
        if re.search(r"\.[A-Za-z]{3,4}$", text) or (os.sep in text and os.path.isfile(text))
    ]
    if files and len(texts) > 1:
        raise ValueError
    return Path(files[0]) if files else _values(texts)


def _cell_size(text: str) -> float | tuple[float, ...]:
    sides = tuple(map(float, re.split("[,x]", text)))
    return sides[0] if len(sides) == 1 else sides


def _size(text: str) -> int | tuple[int, int]:
    low, dots, high = text.partition("..")
    return (int(low), int(high)) if dots else int(low)


def _exact_number(text: str) -> int | Decimal:
    if re.fullmatch(r"\s*[+-]?[\d_]+\s*", text):
        return int(text)
    if not re.fullmatch(r"\s*[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?\s*", text):
        raise ValueError
    return Decimal(text)


def _share(text: str) -> int | Decimal:
    return Decimal(_exact_number(text[:-1])) / 100 if text.endswith("%") else _exact_number(text)


def _once_each(pairs: list[list[str]], parse: Callable[[str], Any]) -> dict[str, Any]:
    values = {name: parse(text) for name, text in pairs}
    if len(values) < len(pairs):
        raise ValueError
    return values


def _quotas(texts: tuple[str, ...]) -> dict[str, Any]:
    pairs = [pair.rsplit("=", 1) for text in texts for pair in re.split(r"(?<=\d),(?=.+=)", text)]
    return _once_each(pairs, _exact_number)


def _amounts(texts: tuple[str, ...]) -> dict[str, Any]:
    return _once_each([text.split("=", 1) for text in texts], str)


def _bytes(text: str) -> int:
    match = re.fullmatch(r"(.+?)\s*([kmgt]?)(i?)b?", text.lower())
    if not match:
        raise ValueError
    return int(float(match[1]) * (1024 if match[3] else 1000) ** _BYTE_UNITS[match[2]])


def _value_option(name: str, help: str) -> Any:
    callback = parsed(_values, "a value")
    return click.option(name, multiple=True, metavar="VALUE", callback=callback, help=help)


def _quota_option(name: str, help: str) -> Any:
    callback = parsed(_quotas, "CLASS=NUMBER, once for each class")
    return click.option(name, multiple=True, metavar="NAME=N", callback=callback, help=help)


text_options = together(
    click.option("--header", type=int, metavar="N", help="Skip N lines, and guess no others."),
    click.option("--sep", metavar="CHAR", help="The separator; ' ' for spaces, '' for none."),
)
time_limit_option = click.option(
    "--time-limit", type=float, metavar="SECONDS", help="Then give the best so far, with a bound."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def output_options(formats: str) -> Callable[[F], F]:
    help = f"Write {formats}; repeatable."
    return together(
        click.option("-o", "--output", "outputs", multiple=True, metavar="FILE", help=help),
        click.option("--overwrite", is_flag=True, help="Replace files that exist."),
    )


def common_options(formats: str) -> Callable[[F], F]:
    return together(
        click.argument("source", metavar="MAP"),
        click.option("--band", type=int, help="The band of a raster, from 1."),
        click.option("--layer", metavar="NAME", help="A layer, a sheet or a NetCDF variable."),
        click.option("--unscale", is_flag=True, help="Apply the scale and offset of raster bands."),
        text_options,
        click.option("--workers", type=int, help="Threads to use.  [default: all cores]"),
        output_options(formats),
        json_option,
    )


land_options = together(
    _value_option("--land", "The value that is land; repeat it, or list them: 1,2."),
    _value_option("--water", "The value that is water; all others are land."),
    click.option("--threshold", type=float, help="Land is every value at or above this."),
    click.option("--invert", is_flag=True, help="Swap land and water."),
    click.option(
        "--barrier",
        multiple=True,
        metavar="VALUE|FILE",
        callback=parsed(_barrier, "some values or one mask file"),
        help="Cells that no bridge crosses: values, 'nodata', or a mask.",
    ),
    click.option(
        "--adjacency", type=int, default=4, metavar="4|8", help="8 joins cells at corners."
    ),
    click.option("--min-cells", type=int, help="Islands of fewer cells become water."),
    click.option("--min-area", metavar="AREA", help="Likewise by area: in map units, or as 5ha."),
    click.option(
        "--ids",
        is_flag=False,
        flag_value="",
        metavar="[FIELD]",
        callback=lambda _, __, value: value if value is None else value or True,
        help="Each value of the map is one island. For polygons, the field that names them.",
    ),
    click.option("--resolution", metavar="SIZE", help="The cell size at which to draw polygons."),
    click.option(
        "--cell-size",
        metavar="SIZE|H,W",
        callback=parsed(_cell_size, "a number or HEIGHT,WIDTH"),
        help="A cell's size, for a map with no georeference.",
    ),
    click.option("--unit", type=click.Choice(["cells"]), help="Ignore a georeference."),
    click.option(
        "--wrap/--no-wrap", default=None, help="Whether the first and last columns touch."
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
)


carving_options = together(
    click.option(
        "--border", type=int, metavar="N", help="Keep out of the outer N rows and columns."
    ),
    click.option("--carved", metavar="FILE", help="Write the map with its bridges filled in."),
    click.option(
        "--fill", metavar="VALUE", help="For --carved: the map's own file, with this in bridges."
    ),
    click.option(
        "--bridge-width", type=click.IntRange(1), metavar="N", help="In cells, for --carved."
    ),
    click.option("--no-map", is_flag=True, help="Print the summary without drawing the map."),
)
resample_option = click.option(
    "--resample",
    type=click.Choice(["nearest", "mean", "max"]),
    help="For a raster on another grid or CRS.",
)


def route_options(default: str) -> Callable[[F], F]:
    routes, measures = ["straight", "euclidean", "least-cost"], ["edge", "center"]
    return together(
        click.option("--route", type=click.Choice(routes), default=default, show_default=True),
        click.option("--min-length", type=float, help="The shortest straight link allowed."),
        click.option("--max-length", type=float, help="The longest link allowed."),
        click.option("--measure", type=click.Choice(measures), default="edge", show_default=True),
        click.option("--cost", metavar="FILE", help="Least cost: a raster of costs."),
        click.option("--cost-table", metavar="FILE", help="Least cost: a CSV of class and cost."),
        click.option(
            "--moves", type=int, metavar="4|8", help="Least cost: steps from a cell.  [default: 8]"
        ),
        resample_option,
        click.option(
            "--conefor", metavar="PREFIX", help="Write PREFIX_nodes.txt and PREFIX_distances.txt."
        ),
    )


rule_options = together(
    click.option(
        "--size",
        metavar="N|LOW..HIGH",
        callback=parsed(_size, "a whole number or LOW..HIGH"),
        help="Cells in a group or part.  [default: any]",
    ),
    _quota_option("--at-least", "At least N of a class or an amount; repeatable."),
    _quota_option("--at-most", "At most N of a class or an amount; repeatable."),
    click.option("--majority", metavar="CLASS|A,B", help="More than half, or more of A than of B."),
    click.option(
        "--amount",
        "amounts",
        multiple=True,
        metavar="NAME=FILE",
        callback=parsed(_amounts, "NAME=FILE, once for each name"),
        help="A map of numbers, such as people; repeatable.",
    ),
    click.option("--parts", type=int, metavar="N", help="Divide the whole map into N parts."),
    click.option("--balance", metavar="AMOUNT", help="What parts share out.  [default: cells]"),
    click.option(
        "--tolerance",
        metavar="SHARE",
        callback=parsed(_share, "a number such as 0.01 or 1%"),
        help="How far a part may be from an equal share: 0.01 or 1%.",
    ),
    _value_option("--exclude", "Cells of this value are in no group."),
    click.option(
        "--containing",
        multiple=True,
        metavar="CELL",
        help="Every group holds this: ROW,COL, a node, a name, or a mask.",
    ),
    click.option(
        "--avoiding", multiple=True, metavar="CELL", help="Likewise, no group holds this."
    ),
    click.option("--adjacency", type=int, metavar="4|6|8", help="6 is hexagons.  [default: 4]"),
    click.option("--attribute", metavar="NAME", help="The attribute with a graph's classes."),
    click.option("--engine", type=click.Choice(["auto", "grow", "slide", "sweep", "solver"])),
    click.option("--name-by", metavar="NAME", help="The attribute that names nodes in results."),
    click.option(
        "--memory",
        metavar="BYTES",
        callback=parsed(_bytes, "a size such as 2GB"),
        help="The memory limit, such as 2GB.",
    ),
    click.option("--force", is_flag=True, help="Run although the estimate is over a day."),
)

group_options = together(rule_options, common_options(".csv, .gpkg, or a sheet as .png or .svg"))
