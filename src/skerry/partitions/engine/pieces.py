"""A sweep for many small parts, bounded by size alone. It does not name the parts in advance.

A state has the piece of each slot of the frontier, each piece's size, and the pairs of pieces that
touch but were kept apart, and so may never merge. A piece that is full is closed at once, and its
slots get the label 0. So states that differ only in the shapes of finished parts are one. So are a
state and its mirror image, wherever the rest of the graph is symmetric.
"""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from skerry.frontier.table import Batch, empty_batch
from skerry.partitions.engine.piece_moves import PieceMove, piece_moves
from skerry.partitions.engine.problem import PartitionProblem
from skerry.runtime.arrays import Array, Int64Matrix, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.primitives import bit, count_bits, lowest_bit, shift_down

_PIECES_IN_PAIRS = 11  # The pairs among so many pieces fit in one field.
_FIRST_PAIRS = _PIECES_IN_PAIRS * (_PIECES_IN_PAIRS - 1) // 2
_NEW = 15  # The label of the piece that the new node is in.
_SECONDS_A_SLOT = 8e-9
_SETTLING_A_SLOT = 0.9  # Fitted to the growth of 9 x 9.


class _Layout(NamedTuple):
    """The bits at which a key's fields start. Before them are the labels, at four bits a slot."""

    sizes: int  # Four bits a piece.
    pairs: int  # A bit a pair.
    more_pairs: int
    closed: int  # The number of closed parts.
    end: int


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
    slots: Annotated[Int64s, 16]  # Those that it keeps, as bits.
    barred: Annotated[Int64s, 16]  # The pieces that only `apart` still keeps it from.
    names: Annotated[Int64s, 16]  # In the next state.


@kernel
def _field(keys: Array, row: int, start: int, stop: int) -> int:
    if start == stop:
        return 0
    word = start >> 6
    value: int = shift_down(keys[row, word], start & 63)
    if (stop - 1) >> 6 > word:
        value |= keys[row, word + 1] << (-start & 63)
    return int(value & (bit(stop - start) - 1))


@kernel
def _set_field(keys: Array, row: int, start: int, stop: int, value: int) -> None:
    if start < stop:
        word = start >> 6
        keys[row, word] |= value << (start & 63)
        if (stop - 1) >> 6 > word:
            keys[row, word + 1] |= shift_down(value, -start & 63)


@kernel
def _unpack(layout: _Layout, keys: Array, row: int, slots: int, work: _Scratch) -> int:
    """Read a key, and return its number of pieces."""
    labels = _field(keys, row, 0, layout.sizes)
    sizes = _field(keys, row, layout.sizes, layout.pairs)
    pairs = _field(keys, row, layout.pairs, layout.more_pairs)
    pieces = 0
    for slot in range(slots):
        work.labels[slot] = labels & 15
        pieces = max(pieces, labels & 15)
        labels >>= 4
    work.labels[slots] = _NEW
    for piece in range(1, pieces + 1):
        if piece == _PIECES_IN_PAIRS + 1:
            pairs = _field(keys, row, layout.more_pairs, layout.closed)
        work.sizes[piece] = sizes & 15
        sizes >>= 4
        work.apart[piece] = earlier = (pairs & (bit(piece - 1) - 1)) << 1
        pairs >>= piece - 1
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
def _cut(move: PieceMove, work: _Scratch, merged: int) -> int:
    """Return the new node's edges to other parts. What it does not join now, it never will."""
    cut = 0
    for index in range(len(move.touched)):
        cut += int(not merged & bit(work.labels[move.touched[index]]))
    return cut


@kernel
def _staying_pieces(move: PieceMove, demands: _Demands, work: _Scratch, merged: int) -> int:
    """Return the pieces that can still grow, as bits, and note their slots."""
    staying = 0
    for index in range(len(move.kept)):
        slot = move.kept[index]
        piece = _NEW if merged & bit(work.labels[slot]) else work.labels[slot]
        earlier = work.slots[piece] if staying & bit(piece) else 0
        work.slots[piece] = earlier | bit(slot)
        work.barred[piece] = 0
        staying |= bit(piece)
    if work.sizes[_NEW] == demands.largest:
        staying &= ~bit(_NEW)
    return staying & ~1


@kernel
def _closing_parts(demands: _Demands, work: _Scratch, leaving: int) -> int:
    """Return how many parts these pieces make, or -1 if one is too small."""
    closed = 0
    while leaving:
        if work.sizes[lowest_bit(leaving)] < demands.smallest:
            return -1
        closed += 1
        leaving &= leaving - 1
    return closed


@kernel
def _can_meet(move: PieceMove, demands: _Demands, work: _Scratch, piece: int, other: int) -> bool:
    """Return whether the nodes between two pieces are few enough for one part."""
    spare = max(demands.largest - work.sizes[piece] - work.sizes[other], 0)
    reached = 0
    slots = work.slots[piece]
    while slots:
        reached |= move.reach[lowest_bit(slots), spare]
        slots &= slots - 1
    return bool(reached & work.slots[other])


@kernel
def _bar_pairs(move: PieceMove, demands: _Demands, work: _Scratch, staying: int) -> None:
    """Keep only those pairs apart that could otherwise merge."""
    pieces = staying
    while pieces:
        piece = lowest_bit(pieces)
        pieces &= pieces - 1
        others = work.apart[piece] & staying & (bit(piece) - 1)
        while others:
            other = lowest_bit(others)
            others &= others - 1
            is_barred = int(_can_meet(move, demands, work, piece, other))
            work.barred[piece] |= is_barred << other
            work.barred[other] |= is_barred << piece


@kernel
def _can_finish(
    move: PieceMove, demands: _Demands, work: _Scratch, staying: int, parts_left: int
) -> bool:
    """Look ahead: pieces of which no two can merge each need a part of their own."""
    if not demands.nodes_left:
        return parts_left == 0
    separate = 0
    while staying and count_bits(separate | staying) > parts_left:
        piece = lowest_bit(staying)
        staying &= staying - 1
        others = separate & ~work.barred[piece]
        while others and not _can_meet(move, demands, work, piece, lowest_bit(others)):
            others &= others - 1
        if not others:
            separate |= bit(piece)
    return count_bits(separate) <= parts_left


@kernel
def _pack(
    layout: _Layout, slots: Array, work: _Scratch, staying: int, merged: int, keys: Array, row: int
) -> None:
    """Write the state that these slots have in this order, with its pieces named by first use."""
    labels = sizes = pairs = more_pairs = named = count = place = 0
    for index in range(len(slots)):
        label = work.labels[slots[index]]
        piece = _NEW if merged & bit(label) else label
        if staying & ~named & bit(piece):
            earlier = 0
            others = work.barred[piece] & named
            while others:
                earlier |= bit(work.names[lowest_bit(others)] - 1)
                others &= others - 1
            if count < _PIECES_IN_PAIRS:
                pairs |= earlier << place
            else:
                more_pairs |= earlier << (place - _FIRST_PAIRS)
            sizes |= work.sizes[piece] << 4 * count
            place += count
            count += 1
            work.names[piece] = count
            named |= bit(piece)
        if staying & bit(piece):
            labels |= work.names[piece] << 4 * index
    word = 0
    while word < keys.shape[1]:
        keys[row, word] = 0
        word += 1
    _set_field(keys, row, 0, layout.sizes, labels)
    _set_field(keys, row, layout.sizes, layout.pairs, sizes)
    _set_field(keys, row, layout.pairs, layout.more_pairs, pairs)
    _set_field(keys, row, layout.more_pairs, layout.closed, more_pairs)


@kernel
def _keep_lesser(keys: Array, row: int) -> None:
    """Replace a key by the next one, if that is the lesser."""
    word = 0
    while word < keys.shape[1] - 1 and keys[row, word] == keys[row + 1, word]:
        word += 1
    lesser = row + int(keys[row + 1, word] < keys[row, word])
    while word < keys.shape[1]:
        keys[row, word] = keys[lesser, word]
        word += 1


@entry("work", "batch")
def _expand(
    move: PieceMove,
    demands: _Demands,
    layout: _Layout,
    keys: Int64Matrix,
    work: _Scratch,
    batch: Batch,
) -> int:
    """Write the transitions from some states: the node joins any of the pieces that it touches."""
    count = 0
    for state in range(len(keys)):
        pieces = _unpack(layout, keys, state, move.slots, work)
        closed = _field(keys, state, layout.closed, layout.end)
        touched = 0
        for index in range(len(move.touched)):
            touched |= bit(work.labels[move.touched[index]]) & ~1
        next_merged = touched
        while next_merged >= 0:
            merged = next_merged
            next_merged = (merged - 1) & touched if merged else -1
            if not _merge(work, merged, touched) or work.sizes[_NEW] > demands.largest:
                continue
            staying = _staying_pieces(move, demands, work, merged)
            live = (bit(pieces + 1) - 2) & ~merged | bit(_NEW)
            closing = _closing_parts(demands, work, live & ~staying)
            if closing < 0:
                continue
            _bar_pairs(move, demands, work, staying)
            if not _can_finish(move, demands, work, staying, demands.parts - closed - closing):
                continue
            _pack(layout, move.kept, work, staying, merged, batch.keys, count)
            if len(move.mirrored):
                _pack(layout, move.mirrored, work, staying, merged, batch.keys, count + 1)
                _keep_lesser(batch.keys, count)
            _set_field(batch.keys, count, layout.closed, layout.end, closed + closing)
            batch.parents[count] = state
            batch.scores[count] = _cut(move, work, merged)
            count += 1
    return count


class PieceBuilder:
    """A `Builder` for counting, with a layer for each node. Its score is the edges cut.

    `images` has each node's image under a symmetry of the graph, or is empty.
    """

    def __init__(self, problem: PartitionProblem, images: Sequence[int]) -> None:
        graph, parts, rule, _, _ = problem
        self._moves = piece_moves(graph, images)
        self._demands = _Demands(parts, int(rule.low[0]), int(rule.high[0]), 0)
        width = max(1, *(move.slots for move in self._moves))
        pairs = width * (width - 1) // 2
        first_pairs = min(pairs, _FIRST_PAIRS)
        bits = [4 * width, 4 * width, first_pairs, pairs - first_pairs, parts.bit_length()]
        self._layout = _Layout(*np.cumsum(bits).tolist())
        self.layers = len(graph)
        self.settling = _SETTLING_A_SLOT * width
        self.batch_states = 1 << 14
        self.start = np.zeros(-(-self._layout.end // 64), np.int64)

    def expand(self, layer: int, keys: Array) -> tuple[Batch, float]:
        move = self._moves[layer]
        demands = self._demands._replace(nodes_left=self.layers - layer - 1)
        batch = empty_batch((len(keys) << len(move.touched)) + 1, len(self.start))
        work = _Scratch(*np.zeros((len(_Scratch._fields), 16), np.int64))
        count = _expand(move, demands, self._layout, keys, work, batch)
        return batch.first(count), (len(keys) + count) * move.slots * _SECONDS_A_SLOT
