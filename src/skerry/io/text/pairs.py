"""Reading a two-column table, such as the cost of each class."""

from collections.abc import Hashable, Iterable
from typing import Any

from skerry.errors import InputError
from skerry.io.text.cells import MISSING, grid_of, is_word
from skerry.io.text.lines import Line, table_lines
from skerry.model.values import LEADING_ZERO, canonical, plain_letters


def parse_pairs(
    text: str, key_names: list[str], value_name: str, keys_are_text: bool = False
) -> dict[Any, Any]:
    """Return a two-column table of keys and numbers. An empty or NaN number is NaN.

    `key_names` are the headings that the keys may have, the usual one first.
    """
    key_name = key_names[0]
    lines = _past_header(table_lines(text), key_names, value_name)
    keys: dict[Any, int] = {}
    numbers = []
    for line in lines:
        key, number, *rest = [*line.cells, "", ""]
        if len(line.cells) < 2 or any(rest) or is_word(number):
            raise InputError(
                f"line {line.number} must hold a {key_name} and a {value_name}, "
                f"not {line.text.strip()!r:.60}"
            )
        meaning = key if keys_are_text else _key(key)
        if keys.setdefault(meaning, line.number) != line.number:
            raise InputError(f"lines {keys[meaning]} and {line.number} both give {key!r:.40}")
        numbers.append(number)
    if not keys:
        raise InputError(f"it has no rows of {key_name} and {value_name}")
    return dict(zip(keys, map(canonical, grid_of([numbers], lines[0].sep).values[0]), strict=True))


def parse_node_values(text: str, nodes: Iterable[Any], value_name: str) -> dict[Any, Any]:
    """Return a table's numbers by node. A row names the node that prints as its text.

    A row that names none is kept, under its text, or its number if the nodes are numbers.
    """
    table = parse_pairs(text, ["node", "id"], value_name, keys_are_text=True)
    nodes = list(nodes)
    by_name = {plain_letters(str(node)): node for node in nodes}
    if len(by_name) < len(nodes):
        raise InputError("a table cannot tell the graph's nodes apart; use an attribute")
    are_numbers = all(isinstance(node, int) for node in nodes)
    values = {by_name[key]: value for key, value in table.items() if key in by_name}
    for key, value in table.items():
        if key in by_name:
            continue
        # A spreadsheet may write the node 7 as 7.0. But a leading zero is part of a name.
        meaning = key if LEADING_ZERO.match(key) else canonical(key)
        values.setdefault(by_name.get(str(meaning), meaning if are_numbers else key), value)
    return values


def _past_header(lines: list[Line], key_names: list[str], value_name: str) -> list[Line]:
    """Skip lines of words. A header that names the columns picks them, in any order."""
    for index, line in enumerate(lines):
        names = [cell.lower() for cell in line.cells]
        key_name = next((name for name in key_names if name in names), key_names[0])
        if key_name in names and value_name in names:
            columns = names.index(key_name), names.index(value_name)
        elif value_name in names[:2] and not any(names[2:]) and len(names) > 1:
            columns = 1 - names.index(value_name), names.index(value_name)
        elif key_name in names[:2] and not any(names[2:]) and all(map(is_word, names[:2])):
            columns = names.index(key_name), 1 - names.index(key_name)
        elif all(is_word(name) for name in names if name):
            continue
        else:
            return lines[index:]
        # A row that does not fit the header loses its cells, and so is refused.
        return [
            row._replace(cells=[row.cells[col] for col in columns])
            if len(row.cells) > max(columns) and not any(row.cells[len(names) :])
            else row._replace(cells=[])
            for row in lines[index + 1 :]
        ]
    return []


def _key(cell: str) -> Hashable:
    if cell.lower() in MISSING:
        return cell if cell and cell.lower() != "nan" else "nodata"
    key: Hashable = canonical(cell if is_word(cell) else cell.replace(",", "."))
    return key
