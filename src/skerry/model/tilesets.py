"""What a game map says of the values that its cells may hold."""

from collections.abc import Collection
from typing import NamedTuple


class Tileset(NamedTuple):
    """The ids are those in the map. `tiles` is `None` if their number is not known."""

    first: int
    tiles: Collection[int] | None
    properties: dict[int, dict[str, str]]
    source: str = ""  # The file that has the tiles, if it is yet to be read.
