"""NumPy's `.npy` and `.npz` files. Nothing in them is ever unpickled."""

import math
import os
import tokenize
from typing import IO, TYPE_CHECKING, Any

import numpy as np
from numpy.lib import format as npy_format
from numpy.typing import DTypeLike

from skerry.errors import InputError
from skerry.io.layers import layer_index, listed_names, picker
from skerry.io.raster.blocks import RasterBlocks
from skerry.io.windows import Windows
from skerry.model.grid import Grid, check_claim, check_shape
from skerry.runtime.arrays import Array

if TYPE_CHECKING:
    from zipfile import ZipFile


class _NpyWindows(Windows):
    def __init__(
        self, path: str, shape: tuple[int, int], dtype: DTypeLike, by_columns: bool, at: int
    ):
        super().__init__(path, shape, dtype)
        self._by_columns = by_columns
        self._offset = at

    def read(self, top: int, bottom: int) -> Array:
        rows, cols = self.shape
        size = self.dtype.itemsize
        with open(self.path, "rb") as file:
            if not self._by_columns:
                file.seek(self._offset + top * cols * size)
                return np.fromfile(file, self.dtype, (bottom - top) * cols).reshape(-1, cols)
            columns = np.empty((cols, bottom - top), self.dtype)
            for col, column in enumerate(columns):
                file.seek(self._offset + (col * rows + top) * size)
                file.readinto(column.view(np.uint8).data)
            return columns.T


def _header(file: IO[bytes], file_size: int) -> tuple[tuple[int, int], Any, bool]:
    try:
        is_first_version = npy_format.read_magic(file) == (1, 0)
        read = (
            npy_format.read_array_header_1_0
            if is_first_version
            else npy_format.read_array_header_2_0
        )
        shape, by_columns, dtype = read(file)
    except (ValueError, SyntaxError, TypeError, tokenize.TokenError) as error:
        raise InputError(f"its .npy header is damaged or cut short ({error!s:.80})") from error
    if dtype.hasobject:
        raise InputError("it holds pickled objects, which are unsafe to load; save plain numbers")
    if dtype.kind not in "biufUS" or not dtype.itemsize:
        raise InputError(f"it holds {dtype}; a map holds real numbers, truth values or text")
    if len(shape) == 3 and shape[0] == 1:
        shape = shape[1:]
    check_shape(shape)
    needed = math.prod(shape) * dtype.itemsize
    held = file_size - file.tell()
    if held < needed:
        raise InputError(
            f"it is truncated: {shape[0]:,} x {shape[1]:,} cells need {needed:,} bytes, "
            f"but it has {held:,}"
        )
    return (shape[0], shape[1]), dtype, by_columns


def open_npy(path: str) -> Grid:
    with open(path, "rb") as file:
        return Grid(_NpyWindows(path, *_header(file, os.path.getsize(path)), file.tell()))


def read_npz(archive: "ZipFile", layer: str | int | None) -> Grid:
    import zipfile
    import zlib

    members = archive.infolist()
    names = [member.filename.removesuffix(".npy") for member in members]
    if layer is None and len(members) != 1:
        raise InputError(
            f"it holds {len(members)} arrays ({listed_names(names)}); {picker(names)} picks one"
        )
    member = members[0 if layer is None else layer_index(names, layer, "array")]
    try:
        with archive.open(member) as file:
            shape, dtype, _ = _header(file, member.file_size)
            check_claim(shape, cell_bytes=dtype.itemsize)
            file.seek(0)
            return Grid(npy_format.read_array(file, allow_pickle=False).reshape(shape))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"the archive cannot be read: {error}") from error


def write_npy(path: str, raster: RasterBlocks) -> None:
    shape = raster.shape
    dtype = raster.dtype
    blocks = raster.blocks
    header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": shape}
    with open(path, "wb") as file:
        npy_format.write_array_header_1_0(file, header)
        for block in blocks:
            file.write(np.ascontiguousarray(block, dtype).data)
