"""`skerry sample`."""

from typing import Any

import click

from skerry.cli.options import group_options


@click.command()
@click.option("-n", "number", type=int, default=1, show_default=True, help="How many to draw.")
@click.option("--seed", type=int, help="Makes the sample repeat.")
@group_options
def sample(number: int, seed: int | None, **options: Any) -> None:
    """Draw groups at random, exactly uniformly and with replacement. MAP may be a graph, or -.

    \b
    Examples:
      skerry sample precincts.txt --size 20 -n 1000 --seed 1 --json
      skerry sample hexes.txt --adjacency 6 --size 9 -n 8 -o sheet.png
    """
    from skerry.cli.group_input import groups_from
    from skerry.cli.group_output import GroupOutput

    output = GroupOutput(options)
    with groups_from(options) as (groups, source):
        output.check(source)
        drawn = groups.sample(number, seed)
    output.show(source, drawn)
