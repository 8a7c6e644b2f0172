"""Polygons, ids, areas and rasters on other grids coming in, and GeoPackages going out."""

import json

import geopandas as gpd
import numpy as np
import pandas as pd
import plain
import pytest
import rasterio
import shapely
from PIL import Image
from rasterio import Affine
from shapely import box

import skerry

UTM = Affine(10, 0, 500_000, 0, -10, 4_000_000)


def frame(*shapes, crs=32652, **fields):
    placed = [x and shapely.affinity.translate(x, 500_000, 3_999_900) for x in shapes]
    return gpd.GeoDataFrame(fields, geometry=placed, crs=crs)


RESERVES = frame(
    box(0, 0, 20, 20), box(20, 0, 40, 20), box(70, 0, 90, 20), box(0, 60, 10, 70),
    box(81, 81, 82, 82), name=["west", "mid", "east", "west", "tiny"], value=[1, 2, 4, 8, 16],
)  # fmt: skip


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "geojson", None])
def test_polygons_are_patches(tmp_path, suffix):
    source = tmp_path / f"a.{suffix}" if suffix else RESERVES
    if suffix:
        RESERVES.to_file(source)
    graph = skerry.link_patches(source, ids="name", resolution=10, weights="value")
    assert graph.islands.ids.tolist() == ["east", "mid", "tiny", "west"]
    assert graph.islands.areas.tolist() == [400, 400, 1, 500]
    assert graph.weights.tolist() == [4, 2, 16, 9]
    assert graph.links[["id_a", "id_b", "length"]].tolist()[:2] == [
        ("mid", "west", 0),
        ("east", "mid", 30),
    ]
    touching = skerry.link_patches(source, resolution=10, weights="value", min_area="0.02ha")
    assert (touching.islands.areas.tolist(), touching.weights.tolist()) == ([800, 400], [3, 4])
    assert skerry.find_islands(source, resolution=10, ids=True).count == 5


def test_no_polygon_is_lost():
    specks = [box(x, 1, x + 0.5, 1.5) for x in range(1, 5)]
    ring = shapely.difference(box(0, 0, 30, 30), box(0.5, 0.5, 6, 2))
    parts = shapely.MultiPolygon([box(60, 0, 80, 20), box(91, 1, 92, 2)])
    islands = skerry.find_islands(frame(*specks, ring, parts), resolution=10, ids=True)
    assert islands.cell_counts.tolist() == [1, 1, 1, 1, 5, 5]


def test_polygons_are_drawn_on_the_cost_rasters_grid():
    cost = skerry.Grid(np.full((10, 10), 2), UTM, "EPSG:32652")
    for source in (RESERVES, RESERVES.to_crs(4326)):
        plan = skerry.connect(source, "least-cost", cost=cost, ids="name")
        assert plan.islands.labels()[-1].tolist() == [4, 4, 2, 2, 0, 0, 0, 1, 1, 0]
        assert plan.bridges.length.tolist()[:2] == [0, 60]


def test_a_resolution_for_longitude_and_latitude_is_in_metres():
    plan = skerry.connect(RESERVES[1:3].to_crs(4326), "euclidean", resolution=0.5)
    assert plan.islands.cell_counts.tolist() == pytest.approx([1600, 1600], rel=0.05)


SQUARE = box(0, 0, 20, 20)
BOW_TIE = shapely.Polygon([(0, 0), (9, 9), (9, 0), (0, 9)])


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (frame(SQUARE, shapely.Polygon()), {}, "feature 2 has an empty"),
        (frame(None, SQUARE), {}, "feature 1 has an empty"),
        (frame(shapely.Point(1, 1)), {}, "feature 1 is a point.*point_area="),
        (
            frame(SQUARE, box(9, 9, 30, 30), k=[7, 9]),
            {"ids": "k"},
            "features 1 and 2 overlap.*7 and 9",
        ),
        (frame(SQUARE, crs=None), {"resolution": "10m"}, "no CRS"),
        (RESERVES, {"ids": "nom"}, "no field 'nom'; they have 'name', 'value'"),
        (RESERVES, {"weights": "worth"}, "no field 'worth'"),
        (frame(SQUARE, k=[None]), {"ids": "k"}, "feature 1 has no value in the field 'k'"),
        (frame(SQUARE, k=[-1]), {"weights": "k"}, "feature 1 has the weight -1"),
        (RESERVES, {"resolution": None, "route": "straight"}, "resolution="),
        (RESERVES, {"resolution": -1}, "positive number"),
        (RESERVES, {"land": 1}, "the map is polygons"),
        (RESERVES, {"route": "least-cost", "cost": {1: 1}}, "raster of costs"),
        (
            RESERVES,
            {
                "route": "least-cost",
                "resolution": None,
                "cost": skerry.Grid(np.ones((10, 5)), UTM, 32652),
            },
            "feature 3 reaches outside",
        ),
        ([[1]], {}, "resolution is for polygons"),
        ([[1]], {"resolution": None, "ids": "name"}, "ids=True"),
        ([[1]], {"resolution": None, "min_area": "5ha"}, "no CRS"),
        ([[1]], {"resolution": None, "min_area": "5 furlongs"}, "'5ha'"),
    ],
)
def test_bad_input_names_the_feature(source, options, message):
    with pytest.raises(skerry.InputError, match=message):
        skerry.link_patches(source, **{"resolution": 10} | options)


def test_layers_and_commands_that_need_a_grid(run):
    RESERVES.to_file("a.gpkg", layer="old"), RESERVES[:1].to_file("a.gpkg", layer="new")
    assert "'old', 'new'; --layer" in run("islands", "a.gpkg", "--resolution", 10).err
    assert run("islands", "a.gpkg", "--resolution", 10, "--layer", "new").out.startswith("1 island")
    assert skerry.find_islands("a.gpkg", resolution=10, layer="old").count == 4
    with pytest.raises(skerry.InputError, match="holds shapes, but this needs a grid"):
        skerry.read("a.gpkg")


def test_every_file_carries_the_ids(run, tmp_path):
    plain.write_raster(
        tmp_path / "ids.tif", np.array([[7, 9, -1, 7, 0, 40]], "i2"), UTM, 32652, nodata=-1
    )
    files = [part for name in ("a.csv", "a.tif", "a.geojson", "a.gpkg") for part in ("-o", name)]
    printed = run(
        "connect", "ids.tif", "--ids", "--route", "euclidean", "--conefor", "a", "--json", *files
    )
    expected = [(7, 9), (7, 40)]
    with open("a.geojson") as file:
        features = [each["properties"] for each in json.load(file)["features"]]
    for table in (
        printed.json["bridges"],
        features,
        pd.read_csv("a.csv"),
        gpd.read_file("a.gpkg", layer="links"),
    ):
        assert pd.DataFrame(table)[["id_a", "id_b"]].to_records(index=False).tolist() == expected
    assert gpd.read_file("a.gpkg", layer="patches").id.tolist() == [7, 9, 40]
    assert skerry.read("a.tif").values.tolist() == [[7, 9, 0, 7, 0, 40]]
    assert np.loadtxt("a_nodes.txt").tolist() == [[7, 200], [9, 100], [40, 100]]
    assert np.loadtxt("a_distances.txt").tolist() == [[7, 9, 0], [7, 40, 10], [9, 40, 30]]
    assert run("islands", "ids.tif", "--ids", "--min-cells", 2, "--json").json["islands"] == [
        {"id": 7, "island": 1, "cell_count": 2, "area": 200}
    ]


@pytest.mark.parametrize("area", [200, "200", "0.02ha", "200 m\u00b2", "2e-4km2"])
def test_min_area_is_inclusive(area):
    grid = skerry.Grid([[1, 1, 0, 1]], UTM, 32652)
    assert skerry.find_islands(grid, min_area=area).cell_counts.tolist() == [2]
    assert skerry.find_islands(grid, min_area="0.02ha", unit="cells").areas.tolist() == [2]


def test_a_cost_raster_on_another_grid():
    ends = skerry.Grid([[1, 0, 1]], UTM, 32652)
    fine = skerry.Grid([[1, 1, 2, 4, 1, 1], [1, 1, 6, 8, 1, 1]], UTM @ Affine.scale(0.5), 32652)
    with pytest.raises(skerry.InputError, match="cell size.*resample="):
        skerry.connect(ends, "least-cost", cost=fine)
    for method, total in (("mean", 50), ("max", 80), ("nearest", 80)):
        assert skerry.connect(ends, "least-cost", cost=fine, resample=method).total == total
    in_degrees = skerry.Grid(np.full((9, 9), 3), Affine(0.1, 0, 128.6, 0, -0.1, 36.6), 4326)
    assert skerry.connect(ends, "least-cost", cost=in_degrees, resample="nearest").total == 30
    larger = skerry.Grid(np.arange(20).reshape(4, 5), UTM @ Affine.translation(-1, -2), 32652)
    assert skerry.connect(ends, "least-cost", cost=larger).total == 120
    elsewhere = skerry.Grid(larger.values, UTM @ Affine.translation(1, 50), 32652)
    for resample, message in ((None, "does not cover"), ("mean", "outside the cost raster")):
        with pytest.raises(skerry.InputError, match=message):
            skerry.connect(ends, "least-cost", cost=elsewhere, resample=resample)


@pytest.mark.slow
def test_one_command_takes_land_cover_to_a_report(run, shared_folder):
    habitat = shared_folder / "habitat"
    options = {"land": [41, 43], "adjacency": 8, "min_area": "5ha", "max_length": 2000}
    costs = dict(pd.read_csv(habitat / "augusta_costs.csv").values.tolist())
    graph = skerry.link_patches(habitat / "augusta_nlcd.tif", "least-cost", cost=costs, **options)
    importance = graph.importance("PC", 1000)
    assert graph.islands.count == 222
    assert (importance.connector > 1).any()
    done = run(
        "patches", habitat / "augusta_nlcd.tif", "--land", "41,43", "--adjacency", 8,
        "--min-area", "5ha", "--route", "least-cost", "--max-length", 2000, "--distance", 1000,
        "--cost-table", habitat / "augusta_costs.csv",
        "-o", "a.gpkg", "-o", "a.csv", "-o", "a.png", "-o", "a.svg",
        "--corridors", "c.tif", "--slack", 100,
    )  # fmt: skip
    top = int(importance.total.argmax())
    assert done.out.splitlines()[4].split()[:2] == [str(top + 1), f"{graph.weights[top] / 1e4:g}"]
    assert "area (ha)" in done.out
    patches, links = (gpd.read_file("a.gpkg", layer=name) for name in ("patches", "links"))
    assert patches.is_valid.all()
    assert patches.crs == links.crs == skerry.read(habitat / "augusta_nlcd.tif").crs
    for table in (patches, pd.read_csv("a.csv")):
        np.testing.assert_allclose(
            table[[f"PC_{x}" for x in importance.dtype.names]], importance.tolist()
        )
        np.testing.assert_allclose(table["area"], patches.geometry.area)
        np.testing.assert_allclose(table.nearest, graph.nearest)
    np.testing.assert_allclose(links.PC_importance, graph.link_importance("PC", 1000))
    starts = shapely.points(links.start_x, links.start_y)
    assert shapely.contains(patches.geometry.values[links.island_a - 1], starts).all()
    assert shapely.intersects(links.geometry.values, starts).all()
    with rasterio.open("c.tif") as raster:
        np.testing.assert_array_equal(raster.read(1), graph.corridors(100))
    assert min(Image.open("a.png").size) > 700
    texts = [text.get_text() for text in graph.plot().texts]
    assert {str(top + 1), "2 km"} <= set(texts)


def test_a_link_across_the_date_line_is_split_in_a_geopackage(tmp_path):
    land = np.zeros((6, 12), bool)
    land[2, [1, 10]] = True
    skerry.link_patches(skerry.Grid(land, Affine(30, 0, 0, 0, -30, 90), 4326)).save(
        tmp_path / "a.gpkg"
    )
    (line,) = gpd.read_file(tmp_path / "a.gpkg", layer="links").geometry
    assert [part.bounds[::2] for part in line.geoms] == [(0, 45), (315, 360)]
