"""Tables as NumPy record arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from skerry.runtime.arrays import Array

Records = np.recarray[Any, Any]


def records_of(columns: Mapping[str, Array]) -> Records:
    types = [(name, column.dtype) for name, column in columns.items()]
    return np.rec.fromarrays(list(columns.values()), types)


def with_columns(table: Records, columns: Mapping[str, Array]) -> Records:
    return records_of({name: table[name] for name in table.dtype.names} | dict(columns))
