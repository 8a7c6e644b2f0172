"""The conventions that all jobs share: how messages name options, and text for quantities."""

import pickle

import numpy as np
import pytest
from affine import Affine

import skerry
from skerry.options import Option, as_argument, as_flag, spell

FOREST = skerry.Grid(
    np.array([[1, 0, 1, 0, 0, 1]]), Affine(100, 0, 5e5, 0, -100, 5e6), "EPSG:32610"
)


@pytest.mark.parametrize(
    ("option", "argument", "flag"),
    [
        (Option("time_limit"), "time_limit=", "--time-limit"),
        (Option("force", True), "force=True", "--force"),
        (Option("graph", False), "graph=False", "--no-graph"),
        (Option("header", 0), "header=0", "--header 0"),
        (Option("route", "least-cost"), "route='least-cost'", "--route least-cost"),
        (Option("sep", ""), "sep=''", "--sep ''"),
        (Option("amounts"), "amounts=", "--amount"),
    ],
)
def test_each_front_end_spells_an_option_in_its_own_way(option, argument, flag):
    message = f"{option} helps"
    assert spell(message, as_argument) == f"{argument} helps"
    assert spell(message, as_flag) == f"{flag} helps"


def test_an_error_keeps_its_options_through_a_files_name_and_a_pickle(run, tmp_path):
    (tmp_path / "map.txt").write_text("3 2 1\n3 2 2\n")
    with pytest.raises(skerry.InputError, match="map.txt: .* with land=, or use water=") as caught:
        skerry.connect("map.txt")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert "with --land, or use --water" in spell(copy.marked, as_flag)
    assert "with --land, or use --water" in run("connect", "map.txt").err


def test_text_that_only_looks_like_an_option_stays():
    assert str(skerry.InputError("\ufdd0[oops\ufdd1")) == "\ufdd0[oops\ufdd1"


def test_a_length_may_have_a_unit(run, tmp_path):
    assert skerry.connect(FOREST, max_length="0.1km").total == 100
    assert skerry.connect(FOREST, max_length="inf").total == 300
    assert skerry.connect(FOREST, min_length="150m").total == 200
    assert skerry.connect(FOREST).links("0.15km").length.tolist() == [100]
    graph = skerry.link_patches(FOREST, "least-cost")
    np.testing.assert_array_equal(graph.corridors("0.1km"), graph.corridors(100))
    with pytest.raises(skerry.InputError, match="has a unit"):
        skerry.connect(["#.#"], max_length="1km")
    assert run("connect", "-", "--max-length", "1", "--json", stdin="#.#..#").json["total"] == 1


def test_an_area_may_have_a_unit():
    graph = skerry.link_patches(FOREST)
    assert graph.index("PC", 100, landscape_area="10ha") == graph.index("PC", 100, 0.5, 100_000)


def test_a_share_may_be_a_percentage():
    graph = skerry.PatchGraph([10, 20], [(1, 2, 1000)])
    assert graph.index("PC", 1000, "25%", min_probability="1%").numerator == pytest.approx(600)
    assert skerry.Partitions(["a" * 10], 2, tolerance="20%").count() == 3
    assert skerry.Partitions(["a" * 10], 2, tolerance="19.9999999999999999999%").count() == 1
    assert skerry.Partitions(["ab", "cd"], 2).estimate("5%").value == 6
    assert skerry.design_reserve([[1, 5, 2]], {"owl": [[3, 0, 3]]}, 6, gap="1%").cost == 3
    with pytest.raises(skerry.InputError, match="tolerance must be a share"):
        skerry.Partitions(["ab"], 2, tolerance="some")


def test_counts_say_what_they_count_by(tmp_path):
    groups = skerry.Groups(["SS"])
    by_size = groups.count_by_size()
    by_class = groups.count_by("S")
    assert by_size == by_class == {1: 2, 2: 1}
    for counts, heading in [(by_size, "size"), (by_class, "cells of S"), (dict(by_size), "value")]:
        skerry.Groups(["SS"]).save(pickle.loads(pickle.dumps(counts)), tmp_path / "a.csv", True)
        assert (tmp_path / "a.csv").read_text().split("\n")[:2] == [f"{heading},count", "1,2"]


def test_a_graph_shows_no_importance_under_another_distance():
    graph = skerry.PatchGraph([10, 20, 5], [(1, 2, 100), (2, 3, 50)])
    graph.importance("PC", 50)
    assert "at 50: numerator" in str(graph)
    assert "most important" in str(graph)
    graph.index("PC", 1000)
    assert "at 1,000: numerator" in str(graph)
    assert "most important" not in str(graph)
    assert "PC_total" not in graph.to_dict()["patches"][0]


def test_a_connectivity_outlasts_later_calls(tmp_path):
    graph = skerry.PatchGraph([10, 20], [(1, 2, 1000)])
    found = graph.evaluate("PC", 1000, links=True)
    text = str(graph)
    graph.evaluate("PC", [1, 2])
    graph.importance("IIC", 5)
    assert (found.name, found.distances, found[0].numerator, str(found)) == (
        "PC",
        [1000],
        700,
        text,
    )
    assert found.patches.PC_total == pytest.approx([300 / 7, 600 / 7])
    assert (found.to_dict()["distance"], found.to_dict()["numerator"]) == (1000, 700)
    found.save(tmp_path / "links.csv", table="links")
    header, row = (tmp_path / "links.csv").read_text().split()
    assert header.endswith(",PC_importance")
    assert float(row.rpartition(",")[2]) == pytest.approx(200 / 7)


def test_a_cells_size_may_have_a_unit(run):
    plan = skerry.connect(["#..#...#"], cell_size="0.1km", max_length="0.25km", min_area="1ha")
    assert (plan.total, plan.unit) == (200, "m")
    facts = run("connect", "-", "--cell-size", "30,20", "--json", stdin="#..#").json
    assert (facts["total"], facts["unit"]) == (40, "map units")
    with pytest.raises(skerry.InputError, match="a unit for both sides"):
        skerry.connect(["#.#"], cell_size=("30m", 20))
