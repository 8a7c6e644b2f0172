"""Districts from census tracts: the least cut in 10 s, and ReCom beside GerryChain."""

import json
from functools import partial
from itertools import islice

import networkx as nx
import numpy as np
from scipy.spatial import Delaunay

import skerry
from benchmarks.harness import CASES, Row, benchmark, command, once, same

STATES = CASES / "states"
RULE = {"balance": "pop", "tolerance": 0.005}
# The parts, and the least cut that Validi and Buchanan publish for Gurobi.
TRACTS = {
    "WV": (3, "43, proven in 141 s"),
    "NM": (3, "43, proven in 24 s"),
    "UT": (4, "79 after an hour"),
    "MS": (4, "63 after an hour"),
    "WI": (8, "none"),
    "PA": (18, "none"),
}
PEERS_STEPS = 400
EVERY = 40
RUNS = 8


def path_of(state):
    return STATES / f"{state}_tracts_2010.json"


def least_cut(state, seconds):
    parts, gurobi = TRACTS[state]
    rule = "--parts", parts, "--balance", "pop", "--tolerance", "0.5%"
    run = command("best", path_of(state), *rule, "--time-limit", seconds, "--json")
    same(skerry.Partitions(path_of(state), parts, **RULE).score(run.json["parts"]).valid, True)
    detail = f"bound {run.json['bound']}, in {run.seconds:.0f} s; Gurobi, as published, {gurobi}"
    return Row(f"{state}'s tracts into {parts}", detail, run.json["cut"], "cut")


@benchmark
def tracts():
    if STATES.exists():
        yield from (least_cut(state, 10) for state in TRACTS)


@benchmark
def tract_proofs():
    if STATES.exists():
        yield from (least_cut(state, 60) for state in ("WV", "NM"))


@benchmark
def many_units():
    rng = np.random.default_rng(0)
    triangles = Delaunay(rng.random((100_000, 2))).simplices
    graph = nx.empty_graph(100_000)
    graph.add_edges_from(np.vstack([triangles[:, x] for x in ([0, 1], [1, 2], [0, 2])]).tolist())
    nx.set_node_attributes(graph, dict(enumerate(rng.integers(0, 200, 100_000).tolist())), "pop")
    plans = skerry.Partitions(graph, 10, **RULE)
    seconds, best = once(lambda: plans.best(10))
    same(plans.score(best).valid, True)
    yield Row("100,000 random points into 10", f"in {seconds:.0f} s", best.cut, "cut")
    seconds, _ = once(lambda: plans.recom(4, every=500, start=best, seed=0))
    yield Row("ReCom on those", "2,000 steps", 2000 / seconds, "steps a second")


def peers_cuts(state, start):
    import gerrychain

    graph = nx.node_link_graph(json.loads(path_of(state).read_text()), edges="edges")
    mean = sum(pop for _, pop in graph.nodes(data="pop")) / len(start)
    assignment = {node: number for number, part in enumerate(start) for node in part}
    updaters = {"population": gerrychain.updaters.Tally("pop", alias="population")}
    plan = gerrychain.Partition(gerrychain.Graph.from_networkx(graph), assignment, updaters)
    step = partial(gerrychain.proposals.recom, pop_col="pop", pop_target=mean, epsilon=0.005)
    chain = gerrychain.MarkovChain(step, initial_partition=plan, total_steps=10**6, rng=0)
    return once(lambda: [len(each["cut_edges"]) for each in islice(chain, PEERS_STEPS)])


def compared_chains(state):
    parts, _ = TRACTS[state]
    plans = skerry.Partitions(path_of(state), parts, workers=1, **RULE)
    (start,) = plans.recom(seed=0)
    their_seconds, theirs = peers_cuts(state, start)
    # Four chains take turns, and each is as long as the peer's.
    walk = partial(plans.recom, 4 * PEERS_STEPS // EVERY, EVERY, start)
    seconds, runs = once(lambda: [walk(seed) for seed in range(RUNS)])
    cuts = np.array([[plans.score(plan).cut for plan in run] for run in runs])
    means = cuts.reshape(RUNS, -1, 4).mean(axis=1)
    their_mean = np.mean(theirs[EVERY - 1 :: EVERY])
    same(abs(means.mean() - their_mean) < 3 * means.std(), True)
    rate, their_rate = means.size * PEERS_STEPS / seconds, PEERS_STEPS / their_seconds
    detail = (
        f"{rate:,.0f} steps a second, a chain's mean cut {means.mean():.0f} ± {means.std():.0f}; "
        f"GerryChain {their_rate:.0f}, and {their_mean:.0f}"
    )
    return Row(
        f"ReCom on {state}'s tracts, on one core", detail, rate / their_rate, peer="GerryChain"
    )


@benchmark
def recom():
    if STATES.exists():
        yield from map(compared_chains, ("NM", "PA"))
