"""From a command's options to its `Groups`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import skerry
from skerry.cli.console import watching
from skerry.cli.inputs import cells_named, read_map, reading_of
from skerry.model.grid import Grid
from skerry.model.views import unscaled


@contextmanager
def groups_from(options: dict[str, Any], bar: bool = True) -> Iterator[tuple[skerry.Groups, Any]]:
    """Yield the groups, and the grid or graph that they lie on."""
    options = dict(options)
    source = read_map(options.pop("source"), reading_of(options)._replace(takes_graph=True))
    if options.pop("unscale") and isinstance(source, Grid):
        source = unscaled(source)
    for name in ("containing", "avoiding"):
        options[name] = cells_named(options[name], source, f"--{name}") if options[name] else None
    with watching(bar) as progress:
        yield skerry.Groups(source, progress=progress, **options), source
