"""`skerry sample`."""

from typing import Any

import click

from skerry.cli.options import group_options


@click.command()
@click.option(
    "-n", "number", type=int, default=1, show_default=True, help="How many, with replacement."
)
@click.option("--seed", type=int, help="Makes the sample repeat.")
@group_options
def sample(number: int, seed: int | None, **options: Any) -> None:
    """Draw groups or partitions, exactly uniformly. MAP may be a graph, polygons, or -.

    \b
    Examples:
      skerry sample precincts.txt --size 20 -n 1000 --seed 1 --json
      skerry sample hexes.txt --adjacency 6 --size 9 -n 8 -o sheet.png
      skerry sample counties.shp --parts 3 --balance pop --tolerance 0.01 -n 8 -o plans.gpkg
    """
    from skerry.cli.group_input import asked_by
    from skerry.cli.group_output import GroupOutput

    output = GroupOutput(options)
    with asked_by(options) as asked:
        output.check(asked)
        drawn = asked.choices.sample(number, seed)
    output.show(asked, drawn)
