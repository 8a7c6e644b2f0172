"""Count the connected groups of an n x n grid modulo a prime, by another road than `skerry count`.

The frontier is encoded with labels, as for graphs, not with brackets. Counts flow forward, not
back, and as residues, not limbs. Only the table that numbers the states is shared.

    python -m benchmarks.confirm_record 14 15 16 17 18
"""

import sys

import networkx as nx
import numba
import numpy as np

from skerry.frontier.automaton import build
from skerry.frontier.labels import Labels, moves_of
from skerry.frontier.states import EMPTY, FINISHED
from skerry.runtime.limits import Budget, default_memory
from skerry.runtime.threads import WorkerPool

PRIME = 2**55 - 55


@numba.njit
def add_to_followers(counts, followers, sums):
    for state in range(len(counts)):
        sums[followers[state]] = (sums[followers[state]] + counts[state]) % PRIME


def count_modulo(n):
    grid = nx.convert_node_labels_to_integers(nx.grid_2d_graph(3, n), ordering="sorted")
    middle_row = moves_of([list(grid[node]) for node in range(3 * n)])[n : 2 * n]
    layers = n * (n + 1)  # A last row in which nothing is taken lets every group finish.
    budget = Budget(WorkerPool(), default_memory())
    tables = build(Labels(middle_row, bounded=False), layers, None, budget).tables
    counts = np.zeros(len(tables[0].skipped), np.int64)
    counts[EMPTY] = 1
    for layer in range(layers):
        table = tables[layer % n]
        sums = np.zeros(len(tables[(layer + 1) % n].skipped), np.int64)
        add_to_followers(counts, table.skipped, sums)
        if layer < n * n:
            add_to_followers(counts, table.taken, sums)
        counts = sums
    return counts[FINISHED]


if __name__ == "__main__":
    for side in map(int, sys.argv[1:]):
        print(side, count_modulo(side), flush=True)
