"""Arrays by key: those last used in memory, and the others in a scratch file.

The file has no name, so the system removes it however the process ends.
"""

import os
import shutil
import tempfile
import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import IO, Any

import numpy as np

from skerry.errors import TooLargeError
from skerry.formatting import in_bytes
from skerry.runtime.arrays import Array

_REMEDY = "free some space, or set TMPDIR to a folder that has more"


class ScratchStore:
    """All of its arrays will take from half of `most_bytes` to all of it."""

    def __init__(self, memory: float, most_bytes: float) -> None:
        self._room = memory
        self._file = None
        self._end = 0
        self._held: OrderedDict[Any, Array] = OrderedDict()
        self._places: dict[Any, tuple[int, tuple[int, ...], Any]] = {}
        self._unsaved: set[Any] = set()
        self._seeking = threading.Lock()
        if most_bytes > memory:
            self._file = _scratch_file(most_bytes / 2)

    def close(self) -> None:
        self._held.clear()
        if self._file:
            self._file.close()

    def put(self, key: Hashable, array: Array) -> None:
        """Store an array under a key. A key keeps its shape and its type."""
        self._unsaved.add(key)
        self._hold(key, array)

    def get(self, key: Hashable) -> Array:
        self._hold(key, array := self.peek(key))
        return array

    def peek(self, key: Hashable) -> Array:
        """Return an array without keeping it in memory. Threads may do this side by side."""
        if (array := self._held.get(key)) is not None:
            return array
        assert self._file
        offset, shape, dtype = self._places[key]
        array = np.empty(shape, dtype)
        if hasattr(os, "preadv"):
            count = os.preadv(self._file.fileno(), [array.data], offset)
        else:
            with self._seeking:
                self._file.seek(offset)
                count = self._file.readinto(array.data)
        if count != array.nbytes:
            raise TooLargeError(f"the scratch file was cut short; {_REMEDY}")
        return array

    def _hold(self, key: Hashable, array: Array) -> None:
        self._room -= 0 if key in self._held else array.nbytes
        self._held[key] = array
        self._held.move_to_end(key)
        while self._file and self._room < 0 and self._held:
            oldest, dropped = self._held.popitem(last=False)
            self._room += dropped.nbytes
            if oldest in self._unsaved:
                self._save(self._file, oldest, dropped)

    def _save(self, file: IO[bytes], key: Hashable, array: Array) -> None:
        if key not in self._places:
            self._places[key] = self._end, array.shape, array.dtype
            self._end += array.nbytes
        try:
            file.seek(self._places[key][0])
            octets = array.data.cast("B")
            while octets:
                octets = octets[file.write(octets) :]
        except OSError as error:
            raise _no_room(error.strerror or str(error)) from error
        self._unsaved.discard(key)


def _no_room(cause: str) -> TooLargeError:
    return TooLargeError(
        f"cannot write scratch data in {tempfile.gettempdir()}: {cause}; {_REMEDY}"
    )


def _scratch_file(least_bytes: float) -> Any:
    try:
        folder = tempfile.gettempdir()
    except OSError as error:
        raise TooLargeError(f"there is no folder for scratch data; {_REMEDY}") from error
    try:
        if (free := shutil.disk_usage(folder).free) < least_bytes:
            raise _no_room(
                f"it needs over {in_bytes(least_bytes)}, and the disk has {in_bytes(free)}"
            )
        return tempfile.TemporaryFile(buffering=0, prefix="skerry-")
    except OSError as error:
        raise _no_room(error.strerror or str(error)) from error
