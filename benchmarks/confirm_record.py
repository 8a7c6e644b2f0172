"""Count the connected groups of an n x n grid modulo a prime, by another road than `skerry count`.

It shares none of these with the command: the encoding (labels, as for graphs, not brackets), the
numbering of states (by sorting, not hashing), the direction (forward) and the arithmetic
(residues, not limbs).

    python -m benchmarks.confirm_record 14 15 16
"""

import sys

import networkx as nx
import numpy as np

from skerry.groups.sweep.labels import Labels, moves_of
from skerry.groups.sweep.states import FINISHED, ORDINARY, Successors

PRIME = 2**55 - 55  # Up to 256 residues add up in one word.


def step(encoding, layer, keys):
    """Return the next keys in order, and each choice's place among them. Two more mean the end."""
    fates = np.empty(2 * len(keys), np.int32)
    followers = np.empty((2 * len(keys), encoding.words), np.int64)
    encoding.follow(layer, keys, Successors(fates, followers, np.empty_like(fates)), np.inf)
    alive = np.flatnonzero(fates == ORDINARY)
    order = alive[np.lexsort(followers[alive].T)]
    followers = followers[order]
    is_new = np.append(True, (followers[1:] != followers[:-1]).any(axis=1))
    places = (is_new.sum() + (fates != FINISHED)).astype(np.int32)
    places[order] = np.cumsum(is_new) - 1
    return followers[is_new], places


def count_modulo(n):
    grid = nx.convert_node_labels_to_integers(nx.grid_2d_graph(n, n), ordering="sorted")
    encoding = Labels(moves_of([list(grid[node]) for node in range(n * n)]), bounded=False)
    keys, counts, total = np.zeros((1, encoding.words), np.int64), np.ones(1, np.int64), 0
    row_places, row_keys = [], None
    for row in range(n):
        # Once a row begins with the same states as the row before, its steps are the same too.
        repeats = 1 < row < n - 1 and np.array_equal(keys, row_keys)
        row_keys, row_places = keys, row_places if repeats else []
        for col in range(n):
            if not repeats:
                keys, places = step(encoding, row * n + col, keys)
                if np.bincount(places)[: len(keys)].max() > 256:
                    raise OverflowError("too many residues meet in one state")
                row_places.append((len(keys), places))
            states, places = row_places[col]
            sums, both_ways = np.zeros(states + 2, np.int64), np.repeat(counts, 2)
            np.add.at(sums, places, both_ways)
            total += sum(both_ways[places == states].tolist())
            counts = sums[:states] % PRIME
    return total % PRIME


if __name__ == "__main__":
    for side in map(int, sys.argv[1:]):
        print(side, count_modulo(side), flush=True)
