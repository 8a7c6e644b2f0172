"""Some cells of one row, given as words of bits, and turned into a list of columns.

A loop over each word's bits ends at a moment that the processor cannot guess, and that costs more
than the work on a bit. So a kernel first lists a whole row, and then runs through the list.
"""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.runtime.arrays import Array, Int32s, Int64s
from skerry.runtime.kernels import kernel
from skerry.runtime.primitives import count_bits, lowest_bit

SPARE_PLACES = 4  # So many bits are listed at once. Few words of a real map have more.


class Ranks(NamedTuple):
    """A row's words, and a count of the bits before each. Words with no bit may be left unset."""

    words: Annotated[Int64s, "words"]
    counts: Annotated[Int64s, "words"]


class BitRow(NamedTuple):
    """The columns of a row's bits, with their ranks."""

    cols: Int32s
    ranks: Ranks


def empty_ranks(words: int) -> Ranks:
    return Ranks(np.empty(words, np.int64), np.empty(words, np.int64))


def empty_cols(words: int) -> Array:
    return np.empty(64 * words + SPARE_PLACES, np.int32)


def empty_bit_row(words: int) -> BitRow:
    return BitRow(empty_cols(words), empty_ranks(words))


@kernel
def _list_lowest(cols: Array, at: int, index: int, word: int) -> int:
    """Write the column of a word's lowest bit, and return the word without it."""
    cols[np.uint64(at)] = 64 * index + lowest_bit(word)
    return word & (word - 1)


@kernel
def list_word(cols: Array, count: int, index: int, word: int) -> int:
    """Append the column of each of a word's bits, and return the new count.

    The `SPARE_PLACES` after that count are overwritten too.
    """
    left = word
    at = count
    while True:  # The compiler would not unroll an inner loop, so it is written out.
        left = _list_lowest(cols, at, index, left)
        left = _list_lowest(cols, at + 1, index, left)
        left = _list_lowest(cols, at + 2, index, left)
        left = _list_lowest(cols, at + 3, index, left)
        at += SPARE_PLACES
        if not left:
            return count + count_bits(word)


@kernel
def rank_word(ranks: Ranks, count: int, index: int, word: int) -> int:
    """Record a word that has `count` bits before it, and return the new count."""
    ranks.words[np.uint64(index)] = word
    ranks.counts[np.uint64(index)] = count
    return count + count_bits(word)


@kernel
def add_word(row: BitRow, count: int, index: int, word: int) -> int:
    """List and rank a word, and return the new count."""
    rank_word(row.ranks, count, index, word)
    return list_word(row.cols, count, index, word)


@kernel
def bits_through(ranks: Ranks, col: int) -> int:
    """Return the count of the bits at or before a column."""
    index = np.uint64(col >> 6)
    return int(ranks.counts[index]) + count_bits(ranks.words[index] << (63 - (col & 63)))


@kernel
def bits_before(ranks: Ranks, col: int) -> int:
    index = np.uint64(col >> 6)
    return int(ranks.counts[index]) + count_bits(ranks.words[index] << (63 - (col & 63)) << 1)
