"""Problem 17472 as students solve it: rightly, or with one of the usual mistakes."""

from collections.abc import Iterator
from typing import NamedTuple

from skerry.runtime.arrays import Array

Cell = tuple[int, int]

MISTAKES = (
    *("short", "long", "hidden", "beside", "crossing", "apart", "unchecked"),
    *("own_island", "own_land", "other_island", "corners"),
)

SIDES = ((0, 1), (1, 0), (0, -1), (-1, 0))
_CORNERS = ((1, 1), (1, -1), (-1, 1), (-1, -1))
LONGEST_SIDE = 10


class _Bridge(NamedTuple):
    length: int
    start: Cell  # An island goes by its first cell.
    end: Cell
    cells: tuple[Cell, ...]


def islands_of(land: Array, with_corners: bool = False) -> dict[Cell, Cell]:
    """Return the island of each land cell."""
    cells = set(zip(*(each.tolist() for each in land.nonzero()), strict=True))
    steps = SIDES + _CORNERS if with_corners else SIDES
    islands: dict[Cell, Cell] = {}
    for first in sorted(cells):
        waiting = [] if first in islands else [first]
        while waiting:
            row, col = cell = waiting.pop()
            islands[cell] = first
            waiting += {(row + down, col + east) for down, east in steps} & cells - islands.keys()
    return islands


def _ray(islands: dict[Cell, Cell], start: Cell, way: Cell, mistake: str) -> Iterator[_Bridge]:
    """Yield the bridges of any length that a method sees, going one way from a cell."""
    own = islands[start]
    cells: tuple[Cell, ...] = ()
    for step in range(1, LONGEST_SIDE):
        row, col = cell = start[0] + step * way[0], start[1] + step * way[1]
        met = islands.get(cell)
        if met is None or (met == own and mistake == "own_land"):
            cells += (cell,)
            beside = islands.get((row + way[1], col + way[0]), own)
            if mistake == "beside" and beside != own:
                yield _Bridge(len(cells), own, beside, cells)
        elif met != own:
            yield _Bridge(len(cells), own, met, cells)
            if mistake != "other_island" or len(cells) > 1:
                return
        elif mistake != "own_island":
            return


def solve(land: Array, mistake: str = "") -> tuple[int, list[tuple[Cell, ...]]]:
    """Return a method's answer, and the cells of each bridge that it builds."""
    islands = islands_of(land, with_corners=mistake == "corners")
    seen = sorted(x for cell in islands for way in SIDES for x in _ray(islands, cell, way, mistake))
    shortest = {"short": 1, "long": 3}.get(mistake, 2)
    hidden = {(x.start, x.end) for x in seen if x.length == 1 and mistake == "hidden"}
    networks = {island: island for island in islands.values()}
    built = []
    for bridge in seen:
        kept, lost = networks[bridge.start], networks[bridge.end]
        if bridge.length >= shortest and (bridge.start, bridge.end) not in hidden and kept != lost:
            networks = {x: kept if network == lost else network for x, network in networks.items()}
            built.append(bridge)
    paid = [cell for bridge in built for cell in bridge.cells]
    is_joined = len(built) == len(networks) - 1
    if mistake == "apart":
        is_joined = len({x for bridge in built for x in (bridge.start, bridge.end)}) == len(
            networks
        )
    elif mistake == "unchecked":
        is_joined = bool(built)
    total = len(set(paid) if mistake == "crossing" else paid)
    return total if is_joined else -1, [tuple(sorted(bridge.cells)) for bridge in built]


def in_question(land: Array, mistake: str) -> tuple[bool, tuple[Cell, ...]]:
    """Return a bridge that a wrong method builds, or if false, one that it lacks.

    If it builds just the right ones, return the cells of them all.
    """
    right, wrong = solve(land)[1], solve(land, mistake)[1]
    extra = [bridge for bridge in wrong if bridge not in right]
    lacking = [bridge for bridge in right if bridge not in wrong]
    if lacking and (not extra or mistake in ("long", "hidden", "corners")):
        return False, lacking[0]
    return True, extra[0] if extra else tuple(cell for bridge in wrong for cell in bridge)
