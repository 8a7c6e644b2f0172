"""Testing students' programs, and explaining answers."""

import json
import shlex
import sys

import pytest
import student

import skerry
from skerry import reference


def command(problem, mistake):
    return [sys.executable, "-S", student.__file__, str(problem), mistake]


def land_of(text):
    return [list(map(int, line.split())) for line in text.splitlines()[1:]]


def is_valid(land):
    islands = len(set(reference.number_islands(land).values()))
    return max(len(land), len(land[0])) <= 10 and 2 <= islands <= 6


@pytest.mark.slow
@pytest.mark.parametrize(
    "mistake", ["short", "hidden", "beside", "crossing", "apart", "own_island"]
)
def test_each_mistake_with_bridges_is_caught_and_shrunk(mistake):
    verdict = skerry.judge_program(17472, command(17472, mistake), seed=0, time_limit=100)
    land = land_of(verdict.counterexample)
    assert is_valid(land)
    assert len(land) * len(land[0]) <= 42
    assert verdict.expected == reference.solve_17472(land) != verdict.got
    assert verdict.got == student.bridge_total(verdict.counterexample, mistake)
    assert verdict.mistake == mistake


@pytest.mark.slow
@pytest.mark.parametrize("mistake", ["walk", "twice", "wrap"])
def test_each_mistake_with_groups_is_caught_and_shrunk(mistake):
    verdict = skerry.judge_program(1941, command(1941, mistake), seed=0, time_limit=100)
    assert verdict.counterexample.count("S") == 4
    assert verdict.expected == student.group_count(verdict.counterexample, "") != verdict.got
    assert verdict.mistake == mistake


@pytest.mark.slow
@pytest.mark.parametrize("problem", [17472, 1941])
def test_a_right_program_passes(problem, run):
    against = shlex.join(command(problem, "none"))
    done = run("judge", problem, "--against", against, "--tries", 12, "--seed", 1, "--json")
    assert (done.status, done.json["counterexample"], done.json["tries"]) == (0, None, 12)


@pytest.mark.parametrize(
    ("code", "seconds", "fault", "got"),
    [
        ("1 / 0", 100, "crash", "it exited with 1: ZeroDivisionError: division by zero"),
        ("while True: pass", 0.2, "time-out", "it ran for over 0.2 s"),
        ("print('total', 3)", 100, "no number", "it printed 'total 3'"),
    ],
)
def test_other_faults_are_named(code, seconds, fault, got, run):
    against = shlex.join([sys.executable, "-S", "-c", code])
    arguments = ("judge", 17472, "--against", against, "--seed", 2, "--time-limit", seconds)
    done = run(*arguments, "--json")
    facts = json.loads(done.out)
    assert (done.status, facts["fault"], facts["got"]) == (1, fault, got)
    assert facts["counterexample"] in run(*arguments).out


def test_the_command_has_no_shell():
    with pytest.raises(skerry.InputError, match="no shell"):
        skerry.judge_program(1941, "python mine.py < input.txt")
    with pytest.raises(skerry.InputError, match="cannot run 'no-such-program'"):
        skerry.judge_program(1941, "no-such-program")


@pytest.mark.slow
def test_a_set_of_cases(run, tmp_path):
    assert run("judge", 17472, "--cases", "set", "--tries", 24).status == 0
    answers = []
    for path in (tmp_path / "set").glob("*.in"):
        land = land_of(path.read_text())
        answers.append(int(path.with_suffix(".out").read_text()))
        assert is_valid(land)
        assert answers[-1] == reference.solve_17472(land)
    assert len(answers) == 24
    assert 0 < answers.count(-1) <= 16
    assert "it exists" in run("judge", 17472, "--cases", "set", "--tries", 2).err


def test_explanations(run, tmp_path):
    cross = "5 5\n0 0 1 0 0\n0 0 0 0 0\n1 0 0 0 1\n1 0 0 0 0\n1 1 1 0 0\n"
    out = run("judge", 17472, "--explain", "-o", "steps.svg", stdin=cross).out
    assert "row 2  2  -  +  -  3" in out
    assert "paid twice" in out
    assert "The answer is 6" in (tmp_path / "steps.svg").read_text()
    assert "2 to 6 islands" in run("judge", 17472, "--explain", stdin="1 3\n1 1 1").out
    out = run("judge", 1941, "--explain", stdin="SSSSY\n" + "YYYYY\n" * 4).out
    assert "at least 4 S       1,330" in out
    assert "Only the first 5 groups" in out
