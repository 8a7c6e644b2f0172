"""Marxan's `input.dat` and its tables, as its manual defines them."""

import os
import re
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple, TypeVar

import numpy as np

from skerry.errors import InputError, naming, warn
from skerry.io.text.cells import is_number
from skerry.io.text.lines import Line, filled_length, table_lines, warn_of_skipping
from skerry.model.values import NUMBER
from skerry.runtime.arrays import Array

T = TypeVar("T")

_USUAL_NAMES = {
    "PUNAME": ("pu.dat",),
    "SPECNAME": ("spec.dat",),
    "PUVSPRNAME": ("puvspr.dat", "puvspr2.dat", "puvsp.dat"),
    "BOUNDNAME": ("bound.dat",),
}
_SETTINGS_LEFT_OUT = {  # With the value that turns each off.
    "COSTTHRESH": 0,
    "MISSLEVEL": 1,
    "CONNECTIVITYIN": 0,
    "ASYMMETRICCONNECTIVITY": 0,
    "PROBABILITYWEIGHTING": 0,
    "BLOCKDEFNAME": None,
    "ZONESNAME": None,
}
_UNIT_COLUMNS = ("id", "cost", "status", "xloc", "yloc")
_SPECIES_COLUMNS = ("id", "name", "target", "prop")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")  # Or a decimal comma.
LOCKED_IN = 2
LOCKED_OUT = 3


class Species(NamedTuple):
    """Its target is the `share` of its total if that is above 0, and else the `amount`."""

    id: int
    name: str
    share: Fraction
    amount: Fraction


class Marxan(NamedTuple):
    """Units and species are numbered in the order of their files."""

    ids: list[int]
    costs: Array
    statuses: Array
    positions: Array | None
    species: list[Species]
    amounts: Array  # Rows of species, unit and amount.
    sides: Array | None  # Rows of two units and a length.
    boundary_penalty: float


def is_marxan(path: str) -> bool:
    if os.path.isdir(path):
        return not os.path.exists(os.path.join(path, "hdr.adf"))  # An ArcInfo grid is a folder too.
    return path.lower().endswith(".dat")


def read_marxan(path: str, text_of: Callable[[str], str]) -> Marxan:
    folder, settings = _settings(path, text_of)

    def read(key: str, parse: Callable[[list[Line]], T]) -> T:
        file = _path_of(folder, settings, key)
        with naming(file):
            return parse(table_lines(text_of(file)))

    ids, costs, statuses, positions = read("PUNAME", _units)
    species = read("SPECNAME", _species)
    units = {each: number for number, each in enumerate(ids)}
    kinds = {each.id: number for number, each in enumerate(species)}
    amounts = read("PUVSPRNAME", lambda lines: _amounts(lines, kinds, units))
    sides = None
    if "BOUNDNAME" in settings or os.path.exists(_path_of(folder, settings, "BOUNDNAME")):
        sides = read("BOUNDNAME", lambda lines: _sides(lines, units))
    return Marxan(
        ids, costs, statuses, positions, species, amounts, sides, float(settings.get("BLM", 0))
    )


def _settings(path: str, text_of: Callable[[str], str]) -> tuple[str, dict[str, str]]:
    """Return the folder of the tables, and the settings."""
    if os.path.isdir(path):
        if not os.path.exists(file := _in_folder(path, "input.dat")):
            return path, {}
        path = file
    with naming(path):
        rows = [row.split(maxsplit=1) for row in text_of(path).splitlines()]
        settings = {row[0]: row[1].strip() for row in rows if len(row) == 2 and row[0].isupper()}
        if "PUNAME" not in settings and "INPUTDIR" not in settings:
            raise InputError("it is not Marxan's input.dat, which has INPUTDIR and PUNAME")
        if not NUMBER.fullmatch(settings.get("BLM", "0")):
            raise InputError(f"its BLM is {settings['BLM']!r:.40}, which is not a number")
        for name, off in _SETTINGS_LEFT_OUT.items():
            value = settings.get(name)
            if value is not None and not (NUMBER.fullmatch(value) and float(value) == off):
                warn(f"Skerry does not model {name} {value:.40}, so that was left out")
    inputs = settings.get("INPUTDIR", "").replace("\\", "/")
    folder = os.path.join(os.path.dirname(path), inputs)
    if not os.path.isdir(folder):  # It may be a path on the machine that wrote the file.
        folder = _in_folder(os.path.dirname(path), os.path.basename(inputs.rstrip("/")))
        warn(f"the INPUTDIR {inputs!r:.80} does not exist, so {folder!r} was read")
    return folder, settings


def _in_folder(folder: str, name: str) -> str:
    """Return a file's path. Its name may differ in case, as Windows allows."""
    listed = os.listdir(folder or ".") if os.path.isdir(folder or ".") else []
    alike = [each for each in listed if each.lower() == name.lower()]
    return os.path.join(folder, name if name in alike or not alike else alike[0])


def _path_of(folder: str, settings: dict[str, str], key: str) -> str:
    names = (settings[key],) if key in settings else _USUAL_NAMES[key]
    paths = [_in_folder(folder, name) for name in names]
    return next(filter(os.path.exists, paths), paths[0])


def _number(line: Line, column: int, what: str) -> str:
    """Return a number of 0 or more, with a decimal point."""
    cell = line.cells[column] if column < len(line.cells) else ""
    if line.sep != "," and not _THOUSANDS.fullmatch(cell):
        cell = cell.replace(",", ".")
    if not NUMBER.fullmatch(cell) or not np.isfinite(float(cell)):
        raise InputError(
            f"line {line.number} has the {what} {cell!r:.40}, which is not a plain number"
        )
    return cell


def _amount(line: Line, column: int, what: str) -> float:
    if (number := float(_number(line, column, what))) < 0:
        raise InputError(f"line {line.number} has the {what} {number:g}, which is negative")
    return number


def _id(line: Line, column: int, known: dict[int, int] | None = None, what: str = "id") -> int:
    cell = _number(line, column, what)
    number = int(cell) if cell.isdecimal() else Fraction(cell)
    if number != int(number) or (known is not None and number not in known):
        fault = "is not whole" if known is None else "its own table does not list"
        raise InputError(f"line {line.number} has the {what} {cell}, which {fault}")
    return int(number) if known is None else known[int(number)]


def _named_columns(lines: list[Line]) -> tuple[dict[str, int], list[Line]]:
    """Return the columns of a table whose header has `id`, and the rows below that."""
    for start, header in enumerate(lines):
        names = [name.lower() for name in header.cells]
        if "id" in names and (rows := lines[start + 1 :]):
            break
        warn_of_skipping(header.number, header.text, "a title")
    else:
        raise InputError("it needs a header with the column id, and rows below that")
    for row in rows:
        if filled_length(row.cells) > len(names):
            raise InputError(f"line {row.number} has more cells than the header")
    times = Counter(_id(row, names.index("id")) for row in rows)
    if len(times) < len(rows):
        raise InputError(f"it has the id {times.most_common(1)[0][0]} more than once")
    return {name: column for column, name in enumerate(names) if name}, rows


def _warn_of_others(columns: dict[str, int], rows: list[Line], used: tuple[str, ...]) -> None:
    for name, column in columns.items():
        cells = (row.cells[column] for row in rows if column < len(row.cells))
        if name not in used and any(cell.strip("0.,") not in ("", "-1") for cell in cells):
            reason = "it meets every target" if name == "spf" else "it does not model that"
            warn(f"Skerry left out the column {name!r:.40}, since {reason}")


def _units(lines: list[Line]) -> tuple[list[int], Array, Array, Array | None]:
    columns, rows = _named_columns(lines)
    _warn_of_others(columns, rows, _UNIT_COLUMNS)

    def numbers(name: str, default: float) -> Array:
        if name not in columns:
            return np.full(len(rows), default)
        return np.array([_amount(row, columns[name], name) for row in rows])

    statuses = numbers("status", 0.0)
    for row, status in zip(rows, statuses.tolist(), strict=True):
        if status not in (0, 1, LOCKED_IN, LOCKED_OUT):
            raise InputError(f"line {row.number} has the status {status:g}, but those are 0 to 3")
    positions = None
    if "xloc" in columns and "yloc" in columns:
        places = [[_number(row, columns[name], name) for name in ("xloc", "yloc")] for row in rows]
        positions = np.array(places, float)
    return [_id(row, columns["id"]) for row in rows], numbers("cost", 1.0), statuses, positions


def _species(lines: list[Line]) -> list[Species]:
    columns, rows = _named_columns(lines)
    _warn_of_others(columns, rows, _SPECIES_COLUMNS)

    def cell(row: Line, name: str) -> str:
        return (
            row.cells[columns[name]] if columns.get(name, len(row.cells)) < len(row.cells) else ""
        )

    def number(row: Line, name: str) -> Fraction:
        return Fraction(_number(row, columns[name], name) if cell(row, name) else 0)

    found = []
    for row in rows:
        own = _id(row, columns["id"])
        share = number(row, "prop")
        if not (cell(row, "prop") or cell(row, "target")):
            warn(f"line {row.number} has no prop and no target, so that species has a target of 0")
        if share > 1:
            raise InputError(f"line {row.number} has the prop {float(share):g}, but 1 is all")
        found.append(
            Species(
                own, cell(row, "name") or str(own), share, max(number(row, "target"), Fraction(0))
            )
        )
    return found


def _rows_by_position(lines: list[Line], order: tuple[str, str, str]) -> list[Line]:
    """Return a table's rows. Its header has no meaning, unless it shows that the order is wrong."""
    are_rows = (sum(map(is_number, line.cells[: len(order)])) > 1 for line in lines)
    start = next((at for at, is_row in enumerate(are_rows) if is_row), None)
    if start is None:
        raise InputError(f"it has no rows of {', '.join(order)}")
    for title in lines[: max(start - 1, 0)]:
        warn_of_skipping(title.number, title.text, "a title")
    for header in lines[:start]:
        names = tuple(name.lower() for name in header.cells if name)
        if set(order[:2]) <= set(names) and names[:2] != order[:2]:
            raise InputError(f"Marxan reads its columns as {', '.join(order)}; put them so")
    for row in lines[start:]:
        if row.sep == "," and filled_length(row.cells) > max(filled_length(lines[0].cells), 3):
            raise InputError(f"line {row.number} has more cells than the header")
    return lines[start:]


def _amounts(lines: list[Line], species: dict[int, int], units: dict[int, int]) -> Array:
    amounts: dict[tuple[int, int], float] = {}
    for row in _rows_by_position(lines, ("species", "pu", "amount")):
        pair = _id(row, 0, species, "species"), _id(row, 1, units, "unit")
        if pair in amounts:
            raise InputError(f"line {row.number} gives a species in a unit for the second time")
        amounts[pair] = _amount(row, 2, "amount")
    return np.array([(*pair, amount) for pair, amount in amounts.items()], float).reshape(-1, 3)


def _sides(lines: list[Line], units: dict[int, int]) -> Array:
    lengths: dict[tuple[int, ...], float] = {}
    rows = _rows_by_position(lines, ("id1", "id2", "boundary"))
    for row in rows:
        pair = tuple(sorted(_id(row, column, units, "unit") for column in (0, 1)))
        lengths[pair] = lengths.get(pair, 0) + _amount(row, 2, "boundary")
    if len(lengths) < len(rows):
        warn("it lists some pairs of units more than once, and their lengths were added up")
    return np.array([(*pair, length) for pair, length in lengths.items()], float).reshape(-1, 3)
