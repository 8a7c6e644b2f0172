"""`skerry connect` and `skerry islands`."""

import json
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import click

import skerry
from skerry.cli.console import wants_colour, watching
from skerry.cli.options import common_options, land_options
from skerry.errors import InputError, require, warn

_ISLANDS_LISTED = 10
_SECONDS_TO_CONNECT = 10
_LINES_BELOW_THE_MAP = 4


@click.command()
@click.option(
    "--route",
    type=click.Choice(["straight", "euclidean", "least-cost"]),
    default="straight",
    show_default=True,
)
@click.option("--min-length", type=float, help="The shortest straight bridge allowed.")
@click.option("--max-length", type=float, help="The longest bridge allowed.")
@click.option("--measure", type=click.Choice(["edge", "center"]), default="edge", show_default=True)
@click.option("--cost", metavar="FILE", help="Least cost: a raster of costs.")
@click.option("--cost-table", metavar="FILE", help="Least cost: a CSV of class and cost.")
@click.option(
    "--moves", type=int, metavar="4|8", help="Least cost: steps from a cell.  [default: 8]"
)
@land_options
@click.option("--carved", metavar="FILE", help="Write the map with its bridges filled in.")
@click.option("--bridge-width", type=click.IntRange(1), metavar="N", help="In cells, for --carved.")
@click.option(
    "--conefor", metavar="PREFIX", help="Write PREFIX_nodes.txt and PREFIX_distances.txt."
)
@click.option("--no-map", is_flag=True, help="Print the summary without drawing the map.")
@common_options(".png, .svg, .csv, .geojson, or labels as .tif or .npy")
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

    if bridge_width and not carved:
        raise InputError("--bridge-width has no meaning without --carved")
    targets: list[tuple[str, tuple[str, ...]]] = [(path, exports.PLAN_FORMATS) for path in outputs]
    targets += [(carved, exports.CARVED_FORMATS)] if carved else []
    targets += [(path, (".txt",)) for path in exports.conefor_paths(conefor)] if conefor else []
    exports.check_outputs(targets, overwrite)
    options["cost"] = _cost(options["cost"], options.pop("cost_table"))
    with _map(options) as grid:
        with watching() as progress:
            plan = skerry.connect(grid, progress=progress, **options)
            # Files come last, since one of them may replace the map that is being streamed.
            picture = "" if as_json or no_map else _drawn(plan) + "\n"
            if conefor:
                exports.save_conefor(plan, conefor, options["max_length"])
            for path in outputs:
                plan.save(path, overwrite)
            if carved:
                exports.save_carved(plan, carved, bridge_width or 1, overwrite)
        if as_json:
            head = {"total": plan.total, "unit": plan.unit, "connected": plan.connected}
            head |= {"network_count": plan.network_count, "island_count": plan.islands.count}
            _print_json(head, "bridges", plan._bridge_dicts())
        else:
            print(picture + plan._summary())
            if not plan.connected:
                print("The islands cannot all be joined.")


@click.command()
@land_options
@common_options("labels as .tif or .npy, a table as .csv, or .png or .svg")
def islands(outputs: tuple[str, ...], overwrite: bool, as_json: bool, **options: Any) -> None:
    """Number and measure a map's islands. MAP may be - for standard input.

    \b
    Examples:
      skerry islands map.txt
      skerry islands cover.tif --land 1,2 --min-cells 10 -o labels.tif -o patches.csv
    """
    import numpy as np

    from skerry.api import exports
    from skerry.draw.terminal import aligned
    from skerry.formats.table import record_rows

    exports.check_outputs([(path, exports.ISLAND_FORMATS) for path in outputs], overwrite)
    with _map(options) as grid, watching() as progress:
        found = skerry.find_islands(grid, progress=progress, **options)
        table = np.rec.fromarrays([np.arange(1, found.count + 1), found.cell_counts, found.areas])
        for path in outputs:
            found.save(path, overwrite)
    names = ("id", "cell_count", "area")
    if as_json:
        rows = (dict(zip(names, row, strict=True)) for row in record_rows(table))
        _print_json({"island_count": found.count}, "islands", rows)
        return
    print(
        found._summary()
        + (f"; the {_ISLANDS_LISTED} largest:" if found.count > _ISLANDS_LISTED else "")
    )
    largest = table[np.argsort(-found.areas, kind="stable")[:_ISLANDS_LISTED]].tolist()
    if largest:
        print(
            aligned(
                [
                    names,
                    *(
                        (number, f"{cells:,}", f"{area:,.15g}" if area < 1e4 else f"{area:,.0f}")
                        for number, cells, area in largest
                    ),
                ]
            )
        )


def _cost(raster: str | None, table: str | None) -> Any:
    from skerry.cli.inputs import read_map, read_pairs
    from skerry.formats.detect import Reading

    if raster and table:
        raise InputError("--cost and --cost-table each give the costs; give one of them")
    if table:
        return read_pairs(table, "class", "cost")
    return read_map(raster, Reading(stream=True)) if raster else None


@contextmanager
def _map(options: dict[str, Any]) -> Iterator[Any]:
    """Take the map out of the options. With a scheduler, its workers read the strips."""
    from skerry.cli.inputs import read_map, reading_of

    grid = read_map(options.pop("source"), reading_of(options)._replace(stream=True))
    if (address := options.pop("scheduler")) is None:
        yield grid
        return
    distributed = require("distributed", "dask", "--scheduler")
    from skerry.bridges.dask_strips import as_dask

    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the scheduler at {address}: {error}") from error
    with client:
        if not client.nthreads():
            warn(f"the cluster at {address} has no workers yet; waiting for one")
        yield grid if grid._shading else replace(grid, values=as_dask(grid.values))


def _drawn(plan: "skerry.Plan") -> str:
    from skerry.api.pictures import sketch_of
    from skerry.draw import terminal

    columns, lines = shutil.get_terminal_size()
    lines = max(1, lines - _LINES_BELOW_THE_MAP)
    symbols = terminal.UNICODE_SYMBOLS if sys.stdout.isatty() else terminal.ASCII_SYMBOLS
    try:
        symbols.encode(sys.stdout.encoding or "ascii")
    except UnicodeEncodeError:
        symbols = terminal.ASCII_SYMBOLS
    sketch = sketch_of(
        plan.islands, plan, terminal.fitting_scale(plan._ruler.shape, lines, columns)
    )
    return terminal.map_text(sketch, lines, columns, symbols, wants_colour())


def _print_json(head: dict[str, Any], key: str, rows: Iterable[dict[str, Any]]) -> None:
    """Print one object whose last item is a list too long to hold as text."""
    sys.stdout.write(json.dumps(head | {key: []}).removesuffix("]}"))
    sys.stdout.writelines(
        (", " if index else "") + json.dumps(row) for index, row in enumerate(rows)
    )
    print("]}")
