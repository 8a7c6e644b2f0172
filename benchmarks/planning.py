"""`design_reserve` on planners' own data, beside a plain model in HiGHS with the same time."""

import itertools
import warnings

import highspy
import numpy as np
from scipy import ndimage, sparse

import skerry
from benchmarks.harness import CASES, Row, benchmark, once, python, same, saved
from skerry.reserves.read.problem import ReserveOptions, reserve_problem

FOLDER = CASES / "reserves"
MARXAN = FOLDER / "marxan", None, None
SALT = FOLDER / "salt" / "salt_pu.tif", FOLDER / "salt" / "salt_features.tif", "17%"
WASHINGTON = *(FOLDER / "washington" / f"wa_{x}.tif" for x in ("pu", "features")), "20%"


def plain_model(units, features, targets, seconds, **options):
    """Return the objective and the bound of the usual integer program, with any pieces."""
    _, problem = reserve_problem(units, ReserveOptions(features, targets, **options))
    count = len(problem.costs)
    starts, kinds, amounts = problem.holdings
    matrix = sparse.csr_array((amounts / np.abs(problem.needs[kinds]), kinds, starts)).T
    costs = problem.lone_costs
    least = np.sign(problem.needs)
    if problem.penalty:
        a, b, *_ = problem.boundaries
        units = sparse.eye_array(count, format="csr")
        sides = -sparse.eye_array(len(a))
        matrix = sparse.block_array([[matrix, None], [units[a], sides], [units[b], sides]])
        costs = np.append(costs, -2 * problem.side_costs)
        least = np.append(least, np.zeros(2 * len(a)))
    if problem.budget is not None:
        shortfalls = sparse.eye_array(matrix.shape[0], len(problem.open_features))
        matrix = sparse.hstack([matrix, shortfalls])
        costs = np.append(costs, np.ones(len(problem.open_features)))
    matrix = matrix.tocsr()
    lower = np.zeros(len(costs))
    upper = np.ones(len(costs))
    lower[:count] = problem.locked_in
    upper[:count] = problem.allowed
    model = highspy.Highs()
    for option in {"output_flag": False, "time_limit": float(seconds), "mip_rel_gap": 0.0}.items():
        model.setOptionValue(*option)
    model.addVars(len(costs), lower, upper)
    model.changeColsCost(len(costs), np.arange(len(costs)), costs)
    model.changeColsIntegrality(count, np.arange(count), np.ones(count, np.uint8))
    most = np.full(len(least), np.inf)
    model.addRows(len(least), least, most, matrix.nnz, matrix.indptr, matrix.indices, matrix.data)
    model.run()
    return model.getInfo().objective_function_value, model.getInfo().mip_dual_bound


def reserve_row(work, case, seconds, **options):
    spent, reserve = once(lambda: skerry.design_reserve(*case, time_limit=seconds, **options))
    detail = f"{reserve.objective:,.6g}, bound {reserve.bound:,.6g}, in {spent:.2g} s"
    if "pieces" not in options:
        objective, bound = plain_model(*case, seconds, **options)
        same(max(bound, reserve.bound) <= min(objective, reserve.objective) * (1 + 1e-6), True)
        detail += f"; HiGHS {objective:,.6g}, bound {bound:,.6g}"
    return Row(work, detail, 100 * (reserve.objective / reserve.bound - 1), "% over its bound")


@benchmark
def planning():
    skerry.design_reserve([[1, 5, 2, 3]], {"owl": [[3, 0, 3, 1]]}, 5, pieces=1)
    if not CASES.exists():
        return
    with warnings.catch_warnings(action="ignore"):  # Of Marxan's penalty factors.
        yield reserve_row("Marxan's Tasmania example", MARXAN, 60)
        yield reserve_row("the same in one piece", MARXAN, 60, pieces=1)
        yield reserve_row("the same in at most 3", MARXAN, 60, pieces=3)
    yield reserve_row("Salt Spring", SALT, 5)
    yield reserve_row("the same in one piece", SALT, 10, pieces=1)
    yield reserve_row(
        "with a boundary penalty of 0.005", SALT, 60, pieces=1, boundary_penalty=0.005
    )


@benchmark
def washington():
    if not CASES.exists():
        return
    locks = {x: FOLDER / "washington" / f"wa_{x}.tif" for x in ("locked_in", "locked_out")}
    compact = {"boundary_penalty": 0.003, "edge_factor": 0.5, **locks}
    yield reserve_row("Washington", WASHINGTON, 60)
    yield reserve_row("the same in one piece", WASHINGTON, 60, pieces=1)
    yield reserve_row("the least shortfall for a budget of 5%", WASHINGTON, 60, budget="5%")
    yield reserve_row("that with locks and a penalty", WASHINGTON, 60, budget="5%", **compact)


@benchmark
def alternatives():
    if not CASES.exists():
        return
    with warnings.catch_warnings(action="ignore"):
        best = skerry.design_reserve(*MARXAN, time_limit=10)
    spent, found = once(lambda: best.alternatives(100, gap=0.05))
    same(max(each.objective for each in found.reserves) <= 1.05 * best.objective, True)
    pairs = itertools.combinations((set(each.units) for each in found.reserves), 2)
    unlike = np.mean([len(first ^ second) / len(first | second) for first, second in pairs])
    detail = f"{len(found.reserves)} found in {spent:.2g} s"
    yield Row(
        "100 alternatives within 5% for Tasmania", detail, 100 * unlike, "% of two's units differ"
    )


@benchmark
def million_cells():
    fields = ndimage.gaussian_filter(np.random.default_rng(0).random((11, 1000, 1000)), (0, 20, 20))
    fields = (fields - fields.mean()) / fields.std()
    paths = saved("costs", np.exp(fields[0])), saved("species", np.maximum(fields[1:], 0))
    code = (
        "import sys, numpy, skerry\n"
        "found = skerry.design_reserve(*map(numpy.load, sys.argv[1:]), '20%', gap='0.1%')\n"
        "print([found.objective, found.bound])"
    )
    process = python("-c", code, *paths)
    detail = "{:,.7g}, bound {:,.7g}, in {:.0f} s".format(*process.json, process.seconds)
    yield Row("1,000,000 cells and 10 features, to within 0.1%", detail, process.megabytes, "MB")


@benchmark
def large_reserve():
    rng = np.random.default_rng(0)
    fields = ndimage.gaussian_filter(rng.random((51, 250, 400)), (0, 8, 8))
    fields = (fields - fields.mean()) / fields.std()
    paths = saved("costs", np.exp(fields[0])), saved("species", np.maximum(fields[1:], 0))
    code = (
        "import sys, numpy, skerry\n"
        "skerry.design_reserve(*map(numpy.load, sys.argv[1:]), '17%', pieces=1).write_json()"
    )
    process = python("-c", code, *paths)
    facts = process.json
    detail = f"{facts['objective']:,.6g}, bound {facts['bound']:,.6g}, in {process.seconds:.0f} s"
    yield Row("100,000 units and 50 features, in one piece", detail, process.megabytes, "MB")
