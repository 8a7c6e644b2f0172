"""`skerry best`."""

from typing import TYPE_CHECKING, Any

import click

from skerry.cli.choices import (
    check_kind,
    check_paths,
    choices_of,
    list_found,
)
from skerry.cli.console import watching
from skerry.cli.files import Source, file_or_name
from skerry.cli.options import (
    group_options,
    seed_option,
    time_limit_option,
    winner_option,
)
from skerry.cli.output import Assignments, Output
from skerry.cli.parsing import parse_with
from skerry.errors import InputError

if TYPE_CHECKING:
    import skerry


@click.command()
@click.option(
    "--weights",
    metavar="FILE",
    callback=parse_with(file_or_name, "a file"),
    help="A map of weights. For a graph: a CSV of node and weight, or an attribute's name.",
)
@click.option("--minimize", is_flag=True, help="Find the least weight, not the greatest.")
@time_limit_option
@seed_option
@winner_option("--most-wins", "With --parts: win the most parts.")
@click.option("--no-map", is_flag=True, help="Print the scores without drawing the map.")
@group_options
def best(
    source: Source,
    output: Output,
    assignments: Assignments,
    weights: "skerry.File | str | None",
    minimize: bool,
    time_limit: float | None,
    seed: int,
    most_wins: str | None,
    no_map: bool,
    **rule: Any,
) -> None:
    """Find the heaviest group, or the most compact partition. MAP may be a graph, polygons, or -.

    \b
    Examples:
      skerry best parcels.txt --size 12 --at-least wetland=3 --weights value.csv
      skerry best habitat.tif --at-least 3=40 --weights cost.tif --minimize --time-limit 60
      skerry best qubits.graphml --size 8 --weights error --minimize
      skerry best counties.shp --parts 3 --balance pop --tolerance 0.01 -o plan.png
      skerry best precincts.txt --parts 5 --tolerance 0 --most-wins S
    """
    from skerry.front_ends.support import formats

    for_groups = {"weights": weights, "minimize": minimize}
    check_kind(rule["parts"], for_groups, {"most_wins": most_wins})
    if weights is None and rule["parts"] is None:
        raise InputError("Missing option '--weights', or '--parts' for the best partition.")
    with output.opened(formats.CHOICE_FORMATS, assignments.targets(rule["parts"])) as stream:
        with watching() as progress:
            choices = choices_of(source.file(), progress, **rule)
            check_paths(choices, output)
            if weights is None:
                found = choices.best(time_limit, most_wins=most_wins, seed=seed)
            else:
                found = choices.best(weights, minimize, time_limit, seed=seed)
        assignments.save(choices, [found] if found else [], output)
        if found is None:
            list_found(choices, [], output, stream)
        else:
            output.save(found)
            output.show(found.summary if no_map and not output.as_json else found, stream)
