"""Where a map lies: its affine transform and its coordinate reference system (CRS)."""

import math
from typing import Any, NamedTuple

from skerry.errors import InputError, require


class Georeference(NamedTuple):
    """A `Grid`'s transform and CRS. Either may be `None`."""

    transform: Any = None
    crs: Any = None

    @property
    def is_geographic(self) -> bool:
        """Whether cells have a longitude and a latitude as their coordinates."""
        return self.transform is not None and bool(self.crs) and as_crs(self.crs).is_geographic


def coefficients(transform: Any) -> tuple[float, ...]:
    """Return a to f, where x = a col + b row + c and y = d col + e row + f."""
    try:
        numbers = tuple(float(number) for number in transform)[:6]
    except (TypeError, ValueError):
        numbers = ()
    if len(numbers) < 6 or not all(map(math.isfinite, numbers)):
        raise InputError(f"a transform is an Affine or its six numbers, not {transform!r:.60}")
    return numbers


def coordinates(transform: Any, rows: Any, cols: Any) -> tuple[Any, Any]:
    """Return the x and y of cells' centres."""
    a, b, c, d, e, f = coefficients(transform)
    return a * (cols + 0.5) + b * (rows + 0.5) + c, d * (cols + 0.5) + e * (rows + 0.5) + f


def as_crs(crs: Any) -> Any:
    """Return rasterio's form of a coordinate reference system."""
    module = require("rasterio.crs", "geo", "a map with a CRS")
    try:
        return module.CRS.from_user_input(crs)
    except ValueError as error:
        raise InputError(f"{crs!r:.60} is not a CRS: {error}") from error
