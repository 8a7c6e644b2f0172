"""Reading polygons: from a GeoPackage, a shapefile or GeoJSON, or from a GeoDataFrame."""

import os
import re
import warnings
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from skerry.errors import InputError, require, warn
from skerry.io.layers import layer_index, listed_names, picker
from skerry.model.polygons import Polygons
from skerry.model.values import list_of_values
from skerry.options import Option
from skerry.runtime.arrays import Array

if TYPE_CHECKING:
    from shapely import Geometry

_POLYGON_TYPES = ("Polygon", "MultiPolygon")
_UTF_8_AS_LATIN = re.compile("[\xc2-\xc5][\x80-\xbf]|[\xe1-\xed][\x80-\xbf]{2}")
_REMEDY = f"if a shapefile's .cpg is wrong or missing, {Option('encoding')} overrides it"


def read_polygons(
    source: str | bytes, layer: str | int | None, encoding: str | None, others: str | None = None
) -> Polygons:
    """Return one layer of polygons, with its fields.

    `source` is a local file's path, or GeoJSON. `encoding` is that of a shapefile's table.
    """
    pyogrio = require("pyogrio", "geo", "reading polygons")
    shapely = require("shapely", "geo", "reading polygons")
    try:
        with warnings.catch_warnings(action="ignore"):  # GDAL's own, as of an unclosed ring.
            meta, keys, shapes, columns = _read_layer(pyogrio, source, layer, encoding)
        geometries = shapely.from_wkb(shapes, on_invalid="ignore")
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise InputError(f"its shapes cannot be read: {error}") from error
    except UnicodeError as error:
        raise InputError(
            f"its fields are not in the encoding stated ({error}); {_REMEDY}"
        ) from error
    fields = dict(zip(meta["fields"], columns, strict=True))
    if encoding is None:
        _warn_of_garbled_text(fields)
    if meta["key"]:
        fields.setdefault(meta["key"], keys)
    return checked(Polygons(geometries, fields, meta["crs"]), others)


def _read_layer(
    pyogrio: ModuleType, source: str | bytes, layer: str | int | None, encoding: str | None
) -> tuple[Any, ...]:
    """Return what pyogrio does, with the name of any primary key under `key`."""
    options: dict[str, Any] = {"force_2d": True, "return_fids": True, "datetime_as_string": True}
    if isinstance(source, bytes):  # It has one layer, whose name may change with each opening.
        if layer is not None:
            _layer_name(pyogrio.list_layers(source).tolist(), layer)
        meta, *rest = pyogrio.raw.read(source, DATE_AS_STRING="YES", **options)
        return meta | {"key": ""}, *rest
    if not source.startswith("/vsizip/"):
        source = os.path.abspath(source)
    if pyogrio.util.vsi_path(source) != source:
        # It takes a `!`, a `;` or a network share for a part of an address, except in this form.
        source = f"/vsisubfile/0,{source}"
    name = _layer_name(_layers_of(pyogrio, source, layer), layer)
    key = pyogrio.read_info(source, layer=name, encoding=encoding).get("fid_column")
    meta, *rest = pyogrio.raw.read(source, layer=name, encoding=encoding, **options)
    return meta | {"key": key}, *rest


def _layers_of(pyogrio: ModuleType, source: str, wanted: str | int | None) -> list[list[Any]]:
    """Return each layer's name and kind of shape. An empty one counts only if it is asked for."""
    layers: list[list[Any]] = pyogrio.list_layers(source).tolist()
    if wanted is not None or len(layers) == 1:
        return layers
    return [x for x in layers if pyogrio.read_info(source, layer=x[0])["features"]] or layers


def _warn_of_garbled_text(fields: dict[str, Array]) -> None:
    for values in fields.values():
        if values.dtype == object:
            for value in values.tolist():
                if isinstance(value, str) and _UTF_8_AS_LATIN.search(value):
                    warn(f"{value!r:.40} looks like UTF-8 read in another encoding; {_REMEDY}")
                    return


def _layer_name(layers: list[list[Any]], wanted: str | int | None) -> str:
    names = [str(name) for name, kind in layers if kind]
    if wanted is not None:
        return names[layer_index(names, wanted, "layer")]
    likely = [name for name, kind in layers if kind and not re.search("Point|Line", kind)] or names
    if len(likely) != 1:
        found = f"the layers {listed_names(likely)}; {picker(likely)} picks one"
        raise InputError(f"it has {found if likely else 'no layer of shapes, and no raster'}")
    return str(likely[0])


def from_geodataframe(frame: Any, others: str | None = None) -> Polygons:
    names = [name for name in getattr(frame, "columns", ()) if name != frame.geometry.name]
    crs = frame.crs.to_wkt() if frame.crs else None
    fields = {name: _values_of(frame[name]) for name in names}
    if frame.index.name is not None:
        fields.setdefault(frame.index.name, _values_of(frame.index))
    has_own_index = frame.index.tolist() != list(range(len(frame)))
    return checked(
        Polygons(np.asarray(frame.geometry, object), fields, crs, "", has_own_index), others
    )


def _values_of(column: Any) -> Array:
    """Return a frame's column as an array. Dates become text, as they are when a file is read."""
    values: Array = (column.astype(str) if column.dtype.kind == "M" else column).to_numpy()
    return values


def checked(polygons: Polygons, others: str | None = None) -> Polygons:
    """Refuse features that are neither polygons nor the `others`, and repair invalid ones."""
    shapely = require("shapely", "geo", "reading polygons")
    if not len(polygons.geometries):
        raise InputError("it has no features")
    for number, shape in enumerate(polygons.geometries, 1):
        if shape is None or shape.is_empty:
            raise InputError(f"feature {number} has an empty or unreadable geometry; remove it")
        if shape.geom_type not in _POLYGON_TYPES and not (others and others in shape.geom_type):
            wanted = "a line or a polygon" if others == "Line" else "a polygon"
            raise InputError(f"feature {number} is a {shape.geom_type}, not {wanted}")
    is_polygon = shapely.get_dimensions(polygons.geometries) == 2
    invalid = np.flatnonzero(is_polygon & ~shapely.is_valid(polygons.geometries)).tolist()
    if not invalid:
        return polygons
    geometries = polygons.geometries.copy()
    for index in invalid:
        geometries[index] = _repair(shapely, geometries[index], index + 1)
    noun = "feature" if len(invalid) == 1 else "features"
    reason = shapely.is_valid_reason(polygons.geometries[invalid[0]])
    warn(
        f"the invalid geometry of {noun} {list_of_values(index + 1 for index in invalid)} "
        f"was repaired ({reason})"
    )
    return polygons._replace(geometries=geometries)


def _repair(shapely: ModuleType, shape: "Geometry", number: int) -> "Geometry":
    """Return a valid polygon that covers what an invalid one does.

    Each part is repaired alone, so that where two overlap no hole is made.
    """
    parts = []
    if np.isfinite(shapely.get_coordinates(shape)).all():
        valid = shapely.make_valid(shapely.get_parts(shape))
        parts = [part for part in shapely.get_parts(shapely.get_parts(valid)) if part.area > 0]
    if not parts:
        reason = shapely.is_valid_reason(shape)
        raise InputError(f"feature {number} has an invalid geometry ({reason}); remove it")
    return shapely.union_all(parts)
