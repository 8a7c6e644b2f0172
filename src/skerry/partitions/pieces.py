"""A sweep for many small parts, bounded by size alone. It does not name the parts in advance.

A state has the piece of each slot of the frontier, each piece's size, and the pairs of pieces that
touch but were kept apart, and so may never merge. A piece that is full is closed at once, and its
slots get the label 0. So states that differ only in the shapes of finished parts are one.
"""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.frontier.labels import Move, moves_of
from skerry.frontier.table import Batch, empty_batch
from skerry.graph.adjacency import NeighbourLists
from skerry.runtime.arrays import Array, Int64Matrix, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.primitives import bit, lowest_bit, shift_down

_MOST_SLOTS = 14
_MOST_TOUCHED = 5
LARGEST_PART = 16
# A key's words: four bits a slot; four bits a piece; then a bit a pair, and the closed parts.
_LABELS, _SIZES, _PAIRS, _MORE = range(4)
_PIECES_IN_PAIRS = 11  # The pairs among so many pieces fit in the first of those two words.
_CLOSED_SHIFT = 40
_NEW = 15  # The label of the piece that the new node is in.
_SECONDS_A_SLOT = 8e-9


class _Demands(NamedTuple):
    parts: int
    smallest: int
    largest: int
    nodes_left: int


class _Scratch(NamedTuple):
    """`labels` is by slot, and the others by piece."""

    labels: Annotated[Int64s, 16]
    sizes: Annotated[Int64s, 16]
    apart: Annotated[Int64s, 16]  # The pieces that it may not merge with, as bits.
    names: Annotated[Int64s, 16]  # In the next state.
    by_name: Annotated[Int64s, 16]


@kernel
def _pair_place(piece: int) -> tuple[int, int]:
    """Return the word and the bit at which a piece's pairs with the earlier pieces start."""
    place = (piece - 1) * (piece - 2) // 2
    if piece <= _PIECES_IN_PAIRS:
        return _PAIRS, place
    return _MORE, place - _PIECES_IN_PAIRS * (_PIECES_IN_PAIRS - 1) // 2


@kernel
def _unpack(key: Array, slots: int, work: _Scratch) -> int:
    """Read a key, and return its number of pieces."""
    pieces = 0
    for slot in range(slots):
        work.labels[slot] = shift_down(key[_LABELS], 4 * slot) & 15
        pieces = max(pieces, work.labels[slot])
    work.labels[slots] = _NEW
    for piece in range(1, pieces + 1):
        work.sizes[piece] = shift_down(key[_SIZES], 4 * piece) & 15
        word, place = _pair_place(piece)
        work.apart[piece] = earlier = (shift_down(key[word], place) & (bit(piece - 1) - 1)) << 1
        while earlier:
            work.apart[lowest_bit(earlier)] |= bit(piece)
            earlier &= earlier - 1
    return pieces


@kernel
def _merge(work: _Scratch, merged: int, touched: int) -> bool:
    """Make the new node's piece from some of those that it touches, unless they must stay apart."""
    work.sizes[_NEW] = 1
    work.apart[_NEW] = touched & ~merged
    while merged:
        piece = lowest_bit(merged)
        if work.apart[piece] & merged:
            return False
        work.sizes[_NEW] += work.sizes[piece]
        work.apart[_NEW] |= work.apart[piece]
        merged &= merged - 1
    return True


@kernel
def _pack(move: Move, demands: _Demands, work: _Scratch, live: int, merged: int, key: Array) -> int:
    """Write the next state. Return how many parts close, or -1 if one is too small."""
    named = count = 0
    for word in range(4):
        key[word] = 0
    for index in range(len(move.kept)):
        piece = work.labels[move.kept[index]]
        if merged & bit(piece):
            piece = _NEW
        if piece and work.sizes[piece] < demands.largest:
            if not named & bit(piece):
                named |= bit(piece)
                count += 1
                work.names[piece] = count
                work.by_name[count] = piece
            key[_LABELS] |= work.names[piece] << 4 * index
    closed = 0
    leaving = live & ~named
    while leaving:
        if work.sizes[lowest_bit(leaving)] < demands.smallest:
            return -1
        closed += 1
        leaving &= leaving - 1
    for name in range(1, count + 1):
        piece = work.by_name[name]
        key[_SIZES] |= work.sizes[piece] << 4 * name
        word, place = _pair_place(name)
        others = work.apart[piece] & named
        if work.apart[_NEW] & bit(piece):
            others |= named & bit(_NEW)
        while others:
            other = lowest_bit(others)
            could_merge = work.sizes[piece] + work.sizes[other] < demands.largest
            if work.names[other] < name and could_merge:
                key[word] |= bit(place + work.names[other] - 1)
            others &= others - 1
    return closed


@entry("work", "batch")
def _expand(move: Move, demands: _Demands, keys: Int64Matrix, work: _Scratch, batch: Batch) -> int:
    """Write the transitions from some states: the node joins any of the pieces that it touches."""
    count = 0
    for state in range(len(keys)):
        pieces = _unpack(keys[state], move.slots, work)
        touched = 0
        for slot in move.touched:
            touched |= bit(work.labels[slot]) & ~1
        merged = touched
        while merged >= 0:
            if _merge(work, merged, touched) and work.sizes[_NEW] <= demands.largest:
                live = (bit(pieces + 1) - 2) & ~merged | bit(_NEW)
                closing = _pack(move, demands, work, live, merged, batch.keys[count])
                closed = shift_down(keys[state, _MORE], _CLOSED_SHIFT) + closing
                is_in_reach = (
                    closed <= demands.parts if demands.nodes_left else closed == demands.parts
                )
                if closing >= 0 and is_in_reach:
                    batch.keys[count, _MORE] |= closed << _CLOSED_SHIFT
                    batch.parents[count] = state
                    batch.scores[count] = 0
                    count += 1
            merged = (merged - 1) & touched if merged else -1
    return count


class PieceBuilder:
    """A `Builder` for counting, with a layer for each node. It keeps no scores and no choices."""

    def __init__(self, graph: NeighbourLists, parts: int, sizes: tuple[int, int]) -> None:
        self._moves = moves_of(graph)
        self._demands = _Demands(parts, *sizes, 0)
        width = max(move.slots for move in self._moves)
        most_touched = max(len(move.touched) for move in self._moves)
        self.is_usable = width <= _MOST_SLOTS and most_touched <= _MOST_TOUCHED
        self.layers = len(graph)
        self.settling = max(width, 1) / 2
        self.batch_states = 1 << 13
        self.start = np.zeros(4, np.int64)

    def expand(self, layer: int, keys: Array) -> tuple[Batch, float]:
        move = self._moves[layer]
        demands = self._demands._replace(nodes_left=self.layers - layer - 1)
        batch = empty_batch((len(keys) << len(move.touched)) + 1, len(self.start))
        count = _expand(move, demands, keys, _Scratch(*np.zeros((5, 16), np.int64)), batch)
        return batch.first(count), (len(keys) + count) * move.slots * _SECONDS_A_SLOT
