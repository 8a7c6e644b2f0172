"""Partitions, beside Graphillion's `balanced_partitions`, which runs in a process of its own."""

import json
import sys
import tempfile
from fractions import Fraction
from functools import partial
from math import ceil, floor

import networkx as nx
import numpy as np

from benchmarks.harness import (
    CASES,
    ROOT,
    SCRATCH,
    Row,
    benchmark,
    command,
    faster,
    local_cluster,
    once,
    python,
    same,
    saved,
    warm,
)
from skerry import Partitions

FL70 = ROOT.parent / "shared" / "cases" / "districts" / "fl70.json"
# OEIS A172477 and A348456, by side and parts.
PUBLISHED = {(8, 8): 187497290034, (10, 2): 49852157614583644, (12, 2): 28289358593043414725944353}


def fl70():
    return nx.node_link_graph(
        data := json.loads(FL70.read_text()), edges="edges" if "edges" in data else "links"
    )


def graphillion(case, traversal):
    from graphillion import GraphSet, Universe

    if case == "fl70":
        graph = fl70()
        parts = 2
        weights = dict(graph.nodes(data="pop"))
        mean = Fraction(sum(weights.values()), parts)
        low, high = ceil(mean * 99 / 100), floor(mean * 101 / 100)
    else:
        graph = nx.convert_node_labels_to_integers(nx.grid_2d_graph(7, 7))
        parts = 7
        weights = dict.fromkeys(graph, 1)
        low = 7
        high = 7

    def count():
        Universe.set_universe(sorted(graph.edges), traversal=traversal)
        found = GraphSet.balanced_partitions(
            weight_list=weights, lower=low, upper=high, num_comps=parts
        )
        return found.len()

    return once(count)


def beside_graphillion(work, job, case, traversal):
    ours, count = warm(job, 3)
    theirs, expected = python("-m", "benchmarks.partitions", case, traversal).json
    same(count, expected)
    return faster(work, ours, "Graphillion", theirs)


@benchmark
def partitions():
    square = partial(Partitions, np.ones((7, 7)), 7, tolerance=0)  # Each keeps its own diagram.
    yield beside_graphillion("7² into 7 equal parts", square().count, "square", "as-is")
    counting = warm(square().count, 3)[0]
    sampling = warm(lambda: square().sample(1000), 3)[0]
    detail = f"{sampling:.3g} s; the count {counting:.3g} s"
    yield Row("7² into 7, 1,000 samples", detail, sampling / counting, "times as long")
    if FL70.exists():
        halves = Partitions(fl70(), 2, balance="pop", tolerance=0.01)
        yield beside_graphillion("fl70 into 2 at 1%", halves.count, "fl70", "greedy")


@benchmark
def large_partitions():
    for side, parts in PUBLISHED:
        run = command(
            "count", saved("square", np.ones((side, side))), "--parts", parts, "--tolerance", 0
        )
        same(int(run.output), PUBLISHED[side, parts])
        work = f"{side}² into {parts} equal parts, whole process"
        yield Row(work, f"{run.megabytes:,.0f} MB", run.seconds, "s")


@benchmark
def checkpoints():
    halves = "count", saved("square", np.ones((12, 12))), "--parts", 2, "--tolerance", 0

    def on_disk(*flags):
        with tempfile.TemporaryDirectory(dir=SCRATCH) as folder:
            run = command(*halves, "--memory", "200MB", "--checkpoint", folder, *flags)
        same(int(run.output), PUBLISHED[12, 2])
        return run

    in_memory = command(*halves)
    threads = on_disk()
    detail = f"{threads.seconds:.3g} s and {threads.megabytes:.0f} MB; "
    detail += f"in memory {in_memory.seconds:.3g} s and {in_memory.megabytes:,.0f} MB"
    ratio = threads.seconds / in_memory.seconds
    yield Row("12² into 2 with a checkpoint and 200 MB", detail, ratio, "times as long")
    with local_cluster() as cluster:
        seconds = on_disk("--scheduler", cluster.scheduler_address).seconds
    detail = f"{seconds:.3g} s; on two threads {threads.seconds:.3g} s"
    yield Row("the same on a local cluster", detail, seconds / threads.seconds, "times as long")


STATES = CASES / "states"
HALF_A_PERCENT = "--balance", "pop", "--tolerance", "0.5%"
# The parts and the least cut, with the seconds that Validi and Buchanan publish for Gurobi.
LEAST_CUTS = {
    "WV_2010": (3, 23, 1.1),
    "NE_2010": (3, 19, 1.4),
    "IA_2010": (4, 33, 30),
    "OK_2010": (5, 40, 8.5),
    "AL_2010": (7, 55, 1019),
    "ID_tracts_2010": (2, 17, 1.8),
    "NH_tracts_2010": (2, 26, 3.5),
}


@benchmark
def districts():
    if not STATES.exists():
        return
    for name, (parts, cut, gurobi) in LEAST_CUTS.items():
        run = command("best", STATES / f"{name}.json", "--parts", parts, *HALF_A_PERCENT, "--json")
        same((run.json["cut"], run.json["proven"]), (cut, True))
        detail = f"cut {cut}, {run.megabytes:,.0f} MB; Gurobi, as published, {gurobi:,} s"
        yield Row(f"{name} into {parts}, the least cut", detail, run.seconds, "s")
    rule = "--parts", 5, "--balance", "pop", "--tolerance", "1%", "--edge-weight", "shared_perim"
    run = command("best", STATES / "OK_2020.json", *rule, "--json")
    same((round(run.json["cut"], 3), run.json["proven"]), (12.458, True))
    yield Row("OK_2020 into 5 at 1%, by shared perimeter", "cut 12.458", run.seconds, "s")
    rule = "--parts", 4, *HALF_A_PERCENT, "--max-cut", 39, "--by-wins", "dem_08,rep_08"
    run = command("count", STATES / "IA_2010.json", *rule, "--json")
    same(run.json["count"], 37_863)
    yield Row("Iowa with a cut of at most 39, by seats", "37,863 partitions", run.seconds, "s")


@benchmark
def ensembles():
    square = saved("square", np.ones((10, 10))), "--parts", 10, "--tolerance", 0
    run = command("count", *square, "--estimate", "--seed", 1)
    yield Row("10² into 10, an estimate", run.output.partition(":")[0], run.seconds, "s")
    if not STATES.exists():
        return
    iowa = STATES / "IA_2010.json", "--parts", 4, "--balance", "pop", "--tolerance", "1%"
    run = command("count", *iowa, "--estimate", "--error", "2%", "--seed", 1)
    yield Row("Iowa at 1%, an estimate", run.output.partition(":")[0], run.seconds, "s")
    run = command("sample", *iowa, "-n", 100, "--seed", 1, "--json")
    same(len(set(run.output.splitlines())), 100)
    yield Row(
        "Iowa at 1%, 100 exactly uniform samples", f"{run.megabytes:,.0f} MB", run.seconds, "s"
    )


if __name__ == "__main__":
    print(json.dumps(graphillion(*sys.argv[1:])))
