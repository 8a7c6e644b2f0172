"""`design_reserve` and `skerry reserve`."""

import itertools
import math

import geopandas
import networkx as nx
import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine
from scipy import ndimage, optimize

import skerry
from skerry.reserves.engine import search
from skerry.reserves.engine.annealing import anneal
from skerry.reserves.engine.integer_program import IntegerProgram, Scope
from skerry.reserves.engine.paths import complete_reserve
from skerry.reserves.read.problem import ReserveOptions, reserve_problem
from skerry.steiner.effort import SECOND, Effort

PLACE = {"crs": "EPSG:32610", "transform": Affine(100, 0, 500_000, 0, -100, 5_000_000)}


def outline(mask):
    padded = np.pad(mask, 1)
    return np.diff(padded, axis=0).sum() + np.diff(padded, axis=1).sum()


def plain_least(costs, features, targets, pieces, penalty, locked_in, locked_out):
    masks = np.array(list(itertools.product([False, True], repeat=costs.size))).reshape(
        -1, *costs.shape
    )
    is_valid = masks[:, locked_in].all(axis=1) & ~masks[:, locked_out | np.isnan(costs)].any(axis=1)
    is_valid &= (np.einsum("mrc,frc->mf", masks, features) >= targets).all(axis=1)
    valid = [x for x in masks[is_valid] if ndimage.label(x)[1] <= (pieces or math.inf)]
    return min((costs[x].sum() + penalty * outline(x) for x in valid), default=None)


@pytest.mark.slow
@pytest.mark.parametrize("has_locks", [False, True])
@pytest.mark.parametrize("penalty", [0, 1.5])
@pytest.mark.parametrize("pieces", [None, 1, 2])
def test_reserves_match_exhaustive_search(pieces, penalty, has_locks):
    rng = np.random.default_rng([pieces or 0, int(penalty), has_locks])
    for case in range(12):
        costs = rng.integers(0, 9, (2, 6)) + (rng.random((2, 6)) if case % 3 == 0 else 0.0)
        costs[rng.random(costs.shape) < 0.15] = np.nan
        features = rng.integers(0, 4, (3, 2, 6)) * (rng.random((3, 2, 6)) < 0.4)
        targets = np.ceil(features.sum(axis=(1, 2)) * rng.uniform(0, 0.7, 3))
        draws = np.where(np.isnan(costs) | (not has_locks), 0.5, rng.random(costs.shape))
        locks = {"locked_in": draws < 0.15, "locked_out": draws > 0.88}
        least = plain_least(costs, features, targets, pieces, penalty, **locks)
        arguments = costs, features, {f"feature {n}": x for n, x in enumerate(targets, 1)}
        options = {"pieces": pieces, "boundary_penalty": penalty, **locks}
        if least is None:
            with pytest.raises(skerry.InputError, match="no reserve exists"):
                skerry.design_reserve(*arguments, **options)
            continue
        reserve = skerry.design_reserve(*arguments, **options)
        assert (reserve.objective, reserve.proven) == (pytest.approx(least), True)
        mask = np.zeros(costs.shape, bool)
        for cell in reserve.units:
            mask[cell] = True
        assert (reserve.boundary, reserve.piece_count) == (outline(mask), ndimage.label(mask)[1])
        assert reserve.targets["held"].tolist() == features[:, mask].sum(axis=1).tolist()


@pytest.mark.slow
@pytest.mark.parametrize("pieces", [None, 1, 2])
def test_bounds_hold_without_the_integer_program(pieces, monkeypatch):
    monkeypatch.setattr(search, "MOST_SIDES_FOR_SIMPLEX", 0)
    monkeypatch.setattr(search, "_SLICES_OF_GRADIENTS", 1)
    monkeypatch.setattr(search, "count", lambda: range(4))
    rng = np.random.default_rng(pieces or 0)
    nothing = np.zeros((2, 6), bool)
    for _ in range(6):
        costs = rng.uniform(1, 9, (2, 6))
        features = rng.integers(0, 4, (2, 2, 6))
        reserve = skerry.design_reserve(costs, features, 6, pieces=pieces, boundary_penalty=1)
        least = plain_least(costs, features, 6, pieces, 1, nothing, nothing)
        relaxed = optimize.linprog(costs.ravel(), -features.reshape(2, -1), [-6, -6], bounds=(0, 1))
        assert relaxed.fun <= reserve.bound <= least + 1e-9 <= reserve.objective + 2e-9


def test_targets_are_checked_exactly():
    assert skerry.design_reserve([[1, 1, 9]], {"a": [[0.1, 0.7, 5]]}, {"a": 0.8}).cost == 2
    assert skerry.design_reserve([[1, 1]], {"a": [[1e20, 1 / 3]]}, "100%", time_limit=0.5).cost == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"targets": 7}, "the target of 'owl' is 7, but all units hold 6"),
        ({"locked_out": [(0, 0)]}, "'owl' is 6, but the units that are not locked out hold 3"),
        ({"locked_out": [(0, 1)], "pieces": 1}, "make 2 regions"),
        ({"locked_out": (0, 1), "locked_in": [(0, 0), (0, 2)], "pieces": 1}, "cut off.*\\(0, 2\\)"),
        ({"locked_in": [(0, 1)], "locked_out": [(0, 1)]}, "both in and out"),
        ({"locked_in": [(5, 5)]}, "outside the 1 x 3 map"),
        ({"targets": {"elk": 1}}, "targets has 'elk'"),
        ({"targets": "much"}, "a target is a share"),
    ],
)
def test_the_cause_is_named(options, message):
    with pytest.raises(skerry.InputError, match=message):
        skerry.design_reserve([[1, 5, 2]], {"owl": [[3, 0, 3]]}, **{"targets": 6} | options)


def test_targets_that_lie_in_several_regions():
    costs = np.tile([1, 1, np.nan], (2, 4))
    features = np.zeros((3, 2, 12))
    features[0, :, :2] = features[1, 0, 6] = features[2, 0, 9] = 1
    with pytest.raises(skerry.InputError, match="at least 3 pieces"):
        skerry.design_reserve(costs, features, "50%", pieces=2)
    assert skerry.design_reserve(costs, features, "50%", pieces=3).cost == 4


def write_bands(path, bands, names=()):
    count, height, width = np.shape(bands)
    with rasterio.open(
        path, "w", "GTiff", width, height, count, dtype="float32", nodata=-1, **PLACE
    ) as file:
        file.write(np.array(bands, "float32"))
        for band, name in enumerate(names, 1):
            file.set_band_description(band, name)


def test_rasters_to_every_format(run, tmp_path):
    write_bands(tmp_path / "cost.tif", [[[1, 2, 3], [-1, 9, 9]]])
    write_bands(
        tmp_path / "species.tif", [[[4, 0, 0], [7, 1, -1]], [[0, 0, 2], [0, 0, 1]]], ["owl", "elk"]
    )
    (tmp_path / "targets.csv").write_text("feature,target\nowl,80%\nelk,2\n")
    outputs = [f"-oreserve.{suffix}" for suffix in ("tif", "gpkg", "svg")]
    done = run(
        "reserve", "cost.tif", "species.tif", "--targets", "targets.csv", "--pieces", 1, *outputs
    )
    assert done.out.endswith("3 units in 1 piece, cost 6, boundary 800\noptimal\n")
    with rasterio.open(tmp_path / "reserve.tif") as file:
        assert (file.read(1).tolist(), file.transform) == (
            [[1, 1, 1], [255, 0, 0]],
            PLACE["transform"],
        )
    layer = geopandas.read_file(tmp_path / "reserve.gpkg")
    assert layer[["cost", "owl", "elk"]].sum().tolist() == [6, 4, 2]
    assert layer.total_bounds.tolist() == [500_000, 4_999_900, 500_300, 5_000_000]
    assert "50 m" in (tmp_path / "reserve.svg").read_text()


def test_polygons_with_a_raster_summed_over_them(run, tmp_path):
    write_bands(tmp_path / "owl.tif", [[[1, 1, 0, 0, 3, 3]]])
    shapes = [shapely.box(x, 4_999_900, x + 200, 5_000_000) for x in (500_000, 500_200, 500_400)]
    fields = {"PUID": [7, 8, 9], "price": [1, 1, 5], "park": [0, 1, 0], "bog": [1.5, 0, 0]}
    geopandas.GeoDataFrame(fields, geometry=shapes, crs=PLACE["crs"]).to_file(
        tmp_path / "units.gpkg"
    )
    command = ("reserve", "units.gpkg", "owl.tif", "bog", "--cost", "price", "--json")
    facts = run(
        *command, "--targets", "owl=2", "--locked-in", "park", "-o", "a.gpkg", "-o", "a.png"
    ).json
    assert (facts["units"], facts["boundary"]) == ([7, 8], 1000)
    assert geopandas.read_file(tmp_path / "a.gpkg")["owl"].tolist() == [2, 0]
    assert run(*command, "--targets", "owl=2", "--locked-out", "7").json["units"] == [9]


def test_a_graph():
    graph = nx.path_graph("abc")
    nx.set_node_attributes(graph, {"a": {"owl": 1}, "b": {"owl": 0}, "c": {"owl": 1}})
    nx.set_node_attributes(graph, 2, "cost")
    assert skerry.design_reserve(graph, "owl", 2).units == ("a", "c")
    assert skerry.design_reserve(graph, "owl", 2, pieces=1).cost == 6


def test_best_names_the_cause_and_spares_the_terminal(run, tmp_path):
    groups = skerry.Groups(["AxB"], exclude="x", containing=[(0, 0), (0, 2)])
    assert "the cell (0, 2) must be in the group, but is cut off" in groups.obstacle()
    assert "at least 2 of 'A'" in skerry.Groups(["AxA"], exclude="x", at_least={"A": 2}).obstacle()
    assert skerry.Groups(["AxA"], at_least={"A": 2}).obstacle() is None
    np.save(tmp_path / "map.npy", np.random.default_rng(0).random((60, 60)))
    command = ("best", "map.npy", "--weights", "map.npy")
    assert run(*command).out.startswith("3,600 cells, too many to draw")
    assert run(*command, "--no-map").out.startswith("weight ")


def test_salt_spring(shared_folder):
    salt = shared_folder / "reserves" / "salt"
    files = salt / "salt_pu.tif", salt / "salt_features.tif"
    reserve = skerry.design_reserve(*files, "17%", pieces=1, gap=0.002, time_limit=None)
    assert 369.7 < reserve.bound <= 370.7
    assert 370.4 <= reserve.cost < 371.3


@pytest.mark.slow
def test_a_start_never_passes_for_a_bound(examples):
    """HiGHS reports a bound of its own while it completes a start that lacks some columns."""
    options = ReserveOptions(examples / "species.tif", "17%", None, 1, 2, *[None] * 4)
    _, problem = reserve_problem(examples / "price.csv", options)
    program = IntegerProgram(
        problem, Scope(problem.locked_in, problem.allowed, with_pieces=True), 2
    )
    bounds = [0]
    program._solver.cbMipInterrupt.subscribe(lambda _: bounds.append(program.bound))
    program.start(complete_reserve(problem, problem.locked_in, problem.costs, Effort()))
    program.wait(Effort())
    assert max(bounds) <= 2387  # A reserve with this objective exists.


def parcels(**fields):
    shapes = [shapely.box(x, 0, x + 1, 1) for x in range(4)]
    return geopandas.GeoDataFrame(fields, geometry=shapes, crs=PLACE["crs"])


def test_missing_costs_amounts_and_locks(tmp_path):
    units = parcels(cost=[None, 2, 3, 4], owl=[9, None, 5, 5], park=[None, None, None, 1])
    reserve = skerry.design_reserve(units, "owl", 9, locked_in="park")
    assert (reserve.units, reserve.cost) == ((2, 3), 7)
    reserve.save(tmp_path / "units.csv")
    assert (tmp_path / "units.csv").read_text().splitlines()[1] == "0,,0,0"
    with pytest.raises(skerry.InputError, match="unit 0 is locked in, but has no cost"):
        skerry.design_reserve(units, "owl", 9, locked_in=[0])
    with pytest.raises(skerry.InputError, match=r"locked-in cell with no cost, such as \(0, 1\)"):
        skerry.design_reserve([[1, np.nan]], {"owl": [[1, 1]]}, 1, locked_in=np.ones((1, 2)))


def test_a_cost_or_an_amount_is_never_the_id():
    units = parcels(price=[4, 1, 3, 2], owl=[5, 6, 0, 1], area=[8, 7, 6, 5], id=[1, 2, 3, 4])
    assert skerry.design_reserve(units, "owl", 5, cost="price", locked_in=[4]).units == (2, 4)
    unnamed = units.drop(columns=["area", "id"])
    assert skerry.design_reserve(unnamed, "owl", 5, cost="price").units == (1,)


def test_a_target_under_1_could_be_a_share():
    with pytest.raises(skerry.InputError, match="share write '30%'.* write '5%'"):
        skerry.design_reserve([[1, 5, 2]], {"owl": [[3, 0, 3]]}, 0.3)


def test_a_graphs_side_lengths_are_found_or_asked_for():
    graph = nx.path_graph(2)
    nx.set_node_attributes(graph, {0: {"owl": 1, "cost": 1}, 1: {"cost": 9}})
    graph.edges[0, 1]["km"] = 3
    with pytest.raises(skerry.InputError, match="edges have 'km'"):
        skerry.design_reserve(graph, "owl", 1, boundary_penalty=1)
    graph.edges[0, 1]["shared_length"] = 5
    assert skerry.design_reserve(graph, "owl", 1, boundary_penalty=1).objective == 6


def test_a_fourth_band_of_bytes_is_a_feature(tmp_path):
    with rasterio.open(tmp_path / "a.tif", "w", "GTiff", 4, 1, 4, dtype="uint8", **PLACE) as file:
        file.write(np.eye(4, dtype="uint8")[:, None])
    reserve = skerry.design_reserve(np.ones((1, 4)), tmp_path / "a.tif", "100%")
    assert (reserve.cost, reserve.targets["total"].tolist()) == (4, [1, 1, 1, 1])


def random_problem(seed, shape):
    rng = np.random.default_rng(seed)
    costs = rng.integers(1, 99, shape)
    features = rng.integers(0, 9, (3, *shape))
    options = ReserveOptions(features, "40%", *[None] * 7)
    least = skerry.design_reserve(costs, features, "40%")
    assert least.proven
    return reserve_problem(costs, options)[1], least.cost


def test_a_program_on_some_units_bounds_no_reserve_outside_them(monkeypatch):
    misleading = 0
    for seed in range(30):
        problem, least = random_problem(seed, (4, 5))
        with monkeypatch.context() as patch:
            patch.setattr(search, "_MOST_ENTRIES", 16)
            patch.setattr(search, "_USEFUL_REACH", 0)
            patch.setattr(search, "settle_rare_features", lambda *_: None)
            patch.setattr(search._Search, "_offer_trimmed", lambda *_: None)
            run = search._Search(problem, 0, 0, Effort())
            run._offer(problem.allowed)
            run._relax()
            run._tend_program()
        run._program.wait(Effort())
        run._collect()
        misleading += run._program.bound > least
        assert run.bound <= least
    assert misleading > 0


def test_annealing_cheapens_a_poor_reserve():
    problem, least = random_problem(0, (10, 10))
    run = search._Search(problem, 0, 0, Effort())
    run._relax()
    found = anneal(problem, problem.allowed, run.prices.features, 0.1, SECOND / 20, 0, Effort())
    assert problem.is_reserve(found.best)
    assert problem.objective(found.best) < 1.03 * least


def test_one_worker_reaches_the_same_proof(examples):
    files = examples / "price.csv", examples / "species.tif"
    reserve = skerry.design_reserve(*files, "17%", workers=1, seed=5)
    assert (reserve.cost, reserve.proven) == (1190, True)


def test_a_search_with_no_time_limit_gives_up_when_the_gap_stays(examples, monkeypatch):
    monkeypatch.setattr("skerry.steiner.effort._FIRST_REVIEW", SECOND / 20)
    monkeypatch.setattr(search._Search, "_tend_program", lambda _: None)
    files = examples / "price.csv", examples / "species.tif"
    with pytest.raises(skerry.TooLargeError, match="no proof of an optimum is near"):
        skerry.design_reserve(*files, "17%", boundary_penalty=2, pieces=1, time_limit=None)
    with pytest.raises(skerry.TooLargeError, match="over the limit of 100 kB"):
        skerry.design_reserve(*files, "17%", memory="100kB")


def test_the_search_keeps_what_annealing_finds():
    problem, least = random_problem(0, (10, 10))
    run = search._Search(problem, 0, 0, Effort())
    run._offer(problem.allowed)
    run._relax()
    run._anneal(problem.allowed, SECOND / 20)
    assert problem.objective(run.best) < 1.03 * least


def test_a_bound_counts_a_settled_units_cost_once(monkeypatch):
    monkeypatch.setattr(search._Search, "_take_turns", lambda _: None)
    features = {"owl": [[1, 0, 0, 0]], "elk": [[0, 2, 2, 2]]}
    reserve = skerry.design_reserve([[9999999999, 4, 6, 8]], features, {"owl": 1, "elk": 3})
    assert 9999999999 + 7 <= reserve.bound <= 9999999999 + 10 <= reserve.cost


@pytest.mark.parametrize(("gap", "is_done"), [(0.11, True), (0.09, False)])
def test_it_stops_only_within_the_gap(gap, is_done):
    run = search._Search(random_problem(0, (2, 3))[0], 50, gap, Effort())
    run._cutoff.lower_to(60, 60)
    run._bound = 50
    assert run._is_done == is_done


def test_the_values_of_two_pieces_in_every_file(tmp_path):
    costs = skerry.Grid(np.array([[1.0, 5, 2]]), PLACE["transform"], PLACE["crs"])
    reserve = skerry.design_reserve(costs, {"owl": [[0.25, 0, 1.5]]}, "100%")
    for suffix in ("csv", "npy", "gpkg"):
        reserve.save(tmp_path / f"a.{suffix}")
    assert np.load(tmp_path / "a.npy").tolist() == [[1, 0, 1]]
    assert geopandas.read_file(tmp_path / "a.gpkg")["owl"].tolist() == [0.25, 1.5]
    lines = (tmp_path / "a.csv").read_text().splitlines()
    assert lines[::3] == ["row,col,x,y,cost,selected,piece", "0,2,500250.0,4999950.0,2.0,1,2"]


@pytest.mark.parametrize(("cost", "entries"), [(3, ["reserve"]), (np.nan, ["reserve", "no unit"])])
def test_the_legend_names_only_what_the_picture_shows(cost, entries):
    reserve = skerry.design_reserve(np.array([[1, 2, cost]]), {"owl": np.array([[1, 1, 0]])}, 1)
    assert [text.get_text() for text in reserve.plot().get_legend().texts] == entries
