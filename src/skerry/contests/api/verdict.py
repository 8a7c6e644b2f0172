"""`judge_program` and `save_cases`: testing a program for one of the contest problems."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from skerry.contests.api.judge import PROBLEMS, Answer, Contest
from skerry.contests.engine.programs import TIME_OUT, WRONG, Run, arguments_of, run_program
from skerry.errors import InputError
from skerry.formatting import counted, printable
from skerry.io.targets import check_targets
from skerry.results.result import Result
from skerry.runtime.atomic import replacing
from skerry.runtime.threads import Progress
from skerry.sources.checks import one_of, positive_number, whole_number


@dataclass
class Verdict(Result):
    """What `judge_program` returns. If the program passed, all but `tries` and `seed` are `None`.

    Attributes:
        counterexample: A small valid input on which the program fails.
        fault: "wrong answer", "crash", "time-out" or "no number".
        got: The program's answer, or what it did in place of one.
        answer: The right answer, with its explanation.

    >>> import sys
    >>> skerry.judge_program(1941, [sys.executable, "-c", "print('none')"], tries=1).fault
    'no number'
    """

    tries: int
    seed: int
    counterexample: str | None = None
    fault: str | None = None
    got: int | str | None = None
    answer: Answer | None = None

    @property
    def expected(self) -> int | None:
        """The right answer to the counterexample."""
        return self.answer.answer if self.answer else None

    def _facts(self) -> dict[str, Any]:
        names = ("counterexample", "expected", "got", "fault", "tries", "seed")
        return {name: getattr(self, name) for name in names}

    def __str__(self) -> str:
        if self.answer is None:
            return (
                f"The program was right on {counted(self.tries, 'input')}, with seed {self.seed}."
            )
        did = f"it printed {self.got}" if self.fault == WRONG else printable(self.got)
        return (
            f"Try {self.tries} with seed {self.seed} failed: {self.fault}. On this input\n\n"
            f"{self.counterexample}\nthe answer is {self.expected}, but {did}\n\n{self.answer}"
        )


def _cases(problem: int | str, count: object, name: str, seed: int) -> Iterator[Contest]:
    kind = PROBLEMS[one_of(str(problem), "problem", PROBLEMS)]
    generator = np.random.default_rng(whole_number(seed, "seed", 0))
    cases: Iterator[Contest] = kind.cases(generator)
    return islice(cases, whole_number(count, name, 1))


def judge_program(
    problem: int | str,
    command: str | Sequence[str],
    *,
    tries: int = 200,
    seed: int | None = None,
    time_limit: float = 5,
    progress: Progress | None = None,
) -> Verdict:
    """Run a program on valid inputs of problem 17472 or 1941, until it fails on one.

    Args:
        command: The program and its arguments. It runs with no shell, and reads standard input.
        seed: Repeats a run. By default a new one is drawn.
        time_limit: Seconds for each input.

    >>> import sys
    >>> skerry.judge_program(17472, [sys.executable, "-c", "print(-1)"], seed=0).fault
    'wrong answer'
    """
    arguments = arguments_of(command)
    seconds = positive_number(time_limit, "time_limit")
    seed = int(np.random.default_rng().integers(10**6)) if seed is None else seed

    def run(case: Contest) -> Run:
        return run_program(arguments, case.text(), case.answer(), seconds)

    for number, case in enumerate(_cases(problem, tries, "tries", seed), 1):
        if (outcome := run(case)).fault:
            case, outcome = _shrunk(case, outcome, run)
            answer = Answer(case.answer(), "\n".join(case.explain()), case)
            return Verdict(number, seed, case.text(), *outcome, answer)
        if progress:
            progress(number, tries)
    return Verdict(tries, seed)


def _shrunk(case: Contest, outcome: Run, run: Callable[[Contest], Run]) -> tuple[Contest, Run]:
    """Make an input smaller for as long as it is valid and fails in the same way."""
    while outcome.fault != TIME_OUT:  # Each step would take the whole time limit.
        for marks in case.smaller(case.marks):
            smaller = case.of_marks(marks)
            if not smaller.beyond_limits() and (again := run(smaller)).fault == outcome.fault:
                case = smaller
                outcome = again
                break
        else:
            break
    return case, outcome


def save_cases(
    problem: int | str,
    folder: str | os.PathLike[str],
    *,
    count: int = 200,
    seed: int = 0,
    overwrite: bool = False,
) -> None:
    """Write inputs of problem 17472 or 1941 as `001.in` and so on, and their answers as `.out`.

    >>> skerry.save_cases(1941, "cases", count=2)
    """
    texts = {}
    for number, case in enumerate(_cases(problem, count, "count", seed), 1):
        stem = os.path.join(folder, f"{number:03}")
        texts[f"{stem}.in"] = case.text()
        texts[f"{stem}.out"] = f"{case.answer()}\n"
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as error:
        raise InputError(f"{os.fspath(folder)}: cannot make it: {error.strerror}") from error
    check_targets([(path, (".in", ".out")) for path in texts], overwrite)
    for path, text in texts.items():
        with replacing(path) as draft, open(draft, "w", newline="", encoding="ascii") as file:
            file.write(text)
