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
@click.option("--by-wins", metavar="CLASS|A,B", help="With --parts: count by the parts won.")
@click.option("--by-cut", is_flag=True, help="With --parts: count by the neighbours kept apart.")
@common_options(".csv, a chart as .png or .svg, or per-cell counts as .tif or .npy")
def count(outputs: tuple[str, ...], overwrite: bool, as_json: bool, **options: Any) -> None:
    """Count connected groups, or whole partitions. MAP may be a graph, polygons, or -.

    \b
    Examples:
      skerry count seats.txt --size 7 --at-least S=4
      skerry count precincts.txt --size 20 --by S -o seats.png
      skerry count dual.json --attribute party --size 5..9 --majority D --per-cell
      skerry count counties.shp --parts 3 --balance pop --tolerance 0.01 --by-wins dem,rep
    """
    from skerry.api.group_exports import save_counts
    from skerry.cli.group_input import asked_by, check_kind
    from skerry.draw.terminal import aligned
    from skerry.io.json_output import json_line
    from skerry.io.targets import PICTURES, RASTERS, check_targets

    of_groups = {name: options.pop(name) for name in ("by", "by_size", "per_cell")}
    of_parts = {name: options.pop(name) for name in ("by_wins", "by_cut")}
    check_kind(options, of_groups, of_parts)
    given = {name: x for name, x in (of_groups | of_parts).items() if x not in (None, False)}
    if len(given) > 1:
        flags = " and ".join(f"--{name.replace('_', '-')}" for name in given)
        raise InputError(f"{flags} are different questions; ask one")
    formats = (".csv", *PICTURES * len(given), *RASTERS * ("per_cell" in given))
    check_targets([(path, formats) for path in outputs], overwrite)
    with asked_by(options) as asked:
        asked.places.check_fit(outputs, draws_cells=False)
        key, name, counts = _counts(asked, *next(iter(given.items()), ("", None)))
        total = sum(counts.values()) if key.startswith("by") else asked.choices.count()
    noun = "groups" if options["parts"] is None else "partitions"
    for path in outputs:
        save_counts(path, counts, name, total, asked.places, noun)
    if counts is None:
        print(json_line({"count": total}) if as_json else total)
    elif as_json:
        names = {"names": asked.places.names} if name == "node" and asked.places.names else {}
        print(json_line({"count": total, key: counts, **names}))
    elif isinstance(counts, dict):
        keys = asked.places.named(list(counts)) if name == "node" else counts
        print(aligned([(name, noun), *zip(keys, counts.values(), strict=True)]))
    else:
        print(aligned(counts.tolist()))


def _counts(asked: Any, question: str, of: Any) -> tuple[str, str, Any]:
    """Return the counts' key in JSON, what they are by, and the counts."""
    if not question:
        return "", "", None
    if question == "by":
        return "by_class", f"cells of {of}", asked.choices.count_by(of)
    if question == "by_wins":
        winner = asked.winner(of)
        name = f"parts won by {winner[0] if isinstance(winner, tuple) else winner}"
        return question, name, asked.choices.count_by_wins(winner)
    name = {"by_size": "size", "per_cell": "node", "by_cut": "cut"}[question]
    return question, name, getattr(asked.choices, f"count_{question}")()
