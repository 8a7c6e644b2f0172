"""`skerry best`."""

from typing import Any

import click

from skerry.cli.options import group_options, time_limit_option
from skerry.errors import InputError


@click.command()
@click.option(
    "--weights",
    metavar="FILE",
    help="A map of weights. For a graph: a CSV of node and weight, or an attribute's name.",
)
@click.option("--minimize", is_flag=True, help="Find the least weight, not the greatest.")
@time_limit_option
@click.option("--most-wins", metavar="CLASS|A,B", help="With --parts: win the most parts.")
@group_options
def best(
    weights: str | None,
    minimize: bool,
    time_limit: float | None,
    most_wins: str | None,
    **options: Any,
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
    from skerry.cli.group_input import asked_by, check_kind, numbers_named
    from skerry.cli.group_output import GroupOutput

    check_kind(
        options,
        {"weights": weights, "minimize": minimize, "time_limit": time_limit},
        {"most_wins": most_wins},
    )
    if weights is None and options["parts"] is None:
        raise InputError("Missing option '--weights', or '--parts' for the best partition.")
    output, bound = GroupOutput(options), None
    with asked_by(options) as asked:
        output.check(asked)
        if weights is None:
            found, scores = _best_partition(asked, most_wins)
        else:
            numbers = numbers_named(weights, asked.places, "weight")
            group = asked.choices.best(numbers, minimize, time_limit, unscale=options["unscale"])
            found, scores = ([group.cells], {"weight": group.weight}) if group else ([], {})
            bound = group and group.bound
    output.show(asked, found, bound, **scores)


def _best_partition(asked: Any, most_wins: str | None) -> tuple[list[Any], dict[str, float]]:
    partitions, winner = asked.choices, None if most_wins is None else asked.winner(most_wins)
    found = partitions.most_compact() if winner is None else partitions.most_wins(winner)
    if found is None:
        return [], {}
    labels = asked.places.labels(found)
    wins = {} if winner is None else {"wins": partitions.wins_of(labels, winner)}
    return [found], {**wins, "cut": partitions.cut_of(labels)}
