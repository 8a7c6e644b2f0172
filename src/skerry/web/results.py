"""What the views' jobs share: the command that gives a result, and its files as bytes."""

import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import skerry
from skerry.web.worker import Job


class Download(NamedTuple):
    label: str
    name: str
    content: bytes | Job


def command_line(name: str, sources: Iterable[str], options: Mapping[str, Any]) -> str:
    """Return a command with the library's options as its flags."""
    words = ["skerry", name, *(f"./{each}" if each.startswith("-") else each for each in sources)]
    for option, value in options.items():
        flag = option if option.startswith("-") else f"--{option.replace('_', '-')}"
        if value is True:
            words.append(flag)
        elif value is not None and value is not False:
            for each in _as_texts(value):
                words += [flag, each]
    return " ".join(map(_quote_for_windows, words)) if os.name == "nt" else shlex.join(words)


def _quote_for_windows(word: str) -> str:
    """Quote a word for cmd and PowerShell, which give a meaning to more than spaces."""
    if re.fullmatch(r"[\w./:=+-]+", word):
        return word
    return '"' + subprocess.list2cmdline([f" {word}"]).removeprefix('" ')


def _as_texts(value: object) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{name}={number}" for name, number in value.items()]
    if isinstance(value, list | tuple):
        return [text for each in value for text in _as_texts(each)]
    return [f"{value:.15g}" if isinstance(value, float) else str(value)]


def saved_bytes(save: Callable[[Path], object], suffix: str) -> bytes:
    """Return the file that a result's `save` writes."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"result{suffix}")
        try:
            save(path)
        except skerry.InputError as error:
            raise skerry.InputError(error.marked.replace(f"{path}: ", "")) from error
        return path.read_bytes()
