"""Restoration, scenarios, several distances and ProtConn, against plain versions."""

import csv
import itertools
from pathlib import Path

import geopandas
import networkx as nx
import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine

import skerry

PLACE = Affine(10, 0, 500_000, 0, -10, 100_000)
CRS = "EPSG:32631"


def plain_numerator(name, weights, links, present, distance):
    graph = nx.empty_graph(present)
    for a, b, length in links:
        if a in present and b in present and (name == "PC" or length <= distance):
            graph.add_edge(a, b, weight=length if name == "PC" else 1)
    return sum(
        weights[a] * weights[b] * (0.5 ** (far / distance) if name == "PC" else 1 / (1 + far))
        for a, found in nx.all_pairs_dijkstra_path_length(graph)
        for b, far in found.items()
    )


def test_restoration_among_many_patches():
    rng = np.random.default_rng(1)
    weights = dict(enumerate(rng.uniform(1, 9, 150), 1))
    links = [(a, a + step, rng.uniform(0, 2)) for step in (1, 3) for a in range(1, 151 - step)]
    waiting = list(range(10, 150, 9)) + list(range(11, 150, 36))
    table = skerry.PatchGraph(weights, links, candidates=waiting).restoration("PC", 9)
    first = plain_numerator("PC", weights, links, set(weights) - set(waiting), 9)
    last = plain_numerator("PC", weights, links, set(weights), 9)
    assert table.cumulative.max() == pytest.approx(100 * (last / first - 1))


@pytest.mark.parametrize("name", ["PC", "IIC"])
def test_restoration_matches_adding_each_and_searching_again(name, both_ways):
    rng = np.random.default_rng(0)
    for _ in range(3 * both_ways):
        weights = dict(enumerate(rng.uniform(0, 9, 12) * (rng.random(12) < 0.9), 1))
        links = [
            (a, b, rng.integers(0, 9))
            for a, b in itertools.combinations(weights, 2)
            if rng.random() < 0.25
        ]
        waiting = sorted(rng.choice(list(weights), 5, replace=False).tolist())
        graph = skerry.PatchGraph(weights, links, candidates=waiting)
        table = graph.restoration(name, 5, count=4)
        present = set(weights) - set(waiting)
        first = plain_numerator(name, weights, links, present, 5)
        assert graph.index(name, 5).numerator == pytest.approx(first)
        assert (len(graph.importance(name, 5)), table.patch.tolist()) == (7, waiting)
        for rank in range(1, 5):
            gains = {
                x: 100 * (plain_numerator(name, weights, links, present | {x}, 5) / first - 1)
                for x in waiting
                if x not in present
            }
            if rank == 1:
                assert table.gain == pytest.approx(list(gains.values()), abs=1e-9)
            (chosen,) = table[table["rank"] == rank]
            assert chosen.cumulative == pytest.approx(max(gains.values()), abs=1e-9)
            assert chosen.cumulative == pytest.approx(gains[chosen.patch], abs=1e-9)
            present.add(chosen.patch)
        assert table[table["rank"] == 0].cumulative.tolist() == [0]


@pytest.mark.parametrize("route", ["euclidean", "least-cost"])
def test_a_sites_gain_is_that_of_the_map_with_it(route):
    rng = np.random.default_rng(1)
    ids = np.zeros((15, 15), int)
    ids[::2, ::2] = rng.permutation(64).reshape(8, 8)
    ids[ids > 12] = 0
    options = {"route": route, "max_length": 9, "ids": True}
    if route == "least-cost":
        options["cost"] = rng.uniform(0.5, 2, ids.shape)
    sites = np.where(ids > 8, ids, 0)
    graph = skerry.link_patches(ids - sites, candidates=sites, **options)
    first = graph.index("PC", 4).numerator
    assert first == skerry.link_patches(ids - sites, **options).index("PC", 4).numerator
    table = graph.restoration("PC", 4)
    for site, gain, *_ in table.tolist():
        restored = skerry.link_patches(ids * ((ids <= 8) | (ids == site)), **options)
        assert gain == pytest.approx(100 * (restored.index("PC", 4).numerator / first - 1))
    whole = skerry.link_patches(ids, **options).index("PC", 4).numerator
    assert table.cumulative.max() == pytest.approx(100 * (whole / first - 1))


def test_conefors_third_column_is_read_and_written(run):
    Path("n.txt").write_text("1\t3\t1\n7\t1\t0\n9\t4\t1\n")
    Path("d.txt").write_text("1\t7\t0\n7\t9\t0\n1\t9\t1000\n")
    files = "--restoration", "a.csv", "--restoration", "a.png"
    found = run("patches", "n.txt", "d.txt", "--distance", 1000, "--json", *files).json
    assert found["numerator"] == 37
    assert found["candidates"] == [
        {
            "patch": 7,
            "weight": 1,
            "gain": pytest.approx(2700 / 37),
            "rank": 1,
            "cumulative": pytest.approx(2700 / 37),
        }
    ]
    skerry.PatchGraph("n.txt", "d.txt").save_conefor("b")
    assert Path("b_nodes.txt").read_text() == "1\t3.0\t1\n9\t4.0\t1\n7\t1.0\t0\n"
    again = skerry.PatchGraph("b_nodes.txt", "b_distances.txt").restoration("PC", 1000)
    assert again.gain == pytest.approx([2700 / 37])
    Path("n.txt").write_text("1\t3\t1\n7\t1\t5\n")
    assert "line 2 must hold" in run("patches", "n.txt", "d.txt").err


def shapes(path, *geometries, crs=CRS, **fields):
    """Write shapes that are given in cells."""
    placed = [shapely.affinity.affine_transform(x, PLACE.to_shapely()) for x in geometries]
    geopandas.GeoDataFrame(fields, geometry=placed, crs=CRS).to_crs(crs).to_file(path)
    return Path(path)


def write_cover(path, values, place=PLACE):
    profile = {"height": len(values), "width": values.shape[1], "count": 1, "dtype": "uint8"}
    with rasterio.open(path, "w", transform=place, crs=CRS, **profile) as file:
        file.write(values, 1)


@pytest.fixture
def forest(run):
    """Two patches of 1 ha and 0.5 ha, 100 m apart."""
    values = np.zeros((20, 30), np.uint8)
    values[5:15, :10] = values[5:15, 20:25] = 1
    write_cover("forest.tif", values)
    return values


@pytest.mark.slow
def test_polygons_are_candidates(run, forest):
    shapes("sites.gpkg", shapely.box(27, 0, 29, 2), shapely.box(10, 9, 20, 10), crs="EPSG:4326")
    command = "patches", "forest.tif", "--distance", "0.1km", "--candidates", "sites.gpkg"
    printed = run(*command, "--restoration", "a.gpkg", "--restoration", "a.png").out
    gain = 100 * (160**2 / (100**2 + 50**2 + 100 * 50) - 1)
    assert f"1 2 0.1 ha {gain:.3f} {gain:.3f}" in " ".join(printed.split())
    written = geopandas.read_file("a.gpkg", layer="candidates")
    assert (written["rank"].tolist(), written.area.tolist()) == ([2, 1], pytest.approx([400, 1000]))
    shapes("sites.gpkg", shapely.box(27, 0, 29, 2), shapely.box(8, 9, 20, 10))
    assert run(*command, "--json").json["candidates"][1]["weight"] == pytest.approx(1000)


def test_a_grid_for_polygons_has_room_for_the_candidates(run):
    parks = shapes("parks.gpkg", shapely.box(0, 0, 10, 10), name=["park"])
    sites = shapes("sites.gpkg", shapely.box(20, 0, 30, 10), name=["field"])
    graph = skerry.link_patches(parks, resolution=10, ids="name", candidates=sites)
    assert graph.restoration("PC", 100).tolist() == [("field", 200, 1, 200)]


@pytest.mark.parametrize("width", [0, 0.1, 1.2])
def test_a_road_at_any_angle_leaves_no_leak(run, width):
    land = np.ones((21, 21), np.uint8)
    grid = skerry.Grid(land, PLACE, CRS)
    for number, angle in enumerate(np.radians([0, 10, 30, 45, 63.435, 90, 135, 170])):
        reach = 30 * np.array([np.cos(angle), np.sin(angle)])
        road = shapely.LineString([10 - reach, 10 + reach])
        path = shapes(f"{number}.geojson", road.buffer(width / 2) if width else road)
        assert skerry.find_islands(grid, barrier=path, adjacency=8).count == 2


def test_a_polygon_bars_just_its_own_cells(run, forest):
    path = shapes("town.gpkg", shapely.box(2, 2, 8, 8), shapely.box(12, 0, 13, 20))
    islands = skerry.find_islands("forest.tif", land=[0, 1], barrier=[path, "nodata"])
    assert islands.cell_counts.sum() == 600 - 36 - 20


def test_a_road_is_compared_with_the_map_before_it(run, forest):
    shapes("road.gpkg", shapely.LineString([(4.5, -1), (4.5, 21)]))
    command = "patches", "forest.tif", "--route", "least-cost", "--distance", 100
    files = [word for x in ("a.csv", "a.tif", "a.png", "a.gpkg") for word in ("-o", x)]
    found = run(*command, "--compare-barrier", "road.gpkg", "--json", *files).json
    before, after = 100**2 + 50**2 + 100 * 50, 40**2 + 2 * 50**2 + 50 * 50
    assert found["area_change"] == pytest.approx(-100 / 15)
    assert found["equivalent_area_change"] == pytest.approx(100 * ((after / before) ** 0.5 - 1))
    changes = [100 * ((40**2 + 50**2 + 1250) / 12500 - 1), -25]
    rows = list(csv.DictReader(Path("a.csv").read_text().splitlines()))
    assert [(x["pieces"], float(x["change"])) for x in rows] == [
        ("2", pytest.approx(changes[0])),
        ("1", -25),
    ]
    assert sum(float(x["loss"]) for x in rows) == pytest.approx(100 * (1 - after / before))
    assert skerry.read("a.tif").values[5, [0, 20]] == pytest.approx(changes)
    assert "The patches that lost most" in run(*command, "--compare-barrier", "road.gpkg").out


def test_other_cover_and_other_costs_are_compared(run, forest):
    write_cover("after.tif", forest * (np.arange(30) < 15))
    command = "patches", "forest.tif", "--route", "least-cost", "--distance", 100
    found = run(*command, "--compare", "after.tif", "--json").json
    assert [(x["weight_after"], x["change"]) for x in found["patches"]] == [
        (10_000, -20),
        (0, -100),
    ]
    Path("costs.csv").write_text("0,2\n1,1\n")
    found = run(*command, "--compare-cost-table", "costs.csv", "--json").json
    assert (found["area_change"], found["equivalent_area_after"]) == (
        0,
        pytest.approx(100 * 15_000**0.5),
    )
    for values, place, cause in (
        (forest[1:], PLACE, "their shapes are 20 x 30 and 19 x 30"),
        (forest, PLACE * Affine.translation(1, 0), "their origins are"),
        (forest, PLACE * Affine.scale(2), "their cells are 10 x 10 m and 20 x 20 m"),
    ):
        write_cover("after.tif", values, place)
        assert f"different grids: {cause}" in run(*command, "--compare", "after.tif").err


def test_polygons_of_another_extent_and_tables_are_compared(run):
    boxes = shapely.box(0, 0, 10, 10), shapely.box(20, 5, 30, 15)
    before, after = (
        skerry.link_patches(shapes(f"{n}.gpkg", *boxes[n:]), resolution=10) for n in (0, 1)
    )
    assert before.compare(after, "PC", 100).patches.pieces.tolist() == [0, 1]
    before, after = skerry.PatchGraph({"a": 1, "b": 3}, []), skerry.PatchGraph({"b": 6}, [])
    assert before.compare(after, "IIC", 1).patches.change.tolist() == [-100, 300]


def test_each_of_several_distances_has_its_columns(run, forest):
    for flags in (["--distance", "50,0.2km"], ["--distance", 50, "--distance", 200]):
        found = run("patches", "forest.tif", *flags, "--json").json
        for each, distance in zip(found["distances"], (50, 200), strict=True):
            alone = run("patches", "forest.tif", "--distance", distance, "--json").json
            assert each["numerator"] == alone["numerator"]
            assert found["patches"][0][f"PC_{distance}_total"] == alone["patches"][0]["PC_total"]
            assert (
                found["links"][0][f"PC_{distance}_importance"] == alone["links"][0]["PC_importance"]
            )
    assert "area (ha) 50 200" in " ".join(run("patches", "forest.tif", *flags).out.split())
    assert "1 link" in run("patches", "forest.tif", "--index", "IIC", "--distance", "50,0.2km").out
    assert "not 10,000" in run("patches", "forest.tif", "--distance", "10,000").err


def test_protconn_counts_the_region_and_steps_outside_it(run):
    parks = shapes(
        "parks.gpkg",
        shapely.box(0, 0, 10, 20),
        shapely.box(20, 12, 30, 20),
        shapely.box(40, 0, 50, 20),
    )
    state = shapes("state.gpkg", shapely.box(-50, -10, 50, 10))
    graph = skerry.link_patches(parks, resolution=10, region=state)
    assert sorted(graph.weights) == [0, 0, 0, 10_000, 10_000]
    found = graph.protconn(distance=100)
    assert (found.prot, found.protconn) == pytest.approx(
        (10, 100 * (2 * 100**2 * 1.25) ** 0.5 / 2000)
    )
    command = (
        "patches",
        "parks.gpkg",
        "--resolution",
        10,
        "--region",
        "state.gpkg",
        "--distance",
        "100,1km",
    )
    assert run(*command, "--json").json["protconn"][0] == found.to_dict()
    shapes("state.gpkg", shapely.box(100, 100, 110, 110))
    assert "state.gpkg: the region misses the map" in run(*command).err


def test_a_regions_area_on_the_sphere():
    parks = geopandas.GeoSeries([shapely.box(10, 50, 11, 51)], crs="EPSG:4326")
    state = geopandas.GeoSeries([shapely.box(10, 0, 11, 60)], crs="EPSG:4326")
    found = skerry.link_patches(parks, resolution="0.1deg", region=state).protconn("1km")
    south, north, top = np.sin(np.radians([50, 51, 60]))
    assert found.prot == pytest.approx(100 * (north - south) / top, rel=0.005)


def test_a_title_does_not_hide_conefors_third_column(tmp_path):
    (tmp_path / "nodes.txt").write_text("Our sites\t\t\n\t\t\n1\t10.5\t1\n2\t20\t1\n3\t5\t0\n")
    graph = skerry.PatchGraph(tmp_path / "nodes.txt", [(1, 2, 9), (2, 3, 4)])
    assert (graph.weights.tolist(), graph.candidate_count) == ([10.5, 20], 1)
