"""The methods for large graphs, against a plain dynamic program on some dozens of nodes."""

import itertools
import math

import networkx as nx
import numpy as np
import pytest

import skerry
from skerry.steiner import bag_tables, decomposition, subproblems, tree_flows, tree_search
from skerry.steiner.decomposition import decomposition_steps
from skerry.steiner.dual_ascent import dual_ascent
from skerry.steiner.effort import Effort
from skerry.steiner.elimination import best_elimination
from skerry.steiner.extension import by_extension
from skerry.steiner.flow_bound import FlowBound
from skerry.steiner.margins import RootedBound, margins_of
from skerry.steiner.network import Network
from skerry.steiner.tree_moves import spanning_tree

LENGTHS = {
    "equal": lambda rng, count: np.ones(count),
    "with zeros": lambda rng, count: rng.integers(0, 3, count),
    "few": lambda rng, count: rng.choice([5, 13], count),
    "varied": lambda rng, count: rng.integers(1, 100, count),
    "tenths": lambda rng, count: rng.integers(1, 4, count) / 10,
    "spread": lambda rng, count: 10 ** rng.choice([0, 1, 7, 13], count) + rng.integers(0, 3, count),
}


def plain_least(network):
    """Dreyfus and Wagner's method, on all the distances."""
    count = network.node_count
    distances = np.where(np.eye(count), 0, np.inf)
    distances[network.a, network.b] = distances[network.b, network.a] = network.lengths
    for middle in range(count):
        distances = np.minimum(distances, distances[:, [middle]] + distances[middle])
    root, *others = network.terminals.tolist()
    least = {1 << index: distances[node] for index, node in enumerate(others)}
    least[0] = np.zeros(count)
    for subset in range(1, 1 << len(others)):
        if subset not in least:
            parts = [part for part in range(1, subset) if part & subset == part]
            joined = np.min([least[part] + least[subset ^ part] for part in parts], axis=0)
            least[subset] = (joined + distances).min(axis=1)
    return network.fixed + least[(1 << len(others)) - 1][root]


def random_network(rng, kind, side=6):
    """Return a grid with holes and a few long edges."""
    graph = nx.convert_node_labels_to_integers(nx.grid_2d_graph(side, side))
    graph.add_edges_from(rng.choice(side**2, (rng.integers(4), 2), replace=False).tolist())
    for edge in rng.permutation(list(graph.edges))[: rng.integers(2 * side)].tolist():
        graph.remove_edge(*edge)
        if not nx.is_connected(graph):
            graph.add_edge(*edge)
    a, b = np.ascontiguousarray(np.array(graph.edges).T)
    is_terminal = rng.permutation(side**2) < rng.integers(2, 8)
    return Network(a, b, LENGTHS[kind](rng, len(a)).astype(float), is_terminal)


def same_total(found, expected):
    return found == expected or (expected < 1e3 and math.isclose(found, expected))


def ascent_from(network, root):
    instance = network.instance
    closed = np.zeros(len(instance.lengths), bool)
    dual = dual_ascent(
        network.graph, instance.costs, instance.required, root, closed, Effort(),
        lengths=instance.lengths,
    )  # fmt: skip
    return RootedBound(dual.bound, root, dual.reduced)


@pytest.mark.parametrize("kind", LENGTHS)
@pytest.mark.parametrize("roots", [0, 2])
def test_compiled_extension_keeps_a_shortest_tree(kind, roots):
    rng = np.random.default_rng(roots)
    edges_gone = nodes_gone = 0
    for _ in range(40):
        network = random_network(rng, kind)
        least = plain_least(network)
        bounds = [ascent_from(network, root) for root in network.terminals[:roots].tolist()]
        margins = margins_of(network, bounds, least + rng.choice([0.0625, 2.0625]), Effort())
        smaller = by_extension(network, margins, int(rng.choice([5, 500])), math.inf, rng, Effort())
        assert same_total(plain_least(smaller), least)
        edges_gone += len(network.a) - len(smaller.a)
        nodes_gone += network.node_count - smaller.node_count
    assert edges_gone > 400
    assert nodes_gone > 200


@pytest.mark.parametrize("kind", LENGTHS)
def test_compiled_decomposition_finds_a_shortest_tree(kind, monkeypatch):
    monkeypatch.setattr(decomposition, "_FEW_ROWS", 1)
    rng = np.random.default_rng(1)
    for _ in range(15):
        network = random_network(rng, kind)
        least = plain_least(network)
        order = best_elimination(network, rng, 0, Effort()).order
        *_, outcome = decomposition_steps(network, order, least + 1, 1e9, Effort())
        assert outcome.is_finished
        assert same_total(network.cost_of(spanning_tree(network, outcome.nodes)), least)


def test_a_decomposition_stops_at_its_memory():
    rng = np.random.default_rng(2)
    network = random_network(rng, "varied")
    order = best_elimination(network, rng, 0, Effort()).order
    *_, outcome = decomposition_steps(network, order, math.inf, 2000, Effort())
    assert outcome == (False, None)


def test_a_wide_network_has_no_decomposition():
    a, b = np.ascontiguousarray(np.array(nx.complete_graph(15).edges).T)
    network = Network(a, b, np.ones(len(a)), np.ones(15, bool))
    assert best_elimination(network, np.random.default_rng(0), 1e6, Effort()).work == math.inf


def test_compiled_representatives_serve_every_completion():
    def joins_all(first, second):
        links = [*enumerate(first), *enumerate(second)]
        return nx.is_connected(nx.Graph(links))

    labels = itertools.product(*map(range, range(1, 6)))
    partitions = [each for each in labels if all(each[label] == label for label in each)]
    keys = np.array([sum((x + 1) << 4 * i for i, x in enumerate(each)) for each in partitions])
    costs = np.random.default_rng(3).random(len(keys))
    rows = np.arange(len(keys), dtype=np.int32)
    kept = bag_tables.representatives(bag_tables.Table(keys, costs, rows, rows), Effort()).lefts
    assert (len(partitions), len(kept)) == (52, 16)
    for other in partitions:
        fits = np.array([joins_all(each, other) for each in partitions])
        assert costs[kept][fits[kept]].min() == costs[fits].min()


@pytest.mark.parametrize("kind", LENGTHS)
def test_compiled_flows_give_true_bounds_and_reduced_costs(kind):
    rng = np.random.default_rng(4)
    for _ in range(10):
        network = random_network(rng, kind, 8)
        least = plain_least(network)
        root = int(network.terminals[0])
        lengths = network.instance.lengths
        flows = FlowBound(network.graph, lengths, network.is_terminal, root, 1e9, Effort())
        for _ in range(4):
            bound = flows.improve()
            assert bound.value <= least * (1 + 1e-15)
            assert (bound.reduced >= 0).all()
        if kind != "spread":
            assert bound.value > 0.95 * least
        margins = margins_of(network, [bound], least + 0.0625, Effort())
        smaller = by_extension(network, margins, 10, math.inf, rng, Effort())
        assert same_total(plain_least(smaller), least)


def test_flows_close_most_of_the_gap_that_dual_ascent_leaves():
    rng = np.random.default_rng(5)
    graph = nx.convert_node_labels_to_integers(nx.grid_2d_graph(25, 25))
    nx.set_edge_attributes(graph, {edge: int(rng.integers(5, 9)) for edge in graph.edges}, "weight")
    terminals = rng.choice(625, 50, replace=False)
    tree = skerry.steiner_tree(graph, terminals=terminals.tolist())
    a, b, lengths = np.ascontiguousarray(np.array(list(graph.edges(data="weight"))).T)
    network = Network(a, b, lengths.astype(float), np.isin(np.arange(625), terminals))
    root = int(terminals[0])
    flows = FlowBound(
        network.graph, network.instance.lengths, network.is_terminal, root, 1e9, Effort()
    )
    value = max(flows.improve().value for _ in range(8))
    assert tree.proven
    assert 0 <= tree.total - value < (tree.total - flows.first_value) / 5


@pytest.mark.parametrize("kind", ["equal", "varied", "spread"])
def test_a_search_by_flows_proves_the_shortest_tree(kind, monkeypatch):
    monkeypatch.setattr(tree_flows, "_FEWEST_EDGES", 0)
    for helper in ("_reduce", "_choose_exact"):
        monkeypatch.setattr(tree_search.TreeSearch, helper, lambda *_: None)
    monkeypatch.setattr(tree_search, "_FIRST_TURN", 1e6)
    rng = np.random.default_rng(6)
    for _ in range(8):
        network = random_network(rng, kind, 7)
        graph = nx.Graph()
        edges = network.a.tolist(), network.b.tolist(), network.lengths.astype(int).tolist()
        graph.add_weighted_edges_from(zip(*edges, strict=True))
        tree = skerry.steiner_tree(graph, terminals=network.terminals.tolist())
        assert (tree.total, tree.proven) == (plain_least(network), True)


def test_flows_prove_the_same_cheapest_cells(monkeypatch):
    rng = np.random.default_rng(7)
    cases = [(rng.random((16, 16)) < 0.1, rng.integers(5, 9, (16, 16))) for _ in range(6)]
    expected = [skerry.steiner_tree(*case).total for case in cases]
    steps = []
    step = subproblems.Flowing.step
    monkeypatch.setattr(subproblems.Flowing, "step", lambda *x: steps.append(1) or step(*x))
    monkeypatch.setattr(subproblems, "_ARCS_OF_A_QUICK_PROGRAM", 0)
    monkeypatch.setattr(subproblems, "_MOST_TERMINALS", 0)
    trees = [skerry.steiner_tree(*case) for case in cases]
    assert [(tree.total, tree.proven) for tree in trees] == [(total, True) for total in expected]
    assert steps


def test_cells_of_one_cost_give_what_a_search_on_cells_does(monkeypatch):
    rng = np.random.default_rng(8)
    maps = [rng.random((13, 14)) < 0.08 for _ in range(10)]
    trees = [skerry.steiner_tree(land, np.full(land.shape, 2.5)) for land in maps]
    monkeypatch.setattr("skerry.trees.engine.fewest_cells._MOST_CELLS_BY_EDGES", 0)
    expected = [2.5 * skerry.steiner_tree(land).total for land in maps]
    assert [(tree.total, tree.proven) for tree in trees] == [(total, True) for total in expected]
