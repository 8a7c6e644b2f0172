"""Numbers with commas, which mark decimals in some countries and part thousands in others."""

import re
from collections.abc import Iterable

from skerry.errors import InputError
from skerry.model.values import NUMBER

DECIMAL = re.compile(r"[+-]?[0-9]+,[0-9]+([eE][+-]?[0-9]+)?")
GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]*)?")


def without_commas(cells: Iterable[str], sep: str) -> dict[str, str]:
    """Return the plain spelling of each number with a comma, among the cells of one table.

    `sep` is the table's separator. Only a cell such as 1,200 can be read in both ways.
    """
    cells = list(dict.fromkeys(cells))
    decimal = [cell for cell in cells if DECIMAL.fullmatch(cell)]
    grouped = [cell for cell in cells if GROUPED.fullmatch(cell)]
    if not decimal and not grouped:
        return {}
    sure_decimal = next((cell for cell in decimal if not GROUPED.fullmatch(cell)), None)
    pointed = [cell for cell in cells if "." in cell and NUMBER.fullmatch(cell)]
    pointed += [cell for cell in grouped if not DECIMAL.fullmatch(cell)]
    rivals = pointed + (grouped if sep == "," else [])
    if sure_decimal and rivals:
        raise InputError(f"{sure_decimal!r} and {rivals[0]!r} use different decimal marks")
    # Semicolons part a table's cells where the comma is taken.
    if sure_decimal or (sep == ";" and not pointed):
        return {cell: cell.replace(",", ".") for cell in decimal}
    if rivals:
        return {cell: cell.replace(",", "") for cell in grouped}
    first = grouped[0]
    raise InputError(
        f"the comma in {first!r} could part thousands or be a decimal mark; "
        f"write {first.replace(',', '')} or {first.replace(',', '.')}"
    )
