"""Whatever a command does, a program can do: the same JSON, text and files."""

import copy
import io
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot

import skerry

MAP = ["#..#", "....", "#..."]
SEATS = ["SSY", "YSY"]
WEIGHTS = [[1, 9, 2], [3, 4, 5]]


@pytest.fixture(autouse=True)
def _files(run):
    Path("map.txt").write_text("\n".join(MAP) + "\n")
    Path("seats.txt").write_text("\n".join(SEATS) + "\n")
    np.savetxt("weights.csv", WEIGHTS, "%d", ",")
    yield
    pyplot.close("all")


def ranked_patches():
    graph = skerry.link_patches("map.txt")
    graph.importance("PC", 2)
    graph.link_importance("PC", 2)
    graph.index("PC", 2)
    return graph


RESULTS = {
    "connect map.txt --no-map": lambda: skerry.connect("map.txt"),
    "steiner map.txt --no-map": lambda: skerry.steiner_tree("map.txt"),
    "islands map.txt": lambda: skerry.find_islands("map.txt"),
    "patches map.txt --distance 2": ranked_patches,
    "best seats.txt --size 2 --weights weights.csv": lambda: skerry.Groups(SEATS, 2).best(WEIGHTS),
    "best seats.txt --parts 2 --size 3": lambda: skerry.Partitions(SEATS, 2, size=3).best(),
    "stencil --text O --width 30": lambda: skerry.make_stencil(text="O", width=30),
}


@pytest.mark.parametrize("command", RESULTS)
def test_a_result_gives_what_its_command_does(run, command):
    result = RESULTS[command]()
    suffix = ".svg" if command.startswith("stencil") else ".csv"
    assert run(*command.split(), "--json", "-o", f"theirs{suffix}").json == result.to_dict()
    assert run(*command.split()).out == f"{result}\n"
    result.save(f"ours{suffix}")
    assert Path(f"ours{suffix}").read_text() == Path(f"theirs{suffix}").read_text()
    with pytest.raises(skerry.InputError, match="exists"):
        result.save(f"ours{suffix}")
    axes = pyplot.subplots()[1]
    assert result.plot(axes) is axes
    assert axes.get_title()
    assert result.plot() is not axes


def test_the_values_in_a_result():
    tree = skerry.steiner_tree(["#.#"]).to_dict()
    assert (tree["cells"], tree["total"], tree["proven"]) == ([[0, 1]], 1, True)
    assert skerry.link_patches(["#."]).to_dict()["patches"][0]["nearest"] is None
    best = skerry.Groups(SEATS, 2).best(WEIGHTS)
    assert best.to_dict() == {"cells": [[0, 1], [1, 1]], "weight": 13, "bound": 13, "proven": True}
    assert str(best) == ". S .\n. S .\nweight 13\noptimal"
    wins = skerry.Partitions(SEATS, 2, size=3).best(most_wins="S")
    assert (wins.wins, wins.cut, wins.to_dict()["wins"]) == (1, 3, 1)


def test_a_tree_that_is_not_proven_says_so(run, steady_clock):
    np.save("many.npy", np.random.default_rng(0).random((60, 60)) < 0.02)
    facts = run("steiner", "many.npy", "--time-limit", 0.001, "--json").json
    assert facts["proven"] is False
    assert facts["bound"] < facts["total"]
    assert "of optimal" in run("steiner", "many.npy", "--time-limit", 0.001).out


def test_copies_of_an_unproven_group_stay_unproven():
    best = skerry.Best(((0, 0),), 5, 7)
    for other in (best._replace(cells=()), copy.copy(best), pickle.loads(pickle.dumps(best))):
        assert (other.weight, other.bound, other.proven) == (5, 7, False)
    with pytest.raises(skerry.InputError, match="without a map"):
        best.save("a.csv")
    found = pickle.loads(pickle.dumps(skerry.Groups(SEATS, 2).best(WEIGHTS)))
    assert found._replace(cells=((0, 0), (0, 1))).to_dict()["cells"] == [[0, 0], [0, 1]]


def test_groups_are_saved_printed_and_drawn(run):
    groups = skerry.Groups(SEATS, 2, at_least={"S": 2})
    found = list(groups)
    listed = run("list", "seats.txt", "--size", 2, "--at-least", "S=2", "-o", "theirs.csv").out
    for each in (found, groups, iter(found)):
        groups.save(each, "ours.csv", overwrite=True)
        assert Path("ours.csv").read_text() == Path("theirs.csv").read_text()
    for each in (found, groups):
        assert groups.write(each, text := io.StringIO()) == 2
        assert text.getvalue() == listed
    groups.save(((0, 0), (0, 1)), "one.csv")
    assert Path("one.csv").read_text() == "group,row,col\n1,0,0\n1,0,1\n"
    assert groups.to_dict(((0, 0), (0, 1))) == {"cells": [[0, 0], [0, 1]]}
    assert len(groups.plot(found).axes) == 2
    assert groups.plot([groups.best(WEIGHTS)]).get_suptitle() == "1 group"


def test_partitions_are_saved_with_their_sums():
    halves = skerry.Partitions([[1, 1]], 2, amounts={"pop": [[3, 4]]})
    (found,) = halves
    assert halves.to_dict(found) == {"parts": [[[0, 0]], [[0, 1]]], "sums": {"pop": [3, 4]}}
    halves.save([found], "a.csv")
    assert Path("a.csv").read_text() == "partition,part,row,col\n1,1,0,0\n1,2,0,1\n"
    assert halves.plot(halves).get_suptitle() == "1 partition"


def test_counts_know_what_they_are_by(run):
    groups = skerry.Groups(SEATS, (1, 2))
    by_size = groups.count_by_size()
    by_class = groups.count_by("S")
    assert groups.to_dict(by_size) == {"count": 13, "by_size": {"1": 6, "2": 7}}
    assert groups.plot(by_class).axes[0].get_xlabel() == "cells of S"
    groups.save(by_size, "a.csv")
    assert Path("a.csv").read_text() == "size,count\n1,6\n2,7\n"
    printed = run("count", "seats.txt", "--size", "1..2", "--per-cell", "--json").out
    assert groups.to_dict(groups.count_per_cell()) == json.loads(printed)


@pytest.mark.parametrize("found", [[((5, 5),)], [()], "ab", 1.5, [[("a", "b")]], [((-1, 0),)]])
def test_what_is_no_group_of_the_map_is_refused(found):
    with pytest.raises(skerry.InputError, match="group"):
        skerry.Groups(SEATS).save(found, "a.csv")
    assert not Path("a.csv").exists()


@pytest.mark.parametrize("join", [skerry.connect, skerry.steiner_tree])
def test_a_map_is_written_back_from_any_source(join):
    Path("rooms.csv").write_bytes(b"1;0;1\r\n")
    for source in ("rooms.csv", skerry.read("rooms.csv"), skerry.parse(b"1;0;1\r\n")):
        join(source).save_map("out.csv", fill=7, overwrite=True)
        assert Path("out.csv").read_bytes() == b"1;7;1\r\n"
    join(["#.#"]).save_map("rows.txt", "+")
    assert Path("rows.txt").read_text() == "#+#\n"
    join([[1, 0, 1], [0, 0, 0]]).save_map("array.txt", fill=2)
    assert Path("array.txt").read_text() == "1 2 1\n0 0 0\n"
    join([[1, 0, 1], [0, 0, 0]]).save_map("mask.npy", width=2)
    assert np.load("mask.npy")[:, 1].all()


def test_conefor_files_and_corridors(run):
    graph = skerry.link_patches([[1, 0, 0, 1, 1]], "least-cost")
    graph.save_conefor("a")
    assert Path("a_nodes.txt").read_text() == "1\t1.0\n2\t2.0\n"
    assert np.loadtxt("a_distances.txt").tolist() == [1, 2, 2]
    with pytest.raises(skerry.InputError, match="exists"):
        graph.save_conefor("a")
    graph.save_corridors("a.npy", slack=0)
    np.testing.assert_array_equal(np.load("a.npy"), graph.corridors(0))
    skerry.PatchGraph([1, 2], [(1, 2, 0.25)], probabilities=True).save_conefor("b")
    assert np.loadtxt("b_distances.txt").tolist() == pytest.approx([1, 2, 0.25])


def test_a_cost_table_is_read():
    Path("costs.csv").write_text("Cost;Class\n1,5;forest\n9;2\n")
    assert skerry.read_costs("costs.csv") == {"forest": 1.5, 2: 9}
    with pytest.raises(skerry.InputError, match="missing.csv: cannot read"):
        skerry.read_costs("missing.csv")


def test_an_output_may_replace_a_map_that_is_streamed(run, monkeypatch):
    monkeypatch.setattr("skerry.io.detect._CELLS_WORTH_STREAMING", 1)
    np.save("big.npy", np.array([[1, 0, 1, 1]], np.uint8))
    assert run("islands", "big.npy", "-o", "big.npy", "-o", "big.csv", "--overwrite").status == 0
    assert np.load("big.npy").tolist() == [[1, 0, 2, 2]]
    assert len(Path("big.csv").read_text().splitlines()) == 3


def test_no_file_is_written_if_one_fails(run):
    status, _, err = run("patches", "map.txt", "-o", "a.csv", "--corridors", "a.npy", "--slack", 1)
    assert (status, "cost surface" in err) == (2, True)
    assert run("connect", "map.txt", "-o", "a.csv", "--carved", "a.txt", "--fill", "xy").status == 2
    assert sorted(path.name for path in Path().iterdir()) == ["map.txt", "seats.txt", "weights.csv"]
