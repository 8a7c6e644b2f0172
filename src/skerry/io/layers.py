"""Choosing one of a file's layers, sheets or variables."""

from collections.abc import Sequence

from skerry.errors import InputError
from skerry.options import Option


def layer_index(names: Sequence[str], wanted: str | int, noun: str, option: str = "layer") -> int:
    """Return the index of the one with this name, or else with this number, counted from 1."""
    if names.count(str(wanted)) == 1:
        return names.index(str(wanted))
    if str(wanted).isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    found = "several" if str(wanted) in names else "no"
    raise InputError(
        f"it has {found} {noun}s called {wanted!r:.40}; {Option(option)} takes one of "
        f"{listed_names(names)}, or its number from 1"
    )


def listed_names(names: Sequence[object]) -> str:
    listed = ", ".join(f"{name!r:.40}" for name in names[:20])
    return f"{listed}, ..." if len(names) > 20 else listed


def picker(names: Sequence[object], option: str = "layer") -> Option:
    """Return the option that picks among some layers, with their names as its choices."""
    return Option(option, choices=tuple(map(str, names[:20])))


def only_candidate(names: Sequence[object], noun: str, option: str = "layer") -> None:
    """Refuse a file in which several layers could each be the map."""
    if len(names) > 1:
        raise InputError(
            f"it has the {noun}s {listed_names(names)}; {picker(names, option)} picks one"
        )
