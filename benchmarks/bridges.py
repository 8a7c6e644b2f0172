"""The three routes, from arrays in memory."""

from functools import partial

import numpy as np
from rasterio import Affine
from scipy import ndimage, sparse
from scipy.sparse.csgraph import minimum_spanning_tree
from skimage.graph import MCP_Geometric

import skerry
from benchmarks import bridge_peers, harness
from benchmarks.bridge_peers import scipy_total
from benchmarks.fresh import opencv as opencv_count
from benchmarks.harness import (
    CASES,
    Row,
    benchmark,
    blobs,
    faster,
    in_fresh_processes,
    noise,
    once,
    same,
    warm,
)

EARTH_TRANSFORM = Affine(1 / 120, 0, -180, 0, -1 / 120, 90)
# With these, glibc keeps freed memory, so a repeated call touches no new page.
NO_PAGE_FAULTS = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 34)}


def whole_plan(*arguments, **options):
    plan = skerry.connect(*arguments, **options)
    _ = plan.bridges  # The table is made on first use, and its time must count.
    return plan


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
    _, ours, theirs = in_fresh_processes("opencv", land, **NO_PAGE_FAULTS)
    yield faster("8192² blobs, with no page faults", ours, "OpenCV, labels only", theirs)
    alone, _ = warm(lambda: whole_plan(land, workers=1), 15)
    paired, _ = warm(lambda: whole_plan(land, workers=2), 15)
    yield faster("8192² blobs, two workers", paired, "one worker", alone)
    land = noise(4096)
    ours, plan = warm(lambda: whole_plan(land))
    theirs, total = warm(lambda: scipy_total(land), 2)
    same(plan.total, total)
    yield faster("4096² noise, straight", ours, "SciPy and NumPy", theirs)
    first, ours, theirs = in_fresh_processes("opencv", land)
    yield faster("4096² noise, straight", ours, "OpenCV, labels only", theirs, first)


@benchmark
def labels():
    for name, land in (("8192² blobs", blobs(8192)), ("4096² noise", noise(4096))):
        same(skerry.find_islands(land).count, opencv_count(land))
        _, ours, theirs = in_fresh_processes("islands", land)
        yield faster(f"{name}, `find_islands`", ours, "OpenCV", theirs)
        _, ours, theirs = in_fresh_processes("label-image", land)
        yield faster(f"{name}, with the image of labels", ours, "OpenCV", theirs)


@benchmark
def euclidean():
    # From 90 to 155 degrees east, and from 20 north to 15 south.
    archipelago = harness.earth()[8400:12600, 32400:40200].copy()
    for name, land in (("4096² blobs", blobs(4096)), ("Southeast Asia", archipelago)):
        ours, plan = warm(partial(whole_plan, land, "euclidean", measure="center"))
        theirs, total = warm(partial(bridge_peers.euclidean_total, land), 3)
        same(plan.total, total)
        yield faster(f"{name}, Euclidean by centres", ours, "OpenCV and quitefastmst", theirs)
        ours, _ = warm(partial(whole_plan, land, "euclidean"))
        theirs, _ = once(partial(ndimage.distance_transform_edt, ~land, return_indices=True))
        yield faster(f"{name}, Euclidean", ours, "SciPy's distance transform alone", theirs)


def beside_one_search(name, land, costs):
    """The peers only search. Building SciPy's graph is not timed, nor is finding the forest."""
    ours, plan = warm(lambda: whole_plan(land, "least-cost", cost=costs))
    surface = np.where(land, 0.0, costs)
    graph = bridge_peers.step_graph(land, surface)
    theirs, found = warm(lambda: bridge_peers.search_from_shores(graph, land), 2)
    same(plan.total, bridge_peers.least_cost_total(land, surface, *found))
    yield faster(f"{name}, least cost", ours, "one search by SciPy's `dijkstra`", theirs)
    search = MCP_Geometric(surface)
    shores = np.argwhere(bridge_peers.shores_of(land))
    theirs, _ = once(lambda: search.find_costs(shores))
    yield faster(f"{name}, least cost", ours, "one search by `MCP_Geometric`", theirs)


@benchmark
def least_cost():
    costs = np.random.default_rng(1).integers(1, 100, (2048, 2048), np.uint8)
    yield from beside_one_search("2048² blobs", blobs(2048), costs)
    if CASES.exists():
        cover = np.tile(skerry.read(CASES / "habitat" / "augusta_nlcd.tif").values, (4, 4))
        table = skerry.read_costs(CASES / "habitat" / "augusta_costs.csv")
        costs = np.array([table.get(value, np.inf) for value in range(256)])[cover]
        yield from beside_one_search("Augusta's forests", np.isin(cover, [41, 43]), costs)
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
