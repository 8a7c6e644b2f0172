"""Polygons as a source, and as the outlines of islands."""

from typing import TYPE_CHECKING, NamedTuple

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


class Outlines(NamedTuple):
    """Each island's multipolygon, with its area on the ground, its bounds and its centroid."""

    shapes: Array
    areas: Array
    bounds: Array
    centroids: Array

    def take(self, which: Array) -> "Outlines":
        return Outlines(*(column[which] for column in self))
