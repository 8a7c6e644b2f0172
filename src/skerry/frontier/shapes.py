"""A sweep that puts each node in a part, or in none. Its states are called shapes.

A shape says, for each slot of the frontier, which open part it is in and which connected piece of
that part. It also has the number of closed parts and, if parts are small, each open part's size. A
part closes when its last piece leaves the frontier, and no other piece may leave before that.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from skerry.frontier.labels import Move, moves_of
from skerry.frontier.table import Batch, empty_batch
from skerry.graph.adjacency import NeighbourLists
from skerry.runtime.arrays import Array, Int8Matrix, Int64Matrix, Int64s
from skerry.runtime.kernels import entry, kernel

NO_PART = -1
UNUSED = -2
# A choice is bytes: these three, then the new index of each open part and of one new part.
RECEIVER, OPEN_AFTER, UNOPENED_AFTER, NEW_INDICES = range(4)
MOST_UNOPENED = 127
SMALL_PART = 16
_HEADER = 8  # The bytes of a key's first word, which counts the closed parts.
_SECONDS_A_SLOT = 12e-9


class Demands(NamedTuple):
    """What holds at one node. With a `largest` of 0, sizes are not tracked."""

    parts: int
    smallest: int
    largest: int
    nodes_left: int
    covers_all: bool
    may_skip: bool
    width: int  # The most slots that the frontier ever has.
    weights: Int64s  # Of the edges to the slots that the node touches.


class _Scratch(NamedTuple):
    """The first two are by slot, the next two by piece from 1, and the others by part from 1."""

    parts: Int64s
    pieces: Int64s
    merged: Int64s
    piece_names: Int64s
    part_names: Int64s
    pieces_left: Int64s
    sizes: Int64s


@kernel
def _place_node(move: Move, shape: Array, demands: Demands, receiver: int, work: _Scratch) -> int:
    """Unpack a shape, and put the new node in a part (from 1, or 0 for none). Return the cut."""
    width = demands.width
    new_piece = move.slots + 1
    cut = 0
    for slot in range(move.slots):
        work.parts[slot] = shape[_HEADER + slot]
        work.pieces[slot] = shape[_HEADER + width + slot]
    for index in range(new_piece + 1):
        work.merged[index] = index
        work.piece_names[index] = 0
        work.part_names[index] = work.pieces_left[index] = 0
        work.sizes[index] = shape[_HEADER + 2 * width + index - 1] if 0 < index < new_piece else 0
    work.parts[move.slots] = receiver
    work.pieces[move.slots] = new_piece if receiver else 0
    work.sizes[receiver] += 1
    for index in range(len(move.touched)):
        slot = move.touched[index]
        if receiver and work.parts[slot] == receiver:
            work.merged[work.pieces[slot]] = new_piece
        else:
            cut += demands.weights[index]
    return cut


@kernel
def _keep_slots(move: Move, demands: Demands, work: _Scratch, shape: Array) -> int:
    """Write the slots that stay, with parts and pieces named in order. Return the open parts."""
    open_parts = pieces = 0
    for index in range(len(move.kept)):
        part = work.parts[move.kept[index]]
        piece = work.merged[work.pieces[move.kept[index]]]
        if part and not work.part_names[part]:
            shape[_HEADER + 2 * demands.width + open_parts] = (
                work.sizes[part] if demands.largest else 0
            )
            open_parts += 1
            work.part_names[part] = open_parts
        if part and not work.piece_names[piece]:
            pieces += 1
            work.piece_names[piece] = pieces
            work.pieces_left[part] += 1
        shape[_HEADER + index] = work.part_names[part]
        shape[_HEADER + demands.width + index] = work.piece_names[piece]
    return open_parts


@kernel
def _close_parts(move: Move, demands: Demands, work: _Scratch) -> int:
    """Return how many parts close, or -1 if a piece is cut off or a part is too small."""
    closed = 0
    for slot in range(move.slots + 1):
        part = work.parts[slot]
        piece = work.merged[work.pieces[slot]]
        if part and not work.piece_names[piece]:
            if work.pieces_left[part] or (demands.largest and work.sizes[part] < demands.smallest):
                return -1
            work.piece_names[piece] = -1
            work.pieces_left[part] = 1
            closed += 1
    return closed


@kernel
def _can_finish(demands: Demands, work: _Scratch, known_parts: int, unopened: int) -> bool:
    """Return whether the nodes that are left are neither too few nor too many."""
    least = unopened * demands.smallest
    most = unopened * demands.largest
    for part in range(1, known_parts + 1):
        if demands.largest and work.sizes[part] + int(work.pieces_left[part] > 1) > demands.largest:
            return False
        if demands.largest and work.part_names[part]:
            least += max(demands.smallest - work.sizes[part], 0)
            most += demands.largest - work.sizes[part]
    has_room = most >= demands.nodes_left or not (demands.largest and demands.covers_all)
    return least <= demands.nodes_left and has_room


@entry("work", "batch", "new_shapes", "choices")
def _expand(
    move: Move,
    demands: Demands,
    keys: Int64Matrix,
    shapes: Int8Matrix,
    work: _Scratch,
    batch: Batch,
    new_shapes: Int8Matrix,
    choices: Int8Matrix,
) -> int:
    """List every shape's transitions. The three matrices of bytes view the keys and the choices."""
    count = 0
    for state in range(len(keys)):
        open_before = 0
        for slot in range(move.slots):
            open_before = max(open_before, int(shapes[state, _HEADER + slot]))
        can_open = int(keys[state, 0] + open_before < demands.parts)
        for receiver in range(1 - int(demands.may_skip), open_before + can_open + 1):
            cut = _place_node(move, shapes[state], demands, receiver, work)
            for word in range(keys.shape[1]):
                batch.keys[count, word] = 0
            open_after = _keep_slots(move, demands, work, new_shapes[count])
            closed = _close_parts(move, demands, work)
            known = max(open_before, receiver)
            unopened = demands.parts - keys[state, 0] - known
            if closed < 0 or not _can_finish(demands, work, known, unopened):
                continue
            batch.parents[count] = state
            batch.scores[count] = cut
            batch.keys[count, 0] = keys[state, 0] + closed
            choices[count, RECEIVER] = receiver - 1
            choices[count, OPEN_AFTER] = open_after
            choices[count, UNOPENED_AFTER] = min(unopened, MOST_UNOPENED)
            for part in range(choices.shape[1] - NEW_INDICES):
                choices[count, NEW_INDICES + part] = (
                    work.part_names[part + 1] - 1 if part < known else UNUSED
                )
            count += 1
    return count


class ShapeBuilder:
    """A `Builder` with a layer for each node. A transition's score is the edges that it cuts.

    `weights` has each edge's, in the form of the graph. By default they are 1.

    With `required` as `None`, every node is in a part. Otherwise only those in it must be.
    """

    def __init__(
        self,
        graph: NeighbourLists,
        parts: int,
        sizes: tuple[int, int],
        required: Collection[int] | None = None,
        weights: NeighbourLists | None = None,
    ) -> None:
        weights = weights or [[1] * len(others) for others in graph]
        self._weights = [
            np.array(
                [weight for other, weight in sorted(zip(*both, strict=True)) if other < node],
                np.int64,
            )
            for node, both in enumerate(zip(graph, weights, strict=True))
        ]
        self._moves = moves_of(graph)
        self._required = required
        width = max(1, *(move.slots for move in self._moves))
        self.most_open = min(parts, width + 1)
        self.tracks_sizes = sizes[1] <= SMALL_PART
        largest = sizes[1] if self.tracks_sizes else 0
        self._demands = Demands(
            parts, sizes[0], largest, 0, required is None, False, width, self._weights[0]
        )
        self.layers = len(graph)
        self.settling = width / 2
        self.batch_states = 1 << 13
        self.start = np.zeros(1 + -(-3 * width // 8), np.int64)

    def expand(self, layer: int, keys: Array) -> tuple[Batch, float]:
        may_skip = self._required is not None and layer not in self._required
        demands = self._demands._replace(
            nodes_left=self.layers - layer - 1, may_skip=may_skip, weights=self._weights[layer]
        )
        tried = len(keys) * (self.most_open + may_skip)
        batch = empty_batch(tried + 1, keys.shape[1], -(-(NEW_INDICES + self.most_open) // 8))
        work = _Scratch(*np.zeros((len(_Scratch._fields), demands.width + 2), np.int64))
        views = batch.keys.view(np.int8), batch.choices.view(np.int8)
        count = _expand(self._moves[layer], demands, keys, keys.view(np.int8), work, batch, *views)
        return batch.first(count), tried * (demands.width + 3) * _SECONDS_A_SLOT

    def takes_node(self, layer: int, choices: Array) -> Array:
        """Return which of these choices put the layer's node in a part."""
        takes: Array = choices.view(np.int8)[:, RECEIVER] != NO_PART
        return takes


def parts_along(choices: Sequence[Array]) -> Array:
    """Return each node's part, in order of opening, or `NO_PART`: by path and node.

    `choices` has, for each node, the choice of each path.
    """
    paths = np.arange(len(choices[0]))
    parts = np.empty((len(paths), len(choices)), np.int64)
    names = np.full(
        (len(paths), 8 * choices[0].shape[1]), NO_PART
    )  # By index among the open parts.
    opened = np.zeros(len(paths), np.int64)
    for node, words in enumerate(choices):
        choice = words.view(np.int8)
        receivers = choice[:, RECEIVER]
        is_new = (receivers != NO_PART) & (names[paths, receivers] == NO_PART)
        names[paths[is_new], receivers[is_new]] = opened[is_new]
        parts[:, node] = names[paths, receivers]
        opened = opened + is_new
        rows, old = np.nonzero(choice[:, NEW_INDICES:] >= 0)
        before = names
        names = np.full_like(names, NO_PART)
        names[rows, choice[rows, NEW_INDICES + old]] = before[rows, old]
    return parts
