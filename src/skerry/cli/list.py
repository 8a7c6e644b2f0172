"""`skerry list`."""

import sys
from itertools import islice
from typing import Any

import click

from skerry.cli.options import group_options


@click.command("list")
@click.option("--limit", type=click.IntRange(0), metavar="N", help="Stop after N groups.")
@group_options
def list_groups(limit: int | None, **options: Any) -> None:
    """Print the groups one by one, as they are found. MAP may be a graph, or -.

    \b
    Examples:
      skerry list seats.txt --size 7 --at-least S=4
      skerry list map.txt --size 5 --containing 2,2 --limit 12 -o sheet.png
    """
    from skerry.cli.group_input import groups_from
    from skerry.cli.group_output import GroupOutput

    output = GroupOutput(options)
    with groups_from(options, bar=False) as (groups, source):
        output.show(source, islice(groups, limit and min(limit, sys.maxsize)))
