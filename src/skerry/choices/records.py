"""Groups and partitions in one form, for writing, printing and drawing."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from skerry.choices.places import Places
from skerry.errors import InputError


class ReComPartition(tuple[tuple[Any, ...], ...]):
    """A partition that says which ensemble it is from, since that is not the uniform one."""

    __slots__ = ()
    ensemble = "recom"


class Choice(NamedTuple):
    """A partition, or a group as its only part. `sums` has each part's, by the amount's name."""

    parts: Sequence[Sequence[Any]]
    sums: Mapping[Any, Sequence[Any]]

    @property
    def is_from_recom(self) -> bool:
        return isinstance(self.parts, ReComPartition)


def choice_of(places: Places, found: Any) -> Choice:
    """Return a group or a partition, as `places.noun` says, which is known to be one."""
    if places.noun == "group":
        return Choice([found], {})
    return Choice(found, places.sums(places.labels(found)))


def is_one(places: Places, found: Any) -> bool:
    """Return whether a value has the form of one group, or one partition, of this map."""
    parts = [found] if places.noun == "group" else found
    return _is_filled(parts) and all(_is_filled(x) and all(map(places.has, x)) for x in parts)


def _is_filled(items: object) -> bool:
    return isinstance(items, tuple | list | set | frozenset) and len(items) > 0


def checked_choices(places: Places, found: object) -> Iterator[Choice]:
    """Yield what a caller gave: some groups or partitions, or a single one."""
    if isinstance(found, str) or not isinstance(found, Iterable):
        raise InputError(f"found is a list of {places.noun}s, or counts, not {found!r:.60}")
    for each in [found] if is_one(places, found) else found:
        if not is_one(places, each):
            raise InputError(f"{each!r:.60} is not a {places.noun} of this map's cells")
        yield choice_of(places, each)


def choice_facts(places: Places, choice: Choice) -> dict[str, Any]:
    """Return the keys of a choice's JSON."""
    facts: dict[str, Any]
    names = list(map(places.named, choice.parts))
    if places.noun == "group":
        facts = {"cells": list(choice.parts[0]), "names": names[0]}
    else:
        facts = {"parts": list(map(list, choice.parts)), "names": names, "sums": choice.sums}
    if not places.names:
        del facts["names"]
    if choice.is_from_recom:
        facts["ensemble"] = ReComPartition.ensemble
    return facts
