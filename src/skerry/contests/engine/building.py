"""From what a student gives, a command or a source file, to the arguments that run it."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from skerry.errors import InputError
from skerry.formatting import printable


class _Language(NamedTuple):
    """`build` and `run` follow the first of the `tools` that is installed, in place of `{tool}`."""

    tools: tuple[str, ...]
    build: str
    run: str = "{folder}/program.exe"


_CPP = _Language(("g++", "clang++"), "{tool} -O2 -std=gnu++17 {source} -o {folder}/program.exe")
_LANGUAGES = {
    ".py": _Language((sys.executable,), "{tool} -m py_compile {copy}", "{tool} {source}"),
    ".c": _Language(("gcc", "clang"), "{tool} -O2 {source} -o {folder}/program.exe -lm"),
    ".cpp": _CPP,
    ".cc": _CPP,
    ".cxx": _CPP,
    ".java": _Language(("javac",), "{tool} -encoding UTF-8 {copy}", "java -cp {folder} {name}"),
    ".kt": _Language(
        ("kotlinc",),
        "{tool} {source} -include-runtime -d {folder}/program.jar",
        "java -jar {folder}/program.jar",
    ),
    ".js": _Language(("node",), "{tool} --check {source}", "{tool} {source}"),
    ".go": _Language(("go",), "{tool} build -o {folder}/program.exe {source}"),
    ".rs": _Language(("rustc",), "{tool} -O --edition 2021 {copy} -o {folder}/program.exe"),
}
_PUBLIC_CLASS = re.compile(rb"^\s*public\s+(?:final\s+)?class\s+(\w+)", re.MULTILINE)
_ANY_CLASS = re.compile(rb"^class\s+(\w+)", re.MULTILINE)
_PACKAGE = re.compile(rb"^\s*package\s+[\w.]+\s*;", re.MULTILINE)
_LINES_SHOWN = 20


def _split(command: str) -> list[str]:
    """Split a command as the system's shell does. On Windows, a backslash is part of a path."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    if os.name == "nt":
        lexer.escape = ""
        lexer.quotes = '"'
    return list(lexer)


def arguments_of(command: str | os.PathLike[str] | Sequence[str]) -> list[str]:
    if isinstance(command, os.PathLike) or (isinstance(command, str) and os.path.isfile(command)):
        return [os.fspath(command)]
    try:
        words = _split(command) if isinstance(command, str) else command
    except ValueError as error:
        raise InputError(f"the command {command!r:.60} cannot be split: {error}") from error
    if not words:
        raise InputError("the command is empty")
    if shell := {"<", ">", "|", "&&", ";"}.intersection(words):
        raise InputError(f"the command runs with no shell, so it cannot have {shell.pop()}")
    return list(map(str, words))


@contextmanager
def runnable(command: str | os.PathLike[str] | Sequence[str]) -> Iterator[list[str]]:
    """Yield the arguments of a command. A source file alone is built first."""
    arguments = arguments_of(command)
    for word in arguments:
        is_a_file = Path(word).suffix.lower() in (*_LANGUAGES, ".jar") and not word.startswith("-")
        if is_a_file and not (os.path.exists(word) or shutil.which(word)):
            raise InputError(f"{printable(word)}: there is no such file in {os.getcwd()}")
    source = Path(arguments[0])
    language = _LANGUAGES.get(source.suffix.lower()) if source.is_file() else None
    if language is None or (os.access(source, os.X_OK) and source.read_bytes().startswith(b"#!")):
        yield arguments
        return
    with tempfile.TemporaryDirectory() as folder:
        yield _built(source, language, folder) + arguments[1:]


def _built(source: Path, language: _Language, folder: str) -> list[str]:
    tool = next(filter(None, map(shutil.which, language.tools)), None)
    if tool is None:
        needed = " or ".join(language.tools)
        raise InputError(f"{source}: it needs {needed}, which is not installed, or not on the PATH")
    code = source.read_bytes()
    name = "program"
    if source.suffix.lower() == ".java":  # Its file must be named for its class, in no package.
        code = _PACKAGE.sub(b"", code)
        classes = _PUBLIC_CLASS.findall(code) or _ANY_CLASS.findall(code)
        name = "Main" if b"Main" in classes or not classes else classes[0].decode()
    copy = Path(folder, name + source.suffix.lower())
    copy.write_bytes(code)
    known = {
        "tool": tool,
        "source": source.absolute(),
        "copy": copy,
        "folder": folder,
        "name": name,
    }
    build, run = ([x.format(**known) for x in each.split()] for each in language[1:])
    done = subprocess.run(build, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if done.returncode:
        said = done.stdout.decode(errors="replace").replace(str(copy), str(source))
        lines = map(printable, said.splitlines()[:_LINES_SHOWN])
        raise InputError("\n".join([f"{source}: it does not compile:", *lines]))
    return run
