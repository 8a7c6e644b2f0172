"""Random spanning trees of some parts of a map, whose edges are the ways to split those in two."""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.frontier.sums import PartRule
from skerry.graph.adjacency import Adjacency, adjacency_of_edges
from skerry.graph.union_find import unite
from skerry.partitions.engine.problem import PartitionProblem
from skerry.runtime.arrays import Bools, Int32s, Int64Matrix, Int64s
from skerry.runtime.kernels import kernel
from skerry.runtime.randomness import next_share


class Map(NamedTuple):
    """Edge e joins `a[e]` and `b[e]`. The rule's first sum counts the nodes."""

    adjacency: Adjacency
    edges: Annotated[Int32s, "arcs"]
    a: Annotated[Int64s, "edges"]
    b: Annotated[Int64s, "edges"]
    weights: Annotated[Int64s, "edges"]
    rule: PartRule


def map_of(problem: PartitionProblem) -> Map:
    a, b, weights = problem.edges()
    adjacency, edges = adjacency_of_edges(len(problem.graph), a, b)
    return Map(adjacency, edges, a, b, weights, problem.rule)


class Tree(NamedTuple):
    """A region of the map and a tree on it. Its nodes are numbered from 0, which is the root."""

    nodes: Annotated[Int32s, "nodes"]  # Each one's number in the map.
    places: Annotated[Int32s, "nodes"]  # The reverse.
    tails: Annotated[Int32s, "edges"]
    heads: Annotated[Int32s, "edges"]
    sets: Annotated[Int32s, "nodes"]
    degrees: Annotated[Int32s, "nodes"]
    parents: Annotated[Int32s, "nodes"]
    order: Annotated[Int32s, "nodes"]  # All but the root, with children first.
    is_below: Annotated[Bools, "nodes"]
    sums: Int64Matrix  # Over each node's subtree.
    numbers: Annotated[Int64s, 3]  # The random counter, and those named below.


NODES, _EDGES = 1, 2


def empty_tree(graph: Map, generator: np.random.Generator) -> Tree:
    count = len(graph.rule.terms)
    nodes, places, sets, degrees, parents, order = np.zeros((6, count), np.int32)
    tails, heads = np.zeros((2, len(graph.a)), np.int32)
    is_below = np.zeros(count, bool)
    sums = np.zeros_like(graph.rule.terms)
    numbers = np.array([generator.integers(2**61), 0, 0])
    return Tree(nodes, places, tails, heads, sets, degrees, parents, order, is_below, sums, numbers)


@kernel
def gather(graph: Map, labels: Int32s, first: int, second: int, tree: Tree) -> None:
    """Make two parts the region. They must be connected together, and may be the same."""
    nodes = edges = 0
    for node in range(len(labels)):
        if labels[node] != first and labels[node] != second:
            continue
        tree.nodes[nodes] = node
        tree.places[node] = nodes
        for arc in range(graph.adjacency.starts[node], graph.adjacency.starts[node + 1]):
            other = graph.adjacency.targets[arc]
            if other < node and (labels[other] == first or labels[other] == second):
                tree.tails[edges] = nodes
                tree.heads[edges] = tree.places[other]
                edges += 1
        nodes += 1
    tree.numbers[NODES] = nodes
    tree.numbers[_EDGES] = edges


@kernel
def draw_tree(graph: Map, tree: Tree) -> None:
    """Draw the minimum spanning tree under random weights: Kruskal's, with the edges shuffled."""
    count = tree.numbers[NODES]
    for node in range(count):
        tree.sets[node] = node
        tree.degrees[node] = 0
        tree.parents[node] = 0
        for index in range(tree.sums.shape[1]):
            tree.sums[node, index] = graph.rule.terms[tree.nodes[node], index]
    done = 0
    pieces = count
    while pieces > 1:
        pick = done + int(next_share(tree.numbers) * (tree.numbers[_EDGES] - done))
        tail, head = tree.tails[pick], tree.heads[pick]
        tree.tails[pick], tree.heads[pick] = tree.tails[done], tree.heads[done]
        tree.tails[done], tree.heads[done] = tail, head
        done += 1
        if unite(tree.sets, tail, head):
            pieces -= 1
            tree.degrees[tail] += 1
            tree.degrees[head] += 1
            tree.parents[tail] ^= head
            tree.parents[head] ^= tail
    _peel(tree)


@kernel
def _peel(tree: Tree) -> None:
    """Take off leaves. `parents` has the XOR of a node's neighbours, so at a leaf its parent."""
    peeled = 0
    for start in range(1, tree.numbers[NODES]):
        node = start
        while node and tree.degrees[node] == 1:
            parent = tree.parents[node]
            tree.degrees[node] = 0
            tree.degrees[parent] -= 1
            tree.parents[parent] ^= node
            for index in range(tree.sums.shape[1]):
                tree.sums[parent, index] += tree.sums[node, index]
            tree.order[peeled] = node
            peeled += 1
            node = parent


@kernel
def mark_subtree(tree: Tree, top: int) -> None:
    tree.is_below[0] = False
    for index in range(tree.numbers[NODES] - 2, -1, -1):
        node = tree.order[index]
        tree.is_below[node] = node == top or tree.is_below[tree.parents[node]]


@kernel
def label_sides(tree: Tree, labels: Int32s, above: int, below: int) -> None:
    for node in range(tree.numbers[NODES]):
        labels[tree.nodes[node]] = below if tree.is_below[node] else above
