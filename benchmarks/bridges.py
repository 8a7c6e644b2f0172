"""The three routes, from arrays in memory."""

import numpy as np
from rasterio import Affine
from scipy import ndimage, sparse
from scipy.sparse.csgraph import minimum_spanning_tree
from skimage.graph import MCP_Geometric

import skerry
from benchmarks import harness
from benchmarks.fresh import opencv as opencv_count
from benchmarks.harness import Row, benchmark, blobs, faster, in_fresh_processes, once, same, warm

EARTH_TRANSFORM = Affine(1 / 120, 0, -180, 0, -1 / 120, 90)


def whole_plan(*arguments, **options):
    plan = skerry.connect(*arguments, **options)
    _ = plan.bridges  # The table is made on first use, and its time must count.
    return plan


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


@benchmark
def earth():
    land = harness.earth()
    ours, plan = warm(lambda: whole_plan(land))
    theirs, count = warm(lambda: opencv_count(land), 2)
    same(
        (plan.islands.count, count, plan.total, plan.network_count), (25_941, 25_941, 1_297_119, 1)
    )
    plan = skerry.connect(land, min_length=2)
    same((plan.total, plan.network_count), (1_572_955, 27))
    yield faster("the Earth, straight", ours, "OpenCV, labels only", theirs)
    first, ours, packing = in_fresh_processes("packbits", land)
    detail = f"{ours:.3g} s, the first call {first:.3g} s; `numpy.packbits` {packing:.3g} s"
    yield Row("the Earth, straight", detail, ours / packing, "times as long")


@benchmark
def straight():
    land = blobs(8192)
    plan = whole_plan(land)
    same((plan.islands.count, plan.total), (opencv_count(land), scipy_total(land)))
    first, ours, theirs = in_fresh_processes("opencv", land)
    yield faster("8192² blobs, straight", ours, "OpenCV, labels only", theirs, first)
    alone, _ = warm(lambda: whole_plan(land, workers=1), 15)
    paired, _ = warm(lambda: whole_plan(land, workers=2), 15)
    yield faster("8192² blobs, two workers", paired, "one worker", alone)
    land = np.random.default_rng(0).random((4096, 4096)) < 0.3
    ours, plan = warm(lambda: whole_plan(land))
    theirs, total = warm(lambda: scipy_total(land), 2)
    same(plan.total, total)
    yield faster("4096² noise, straight", ours, "SciPy and NumPy", theirs)
    first, ours, theirs = in_fresh_processes("opencv", land)
    detail = f"{ours:.3g} s, the first call {first:.3g} s; OpenCV, labels only {theirs:.3g} s"
    yield Row("4096² noise, straight", detail, ours / theirs, "times as long")


@benchmark
def euclidean():
    land = blobs(4096)
    ours, _ = warm(lambda: whole_plan(land, "euclidean"))
    theirs, (_, nearest) = warm(
        lambda: ndimage.distance_transform_edt(~land, return_indices=True), 2
    )
    # Neighbouring Voronoi cells give the forest between cell centres, though not between edges.
    labels, count = ndimage.label(land)
    owners = labels[*nearest]
    parts = []
    for first, second in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
        meet = owners[first] != owners[second]
        gaps = [axis[first][meet] - axis[second][meet] for axis in nearest]
        parts.append((owners[first][meet], owners[second][meet], np.hypot(*gaps)))
    total = forest_total(*map(np.concatenate, zip(*parts, strict=True)), count)
    same(skerry.connect(land, "euclidean", measure="center").total, total)
    yield faster("4096² blobs, Euclidean", ours, "SciPy's distance transform alone", theirs)


@benchmark
def least_cost():
    land = blobs(2048)
    costs = np.random.default_rng(1).integers(1, 100, land.shape)
    plan = whole_plan(land, "least-cost", cost=costs)
    surface = np.where(land, 0.0, costs)
    shores = np.argwhere(land & ~ndimage.binary_erosion(land))
    search = MCP_Geometric(surface)
    reached, came_by = search.find_costs(shores)
    same(plan.total, total_from_fronts(land, surface, reached, came_by, search.offsets))
    first, ours, theirs = in_fresh_processes("least-cost", np.array([land, costs], np.uint8))
    yield faster("2048² blobs, least cost", ours, "one `MCP_Geometric` search", theirs, first)
    walls = maze(2047)
    land = np.zeros_like(walls)
    surface = np.where(walls, np.inf, 1)
    land[0, 0] = land[-1, -1] = True
    ours, plan = warm(lambda: whole_plan(land, "least-cost", barrier=walls, moves=4), 2)
    search = MCP_Geometric(np.where(land, 0, surface), fully_connected=False)
    theirs, (reached, _) = once(lambda: search.find_costs([(0, 0)]))
    same(plan.total, reached[-1, -1])
    yield faster("2047² maze, least cost", ours, "one `MCP_Geometric` search", theirs)


def maze(side):
    """Return the walls of a perfect maze: a random spanning tree of every second cell."""
    cells = np.arange(side * side).reshape(side, side)[::2, ::2]
    a = np.append(cells[1:], cells[:, 1:])
    b = np.append(cells[:-1], cells[:, :-1])
    weights = 1 + np.random.default_rng(0).random(len(a))
    a, b = minimum_spanning_tree(sparse.csr_matrix((weights, (a, b)), (side * side,) * 2)).nonzero()
    walls = np.ones((side, side), bool)
    walls.flat[np.concatenate([a, b, (a + b) // 2])] = False
    return walls


def total_from_fronts(land, surface, reached, came_by, offsets):
    labels, count = ndimage.label(land)
    cells = np.arange(land.size).reshape(land.shape)
    steps = np.asarray(offsets, int) @ [land.shape[1], 1]
    origins = np.where(land, cells, cells - steps[came_by]).ravel()
    for _ in range(16):
        origins = origins[origins]
    owners = labels.ravel()[origins]
    parts = []
    for first, second, length in (
        (cells[1:], cells[:-1], 1), (cells[:, 1:], cells[:, :-1], 1),
        (cells[1:, 1:], cells[:-1, :-1], 2**0.5), (cells[1:, :-1], cells[:-1, 1:], 2**0.5),
    ):  # fmt: skip
        ends = np.stack([first, second])[:, owners[first] != owners[second]]
        halves = reached.ravel()[ends] + length / 2 * surface.ravel()[ends]
        parts.append((*owners[ends], halves.sum(axis=0)))
    return forest_total(*map(np.concatenate, zip(*parts, strict=True)), count)


@benchmark
def growth():
    """Memory is what Python and NumPy trace, which is all that the kernels use."""
    import tracemalloc

    for route, side in (("straight", 4096), ("euclidean", 2048), ("least-cost", 1024)):
        measured = []
        for land in (blobs(side), blobs(round(side * 10**0.5))):
            seconds, _ = warm(lambda land=land, route=route: whole_plan(land, route), 3)
            tracemalloc.start()
            whole_plan(land, route)
            measured.append((seconds, tracemalloc.get_traced_memory()[1] / 1e6))
            tracemalloc.stop()
        for (small, large), unit, what in zip(
            np.transpose(measured), ("s", "MB"), ("time", "memory"), strict=True
        ):
            detail = f"{large:.3g} {unit}; {side}² blobs {small:.3g} {unit}"
            yield Row(f"ten times the cells, {route}", detail, large / small, f"times the {what}")
