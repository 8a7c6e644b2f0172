"""The array types with which a kernel declares its arguments. All are C-contiguous.

Axes may be given lengths. In `Annotated[FloatMatrix, "points", 3]` each row has 3 items, and there
are as many rows as on every other axis called "points" in the same tuple or argument list.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np

Array = np.ndarray[Any, Any]


class Elements(NamedTuple):
    dtype: str
    ndim: int


Bools = Annotated[Array, Elements("bool", 1)]
Bytes = Annotated[Array, Elements("uint8", 1)]
Int8s = Annotated[Array, Elements("int8", 1)]
Int32s = Annotated[Array, Elements("int32", 1)]
Int64s = Annotated[Array, Elements("int64", 1)]
Singles = Annotated[Array, Elements("float32", 1)]
Floats = Annotated[Array, Elements("float64", 1)]
ByteMatrix = Annotated[Array, Elements("uint8", 2)]
Int8Matrix = Annotated[Array, Elements("int8", 2)]
Int32Matrix = Annotated[Array, Elements("int32", 2)]
Int64Matrix = Annotated[Array, Elements("int64", 2)]
FloatMatrix = Annotated[Array, Elements("float64", 2)]
