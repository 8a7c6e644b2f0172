"""`skerry judge`."""

from typing import Any, Literal

import click

import skerry
from skerry.cli.choices import flag_of, is_given
from skerry.cli.console import note, watching
from skerry.cli.files import Source
from skerry.cli.options import bundle, output_options, text_options
from skerry.cli.output import Output
from skerry.errors import InputError


@click.command()
@click.argument("problem", type=click.Choice(["17472", "1941"]))
@click.option("--check", is_flag=True, help="Also search exhaustively, and fail on a difference.")
@click.option("--explain", is_flag=True, help="Show how the answer comes about.")
@click.option(
    "--against", metavar="FILE|COMMAND", help="Find an input on which this program is wrong."
)
@click.option("--lang", type=click.Choice(["en", "ko"]), default="en", help="English or Korean.")
@click.option("--cases", metavar="FOLDER", help="Write a test set of .in and .out files.")
@click.option("--tries", type=int, metavar="N", help="How many inputs for those.  [default: 200]")
@click.option("--seed", type=int, help="Repeat the same inputs.")
@click.option(
    "--time-limit",
    type=float,
    metavar="SECONDS",
    help="For each run.  [default: 5, or for 1941 30]",
)
@bundle("source", Source, click.argument("path", metavar="[FILE]", default="-"), text_options)
@output_options("the steps as .png or .svg")
def judge(
    problem: str,
    source: Source,
    output: Output,
    check: bool,
    explain: bool,
    against: str | None,
    cases: str | None,
    lang: Literal["en", "ko"],
    **trial: Any,
) -> None:
    """Answer a Baekjoon problem, from FILE or standard input. Or test your program for it.

    17472 is the least total of straight bridges of length 2 or more that joins all islands, or -1.
    1941 is the number of connected groups of 7 seats with at least 4 S.

    \b
    Examples:
      skerry judge 17472 < input.txt
      skerry judge 1941 seats.txt --check --explain
      skerry judge 17472 --against mine.cpp --lang ko
    """
    from skerry.front_ends.support import formats

    trial = {name: value for name, value in trial.items() if value is not None}
    if against is None and cases is None:
        _refuse("without --against or --cases", **trial)
    elif source.path != "-":
        raise InputError("--against and --cases make their own inputs, so they take no FILE")
    if cases is not None:
        others = {"against": against, "output": output.paths or None, "json": output.as_json}
        _refuse("with --cases", check=check, time_limit=trial.get("time_limit"), **others)
        count = trial.get("tries", 200)
        skerry.save_cases(
            problem, cases, count=count, seed=trial.get("seed", 0), overwrite=output.overwrite
        )
        note(f"wrote {count} cases to {cases}")
        return
    with output.opened(formats.STEP_FORMATS) as stream:
        if against is None:
            answer = skerry.judge(problem, source.file(), check=check, explain=explain, lang=lang)
            if check:
                note("exhaustive search agrees")
            output.save(answer)
            output.show(answer, stream)
            return
        _refuse("with --against", check=check)
        with watching() as progress:
            verdict = skerry.judge_program(problem, against, lang=lang, progress=progress, **trial)
        if verdict.answer:
            output.save(verdict.answer)
        output.show(verdict, stream)
    if verdict.fault:
        click.get_current_context().exit(1)


def _refuse(when: str, **options: object) -> None:
    for name, value in options.items():
        if is_given(value):
            raise InputError(f"{flag_of(name)} has no meaning {when}")
