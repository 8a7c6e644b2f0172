"""`skerry sample`."""

from typing import Any

import click

from skerry.cli.choices import (
    chain_options,
    check_kind,
    check_paths,
    choices_of,
    list_found,
)
from skerry.cli.console import note, watching
from skerry.cli.files import Source
from skerry.cli.options import group_options, recom_options
from skerry.cli.output import Assignments, Output


@click.command()
@click.option(
    "-n", "number", type=int, default=1, show_default=True, help="How many, with replacement."
)
@click.option("--seed", type=int, help="Makes the sample repeat.")
@recom_options
@group_options
def sample(
    source: Source,
    output: Output,
    assignments: Assignments,
    number: int,
    seed: int | None,
    recom: bool,
    every: int | None,
    start: object,
    **rule: Any,
) -> None:
    """Draw groups or partitions, exactly uniformly or by ReCom. MAP may be a graph or polygons.

    \b
    Examples:
      skerry sample precincts.txt --size 20 -n 1000 --seed 1 --json
      skerry sample hexes.txt --adjacency 6 --size 9 -n 8 -o sheet.png
      skerry sample counties.shp --parts 3 --balance pop --tolerance 0.01 -n 8 -o plans.gpkg
      skerry sample tracts.json --parts 8 --balance pop --tolerance 0.5% --recom -n 1000 --json
    """
    from skerry.front_ends.support import formats

    check_kind(rule["parts"], {}, {"recom": recom})
    chains = chain_options(recom, every, start)
    is_streamed = recom and not assignments.assignments  # The plans then show the progress.
    with output.opened(formats.CHOICE_FORMATS, assignments.targets(rule["parts"])) as stream:
        with watching() as progress:
            choices = choices_of(source.file(), None if is_streamed else progress, **rule)
            check_paths(choices, output)
            if is_streamed:
                drawn = choices.iter_recom(number, seed=seed, **chains)
            elif recom:
                drawn = choices.recom(number, seed=seed, **chains)
            else:
                drawn = choices.sample(number, seed)
        if recom:
            note("these plans are from ReCom, which is not uniform")
        assignments.save(choices, drawn, output)
        list_found(choices, drawn, output, stream)
