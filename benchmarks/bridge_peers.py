"""The forest of each route, by the quickest means that other libraries offer."""

import cv2
import numpy as np
from quitefastmst import mst_euclid
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra, minimum_spanning_tree

# The two ends of every step between neighbouring cells, and its length.
STEPS = (
    (np.s_[1:], np.s_[:-1], 1),
    (np.s_[:, 1:], np.s_[:, :-1], 1),
    (np.s_[1:, 1:], np.s_[:-1, :-1], 2**0.5),
    (np.s_[1:, :-1], np.s_[:-1, 1:], 2**0.5),
)


def forest_total(a, b, lengths, count):
    """Return the total of the spanning forest over each pair's shortest candidate."""
    pairs = np.minimum(a, b).astype(np.int64) * (count + 1) + np.maximum(a, b)
    order = np.argsort(pairs)
    firsts = np.flatnonzero(np.diff(pairs[order], prepend=-1))
    shortest = np.minimum.reduceat(lengths[order], firsts) + 1  # SciPy takes 0 for no edge.
    ends = np.divmod(pairs[order[firsts]], count + 1)
    forest = minimum_spanning_tree(sparse.csr_matrix((shortest, ends), (count + 1, count + 1)))
    return forest.sum() - forest.nnz


def scipy_total(land):
    labels, count = ndimage.label(land)
    parts = []
    for lines in (labels, np.ascontiguousarray(labels.T)):
        places = np.flatnonzero(lines)
        islands = lines.ravel()[places]
        rows = places // lines.shape[1]
        at = np.flatnonzero((islands[1:] != islands[:-1]) & (rows[1:] == rows[:-1]))
        parts.append((islands[at], islands[at + 1], places[at + 1] - places[at] - 1))
    return int(forest_total(*map(np.concatenate, zip(*parts, strict=True)), count))


def shores_of(land):
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    return land & ~cv2.erode(land.view("u1"), cross).view(bool)


def euclidean_total(land):
    """Return the forest's total between cell centres: a tree of the shores, with islands merged."""
    count, labels = cv2.connectedComponents(land.view("u1"), connectivity=4)
    shores = np.flatnonzero(shores_of(land))
    lengths, ends = mst_euclid(np.column_stack(np.divmod(shores, land.shape[1])).astype(float))
    a, b = labels.ravel()[shores[ends]].T
    return forest_total(a[a != b], b[a != b], lengths[a != b], count)


def step_graph(land, surface):
    """Return the steps that end in water, with their costs, as a sparse matrix."""
    cells = np.arange(land.size, dtype=np.int32).reshape(land.shape)
    parts = []
    for first, second, length in STEPS:
        costs = length / 2 * (surface[first] + surface[second])
        for start, end in ((first, second), (second, first)):
            is_step = ~land[end] & (costs < np.inf)
            parts.append((costs[is_step], cells[start][is_step], cells[end][is_step]))
    costs, starts, ends = map(np.concatenate, zip(*parts, strict=True))
    return sparse.csr_matrix((costs, (starts, ends)), (land.size, land.size))


def search_from_shores(graph, land):
    """Return each cell's distance to land, and the cell of land that it is reached from."""
    touches_water = cv2.dilate((~land).view("u1"), np.ones((3, 3), "u1")).view(bool)
    shores = np.flatnonzero(land & touches_water)
    reached, _, origins = dijkstra(graph, indices=shores, min_only=True, return_predecessors=True)
    reached[land.ravel()] = 0
    origins = np.where(land.ravel(), np.arange(land.size), origins)
    return reached.reshape(land.shape), origins.reshape(land.shape)


def least_cost_total(land, surface, reached, origins):
    """Return the forest's total over the steps at which the islands' regions meet."""
    labels, count = ndimage.label(land)
    owners = labels.ravel()[origins]
    parts = []
    for first, second, length in STEPS:
        meet = owners[first] != owners[second]
        step = length / 2 * (surface[first][meet] + surface[second][meet])
        through = reached[first][meet] + step + reached[second][meet]
        parts.append((owners[first][meet], owners[second][meet], through))
    return forest_total(*map(np.concatenate, zip(*parts, strict=True)), count)
