"""One layer's states in a hash table. A row is a key and then its value, side by side in memory."""

import math
from collections.abc import Callable
from functools import partial
from typing import Annotated, NamedTuple

import numpy as np

from skerry.frontier.limbs import LIMB, LIMB_BITS
from skerry.runtime.arrays import Array, Int32s, Int64Matrix, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.primitives import prefetch, shift_down

_FREE = -1  # No key begins with this word.
_MIXER = 0x2545F4914F6CDD1D
_LOOKAHEAD = 12


class Batch(NamedTuple):
    """Transitions in order of their parents: each has a key, what was chosen, and a score."""

    parents: Annotated[Int32s, "transitions"]
    keys: Annotated[Int64Matrix, "transitions"]
    choices: Annotated[Int64Matrix, "transitions"]
    scores: Annotated[Int64s, "transitions"]

    def first(self, count: int) -> "Batch":
        return Batch(*(column[:count] for column in self))


def empty_batch(room: int, key_words: int, choice_words: int = 1) -> Batch:
    keys = np.empty((room, key_words), np.int64)
    choices = np.empty((room, choice_words), np.int64)
    return Batch(np.empty(room, np.int32), keys, choices, np.empty(room, np.int64))


@kernel
def _home(keys: Array, row: int, words: int, slots: int) -> int:
    """Return the slot at which the search for a key starts.

    The table's size is mixed in. Otherwise the rows of one table, taken in order, would pile up at
    the start of a smaller one.
    """
    mixed = slots
    for word in range(words):
        mixed = (mixed ^ keys[row, word]) * _MIXER
        mixed = (mixed ^ shift_down(mixed, 32)) * _MIXER
    home: int = shift_down(shift_down(mixed, 32) * slots, 32)
    return home


@kernel
def _find(keys: Array, row: int, words: int, rows: Array) -> int:
    """Return the slot that holds a key, or else the free one where it belongs."""
    ahead = _home(keys, min(row + _LOOKAHEAD, len(keys) - 1), words, len(rows))
    prefetch(rows, ahead * rows.shape[1])
    slot = _home(keys, row, words, len(rows))
    while rows[np.uint64(slot), 0] != _FREE:
        word = 0
        while word < words and keys[row, word] == rows[np.uint64(slot), word]:
            word += 1
        if word == words:
            break
        slot = slot + 1 if slot + 1 < len(rows) else 0
    return slot


@kernel
def _copy(source: Array, row: int, rows: Array, slot: int, words: int) -> None:
    word = 0
    while word < words:  # A `for` loop would be vectorized, which for so few words is slower.
        rows[slot, word] = source[row, word]
        word += 1


@entry("rows")
def _move_rows(old: Int64Matrix, words: int, rows: Int64Matrix) -> None:
    for row in range(len(old)):
        if old[row, 0] != _FREE:
            _copy(old, row, rows, _find(old, row, words, rows), old.shape[1])


@entry("rows")
def _gather_rows(rows: Int64Matrix) -> None:
    """Move the rows in use to the front."""
    count = 0
    for slot in range(len(rows)):
        is_used = rows[slot, 0] != _FREE
        _copy(rows, slot, rows, count, rows.shape[1])
        count += is_used


@entry("rows", "numbers")
def _number(keys: Int64Matrix, rows: Int64Matrix, count: int, numbers: Int32s) -> int:
    words = keys.shape[1]
    for row in range(len(keys)):
        slot = _find(keys, row, words, rows)
        if rows[slot, 0] == _FREE:
            _copy(keys, row, rows, slot, words)
            rows[slot, words] = count
            count += 1
        numbers[row] = rows[slot, words]
    return count


@kernel
def _add_ways(
    keys: Array, row: int, words: int, ways: Array, parent: int, first_limb: int, rows: Array
) -> tuple[int, int]:
    """Add a parent's ways to a key's. Return whether the key is new, and the last limb's carry."""
    slot = _find(keys, row, words, rows)
    carry = 0
    limb = 0
    is_new = rows[slot, 0] == _FREE
    if is_new:
        _copy(keys, row, rows, slot, words)
    while words + limb < rows.shape[1]:
        carry += ways[parent, first_limb + limb] if first_limb + limb < ways.shape[1] else 0
        carry += 0 if is_new else rows[slot, words + limb]
        rows[slot, words + limb] = carry & LIMB
        carry >>= LIMB_BITS
        limb += 1
    rows[slot, rows.shape[1] - 1] |= carry << LIMB_BITS
    return int(is_new), carry


@entry("rows")
def _add(
    keys: Int64Matrix, parents: Int32s, ways: Int64Matrix, first: int, rows: Int64Matrix
) -> tuple[int, int]:
    """Add each parent's ways to its key's, and stop after a sum that outgrows the last limb.

    Return the next transition, negated after such a stop, and how many keys were new.
    """
    new = 0
    for row in range(first, len(keys)):
        is_new, carry = _add_ways(keys, row, keys.shape[1], ways, parents[row], 0, rows)
        new += is_new
        if carry:
            return -row - 1, new
    return len(keys), new


@entry("rows")
def _add_rows(given: Int64Matrix, words: int, first: int, rows: Int64Matrix) -> tuple[int, int]:
    """Do as `_add` does, where each key is followed by its ways."""
    new = 0
    for row in range(first, len(given)):
        is_new, carry = _add_ways(given, row, words, given, row, words, rows)
        new += is_new
        if carry:
            return -row - 1, new
    return len(given), new


@entry("homes")
def _find_homes(keys: Int64Matrix, buckets: int, homes: Int32s) -> None:
    for row in range(len(keys)):
        homes[row] = _home(keys, row, keys.shape[1], buckets)


def homes_of(keys: Array, buckets: int) -> Array:
    """Return each key's bucket. Those for different numbers of buckets are unrelated."""
    homes = np.empty(len(keys), np.int32)
    _find_homes(keys, buckets, homes)
    return homes


class StateTable:
    """`check` is told the bytes that the table is about to need."""

    def __init__(
        self, words: int, limbs: int, expected: int, check: Callable[[float], None]
    ) -> None:
        self._words = words
        self._check = check
        self.count = 0
        self._rows = np.empty((0, words + limbs), np.int64)
        self._resize(2 * expected + 16)

    def _resize(self, slots: int) -> None:
        old = self._rows
        self._check(old.nbytes + 8 * old.shape[1] * slots if slots < 2**31 else math.inf)
        self._rows = np.full((slots, old.shape[1]), _FREE)
        _move_rows(old, self._words, self._rows)

    def _reserve(self, more: int) -> None:
        if 4 * (self.count + more) > 3 * len(self._rows):
            self._resize(max(2 * len(self._rows), 2 * (self.count + more)))

    def number(self, keys: Array) -> Array:
        """Return each key's number. New keys get the next ones."""
        self._reserve(len(keys))
        numbers = np.empty(len(keys), np.int32)
        self.count = _number(keys, self._rows, self.count, numbers)
        return numbers

    def add(self, keys: Array, parents: Array, ways: Array) -> None:
        self._add_all(len(keys), partial(_add, keys, parents, ways))

    def add_rows(self, rows: Array) -> None:
        """Add rows that are each a key and its ways."""
        self._add_all(len(rows), partial(_add_rows, rows, self._words))

    def _add_all(self, count: int, add_from: Callable[[int, Array], tuple[int, int]]) -> None:
        self._reserve(count)
        done = 0
        while done < count:
            done, new = add_from(done, self._rows)
            self.count += new
            if done < 0:
                self._check(3 * self._rows.nbytes)
                self._rows = np.column_stack([self._rows, self._rows[:, -1] >> LIMB_BITS])
                done = -done
                self._rows[:, -2] &= LIMB

    def finish(self) -> Array:
        """Return the rows in use. The table is then spent."""
        _gather_rows(self._rows)
        self._rows.resize((self.count, self._rows.shape[1]), refcheck=False)
        return self._rows
