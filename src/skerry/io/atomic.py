"""Writing a file so that a failure leaves no part of it, and any older file whole."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from skerry.errors import InputError

# GDAL's notes, overviews and mask. Those of a replaced raster would show in place of the new one.
_RASTER_SIDECARS = (".aux.xml", ".ovr", ".msk", ".ovr.aux.xml", ".vat.dbf")
# SQLite would apply the log of a replaced GeoPackage to the new one.
_SIDECARS = {
    ".tif": _RASTER_SIDECARS,
    ".tiff": _RASTER_SIDECARS,
    ".gpkg": ("-wal", "-shm", "-journal"),
}


@contextmanager
def replacing(path: str) -> Iterator[str]:
    """Yield a path beside the target, and rename it to the target if the block succeeds."""
    target = os.path.realpath(path)
    name = f".skerry-{os.urandom(6).hex()}{os.path.splitext(path)[1].lower()}"
    draft = os.path.join(os.path.dirname(target), name)
    sidecars = _SIDECARS.get(os.path.splitext(draft)[1], ())
    try:
        open(draft, "xb").close()
        yield draft
        with open(draft, "r+b") as file:
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            os.chmod(draft, os.stat(target).st_mode)
        os.replace(draft, target)
        for ending in sidecars:
            for name in {target, os.path.abspath(path)}:
                with suppress(FileNotFoundError):
                    os.remove(name + ending)
            with suppress(FileNotFoundError):
                os.replace(draft + ending, path + ending)
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror or error}") from error
    finally:
        for ending in ("", *sidecars):
            with suppress(OSError):
                os.remove(draft + ending)
