"""Steiner trees in graphs: each reduction and method against exhaustive search, and the files."""

import csv
import itertools
import json
import math

import networkx as nx
import numpy as np
import pytest

import skerry
from skerry.steiner import dominance, elimination, good_trees, subproblems, tree_search
from skerry.steiner.degree_tests import by_degrees, by_short_links
from skerry.steiner.effort import SECOND, Effort
from skerry.steiner.graph import graph_of
from skerry.steiner.instance import Instance
from skerry.steiner.network import Network
from skerry.steiner.precision import WHOLE
from skerry.steiner.special_distance import by_detours, by_terminal_paths, nearest_terminals
from skerry.steiner.tree_search import TreeSearch

STP = """33D32945 STP File, STP Format Version 1.0
SECTION Comment
Name "a star"
END
SECTION Graph
Nodes 4
Edges 4
E 1 4 4
E 2 4 4
E 3 4 4
E 1 2 9
END
SECTION Terminals
Terminals 3
T 1
T 2
T 3
END
SECTION Coordinates
DD 1 0 0
DD 2 2 0
DD 3 1 2
DD 4 1 1
END
EOF
"""


def subsets_of(items):
    return (x for size in range(len(items) + 1) for x in itertools.combinations(items, size))


def plain_least(network):
    """Span the terminals with every set of the other nodes, by Kruskal's method."""
    edges = sorted(
        zip(network.lengths.tolist(), network.a.tolist(), network.b.tolist(), strict=True)
    )
    least = math.inf
    for others in subsets_of(np.flatnonzero(~network.is_terminal).tolist()):
        pieces = {node: node for node in [*network.terminals.tolist(), *others]}
        total = network.fixed
        for length, a, b in edges:
            if a in pieces and b in pieces and pieces[a] != pieces[b]:
                pieces = {n: pieces[a] if p == pieces[b] else p for n, p in pieces.items()}
                total += length
        if len(set(pieces.values())) == 1:
            least = min(least, total)
    return least


def random_network(rng, hard=False):
    """Return a connected network with ties and zeros. A hard one joins terminals only by others."""
    count = 14 if hard else int(rng.integers(3, 11))
    terminals = 7 if hard else int(rng.integers(2, count // 2 + 2))
    while True:
        graph = nx.gnp_random_graph(count, rng.uniform(0.3, 0.6), int(rng.integers(1 << 30)))
        if hard:
            graph.remove_edges_from(itertools.combinations(range(terminals), 2))
        if nx.is_connected(graph):
            break
    a, b = np.ascontiguousarray(np.array(graph.edges).T)
    lengths = rng.integers(20, 23, len(a)) if hard else rng.integers(0, rng.choice([3, 20]), len(a))
    return Network(a, b, lengths.astype(float), np.arange(count) < terminals)


def check_tree(network, edges, cost):
    tree = nx.Graph(zip(network.a[edges].tolist(), network.b[edges].tolist(), strict=True))
    tree.add_nodes_from(network.terminals.tolist())
    assert nx.is_tree(tree)
    assert network.lengths[edges].sum() == cost


REDUCTIONS = {
    "degrees": by_degrees,
    "short links": lambda x: by_short_links(x, nearest_terminals(x, Effort())),
    "terminal paths": lambda x: by_terminal_paths(x, nearest_terminals(x, Effort()), Effort()),
    "detours": lambda x: by_detours(x, Effort()),
}


@pytest.mark.parametrize("name", REDUCTIONS)
def test_a_reduction_keeps_a_shortest_tree(name):
    rng = np.random.default_rng(0)
    removed = 0
    for _ in range(200):
        network = random_network(rng)
        smaller = REDUCTIONS[name](network)
        assert plain_least(smaller) == plain_least(network)
        removed += len(network.a) - len(smaller.a)
    assert removed > 50


LIMITS = {
    "program": (tree_search, "_MOST_EDGES_IN_A_PROGRAM"),
    "subsets": (tree_search, "MOST_TERMINALS"),
    "decomposition": (elimination, "MOST_NODES"),
}


@pytest.mark.parametrize("method", LIMITS)
def test_each_exact_method_proves_the_shortest_tree(method, monkeypatch):
    for other in LIMITS.keys() - {method}:
        monkeypatch.setattr(*LIMITS[other], 0)
    # Poor first trees and no bounds leave the work to the method.
    monkeypatch.setattr(good_trees.GoodTrees, "_polish", lambda *_: None)
    for helper in ("_reduce", "_by_heuristics", "_use"):
        monkeypatch.setattr(TreeSearch, helper, lambda *_: None)
    rng = np.random.default_rng(1)
    for case in range(60):
        network = random_network(rng, hard=case % 2)
        search = TreeSearch(network, WHOLE, Effort(), 1e9)
        search.run()
        assert search.cost == search.bound == plain_least(network)
        check_tree(network, search.edges, search.cost)


def test_a_search_that_is_cut_short_has_a_tree_and_a_bound(monkeypatch):
    monkeypatch.setattr(good_trees, "_MOST_IN_A_WINDOW", 4)
    rng = np.random.default_rng(2)
    for case in range(40):
        network = random_network(rng, hard=True)
        effort = Effort()
        effort.most_work = SECOND * [0, 0.002, 0.01, math.inf][case % 4]
        search = TreeSearch(network, WHOLE, effort, 1e9)
        search.run()
        assert search.bound <= plain_least(network) <= search.cost
        check_tree(network, search.edges, search.cost)


def plain_cheapest(instance):
    graph = nx.empty_graph(len(instance.costs))
    graph.add_edges_from(
        zip(instance.graph.tails.tolist(), instance.graph.heads.tolist(), strict=True)
    )
    required = np.flatnonzero(instance.required).tolist()
    sets = ([*required, *x] for x in subsets_of(np.flatnonzero(~instance.required).tolist()))
    for nodes in sorted(filter(None, sets), key=lambda nodes: instance.costs[nodes].sum()):
        if instance.meets_needs(nodes) and nx.is_connected(graph.subgraph(nodes)):
            return instance.costs[nodes].sum()
    return math.inf


def random_instance(rng, sums):
    network = random_network(rng)
    count = network.node_count
    costs = rng.integers(0, 5, count) * np.where(rng.random(count) < 0.35, -1.5, 1)
    costs[0] = -1
    required = (rng.random(count) < rng.choice([0, 0.2])) & (costs > 0)
    terms = rng.integers(-1, 3, (count, sums))
    graph = graph_of(count, network.a, network.b)
    return Instance(graph, costs, required, terms, rng.integers(0, 4, sums))


@pytest.mark.parametrize("name", ["_without_beaten", "_without_shortcuts", "_with_chains_merged"])
def test_a_reduction_keeps_a_cheapest_set(name):
    rng = np.random.default_rng(3)
    removed = 0
    for _ in range(200):
        instance = random_instance(rng, 0)
        smaller, _ = getattr(dominance, name)(instance)
        assert plain_cheapest(smaller) == plain_cheapest(instance)
        removed += len(instance.graph.heads) - len(smaller.graph.heads)
    assert removed > 20


@pytest.mark.parametrize("sums", [0, 1, 2])
def test_reductions_together_keep_a_cheapest_set(sums):
    rng = np.random.default_rng(sums)
    for _ in range(120):
        instance = random_instance(rng, sums)
        assert plain_cheapest(dominance.reduce_instance(instance)[0]) == plain_cheapest(instance)


def test_other_roots_find_the_same_heaviest_subgraph(monkeypatch):
    rng = np.random.default_rng(4)
    graph = nx.random_regular_graph(3, 60, seed=1)
    tables = np.where(rng.random((25, 60)) < 0.25, 25, -rng.integers(8, 12, (25, 60)))
    cases = [dict(enumerate(weights)) for weights in tables.tolist()]
    groups = skerry.Groups(graph, engine="solver")
    expected = [groups.best(weights).weight for weights in cases]
    monkeypatch.setattr(subproblems, "_ARCS_OF_A_QUICK_PROGRAM", 0)
    monkeypatch.setattr(subproblems, "_WORK_NEAR_THE_BOUND", 1e5)
    assert [groups.best(weights).weight for weights in cases] == expected


def test_forests_parallel_edges_and_fractions():
    graph = nx.MultiGraph()
    graph.add_weighted_edges_from(
        [("a", "b", 2.5), ("a", "b", 0.1), ("c", "d", 0.2), ("c", "c", 0)]
    )
    graph.add_edge("d", "e")
    graph.add_node("lone")
    tree = skerry.steiner_tree(graph, terminals=["a", "b", "c", "e", "lone"])
    assert (tree.total, tree.proven, tree.network_count) == (1.3, True, 3)
    assert tree.edges == [("a", "b"), ("c", "d"), ("d", "e")]
    assert "No path joins a and c, so this is a forest of 3 trees." in str(tree)
    alone = skerry.steiner_tree(graph, terminals="a")
    assert (alone.nodes, alone.edges, alone.total) == (["a"], [], 0)


def test_a_table_with_other_columns(tmp_path):
    path = tmp_path / "roads.csv"
    path.write_text("Source,Target,Weight,km\na,b,1,3\nb,a,5,9\nb,c,2,1\n")
    assert skerry.steiner_tree(path, terminals=["a", "c"]).total == 3
    assert skerry.steiner_tree(path, "km", terminals=["a", "c"]).total == 4
    path.write_text("from,to,km\na,b,3\n")
    with pytest.raises(skerry.InputError, match="no weight.*'km'"):
        skerry.steiner_tree(path, terminals=["a", "b"])
    assert skerry.steiner_tree(path, 1, terminals=["a", "b"]).total == 1


@pytest.mark.parametrize(
    ("weight", "options", "message"),
    [
        (-1, {}, "from 'a' to 'b' has the weight -1"),
        (math.nan, {}, "has the weight nan"),
        ("far", {}, "has the weight 'far'"),
        (1, {"terminals": ["a", "z"]}, "terminals has 'z'"),
        (1, {"terminals": None}, "brings no terminals"),
        (1, {"cost": "km"}, "not 'km'"),
        (1, {"min_cells": 3}, "min_cells= is for a map"),
    ],
)
def test_bad_graphs_are_named(weight, options, message):
    graph = nx.Graph([("a", "b", {"weight": weight})])
    with pytest.raises(skerry.InputError, match=message):
        skerry.steiner_tree(graph, **{"terminals": ["a", "b"]} | options)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("E 2 4 4", "E 2 x 4", "line 9, 'E 2 x 4', has the node 'x'"),
        ("E 2 4 4", "E 2 5 4", "the nodes are 1 to 4"),
        ("E 2 4 4", "E 2", "line 9.*is damaged"),
        ("E 2 4 4", "E 2 4", "line 9.*has no length"),
        ("E 2 4 4", "E 2 4 four", "in place of a number"),
        ("E 2 4 4\n", "", "declares 4 edges, but lists 3"),
        ("E 2 4 4", "A 2 4 4", "directed arcs"),
        ("END\nEOF", "", "cut short"),
    ],
)
def test_damaged_lines_are_named(old, new, message, tmp_path):
    (tmp_path / "star.stp").write_text(STP.replace(old, new))
    with pytest.raises(skerry.InputError, match=message):
        skerry.steiner_tree(tmp_path / "star.stp")


def test_the_command_writes_every_format(run, tmp_path):
    (tmp_path / "star.stp").write_text(STP)
    outputs = [f"-otree.{suffix}" for suffix in ("csv", "graphml", "json", "svg")]
    assert run("steiner", "star.stp", *outputs, "--json").json["total"] == 12
    with open(tmp_path / "tree.csv") as file:
        assert list(csv.reader(file)) == [
            ["source", "target", "weight"],
            *([x, "4", "4"] for x in "123"),
        ]
    tree = nx.read_graphml(tmp_path / "tree.graphml")
    assert tree.size("weight") == 12
    assert tree.nodes["4"] == {"x": 1, "y": 1, "terminal": False}
    tree = nx.node_link_graph(json.loads((tmp_path / "tree.json").read_text()), edges="edges")
    assert tree.size("weight") == 12
    assert "3 terminals, 3 edges, total 12" in (tmp_path / "tree.svg").read_text()
    assert run("steiner", "tree.csv", "--terminals", "1,2", "--json").json["nodes"] == [1, 2, 4]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "total"), [("e12.gr", 67), ("dmxa1801.gr", 1365), ("d18.stp", 223)]
)
def test_published_trees(shared_folder, name, total):
    tree = skerry.steiner_tree(shared_folder / "steiner" / name)
    assert (tree.total, tree.proven) == (total, True)


@pytest.mark.slow
def test_a_published_heaviest_subgraph(shared_folder):
    best = skerry.Groups(shared_folder / "steiner" / "drosophila005.stp").best("weight")
    assert best.weight == pytest.approx(178.663952442426)
