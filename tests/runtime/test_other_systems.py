"""What Skerry assumes of other programs and other systems."""

import json
import os
import signal
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import distributed
import highspy
import networkx as nx
import numpy as np
import pytest

import skerry
from skerry.cli.cluster import cluster_at
from skerry.contests.engine import building
from skerry.io.editing.paths import with_paths_moved
from skerry.reserves.engine.integer_program import IntegerProgram
from skerry.web import results


def test_highs_keeps_to_one_thread_whatever_the_caller_chose(monkeypatch):
    own = highspy.Highs()
    own.silent()
    own.setOptionValue("threads", 3)
    own.addVariable()
    own.run()
    threads = []
    run = highspy.Highs.run

    def noted(solver):
        threads.append(solver.getOptionValue("threads")[1])
        return run(solver)

    monkeypatch.setattr(highspy.Highs, "run", noted)
    rng = np.random.default_rng(0)
    assert skerry.design_reserve(rng.random((4, 4)), rng.random((2, 4, 4)), "30%").proven
    assert set(threads) == {1}
    assert run(own) == highspy.HighsStatus.kOk


def test_ctrl_c_ends_the_choice_of_a_reserves_regions(monkeypatch):
    cancelled = threading.Event()

    def until_cancelled(program, _):
        os.kill(os.getpid(), signal.SIGINT)
        while not program._is_cancelled:
            time.sleep(0.01)
        cancelled.set()

    monkeypatch.setattr(IntegerProgram, "_run", until_cancelled)
    with pytest.raises(KeyboardInterrupt):
        skerry.design_reserve([[1, np.nan] * 4], {"owl": [[1] * 8]}, 2, pieces=2)
    assert cancelled.wait(60)


def test_a_killed_worker_is_one_line():
    with (
        distributed.LocalCluster(
            n_workers=1,
            processes=False,
            dashboard_address=None,
            protocol="tcp://",
            host="127.0.0.1",
        ) as cluster,
        pytest.raises(skerry.SkerryError, match="died again and again"),
        cluster_at(cluster.scheduler_address),
    ):
        raise distributed.KilledWorker("task", None, 3)


def test_graphml_spells_out_a_control_character(tmp_path):
    graph = nx.Graph([("a\x01", "b", {"no\x02te": "x\x1b"})])
    skerry.steiner_tree(graph, terminals=list(graph)).save(tmp_path / "a.graphml")
    ((*ends, data),) = nx.read_graphml(tmp_path / "a.graphml").edges(data=True)
    assert (ends, data[r"no\x02te"]) == ([r"a\x01", "b"], r"x\x1b")


def test_outputs_may_not_differ_in_case_alone(run):
    status, _, err = run("connect", "-", "-o", "a.csv", "-o", "A.csv", stdin="1 0 1")
    assert (status, "two outputs" in err, list(Path().iterdir())) == (2, True, [])


def test_a_checkpoints_folder_is_synced_after_its_record(tmp_path, monkeypatch):
    events = []
    replace = os.replace
    monkeypatch.setattr(os, "fsync", lambda file: events.append(os.fstat(file).st_ino))
    monkeypatch.setattr(os, "replace", lambda *paths: events.append(replace(*paths)))
    skerry.Partitions(np.ones((2, 2)), 2, checkpoint=tmp_path).count()
    after = [events[index + 1] for index, event in enumerate(events) if event is None]
    assert set(after) == {tmp_path.stat().st_ino}


def test_every_path_in_a_game_map_moves():
    def document(path):
        edited = [{"id": "V_String", "params": [path]}, None]
        return {
            "editorsettings": {"export": {"format": "json", "target": path}},
            "properties": [{"value": path, "type": "file"}, {"type": "string", "value": "a"}],
            "fieldInstances": [
                {"__type": "FilePath", "__value": path, "realEditorValues": edited},
                {"__value": [path, None, path], "__type": "Array<FilePath>"},
                {"__type": "String", "__value": "a", "realEditorValues": [{"params": ["a"]}]},
            ],
            "target": '{"source": "a"}',
        }

    moved = with_paths_moved(json.dumps(document("a")), False, "../{}".format)
    assert json.loads(moved) == document("../a")
    xml = '<editorsettings><export target="{}" format="json"/></editorsettings>'
    assert with_paths_moved(xml.format("a"), True, "../{}".format) == xml.format("../a")


def test_commands_on_windows(monkeypatch):
    windows = SimpleNamespace(name="nt", path=os.path, PathLike=os.PathLike)
    for module in (building, results):
        monkeypatch.setattr(module, "os", windows)
    typed = r""" "C:\Program Files\python.exe" bob\it's#1.py """
    assert building.arguments_of(typed) == [r"C:\Program Files\python.exe", r"bob\it's#1.py"]
    shown = results.command_line("stencil", ["my art.svg"], {"text": 'R&D "1"', "width": 9})
    assert shown == r'skerry stencil "my art.svg" --text "R&D \"1\"" --width 9'


def test_a_forest_past_its_time_limit_still_joins_each_piece(steady_clock):
    graph = nx.disjoint_union_all([nx.cycle_graph(6)] * 200)
    tree = skerry.steiner_tree(graph, terminals=range(0, 1200, 2), time_limit=0.1)
    assert (tree.total, tree.network_count, tree.proven) == (800, 200, False)
    rooms = np.tile([[1, 0, 0, 1, 2], [2] * 5], (15, 15))
    cells = skerry.steiner_tree(rooms, land=1, barrier=2, time_limit=0.1)
    assert (cells.total, cells.network_count, cells.proven) == (450, 225, False)


@pytest.mark.slow
def test_the_refusal_of_an_estimate_does_not_recommend_one():
    with pytest.raises(skerry.TooLargeError, match="too wide for an estimate; max_cut"):
        skerry.Partitions(nx.complete_graph(130), 2, tolerance=0).estimate()
