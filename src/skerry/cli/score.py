"""`skerry score`."""

from typing import TYPE_CHECKING, Any

import click

from skerry.cli.choices import chain_options, choices_of
from skerry.cli.console import watching
from skerry.cli.files import Source, file_or_name
from skerry.cli.options import common_options, recom_options, rule_options, winner_option
from skerry.cli.output import Output
from skerry.cli.parsing import parse_with

if TYPE_CHECKING:
    import skerry

_AS_ONE_PART = {"parts": 1, "at_most": None, "size": None, "join": None, "checks_islands": False}


@click.command()
@click.option(
    "--plan",
    required=True,
    metavar="FIELD|FILE",
    callback=parse_with(file_or_name, "a file"),
    help="Each node's part: an attribute, a CSV of node and part, or a map.",
)
@winner_option("--by-wins", "Compare the parts won with those of the rule's partitions.")
@click.option("-n", "samples", type=int, help="Compare with so many samples, and not with all.")
@click.option("--seed", type=int, help="Makes the samples repeat.")
@recom_options
@click.option(
    "--splits-by",
    metavar="FIELD|FILE",
    callback=parse_with(file_or_name, "a file"),
    help="Count the regions, such as counties, that lie in several parts.",
)
@rule_options
@common_options("the parts as .csv or .gpkg, or a figure as .png or .svg")
def score(
    source: Source,
    output: Output,
    plan: "skerry.File | str",
    by_wins: str | None,
    samples: int | None,
    seed: int | None,
    recom: bool,
    every: int | None,
    start: object,
    splits_by: object,
    **rule: Any,
) -> None:
    """Check a given partition, and see where it stands. MAP may be a graph, polygons, or -.

    \b
    Examples:
      skerry score iowa.json --plan cd_2010 --balance pop --tolerance 0.5%
      skerry score counties.shp --plan plan.csv --balance pop --tolerance 1% --max-cut 39 \\
          --by-wins dem,rep -o seats.png
      skerry score tracts.json --plan enacted --balance pop --tolerance 1% --by-wins dem,rep \\
          --recom --splits-by county -o report.png
    """
    from skerry.front_ends.support import formats

    chains = chain_options(recom, every, start)
    rule["checks_islands"] = by_wins is not None  # With nothing to compare, the plan is judged.
    with output.opened(formats.CHOICE_FORMATS) as stream:
        with watching() as progress:
            file = source.file()
            if rule["parts"] is None:
                as_one: dict[str, Any] = rule | _AS_ONE_PART
                rule["parts"] = len(choices_of(file, None, **as_one).score(plan).parts)
            result = choices_of(file, progress, **rule).score(
                plan,
                by_wins,
                samples=samples,
                seed=seed,
                recom=recom,
                splits_by=splits_by,
                **chains,
            )
        output.save(result)
        output.show(result, stream)
