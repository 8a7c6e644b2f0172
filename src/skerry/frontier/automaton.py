"""Numbering an encoding's states, and recording where each leads.

A state keeps its number from one period to the next, so a grid's lines all share one set of
transitions, and a state is worked out once, not once a line.
"""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from skerry.frontier.states import (
    EMPTY,
    FINISHED,
    FIXED_STATES,
    ORDINARY,
    REJECTED,
    Encoding,
    Successors,
)
from skerry.runtime.arrays import Array, Int32s, Int64Matrix, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.limits import Budget
from skerry.runtime.primitives import prefetch, shift_down
from skerry.runtime.threads import spans

_PENDING = ~REJECTED
_STATES_AT_A_TIME = 1 << 15
_SLICE = 1 << 22
_LARGEST_INDEX_KEPT = 1 << 22
_MOST_STATES = 2**31 - 1
_LOOKAHEAD = 16
_MIXER = 0x2545F4914F6CDD1D
_TIGHTENING_ROUNDS = 4


class Table(NamedTuple):
    """The states before one cell of the period. The last two are empty with no size cap.

    While building, a state that waits to be worked out has its `skipped` complemented.
    """

    keys: Int64Matrix
    skipped: Annotated[Int32s, "states"]
    taken: Annotated[Int32s, "states"]
    used: Int32s  # The fewest cells that reach the state.
    needed: Int32s  # A lower bound on the cells that finish it.


@kernel
def _slot_of(keys: Array, row: int, slots: Array) -> int:
    """Return the slot at which the search for a key starts: its hash."""
    mixed = 0
    for word in range(keys.shape[1]):
        mixed = (mixed ^ keys[row, word]) * _MIXER
        mixed = (mixed ^ shift_down(mixed, 32)) * _MIXER
    slot: int = shift_down(mixed, 31) & (len(slots) - 1)
    return slot


@kernel
def _find(keys: Array, row: int, known: Array, slots: Array) -> int:
    """Return the slot that holds a key's state, or the free one where it belongs."""
    slot = _slot_of(keys, row, slots)
    while slots[slot]:
        differences = 0
        for word in range(keys.shape[1]):
            differences |= keys[row, word] ^ known[slots[slot], word]
        if not differences:
            break
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@entry("slots")
def _fill_slots(keys: Int64Matrix, first: int, stop: int, slots: Int32s) -> None:
    """Enter some states in the hash table, by linear probing. Slot value 0 means free."""
    for state in range(first, stop):
        prefetch(slots, _slot_of(keys, min(state + _LOOKAHEAD, stop - 1), slots))
        slot = _slot_of(keys, state, slots)
        while slots[slot]:
            slot = (slot + 1) & (len(slots) - 1)
        slots[slot] = state


@entry("source", "target", "slots")
def _number_successors(
    source: Table,
    states: Int64s,
    successors: Successors,
    target: Table,
    slots: Int32s,
    count: int,
    largest: int,
) -> int:
    """Point states at their successors, numbering those that are new. Return the new count."""
    keys = successors.keys
    rows = 2 * len(states)
    bounded = len(source.used) > 0
    for row in range(rows):
        prefetch(slots, _slot_of(keys, min(row + _LOOKAHEAD, rows - 1), slots))
        state = states[row >> 1]
        follower = successors.fates[row]
        used = source.used[state] + (row & 1) if bounded else 0
        if follower == ORDINARY and used + successors.needs[row] > largest:
            follower = REJECTED
        elif follower == ORDINARY:
            slot = _find(keys, row, target.keys, slots)
            if not slots[slot]:
                slots[slot] = count
                target.skipped[count] = _PENDING
                target.taken[count] = REJECTED
                for word in range(keys.shape[1]):
                    target.keys[count, word] = keys[row, word]
                if bounded:
                    target.used[count] = used
                    target.needed[count] = successors.needs[row]
                count += 1
            follower = slots[slot]
            if bounded and used < target.used[follower]:
                target.used[follower] = used  # So it may now lead to more.
                target.skipped[follower] = min(target.skipped[follower], ~target.skipped[follower])
        (source.taken if row & 1 else source.skipped)[state] = follower
    return count


@entry("table")
def _tighten(table: Table, needed_next: Int32s, first: int, stop: int) -> None:
    """Raise each state's `needed` to the least that its two successors allow."""
    for state in range(first, stop):
        fewest = min(needed_next[table.skipped[state]], needed_next[table.taken[state]] + 1)
        table.needed[state] = max(table.needed[state], fewest)


class _Stage:
    """A table that grows, with a hash index of its keys."""

    def __init__(self, words: int, largest: int | None) -> None:
        bounds = FIXED_STATES if largest else 0
        self.table = Table(
            np.zeros((FIXED_STATES, words), np.int64),
            np.array([REJECTED, FINISHED, _PENDING], np.int32),
            np.full(FIXED_STATES, REJECTED, np.int32),
            np.zeros(bounds, np.int32),
            np.array([(largest or 0) + 1, 0, 0][:bounds], np.int32),
        )
        self.count = FIXED_STATES
        self.slots = np.empty(0, np.int32)

    @property
    def bytes(self) -> int:
        room = len(self.table.skipped)
        return sum(column.nbytes for column in self.table) * self.count // room + self.slots.nbytes

    def reserve(self, more: int) -> None:
        wanted = self.count + more
        if wanted > len(self.table.skipped):
            self.table = Table(*(_longer(each, self.count, wanted * 3 // 2) for each in self.table))
        if 3 * wanted > 2 * len(self.slots):
            self.slots = np.zeros(1 << (2 * wanted).bit_length(), np.int32)
            for first in range(EMPTY, self.count, _SLICE):
                _fill_slots(self.table.keys, first, min(first + _SLICE, self.count), self.slots)

    def finished(self) -> Table:
        """Return the table without its keys, its spare room and its marks of pending states."""
        columns = (column[: self.count].copy() for column in self.table[1:])
        table = Table(np.empty((0, 0), np.int64), *columns)
        np.maximum(table.skipped, ~table.skipped, out=table.skipped)
        return table


def _longer(column: Array, count: int, room: int) -> Array:
    if not len(column):
        return column
    longer = np.empty((room, *column.shape[1:]), column.dtype)
    longer[:count] = column[:count]
    return longer


@dataclass(frozen=True)
class Automaton:
    """A table for each cell of the period, and how many of its states each layer can reach."""

    tables: list[Table]
    counts: list[int]  # Later layers reach all of their table.

    def count(self, layer: int) -> int:
        if layer < len(self.counts):
            return self.counts[layer]
        return len(self.tables[layer % len(self.tables)].skipped)


def build(encoding: Encoding, layers: int, largest: int | None, budget: Budget) -> Automaton:
    """Explore so many layers. With `largest`, leave out states that need more cells than that."""
    period = encoding.period
    stages = [_Stage(encoding.words, largest) for _ in range(period)]
    counts: list[int] = []
    other_bytes = idle = 0
    while (
        len(counts) < layers and idle < period
    ):  # After a whole period with no news, all is known.
        layer = len(counts)
        source = stages[layer % period]
        target = stages[(layer + 1) % period]
        counts.append(source.count)
        pending = np.flatnonzero(source.table.skipped[: source.count] < 0)
        idle = 0 if len(pending) else idle + 1
        other_bytes -= target.bytes
        for first, stop in spans(len(pending), _STATES_AT_A_TIME):
            fits = target.count + 2 * (stop - first) < _MOST_STATES
            budget.check(other_bytes + 2 * target.bytes if fits else np.inf)
            _expand(encoding, layer % period, source, pending[first:stop], target, largest)
        if len(target.slots) > _LARGEST_INDEX_KEPT or layer + period >= layers:
            target.slots = np.empty(0, np.int32)
        other_bytes += target.bytes
        budget.pool.report(layer + 1, layers)
    tables = [stages.pop(0).finished() for _ in range(period)]  # Each is freed in turn.
    if largest:
        _tighten_all(tables, rounds=min(_TIGHTENING_ROUNDS, -(-layers // period)))
    return Automaton(tables, counts)


def _expand(
    encoding: Encoding,
    phase: int,
    source: _Stage,
    states: Array,
    target: _Stage,
    largest: int | None,
) -> None:
    """Work out the successors of some states, and add those that are new to the next stage."""
    rows = 2 * len(states)
    target.reserve(rows)
    keys = np.empty((rows, encoding.words), np.int64)
    successors = Successors(np.empty(rows, np.int32), keys, np.empty(rows, np.int32))
    encoding.follow(phase, source.table.keys[states], successors)
    target.count = _number_successors(
        source.table, states, successors, target.table, target.slots, target.count,
        largest or _MOST_STATES,
    )  # fmt: skip


def _tighten_all(tables: list[Table], rounds: int) -> None:
    for _ in range(rounds):
        for phase in reversed(range(len(tables))):
            table = tables[phase]
            following = tables[(phase + 1) % len(tables)]
            _tighten(table, following.needed, FIXED_STATES, len(table.skipped))
