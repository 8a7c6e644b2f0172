"""Naming an option in a message, so that each front end can spell it in its own way."""

import json
import re
from collections.abc import Callable
from typing import NamedTuple

# Unicode sets these two characters aside for a program's own use.
_OPEN = "\ufdd0"
_CLOSE = "\ufdd1"
_MARKED = re.compile(f"{_OPEN}([ -~]+){_CLOSE}")


class Option(NamedTuple):
    """An option by its name in the library, with the value to give it, if a message has one.

    In an f-string it leaves a mark, which `spell` later replaces.

    >>> message = f"{Option('header', 1)} skips it"
    >>> spell(message, as_argument)
    'header=1 skips it'
    >>> spell(message, as_flag)
    '--header 1 skips it'
    """

    name: str
    value: bool | float | str | None = None
    choices: tuple[str, ...] = ()  # Values that a front end may offer as buttons.

    def __str__(self) -> str:
        return f"{_OPEN}{json.dumps(self, default=str)}{_CLOSE}"


Spelling = Callable[[Option], str]

# The other flags are named as their arguments are.
_FLAGS = {"amounts": "--amount", "costs": "--restoration-cost", "samples": "-n"}
_METHODS = {"estimate", "recom"}  # Flags that in Python are methods.


def spell(message: str, spelling: Spelling) -> str:
    """Replace the mark of each option in a message."""

    def spelled(mark: re.Match[str]) -> str:
        try:
            name, value, choices = json.loads(mark[1])
            return spelling(Option(name, value, tuple(choices)))
        except (ValueError, TypeError, AttributeError):  # A user's own text only looks like a mark.
            return mark[0]

    return _MARKED.sub(spelled, message)


def options_in(message: str) -> list[Option]:
    """Return the options that a message names."""
    named = []

    def note(option: Option) -> str:
        named.append(option)
        return ""

    spell(message, note)
    return named


def as_argument(option: Option) -> str:
    """Spell an option as a Python program gives it."""
    if option.name in _METHODS and option.value is None:
        return f"{option.name}()"
    return f"{option.name}=" if option.value is None else f"{option.name}={option.value!r}"


def as_flag(option: Option) -> str:
    """Spell an option as a command gives it."""
    word = option.name.replace("_", "-")
    flag = _FLAGS.get(option.name, f"--{word}")
    if option.value is None or option.value is True:
        return flag
    if option.value is False:
        return f"--no-{word}"
    text = str(option.value)
    return f"{flag} {text}" if re.fullmatch(r"[\w.+-]+", text) else f"{flag} {text!r}"
