"""`steiner_tree` and `skerry steiner`."""

import csv
import itertools
import math
import pickle
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pyogrio
import pytest
from affine import Affine
from plain import label, picture, write_raster
from scipy import ndimage

import skerry
from skerry.runtime.limits import OutOfTimeError
from skerry.steiner import subproblems
from skerry.steiner.effort import Effort
from skerry.steiner.graph import graph_of
from skerry.steiner.incumbent import Incumbent
from skerry.steiner.instance import plain_instance
from skerry.steiner.precision import WHOLE, precision_of
from skerry.steiner.reductions import Rooted
from skerry.steiner.search import Search
from skerry.trees.engine import fewest_cells


def networks(filled, labels, adjacency, wrap):
    return len(set(label(filled, adjacency, wrap)[labels > 0].tolist()))


def plain_least(land, costs, adjacency, wrap):
    """Try every set of water cells, cheapest first."""
    labels, water = label(land, adjacency, wrap), np.flatnonzero(~land & np.isfinite(costs))
    wanted = networks(land | np.isfinite(costs), labels, adjacency, wrap)
    sets = [list(x) for n in range(len(water) + 1) for x in itertools.combinations(water, n)]
    for cells in sorted(sets, key=lambda cells: costs.flat[cells].sum()):
        filled = land.copy()
        filled.flat[cells] = True
        if networks(filled, labels, adjacency, wrap) == wanted:
            return costs.flat[cells].sum(), wanted


def check_tree(tree, land, costs, adjacency=4, wrap=False):
    filled = land.copy()
    filled[tuple(tree.cells.T)] = True
    assert not land[tuple(tree.cells.T)].any()
    assert tree.total == pytest.approx(costs[tuple(tree.cells.T)].sum())
    assert label(filled, adjacency, wrap).max() == tree.network_count
    assert tree.proven == (tree.bound == tree.total)
    np.testing.assert_array_equal(tree.carved(), filled)


@pytest.mark.parametrize("by_subsets", [True, False])
def test_trees_match_exhaustive_search(both_ways, by_subsets, monkeypatch):
    if not by_subsets:
        monkeypatch.setattr(subproblems, "solve_by_subsets", lambda *_: False)
    rng = np.random.default_rng(both_ways)
    for case in range(3 if both_ways == 1 else 90):
        shape = rng.integers(1, 5), rng.integers(2, 5)
        land, adjacency, wrap = rng.random(shape) < 0.35, 8 if case % 4 == 0 else 4, case % 5 == 0
        costs = rng.choice(
            [[1, 1, 1, 1], [0, 1, 7, math.inf], [0.1, 0.7, 1 / 3, 2.5]][case % 3], shape
        )
        tree = skerry.steiner_tree(land, costs, adjacency=adjacency, wrap=wrap)
        least, count = plain_least(land, costs, adjacency, wrap)
        check_tree(tree, land, costs, adjacency, wrap)
        assert (tree.total, tree.network_count, tree.proven) == (pytest.approx(least), count, True)
        assert tree.connected == (count <= 1)


@pytest.mark.parametrize("wrap", [False, True])
def test_a_narrow_map_is_swept_when_the_search_gives_no_proof(monkeypatch, wrap):
    rng = np.random.default_rng(0)
    land, costs = rng.random((4, 30)) < 0.15, rng.integers(1, 9, (4, 30))
    expected = skerry.steiner_tree(land, costs, wrap=wrap)
    monkeypatch.setattr(fewest_cells, "_WORK", 0)
    monkeypatch.setattr(fewest_cells, "_WORK_TO_BOUND_A_NODE", 0)
    tree = skerry.steiner_tree(land, costs, wrap=wrap)
    check_tree(tree, land, costs, wrap=wrap)
    assert (tree.total, tree.proven, expected.proven) == (expected.total, True, True)


def test_many_islands_give_a_repeatable_tree_with_a_bound(monkeypatch):
    monkeypatch.setattr(fewest_cells, "_WORK", 2e8)
    land = np.random.default_rng(0).random((90, 90)) < 0.01
    tree = skerry.steiner_tree(land)
    check_tree(tree, land, np.ones(land.shape))
    assert 0.85 * tree.total < tree.bound < tree.total
    assert tree.total < skerry.connect(land, "least-cost", moves=4).total
    np.testing.assert_array_equal(skerry.steiner_tree(land, workers=1).cells, tree.cells)
    hasty = skerry.steiner_tree(land, time_limit=1e-6)
    check_tree(hasty, land, np.ones(land.shape))
    assert hasty.bound <= tree.total
    assert not hasty.proven


CROSS = picture("..#.. ..... #...# ..... ..#..")


def test_cells_are_shared_and_free_ones_are_not_taken_for_nothing():
    tree = skerry.steiner_tree(CROSS)
    assert (tree.total, type(tree.total), tree.unit) == (5, int, "cells")
    assert repr(tree) == "<SteinerTree: 4 islands, 5 cells filled, 1 network, optimal>"
    assert (tree.filled("o").values == picture("..#.. ..o.. #ooo# ..o.. ..#..")).all()
    assert pickle.loads(pickle.dumps(tree)).carved(2).sum() > tree.carved().sum()
    assert len(skerry.steiner_tree(["#..#", "....", "...."], np.zeros((3, 4))).cells) == 2


def test_barriers_tables_borders_and_ids():
    tree = skerry.steiner_tree(["#.#X#~#", "...X..."], {".": 2, "~": 9}, land="#", barrier="X")
    assert (tree.total, tree.network_count, tree.connected) == (8, 2, False)
    assert skerry.steiner_tree([".#.#.", ".....", "....."], border=1).total == 3
    assert skerry.steiner_tree([[1, 0, 0, 0, 1, 0, 2, 3]], ids=True).cells.tolist() == [[0, 5]]
    with pytest.warns(skerry.SkerryWarning, match=r"crosses nodata at \(0, 1\)"):
        skerry.steiner_tree([[1, math.nan, 1]])
    with pytest.raises(skerry.InputError, match="negative"):
        skerry.steiner_tree([[1, 0, 1]], [[1, -1, 1]])


def test_published_trees(shared_cases):
    for case in shared_cases("optimum/steiner.json"):
        tree = skerry.steiner_tree(case["land"], np.array(case["cost"], float))
        assert (tree.total if tree.connected else None) == case["total"], case["name"]
        assert tree.proven


def test_the_command_and_its_files(run):
    place = Affine(10, 0, 500, 0, -10, 900), "EPSG:32652"
    write_raster("map.tif", (CROSS == "#").astype("u1"), *place)
    write_raster("cost.tif", np.full((5, 5), 1.5), *place)
    files = ["-o", "cells.csv", "-o", "cells.gpkg", "-o", "tree.png", "--carved", "carved.npy"]
    result = run("steiner", "map.tif", "--cost", "cost.tif", "--json", *files).json
    cells = [[1, 2], [2, 1], [2, 2], [2, 3], [3, 2]]
    assert result == {
        "total": 7.5, "bound": 7.5, "proven": True, "unit": "cost", "connected": True,
        "network_count": 1, "island_count": 4, "cells": cells,
    }  # fmt: skip
    with open("cells.csv") as file:
        first = next(csv.DictReader(file))
    assert first == {"row": "1", "col": "2", "x": "525.0", "y": "885.0", "cost": "1.5"}
    assert pyogrio.read_dataframe("cells.gpkg", layer="cells").area.tolist() == [100] * 5
    assert ndimage.label(np.load("carved.npy"))[1] == 1
    assert run("steiner", "-", stdin="#.#\n...\n").out == (
        "#o#\n...\n2 islands, 1 cell filled, 1 network\noptimal\n"
    )


def test_few_islands_are_proven_when_the_search_gives_no_proof(monkeypatch):
    land = np.zeros((40, 40), bool)
    land[[0, 20, 20, 39], [20, 0, 39, 20]] = True
    monkeypatch.setattr(fewest_cells, "_WORK", 0)
    monkeypatch.setattr(fewest_cells, "_MOST_CELLS_BY_EDGES", 0)
    tree = skerry.steiner_tree(land)
    assert (tree.total, tree.proven) == (75, True)


def plain_subsets(graph, costs, terminals):
    """Return the least cost of a tree, by Dreyfus and Wagner's recurrence with no pruning."""
    distances = dict(nx.all_pairs_dijkstra_path_length(graph, weight=lambda a, *_: costs[a]))
    table = {}
    for size in range(1, len(terminals)):
        for subset in map(frozenset, itertools.combinations(terminals[1:], size)):
            branches = dict.fromkeys(subset, 0) if size == 1 else {}
            for part in [part for part in table if part < subset]:
                for node in graph:
                    cost = table[part][node] + table[subset - part][node]
                    branches[node] = min(cost, branches.get(node, math.inf))
            table[subset] = {
                node: min(cost + distances[at][node] for at, cost in branches.items())
                for node in graph
            }
    return table[frozenset(terminals[1:])][terminals[0]]


def test_pruned_subsets_match_the_plain_recurrence(both_ways):
    rng = np.random.default_rng(both_ways)
    for case in range(3 if both_ways == 1 else 60):
        graph = nx.connected_watts_strogatz_graph(24, 4, 0.3, seed=case)
        terminals = rng.choice(24, rng.integers(2, 8), replace=False).tolist()
        costs = rng.choice([[1.0, 1.0], [0.0, 1, 2, 9], rng.random(9)][case % 3], 24)
        costs[terminals] = 0
        least = plain_subsets(graph, costs, terminals)
        required = np.isin(np.arange(24), terminals)
        instance = plain_instance(graph_of(24, *np.transpose(graph.edges)), costs, required)
        part = Rooted(instance, terminals[0], np.zeros(96, bool), np.arange(24))
        for cutoff in (math.inf, least + 0.01):
            incumbent = Incumbent(instance, precision_of(costs, 0), 0)
            incumbent.value = cutoff
            context = subproblems.Context(instance, incumbent, Effort(), 1e7, np.zeros(0))
            assert subproblems.solve_by_subsets(part, context, math.inf)
            assert incumbent.cost == pytest.approx(least)


def test_the_tree_does_not_depend_on_the_machines_memory_compiled(monkeypatch):
    land = np.zeros((100, 100), bool)
    land.flat[np.random.default_rng(1).choice(land.size, 14, replace=False)] = True
    ample = skerry.steiner_tree(land)
    assert (ample.total, ample.proven) == (266, True)
    monkeypatch.setattr(fewest_cells, "default_memory", lambda: 260e6)
    np.testing.assert_array_equal(skerry.steiner_tree(land).cells, ample.cells)
    monkeypatch.setattr(fewest_cells, "default_memory", lambda: 200e6)
    with pytest.raises(skerry.TooLargeError, match="needs about 254 MB"):
        skerry.steiner_tree(land)


def small_instance(seed):
    """Return a grid with a few terminals, and its least cost by trying every set of junctions."""
    rng = np.random.default_rng(seed)
    grid = nx.convert_node_labels_to_integers(nx.grid_2d_graph(7, 7))
    required = np.isin(np.arange(49), rng.choice(49, 6, replace=False))
    costs = np.where(required, 0.0, rng.integers(1, 5, 49))
    instance = plain_instance(graph_of(49, *np.transpose(grid.edges)), costs, required)
    return instance, least_by_subsets(grid, costs, np.flatnonzero(required))


def least_by_subsets(graph, costs, terminals):
    """The plain dynamic program of Dreyfus and Wagner, for costs on nodes."""
    lengths = nx.to_numpy_array(graph, nonedge=np.inf) * 1.0
    steps = np.where(lengths < np.inf, costs, np.inf)
    np.fill_diagonal(steps, 0)
    for middle in graph:
        steps = np.minimum(steps, steps[:, [middle]] + steps[middle])
    best = {}
    for subset in range(1, 1 << len(terminals)):
        if subset & (subset - 1) == 0:
            best[subset] = steps[terminals[subset.bit_length() - 1]]
            continue
        parts = [part for part in range(1, subset) if part & subset == part]
        merged = np.min([best[part] + best[subset ^ part] - costs for part in parts], axis=0)
        best[subset] = (merged[:, None] + steps).min(axis=0)
    return best[subset].min()


class Steps(Effort):
    """Runs out at the so-manieth spending of work."""

    def __init__(self, left):
        super().__init__()
        self.left = left

    def spend(self, work):
        self.left -= 1
        if self.left < 0:
            raise OutOfTimeError
        super().spend(work)


@pytest.mark.slow
@pytest.mark.parametrize("by_subsets", [True, False])
def test_a_search_that_is_stopped_at_any_step_has_a_true_bound(monkeypatch, by_subsets):
    """With no local search the best set stays poor, so a bound that is too high shows."""
    monkeypatch.setattr(subproblems.Context, "improve", lambda *_: None)
    monkeypatch.setattr(subproblems, "by_reduced_costs", lambda part, *_: part)
    if not by_subsets:
        monkeypatch.setattr(subproblems, "solve_by_subsets", lambda *_: False)
    for seed in range(25):
        instance, least = small_instance(seed)
        for steps in itertools.count():
            search = Search(instance, Steps(steps), 1e9)
            search.construct(Effort())
            _, bound, proven = search.run()
            assert bound <= least <= search.cost
            assert proven == (bound == search.cost)
            if proven:
                break


@pytest.mark.parametrize("bound", [35.001, 35.5, 35.999, 36, 36 + 1e-9])
def test_a_bound_is_rounded_up_no_further_than_whole_costs_allow(bound):
    path = plain_instance(graph_of(1, np.zeros(0), np.zeros(0)), np.array([37.0]), np.ones(1, bool))
    incumbent = Incumbent(path, WHOLE, 0)
    incumbent.offer(np.array([0]))
    assert bound - 0.01 <= incumbent.rounded(bound) <= 36
    assert incumbent.rounded(36.5) == 37


def test_a_column_is_fixed_only_if_its_reduced_cost_closes_the_gap():
    reduced = np.array([-4.0, -3.9, -2.1, 2.1, 3.9, 4.0])
    answers = iter([(6.0, None, reduced), (10.0, None, reduced)])
    relaxation = SimpleNamespace(program=SimpleNamespace(solve=lambda *_: next(answers)))
    branch = subproblems.Branch(0, None, relaxation, np.zeros(6, bool), np.ones(6, bool))
    assert not branch.step(SimpleNamespace(effort=Effort(), incumbent=SimpleNamespace(cutoff=10)))
    assert np.flatnonzero(branch.lower).tolist() == [0]
    assert np.flatnonzero(~branch.upper).tolist() == [5]
