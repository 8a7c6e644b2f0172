"""`skerry judge`."""

import click

import skerry
from skerry.cli.console import note
from skerry.cli.files import Source
from skerry.cli.options import bundled, json_option, text_options


@click.command()
@click.argument("problem", type=click.Choice(["17472", "1941"]))
@click.option("--check", is_flag=True, help="Also search exhaustively, and fail on a difference.")
@click.option("--explain", is_flag=True, help="Show how the answer comes about.")
@bundled("source", Source, click.argument("path", metavar="[FILE]", default="-"), text_options)
@json_option
def judge(problem: str, source: Source, check: bool, explain: bool, as_json: bool) -> None:
    """Answer a Baekjoon problem, from FILE or standard input.

    17472 is the least total of straight bridges of length 2 or more that joins all islands, or -1.
    1941 is the number of connected groups of 7 seats with at least 4 S.

    \b
    Examples:
      skerry judge 17472 < input.txt
      skerry judge 1941 seats.txt --check --explain
    """
    answer = skerry.judge(problem, source.file(), check=check, explain=explain)
    if check:
        note("exhaustive search agrees")
    if as_json:
        answer.write_json()
    else:
        print(answer)
