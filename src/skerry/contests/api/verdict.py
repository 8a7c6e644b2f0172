"""`judge_program` and `save_cases`: testing a program for one of the contest problems."""

import os
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Any, Literal

import numpy as np

from skerry.contests.api.judge import PROBLEMS, Answer, Contest, label_grid
from skerry.contests.engine.building import runnable
from skerry.contests.engine.programs import TIME_OUT, WRONG, Run, run_program
from skerry.contests.engine.traps import marks_of
from skerry.contests.text import LANGUAGES, say
from skerry.errors import InputError
from skerry.formatting import printable
from skerry.io.targets import check_targets
from skerry.results.result import Result
from skerry.runtime.atomic import replacing
from skerry.runtime.threads import Progress
from skerry.sources.checks import one_of, positive_number, whole_number


@dataclass
class Verdict(Result):
    """What `judge_program` returns. If the program passed, it has no fault nor counterexample.

    Attributes:
        counterexample: A small valid input on which the program fails.
        fault: "wrong answer", "crash", "time-out" or "no number".
        got: The program's answer, or what it did in place of one.
        answer: The right answer, with its explanation.
        mistake: The usual mistake whose answers match the program's on every input tried, if any.
        slowest: The seconds of its slowest run.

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
    mistake: str | None = None
    slowest: float = field(default=0, compare=False)
    _diagnosis: str = field(default="", repr=False)
    _lang: str = field(default="en", repr=False)

    @property
    def expected(self) -> int | None:
        """The right answer to the counterexample."""
        return self.answer.answer if self.answer else None

    def _facts(self) -> dict[str, Any]:
        names = (
            "counterexample",
            "expected",
            "got",
            "fault",
            "tries",
            "seed",
            "mistake",
            "slowest",
        )
        return {name: getattr(self, name) for name in names}

    def __str__(self) -> str:
        lang = self._lang
        if self.answer is None:
            return say(lang, "passed", self.tries, "s" * (self.tries != 1), self.seed, self.slowest)
        did = say(lang, "printed" if self.fault == WRONG else "did", printable(self.got))
        fault = say(lang, str(self.fault))
        facts = self.tries, self.seed, fault, self.counterexample, self.expected, did
        paragraphs = say(lang, "failed", *facts), self._diagnosis, str(self.answer)
        return "\n\n".join(filter(None, paragraphs))


def _kind(problem: int | str) -> type[Contest]:
    return PROBLEMS[one_of(str(problem), "problem", PROBLEMS)]


def _cases(kind: type[Contest], count: object, name: str, seed: int) -> Iterator[Contest]:
    generator = random.Random(whole_number(seed, "seed", 0))
    inputs = chain(marks_of(kind.fixed_inputs), kind.random_inputs(generator))
    return (kind.of_marks(marks) for marks in islice(inputs, whole_number(count, name, 1)))


class _Trial:
    """Runs a program, and keeps what it did on each input."""

    def __init__(self, arguments: list[str], seconds: float) -> None:
        self._arguments = arguments
        self._seconds = seconds
        self.runs: dict[str, tuple[Contest, Run]] = {}

    def run(self, case: Contest) -> Run:
        if (text := case.text()) not in self.runs:
            expected = case.methods.solve(case.marks)[0]
            self.runs[text] = case, run_program(self._arguments, text, expected, self._seconds)
        return self.runs[text][1]

    @property
    def slowest(self) -> float:
        return max(run.seconds for _, run in self.runs.values())

    def mistake(self, kind: type[Contest]) -> str | None:
        """Return the mistake that gives all the program's answers, on the fixed inputs too."""

        def explains(name: str, case: Contest) -> bool:
            return bool(kind.methods.solve(case.marks, name)[0] == self.run(case).got)

        cases = [case for case, _ in reversed(self.runs.values())]
        cases += map(kind.of_marks, marks_of(kind.fixed_inputs))
        names = kind.methods.MISTAKES
        return next((x for x in names if all(explains(x, case) for case in cases)), None)


def judge_program(
    problem: int | str,
    command: str | os.PathLike[str] | Sequence[str],
    *,
    tries: int = 200,
    seed: int | None = None,
    time_limit: float | Literal["auto"] = "auto",
    lang: Literal["en", "ko"] = "en",
    progress: Progress | None = None,
) -> Verdict:
    """Run a program on valid inputs of problem 17472 or 1941, until it fails on one.

    Args:
        command: A source file, which is built first, or a program and its arguments. It runs with
            no shell, and reads standard input.
        seed: Repeats a run. By default a new one is drawn. The first inputs are always the same.
        time_limit: Seconds for each input: by default 5 for 17472, and 30 for 1941.
        lang: The language of the verdict's text: English or Korean.

    >>> import sys
    >>> skerry.judge_program(17472, [sys.executable, "-c", "print(-1)"], seed=0).fault
    'wrong answer'
    """
    kind = _kind(problem)
    one_of(lang, "lang", LANGUAGES)
    seconds = kind.seconds if time_limit == "auto" else positive_number(time_limit, "time_limit")
    seed = random.SystemRandom().randrange(10**6) if seed is None else seed
    cases = _cases(kind, tries, "tries", seed)
    with runnable(command) as arguments:
        trial = _Trial(arguments, seconds)
        for number, case in enumerate(cases, 1):
            if trial.run(case).fault:
                return _failure(trial, case, Verdict(number, seed, _lang=lang), lang)
            if progress:
                progress(number, tries)
    return Verdict(tries, seed, slowest=trial.slowest, _lang=lang)


def _failure(trial: _Trial, case: Contest, verdict: Verdict, lang: str) -> Verdict:
    case, outcome = _shrunk(case, trial.run(case), trial.run)
    mistake = trial.mistake(type(case)) if outcome.fault == WRONG else None
    diagnosis = say(lang, "alike", len(trial.runs), say(lang, mistake)) if mistake else ""
    is_extra, cells = case.methods.in_question(case.marks, mistake) if mistake else (False, ())
    steps = []
    if cells:
        verb = case.too_many if is_extra else case.too_few
        _, letters, shades = next(case.steps())
        shades[tuple(np.transpose(cells))] = 2
        marked = label_grid(np.char.add(letters, np.where(shades == 2, "*", " ")).tolist())
        diagnosis = "\n".join(
            [diagnosis, say(lang, verb), "", *map(str.rstrip, marked.split("\n"))]
        )
        steps = [(f"your program {verb}", letters, shades)]
    return replace(
        verdict,
        counterexample=case.text(),
        fault=outcome.fault,
        got=outcome.got,
        answer=Answer(case.answer(), "\n".join(case.explain(lang)), case, tuple(steps)),
        mistake=mistake,
        slowest=trial.slowest,
        _diagnosis=diagnosis,
    )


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
    for number, case in enumerate(_cases(_kind(problem), count, "count", seed), 1):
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
