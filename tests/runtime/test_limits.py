import signal
import subprocess
import sys
from itertools import islice

import networkx as nx
import numpy as np
import pytest

import skerry
from skerry.groups.engine.base import Estimate
from skerry.groups.engine.grow import engine as grow
from skerry.groups.engine.sweep.engine import Sweep
from skerry.runtime import limits


class StartedError(Exception):
    pass


def stop(*_):
    raise StartedError


@pytest.mark.parametrize("engine", ["auto", "grow", "slide", "sweep"])
def test_a_hopeless_job_is_refused_before_it_starts(engine):
    groups = skerry.Groups(np.ones((100, 100)), size=60, engine=engine, progress=stop)
    for question in (groups.count, groups.sample):
        with pytest.raises(skerry.TooLargeError, match="estimated.*smaller size"):
            question()


@pytest.mark.slow
@pytest.mark.parametrize(
    "source", [np.ones((400, 400)), nx.grid_2d_graph(40, 40), nx.complete_graph(150)]
)
def test_every_size_on_a_large_source_is_refused(source):
    with pytest.raises(skerry.TooLargeError):
        skerry.Groups(source, progress=stop).count()


def test_force_starts_a_job_of_over_a_day():
    rule = {"size": 13, "at_least": {1: 1}, "engine": "grow", "progress": stop, "workers": 1}
    values = np.ones((5000, 5000), "u1")
    values[:400] = 0
    with pytest.raises(skerry.TooLargeError, match="force=True.*engine='slide'"):
        skerry.Groups(values, **rule).count()
    with pytest.raises(StartedError):
        skerry.Groups(values, force=True, **rule).count()


def test_the_memory_limit_holds_before_and_while_running(monkeypatch):
    groups = skerry.Groups(np.ones((12, 12)), memory=10**6, force=True)
    with pytest.raises(skerry.TooLargeError, match="estimated.*limit of 1 MB"):
        groups.count()
    monkeypatch.setattr(Sweep, "estimate", lambda *_: Estimate(0, 0))
    with pytest.raises(skerry.TooLargeError, match="come to need"):
        groups.count()


def test_the_first_groups_of_a_vast_family_arrive():
    values = np.ones((100, 100))
    values[:7, 8] = values[7, :8] = np.nan  # A pocket that is a little too small.
    first = list(islice(skerry.Groups(values, size=60), 100))
    assert len(set(first)) == 100
    assert set(map(len, first)) == {60}


def test_a_listing_that_finds_nothing_gives_up(monkeypatch):
    monkeypatch.setattr(grow, "_STEPS_WITHOUT_A_GROUP", 10**6)
    values = np.indices((100, 100)).sum(axis=0) % 2  # No group of a checkerboard is this uneven.
    with pytest.raises(skerry.TooLargeError, match="too rare"):
        next(iter(skerry.Groups(values, size=100, at_least={1: 76})))


def test_trimming_makes_a_wide_map_feasible():
    groups = skerry.Groups(np.ones((500, 500)), size=5, containing=[(250, 250)], engine="sweep")
    assert groups.count() == 5 * 63
    band = np.where(abs(np.subtract(*np.indices((60, 60)))) <= 1, 1, np.nan)
    graph = nx.grid_2d_graph(60, 60).subgraph(map(tuple, np.argwhere(band == 1).tolist()))
    assert skerry.Groups(band).count() == skerry.Groups(graph).count() > 2**64


def test_auto_chooses_by_the_problem():
    assert skerry.Groups(np.ones((900, 900)), size=7).engine_for("count") == "slide"
    assert skerry.Groups(np.ones((10, 10)), size=20).engine_for("count") == "sweep"
    assert skerry.Groups(np.ones((100, 100)), size=12).engine_for("best") == "grow"
    assert skerry.Groups(nx.grid_2d_graph(40, 40), size=4).engine_for("count") == "grow"


def test_cgroup_limits_are_read_up_the_tree(tmp_path):
    files = {"proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/b/memory.max": "max\n"}
    for name, text in (files | {"sys/fs/cgroup/a/memory.max": "4096\n"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert limits.cgroup_memory_limits(str(tmp_path)) == [4096]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_ulimit_lowers_the_default_limit():
    program = "from skerry.runtime import limits; print(limits.default_memory())"
    shown = subprocess.check_output(
        ["sh", "-c", f'ulimit -v 1000000; "$0" -c "{program}"', sys.executable]
    )
    assert 5e8 < int(shown) < 0.75 * 1024e6


def test_ctrl_c_ends_a_job_that_would_take_hours(tmp_path):
    (tmp_path / "map.txt").write_text(("S" * 60 + "\n") * 60)
    program = (
        "import skerry.cli, skerry.runtime.threads;"
        "skerry.runtime.threads.WorkerPool.report = lambda *_: print(flush=True);"
        "skerry.cli.main()"
    )
    command = ["count", tmp_path / "map.txt", "--size", "15", "--engine", "grow", "--force"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", program, *command], **pipes) as job:
        try:
            job.stdout.readline()
            job.send_signal(signal.SIGINT)
            assert job.communicate(timeout=60)[1] == "skerry: error: interrupted\n"
        finally:
            job.kill()
    assert job.returncode == 130


@pytest.mark.parametrize(
    ("source", "size", "engine"),
    [
        (nx.barabasi_albert_graph(300, 2, seed=1), 7, "grow"),
        (nx.random_regular_graph(3, 80, seed=1), 14, "grow"),
        (nx.gnm_random_graph(50, 100, seed=1), 13, "sweep"),
        (np.ones((1, 30_000)), 15_000, "sweep"),
    ],
)
def test_auto_chooses_well_on_irregular_and_thin_maps(source, size, engine):
    assert skerry.Groups(source, size).engine_for("count") == engine


def test_a_quick_job_on_a_large_graph_is_not_ordered_for_a_sweep(monkeypatch):
    monkeypatch.setattr(Sweep, "estimate", None)
    assert skerry.Groups(nx.cycle_graph(20_000), 6).count() == 20_000


@pytest.mark.slow
def test_groups_of_nearly_all_cells_are_counted():
    assert skerry.Groups(np.ones((30, 30)), 900).count() == 1
    assert skerry.Groups(np.ones((20, 20)), 399).count() == 400
    assert skerry.Groups(np.ones((14, 14)), 194).count() == 196 * 195 // 2 - 4


@pytest.mark.parametrize(
    "rule",
    [
        {"at_most": {0: 20, 1: 20}},
        {"at_least": {0: 30, 1: 31}},
        {"majority": 0, "at_most": {0: 30}},
        {"majority": 0, "at_least": {1: 30}},
        {"at_most": {0: 20}, "exclude": 1},
    ],
)
def test_quotas_that_cannot_add_up_give_0(rule):
    assert (
        skerry.Groups(np.random.default_rng(0).integers(2, size=(40, 40)), 60, **rule).count() == 0
    )


def test_samples_are_weighed_by_the_largest_size():
    groups = skerry.Groups(np.ones((6, 6)), (1, 36), memory=10**7)
    with pytest.raises(skerry.TooLargeError, match="result of sample.*limit of 10 MB"):
        groups.sample(10_000)
    assert len(groups.sample(1000)) == 1000
