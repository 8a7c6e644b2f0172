"""A file that is read a window of rows at a time, and so need not fit in memory."""

import os
from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import DTypeLike

from skerry.errors import InputError, naming
from skerry.runtime.arrays import Array


class Windows(ABC):
    """Slices by rows like an array. It holds no open file, so any thread or worker can read."""

    ndim = 2

    def __init__(
        self, path: str, shape: tuple[int, int], dtype: DTypeLike, block_rows: int = 1
    ) -> None:
        self.name = path
        self.path = os.path.abspath(path)
        self.shape = shape
        self.dtype = np.dtype(dtype)
        self.block_rows = block_rows
        self._version = self._stamp()

    def _stamp(self) -> tuple[int, int]:
        try:
            status = os.stat(self.path)
        except OSError as error:
            raise InputError(f"{error.strerror}; it is read again on each pass") from error
        return status.st_size, status.st_mtime_ns

    def __getitem__(self, rows: slice) -> Array:
        top, bottom, _ = rows.indices(self.shape[0])
        with naming(self.name):
            if self._stamp() != self._version:
                raise InputError("the file changed after it was first read; start again")
            return self.read(top, bottom)

    @abstractmethod
    def read(self, top: int, bottom: int) -> Array:
        """Return these rows."""
