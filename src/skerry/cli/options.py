"""The options that several commands share."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import click

from skerry.cli import parsing
from skerry.cli.files import Costs, Source, file_or_name
from skerry.cli.output import Assignments, Carving, Output
from skerry.cli.parsing import parse_with

F = TypeVar("F", bound=Callable[..., Any])


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def bundle(
    name: str, record: type[NamedTuple], *options: Callable[[Any], Any]
) -> Callable[[Any], Any]:
    """Return a decorator that adds options, and hands them to the command as one record."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def with_record(**given: object) -> None:
            fields = {field: given.pop(field) for field in record._fields if field in given}
            make: Callable[..., Any] = record
            command(**given, **{name: make(**fields)})

        return together(*options)(with_record)

    return decorate


def _value_option(name: str, help: str) -> Callable[[F], F]:
    callback = parse_with(parsing.values, "a value")
    return click.option(name, multiple=True, metavar="VALUE", callback=callback, help=help)


def _quota_option(name: str, help: str) -> Callable[[F], F]:
    callback = parse_with(parsing.quotas, "CLASS=NUMBER, once for each class")
    return click.option(name, multiple=True, metavar="NAME=N", callback=callback, help=help)


def _cells_option(name: str, help: str) -> Callable[[F], F]:
    callback = parse_with(parsing.cells, "a cell")
    return click.option(name, multiple=True, metavar="CELL", callback=callback, help=help)


def winner_option(name: str, help: str) -> Callable[[F], F]:
    callback = parse_with(parsing.typed, "a class")
    return click.option(name, metavar="CLASS|A,B", callback=callback, help=help)


text_options = together(
    click.option("--header", type=int, metavar="N", help="Skip N lines, and guess no others."),
    click.option("--sep", metavar="CHAR", help="The separator; ' ' for spaces, '' for none."),
    # It is eager since the other options' files are opened with it.
    click.option("--encoding", metavar="NAME", is_eager=True, help="Of text files, such as cp949."),
)
unscale_option = click.option(
    "--unscale/--no-unscale", default=True, help="Apply raster bands' scales.  [default: yes]"
)
time_limit_option = click.option(
    "--time-limit", type=float, metavar="SECONDS", help="Then give the best so far, with a bound."
)
seed_option = click.option(
    "--seed", type=int, default=0, help="Another seed makes other random choices."
)
memory_option = click.option("--memory", metavar="BYTES", help="The memory limit, such as 2GB.")
workers_option = click.option("--workers", type=int, help="Threads to use.  [default: all cores]")


def output_options(formats: str) -> Callable[[Any], Any]:
    help = f"Write {formats}; repeatable."
    return bundle(
        "output",
        Output,
        click.option("-o", "--output", "paths", multiple=True, metavar="FILE", help=help),
        click.option("--overwrite", is_flag=True, help="Replace files that exist."),
        click.option("--json", "as_json", is_flag=True, help="Print JSON."),
    )


def source_options(metavar: str) -> Callable[[F], F]:
    return bundle(
        "source",
        Source,
        click.argument("path", metavar=metavar),
        click.option("--band", help="A raster's band, by number or name. Or write FILE:BAND."),
        click.option("--layer", metavar="NAME", help="A layer, a sheet or a NetCDF variable."),
        click.option("--level", metavar="NAME", help="A level of an LDtk project."),
        click.option("--crs", help="For a map that names none, or a wrong one: EPSG:4326."),
        text_options,
    )


def common_options(formats: str) -> Callable[[F], F]:
    return together(
        source_options("MAP"),
        unscale_option,
        workers_option,
        output_options(formats),
    )


def cost_options(raster_help: str, table_help: str) -> Callable[[Any], Any]:
    return bundle(
        "costs",
        Costs,
        click.option("--cost", metavar="FILE", help=raster_help),
        click.option("--cost-table", metavar="FILE", help=table_help),
    )


unit_option = click.option(
    "--unit",
    type=click.Choice(["cells", "map"]),
    help="Measure in cells, or in the map's own plane, and not on the ground.",
)
scheduler_option = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")

land_options = together(
    _value_option("--land", "The value that is land; repeat it, or list them: 1,2 or 30..32."),
    click.option(
        "--land-property", metavar="NAME[=VALUE]", help="Land is the Tiled tiles that have this."
    ),
    _value_option("--water", "The value that is water; all others are land."),
    click.option("--threshold", type=float, help="Land is every value at or above this."),
    click.option("--invert", is_flag=True, help="Swap land and water."),
    click.option(
        "--barrier",
        multiple=True,
        metavar="VALUE|FILE",
        callback=parse_with(parsing.barrier, "values or files"),
        help="Cells that no bridge crosses: values, 'nodata', a mask, lines or polygons.",
    ),
    click.option(
        "--adjacency", type=int, default=4, metavar="4|6|8", help="6 is hexagons; 8 joins corners."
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
    click.option(
        "--resolution", metavar="SIZE", help="For routes over cells: polygons' cell size."
    ),
    click.option(
        "--cell-size",
        metavar="SIZE|H,W",
        callback=parse_with(parsing.cell_size, "a number or HEIGHT,WIDTH"),
        help="A cell's size, for a map with no georeference: 30, or 30m.",
    ),
    unit_option,
    click.option("--point-area", metavar="FIELD", help="Points are discs of this many km2."),
    click.option(
        "--wrap/--no-wrap", default=None, help="Whether the first and last columns touch."
    ),
    scheduler_option,
)


carving_options = together(
    click.option(
        "--border", type=int, metavar="N", help="Keep out of the outer N rows and columns."
    ),
    bundle(
        "carving",
        Carving,
        click.option("--carved", metavar="FILE", help="Write the map with its bridges filled in."),
        click.option(
            "--fill",
            metavar="VALUE",
            help="For --carved: the map's own file, with this in bridges.",
        ),
        click.option(
            "--fill-small", metavar="VALUE", help="With --fill: put this in what --min-cells drops."
        ),
        click.option(
            "--bridge-width", type=click.IntRange(1), metavar="N", help="In cells, for --carved."
        ),
        click.option("--no-map", is_flag=True, help="Print the summary without drawing the map."),
    ),
)
resample_option = click.option(
    "--resample",
    type=click.Choice(["nearest", "mean", "max"]),
    help="For costs on another grid or CRS.",
)


def route_options(default: str) -> Callable[[F], F]:
    routes = ["straight", "euclidean", "least-cost"]
    measures = ["edge", "center", "centroid"]
    return together(
        click.option("--route", type=click.Choice(routes), default=default, show_default=True),
        click.option("--min-length", metavar="LENGTH", help="The shortest straight link allowed."),
        click.option(
            "--max-length", metavar="LENGTH", help="The longest link allowed: 500, or 2km."
        ),
        click.option("--measure", type=click.Choice(measures), default="edge", show_default=True),
        cost_options("Least cost: a raster of costs.", "Least cost: a CSV of class and cost."),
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
        callback=parse_with(parsing.size, "a whole number or LOW..HIGH"),
        help="Cells in a group or part.  [default: any]",
    ),
    _quota_option("--at-least", "At least N of a class or an amount; repeatable."),
    _quota_option("--at-most", "At most N of a class or an amount; repeatable."),
    winner_option("--majority", "More than half, or more of A than of B."),
    click.option(
        "--amount",
        "amounts",
        multiple=True,
        metavar="NAME=FILE",
        callback=parse_with(parsing.amounts, "NAME=FILE, once for each name"),
        help="A map of numbers, such as people; repeatable.",
    ),
    click.option("--parts", type=int, metavar="N", help="Divide the whole map into N parts."),
    click.option("--balance", metavar="AMOUNT", help="What parts share out.  [default: cells]"),
    click.option(
        "--tolerance",
        metavar="SHARE",
        help="How far a part may be from an equal share: 0.01 or 1%.",
    ),
    click.option(
        "--max-cut",
        metavar="N",
        callback=parse_with(parsing.exact_number, "a number"),
        help="Only partitions that part at most N pairs of neighbours, or that weight.",
    ),
    click.option(
        "--edge-weight", metavar="NAME", help="Weigh the cut by an edge attribute, or length."
    ),
    unit_option,
    _value_option("--exclude", "Cells of this value are in no group."),
    _cells_option("--containing", "Every group holds this: ROW,COL, a node, a name, or a mask."),
    _cells_option("--avoiding", "Likewise, no group holds this."),
    click.option("--adjacency", type=int, metavar="4|6|8", help="6 is hexagons.  [default: 4]"),
    click.option("--attribute", metavar="NAME", help="The attribute with a graph's classes."),
    click.option(
        "--graph/--no-graph", default=None, help="A bare table is edges, or their matrix."
    ),
    click.option(
        "--snap", metavar="LENGTH", help="Polygons this close are neighbours: 0.5 or 50cm."
    ),
    click.option(
        "--join",
        multiple=True,
        metavar="A,B|nearest",
        callback=parse_with(parsing.each_typed, "two nodes"),
        help="Two more neighbours, such as the ends of a ferry; repeatable. Or tie small islands.",
    ),
    click.option("--engine", type=click.Choice(["auto", "grow", "slide", "sweep", "solver"])),
    click.option("--name-by", metavar="NAME", help="The attribute that names nodes in results."),
    memory_option,
    click.option("--force", is_flag=True, help="Run although the estimate is over a day."),
)

assignment_options = bundle(
    "assignments",
    Assignments,
    click.option(
        "--assignments", metavar="FILE", help="With --parts: a CSV with a column a partition."
    ),
    click.option("--key", metavar="NAME", help="For --assignments: the attribute that names rows."),
)

group_options = together(
    assignment_options, rule_options, common_options(".csv, .gpkg, or a sheet as .png or .svg")
)


def recom_options(command: F) -> F:
    """Add --recom, --every and --start."""
    start = click.option(
        "--start",
        metavar="FIELD|FILE",
        callback=parse_with(file_or_name, "a file"),
        help="The plan that its chains begin at.  [default: each its own, with a burn-in]",
    )
    every = click.option(
        "--every", type=int, metavar="N", help="Keep each Nth step.  [default: 100]"
    )
    recom = click.option(
        "--recom", is_flag=True, help="Draw by the Markov chain ReCom: any size, but not uniform."
    )
    return recom(every(start(command)))
