"""Writing CSV, Conefor's files and maps of 0 and 1."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from skerry.io.records import record_rows
from skerry.model.values import NUMBER
from skerry.runtime.arrays import Array

Rows = Iterable[Iterable[Any]]

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _inert(cell: object) -> object:
    """Keep a spreadsheet from running a user's text as a formula."""
    if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) and not NUMBER.fullmatch(cell):
        return "'" + cell
    return cell


@contextmanager
def table_writer(
    path: str, header: Sequence[str] | None, sep: str = ","
) -> Iterator[Callable[[Rows], None]]:
    """Yield a function that adds rows to a table."""
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, delimiter=sep, lineterminator="\n")
        if header:
            writer.writerow(map(_inert, header))
        yield lambda rows: writer.writerows(map(_inert, row) for row in rows)


def write_table(path: str, header: Sequence[str] | None, rows: Rows, sep: str = ",") -> None:
    with table_writer(path, header, sep) as write:
        write(rows)


def write_records(path: str, records: Array) -> None:
    write_table(path, records.dtype.names, record_rows(records))


def write_text_map(path: str, blocks: Iterable[Array], sep: str) -> None:
    """Write a mask that arrives as blocks of rows, as 0 and 1."""
    with open(path, "wb") as file:
        for block in blocks:
            text = np.full((len(block), 2 * block.shape[1]), ord(sep), np.uint8)
            text[:, ::2] = block + np.uint8(ord("0"))
            text[:, -1] = ord("\n")
            file.write(text.data)
