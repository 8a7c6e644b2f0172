"""Files of numbered blocks of bytes, each with its own checksum.

A file starts with three little-endian 64-bit words a block: its offset, its length and its CRC-32.
The CRC also covers the file's name and the block's number, so no block can pass for another.
"""

import os
import zlib
from collections.abc import Iterator, Sequence

import numpy as np

from skerry.runtime.arrays import Array

WORD = np.dtype("<i8")
_ENTRY_BYTES = 3 * WORD.itemsize


class DamagedError(Exception):
    """A file is missing, or is not as it was written. The one argument is its name."""


def _checksum(path: str, number: int, data: Array) -> int:
    return zlib.crc32(data.data, zlib.crc32(f"{os.path.basename(path)} {number}".encode()))


def write_blocks(path: str, arrays: Sequence[Array], durable: bool = False) -> None:
    """Write a new file. A `durable` one is on the disk when this returns."""
    blocks = [np.ascontiguousarray(array).reshape(-1).view(np.uint8) for array in arrays]
    index = []
    offset = len(blocks) * _ENTRY_BYTES
    for number, block in enumerate(blocks):
        index.append((offset, len(block), _checksum(path, number, block)))
        offset += len(block)
    with open(path, "xb") as file:
        file.write(np.array(index, WORD).data)
        file.writelines(block.data for block in blocks)
        if durable:
            file.flush()
            os.fsync(file.fileno())


def read_blocks(path: str, numbers: range) -> Iterator[Array]:
    """Yield consecutive blocks as arrays of bytes, each only after it has been checked."""
    damaged = DamagedError(os.path.basename(path))
    try:
        size = os.path.getsize(path)
    except FileNotFoundError:
        raise damaged from None
    if size < numbers.stop * _ENTRY_BYTES:
        raise damaged
    with open(path, "rb") as file:
        file.seek(numbers.start * _ENTRY_BYTES)
        index = np.frombuffer(file.read(len(numbers) * _ENTRY_BYTES), WORD).reshape(-1, 3)
        for number, (offset, length, checksum) in zip(numbers, index.tolist(), strict=True):
            if not 0 <= offset <= offset + length <= size:
                raise damaged
            block = np.empty(length, np.uint8)
            file.seek(offset)
            if file.readinto(block.data) < length or _checksum(path, number, block) != checksum:
                raise damaged
            yield block
