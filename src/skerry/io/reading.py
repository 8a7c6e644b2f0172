"""How a file is to be read."""

from typing import NamedTuple

from skerry.errors import InputError


class Reading(NamedTuple):
    band: int | None = None
    layer: str | int | None = None
    header: int | None = None
    sep: str | None = None
    stream: bool = False  # Leave a large file's values to be read later, by windows.
    needs_size: bool = False
    takes_graph: bool = False
    takes_polygons: bool = False

    def refuse_all_but(self, kind: str, *used: str) -> None:
        """Refuse an option that was given, but has no meaning for this kind of file."""
        for option in ("band", "layer", "header", "sep"):
            value = getattr(self, option)
            if option not in used and value is not None and (option, value) != ("band", 1):
                raise InputError(f"{option}={value!r:.40} (--{option}) has no meaning for {kind}")
