"""The JSON that commands print."""

import json
import math
from collections.abc import Mapping
from typing import Any, TextIO

import numpy as np

from skerry.io.records import record_dicts
from skerry.runtime.arrays import Array


def json_line(result: Mapping[str, Any]) -> str:
    """Arrays become lists, and what JSON lacks, such as some names of nodes, becomes text."""
    return json_value(_plain(result))


def json_value(value: Any) -> str:
    return json.dumps(value, default=str)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    return value.tolist() if isinstance(value, np.ndarray) else value


def _finite_json(row: dict[str, Any]) -> str:
    """JSON has no infinity, so a distance to nowhere is null."""
    return json.dumps({key: None if value == math.inf else value for key, value in row.items()})


def write_json(file: TextIO, head: Mapping[str, Any], **tables: Array) -> None:
    """Write one object that ends in record arrays, which may be too long to hold as text."""
    file.write(json_line(head).removesuffix("}"))
    for key, records in tables.items():
        file.write(f", {json.dumps(key)}: [")
        rows = enumerate(record_dicts(records))
        file.writelines((", " if index else "") + _finite_json(row) for index, row in rows)
        file.write("]")
    file.write("}\n")
