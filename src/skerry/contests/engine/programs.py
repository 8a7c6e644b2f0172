"""Running a student's program on one input."""

import errno
import os
import re
import subprocess
import tempfile
import time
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
    seconds: float = 0


def run_program(arguments: list[str], text: str, expected: int, seconds: float) -> Run:
    start = time.perf_counter()
    return _run(arguments, text, expected, seconds)._replace(seconds=time.perf_counter() - start)


def _run(arguments: list[str], text: str, expected: int, seconds: float) -> Run:
    # Files, since a program that prints without end would fill the memory through a pipe.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        try:
            status = subprocess.run(
                arguments, input=text.encode(), stdout=output, stderr=errors, timeout=seconds
            ).returncode
        except subprocess.TimeoutExpired:
            return Run(TIME_OUT, f"it ran for over {seconds:g} s")
        except OSError as error:
            cause = "there is no such program" if error.errno == errno.ENOENT else error.strerror
            if error.errno == errno.ENOENT and os.path.isfile(arguments[0]):
                cause = "put ./ before its name, or give its source file"
            raise InputError(f"cannot run {arguments[0]!r:.60}: {cause}") from error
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
