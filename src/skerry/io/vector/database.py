"""What a GeoPackage holds, and whether it is whole, as SQLite sees it."""

import os
import sqlite3
from contextlib import closing
from typing import NamedTuple
from urllib.parse import quote

from skerry.errors import InputError


class Contents(NamedTuple):
    """The names of a file's tables of polygons, of tiled pictures, and of tiled numbers."""

    shapes: list[str]
    pictures: list[str]
    coverages: list[str]


def _connect(path: str) -> closing[sqlite3.Connection]:
    """Open a file without locking or changing it. A network share is a path here, not a host."""
    location = os.path.abspath(path).replace(os.sep, "/")
    if not location.startswith("/"):  # It starts with a drive's letter.
        location = "/" + location
    address = f"file://{quote(os.fsencode(location), safe='/:')}?immutable=1"
    return closing(sqlite3.connect(address, uri=True))


def contents(path: str) -> Contents:
    try:
        with _connect(path) as database:
            tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
            if "gpkg_contents" not in tables:
                return Contents([], ["tiles"] if "tiles" in tables else [], [])
            kinds = database.execute("SELECT table_name, data_type FROM gpkg_contents").fetchall()
    except sqlite3.Error as error:
        raise InputError(f"the database is damaged or truncated: {error}") from error
    wanted = ("features", "tiles", "2d-gridded-coverage")
    return Contents(*([name for name, kind in kinds if kind == each] for each in wanted))


def is_indexed(path: str, layer: str) -> bool:
    """Return whether each shape of a layer that we wrote is in its spatial index."""
    counts = f'SELECT count(geom), (SELECT count(*) FROM "rtree_{layer}_geom") FROM "{layer}"'
    listed = "SELECT 1 FROM gpkg_extensions WHERE table_name = ? AND extension_name LIKE '%rtree%'"
    try:
        with _connect(path) as database:
            shapes, indexed = database.execute(counts).fetchone()
            return shapes == indexed and bool(database.execute(listed, (layer,)).fetchone())
    except sqlite3.Error:
        return False
