"""Amounts, names, polygons and partitions on the command line, down to the written values."""

import json

import geopandas
import numpy as np
import pandas as pd
import plain
import pytest
from shapely import box

import skerry

# Ash Birch
# Cedar =Elm
COUNTIES = geopandas.GeoDataFrame(
    {
        "county": ["Ash", "Birch", "Cedar", "=Elm"],
        "pop": [10, 20, 20, 10],
        "dem": [9, 8, 1, 2],
        "rep": [1, 12, 19, 8],
    },
    geometry=[box(x, y, x + 1, y + 1) for y in (1, 0) for x in (0, 1)],
    crs=32613,
)
EQUAL_HALVES = ("--parts", 2, "--balance", "pop", "--tolerance", 0)


def test_new_mexico_has_365_plans(run, examples):
    rule = (examples / "new_mexico.json", "--parts", 3, "--balance", "pop", "--tolerance", "0.5%")
    assert run("count", *rule).out == "365\n"
    assert run("list", *rule, "-o", "plans.csv").status == 0
    nodes = json.loads(rule[0].read_text())["nodes"]
    table = pd.read_csv("plans.csv").merge(pd.DataFrame(nodes), on="name")
    assert len(table) == 365 * 33
    assert (table.node == table.id).all()
    assert table.groupby(["partition", "part"])["pop"].sum().between(682_962, 689_824).all()


@pytest.mark.parametrize("name", ["counties.shp", "counties.gpkg"])
def test_polygons_from_file_to_files(run, tmp_path, name):
    COUNTIES.to_file(name)
    assert run("count", name, "--size", 2).out == "4\n"
    assert run("count", name, "--size", 2, "--adjacency", 8).out == "6\n"
    assert run(
        "list", name, "--containing", "Ash", "--at-most", "pop=30", "--majority", "dem,rep"
    ).out in (
        "Ash\nAsh, Birch\n",
        "Ash, Birch\nAsh\n",
    )
    counts = run("count", name, *EQUAL_HALVES, "--by-wins", "dem,rep", "--json", "-o", "seats.svg")
    assert counts.json == {"count": 2, "by_wins": {"0": 1, "1": 1}}
    files = ("-o", "plan.csv", "-o", "plan.gpkg", "-o", "plan.svg")
    assert run("best", name, *EQUAL_HALVES, "--most-wins", "dem,rep", "--json", *files).json == {
        "parts": [[0, 1], [2, 3]],
        "names": [["Ash", "Birch"], ["Cedar", "=Elm"]],
        "sums": {"pop": [30, 30], "dem": [17, 3], "rep": [13, 27]},
        "wins": 1,
        "cut": 2,
    }
    assert (tmp_path / "plan.csv").read_text().split() == [
        *("partition,part,node,name", "1,1,0,Ash", "1,1,1,Birch", "1,2,2,Cedar", "1,2,3,'=Elm")
    ]
    parts = geopandas.read_file("plan.gpkg")
    assert parts.crs == COUNTIES.crs
    assert parts.bounds.to_numpy().tolist() == [[0, 1, 2, 2], [0, 0, 2, 1]]
    assert parts[["part", "cells", "sum_dem"]].to_numpy().tolist() == [[1, 2, 17], [2, 2, 3]]


def test_groups_of_polygons_are_written_and_drawn(run):
    COUNTIES.to_file("counties.gpkg")
    rule = ("counties.gpkg", "--size", 2, "--weights", "dem")
    assert (
        run("best", *rule, "-o", "a.gpkg", "-o", "a.png").out == "Ash, Birch\nweight 17\noptimal\n"
    )
    assert geopandas.read_file("a.gpkg").total_bounds.tolist() == [0, 1, 2, 2]
    assert run("best", *rule, "--name-by", "").out == "0 1\nweight 17\noptimal\n"
    none = run("best", *rule, "--at-least", "pop=99", "-o", "b.gpkg", "-o", "b.png")
    assert none.status == 0
    assert none.err.startswith("skerry: no groups: it needs at least 99 of 'pop'")
    assert geopandas.read_file("b.gpkg").empty


def test_a_field_of_numbers_is_not_taken_for_the_features_own(run):
    COUNTIES.assign(code=[1, 2, 3, 4]).to_file("counties.gpkg")
    rule = ("list", "counties.gpkg", "--size", 1, "--containing")
    assert "one feature's number and another's" in run(*rule, 2).err
    assert run(*rule, 2, "--name-by", "code", "--json").json == {"cells": [1], "names": ["2"]}
    assert run(*rule, 4).out == "=Elm\n"


def test_a_geodataframe_is_a_source():
    assert skerry.Partitions(COUNTIES, 2, balance="pop", tolerance=0).count() == 2
    assert skerry.Groups(COUNTIES, 2, avoiding="Cedar").count() == 2


def test_a_grid_with_amounts_and_masks(run, tmp_path):
    place = (10, 0, 500, 0, -10, 900)
    plain.write_raster(tmp_path / "map.tif", np.ones((2, 3), "u1"), place, 32613)
    (tmp_path / "pop.txt").write_text("0.1 0.1 0.4\n0.1 0.1 0.0\n")
    (tmp_path / "out.txt").write_text("0 1 0\n0 0 0\n")
    source = ("map.tif", "--amount", "pop=pop.txt")
    found = run("list", *source, "--at-least", "pop=0.8", "--json").out.splitlines()
    assert sorted(len(json.loads(line)["cells"]) for line in found) == [5, 6]
    assert run("count", *source, "--at-least", "pop=0.7", "--avoiding", "out.txt").out == "1\n"
    best = run(
        "best", *source, *EQUAL_HALVES, "-o", "plan.gpkg", "-o", "plan.csv", "-o", "plan.png"
    )
    assert best.out.split("\n")[2:] == [
        "part 1: pop 0.4",
        "part 2: pop 0.4",
        "cut 2",
        "optimal",
        "",
    ]
    parts, table = geopandas.read_file("plan.gpkg"), pd.read_csv("plan.csv")
    assert parts.area.tolist() == (100 * table.groupby("part").size()).tolist()
    assert parts.total_bounds.tolist() == [500, 880, 530, 900]
    assert list(table) == ["partition", "part", "row", "col"]


def test_a_long_list_reaches_the_geopackage_whole(run):
    rule = ("--parts", 5, "--tolerance", 0, "--limit", 1100)
    assert run("list", "-", *rule, "-o", "all.gpkg", stdin="#####\n" * 5).status == 0
    parts = geopandas.read_file("all.gpkg")
    assert parts.partition.tolist() == np.repeat(np.arange(1, 1101), 5).tolist()
    assert (parts.area == 5).all()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("count", "--by-cut"), "--by-cut needs --parts"),
        (("count", "--tolerance", 0), "--tolerance needs --parts"),
        (("count", "--parts", 2, "--containing", "Taos"), "--containing is for groups"),
        (("count", "--at-most", "people=5"), "no numeric attribute"),
        (("count", "--containing", "Polk"), "nor a node's name"),
        (("count", "--majority", "pop"), "two amounts"),
        (("best", "--parts", 2, "-o", "plan.png"), "no places"),
        (("best",), "--weights"),
    ],
)
def test_mistakes_are_named(run, examples, arguments, cause):
    outcome = run(*arguments, examples / "new_mexico.json")
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err
