"""Each kind of written file holds the right values, on a map of several strips."""

import csv
import json

import geopandas
import numpy as np
import pandas as pd
import plain
import pytest
import rasterio
from PIL import Image
from rasterio import Affine
from scipy import ndimage

import skerry

TRANSFORM = Affine(30, 0, 500_000, 0, -20, 4_000_000)
LAND = np.random.default_rng(8).random((23, 17)) < 0.25
LABELS, COUNT = ndimage.label(LAND)
ROUTES = ["straight", "euclidean", "least-cost"]


@pytest.fixture
def raster(tmp_path, set_strip_height):
    set_strip_height(4)
    return plain.write_raster(tmp_path / "map.tif", LAND.view("u1"), TRANSFORM)


def test_the_table_of_islands(run, raster):
    assert run("islands", raster, "-o", "a.csv", "-o", "a.npy", "-o", "a.tif").status == 0
    expected = []
    for number in range(1, COUNT + 1):
        rows, cols = np.nonzero(np.equal(LABELS, number))
        west, north = TRANSFORM @ (cols.min(), rows.min())
        east, south = TRANSFORM @ (cols.max() + 1, rows.max() + 1)
        box = rows.min(), cols.min(), rows.max(), cols.max(), rows.mean(), cols.mean()
        centre = TRANSFORM @ (cols.mean() + 0.5, rows.mean() + 0.5)
        expected.append(
            [number, len(rows), 600 * len(rows), *box, west, south, east, north, *centre]
        )
    np.testing.assert_allclose(pd.read_csv("a.csv"), expected, rtol=1e-13)
    np.testing.assert_array_equal(np.load("a.npy"), LABELS)
    with rasterio.open("a.tif") as labels:
        np.testing.assert_array_equal(labels.read(1), LABELS)


@pytest.mark.parametrize("route", ROUTES)
def test_the_bridges(run, raster, route):
    printed = run("connect", raster, "--route", route, "-o", "a.csv", "-o", "a.geojson", "--json")
    table, bridges = (
        pd.read_csv("a.csv", float_precision="round_trip"),
        skerry.connect(raster, route).bridges,
    )
    assert table.to_records(index=False).tolist() == bridges.tolist()
    assert printed.json["bridges"] == table.to_dict("records")
    with open("a.geojson") as file:
        features = json.load(file)["features"]
    assert [feature["properties"] for feature in features] == table.to_dict("records")
    for feature, bridge in zip(features, bridges, strict=True):
        start, *_, end = feature["geometry"]["coordinates"]
        assert start == [bridge.start_x, bridge.start_y]
        assert tuple(end) == TRANSFORM @ (bridge.end_col + 0.5, bridge.end_row + 0.5)


@pytest.mark.parametrize("suffix", ["tif", "npy", "txt", "csv", "png", "bmp", "gif", "pbm"])
def test_the_carved_map(run, raster, suffix):
    assert run("connect", raster, "--carved", f"a.{suffix}", "--bridge-width", 2).status == 0
    readers = {
        "npy": np.load,
        "txt": np.loadtxt,
        "csv": lambda path: np.loadtxt(path, delimiter=","),
    }
    read = readers.get(suffix, lambda path: np.array(Image.open(path).convert("L")))
    np.testing.assert_array_equal(read(f"a.{suffix}") != 0, skerry.connect(raster).carved(2))


def test_conefors_files(run, raster):
    assert (
        run("connect", raster, "--route", "euclidean", "--max-length", 70, "--conefor", "a").status
        == 0
    )
    areas = 600 * np.bincount(LABELS.ravel())[1:]
    assert np.loadtxt("a_nodes.txt").tolist() == [[*row] for row in enumerate(areas, 1)]
    pairs = plain.closest_pairs(LABELS, lambda a, b: plain.cell_distance(a, b, (20, 30)))
    written = {(a, b): length for a, b, length in np.loadtxt("a_distances.txt")}
    assert written == pytest.approx({pair: x for pair, x in pairs.items() if x <= 70})


def test_counts_and_groups(run, tmp_path):
    (tmp_path / "map.txt").write_text("SSY\nYSY")
    rule = "map.txt", "--size", 2, "--at-least", "S=1"
    for arguments, rows in (
        (["count"], [["count"], ["6"]]),
        (["count", "--by", "S"], [["cells of S", "count"], ["1", "4"], ["2", "2"]]),
        (["count", "--by-size"], [["size", "count"], ["2", "6"]]),
        (["count", "--per-cell"], [["2", "3", "1"], ["2", "3", "1"]]),
        (["list", "--limit", 1], [["group", "row", "col"], ["1", "0", "0"], ["1", "0", "1"]]),
    ):
        assert run(*arguments, *rule, "-o", "a.csv", "--overwrite").status == 0
        assert list(csv.reader((tmp_path / "a.csv").read_text().splitlines())) == rows
    assert run("count", *rule, "--per-cell", "-o", "a.npy", "-o", "a.tif").status == 0
    assert np.load("a.npy").tolist() == skerry.read("a.tif").values.tolist() == [[2, 3, 1]] * 2


def test_a_steiner_trees_networks_are_numbered_from_1(tmp_path):
    skerry.steiner_tree(["#.#X#"], land="#", barrier="X").save(tmp_path / "a.gpkg")
    islands = geopandas.read_file(tmp_path / "a.gpkg", layer="patches")
    assert islands["network"].tolist() == [1, 1, 2]
