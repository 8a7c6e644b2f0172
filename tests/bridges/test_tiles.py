"""Least cost gives the same plan whatever its tiles, and wherever they are kept or searched."""

import errno
import os
import pickle
import shutil
import tempfile

import numpy as np
import pytest
from plain import write_raster
from scipy import ndimage
from skimage.graph import MCP_Geometric

import skerry
from skerry.bridges.engine import cost_rows
from skerry.bridges.engine.least_cost import tile_search, tile_stores, tiling
from skerry.io import detect

pytestmark = pytest.mark.filterwarnings("ignore:Dataset has no geotransform")


def whole(plan):
    return plan.bridges.tolist(), [plan.path(i).tolist() for i in range(len(plan.bridges))]


def maze(side, rng):
    """Return the walls of a perfect maze."""
    walls, stack = np.ones((side + 2, side + 2), bool), [(1, 1)]
    while stack:
        row, col = stack[-1]
        walls[row, col] = False
        ways = [(row + a, col + b) for a, b in ((0, 2), (2, 0), (0, -2), (-2, 0))]
        if ways := [x for x in ways if min(x) > 0 and max(x) <= side and walls[x]]:
            stack.append(to := ways[rng.integers(len(ways))])
            walls[(row + to[0]) // 2, (col + to[1]) // 2] = False
        else:
            stack.pop()
    return walls[1:-1, 1:-1]


def random_costs(rng, shape, kind):
    return [
        np.ones(shape),
        rng.integers(1, 100, shape),
        rng.choice([0, 0, 1, np.inf], shape),
        10 ** rng.uniform(-12, 12, shape),
        np.where(ndimage.gaussian_filter(rng.normal(size=shape), 3) > 0, 0, 0.1),
    ][kind]


def test_the_plan_does_not_depend_on_the_tiles_compiled(monkeypatch):
    rng = np.random.default_rng(0)
    for case in range(30):
        shape = rng.integers(20, 70, 2)
        land = rng.random(shape) < rng.choice([0.003, 0.02, 0.3])
        options = {"cost": random_costs(rng, shape, case % 5), "wrap": case % 3 == 0}
        options |= {"moves": 4} if case % 4 == 0 else {"max_length": 30} if case % 7 == 0 else {}
        plans = []
        for side, memory, workers in ((256, 1e9, 1), (7, 1e9, 3), (16, 5000, 2)):
            monkeypatch.setattr(tiling, "_SIDE", side)
            monkeypatch.setattr(tile_stores, "_MOST_MEMORY", memory)
            monkeypatch.setattr(cost_rows, "_CELLS_AT_A_TIME", 20 * side)
            plans.append(whole(skerry.connect(land, "least-cost", workers=workers, **options)))
        assert plans[0] == plans[1] == plans[2]


@pytest.mark.parametrize("kind", ["maze", "open"])
def test_two_far_islands_whose_borders_change_many_times(monkeypatch, kind):
    monkeypatch.setattr(tiling, "_SIDE", 16)
    monkeypatch.setattr(tile_stores, "_MOST_MEMORY", 20_000)
    rng, land = np.random.default_rng(1), np.zeros((101, 101), bool)
    land[0, 0] = land[-1, -1] = True
    costs = np.where(maze(101, rng) & (kind == "maze"), np.inf, rng.uniform(1, 99, land.shape))
    plan = skerry.connect(land, "least-cost", cost=costs, moves=4)
    search = MCP_Geometric(np.where(land, 0, costs), fully_connected=False)
    assert plan.total == pytest.approx(search.find_costs([(0, 0)])[0][-1, -1], rel=1e-12)


@pytest.fixture
def streamed(monkeypatch, tmp_path, set_strip_height):
    """Return the arguments for a pair of GeoTIFFs that are read by windows, through scratch."""
    rng = np.random.default_rng(2)
    land, costs = rng.random((90, 70)) < 0.02, rng.integers(0, 99, (90, 70), np.uint8)
    expected = whole(skerry.connect(land, "least-cost", cost=np.where(costs, costs, np.inf)))
    set_strip_height(13)
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    monkeypatch.setattr(detect, "_CELLS_WORTH_STREAMING", 0)
    monkeypatch.setattr(tiling, "_SIDE", 16)
    monkeypatch.setattr(tile_stores, "_MOST_MEMORY", 9000)
    source = write_raster(tmp_path / "land.tif", land.astype("u1"), nodata=9)
    cost = write_raster(tmp_path / "cost.tif", costs, nodata=0)
    return {"source": source, "route": "least-cost", "cost": cost}, expected


def test_files_stream_to_the_same_plan(streamed):
    arguments, expected = streamed
    assert whole(pickle.loads(pickle.dumps(skerry.connect(**arguments)))) == expected


def test_scratch_is_gone_after_an_interruption(streamed, monkeypatch, tmp_path):
    files, make = [], tempfile.TemporaryFile
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **x: files.append(make(**x)) or files[-1])

    def interrupt(done, _):
        if files and done > 10:
            assert os.fstat(files[0].fileno()).st_size
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        skerry.connect(**streamed[0], progress=interrupt, workers=1)
    assert files[0].closed
    assert not os.listdir(tmp_path / "scratch")


def test_a_full_disk_is_a_clear_error(streamed, monkeypatch):
    class Full(tempfile.SpooledTemporaryFile):
        def write(self, _):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: Full())
    with pytest.raises(skerry.TooLargeError, match="scratch data in .*No space left.*TMPDIR"):
        skerry.connect(**streamed[0])
    usage = shutil.disk_usage(".")._replace(free=100)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(skerry.TooLargeError, match="the disk has 100 bytes"):
        skerry.connect(**streamed[0])


def test_bad_costs_are_named_by_their_place_in_the_whole_map(monkeypatch):
    monkeypatch.setattr(cost_rows, "_CELLS_AT_A_TIME", 1)
    with pytest.raises(skerry.InputError, match=r"\(2, 1\) is negative"):
        skerry.connect(np.eye(3), "least-cost", cost=[[1, 1, 1], [1, 1, 1], [1, -1, 1]])
    with pytest.raises(skerry.InputError, match="classes 2, 3;"):
        skerry.connect([[1, 2], [3, 1]], "least-cost", land=1, cost={})


def test_later_edits_to_the_costs_do_not_reach_a_plan():
    costs = np.full((1, 3), 5)
    plan = skerry.connect([[1, 0, 1]], "least-cost", cost=costs)
    costs[:] = 9
    assert plan.links().length.tolist() == [5]


@pytest.mark.parametrize("kind", range(5))
def test_sweeps_change_no_path_compiled(monkeypatch, kind):
    rng = np.random.default_rng(kind)
    land = rng.random((60, 150)) < 0.01
    options = {"cost": random_costs(rng, land.shape, kind), "barrier": rng.random(land.shape) < 0.2}
    for more in ({}, {"moves": 4, "wrap": True}, {"max_length": 9, "cell_size": (1, 1.5)}):
        swept = whole(skerry.connect(land, "least-cost", **options, **more))
        with monkeypatch.context() as patched:
            patched.setattr(tile_search, "sweep", lambda *_: None)
            assert whole(skerry.connect(land, "least-cost", **options, **more)) == swept
