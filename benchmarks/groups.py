"""The three engines, beside Graphillion, rustworkx and one another."""

import json
from contextlib import suppress
from functools import partial

import networkx as nx
import numpy as np
import rustworkx

from benchmarks.harness import (
    ROOT,
    Row,
    benchmark,
    command,
    faster,
    in_fresh_processes,
    once,
    parties,
    python,
    same,
    saved,
    warm,
)
from benchmarks.transfer_matrix import count_groups
from skerry import Groups, InputError, TooLargeError
from skerry.groups.engine.planner import ENGINE_NAMES


def graphillion(question, values):
    return python("-m", "benchmarks.graphillion_peer", question, saved("peer", values))


@benchmark
def sweep():
    seats = parties(10, 10)
    count = Groups(seats, 20, at_least={"S": 11}).count()
    first, ours, _ = in_fresh_processes("sweep", seats)
    peer = graphillion("quota", seats)
    same(count, peer.json["answer"])
    work = "10², size 20, at least 11 S"
    yield faster(work, ours, "Graphillion", peer.json["seconds"], first)
    theirs, expected = warm(lambda: count_groups(seats != "S", 20, 9), 3)
    same(count, expected)
    yield faster(work, ours, "a plain transfer matrix", theirs)
    whole = command("count", saved("seats", seats), "--size", 20, "--at-least", "S=11", repeats=2)
    detail = f"whole process {whole.megabytes:.0f} MB; Graphillion {peer.megabytes:,.0f} MB"
    yield Row(work, detail, peer.megabytes / whole.megabytes, "times less memory")
    ours, count = warm(lambda: Groups(seats).count())
    peer = graphillion("all", seats)
    same(count, peer.json["answer"])
    yield faster("10², every size", ours, "Graphillion", peer.json["seconds"])


@benchmark
def sample_and_best():
    weights = np.random.default_rng(0).integers(-50, 100, (9, 9))
    sampling, _ = warm(lambda: Groups(weights, 20).sample(1000, seed=1))
    optimizing, best = warm(lambda: Groups(weights, 20).best(weights))
    peer = graphillion("weights", weights).json
    same([Groups(weights, 20).count(), best.weight], peer["answer"])
    yield faster("9², size 20, 1,000 samples", sampling, "Graphillion", peer["sample"])
    yield faster("9², size 20, best", optimizing, "Graphillion", peer["best"])


@benchmark
def questions():
    seats = parties(14, 10)
    weights = np.random.default_rng(0).normal(size=(14, 10))
    groups = Groups(seats, 20)
    source = (saved("seats", seats), "--size", 20)
    base, by_party = warm(lambda: groups.count_by("S"), 3)
    same(groups.count_per_cell().sum(), 20 * sum(by_party.values()))
    peak = command("count", *source, "--by", "S", repeats=2).megabytes
    yield Row("14 x 10, size 20, `count_by`", f"{base:.3g} s", peak, "MB")
    majority = Groups(seats, 20, majority="S")
    for name, question, arguments in (
        ("`count_per_cell`", Groups.count_per_cell, ("count", "--per-cell")),
        ("1,000 samples", partial(Groups.sample, n=1000), ("sample", "-n", 1000)),
        (
            "`best`",
            partial(Groups.best, weights=weights),
            ("best", "--weights", saved("weights", weights)),
        ),
    ):
        seconds, _ = warm(partial(question, majority), 3)
        peak = command(*arguments, *source, "--majority", "S", repeats=2).megabytes
        detail = f"{seconds:.3g} s; whole process {peak:.0f} MB"
        yield Row(
            f"14 x 10, size 20, majority S, {name}",
            detail,
            seconds / base,
            "times `count_by`",
        )
    refused = command("count", saved("seats", parties(100, 100)), "--size", 60, status=3)
    yield Row("100², size 60, refused", f"{refused.megabytes:.0f} MB", refused.seconds, "s")


@benchmark
def grow_and_slide():
    graph = nx.triangular_lattice_graph(20, 40)
    ours, count = warm(lambda: Groups(graph, 7, engine="grow").count())
    peer = rustworkx.networkx_converter(graph)
    theirs, listed = once(lambda: len(rustworkx.connected_subgraphs(peer, 7)))
    same(count, listed)
    yield faster(f"{len(graph)}-node graph, size 7, `grow`", ours, "rustworkx", theirs)
    rule = {"source": parties(2000, 2000), "size": 7, "at_least": {"S": 4}}
    ours, count = warm(lambda: Groups(engine="slide", **rule).count())
    theirs, grown = once(lambda: Groups(engine="grow", **rule).count())
    same(count, grown)
    yield faster("2000², size 7, at least 4 S, `slide`", ours, "our own `grow`", theirs)


def engine_times(seats, size, quota):
    """Time `auto`, and each engine that its own estimate gives a chance of winning."""
    times = {}
    counts = set()
    for engine in ("auto", *ENGINE_NAMES):
        groups = Groups(
            seats, size, at_least={"S": size // 2 + 1} if quota else None, engine=engine
        )
        with suppress(InputError, TooLargeError):
            if (
                engine == "auto"
                or groups._choose("count", None).estimate("count").seconds
                < 10 * times["auto"] + 0.1
            ):
                times[engine], count = warm(groups.count, 3)
                counts.add(count)
    same(len(counts), 1)
    return times


@benchmark
def auto():
    ratios = {}
    for shape, sizes in {
        (5, 5): (4, 7, 10, 14), (8, 8): (5, 8, 11, 16), (12, 12): (6, 9, 11, 13, 16),
        (18, 18): (8, 11, 13), (3, 400): (4, 8, 11, 20), (8, 200): (6, 9, 12),
        (40, 40): (4, 8, 11), (300, 300): (3, 7, 10), (1500, 1500): (2, 5, 8),
    }.items():  # fmt: skip
        for size in sizes:
            for quota in (False, True):
                times = engine_times(parties(*shape), size, quota)
                ratios[shape, size, quota] = times.pop("auto") / min(times.values())
    (rows, cols), size, quota = worst = max(ratios, key=ratios.get)
    detail = f"the worst is {rows} x {cols}, size {size}{', with a quota' * quota}"
    yield Row(f"`auto` on {len(ratios)} problems", detail, ratios[worst], "times the best engine")


@benchmark
def auto_on_graphs():
    heavy_hex = rustworkx.generators.heavy_hex_graph(99)
    graph = nx.Graph(list(heavy_hex.edge_list()))
    for size in (3, 6):
        ours, count = warm(lambda size=size: Groups(graph, size).count())
        theirs, listed = warm(lambda size=size: len(rustworkx.connected_subgraphs(heavy_hex, size)))
        same(count, listed)
        yield faster(
            f"heavy-hex graph of {len(graph):,} nodes, size {size}", ours, "rustworkx", theirs
        )
    ratios = {}
    for name, (source, size) in {
        "Barabási-Albert, 300 nodes": (nx.barabasi_albert_graph(300, 2, seed=1), 7),
        "Barabási-Albert, 60 nodes": (nx.barabasi_albert_graph(60, 2, seed=1), 10),
        "small world": (nx.connected_watts_strogatz_graph(200, 4, 0.1, seed=1), 11),
        "3-regular": (nx.random_regular_graph(3, 80, seed=1), 14),
        "tree": (nx.random_labeled_tree(2000, seed=1), 15),
        "geometric": (nx.random_geometric_graph(150, 0.11, seed=1), 11),
        "Erdős-Rényi": (nx.gnm_random_graph(50, 100, seed=1), 12),
        "1 x 30,000": (np.ones((1, 30_000)), 15_000),
    }.items():
        times = engine_times(source, size, quota=False)
        ratios[name] = times.pop("auto") / min(times.values())
    worst = max(ratios, key=ratios.get)
    work = f"`auto` on {len(ratios)} irregular or thin maps"
    yield Row(work, f"the worst is {worst}", ratios[worst], "times the best engine")


@benchmark
def published():
    path = ROOT.parent / "shared" / "cases" / "oeis.json"
    if path.exists():
        terms = json.loads(path.read_text())
        for name, sized in (("A059525", False), ("A272435", True)):
            for n, term in enumerate(terms[name]["values"], 1):
                seconds, count = once(Groups(np.ones((n, n)), n if sized else None).count)
                same(count, term)
            yield Row(f"OEIS {name}", f"all terms to n = {n} agree; the last takes", seconds, "s")
