"""What a search reports when it stops short of a proof, and that its local searches do improve."""

import math

import networkx as nx
import numpy as np
import pytest

import skerry
from skerry.formatting import optimality
from skerry.steiner import effort as efforts
from skerry.steiner.effort import SECOND, Effort
from skerry.steiner.exact_runs import SubsetRun
from skerry.steiner.graph import graph_of
from skerry.steiner.incumbent import Cutoff, Result, bound_below
from skerry.steiner.instance import plain_instance
from skerry.steiner.local_search import LocalSearch
from skerry.steiner.network import Network
from skerry.steiner.precision import WHOLE, in_units
from skerry.steiner.search import Search
from skerry.steiner.tree_moves import improve_tree, spanning_tree
from skerry.steiner.tree_search import TreeSearch
from skerry.trees.api import steiner_tree as api


def grid_network(seed, side=14, terminals=18):
    rng = np.random.default_rng(seed)
    a, b = np.array(nx.convert_node_labels_to_integers(nx.grid_2d_graph(side, side)).edges).T.copy()
    is_terminal = rng.permutation(side * side) < terminals
    return Network(a, b, rng.integers(1, 30, len(a)).astype(float), is_terminal)


def node_instance(seed):
    network = grid_network(seed)
    costs = np.random.default_rng(seed).integers(1, 30, network.node_count) * ~network.is_terminal
    graph = graph_of(network.node_count, network.a, network.b)
    return plain_instance(graph, costs.astype(float), network.is_terminal)


def as_graph(network):
    graph = nx.Graph()
    graph.add_weighted_edges_from(
        zip(*(x.tolist() for x in (network.a, network.b, network.lengths)), strict=True)
    )
    return graph


@pytest.mark.parametrize(
    ("total", "gap", "bound"),
    [(20, 0, 20), (20, 3, 17), (20, 2.9999999999, 17), (20, 0.2, 19), (2, 5, 0), (2.5, 1, 1.5)],
)
def test_a_bound_is_the_total_less_the_gap(total, gap, bound):
    assert bound_below(total, gap) == bound


def test_a_tiny_gap_is_no_proof():
    assert bound_below(1e9 + 0.5, 1e-30) == math.nextafter(1e9 + 0.5, 0)


@pytest.mark.parametrize(("bound", "whole"), [(6.2, 7), (7, 7), (7 + 1e-12, 7), (9, 9), (9.5, 10)])
def test_a_bound_on_whole_costs_is_rounded_up(bound, whole):
    cutoff = Cutoff(WHOLE)
    cutoff.lower_to(10, 10)
    assert cutoff.rounded(bound) == whole


@pytest.mark.parametrize(
    ("value", "bound", "words"),
    [
        (102, 100, "within 2% of optimal: the bound is 100"),
        (100, 102, "within 2% of optimal: the bound is 102"),
        (100_001, 100_000, "within 0.1% of optimal: the bound is 100,000"),
        (7, 0, "within 7 of optimal: the bound is 0"),
    ],
)
def test_the_gap_in_words_is_never_understated(value, bound, words):
    assert optimality(value, bound) == words


@pytest.mark.parametrize(("scale", "total", "bound"), [(1, 48, 42), (0.1, 4.8, 4.2)])
def test_the_gaps_of_a_forests_pieces_add_up(scale, total, bound, monkeypatch):
    def stop_short(search):
        search._bound = search.cost - 3

    monkeypatch.setattr(TreeSearch, "run", stop_short)
    edges = [(0, 1, 11), (1, 2, 13), (3, 4, 11), (4, 5, 13)]
    graph = nx.Graph([(a, b, {"weight": round(cost * scale, 1)}) for a, b, cost in edges])
    tree = skerry.steiner_tree(graph, terminals=[0, 2, 3, 5])
    assert (tree.total, tree.bound, tree.proven) == (
        pytest.approx(total),
        pytest.approx(bound),
        False,
    )


def test_the_gaps_of_a_maps_regions_add_up(monkeypatch):
    def stopped_short(search):
        return Result(search._expand(search._incumbent.nodes), search.cost - 2, False)

    monkeypatch.setattr(Search, "result", property(stopped_short))
    monkeypatch.setattr(api, "sweep_if_narrow", lambda *_: None)
    monkeypatch.setattr("skerry.trees.engine.fewest_cells._MOST_CELLS_BY_EDGES", 0)
    tree = skerry.steiner_tree(["#.....#X#...#"], land="#", barrier="X")
    assert (tree.total, tree.bound, tree.proven) == (8, 4, False)


@pytest.mark.parametrize(("work", "memory"), [(1, 1e9), (math.inf, 10_000)])
def test_an_unfinished_dynamic_program_is_no_proof(work, memory):
    network = grid_network(0)
    search = TreeSearch(network, WHOLE, Effort(), 1e9)
    subsets = SubsetRun(network, search.cost, memory, math.inf, work)
    subsets.advance(math.inf)
    search._collect(subsets)
    assert (subsets.outcome.is_finished, search.bound) == (False, 0)
    on_nodes = Search(node_instance(0), Effort(), memory)
    on_nodes.construct(Effort())
    on_nodes.finish_by_subsets(work)
    assert not on_nodes.result.proven


@pytest.mark.parametrize("seed", range(3))
def test_annealing_shortens_a_poor_tree(seed):
    network = grid_network(seed)
    least = skerry.steiner_tree(as_graph(network), terminals=network.terminals.tolist()).total
    poor = spanning_tree(network, np.arange(network.node_count))
    better = improve_tree(network, poor, SECOND / 20, 0.27, seed, Effort())
    assert network.cost_of(better) <= 1.02 * least < 0.95 * network.cost_of(poor)


@pytest.mark.parametrize("seed", range(3))
def test_annealing_cheapens_a_poor_set_of_nodes(seed):
    instance = node_instance(seed)
    least = Search(instance, Effort(), 1e9).run().bound
    costs = []
    for work in (0, SECOND / 20):
        search = LocalSearch(instance, instance.costs, seed)
        search.anneal(np.arange(len(instance.costs)), work, Effort())
        costs.append(instance.costs[search.best].sum())
    assert costs[1] <= 1.03 * least < costs[0]


def test_with_no_time_limit_there_is_a_proof_or_a_refusal(monkeypatch):
    network = grid_network(0)
    graph = as_graph(network)
    terminals = network.terminals.tolist()
    assert skerry.steiner_tree(graph, None, None, terminals=terminals).proven
    monkeypatch.setattr(efforts, "_FIRST_REVIEW", SECOND / 1000)
    monkeypatch.setattr(TreeSearch, "_is_done", False)
    monkeypatch.setattr(TreeSearch, "_take_turn", lambda _: None)
    monkeypatch.setattr(TreeSearch, "_reduce", lambda *_: None)
    with pytest.raises(skerry.TooLargeError, match="no proof .* time_limit= .* force=True"):
        skerry.steiner_tree(graph, None, None, terminals=terminals)


def test_the_seed_and_not_the_workers_decides_among_equal_trees():
    graph = nx.grid_2d_graph(9, 9)
    terminals = [(0, 0), (0, 5), (3, 8), (8, 2), (7, 7), (4, 1)]

    def edges(**options):
        return tuple(skerry.steiner_tree(graph, terminals=terminals, **options).edges)

    assert edges(seed=3, workers=1) == edges(seed=3, workers=2)
    assert len({edges(seed=seed) for seed in range(6)}) > 1


def test_a_memory_limit_holds():
    with pytest.raises(skerry.TooLargeError, match="the limit is 1 MB"):
        skerry.steiner_tree(["#.#"], memory="1MB")


def test_the_search_keeps_what_annealing_finds():
    network = grid_network(1)
    search = TreeSearch(network, WHOLE, Effort(), 1e9)
    first = search.cost
    search._trees.anneal(search._network, SECOND / 10)
    assert search.cost < 0.99 * first


def test_pieces_that_get_no_time_have_no_proof():
    graph = nx.disjoint_union_all([nx.cycle_graph(5)] * 3)
    tree = skerry.steiner_tree(graph, time_limit=1e-9, terminals=[0, 2, 5, 7, 10, 12])
    assert (tree.total, tree.bound, tree.proven) == (6, 0, False)


def test_a_gain_that_rounding_could_hide_leaves_no_proof():
    cutoff = Cutoff(in_units(np.array([1e15 * math.pi, math.e / 1000]))[2])
    cutoff.lower_to(1e15 * math.pi, 1e15 * math.pi)
    assert cutoff.rounded(math.inf) < cutoff.cost
