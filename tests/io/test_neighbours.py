"""Polygons as people have them: with gaps, invalid rings, islands and odd names."""

import json
import shutil
import sqlite3
import warnings
from contextlib import closing
from pathlib import Path

import geopandas as gpd
import libpysal
import numpy as np
import pyogrio
import pytest
import shapely

import skerry
from skerry import SkerryWarning

UTM = "EPSG:32633"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def squares(gap=0.0, rows=2, cols=2, crs=UTM, **fields):
    boxes = [
        shapely.box(x, y, x + 1000 - gap, y + 1000 - gap)
        for y in range(4_000_000, 4_000_000 + 1000 * rows, 1000)
        for x in range(500_000, 500_000 + 1000 * cols, 1000)
    ]
    return gpd.GeoDataFrame(fields, geometry=boxes, crs=crs)


def pairs(source, **options):
    return skerry.Groups(source, 2, **options).count()


@pytest.mark.parametrize(
    ("name", "parts", "count"), [("nameless.geojson", 2, 3), ("hexagons.gpkg", 3, 29)]
)
def test_the_published_files(faults, name, parts, count):
    assert skerry.Partitions(faults / name, parts, tolerance=0).count() == count


def test_geojson_needs_no_name():
    document = json.loads(squares(crs=None).to_json())
    Path("a.geojson").write_text(json.dumps(document))
    assert pairs("a.geojson") == 4


def test_gaps_of_rounding_size_close_but_corners_stay_corners():
    assert pairs(squares(gap=1e-9)) == 4
    assert pairs(squares(gap=1e-9), adjacency=8) == 6


def test_near_misses_are_named_and_snap_closes_them(run):
    apart = squares(gap=2)
    with pytest.warns(SkerryWarning, match="thin gaps part 4 pairs.*snap="):
        assert pairs(apart) == 0
    assert [pairs(apart, snap=snap) for snap in (0, "50cm", "2.5m", 50)] == [0, 0, 4, 4]
    apart.to_file("a.gpkg")
    assert run("count", "a.gpkg", "--size", 2, "--snap", "3m") == (0, "4\n", "")
    with pytest.raises(skerry.InputError, match="no CRS"):
        pairs(squares(crs=None), snap="1m")


def test_simplified_counties_warn_and_snap_back():
    counties = gpd.read_file(libpysal.examples.get_path("vautm17n.shp"))
    wanted = set(skerry.Groups(counties, 2, snap=0))
    counties.geometry = counties.simplify(100).buffer(-0.01)
    with pytest.warns(SkerryWarning, match="snap="):
        assert set(skerry.Groups(counties, 2)) < wanted
    assert len(set(skerry.Groups(counties, 2, snap="100m")) ^ wanted) <= 0.02 * len(wanted)


def test_an_invalid_ring_is_repaired_and_named():
    bow_tie = shapely.Polygon([(0, 0), (2, 2), (2, 0), (0, 2)])
    frame = gpd.GeoDataFrame(geometry=[shapely.box(2, 0, 3, 2), bow_tie])
    with pytest.warns(SkerryWarning, match="geometry of feature 2 was repaired"):
        assert pairs(frame) == 1


def test_an_island_is_named_and_join_links_it(run):
    frame = squares(rows=1, cols=5, name=["port", "b", "c", "gone", "St. Kilda, Isle"]).drop(3)
    frame.reset_index(drop=True).to_file("a.gpkg")
    question = ["count", "a.gpkg", "--parts", 2, "--tolerance", 0]
    status, out, err = run(*question)
    assert (status, out) == (0, "0\n")
    assert "'St. Kilda, Isle' cannot be reached" in err
    assert "--join" in err
    assert run(*question, "--join", "St. Kilda, Isle,port") == (0, "1\n", "")
    assert skerry.Partitions("a.gpkg", 2, tolerance=0, join=[(3, "c")]).count() == 1
    assert run(*question, "--join", "port,nowhere").status == 2


def test_patches_that_only_touch_on_a_coarse_grid_are_named():
    apart = squares(gap=10, rows=1)
    with pytest.warns(SkerryWarning, match="1 pair of patches that are apart now touch"):
        skerry.link_patches(apart, "least-cost", resolution=500)
    assert skerry.link_patches(apart, resolution=500).links.length.tolist() == [10]


@pytest.mark.slow
def test_the_mexican_patches_on_their_cost_grid(shared_folder):
    habitat = shared_folder / "habitat"
    with pytest.warns(SkerryWarning) as caught:
        skerry.connect(
            habitat / "mexico_patches.gpkg.zip",
            "least-cost",
            cost=habitat / "mexico_resistance.tif",
            ids="core_id",
        )
    messages = " ".join(str(each.message) for each in caught)
    assert "feature 129 was repaired" in messages
    assert "apart now touch" in messages


@pytest.mark.parametrize("name", ["a!b.gpkg", "a;b.gpkg", "c!d/a.gpkg"])
def test_marks_in_a_path_are_part_of_its_name(name):
    squares().to_file("plain.gpkg")
    squares(rows=1).to_file("b.gpkg")
    Path("c!d").mkdir()
    shutil.move("plain.gpkg", name)
    before = set(Path().rglob("*"))
    groups = skerry.Groups(name, 2)
    assert groups.count() == 4
    groups.save(groups, target := name.replace("a", "out", 1))
    assert set(Path().rglob("*")) - before == {Path(target)}
    assert len(pyogrio.read_dataframe(Path(target).read_bytes())) == 4


def test_a_sorted_frame_warns_that_nodes_are_positions():
    with pytest.warns(SkerryWarning, match="positions"):
        skerry.Groups(squares(pop=[4, 3, 2, 1]).sort_values("pop"))


def test_ids_from_a_primary_key_and_ids_like_dates():
    frame = squares(gap=500, rows=1, code=[70, 30], day=["2020-01-02", "2020-01-01"])
    frame.to_file("a.gpkg", layer_options={"FID": "code"})
    assert skerry.find_islands("a.gpkg", ids="code", resolution=100).ids.tolist() == [30, 70]
    frame.to_file("a.geojson")
    found = skerry.find_islands("a.geojson", ids="day", resolution=100)
    assert found.ids.tolist() == ["2020-01-01", "2020-01-02"]


def test_a_wrong_code_page_is_named_and_can_be_overridden():
    squares(rows=1, name=["Doña Ana", "Peñasco"]).to_file("a.shp", encoding="utf-8")
    Path("a.cpg").write_text("1252")
    with pytest.warns(SkerryWarning, match="encoding="):
        skerry.Groups("a.shp")
    groups = skerry.Groups("a.shp", 2, encoding="utf-8")
    assert groups.to_dict((0, 1))["names"] == ["Doña Ana", "Peñasco"]


def test_a_geopackage_with_tiles_beside_its_polygons():
    import rasterio

    place = {"crs": UTM, "transform": rasterio.Affine(10, 0, 500_000, 0, -10, 4_000_000)}
    with rasterio.open("a.gpkg", "w", "GPKG", 8, 8, 3, dtype="uint8", **place) as tiles:
        tiles.write(np.full((3, 8, 8), 90, np.uint8))
    squares().to_file("a.gpkg", layer="counties")
    with pytest.raises(skerry.InputError, match="shapes 'counties' and the rasters 'a'"):
        pairs("a.gpkg")
    assert pairs(skerry.File("a.gpkg", layer="counties")) == 4


def test_polygons_that_meet_at_the_date_line():
    boxes = [shapely.box(179, 0, 180, 1), shapely.box(-180, 0, -179, 1)]
    frame = gpd.GeoDataFrame(geometry=boxes, crs="EPSG:4326")
    assert pairs(frame) == 1
    islands = skerry.find_islands(frame, resolution="0.1deg")
    assert (islands.count, islands.labels().shape) == (1, (10, 20))


def test_amounts_whose_names_differ_only_in_case_are_both_written():
    frame = squares(rows=1, pop=[1, 2], POP=[30, 40])
    halves = skerry.Partitions(frame, 2, at_least={"pop": 0, "POP": 0})
    with pytest.warns(SkerryWarning, match="sum_POP_2"):
        halves.save(halves, "a.gpkg")
    table = pyogrio.read_dataframe("a.gpkg", read_geometry=False)
    assert table.iloc[:, -2:].to_numpy().T.tolist() == [[1, 2], [30, 40]]
    with closing(sqlite3.connect("a.gpkg")) as database:
        assert database.execute("select count(*) from rtree_parts_geom").fetchone() == (2,)


@pytest.mark.parametrize(
    ("crs", "resolution", "size"),
    [
        (UTM, "0.1km", 100),
        (UTM, "50m", 50),
        (UTM, 250, 250),
        ("EPSG:2222", "30.48m", 100),  # In international feet.
        ("EPSG:2222", "0.0762km", 250),
        ("EPSG:2222", 100, 100),
    ],
)
def test_a_resolution_is_converted_to_the_unit_of_the_crs(crs, resolution, size):
    islands = skerry.find_islands(squares(rows=1, cols=1, crs=crs), resolution=resolution)
    assert islands.cell_counts.tolist() == [(1000 // size) ** 2]


@pytest.mark.parametrize("name", ["columbus.shp", "sids2.shp", "us48.shp", "columbus.json"])
def test_neighbours_are_those_that_libpysal_finds(name):
    path = libpysal.examples.get_path(name)
    with warnings.catch_warnings(action="ignore"):
        rook = libpysal.weights.Rook.from_dataframe(gpd.read_file(path), use_index=False)
    wanted = {(a, b) for a, others in rook.neighbors.items() for b in others if a < b}
    assert set(skerry.Groups(path, 2, snap=0)) == wanted
