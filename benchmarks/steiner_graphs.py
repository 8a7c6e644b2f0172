"""Public instances of the Steiner tree and heaviest subgraph problems, beside rustworkx."""

import json
import math
from pathlib import Path

import networkx as nx
import rustworkx

import skerry
from benchmarks.harness import CASES, Row, benchmark, once, same
from skerry.io.text.steinlib import TERMINALS, parse_steinlib

SECONDS = 10
# Instances of PACE 2018's track of low treewidth, with their published optima.
NARROW = {"064": 161_324_201, "076": 514, "084": 7_003_022, "136": 230_945_623}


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
    if "scip_jack_seconds" in case:
        quoted = case["scip_jack_seconds"]
        ours += "; SCIP-Jack " + ("no proof" if quoted is None else f"{quoted} s")
    return Row(f"`{Path(case['file']).stem}`", ours + peer, seconds, "s")


@benchmark
def steiner_graphs():
    skerry.steiner_tree(nx.petersen_graph(), terminals=[0, 3, 6, 7])
    skerry.Groups(["abc"], engine="solver").best([[1, -1, 2]])
    if CASES.exists():
        yield from map(instance_row, json.loads((CASES / "steiner" / "optima.json").read_text()))
        for name, optimum in NARROW.items():
            yield instance_row({"file": f"treewidth/instance{name}.gr", "optimum": optimum})


@benchmark
def corridor():
    if CASES.exists():
        path = CASES / "reserves" / "grizzly.graphml"
        corridors = skerry.Groups(path, containing="reserve", at_most={"cost": 109_475})
        seconds, best = once(lambda: corridors.best("utility", time_limit=60))
        same(best.weight <= 12_107_793 <= best.bound, True)
        detail = f"{best.weight:,}, bound {best.bound:,}; published 12,107,793"
        yield Row("the grizzly corridor of most utility", detail, seconds, "s")
