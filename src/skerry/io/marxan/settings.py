"""Marxan's `input.dat`: its settings, and where its tables are."""

import os
import re
from collections.abc import Callable, Collection
from typing import NamedTuple

from skerry.errors import InputError, naming, warn
from skerry.model.values import NUMBER
from skerry.options import Option

_USUAL_NAMES = {
    "PUNAME": ("pu.dat",),
    "SPECNAME": ("spec.dat",),
    "PUVSPRNAME": ("puvspr.dat", "puvspr2.dat", "puvsp.dat"),
    "BOUNDNAME": ("bound.dat",),
}
_OTHER_SPELLINGS = {"CM": "BLM", "CONNECTIONNAME": "BOUNDNAME"}
_NOT_MODELLED = ("COSTTHRESH", "CONNECTIVITYIN", "ASYMMETRICCONNECTIVITY", "ZONESNAME")
_COMMENT = re.compile(r"\s+(#|//).*")


class Project(NamedTuple):
    """A folder of tables, with the settings of its `input.dat`, or `None` if it has none.

    `ignored` has, in lower case, the columns and settings that the user lets Skerry go without.
    """

    folder: str
    settings: dict[str, str] | None
    ignored: frozenset[str]

    def names(self, key: str) -> bool:
        return self.settings is not None and key in self.settings

    def number(self, key: str, default: float) -> float:
        """Return a setting. As in Marxan, any words after the number are a comment."""
        if not self.settings or key not in self.settings:
            return default
        if not NUMBER.fullmatch(value := self.settings[key].split()[0]):
            raise InputError(f"its {key} is {value!r:.40}, which is not a number")
        return float(value)

    def path_of(self, key: str) -> str:
        names = _USUAL_NAMES.get(key, ())
        if self.settings and key in self.settings:
            names = _readings(self.settings[key])
        paths = [_in_folder(self.folder, name) for name in names]
        return next(filter(os.path.exists, paths), paths[0])

    def refuse(self, name: str, what: str) -> None:
        """Refuse something that would change Marxan's answer, unless the user named it."""
        if name.lower() not in self.ignored:
            raise InputError(
                f"Skerry does not model {what}, which would change the answer; "
                f"{Option('ignore', name)} goes on without it"
            )


def is_marxan(path: str) -> bool:
    if os.path.isdir(path):
        return not os.path.exists(os.path.join(path, "hdr.adf"))  # An ArcInfo grid is a folder too.
    return path.lower().endswith(".dat")


def read_project(path: str, text_of: Callable[[str], str], ignore: Collection[str]) -> Project:
    ignored = frozenset(name.lower() for name in ignore)
    if os.path.isdir(path):
        if not os.path.exists(file := _in_folder(path, "input.dat")):
            return Project(path, None, ignored)
        path = file
    with naming(path):
        settings = _settings(text_of(path))
        project = Project(os.path.dirname(path), settings, ignored)
        project.number("BLM", 0)
        for name in filter(project.names, _NOT_MODELLED):
            if name.endswith("NAME") or project.number(name, 0) > 0:
                project.refuse(name, f"the setting {name}")
        return _with_tables(project, settings.get("INPUTDIR", "."))


def _settings(text: str) -> dict[str, str]:
    rows = [_COMMENT.sub("", row).split(maxsplit=1) for row in text.splitlines()]
    settings: dict[str, str] = {}
    for row in rows:
        if len(row) == 2 and row[0].isupper():
            settings.setdefault(row[0], row[1].strip())
    for other, usual in _OTHER_SPELLINGS.items():
        if other in settings:
            settings.setdefault(usual, settings[other])
    if "PUNAME" not in settings and "INPUTDIR" not in settings:
        raise InputError("it is not Marxan's input.dat, which has INPUTDIR and PUNAME")
    return settings


def _readings(value: str) -> tuple[str, ...]:
    """Return a path with its spaces, and without what follows the first as a comment."""
    path = value.replace("\\", "/")
    return path, path.split()[0]


def _with_tables(project: Project, inputs: str) -> Project:
    """Find the tables. `inputs` may be a path on the machine that wrote the file."""
    home = project.folder
    named = [os.path.join(home, path) for path in _readings(inputs)]
    name = os.path.basename(_readings(inputs)[0].rstrip("/"))
    nearby = [_in_folder(home, name), _in_folder(os.path.join(home, os.pardir), name), home]
    for folder in named + nearby:
        moved = project._replace(folder=folder)
        if os.path.exists(moved.path_of("PUNAME")):
            if folder not in named:
                warn(f"the INPUTDIR {inputs!r:.80} has no tables, so {folder or '.'!r} was read")
            return moved
    return project._replace(folder=named[0])


def _in_folder(folder: str, name: str) -> str:
    """Return a file's path. Its name may differ in case, as Windows allows."""
    listed = os.listdir(folder or ".") if os.path.isdir(folder or ".") else []
    alike = [each for each in listed if each.lower() == name.lower()]
    return os.path.join(folder, name if name in alike or not alike else alike[0])
