"""`skerry list`."""

import sys
from itertools import islice
from typing import Any

import click

from skerry.cli.choices import choices_of, list_found
from skerry.cli.console import watching
from skerry.cli.files import Source
from skerry.cli.options import group_options
from skerry.cli.output import Assignments, Output


@click.command("list")
@click.option("--limit", type=click.IntRange(0), metavar="N", help="Stop after N.")
@group_options
def list_groups(
    source: Source, output: Output, assignments: Assignments, limit: int | None, **rule: Any
) -> None:
    """Print groups or partitions one by one. MAP may be a graph, polygons, or -.

    \b
    Examples:
      skerry list seats.txt --size 7 --at-least S=4
      skerry list map.txt --size 5 --containing 2,2 --limit 12 -o sheet.png
      skerry list counties.json --parts 3 --balance pop --tolerance 0.005 -o plans.csv
    """
    from skerry.front_ends.support import formats

    with (
        output.opened(formats.CHOICE_FORMATS, assignments.targets(rule["parts"])) as stream,
        watching(bar=False),
    ):
        choices = choices_of(source.file(), None, **rule)
        found = choices
        if assignments.assignments:  # That table needs all of them at once.
            found = list(islice(choices, limit and min(limit, sys.maxsize)))
            assignments.save(choices, found, output)
        list_found(choices, found, output, stream, limit)
