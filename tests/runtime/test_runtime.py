"""Kernels: their declared types, their machine code, and the cache that holds it."""

import json
import os
import py_compile
import subprocess
import sys
import threading
import time
from typing import Annotated, NamedTuple

import numpy as np
import pytest
from packaging import tags

import hatch_build
import skerry
from skerry.runtime import kernels, loader, precompile, store, targets
from skerry.runtime.arrays import ByteMatrix, Floats, Int32s, Int64s
from skerry.runtime.kernels import entry
from skerry.runtime.lazy import cached_property
from skerry.runtime.primitives import bit, count_bits, lowest_bit, nonzero_bits, shift_down

on_posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and limits")


class Pair(NamedTuple):
    keys: Annotated[Int32s, "items"]
    values: Annotated[Floats, "items"]


@entry()
def use_primitives(word: int, octets: ByteMatrix) -> tuple[int, int, int, int, int]:
    row = octets[0]
    return bit(63), count_bits(word), lowest_bit(word), shift_down(word, 62), nonzero_bits(row, 1)


@entry("totals")
def weigh(
    pair: Pair, totals: Annotated[Floats, 2], scale: float, negate: bool
) -> tuple[float, bool]:
    for index in range(len(pair.keys)):
        totals[pair.keys[index]] += pair.values[index] * (-scale if negate else scale)
    return totals[0], totals[1] > 0


@entry("words")
def fill(words: Int64s, count: int) -> None:
    for index in range(count):
        words[index] = 0


@entry("flags")
def wait_for_flag(flags: Int64s, other: Int64s) -> None:
    """`other` is the same array, so the compiler must read it again after each write."""
    while not other[0] and flags[1] < 10**11:
        flags[1] += 1
        flags[2 + flags[1] % 2] = flags[1]


@pytest.mark.slow
def test_primitives_treat_words_as_plain_bits(both_ways):
    octets = np.zeros((1, 65), np.uint8)
    octets[0, [0, 2, 64]] = 9, 2, 255
    assert use_primitives(np.int64(-8), octets) == (-(2**63), 61, 3, 3, 2 - 2**63)
    assert use_primitives(np.int64(0), octets)[1:4] == (0, 64, 0)


def test_arguments_and_results_cross_unchanged(both_ways):
    pair, totals = Pair(np.array([0, 1, 0], "i4"), np.array([1.5, -2, 4])), np.zeros(2)
    pair.values.flags.writeable = False
    assert weigh(pair, totals, 2, np.True_) == (-11.0, True)
    assert totals.tolist() == [-11, 4]


KEYS, VALUES = np.zeros(3, "i4"), np.ones(3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((Pair(np.zeros(3, "i8"), VALUES), np.zeros(2), 1.0, True), "pair.keys.*int32, not.*int64"),
        ((Pair(KEYS.astype(">i4"), VALUES), np.zeros(2), 1.0, True), "pair.keys.*int32"),
        ((Pair(KEYS, np.ones((3, 1))), np.zeros(2), 1.0, True), "1-D.*not a 2-D"),
        ((Pair(KEYS, np.ones(6)[::2]), np.zeros(2), 1.0, True), "values must be C-contiguous"),
        ((Pair(KEYS, np.ones(2)), np.zeros(2), 1.0, True), "values has an axis of 2, not 3"),
        ((Pair(KEYS, VALUES), np.zeros(1), 1.0, True), "totals has an axis of 1, not 2"),
        ((Pair(KEYS, VALUES), np.frombuffer(bytes(16)), 1.0, True), "totals must be writable"),
        ((Pair(KEYS, VALUES), [0.0, 0.0], 1.0, True), "not list"),
        ((Pair(KEYS, VALUES), np.zeros(2), "1", True), "wrong scalar"),
        ((Pair(KEYS, VALUES), np.zeros(2), 1.0), "takes 4 items, not 3"),
    ],
)
def test_a_wrong_argument_is_an_error_in_python(both_ways, arguments, message):
    with pytest.raises(TypeError, match=message):
        weigh(*arguments)


@pytest.mark.slow
def test_bounds_checks_catch_a_stray_index(monkeypatch):
    monkeypatch.setattr(kernels, "mode", "checked")
    with pytest.raises(IndexError, match="fill"):
        fill(np.ones(3, np.int64), 4)


def test_a_call_releases_the_gil(monkeypatch):
    monkeypatch.setattr(kernels, "mode", "always")
    flags = np.zeros(4, np.int64)
    waiting = threading.Thread(target=wait_for_flag, args=(flags, flags))
    waiting.start()
    while not flags[1]:
        time.sleep(0.001)
    flags[0] = 1
    waiting.join()
    assert flags[1] < 10**11


@pytest.mark.slow
@pytest.mark.parametrize("load", [loader.load_directly, loader.load_with_llvm])
def test_both_loaders_run_every_target(monkeypatch, load):
    """`fill` becomes a call of memset, which the loader must find."""
    names = [target.name for target in targets.supported_targets()]
    for variant, stored in store.run_compiler(__name__, names, False).items():
        code = store.unseal(stored, kernels.fingerprint(__name__), variant)
        if (addresses := load(code, ["skerry_fill"])) is None:
            pytest.skip("this platform has no direct loader")
        function = kernels._MachineFunction(addresses[0])
        monkeypatch.setattr(fill, "machine_code", {kernels.mode: function})
        fill(words := np.ones(500, np.int64), 499)
        assert words.tolist() == [0] * 499 + [1]


JOBS = """
import numpy as np, skerry
rng = np.random.default_rng(0)
land, costs = rng.random((70, 90)) < 0.02, rng.integers(1, 9, (70, 90))
classes = rng.integers(0, 2, (5, 6))
results = [
    skerry.connect(land).total,
    skerry.connect(land, "euclidean").total,
    skerry.connect(land, "least-cost", cost=costs).total,
    skerry.link_patches(land, max_length=9).importance("PC", 4).total.sum(),
    skerry.steiner_tree(land[:20, :30], costs[:20, :30]).total,
    skerry.Partitions(classes, 3, tolerance=0).count(),
    skerry.Groups(classes, 9, majority=1, engine="solver").best(costs[:5, :6]).weight,
    *(skerry.Groups(classes, 6, majority=1, engine=x).count() for x in ("grow", "slide", "sweep")),
]
"""


@pytest.mark.slow
def test_real_jobs_run_through_the_loader_of_other_platforms():
    only_llvm = "from skerry.runtime import loader; loader.load_directly = lambda *_: None"
    program = f"{only_llvm}{JOBS}print(results)"
    printed = subprocess.check_output([sys.executable, "-W", "error", "-c", program], text=True)
    exec(JOBS, names := {})
    assert printed == f"{names['results']}\n"


@pytest.mark.parametrize(
    ("supported", "tag"),
    [
        (
            ["linux_x86_64", "manylinux_2_36_x86_64", "manylinux_2_17_x86_64", "manylinux1_x86_64"],
            "manylinux_2_17_x86_64",
        ),
        (["musllinux_1_2_aarch64", "musllinux_1_1_aarch64"], "musllinux_1_1_aarch64"),
        (list(tags.mac_platforms((15, 3), "arm64")), "macosx_15_0_arm64"),
        (["win_amd64"], "win_amd64"),
    ],
)
def test_a_wheel_has_a_tag_that_indexes_and_installers_take(supported, tag):
    assert hatch_build.platform_tag(supported) == tag


def test_a_long_job_does_not_block_another_thread():
    entered, released = threading.Event(), threading.Event()

    class Job:
        def __init__(self, waits):
            self.waits = waits

        @cached_property
        def result(self):
            entered.set()
            return released.wait(30) if self.waits else released.set()

    slow = Job(waits=True)
    waiting = threading.Thread(target=lambda: slow.result)
    waiting.start()
    entered.wait()
    assert Job(waits=False).result is None
    waiting.join()
    assert slow.result is True


def test_a_target_needs_all_of_its_features(monkeypatch):
    if len(targets.TARGETS) == 1:
        pytest.skip("this platform has one target")
    from llvmlite import binding
    from numpy._core import _multiarray_umath

    def supported(flags):
        monkeypatch.setattr(_multiarray_umath, "__cpu_features__", flags)
        return [target.name for target in targets.supported_targets.__wrapped__()]

    assert supported({"X86_V3": False, "AVX2": True}) == ["baseline"]
    assert supported({"X86_V3": True, "X86_V4": True}) == ["avx2", "baseline"]
    lacking_one = dict.fromkeys(targets.TARGETS[0].llvm_flags.split(), True) | {"bmi2": False}
    monkeypatch.setattr(binding, "get_host_cpu_features", lambda: lacking_one)
    assert supported({"AVX2": True}) == ["baseline"]


class Project:
    """A kernel in one file, whose helper and constant are in others, with a cache of its own."""

    PROGRAM = """
import json, sys, warnings
from skerry.runtime import store
compiled = []
store.on_compile = lambda: compiled.append(True)
store.PACKAGED = "packaged"
from job import answer
with warnings.catch_warnings(record=True) as caught:
    print(json.dumps([answer(2), bool(compiled), [str(each.message) for each in caught]]))
assert "numba" not in sys.modules
"""

    def __init__(self, folder):
        self.folder, self.cache = folder, folder / "cache"
        self.write("constant", "FACTOR = 10")
        self.write("helper", "@kernel\ndef more(x): return x + 1")
        self.write(
            "job",
            "from constant import FACTOR\nfrom helper import more\n"
            "@entry()\ndef answer(x: int) -> int: return FACTOR * more(x)",
        )

    def write(self, name, code):
        head = "from skerry.runtime.kernels import entry, kernel\n"
        (self.folder / f"{name}.py").write_text(head + code)

    def package(self):
        (self.folder / "packaged").mkdir()
        packaging = (
            "from skerry.runtime import precompile; precompile.kernel_modules = lambda: ['job']; "
            "precompile.write_packaged('packaged')"
        )
        subprocess.check_call([sys.executable, "-B", "-c", packaging], cwd=self.folder)

    def run(self, before=""):
        """Return the answer, whether it was compiled for, and the warnings."""
        settings = {"SKERRY_CACHE_DIR": str(self.cache), "SKERRY_JIT": "always"}
        command = [sys.executable, "-B", "-c", before + self.PROGRAM]
        return json.loads(
            subprocess.check_output(command, cwd=self.folder, env=os.environ | settings)
        )


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.mark.slow
def test_an_edit_never_runs_stale_code(project):
    assert [project.run(), project.run()] == [[30, True, []], [30, False, []]]
    project.write("helper", "@kernel\ndef more(x): return x + 2")
    assert project.run() == [40, True, []]
    project.write("constant", "FACTOR = 11")
    assert project.run() == [44, True, []]


@pytest.mark.slow
def test_damaged_code_is_rebuilt(project):
    project.run()
    (path,) = project.cache.iterdir()
    whole = path.read_bytes()
    for damaged in (b"", whole[:-9], whole[:100] + b"\xcc" + whole[101:]):
        path.write_bytes(damaged)
        assert project.run() == [30, True, []]
    assert project.run() == [30, False, []]


@pytest.mark.slow
def test_a_bundle_with_no_sources_uses_the_packaged_code(project):
    project.package()
    for source in project.folder.glob("*.py"):
        py_compile.compile(source, source.with_suffix(".pyc"))
        source.unlink()
    assert project.run() == [30, False, []]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's switch against running memory")
@pytest.mark.parametrize("loading", ["", "loader.load_directly = lambda *_: None; "])
def test_where_memory_may_not_run_kernels_are_interpreted(project, loading):
    deny = "import ctypes; assert not ctypes.CDLL(None).prctl(65, 1, 0, 0, 0)"  # PR_SET_MDWE
    if subprocess.run([sys.executable, "-c", deny], capture_output=True).returncode:
        pytest.skip("this Linux is older than 6.3")
    project.run()
    answer, _, (warning,) = project.run(f"from skerry.runtime import loader; {loading}{deny}")
    assert answer == 30
    assert "job has no machine code" in warning


@pytest.mark.slow
def test_packaged_code_needs_no_cache_and_no_compiler(project):
    project.package()
    for target in targets.supported_targets():  # With the best one damaged, the next is taken.
        assert project.run() == [30, False, []]
        (project.folder / "packaged" / f"job.{target.name}.bin").write_bytes(b"")
    assert not project.cache.exists()
    assert project.run() == [30, True, []]


@pytest.mark.slow
@on_posix
def test_a_cache_that_cannot_be_written_costs_no_answer(project):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert project.run(limit) == [30, True, []]
    assert not list(project.cache.iterdir())
    project.cache = project.folder / "job.py" / "cache"
    assert project.run() == [30, True, []]


@pytest.mark.slow
@on_posix
def test_code_that_others_could_have_changed_is_not_loaded(project):
    project.run()
    for path, mode in ((next(project.cache.iterdir()), 0o666), (project.cache, 0o777)):
        path.chmod(mode)
        assert project.run() == [30, True, []]


def test_with_no_compiler_kernels_are_interpreted(project):
    answer, _, (warning,) = project.run("import sys; sys.executable = '/no/such/python'")
    assert answer == 30
    assert "job has no machine code" in warning


def test_every_entry_point_is_found_for_precompiling():
    skerry.connect(["#.#"]), skerry.Groups(["#.#"]).count()
    own = {module for module in kernels.entries if module.startswith("skerry.")}
    assert len(own) > 10
    assert own <= set(precompile.kernel_modules())


@pytest.mark.parametrize(
    "command", ["judge 1941 1941.txt", "connect korea.txt --route least-cost", "count 1941.txt"]
)
def test_commands_do_not_import_numba(examples, command):
    program = f"import sys; from skerry.cli.program import run; status = run({command.split()}); "
    program += "sys.exit(status or 'numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], cwd=examples, capture_output=True, check=True)


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("judge 17472 17472.txt", ["chardet", "skerry.runtime.kernels", "skerry.cli.connect"]),
        ("judge 1941 1941.txt", ["chardet", "skerry.runtime.kernels", "skerry.groups"]),
        ("connect korea.txt", ["chardet", "xml", "skerry.groups", "skerry.cli.judge"]),
        ("count 1941.txt", ["skerry.bridges", "skerry.partitions"]),
    ],
)
def test_a_command_loads_only_its_own_job(examples, command, unwanted):
    program = f"import sys; from skerry.cli.program import run; status = run({command.split()}); "
    program += f"sys.exit(status or ' '.join(sys.modules.keys() & {unwanted}) or 0)"
    done = subprocess.run([sys.executable, "-c", program], cwd=examples, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_the_public_names_are_documented():
    assert dir(skerry) == sorted([*skerry.__all__, "__version__"])
    for name in skerry.__all__:
        public = getattr(skerry, name)
        members = [member for key, member in vars(public).items() if not key.startswith("_")]
        assert public.__doc__
        assert all(
            member.__doc__ for member in members if callable(member) or isinstance(member, property)
        )
