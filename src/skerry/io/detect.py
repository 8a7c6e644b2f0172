"""Choosing a file's reader from its first bytes. Each reader is imported only when needed."""

import os
import re
from contextlib import closing
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

import numpy as np

from skerry.errors import InputError, naming
from skerry.io.detect_text import read_shapes, read_text, xml_root
from skerry.io.raster.pixels import as_grey_if_possible
from skerry.io.reading import Reading
from skerry.io.text.decoding import decode
from skerry.io.text.parse import MAX_TEXT_BYTES
from skerry.model.grid import Grid, in_memory, named
from skerry.model.polygons import Polygons
from skerry.model.values import is_text

_SIGNATURES = {
    "npy": rb"\x93NUMPY",
    "zip": rb"PK(\x03\x04|\x05\x06)",
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "image": rb"\x89PNG|GIF8[79]a|\xff\xd8\xff|BM....\0\0\0\0|RIFF....WEBP"
    rb"|P[1-6]\s+(#.*?\n\s*)*\d+\s+(#.*?\n\s*)*\d+\s",
    "raster": rb"\s*DSAA|CDF[\x01\x02\x05]|\x89HDF",
    "shapefile": rb"\0\0\x27\x0a",
    "sqlite": rb"SQLite format 3\0",
    "pickle": rb"\x80[\x02-\x05]",
    "xls": rb"\xd0\xcf\x11\xe0",
    "pdf": rb"%PDF-",
    "compressed": rb"\x1f\x8b\x08|BZh[1-9]1AY|\xfd7zXZ|7z\xbc\xaf|\x28\xb5\x2f\xfd",
    "parquet": rb"PAR1\x15",
}
_REFUSALS = {
    "pickle": "it is a pickle, which is unsafe to load; save it with numpy.save",
    "xls": "it is an old or encrypted Excel file; save it as .xlsx or CSV",
    "pdf": "it is a PDF, which Skerry does not read; export it as PNG or GeoTIFF",
    "compressed": "it is compressed; unpack it first",
    "parquet": "it is a Parquet table, which Skerry does not read; save it as CSV",
}
_SHAPE_FILES = {"shapefile": "a shapefile", "geopackage": "a GeoPackage or a database"}
_SUFFIX_KINDS = {".npy": "npy", ".npz": "zip", ".xlsx": "zip", ".tif": "tiff", ".tiff": "tiff"}
_SUFFIX_KINDS |= dict.fromkeys((".png", ".bmp", ".gif", ".jpg", ".jpeg", ".pbm"), "image")
_SUFFIX_KINDS |= dict.fromkeys((".bil", ".bsq", ".bip", ".flt", ".img", ".rst", ".xyz"), "raster")
_RASTER_XML_ROOTS = ("VRTDataset", "Product_Observational", "Dimap_Document")
_HEAD = 4096
_CELLS_WORTH_STREAMING = 1 << 24


def read_source(path: str, reading: Reading, name: str | None = None) -> Any:
    """Return a `Grid`, or what else the reading takes."""
    name = name or path
    with naming(name):
        try:
            if os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)):
                with open(path, "rb") as pipe:
                    return read_bytes(pipe.read(MAX_TEXT_BYTES + 1), reading, name)
            source = _read_kind(path, _kind_of_file(path), reading)
        except OSError as error:
            raise InputError(f"cannot read it: {error.strerror or error}") from error
        return _named(_loaded(source, reading) if isinstance(source, Grid) else source, name)


def _named(source: Any, name: str) -> Any:
    if isinstance(source, Polygons):
        return source._replace(name=name)
    return named(source, name) if isinstance(source, Grid) else source


def _loaded(grid: Grid, reading: Reading) -> Grid:
    is_large = grid.shape[0] * grid.shape[1] > _CELLS_WORTH_STREAMING
    if isinstance(grid.values, np.ndarray) or (
        is_large and reading.stream and not is_text(grid.values)
    ):
        return grid
    return as_grey_if_possible(in_memory(grid))


def read_bytes(data: bytes, reading: Reading, name: str) -> Any:
    """Do as `read_source` does, for what came through a pipe."""
    source = _read_bytes(data, reading, name)
    if not isinstance(source, Grid):
        return source
    return replace(source, provenance=source.provenance._replace(piped=data))


def _read_bytes(data: bytes, reading: Reading, name: str) -> Any:
    with naming(name):
        _check_text_size(len(data))
        if kind_of(data[:_HEAD]) == "text":
            return _named(read_text(decode(data), reading), name)
        import tempfile

        with tempfile.TemporaryDirectory() as folder:
            with open(path := os.path.join(folder, "map"), "wb") as file:
                file.write(data)
            return read_source(path, reading._replace(stream=False), name)


def kind_of(head: bytes) -> str:
    if xml_root(head.decode("ascii", "ignore")) in _RASTER_XML_ROOTS:
        return "raster"
    matches = (kind for kind, start in _SIGNATURES.items() if re.match(start, head, re.DOTALL))
    return next(matches, "text")


def _kind_of_file(path: str) -> str:
    if os.path.isdir(path) and os.path.exists(os.path.join(path, "hdr.adf")):
        return "raster"  # An ArcInfo grid is a folder.
    with open(path, "rb") as file:
        head = file.read(_HEAD)
    if not head:
        raise InputError("the file is empty")
    kind, suffix = kind_of(head), os.path.splitext(path)[1].lower()
    if kind == "sqlite":
        return "raster" if _has_tiles(path) else "geopackage"
    if kind != "text":
        return kind
    if _SUFFIX_KINDS.get(suffix) == "raster":
        return "raster"  # These have no signature.
    if suffix in _SUFFIX_KINDS:
        raise InputError(f"its name ends in {suffix}, but its first bytes are of another format")
    is_wide_text = head[:2] in (b"\xff\xfe", b"\xfe\xff") or b"\0\0" not in head[:512]
    return "raster" if not is_wide_text and find_spec("rasterio") else "text"


def _has_tiles(path: str) -> bool:
    """Return whether a GeoPackage or an MBTiles file holds a raster."""
    import sqlite3
    from pathlib import Path

    address = Path(path).absolute().as_uri() + "?immutable=1"
    with closing(sqlite3.connect(address, uri=True)) as database:
        try:
            tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
            query = (
                "SELECT 1 FROM gpkg_contents WHERE data_type IN ('tiles', '2d-gridded-coverage')"
            )
            if "gpkg_contents" in tables:
                return database.execute(query).fetchone() is not None
        except sqlite3.Error as error:
            raise InputError(f"the database is damaged or truncated: {error}") from error
    return "tiles" in tables


def _check_text_size(size: int) -> None:
    if size > MAX_TEXT_BYTES:
        raise InputError(f"it is over {MAX_TEXT_BYTES:,} bytes; save it as GeoTIFF or .npy")


def _read_kind(path: str, kind: str, reading: Reading) -> Any:
    if kind in _REFUSALS:
        raise InputError(_REFUSALS[kind])
    if kind in _SHAPE_FILES:
        return read_shapes(path, _SHAPE_FILES[kind], reading)
    if kind == "text":
        _check_text_size(os.path.getsize(path))
        with open(path, "rb") as file:
            return read_text(decode(file.read()), reading, path)
    if kind == "zip":
        return _read_archive(path, reading)
    if kind == "npy":
        from skerry.io.raster.npy import open_npy

        reading.refuse_all_but("a .npy file")
        return open_npy(path)
    from skerry.io.raster.choice import read_raster_or_image

    return read_raster_or_image(path, kind, reading)


def _read_archive(path: str, reading: Reading) -> Grid:
    import zipfile

    from skerry.io.raster.npy import read_npz
    from skerry.io.text.excel import read_excel

    try:
        archive = zipfile.ZipFile(path)
    except zipfile.BadZipFile as error:
        raise InputError("it is not a whole .npz or .xlsx file; is it truncated?") from error
    with archive:
        if "xl/workbook.xml" in archive.namelist():
            reading.refuse_all_but("a spreadsheet", "layer", "header")
            return read_excel(path, reading.layer, reading.header, reading.needs_size)
        if not all(name.endswith(".npy") for name in archive.namelist()):
            raise InputError("it is a ZIP archive, but neither .npz nor .xlsx; unpack it first")
        reading.refuse_all_but("an .npz file", "layer")
        return read_npz(archive, reading.layer)
