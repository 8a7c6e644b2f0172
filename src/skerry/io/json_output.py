"""Results as JSON."""

import json
import math
from collections.abc import Mapping
from typing import Any, TextIO

import numpy as np

from skerry.io.records import record_dicts


def plain(value: Any) -> Any:
    """Return a value as JSON would give it back: lists, dicts with text keys, numbers and text.

    JSON has no infinity, so a distance to nowhere is `None`. Any other object becomes its text.
    """
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if _is_table(value):
        return list(map(_finite, record_dicts(value)))
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    return value if value is None or isinstance(value, str | int | float) else str(value)


def _is_table(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.names is not None


def _finite(row: dict[str, Any]) -> dict[str, Any]:
    return {key: None if value == math.inf else value for key, value in row.items()}


def as_json(value: object) -> str:
    return json.dumps(plain(value))


def write_json(file: TextIO, facts: Mapping[str, Any]) -> None:
    """Write one object on one line. A table goes row by row, since it may be too long to hold."""
    file.write("{")
    for index, (key, value) in enumerate(facts.items()):
        if index:
            file.write(", ")
        file.write(f"{json.dumps(key)}: ")
        if _is_table(value):
            _write_rows(file, value)
        else:
            file.write(as_json(value))
    file.write("}\n")


def _write_rows(file: TextIO, table: Any) -> None:
    rows = map(json.dumps, map(_finite, record_dicts(table)))
    file.write("[" + next(rows, ""))
    file.writelines(", " + row for row in rows)
    file.write("]")
