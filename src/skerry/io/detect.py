"""Choosing a file's reader from its first bytes. Each reader is imported only when needed."""

import os
import re
from importlib.util import find_spec
from typing import Any

import numpy as np

from skerry.errors import InputError, naming
from skerry.io.contents import MAX_TEXT_BYTES, Contents, xml_root
from skerry.io.layers import listed_names, picker
from skerry.io.raster.pixels import as_grey_if_possible
from skerry.model.grid import Grid, Origin, in_memory, with_provenance
from skerry.model.polygons import Polygons
from skerry.model.reading import Reading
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
_SUFFIX_KINDS = {".npy": "npy", ".npz": "zip", ".xlsx": "zip", ".tif": "tiff", ".tiff": "tiff"}
_SUFFIX_KINDS |= dict.fromkeys((".png", ".bmp", ".gif", ".jpg", ".jpeg", ".pbm"), "image")
_SUFFIX_KINDS |= dict.fromkeys((".bil", ".bsq", ".bip", ".flt", ".img", ".rst", ".xyz"), "raster")
_RASTER_XML_ROOTS = ("VRTDataset", "Product_Observational", "Dimap_Document")
_HEAD = 4096
_CELLS_WORTH_STREAMING = 1 << 24


def read_source(path: str, reading: Reading, name: str | None = None) -> Contents:
    """Return a `Grid`, or what else the reading takes."""
    name = name or path
    with naming(name):
        try:
            if os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)):
                with open(path, "rb") as pipe:
                    return read_bytes(pipe.read(MAX_TEXT_BYTES + 1), reading, name)
            source = _read_kind(path, _kind_of_file(path, reading.encoding), reading)
        except OSError as error:
            raise InputError(f"cannot read it: {error.strerror or error}") from error
        if isinstance(source, Grid):
            source = _load_values(source, reading)
        return _add_name(source, name, Origin(os.path.abspath(path), reading))


def _add_name(source: Contents, name: str, origin: Origin) -> Contents:
    if isinstance(source, Polygons):
        return source._replace(name=name)
    if isinstance(source, Grid):
        return with_provenance(source, name=name, origin=origin, runs=())
    return source


def _load_values(grid: Grid, reading: Reading) -> Grid:
    is_large = grid.shape[0] * grid.shape[1] > _CELLS_WORTH_STREAMING
    if isinstance(grid.values, np.ndarray) or (
        is_large and reading.stream and not is_text(grid.values)
    ):
        return grid
    return as_grey_if_possible(in_memory(grid))


def read_bytes(data: bytes, reading: Reading, name: str) -> Contents:
    """Do as `read_source` does, for what came through a pipe."""
    return _add_name(_read_bytes(data, reading, name), name, Origin("", reading, data))


def _read_bytes(data: bytes, reading: Reading, name: str) -> Contents:
    with naming(name):
        _check_text_size(len(data))
        if kind_of(data[:_HEAD]) == "text":
            from skerry.io.detect_text import read_encoded

            return read_encoded(data, reading)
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


def holds_bands(path: str) -> bool:
    """Return whether a file is of a kind that may have several bands of data."""
    return _kind_of_file(path, None) in ("tiff", "raster")


def _kind_of_file(path: str, encoding: str | None) -> str:
    if os.path.isdir(path) and os.path.exists(os.path.join(path, "hdr.adf")):
        return "raster"  # An ArcInfo grid is a folder.
    with open(path, "rb") as file:
        head = file.read(_HEAD)
    if not head:
        raise InputError("the file is empty")
    kind = kind_of(head)
    suffix = os.path.splitext(path)[1].lower()
    if kind != "text":
        return kind
    if _SUFFIX_KINDS.get(suffix) == "raster":
        return "raster"  # These have no signature.
    if suffix in _SUFFIX_KINDS:
        raise InputError(f"its name ends in {suffix}, but its first bytes are of another format")
    is_marked = encoding or head.startswith((b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff"))
    is_wide_text = is_marked or b"\0\0" not in head[:512]
    return "raster" if not is_wide_text and find_spec("rasterio") else "text"


def _read_database(path: str, reading: Reading) -> Contents:
    """Read a GeoPackage or an MBTiles file, which may hold both shapes and rasters."""
    from skerry.io.vector.database import contents

    shapes, pictures, coverages = contents(path)
    rasters = [*coverages, *pictures]
    wants_shapes = not rasters
    if shapes and rasters and reading.layer is not None:
        wants_shapes = reading.layer not in rasters and reading.takes_polygons
    elif shapes and rasters and reading.takes_polygons and reading.band is None:
        raise InputError(
            f"it has the shapes {listed_names(shapes)} and the rasters {listed_names(rasters)}; "
            f"{picker([*shapes, *rasters])} picks one"
        )
    if wants_shapes:
        from skerry.io.detect_text import read_shapes

        return read_shapes(path, "a GeoPackage or a database", reading)
    if rasters == [reading.layer]:
        reading = reading._replace(layer=None)
    return _read_kind(path, "raster", reading)


def _check_text_size(size: int) -> None:
    if size > MAX_TEXT_BYTES:
        raise InputError(f"it is over {MAX_TEXT_BYTES:,} bytes; save it as GeoTIFF or .npy")


def _read_kind(path: str, kind: str, reading: Reading) -> Contents:
    if kind in _REFUSALS:
        raise InputError(_REFUSALS[kind])
    if kind == "shapefile":
        from skerry.io.detect_text import read_shapes

        return read_shapes(path, "a shapefile", reading)
    if kind == "sqlite":
        return _read_database(path, reading)
    if kind == "text":
        from skerry.io.detect_text import read_encoded

        _check_text_size(os.path.getsize(path))
        with open(path, "rb") as file:
            return read_encoded(file.read(), reading, path)
    if kind == "zip":
        return _read_archive(path, reading)
    if kind == "npy":
        from skerry.io.raster.npy import open_npy

        reading.refuse_all_but("a .npy file")
        return open_npy(path)
    from skerry.io.raster.choice import read_raster_or_image

    return read_raster_or_image(path, kind, reading)


def _read_archive(path: str, reading: Reading) -> Contents:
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
        if any(name.lower().endswith((".shp", ".gpkg")) for name in archive.namelist()):
            dataset = _shapes_in(archive, path)
            kind = "a GeoPackage" if dataset.lower().endswith(".gpkg") else "a shapefile"
            from skerry.io.detect_text import read_shapes

            return read_shapes(dataset, kind, reading)
        if not all(name.endswith(".npy") for name in archive.namelist()):
            raise InputError(
                "it is a ZIP archive, but neither .npz nor .xlsx nor polygons; unpack it first"
            )
        reading.refuse_all_but("an .npz file", "layer")
        return read_npz(archive, reading.layer)


def _shapes_in(archive: Any, path: str) -> str:
    """Return GDAL's name for an archive's GeoPackage, or for its folder of shapefiles."""
    names = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
    datasets = {name for name in names if name.lower().endswith(".gpkg")}
    datasets |= {name.rpartition("/")[0] for name in names if name.lower().endswith(".shp")}
    if len(datasets) != 1:
        raise InputError("it is a ZIP archive with several sets of shapes; unpack it first")
    return f"/vsizip/{{{os.path.abspath(path)}}}/{datasets.pop()}"
