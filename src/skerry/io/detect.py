"""Choosing a file's reader from its first bytes. Each reader is imported only when needed."""

import os
import re
from dataclasses import replace
from importlib.util import find_spec
from typing import NamedTuple

from skerry.errors import InputError, naming
from skerry.io.text.decoding import decode
from skerry.io.text.parse import MAX_TEXT_BYTES, parse_text
from skerry.model.grid import Grid, check_claim, named

_SIGNATURES = {
    "npy": rb"\x93NUMPY",
    "zip": rb"PK(\x03\x04|\x05\x06)",
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "image": rb"\x89PNG|GIF8[79]a|\xff\xd8\xff|BM....\0\0\0\0|P[1-6]\s+(#.*?\n\s*)*\d+\s+\d+\s",
    "pickle": rb"\x80[\x02-\x05]",
    "xls": rb"\xd0\xcf\x11\xe0",
    "raster": rb"\s*(<\?xml|<VRTDataset|north:|DSAA)",
}
_SUFFIX_KINDS = {".npy": "npy", ".npz": "zip", ".xlsx": "zip", ".tif": "tiff", ".tiff": "tiff"}
_SUFFIX_KINDS |= dict.fromkeys((".png", ".bmp", ".gif", ".jpg", ".jpeg", ".pbm"), "image")
_SUFFIX_KINDS |= dict.fromkeys((".bil", ".bsq", ".bip", ".flt", ".img", ".rst", ".xyz"), "raster")
_ASCII_GRID = re.compile(r"\s*(ncols|nrows)[ \t]+\S+\s+(ncols|nrows|xll)", re.IGNORECASE)
_WORLD_FILES = (".pgw", ".jgw", ".gfw", ".bpw", ".wld")
_CELLS_WORTH_STREAMING = 1 << 24


class Reading(NamedTuple):
    """How to read a file. With `stream`, a large one's values are read later, by windows."""

    band: int = 1
    header: int | None = None
    sep: str | None = None
    stream: bool = False
    needs_size: bool = False


def read_file(path: str, reading: Reading, name: str | None = None) -> Grid:
    name = name or path
    with naming(name):
        try:
            if os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)):
                with open(path, "rb") as pipe:
                    return read_bytes(pipe.read(MAX_TEXT_BYTES + 1), reading, name)
            grid = _read_kind(path, _kind_of_file(path), reading)
        except OSError as error:
            raise InputError(f"cannot read it: {error.strerror or error}") from error
        if hasattr(grid.values, "block_rows"):
            small = grid.shape[0] * grid.shape[1] <= _CELLS_WORTH_STREAMING
            if small or not reading.stream or grid.values.dtype.kind in "US":
                check_claim(grid.shape, cell_bytes=grid.values.dtype.itemsize)
                grid = replace(grid, values=grid.values[:])
        return named(grid, name)


def read_bytes(data: bytes, reading: Reading, name: str) -> Grid:
    """Read what came through a pipe."""
    with naming(name):
        _check_text_size(len(data))
        if _kind_of(data[:512]) == "text":
            return named(read_text(decode(data), reading), name)
        import tempfile

        with tempfile.TemporaryDirectory() as folder:
            with open(path := os.path.join(folder, "map"), "wb") as file:
                file.write(data)
            return read_file(path, reading._replace(stream=False), name)


def read_text(text: str, reading: Reading, path: str | None = None) -> Grid:
    _refuse_unused(reading, "text", band=True)
    if reading.header is None and reading.sep is None and _ASCII_GRID.match(text):
        from skerry.io.raster.ascii_grid import parse_ascii_grid

        return parse_ascii_grid(text, path)
    return parse_text(text, reading.header, reading.sep, reading.needs_size)


def _kind_of(head: bytes) -> str:
    matches = (kind for kind, start in _SIGNATURES.items() if re.match(start, head, re.DOTALL))
    return next(matches, "text")


def _kind_of_file(path: str) -> str:
    if os.path.isdir(path) and os.path.exists(os.path.join(path, "hdr.adf")):
        return "raster"  # An ArcInfo grid is a folder.
    with open(path, "rb") as file:
        head = file.read(512)
    if not head:
        raise InputError("the file is empty")
    kind = _kind_of(head)
    if kind == "text":
        kind = _SUFFIX_KINDS.get(os.path.splitext(path)[1].lower(), kind)
    is_wide_text = head[:2] in (b"\xff\xfe", b"\xfe\xff") or b"\0\0" not in head
    return "raster" if kind == "text" and not is_wide_text and find_spec("rasterio") else kind


def _refuse_unused(reading: Reading, kind: str, band: bool = False, text: bool = False) -> None:
    if band and reading.band != 1:
        raise InputError(f"band={reading.band} has no meaning for {kind}")
    if text and (reading.header is not None or reading.sep is not None):
        raise InputError(f"header= and sep= are for text, and have no meaning for {kind}")


def _check_text_size(size: int) -> None:
    if size > MAX_TEXT_BYTES:
        raise InputError(f"it is over {MAX_TEXT_BYTES:,} bytes; save it as GeoTIFF or .npy")


def _read_kind(path: str, kind: str, reading: Reading) -> Grid:
    if kind == "text":
        _check_text_size(os.path.getsize(path))
        with open(path, "rb") as file:
            return read_text(decode(file.read()), reading, path)
    if kind == "pickle":
        raise InputError("it is a pickle, which is unsafe to load; save it with numpy.save")
    if kind == "xls":
        raise InputError("it is an old or encrypted Excel file; save it as .xlsx or CSV")
    if kind == "zip":
        return _read_archive(path, reading)
    if kind == "tiff":
        kind = _kind_of_tiff(path, reading)
    _refuse_unused(reading, "this format", band=kind != "raster", text=True)
    if kind == "npy":
        from skerry.io.raster.npy import open_npy

        return open_npy(path)
    from skerry.io.raster import gdal

    if kind == "raster":
        return gdal.open_raster(path, reading.band)
    from skerry.io.raster.image import read_image

    grid = read_image(path)
    if any(os.path.exists(os.path.splitext(path)[0] + suffix) for suffix in _WORLD_FILES):
        with gdal.opened(path) as dataset:
            return replace(grid, **gdal.georeference(dataset))
    return grid


def _kind_of_tiff(path: str, reading: Reading) -> str:
    from skerry.io.raster.gdal import is_georeferenced
    from skerry.io.raster.image import is_plain_tiff

    if reading.band != 1 or not is_plain_tiff(path):
        return "raster"
    return "raster" if find_spec("rasterio") and is_georeferenced(path) else "image"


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
            _refuse_unused(reading._replace(header=None), "a spreadsheet", band=True, text=True)
            return read_excel(path, reading.header, reading.needs_size)
        if not all(name.endswith(".npy") for name in archive.namelist()):
            raise InputError("it is a ZIP archive, but neither .npz nor .xlsx; unpack it first")
        _refuse_unused(reading, "an .npz file", band=True, text=True)
        return read_npz(archive)
