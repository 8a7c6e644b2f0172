import math
import pickle

import numpy as np
import plain
import pytest
from scipy import ndimage

import skerry
from skerry import reference
from skerry.bridges.engine.straight import collector, scan
from skerry.graph.selection import shortest_per_pair
from skerry.graph.surface import COL_MOVES, ROW_MOVES

EDGE_SHAPES = [(1, 1), (1, 70), (70, 1), *((4, cols) for cols in (63, 64, 65, 127, 128, 129))]


def test_equals_the_reference(both_ways):
    rng = np.random.default_rng(1)
    checked = 0
    while checked < 30 * both_ways:
        land = plain.random_land(rng, most=9)
        plan = skerry.connect(land, min_length=2)
        if plan.islands.count <= 6:
            checked += 1
            assert (plan.total if plan.connected else -1) == reference.solve_17472(land.tolist())


@pytest.mark.slow
def test_every_option_equals_plain_search(both_ways, set_strip_height, monkeypatch):
    monkeypatch.setattr(collector, "_FEWEST_RUNS", 0)  # So that both methods meet small maps.
    rng = np.random.default_rng(2)
    for shape in EDGE_SHAPES * both_ways + [None] * 40 * both_ways:
        land = plain.random_land(rng, shape)
        barrier = rng.random(land.shape) < rng.choice([0, 0.1])
        adjacency, wrap, min_cells = rng.choice([4, 8]), rng.random() < 0.4, rng.choice([1, 1, 3])
        size = [(1, 1), (1, 1), (0.5, 0.5), (1, 0.25)][rng.integers(4)]
        center, shortest, longest = rng.random() < 0.3, rng.choice([0, 2]), rng.choice([4, np.inf])
        set_strip_height(rng.choice([1, 2, 5, 100]))
        plan = skerry.connect(
            land, barrier=barrier, adjacency=adjacency, wrap=wrap, min_cells=min_cells,
            cell_size=None if size == (1, 1) else size, measure="center" if center else "edge",
            min_length=shortest, max_length=longest,
        )  # fmt: skip
        labels = plain.label(land & ~barrier, adjacency, wrap, min_cells)
        legal = {}
        for first, second, water in plain.straight_bridges(labels, barrier, wrap):
            length = (len(water) + center) * size[first[0] == second[0]]
            if length >= shortest:
                legal[first, second, length], legal[second, first, length, 0] = water, water[::-1]
        pairs = plain.shortest_by_pair((labels[key[0]], labels[key[1]], key[2]) for key in legal)
        plain.check_plan(plan, labels, pairs, longest)
        for index, bridge in enumerate(plan.bridges):
            key = (*plain.end_cells(bridge), bridge.length)
            assert list(map(tuple, plan.path(index))) in (legal.get(key), legal.get((*key, 0)))
        plain.check_carving(plan, labels, barrier, adjacency, wrap, rng.integers(1, 6))


@pytest.mark.parametrize("options", [{}, {"min_length": 2}, {"max_length": 2, "measure": "center"}])
def test_compiled_short_gaps_give_the_same_bridges_as_listing_all(
    options, monkeypatch, set_strip_height
):
    monkeypatch.setattr(collector, "_FEWEST_RUNS", 0)
    rng = np.random.default_rng(22)
    for _ in range(30):
        land = rng.random((40, rng.choice([63, 64, 65, 200]))) < rng.choice([0.05, 0.3, 0.55])
        barrier = rng.random(land.shape) < rng.choice([0, 0.1])
        set_strip_height(rng.choice([1, 3, 7, 100]))
        tables = []
        for runs_an_island in (0, math.inf):
            monkeypatch.setattr(collector, "_RUNS_AN_ISLAND", runs_an_island)
            tables.append(skerry.connect(land, barrier=barrier, **options).bridges.tolist())
        assert tables[0] == tables[1]


@pytest.mark.parametrize("options", [{}, {"min_length": 2}, {"wrap": True}])
def test_compiled_small_batches_give_the_same_bridges_as_one(options, monkeypatch):
    rng = np.random.default_rng(23)
    for _ in range(20):
        noise = rng.random((60, rng.choice([63, 64, 200])))
        land = ndimage.gaussian_filter(noise, rng.choice([0, 1, 2])) > 0.52
        barrier = rng.random(land.shape) < rng.choice([0, 0.05])
        tables = []
        for links_a_batch in (10**6, 100, 1):
            monkeypatch.setattr(scan, "_LINKS_A_BATCH", links_a_batch)
            plan = skerry.connect(land, barrier=barrier, **options)
            tables.append((plan.bridges.tolist(), plan.links().tolist()))
        assert tables[0] == tables[1] == tables[2]


@pytest.mark.parametrize("shape", EDGE_SHAPES)
@pytest.mark.parametrize("fill", [0, 1])
def test_all_land_and_all_water(both_ways, shape, fill):
    plan = skerry.connect(np.full(shape, fill))
    assert (plan.total, plan.connected, len(plan.bridges)) == (0, True, 0)
    assert plan.islands.count == plan.network_count == fill
    assert (plan.carved(2) == fill).all()


@pytest.mark.slow
def test_runs_that_fill_whole_words(both_ways):
    rng = np.random.default_rng(21)
    for _ in range(8 * both_ways):
        coarse = rng.random((6, 6)) < 0.6
        land = np.repeat(coarse, rng.choice([1, 63, 64, 64, 128], 6), axis=1)
        labels = plain.label(land, adjacency := rng.choice([4, 8]))
        bridges = plain.straight_bridges(labels, np.zeros_like(land))
        pairs = plain.shortest_by_pair((labels[a], labels[b], len(gap)) for a, b, gap in bridges)
        plain.check_plan(skerry.connect(land, adjacency=adjacency), labels, pairs)


def test_a_short_run_does_not_hide_a_longer_one():
    plan = skerry.connect(["##.##", "#...#"], min_length=2)
    assert plan.bridges.tolist() == [(1, 2, 3, 1, 0, 1, 4)]
    assert type(plan.total) is int


def test_crossing_bridges_do_not_join():
    plan = skerry.connect(["..#..", ".....", "#...#", ".....", "..#.."])
    assert (plan.total, plan.island_networks.tolist()) == (6, [1, 2, 2, 1])


def test_a_wide_bridge_stops_at_a_barrier():
    plan = skerry.connect([".......", "XXXXXXX", "##...##", ".......", "......."], barrier="X")
    expected = plain.picture("....... ....... ####### ####### #######")
    np.testing.assert_array_equal(plan.carved(5), expected == "#")


def test_bounds_are_inclusive_despite_rounding():
    assert skerry.connect(["#...#"], cell_size=0.1, max_length=0.3).connected
    assert not skerry.connect(["#...#"], cell_size=0.1, max_length=0.2999).connected


def test_the_korean_coast(examples):
    plan = skerry.connect(examples / "korea.txt")
    assert (plan.islands.count, plan.total, plan.network_count) == (198, 984, 1)
    plan = skerry.connect(examples / "korea.tif", min_length=2, unit="cells")
    assert (plan.total, plan.network_count, plan.unit) == (1207, 2, "cells")


def test_many_islands_are_numbered_as_scipy_numbers_them(tmp_path):
    land = np.random.default_rng(3).random((800, 800)) < 0.3
    expected, count = ndimage.label(land)
    plan = skerry.connect(land)
    assert plan.islands.count == count > 65_535
    assert plan.bridges.island_b.max() == count
    for name in ("labels.tif", "labels.npy"):
        plan.islands.save(tmp_path / name)
        np.testing.assert_array_equal(skerry.read(tmp_path / name).values, expected)


@pytest.mark.parametrize("route", ["straight", "euclidean", "least-cost"])
def test_a_plan_outlives_edits_and_pickling(route):
    land = plain.picture("#..# .... #..#") == "#"
    plan = skerry.connect(land, route)
    expected = land.copy()
    land[:] = True
    for copy in (plan, pickle.loads(pickle.dumps(plan))):
        np.testing.assert_array_equal(copy.islands.labels() > 0, expected)
        assert copy.links(math.inf).length[0] == 1


@pytest.mark.parametrize("workers", [1, 2, 5])
def test_progress_counts_every_step_whatever_the_threads(set_strip_height, workers):
    set_strip_height(1)
    calls = []
    skerry.connect(np.eye(40), workers=workers, progress=lambda *call: calls.append(call))
    assert calls == [(done, 40) for done in range(1, 41)]


@pytest.mark.parametrize("route", ["straight", "euclidean", "least-cost"])
def test_bounds_allow_for_rounding(route):
    """Three cells of 0.1 add up to a little more than 0.3."""
    plan = skerry.connect(["#...#"], route, cell_size=0.1, max_length=0.3)
    assert (len(plan.bridges), len(plan.links(0.3)), len(plan.links(0.2999))) == (1, 1, 0)
    assert skerry.connect(["#...#"], cell_size=0.7, min_length=2.1).connected


def test_networks_are_counted_in_a_link_set_with_loops():
    route = skerry.connect(["#.#.", "....", "#.#.", "...#"])._route
    link_set = route.pair_candidates(9).select(shortest_per_pair)
    assert (link_set.links.size, link_set.network_count) == (4, 2)


def brush_range(place, length, width, wraps):
    start = place - (width - 1) // 2
    start = start if wraps else max(0, min(start, length - width))
    return range(start, start + width if wraps else min(start + width, length))


def steps_inland(land, cell, width, wrap):
    def covered(cell):
        rows, cols = map(brush_range, cell, land.shape, [width] * 2, [False, wrap])
        return land[np.ix_(rows, np.mod(cols, land.shape[1]))].sum()

    yield cell
    for _ in range(4 * width):
        around = {(down, east): x for x, down, east in plain.steps_from(cell, land.shape, 8, wrap)}
        around = [around[move] for move in zip(ROW_MOVES, COL_MOVES, strict=True) if move in around]
        best = max([cell, *(x for x in around if land[x] and land[cell[0], x[1]])], key=covered)
        if best == cell:
            return
        yield from ((cell[0], best[1]), cell := best)


def test_wide_bridges_equal_plain_widening(both_ways, set_strip_height):
    """From each cell of the brush's track: up and down until a barrier, then sideways likewise."""
    rng = np.random.default_rng(12)
    for _ in range(8 * both_ways):
        set_strip_height(int(rng.integers(1, 6)))
        land = plain.random_land(rng, (rng.integers(1, 13), rng.choice([3, 9, 70])))
        barrier, wrap = (rng.random(land.shape) < rng.choice([0, 0.15])) & ~land, rng.random() < 0.4
        plan, width = (
            skerry.connect(land, barrier=barrier, wrap=wrap),
            int(rng.choice([2, 3, 6, 30])),
        )
        cells = {tuple(cell) for i in range(len(plan.bridges)) for cell in plan.path(i).tolist()}
        width = min(width, 2 * max(land.shape))
        for end in (end for bridge in plan.bridges for end in plain.end_cells(bridge)):
            cells.update(steps_inland(land, tuple(map(int, end)), width, wrap))
        for axis in (0, 1):
            for start in list(cells):
                reach = brush_range(start[axis], land.shape[axis], width, wrap and axis)
                for arm in (range(start[axis], reach[0] - 1, -1), range(start[axis], reach.stop)):
                    for place in arm:
                        cell = (start[0], place % land.shape[1]) if axis else (place, start[1])
                        if barrier[cell]:
                            break
                        cells.add(cell)
        assert set(map(tuple, np.argwhere(plan.carved(width) & ~land).tolist())) == {
            c for c in cells if not land[c]
        }
