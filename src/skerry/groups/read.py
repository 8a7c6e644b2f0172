"""Plain reasons why a rule has no group."""

from collections.abc import Iterator

import numpy as np

from skerry.choices.conditions import Condition
from skerry.graph.adjacency import connected_components
from skerry.graph.board import UNUSABLE, Board
from skerry.sources.cells import Cells


def obstacles(cells: Cells, board: Board, conditions: list[tuple[str, Condition]]) -> Iterator[str]:
    """Yield each reason. A condition comes with its words, such as "at least 3 of 'S'"."""

    def shown(node: int) -> str:
        return cells.shown(cells.cells_of([node])[0])

    regions, count = connected_components(board.adjacency, board.kinds != UNUSABLE)
    required = board.required
    for node in required[regions[required] == 0].tolist():
        yield f"{shown(node)} must be in the group, but is excluded"
    is_able = np.arange(count + 1) > 0
    if len(required):
        main = np.bincount(regions[required]).argmax()
        anchor = int(required[regions[required] == main][0])
        for node in required[regions[required] != main].tolist():
            yield f"{shown(node)} must be in the group, but is cut off from {shown(anchor)}"
        is_able &= np.arange(count + 1) == main
    for words, condition in conditions:
        if condition.low is not None and condition.low > 0:
            gains = np.zeros(count + 1, object)
            np.add.at(gains, regions, np.maximum(cells.by_node(condition.values, 0), 0))
            if not (gains[is_able] >= condition.low).any():
                place = "joined to those that it must hold" if len(required) else "connected"
                yield f"it needs {words}, and no cells that are {place} have so much"
