"""`skerry count`."""

from typing import Any

import click

from skerry.cli.options import common_options, rule_options
from skerry.errors import InputError


@click.command()
@rule_options
@click.option("--by", metavar="CLASS", help="Count by how many cells of this class a group has.")
@click.option("--by-size", is_flag=True, help="Count by size.")
@click.option("--per-cell", is_flag=True, help="Count the groups that each cell is in.")
@common_options(".csv, a chart as .png or .svg, or per-cell counts as .tif or .npy")
def count(
    by: str | None,
    by_size: bool,
    per_cell: bool,
    outputs: tuple[str, ...],
    overwrite: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Count the connected groups of cells that meet a rule. MAP may be a graph, or -.

    \b
    Examples:
      skerry count seats.txt --size 7 --at-least S=4
      skerry count precincts.txt --size 20 --by S -o seats.png
      skerry count dual.json --attribute party --size 5..9 --majority D --per-cell
    """
    from skerry.api import group_exports
    from skerry.cli.group_input import groups_from
    from skerry.draw.terminal import aligned
    from skerry.io.json_output import json_line
    from skerry.io.targets import PICTURES, RASTERS, check_targets

    asked = (by is not None) + by_size + per_cell
    if asked > 1:
        raise InputError("--by, --by-size and --per-cell are different questions; ask one")
    formats = (".csv", *PICTURES * asked, *RASTERS * per_cell)
    check_targets([(path, formats) for path in outputs], overwrite)
    with groups_from(options) as (groups, source):
        group_exports.check_fit(source, outputs, RASTERS)
        if per_cell:
            key, name, counts, total = "per_cell", "node", groups.count_per_cell(), groups.count()
        elif asked:
            key, name = ("by_size", "size") if by is None else ("by_class", f"cells of {by}")
            counts = groups.count_by_size() if by is None else groups.count_by(by)
            total = sum(counts.values())
        else:
            key, name, counts, total = "", "", None, groups.count()
    for path in outputs:
        group_exports.save_counts(path, counts, name, total, source, options["adjacency"] == 6)
    is_table = isinstance(counts, dict)
    if counts is None:
        print(json_line({"count": total}) if as_json else total)
    elif as_json:
        print(json_line({"count": total, key: counts}))
    else:
        print(aligned([(name, "groups"), *counts.items()] if is_table else counts.tolist()))
