"""Tables of partial trees, by how each joins the nodes of a bag.

A key has four bits for each place in the bag: 0 if the node is not in the tree, and else one more
than the first place of its piece. Of the partial trees that use the same s nodes, 2 ** (s - 1) are
enough: the rank-based method of Bodlaender, Cygan, Kratsch and Nederlof (2015).
"""

from collections.abc import Generator
from typing import Annotated, NamedTuple

import numpy as np

from skerry.runtime.arrays import Array, Bools, Floats, Int32s, Int64Matrix, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.primitives import bit, count_bits, lowest_bit, shift_down
from skerry.steiner.effort import SLICE, Effort

MOST_PLACES = 15
_ONES = 0x111111111111111  # The lowest bit of each place.
_SPREAD = 0x2545F4914F6CDD1D  # An odd number that mixes a key's bits.
_MOST_RANKED = 13  # Nodes in use. With more, the basis would be too large.
_WORK_A_PAIR = 25
_WORK_A_ROW = 60
_WORK_A_TABLE = 60_000


class Table(NamedTuple):
    """Row i was made of the rows `lefts[i]` and `rights[i]` of two other tables."""

    keys: Annotated[Int64s, "rows"]
    costs: Annotated[Floats, "rows"]
    lefts: Annotated[Int32s, "rows"]
    rights: Annotated[Int32s, "rows"]

    def take(self, rows: Array | slice) -> "Table":
        return Table(*(column[rows] for column in self))


class Side(NamedTuple):
    """One of the two tables of a join. `places` has the place in the join of each of its own."""

    keys: Annotated[Int64s, "own"]
    costs: Annotated[Floats, "own"]
    places: Int64s


@kernel
def _used(key: int) -> int:
    """Return the lowest bit of each place that is not 0."""
    key |= key >> 2
    return (key | key >> 1) & _ONES


@kernel
def _label(key: int, place: int) -> int:
    return key >> 4 * place & 15


@entry("moved")
def _move(side: Side, moved: Int64s) -> None:
    for row in range(len(moved)):
        key = 0
        for place in range(len(side.places)):
            label = _label(side.keys[row], place)
            if label:
                key |= (side.places[label - 1] + 1) << 4 * side.places[place]
        moved[row] = key


@kernel
def _merged(first: int, second: int) -> int:
    """Return the key of two partial trees together."""
    shared = _used(first) & _used(second)
    key = first | (second & ~(15 * shared))
    waiting = _used(second)
    while waiting:
        place = lowest_bit(waiting) >> 2
        waiting &= waiting - 1
        own = _label(key, place)
        other = _label(key, _label(second, place) - 1)
        if own != other:
            high = max(own, other)
            members = _used(key ^ (high * _ONES)) ^ _ONES
            key -= members * (high - min(own, other))
    return key


class _Join(NamedTuple):
    """The right rows are sorted by `classes`: which of the shared places they use."""

    left: Side
    right: Side
    classes: Int64s
    right_rows: Int64s
    shared: int
    dropped: int  # The place that leaves the bag, which is the last, or -1.
    cutoff: float


@entry("table", "slots")
def _join_rows(
    join: _Join, table: Table, slots: Int32s, left: int, count: int
) -> tuple[int, int, int]:
    """Join rows for a slice, or until room may run out. Return the next, the count and the work."""
    work = 0
    while left < len(join.left.keys) and work < SLICE:
        wanted = _used(join.left.keys[left]) & join.shared
        start = int(np.searchsorted(join.classes, wanted))
        stop = int(np.searchsorted(join.classes, wanted + 1))
        if count + stop - start > len(table.keys):
            break
        work += _WORK_A_PAIR * (1 + stop - start)
        for right in range(start, stop):
            cost = join.left.costs[left] + join.right.costs[right]
            if cost >= join.cutoff:
                continue
            key = _merged(join.left.keys[left], join.right.keys[right])
            if join.dropped >= 0:
                if _label(key, join.dropped) == join.dropped + 1:
                    continue  # Its piece could never be joined to the rest.
                key &= bit(4 * join.dropped) - 1
            slot = _slot_of(table, slots, key)
            if slots[slot] < 0:
                slots[slot] = count
                table.keys[count] = key
                table.costs[count] = np.inf
                count += 1
            row = slots[slot]
            if cost < table.costs[row]:
                table.costs[row] = cost
                table.lefts[row] = left
                table.rights[row] = join.right_rows[right]
        left += 1
    return left, count, work


@kernel
def _slot_of(table: Table, slots: Array, key: int) -> int:
    slot = shift_down(key * _SPREAD, 32) & (len(slots) - 1)
    while slots[slot] >= 0 and table.keys[slots[slot]] != key:
        slot = (slot + 1) & (len(slots) - 1)
    return int(slot)


@entry("slots")
def _index_rows(table: Table, slots: Int32s, count: int) -> None:
    for row in range(count):
        slots[_slot_of(table, slots, table.keys[row])] = row


def _classes(keys: Array) -> Array:
    halves = keys | keys >> 2
    classes: Array = (halves | halves >> 1) & _ONES
    return classes


def _moved(side: Side) -> Side:
    keys = np.empty_like(side.keys)
    _move(side, keys)
    return side._replace(keys=keys)


def _with_room(table: Table, count: int, room: int) -> tuple[Table, Array]:
    larger = Table(*(np.empty(room, column.dtype) for column in table))
    for new, old in zip(larger, table, strict=True):
        new[:count] = old[:count]
    slots = np.full(2 * room, -1, np.int32)
    _index_rows(larger, slots, count)
    return larger, slots


def joined(
    left: Side, right: Side, dropped: int, cutoff: float, effort: Effort
) -> Generator[None, None, Table]:
    """Return the cheapest way to each key from a row of each side. Yield after each slice."""
    left, right = _moved(left), _moved(right)
    shared = sum(1 << 4 * place for place in {*left.places.tolist()} & {*right.places.tolist()})
    classes = _classes(right.keys) & shared
    order = np.argsort(classes)
    right = right._replace(keys=right.keys[order], costs=right.costs[order])
    join = _Join(left, right, classes[order], order, shared, dropped, cutoff)
    table = Table(left.keys[:0], left.costs[:0], *np.zeros((2, 0), np.int32))
    room = 2 << (len(left.keys) + len(right.keys)).bit_length()
    row = count = 0
    while row < len(left.keys):
        if count + len(right.keys) > len(table.keys) or not len(table.keys):
            table, slots = _with_room(table, count, room)
            room *= 2
        row, count, work = _join_rows(join, table, slots, row, count)
        effort.spend(work)
        yield
    effort.spend(_WORK_A_TABLE)
    return table.take(slice(count))


class _Basis(NamedTuple):
    vectors: Annotated[Int64Matrix, "cuts", "words"]  # By their lowest bit.
    is_found: Annotated[Bools, "cuts"]
    vector: Annotated[Int64s, "words"]
    pieces: Annotated[Int64s, MOST_PLACES + 1]


@kernel
def _write_cuts(basis: _Basis, key: int, words: int) -> None:
    """Set a bit for each cut that splits no piece. A cut is the nodes on the first one's side.

    The lowest bit is then the first one's piece, so few rows want the same place in the basis.
    """
    pieces = basis.pieces
    pieces[:] = 0
    used = _used(key)
    first = _label(key, lowest_bit(used) >> 2)
    waiting = used & (used - 1)
    node = 1
    while waiting:
        pieces[_label(key, lowest_bit(waiting) >> 2)] |= node
        waiting &= waiting - 1
        node <<= 1
    cut = int(pieces[first])
    count = 0
    for label in range(first + 1, len(pieces)):
        if pieces[label]:
            pieces[count] = pieces[label]
            count += 1
    basis.vector[:words] = 0
    basis.vector[cut >> 6] = bit(cut & 63)
    for step in range(1, bit(count)):  # A Gray code: each step moves one piece across.
        cut ^= pieces[lowest_bit(step)]
        basis.vector[cut >> 6] |= bit(cut & 63)


@kernel
def _is_independent(basis: _Basis, words: int) -> tuple[bool, int]:
    """Reduce the vector by the basis, and add what is left of it. Count the words changed."""
    work = 0
    for index in range(words):
        while basis.vector[index]:
            cut = 64 * index + lowest_bit(basis.vector[index])
            if not basis.is_found[cut]:
                basis.is_found[cut] = True
                for other in range(index, words):
                    basis.vectors[cut, other] = basis.vector[other]
                return True, work
            for other in range(index, words):
                basis.vector[np.uint64(other)] ^= basis.vectors[np.uint64(cut), np.uint64(other)]
            work += 8 + (words - index) // 2
    return False, work


@entry("basis", "stays")
def _keep_independent(
    keys: Int64s, starts: Int64s, basis: _Basis, stays: Bools, group: int
) -> tuple[int, int]:
    """Go through groups of rows for a slice. Each uses the same nodes, and is sorted by cost."""
    work = 0
    while group < len(starts) - 1 and work < SLICE:
        start, stop = starts[group], starts[group + 1]
        group += 1
        size = count_bits(_used(keys[start]))
        if not 0 < size <= _MOST_RANKED or stop - start <= bit(size - 1):
            continue
        missing = bit(size - 1)
        words = (missing + 63) >> 6
        basis.is_found[:missing] = False
        for row in range(start, stop):
            stays[row] = False
            if missing:
                _write_cuts(basis, keys[row], words)
                stays[row], spent = _is_independent(basis, words)
                missing -= int(stays[row])
                work += _WORK_A_ROW + spent
    return group, work


def representatives(table: Table, effort: Effort) -> Table:
    """Keep, of the rows that use the same nodes, the cheapest that are linearly independent."""
    order = np.argsort(table.costs)
    classes = _classes(table.keys[order])
    by_class = np.argsort(classes, kind="stable")
    order = order[by_class]
    starts = np.flatnonzero(np.diff(classes[by_class], prepend=-1, append=-1))
    cuts = 1 << min(int(np.bitwise_count(classes).max()), _MOST_RANKED)
    words = (cuts + 63) // 64
    basis = _Basis(
        vectors=np.empty((cuts, words), np.int64),
        is_found=np.empty(cuts, bool),
        vector=np.empty(words, np.int64),
        pieces=np.empty(MOST_PLACES + 1, np.int64),
    )
    keys = table.keys[order]
    stays = np.ones(len(keys), bool)
    effort.spend(_WORK_A_TABLE + _WORK_A_ROW * len(keys))
    group = 0
    while group < len(starts) - 1:
        group, work = _keep_independent(keys, starts, basis, stays, group)
        effort.spend(work)
    return table.take(order[stays])
