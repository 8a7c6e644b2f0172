"""Checking a patch graph that is given as tables, or as Conefor's files."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from skerry.errors import InputError, naming, warn
from skerry.graph.links import Links, links_between
from skerry.graph.selection import pair_keys, shortest_per_pair
from skerry.io.text.cells import is_number
from skerry.io.text.conefor import (
    Table,
    link_columns,
    names_lengths,
    names_probabilities,
    parse_link_table,
    parse_patch_table,
)
from skerry.io.text.matrix import Matrix, is_matrix_shaped
from skerry.model.values import as_list, canonical
from skerry.options import Option
from skerry.patches.data import Candidates, PatchData
from skerry.patches.engine.indices import Effort
from skerry.runtime.arrays import Array
from skerry.sources.checks import as_float
from skerry.sources.file import as_file, is_file, name_of, text_of

Place = Callable[[int], str]
"""Names a row in a message."""

_LARGEST_AMOUNT = 1e150  # The product of two is then finite.


class _LinkRows(NamedTuple):
    """Rows of (a, b, number), and the name of the numbers' column, if it has one."""

    rows: list[Any]
    place: Place
    heading: str = ""


def checked_amounts(values: Any, noun: str, place: Place) -> Array:
    """Return numbers of 0 or more as doubles."""
    amounts = np.array([as_float(x) if isinstance(x, Real | Decimal) else np.nan for x in values])
    is_bad = ~((amounts >= 0) & (amounts < _LARGEST_AMOUNT))
    if is_bad.any():
        index = int(np.argmax(is_bad))
        fault = "negative" if amounts[index] < 0 else "not a finite number"
        raise InputError(
            f"{place(index)} has the {noun} {canonical(values[index])!r:.40}, which is {fault}"
        )
    return amounts


def data_from_tables(
    weights: object, links: object, probabilities: bool | None, candidates: object, effort: Effort
) -> PatchData:
    ids, values, marked = _patches(weights)
    names = list(range(1, len(values) + 1)) if ids is None else ids.tolist()
    order = np.argsort(names, kind="stable")
    numbers = {names[index]: number for number, index in enumerate(order.tolist())}
    rows, place, heading = _link_rows(links, names)
    a, b = _ends(rows, numbers, place, has_ids=ids is not None)
    is_doubtful = probabilities is None and is_file(links) and not names_lengths(heading)
    if probabilities is None:
        probabilities = names_probabilities(heading)
    lengths = checked_amounts(
        [row[2] for row in rows], "probability" if probabilities else "length", place
    )
    if probabilities:
        lengths = _lengths_of(lengths, place)
    elif is_doubtful and 0 < lengths.max(initial=0) <= 1:
        raise InputError(
            "every link's number is at most 1, so they could be probabilities or distances; "
            f"say which with {Option('probabilities', True)} or {Option('probabilities', False)}"
        )
    is_loop = (a == b) & (lengths > 0) & (lengths < np.inf)
    if is_loop.any():
        index = int(np.argmax(is_loop))
        raise InputError(f"{place(index)} links patch {rows[index][0]!r:.40} to itself")
    given = links_between(np.minimum(a, b), np.maximum(a, b), lengths)
    kept = _without_repeats(given, len(values), place)
    kept = kept.take(np.flatnonzero(kept.length < np.inf))
    ids = None if ids is None else ids[order]
    data = PatchData(values[order], kept, ids, effort, has_probabilities=probabilities)
    wanted = marked if candidates is None else as_list(candidates, "candidates")
    for name in wanted:
        if name not in numbers:
            raise InputError(f"candidates has the unknown patch {name!r:.40}")
    return _without(data, np.isin(np.arange(len(values)), [numbers[x] for x in wanted]))


def _without(data: PatchData, is_candidate: Array) -> PatchData:
    """Set the candidates apart. The others keep their old numbers as ids."""
    if not is_candidate.any():
        return data
    ids = np.arange(1, len(is_candidate) + 1) if data.ids is None else data.ids
    numbers = np.argsort(np.argsort(is_candidate, kind="stable")).astype(np.int32)
    links = data.links._replace(a=numbers[data.links.a], b=numbers[data.links.b])
    is_new = is_candidate[data.links.a] | is_candidate[data.links.b]
    return replace(
        data,
        weights=data.weights[~is_candidate],
        links=links.take(np.flatnonzero(~is_new)),
        ids=ids[~is_candidate],
        candidates=Candidates(
            data.weights[is_candidate], ids[is_candidate], links.take(np.flatnonzero(is_new))
        ),
    )


def _lengths_of(probabilities: Array, place: Place) -> Array:
    """Return lengths that add up as the probabilities multiply."""
    if (probabilities > 1).any():
        index = int(np.argmax(probabilities > 1))
        raise InputError(f"{place(index)} has the probability {probabilities[index]:g}, over 1")
    with np.errstate(divide="ignore"):
        lengths: Array = 0 - np.log(probabilities)
    return lengths


def _ends(rows: list[Any], numbers: dict[Any, int], place: Place, has_ids: bool) -> Array:
    """Return the number of each link's first patch, and of its second."""
    for index, row in enumerate(rows):
        if not isinstance(row, tuple | list) or len(row) != 3:
            raise InputError(f"{place(index)} must be (a, b, length), not {row!r:.60}")
        for end in row[:2]:
            if not isinstance(end, str | Real) or end not in numbers:
                known = (
                    "no patch has that id" if has_ids else f"the patches are 1 to {len(numbers)}"
                )
                raise InputError(f"{place(index)} links the unknown patch {end!r:.40}; {known}")
    return np.array([[numbers[row[end]] for row in rows] for end in (0, 1)], np.int64)


def _as_id(text: str, are_numbers: bool) -> Any:
    return canonical(text.replace(",", ".")) if are_numbers and is_number(text) else text


def _lines_of(table: Table, name: str) -> Place:
    return lambda index: f"{name}: line {table.line_numbers[index]}"


def _patches(weights: Any) -> tuple[Array | None, Array, list[Any]]:
    """Return any ids and the weights, in the order given, and the ids that a file marks as new."""
    marked = []
    if is_file(weights):
        with naming(name := name_of(file := as_file(weights))):
            table, are_new = parse_patch_table(text_of(file))
        are_numbers = all(is_number(text) for text, _ in table.rows)
        rows = [(_as_id(text, are_numbers), weight) for text, weight in table.rows]
        marked = [row[0] for row, is_new in zip(rows, are_new, strict=True) if is_new]
        place = _lines_of(table, name)
    elif isinstance(weights, Mapping):
        rows = list(weights.items())
        place = [f"patch {name!r:.40}" for name in weights].__getitem__
    elif np.ndim(np.asarray(weights, object)) == 1:
        return (
            None,
            checked_amounts(list(weights), "weight", lambda index: f"patch {index + 1}"),
            [],
        )
    else:
        raise InputError(
            f"weights is a number for each patch, or a dict by id; not {weights!r:.60}"
        )
    names = [name for name, _ in rows]
    if not (all(isinstance(x, str) for x in names) or all(isinstance(x, Real) for x in names)):
        raise InputError("the patches' ids must be all numbers or all text")
    firsts: dict[Any, int] = {}
    for index, name in enumerate(names):
        if firsts.setdefault(name, index) != index:
            raise InputError(f"{place(index)} repeats the id {name!r:.40}")
    return np.array(names), checked_amounts([value for _, value in rows], "weight", place), marked


def _link_rows(links: Any, ids: list[Any]) -> _LinkRows:
    if is_file(links):
        return _rows_in_file(links, ids)
    heading = ""
    if hasattr(links, "itertuples"):  # A pandas frame.
        if len(links) > 1 and set(map(str, links.index)) == set(map(str, links.columns)) == set(
            map(str, ids)
        ):
            square = links.rename(index=str, columns=str).loc[
                list(map(str, ids)), list(map(str, ids))
            ]
            return _rows_of_matrix(square.to_numpy(float), ids, "the matrix")
        links = links.to_records(index=False)
    if names := getattr(getattr(links, "dtype", None), "names", None):
        if "island_a" in names:
            number = "probability" if "probability" in names else "length"
            links = links[["island_a", "island_b", number]]
        elif columns := link_columns(list(names)):
            links = links[[names[col] for col in columns]]
        heading = links.dtype.names[-1]
    if not isinstance(links, Iterable):
        raise InputError(f"links is rows of (a, b, length), not {links!r:.60}")
    rows = [row.tolist() if hasattr(row, "tolist") else row for row in links]
    if (matrix := _as_matrix(rows, ids)) is not None:
        return _rows_of_matrix(matrix, ids, "the matrix")
    return _LinkRows(rows, lambda index: f"row {index} of the links", heading)


def _as_matrix(rows: list[Any], ids: list[Any]) -> Array | None:
    """Return rows as a matrix if they are square, and cannot be three links among three patches."""
    if len(rows) != len(ids) or not all(isinstance(row, list | tuple) for row in rows):
        return None
    if len(rows) == 3 and all(len(row) == 3 and row[0] in ids and row[1] in ids for row in rows):
        return None
    try:
        values = np.array(rows, float)
    except (ValueError, TypeError, OverflowError):
        return None
    return values if is_matrix_shaped(values, diagonal=1) else None


def _rows_in_file(source: object, ids: list[Any]) -> _LinkRows:
    with naming(name := name_of(file := as_file(source))):
        table = parse_link_table(text_of(file), len(ids))
    are_numbers = not any(isinstance(each, str) for each in ids)
    if isinstance(table, Matrix):
        labels = ids if table.labels is None else [_as_id(x, are_numbers) for x in table.labels]
        return _rows_of_matrix(table.values, labels, name)
    rows = [(_as_id(a, are_numbers), _as_id(b, are_numbers), number) for a, b, number in table.rows]
    return _LinkRows(rows, _lines_of(table, name), table.heading)


def _rows_of_matrix(values: Array, labels: list[Any], name: str) -> _LinkRows:
    """Return a square matrix's links as rows.

    An entry that is empty or infinite is no link. Nor is a triangle that is all 0.
    """
    is_link = np.isfinite(values) & ~np.eye(len(values), dtype=bool)
    for triangle in (np.triu(is_link), np.tril(is_link)):
        if not values[triangle].any() and values[is_link].any():
            is_link &= ~triangle
    pairs = np.argwhere(is_link).tolist()
    rows = [(labels[row], labels[col], values[row, col]) for row, col in pairs]
    return _LinkRows(rows, lambda index: f"{name}: the entry for {rows[index][:2]!r:.60}")


def _without_repeats(links: Links, count: int, place: Place) -> Links:
    """Keep the order, but only each pair's shortest link. Tables often list both directions."""
    kept = np.sort(shortest_per_pair(links, np.argsort(links.length, kind="stable"), count))
    keys = pair_keys(links, count)
    order = kept[np.argsort(keys[kept])]
    others = np.flatnonzero(links.a != links.b)
    shortest = links.length[order[np.searchsorted(keys[order], keys[others])]]
    longer = others[links.length[others] > shortest * (1 + 1e-9)]
    if len(longer):
        warn(f"{place(longer[0])} repeats a pair with a greater length; the shortest was kept")
    return links.take(kept)
