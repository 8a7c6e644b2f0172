"""Running a student's program on one input."""

import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from typing import IO, NamedTuple

from skerry.errors import InputError

WRONG = "wrong answer"
CRASH = "crash"
TIME_OUT = "time-out"
NO_NUMBER = "no number"
_BYTES_SHOWN = 300


class Run(NamedTuple):
    """`got` is the number that the program printed, or else what there is to say of the `fault`."""

    fault: str | None
    got: int | str


def _split(command: str) -> list[str]:
    """Split a command as the system's shell does. On Windows, a backslash is part of a path."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    if os.name == "nt":
        lexer.escape = ""
        lexer.quotes = '"'
    return list(lexer)


def arguments_of(command: str | Sequence[str]) -> list[str]:
    try:
        words = _split(command) if isinstance(command, str) else command
    except ValueError as error:
        raise InputError(f"the command {command!r:.60} cannot be split: {error}") from error
    if not words:
        raise InputError("the command is empty")
    if shell := {"<", ">", "|", "&&", ";"}.intersection(words):
        raise InputError(f"the command runs with no shell, so it cannot have {shell.pop()}")
    return list(map(str, words))


def run_program(arguments: list[str], text: str, expected: int, seconds: float) -> Run:
    # Files, since a program that prints without end would fill the memory through a pipe.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        try:
            status = subprocess.run(
                arguments, input=text.encode(), stdout=output, stderr=errors, timeout=seconds
            ).returncode
        except subprocess.TimeoutExpired:
            return Run(TIME_OUT, f"it ran for over {seconds:g} s")
        except OSError as error:
            raise InputError(f"cannot run {arguments[0]!r:.60}: {error.strerror}") from error
        if status:
            end = f"it exited with {status}" if status > 0 else f"signal {-status} ended it"
            return Run(CRASH, ": ".join([end, *_ending(errors).splitlines()[-1:]]))
        printed = _ending(output)
    if not re.fullmatch(r"-?[0-9]+", printed):
        return Run(NO_NUMBER, f"it printed {printed!r}" if printed else "it printed nothing")
    return Run(None if int(printed) == expected else WRONG, int(printed))


def _ending(file: IO[bytes]) -> str:
    file.seek(max(file.seek(0, os.SEEK_END) - _BYTES_SHOWN, 0))
    return file.read().decode(errors="replace").strip()
