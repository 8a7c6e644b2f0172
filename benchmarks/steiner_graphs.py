"""Public instances of the Steiner tree and heaviest subgraph problems, beside rustworkx."""

import json
import math

import networkx as nx
import rustworkx

import skerry
from benchmarks.harness import CASES, Row, benchmark, once, same
from skerry.io.text.steinlib import TERMINALS, parse_steinlib

SECONDS = 10


def approximate_tree(graph):
    """Return rustworkx's seconds and total."""
    theirs = rustworkx.PyGraph()
    theirs.add_nodes_from(list(graph))
    theirs.add_edges_from([(a - 1, b - 1, cost) for a, b, cost in graph.edges(data="weight")])
    terminals = [node - 1 for node in graph.graph[TERMINALS]]
    seconds, tree = once(lambda: rustworkx.steiner_tree(theirs, terminals, float))
    return seconds, sum(tree.edges())


def instance_row(case):
    graph = parse_steinlib((CASES / "steiner" / case["file"]).read_text())
    optimum = case["optimum"]
    peer = ""
    if graph.graph[TERMINALS]:
        seconds, found = once(lambda: skerry.steiner_tree(graph, time_limit=SECONDS))
        value = found.total
        their_seconds, total = approximate_tree(graph)
        peer = f"; rustworkx {100 * (total / optimum - 1):.1f}% over, in {their_seconds:.2g} s"
    else:
        seconds, found = once(lambda: skerry.Groups(graph).best("weight", time_limit=SECONDS))
        value = found.weight
    low, high = sorted([value, found.bound])
    same(low - 1e-6 <= optimum <= high + 1e-6, True)
    ours = "proven"
    if not found.proven:
        over = 100 * abs(value / optimum - 1)
        gap = f"bound {100 * abs(found.bound / optimum - 1):.2g}% off"
        ours = f"optimum, {gap}" if math.isclose(value, optimum) else f"{over:.2g}% off, {gap}"
    quoted = case["scip_jack_seconds"]
    scip_jack = "no proof" if quoted is None else f"{quoted} s"
    work = f"`{case['file'].rpartition('.')[0]}`"
    return Row(work, f"{ours}; SCIP-Jack {scip_jack}{peer}", seconds, "s")


@benchmark
def steiner_graphs():
    skerry.steiner_tree(nx.petersen_graph(), terminals=[0, 3, 6, 7])
    skerry.Groups(["abc"], engine="solver").best([[1, -1, 2]])
    if CASES.exists():
        yield from map(instance_row, json.loads((CASES / "steiner" / "optima.json").read_text()))


@benchmark
def corridor():
    if CASES.exists():
        path = CASES / "reserves" / "grizzly.graphml"
        corridors = skerry.Groups(path, containing="reserve", at_most={"cost": 109_475})
        seconds, best = once(lambda: corridors.best("utility", time_limit=60))
        same(best.weight <= 12_107_793 <= best.bound, True)
        detail = f"{best.weight:,}, bound {best.bound:,}; published 12,107,793"
        yield Row("the grizzly corridor of most utility", detail, seconds, "s")
