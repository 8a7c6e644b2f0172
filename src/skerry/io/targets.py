"""The formats that results are written in, and the checks that come before any work."""

import os
import unicodedata
from collections.abc import Collection

from skerry.errors import InputError, naming, require
from skerry.options import Option

PICTURES = (".png", ".svg")
RASTERS = (".tif", ".tiff", ".npy")


def suffix_of(path: str) -> str:
    return os.path.splitext(path)[1].lower()


def check_target(path: str, suffixes: Collection[str], overwrite: bool) -> str:
    """Refuse a target that cannot be written, before any work is done. Return its suffix."""
    suffix = suffix_of(path)
    with naming(path):
        if suffix not in suffixes:
            raise InputError(f"this result can be written as {', '.join(suffixes)}")
        if not os.path.isdir(os.path.dirname(path) or "."):
            raise InputError("its folder does not exist")
        if os.path.exists(path) and not os.path.isfile(path):
            raise InputError("it exists, and is not a plain file")
        if os.path.exists(path) and not overwrite:
            raise InputError(f"it exists; {Option('overwrite', True)} replaces it")
    if suffix in (".tif", ".tiff"):
        require("rasterio", "geo", "writing a GeoTIFF")
    if suffix == ".dxf":
        require("ezdxf", "stencil", "writing DXF")
    if suffix == ".gpkg":
        for module in ("rasterio", "pyogrio", "shapely"):
            require(module, "geo", "writing a GeoPackage")
    return suffix


def check_targets(targets: list[tuple[str, tuple[str, ...]]], overwrite: bool) -> None:
    """Check each path against its formats, before the work whose result they are to hold."""
    seen = set()
    for path, suffixes in targets:
        check_target(path, suffixes, overwrite)
        # On macOS and Windows, names that differ only in case are one file.
        name = unicodedata.normalize("NFC", os.path.realpath(path)).casefold()
        if name in seen:
            raise InputError(f"{path}: it is named for two outputs, if letter case is ignored")
        seen.add(name)
