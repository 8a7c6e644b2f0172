"""`best` on wide maps and `steiner_tree`, beside a plain flow model in HiGHS."""

import json
import math

import highspy
import networkx as nx
import numpy as np
from scipy import sparse

import skerry
from benchmarks.harness import ROOT, Row, benchmark, once, same

CASES = ROOT.parent / "shared" / "cases" / "optimum"
SECONDS = 60


def flow_model(graph, costs, quotas=(), required=()):
    """Return the least cost found and the bound. One root sends a unit to every chosen node."""
    count = len(graph)
    index = {node: number for number, node in enumerate(graph)}
    tails, heads = np.array([(index[a], index[b]) for a, b in graph.to_directed().edges]).T
    leaving, entering = (
        sparse.csr_array((np.ones(len(ends)), (ends, np.arange(len(ends)))), (count, len(ends)))
        for ends in (tails, heads)
    )
    eye = sparse.eye_array(count)
    inf = math.inf
    ones = np.ones((1, count))
    rows = [  # The columns are: chosen, is the root, supply, and the flow on each arc.
        ([-eye, None, eye, entering - leaving], 0, 0),
        ([-count * eye, None, None, entering], -inf, 0),
        ([None, -count * eye, eye, None], -inf, 0),
        ([-eye, eye, None, None], -inf, 0),
        ([None, ones, None, None], 1, 1),
        *(([cells.reshape(1, -1) * 1.0, None, None, None], least, inf) for cells, least in quotas),
    ]
    matrix = sparse.block_array([blocks for blocks, *_ in rows], format="csr")
    heights = [next(x for x in blocks if x is not None).shape[0] for blocks, *_ in rows]
    low, high = np.repeat([bounds for _, *bounds in rows], heights, axis=0).T.astype(float)
    lower = np.zeros(matrix.shape[1])
    upper = np.full(matrix.shape[1], float(count))
    upper[: 2 * count] = 1
    nodes = [index[node] for node in required]
    lower[nodes + [count + node for node in nodes[:1]]] = 1
    model = highspy.Highs()
    for option in {"output_flag": False, "time_limit": float(SECONDS), "mip_rel_gap": 0.0}.items():
        model.setOptionValue(*option)
    model.addVars(len(lower), lower, upper)
    model.changeColsCost(count, np.arange(count), np.ravel(costs).astype(float))
    model.changeColsIntegrality(2 * count, np.arange(2 * count), np.ones(2 * count, np.uint8))
    model.addRows(len(low), low, high, matrix.nnz, matrix.indptr, matrix.indices, matrix.data)
    model.run()
    return model.getInfo().objective_function_value, model.getInfo().mip_dual_bound


def compared(work, ours, baseline):
    """Each side gives (cost, bound), so neither's cost may be under the other's bound."""
    seconds, (cost, bound) = once(ours)
    their_seconds, (their_cost, their_bound) = once(baseline)
    same(max(bound, their_bound) <= min(cost, their_cost) + 1e-4, True)
    theirs = "none" if their_cost == math.inf else f"{abs(their_cost):,.6g}"
    detail = (
        f"{abs(cost):,.6g}, bound {abs(bound):,.6g}, in {seconds:.2g} s; "
        f"flow model {theirs}, bound {abs(their_bound):,.6g}, in {their_seconds:.2g} s"
    )
    gap = Row(work, detail, 100 * (cost - bound) / abs(bound), "% over its bound")
    return gap, cost, seconds


def reserve(work, habitat, costs, each, containing):
    groups = skerry.Groups(habitat, at_least=dict.fromkeys("ABC", each), containing=containing)

    def ours():
        best = groups.best(costs, minimize=True, time_limit=SECONDS)
        return best.weight, best.bound

    graph = nx.grid_2d_graph(*habitat.shape)
    quotas = [(habitat == x, each) for x in "ABC"]
    return compared(work, ours, lambda: flow_model(graph, costs, quotas, containing))


def published(side):
    names = f"habitat{side}.txt", f"cost{side}.csv"
    return (skerry.read(CASES / name).values for name in names)


@benchmark
def reserves():
    skerry.Groups(["ab"], engine="solver").best([[1, 2]])
    if CASES.exists():
        gap, cost, seconds = reserve("16² reserve", *published(16), 3, [(10, 8)])
        same((cost, gap.figure), (401, 0))
        yield gap._replace(figure=seconds, unit="s")
        gap, cost, _ = reserve("30² reserve", *published(30), 5, [(15, 15)])
        same(657 <= cost <= 682, True)
        yield gap
        yield reserve("100² reserve", *published(100), 5, [])[0]
    for seed, (each, containing) in enumerate([(5, [(20, 20)]), (8, []), (10, [(20, 20)])]):
        rng = np.random.default_rng(seed)
        habitat = rng.choice(list("ABC."), (40, 40), p=[0.05, 0.05, 0.05, 0.85])
        work = f"random 40² reserve, {each} of each" + ", one cell locked" * len(containing)
        yield reserve(work, habitat, rng.integers(1, 100, (40, 40)), each, containing)[0]


@benchmark
def heaviest_subgraph():
    if CASES.exists():
        case = json.loads((CASES / "mice3.json").read_text())
        graph = nx.empty_graph(len(case["weights"]))
        weights = np.array(case["weights"])
        graph.add_edges_from(case["edges"])

        def ours():
            best = skerry.Groups(graph).best(dict(enumerate(weights)), time_limit=SECONDS)
            return -best.weight, -best.bound

        gap, cost, _ = compared(
            "`mice3`, heaviest subgraph", ours, lambda: flow_model(graph, -weights)
        )
        same((round(-cost, 3), gap.figure), (508.261, 0))
        yield gap


def scattered(side, count):
    """Return a map of one-cell islands."""
    land = np.zeros((side, side), bool)
    land[::2, ::2].flat[np.random.default_rng(0).choice(side**2 // 4, count, replace=False)] = True
    return land


@benchmark
def steiner():
    land = scattered(100, 10)
    costs = np.random.default_rng(0).integers(1, 100, (100, 100))
    seconds, tree = once(lambda: skerry.steiner_tree(land, costs))
    graph = nx.grid_2d_graph(100, 100)
    islands = list(map(tuple, np.argwhere(land).tolist()))
    found, bound = flow_model(graph, costs * ~land, required=islands)
    same((tree.proven, bound <= tree.total <= found), (True, True))
    theirs = "none" if found == math.inf else f"{found:,.0f}"
    detail = f"{tree.total:,}, proven; flow model {theirs}, bound {bound:,.0f}, in {SECONDS} s"
    yield Row("Steiner tree, 10 islands on 100², random costs", detail, seconds, "s")
    land = scattered(300, 180)
    work = "Steiner tree, 180 islands on 300²"
    seconds, tree = once(lambda: skerry.steiner_tree(land))
    bridges = skerry.connect(land, "least-cost", moves=4).total
    yield Row(work, f"{tree.total:,} cells", seconds, "s")
    saving = 100 * (1 - tree.total / bridges)
    gap = 100 * (tree.total / tree.bound - 1)
    yield Row("the same", f"`connect` {bridges:,.0f}", saving, "% below `connect`")
    yield Row("the same", f"bound {tree.bound:,}", gap, "% over its bound")
