"""What Skerry raises and warns."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import import_module
from typing import Any

from skerry.options import Option, as_argument, spell

_file_name = ContextVar("file_name", default="")


class _Message(Exception):
    """A message that may name options. `str()` spells them as Python's arguments."""

    def __init__(self, message: str = "") -> None:
        super().__init__(spell(message, as_argument))
        self.marked = message  # With each `Option` still to be spelled.


class SkerryError(_Message):
    """The base of every error that Skerry raises on purpose."""


class InputError(SkerryError, ValueError):
    """A map, file or option cannot be used. The message names the place and the cause."""


class NotAGridError(InputError):
    """A file holds a graph, where a grid was asked for."""


class TooLargeError(SkerryError):
    """A job would pass the memory or time limit. The message gives the estimate and a remedy."""


class SkerryWarning(_Message, UserWarning):
    """The answer is right, but the input has something that you would want to know of."""


def warn(message: str) -> None:
    """Issue a `SkerryWarning` that points at the caller's own code."""
    frame = sys._getframe()  # noqa: SLF001  (It is documented, despite its name.)
    level = 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("skerry."):
        frame = frame.f_back
        level = level + 1
    name = _file_name.get()
    warnings.warn(SkerryWarning(f"{name}: {message}" if name else message), stacklevel=level)


def encoding_doubt(guessed: str) -> str:
    """Return a clause for an error that a wrong guess of an encoding may have caused."""
    remedy = (
        f"; its encoding was guessed to be {guessed.upper()}, and {Option('encoding')} names it"
    )
    return remedy if guessed else ""


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Put a file's name before the message of any `InputError` or warning from the block."""
    token = _file_name.set(name)
    try:
        yield
    except InputError as error:
        if not name or str(error).startswith(f"{name}: "):
            raise
        raise type(error)(f"{name}: {error.marked}") from error.__cause__
    finally:
        _file_name.reset(token)


def require(module: str, extra: str, purpose: str) -> Any:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"{purpose} needs {module}: install skerry[{extra}], with pip install "
            f'{_packages_of(extra) or module}, or pip install ".[{extra}]" in Skerry\'s folder'
        ) from error


def _packages_of(extra: str) -> str:
    from importlib import metadata

    try:
        wanted = [each.partition(";") for each in metadata.requires("skerry") or ()]
    except metadata.PackageNotFoundError:
        return ""
    return " ".join(f'"{name.strip()}"' for name, _, marker in wanted if extra in marker)
