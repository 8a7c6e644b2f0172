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
from skerry.cli.cluster import cluster_at
from skerry.cli.console import watching
from skerry.cli.files import Source
from skerry.cli.options import common_options, rule_options, scheduler_option, winner_option
from skerry.cli.output import Output
from skerry.errors import InputError


@click.command()
@rule_options
@click.option("--by", metavar="CLASS", help="Count by how many cells of this class a group has.")
@click.option("--by-size", is_flag=True, help="Count by size.")
@click.option("--per-cell", is_flag=True, help="Count the groups that each cell is in.")
@winner_option("--by-wins", "With --parts: count by the parts won.")
@click.option("--by-cut", is_flag=True, help="With --parts: count by the neighbours kept apart.")
@click.option("--estimate", is_flag=True, help="With --parts: estimate, with a 95% interval.")
@click.option(
    "--error",
    metavar="SHARE",
    help="For --estimate: the interval's half-width.  [default: 5%]",
)
@click.option("--seed", type=int, help="For --estimate: makes it repeat.")
@click.option("--time-limit", type=float, metavar="SECONDS", help="For --estimate: stop by then.")
@click.option(
    "--checkpoint",
    metavar="FOLDER",
    help="Count on disk in this folder. The same command goes on from there.",
)
@scheduler_option
@common_options(".csv, a chart as .png or .svg, or per-cell counts as .tif or .npy")
def count(
    source: Source,
    output: Output,
    by: str | None,
    by_size: bool,
    per_cell: bool,
    by_wins: str | None,
    by_cut: bool,
    estimate: bool,
    error: str | None,
    seed: int | None,
    time_limit: float | None,
    scheduler: str | None,
    **rule: Any,
) -> None:
    """Count connected groups, or whole partitions. MAP may be a graph, polygons, or -.

    \b
    Examples:
      skerry count seats.txt --size 7 --at-least S=4
      skerry count precincts.txt --size 20 --by S -o seats.png
      skerry count dual.json --attribute party --size 5..9 --majority D --per-cell
      skerry count counties.shp --parts 3 --balance pop --tolerance 0.01 --by-wins dem,rep
      skerry count iowa.json --parts 4 --balance pop --tolerance 1% --estimate
      skerry count square.txt --parts 2 --tolerance 0 --memory 200MB --checkpoint halves
    """
    from skerry.front_ends.support import formats

    for_groups = {"by": by, "by_size": by_size, "per_cell": per_cell}
    for_parts = {"by_wins": by_wins, "by_cut": by_cut, "estimate": estimate}
    check_kind(rule["parts"], for_groups, for_parts)
    flags = [flag_of(name) for name, value in (for_groups | for_parts).items() if is_given(value)]
    if len(flags) > 1:
        raise InputError(f"{' and '.join(flags)} are different questions; ask one")
    for name, value in {"error": error, "seed": seed, "time_limit": time_limit}.items():
        if value is not None and not estimate:
            raise InputError(f"{flag_of(name)} needs --estimate")
    if rule["checkpoint"] is not None and (per_cell or estimate):
        raise InputError(f"--checkpoint is for exact counts, and has no meaning with {flags[0]}")
    if scheduler is not None and rule["checkpoint"] is None:
        raise InputError("--scheduler needs --checkpoint, in a folder that the workers share")
    allowed: tuple[str, ...] = formats.COUNT_FORMATS if flags else formats.TOTAL_FORMATS
    with output.opened(formats.PER_CELL_FORMATS if per_cell else allowed) as stream:
        with cluster_at(scheduler), watching() as progress:
            choices = choices_of(source.file(), progress, checks_islands=False, **rule)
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
            elif estimate:
                counts = choices.estimate(error or "5%", seed, time_limit)
            else:
                counts = choices.count()
        if estimate:
            output.save(counts)
            output.show(counts, stream)
        else:
            write(choices, counts, output, stream)
