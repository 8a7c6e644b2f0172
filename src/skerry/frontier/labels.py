"""The frontier of any graph: each of its cells has its part's label, or 0 if it was skipped."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from skerry.frontier.states import FINISHED, ORDINARY, REJECTED, Successors
from skerry.runtime.arrays import Array, Int64Matrix, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.lazy import cached_property
from skerry.runtime.primitives import bit


class Move(NamedTuple):
    """One cell's arrival. Slots number the frontier; the new cell has the slot after the last."""

    slots: int
    touched: Int64s  # The slots of its neighbours.
    kept: Annotated[Int64s, "kept"]  # The slots that stay on the frontier.
    places: Annotated[Int64s, "kept"]  # On an axis where neighbours differ by at most 1.


def moves_of(
    neighbours: Sequence[Sequence[int]], places: Sequence[int] | None = None
) -> list[Move]:
    """Return the moves that sweep a graph's nodes in the order of their numbers."""
    last_needed = [max(others, default=0) for others in neighbours]
    frontier: list[int] = []
    moves = []
    for node, others in enumerate(neighbours):
        touched = [slot for slot, old in enumerate(frontier) if old in others]
        slots = len(frontier)
        frontier.append(node)
        kept = [slot for slot, old in enumerate(frontier) if last_needed[old] > node]
        frontier = [frontier[slot] for slot in kept]
        along = [places[old] if places else 0 for old in frontier]
        moves.append(Move(slots, *(np.array(each, np.int64) for each in (touched, kept, along))))
    return moves


@kernel
def _unpack(key: Array, bits: int, slots: int, labels: Array) -> int:
    """Read a key's labels, and return how many parts there are."""
    word = shift = parts = 0
    for slot in range(slots):
        if shift + bits > 63:
            word += 1
            shift = 0
        labels[slot] = (key[word] >> shift) & (bit(bits) - 1)
        parts = max(parts, labels[slot])
        shift += bits
    return parts


@kernel
def _repack(move: Move, bits: int, labels: Array, merged: Array, names: Array, key: Array) -> int:
    """Write the kept cells' labels, renamed in order of first use. Return how many parts stay."""
    for word in range(len(key)):
        key[word] = 0
    word = shift = staying = 0
    for slot in move.kept:
        if shift + bits > 63:
            word += 1
            shift = 0
        part = merged[labels[slot]]
        if part and not names[part]:
            staying += 1
            names[part] = staying
        key[word] |= names[part] << shift
        shift += bits
    return staying


@kernel
def _cells_needed(move: Move, labels: Array, merged: Array, parts: int, spans: Array) -> int:
    """Return how many places lie between the parts, each of which needs a cell."""
    for part in range(parts + 1):
        spans[0, part] = 1 << 40
        spans[1, part] = -1
    for index in range(len(move.kept)):
        part = merged[labels[move.kept[index]]]
        place = move.places[index]
        spans[0, part] = min(spans[0, part], place)
        spans[1, part] = max(spans[1, part], place)
    needed = 0
    for part in range(1, parts + 1):
        covered = -1
        for other in range(1, parts + 1):
            if (spans[0, other], other) < (spans[0, part], part):
                covered = max(covered, spans[1, other])
        if covered >= 0 and spans[1, part] >= 0:
            needed += max(0, spans[0, part] - covered - 1)
    return max(needed, 1)


@entry("successors", "scratch")
def _follow(
    move: Move,
    bits: int,
    keys: Int64Matrix,
    successors: Successors,
    bounded: bool,
    scratch: Annotated[Int64Matrix, 5],
) -> None:
    """Fill in both successors of each key. A taken cell merges the parts that it touches."""
    labels = scratch[0]
    merged = scratch[1]
    names = scratch[2]
    for index in range(len(keys)):
        old_parts = _unpack(keys[index], bits, move.slots, labels)
        new = old_parts + 1
        for taken in range(2):
            row = 2 * index + taken
            parts = old_parts + taken
            for part in range(new + 1):
                merged[part] = part
                names[part] = 0
            labels[move.slots] = new * taken
            for slot in move.touched:
                if taken and labels[slot] and merged[labels[slot]] != new:
                    merged[labels[slot]] = new
                    parts -= 1
            staying = _repack(move, bits, labels, merged, names, successors.keys[row])
            successors.fates[row] = ORDINARY
            successors.needs[row] = 0
            if staying < parts:  # A part can grow no more, so it must be the only one.
                successors.fates[row] = FINISHED if parts == 1 else REJECTED
            elif bounded and parts > 1:
                successors.needs[row] = _cells_needed(move, labels, merged, new, scratch[3:])


@dataclass(frozen=True)
class Labels:
    """The `Encoding` for any sequence of moves."""

    moves: list[Move]
    bounded: bool

    @property
    def period(self) -> int:
        return len(self.moves)

    @cached_property
    def _widest(self) -> int:
        return max(1, *(move.slots for move in self.moves))

    @property
    def words(self) -> int:
        return key_words(self._widest)

    def follow(self, phase: int, keys: Array, successors: Successors) -> None:
        scratch = np.zeros((5, self._widest + 2), np.int64)
        bits = self._widest.bit_length()
        _follow(self.moves[phase], bits, keys, successors, self.bounded, scratch)


def key_words(slots: int) -> int:
    return -(-slots // (63 // slots.bit_length()))
