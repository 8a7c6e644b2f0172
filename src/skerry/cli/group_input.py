"""From a command's options to its `Groups`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import skerry
from skerry.cli.console import watching
from skerry.cli.inputs import cells_named, read_map_or_graph, reading_of


@contextmanager
def groups_from(options: dict[str, Any], bar: bool = True) -> Iterator[tuple[skerry.Groups, Any]]:
    """Yield the groups, and the grid or graph that they lie on."""
    options = dict(options)
    source = read_map_or_graph(options.pop("source"), reading_of(options))
    for name in ("containing", "avoiding"):
        options[name] = cells_named(options[name], source, f"--{name}") if options[name] else None
    with watching(bar) as progress:
        yield skerry.Groups(source, progress=progress, **options), source
