"""`skerry best`."""

import os
from typing import Any

import click

from skerry.cli.options import group_options


@click.command()
@click.option(
    "--weights",
    required=True,
    metavar="FILE",
    help="A map of weights. For a graph: a CSV of node and weight, or an attribute's name.",
)
@click.option("--minimize", is_flag=True, help="Find the least weight, not the greatest.")
@group_options
def best(weights: str, minimize: bool, **options: Any) -> None:
    """Find the group of the greatest weight, with proof. MAP may be a graph, or -.

    \b
    Examples:
      skerry best parcels.txt --size 12 --at-least wetland=3 --weights value.csv
      skerry best qubits.graphml --size 8 --weights error --minimize
    """
    from skerry.cli.group_input import groups_from
    from skerry.cli.group_output import GroupOutput

    output = GroupOutput(options)
    with groups_from(options) as (groups, source):
        output.check(source)
        found = groups.best(_weights(weights, source), minimize, unscale=options["unscale"])
    output.show(source, [found.cells] if found else [], found.weight if found else None)


def _weights(name: str, source: Any) -> Any:
    from skerry.cli.inputs import read_map, read_node_values
    from skerry.io.reading import Reading
    from skerry.model.grid import Grid

    if isinstance(source, Grid):
        return read_map(name, Reading())
    is_table = name == "-" or os.path.exists(name)
    return read_node_values(name, source, "weight") if is_table else name
