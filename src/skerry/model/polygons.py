"""Polygons as a source, and what is known of them once they are drawn on a grid."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from skerry.errors import InputError
from skerry.runtime.arrays import Array

if TYPE_CHECKING:
    from rasterio.crs import CRS


class Polygons(NamedTuple):
    """Shapely geometries with their fields. Messages count features from 1."""

    geometries: Array
    fields: dict[str, Array]
    crs: "CRS | str | None"
    name: str = ""
    has_own_index: bool = False  # Whether a frame's index differs from its rows' positions.
    # Other polygons, for which a grid that is made for these has room.
    companions: "Polygons | None" = None

    def field(self, name: object) -> Array:
        if name not in self.fields:
            found = ", ".join(f"{each!r:.40}" for each in self.fields) or "none"
            raise InputError(f"the polygons have no field {name!r:.40}; they have {found}")
        values = self.fields[name]
        for index, value in enumerate(values.tolist()):
            if str(value) in ("None", "nan", "<NA>", "NaT", ""):
                raise InputError(f"feature {index + 1} has no value in the field {name!r:.40}")
        return values


class DrawnPolygons(NamedTuple):
    """Part i of the polygons is of feature `features[i]`, and is drawn as `numbers[i]`."""

    polygons: Polygons
    ids: Array | None  # Of the numbers from 1.
    features: Array
    numbers: Array
    shares: Array  # Of its feature's area.
    false_contacts: Array  # Pairs of features that are apart, but whose patches' cells touch.

    def sums_by_number(self, values: Array) -> Array:
        """Add up a number for each feature. One that is split is shared out by area."""
        return np.bincount(self.numbers, values[self.features] * self.shares)
