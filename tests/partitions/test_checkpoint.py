"""Counts with a checkpoint: the same answer, whatever happens on the way."""

import errno
import json
import os
import random
import shutil
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from test_partitions import random_bounds, random_case

from skerry import Groups, InputError, Partitions, SkerryWarning, TooLargeError
from skerry.frontier import checkpoint, disk_pass, shards
from skerry.partitions.engine import planner

STORED = Path(__file__).parents[1] / "checkpoints"
SQUARE = np.ones((6, 6))
HALVES = 80518  # OEIS A348456
PARTIES = ["ABBAB", "BAABB", "ABABA", "BBAAB"]

# The counts that were interrupted for the folders in `STORED`, by their names.
QUESTIONS = {
    "pieces": lambda **x: Partitions(np.ones((5, 5)), 5, tolerance=0, **x).count_by_cut(),
    "placement": lambda **x: Partitions(PARTIES, 5, tolerance=0, **x).count_by_wins("A"),
    "shapes": lambda **x: Partitions(PARTIES, 2, **x).count(),
    "sums": lambda **x: Partitions(PARTIES, 2, at_least={"A": 4}, **x).count_by_wins("A"),
    "capped": lambda **x: Partitions(PARTIES, 2, at_least={"A": 4}, max_cut=7, **x).count(),
    "groups": lambda **x: Groups(PARTIES, (3, 9), **x).count_by("A"),
    "quota": lambda **x: Groups(PARTIES, at_least={"A": 5}, **x).count_by_size(),
}


class InterruptedCountError(Exception):
    pass


def record(folder):
    return json.loads((folder / checkpoint.RECORD).read_text())["record"]


def last_layer(folder):
    is_begun = (folder / checkpoint.RECORD).exists() and record(folder)["layers"]
    return record(folder)["layers"][-1][0] if is_begun else 0


def interrupt(question, folder):
    def progress(done, total):
        if 2000 * last_layer(folder) >= total:
            raise InterruptedCountError

    with pytest.raises(InterruptedCountError):
        question(checkpoint=folder, progress=progress)


def halves(**options):
    return Partitions(SQUARE, 2, tolerance=0, **options).count()


def files(folder):
    return sorted(path.name for path in folder.iterdir() if path.suffix != ".lock")


@pytest.fixture
def small_tasks(monkeypatch):
    monkeypatch.setattr(disk_pass, "_LARGEST_TASK", 4000)
    monkeypatch.setattr(disk_pass, "_FEWEST_BUCKETS", 2)
    monkeypatch.setattr(disk_pass, "_BUCKETS_A_TASK", 1)


@pytest.fixture
def expanded(monkeypatch):
    """The numbers of the layers that are expanded."""
    layers = []
    expand = shards.Expansion.__call__

    def recorded(task, source):
        layers.append(task.layer)
        return expand(task, source)

    monkeypatch.setattr(shards.Expansion, "__call__", recorded)
    return layers


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::skerry.SkerryWarning")
def test_any_count_is_the_same_on_disk(both_ways, tmp_path, monkeypatch):
    monkeypatch.setattr(disk_pass, "_LARGEST_TASK", 1)
    rng = random.Random(both_ways)
    answered = 0
    for case in range(8 * both_ways):
        source, options, _ = random_case(rng)
        options |= random_bounds(rng) | {"workers": rng.randint(1, 3)}
        if case % 2:
            arguments = source, rng.randint(1, 3)
            kind = Partitions
            options["max_cut"] = rng.choice([None, None, 5])
            ask = rng.choice([kind.count, kind.count_by_cut, lambda x: x.count_by_wins("A")])
        else:
            arguments = (source,)
            kind = Groups
            ask = rng.choice([kind.count, kind.count_by_size, lambda x: x.count_by("A")])
        try:
            expected = ask(kind(*arguments, **options))
        except InputError:  # The map has no such class.
            continue
        assert ask(kind(*arguments, **options, checkpoint=tmp_path / str(case))) == expected
        answered += bool(expected)
    assert answered > 2 * both_ways


@pytest.mark.parametrize("workers", [1, 3])
def test_counts_of_several_words_cross_shards(tmp_path, small_tasks, workers):
    strip = np.ones((5, 22))
    expected = Groups(strip, containing=[(0, 0)]).count()
    assert expected > 2**64
    stored = Groups(strip, containing=[(0, 0)], checkpoint=tmp_path, workers=workers)
    assert stored.count() == expected


def test_a_count_goes_on_from_its_last_whole_layer(tmp_path, expanded, request):
    interrupt(halves, tmp_path)
    layer = last_layer(tmp_path)
    expanded.clear()
    request.getfixturevalue("small_tasks")  # As with less memory than before.
    assert halves(checkpoint=str(tmp_path), workers=2) == HALVES
    assert min(expanded) == layer > 10
    assert files(tmp_path) == [checkpoint.RECORD]
    expanded.clear()
    assert halves(checkpoint=tmp_path) == HALVES
    assert not expanded


@pytest.mark.parametrize("name", QUESTIONS)
def test_folders_of_version_1_are_resumed(tmp_path, expanded, name):
    folder = Path(shutil.copytree(STORED / "1" / name, tmp_path / name))
    layer = last_layer(folder)
    assert QUESTIONS[name](checkpoint=folder) == QUESTIONS[name]()
    assert min(expanded) == layer > 0


@pytest.mark.slow
@pytest.mark.parametrize("harm", ["flip", "index", "cut", "empty", "remove", "swap"])
def test_a_damaged_shard_is_never_counted(tmp_path, small_tasks, harm):
    interrupt(halves, tmp_path)
    layer, listed, _ = record(tmp_path)["layers"][-1]
    path = tmp_path / listed[0][0]
    data = bytearray(path.read_bytes())
    data[{"flip": -8, "index": 15}.get(harm, 0)] ^= harm in ("flip", "index")
    path.write_bytes({"cut": data[:-8], "empty": b""}.get(harm, data))
    if harm == "remove":
        path.unlink()
    if harm == "swap":
        shutil.copy(tmp_path / listed[1][0], path)
    with pytest.warns(SkerryWarning, match=f"{path.name} is damaged.* from layer {layer - 1}$"):
        assert halves(checkpoint=tmp_path) == HALVES


def test_with_both_layers_lost_it_starts_again(tmp_path):
    interrupt(halves, tmp_path)
    for path in tmp_path.glob("*.rows"):
        path.write_bytes(path.read_bytes()[::-1])
    with pytest.warns(SkerryWarning, match="damaged") as caught:
        assert halves(checkpoint=tmp_path) == HALVES
    assert str(caught[-1].message).endswith("from the start")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"layers": [[1', '"layers": [[2', "it is damaged"),
        ("}}", "", "it is damaged"),
        ('"version": 1', '"version": 2', "version 2.*upgrade"),
    ],
)
def test_a_changed_record_is_refused_and_left(tmp_path, old, new, message):
    interrupt(halves, tmp_path)
    path = tmp_path / checkpoint.RECORD
    path.write_text(path.read_text().replace(old, new))
    before = files(tmp_path)
    with pytest.raises(InputError, match=message):
        halves(checkpoint=tmp_path)
    assert files(tmp_path) == before


def test_another_question_is_refused(tmp_path):
    interrupt(halves, tmp_path)
    others = [
        Partitions(SQUARE, 2, tolerance=0, checkpoint=tmp_path).count_by_cut,
        Partitions(SQUARE, 2, tolerance=0.1, checkpoint=tmp_path).count,
        Partitions(SQUARE, 2, tolerance=0, adjacency=8, checkpoint=tmp_path).count,
        Groups(SQUARE, checkpoint=tmp_path).count,
    ]
    for _ in ("interrupted", "finished"):
        for other in others:
            with pytest.raises(InputError, match="another map, rule or question"):
                other()
        assert halves(checkpoint=tmp_path) == HALVES


def test_two_counts_cannot_share_a_folder(tmp_path):
    refusals = []

    def progress(done, total):
        with pytest.raises(InputError, match="another count is using") as caught:
            halves(checkpoint=tmp_path)
        refusals.append(caught)

    assert halves(checkpoint=tmp_path, progress=progress) == HALVES
    assert refusals


def test_other_files_are_left_alone(tmp_path):
    interrupt(halves, tmp_path)
    ours = next(tmp_path.glob("*.rows")).name
    theirs = ["notes.txt", f"{ours}.bak", f"skerry-00000000-{'0' * 16}.rows", "a.steps"]
    for name in theirs:
        (tmp_path / name).write_text("mine")
    assert halves(checkpoint=tmp_path) == HALVES
    assert files(tmp_path) == sorted([*theirs, checkpoint.RECORD])


@pytest.mark.parametrize("writes", [0, 1, 40, 41, 42])
def test_a_full_disk_loses_only_the_layer_in_hand(tmp_path, monkeypatch, writes):
    left = iter(range(writes))
    fsync = os.fsync

    def failing(descriptor):
        is_file = stat.S_ISREG(os.fstat(descriptor).st_mode)
        if is_file and next(left, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        fsync(descriptor)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", failing)
        with pytest.raises(TooLargeError, match="disk is full"):
            halves(checkpoint=tmp_path)
    assert (last_layer(tmp_path) > 10) == (writes > 10)
    assert halves(checkpoint=tmp_path) == HALVES


@pytest.mark.slow
def test_a_count_survives_being_killed(tmp_path):
    (tmp_path / "map.txt").write_text("1111111\n" * 7)
    command = [sys.executable, "-m", "skerry", "count", "map.txt", "--parts", "7"]
    command += ["--tolerance", "0", "--checkpoint", "kept", "--memory", "5MB"]
    for layer in (5, 24, 29):
        with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None and last_layer(tmp_path / "kept") < layer:
                time.sleep(0.002)
            process.kill()
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("158753814\n", "")
    assert files(tmp_path / "kept") == [checkpoint.RECORD]


@pytest.mark.slow
def test_a_cluster_counts_although_a_worker_is_killed(tmp_path, run):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster:
        with distributed.Client(cluster) as client:
            victims = list(client.run(os.getpid).values())[:1]

            def progress(done, total):
                if victims and last_layer(tmp_path / "a") > 20:
                    os.kill(victims.pop(), signal.SIGKILL)

            assert halves(checkpoint=tmp_path / "a", progress=progress) == HALVES
            assert not victims
            assert QUESTIONS["placement"](checkpoint=tmp_path / "b") == QUESTIONS["placement"]()
        before = cluster.scheduler.n_tasks
        flags = "--checkpoint", "c", "--scheduler", cluster.scheduler_address
        assert run("count", "-", *flags, stdin="111\n" * 3).out == "218\n"
        assert cluster.scheduler.n_tasks > before


def test_a_worker_that_cannot_see_the_folder_says_so(tmp_path):
    with pytest.raises(InputError, match="folder that all its machines share"):
        checkpoint.Folder(str(tmp_path), "0").check_is_shared()


def test_refusals_for_memory_name_the_checkpoint():
    square = np.ones((12, 12))
    with pytest.raises(TooLargeError, match="checkpoint="):
        Partitions(square, 2, tolerance=0, memory="1MB").count()
    with pytest.raises(TooLargeError, match="checkpoint="):
        Groups(square, memory=10**5).count()
    with pytest.raises(TooLargeError) as caught:
        Groups(square, memory=10**5).sample()
    assert "--checkpoint" not in str(caught.value)


@pytest.mark.slow
def test_too_little_disk_is_forecast_and_frees_the_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(planner, "engines_for", lambda _: [planner.PIECES])
    monkeypatch.setattr(checkpoint.Checkpoint, "free_bytes", lambda _: 10**6)
    with pytest.raises(TooLargeError, match=r"GB of disk.* 1 MB that are free"):
        Partitions(np.ones((9, 9)), 9, tolerance=0, checkpoint=tmp_path).count()
    assert files(tmp_path) == [checkpoint.RECORD]
    assert QUESTIONS["pieces"](checkpoint=tmp_path) == QUESTIONS["pieces"]()


def test_rounded_amounts_have_both_their_counts_kept(tmp_path):
    options = {"amounts": {"x": [[0.1 + 0.2, 1e9], [5, 7]]}, "at_most": {"x": 20}}
    assert Groups(np.ones((2, 2)), checkpoint=tmp_path, **options).count() == 6
    assert files(tmp_path) == [checkpoint.RECORD, "skerry-strict"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--checkpoint file", "it is a file"),
        ("--checkpoint a --engine grow", "for the sweep"),
        ("--checkpoint a --per-cell", "no meaning with --per-cell"),
        ("--scheduler tcp://127.0.0.1:1", "needs --checkpoint"),
    ],
)
def test_misuse_is_named(run, flags, message):
    Path("file").write_text("mine")
    outcome = run("count", "-", *flags.split(), stdin="11\n11\n")
    assert outcome.status == 2
    assert message in outcome.err
