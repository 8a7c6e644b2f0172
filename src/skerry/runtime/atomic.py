"""Writing a file so that a failure leaves no part of it, and any older file whole."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import NamedTuple

from skerry.errors import InputError

# GDAL's notes, overviews and mask. Those of a replaced raster would show in place of the new one.
_RASTER_SIDECARS = (".aux.xml", ".ovr", ".msk", ".ovr.aux.xml", ".vat.dbf")
# SQLite would apply the log of a replaced GeoPackage to the new one.
_SIDECARS = {
    ".tif": _RASTER_SIDECARS,
    ".tiff": _RASTER_SIDECARS,
    ".gpkg": ("-wal", "-shm", "-journal"),
}


class _Draft(NamedTuple):
    """A new file beside its target. `path` is as the user gave it, and may be a link."""

    name: str
    path: str

    @property
    def sidecars(self) -> tuple[str, ...]:
        return _SIDECARS.get(os.path.splitext(self.name)[1], ())

    def commit(self) -> None:
        target = os.path.realpath(self.path)
        os.replace(self.name, target)
        for ending in self.sidecars:
            for stale in {target, os.path.abspath(self.path)}:
                with suppress(FileNotFoundError):
                    os.remove(stale + ending)
            with suppress(FileNotFoundError):
                os.replace(self.name + ending, self.path + ending)

    def discard(self) -> None:
        for ending in ("", *self.sidecars):
            with suppress(OSError):
                os.remove(self.name + ending)


_waiting: ContextVar[list[_Draft] | None] = ContextVar("waiting", default=None)


@contextmanager
def _writing(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror or error}") from error


@contextmanager
def written_together() -> Iterator[list[_Draft]]:
    """Hold back every file that the block writes, and put them in place if all of it succeeds.

    Until then the old files can still be read, so one of the outputs may replace an input.
    """
    if (outer := _waiting.get()) is not None:
        yield outer
        return
    drafts: list[_Draft] = []
    token = _waiting.set(drafts)
    try:
        yield drafts
        for draft in drafts:
            with _writing(draft.path):
                draft.commit()
    finally:
        _waiting.reset(token)
        for draft in drafts:
            draft.discard()


@contextmanager
def replacing(path: str, mode: int | None = None) -> Iterator[str]:
    """Yield a path beside the target, and rename it to the target if the block succeeds.

    The file has the permissions `mode`, or by default those of the one that it replaces.
    """
    name = f".skerry-{os.urandom(6).hex()}{os.path.splitext(path)[1].lower()}"
    draft = _Draft(os.path.join(os.path.dirname(os.path.realpath(path)), name), path)
    with written_together() as finished, _writing(path):
        try:
            os.close(os.open(draft.name, os.O_CREAT | os.O_EXCL | os.O_WRONLY, mode or 0o666))
            yield draft.name
            with open(draft.name, "r+b") as file:
                os.fsync(file.fileno())
            with suppress(FileNotFoundError):
                os.chmod(draft.name, mode or os.stat(path).st_mode)
        except BaseException:
            draft.discard()
            raise
        finished.append(draft)
