"""What a front end needs beside the public names: to refuse bad outputs before the work, to write
all of them or none, and to pass on text whose meaning depends on the map.
"""

from collections.abc import Callable
from contextlib import suppress

from skerry.io.targets import PICTURES, RASTERS, check_targets, suffix_of
from skerry.model.units import distance_in_metres
from skerry.results import formats
from skerry.results.result import Result
from skerry.runtime.atomic import written_together
from skerry.sources.typed import Typed

__all__ = [
    "PICTURES",
    "RASTERS",
    "Result",
    "Typed",
    "check_fill",
    "check_targets",
    "distance_in_metres",
    "font_names",
    "formats",
    "limit_memory",
    "on_compile",
    "suffix_of",
    "written_together",
]


def check_fill(source: object, unscale: bool, path: str, *fills: str | None) -> None:
    """Raise what `save_map` would for these fills, though the map has not been joined yet."""
    from skerry.bridges.write import map_files
    from skerry.model.grid import Grid
    from skerry.model.reading import Reading
    from skerry.model.views import apply_scale
    from skerry.sources.grids import open_source

    reading = Reading(stream=True, takes_polygons=True, even_spaces="cells")
    opened = open_source(source, reading)
    if isinstance(opened, Grid):
        opened = apply_scale(opened, unscale)
    map_files.check_fills(opened, path, [fill for fill in fills if fill is not None])


def on_compile(notice: Callable[[], None] | None) -> None:
    """Have a function called before a kernel must be compiled, which takes seconds."""
    from skerry.runtime import store

    store.on_compile = notice


def font_names() -> list[str]:
    """Return the names that `font=` takes for the fonts of this machine."""
    from skerry.io.artwork.fonts import installed_fonts

    return list(installed_fonts())


def limit_memory(most: int | None) -> None:
    """Keep this process within so many bytes, or within its usual limit, where the system can."""
    from skerry.runtime.limits import default_memory

    with suppress(ImportError, ValueError, OSError):  # Windows and macOS have no such limit.
        import resource

        limit = most or default_memory()
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
