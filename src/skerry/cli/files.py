"""From the files that a command names to the library's `File`."""

import os
import re
import sys
from typing import Any, NamedTuple

import click

import skerry
from skerry.errors import InputError

_TAB_NAMES = ("\\t", "tab")


def _path_and_band(text: str) -> tuple[str, str | None]:
    """Split `FILE:BAND`. A name may have a colon in it, so a file that exists comes first."""
    if not os.path.exists(text):
        for colon in re.finditer(":", text):
            if os.path.isfile(text[: colon.start()]) and colon.end() < len(text):
                return text[: colon.start()], text[colon.end() :]
    return text, None


def open_file(text: str, band: str | None = None, **options: Any) -> "skerry.File":
    """Return a file, one band of it, or for `-` standard input, with the command's encoding."""
    path, named_band = _path_and_band(text)
    if band is not None and named_band is not None:
        raise InputError(f"{text} and --band each name a band; give one of them")
    band = named_band or band
    return skerry.File(
        sys.stdin.buffer if path == "-" else path,
        int(band) if band and re.fullmatch("-?[0-9]+", band) else band,
        encoding=click.get_current_context().params.get("encoding"),
        **options,
    )


def file_or_name(text: str) -> "skerry.File | str":
    """Return a file if there is one. Any other text may be the name of a field or a node."""
    return open_file(text) if text == "-" or os.path.isfile(_path_and_band(text)[0]) else text


def is_file_name(text: str) -> bool:
    """Tell a file's name from a value of a map, which may happen to be the name of a file too."""
    path, _ = _path_and_band(text)
    return bool(re.search(r"\.[A-Za-z]{3,4}$|\.geojson$", path)) or (
        os.sep in path and os.path.isfile(path)
    )


class Source(NamedTuple):
    """A command's map, and the options for reading it."""

    path: str
    header: int | None
    sep: str | None
    encoding: str | None
    band: str | None = None
    layer: str | None = None
    level: str | None = None
    crs: str | None = None

    def file(self, **more: object) -> "skerry.File":
        sep = "\t" if self.sep in _TAB_NAMES else self.sep
        options = {"layer": self.layer, "level": self.level, "header": self.header, "sep": sep}
        return open_file(self.path, self.band, crs=self.crs, **options, **more)


class Costs(NamedTuple):
    cost: str | None
    cost_table: str | None

    def read(self) -> "skerry.File | dict[Any, float] | str | None":
        """Return what `cost=` takes."""
        if self.cost and self.cost_table:
            raise InputError("--cost and --cost-table each give the costs; give one of them")
        if self.cost_table:
            return skerry.read_costs(open_file(self.cost_table))
        return open_file(self.cost) if self.cost else None
