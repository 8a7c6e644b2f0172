"""The kernels that carry values across one cell's transitions.

A layer of values has an entry for each state and each tally that can occur with it. Entry 0
belongs to `REJECTED`, and stands in for every entry that does not exist.
"""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.frontier.limbs import HALF, HALF_BITS, LIMB, LIMB_BITS
from skerry.frontier.states import REJECTED
from skerry.runtime.arrays import Array, Int32s, Int64Matrix, Int64s
from skerry.runtime.kernels import entry, kernel

NO_GROUP = -(2**63)

Window = tuple[int, int, int]


class Layout(NamedTuple):
    """State s has the entries from `offsets[s]` to the next state's, for tallies from `lows[s]`.

    With no offsets, every state has all `tallies`.
    """

    tallies: int
    offsets: Int64s
    lows: Int64s

    def entries(self, states: int) -> int:
        return int(self.offsets[states]) if len(self.offsets) else states * self.tallies


class Transitions(NamedTuple):
    """One cell's transitions. A choice that is not allowed has a state count of 0."""

    here: Layout
    there: Layout
    skipped: Annotated[Int32s, "states"]
    taken: Annotated[Int32s, "states"]
    skip_count: int
    take_count: int
    tally_after: Int64s


@kernel
def _window(layout: Layout, state: int) -> Window:
    """Return what to add to a tally to get its entry, and the range of tallies."""
    if not len(layout.offsets):
        return state * layout.tallies, 0, layout.tallies
    first = layout.offsets[state]
    low = layout.lows[state]
    return first - low, low, low + layout.offsets[state + 1] - first


@kernel
def _followers(transitions: Transitions, state: int) -> tuple[int, int]:
    """Return the states after skipping and after taking the cell, or `REJECTED` if not allowed."""
    skipped = int(transitions.skipped[state])
    taken = int(transitions.taken[state])
    return (
        skipped if skipped < transitions.skip_count else REJECTED,
        taken if taken < transitions.take_count else REJECTED,
    )


@kernel
def _next_windows(transitions: Transitions, state: int) -> tuple[Window, Window]:
    """Return the windows of a state's followers, with the cell skipped and with it taken."""
    skipped, taken = _followers(transitions, state)
    return _window(transitions.there, skipped), _window(transitions.there, taken)


@kernel
def _entry(window: Window, tally: int) -> int:
    """Return a tally's entry in a state's window, or 0 if the state cannot have that tally."""
    # A tally below the window wraps to a huge number, so one comparison does for both ends.
    inside = np.uint64(np.int64(tally - window[1])) < np.uint64(window[2] - window[1])
    return window[0] + tally if inside else 0


@kernel
def _add(first: Array, at: int, second: Array, to: int, total: Array, into: int) -> int:
    """Add two rows of limbs, and return the carry out of the last."""
    carry = 0
    for limb in range(total.shape[1]):
        carry += first[at, limb] + second[to, limb]
        total[into, limb] = carry & LIMB
        carry >>= LIMB_BITS
    return carry


@kernel
def _add_words(total: Array, words: Array) -> int:
    """Add one row of words to another, and return all the bits set in the sums."""
    bits = 0
    for index in range(len(total)):
        total[index] += words[index]
        bits |= total[index]
    return bits


@kernel
def _shared(first: Window, second: Window) -> tuple[int, int]:
    """Return the range of tallies that two windows both have."""
    low = max(first[1], second[1])
    return low, max(low, min(first[2], second[2]))


@entry("before")
def count_back(
    transitions: Transitions,
    after: Annotated[Int64Matrix, None, "limbs"],
    before: Annotated[Int64Matrix, None, "limbs"],
    first: int,
    stop: int,
) -> int:
    """Count the ways to finish from some states. Return nonzero if another limb is needed."""
    overflow = 0
    for state in range(first, stop):
        base, low, high = _window(transitions.here, state)
        skipping, taking = _next_windows(transitions, state)
        for tally in range(low, high):
            by_skip = _entry(skipping, tally)
            by_take = _entry(taking, transitions.tally_after[tally])
            overflow |= _add(after, by_skip, after, by_take, before, base + tally)
    return overflow


@entry("before")
def count_back_in_words(
    transitions: Transitions, after: Int64s, before: Int64s, first: int, stop: int
) -> int:
    """Do as `count_back` does, for flat arrays of one limb, in loops that are far tighter."""
    bits = 0
    for state in range(first, stop):
        base, low, high = here = _window(transitions.here, state)
        skipping, taking = _next_windows(transitions, state)
        ways = before[base + low : base + high]
        tallies = transitions.tally_after[low:high]
        if _followers(transitions, state)[1] == REJECTED:
            ways[:] = 0
        else:
            for index in range(len(ways)):
                ways[index] = after[np.uint64(_entry(taking, tallies[index]))]
        low, high = _shared(here, skipping)
        bits |= _add_words(before[base + low : base + high], after[skipping[0] + low :])
    return bits >> LIMB_BITS


@entry("after")
def count_forward(
    transitions: Transitions,
    before: Annotated[Int64Matrix, None, "limbs"],
    after: Annotated[Int64Matrix, None, "limbs"],
    first: int,
    stop: int,
    targets: tuple[int, int],
) -> int:
    """Add the ways to reach some states to those of their followers that are in `targets`."""
    overflow = 0
    for state in range(first, stop):
        base, low, high = _window(transitions.here, state)
        for taken in range(2):
            follower = _followers(transitions, state)[taken]
            if follower == REJECTED or not targets[0] <= follower < targets[1]:
                continue
            window = _window(transitions.there, follower)
            for tally in range(low, high):
                entry = _entry(window, transitions.tally_after[tally] if taken else tally)
                if entry:
                    overflow |= _add(before, base + tally, after, entry, after, entry)
    return overflow


@entry("after")
def count_forward_in_words(
    transitions: Transitions,
    before: Int64s,
    after: Int64s,
    first: int,
    stop: int,
    targets: tuple[int, int],
) -> int:
    """Do as `count_forward` does, for flat arrays of one limb."""
    bits = 0
    for state in range(first, stop):
        base, low, high = here = _window(transitions.here, state)
        skipped, taken = _followers(transitions, state)
        skipping, taking = _next_windows(transitions, state)
        if taken != REJECTED and targets[0] <= taken < targets[1]:
            ways = before[base + low : base + high]
            tallies = transitions.tally_after[low:high]
            for index in range(len(ways)):
                entry = np.uint64(_entry(taking, tallies[index]))
                if entry:
                    after[entry] += ways[index]
                    bits |= after[entry]
        if skipped != REJECTED and targets[0] <= skipped < targets[1]:
            low, high = _shared(here, skipping)
            bits |= _add_words(after[skipping[0] + low : skipping[0] + high], before[base + low :])
    return bits >> LIMB_BITS


@kernel
def _half(values: Array, entry: int, index: int) -> int:
    """Return one of a number's half limbs, two of which multiply within a word."""
    half: int = (values[entry, index >> 1] >> (HALF_BITS * (index & 1))) & HALF
    return half


@kernel
def _add_product(first: Array, at: int, second: Array, to: int, halves: Array) -> None:
    for shift in range(2 * first.shape[1]):
        factor = _half(first, at, shift)
        index = 0
        carry = 0
        while factor and (carry or index < 2 * second.shape[1]):
            if index < 2 * second.shape[1]:
                carry += factor * _half(second, to, index)
            carry += halves[shift + index]
            halves[shift + index] = carry & HALF
            carry >>= HALF_BITS
            index += 1


@entry("halves")
def count_through(
    transitions: Transitions,
    before: Int64Matrix,
    after: Int64Matrix,
    first: int,
    stop: int,
    halves: Int64s,
) -> None:
    """Add up the groups that take the cell: the ways to reach each entry times those to finish.

    The sum is in half limbs, or in one whole word if `halves` has room for no more.
    """
    for state in range(first, stop):
        base, low, high = _window(transitions.here, state)
        taking = _next_windows(transitions, state)[1]
        for tally in range(low, high):
            entry = _entry(taking, transitions.tally_after[tally])
            if len(halves) == 1:
                halves[0] += before[base + tally, 0] * after[entry, 0]
                continue
            if entry:
                _add_product(before, base + tally, after, entry, halves)


@entry("halves")
def add_products(
    first: Annotated[Int64Matrix, "entries"],
    second: Annotated[Int64Matrix, "entries"],
    halves: Int64s,
) -> None:
    """Add up the products of two layers' entries, in half limbs."""
    for index in range(len(first)):
        _add_product(first, index, second, index, halves)


@kernel
def _exceeds(first: Array, at: int, second: Array, to: int) -> bool:
    """Compare two rows of limbs, from the highest down."""
    limb = first.shape[1] - 1
    while limb and first[at, limb] == second[to, limb]:
        limb -= 1
    return bool(first[at, limb] > second[to, limb])


@entry("before")
def best_back(
    transitions: Transitions,
    weight: Annotated[Int64Matrix, 1, "limbs"],
    after: Annotated[Int64Matrix, None, "limbs"],
    before: Annotated[Int64Matrix, None, "limbs"],
    first: int,
    stop: int,
) -> None:
    """Find the greatest weight with which some states can finish. `weight` is the cell's row."""
    top = before.shape[1] - 1
    for state in range(first, stop):
        base, low, high = _window(transitions.here, state)
        skipping, taking = _next_windows(transitions, state)
        for tally in range(low, high):
            by_skip = _entry(skipping, tally)
            by_take = _entry(taking, transitions.tally_after[tally])
            entry = base + tally
            possible = after[by_take, top] != NO_GROUP
            if not top:
                with_cell = after[by_take, 0] + weight[0, 0] * int(possible)
                before[entry, 0] = max(after[by_skip, 0], with_cell)
                continue
            if possible:
                sign = _add(after, by_take, weight, 0, before, entry)
                before[entry, top] |= sign << LIMB_BITS
            if not (possible and _exceeds(before, entry, after, by_skip)):
                for limb in range(top + 1):
                    before[entry, limb] = after[by_skip, limb]


@entry("options")
def list_choices(
    transitions: Transitions,
    states: Annotated[Int64s, "walkers"],
    tallies: Annotated[Int64s, "walkers"],
    options: Annotated[Int64Matrix, 4, "walkers"],
) -> None:
    """For each walker, write its states if it skips or takes, then its entries likewise."""
    for walker in range(len(states)):
        skipped, taken = _followers(transitions, states[walker])
        tally = tallies[walker]
        options[0, walker] = skipped
        options[1, walker] = taken
        options[2, walker] = _entry(_window(transitions.there, skipped), tally)
        options[3, walker] = _entry(
            _window(transitions.there, taken), transitions.tally_after[tally]
        )
