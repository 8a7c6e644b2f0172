"""`skerry sample`."""

from typing import Any

import click

from skerry.cli.choices import (
    check_paths,
    choices_of,
    list_found,
)
from skerry.cli.console import watching
from skerry.cli.files import Source
from skerry.cli.options import group_options
from skerry.cli.output import Assignments, Output


@click.command()
@click.option(
    "-n", "number", type=int, default=1, show_default=True, help="How many, with replacement."
)
@click.option("--seed", type=int, help="Makes the sample repeat.")
@group_options
def sample(
    source: Source,
    output: Output,
    assignments: Assignments,
    number: int,
    seed: int | None,
    **rule: Any,
) -> None:
    """Draw groups or partitions, exactly uniformly. MAP may be a graph, polygons, or -.

    \b
    Examples:
      skerry sample precincts.txt --size 20 -n 1000 --seed 1 --json
      skerry sample hexes.txt --adjacency 6 --size 9 -n 8 -o sheet.png
      skerry sample counties.shp --parts 3 --balance pop --tolerance 0.01 -n 8 -o plans.gpkg
    """
    from skerry.front_ends.support import formats

    with output.opened(formats.CHOICE_FORMATS, assignments.targets(rule["parts"])) as stream:
        with watching() as progress:
            choices = choices_of(source.file(), progress, **rule)
            check_paths(choices, output)
            drawn = choices.sample(number, seed)
        assignments.save(choices, drawn, output)
        list_found(choices, drawn, output, stream)
