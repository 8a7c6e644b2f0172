"""`skerry list`."""

import sys
from itertools import islice
from typing import Any

import click

from skerry.cli.options import group_options


@click.command("list")
@click.option("--limit", type=click.IntRange(0), metavar="N", help="Stop after N.")
@group_options
def list_groups(limit: int | None, **options: Any) -> None:
    """Print groups or partitions one by one. MAP may be a graph, polygons, or -.

    \b
    Examples:
      skerry list seats.txt --size 7 --at-least S=4
      skerry list map.txt --size 5 --containing 2,2 --limit 12 -o sheet.png
      skerry list counties.json --parts 3 --balance pop --tolerance 0.005 -o plans.csv
    """
    from skerry.cli.group_input import asked_by
    from skerry.cli.group_output import GroupOutput

    output = GroupOutput(options)
    with asked_by(options, bar=False) as asked:
        if options["parts"] is None:
            output.show_batches(asked, asked.choices.batches(limit))
        else:
            output.show(asked, islice(asked.choices, limit and min(limit, sys.maxsize)))
