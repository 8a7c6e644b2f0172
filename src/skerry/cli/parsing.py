"""From the text of an option to its value."""

import csv
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import click

from skerry.cli.files import file_or_name, is_file_name, open_file
from skerry.errors import InputError

_LONGEST_RANGE = 100_000


def parse_with(parse: Callable[[Any], Any], form: str) -> Callable[..., Any]:
    """Return a Click callback that parses a value, if it was given."""

    def callback(_: click.Context, __: click.Parameter, value: object) -> object:
        try:
            return None if value in (None, ()) else parse(value)
        except InputError:
            raise
        except (ValueError, OverflowError) as error:
            shown = " ".join(value) if isinstance(value, tuple) else value
            raise click.BadParameter(f"{shown!r} is not {form}") from error

    return callback


def values(texts: tuple[str, ...]) -> list[str]:
    listed = [value for text in texts for value in re.split(r"(?<=.),(?=\S)", text)]
    return [value for each in listed for value in _in_range(each)]


def _in_range(text: str) -> list[str]:
    """Return the whole numbers of `LOW..HIGH`, or else the one value."""
    match = re.fullmatch(r"(-?[0-9]+)\.\.(-?[0-9]+)", text)
    if not match:
        return [text]
    numbers = range(int(match[1]), int(match[2]) + 1)
    if not numbers or numbers.stop - numbers.start > _LONGEST_RANGE:
        raise InputError(f"the range {text:.40} must rise, over at most {_LONGEST_RANGE:,} values")
    return list(map(str, numbers))


def barrier(texts: tuple[str, ...]) -> list[object]:
    """Return values, and the files of masks, lines or polygons."""
    files = list(filter(is_file_name, texts))
    return [*values(tuple(text for text in texts if text not in files)), *map(open_file, files)]


def distances(texts: tuple[str, ...]) -> list[float | str]:
    """Return numbers, and lengths that have a unit."""
    listed = [each.strip() for text in texts for each in text.split(",")]
    if any(re.match("0[0-9]", each) for each in listed):
        raise InputError("in --distance a comma parts two distances; write 10000, not 10,000")
    return [each if each[-1:].isalpha() else float(each) for each in listed]


def typed(text: str) -> str:
    """Return text whose meaning depends on the map."""
    from skerry.front_ends.support import Typed

    return Typed(text)


def names(texts: tuple[str, ...]) -> list[Any]:
    """Return the names in some rows of CSV, so that a name in quotes may have a comma."""
    rows = csv.reader(texts, skipinitialspace=True)
    return each_typed(tuple(name for row in rows for name in row))


def each_typed(texts: tuple[str, ...]) -> list[str]:
    return list(map(typed, texts))


def cells(texts: tuple[str, ...]) -> list[Any]:
    """Return cells, nodes and the files of masks."""
    found = map(file_or_name, texts)
    return [typed(each) if isinstance(each, str) else each for each in found]


def cell_size(text: str) -> tuple[str, ...]:
    return tuple(re.split("[,x]", text))


def size(text: str) -> int | tuple[int, int]:
    low, dots, high = text.partition("..")
    return (int(low), int(high)) if dots else int(low)


def exact_number(text: str) -> int | Decimal:
    if re.fullmatch(r"\s*[+-]?[\d_]+\s*", text):
        return int(text)
    if not re.fullmatch(r"\s*[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?\s*", text):
        raise ValueError
    return Decimal(text)


def _once_each(pairs: list[list[str]], parse: Callable[[str], Any]) -> dict[str, Any]:
    by_name = {name: parse(text) for name, text in pairs}
    if len(by_name) < len(pairs):
        raise ValueError
    return by_name


def quotas(texts: tuple[str, ...]) -> dict[str, Any]:
    pairs = [pair.rsplit("=", 1) for text in texts for pair in re.split(r"(?<=\d),(?=.+=)", text)]
    return _once_each(pairs, exact_number)


def amounts(texts: tuple[str, ...]) -> dict[str, Any]:
    return _once_each([text.split("=", 1) for text in texts], file_or_name)
