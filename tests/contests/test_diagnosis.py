"""The fixed inputs, the known mistakes, and source files."""

import json
import random
import shutil
import sys
from itertools import islice
from pathlib import Path

import pytest
import solutions
import student

import skerry
from skerry.contests import text
from skerry.contests.api.judge import PROBLEMS
from skerry.contests.engine.traps import marks_of


def by_the_library(kind, marks):
    if kind is PROBLEMS["1941"]:
        return skerry.Groups(marks, size=7, at_least={True: 4}).count() if marks.any() else 0
    plan = skerry.connect(marks, min_length=2)
    return plan.total if plan.connected else -1


@pytest.mark.parametrize("kind", PROBLEMS.values())
def test_the_fixed_inputs_tell_all_known_methods_apart(kind):
    fixed = marks_of(kind.fixed_inputs)
    names = "", *kind.methods.MISTAKES
    answers = {name: tuple(kind.methods.solve(x, name)[0] for x in fixed) for name in names}
    assert len(set(answers.values())) == len(names)
    for name in kind.methods.MISTAKES:
        assert text.say("en", name) != text.say("ko", name)
        for marks, right, wrong in zip(fixed, answers[""], answers[name], strict=True):
            assert right == wrong or name == "corners" or kind.methods.in_question(marks, name)[1]
    for marks in [*fixed, *islice(kind.random_inputs(random.Random(0)), 40)]:
        case = kind.of_marks(marks)
        assert (case.beyond_limits(), case.answer()) == (None, kind.methods.solve(marks)[0])
        assert case.answer() == by_the_library(kind, marks)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it needs a timer's signal")
@pytest.mark.parametrize(
    ("problem", "solution", "others", "seconds"),
    [
        ("17472", solutions.kruskal, 200, 0.2),
        ("17472", solutions.prim, 200, 0.2),
        ("1941", solutions.growing, 5, 1),
        ("1941", solutions.bits, 5, 1),
    ],
)
def test_a_mutant_that_passes_the_fixed_inputs_passes_others(problem, solution, others, seconds):
    kind = PROBLEMS[problem]
    fixed = marks_of(kind.fixed_inputs)
    drawn = list(
        islice(
            kind.random_inputs(
                random.Random(1),
            ),
            others,
        )
    )

    def passes(program, inputs):
        return all(
            solutions.outcome(program, x, seconds) == kind.methods.solve(x)[0] for x in inputs
        )

    assert passes(solution, fixed + drawn)
    for source, mutant in solutions.mutants(solution):
        assert not passes(mutant, fixed) or passes(mutant, drawn), source


@pytest.mark.slow
def test_the_mistake_is_named_and_shown(run):
    against = f"'{Path(sys.executable).as_posix()}' -S '{student.__file__}' 17472 own_island"
    done = run("judge", 17472, "--against", against, "--seed", 2, "-o", "why.svg")
    assert "run on across its own island, counting only the water." in done.out
    assert "row 0  1   .*  1   .*  2\n" in done.out
    assert "your program builds" in Path("why.svg").read_text()
    assert "자기 섬을 다시 만나도" in run("judge", 17472, "--against", against, "--lang", "ko").out
    Path("guess.py").write_text("print(2)")
    done = run("judge", 17472, "--against", "guess.py", "--json")
    assert (done.status, json.loads(done.out)["mistake"]) == (1, None)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "tool", "code"),
    [
        ("my one.py", sys.executable, "print(2)"),
        ("a.c", "gcc", '#include <stdio.h>\nint main() { puts("2"); }'),
        ("a.cpp", "g++", '#include <cstdio>\nint main() { std::puts("2"); }'),
        ("a.js", "node", "console.log(2)"),
        (
            "boj.java",
            "javac",
            "package a.b;\npublic class Main {"
            "public static void main(String[] x) { System.out.println(2); } }",
        ),
    ],
)
def test_a_source_file_is_built(run, name, tool, code):
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    Path(name).write_text(code)
    done = run("judge", 17472, "--against", name, "--tries", 1, "--time-limit", 100)
    assert (done.status, "Its slowest run took" in done.out) == (0, True)
    Path(name).write_text(code + "\n)")
    done = run("judge", 17472, "--against", name)
    assert (done.status, f"{name}: it does not compile" in done.err) == (2, True)
    assert [each.name for each in Path().iterdir()] == [name]


def test_a_fault_of_the_set_up_is_not_the_programs(run, monkeypatch):
    for against in ("mine.cpp", "python mine.py"):
        done = run("judge", 17472, "--against", against)
        assert (done.status, "there is no such file" in done.err) == (2, True)
    Path("mine.cpp").write_text("int main() {}")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(skerry.InputError, match=r"it needs g\+\+ or clang\+\+"):
        skerry.judge_program(17472, Path("mine.cpp"))
