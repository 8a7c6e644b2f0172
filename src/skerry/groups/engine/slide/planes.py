"""Bit planes that follow a shape at every position of a block at once.

Bit p of the plane (size, counter, m) is set when the shape of that size, placed at p, covers at
most m of the counter's cells.
"""

from typing import Annotated, NamedTuple

from skerry.groups.engine.slide.program import HITS, ONES, UNUSABLE_COUNTER, Program
from skerry.runtime.arrays import Array, Bools, Int64Matrix, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.primitives import count_bits, lowest_bit, shift_down


class Block(NamedTuple):
    """Some words of positions. `clear[counter]` has a bit for each cell that it does not count."""

    first_word: int
    clear: Int64Matrix
    planes: Int64Matrix
    totals: Int64s


class Walk(NamedTuple):
    """The arrays of the walk over shapes, whose cells are offsets from the first."""

    moves: Int64s  # The offsets from a cell to its neighbours.
    met: Bools
    queue: Int64s
    places: Annotated[Int64s, "sizes"]
    queue_ends: Annotated[Int64s, "sizes"]


class Wanted(NamedTuple):
    """Ranks within a block, and where to write the nodes of those groups."""

    ranks: Annotated[Int64s, "groups"]
    nodes: Annotated[Int64Matrix, "groups"]


@kernel
def _update(new: Array, same: Array, fewer: Array, clear: Array, place: int) -> int:
    """Add a cell to the shape: `plane[m] = (plane[m] & clear) | plane[m - 1]`.

    `clear` is shifted by the cell's offset. Return 0 if the new plane is empty.
    """
    following = clear[1:]
    alive = 0
    for index in range(len(new)):
        shifted = shift_down(clear[index], place) | (following[index] << 1) << (63 - place)
        word = (same[index] & shifted) | fewer[index]
        new[index] = word
        alive |= word
    return alive


@kernel
def _test(hits: Array, passed: Array, plane: Array, flip: int) -> None:
    """Keep the positions that are in the plane or, with `flip` as -1, those that are not."""
    for index in range(len(hits)):
        hits[index] = passed[index] & (plane[index] ^ flip)


@kernel
def _count_both(first: Array, second: Array) -> int:
    count = 0
    for index in range(len(first)):
        count += count_bits(first[index] & second[index])
    return count


@kernel
def _nth_bit(words: Array, rank: int) -> int:
    """Return the place of the set bit that has `rank` set bits before it."""
    index = 0
    while count_bits(words[index]) <= rank:
        rank -= count_bits(words[index])
        index += 1
    word = words[index]
    for _ in range(rank):
        word &= word - 1
    return 64 * index + lowest_bit(word)


@kernel
def _add_cell(program: Program, block: Block, size: int, offset: int) -> bool:
    """Make a shape's planes from its parent's. Return whether it fits anywhere in the block."""
    planes = block.planes
    for row in range(program.starts[0, size], program.starts[0, size + 1]):
        counter, new, same, fewer = program.updates[row]
        cells = block.clear[counter, block.first_word + (offset >> 6) :]
        alive = _update(planes[new], planes[same], planes[fewer], cells, offset & 63)
        if counter == UNUSABLE_COUNTER and not alive:
            return False
    return True


@kernel
def _report(program: Program, block: Block, size: int) -> tuple[int, int]:
    """Add up the positions at which a shape meets the rule. Return their plane and number."""
    planes = block.planes
    hits = ONES
    count = 0
    for row in range(program.starts[1, size], program.starts[1, size + 1]):
        plane, flip = program.tests[row]
        if hits != ONES:
            # The result alternates between two planes, since loops in place do not vectorize.
            result = len(planes) - 1 if hits == HITS else HITS
            _test(planes[result], planes[hits], planes[plane], flip)
            plane = result
        hits = plane
    for row in range(program.starts[2, size], program.starts[2, size + 1]):
        count = _count_both(planes[hits], planes[program.reports[row, 0]])
        block.totals[row] += count
    return hits, count


@entry("block", "walk", "wanted")
def slide_block(
    program: Program,
    block: Block,
    walk: Walk,
    wanted: Wanted,
    position: tuple[int, int, int, int, int],
    steps: int,
) -> tuple[int, int, int, int, int]:
    """Walk Redelmeier's tree of the shapes whose lowest offset is 0, for so many steps.

    `position` holds the shape's size, the place in the queue and its end, and the groups found
    and selected. The walk is over when the queue is empty.
    """
    size, place, end, found, selected = position
    for _ in range(steps):
        if place == end and not size:
            return 0, 0, 0, found, selected
        if place == end:
            size -= 1
            for stale in range(walk.queue_ends[size], end):
                walk.met[walk.queue[stale]] = False
            place = walk.places[size] + 1
            end = walk.queue_ends[size]
            continue
        offset = walk.queue[place]
        walk.places[size] = place
        walk.queue_ends[size] = end
        place += 1
        if not _add_cell(program, block, size + 1, offset):
            continue
        hits, count = _report(program, block, size + 1)
        while selected < len(wanted.ranks) and wanted.ranks[selected] < found + count:
            corner = _nth_bit(block.planes[hits], wanted.ranks[selected] - found)
            for index in range(size + 1):
                node = 64 * block.first_word + corner + walk.queue[walk.places[index]]
                wanted.nodes[selected, index] = node
            selected += 1
        found += count
        if size + 1 < len(walk.places):
            size += 1
            for move in walk.moves:
                if offset + move > 0 and not walk.met[offset + move]:
                    walk.queue[end] = offset + move
                    walk.met[offset + move] = True
                    end += 1
    return size, place, end, found, selected
