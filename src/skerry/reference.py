"""Both jobs the textbook way, by exhaustive search. It shares no code with the engines."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations
from typing import TypeVar

Cell = tuple[int, int]
Node = TypeVar("Node")


def beside(cell: Cell) -> list[Cell]:
    """Return the four cells that share a side with this one."""
    row, col = cell
    return [(row - 1, col), (row, col - 1), (row, col + 1), (row + 1, col)]


def flood(start: Node, allowed: set[Node], around: Callable[[Node], Iterable[Node]]) -> set[Node]:
    """Return all that a breadth-first search reaches."""
    reached = {start}
    queue = deque([start])
    while queue:
        for other in around(queue.popleft()):
            if other in allowed and other not in reached:
                reached.add(other)
                queue.append(other)
    return reached


def number_islands(land: Sequence[Sequence[int]]) -> dict[Cell, int]:
    """Return the island of each land cell, from 1 in reading order."""
    cells = {
        (row, col) for row, line in enumerate(land) for col, is_land in enumerate(line) if is_land
    }
    islands: dict[Cell, int] = {}
    count = 0
    for cell in sorted(cells):
        if cell not in islands:
            count += 1
            islands.update(dict.fromkeys(flood(cell, cells, beside), count))
    return islands


def candidate_bridges(
    islands: dict[Cell, int], shape: tuple[int, int], min_length: int
) -> dict[tuple[int, int], int]:
    """Cast a ray each way from every land cell. Return each pair's shortest legal bridge."""
    shortest: dict[tuple[int, int], int] = {}
    for (row, col), island in islands.items():
        for down, east in beside((0, 0)):
            cell = (row + down, col + east)
            length = 0
            while 0 <= cell[0] < shape[0] and 0 <= cell[1] < shape[1] and cell not in islands:
                cell = (cell[0] + down, cell[1] + east)
                length = length + 1
            if islands.get(cell, 0) > island and length >= min_length:
                pair = island, islands[cell]
                shortest[pair] = min(length, shortest.get(pair, length))
    return shortest


def joins_all(pairs: Sequence[tuple[int, int]], island_count: int) -> bool:
    def across(island: int) -> list[int]:
        return [a + b - island for a, b in pairs if island in (a, b)]

    return len(flood(1, set(range(1, island_count + 1)), across)) == island_count


def least_total(candidates: dict[tuple[int, int], int], island_count: int) -> int:
    """Return the least length that joins all islands, or -1.

    Joining n islands takes n - 1 bridges, so every subset of that many is tried.
    """
    if island_count < 2:
        return 0
    subsets = combinations(candidates, island_count - 1)
    totals = (
        sum(map(candidates.__getitem__, each)) for each in subsets if joins_all(each, island_count)
    )
    return min(totals, default=-1)


def connected_groups(
    cells: Sequence[Node],
    size: int,
    meets_rule: Callable[[tuple[Node, ...]], bool],
    around: Callable[[Node], Iterable[Node]],
) -> Iterator[tuple[Node, ...]]:
    """Yield every combination of so many cells that meets the rule and is connected."""
    for group in combinations(cells, size):
        if meets_rule(group) and len(flood(group[0], set(group), around)) == size:
            yield group


def solve_17472(land: Sequence[Sequence[int]]) -> int:
    islands = number_islands(land)
    candidates = candidate_bridges(islands, (len(land), len(land[0])), min_length=2)
    return least_total(candidates, max(islands.values(), default=0))


def solve_1941(seats: Sequence[Sequence[str]]) -> int:
    cells = [(row, col) for row, line in enumerate(seats) for col in range(len(line))]
    allies = {(row, col) for row, col in cells if seats[row][col] == "S"}
    groups = connected_groups(cells, 7, lambda group: len(allies.intersection(group)) >= 4, beside)
    return sum(1 for _ in groups)
