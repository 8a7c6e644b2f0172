"""`skerry count`."""

from typing import Any

import click

from skerry.cli.choices import (
    check_kind,
    check_paths,
    choices_of,
    flag_of,
    is_given,
    write,
)
from skerry.cli.console import watching
from skerry.cli.files import Source
from skerry.cli.options import common_options, rule_options, winner_option
from skerry.cli.output import Output
from skerry.errors import InputError


@click.command()
@rule_options
@click.option("--by", metavar="CLASS", help="Count by how many cells of this class a group has.")
@click.option("--by-size", is_flag=True, help="Count by size.")
@click.option("--per-cell", is_flag=True, help="Count the groups that each cell is in.")
@winner_option("--by-wins", "With --parts: count by the parts won.")
@click.option("--by-cut", is_flag=True, help="With --parts: count by the neighbours kept apart.")
@common_options(".csv, a chart as .png or .svg, or per-cell counts as .tif or .npy")
def count(
    source: Source,
    output: Output,
    by: str | None,
    by_size: bool,
    per_cell: bool,
    by_wins: str | None,
    by_cut: bool,
    **rule: Any,
) -> None:
    """Count connected groups, or whole partitions. MAP may be a graph, polygons, or -.

    \b
    Examples:
      skerry count seats.txt --size 7 --at-least S=4
      skerry count precincts.txt --size 20 --by S -o seats.png
      skerry count dual.json --attribute party --size 5..9 --majority D --per-cell
      skerry count counties.shp --parts 3 --balance pop --tolerance 0.01 --by-wins dem,rep
    """
    from skerry.api.front_ends import formats

    for_groups = {"by": by, "by_size": by_size, "per_cell": per_cell}
    for_parts = {"by_wins": by_wins, "by_cut": by_cut}
    check_kind(rule["parts"], for_groups, for_parts)
    flags = [flag_of(name) for name, value in (for_groups | for_parts).items() if is_given(value)]
    if len(flags) > 1:
        raise InputError(f"{' and '.join(flags)} are different questions; ask one")
    allowed: tuple[str, ...] = formats.COUNT_FORMATS if flags else formats.TOTAL_FORMATS
    with output.opened(formats.PER_CELL_FORMATS if per_cell else allowed) as stream:
        with watching() as progress:
            choices = choices_of(source, progress, **rule)
            check_paths(choices, output, counts=True)
            if by is not None:
                counts = choices.count_by(by)
            elif by_size:
                counts = choices.count_by_size()
            elif per_cell:
                counts = choices.count_per_cell()
            elif by_wins is not None:
                counts = choices.count_by_wins(by_wins)
            elif by_cut:
                counts = choices.count_by_cut()
            else:
                counts = choices.count()
        write(choices, counts, output, stream)
