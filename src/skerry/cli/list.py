"""`skerry list`."""

from typing import Any

import click

from skerry.cli.choices import choices_of, list_found
from skerry.cli.console import watching
from skerry.cli.files import Source
from skerry.cli.options import group_options
from skerry.cli.output import Output


@click.command("list")
@click.option("--limit", type=click.IntRange(0), metavar="N", help="Stop after N.")
@group_options
def list_groups(source: Source, output: Output, limit: int | None, **rule: Any) -> None:
    """Print groups or partitions one by one. MAP may be a graph, polygons, or -.

    \b
    Examples:
      skerry list seats.txt --size 7 --at-least S=4
      skerry list map.txt --size 5 --containing 2,2 --limit 12 -o sheet.png
      skerry list counties.json --parts 3 --balance pop --tolerance 0.005 -o plans.csv
    """
    from skerry.api.front_ends import formats

    with output.opened(formats.CHOICE_FORMATS) as stream, watching(bar=False):
        choices = choices_of(source, None, **rule)
        list_found(choices, choices, output, stream, limit)
