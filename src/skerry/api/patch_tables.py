"""Checking a patch graph that is given as tables, or as Conefor's files."""

import os
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from skerry.api.patch_data import PatchData
from skerry.errors import InputError, warn
from skerry.graph.links import Links, links_between
from skerry.graph.selection import pair_keys, shortest_per_pair
from skerry.io.text.conefor import read_number_rows
from skerry.model.values import canonical
from skerry.runtime.arrays import Array
from skerry.runtime.threads import WorkerPool

Place = Callable[[int], str]
"""Names a row in a message."""

_LARGEST_AMOUNT = 1e150  # The product of two is then finite.


def checked_amounts(values: Any, noun: str, place: Place) -> Array:
    """Return numbers of 0 or more as doubles."""
    amounts = np.array([float(x) if isinstance(x, Real | Decimal) else np.nan for x in values])
    for index in np.flatnonzero(~((amounts >= 0) & (amounts < _LARGEST_AMOUNT)))[:1].tolist():
        fault = "negative" if amounts[index] < 0 else "not a finite number"
        raise InputError(
            f"{place(index)} has the {noun} {canonical(values[index])!r:.40}, which is {fault}"
        )
    return amounts


def data_from_tables(weights: Any, links: Any, pool: WorkerPool) -> PatchData:
    ids, values = _patches(weights)
    numbers = dict(
        zip(
            range(1, len(values) + 1) if ids is None else ids.tolist(),
            range(len(values)),
            strict=True,
        )
    )
    rows, place = _rows(links, ("an id", "another id", "a distance"))
    for index, row in enumerate(rows):
        if not isinstance(row, tuple | list) or len(row) != 3:
            raise InputError(f"{place(index)} must be (a, b, length), not {row!r:.60}")
        for end in row[:2]:
            if not isinstance(end, str | Real) or end not in numbers:
                known = (
                    f"the patches are 1 to {len(values)}" if ids is None else "no patch has that id"
                )
                raise InputError(f"{place(index)} links the unknown patch {end!r:.40}; {known}")
    a, b = (np.array([numbers[row[end]] for row in rows], np.int64) for end in (0, 1))
    lengths = checked_amounts([row[2] for row in rows], "length", place)
    for index in np.flatnonzero((a == b) & (lengths > 0))[:1].tolist():
        raise InputError(f"{place(index)} links patch {rows[index][0]!r:.40} to itself")
    given = links_between(np.minimum(a, b), np.maximum(a, b), lengths)
    return PatchData(values, _without_repeats(given, len(values), place), ids, pool)


def _patches(weights: Any) -> tuple[Array | None, Array]:
    """Return the ids in rising order, if there are any, and the weights in that order."""
    if isinstance(weights, str | os.PathLike):
        rows, place = _rows(weights, ("an id", "an attribute"))
    elif isinstance(weights, Mapping):
        rows = list(weights.items())
        place = [f"patch {name!r:.40}" for name in weights].__getitem__
    elif np.ndim(np.asarray(weights, object)) == 1:
        return None, checked_amounts(list(weights), "weight", lambda index: f"patch {index + 1}")
    else:
        raise InputError(
            f"weights is a number for each patch, or a dict by id; not {weights!r:.60}"
        )
    names = [name for name, _ in rows]
    if not (all(isinstance(x, str) for x in names) or all(isinstance(x, Real) for x in names)):
        raise InputError("the patches' ids must be all numbers or all text")
    ids, firsts = np.unique(np.array(names), return_index=True)
    for index in np.setdiff1d(np.arange(len(rows)), firsts)[:1].tolist():
        raise InputError(f"{place(index)} repeats the id {names[index]!r:.40}")
    return ids, checked_amounts([value for _, value in rows], "weight", place)[firsts]


def _rows(table: Any, columns: tuple[str, ...]) -> tuple[list[Any], Place]:
    if isinstance(table, str | os.PathLike):
        rows, places = read_number_rows(os.fspath(table), columns)
        return rows, places.__getitem__
    if hasattr(table, "itertuples"):  # A pandas frame.
        table = table.to_records(index=False)
    if "island_a" in (getattr(getattr(table, "dtype", None), "names", None) or ()):
        table = table[["island_a", "island_b", "length"]]
    if not isinstance(table, Iterable):
        raise InputError(f"links is rows of (a, b, length), not {table!r:.60}")
    rows = [row.tolist() if hasattr(row, "tolist") else row for row in table]
    return rows, lambda index: f"row {index} of the links"


def _without_repeats(links: Links, count: int, place: Place) -> Links:
    """Keep the order, but only each pair's shortest link. Tables often list both directions."""
    kept = np.sort(shortest_per_pair(links, np.argsort(links.length, kind="stable"), count))
    keys = pair_keys(links, count)
    order = kept[np.argsort(keys[kept])]
    others = np.flatnonzero(links.a != links.b)
    shortest = links.length[order[np.searchsorted(keys[order], keys[others])]]
    for index in others[links.length[others] > shortest * (1 + 1e-9)][:1].tolist():
        warn(f"{place(index)} repeats a pair with a greater length; the shortest was kept")
    return links.take(kept)
