"""`skerry judge`."""

from typing import Any

import click

from skerry.cli.console import note
from skerry.cli.options import json_option, text_options
from skerry.errors import naming


@click.command()
@click.argument("problem", type=click.Choice(["17472", "1941"]))
@click.argument("source", metavar="[FILE]", default="-")
@click.option("--check", is_flag=True, help="Also search exhaustively, and fail on a difference.")
@click.option("--explain", is_flag=True, help="Show how the answer comes about.")
@text_options
@json_option
def judge(
    problem: str, source: str, check: bool, explain: bool, as_json: bool, **options: Any
) -> None:
    """Answer a Baekjoon problem, from FILE or standard input.

    17472 is the least total of straight bridges of length 2 or more that joins all islands, or -1.
    1941 is the number of connected groups of 7 seats with at least 4 S.

    \b
    Examples:
      skerry judge 17472 < input.txt
      skerry judge 1941 seats.txt --check --explain
    """
    from skerry.cli.contests import PROBLEMS
    from skerry.cli.inputs import name_of, read_map, reading_of
    from skerry.io.json_output import json_line

    kind = PROBLEMS[problem]
    grid = read_map(source, reading_of(options)._replace(needs_size=kind.needs_size))
    with naming(name_of(source)):
        contest = kind(grid)
    answer = contest.answer()
    if check:
        if (searched := contest.search()) != answer:
            raise click.ClickException(
                f"the fast path gives {answer}, but the search gives {searched}"
            )
        note("exhaustive search agrees")
    explanation = {"explanation": "\n".join(contest.explain())} if explain else {}
    if as_json:
        print(json_line({"answer": answer, **explanation}))
    else:
        print(*explanation.values(), answer, sep="\n\n")
