"""How a file is to be read."""

from typing import Literal, NamedTuple

from skerry.errors import InputError
from skerry.options import Option


class Reading(NamedTuple):
    """The user's options, which `read` and `File` describe, and then what the job needs."""

    band: int | str | None = None
    layer: str | int | None = None
    level: str | int | None = None
    header: int | None = None
    sep: str | None = None
    encoding: str | None = None
    graph: bool | None = None
    stream: bool = False  # Leave a large file's values to be read later, by windows.
    needs_size: bool = False
    locates: bool = False  # Record where in a text the cells are.
    drawn: bool = False  # The text is known to be a drawing, in which a space is a cell.
    takes_graph: bool = False
    takes_polygons: bool = False
    other_shapes: Literal["Line", "Point"] | None = None  # What it takes beside polygons.
    # What spaces are if they lie evenly between copies of one letter. `None` refuses them.
    even_spaces: Literal["cells", "separators"] | None = None

    def refuse_all_but(self, kind: str, *used: str) -> None:
        """Refuse an option that was given, but has no meaning for this kind of file."""
        for option in ("band", "layer", "level", "header", "sep"):
            value = getattr(self, option)
            if option not in used and value is not None and (option, value) != ("band", 1):
                raise InputError(f"{Option(option, value)} has no meaning for {kind}")
        if self.graph and "graph" not in used:
            raise InputError(f"{Option('graph', True)} is for a table in text, but this is {kind}")
