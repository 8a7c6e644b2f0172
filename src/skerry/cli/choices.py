"""From a command's options to its `Groups` or `Partitions`, and printing what those find."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, TextIO

import skerry
from skerry.cli.console import note
from skerry.cli.output import Output
from skerry.errors import InputError
from skerry.options import Option, as_flag


def is_given(value: object) -> bool:
    return value is not None and value is not False


def flag_of(name: str) -> str:
    return as_flag(Option(name))


def check_kind(
    parts: int | None, for_groups: Mapping[str, Any], for_parts: Mapping[str, Any]
) -> None:
    """Refuse the options, given with their values, that belong to the other kind of question."""
    for name, value in (for_parts if parts is None else for_groups).items():
        if is_given(value):
            fault = "needs" if parts is None else "is for groups, and has no meaning with"
            raise InputError(f"{flag_of(name)} {fault} --parts")


def choices_of(
    source: "skerry.File",
    progress: Callable[[int, int], None] | None,
    parts: int | None,
    balance: str | None,
    tolerance: str | None,
    max_cut: Any,
    edge_weight: str | None,
    unit: str | None,
    majority: str | None,
    containing: list[object] | None,
    avoiding: list[object] | None,
    engine: Literal["auto", "grow", "slide", "sweep", "solver"] | None,
    checks_islands: bool = True,
    **shared: Any,
) -> Any:
    """Return the `Groups`, or with --parts the `Partitions`."""
    for_groups: dict[str, Any] = {
        "majority": majority,
        "containing": containing,
        "avoiding": avoiding,
    }
    for_parts: dict[str, Any] = {"balance": balance, "tolerance": tolerance}
    for_parts |= {"max_cut": max_cut, "edge_weight": edge_weight, "unit": unit}
    check_kind(parts, for_groups | {"engine": engine}, for_parts)
    if parts is None:
        engine = engine or "auto"
        return skerry.Groups(source, **for_groups, engine=engine, progress=progress, **shared)
    plans = skerry.Partitions(source, parts, **for_parts, progress=progress, **shared)
    if checks_islands:
        plans.check_islands()
    for first, second in plans.ties:
        note(f"tied {first!r} and {second!r}")
    return plans


def check_paths(
    choices: "skerry.Groups | skerry.Partitions", output: Output, counts: bool = False
) -> None:
    for path in output.paths:
        choices.check_save(path, counts)


def write(
    choices: "skerry.Groups | skerry.Partitions",
    found: object,
    output: Output,
    stream: TextIO,
    limit: int | None = None,
) -> int:
    """Print and save what was found. Return how many groups or partitions that was."""
    count: int = choices.write(
        found,
        stream,
        as_json=output.as_json,
        limit=limit,
        save_to=output.paths,
        overwrite=output.overwrite,
    )
    return count


def list_found(
    choices: "skerry.Groups | skerry.Partitions",
    found: object,
    output: Output,
    stream: TextIO,
    limit: int | None = None,
) -> None:
    if write(choices, found, output, stream, limit):
        return
    if isinstance(choices, skerry.Groups):
        note(": ".join(filter(None, ["no groups", choices.obstacle()])))
    else:
        note("no partitions")


def chain_options(recom: bool, every: int | None, start: object) -> dict[str, Any]:
    """Return the options of ReCom that were given."""
    given = {name: x for name, x in (("every", every), ("start", start)) if x is not None}
    if given and not recom:
        raise InputError(f"{flag_of(next(iter(given)))} has no meaning without --recom")
    return given
