"""Reading Conefor's node file (id, attribute) and distance file (id, id, distance)."""

from typing import Any, NamedTuple

from skerry.errors import InputError, naming, warn
from skerry.io.text.cells import grid_of, is_number, is_word
from skerry.io.text.decoding import decode
from skerry.io.text.lines import filled_length, table_lines, warn_of_skipping
from skerry.model.values import canonical


class NumberRows(NamedTuple):
    """Rows of numbers, and how a message names each."""

    rows: list[tuple[Any, ...]]
    places: list[str]


def read_number_rows(path: str, columns: tuple[str, ...]) -> NumberRows:
    with naming(path):
        try:
            with open(path, "rb") as file:
                lines = table_lines(decode(file.read()))
        except OSError as error:
            raise InputError(f"cannot read it: {error.strerror}") from error
        while lines and all(is_word(cell) for cell in lines[0].cells if cell):
            warn_of_skipping(lines[0].number, lines[0].text, "a header")
            del lines[0]
        if not lines:
            warn("it has no rows")
        rows = []
        for line in lines:
            cells = line.cells[: filled_length(line.cells)]
            if len(cells) != len(columns) or not all(map(is_number, cells)):
                wanted = f"{', '.join(columns[:-1])} and {columns[-1]}"
                raise InputError(
                    f"line {line.number} must hold {wanted}, not {line.text.strip()!r:.60}"
                )
            rows.append(tuple(canonical(cell.replace(",", ".")) for cell in cells))
        # As in a map, this warns of a comma that may part thousands.
        grid_of([[line.cells[len(columns) - 1] for line in lines] or ["0"]])
    return NumberRows(rows, [f"{path}: line {line.number}" for line in lines])
