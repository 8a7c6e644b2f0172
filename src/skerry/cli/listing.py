"""`skerry list`, `skerry sample` and `skerry best`."""

import json
import os
import sys
import time
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import click

from skerry.cli.console import note
from skerry.cli.options import common_options, rule_options, together
from skerry.errors import InputError

_SECONDS_BETWEEN_FLUSHES = 0.1
_group_options = together(rule_options, common_options(".csv, or a sheet as .png or .svg"))


@click.command("list")
@click.option("--limit", type=click.IntRange(0), metavar="N", help="Stop after N groups.")
@_group_options
def list_groups(limit: int | None, **options: Any) -> None:
    """Print the groups one by one, as they are found. MAP may be a graph, or -.

    \b
    Examples:
      skerry list seats.txt --size 7 --at-least S=4
      skerry list map.txt --size 5 --containing 2,2 --limit 12 -o sheet.png
    """
    from skerry.cli.rule import groups_from

    display = _Display(options)
    with groups_from(options, bar=False) as (groups, source):
        display.show(source, islice(groups, limit and min(limit, sys.maxsize)))


@click.command()
@click.option("-n", "number", type=int, default=1, show_default=True, help="How many to draw.")
@click.option("--seed", type=int, help="Makes the sample repeat.")
@_group_options
def sample(number: int, seed: int | None, **options: Any) -> None:
    """Draw groups at random, exactly uniformly and with replacement. MAP may be a graph, or -.

    \b
    Examples:
      skerry sample precincts.txt --size 20 -n 1000 --seed 1 --json
      skerry sample hexes.txt --adjacency 6 --size 9 -n 8 -o sheet.png
    """
    from skerry.cli.rule import groups_from

    display = _Display(options)
    with groups_from(options) as (groups, source):
        display.check(source)
        drawn = groups.sample(number, seed)
    display.show(source, drawn)


@click.command()
@click.option(
    "--weights",
    required=True,
    metavar="FILE",
    help="A map of weights. For a graph: a CSV of node and weight, or an attribute's name.",
)
@click.option("--minimize", is_flag=True, help="Find the least weight, not the greatest.")
@_group_options
def best(weights: str, minimize: bool, **options: Any) -> None:
    """Find the group of the greatest weight, with proof. MAP may be a graph, or -.

    \b
    Examples:
      skerry best parcels.txt --size 12 --at-least wetland=3 --weights value.csv
      skerry best qubits.graphml --size 8 --weights error --minimize
    """
    from skerry.cli.rule import groups_from

    display = _Display(options)
    with groups_from(options) as (groups, source):
        display.check(source)
        found = groups.best(_weights(weights, source), minimize)
    display.show(source, [found.cells] if found else [], found.weight if found else None)


def _weights(name: str, source: Any) -> Any:
    from skerry.cli.inputs import read_map, read_pairs
    from skerry.formats.detect import Reading
    from skerry.grid import Grid
    from skerry.values import canonical

    if isinstance(source, Grid):
        return read_map(name, Reading())
    if name != "-" and not os.path.exists(name):
        return name
    table, keys = (
        read_pairs(name, "node", "weight"),
        {node: canonical(str(node)) for node in source},
    )
    if len(set(keys.values())) < len(keys):
        raise InputError(f"{name}: a table cannot tell the graph's nodes apart; use an attribute")
    return {node: table.get(key) for node, key in keys.items()}


class _Display:
    """Prints groups and writes their files. It takes its options out of the command's."""

    def __init__(self, options: dict[str, Any]) -> None:
        from skerry.api.exports import PICTURES, check_outputs

        self._outputs, self._as_json = options.pop("outputs"), options.pop("as_json")
        self._hexagons = options["adjacency"] == 6
        check_outputs(
            [(path, (".csv", *PICTURES)) for path in self._outputs], options.pop("overwrite")
        )

    def check(self, source: Any) -> None:
        from skerry.api.exports import PICTURES
        from skerry.api.group_exports import check_fit

        check_fit(source, self._outputs, PICTURES)

    def show(self, source: Any, groups: Iterable[Any], weight: float | None = None) -> None:
        from skerry.api.group_exports import save_groups

        self.check(source)
        printed = self._printing(source, groups, weight)
        save_groups(self._outputs, printed, source, self._hexagons, weight)

    def _printing(self, source: Any, groups: Iterable[Any], weight: float | None) -> Iterator[Any]:
        from skerry.api.group_exports import classes_of
        from skerry.draw.terminal import group_text
        from skerry.words import printable

        classes = classes_of(source)
        extra = {} if weight is None else {"weight": weight}
        count, flushed = 0, 0.0
        for count, group in enumerate(groups, 1):
            if self._as_json:
                text = json.dumps({"cells": group, **extra}, default=str)
            elif classes is None:
                text = " ".join(map(printable, group))
            else:
                text = "\n" * (count > 1) + group_text(classes, group, self._hexagons)
            try:
                print(text if self._as_json or weight is None else f"{text}\nweight {weight}")
                if time.monotonic() - flushed > _SECONDS_BETWEEN_FLUSHES:
                    sys.stdout.flush()
                    flushed = time.monotonic()
            except BrokenPipeError:
                if not self._outputs:  # Files are finished though nobody reads on.
                    raise
            yield group
        if not count:
            note("no groups")
