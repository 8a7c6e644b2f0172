import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import skerry
from skerry import reference

THREE = "#..#\n....\n#...\n"
SEATS = "SSY\nYSY\n"


# The samples of Baekjoon Online Judge, by the problems' authors. A slash ends a line.
SAMPLES = [
    ("17472", "7 8/00000011/11000011/11000000/11000110/00000110/00000000/11111111", 9),
    ("17472", "7 8/00011000/00011000/11000011/11000011/11000000/00000000/11111111", 10),
    ("17472", "7 8/10011100/00100011/00100011/00111000/00000000/01110000/11111100", 9),
    ("17472", "7 7/1110111/1110111/1110111/0000000/1110111/1110111/1110111", -1),
    ("1941", "YYYYY/SYSYS/YYYYY/YSYYS/YYYYY", 2),
]


@pytest.mark.parametrize(("problem", "text", "answer"), SAMPLES)
def test_the_judges_samples(run, problem, text, answer):
    first, *rows = text.split("/")
    lines = [first, *(map(" ".join, rows) if problem == "17472" else rows)]
    status, out, _ = run("judge", problem, "--check", stdin="\n".join(lines) + "\n")
    assert (status, out) == (0, f"{answer}\n")


@pytest.mark.parametrize(
    ("problem", "text", "answer"),
    [
        ("17472", "1 22\n" + "1 0 0 " * 7 + "1\n", 14),
        ("17472", "2 2\n1 0\n0 1\n", -1),
        ("17472", "\ufeff1 4\r\n1001\r\n", 2),
        ("1941", "SSSSS\n" * 5, 3546),
        ("1941", "s S s s s\n" * 5, 3546),
        ("1941", "YYYYY\n" * 5, 0),
    ],
)
def test_judge_prints_only_the_answer(run, problem, text, answer):
    assert run("judge", problem, stdin=text) == (0, f"{answer}\n", "")


def test_judge_explains(run, examples):
    out = run("judge", "17472", examples / "17472.txt", "--explain").out
    assert "4  -  -  3  3  -  -  5  5" in out
    assert (out.count("taken:"), out.count("skipped:"), out[-4:]) == (5, 3, "\n10\n")
    assert ". S Y . .\n. . S . ." in run("judge", "1941", examples / "1941.txt", "--explain").out


def test_check_fails_on_a_difference_and_refuses_a_long_search(run, examples, monkeypatch):
    assert (
        run(
            "judge",
            "17472",
            "--check",
            stdin="18 18\n" + ("100" * 6 + "\n" + ("0" * 18 + "\n") * 2) * 6,
        ).status
        == 3
    )
    monkeypatch.setattr(reference, "solve_17472", lambda _: 11)
    assert run("judge", "17472", examples / "17472.txt", "--check")[:2] == (1, "")


@pytest.mark.parametrize(
    ("arguments", "text", "message"),
    [
        ("judge 17472", "", "standard input: it is empty"),
        ("judge 17472", "1 0 1\n1 0 1\n", "line 1 must give the size"),
        ("judge 17472", "3 2\n1 0\n0 1\n", "3 x 2, but 2 rows"),
        ("judge 17472", "2 3\n1 0 1\n1 0", "line 3 has 2 cells"),
        ("judge 17472", "1 3\n1 2 1\n", "(0, 1), in row 1 and column 2 of the map, holds 2"),
        ("judge 17472", "0 0\n", "size of 0"),
        (
            "judge 1941",
            "SSSSS\n" * 4 + "SSJSS\n",
            "(4, 2), in row 5 and column 3 of the map, holds 'J'",
        ),
        ("judge 1941", "SSSSS\n" * 4, "4 x 5"),
        ("count - --size 0", SEATS, "size must be"),
        ("count - --size 2-3", SEATS, "LOW..HIGH"),
        ("count - --at-least S", SEATS, "CLASS=NUMBER"),
        ("count - --containing 9", SEATS, "ROW,COL"),
        ("count - --by S --by-size", SEATS, "ask one"),
        ("count - -o out.png", SEATS, "can be written as .csv"),
        ("sample - --size 6 --at-most S=1", SEATS, "none to sample"),
        ("connect missing.txt", "", "missing.txt: cannot read it"),
        ("connect -", SEATS, "standard input: cannot tell which value is land"),
        ("connect - --moves 4", THREE, "no meaning"),
        ("connect - --bridge-width 2", THREE, "no meaning"),
        ("connect - --barrier walls.png", THREE, "walls.png: cannot read it"),
        ("connect - -o nowhere/out.csv", THREE, "folder does not exist"),
        ("connect - -o a.csv --carved a.csv", THREE, "two outputs"),
        ("connect - --rout x", THREE, "--rout"),
    ],
)
def test_bad_input_gets_one_line(run, arguments, text, message):
    status, out, err = run(*arguments.split(), stdin=text)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert not os.listdir()


def test_a_warning_is_one_line_that_names_the_file(run):
    Path("map.txt").write_text("1 0 1\n0 0 0\n", encoding="utf-16-le")
    status, _, err = run("connect", "map.txt")
    assert (status, len(err.splitlines())) == (0, 1)
    assert err.startswith("skerry: warning: map.txt: the text is not UTF-8")


def test_too_large_is_status_3(run):
    assert run("count", "-", "--memory", "1MB", stdin=("S" * 14 + "\n") * 14).status == 3


def test_help_shows_examples(run):
    assert run("--version").out == f"skerry {skerry.__version__}\n"
    for command in ("connect", "islands", "count", "list", "sample", "best", "judge"):
        assert f"  skerry {command} " in run(command, "--help").out


def test_connect_and_islands_as_json(run):
    plan = run("connect", "-", "--json", "--min-length", 2, stdin=THREE).json
    bridge = {
        "island_a": 1,
        "island_b": 2,
        "length": 2,
        "start_row": 0,
        "start_col": 0,
        "end_row": 0,
        "end_col": 3,
    }
    assert plan == {
        "total": 2,
        "unit": "cells",
        "connected": False,
        "network_count": 2,
        "island_count": 3,
        "bridges": [bridge],
    }
    islands = run("islands", "-", "--json", "--cell-size", "2,3", stdin="##.\n").json
    assert islands == {"island_count": 1, "islands": [{"id": 1, "cell_count": 2, "area": 12}]}


def test_connect_draws_plain_text_in_a_pipe(run):
    assert run("connect", "-", stdin=THREE).out.splitlines() == [
        "#--#",
        "|...",
        "#...",
        "3 islands, 2 bridges, total 3 cells, 1 network",
    ]


def test_a_reduced_map_still_shows_its_corridors(run):
    out = run("connect", "-", "--route", "least-cost", stdin="#" + "." * 798 + "#").out
    assert out.splitlines()[0] == "#" + "-" * 78 + "#"


def test_files_of_a_plan(run):
    arguments = (
        "connect",
        "-",
        "-o",
        "b.csv",
        "--carved",
        "c.txt",
        "--conefor",
        "x",
        "--max-length",
        2,
        "--route",
        "euclidean",
    )
    assert run(*arguments, stdin=THREE).status == 0
    assert Path("b.csv").read_text().splitlines()[1:] == ["1,3,1.0,0,0,2,0", "1,2,2.0,0,0,0,3"]
    assert Path("c.txt").read_text() == "1 1 1 1\n1 0 0 0\n1 0 0 0\n"
    assert Path("x_nodes.txt").read_text() == "1\t1.0\n2\t1.0\n3\t1.0\n"
    assert Path("x_distances.txt").read_text() == "1\t3\t1.0\n1\t2\t2.0\n"
    assert "b.csv: it exists" in run(*arguments, stdin=THREE).err
    assert run(*arguments, "--overwrite", stdin=THREE).status == 0


@pytest.mark.parametrize("name", ["c.png", "c.npy", "c.tif", "c.csv", "c.pbm"])
def test_a_carved_map_reads_back_as_one_island(run, examples, name):
    run("connect", examples / "cave.txt", "--invert", "--carved", name, "--bridge-width", 2)
    expected = skerry.connect(examples / "cave.txt", invert=True).carved(2)
    np.testing.assert_array_equal(skerry.find_islands(name).labels(), expected)


@pytest.mark.parametrize(
    "table",
    [
        b"0,2.5\n5,inf\n",
        b"class,cost\n0,2.5\n5,\n",
        b"cost,name,class\n2.5,grass,0\ninf,river,5\n",
        "Class;Cost\r\n0.0;2,5;\r\n;;\r\n5;NA\r\n".encode("utf-16"),
    ],
)
def test_cost_tables(run, table):
    Path("costs.csv").write_bytes(table)
    arguments = "connect", "-", "--land", 1, "--route", "least-cost", "--cost-table", "costs.csv"
    plan = run(*arguments, "--json", stdin="100151").json
    assert (plan["total"], plan["network_count"]) == (5, 2)
    Path("costs.csv").write_bytes(b"0,1\n0,2\n")
    assert "lines 1 and 2 both give" in run(*arguments, stdin="101").err


def test_counts(run):
    rule = "count", "-", "--size", "1..2", "--at-least", "s=1"
    assert run(*rule, stdin=SEATS).out == "9\n"
    assert run(*rule, "--json", "--by", "S", stdin=SEATS).json == {
        "count": 9,
        "by_class": {"1": 7, "2": 2},
    }
    assert run(*rule, "--json", "--by-size", stdin=SEATS).json["by_size"] == {"1": 3, "2": 6}
    per_cell = run(*rule, "--json", "--per-cell", "-o", "p.npy", "-o", "p.tif", stdin=SEATS).json[
        "per_cell"
    ]
    assert (
        per_cell
        == np.load("p.npy").tolist()
        == skerry.read("p.tif").values.tolist()
        == [[3, 4, 1], [2, 4, 1]]
    )


def test_groups_as_pictures_and_json_lines(run):
    rule = "-", "--size", 3, "--majority", "S", "--containing", "0,2"
    assert run("list", *rule, "--limit", 1, stdin=SEATS).out in ("S S Y\n. . .\n", ". S Y\n. S .\n")
    lines = run("list", *rule, "--json", stdin=SEATS).out.splitlines()
    assert sorted(json.loads(line)["cells"] for line in lines) == [
        [[0, 0], [0, 1], [0, 2]],
        [[0, 1], [0, 2], [1, 1]],
    ]
    assert set(
        run("sample", *rule, "-n", 20, "--seed", 1, "--json", stdin=SEATS).out.splitlines()
    ) == set(lines)
    Path("weights.csv").write_text("0,5;1;1\n9;-2;9\n")
    best = run("best", *rule, "--weights", "weights.csv", "--json", stdin=SEATS).json
    assert best == {"cells": [[0, 0], [0, 1], [0, 2]], "weight": 2.5, "bound": 2.5, "proven": True}


@pytest.mark.parametrize("form", ["graphml", "node_link", "links", "adjacency"])
def test_graph_files(run, form):
    graph = nx.relabel_nodes(
        nx.path_graph(3), {0: "=a", 1: "b\x1b" if form != "graphml" else "b", 2: "7"}
    )
    for node, party, votes in zip(graph, "DDR", (1, 2, 4), strict=True):
        graph.nodes[node].update(party=party, votes=votes)
    if form == "graphml":
        nx.write_graphml(graph, "graph")
    else:
        edges = "edges" if form == "node_link" else form
        data = (
            nx.adjacency_data(graph)
            if form == "adjacency"
            else nx.node_link_data(graph, edges=edges)
        )
        Path("graph").write_text(json.dumps(data))
    assert run("count", "graph", "--attribute", "party", "--majority", "D").out == "4\n"
    assert run("count", "-", "--containing", 7, stdin=Path("graph").read_bytes()).out == "3\n"
    assert run("best", "graph", "--size", 2, "--weights", "votes", "--json").json["weight"] == 6
    assert "\x1b" not in run("list", "graph", "--size", 3, "-o", "groups.csv").out
    assert list(csv.reader(Path("groups.csv").read_text().splitlines()))[1] == ["1", "'=a"]


@pytest.mark.slow
def test_a_count_of_any_length_prints_in_full(tmp_path):
    np.save(tmp_path / "strip.npy", np.ones((3, 6200), bool))
    digits = subprocess.check_output(
        [sys.executable, "-m", "skerry", "count", tmp_path / "strip.npy"]
    ).strip()
    assert len(digits) > 4300
    assert int(digits[-100:]) == skerry.Groups(tmp_path / "strip.npy").count() % 10**100


def test_a_closed_pipe_is_quiet(tmp_path):
    (tmp_path / "map.txt").write_text(("S" * 50 + "\n") * 50)
    command = [
        sys.executable,
        "-m",
        "skerry",
        "list",
        tmp_path / "map.txt",
        "--size",
        "40",
        "--json",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as job:
        assert len(json.loads(job.stdout.readline())["cells"]) == 40
        job.stdout.close()
        assert job.stderr.read() == b""
    assert job.returncode == 0


@pytest.mark.parametrize(
    ("environment", "has_colour", "land"),
    [({}, True, "█"), ({"NO_COLOR": "1"}, False, "█"), ({"PYTHONIOENCODING": "ascii"}, True, "#")],
)
def test_a_terminal(examples, environment, has_colour, land):
    pty = pytest.importorskip("pty")
    reader, writer = pty.openpty()
    settings = {
        "TERM": "xterm",
        "NO_COLOR": "",
        "COLUMNS": "40",
        "LINES": "12",
        "PYTHONIOENCODING": "utf-8",
    }
    command = [sys.executable, "-m", "skerry", "connect", examples / "korea.txt"]
    subprocess.run(command, stdout=writer, env=os.environ | settings | environment, check=True)
    os.set_blocking(reader, False)
    shown = os.read(reader, 1 << 16).decode()
    os.close(reader), os.close(writer)
    assert ("\x1b[" in shown, land in shown) == (has_colour, True)
    assert len(shown.splitlines()) <= 12
